"""The record of one check. A status is given here and nowhere else; a search can only offer evidence."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, TypeAlias

from derivations.proof.core import trial
from derivations.proof.core.evaluator import Instance
from derivations.proof.core.obligations import Goal, goals_of
from derivations.proof.core.sequent import Sequent, proof_of
from derivations.proof.core.statements import Assertion

Status: TypeAlias = Literal["proved", "refuted", "undecided"]

SECOND_CHECKER = True
"""Only the fuzzer turns it off, to see that the first checker proves nothing false by itself."""


class Entry(NamedTuple):
    status: Status = "undecided"
    queries: tuple[str, ...] = ()
    instance: Instance | None = None  # it meets the hypotheses, and breaks the conclusion if there is one


def overall(statuses: Iterable[Status]) -> Status:
    """That of a statement, from those of all its obligations."""
    found = set(statuses)
    return "refuted" if "refuted" in found else "proved" if found == {"proved"} else "undecided"


class Ledger:
    def __init__(self, assertion: Assertion) -> None:
        self._assertion = assertion
        self._entries = dict.fromkeys(goals_of(assertion), Entry())

    @property
    def open(self) -> list[Goal]:
        return [goal for goal, entry in self._entries.items() if entry == Entry()]

    def prove(self, goal: Goal, search: Callable[[Sequent], object]) -> None:
        """`search` may use those of the goal's lemmas that are proved from the same hypotheses."""
        alike = (other for other in self._entries if goal.lemmas and other.hypotheses == goal.hypotheses)
        proved = {other.conclusion for other in alike if self._entries[other].status == "proved"}
        hypotheses = (*goal.hypotheses, *(lemma for lemma in goal.lemmas if lemma in proved))
        if goal.conclusion is not None and (queries := proof_of(hypotheses, goal.conclusion, search)) is not None:
            self._entries[goal] = Entry("proved", queries)

    def exhibit(self, goal: Goal, instance: Instance) -> bool:
        """Takes a counterexample, or an instance of hypotheses that need one. Returns whether it refutes."""
        if instance.confirms(goal.hypotheses, goal.conclusion):
            status: Status = "proved" if goal.conclusion is None else "refuted" if goal.refutes else "undecided"
            self._entries[goal] = Entry(status, instance=instance)
        return self._entries[goal].status == "refuted"

    def closed(self, propose: trial.Proposer) -> dict[Goal, Entry]:
        """All entries. What the first checker has proved goes to the second, which adds an open one if it objects."""
        entries = dict(self._entries)
        if SECOND_CHECKER and overall(entry.status for entry in entries.values()) == "proved":
            witnesses = [entry.instance for entry in entries.values() if entry.instance]
            if objection := trial.objection(self._assertion, propose, witnesses):
                goal = Goal(f"the second checker accepts {objection.part}", (), objection.formula, is_fault=True)
                entries[goal] = Entry(instance=objection.instance)
        return entries
