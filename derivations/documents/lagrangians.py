"""A problem's Lagrangian and KKT conditions, under the names and signs that a writer gave the multipliers."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import count, permutations
from typing import Any

from sympy import Rational, Symbol

from derivations.documents.gradients import derivative
from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.printing import pretty
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import Shape, free_sizes, length_of, shapes, spellings, subtrees
from derivations.proof.algebra.signs import guarded
from derivations.proof.algebra.summands import name_and_indices
from derivations.proof.algebra.tidy import flattened, minus, negated, summed, terms_of
from derivations.proof.algebra.writing import added, multiplied
from derivations.proof.core.normal import normal
from derivations.transforms.lowering.sides import comparisons, degree, spread


class ForeignName(DerivationError):
    """What is meant as the Lagrangian has a name that cannot belong to the problem."""


@dataclass(frozen=True)
class Priced:
    """A constraint `term <= 0` or `term == 0`. Its share of the Lagrangian is `factor` × `multiplier` × `term`.

    It `is_written` if the writer's Lagrangian has that share; else the multiplier has a name that nobody sees.
    """

    key: Any
    term: Tree
    is_equality: bool
    guards: tuple[Tree, ...]
    multiplier: Tree = t.ZERO
    factor: Fraction = Fraction(1)
    is_written: bool = False

    @property
    def name(self) -> str:
        return name_and_indices(self.multiplier)[0]

    @property
    def indices(self) -> list[Symbol]:
        sizes = {name: size for tree in (self.term, *self.guards) for name, size in free_sizes(tree).items()}
        return [t.index(name, size) for name, size in sorted(sizes.items(), key=lambda each: each[1] != "n")]

    @property
    def product(self) -> Tree:
        return (t.Dot if length_of(self.term) else t.Mul)(self.multiplier, self.term)

    def share(self, sign: int) -> Tree:
        """With the sign outside that leaves the constraint's first term added."""
        term, factor = self.term, self.factor * sign
        if isinstance(terms_of(term)[0], t.Neg):
            term, factor = negated(term), -factor
        whole = multiplied([Rational(abs(factor)), summed(replace(self, term=term).product, self.indices, self.guards)])
        return whole if factor > 0 else t.Neg(whole)

    def is_bound(self, variables: Collection[str]) -> bool:
        moving = [
            monomial for monomial in normal(self.term).terms if any(atom.names & {*variables} for atom, _ in monomial)
        ]
        return not self.is_equality and len(moving) == 1 and len(moving[0]) == 1 and bool(moving[0][0][0].name)


@dataclass(frozen=True)
class Multipliers:
    """The Lagrangian of `problem`. A maximum's may be written for its negative, with `sign` -1."""

    problem: Problem
    constraints: tuple[Priced, ...]
    sign: int = 1

    @property
    def written(self) -> list[Priced]:
        return [each for each in self.constraints if each.is_written]

    def lagrangian(self, constraints: Collection[Priced]) -> Tree:
        objective = self.problem.objective if self.sign > 0 else negated(self.problem.objective)
        way = self.sign * (1 if self.problem.sense == "minimize" else -1)
        return added([*terms_of(objective), *(each.share(way) for each in constraints)])

    @cached_property
    def stationarity(self) -> dict[str, Tree]:
        """Raises DerivationError if the Lagrangian is no quadratic."""
        whole, entries = self.lagrangian(self.constraints), map(self.problem.reference, self.problem.variables)
        return {name_and_indices(each)[0]: t.Compare(derivative(whole, each), "==", t.ZERO) for each in entries}

    @property
    def signs(self) -> list[Tree]:
        signed = (each for each in self.constraints if not each.is_equality)
        return [guarded(c.guards, t.Compare(c.multiplier, ">=" if c.factor > 0 else "<=", t.ZERO)) for c in signed]

    @property
    def kkt(self) -> list[Tree]:
        slack = (guarded(c.guards, t.Compare(c.product, "==", t.ZERO)) for c in self.constraints if not c.is_equality)
        return [*self.stationarity.values(), *self.problem.constraints.values(), *self.signs, *slack]

    @property
    def is_linear(self) -> bool:
        variables = self.problem.variables
        return all(degree(normal(spread(each.term, variables)), variables) <= 1 for each in self.constraints)


