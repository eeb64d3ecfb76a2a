"""Cutting a formula in one symbol at the places where a max, an abs or a condition switches.

Those places may depend on parameters. Each comparison between them is proved from what is given, so none is a guess.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, pairwise
from math import prod
from typing import Any, NamedTuple

import sympy
from sympy import Symbol, oo

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.calls import meaning
from derivations.language.notation.adopting import adopt
from derivations.language.terms import Tree
from derivations.language.trees import spellings
from derivations.proof.algebra.signs import guarded
from derivations.proof.algebra.writing import native, written
from derivations.proof.core.evaluator import Instance, sign
from derivations.proof.core.normal import normal
from derivations.proof.proposition import Proposition, is_surely, weak_sign

M = Symbol("m")
MAX_CUTS = 64
_RELATIONS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">=": "ge", ">": "gt"}


class Segment(NamedTuple):
    """Between two cuts, the formula is this sympy expression, which has no kink; or a condition has this truth."""

    lower: sympy.Expr
    upper: sympy.Expr
    value: Any


class Piece(NamedTuple):
    """Between two cuts, the formula is constant + linear m + quadratic m²."""

    lower: sympy.Expr
    upper: sympy.Expr
    constant: sympy.Expr
    linear: sympy.Expr
    quadratic: sympy.Expr

    def value(self, m: sympy.Expr) -> sympy.Expr:
        return sympy.expand(self.constant + self.linear * m + self.quadratic * m**2)

    def slope(self, m: sympy.Expr) -> sympy.Expr:
        return sympy.expand(self.linear + 2 * self.quadratic * m)


class Uncut(DerivationError):
    """The places where a formula switches, or their order, cannot be told."""


def value_at(tree: Tree, m: sympy.Expr) -> sympy.Expr:
    return Instance(1, 1, {"m": m}).value(tree, {})


def as_term(expression: sympy.Expr) -> Tree:
    """One of sympy's expressions as a tree, with its fractions as quotients."""
    return written(normal(adopt(expression)))


