"""Taking out a variable that its own constraints pin: by an equation, or by the bounds that its cost pushes it to."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from enum import Enum
from typing import NamedTuple

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.printing import pretty
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import (
    free_indices,
    free_sizes,
    fresh_index,
    is_vector,
    length_of,
    reindex,
    shapes,
    spellings,
    subtrees,
)
from derivations.proof.algebra.summands import Summand, mentions
from derivations.proof.maps.arithmetic import products, sign_guess, split, tidy, written
from derivations.proof.maps.links import Clause, Link, assignment, cell_of, clauses, mapped, restated
from derivations.proof.maps.outlines import terms_of, varying


class Solved(NamedTuple):
    """A clause as `cell == value`, `cell >= value` (side 1) or `cell <= value` (side -1); side 0 if unknown."""

    cell: Tree
    value: Tree
    side: int


def _indices(cell: Tree) -> list[Tree] | None:
    """The indices of a name or of its coordinate; None for any other term."""
    if isinstance(cell, t.Coordinate):
        return None if (outer := _indices(cell.vector)) is None else [*outer, cell.index]
    return list(cell.indices) if isinstance(cell, t.Item) else [] if isinstance(cell, Symbol) else None


def solved(clause: Clause, name: str, variables: Collection[str]) -> Solved | None:
    """The clause solved for `name`, if it is linear in one cell of it, at indices that run freely."""
    if clause.room is None or clause.op not in ("==", ">="):
        return None
    rest, rates, cells = [], [], set()
    for own, rate in (split(part, [name]) for part in products(clause.room, [name])):
        if not own:
            rest.append(-rate)
        elif len(own) > 1 or own[0][1] != 1:
            return None
        else:
            cells.add(own[0][0])
            rates.append(rate)
    if len(cells) != 1 or (indices := _indices(cell := cells.pop())) is None:
        return None
    if any(index.args for index in indices) or len(set(indices)) < len(indices) or is_vector(written(rates)):
        return None
    (rate,) = rates if len(rates) == 1 else [Summand.of(written(rates))]
    if abs(rate.coefficient) == 1 and not rate.factors:
        value = written(part.inside(rate) for part in rest)
    else:
        value = tidy(t.Div(written(rest), written([rate])))
    if (length := length_of(cell)) and not is_vector(value):
        value = t.VectorOf(t.ZERO, fresh_index(length, spellings(cell)))
    return Solved(cell, value, sign_guess(rate, variables))


def equated(clause: Clause, name: str, variables: Collection[str] = ()) -> dict[Tree, Tree] | None:
    """The map that an equation gives for `name`."""
    found = solved(clause, name, variables) if clause.op == "==" and clause.guard is None else None
    if found is None or not set(free_indices(found.value)) <= set(free_indices(found.cell)):
        return None
    return assignment(found.cell, found.value)


class _Trend(Enum):
    """How a term moves as a variable grows. A bowl is least at zero, and a dome greatest."""

    FLAT, UP, DOWN, BOWL, DOME, UNKNOWN = 0, 1, -1, 2, -2, None

    def scaled(self, sign: int) -> _Trend:
        return self if not self.value else _Trend(self.value * sign or None)

    def plus(self, other: _Trend) -> _Trend:
        if _Trend.FLAT in (self, other) or self is other:
            return other if self is _Trend.FLAT else self
        # With a lower bound of zero, as slacks have, a bowl only rises.
        agree = self.value and other.value and self.value * other.value > 0
        return _Trend.UP.scaled(1 if self.value > 0 else -1) if agree else _Trend.UNKNOWN


def _trend(tree: Tree, name: str, variables: Collection[str]) -> _Trend:
    total = _Trend.FLAT
    for own, rate in (split(part, [name]) for part in products(tree, [name])):
        if own:
            sign = sign_guess(rate, variables)
            total = total.plus((_Trend.UNKNOWN if own[1:] else _factor_trend(*own[0], name, variables)).scaled(sign))
    return total


def _factor_trend(factor: Tree, power: int, name: str, variables: Collection[str]) -> _Trend:
    is_own = _indices(factor) is not None and not is_vector(factor)
    if power != 1:
        if is_own and power > 0 and power % 2 == 0:
            return _Trend.BOWL
        is_added = isinstance(factor, t.Add) and all(_indices(part) is not None for part in factor.args)
        if is_own or is_added or isinstance(factor, t.Sum | t.Norm | t.Max | t.Abs):  # each taken to be nonnegative
            return _trend(factor, name, variables).scaled(1 if power > 0 else -1)
        return _Trend.UNKNOWN
    match factor:
        case _ if is_own:
            return _Trend.UP
        case t.Norm(inner) | t.Abs(inner) | t.Dot(inner) if _indices(inner) is not None and {*factor.args} == {inner}:
            return _Trend.BOWL
        case t.Cases(condition) | t.Only(condition) if not mentions(condition, [name]):
            parts = factor.args[1:]
        case t.Binder(body) | t.Pow(body):
            parts = (body,)
        case t.Max() | t.Min() | t.Exp() | t.Log():
            parts = factor.args
        case _:
            return _Trend.UNKNOWN
    total = _Trend.FLAT
    for part in parts:
        total = total.plus(_trend(part, name, variables))
    return total


class _Bound(NamedTuple):
    guard: Tree | None
    value: Tree


def _at(cell: Tree, found: Solved, guard: Tree | None) -> _Bound:
    """The bound in the indices of `cell`; its other indices get out of their way."""
    formal, actual = _indices(cell) or [], _indices(found.cell) or []
    renaming = {old.name: new for old, new in zip(actual, formal, strict=True)}
    trees = [found.value] if guard is None else [found.value, guard]
    for index, size in (pair for tree in trees for pair in free_sizes(tree).items()):
        if index not in renaming and index in free_indices(cell):
            renaming[index] = fresh_index(size, spellings(cell, *trees, *renaming.values()))
    return _Bound(None if guard is None else reindex(guard, renaming), reindex(found.value, renaming))


def _tightest(cell: Tree, bounds: list[_Bound], side: int) -> Tree:
    """The greatest of lower bounds (side 1), or the least of upper ones."""
    choose, over = (t.Max, t.Largest) if side > 0 else (t.Min, t.Smallest)

    def best(values: list[Tree]) -> Tree:
        values = sorted(dict.fromkeys(values), key=lambda value: bool(value.args))
        others = [value for value in values if value != 0]
        if side > 0 and len(others) == 2 and not products(t.Add(*others)):
            return t.Abs(min(others, key=lambda value: isinstance(value, t.Neg)))
        return choose(*values) if values[1:] else values[0]

    def spare(*trees: Tree) -> list[Tree]:
        sizes = {index: size for tree in trees for index, size in free_sizes(tree).items()}
        return [t.index(index, size) for index, size in sizes.items() if index not in free_indices(cell)]

    def across(value: Tree, indices: list[Tree]) -> Tree:
        for index in reversed(indices):
            value = over(value, index)
        return value

    always = [across(value, spare(value)) for guard, value in bounds if guard is None]
    guarded: dict[Tree, list[Tree]] = {}
    for guard, value in bounds:
        if guard is not None and (indices := spare(guard, value)):
            always.append(across(t.Cases(guard, value, best(always)) if always else t.Only(guard, value), indices))
        elif guard is not None:
            guarded.setdefault(guard, []).append(value)
    result = best(always or guarded.popitem()[1])
    for guard, values in guarded.items():
        result = t.Cases(guard, best([*([result] if always else []), *values]), result)
    return result


def _pushed(problem: Problem, name: str, own: list[Clause]) -> tuple[Tree, list[Clause], int] | None:
    """The value of the variable's cell, the clauses that this uses up, and the side that they bound it from."""
    variables, cell = problem.variables, cell_of(problem, name)
    found = {clause: each for clause in own if clause.op == ">=" and (each := solved(clause, name, variables))}
    found = {clause: each for clause, each in found.items() if each.side}
    trend = _trend(problem.objective, name, variables).scaled(1 if problem.sense == "minimize" else -1)
    for clause in (clause for clause in own if clause not in found):
        if clause.room is None or clause.op not in (">=", ">") or not mentions(clause.room, [name]):
            return None
        trend = trend.plus(_trend(clause.room, name, variables).scaled(-1))
    if trend in (_Trend.UNKNOWN, _Trend.DOME) or not found:
        return None
    telling = max(found.values(), key=lambda each: mentions(each.value, variables))
    side = trend.value if trend in (_Trend.UP, _Trend.DOWN) else telling.side
    used = [clause for clause in found if found[clause].side == side]
    if not used:
        return None
    bounds = [_at(cell, found[clause], clause.guard) for clause in used]
    return _tightest(cell, [_Bound(None, t.ZERO)] * (trend is _Trend.BOWL) + bounds, side), used, side


