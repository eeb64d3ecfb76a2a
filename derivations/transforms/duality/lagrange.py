"""The Lagrangian of a lowered problem, its gradient, and the KKT conditions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property

from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import conjuncts, free_indices, length_of, spellings, substitute
from derivations.proof.algebra.halves import by_cases
from derivations.proof.algebra.signs import guarded
from derivations.proof.algebra.summands import Summand, coordinate, derivative, expanded, mentions, name_and_indices
from derivations.proof.algebra.tidy import (
    Writer,
    collected,
    common_number,
    factored,
    minus,
    negated,
    summed,
    terms_of,
    zero,
)
from derivations.proof.algebra.writing import added
from derivations.proof.core.normal import formula, requirements
from derivations.proof.proposition import is_surely
from derivations.transforms.duality.multipliers import Multiplier, times
from derivations.transforms.duality.pairings import Pairing, pairings
from derivations.transforms.lowering.sides import polynomial_objective


class Lagrangian:
    """The objective, as a minimisation, plus each constraint times its multiplier.

    Attributes:
        variables: Each variable at the problem's own indices.
        entries: The same, but a vector whose coordinates are taken anywhere is taken at a coordinate.
        linear: The multipliers that belong to no cone.
        summands: The Lagrangian, multiplied out, but for the conjugates of its `pairings`.
        gradients: Its derivative in each of `entries`.
    """

    def __init__(self, problem: Problem, multipliers: Iterable[Multiplier]) -> None:
        self.problem, self.sign = problem, 1 if problem.sense == "minimize" else -1
        self.multipliers = tuple(multipliers)
        self.unknowns = {*problem.variables, *(each.name for each in self.multipliers)}
        self.linear = [each for each in self.multipliers if not each.side.cone]
        self.pairings = pairings(self.multipliers, problem.given, self.unknowns)
        self.writer = Writer(problem.formulas, self.unknowns)
        shares = [each.weighted for each in self.multipliers] + [each.everywhere(each.rest) for each in self.pairings]
        self.summands = expanded(t.Add(self.signed(problem.objective), *shares, t.ZERO), self.unknowns)
        self.variables = {name: problem.reference(name) for name in problem.variables}
        self.entries = {name: self._entry(name) for name in problem.variables}
        self.gradients = {
            name: by_cases(collected(map(self._symmetric, derivative(self.summands, entry))), self.unknowns)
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
        return added([*terms_of(self.problem.objective), *map(self.signed, self.shares)])

    @property
    def shares(self) -> list[Tree]:
        """What each constraint adds."""
        return [*(each.weighted for each in self.linear), *(each.weighted for each in self.pairings)]

    @property
    def signed_multipliers(self) -> list[Multiplier]:
        return [each for each in self.linear if not each.side.is_equality and each.value is None]

    def cone_conditions(self) -> Iterator[tuple[Pairing, Tree]]:
        """What the cones ask of the multipliers, each once, and but for what is given."""
        given, seen = self.problem.given, {formula(each.sign) for each in self.signed_multipliers}
        for pairing, condition in ((each, condition) for each in self.pairings for condition in each.feasible):
            is_data = isinstance(condition, t.Compare) and not mentions(condition, self.unknowns)
            is_given = is_data and is_surely(minus(*condition.args[::2]), condition.op, given, pairing.guards)
            if not is_given and (key := formula(guarded(pairing.guards, condition))) not in seen:
                seen.add(key)
                yield pairing, condition

    def at(self, tree: Tree, point: Mapping[str, Tree]) -> Tree:
        """With values for some variables and multipliers."""
        terms = self.variables | {each.name: each.own for each in self.multipliers}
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
        signed = [each for each in self.linear if not each.side.is_equality]
        slackness = [guarded(each.guards, zero(each.product)) for each in signed]
        return {
            "stationarity": [self.stationarity(name) for name in self.variables if self.gradients[name]],
            "primal feasibility": list(self.problem.constraints.values()),
            "dual feasibility": [each.sign for each in self.signed_multipliers]
            + [guarded(pairing.guards, condition) for pairing, condition in self.cone_conditions()],
            "complementary slackness": slackness
            + [guarded(each.guards, condition) for each in self.pairings for condition in each.touching],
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
