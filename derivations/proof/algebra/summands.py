"""Terms multiplied out in their unknowns only, and derivatives of those.

Unlike the prover's normal form, this leaves data such as `x[i] - x[j]` and the filters of sums as they were written,
so that results read like the problem. None of it is trusted: what is built from it is proved apart.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache, reduce
from operator import mul

from sympy import Rational, Symbol

from derivations.language import terms as t
from derivations.language.terms import Tree, size_of
from derivations.language.trees import conjuncts, free_indices, fresh_index, is_vector, length_of, reindex, shapes
from derivations.proof.algebra.writing import written
from derivations.proof.core.normal import normal

_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


@dataclass(frozen=True)
class Summand:
    """The sum, over the indices `over` that pass `guards`, of a number times powers of `factors`."""

    coefficient: Fraction = Fraction(1)
    factors: tuple[tuple[Tree, int], ...] = ()
    guards: tuple[Tree, ...] = ()
    over: tuple[Symbol, ...] = ()

    @staticmethod
    def of(factor: Tree) -> Summand:
        return Summand(factors=((factor, 1),))

    @property
    def trees(self) -> list[Tree]:
        return [*(factor for factor, _ in self.factors), *self.guards]

    @property
    def bound(self) -> set[str]:
        return {index.name for index in self.over}

    @property
    def free(self) -> set[str]:
        return {name for tree in self.trees for name in free_indices(tree)} - self.bound

    @property
    def vector(self) -> Tree | None:
        return next((factor for factor, _ in self.factors if is_vector(factor)), None)

    def mentions(self, names: Collection[str]) -> bool:
        return any(mentions(factor, names) for factor, _ in self.factors)

    def scaled(self, number: Fraction | int) -> Summand:
        return replace(self, coefficient=self.coefficient * number)

    def __neg__(self) -> Summand:
        return self.scaled(-1)

    def __pow__(self, exponent: int) -> Summand:
        """Only for one with no sum."""
        factors = tuple((factor, power * exponent) for factor, power in self.factors)
        return replace(self, coefficient=self.coefficient**exponent, factors=factors).settled()

    def __mul__(self, other: Summand) -> Summand:
        left = self.avoiding(other.free)
        right = other.avoiding(left.free | left.bound)
        coefficient, guards = left.coefficient * right.coefficient, left.guards + right.guards
        return Summand(coefficient, left.factors + right.factors, guards, left.over + right.over).settled()

    def inside(self, other: Summand) -> Summand:
        """Times one that has no sum, whose indices this one's sums may bind."""
        factors, guards = self.factors + other.factors, self.guards + other.guards
        return Summand(self.coefficient * other.coefficient, factors, guards, self.over).settled()

    def times(self, term: Tree) -> Summand:
        """The product with a term; of two vectors, the inner product."""
        return inner(Summand.of(term), self) if is_vector(term) else Summand.of(term) * self

    def swapped(self, old: Tree, *new: Tree) -> Summand:
        """With one power of the factor `old` replaced, under the same sums."""
        return replace(self, factors=(*self.factors, (old, -1), *((each, 1) for each in new))).settled()

    def _reindexed(self, renaming: Mapping[str, Tree]) -> Summand:
        factors = tuple((reindex(factor, renaming), power) for factor, power in self.factors)
        return replace(self, factors=factors, guards=tuple(reindex(guard, renaming) for guard in self.guards))

    def avoiding(self, taken: Collection[str]) -> Summand:
        """The same, with no bound index in `taken`."""
        busy, renaming = {*taken, *self.free, *self.bound}, {}
        for index in (index for index in self.over if index.name in taken):
            renaming[index.name] = fresh_index(size_of(index), busy)
            busy.add(renaming[index.name].name)
        return replace(self._reindexed(renaming), over=tuple(renaming.get(each.name, each) for each in self.over))

    def at(self, renaming: Mapping[str, Tree]) -> Summand:
        """With other index symbols for free ones."""
        return self.avoiding({*renaming, *(index.name for index in renaming.values())})._reindexed(renaming)

    def summed(self, *indices: Symbol) -> Summand:
        apart = self.avoiding({index.name for index in indices})
        return replace(apart, over=(*indices, *apart.over)).settled()

    def settled(self) -> Summand:
        """With equal factors joined, and each sum carried out that has one term or equal ones."""
        powers: dict[Tree, int] = {}
        for factor, power in self.factors:
            if isinstance(factor, t.Dot):
                factor = t.Dot(*sorted(factor.args, key=lambda vector: (mentions(vector, ["x"]), str(vector))))
            is_label = isinstance(factor, t.Item) and factor.family == t.LABELS
            powers[factor] = (powers.get(factor, 0) + power) % 2 if is_label else powers.get(factor, 0) + power
        result = replace(self, factors=tuple(pair for pair in powers.items() if pair[1]))
        result = replace(result, guards=tuple(dict.fromkeys(self.guards)))
        used = {name for tree in result.trees for name in free_indices(tree)}
        for index in self.over:
            rest = replace(result, over=tuple(each for each in self.over if each != index))
            if index.name not in used:
                return replace(rest, factors=((t.count_of(size_of(index)), 1), *rest.factors)).settled()
            for guard in result.guards:
                if (value := pinned(guard, index)) is not None:
                    others = tuple(each for each in rest.guards if each != guard)
                    return replace(rest, guards=others)._reindexed({index.name: value}).settled()
        return result


