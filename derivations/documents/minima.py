"""The Lagrangian's least value, as a side of a link. It is read as the Lagrangian, so a proof needs a second look."""

from __future__ import annotations

from derivations.documents.knowledge import Knowledge
from derivations.documents.rulings import Ruling, attempt
from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.latex.formulas import wording_of
from derivations.language.latex.ranges import comparison
from derivations.language.latex.syntax import Phrase
from derivations.language.trees import shapes
from derivations.proof.maps.links import restated
from derivations.transforms.lowering.convexity import require_convex
from derivations.transforms.lowering.to_qp import lowered

_NO_LAGRANGIAN = "a least value is checked only where it is of the whole Lagrangian of a minimum"


def has_written_minimum(knowledge: Knowledge, node: Phrase) -> bool:
    return any(node.start <= place < node.end for place in knowledge.setup.minima)


def has_minimum(knowledge: Knowledge, side: Phrase) -> bool:
    """Whether a min over the variables stands in it, or a name for one that has not been worked out."""
    setup = knowledge.setup
    if has_written_minimum(knowledge, side):
        return True
    is_named = setup.least_names and setup.least_names & knowledge.mentions(side)
    return bool(is_named and _variables_in(knowledge, side))


def doubt_of_minimum(knowledge: Knowledge, side: Phrase) -> Ruling | None:
    """None if this side is the least value of the Lagrangian, which is its value where its derivatives are 0."""
    setup = knowledge.setup
    is_whole = all(place == side.start for place in setup.minima if side.start <= place < side.end)
    is_minimised = setup.multipliers and (setup.multipliers.sign > 0) == (setup.multipliers.problem.sense == "minimize")
    is_named = side.start not in setup.minima
    is_right = is_whole and is_minimised and (is_named or _is_lagrangian(knowledge, side))
    if not is_right or not setup.multipliers:
        return Ruling("undecided", _NO_LAGRANGIAN)
    try:
        require_convex(lowered(restated(setup.multipliers.problem, given=knowledge.facts())))
    except DerivationError:
        return Ruling("undecided", "the problem was not shown to be convex, so zero derivatives need not give a min")
    return None


def doubt_of_link(knowledge: Knowledge, least: Phrase, sign: str, other: Phrase) -> Ruling | None:
    """None if `least sign other` holds with its min, given that it holds without."""
    if has_minimum(knowledge, other):
        return doubt_of_minimum(knowledge, other)
    if sign == "<=" and _is_lagrangian(knowledge, other):
        return None
    if _variables_in(knowledge, other) and not _is_at_optimum(knowledge, other):
        why = "a least value over the variables cannot depend on them; star them if their best values are meant"
        return Ruling("undecided", why)
    ground = [*knowledge.facts(), *knowledge.stationary()]
    if all(attempt(tree, ground) for tree in knowledge.read(comparison(least, sign, other)).trees):
        return None
    return Ruling("undecided", "it holds at an optimum, but was not shown for all multipliers")


def _variables(knowledge: Knowledge) -> set[str]:
    multipliers = knowledge.setup.multipliers
    return {*multipliers.problem.variables} if multipliers else set()


def _variables_in(knowledge: Knowledge, side: Phrase) -> set[str]:
    return shapes(*knowledge.read(side).trees).keys() & _variables(knowledge)


def _is_at_optimum(knowledge: Knowledge, side: Phrase) -> bool:
    """Whether each variable has a star or a hat, as in L(w*, b*, α)."""
    written = wording_of([side], knowledge.lexicon).names.mentions(side)
    marked = {knowledge.lexicon.meant(name) for name in written - _variables(knowledge)}
    return _variables_in(knowledge, side) <= marked - written


def _is_lagrangian(knowledge: Knowledge, side: Phrase) -> bool:
    (term,) = knowledge.read(side).trees
    return bool(attempt(t.Compare(term, "==", knowledge.lagrangian), knowledge.facts()))
