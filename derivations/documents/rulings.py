"""What is found of one formula, and the checks that it comes from."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, TypeAlias

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.printing import pretty
from derivations.language.terms import Tree
from derivations.language.trees import shapes, sizes
from derivations.proof.core.evaluator import Instance
from derivations.proof.deciding import decide
from derivations.proof.proposition import Proposition
from derivations.proof.verdict import Obligation, Verdict, exact

Grade: TypeAlias = Literal["stated", "proved", "wrong", "carried", "undecided", "unread"]
SECONDS_A_CLAIM = 5.0


@dataclass(frozen=True)
class Ruling:
    verdict: Grade
    why: str
    should_be: str = ""
    counterexample: str = ""

    @property
    def is_mistaken(self) -> bool:
        return self.verdict in ("wrong", "carried")


def attempt(formula: Tree, hypotheses: Iterable[Tree], seconds: float = SECONDS_A_CLAIM) -> Verdict:
    return _attempt(formula, tuple(dict.fromkeys(hypotheses)), seconds)


@lru_cache(maxsize=1024)
def _attempt(formula: Tree, hypotheses: tuple[Tree, ...], seconds: float) -> Verdict:
    return decide(Proposition(formula, hypotheses).assertion, seconds=seconds)


def refutation(verdict: Verdict) -> Obligation | None:
    """A counterexample to the formula itself. One at which a term has no value shows no slip."""
    return next((each for each in verdict.obligations if (each.status, each.name) == ("refuted", "the claim")), None)


def instance_of(found: Obligation, trees: Sequence[Tree]) -> Instance | None:
    """The counterexample, if it has a value for each name in `trees`."""
    values, counts = found.values or {}, dict.fromkeys(["n", "p", *sizes(*trees)], 1)
    counts |= {size: int(values[size]) for size in counts if size in values and size not in shapes(*trees)}
    for name, shape in shapes(*trees).items():
        if name not in values:
            return None
        value: Any = values[name]
        for size in shape.axes:
            counts[size], value = len(value), value[0]
    return Instance(counts["n"], counts["p"], values, counts)


def shown(found: Obligation, hidden: Collection[str] = ()) -> str:
    """The numbers, and what the two sides of the formula come to."""
    values = (each for each in (found.values or {}).items() if each[0] not in hidden)
    lines = [", ".join(f"{pretty(Symbol(name))} = {exact(value)}" for name, value in values)]
    for failure in (each for each in found.failures[-1:] if isinstance(each.comparison, t.Compare)):
        place = "".join(f"at {pretty(Symbol(index))} = {row + failure.first}, " for index, row in failure.at.items())
        lines.append(f"{place}the left side is {exact(failure.left)} and the right side {exact(failure.right)}")
    return "\n".join(filter(None, lines))


def why_open(verdict: Verdict) -> str:
    undefined = (each for each in verdict.obligations if each.status == "refuted")
    if culprit := next(undefined, None):
        return f"it needs {pretty(culprit.formula)}, which is not stated"
    return "neither a proof nor a counterexample was found"
