"""The constraints that stand apart from their problem, in the formulas after it."""

from __future__ import annotations

import re

from derivations.documents.chains import derivative_in
from derivations.documents.defining import naming_in
from derivations.documents.knowledge import Knowledge
from derivations.documents.statements import Equations, Posing
from derivations.documents.surroundings import Surroundings
from derivations.language.latex.names import stem
from derivations.language.latex.ranges import sides
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.variables import PARAMETERS
from derivations.language.latex.vocabulary import ROW_COUNTS

_WEAK = {"<=", ">=", "==", "in", "⪰", "⪯"}
_OF_ANY_PROBLEM = {*"ijkxy", *ROW_COUNTS}


class Sequel:
    """Tells which formulas go on a problem."""

    def __init__(self, around: Surroundings, knowledge: Knowledge, problem: Posing) -> None:
        self._around, self._knowledge = around, knowledge
        self._letters = {token.text for token in problem.tokens if token.kind == "NAME"}
        self._has_own = any(token.kind == "ST" for token in problem.tokens)

    def is_constraint(self, place: int, is_announced: bool, goes_on: bool) -> bool:
        """It `is_announced` by words such as "subject to", and `goes_on` after another that was taken."""
        found = self._around.plain(place)
        nodes = [each.node for each in found if isinstance(each, Equations) and self._may_constrain(each)]
        if len(nodes) < len(found):
            return False
        if not nodes:  # only a range
            return goes_on or self._has_own
        signs, own = {sign for node in nodes for sign in sides(node)[1]}, _letters(*nodes) - _OF_ANY_PROBLEM
        before = self._around.excerpts[place].before
        is_brief = len(before.split()) <= 3 and not re.search(r"\w{3}\.", before)
        if not own & self._letters:
            return False
        if self._is_of_dual(own):
            is_near = is_brief or goes_on or not self._has_own
            return signs <= _WEAK and (is_announced or (is_near and all(map(_has_constant_side, nodes))))
        if is_announced:
            return not goes_on or (is_brief and signs <= _WEAK)
        is_bound = signs <= _WEAK and bool(signs & {"<=", ">="})
        return is_bound and (not self._has_own or (is_brief and own <= self._letters | {"C"}))

    def may_be_far_constraint(self, place: int) -> bool:
        """Whether the next formula, however much prose stands before it, displays a condition on a dual's variables."""
        if place == len(self._around.excerpts) or not self._around.excerpts[place].is_display:
            return False
        nodes = [each.node for each in self._around.equations(place)]
        is_own = self._is_of_dual(_letters(*nodes) - _OF_ANY_PROBLEM) and all(map(_has_constant_side, nodes))
        return bool(nodes) and is_own and self.is_constraint(place, is_announced=True, goes_on=False)

    def _is_of_dual(self, own: set[str]) -> bool:
        """Whether neither the problem nor these letters have a variable of an earlier one."""
        variables = {stem(name) for stage in self._knowledge.setup.primals for name in stage.problem.variables}
        return bool(variables) and variables.isdisjoint(map(stem, self._letters | own))

    def _may_constrain(self, found: Equations) -> bool:
        """No conclusion does, no derivative, nor what defines a function, a matrix or a new name."""
        if found.arrow or found.goes_on or found.node.kind != "comparison" or derivative_in(found.node):
            return False
        if not (named := naming_in(self._knowledge, found.node)):
            return True
        is_matrix = named.name[0].isupper() and named.names
        return not (is_matrix or named.definition.parameters) and stem(named.name) in map(stem, self._letters)


def _letters(*nodes: Phrase) -> set[str]:
    return {part.text for node in nodes for part in node.walk() if part.kind == "NAME"}


def _has_constant_side(node: Phrase) -> bool:
    """Whether it is a bound, or sets something to a number or to parameters, as a dual's constraints do."""
    operands, signs = sides(node)
    return signs != ["=="] or any(_letters(side) <= {*PARAMETERS, *ROW_COUNTS} for side in operands)
