"""What has to be shown for a claim or a step to hold at every size."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from textwrap import indent

from sympy import Symbol

from derivations.errors import DerivationError
from derivations.language.printing import pretty
from derivations.language.problem import Problem
from derivations.language.terms import Compare, Not, Or, Tree
from derivations.language.trees import (
    conjuncts,
    free_indices,
    free_sizes,
    length_of,
    primed,
    shapes,
    spellings,
    substitute,
)
from derivations.printable import printable
from derivations.proof.core.normal import formula, normal, requirements
from derivations.proof.core.polynomial import demand
from derivations.proof.core.statements import (
    Assertion,
    Equivalence,
    Implication,
    Transform,
    refuse_mixed_roles,
    shared_variables,
)


@dataclass(frozen=True)
class Goal:
    """The hypotheses imply the conclusion. With no conclusion: some concrete instance satisfies the hypotheses."""

    name: str
    hypotheses: tuple[Tree, ...]
    conclusion: Tree | None
    lemmas: tuple[Tree, ...] = ()  # each may be assumed once an earlier goal has derived it from the same hypotheses
    refutes: bool = True  # whether a counterexample to this is one to the whole statement
    context: tuple[Tree, ...] = ()  # a counterexample gives values to the names in these too
    is_fault: bool = False  # whether this stands for an objection of the second checker


def goals_of(assertion: Assertion) -> Iterator[Goal]:
    if isinstance(assertion, Implication):
        return _claim_goals(*assertion)
    return _step_goals(assertion) if isinstance(assertion, Equivalence) else _succession_goals(assertion.steps)


def _defined(tree: Tree, where: str, hypotheses: Sequence[Tree], refutes: bool = True) -> Iterator[Goal]:
    for need in requirements(tree):
        name = f"{pretty(need.term)} is defined in {where}"
        yield Goal(name, tuple(hypotheses), need.condition, refutes=refutes and need.needed)


def _all_defined(conditions: Sequence[Tree], where: str, given: Sequence[Tree], refutes: bool = True) -> Iterator[Goal]:
    """Where none of `conditions` is defined and false, all are defined; so their order does not matter."""
    parts = [part for condition in conditions for part in conjuncts(condition)]
    for position, part in enumerate(parts):
        others, complete = [*given], True
        for other in parts[:position] + parts[position + 1 :]:
            needs = [need.condition for need in requirements(other)]
            if all(set(free_indices(need)) <= set(free_indices(other)) for need in needs):
                others.append(Or(*map(Not, needs), other) if needs else other)
            else:
                complete = False  # a counterexample might break the condition that was left out
        yield from _defined(part, where, others, refutes and complete)


def _consistency(given: Sequence[Tree], name: str = "the hypotheses can all hold") -> Goal:
    """Hypotheses that contradict each other would prove anything."""
    return Goal(name, tuple(given), None)


def _lemma_goals(lemmas: tuple[Tree, ...], hypotheses: tuple[Tree, ...], where: str = "") -> Iterator[Goal]:
    for position, lemma in enumerate(lemmas):
        name, earlier = f"lemma {position + 1}{where}", lemmas[:position]
        yield from _served(_defined(lemma, name, hypotheses, refutes=False), earlier, hypotheses)
        yield Goal(name, hypotheses, lemma, earlier, refutes=False)


def _served(goals: Iterable[Goal], lemmas: tuple[Tree, ...], hypotheses: tuple[Tree, ...]) -> Iterator[Goal]:
    """The lemmas serve those goals that have the hypotheses from which they are derived."""
    return (replace(goal, lemmas=lemmas) if goal.hypotheses == hypotheses else goal for goal in goals)


def _claim_goals(conclusion: Tree, given: tuple[Tree, ...], lemmas: tuple[Tree, ...]) -> Iterator[Goal]:
    if given:
        yield _consistency(given)
    yield from _all_defined(given, "the hypotheses", (), refutes=False)
    yield from _lemma_goals(lemmas, given)
    yield from _served(_defined(conclusion, "the claim", given), lemmas, given)
    yield Goal("the claim", given, conclusion, lemmas)


def _step_goals(step: Equivalence) -> Iterator[Goal]:
    first, second, forward, backward, transform, given, lemmas, second_lemmas = step
    refuse_mixed_roles([first, second], given)
    feasible, second_feasible = ((*given, *problem.constraints.values()) for problem in (first, second))
    yield _consistency(feasible, "the first problem is feasible for some data")
    yield from _all_defined(given, "the hypotheses", (), refutes=False)
    yield from _lemma_goals(lemmas, feasible)
    yield from _lemma_goals(second_lemmas, second_feasible, " on the second problem")
    for problem, which, own in ((first, "first", lemmas), (second, "second", second_lemmas)):
        constraints = list(problem.constraints.values())
        yield from _all_defined(constraints, f"the {which} problem's constraints", given)
        defined = _defined(problem.objective, f"the {which} objective", (*given, *constraints))
        yield from _served(defined, own, (*given, *constraints))
    yield from _served(_transform_goals(first, second, transform, given), lemmas, feasible)

    no_worse = "<=" if second.sense == "minimize" else ">="
    there = Compare(_mapped(second.objective, second, forward), no_worse, transform.at(first.objective).function)
    back = Compare(transform.at(_mapped(first.objective, first, backward)).function, no_worse, second.objective)
    yield from _served(_map_goals("forward", first, second, forward, there, given), lemmas, feasible)
    yield from _served(_map_goals("backward", second, first, backward, back, given), second_lemmas, second_feasible)


def _mapped(tree: Tree, target: Problem, values: Mapping[str, Tree]) -> Tree:
    """A formula of `target` at the point that the map gives."""
    references = {target.reference(name): value for name, value in values.items()}
    for reference, value in references.items():
        own = free_sizes(value).items() <= free_sizes(reference).items()
        demand(own, "a map's only free indices are those of its variable")
        demand(length_of(value) == length_of(reference) or not normal(value), "a map has its variable's length")
    return substitute(tree, references)


def _map_goals(
    way: str, source: Problem, target: Problem, values: Mapping[str, Tree], no_worse: Tree, given: tuple[Tree, ...]
) -> Iterator[Goal]:
    theirs = {*target.variables}
    demand(theirs - shared_variables(source, target) <= values.keys() <= theirs, "a map gives each new variable")
    demand((theirs - {*source.variables}).isdisjoint(shapes(*values.values())), "a map does not use what it gives")
    feasible = (*given, *source.constraints.values())
    for name, value in values.items():
        yield from _defined(value, f"the {way} map of {name}", feasible)
    mapped = {key: _mapped(constraint, target, values) for key, constraint in target.constraints.items()}
    context = (no_worse, *mapped.values())
    for key, constraint in mapped.items():
        yield Goal(f"the {way} map keeps constraint {printable(key)}", feasible, constraint, context=context)
    yield Goal(f"the {way} map does not worsen the objective", feasible, no_worse, context=context)


def _transform_goals(first: Problem, second: Problem, transform: Transform, given: tuple[Tree, ...]) -> Iterator[Goal]:
    function, domain, argument = transform
    if function == argument and not domain and first.sense == second.sense:
        return
    fixed = (shapes(function, *domain).keys() - {argument.name}).isdisjoint([*first.variables, *second.variables])
    demand(fixed and not any(map(free_indices, (function, *domain))), "a transform is the same at all points")
    # A problem may have a `t` of its own, so the transform's argument gets names that nothing else has.
    taken = spellings(function, *domain, *given, *first.formulas, *second.formulas)
    low = Symbol(primed("t", taken))
    high = Symbol(primed("t", taken | {low.name}))
    at_low, at_high = transform.at(low), transform.at(high)
    yield from _all_defined(at_low.domain, "the domain", given)
    feasible = (*given, *first.constraints.values())
    for condition in transform.at(first.objective).domain:
        yield Goal("the first objective stays in the domain", feasible, condition)
    yield from _defined(at_low.function, "the transform", (*given, *at_low.domain))
    way, op = ("increasing", "<") if first.sense == second.sense else ("decreasing", ">")
    hypotheses = (*given, *at_low.domain, *at_high.domain, Compare(low, "<", high))
    yield Goal(f"the transform is strictly {way}", hypotheses, Compare(at_low.function, op, at_high.function))


def _meaning(problem: Problem) -> tuple[object, ...]:
    """Equal for problems that differ only in the order and arrangement of their terms and constraints."""
    constraints = {formula(part) for constraint in problem.constraints.values() for part in conjuncts(constraint)}
    return (
        problem.sense,
        {name: problem.shapes[name] for name in problem.variables},
        normal(problem.objective),
        constraints,
    )


def refuse_gaps(steps: Sequence[Equivalence]) -> None:
    for number, (before, after) in enumerate(pairwise(steps), 1):
        if before.second != after.first and _meaning(before.second) != _meaning(after.first):
            raise DerivationError(
                f"steps {number} and {number + 1} do not join. One ends at\n{indent(str(before.second), '    ')}\n"
                f"and the next starts from\n{indent(str(after.first), '    ')}"
            )
    problems = [problem for step in steps for problem in (step.first, step.second)]
    refuse_mixed_roles(problems, [condition for step in steps for condition in step.given])


def _succession_goals(steps: Sequence[Equivalence]) -> Iterator[Goal]:
    refuse_gaps(steps)
    given = dict.fromkeys(condition for step in steps for condition in step.given)
    feasible = (*given, *steps[0].first.constraints.values())
    yield _consistency(feasible, "the side conditions can all hold at a feasible point")
