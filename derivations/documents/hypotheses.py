"""What a text assumes of its data and parameters: conditions, and the sets that names are in."""

from __future__ import annotations

from derivations.documents.chains import derivative_in
from derivations.documents.defining import naming_in
from derivations.documents.judging import by_facts
from derivations.documents.knowledge import Knowledge
from derivations.documents.rulings import Ruling, attempt
from derivations.documents.statements import Equations
from derivations.language import terms as t
from derivations.language.latex.formulas import wording_of
from derivations.language.latex.lexicon import Sentence
from derivations.language.latex.names import stem
from derivations.language.latex.ranges import sides
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import Refusal
from derivations.language.latex.variables import USUAL_VARIABLES
from derivations.language.trees import shapes


def hypothesis(knowledge: Knowledge, found: Equations, is_display: bool) -> tuple[bool, Ruling | None]:
    """Takes a set, or a condition on parameters. Says whether it was that, and gives its ruling, if it has one."""
    (operands, signs), wording = sides(found.node), wording_of([found.node], knowledge.lexicon)
    names = {knowledge.lexicon.meant(name) for name in wording.mentions(found.node)} - wording.names.letters
    is_set = signs == ["in"] or (signs == ["=="] and operands[1].matches("signed", "±"))
    if is_set and not _declared(knowledge, found, wording.names.mentions(operands[0]) - wording.names.letters):
        return True, None
    if signs == ["=="] and _lists_entries(*operands):
        return True, None
    if _is_claim(knowledge, found, names):
        return False, None
    if names & knowledge.lexicon.definitions.keys() or any(part.matches("SET", "∞") for part in found.node.walk()):
        return not is_display, None
    trees = knowledge.read(found.node, found.ranges).trees
    if not any(shapes(tree) or tree.has(t.COUNT) for tree in trees):
        return False, None
    if _is_identity(trees[0]):
        if attempt(trees[0], facts := knowledge.facts(*trees)):
            return True, Ruling("proved", by_facts(trees[0], facts))
        return True, Ruling("undecided", "it was not shown to be an identity; if it is assumed, solve it for one name")
    if not {*trees} <= {*knowledge.assumed} and not attempt(trees[0], [*knowledge.facts(*trees), *trees]):
        return True, Ruling("undecided", "it does not go with what is assumed so far, and is left aside")
    knowledge.assumed += trees
    return True, Ruling("stated", "a hypothesis")


def _is_identity(tree: t.Tree) -> bool:
    """An equation between two compound terms is a piece of algebra, which must not be taken on trust."""
    is_equation = isinstance(tree, t.Compare) and tree.op == "=="
    return is_equation and all(
        side.args and shapes(side) and not isinstance(side, t.Item) for side in (tree.left, tree.right)
    )


def _lists_entries(name: Phrase, listing: Phrase) -> bool:
    """As α = (α₁, …, αₙ)ᵀ does, which states nothing."""
    parts = listing.base.parts if listing.base.kind == "bracket" and name.base.kind == "NAME" else ()
    members = (each for part in parts if part.kind != "COMMA" for each in part.parts[:1])
    has_dots = any(part.kind == "through" for part in parts)
    return has_dots and all(each.base.matches("NAME", name.base.text) for each in members)


def _is_claim(knowledge: Knowledge, found: Equations, names: set[str]) -> bool:
    """Whether it defines a name, is derived, or speaks of the unknowns or the rows."""
    has_names = any(part.kind == "NAME" for part in sides(found.node)[0][-1].walk())
    if found.arrow or derivative_in(found.node) or (has_names and naming_in(knowledge, found.node)):
        return True
    is_usual = not knowledge.setup.primals and any(stem(name) in USUAL_VARIABLES for name in names)
    return is_usual or bool(names & {*knowledge.lexicon.unknowns, "x", "X", "y"})


def _may_bound(where: Phrase) -> bool:
    """Whether a set may say more than a size: an interval, a list of values, or ℝ with a mark."""
    is_real = where.base.matches("SET", "R") or where.base.matches("NAME", "R")
    return where.base.kind == "bracket" or (is_real and any(script.kind != "SUP" for script in where.scripts))


def _declared(knowledge: Knowledge, found: Equations, names: set[str]) -> bool:
    """Notes a set such as ℝᵖ. Returns whether it also states a condition."""
    try:
        trees = knowledge.read(found.node, found.ranges).trees
    except Refusal:
        if names & knowledge.lexicon.unknowns and _may_bound(sides(found.node)[0][-1]):
            raise
        if names != {"y"} or "y" not in knowledge.lexicon.shapes:
            return False
        trees = []  # the targets of a problem that is still to come
    if len(names) == 1 and not trees:
        knowledge.declare(names.pop(), Sentence(found.node, "given"))
    return bool(trees)
