"""From goals to a verdict: cheap proofs, then small counterexamples, then the same with more effort."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from sympy import Integer

from derivations.language import terms as t
from derivations.language.terms import Kind, Tree
from derivations.language.text import Displayed
from derivations.language.trees import names, subtrees
from derivations.proof import examples
from derivations.proof.core.obligations import Goal
from derivations.proof.core.polynomial import TooLarge
from derivations.proof.core.solver import Budget, OutOfTime
from derivations.proof.replay import Instance, NoValue
from derivations.proof.tactics import proves
from derivations.proof.verdict import Failure, Obligation, Verdict

SECONDS_A_CHECK = 20.0
_FALSE = t.Compare(t.ZERO, "==", t.ONE)


def decide(goals: Iterable[Goal], subject: Displayed | None = None, cites: tuple[str, ...] = ()) -> Verdict:
    budget = Budget(SECONDS_A_CHECK)
    try:
        goals = list(dict.fromkeys(goals))
    except TooLarge as reason:
        stuck = Obligation("every term is defined", "undecided", advice=_too_large(reason), subject=subject)
        return Verdict((stuck,), cites)
    outcomes = {goal: Obligation(goal.name, "undecided", goal.conclusion, subject=subject) for goal in goals}
    settled: set[Goal] = set()
    passes = [(attempt, thorough) for thorough in (False, True) for attempt in (_try_proof, _try_instance)]
    # A proof that is slow to fail must leave time to look for a counterexample.
    for (attempt, thorough), share in zip(passes, (0.5, 0.2, 0.7, 1), strict=True):
        whole_pass = Budget(budget.seconds_left * share)
        waiting = [goal for goal in goals if goal not in settled]
        for position, goal in enumerate(waiting):
            allowance = Budget(whole_pass.seconds_left * min(1, max(0.4, 2 / (len(waiting) - position))))
            try:
                outcome = attempt(_with_proved_lemmas(goal, outcomes), outcomes[goal], allowance, thorough)
            except TooLarge as reason:
                outcomes[goal] = replace(outcomes[goal], advice=_too_large(reason))
            except OutOfTime:
                advice = f"Time ran out (a check gets {SECONDS_A_CHECK:g} s). {_advice(goal)}"
                outcomes[goal] = replace(outcomes[goal], advice=advice)
            else:
                if outcome:
                    outcomes[goal] = outcome
                    settled.add(goal)
        if any(outcome.status == "refuted" for outcome in outcomes.values()):
            break
    for goal in goals:
        if goal not in settled and not outcomes[goal].advice:
            outcomes[goal] = replace(outcomes[goal], advice=_advice(goal))
    return Verdict(tuple(outcomes.values()), cites)


def _with_proved_lemmas(goal: Goal, outcomes: Mapping[Goal, Obligation]) -> Goal:
    alike = (other for other in outcomes if goal.lemmas and other.hypotheses == goal.hypotheses)
    proved = {other.conclusion for other in alike if outcomes[other].status == "proved"}
    return replace(goal, lemmas=tuple(lemma for lemma in goal.lemmas if lemma in proved))


def _try_proof(goal: Goal, outcome: Obligation, budget: Budget, thorough: bool) -> Obligation | None:
    if goal.conclusion is not None:
        proved = proves((*goal.hypotheses, *goal.lemmas), goal.conclusion, budget, thorough)
        return replace(outcome, status="proved", advice="") if proved else None
    if thorough and proves(goal.hypotheses, _FALSE, budget, thorough=False):
        return replace(outcome, advice="They contradict each other, and would prove anything. Drop or mend one.")
    return None


def _try_instance(goal: Goal, outcome: Obligation, budget: Budget, thorough: bool) -> Obligation | None:
    if (instance := examples.find(goal, budget, thorough)) is None:
        return None
    if goal.conclusion is None:
        return replace(outcome, status="proved", advice="")
    trees = (*goal.hypotheses, goal.conclusion, *goal.context)
    size = {"n": Integer(instance.n)} if examples.uses_rows(trees) else {}
    return replace(
        outcome,
        status="refuted" if goal.refutes else "undecided",
        advice="" if goal.refutes else "This is false, though the statement may be true: mend it, or add to given=.",
        values={**size, **dict(sorted(instance.values.items()))},
        vectors=frozenset(name for name, kind in names(*trees).items() if kind in (Kind.VECTOR, Kind.VECTOR_FAMILY)),
        failures=tuple(_failures(instance, goal.conclusion, next(instance.failures(goal.conclusion)))),
    )


def _failures(instance: Instance, condition: Tree, at: Mapping[str, int], wanted: bool = True) -> Iterator[Failure]:
    """The comparisons that keep `condition` from coming out as `wanted`."""
    with suppress(NoValue):
        if instance.value(condition, at) == wanted:
            return
        if isinstance(condition, t.Compare):
            yield Failure(condition, dict(at), instance.value(condition.left, at), instance.value(condition.right, at))
            return
        for part in condition.args:
            yield from _failures(instance, part, at, wanted != isinstance(condition, t.Not))


def _too_large(reason: TooLarge) -> str:
    return f"It was not attempted: {reason}. Give a repeated part a name of its own, or take smaller steps."


def _advice(goal: Goal) -> str:
    if goal.conclusion is None:
        return "No small instance was found. Look for hypotheses that contradict each other, or that need a large n."
    nodes = {type(node) for node in subtrees(goal.conclusion)}
    advice = "No proof and no small counterexample was found. It might help to add a side condition to given="
    if nodes & {t.Exp, t.Log}:
        return f"{advice}, or to avoid exp and log, of which only tangents, order and products are known."
    if t.Sum in nodes:
        return f"{advice}, to take smaller steps, or to state what holds of each term of a sum in lemmas=."
    return f"{advice}, to take smaller steps, or to lead the way with lemmas=."
