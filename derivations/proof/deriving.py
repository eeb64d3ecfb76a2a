"""Finding a Derivation between two problems, or saying where they differ."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from textwrap import indent
from typing import NamedTuple

from sympy import Symbol

from derivations.errors import DerivationError
from derivations.language.notation.scope import Formulas
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import spellings
from derivations.proof.core.solver import Budget
from derivations.proof.maps.differences import differences, dual_advice, missing_conditions, unlike_variables
from derivations.proof.maps.links import Link, T
from derivations.proof.maps.routes import Route, distance, routes, simplifications
from derivations.proof.stating import side_conditions
from derivations.proof.step import Derivation, Step
from derivations.proof.verdict import Verdict

SECONDS = 30.0
"""The CPU time of a whole search."""

_SECONDS_A_STEP, _SECONDS_A_LONG_SHOT, _SECONDS_A_FOLD, _SHARE_OF_HINTS = 15.0, 3.0, 1.5, 0.2
_MOST_FAILURES, _MOST_DOUBTFUL, _MOST_HINTS = 10, 3, 4


class _Setback(NamedTuple):
    route: Route
    step: Step
    verdict: Verdict


def _step(link: Link, given: Sequence[Tree] = ()) -> Step:
    transform = link.transform
    if "t" not in spellings(transform.function, *transform.domain):
        transform = transform._replace(argument=T).at(Symbol("t"))
    return Step(
        link.first,
        link.second,
        forward=link.forward,
        backward=link.backward,
        transform=transform.function,
        domain=transform.domain,
        given=given,
        why=link.why or "Rearrange the terms and the constraints.",
    )


def simpler_form(problem: Problem, is_suitable: Callable[[Problem], bool]) -> Problem | None:
    """The problem itself or its nearest simpler form that is suitable and proved equivalent."""
    for form, links in simplifications(problem):
        with suppress(DerivationError):
            if is_suitable(form) and all(step.check() for step in map(_step, links)):
                return form
    return None


class _Quest:
    """Tries routes until one is proved, and keeps what went wrong with the others."""

    def __init__(
        self,
        first: Problem,
        second: Problem,
        given: Sequence[Tree],
        budget: Budget,
        accept: Callable[[Derivation], bool] = bool,
    ) -> None:
        self._given, self._budget = given, budget
        self._verdicts: dict[object, Verdict] = {}
        self.failures: list[_Setback] = []
        self.found = next(filter(accept, self._proved(first, second)), None)

    def _proved(self, first: Problem, second: Problem) -> Iterator[Derivation]:
        for route in routes(first, second, self._given):
            doubtful = sum(not failure.route.match.is_promising for failure in self.failures)
            if len(self.failures) >= _MOST_FAILURES or doubtful >= _MOST_DOUBTFUL or self._budget.seconds_left <= 0:
                return
            # Objectives that differ on made-up numbers may still agree where the constraints hold, but seldom do.
            if any(route.match.odd_terms) and any(any(each.route.match.odd_terms) for each in self.failures):
                continue
            for links in route.chains():
                with suppress(DerivationError):  # a guess may be ill formed
                    if self._holds(route, links) and (found := self._shortened(links)).check_together():
                        yield found

    def _check(self, link: Link, seconds: float) -> tuple[Step, Verdict]:
        step = _step(link, self._given)
        if (key := (step.first, step.second, str(step))) not in self._verdicts:
            self._verdicts[key] = step.check(min(seconds, self._budget.seconds_left))
        return step, self._verdicts[key]

    def _holds(self, route: Route, links: list[Link]) -> bool:
        # The link across the match is the likeliest to fail.
        for place, link in sorted(enumerate(links), key=lambda pair: abs(pair[0] - len(route.before))):
            is_long_shot = place == len(route.before) and any(route.match.odd_terms)
            step, verdict = self._check(link, _SECONDS_A_LONG_SHOT if is_long_shot else _SECONDS_A_STEP)
            if not verdict:
                self.failures.append(_Setback(route, step, verdict))
                return False
        return True

    def _shortened(self, links: list[Link]) -> Derivation:
        """A link that only rearranges terms is folded into its neighbour, if that is quickly proved too."""
        for place, link in enumerate(links):
            if not link.why and links[1:]:
                start = min(place, len(links) - 2)
                one, other = links[start : start + 2]
                folded = replace(one if one.why else other, first=one.first, second=other.second)
                if self._check(folded, _SECONDS_A_FOLD)[1]:
                    links = [*links[:start], folded, *links[start + 2 :]]
                break
        return Derivation(_step(link, self._given) for link in links)

    @property
    def nearest(self) -> _Setback | None:
        return min(self.failures, key=lambda failure: distance(failure.route), default=None)


def _hint(first: Problem, second: Problem, given: tuple[Tree, ...], search: _Quest, seconds: float) -> list[str]:
    """Further conditions under which a derivation is proved, if any are found."""
    extra, budget = list[str](), Budget(seconds)
    for _ in range(_MOST_HINTS):
        if (failure := search.nearest) is None:
            break
        conditions = side_conditions(first, second, [*given, *extra])
        more = missing_conditions(first, second, conditions, failure.route.match, failure.verdict.counterexample or {})
        if not (more := [condition for condition in more if condition not in extra]):
            break
        extra += more
        search = _Quest(first, second, side_conditions(first, second, [*given, *extra]), budget)
        if search.found:
            return extra
    return []


class NoDerivation(DerivationError):
    """`derive` found nothing. `missing` holds further conditions under which it does, if it knows any."""

    def __init__(self, report: str, missing: Sequence[str] = ()) -> None:
        super().__init__(report, tuple(missing))
        self.report, self.missing = report, tuple(missing)

    def __str__(self) -> str:
        hint = f"\n\nA derivation is proved if you add given={list(self.missing)}." if self.missing else ""
        return f"no derivation was found, which leaves open whether there is one.\n\n{self.report}{hint}"


def derive_such_that(
    first: Problem, second: Problem, accept: Callable[[Derivation], bool], budget: Budget
) -> Derivation | None:
    return _Quest(first, second, side_conditions(first, second, None), budget, accept).found


def derive(first: Problem, second: Problem, given: Formulas = None, seconds: float | None = None) -> Derivation:
    """Finds the steps from one problem to an equivalent one, each with its maps and its reason, and proves them.

    It takes out and brings in slacks, drops needless constraints, renames variables and changes their signs and
    scales, and puts the objective through monotone functions. Data and parameters are matched by name.

    Args:
        first: The problem to start from.
        second: The problem to arrive at.
        given: Conditions on data and parameters, besides both problems' own, such as `"2*lambda*n*C == 1"`.
        seconds: The CPU time after which it gives up; 30 if not given. Looking for conditions adds a fifth.

    Raises:
        DerivationError: No derivation was found. The message shows where the two problems differ.
    """
    if not isinstance(first, Problem) or not isinstance(second, Problem):
        raise DerivationError("derive goes from one Problem to another; of a dual, take its .problem")
    conditions, seconds = side_conditions(first, second, given), SECONDS if seconds is None else seconds
    search = _Quest(first, second, conditions, Budget(seconds))
    if search.found:
        return search.found
    if (failure := search.nearest) is None:
        raise NoDerivation("\n".join([unlike_variables(first, second), *dual_advice(first, second)]))
    parts = [differences(failure.route)]
    if failure.route.match.is_promising or failure.verdict.status == "undecided":
        culprit = next(each for each in failure.verdict.obligations if each.status == failure.verdict.status)
        parts.append(f"This step is not proved: {failure.step.why}\n{indent(culprit.report(), '  ')}")
    parts += dual_advice(first, second) if any(failure.route.match.odd_terms) else []
    raise NoDerivation("\n\n".join(parts), _hint(first, second, conditions, search, seconds * _SHARE_OF_HINTS))
