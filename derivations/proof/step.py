"""Steps between equivalent problems, and chains of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from textwrap import indent

from derivations.errors import DerivationError, NotationError
from derivations.language.arguments import explaining_arguments
from derivations.language.legend import latex_legend, legend
from derivations.language.naming import among
from derivations.language.notation.declarations import Names, Sizes, listed
from derivations.language.notation.scope import Formula, Formulas, Scope
from derivations.language.printing import latex, latex_statement, pretty, pretty_statement
from derivations.language.problem import Problem
from derivations.language.slips import warn_of_slips
from derivations.language.terms import Tree
from derivations.language.text import Displayed, latex_lines, latex_text, prose
from derivations.language.trees import shapes
from derivations.proof.core.obligations import refuse_gaps
from derivations.proof.core.statements import Equivalence, Succession, shared_variables
from derivations.proof.deciding import decide
from derivations.proof.maps.completing import completions
from derivations.proof.maps.differences import DUAL_ADVICE, dual_advice
from derivations.proof.stating import (
    data_of,
    read_map,
    read_transform,
    scope_of,
    seen_from,
    side_conditions,
)
from derivations.proof.verdict import Obligation, Verdict, combined

_SECONDS_A_GUESS = 5.0


class Step(Displayed):
    """Two problems are equivalent: each map keeps feasibility, and neither worsens the objective.

    Args:
        first: The problem to start from.
        second: The problem to arrive at.
        forward: The second problem's variables in terms of the first's. One that is left out maps to itself if
            both problems have it; for any other a map is looked for, which this attribute then shows.
        backward: The first problem's variables in terms of the second's.
        transform: The second objective in terms of the first, `t`. It must be strictly monotone on `domain`.
            To use a parameter `t` in it, call the first objective `t′`.
        domain: A condition on `t` that every feasible value of the first objective meets.
        given: What the step assumes of data and parameters, besides both problems' own `given`.
        lemmas: Stepping stones that hold at every feasible point of the first problem. Each is proved, then used.
        why: The reason, in words.
        name: A name for its pytest item.
        vectors: Vectors that only the step's own formulas have. All that the problems declare holds here too.
        indices: The same for indices and lookups.
        targets: `"y"` if y is a target that only the step's own formulas have.
        second_lemmas: Like `lemmas`, at every feasible point of the second problem.
    """

    @explaining_arguments
    def __init__(
        self,
        first: Problem,
        second: Problem,
        *,
        forward: Mapping[str, Formula] | None = None,
        backward: Mapping[str, Formula] | None = None,
        transform: Formula = "t",
        domain: Formulas = None,
        given: Formulas = None,
        lemmas: Formulas = None,
        why: str = "",
        name: str = "",
        vectors: Names | Sizes = None,
        indices: Sizes = None,
        targets: Names = None,
        second_lemmas: Formulas = None,
    ) -> None:
        if not isinstance(first, Problem) or not isinstance(second, Problem):
            raise DerivationError("a Step goes from one Problem to another")
        if not all(isinstance(stated, Mapping | None) for stated in (forward, backward)):
            raise NotationError('forward= and backward= each take a dict, such as {"gamma": "1/norm(theta)"}')
        self.first, self.second, self.why, self.name = first, second, why, name
        given, lemmas, second_lemmas = listed(given), listed(lemmas), listed(second_lemmas)
        forward, backward = forward or {}, backward or {}
        # Each side's formulas are read with that problem's variables. Text may declare an index for either.
        ours, theirs = [*lemmas, *forward.values(), *backward], [*second_lemmas, *backward.values(), *forward]
        texts = [*given, *(each for each in (*ours, *theirs) if isinstance(each, str))]
        if len(shared_variables(first, second)) < len({*first.variables} & {*second.variables}):
            here = scope_of(seen_from(first, second), [*texts, *ours], vectors, indices, targets)
            there = scope_of(seen_from(second, first), [*texts, *theirs], vectors, indices, targets)
        else:
            here = there = scope_of(seen_from(first, second), [*texts, *ours, *theirs], vectors, indices, targets)
        self.given = side_conditions(first, second, given, here)
        self.forward = read_map("forward", forward, first, second, (here, there))
        self.backward = read_map("backward", backward, second, first, (there, here))
        self.lemmas = tuple(here.condition(lemma, "a lemma") for lemma in lemmas)
        self.second_lemmas = tuple(there.condition(lemma, "a lemma") for lemma in second_lemmas)
        variables = {*first.variables, *second.variables}
        self.transform = read_transform(transform, domain, variables, here)
        warn_of_slips(here.typed if here is there else [*here.typed, *there.typed], variables)
        self._guessed = self._left_out()
        if self._guessed:
            self._find_maps((here, there))

    def _left_out(self) -> dict[str, Tree]:
        """For each way whose map is not complete, a variable that it lacks."""
        shared = shared_variables(self.first, self.second)
        ways = ("forward", self.forward, self.second), ("backward", self.backward, self.first)
        return {
            way: target.reference(name)
            for way, values, target in ways
            for name in reversed(target.variables)
            if name not in {*values, *shared}
        }

    def _find_maps(self, scopes: tuple[Scope, Scope]) -> None:
        """Takes the first guess that is proved, or else the likeliest."""
        first, second, stated = self.first, self.second, (self.forward, self.backward)
        known_forward, known_backward = [
            {target.reference(name): value for name, value in values.items()}
            for values, target in zip(stated, (second, first), strict=True)
        ]
        tried = []
        for forward, backward in completions(first, second, known_forward, known_backward, self.given):
            with suppress(NotationError):
                self.forward = read_map("forward", forward, first, second, scopes) | stated[0]
                self.backward = read_map("backward", backward, second, first, scopes[::-1]) | stated[1]
                if (maps := (self.forward, self.backward)) not in tried and not self._left_out():
                    if self.check(_SECONDS_A_GUESS):
                        return
                    tried.append(maps)
        if not tried:
            way, key = next(iter(self._guessed.items()))
            in_both = str(key).partition("[")[0] in {*first.variables} & {*second.variables}
            cause = "the problems differ in the shape of" if in_both else "only one of the problems has"
            raise NotationError(
                f"{cause} the variable {key}, and no map for it was found; "
                f'give it in {way}={{"{key}": ...}}, or try derive(first, second).\n{DUAL_ADVICE}'
            )
        self.forward, self.backward = tried[0]

    def check(self, seconds: float | None = None) -> Verdict:
        """Proves the step, refutes it with the maps that you gave, or says what is open.

        Args:
            seconds: The CPU time after which it is left undecided; 20 if not given.
        """
        return Verdict(tuple(map(self._with_advice, decide(self.assertion, self, seconds=seconds).obligations)))

    @property
    def assertion(self) -> Equivalence:
        maps, lemmas = (self.forward, self.backward), (self.lemmas, self.second_lemmas)
        return Equivalence(self.first, self.second, *maps, self.transform, self.given, *lemmas)

    def _with_advice(self, obligation: Obligation) -> Obligation:
        """Some counterexamples are right, but puzzling."""
        if obligation.status != "refuted":
            return obligation
        if any(f"the {way} map" in obligation.name for way in self._guessed):
            advice = "This map was a guess, and another may work: state it, or try derive(first, second)."
            advice = " ".join([advice, *dual_advice(self.first, self.second)])
            return replace(obligation, status="undecided", advice=advice)
        stated = shapes(*self.first.formulas, *self.second.formulas, *self.given)
        used = {
            *shapes(*self.forward.values(), *self.backward.values()),
            *shapes(self.transform.function).keys() - {self.transform.argument.name},
        }
        if stray := sorted((used - stated.keys()) & set(obligation.values or ())):
            source = 'given=["separable"]' if stray[0].endswith("_s") else "a formula"
            return replace(
                obligation, advice=f"{stray[0]} is in neither problem, so it may be anything. Is {source} missing?"
            )
        if self.first.sense != self.second.sense and self.transform.function == self.transform.argument:
            advice = 'One problem minimises and the other maximises, which needs a transform such as "-t".'
            return replace(obligation, advice=f"{advice} {DUAL_ADVICE}")
        if "the transform" in obligation.name and not self.transform.domain:
            return replace(obligation, advice='If t cannot be that, say so, as in domain="t > 0".')
        if self._guessed:
            return replace(obligation, advice="derive(first, second) also tries other signs, scales and transforms.")
        return obligation

    def rows(self) -> dict[str, list[str]]:
        """What stands between the two problems, as lines of LaTeX under their labels."""
        with among(*self.formulas):
            return {label: lines for label, lines in self._notes(typeset=True).items() if lines}

    def _notes(self, typeset: bool) -> dict[str, list[str]]:
        """The maps, the transform and the side conditions."""
        show, state, word = (latex, latex_statement, latex_text) if typeset else (pretty, pretty_statement, str)
        gets, becomes = (r" \gets ", r" \mapsto ") if typeset else (" ← ", " ↦ ")
        maps = ("forward", self.forward, self.second), ("backward", self.backward, self.first)
        notes = {
            way: [show(target.reference(name)) + gets + show(value) for name, value in values.items()]
            for way, values, target in maps
        }
        function, domain, argument = self.transform
        if function != argument:
            where = word(" for ") + word(", ").join(map(show, domain)) if domain else ""
            notes["objective"] = [show(argument) + becomes + show(function) + where]
        notes["given"] = [word("; ").join(map(state, self.given))] if self.given else []
        known = (*self.first.formulas, *self.second.formulas, argument)
        return notes | {"where": (latex_legend if typeset else legend)(*self.formulas, known=known)}

    @property
    def formulas(self) -> tuple[Tree, ...]:
        own = (*self.forward.values(), *self.backward.values(), *self.given, *self.transform.domain)
        return (*self.first.formulas, *self.second.formulas, *own, self.transform.function)

    def _link(self) -> str:
        reason = prose(self.why, 100) or ["is equivalent to"]
        notes = (f"{label}: {line}" for label, lines in self._notes(typeset=False).items() for line in lines)
        return "  ⇕ " + indent("\n".join([*reason, *notes]), "    ").lstrip()

    def _latex_link(self) -> list[str]:
        first, *rest = map(latex_text, prose(self.why, 70) or ["is equivalent to"])
        rest += [
            latex_text(f"{label}: ") + line for label, lines in self._notes(typeset=True).items() for line in lines
        ]
        return [rf"\quad \Updownarrow \; {first}", *(rf"\qquad \; {line}" for line in rest)]

    def __str__(self) -> str:
        return _chain_text([self])

    def latex(self) -> str:
        """The LaTeX source, without delimiters."""
        return _chain_latex([self])


def _chain_text(steps: Sequence[Step]) -> str:
    """Each problem says only what its new names are."""
    with among(*(tree for step in steps for tree in step.formulas)):
        links = (f"{step._link()}\n{step.second.text(step.first.formulas)}" for step in steps)
        return "\n".join([str(steps[0].first), *links])


def _chain_latex(steps: Sequence[Step]) -> str:
    with among(*(tree for step in steps for tree in step.formulas)):
        lines = (line for step in steps for line in (*step._latex_link(), step.second.typeset(step.first.formulas)))
        return latex_lines([steps[0].first.latex(), *lines])


class Derivation(Displayed):
    """Steps of which each starts where the last ended, so that the first problem is equivalent to the last.

    Args:
        steps: The steps, in order.
        name: A name for its pytest items.
    """

    def __init__(self, steps: Iterable[Step], *, name: str = "") -> None:
        self.steps, self.name = tuple(steps) if isinstance(steps, Iterable) else (), name
        if not self.steps or not all(isinstance(step, Step) for step in self.steps):
            raise DerivationError("a Derivation is a list of one or more Steps")
        self._succession()

    def _succession(self) -> Succession:
        """Refuses steps that do not join, or that use one name in two ways."""
        refuse_gaps(steps := tuple(step.assertion for step in self.steps))
        data = (tree for step in steps for problem in (step.first, step.second) for tree in data_of(problem))
        scope_of([*self.given, *data], (), None, None, None)
        return Succession(steps)

    @property
    def given(self) -> tuple[Tree, ...]:
        """All that the steps assume."""
        return tuple(dict.fromkeys(condition for step in self.steps for condition in step.given))

    def check_together(self) -> Verdict:
        """Checks only that the steps join, and that their side conditions can hold at once."""
        return decide(self._succession())

    def check(self) -> Verdict:
        """Checks every step, and that their side conditions can hold at once."""
        parts = {f"step {number}": step.check() for number, step in enumerate(self.steps, 1)}
        return combined({**parts, "all steps": self.check_together()})

    def __str__(self) -> str:
        return _chain_text(self.steps)

    def latex(self) -> str:
        """The LaTeX source, without delimiters."""
        return _chain_latex(self.steps)