def _constraints(problem: Problem) -> Iterator[Priced]:
    for key, constraint in problem.constraints.items():
        for guard, comparison in comparisons(constraint, problem.variables):
            if not isinstance(comparison, t.Compare) or comparison.op not in ("<=", ">=", "=="):
                raise DerivationError(f"only ≤, ≥ and = have a multiplier, and the problem has {pretty(comparison)}")
            left, right = comparison.left, comparison.right
            term = flattened(left if right == 0 else negated(right) if left == 0 else minus(left, right))
            term = negated(term) if comparison.op == ">=" else term
            yield Priced(key, term, comparison.op == "==", () if guard is None else (guard,))


def unwritten(problem: Problem, taken: Collection[str] = ()) -> Multipliers:
    """With names of its own for all multipliers."""
    busy = {*taken, *spellings(*problem.formulas)}
    names = (name for number in count(1) if (name := f"mu{number}") not in busy)
    return Multipliers(problem, tuple(named(each, next(names)) for each in _constraints(problem)))


def named(constraint: Priced, name: str) -> Priced:
    length = length_of(constraint.term)
    shape = Shape(t.Vector(name, length) if length else Symbol(name), tuple(map(t.size_of, constraint.indices)))
    return replace(constraint, multiplier=shape.at(*constraint.indices))


def matched(problem: Problem, term: Tree, names: Collection[str], signs: Mapping[str, int]) -> Multipliers:
    """The right Lagrangian that is nearest to `term`, whose new `names` must be multipliers with these `signs`."""
    plain, own = unwritten(problem, spellings(term)), shapes(term)
    free = substituted_zero(term, names)
    sign = -1 if problem.sense == "maximize" and _likeness(free, problem.objective)[1] < 0 else 1
    way = sign * (1 if problem.sense == "minimize" else -1)
    found = []
    for name in sorted(names):
        for place, each in enumerate(plain.constraints):
            for entry in _entries(own[name], each):
                likeness, factor = _likeness(derivative(term, entry), summed(each.term, (), each.guards))
                found.append((-likeness, name, place, entry, factor * way))
    constraints, left = list(plain.constraints), set(names)
    for unlikeness, name, place, entry, factor in sorted(found, key=lambda each: each[:3]):
        if unlikeness < 0 and name in left and not constraints[place].is_written:
            factor = factor if constraints[place].is_equality else abs(factor) * signs.get(name, 1)
            constraints[place] = replace(constraints[place], multiplier=entry, factor=factor, is_written=True)
            left.remove(name)
    if left:
        raise ForeignName(f"{pretty(own[min(left)].symbol)} is not in the problem, and multiplies no constraint of it")
    return Multipliers(problem, tuple(constraints), sign)


def substituted_zero(term: Tree, names: Collection[str]) -> Tree:
    items = (node for node in subtrees(term) if name_and_indices(node)[0] in names and not length_of(node))
    return term.xreplace(dict.fromkeys(items, t.ZERO))


def _entries(shape: Shape, constraint: Priced) -> Iterator[Tree]:
    """The ways in which a name of this shape can have an entry for each row of the constraint."""
    for indices in permutations(constraint.indices):
        sizes = tuple(map(t.size_of, indices))
        if (sizes, length_of(constraint.term)) == (shape.sizes, shape.length):
            yield shape.at(*indices)
        elif sizes == shape.axes and shape.length and not length_of(constraint.term):
            yield t.Coordinate(shape.at(*indices[:-1]), indices[-1])


def multiple(term: Tree, other: Tree) -> Fraction | None:
    """The number by which the one is a multiple of the other."""
    likeness, factor = _likeness(term, other)
    return factor if likeness > 1 else None


def _likeness(written: Tree, right: Tree) -> tuple[Fraction, Fraction]:
    """The share of terms that both have; and the one's multiple of the other, or else the sign that most terms show."""
    one, other = normal(written).terms, normal(right).terms
    ratios = [one[monomial] / other[monomial] for monomial in one if monomial in other]
    if not ratios:
        return Fraction(0), Fraction(1)
    share = Fraction(len(ratios), len({*one, *other}))
    if share == 1 and len(set(ratios)) == 1:
        return share + 1, ratios[0]
    sizes = sorted(map(abs, ratios))
    return share, sizes[(len(sizes) - 1) // 2] * (1 if sum(ratio > 0 for ratio in ratios) * 2 >= len(ratios) else -1)