def pinned(guard: Tree, index: Symbol) -> Tree | None:
    """The one value that the guard leaves for the index."""
    if isinstance(guard, t.CompareIndices) and guard.op == "==":
        for one, other in ((guard.left, guard.right), (guard.right, guard.left)):
            if one == index != other and index.name not in free_indices(other):
                return other
    return None


@lru_cache(maxsize=16384)
def _names(tree: Tree) -> frozenset[str]:
    return frozenset(shapes(tree))


def mentions(tree: Tree, names: Collection[str]) -> bool:
    return not _names(tree).isdisjoint(names)


def opposite(condition: Tree) -> Tree:
    """The negation, in a form that the normal form knows for one."""
    if isinstance(condition, t.CompareIndices) or (isinstance(condition, t.Compare) and condition.op in ("==", "!=")):
        return condition.func(condition.left, _OPPOSITE[condition.op], condition.right)
    return condition.operand if isinstance(condition, t.Not) else t.Not(condition)


def coordinate(vector: Tree, index: Tree) -> Tree:
    match vector:
        case t.VectorOf(body, bound):
            return reindex(body, {bound.name: index})
        case t.Add() | t.Neg() | t.Mul() | t.Div() | t.Cases():
            return vector.func(*(coordinate(part, index) if is_vector(part) else part for part in vector.args))
    return t.Coordinate(vector, index)


def inner(left: Summand, right: Summand) -> Summand:
    """The inner product of two vectors."""
    left = left.avoiding(right.free)
    right = right.avoiding(left.free | left.bound)
    u, v = left.vector, right.vector
    factors = tuple(pair for pair in (*left.factors, *right.factors) if not is_vector(pair[0]))
    guards, over = left.guards + right.guards, left.over + right.over
    return Summand(left.coefficient * right.coefficient, (*factors, (t.Dot(u, v), 1)), guards, over).settled()


class _NoPolynomial(Exception):
    """A part is none as it is written, though a term around it may be one, like norm(w) * norm(w)."""


def expanded(tree: Tree, unknowns: Collection[str]) -> list[Summand]:
    """A polynomial in `unknowns` as summands, in whose factors those stand bare, in a coordinate or in a `dot`."""
    try:
        return _expanded(tree, unknowns)
    except _NoPolynomial:
        return _expanded(written(normal(tree)), unknowns)


def _products(parts: Iterable[list[Summand]]) -> list[Summand]:
    return reduce(lambda lefts, rights: [a * b for a in lefts for b in rights], parts, [Summand()])


def _data(tree: Tree) -> Summand:
    """A term with no unknown as one product, which may be inverted."""
    match tree:
        case Rational() if tree:
            return Summand(Fraction(tree.p, tree.q))
        case t.Neg(operand):
            return -_data(operand)
        case t.Mul():
            return reduce(mul, map(_data, tree.args))
        case t.Div(numerator, denominator):
            return _data(numerator) * _data(denominator) ** -1
        case t.Pow(base, exponent) if exponent.is_Integer:
            return _data(base) ** int(exponent)
    return Summand.of(tree)


