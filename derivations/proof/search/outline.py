"""Proofs that follow the outline of the conclusion, with no search: a query for each sum in it, and one at the end.

They serve sums of products and squares, and two terms that differ only deep inside, as duals and slack forms have them.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

from sympy import Integer, Rational

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import conjuncts, free_indices, fresh_index, is_vector, shapes, spellings
from derivations.proof.core import axioms
from derivations.proof.core.context import Context
from derivations.proof.core.normal import formula, index_term, normal
from derivations.proof.core.polynomial import Poly, total
from derivations.proof.core.sequent import Sequent, with_indicators
from derivations.proof.core.solver import Budget

_LINEAR = 0


def follow_outline(sequent: Sequent, budget: Budget) -> bool:
    """Whether that proves the sequent, or the hypotheses that look like the conclusion add up to it."""
    sequent = sequent.with_inner_products()
    goal, wanted = _unguarded(sequent.conclusion), formula(sequent.conclusion)
    if (same := sequent.keeping(lambda tree: formula(tree) == wanted)).hypotheses:
        return same.denied(budget).is_contradictory(_LINEAR)
    if not isinstance(goal, t.Compare) or any(map(is_vector, goal.args[::2])):
        return False
    own, gap = shapes(goal if goal.op == "!=" else sequent.conclusion).keys(), _gap(goal.left, goal.right)
    if gap is not None or not goal.has(t.Sum):
        near = sequent.keeping(lambda tree: any(shapes(part).keys() <= own for part in conjuncts(_unguarded(tree))))
        context = near.with_indicators().denied(budget)
        _support(
            context, t.ZERO if gap is None else gap, -1 if "<" in goal.op else 1, "==" if goal.op == "==" else ">="
        )
        if context.is_contradictory(_LINEAR):
            return True
    if free_indices(sequent.conclusion):
        alike = sequent.keeping(lambda tree: bool(free_indices(tree)) or not tree.has(t.Sum))
    else:
        alike = sequent.keeping(lambda tree: not free_indices(tree))
    return alike.with_indicators().denied(budget).is_contradictory(_LINEAR)


def _unguarded(condition: Tree) -> Tree:
    return condition.args[-1] if isinstance(condition, t.Or) else condition


def _gap(left: Tree, right: Tree) -> Tree | None:
    """`left - right` with what they share taken out; None if they share no outline."""

    def inner(one: Tree, other: Tree) -> Tree:
        return t.Add(one, t.Neg(other)) if (gap := _gap(one, other)) is None else gap

    if left == right or right == 0:
        return t.ZERO if left == right else left
    if type(left) is not type(right) or len(left.args) != len(right.args) or not left.args:
        return None
    pairs = list(zip(left.args, right.args, strict=True))
    differing = [place for place, (one, other) in enumerate(pairs) if one != other]
    match left:
        case t.Add() | t.Neg() if len(pairs) == 1 or all(_is_alike(*pair) for pair in pairs):
            return left.func(*(inner(*pair) for pair in pairs))
        case t.Cases(condition) if 0 not in differing:
            return t.Add(*(t.Cases(c, inner(*pairs[k]), t.ZERO) for k, c in ((1, condition), (2, t.Not(condition)))))
        case t.Pow(base, 2) if differing == [0] and not isinstance(base, t.Norm):
            return t.Mul(inner(base, right.base), t.Add(base, right.base))
        case t.Mul() | t.Div() | t.Sum() if differing == [0] or (isinstance(left, t.Mul) and len(differing) == 1):
            return left.func(*(one if one == other else inner(one, other) for one, other in pairs))
    return None


def _is_alike(one: Tree, other: Tree) -> bool:
    return not (one.has(t.Sum) and other.has(t.Sum)) or _gap(one, other) is not None


def _factors(tree: Tree) -> Iterator[Tree]:
    match tree:
        case t.Mul():
            yield from (factor for part in tree.args for factor in _factors(part))
        case t.Neg(operand):
            yield from (Integer(-1), *_factors(operand))
        case t.Div(numerator, denominator):
            yield from _factors(numerator)
            for factor in _factors(denominator):
                is_power = isinstance(factor, t.Pow) and factor.exponent in (2, 3, 4)
                for base in [factor.base] * int(factor.exponent) if is_power else [factor]:
                    yield 1 / base if isinstance(base, Rational) and base else t.Div(t.ONE, base)
        case t.Cases(condition, then, 0):
            yield from (t.Cases(condition, t.ONE, t.ZERO), *_factors(then))
        case _:
            yield tree


def _value(tree: Tree) -> Poly:
    return normal(with_indicators(tree))


def _support(context: Context, tree: Tree, sign: int, relation: str) -> Poly:
    """Adds the facts that bear on `sign * tree relation 0`. Returns the term, multiplied out as those facts have it."""

    def times(left: Poly, right: Poly) -> Poly:
        if left.constant is None and right.constant is None:
            context.use(axioms.product_sign, left, right)
        return left * right

    factors, values = list(_factors(tree)), []
    sign *= (-1) ** sum(bool(isinstance(factor, Rational) and factor < 0) for factor in factors)
    if t.ZERO in factors:
        return Poly()
    is_alone = sum(not isinstance(factor, Rational) for factor in factors) == 1
    for factor in factors:
        value = _value(factor)
        match factor:
            case t.Div(_, denominator):
                times(_value(denominator), value)
            case t.Pow(t.Norm(vector), 2):
                context.use(axioms.square, _value(vector))
            case t.Dot(left, right) if relation != "==" and _value(left) == _value(right):
                context.use(axioms.square, _value(left))
            case t.Pow(base, 2):
                value = times(_value(base), _value(base))
            case t.Dot() if relation == "==":
                _sum_vector_equations(context, factor, [])
            case t.Add() if is_alone or (relation != "==" and not factor.has(t.Dot)) or factor.has(t.Max, t.Abs, t.Pow):
                value = total(_support(context, part, sign, relation) for part in factor.args)
            case t.Sum() if is_alone or relation != "==":
                _support_sum(context, factor, sign, relation)
        values.append(value)
    return reduce(times, values)


def _support_sum(context: Context, tree: Tree, sign: int, relation: str) -> None:
    indices = []
    while isinstance(tree, t.Sum) and tree.index not in indices:
        indices.append(tree.index)
        tree = tree.body
    if relation == "==" and isinstance(tree, t.Dot):
        return _sum_vector_equations(context, tree, indices)
    if relation == ">=":
        tree, indices = as_square(tree, indices)
    # The facts about the term stay out of the context, where they would slow down each later query.
    trial = context.copy() if indices else context
    term = _support(trial, tree, sign, relation).scaled(sign)

    def search(inner: Context) -> None:
        _support(inner, tree, sign, relation)
        inner.is_contradictory(_LINEAR)

    if indices:
        context.sum_rule(term, relation, [str(index_term(index)) for index in indices], search)


def _sum_vector_equations(context: Context, product: Tree, indices: list[Tree]) -> None:
    """Takes the inner product of the left factor with each vector that is known to be zero."""
    weight, own = _value(product.left), _value(product.right).names
    for fact in context.facts if weight else ():
        zero = fact.args[0] if fact.head == "==" else Poly()
        is_norm = zero.atoms and zero.atoms[0].head == "norm" and zero == Poly.of(zero.atoms[0])
        if is_norm and zero.names == own and zero.atoms[0].args[0].length == weight.length:
            context.sum_equation(fact, {}, weight, [str(index_term(index)) for index in indices])


def as_square(body: Tree, indices: list[Tree]) -> tuple[Tree, list[Tree]]:
    """Σᵢ Σⱼ aᵢ aⱼ ⟨uᵢ, uⱼ⟩ as ‖Σᵢ aᵢ uᵢ‖², and the indices that are left. This is a guess, which may not help."""
    factors, bound = list(_factors(body)), {index.name for index in indices}
    for product in (factor for factor in factors if isinstance(factor, t.Dot)):
        first, second = (bound.intersection(free_indices(vector)) for vector in product.args)
        if not (first and second and first.isdisjoint(second)):
            continue
        own, shared, left = [], [], [index for index in indices if index.name not in first | second]
        for factor in (factor for factor in factors if factor != product):
            match factor, first.isdisjoint(free_indices(factor)), second.isdisjoint(free_indices(factor)):
                case _, True, True:
                    shared.append(factor)
                case _, False, True:
                    own.append(factor)
                case t.Cases(t.CompareIndices(one, "==", _)), False, False:  # both rows are of one group
                    left.append(group := fresh_index(t.size_of(one), spellings(body, *left)))
                    one = one if first.issuperset(free_indices(one)) else factor.condition.right
                    own.append(t.Cases(t.CompareIndices(group, "==", one), t.ONE, t.ZERO))
        vector = reduce(t.Sum, (index for index in indices if index.name in first), t.Mul(t.ONE, *own, product.left))
        return t.Mul(t.ONE, *shared, t.Pow(t.Norm(vector), Integer(2))), left
    return body, indices
