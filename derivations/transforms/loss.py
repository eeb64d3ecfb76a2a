"""Convex losses of the margin."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise, product

import sympy

from derivations.errors import DerivationError, NotationError
from derivations.language import terms as t
from derivations.language.notation.adopting import adopt
from derivations.language.notation.parsing import Parser
from derivations.language.notation.scope import Formula, Scope
from derivations.language.printing import latex, pretty
from derivations.language.terms import Tree
from derivations.language.text import Displayed
from derivations.language.trees import spellings, substitute
from derivations.proof.core.evaluator import NoValue
from derivations.proof.core.normal import normal, requirements
from derivations.proof.proposition import Proposition, check_all
from derivations.proof.verdict import Verdict
from derivations.transforms.pieces import Cutting, M, Piece, Segment, value_at

SECOND_DERIVATIVE_RULE = (
    "a continuous function whose slope never falls, as where its second derivative is nonnegative, is convex"
)
A = sympy.Symbol("a")


def _line(height: Tree, slope: Tree) -> Tree:
    return t.Add(height, t.Mul(slope, t.Add(A, t.Neg(M))))


def _piece_by_piece(pieces: tuple[Piece, ...], value: Tree, tangent: Tree) -> Iterator[Tree]:
    """Lemmas for value >= tangent. Many curved pieces at once are too much for z3; two at a time are easy."""

    def outside(point: Tree, piece: Piece) -> list[Tree]:
        ends = ((piece.lower, "<"), (piece.upper, ">="))
        return [t.Compare(point, op, adopt(end)) for end, op in ends if end.is_finite]

    if sum(bool(piece.quadratic) for piece in pieces) > 1:
        lines = {piece: _line(adopt(piece.value(M)), adopt(piece.slope(M))) for piece in pieces}
        for one, other in product(pieces, repeat=2):
            yield t.Or(*outside(M, one), *outside(A, other), t.Compare(adopt(other.value(A)), ">=", lines[one]))
        for piece in pieces:
            yield t.Or(*outside(M, piece), t.Compare(tangent, "==", lines[piece]))
            yield t.Or(*outside(A, piece), t.Compare(value, "==", adopt(piece.value(A))))


def _second_derivative_test(formula: Tree) -> Iterator[tuple[str, tuple[Tree, list[Tree]]]]:
    """Each segment is smooth and curves upwards; at a cut, the value does not jump and the slope does not fall."""

    def derivative(segment: Segment, order: int) -> Tree:
        return adopt(sympy.diff(segment.value, M, order))

    parts = (cutting := Cutting(formula)).segments
    for number, segment in enumerate(parts, 1):
        ends = ((segment.lower, ">"), (segment.upper, "<"))
        inside = [t.Compare(M, op, adopt(end)) for end, op in ends if end.is_finite]
        roots = (need.term.base for need in requirements(derivative(segment, 0)) if isinstance(need.term, t.Pow))
        smooth = [t.Compare(base, "!=", t.ZERO) for base in roots]
        yield (
            f"piece {number} curves upwards",
            (t.And(*smooth, t.Compare(derivative(segment, 2), ">=", t.ZERO)), inside),
        )
    for place in cutting.cuts:
        touching = [segment for segment in parts if segment.lower <= place <= segment.upper]
        joined = [t.Compare(derivative(segment, 0), "==", formula) for segment in touching]
        joined += [t.Compare(derivative(left, 1), "<=", derivative(right, 1)) for left, right in pairwise(touching)]
        yield f"the pieces meet at {place}", (substitute(t.And(*joined), {"m": adopt(place)}), [])


class Loss(Displayed):
    """A convex loss, as a formula in the margin `m`, such as `Loss("max(0, 1 - m)**2")`.

    Attributes:
        formula: The loss, as a sympy expression whose `str` is in the notation.

    Raises:
        DerivationError: The formula is not convex, with points that show it, or could not be shown to be.
    """

    def __init__(self, formula: Formula) -> None:
        tree = Parser(formula).parse() if isinstance(formula, str) else Scope().term(formula, "a loss")
        if others := spellings(tree) - {"m"}:
            fix = "write m for y*f, with no index, and a number for a parameter"
            raise NotationError(f"a loss is a formula in the margin m alone, but this has {min(others)}; {fix}")
        self.formula: Tree = Scope().term(tree, "a loss")
        normal(self.formula)  # refuses what is too large before sympy is asked to expand it
        if requirements(self.formula) and not (
            verdict := Proposition(t.Compare(self.formula, "==", self.formula)).check()
        ):
            raise DerivationError(f"the loss {self.formula} must be defined for every m.\n{verdict}")
        try:
            convex = not Cutting(self.formula).flaw(M) if self.pieces else bool(check_all(self._convexity()))
        except (NoValue, DerivationError) as reason:
            self._refuse_if_refuted()
            raise DerivationError(f"the loss {self.formula} could not be shown to be convex: {reason}") from None
        if not convex:
            self._refuse_if_refuted()
            raise DerivationError(f"the loss {self.formula} is not convex, or could not be shown to be")

    @classmethod
    def stated(cls, formula: str) -> Loss:
        """A loss that the catalog checks, so that fitting it need not wait for a proof."""
        loss = cls.__new__(cls)
        loss.formula = Scope().term(formula, "a loss")
        return loss

    def at(self, margin: Formula) -> Tree:
        return substitute(self.formula, {"m": Scope().term(margin, "the margin")})

    def _refuse_if_refuted(self) -> None:
        chord = t.Div(t.Add(self.at("a"), self.at("b")), sympy.Integer(2))
        if found := Proposition(t.Compare(self.at("(a + b)/2"), "<=", chord)).check().counterexample:
            a, b = sorted([found["a"], found["b"]])
            left, middle, right = (f"L({m}) = {value_at(self.formula, m)}" for m in (a, (a + b) / 2, b))
            raise DerivationError(
                f"the loss {self.formula} is not convex: {middle} lies above the chord from {left} to {right}"
            ) from None

    @cached_property
    def _segments(self) -> list[Segment]:
        return Cutting(self.formula).segments

    @cached_property
    def pieces(self) -> tuple[Piece, ...] | None:
        return Cutting(self.formula).pieces

    def _derivative(self, order: int) -> Tree:
        def derived(segment: Segment) -> Tree:
            return adopt((sympy.expand if self.pieces else sympy.factor)(sympy.diff(segment.value, M, order)))

        tree = derived(self._segments[-1])
        for segment in reversed(self._segments[:-1]):
            tree = t.Cases(t.Compare(M, "<", adopt(segment.upper)), derived(segment), tree)
        return tree

    @cached_property
    def subgradient(self) -> Tree:
        """The derivative in m, and at a kink the one from the right."""
        return self._derivative(1)

    @cached_property
    def curvature(self) -> Tree:
        return self._derivative(2)

    def _convexity(self) -> dict[str, Proposition]:
        if self.pieces:
            value, tangent = self.at("a"), _line(self.formula, self.subgradient)
            lemmas = list(_piece_by_piece(self.pieces, value, tangent))
            return {"above its tangents": Proposition(t.Compare(value, ">=", tangent), lemmas=lemmas)}
        conditions = _second_derivative_test(self.formula)
        return {name: Proposition(*claim, cites=SECOND_DERIVATIVE_RULE) for name, claim in conditions}

    def check(self) -> Verdict:
        """Proves that the loss is convex, with this subgradient."""
        return check_all(self._convexity())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Loss) and self.formula == other.formula

    def __hash__(self) -> int:
        return hash(self.formula)

    def __repr__(self) -> str:
        return f'Loss("{self.formula}")'

    def __str__(self) -> str:
        return f"L(m) = {pretty(self.formula)}"

    def latex(self) -> str:
        """The LaTeX source, without delimiters."""
        return f"L(m) = {latex(self.formula)}"
