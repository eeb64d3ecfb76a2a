"""The variables and constraints that a lowering adds, with the lemmas that show that nothing changes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from itertools import chain, count
from typing import Any

from sympy import Symbol

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import free_sizes, spellings, substitute
from derivations.proof.algebra.signs import guarded
from derivations.proof.algebra.summands import mentions
from derivations.proof.algebra.tidy import summed
from derivations.proof.core.normal import normal, requirements
from derivations.transforms.lowering.place import Position
from derivations.transforms.lowering.sides import degree, spread


class Slacks:
    """Attributes:
    variables: The problem's own, and then the slacks.
    least: The best value of each slack, in the problem's own variables.
    lemmas: What holds wherever the slacks meet their constraints.
    attained: What holds at their best values.
    """

    def __init__(self, stated: Problem) -> None:
        self.stated, self.given, self.variables = stated, stated.given, stated.variables
        self.made: dict[tuple[Tree, Tree, int, tuple[Tree, ...]], Tree] = {}  # by value, term, side and guards
        # The bounds on the observations come first, so that their multiplier is called alpha.
        self._losses: dict[str, Tree] = {}
        self._penalties: dict[str, Tree] = {}
        self.least: dict[Tree, Tree] = {}
        self.lemmas: list[Tree] = []
        self.attained: list[Tree] = []

    @property
    def has_concave_root(self) -> bool:
        """Whether one of them stands for a root, and is kept below it."""
        return any(side < 0 and isinstance(kink, t.Pow) for _, kink, side, _ in self.made)

    def moves(self, tree: Tree) -> bool:
        return mentions(tree, self.variables)

    def degree(self, term: Tree) -> float:
        return degree(normal(spread(term, self.variables)), self.variables) if self.moves(term) else 0

    def at_least(self, tree: Tree) -> Tree:
        return substitute(tree, self.least) if mentions(tree, self.variables[len(self.stated.variables) :]) else tree

    def new(self, value: Tree, place: Position) -> Tree:
        """A variable whose best value is `value`, with an entry for each of its indices."""
        taken = {*spellings(*self.stated.formulas), *self.variables}
        name = next(name for name in chain(("zeta", "xi"), (f"zeta{k}" for k in count(1))) if name not in taken)
        free = sorted(free_sizes(t.Add(value, *place.guards, t.ZERO)).items(), key=lambda pair: pair[1] != "n")
        slack = t.Item(Symbol(name), *(t.index(*pair) for pair in free)) if free else Symbol(name)
        self.least[slack] = self.at_least(summed(value, (), place.guards if requirements(value) else ()))
        self.variables += (name,)
        return slack

    def constrain(self, stem: str, condition: Tree, about: Tree, numbered: bool = True) -> None:
        taken = {*self.stated.constraints, *self._losses, *self._penalties}
        keys = chain([] if numbered else [stem], (f"{stem} {number}" for number in count(1 if numbered else 2)))
        bounds = self._losses if mentions(self.at_least(about), ["x", "y"]) else self._penalties
        bounds[next(key for key in keys if key not in taken)] = condition

    def identity(self, left: Tree, right: Tree, place: Position) -> None:
        """Two terms that agree at all values of the slacks."""
        if normal(left) != normal(right):
            self.lemmas.append(equation := guarded(place.guards, t.Compare(left, "==", right)))
            self.attained.append(self.at_least(equation))

    def noted(self, bound: Tree, tree: Tree, place: Position) -> Tree:
        """A bound that lies on the place's side of the term, and equals it where the slacks are least."""
        self.lemmas.append(place.compared(bound, tree))
        best, own = self.at_least(bound), self.at_least(tree)
        if normal(best) != normal(own):
            self.attained.append(guarded(place.guards, t.Compare(best, "==", own)))
        return bound

    @contextmanager
    def on_trial(self) -> Iterator[None]:
        """What is added within is taken back if it ends in an error."""
        before = {name: copy(value) for name, value in vars(self).items() if isinstance(value, dict | list | tuple)}
        try:
            yield
        except DerivationError:
            vars(self).update(before)
            raise

    def problem(self, objective: Tree, constraints: dict[Any, Tree]) -> Problem:
        stated = self.stated
        if (objective, constraints) == (stated.objective, dict(stated.constraints)):
            return stated
        every = {**self._losses, **constraints, **self._penalties}
        return Problem(**{stated.sense: objective}, over=self.variables, subject_to=every, given=stated.given)