class Cutting:
    """A formula in `symbol`, whose other names meet `given` and `guards`."""

    def __init__(
        self, formula: Tree, symbol: Symbol = M, given: tuple[Tree, ...] = (), guards: tuple[Tree, ...] = ()
    ) -> None:
        self._formula, self._symbol, self._known = formula, symbol, (given, guards)

    def sign(self, expression: sympy.Expr, strict: bool = False) -> int:
        """0 only for what is zero throughout. Unless `strict`, any other may be zero for some parameters too."""
        if (expression := sympy.expand(expression)) == 0 or not spellings(term := as_term(expression)):
            return sign(expression if not expression.has(t.Term) else value_at(term, t.ZERO))
        found = weak_sign(term, *self._known)
        if found is None or (strict and not is_surely(term, ">" if found > 0 else "<", *self._known)):
            raise Uncut(f"the sign of {term} is not known; if it has one, state it in given=")
        return found

    def is_nonnegative(self, expression: sympy.Expr) -> bool:
        """False too where that is not known."""
        try:
            return self.sign(expression) >= 0
        except Uncut:
            return False

    def _signs(self, switch: sympy.Expr, lower: sympy.Expr, upper: sympy.Expr, strict: bool) -> Iterator[Segment]:
        switch, symbol = sympy.expand(switch), self._symbol
        if not switch.is_polynomial(symbol) or sympy.degree(switch, symbol) > 2:
            raise Uncut(f"cannot tell where {switch} changes sign; write conditions that are linear or quadratic")
        constant, linear, square = (switch.coeff(symbol, power) for power in range(3))
        lead = next(filter(None, (square, linear)), constant)
        if square and self.sign(linear**2 - 4 * square * constant) < 0:
            roots = []
        else:
            roots = [sympy.radsimp(root) for root in sympy.roots(switch, symbol, multiple=True)] if switch else []
        if roots[1:] and self.sign(roots[1] - roots[0]) < 0:
            roots.reverse()
        # Each root is below the interval (-1), in it (0) or above it (1).
        places = [
            -1 if lower != -oo and self.sign(root - lower) <= 0 else int(upper != oo and self.sign(upper - root) <= 0)
            for root in roots
        ]
        value = self.sign(lead, strict) * prod(-1 for place in places if place >= 0)
        for start, end in pairwise([lower, *(root for root, at in zip(roots, places, strict=True) if not at), upper]):
            if start != end:
                yield Segment(start, end, value)
            value = -value

    def _together(self, trees: tuple[Tree, ...], lower: sympy.Expr, upper: sympy.Expr) -> list[Segment]:
        """With a list of the values of all."""
        found = [Segment(lower, upper, [])]
        for tree in trees:
            found = [Segment(a, b, [*so_far, own]) for *ends, so_far in found for a, b, own in self._walk(tree, *ends)]
        return found

    def _walk(self, tree: Tree, lower: sympy.Expr, upper: sympy.Expr) -> Iterator[Segment]:
        match tree:
            case _ if not tree.args or (isinstance(tree, t.Term) and spellings(tree) and not tree.has(self._symbol)):
                yield Segment(lower, upper, native(tree))
            case t.Call():
                yield from self._walk(meaning(tree), lower, upper)
            case t.Cases(condition, then, otherwise):
                for start, end, holds in self._walk(condition, lower, upper):
                    yield from self._walk(then if holds else otherwise, start, end)
            case t.Compare(left, op, right):
                for a, b, (one, other) in self._together((left, right), lower, upper):
                    for start, end, side in self._signs(one - other, a, b, strict=True):
                        yield Segment(start, end, getattr(operator, _RELATIONS[op])(side, 0))
            case t.Max() | t.Min() if tree.args[2:]:
                yield from self._walk(tree.func(tree.func(*tree.args[:-1]), tree.args[-1]), lower, upper)
            case t.Max() | t.Min() | t.Abs():
                for a, b, (one, *rest) in self._together(tree.args, lower, upper):
                    other = rest[0] if rest else -one
                    for start, end, side in self._signs(one - other, a, b, strict=False):
                        yield Segment(start, end, one if (side > 0) != isinstance(tree, t.Min) else other)
            case t.Binder() | t.CompareIndices():
                raise Uncut(f"{tree} is no function of one term")
            case _:
                joint = {t.And: all, t.Chain: all, t.Or: any, t.Not: lambda truths: not truths[0]}.get(type(tree))
                for start, end, values in self._together(tree.args, lower, upper):
                    yield Segment(start, end, joint(values) if joint else native(tree.func(*values)))

    @cached_property
    def _parts(self) -> list[Segment]:
        found = list(islice(self._walk(self._formula, -oo, oo), MAX_CUTS + 2))
        if len(found) > MAX_CUTS + 1:
            raise Uncut(f"it switches at more than {MAX_CUTS} places, which is the limit")
        return found

    @property
    def cuts(self) -> list[sympy.Expr]:
        """Each place where a choice may switch."""
        return [part.lower for part in self._parts[1:]]

    @cached_property
    def segments(self) -> list[Segment]:
        """From left to right; neighbours differ."""
        found: list[Segment] = []
        for lower, upper, value in self._parts:
            if found and sympy.expand(found[-1].value - value) == 0:
                lower = found.pop().lower
            found.append(Segment(lower, upper, value))
        return found

    @cached_property
    def pieces(self) -> tuple[Piece, ...] | None:
        """The segments, if each is linear or quadratic."""
        values = [sympy.expand(segment.value) for segment in self.segments]
        if any(not value.is_polynomial(self._symbol) or sympy.degree(value, self._symbol) > 2 for value in values):
            return None
        powers = ([value.coeff(self._symbol, power) for power in range(3)] for value in values)
        return tuple(Piece(*segment[:2], *own) for segment, own in zip(self.segments, powers, strict=True))

    def _is_value(self, place: sympy.Expr, value: sympy.Expr) -> bool:
        equation = t.Compare(self._formula.xreplace({self._symbol: as_term(place)}), "==", as_term(value))
        if not spellings(equation):
            return value_at(equation, t.ZERO)
        return bool(Proposition(guarded(self._known[1], equation), self._known[0]).check())

    def flaw(self, name: object) -> str | None:
        """In words, a place where the pieces are not convex; `name` stands for the symbol."""
        pieces = self.pieces or ()
        for left, right in pairwise(pieces):
            place = f"{name} == {as_term(right.lower)}"
            if sympy.simplify(jump := right.value(right.lower) - left.value(right.lower)) != 0:
                return f"it jumps by {as_term(jump)} where {place}"
            if self.sign(right.slope(right.lower) - left.slope(right.lower)) < 0:
                return f"its slope falls where {place}"
        for piece in pieces:
            if self.sign(piece.quadratic) < 0:
                ends = ((">", piece.lower), ("<", piece.upper))
                where = " and ".join(f"{name} {op} {as_term(end)}" for op, end in ends if abs(end) != oo)
                return "it curves downwards" + f" where {where}" * bool(where)
        # Only a condition can give a single place a value of its own.
        for part in self._parts[1:] if self._formula.has(t.Cases) else ():
            if not self._is_value(part.lower, sympy.expand(part.value.subs(self._symbol, part.lower))):
                return f"it jumps where {name} == {as_term(part.lower)}"
        return None
