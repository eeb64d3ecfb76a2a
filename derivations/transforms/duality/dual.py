"""The dual of a convex quadratic program, with its working and the way back."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

from derivations.errors import DerivationError
from derivations.language.naming import among
from derivations.language.notation.declarations import Names
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.proof.step import Step
from derivations.proof.verdict import Checkable, Verdict, combined
from derivations.transforms.duality.claims import Duality
from derivations.transforms.duality.elimination import Elimination
from derivations.transforms.duality.lagrange import Lagrangian
from derivations.transforms.duality.recovery import Recovery
from derivations.transforms.duality.showing import Back, Conditions, Look, Recovered, Sectioned, Statements
from derivations.transforms.duality.working import Working, lines
from derivations.transforms.lowering.convexity import require_convex
from derivations.transforms.lowering.scores import with_scores
from derivations.transforms.lowering.sides import sides
from derivations.transforms.lowering.to_qp import slack_qp, to_qp


class Dual(Sectioned):
    """All that follows from a problem's Lagrangian.

    Attributes:
        problem: The dual Problem. It keeps those primal variables that the multipliers do not determine one by one.
        primal: The problem that was given, with slacks where `to_qp` puts them.
        lagrangian: The objective plus each multiplier times its constraint, taken as `left - right <= 0` or `== 0`.
        kkt: The KKT conditions, fit to be a Claim's `given`.
        conditions: The same by name: "stationarity", "primal feasibility", "dual feasibility" and
            "complementary slackness".
        recover: The variables that the multipliers determine, by name. `back` has the others too.
    """

    def __init__(self, primal: Problem, multipliers: Mapping[Any, Names]) -> None:
        self._stated, self._names, self.primal = primal, multipliers, slack_qp(primal)
        self._lagrangian = Lagrangian(self.primal, multipliers)
        self._elimination = Elimination(self._lagrangian)
        self.problem: Problem = self._elimination.problem
        self.lagrangian: Tree = self._lagrangian.term
        self.kkt: list[Tree] = self._lagrangian.kkt
        self.conditions = Conditions({name: Statements(group) for name, group in self._lagrangian.conditions.items()})
        self.recover = Recovered(self._elimination.recovered, self._lagrangian.variables, self._elimination.solutions)

    @property
    def _to_slacks(self) -> dict[str, Step]:
        return {} if self.primal == self._stated else {"slacks": to_qp(self._stated)}

    @property
    def _duality(self) -> Duality:
        """Of the attributes as they are now, which is what is printed."""
        return Duality(self._lagrangian, self._elimination, self.problem, self.kkt, self.recover.equations)

    @property
    def steps(self) -> Working:
        """The working, in order. Each line prints, and has `why` and `check()`."""
        own = lines(self._lagrangian, self._elimination, self._duality, self.problem)
        return Working([*self._to_slacks.values(), *own])

    @cached_property
    def _recovery(self) -> Recovery:
        return Recovery(self._lagrangian, self._elimination)

    @property
    def prices(self) -> dict[int, Tree]:
        """A name for the multiplier of each comparison in `sides(self.problem)` that `back` needs, by position."""
        return {position: each.term for position, each in self._recovery.prices.items()}

    @cached_property
    def back(self) -> Back:
        """Each variable of `primal`, intercepts too, from the dual's variables and `prices`. It has `check()`."""
        return Back(self._recovery, self._lagrangian.variables)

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
        return combined(verdicts)

    def sections(self, look: Look) -> dict[str, list[str]]:
        with among(self.lagrangian, *self.primal.formulas):
            return {
                "Dual": [look.problem(self.problem)],
                "Primal, with slacks": [look.problem(self.primal)] if self.primal != self._stated else [],
                "Lagrangian": [look.term(self.lagrangian)],
                "KKT conditions": [*map(look.statement, self.kkt)],
                "Back to the primal": [*map(look.statement, self.recover.equations)],
            }


def dual(problem: Problem, multipliers: Mapping[Any, Names] | None = None) -> Dual:
    """Derives the Lagrangian, the KKT conditions and the dual of a convex quadratic program, or of a risk form.

    Args:
        problem: The primal.
        multipliers: Names for the multipliers, by constraint key; a chain takes one a comparison, as in `"mu, nu"`.
            The others get the first unused of alpha, mu, nu, eta... A risk form has the keys of its `to_qp`.

    Raises:
        DerivationError: The problem is no convex QP.
    """
    if not isinstance(multipliers, Mapping | None):
        raise DerivationError('multipliers= takes a dict from constraint keys to names, such as {"margin": "alpha"}')
    sides(qp := slack_qp(problem))
    require_convex(qp)
    return Dual(problem, multipliers or {})


@lru_cache(maxsize=256)
def dual_problem(problem: Problem) -> Problem:
    """The dual alone, for a problem that is known to be convex: quick, and with no proof."""
    return Elimination(Lagrangian(slack_qp(problem), {})).problem
