"""A proposed step, and the pieces that proposals are made of."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import (
    conjuncts,
    free_indices,
    fresh_index,
    rebuilt,
    reindex,
    shapes,
    spellings,
    substitute,
)
from derivations.proof.algebra.summands import mentions
from derivations.proof.algebra.tidy import minus
from derivations.proof.core.statements import Transform
from derivations.proof.maps.arithmetic import tidy

Map: TypeAlias = Mapping[Tree, Tree]
"""From a reference such as `xi[i, k]` to its value, a term in those indices. What is left out maps to itself."""

T = Symbol("t′")
"""The objective in a proposed transform, which may have a parameter t."""

UNCHANGED = Transform(T, ())


@dataclass(frozen=True, eq=False)
class Link:
    """What a Step needs, in both directions. `inverse` and `why_back` serve from `second` to `first`."""

    first: Problem
    second: Problem
    why: str
    why_back: str = ""
    forward: Map = field(default_factory=dict)
    backward: Map = field(default_factory=dict)
    transform: Transform = UNCHANGED
    inverse: Transform = UNCHANGED

    def reversed(self) -> Link:
        return Link(
            self.second, self.first, self.why_back, self.why, self.backward, self.forward, self.inverse, self.transform
        )


class Clause(NamedTuple):
    """One condition of a constraint, which holds where `guard` does."""

    guard: Tree | None
    condition: Tree

    @property
    def tree(self) -> Tree:
        return self.condition if self.guard is None else t.Or(t.Not(self.guard), self.condition)

    @property
    def room(self) -> Tree | None:
        """For a comparison, the greater side less the smaller."""
        if not isinstance(self.condition, t.Compare):
            return None
        left, right = self.condition.left, self.condition.right
        return minus(right, left) if "<" in self.condition.op else minus(left, right)

    @property
    def op(self) -> str:
        """How `room` compares with zero."""
        return self.condition.op.replace("<", ">") if isinstance(self.condition, t.Compare) else ""


def clauses(constraints: Iterable[Tree], guard: Tree | None = None) -> Iterator[Clause]:
    for part in (part for constraint in constraints for part in conjuncts(constraint)):
        match part:
            case t.ForAll(body, index) if guard is None or index.name not in spellings(guard):
                yield from clauses([body], guard)
            case t.Or(args=(t.Not(inner), body)):
                yield from clauses([body], inner if guard is None else t.And(guard, inner))
            case _:
                yield Clause(guard, part)


def name_of(reference: Tree) -> str:
    return reference.family.name if isinstance(reference, t.Item) else reference.name


def cell_of(problem: Problem, name: str) -> Tree:
    """One number of a variable: its reference, at a coordinate if that is a vector."""
    reference, length = problem.reference(name), problem.shapes[name].length
    return t.Coordinate(reference, fresh_index(length, spellings(reference))) if length else reference


def assignment(cell: Tree, value: Tree) -> dict[Tree, Tree]:
    """The map that gives each `cell` this value."""
    return {cell.vector: t.VectorOf(value, cell.index)} if isinstance(cell, t.Coordinate) else {cell: value}


def _unshadowed(tree: Tree, outer: Collection[str] = ()) -> Tree:
    """`tree` with a new index for each sum inside the reach of its own, which would be hard to read."""
    outer = {*outer, *free_indices(tree)}
    if not isinstance(tree, t.Binder):
        return rebuilt(tree, lambda part: _unshadowed(part, outer))
    index = fresh_index(t.size_of(tree.index), outer | spellings(tree)) if tree.index.name in outer else tree.index
    return tree.func(_unshadowed(reindex(tree.body, {tree.index.name: index}), {*outer, index.name}), index)


def mapped(tree: Tree, values: Map) -> Tree:
    """`tree` with `values` put in; untouched if it has none of them."""
    return _unshadowed(tidy(substitute(tree, values))) if mentions(tree, [*map(name_of, values)]) else tree


def restated(
    problem: Problem,
    objective: Tree | None = None,
    constraints: Iterable[Tree] | None = None,
    variables: Iterable[str] = (),
    sense: str = "",
    given: Iterable[Tree] = (),
) -> Problem:
    """The problem with some parts replaced, and more `given`. Variables that have dropped out are left out."""
    objective = problem.objective if objective is None else objective
    stated = problem.constraints if constraints is None else dict(enumerate(dict.fromkeys(constraints)))
    over = [name for name in variables or problem.variables if name in shapes(objective, *stated.values())]
    given = list(dict.fromkeys([*problem.given, *given]))
    return Problem(**{sense or problem.sense: objective}, over=over, subject_to=stated, given=given)
