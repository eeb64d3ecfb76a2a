"""The second checker: a statement as it was written, tried on numbers.

It sees no obligation, normal form, rule or axiom, and it substitutes nothing: a map is applied to numbers.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.proof.core.evaluator import Instance, NoValue, Undefined, sign
from derivations.proof.core.statements import Assertion, Equivalence, Implication

Proposer: TypeAlias = Callable[[tuple[Tree, ...], Sequence[Tree], Sequence[Instance]], Iterable[Instance]]
"""From hypotheses, all formulas that need values, and instances that are known to meet the hypotheses, to some more."""


class Objection(NamedTuple):
    """At an instance that meets the hypotheses, this part of the statement is false or undefined."""

    part: str
    formula: Tree | None
    instance: Instance


def objection(assertion: Assertion, propose: Proposer, witnesses: Sequence[Instance]) -> Objection | None:
    if isinstance(assertion, Implication):
        return next(_to_claim(assertion, propose, witnesses), None)
    return next(_to_step(assertion, propose, witnesses), None) if isinstance(assertion, Equivalence) else None


def _is_wrong(test: Callable[..., object], *arguments: Any) -> bool:
    """What is too hard to evaluate speaks neither for nor against."""
    try:
        return not test(*arguments)
    except NoValue as reason:
        return isinstance(reason, Undefined)


def _to_each(part: str, conditions: Iterable[Tree], instance: Instance) -> Iterator[Objection]:
    return (Objection(part, condition, instance) for condition in conditions if _is_wrong(instance.holds, condition))


def _to_claim(claim: Implication, propose: Proposer, witnesses: Sequence[Instance]) -> Iterator[Objection]:
    for instance in propose(claim.given, (claim.conclusion, *claim.lemmas, *claim.given), witnesses):
        if instance.confirms(claim.given, None):
            yield from _to_each("the claim", [claim.conclusion], instance)
            yield from _to_each("each lemma", claim.lemmas, instance)


def _to_step(step: Equivalence, propose: Proposer, witnesses: Sequence[Instance]) -> Iterator[Objection]:
    ways = (
        (step.first, step.second, step.forward, step.lemmas),
        (step.second, step.first, step.backward, step.second_lemmas),
    )
    known = list(witnesses)
    for is_forward, (source, target, values, lemmas) in zip((True, False), ways, strict=True):
        name, feasible = (
            f"the {'forward' if is_forward else 'backward'} map",
            (*step.given, *source.constraints.values()),
        )
        # Where the problems use one name in two ways, the last formula that has it decides.
        formulas = [step.transform.function, *step.transform.domain, *target.formulas, *source.formulas]
        points, known = propose(feasible, [*formulas, *values.values(), *lemmas, *feasible], known), []
        for point in (each for each in points if each.confirms(feasible, None)):
            yield from _to_each("each lemma", lemmas, point)
            try:
                image = _image(point, target, values)
            except NoValue as reason:
                yield from [Objection(name, None, point)] if isinstance(reason, Undefined) else []
                continue
            yield from _to_each(f"where {name} leads", target.constraints.values(), image)
            if _is_wrong(_is_no_worse, step, is_forward, *((point, image) if is_forward else (image, point))):
                yield Objection(f"the objectives under {name}", None, point)
            known = known or [image]


def _image(point: Instance, target: Problem, values: Mapping[str, Tree]) -> Instance:
    indices = {name: target.reference(name).args[1:] for name in values}
    return replace(
        point, values={**point.values, **{name: point.array(values[name], indices[name]) for name in values}}
    )


def _is_no_worse(step: Equivalence, is_forward: bool, first: Instance, second: Instance) -> bool:
    """Whether the image is no worse than the point, by a transform that is monotone near the first's value."""
    function, domain, argument = step.transform

    def transformed(number: Any) -> Any:
        at = replace(first, values={**first.values, argument.name: number})
        return at.value(function, {}) if all(map(at.holds, domain)) else None

    def better(problem: Problem) -> int:
        return -1 if problem.sense == "minimize" else 1

    own = first.value(step.first.objective, {})
    if (wanted := transformed(own)) is None:
        return False
    with suppress(NoValue):
        ahead = transformed(own + better(step.first) * t.ONE)
        if ahead is not None and sign(ahead - wanted) != better(step.second):
            return False
    gain = sign(second.value(step.second.objective, {}) - wanted) * better(step.second)
    return gain >= 0 if is_forward else gain <= 0
