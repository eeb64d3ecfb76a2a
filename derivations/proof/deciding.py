"""From goals to a verdict: cheap proofs, then small counterexamples, then the same with more effort."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from sympy import Integer

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.text import Displayed
from derivations.language.trees import index_symbols, shapes, sizes, subtrees
from derivations.proof.core.evaluator import Instance, NoValue
from derivations.proof.core.obligations import Goal
from derivations.proof.core.polynomial import TooLarge
from derivations.proof.core.sequent import proof_of
from derivations.proof.core.solver import Budget, OutOfTime
from derivations.proof.progress import StatusLine
from derivations.proof.search import examples
from derivations.proof.search.tactics import search
from derivations.proof.verdict import Failure, Obligation, Verdict

SECONDS_A_CHECK = 20.0
_MOST_FAILURES = 12
_FALSE = t.Compare(t.ZERO, "==", t.ONE)


def decide(
    goals: Iterable[Goal], subject: Displayed | None = None, cites: tuple[str, ...] = (), seconds: float | None = None
) -> Verdict:
    """`seconds` is the CPU time for all the goals together."""
    with StatusLine() as progress:
        return _decide(goals, subject, cites, SECONDS_A_CHECK if seconds is None else seconds, progress)


def _decide(
    goals: Iterable[Goal], subject: Displayed | None, cites: tuple[str, ...], seconds: float, progress: StatusLine
) -> Verdict:
    budget = Budget(seconds)
    try:
        goals = list(dict.fromkeys(goals))
    except TooLarge as reason:
        stuck = Obligation("every term is defined", "undecided", advice=_too_large(reason), subject=subject)
        return Verdict((stuck,), cites)
    outcomes = {goal: Obligation(goal.name, "undecided", goal.conclusion, subject=subject) for goal in goals}
    trees = dict.fromkeys(tree for goal in goals for tree in _trees(goal))
    settled: set[Goal] = set()
    passes = [(attempt, thorough) for thorough in (False, True) for attempt in (_try_proof, _try_instance)]
    # A proof that is slow to fail must leave time to look for a counterexample.
    for (attempt, thorough), share in zip(passes, (0.5, 0.2, 0.7, 1), strict=True):
        whole_pass = Budget(budget.seconds_left * share)
        waiting = [goal for goal in goals if goal not in settled]
        for position, goal in enumerate(waiting):
            progress.doing = f"{goal.name} ({len(settled)} of {len(goals)} obligations settled)"
            allowance = Budget(whole_pass.seconds_left * min(1, max(0.4, 2 / (len(waiting) - position))))
            try:
                outcome = attempt(_with_proved_lemmas(goal, outcomes), outcomes[goal], allowance, thorough)
            except TooLarge as reason:
                outcomes[goal] = replace(outcomes[goal], advice=_too_large(reason))
            except OutOfTime:
                advice = f"Time ran out (a check gets {seconds:g} s of CPU time). {_advice(goal)}"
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
    return Verdict(tuple(replace(each, sizes=own) for own in [_sizes(*trees)] for each in outcomes.values()), cites)


def _trees(goal: Goal) -> tuple[Tree, ...]:
    return (*goal.context, *goal.hypotheses, *(() if goal.conclusion is None else (goal.conclusion,)))


def _sizes(*trees: Tree) -> tuple[str, ...]:
    """Those that a proof holds for. Where p names a number, the length of vectors goes by other words."""
    used, values = sizes(*trees), shapes(*trees)
    length = ["p"] if "p" not in values else ["length of the vectors"] if "p" in used else []
    return ("n", *length, *sorted(set(used) - {"n", "p"}))


def _with_proved_lemmas(goal: Goal, outcomes: Mapping[Goal, Obligation]) -> Goal:
    alike = (other for other in outcomes if goal.lemmas and other.hypotheses == goal.hypotheses)
    proved = {other.conclusion for other in alike if outcomes[other].status == "proved"}
    return replace(goal, lemmas=tuple(lemma for lemma in goal.lemmas if lemma in proved))


def _try_proof(goal: Goal, outcome: Obligation, budget: Budget, thorough: bool) -> Obligation | None:
    if goal.conclusion is not None:
        hypotheses = (*goal.hypotheses, *goal.lemmas)
        queries = proof_of(hypotheses, goal.conclusion, partial(search, budget=budget, thorough=thorough))
        return None if queries is None else replace(outcome, status="proved", advice="", queries=queries)
    if thorough and proof_of(goal.hypotheses, _FALSE, partial(search, budget=budget, thorough=False)) is not None:
        return replace(outcome, advice="They contradict each other, and would prove anything. Drop or mend one.")
    return None


def _try_instance(goal: Goal, outcome: Obligation, budget: Budget, thorough: bool) -> Obligation | None:
    instance = examples.find(goal, budget, thorough)
    if instance is None or not instance.confirms(goal.hypotheses, goal.conclusion):
        return None
    if goal.conclusion is None:
        return replace(outcome, status="proved", advice="")
    trees = _trees(goal)
    own, indices = shapes(*trees), {t.size_of(index) for index in index_symbols(*trees)}
    counted = indices | {size for size in sizes(*trees) if any(tree.has(t.count_of(size)) for tree in trees)}
    size = {name: Integer(instance.count(name)) for name in sizes(*trees) if name in counted and name not in own}
    # Rows are numbered from 1, as in the lecture, unless other indices are about, which count from 0.
    first = int(indices <= {"n"} and not any(isinstance(shape.symbol, t.Lookup) for shape in own.values()))
    failures = _failures(instance, goal.conclusion, next(instance.failures(goal.conclusion)))
    return replace(
        outcome,
        status="refuted" if goal.refutes else "undecided",
        advice="" if goal.refutes else "This is false, though the statement may be true: mend it, or add to given=.",
        values={**size, **dict(sorted(instance.values.items()))},
        vectors=frozenset(name for name, shape in own.items() if shape.length),
        failures=tuple(replace(failure, first=first) for failure in islice(failures, _MOST_FAILURES)),
    )


def _failures(instance: Instance, condition: Tree, at: Mapping[str, int], wanted: bool = True) -> Iterator[Failure]:
    """The comparisons that keep `condition` from coming out as `wanted`."""
    with suppress(NoValue):
        if instance.value(condition, at) == wanted:
            return
        if isinstance(condition, t.Compare):
            yield Failure(condition, dict(at), instance.value(condition.left, at), instance.value(condition.right, at))
            return
        if isinstance(condition, t.CompareIndices):
            yield Failure(condition, dict(at), instance.index(condition.left, at), instance.index(condition.right, at))
            return
        if isinstance(condition, t.Binder):
            for k in range(instance.count(t.size_of(condition.index))):
                yield from _failures(instance, condition.body, {**at, condition.index.name: k}, wanted)
            return
        for part in () if isinstance(condition, t.Semidefinite) else condition.args:
            yield from _failures(instance, part, at, wanted != isinstance(condition, t.Not))


def _too_large(reason: TooLarge) -> str:
    return f"It was not attempted: {reason}. Give a repeated part a name of its own, or take smaller steps."


def _advice(goal: Goal) -> str:
    if goal.conclusion is None:
        return "No small instance was found. Look for hypotheses that contradict each other, or that need a large size."
    nodes = {type(node) for node in subtrees(goal.conclusion)}
    advice = "No proof and no small counterexample was found. It might help to add a side condition to given="
    if nodes & {t.Exp, t.Log}:
        return f"{advice}, or to avoid exp and log, of which only tangents, order and products are known."
    if t.Sum in nodes:
        return f"{advice}, to take smaller steps, or to state what holds of each term of a sum in lemmas=."
    return f"{advice}, to take smaller steps, or to lead the way with lemmas=."
