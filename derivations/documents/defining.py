"""Definitions in a document, and the one that is checked: that of the Lagrangian."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from derivations.documents.knowledge import Knowledge, Stage
from derivations.documents.lagrangians import Multipliers, Priced, matched
from derivations.documents.restating import as_earlier_lagrangian
from derivations.documents.rulings import Ruling, attempt, refutation, shown, why_open
from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.latex.formulas import wording_of
from derivations.language.latex.lexicon import Definition
from derivations.language.latex.names import factors, stem
from derivations.language.latex.ranges import sides
from derivations.language.latex.references import KERNELS
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import Refusal
from derivations.language.latex.variables import PARAMETERS, USUAL_VARIABLES
from derivations.language.printing import pretty
from derivations.language.terms import Tree
from derivations.language.trees import shapes
from derivations.proof.core.normal import normal

_LAGRANGIANS = ("L", "Lambda", "Lagr", "Lag")
_NO_MULTIPLIERS = ("x", "X", "y", "n", "e", "T", "t", "phi", "Phi", *KERNELS)


class Naming(NamedTuple):
    """A formula that has the form of a definition. `names` are those in its body, and `listed` its parameters'."""

    name: str
    definition: Definition
    names: set[str]
    listed: set[str]

    @property
    def is_kernel(self) -> bool:
        return self.name in KERNELS and len(self.definition.parameters or ()) == 2

    @property
    def is_like_lagrangian(self) -> bool:
        """By its letters alone, for a text that leaves the problem out."""
        letters = set(map(stem, self.names))
        is_of_rows = "x" in letters and "x" not in self.listed and not self.definition.indices
        return stem(self.name) in _LAGRANGIANS and is_of_rows and bool(letters & {*USUAL_VARIABLES})


def naming_in(knowledge: Knowledge, node: Phrase) -> Naming | None:
    operands, signs = sides(node)
    with suppress(Refusal):
        return naming(knowledge, operands[0], operands[1]) if signs[:1] == ["=="] else None
    return None


def _parameters(bracket: Phrase) -> tuple[Phrase, ...]:
    """{ξᵢ} is ξ."""
    parts = (part for part in bracket.parts if part.kind not in ("COMMA", "SEMICOLON", "COLON"))
    return tuple(part.base.parts[0] if part.base.matches("bracket", "{}") else part for part in parts)


def naming(knowledge: Knowledge, left: Phrase, right: Phrase) -> Naming | None:
    """None unless `left` is a name that no problem has, with any indices and parameters."""
    lexicon, (head, *rest) = knowledge.lexicon, factors(left)
    if head.base.kind not in ("NAME", "WORD") or rest[1:] or (rest and not rest[0].matches("bracket", "()", "[]")):
        return None
    wording = wording_of([left, right], lexicon)
    reference, names = wording.names.reference(head), wording.mentions(right) - wording.names.letters
    parameters = _parameters(rest[0]) if rest else None
    is_call = all(factors(each)[0].base.kind == "NAME" and not factors(each)[2:] for each in parameters or ())
    name, meant = reference.name, lexicon.meant(reference.name)
    is_taken = name in (*lexicon.shapes, *lexicon.counts, *wording.names.letters, "x", "X", "y", "n") and not parameters
    listed = {lexicon.meant(each) for part in parameters or () for each in wording.names.mentions(part)}
    listed -= wording.names.letters
    is_own_function = meant in lexicon.definitions and parameters and not listed & lexicon.unknowns  # a loss L(y, f)
    is_other = meant != name and meant not in names and not is_own_function
    if reference.rest or not is_call or is_taken or name in lexicon.unknowns or is_other:
        return None
    is_of_unknowns = not reference.indices and "x" not in listed and (not listed or bool(listed & lexicon.unknowns))
    return Naming(name, Definition(reference.indices, parameters, right, is_of_unknowns), names, listed)


