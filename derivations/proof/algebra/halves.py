"""Two terms that each hold for a part of the rows, such as one for each class, written as one for all rows."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

from sympy import Rational

from derivations.language import terms as t
from derivations.language.terms import Tree, size_of
from derivations.language.trees import free_indices, is_vector, reindex
from derivations.proof.algebra.summands import Summand, as_summand, mentions, opposite
from derivations.proof.algebra.tidy import joined, terms_of
from derivations.proof.algebra.writing import added, written
from derivations.proof.core.normal import formula, normal, requirements


def _class_of(guard: Tree) -> tuple[Tree, int] | None:
    """The label that a comparison with a number is about, and the one value of it that passes."""
    match guard:
        case t.Compare(t.Item(t.LABELS) as label, op, right) if (bound := normal(right).constant) is not None:
            signs = {"==": [0], "!=": [-1, 1], "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1]}[op]
            passing = [value for value in (-1, 1) if (value > bound) - (value < bound) in signs]
            return (label, passing[0]) if len(passing) == 1 else None
    return None


def are_halves(one: Tree, other: Tree) -> bool:
    """Whether just one of two conditions holds, whatever the data."""
    if (first := _class_of(one)) and (second := _class_of(other)):
        return first == (second[0], -second[1])
    return formula(opposite(one)) == formula(other)


def by_cases(summands: Iterable[Summand], unknowns: Collection[str]) -> list[Summand]:
    """With a u where a condition holds, and b u where it does not, as one summand (a if it holds else b) u."""
    summands = list(summands)
    for (first, one), (second, other) in combinations(enumerate(summands), 2):
        if (both := _as_one(one, other, unknowns, lambda a, b, _: a if a == b else None)) is not None:
            return by_cases([*summands[:first], both, *summands[first + 1 : second], *summands[second + 1 :]], unknowns)
    return summands


def over_all_rows(objective: Tree, unknowns: Collection[str], is_wanted: Callable[[Tree], bool]) -> Tree:
    """With each two wanted sums of one term, over the two halves of the rows, as one sum with a weight by cases."""
    parts = list(terms_of(objective))
    wanted = ((place, part) for place, part in enumerate(parts) if part.has(t.Cases) and is_wanted(part))
    for (first, one), (second, other) in combinations(wanted, 2):
        both = _as_one(as_summand(one), as_summand(other), unknowns, _blended)
        if both is not None and both.over:
            rest = [*parts[:first], joined([both]), *parts[first + 1 : second], *parts[second + 1 :]]
            return over_all_rows(added(rest), unknowns, is_wanted)
    return objective


def _as_one(
    one: Summand, other: Summand, unknowns: Collection[str], blend: Callable[[Tree, Tree, Tree], Tree | None]
) -> Summand | None:
    if not len(one.guards) == len(other.guards) == 1 or [*map(size_of, one.over)] != [*map(size_of, other.over)]:
        return None
    renaming = {theirs.name: ours for theirs, ours in zip(other.over, one.over, strict=True)}
    guard, theirs = one.guards[0], [(reindex(factor, renaming), power) for factor, power in other.factors]
    if one.bound & other.free or not are_halves(guard, reindex(other.guards[0], renaming)):
        return None
    weights, kept = [], []
    for summand, factors in ((one, list(one.factors)), (other, theirs)):
        is_shared = [pair in one.factors and pair in theirs and bool(free_indices(pair[0])) for pair in factors]
        stays = [
            shared or is_vector(f) or mentions(f, unknowns) for (f, _), shared in zip(factors, is_shared, strict=True)
        ]
        kept.append([pair for pair, stay in zip(factors, stays, strict=True) if stay])
        weights.append(joined([Summand(summand.coefficient, tuple(pair for pair in factors if pair not in kept[-1]))]))
    if [power for _, power in kept[0]] != [power for _, power in kept[1]]:
        return None
    factors = []
    for (a, power), (b, _) in zip(*kept, strict=True):
        if (both := blend(a, b, guard)) is None or power < 0:
            return None
        factors.append((both, power))
    weight = Summand.of(t.Cases(guard, *weights)) if weights[0] != weights[1] else as_summand(weights[0])
    return replace(weight, factors=(*weight.factors, *factors), over=one.over).settled() if not weight.over else None


def _blended(one: Tree, other: Tree, guard: Tree) -> Tree | None:
    """One term that is each of the two in its own class: max(0, 1 - y f) for max(0, 1 - f) and max(0, 1 + f)."""
    if normal(one) == normal(other):
        return one
    middle = (normal(one) + normal(other)).scaled(Fraction(1, 2))
    if (found := _class_of(guard)) and middle.constant is not None and not requirements(one):
        label, value = found
        return added([Rational(middle.constant), t.Neg(t.Mul(label, written((middle - normal(one)).scaled(value))))])
    is_alike = isinstance(one, t.Max | t.Pow) and type(one) is type(other)
    if not is_alike or len(one.args) != len(other.args) or (isinstance(one, t.Pow) and one.args[1] != other.args[1]):
        return None
    parts = [_blended(a, b, guard) for a, b in zip(one.args, other.args, strict=True)]
    return None if None in parts else one.func(*parts)