def as_summand(tree: Tree) -> Summand:
    """A term with its numbers, sums and filters brought out, and nothing multiplied out."""
    match tree:
        case t.Neg(operand):
            return -as_summand(operand)
        case t.Mul():
            return reduce(mul, map(as_summand, tree.args))
        case t.Div(numerator, denominator):
            return as_summand(numerator) * _data(denominator) ** -1
        case t.Sum(body, index):
            return as_summand(body).summed(index)
        case t.Cases(condition, then, 0):
            return Summand(guards=tuple(conjuncts(condition))) * as_summand(then)
    return _data(tree) if isinstance(tree, Rational) else Summand.of(tree)


def _expanded(tree: Tree, unknowns: Collection[str]) -> list[Summand]:
    def parts(term: Tree) -> list[Summand]:
        return expanded(term, unknowns)

    moves = mentions(tree, unknowns)
    match tree:
        case Rational() if not tree:
            return []
        case t.Neg(operand):
            return [-each for each in parts(operand)]
        case t.Mul():
            return _products(map(parts, tree.args))
        case t.Div(numerator, denominator) if not mentions(denominator, unknowns):
            return [each * _data(denominator) ** -1 for each in parts(numerator)]
        case t.Cases(condition, then, otherwise) if not mentions(condition, unknowns) and (moves or 0 in tree.args):
            branches = (condition, then), (opposite(condition), otherwise)
            return [Summand(guards=tuple(conjuncts(c))) * each for c, branch in branches for each in parts(branch)]
        case _ if not moves:
            return [_data(tree)]
        case t.Add():
            return [each for part in tree.args for each in parts(part)]
        case t.Sum(body, index):
            return [each.summed(index) for each in parts(body)]
        case t.Pow(t.Norm(vector), 2):
            return parts(t.Dot(vector, vector))
        case t.Pow(t.Abs(base), 2):
            return _products([parts(base)] * 2)
        case t.Pow(base, exponent) if exponent in (0, 1, 2):
            return _products([parts(base)] * int(exponent))
        case t.Dot(left, right) if tree.has(t.VectorOf):
            index = fresh_index(length_of(left) or "p", free_indices(tree))
            return parts(t.Sum(t.Mul(coordinate(left, index), coordinate(right, index)), index))
        case t.Dot(left, right):
            return [inner(a, b) for a in parts(left) for b in parts(right)]
        case t.Coordinate(vector, index):
            apart = (each.avoiding(free_indices(tree)) for each in parts(vector))
            return [part for each in apart for part in _entry(each, index, unknowns)]
        case Symbol() | t.Item() | t.VectorOf():
            return [Summand.of(tree)]
    raise _NoPolynomial


def _entry(summand: Summand, index: Tree, unknowns: Collection[str]) -> list[Summand]:
    entry = coordinate(summand.vector, index)
    if not isinstance(summand.vector, t.VectorOf):
        return [summand.swapped(summand.vector, entry)]
    body = Summand(summand.coefficient, tuple(f for f in summand.factors if not is_vector(f[0])), summand.guards)
    return [(body * each).summed(*summand.over) for each in expanded(entry, unknowns)]


def name_and_indices(entry: Tree) -> tuple[str, tuple[Tree, ...]]:
    """Of `b`, `xi[i, k]` or `w[k][d]`; the name is empty for any other term."""
    match entry:
        case t.Coordinate(vector, index):
            name, indices = name_and_indices(vector)
            return name, (*indices, index)
        case t.Item(family):
            return family.name, entry.indices
    return entry.name if isinstance(entry, Symbol) else "", ()


def derivative(summands: Iterable[Summand], entry: Tree) -> Iterator[Summand]:
    """In one entry of a variable: a scalar, a coordinate, or a vector whose coordinates are nowhere taken."""
    name, wanted = name_and_indices(entry)
    for summand in (each.avoiding(free_indices(entry)) for each in summands if each.mentions([name])):
        for factor, power in summand.factors:
            is_dot = isinstance(factor, t.Dot)
            for use, *others in (factor.args, factor.args[::-1]) if is_dot else [(factor,)]:
                used, indices = name_and_indices(use)
                if used != name:
                    continue
                if others and isinstance(entry, t.Coordinate):
                    others = [coordinate(others[0], entry.index)]
                same = (t.CompareIndices(a, "==", b) for a, b in zip(wanted, indices, strict=False))
                yield replace(summand, guards=(*summand.guards, *same)).swapped(factor, *others).scaled(power)
