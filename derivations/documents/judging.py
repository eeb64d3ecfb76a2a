"""Whether a condition follows from what its role allows; if not, whether it is wrong, and what it should be."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from sympy import Integer, Rational

from derivations.documents.knowledge import Knowledge
from derivations.documents.restating import as_earlier_condition
from derivations.documents.rulings import Ruling, attempt, instance_of, refutation, shown, why_open
from derivations.language import terms as t
from derivations.language.printing import pretty
from derivations.language.sugar import HALF
from derivations.language.terms import Tree
from derivations.language.trees import shapes, subtrees
from derivations.proof.algebra.tidy import negated
from derivations.proof.algebra.writing import added
from derivations.proof.core.evaluator import NoValue
from derivations.proof.core.logic import TRUE
from derivations.proof.core.normal import formula
from derivations.proof.verdict import Obligation, Verdict

_SECONDS_A_REPAIR, _MOST_REPAIRS = 1.0, 3


class Ground(NamedTuple):
    """What a formula may follow from, and that in words, as in "it follows from ..."."""

    hypotheses: Sequence[Tree]
    words: str


class Tried(NamedTuple):
    """A `ruling`, or else a counterexample `found` that meets all `hypotheses`."""

    ruling: Ruling | None
    found: Obligation | None = None
    hypotheses: Sequence[Tree] = ()


def tried(knowledge: Knowledge, tree: Tree, ground: Ground, widest: Ground | None = None) -> Tried:
    """A counterexample also meets the `widest` hypotheses that a writer may have in mind, and the usual ones."""
    facts = knowledge.facts(tree)
    if formula(tree) == TRUE and attempt(tree, facts):
        return Tried(Ruling("proved", by_facts(tree, facts)))
    if verdict := attempt(tree, [*facts, *ground.hypotheses]):
        why = f"it follows from {ground.words}" if ground.hypotheses else by_facts(tree, facts)
        return Tried(Ruling("proved", why))
    usual = [each for each in knowledge.usual() if each not in facts]
    hypotheses = [*facts, *ground.hypotheses, *(widest.hypotheses if widest else ()), *usual]
    if not (found := _meeting(verdict, hypotheses, tree)):
        found = refutation(verdict := attempt(tree, hypotheses))
    if found:
        return Tried(None, found, hypotheses)
    if not verdict:
        return Tried(Ruling("undecided", why_open(verdict)))
    if widest and attempt(tree, [*facts, *ground.hypotheses, *widest.hypotheses]):
        return Tried(Ruling("undecided", f"it follows from {widest.words}, but was not derived from {ground.words}"))
    for each in list(usual):
        if attempt(tree, [other for other in hypotheses if other != each], _SECONDS_A_REPAIR):
            usual, hypotheses = ([other for other in both if other != each] for both in (usual, hypotheses))
    if asides := [each for each in usual if each in knowledge.setup.asides]:
        return Tried(Ruling("undecided", f"it holds only in the case that {' and '.join(map(pretty, asides))}"))
    return Tried(Ruling("undecided", needing(usual) if usual else why_open(verdict)))


def by_facts(tree: Tree, facts: Sequence[Tree]) -> str:
    """Why a formula holds that needs no more than these facts, and any case that it starts with."""
    match tree:
        case t.Or(args=(t.Not(args=(case,)), conclusion)):
            facts, tree = [*facts, case], conclusion
    needed = list(dict.fromkeys(facts))
    if not needed or attempt(tree, (), _SECONDS_A_REPAIR):
        return "it holds for all values"
    for each in list(needed):
        if attempt(tree, rest := [other for other in needed if other != each], _SECONDS_A_REPAIR):
            needed = rest
    return f"it follows from what is assumed: {' and '.join(map(pretty, needed))}"


def needing(conditions: Sequence[Tree]) -> str:
    flags = " ".join(f'given="{each}"' for each in conditions)
    return (
        f"it holds if {' and '.join(map(pretty, conditions))}, which is not stated; say so in the text, or add {flags}"
    )


def _meeting(verdict: Verdict, hypotheses: Sequence[Tree], tree: Tree) -> Obligation | None:
    found = refutation(verdict)
    instance = found and instance_of(found, [*hypotheses, tree])
    return found if instance and instance.confirms(hypotheses, tree) else None


def is_carried(knowledge: Knowledge, believed: Tree) -> bool:
    hypotheses = knowledge.believed()
    return hypotheses is not None and bool(attempt(believed, [*knowledge.facts(believed), *hypotheses]))


def carried(knowledge: Knowledge) -> Ruling:
    return Ruling("carried", f"it goes on from the slip in line {knowledge.setup.first_slip}")


def wrong(
    knowledge: Knowledge,
    tree: Tree,
    outcome: Tried,
    why: str,
    should_be: str | None,
    doubt: str = "",
    needs_problem: bool = True,
) -> Ruling:
    """Or undecided, if anything speaks against calling it so."""
    assert outcome.found is not None
    if doubt := knowledge.doubt(tree, needs_problem=needs_problem) or doubt:
        return Ruling("undecided", f"it does not hold for all values, but {doubt}")
    numbers = shown(outcome.found, knowledge.hidden_names)
    return as_earlier_condition(knowledge, tree) or Ruling("wrong", why, should_be or "", numbers)


def mended(tree: Tree, outcome: Tried) -> Tree | None:
    """The comparison with one sign or factor changed, if that makes it right."""
    return next(_repairs(tree, outcome.found, outcome.hypotheses), None) if outcome.found else None


def _repairs(tree: Tree, found: Obligation, hypotheses: Sequence[Tree]) -> Iterator[Tree]:
    instance = instance_of(found, [*hypotheses, tree])

    symbols = {node for each in (tree, *hypotheses) for node in subtrees(each) if not node.args}

    def holds(candidate: Tree) -> bool:
        has_labels = t.LABELS in symbols or t.LABELS not in subtrees(candidate)
        with suppress(NoValue):
            return instance is not None and has_labels and instance.holds(candidate)
        return False

    for candidate in islice(filter(holds, islice(_changed(tree), 200)), _MOST_REPAIRS):
        if attempt(candidate, hypotheses, _SECONDS_A_REPAIR):
            yield candidate


def _changed(tree: Tree) -> Iterator[Tree]:
    match tree:
        case t.Or(args=(t.Not() as premise, conclusion)):
            yield from (t.Or(premise, each) for each in _changed(conclusion))
        case t.Compare(left, op, right):
            yield from (t.Compare(left, op, each) for each in _varied(right, is_top=True) if right != 0)
            yield from (t.Compare(each, op, right) for each in _varied(left, is_top=False) if shapes(left))
            yield from [t.Compare(left, op.translate(str.maketrans("<>", "><")), right)] * (op != "==")


def _varied(term: Tree, is_top: bool) -> Iterator[Tree]:
    """With one summand negated, a fraction put in or left out, or a label put in."""
    if isinstance(term, t.Add) or is_top:
        parts = term.args if isinstance(term, t.Add) else (term,)
        for change in (negated, *(_halved, _doubled) * is_top):
            yield from (added([*parts[:k], change(part), *parts[k + 1 :]]) for k, part in enumerate(parts))
    if isinstance(term, t.Sum) and t.size_of(term.index) == "n":
        yield t.Sum(t.Mul(t.Item(t.LABELS, term.index), term.body), term.index)
    if isinstance(term, t.Add | t.Neg | t.Mul | t.Sum):
        for k, part in enumerate(term.args):
            yield from (term.func(*term.args[:k], each, *term.args[k + 1 :]) for each in _varied(part, is_top=False))


def _halved(term: Tree) -> Tree:
    return t.Neg(_halved(term.operand)) if isinstance(term, t.Neg) else t.Mul(HALF, term)


def _doubled(term: Tree) -> Tree:
    if isinstance(term, t.Neg):
        return t.Neg(_doubled(term.operand))
    is_half = isinstance(term, t.Mul) and t.fraction(term.args[0]) == Rational(1, 2)
    return (t.Mul(*term.args[1:]) if term.args[2:] else term.args[1]) if is_half else t.Mul(Integer(2), term)
