"""The dual of a convex problem, with its working and the way back."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.naming import among
from derivations.language.notation.declarations import Names
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.text import prose
from derivations.proof.algebra.summands import mentions
from derivations.proof.step import Step
from derivations.proof.verdict import Checkable, Verdict, combined
from derivations.transforms.duality.claims import Duality
from derivations.transforms.duality.elimination import Elimination
from derivations.transforms.duality.lagrange import Lagrangian
from derivations.transforms.duality.multipliers import named_multipliers
from derivations.transforms.duality.recovery import ConeRecovery, Recovery
from derivations.transforms.duality.regularity import LINEAR_CONSTRAINTS, SLATER, slater_condition
from derivations.transforms.duality.settling import settle
from derivations.transforms.duality.showing import Back, Conditions, Look, Recovered, Sectioned, Statements
from derivations.transforms.duality.working import Working, lines
from derivations.transforms.lowering.convexity import quadratic_part, require_convex
from derivations.transforms.lowering.scores import with_scores
from derivations.transforms.lowering.shifting import to_linear_constraints
from derivations.transforms.lowering.sides import has_cones, polynomial_objective
from derivations.transforms.lowering.to_qp import lowered, lowering_step


class Dual(Sectioned):
    """All that follows from a problem's Lagrangian.

    Attributes:
        problem: The dual Problem. It keeps those primal variables that the multipliers do not determine one by one.
        primal: The problem that was given, with slacks for its convex terms.
        lagrangian: The objective plus each multiplier times its constraint, taken as `left - right <= 0` or `== 0`.
        kkt: The KKT conditions, fit to be a Claim's `given`.
        conditions: The same by name: "stationarity", "primal feasibility", "dual feasibility" and
            "complementary slackness".
        recover: The variables that the multipliers determine, by name. `back` has the others too.
    """

    def __init__(self, primal: Problem, multipliers: Mapping[Any, Names]) -> None:
        self._stated, self._names, self._shift = primal, multipliers, to_linear_constraints(primal)
        self._unlowered = self._shift.second if self._shift else primal
        self._by_pieces = _has_cones_and_squared_scores(lowered(self._unlowered))
        self.primal: Problem = lowered(self._unlowered, self._by_pieces)
        self._slacks = self.primal.variables[len(primal.variables) :]
        self._first = Lagrangian(self.primal, named_multipliers(self.primal, multipliers))
        self._lagrangian, self._settled = settle(self._first, self._slacks)
        self._elimination = Elimination(self._lagrangian, self._slacks)
        self.problem: Problem = self._elimination.problem
        self.lagrangian: Tree = self._first.term
        self._shifted = dict(self._shift.backward) if self._shift else {}
        changes = [t.Compare(primal.reference(name), "==", value) for name, value in self._shifted.items()]
        self.kkt: list[Tree] = [*self._lagrangian.kkt, *changes]
        self.conditions = Conditions({name: Statements(group) for name, group in self._lagrangian.conditions.items()})
        self.conditions["primal feasibility"] += changes
        self.recover = Recovered(self._elimination.recovered, self._lagrangian.variables, self._elimination.solutions)

    @property
    def _to_slacks(self) -> dict[str, Step]:
        steps = {"change of variable": self._shift} if self._shift else {}
        is_same = self.primal == self._unlowered
        return steps | ({} if is_same else {"slacks": lowering_step(self._unlowered, self._by_pieces)})

    @property
    def strong_duality(self) -> str | None:
        """The theorem by which each optimum is a KKT point, with no gap; None if its condition is not shown."""
        if not self._lagrangian.pairings:
            return LINEAR_CONSTRAINTS
        return None if slater_condition(self._stated) is None else SLATER

    @property
    def _duality(self) -> Duality:
        """Of the attributes as they are now, which is what is printed."""
        return Duality(self._lagrangian, self._elimination, self.problem, self.kkt, self.recover.equations)

    @property
    def steps(self) -> Working:
        """The working, in order. Each line prints, and has `why` and `check()`."""
        first = Duality(self._first, self._elimination, self.problem, self.kkt, [])
        own = lines(first, self._duality, self._settled)
        return Working([*self._to_slacks.values(), *own])

    @cached_property
    def _recovery(self) -> Recovery:
        if not self._lagrangian.pairings:
            return Recovery(self._lagrangian, self._elimination)
        least = dict(lowering_step(self._unlowered, self._by_pieces).forward)
        return ConeRecovery(self._lagrangian, self._elimination, self._settled, least)

    @property
    def prices(self) -> dict[int, Tree]:
        """A name for the multiplier of each of `sides(lowered(self.problem))` that `back` needs, by position."""
        return {position: each.term for position, each in self._recovery.prices.items()}

    @cached_property
    def back(self) -> Back:
        """Each variable of `primal`, intercepts too, from the dual's variables and `prices`. It has `check()`."""
        more = {name: self._lagrangian.at(value, self._recovery.values) for name, value in self._shifted.items()}
        variables = self._lagrangian.variables | {name: self._stated.reference(name) for name in more}
        return Back(self._recovery, variables, more)

    def for_kernel(self) -> Dual:
        """This dual or, if it keeps a vector of the primal, as that of ridge regression does, one that need not."""
        kept = (name for name in self.primal.variables if name in self.problem.variables)
        if (
            any(self.primal.shapes[name].length for name in kept)
            and (scored := with_scores(self.primal)) != self.primal
        ):
            with suppress(DerivationError):
                return dual(scored, self._names)
        return self

    def check(self) -> Verdict:
        """Proves weak duality, that a KKT point is optimal, and that it gives the dual the primal's value.

        For a risk form, these speak of `primal`, and the step to that is proved too.
        """
        parts: dict[str, Checkable] = {**self._to_slacks, **self._duality.claims()}
        verdicts = {}
        for name, part in parts.items():
            verdicts[name] = part.check()
            if verdicts[name].status == "refuted":
                break
        if not self._lagrangian.pairings or (condition := slater_condition(self._stated)) is None:
            return combined(verdicts)
        if condition:
            verdicts["Slater's condition"] = condition[0].check()
        return combined(verdicts, [SLATER])

    def _regularity(self, look: Look) -> list[str]:
        if not self._lagrangian.pairings:
            return []
        if (condition := slater_condition(self._stated)) is None:
            words = "Not claimed: no strictly feasible point was found for all data, which Slater's theorem needs."
        elif condition:
            words = f"Cited from {SLATER}. Wherever the problem is feasible, it has such a point:"
        else:
            words = f"Cited from {SLATER}. It has no other constraints."
        return [*map(look.words, prose(words, 90)), *(look.statement(each.formula) for each in condition or ())]

    def sections(self, look: Look) -> dict[str, list[str]]:
        with among(self.lagrangian, *self.primal.formulas):
            return {
                "Dual": [look.problem(self.problem)],
                "Primal, with slacks": [look.problem(self.primal)] if self.primal != self._stated else [],
                "Lagrangian": [look.term(self.lagrangian)],
                "KKT conditions": [*map(look.statement, self.kkt)],
                "Back to the primal": [*map(look.statement, self.recover.equations)],
                "Strong duality": self._regularity(look),
            }


def _has_cones_and_squared_scores(problem: Problem) -> bool:
    """Then the residuals get variables, so that the dual is rid of the weights."""
    return has_cones(problem) and mentions(quadratic_part(polynomial_objective(problem), problem.variables), ["x"])


def dual(problem: Problem, multipliers: Mapping[Any, Names] | None = None) -> Dual:
    """Derives the Lagrangian, the KKT conditions and the dual of a convex problem.

    Args:
        problem: The primal.
        multipliers: Names for the multipliers, by constraint key; a chain takes one a comparison, as in `"mu, nu"`.
            The others get the first unused of alpha, mu, nu, eta... A risk form has the keys of its `to_qp`.

    Raises:
        DerivationError: The problem is not convex, or is neither a QP nor a cone program.
    """
    if not isinstance(multipliers, Mapping | None):
        raise DerivationError('multipliers= takes a dict from constraint keys to names, such as {"margin": "alpha"}')
    require_convex(lowered(problem))
    return Dual(problem, multipliers or {})


@lru_cache(maxsize=256)
def dual_problem(problem: Problem) -> Problem:
    """The dual alone, for a problem that is known to be convex: quick, and with no proof."""
    return Dual(problem, {}).problem
