"""What a claim, a step and a chain of steps assert, once they are read. Both checkers start from here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from textwrap import indent
from typing import NamedTuple, TypeAlias

from sympy import Symbol

from derivations.errors import NotationError
from derivations.language.problem import Problem, refuse_variables
from derivations.language.terms import Tree
from derivations.language.trees import substitute


class Implication(NamedTuple):
    """Wherever `given` holds, the lemmas and the conclusion are defined and true."""

    conclusion: Tree
    given: tuple[Tree, ...] = ()
    lemmas: tuple[Tree, ...] = ()


class Transform(NamedTuple):
    """The second objective as a function of the first, `argument`, where `domain` holds."""

    function: Tree
    domain: tuple[Tree, ...]
    argument: Symbol = Symbol("t")

    def at(self, value: Tree) -> Transform:
        function, *domain = (substitute(tree, {self.argument: value}) for tree in (self.function, *self.domain))
        return Transform(function, tuple(domain))


class Equivalence(NamedTuple):
    """Each map takes a feasible point to one that is no worse, as the strictly monotone transform compares them.

    `lemmas` hold at the first problem's feasible points, and `second_lemmas` at the second's.
    """

    first: Problem
    second: Problem
    forward: Mapping[str, Tree]
    backward: Mapping[str, Tree]
    transform: Transform
    given: tuple[Tree, ...] = ()
    lemmas: tuple[Tree, ...] = ()
    second_lemmas: tuple[Tree, ...] = ()


class Succession(NamedTuple):
    """Each step starts where the last ended, and their side conditions can hold at once."""

    steps: tuple[Equivalence, ...]


Assertion: TypeAlias = Implication | Equivalence | Succession


def shared_variables(first: Problem, second: Problem) -> set[str]:
    """Those that have one name and one shape in both problems, and so may map to themselves."""
    return {name for name in first.variables if name in second.variables and first.shapes[name] == second.shapes[name]}


def refuse_mixed_roles(problems: Sequence[Problem], given: Iterable[Tree]) -> None:
    variables = {name for problem in problems for name in problem.variables}
    for problem in problems:
        if clash := variables & problem.shapes.keys() - {*problem.variables}:
            raise NotationError(
                f"{min(clash)} is a variable of one problem but a fixed parameter of this one; "
                f"add it to over=, or rename it:\n{indent(str(problem), '    ')}"
            )
    refuse_variables(given, variables)
