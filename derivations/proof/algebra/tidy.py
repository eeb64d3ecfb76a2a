"""Summands back to terms, as a textbook would write them: like terms joined, and common factors taken out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from math import gcd, lcm

from sympy import Integer, Symbol

from derivations.language import terms as t
from derivations.language.terms import Tree, size_of
from derivations.language.trees import (
    free_indices,
    index_names,
    index_symbols,
    is_vector,
    rebuilt,
    reindex,
    shapes,
    sizes,
)
from derivations.proof.algebra.signs import all_of
from derivations.proof.algebra.summands import Summand, mentions, name_and_indices
from derivations.proof.algebra.writing import added, multiplied
from derivations.proof.core.normal import normal, requirements
from derivations.proof.core.polynomial import Poly


def negated(tree: Tree) -> Tree:
    """-tree, with no double negative."""
    if isinstance(tree, t.Add):
        return added(map(negated, tree.args))
    return tree.operand if isinstance(tree, t.Neg) else -tree if tree.is_Rational and tree <= 0 else t.Neg(tree)


def flattened(tree: Tree) -> Tree:
    """With no bracket around a part that is added or subtracted."""
    if isinstance(tree, t.Neg):
        return negated(flattened(tree.operand))
    return added(part for term in tree.args for part in terms_of(flattened(term))) if isinstance(tree, t.Add) else tree


def minus(left: Tree, right: Tree) -> Tree:
    return t.Add(left, t.Neg(right))


def zero(term: Tree, op: str = "==") -> Tree:
    return t.Compare(term, op, t.ZERO)


def terms_of(tree: Tree) -> tuple[Tree, ...]:
    return tree.args if isinstance(tree, t.Add) else () if tree == 0 else (tree,)


def summed(body: Tree, indices: Iterable[Tree], guards: Collection[Tree] = ()) -> Tree:
    body = t.Cases(all_of(guards), body, t.ZERO) if guards else body
    for index in reversed(list(indices)):
        body = t.Sum(body, index)
    return body


def _rank(factor: tuple[Tree, int]) -> tuple[object, ...]:
    """Parameters, families, labels, brackets, inner products, and the vector last."""
    tree = factor[0]
    name = name_and_indices(tree)[0]
    is_point = isinstance(tree, t.Dot | t.Norm) or name == "x"
    return is_vector(tree), is_point, not name, bool(free_indices(tree)), name in ("y", "n"), name


def _product(number: Fraction, factors: Iterable[tuple[Tree, int]], sums: Iterable[Tree] = ()) -> Tree:
    above, below = [Integer(number.numerator)], [Integer(number.denominator)]
    for base, power in sorted(factors, key=_rank):
        base, power = (t.Norm(base.left), 2 * power) if _is_square(base) else (base, power)
        (above if power > 0 else below).append(base if abs(power) == 1 else t.Pow(base, Integer(abs(power))))
    return multiplied([*(above if multiplied(below) == 1 else [t.Div(multiplied(above), multiplied(below))]), *sums])


def _is_square(tree: Tree) -> bool:
    return isinstance(tree, t.Dot) and tree.left == tree.right


def _linked(summand: Summand) -> list[set[str]]:
    """The bound indices, in groups that no factor or guard joins: each is a sum by itself."""
    linked: list[set[str]] = []
    for indices in filter(None, (summand.bound.intersection(free_indices(tree)) for tree in summand.trees)):
        linked = [*(each for each in linked if not each & indices), indices.union(*(e for e in linked if e & indices))]
    return linked


def unsigned(summand: Summand) -> Tree:
    """The summand without its sign. Each sum holds only what depends on its indices."""

    def bound_in(tree: Tree) -> set[str]:
        return summand.bound.intersection(free_indices(tree))

    sums = [
        summed(
            _product(Fraction(1), (pair for pair in summand.factors if bound_in(pair[0]) & indices)),
            sorted((index for index in summand.over if index.name in indices), key=lambda each: size_of(each) != "n"),
            [guard for guard in summand.guards if bound_in(guard) & indices],
        )
        for indices in _linked(summand)
    ]
    outside = (pair for pair in summand.factors if not bound_in(pair[0]))
    term = _product(abs(summand.coefficient), outside, sorted(sums, key=is_vector))
    return summed(term, (), [guard for guard in summand.guards if not bound_in(guard)])


def joined(summands: Iterable[Summand]) -> Tree:
    """Their sum, with those first that are added."""
    ordered = sorted(summands, key=lambda each: each.coefficient < 0)
    return added(unsigned(each) if each.coefficient > 0 else t.Neg(unsigned(each)) for each in ordered)


def collected(summands: Iterable[Summand]) -> list[Summand]:
    """With those joined that are equal up to a number."""
    alike: dict[Poly, tuple[Summand, Fraction]] = {}
    for summand in summands:
        if value := normal(unsigned(replace(summand, coefficient=Fraction(1)))):
            scale = next(iter(value.terms.values()))
            first, own = alike.setdefault(key := value.scaled(1 / scale), (summand.scaled(0), scale))
            alike[key] = replace(first, coefficient=first.coefficient + summand.coefficient * scale / own), own
    return [summand for summand, _ in alike.values() if summand.coefficient]


def common_number(summands: list[Summand]) -> Fraction:
    """The greatest common divisor of the coefficients, with the sign of the first."""
    numbers = [each.coefficient for each in summands]
    size = Fraction(gcd(*(each.numerator for each in numbers)), lcm(*(each.denominator for each in numbers)))
    return size if numbers[0] > 0 else -size


def _movable(summand: Summand) -> Iterator[tuple[Tree, int]]:
    """The factors that are defined outside the summand's guards too, and its guards, with the power 0."""
    for factor, power in summand.factors:
        if not (summand.guards and free_indices(factor) and (power < 0 or requirements(factor))):
            yield factor, power
    yield from ((guard, 0) for place, guard in enumerate(summand.guards) if not (place and requirements(guard)))


