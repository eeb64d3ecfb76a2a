"""A convex function in linear and quadratic pieces as a sum of ramps, each the least cost of some slacks.

A ramp's slope is constant, then rises evenly or at once, and is constant again. Its one constraint gets a multiplier
that the dual only bounds and squares, so the dual of any sum of ramps is a box.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import sympy
from sympy import oo

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.proof.algebra.tidy import flattened, negated
from derivations.proof.algebra.writing import added
from derivations.proof.core.normal import normal
from derivations.transforms.pieces import Cutting, Piece, as_term


class Stretch(NamedTuple):
    """One slack of a ramp: how far the term has gone along a stretch, in `direction`."""

    direction: int
    rate: sympy.Expr
    curve: sympy.Expr
    least: Tree
    is_signed: bool

    def cost(self, slack: Tree) -> list[Tree]:
        powers = (self.rate, slack), (self.curve, t.Pow(slack, sympy.Integer(2)))
        return [_times(factor, power) for factor, power in powers if factor]


class Ramp(NamedTuple):
    """`piece` between its ends, which meet at a kink. Beyond them it goes on straight, with the slopes given."""

    piece: Piece
    before: sympy.Expr
    after: sympy.Expr

    @property
    def anchor(self) -> sympy.Expr:
        """Where every slack is zero: if that is easily said, the lowest point."""
        lower, upper, _, linear, quadratic = self.piece
        ends = [end for end in (lower, upper) if abs(end) != oo]
        if quadratic and (not linear or quadratic.is_number):
            return sympy.expand(-linear / (2 * quadratic))
        return next((end for end in ends if not self.piece.slope(end)), ends[0] if ends else t.ZERO)

    @property
    def relation(self) -> str:
        """Between the term and what the slacks reach. Where the ramp is flat, going on is free and needs no slack."""
        return ">=" if self.after == 0 else "<=" if self.before == 0 else "=="

    def from_level(self, end: sympy.Expr, slope: sympy.Expr) -> Ramp:
        """What this adds to the straight line that has the `slope` at one of its ends."""
        lower, upper, _, _, quadratic = self.piece
        piece = Piece(lower, upper, sympy.expand(quadratic * end**2), sympy.expand(-2 * quadratic * end), quadratic)
        return Ramp(piece, sympy.expand(self.before - slope), sympy.expand(self.after - slope))

    def stretches(self, term: Tree) -> Iterator[Stretch]:
        def past(end: sympy.Expr, direction: int, point: Tree = term) -> Tree:
            ahead, behind = (point, as_term(end))[::direction]
            return added([ahead, negated(behind)])

        lower, upper, _, _, quadratic = self.piece
        if quadratic:
            within = term if lower == -oo else t.Max(as_term(lower), term)
            within, way = within if upper == oo else t.Min(as_term(upper), within), 1 if self.before == 0 else -1
            yield Stretch(way, way * self.piece.slope(self.anchor), quadratic, past(self.anchor, way, within), False)
        for end, slope, way in ((lower, self.before, -1), (upper, self.after, 1)):
            if abs(end) != oo and slope != 0:
                yield Stretch(way, way * slope, t.ZERO, t.Max(t.ZERO, past(end, way)), True)

    def link(self, term: Tree, slacks: dict[Tree, Stretch]) -> Tree:
        moves = (slack if stretch.direction > 0 else t.Neg(slack) for slack, stretch in slacks.items())
        reached = added([flattened(as_term(self.anchor)), *moves])
        # An equation is turned so that its multiplier comes out as in w = Σ α x.
        rates = (rate for part, rate in normal(term).terms.items() if any("x" in atom.names for atom, _ in part))
        is_turned = self.relation == "==" and next(rates, 1) > 0
        return t.Compare(reached, "==", term) if is_turned else t.Compare(term, self.relation, reached)


def _times(factor: sympy.Expr, term: Tree) -> Tree:
    if factor.is_Rational and factor.p == 1:
        return term if factor == 1 else t.Div(term, sympy.Integer(factor.q))
    return t.Mul(as_term(factor), term)


def _bends(pieces: tuple[Piece, ...]) -> Iterator[Ramp]:
    """Each curved piece and each kink, from left to right."""
    for piece, following in pairwise([*pieces, None]):
        assert piece is not None
        before, after = (end if abs(end) == oo else piece.slope(end) for end in piece[:2])
        if piece.quadratic:
            yield Ramp(piece, before, after)
        if following and sympy.expand((next_slope := following.slope(piece.upper)) - after) != 0:
            yield Ramp(Piece(piece.upper, piece.upper, piece.value(piece.upper), t.ZERO, t.ZERO), after, next_slope)


def ramps(cutting: Cutting) -> list[Ramp]:
    """The ramps whose sum is the function. The first holds its lowest point, if that can be told; a line has none."""
    if not (bends := list(_bends(cutting.pieces or ()))):
        return []
    middle = next((k for k, bend in enumerate(bends[:-1]) if cutting.is_nonnegative(bend.after)), len(bends) - 1)
    left = (bend.from_level(bend.piece.upper, bend.after) for bend in reversed(bends[:middle]))
    right = (bend.from_level(bend.piece.lower, bend.before) for bend in bends[middle + 1 :])
    return [bends[middle], *left, *right]