def primal_of(knowledge: Knowledge, found: Naming) -> Stage | None:
    """The problem whose Lagrangian this is meant to be, if it is meant to be one."""
    lexicon, is_usual = knowledge.lexicon, stem(found.name) in _LAGRANGIANS
    known = {*lexicon.shapes, *lexicon.definitions, *lexicon.counts, *_NO_MULTIPLIERS}
    new = {name for name in found.names if lexicon.meant(name) not in known}
    unused = {
        *(name for stage in knowledge.setup.duals for name in stage.problem.variables),
        *knowledge.multiplier_names,
    }
    new |= set() if knowledge.setup.name else found.names & unused
    is_meant = bool(new & found.listed or (is_usual and new - {*PARAMETERS[:1]}))
    stages = [each for each in knowledge.setup.primals if found.names & {*each.problem.variables}]
    has_entries = any(part.scripts and part.base.text in new for part in found.definition.body.walk())
    has_all = any(found.names >= {*each.problem.variables, "x"} for each in stages)
    is_meant = is_meant or (has_entries and has_all and not knowledge.setup.name)
    if not (found.definition.is_of_unknowns and is_meant and stages):
        return None
    return max(reversed(stages), key=lambda each: len(found.names & {*each.problem.variables}))


def lagrangian_ruling(
    knowledge: Knowledge, found: Naming, primal: Stage, signs: Sequence[Mapping[str, int]], line: int
) -> Ruling:
    """From here on its name stands for the right Lagrangian, under the writer's names.

    Of the `signs` that the multipliers may be meant to have, the first counts unless only another makes it right.
    """
    setup, built = knowledge.setup, knowledge.read(found.definition.body)
    (term,), problem = built.trees, primal.problem
    names = shapes(term).keys() - {name for stage in setup.primals for name in stage.problem.shapes}
    if mismatch := knowledge.other_map(built.maps):
        raise DerivationError(mismatch)
    readings = [matched(problem, term, names, each) for each in signs]
    fits = (each for each in readings if normal(term) == normal(each.lagrangian(_needed(each))))
    multipliers = next(fits, readings[0])
    right = multipliers.lagrangian(_needed(multipliers))
    setup.multipliers, setup.name, setup.zeroed = multipliers, found.name, {}
    setup.rewritten, setup.has_begun = None, False
    knowledge.learn(built, [term], list(names))
    knowledge.define(found.name, Definition((), found.definition.parameters, found.definition.body, True, right))
    same = t.Compare(term, "==", right)
    if verdict := attempt(same, knowledge.facts()):
        return Ruling("proved", f"it is the Lagrangian of the problem in line {primal.line}")
    culprit = refutation(attempt(same, [*knowledge.facts(), *knowledge.usual(), *multipliers.signs]))
    if not culprit or setup.doubt:
        setup.doubt = f"the Lagrangian in line {line} is undecided"
        return Ruling("undecided", why_open(verdict) if not culprit else f"it is not the Lagrangian, but {setup.doubt}")
    if ruling := as_earlier_lagrangian(knowledge, term, multipliers):
        return ruling
    setup.believed_lagrangian = term
    why = f"it is not the Lagrangian of the problem in line {primal.line}{_signs(multipliers)}"
    return Ruling("wrong", why, pretty(right), shown(culprit, knowledge.hidden_names))


def adopt(knowledge: Knowledge, found: Naming) -> None:
    """A Lagrangian with no problem before it is taken as it stands, so that its derivatives can be checked."""
    built = knowledge.read(found.definition.body)
    data = (*_NO_MULTIPLIERS, "C", "nu", "epsilon")
    knowledge.learn(built, built.trees, [*found.listed, *(name for name in shapes(*built.trees) if name not in data)])
    knowledge.define(found.name, replace(found.definition, is_of_unknowns=True, tree=built.trees[0]))
    knowledge.setup.name = found.name


def _needed(multipliers: Multipliers) -> list[Priced]:
    variables = multipliers.problem.variables
    return [each for each in multipliers.constraints if each.is_written or not each.is_bound(variables)]


def _signs(multipliers: Multipliers) -> str:
    own: list[Tree] = [
        sign for sign in multipliers.signs if shapes(sign).keys() & {each.name for each in multipliers.written}
    ]
    return f", with {' and '.join(map(pretty, own))}" if own else ""
