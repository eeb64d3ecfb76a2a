"""Forms of the notation that stand for plainer trees: how each is built, and how a printer knows it again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from sympy import Integer, Rational, Symbol

from derivations.language import terms as t
from derivations.language.terms import ONE, ZERO, Tree
from derivations.language.trees import conjuncts, free_indices, index_names

HALF = Rational(1, 2)
NORMS = {"1": t.Sum, "inf": t.Largest}


def implies(premise: Tree, conclusion: Tree) -> Tree:
    return t.Or(t.Not(premise), conclusion)


def sqrt(operand: Tree) -> Tree:
    return t.Pow(operand, HALF)


def log2(operand: Tree) -> Tree:
    return t.Div(t.Log(operand), t.Log(Integer(2)))


def sign(operand: Tree) -> Tree:
    return t.Cases(t.Compare(operand, ">", ZERO), ONE, t.Cases(t.Compare(operand, "<", ZERO), t.Neg(ONE), ZERO))


def norm(vector: Tree, order: str, index: Symbol) -> Tree:
    return NORMS[order](t.Abs(t.Coordinate(vector, index)), index)


def comprehension(binder: type[Tree], body: Tree, loops: Sequence[tuple[Symbol, Sequence[Tree]]]) -> Tree:
    """`binder(body for index in ... if filters ...)`, with the outermost loop first."""
    if binder is t.Sum and isinstance(body, t.Condition):
        body = t.Cases(body, ONE, ZERO)
    inhabited: list[Tree] = []  # as in Python, an outer index for which the inner loop is empty is passed over
    for index, own in reversed(loops):
        if filters := [*own, *inhabited]:
            condition = t.And(*filters) if filters[1:] else filters[0]
            if binder is t.Sum:
                body = t.Cases(condition, body, ZERO)
            elif binder in (t.ForAll, t.Exists):
                body = implies(condition, body) if binder is t.ForAll else t.And(condition, body)
            else:
                body, inhabited = t.Only(condition, body), [t.Exists(condition, index)]
        body = binder(body, index)
    return body


def as_call(tree: Tree) -> tuple[str, Tree] | None:
    """The function and the operand, if `tree` is what `sign` or `log2` builds."""
    match tree:
        case t.Cases(t.Compare(operand)) if tree == sign(operand):
            return "sign", operand
        case t.Div(t.Log(operand)) if tree == log2(operand):
            return "log2", operand
    return None


class Nested(NamedTuple):
    """A term under sums over some indices, which `guards` filter."""

    term: Tree
    over: tuple[Symbol, ...] = ()
    guards: tuple[Tree, ...] = ()


def under_root(tree: Tree) -> list[Nested] | None:
    """The scalars and vectors that are squared, if `tree` is a norm, or the root of a plain sum of squares."""
    if isinstance(tree, t.Norm):
        return [Nested(tree.operand)]
    if not isinstance(tree, t.Pow) or t.fraction(tree.exponent) != HALF:
        return None
    found = []
    for square in tree.base.args if isinstance(tree.base, t.Add) else [tree.base]:
        over: tuple[Symbol, ...] = ()
        while isinstance(square, t.Sum) and square.index not in over and square.index.name not in free_indices(tree):
            square, over = square.body, (*over, square.index)
        is_filtered = isinstance(square, t.Cases) and square.otherwise == 0
        square, guards = (square.then, tuple(conjuncts(square.condition))) if is_filtered else (square, ())
        if not isinstance(square, t.Pow) or square.exponent != 2:
            return None
        found.append(Nested(square.base.operand if isinstance(square.base, t.Norm) else square.base, over, guards))
    return found


def as_norm(tree: Tree) -> tuple[Tree, str] | None:
    """The vector and the order, if `tree` is a 1-norm or a max-norm with the index that `norm(u, 1)` takes first."""
    match tree:
        case t.Sum(t.Abs(t.Coordinate(vector, at)), index) | t.Largest(t.Abs(t.Coordinate(vector, at)), index):
            usual = next(index_names((), t.size_of(index)))
            if at == index and index.name == usual and usual not in free_indices(vector):
                return vector, "1" if isinstance(tree, t.Sum) else "inf"
    return None
