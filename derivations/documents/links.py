"""The role of each link of a chain: a hypothesis, a definition, the Lagrangian, or a step that must follow."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from derivations.documents.chains import Chains, Placed, Thread, derivative_in
from derivations.documents.defining import Naming, adopt, lagrangian_ruling, naming, primal_of
from derivations.documents.hypotheses import hypothesis
from derivations.documents.knowledge import Knowledge, Stage
from derivations.documents.lagrangians import ForeignName
from derivations.documents.minima import doubt_of_link, doubt_of_minimum, has_minimum
from derivations.documents.results import (
    DEFINITION,
    DUAL_VALUE,
    early_dual_ruling,
    is_dual_function,
    is_dual_value,
    optimum_ruling,
    score_ruling,
)
from derivations.documents.rulings import Ruling, attempt
from derivations.documents.statements import Equations, Posing
from derivations.documents.surroundings import Surroundings
from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.latex.lexicon import Definition
from derivations.language.latex.ranges import comparison
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import Refusal
from derivations.language.trees import shapes, subtrees


class Joint(NamedTuple):
    """One link. It `is_head` if it starts its chain, and `is_last` if it ends it."""

    left: Phrase
    sign: str
    right: Phrase
    is_head: bool
    is_last: bool


class Linker:
    def __init__(self, around: Surroundings, knowledge: Knowledge, chains: Chains) -> None:
        self._around, self._knowledge, self._chains = around, knowledge, chains

    def ruling(self, placed: Placed, link: Joint) -> Ruling | None:
        knowledge, is_least = self._knowledge, partial(has_minimum, self._knowledge)
        found = self._naming(link)
        if found and found.name not in knowledge.lexicon.definitions and is_least(found.definition.body):
            doubt, ruling = doubt_of_minimum(knowledge, found.definition.body), self._ruling(placed, link)
            knowledge.setup.least_names.add(found.name)
            return doubt or ruling
        is_of_multipliers = found and found.listed and found.listed <= knowledge.multiplier_names
        if found and found.name == knowledge.setup.name and is_of_multipliers and is_least(link.right):
            return doubt_of_minimum(knowledge, link.right) or self._ruling(placed, link)  # L(α) = min L(w, α)
        turned = link.right, link.sign.translate(str.maketrans("<>", "><")), link.left
        least, sign, other = turned if not is_least(link.left) else (link.left, link.sign, link.right)
        if not is_least(least):
            return self._ruling(placed, link)
        if doubt := doubt_of_minimum(knowledge, least):
            self._chains.start(link.right)
            return doubt
        doubt, ruling = doubt_of_link(knowledge, least, sign, other), self._ruling(placed, link)
        return ruling if ruling and ruling.verdict not in ("proved", "stated") else doubt or ruling

    def _ruling(self, placed: Placed, link: Joint) -> Ruling | None:
        knowledge, chains = self._knowledge, self._chains
        thread = chains.start(link.left) if link.is_head or chains.thread is None else chains.thread
        is_alone = link.is_head and len(placed.equations.node.parts) == 3
        is_taken, ruling = hypothesis(knowledge, placed.equations, placed.is_display) if is_alone else (False, None)
        if not is_taken and (found := self._naming(link)):
            is_turned = link.is_head and found.definition.body is link.left
            own = link._replace(left=link.right, right=link.left) if is_turned else link
            ruling = self._definition(placed, found, own, thread)
        if is_taken or ruling:
            thread.last = link.right
            return ruling
        ruling = chains.link(placed, link.sign, link.right, is_alone)
        if link.sign == "==" and ruling:
            self._rewrite(thread, link.right)
        return ruling

    def term(self, placed: Placed) -> Ruling | None:
        """A term that is displayed alone starts a chain. The words before it may call it the Lagrangian."""
        knowledge, node = self._knowledge, placed.equations.node
        try:
            thread, names = self._chains.start(node), knowledge.mentions(node) - knowledge.lexicon.letters
        except Refusal:
            return None
        found = Naming("L", Definition((), None, node, is_of_unknowns=True), names, set())
        primal = primal_of(knowledge, found) if self._around.names_lagrangian(placed.excerpt) else None
        if not primal or not names >= {*primal.problem.variables}:
            return None
        name = replace(node, kind="NAME", text="L", parts=())
        return self._lagrangian(placed, found, primal, Joint(name, "==", node, True, True), thread)

    def _naming(self, link: Joint) -> Naming | None:
        if link.sign != "==" or derivative_in(link.left):
            return None
        if link.is_head and (found := naming(self._knowledge, link.left, link.right)):
            return found
        found = naming(self._knowledge, link.right, link.left)  # as in ... =: W(α)
        is_new = found and found.definition.parameters and found.name not in self._knowledge.lexicon.definitions
        return found if is_new else None

    def _rewrite(self, thread: Thread, term: Phrase) -> None:
        """In a problem, a name for the Lagrangian stands for the last term of its chain."""
        knowledge = self._knowledge
        if thread.name == knowledge.setup.name:
            knowledge.setup.rewritten = term
        elif thread.is_of_lagrangian and (earlier := knowledge.lexicon.definitions.get(thread.name)):
            with suppress(Refusal):
                if not {thread.name} & knowledge.mentions(term):
                    knowledge.define(thread.name, replace(earlier, body=term))

    def _definition(self, placed: Placed, found: Naming, link: Joint, thread: Thread) -> Ruling | None:
        """None if the name is defined already, so that this is a step."""
        knowledge, thread.name = self._knowledge, found.name
        if primal := primal_of(knowledge, found):
            return self._lagrangian(placed, found, primal, link, thread)
        earlier = knowledge.lexicon.definitions.get(found.name)
        if earlier and earlier.body != found.definition.body and self._is_restated(found, link):
            self._note_dropped(found)
            return None
        if ruling := optimum_ruling(knowledge, found):
            knowledge.define(found.name, found.definition)
            return ruling
        if not found.is_kernel and found.name not in (*knowledge.lexicon.shapes, "x"):
            self._define(found, link.left if link.is_head else link.right)
        thread.is_of_lagrangian |= knowledge.setup.name in found.names or bool(
            found.listed & knowledge.multiplier_names
        )
        if is_dual_function(knowledge, found):
            return self._dual_function(placed, found, link, thread)
        is_judged_later = self._around.users(found.name, placed.excerpt, link.right.end)
        return (None if is_judged_later else early_dual_ruling(knowledge, found)) or score_ruling(knowledge, found)

    def _note_dropped(self, found: Naming) -> None:
        """L(w, α) after L(w, b, α) may be that of the problem with no b, and so may the lines after it."""
        multipliers = self._knowledge.setup.multipliers
        if multipliers and found.name == self._knowledge.setup.name and found.listed & {*multipliers.problem.variables}:
            for name in {*multipliers.problem.variables} - found.listed - found.names:
                if not (shape := multipliers.problem.shapes[name]).axes:
                    self._knowledge.note_aside(t.Compare(shape.symbol, "==", t.ZERO))

    def _lagrangian(self, placed: Placed, found: Naming, primal: Stage, link: Joint, thread: Thread) -> Ruling:
        setup = self._knowledge.setup
        thread.is_of_lagrangian, thread.last, setup.head = True, link.right, link.left
        try:
            signs = self._around.signs(setup.place, placed.excerpt)
            ruling = lagrangian_ruling(self._knowledge, found, primal, signs, placed.line)
        except ForeignName as error:
            self._knowledge.start_anew()
            adopt(self._knowledge, found)
            return Ruling("undecided", f"{error}; from here on, this is taken as the Lagrangian of another problem")
        except (Refusal, DerivationError):
            setup.doubt = f"the Lagrangian in line {placed.line} is not settled"
            raise
        thread.anchor, thread.slip = link.left if ruling.is_mistaken else None, placed.line
        return ruling

    def _define(self, found: Naming, name: Phrase) -> None:
        """What has no parameters of its own must be readable at once."""
        knowledge, before = self._knowledge, self._knowledge.lexicon
        knowledge.define(found.name, found.definition)
        try:
            if found.is_like_lagrangian and not knowledge.setup.primals:
                adopt(knowledge, found)
            elif found.definition.parameters is None or (found.definition.is_of_unknowns and found.listed):
                knowledge.read(comparison(name, "==", name))
        except Refusal:
            knowledge.lexicon = before
            raise

    def _is_restated(self, found: Naming, link: Joint) -> bool:
        """A function may be defined anew, as a loss often is. The Lagrangian and a score may only be rewritten."""
        knowledge = self._knowledge
        if found.name == knowledge.setup.name:
            return found.definition.is_of_unknowns
        with suppress(Refusal, DerivationError):
            (tree,) = knowledge.read(comparison(link.left, "==", link.right)).trees
            is_plain = not any(isinstance(node, t.Cases | t.Max) for node in subtrees(tree))
            is_result = is_plain and shapes(tree).keys() & knowledge.multiplier_names
            is_number = all(part.kind in ("NUMBER", "signed") for part in link.right.walk())
            return bool(is_number or is_result or attempt(tree, knowledge.facts(tree), 1.0))
        return False

    def _dual_function(self, placed: Placed, found: Naming, link: Joint, thread: Thread) -> Ruling | None:
        """Where a later formula has it, it is judged there. Else it must be the Lagrangian's least value."""
        knowledge, thread.is_of_lagrangian = self._knowledge, True
        users = self._around.users(found.name, placed.excerpt, link.right.end)
        if not link.is_head or any(isinstance(each, Equations) for each in users):
            return DEFINITION
        if (link.is_last and any(isinstance(each, Posing) for each in users)) or knowledge.setup.head is None:
            return DEFINITION
        if is_dual_value(knowledge, found):
            return DUAL_VALUE
        thread.last = knowledge.setup.head
        return None
