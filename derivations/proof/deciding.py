"""From goals to a verdict: cheap proofs, then small counterexamples, then the same with more effort."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, product

from sympy import Integer

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.text import Displayed
from derivations.language.trees import index_symbols, shapes, sizes, subtrees
from derivations.proof.core.evaluator import Instance, NoValue
from derivations.proof.core.ledger import Entry, Ledger
from derivations.proof.core.obligations import Goal
from derivations.proof.core.polynomial import TooLarge
from derivations.proof.core.sequent import proof_of
from derivations.proof.core.solver import Budget, OutOfTime
from derivations.proof.core.statements import Assertion
from derivations.proof.progress import StatusLine
from derivations.proof.search import examples
from derivations.proof.search.instances import proposals
from derivations.proof.search.tactics import search
from derivations.proof.verdict import Failure, Obligation, Verdict

SECONDS_A_CHECK = 20.0
_MOST_FAILURES = 12
_FAULT = (
    "svmnum has a fault: its first checker found a proof, but exact evaluation finds this false or undefined at these "
    "numbers. Do not rely on the statement, and please report it."
)
_FALSE = t.Compare(t.ZERO, "==", t.ONE)


def decide(
    assertion: Assertion, subject: Displayed | None = None, cites: tuple[str, ...] = (), seconds: float | None = None
) -> Verdict:
    """`seconds` is the CPU time for all the goals together."""
    try:
        ledger = Ledger(assertion)
    except TooLarge as reason:
        stuck = Obligation("every term is defined", "undecided", advice=_too_large(reason), subject=subject)
        return Verdict((stuck,), cites)
    with StatusLine() as progress:
        advice = _settle(ledger, SECONDS_A_CHECK if seconds is None else seconds, progress)
        entries = ledger.closed(proposals)
    own = _sizes(*dict.fromkeys(tree for goal in entries for tree in _trees(goal)))
    shown = (_shown(goal, entry, advice.get(goal, "")) for goal, entry in entries.items())
    return Verdict(tuple(replace(each, subject=subject, sizes=own) for each in shown), cites)


def _settle(ledger: Ledger, seconds: float, progress: StatusLine) -> dict[Goal, str]:
    """Offers the ledger what the searches find. Returns what got in the way of each goal, where that is known."""
    budget, advice, count, is_refuted = Budget(seconds), {}, len(ledger.open), False
    hopeless: set[Goal] = set()
    # A proof that is slow to fail must leave time to look for a counterexample.
    for (thorough, is_proving), share in zip(product((False, True), (True, False)), (0.5, 0.2, 0.7, 1), strict=True):
        whole_pass, waiting = (
            Budget(budget.seconds_left * share),
            [goal for goal in ledger.open if goal not in hopeless],
        )
        for position, goal in enumerate(waiting):
            progress.doing = f"{goal.name} ({count - len(ledger.open)} of {count} obligations settled)"
            allowance = Budget(whole_pass.seconds_left * min(1, max(0.4, 2 / (len(waiting) - position))))
            try:
                if not is_proving:
                    instance = examples.find(goal, allowance, thorough)
                    is_refuted |= instance is not None and ledger.exhibit(goal, instance)
                elif goal.conclusion is not None:
                    ledger.prove(goal, partial(search, budget=allowance, thorough=thorough))
                elif thorough and _contradict(goal.hypotheses, allowance):
                    advice[goal] = "They contradict each other, and would prove anything. Drop or mend one."
                    hopeless.add(goal)
            except TooLarge as reason:
                advice[goal] = _too_large(reason)
            except OutOfTime:
                advice[goal] = f"Time ran out (a check gets {seconds:g} s of CPU time). {_advice(goal)}"
        if is_refuted:
            break
    return advice


def _contradict(hypotheses: tuple[Tree, ...], budget: Budget) -> bool:
    return proof_of(hypotheses, _FALSE, partial(search, budget=budget, thorough=False)) is not None


def _trees(goal: Goal) -> tuple[Tree, ...]:
    return (*goal.context, *goal.hypotheses, *(() if goal.conclusion is None else (goal.conclusion,)))


def _sizes(*trees: Tree) -> tuple[str, ...]:
    """Those that a proof holds for. Where p names a number, the length of vectors goes by other words."""
    used, values = sizes(*trees), shapes(*trees)
    length = ["p"] if "p" not in values else ["length of the vectors"] if "p" in used else []
    return ("n", *length, *sorted(set(used) - {"n", "p"}))


def _shown(goal: Goal, entry: Entry, advice: str) -> Obligation:
    outcome, instance = Obligation(goal.name, entry.status, goal.conclusion, queries=entry.queries), entry.instance
    if entry.status == "proved":
        return outcome
    if instance is None:
        return replace(outcome, advice=advice or _advice(goal))
    if goal.is_fault:
        return replace(outcome, advice=_FAULT, values={"n": Integer(instance.n), **instance.values})
    trees = _trees(goal)
    own, indices = shapes(*trees), {t.size_of(index) for index in index_symbols(*trees)}
    counted = indices | {size for size in sizes(*trees) if any(tree.has(t.count_of(size)) for tree in trees)}
    size = {name: Integer(instance.count(name)) for name in sizes(*trees) if name in counted and name not in own}
    # Rows are numbered from 1, as in the lecture, unless other indices are about, which count from 0.
    first = int(indices <= {"n"} and not any(isinstance(shape.symbol, t.Lookup) for shape in own.values()))
    failures = _failures(instance, goal.conclusion, next(instance.failures(goal.conclusion)))
    return replace(
        outcome,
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
