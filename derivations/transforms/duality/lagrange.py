"""The Lagrangian of a convex quadratic program, its gradient, and the KKT conditions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from itertools import chain, count
from typing import Any, NamedTuple

from sympy import Symbol

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.notation.declarations import Names, name_list
from derivations.language.problem import Problem
from derivations.language.terms import Tree, size_of
from derivations.language.text import printable
from derivations.language.trees import Shape, conjuncts, free_indices, is_vector, length_of, spellings, substitute
from derivations.proof.algebra.signs import guarded
from derivations.proof.algebra.summands import Summand, coordinate, derivative, expanded, name_and_indices
from derivations.proof.algebra.tidy import (
    Writer,
    collected,
    common_number,
    factored,
    flattened,
    negated,
    summed,
    terms_of,
)
from derivations.proof.algebra.writing import added
from derivations.proof.core.normal import requirements
from derivations.transforms.lowering.sides import Side, polynomial_objective, sides

_RESERVED = {"x", "y", "n", "i", "j", "k", "w", "theta", "theta_s", "theta0_s"}
_USUAL = ("alpha", "mu", "nu", "eta", "kappa", "tau", "sigma", "omega")


def at_rows(name: str, side: Side) -> Tree:
    """The entry of a new family that has one for each of the side's rows."""
    symbol = t.Vector(name, side.length) if side.length else Symbol(name)
    return Shape(symbol, tuple(map(size_of, side.indices))).at(*side.indices)


def times(left: Tree, right: Tree) -> Tree:
    return t.Dot(left, right) if is_vector(left) else t.Mul(left, right)


class Multiplier(NamedTuple):
    """The multiplier of one comparison of a constraint."""

    name: str
    side: Side

    @property
    def term(self) -> Tree:
        return at_rows(self.name, self.side)

    @property
    def guards(self) -> tuple[Tree, ...]:
        return () if self.side.guard is None else tuple(conjuncts(self.side.guard))

    @property
    def product(self) -> Tree:
        """The multiplier times its row, up to a sign."""
        row = self.side.term
        return times(self.term, flattened(row.operand if isinstance(row, t.Neg) else row))

    @property
    def weighted(self) -> Tree:
        """Its share of the Lagrangian, which is at most 0 at a feasible point."""
        share = summed(self.product, self.side.indices, self.guards)
        return t.Neg(share) if isinstance(self.side.term, t.Neg) else share

    @property
    def sign(self) -> Tree:
        return guarded(self.guards, t.Compare(self.term, ">=", t.ZERO))


def _multipliers(problem: Problem, wanted: Mapping[Any, Names]) -> Iterator[Multiplier]:
    all_sides, taken = sides(problem), spellings(*problem.formulas) | _RESERVED
    chosen = {key: list(name_list(names, "multipliers")) for key, names in wanted.items()}
    for key, names in chosen.items():
        if key not in problem.constraints:
            known = ", ".join(map(printable, problem.constraints)) or "none"
            raise DerivationError(f"multipliers= names the constraint {printable(key)}, but the keys are: {known}")
        if len(names) > sum(side.key == key for side in all_sides):
            raise DerivationError(
                f"multipliers= has more names for constraint {printable(key)} than it has comparisons"
            )
        for name in names:
            if name in taken:
                raise DerivationError(f"the name {name} is in use already; give the multiplier another")
            taken.add(name)
    unused = (name for name in chain(_USUAL, (f"mu{k}" for k in count(1))) if name not in taken)
    for side in all_sides:
        yield Multiplier(chosen[side.key].pop(0) if chosen.get(side.key) else next(unused), side)