def _bracketed(members: list[Summand], unknowns: Collection[str], indices: Iterable[Symbol]) -> Summand:
    """All that the members have in common, among it sums over `indices`, times the sum of what is left."""
    over = tuple(index for index in indices if all(index in each.over for each in members))
    inside = {index.name for each in members for index in each.over if index not in over}
    shared = [part for part in _movable(members[0]) if all(part in _movable(each) for each in members)]
    shared = [part for part in shared if inside.isdisjoint(free_indices(part[0]))]
    number = abs(common_number(members)) * (-1 if all(each.coefficient < 0 for each in members) else 1)
    rest = [
        Summand(
            each.coefficient / number,
            tuple(pair for pair in each.factors if pair not in shared),
            tuple(guard for guard in each.guards if (guard, 0) not in shared),
            tuple(index for index in each.over if index not in over),
        )
        for each in members
    ]
    factors = (*(pair for pair in shared if pair[1]), (joined(factored(rest, unknowns)), 1))
    return Summand(number, factors, tuple(guard for guard, power in shared if not power), over)


def as_product(summands: Iterable[Summand], unknowns: Collection[str]) -> Summand:
    """Their sum as one summand, with its number, and a sign that all have, outside the bracket."""
    groups = factored(summands, unknowns)
    return groups[0] if len(groups) == 1 else _bracketed(groups, unknowns, ())


def factored(summands: Iterable[Summand], unknowns: Collection[str]) -> list[Summand]:
    """Fewer summands, by taking out data that several have, and by joining plain sums over the same indices."""
    summands = list(summands)
    free = {name for each in summands for name in each.free}
    summands = [each.avoiding(free) for each in summands]

    def handles(summand: Summand) -> list[tuple[object, ...]]:
        data = [part for part in _movable(summand) if not mentions(part[0], unknowns)]
        found = [(not is_vector(part[0]), part, *(i for i in summand.over if part[0].has(i))) for part in data]
        found = [(*handle, len(_linked(summand)) > 1) for handle in found]  # or a sum would move inside another
        return found or ([(True, summand.over)] if summand.over else [])

    counts = Counter(handle for each in summands for handle in handles(each))
    if not (shared := [handle for handle, count in counts.items() if count > 1]):
        return summands
    best = min(shared, key=lambda handle: (handle[0], -counts[handle]))
    members = [each for each in summands if best in handles(each)]
    first = next(place for place, each in enumerate(summands) if best in handles(each))
    others = factored((each for each in summands if best not in handles(each)), unknowns)
    return [*others[:first], _bracketed(members, unknowns, members[0].over), *others[first:]]


class Writer:
    """Writes terms for one problem, with indices that look like its own and clash with none of its names."""

    def __init__(self, formulas: Iterable[Tree], unknowns: Collection[str]) -> None:
        formulas, self.unknowns = list(formulas), frozenset(unknowns)
        self._values = {*shapes(*formulas), *sizes(*formulas), *unknowns}
        own = sorted(index_symbols(*formulas), key=str)
        self._sizes = {"i": "n"} | {index.name: size_of(index) for index in own}

    def index(self, size: str, busy: Collection[str]) -> Symbol:
        own = (name for name, its in self._sizes.items() if its == size and name not in {*busy, *self._values})
        name = next(own, None) or next(index_names({*busy, *self._values, *self._sizes}, size))
        self._sizes[name] = size
        return t.index(name, size)

    def neat(self, tree: Tree, outer: Collection[str] = ()) -> Tree:
        """With the first suitable name for each bound index."""
        outer = {*outer, *free_indices(tree)}
        if not isinstance(tree, t.Binder):
            return rebuilt(tree, lambda part: self.neat(part, outer))
        index = self.index(size_of(tree.index), outer)
        return tree.func(self.neat(reindex(tree.body, {tree.index.name: index}), {*outer, index.name}), index)

    def term(self, summands: Iterable[Summand], outer: Collection[str] = ()) -> Tree:
        return self.neat(joined(factored(summands, self.unknowns)), outer)
