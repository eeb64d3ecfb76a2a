"""Guesses at the maps that a Step leaves out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.proof.core.statements import shared_variables
from derivations.proof.maps.links import Link, Map, mapped, name_of
from derivations.proof.maps.routes import routes, simplifications

_MOST_CHAINS = 3


def _composed(links: Iterable[Link], known: Map) -> Map:
    """The links' forward maps, one after the other. Where a variable gets its last value, `known` has the say."""
    links, values = list(links), dict[Tree, Tree]()
    for position, link in enumerate(links):
        later = {name_of(key) for each in links[position + 1 :] for key in each.forward}
        new = {key: mapped(value, values) for key, value in link.forward.items()}
        new |= {key: value for key, value in known.items() if name_of(key) in {*link.second.variables} - later}
        entries = {name_of(key): (key, value) for key, value in (*values.items(), *new.items())}
        values = dict(entries[name] for name in link.second.variables if name in entries)
    return values


def _pinned(source: Problem, target: Problem, known: Map) -> Map | None:
    """The values at which the target's own constraints pin the variables that nothing else gives."""
    kept = shared_variables(source, target) | {*map(name_of, known)}
    for problem, links in simplifications(target, kept):
        if kept.issuperset(problem.variables):
            back = [link.reversed() for link in reversed(links)]
            return _composed([Link(source, problem, ""), *back], known)
    return None


def completions(
    first: Problem, second: Problem, forward: Map, backward: Map, given: Sequence[Tree]
) -> Iterator[tuple[Map, Map]]:
    """Forward and backward maps that agree with the stated ones, and leave out only shared variables."""
    shared = shared_variables(first, second)
    fixed = shared - {*map(name_of, [*forward, *backward])}

    def across(links: list[Link]) -> tuple[Map, Map]:
        back = (link.reversed() for link in reversed(links))
        return _composed(links, forward), _composed(back, backward)

    chains = ((route, links) for route in routes(first, second, given, shared, fixed) for links in route.chains())
    doubtful = []
    for route, links in islice(chains, _MOST_CHAINS):
        if route.match.is_promising:
            yield across(links)
            if not route.match.misfit:
                break
        else:
            doubtful.append(links)
    there, back = _pinned(first, second, forward), _pinned(second, first, backward)
    if there is not None and back is not None:
        yield there, back
    yield from map(across, doubtful)
