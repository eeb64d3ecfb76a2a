"""Taking out those multipliers of cones that a derivative gives outright, so that the dual reads as a textbook's.

Any values leave a lower bound. That these lose nothing is part of what `check()` proves.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, subtrees
from derivations.proof.algebra.summands import Summand, expanded, mentions, name_and_indices
from derivations.proof.algebra.tidy import collected, summed
from derivations.proof.algebra.writing import added
from derivations.proof.core.normal import normal
from derivations.proof.proposition import is_surely
from derivations.transforms.duality.lagrange import Lagrangian
from derivations.transforms.duality.multipliers import Multiplier
from derivations.transforms.duality.pairings import ExpPairing, Pairing


class Settled(NamedTuple):
    """A multiplier with its value, and the variable whose derivative gave that, if one did."""

    multiplier: Multiplier
    variable: str | None


def _with(lagrangian: Lagrangian, multiplier: Multiplier, value: Tree) -> Lagrangian:
    def changed(each: Multiplier) -> Multiplier:
        own = value if each == multiplier else each.value
        if own is None:
            return each
        parts = collected(expanded(lagrangian.at(own, {multiplier.name: value}), lagrangian.unknowns))
        outer = [index.name for index in each.side.indices]
        term = lagrangian.writer.term(parts, outer) if mentions(own, [multiplier.name]) else own
        return each._replace(value=term)

    return Lagrangian(lagrangian.problem, map(changed, lagrangian.multipliers))


def _unguarded(summands: list[Summand], known: Collection[Tree]) -> list[Summand]:
    return [replace(each, guards=tuple(guard for guard in each.guards if guard not in known)) for each in summands]


def _solved(lagrangian: Lagrangian, name: str, multiplier: Multiplier) -> Tree | None:
    """The multiplier from the variable's derivative, where it stands bare in that."""
    gradient = lagrangian.gradients[name]
    own = [each for each in gradient if each.mentions([multiplier.name])]
    if len(own) != 1 or own[0].over or own[0].factors[1:] or any(g.mentions(lagrangian.variables) for g in gradient):
        return None
    indices = name_and_indices(own[0].factors[0][0])[1]
    if sorted(map(str, indices)) != sorted(free_indices(lagrangian.entries[name])):
        return None
    wanted = list(multiplier.indices)
    if is_coordinate := len(indices) > len(wanted):
        wanted.append(lagrangian.writer.index(multiplier.side.length or "p", [*map(str, multiplier.side.indices)]))
    rest = _unguarded([each for each in gradient if each != own[0]], own[0].guards)
    renaming = dict(zip(map(str, indices), wanted, strict=True))
    parts = [each.at(renaming).scaled(-1 / own[0].coefficient) for each in rest]
    value = lagrangian.writer.term(parts, [index.name for index in (*multiplier.side.indices, *wanted)])
    return None if not parts else t.VectorOf(value, wanted[-1]) if is_coordinate else value


def is_bare(term: Tree, name: str) -> bool:
    """Whether this is the variable itself, or a coordinate of it, at indices of its own."""
    own, indices = name_and_indices(term)
    return own == name and len({index for index in indices if not index.args}) == len(indices)


def _candidates(lagrangian: Lagrangian, slacks: Collection[str]) -> Iterator[tuple[str, Pairing, Multiplier]]:
    """Only where the variable can be had back without its derivative: it is a slack, or a whole side of the cone."""
    for pairing in lagrangian.pairings:
        own = (name for name in lagrangian.variables if mentions(pairing.limit, [name]))
        # A slack that stands for the log of a variable is had back from that variable, and not the other way round.
        is_log = isinstance(pairing, ExpPairing) and any(is_bare(pairing.function.args[-1], name) for name in slacks)
        whole = (name for name in own if name in slacks or (is_bare(pairing.limit, name) and not is_log))
        yield from ((name, pairing, pairing.bound) for name in whole)
    exponents = {each.operands[0].name for each in lagrangian.pairings if isinstance(each, ExpPairing)}
    for pairing in reversed(lagrangian.pairings):
        for each, name in ((each, name) for each in pairing.operands for name in lagrangian.variables):
            moving = [part for part in lagrangian.gradients[name] if part.mentions(lagrangian.unknowns)]
            if not isinstance(pairing, ExpPairing):
                yield from [(name, pairing, each)] if is_bare(each.side.term, name) else []
            elif name in slacks and moving[1:] and all(part.mentions(exponents) for part in moving):
                yield name, pairing, each


def _from_a_derivative(lagrangian: Lagrangian, slacks: Collection[str]) -> tuple[Lagrangian, Settled] | None:
    for name, pairing, multiplier in _candidates(lagrangian, slacks):
        if multiplier.value is None and (value := _solved(lagrangian, name, multiplier)) is not None:
            # A variable of the user's is known to rest on its bound only if that has a positive weight.
            is_loose = (
                multiplier.is_bound and name not in slacks and not _is_positive(lagrangian, value, pairing.guards)
            )
            # An operand comes back as a multiplier of the dual's cone, and with only data in it that would be none.
            others = (each.term for each in pairing.operands if each != multiplier)
            is_last = not multiplier.is_bound and not mentions(added([value, *others]), lagrangian.unknowns)
            if not is_loose and not is_last and not (after := _with(lagrangian, multiplier, value)).gradients[name]:
                return after, Settled(multiplier._replace(value=value), name)
    return None


def _is_positive(lagrangian: Lagrangian, term: Tree, guards: tuple[Tree, ...]) -> bool:
    return not mentions(term, lagrangian.unknowns) and is_surely(term, ">", lagrangian.problem.given, guards)


def _normalised(lagrangian: Lagrangian, multiplier: Multiplier) -> Tree | None:
    """The multiplier of Σ exp(r) <= 1 is best at the total of the exponents' multipliers, which may be a number."""
    name, unknowns, own = multiplier.name, lagrangian.unknowns, {index.name for index in multiplier.indices}
    users = [each for each in lagrangian.pairings if mentions(each.weighted, [name])]
    constant = [each for each in expanded(multiplier.side.term, unknowns) if not each.mentions(unknowns)]
    is_spare = not any(part.mentions([name]) for row in lagrangian.gradients.values() for part in row)
    if not users or not is_spare or constant != [-Summand()] or not all(isinstance(u, ExpPairing) for u in users):
        return None
    if any(multiplier.own not in subtrees(each.weight) for each in users):
        return None
    total = added(
        summed(
            each.rest,
            [index for index in each.cone.indices if index.name not in own],
            [guard for guard in each.guards if guard not in multiplier.guards],
        )
        for each in users
    )
    # A variable's derivative is zero in the dual, so it may be added.
    for row in [[], *(_unguarded(row, multiplier.guards) for row in lagrangian.gradients.values())]:
        value = lagrangian.writer.term(collected([*expanded(total, unknowns), *row]), own)
        if normal(value) and _is_positive(lagrangian, value, multiplier.guards) and set(free_indices(value)) <= own:
            return value
    return None


def settle(lagrangian: Lagrangian, slacks: Collection[str]) -> tuple[Lagrangian, list[Settled]]:
    """The Lagrangian with values for all such multipliers, and those in the order in which they were found."""
    found = []
    while step := _from_a_derivative(lagrangian, slacks):
        lagrangian = step[0]
        found.append(step[1])
    for each in lagrangian.signed_multipliers if lagrangian.pairings else ():
        if (value := _normalised(lagrangian, each)) is not None:
            lagrangian = _with(lagrangian, each, value)
            found.append(Settled(each._replace(value=value), None))
    return lagrangian, found
