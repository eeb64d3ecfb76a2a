"""How two problems stand to each other: equivalent, or one the dual of the other, and the slips that come close."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from sympy import Symbol

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.printing import pretty
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import free_sizes, primed, shapes, spellings, subtrees
from derivations.proof.algebra.summands import mentions
from derivations.proof.core.solver import Budget
from derivations.proof.deriving import SECONDS, NoDerivation, derive, derive_such_that
from derivations.proof.maps.arithmetic import products, split, tidy, written
from derivations.proof.maps.bridges import in_words
from derivations.proof.maps.links import mapped, restated
from derivations.proof.proposition import Proposition, is_surely
from derivations.proof.step import Derivation, Step
from derivations.transforms.duality.dual import Dual, dual

_WHICH = "first", "second"


@dataclass(frozen=True)
class Kinship:
    """What was proved of two problems.

    Attributes:
        kind: "equivalent"; "dual", with the primal's value or its negative as a minimum; "rescaled", if it is
            equivalent to the dual but has another value; "opposite", if it is equivalent only with weights negated.
        derivation: From the first problem to the second, or from the derived dual to the one that was stated.
        why: For "rescaled" the factors, and for "opposite" the weights, in words.
        worked: The derived dual.
        to_scores: The steps to the form that was dualised, where that gives each score a variable.
        is_swapped: Whether the second problem is the primal.
    """

    kind: Literal["equivalent", "dual", "rescaled", "opposite"]
    derivation: Derivation
    why: str = ""
    worked: Dual | None = None
    to_scores: Derivation | None = None
    is_swapped: bool = False


def relate(first: Problem, second: Problem, seconds: float = 3 * SECONDS) -> Kinship:
    """Tries equivalence, and either as the other's dual, the likeliest first. `seconds` is CPU time for the searches.

    Raises:
        DerivationError: Nothing was proved. A `NoDerivation` says where the two differ, and what `given` would help.
    """
    ranked = [
        (1, partial(as_equivalent, first, second)),
        (0 if looks_dual(first, second) else 2, partial(as_dual, first, second)),
        (0 if looks_dual(second, first) else 2, partial(as_dual, second, first, is_swapped=True)),
    ]
    budget, failures = Budget(seconds), []
    for _, attempt in sorted(ranked, key=lambda pair: pair[0]):
        try:
            return attempt(min(SECONDS, budget.seconds_left))
        except DerivationError as failure:
            failures.append(failure)
    raise next((each for each in failures if isinstance(each, NoDerivation) and each.missing), failures[0])


def weight_names(problem: Problem) -> list[str]:
    return [name for name in problem.variables if "p" in problem.shapes[name].axes]


def looks_dual(primal: Problem, other: Problem) -> bool:
    """A dual has lost the weights, or turned the sense round and gained multipliers."""
    if weight_names(primal) and not weight_names(other):
        return True
    multipliers = (name for name in other.variables if other.shapes[name].sizes and name not in primal.variables)
    return (primal.sense, other.sense) == ("minimize", "maximize") and any(multipliers)


def as_equivalent(first: Problem, second: Problem, seconds: float = SECONDS) -> Kinship:
    """Finds the two "equivalent" or "opposite", or raises as `relate` does."""
    budget = Budget(seconds)
    found = derive(first, second, seconds=seconds)
    if turned := _turned(found):
        # A problem may be the same at -w as at w.
        if (straight := derive_such_that(first, second, lambda each: not _turned(each), budget)) is None:
            return Kinship("opposite", found, f"the two agree only if the sign of {in_words(turned)} is changed")
        found = straight
    return Kinship("equivalent", found)


def _turned(derivation: Derivation) -> list[str]:
    """The weights that a step multiplies by something that is not surely positive."""
    found = []
    for step in derivation.steps:
        own, theirs = _scoring(step.first), _scoring(step.second)
        for name, value in step.forward.items():
            parts = products(value.body if isinstance(value, t.VectorOf) else value)
            if name in theirs and len(parts) == 1 and (names := own & shapes(value).keys()):
                scale = written([split(parts[0], [*step.first.variables, "y"])[1]])
                if not is_surely(scale, ">=", step.given):
                    found += [pretty(step.first.shapes[each].symbol) for each in sorted(names)]
    return found


def _scoring(problem: Problem) -> set[str]:
    """The variables that all rows share in their scores: w in ⟨w, xᵢ⟩, and β in Σⱼ βⱼ Kᵢⱼ, but no multiplier."""
    data = {name: shape.axes for name, shape in problem.shapes.items() if name not in problem.variables}
    features = [name for name, axes in data.items() if "n" in axes and axes[1:]]

    def within(tree: Tree) -> Iterator[str]:
        rows = {t.index(name) for name, size in free_sizes(tree).items() if size == "n"}
        if isinstance(tree, t.Sum | t.Dot | t.Norm) and rows and mentions(tree, features):
            items = (node for node in subtrees(tree) if isinstance(node, t.Item) and not rows.isdisjoint(node.indices))
            yield from shapes(tree).keys() & {*problem.variables} - {item.family.name for item in items}
        # A variable's square has no direction.
        squared = {
            name
            for name in problem.variables
            if isinstance(tree, t.Mul) and sum(mentions(part, [name]) for part in tree.args) > 1
        }
        yield from (name for part in tree.args for name in within(part) if name not in squared)

    return {name for tree in (problem.objective, *problem.constraints.values()) for name in within(tree)}


def as_dual(primal: Problem, other: Problem, seconds: float = SECONDS, is_swapped: bool = False) -> Kinship:
    """Finds the other "dual" or "rescaled", or raises as `relate` does."""
    primal, to_scores, budget = restated(primal, given=other.given), None, Budget(seconds)
    worked = dual(primal)
    try:
        # The dual of ridge regression keeps w. Books give the one in which the scores have names.
        if not weight_names(other) and (scored := worked.for_kernel()) is not worked:
            worked, to_scores = scored, derive(primal, scored.primal, seconds=seconds)
        found = derive(worked.problem, other, seconds=budget.seconds_left)
    except NoDerivation as failure:
        own, others = _WHICH[:: -1 if is_swapped else 1]
        note = f"Here the first is the dual of the {own} problem, and the second is the {others} problem as read."
        raise NoDerivation(f"{note}\n{failure.report}", failure.missing) from None
    for line in worked.steps:
        line.check().require()
    steps = [*(to_scores.steps if to_scores else ()), *found.steps]
    value = Symbol(primed("t", spellings(*(tree for step in steps for tree in step.formulas))))
    changed = _through(steps, value)
    wanted = value if other.sense == worked.problem.sense else t.Neg(value)
    kinship = Kinship("dual", found, "", worked, to_scores, is_swapped)
    if (verdict := Proposition(t.Compare(changed, "==", wanted), found.given).check()).status == "undecided":
        verdict.require()
    return kinship if verdict else replace(kinship, kind="rescaled", why=_factors(found, changed, value))


def _through(steps: Iterable[Step], value: Tree) -> Tree:
    for step in steps:
        value = step.transform.at(value).function
    return value


def _factors(found: Derivation, changed: Tree, value: Symbol) -> str:
    values: dict[Tree, Tree] = {}
    for step in found.steps:
        own = {step.second.reference(name): mapped(term, values) for name, term in step.forward.items()}
        values = {key: term for key, term in values.items() if mentions(key, step.second.variables)} | own
    scaled = [
        f"its {pretty(key)} is the dual's {pretty(term)}"
        for key, term in values.items()
        if not isinstance(term, t.Item | Symbol)
    ]
    letter = next(Symbol(name) for name in ("V", "P", value.name) if name not in spellings(changed) - {value.name})
    shown = pretty(tidy(changed.xreplace({value: letter})))
    return in_words([*scaled, f"its optimal value is {shown} where the primal's is {pretty(letter)}"])
