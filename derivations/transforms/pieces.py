"""Cutting a formula in m at the places where a max, an abs or a condition switches."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

import sympy
from sympy import Symbol, oo

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.proof.algebra.writing import native
from derivations.proof.core.evaluator import Instance, sign

M = Symbol("m")
MAX_CUTS = 64


class Segment(NamedTuple):
    """Between two cuts, the formula is this sympy expression, which has no kink."""

    lower: sympy.Expr
    upper: sympy.Expr
    value: sympy.Expr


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


def value_at(tree: Tree, m: sympy.Expr) -> sympy.Expr:
    return Instance(1, 1, {"m": m}).value(tree, {})


def _inside(lower: sympy.Expr, upper: sympy.Expr) -> sympy.Expr:
    if lower == -oo:
        return t.ZERO if upper == oo else upper - 1
    return lower + 1 if upper == oo else (lower + upper) / 2


def _branch(tree: Tree, m: sympy.Expr) -> Tree:
    """`tree` with each choice made as it is at `m`."""
    match tree:
        case t.Max() | t.Min():
            chosen = value_at(tree, m)
            return _branch(next(part for part in tree.args if value_at(part, m) == chosen), m)
        case t.Abs(operand):
            return _branch(operand if sign(value_at(operand, m)) >= 0 else t.Neg(operand), m)
        case t.Cases(condition, then, otherwise):
            return _branch(then if value_at(condition, m) else otherwise, m)
    return tree.func(*(_branch(part, m) for part in tree.args)) if tree.args else tree


def _switches(tree: Tree) -> Iterator[Tree]:
    """The terms whose sign decides a choice, inner ones first."""
    for part in tree.args:
        yield from _switches(part)
    match tree:
        case t.Max() | t.Min():
            yield from (t.Add(a, t.Neg(b)) for a, b in combinations(tree.args, 2))
        case t.Compare(left, _, right):
            yield t.Add(left, t.Neg(right))
        case t.Abs(operand):
            yield operand


def _zeros(switch: Tree, lower: sympy.Expr, upper: sympy.Expr) -> list[sympy.Expr]:
    expression = sympy.expand(native(_branch(switch, _inside(lower, upper))))
    if not expression.has(M):
        return []
    if not expression.is_polynomial(M) or sympy.degree(expression, M) > 2:
        raise DerivationError(
            f"cannot tell where the loss switches, at {switch} == 0; write it with conditions on m, such as m < 1"
        )
    polynomial = sympy.Poly(expression, M)
    if polynomial.degree() == 2 and sign(polynomial.discriminant()) < 0:
        return []
    roots = map(sympy.radsimp, sympy.roots(polynomial))
    return [
        root for root in roots if (lower == -oo or sign(root - lower) > 0) and (upper == oo or sign(upper - root) > 0)
    ]


def cuts(tree: Tree) -> list[sympy.Expr]:
    """-oo, each place where a choice may switch, and oo."""
    places = [-oo, oo]
    for switch in dict.fromkeys(_switches(tree)):
        places = sorted(
            [*places, *(zero for lower, upper in pairwise(places) for zero in _zeros(switch, lower, upper))]
        )
        if len(places) - 2 > MAX_CUTS:
            raise DerivationError(f"the loss switches at more than {MAX_CUTS} places, which is the limit")
    return places


def segments(tree: Tree) -> list[Segment]:
    """From left to right; neighbours differ."""
    found: list[Segment] = []
    for lower, upper in pairwise(cuts(tree)):
        value = native(_branch(tree, _inside(lower, upper)))
        if found and sympy.expand(found[-1].value - value) == 0:
            lower = found.pop().lower
        found.append(Segment(lower, upper, value))
    return found


def quadratic_pieces(parts: list[Segment]) -> tuple[Piece, ...] | None:
    pieces = []
    for lower, upper, value in parts:
        value = sympy.expand(value)
        if not value.is_polynomial(M) or sympy.degree(value, M) > 2:
            return None
        pieces.append(Piece(lower, upper, *(value.coeff(M, power) for power in range(3))))
    return tuple(pieces)


def is_convex(tree: Tree, pieces: tuple[Piece, ...]) -> bool:
    """No piece curves down, none jumps, and no slope falls at a cut."""
    for place in cuts(tree)[1:-1]:
        touching = [piece for piece in pieces if piece.lower <= place <= piece.upper]
        if any(sign(piece.value(place) - value_at(tree, place)) for piece in touching):
            return False
    bends = (right.slope(right.lower) - left.slope(left.upper) for left, right in pairwise(pieces))
    return all(sign(value) >= 0 for value in (*bends, *(piece.quadratic for piece in pieces)))