def _is_linear(objective: Tree, name: str) -> bool:
    """Whether `name` only multiplies other terms, as the intercept does in a Lagrangian."""
    opaque = t.Max | t.Min | t.Abs | t.Cases | t.Pow | t.Exp | t.Log
    return not any(isinstance(node, opaque) and mentions(node, [name]) for node in subtrees(objective))


def _cancels(problem: Problem, name: str, own: list[Clause]) -> bool:
    """Whether `name` is gone once all is multiplied out, as b is from the dual of ridge regression."""
    rooms = (clause.room for clause in own)
    return all(
        tree is not None and not varying(terms_of(tree, problem.variables), [name])
        for tree in (*rooms, problem.objective)
    )


def pins(problem: Problem, name: str) -> Iterator[Link]:
    """The problems without the variable `name`."""
    own = [clause for clause in clauses(problem.constraints.values()) if mentions(clause.tree, [name])]
    shown = pretty(problem.shapes[name].symbol)

    def without(values: dict[Tree, Tree], used: list[Clause]) -> Problem:
        kept = [
            mapped(part, values)
            for constraint in problem.constraints.values()
            for part in (
                [clause.tree for clause in clauses([constraint]) if clause not in used]
                if any(clause in used for clause in clauses([constraint]))
                else [constraint]
            )
        ]
        return restated(problem, mapped(problem.objective, values), kept)

    for clause in own:
        if values := equated(clause, name, problem.variables):
            why = f"An equation gives {shown}: put that in its place."
            why_back = f"Give a part the name {shown}, with an equation that says so."
            yield Link(problem, without(values, [clause]), why, why_back, backward=values)
    if not problem.shapes[name].length and (
        (not own and _is_linear(problem.objective, name)) or _cancels(problem, name, own)
    ):
        values = {problem.reference(name): t.ZERO}
        why = f"Where the constraints hold, the terms in {shown} add up to zero."
        yield Link(problem, without(values, []), f"{why} Drop them.", f"{why} Add them.", backward=values)
    if pushed := _pushed(problem, name, own):
        value, used, side = pushed
        values, way = assignment(cell_of(problem, name), value), "small" if side > 0 else "large"
        way = "near zero" if _trend(problem.objective, name, problem.variables).value in (2, -2) else way
        why = f"It never hurts to make {shown} as {way} as its constraints allow: put that value in its place."
        why_back = f"Introduce {shown} with bounds; at best it is as {way} as they allow, which gives the old formula."
        yield Link(problem, without(values, used), why, why_back, backward=values)


def is_constant(link: Link) -> bool:
    """Whether the link pins a variable to something that no other variable has a say in."""
    return any(shapes(value).keys().isdisjoint(link.second.variables) for value in link.backward.values())
