"""Conditions that hold for some rows only, such as those that speak of a support vector."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from derivations.documents.judging import Ground, mended, tried, wrong
from derivations.documents.knowledge import Knowledge
from derivations.documents.rulings import Ruling, attempt, refutation
from derivations.language import terms as t
from derivations.language.printing import pretty
from derivations.language.sugar import implies
from derivations.language.terms import Tree
from derivations.language.trees import conjuncts, free_indices, free_sizes, reindex, shapes, subtrees
from derivations.proof.algebra.signs import all_of
from derivations.proof.maps.links import restated

_SECONDS_A_CASE = 1.5


def is_short(tree: Tree, knowledge: Knowledge) -> bool:
    """Whether it only compares one name with numbers and parameters, as αᵢ = 0 and 0 < αᵢ < C do."""
    sides = [side for part in conjuncts(tree) if isinstance(part, t.Compare) for side in (part.left, part.right)]
    own = {side for side in sides if shapes(side).keys() & {*knowledge.lexicon.unknowns, "y"}}
    return len(own) == 1 and isinstance(own.pop(), t.Item | t.Vector | type(t.COUNT))


def signs_in(tree: Tree) -> set[str]:
    return {node.op for node in subtrees(tree) if isinstance(node, t.Compare)}


def may_be_of_some_rows(tree: Tree, knowledge: Knowledge) -> bool:
    """What ties a row's multiplier to other things, as complementary slackness does, is said of all rows."""
    if is_short(tree, knowledge):
        return bool(free_indices(tree)) and not signs_in(tree) <= {"<=", ">="}
    free = set(free_indices(tree))
    items = (node for node in _outside_sums(tree) if isinstance(node, t.Item) and free & {*free_indices(node)})
    return bool(free) and not any(item.family.name in knowledge.multiplier_names for item in items)


def _outside_sums(tree: Tree) -> Iterator[Tree]:
    yield tree
    if not isinstance(tree, t.Binder):
        yield from (node for part in tree.args for node in _outside_sums(part))


def for_some_rows(knowledge: Knowledge, tree: Tree, said: Sequence[Tree]) -> Ruling | None:
    """Proved under a case that is `said` beside it, or undecided, with a case under which it holds."""
    hypotheses = [*knowledge.facts(tree), *(knowledge.kkt() or ())]
    usual = [*hypotheses, *knowledge.usual()]

    def holds_in(case: Tree, ground: Sequence[Tree]) -> bool:
        case = _for_row_of(tree, case)
        is_proved = case == tree or attempt(implies(case, tree), ground, _SECONDS_A_CASE)
        return bool(is_proved and refutation(attempt(t.Not(case), usual)))

    for case in (each for each in said if each != tree):
        if holds_in(case, hypotheses):
            return Ruling("proved", f"it follows from the KKT conditions where {pretty(case)}, as the text has it")
    if is_short(tree, knowledge):
        return Ruling("undecided", "it holds for some rows, and not for all") if holds_in(tree, usual) else None
    for case in _cases(knowledge):
        if holds_in(case, usual):
            is_named = knowledge.hidden_names.isdisjoint(shapes(case))
            where = pretty(case) if is_named else "certain constraints have a positive multiplier"
            return Ruling("undecided", f"it holds only for some rows: those where {where}")
    return None


def wrong_in_case(knowledge: Knowledge, tree: Tree, said: Sequence[Tree]) -> Ruling | None:
    """An equation that fails in a case `said` beside it, and would hold there with one sign or factor changed."""
    if is_short(tree, knowledge) or signs_in(tree) != {"=="}:
        return None
    for case in (_for_row_of(tree, each) for each in said if is_short(each, knowledge)):
        outcome = tried(knowledge, claim := implies(case, tree), Ground(knowledge.kkt() or (), ""))
        if (right := mended(claim, outcome)) is not None:
            why = f"it does not follow from the KKT conditions where {pretty(case)}"
            return wrong(knowledge, tree, outcome, why, pretty(right))
    return None


def _for_row_of(tree: Tree, case: Tree) -> Tree:
    rows = [index for index, size in free_sizes(tree).items() if size == "n"]
    return reindex(case, {free_indices(case)[0]: rows[0]}) if len(free_indices(case)) == len(rows) == 1 else case


def with_classes_merged(knowledge: Knowledge, tree: Tree, line: int) -> None:
    """A constraint for each class may be restated as one for all rows, which the Lagrangian then has."""
    setup = knowledge.setup
    if setup.multipliers or not setup.primals or not isinstance(tree, t.Compare) or tree.op not in ("<=", ">="):
        return
    last, facts = setup.primals[-1], knowledge.facts(tree)
    all_ = list(last.problem.constraints.values())
    by_class = [each for each in all_ if isinstance(each, t.Or)]
    merged = [tree, *(each for each in all_ if each not in by_class)]
    if by_class and attempt(tree, [*facts, *all_]) and all(attempt(each, [*facts, *merged]) for each in by_class):
        setup.primals.append(last._replace(problem=restated(last.problem, constraints=merged), line=line))


def _cases(knowledge: Knowledge) -> Iterator[Tree]:
    """A multiplier is 0 or not; it is free, with that of its slack not 0 either; the row is of one class."""
    optimum = knowledge.optimum
    own = [each for each in (optimum.constraints if optimum else ()) if not each.is_equality and each.indices]
    active = {each: t.Compare(each.multiplier, ">" if each.factor > 0 else "<", t.ZERO) for each in own}
    slacks = {each: shapes(each.term).keys() for each in own if optimum and each.is_bound(optimum.problem.variables)}
    yield from active.values()
    for each in (each for each in own if each not in slacks):
        free = [active[each], *(active[bound] for bound, names in slacks.items() if names <= shapes(each.term).keys())]
        yield from [all_of(free)] * (len(free) > 1)
        yield t.Compare(each.multiplier, "==", t.ZERO)
        if knowledge.lexicon.shapes.get("y") and knowledge.lexicon.shapes["y"].symbol == t.LABELS:
            label = t.Item(t.LABELS, each.indices[0])
            yield from (all_of([*free, t.Compare(label, "==", sign)]) for sign in (t.ONE, -t.ONE))