class Lagrangian:
    """The objective, as a minimisation, plus each constraint times its multiplier.

    Attributes:
        variables: Each variable at the problem's own indices.
        entries: The same, but a vector whose coordinates are taken anywhere is taken at a coordinate.
        summands: The Lagrangian, multiplied out.
        gradients: Its derivative in each of `entries`.
    """

    def __init__(self, problem: Problem, names: Mapping[Any, Names]) -> None:
        self.problem, self.sign = problem, 1 if problem.sense == "minimize" else -1
        self.multipliers = tuple(_multipliers(problem, names))
        self.unknowns = {*problem.variables, *(each.name for each in self.multipliers)}
        self.writer = Writer(problem.formulas, self.unknowns)
        whole = t.Add(self.signed(problem.objective), *(each.weighted for each in self.multipliers), t.ZERO)
        self.summands = expanded(whole, self.unknowns)
        self.variables = {name: problem.reference(name) for name in problem.variables}
        self.entries = {name: self._entry(name) for name in problem.variables}
        self.gradients = {
            name: collected(map(self._symmetric, derivative(self.summands, entry)))
            for name, entry in self.entries.items()
        }

    def _entry(self, name: str) -> Tree:
        variable, factors = self.variables[name], (factor for each in self.summands for factor, _ in each.factors)
        if any(isinstance(factor, t.Coordinate) and name_and_indices(factor)[0] == name for factor in factors):
            return t.Coordinate(variable, self.writer.index(length_of(variable) or "p", free_indices(variable)))
        return variable

    def _symmetric(self, summand: Summand) -> Summand:
        """With Q[i, j] for Q[j, i] in a sum over j, where Q is given as symmetric."""
        given = (part for whole in self.problem.given for part in conjuncts(whole))
        matrices = {part.family for part in given if isinstance(part, t.Semidefinite)}
        for factor, power in summand.factors:
            if isinstance(factor, t.Item) and factor.family in matrices and power == 1:
                ordered = sorted(factor.indices, key=lambda index: not summand.bound.isdisjoint(spellings(index)))
                summand = summand.swapped(factor, t.Item(factor.family, *ordered))
        return summand

    def signed(self, tree: Tree) -> Tree:
        """From the problem's own sense to minimisation, or back."""
        return tree if self.sign > 0 else negated(tree)

    @cached_property
    def term(self) -> Tree:
        return added([*terms_of(self.problem.objective), *(self.signed(each.weighted) for each in self.multipliers)])

    def at(self, tree: Tree, point: Mapping[str, Tree]) -> Tree:
        """With values for some variables and multipliers."""
        terms = self.variables | {each.name: each.term for each in self.multipliers}
        return substitute(tree, {terms[name]: value for name, value in point.items()})

    def as_polynomial(self, *points: Mapping[str, Tree]) -> list[Tree]:
        """Where the objective has choices, the lemmas that it is the polynomial that it is read as, at these points."""
        written, read = self.problem.objective, polynomial_objective(self.problem)
        return [self.at(t.Compare(written, "==", read), point) for point in points if written != read]

    def gradient(self, name: str, sign: int = 1) -> Tree:
        return self.writer.term((each.scaled(sign) for each in self.gradients[name]), free_indices(self.entries[name]))

    def compared(self, summands: list[Summand], op: str) -> tuple[Tree, Fraction]:
        """`summands op 0` with the data on the right, and else what is subtracted; and the factor that this took.

        An equation with variables of the problem in it has just those on the left.
        """
        guards, summands = shared_guards(summands)
        moving = [each for each in summands if each.mentions(self.unknowns)]
        factor = 1 / common_number(moving or summands)
        if own := [each for each in moving if op == "==" and each.mentions(self.problem.variables)]:
            factor, moving = abs(factor) if own[0].coefficient > 0 else -abs(factor), own
        groups = factored((each.scaled(factor) for each in moving or summands), self.unknowns)
        right = [each.scaled(-factor) for each in summands if moving and each not in moving]
        left = [each for each in groups if each.coefficient > 0 or (right and (own or op != "=="))]
        right = [*(-each for each in groups if each not in left), *right]
        outer = {name for each in summands for name in each.free}
        op = op if factor > 0 else op.replace(">", "<")
        return guarded(guards, t.Compare(self.writer.term(left, outer), op, self.writer.term(right, outer))), factor

    def stationarity(self, name: str) -> Tree:
        """The gradient is zero, with the variable's own term first."""
        ordered = sorted(self.gradients[name], key=lambda each: not each.mentions([name]))
        return self.compared(ordered, "==")[0]

    @cached_property
    def conditions(self) -> dict[str, list[Tree]]:
        signed = [each for each in self.multipliers if not each.side.is_equality]
        return {
            "stationarity": [self.stationarity(name) for name in self.variables if self.gradients[name]],
            "primal feasibility": list(self.problem.constraints.values()),
            "dual feasibility": [each.sign for each in signed],
            "complementary slackness": [guarded(each.guards, t.Compare(each.product, "==", t.ZERO)) for each in signed],
        }

    @property
    def kkt(self) -> list[Tree]:
        conditions = [condition for group in self.conditions.values() for condition in group]
        # Conditions that divide by a parameter only make sense with what is given about it.
        return [*self.problem.given, *conditions] if any(map(requirements, conditions)) else conditions

    def along_gradient(self, name: str, step: Tree) -> Tree:
        """The inner product of the gradient with a step, which is a term like the variable."""
        entry = self.entries[name]
        product = times(self.entry_of(name, step), self.gradient(name))
        return summed(product, name_and_indices(entry)[1]) if self.gradients[name] else t.ZERO

    def entry_of(self, name: str, value: Tree) -> Tree:
        """The part of a term like the variable that goes with the variable's entry."""
        entry = self.entries[name]
        return coordinate(value, entry.index) if isinstance(entry, t.Coordinate) else value

    def whole(self, name: str, value: Tree) -> Tree:
        """A term like the variable, from the value of its entry."""
        entry = self.entries[name]
        if isinstance(entry, t.Coordinate):
            return t.VectorOf(value, entry.index)
        length = length_of(entry)
        return t.VectorOf(value, self.writer.index(length, free_indices(entry))) if length and value == 0 else value


def shared_guards(summands: Iterable[Summand]) -> tuple[tuple[Tree, ...], list[Summand]]:
    """The guards that all the summands have outside their sums, and the summands without them."""
    summands = list(summands)
    shared = tuple(
        guard
        for guard in (summands[0].guards if summands else ())
        if all(guard in each.guards and each.bound.isdisjoint(free_indices(guard)) for each in summands)
    )
    return shared, [
        Summand(each.coefficient, each.factors, tuple(g for g in each.guards if g not in shared), each.over)
        for each in summands
    ]
