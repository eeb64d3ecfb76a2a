"""Ways of saying things that several topics share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from derivations.claim import Claim
from derivations.language.notation.scope import Scope
from derivations.language.problem import Problem
from derivations.language.trees import substitute
from derivations.proof.step import Step

EXISTENCE = "a feasible convex QP that is bounded below attains its minimum"


@dataclass(frozen=True)
class Pitfall:
    """A false statement, what is true `instead`, and the name of the catalog entry that proves that.

    Where that entry is a derivation, `step` names the step that matters.
    """

    says: str
    statement: Claim | Step
    truth: str
    instead: str
    step: str = ""


def implies(premise: str, conclusion: str) -> str:
    return f"(({premise}) => ({conclusion}))"


def iff(one: str, other: str) -> str:
    return f"{implies(one, other)} and {implies(other, one)}"


def at(formula: object, **values: str) -> str:
    """`formula` with formulas in place of some names."""
    scope = Scope()
    trees = {name: scope.term(value, name, vector=None) for name, value in values.items()}
    return f"({substitute(formula, trees)})"


def at_the_optimum(problem: Problem, formula: str, also: list[str] | None = None, **details: Any) -> Claim:
    """The lecture speaks of "the optimum", and so takes it that there is one."""
    return Claim(formula, also, optimum_of=problem, cites=EXISTENCE, **details)
