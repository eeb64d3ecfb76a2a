"""Goes through a document's mathematics in order, and gives each statement its role."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from derivations.documents.chains import Chains, Placed, Premises, derivative_in
from derivations.documents.defining import Naming, lagrangian_ruling, naming, primal_of
from derivations.documents.knowledge import Knowledge
from derivations.documents.problems import problem_ruling, saddle_ruling
from derivations.documents.rulings import Ruling, attempt
from derivations.documents.statements import Equations, Posed, Saddle, Stating, statements
from derivations.documents.surroundings import Surroundings
from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.latex.formulas import wording_of
from derivations.language.latex.lexicon import ANY_POINT, Sentence
from derivations.language.latex.names import stem
from derivations.language.latex.ranges import comparison, sides
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import Located, Refusal
from derivations.language.latex.variables import USUAL_VARIABLES
from derivations.language.naming import Hand, written_in
from derivations.language.terms import Tree
from derivations.language.trees import shapes, subtrees
from derivations.proof.core.polynomial import TooLarge

FAULT = "svmnum has a fault here"
_STATES = re.compile(r"[=≤≥<>]|\\(le|ge|min|max)")
_CLAIMS = re.compile(r"\\(sum|partial|nabla|min|max)|[∑∂∇]")


class Ruled(NamedTuple):
    """A ruling on the text from `start` to `end` in an `excerpt`. It counts as of the line of `at`."""

    excerpt: int
    start: int
    end: int
    at: int
    ruling: Ruling
    refusal: Refusal | None = None


class Checker:
    """`line` gives the line of a place in the text."""

    def __init__(
        self, around: Surroundings, knowledge: Knowledge, over: Sequence[str], line: Callable[[int], int]
    ) -> None:
        self._around, self._knowledge, self._over, self._line = around, knowledge, over, line
        self._chains = Chains(knowledge)
        self._taken: set[int] = set()  # the excerpts that hold constraints of an earlier problem
        self._place = self._problem_place = 0

    def excerpt(self, place: int) -> Iterator[Ruled]:
        self._place, knowledge = place, self._knowledge
        if place in self._taken:
            return
        for each in (found := self._statements()):
            result = []
            hand = knowledge.hand or Hand(subscripts=True)
            with written_in(hand._replace(letters={**hand.letters, ANY_POINT: "x"})):
                for ruled in self._statement(each, found):
                    if ruled.ruling.verdict == "wrong" and not knowledge.setup.first_slip:
                        knowledge.setup.first_slip = self._line(ruled.at)
                    result.append(ruled)
            yield from result

    @property
    def _is_display(self) -> bool:
        return self._around.excerpts[self._place].is_display

    def _statements(self) -> list[Stating]:
        knowledge, around = self._knowledge, self._around
        try:
            run = around.aimed(self._place)
        except Refusal as refusal:
            return [refusal]
        letters = {token.text for entry in run for token in entry if token.kind == "NAME"}
        has_lagrangian = any(
            stem(name) in map(stem, letters) for name in (knowledge.setup.name, *knowledge.multiplier_names) if name
        )
        is_inner = has_lagrangian and not any(entry[0].kind == "ST" for entry in run)
        variables = knowledge.setup.multipliers.problem.variables if is_inner and knowledge.setup.multipliers else ()
        return statements(run, knowledge.lexicon, {stem(name) for name in variables})

    def _statement(self, found: Stating, siblings: Sequence[Stating]) -> Iterator[Ruled]:
        if isinstance(found, Refusal):
            yield from self._unread(found)
        elif isinstance(found, Equations):
            yield from self._equations(found, siblings)
        elif isinstance(found, Saddle):
            yield from self._guarded(found, found.start, lambda: saddle_ruling(self._knowledge, found))
        else:
            yield from self._problem(found, is_last=found is siblings[-1])

    def _guarded(self, span: Located, at: int, rule: Callable[[], Ruling | None]) -> Iterator[Ruled]:
        refusal = None
        try:
            ruling = rule()
        except Refusal as error:
            refusal, ruling = error, Ruling("unread", str(error))
        except (DerivationError, TooLarge) as error:
            ruling = Ruling("undecided", str(error).partition("\n")[0].rstrip(":"))
        except RecursionError:
            ruling = Ruling("unread", "it is nested too deep")
        except Exception as error:  # one formula must not cost the verdicts of a whole class
            ruling = Ruling("undecided", f"{FAULT} ({type(error).__name__}); please report it with this formula")
            self._knowledge.setup.doubt = f"line {self._line(at)} is not settled"
        self._chains.premises.is_unread |= ruling is not None and ruling.verdict == "unread"
        if ruling and (refusal is None or self._matters(span)):
            yield Ruled(self._place, span.start, span.end, at, ruling, refusal)

    def _matters(self, span: Located) -> bool:
        """Whether what cannot be read should be reported. Running text is full of symbols and sets."""
        text = self._around.text[span.start : span.end]
        names = {stem(name) for name in self._knowledge.multiplier_names}
        has_unknown = any(re.search(rf"\\{name}\b|\\{name}_|(?<![a-zA-Z]){name}_", text) for name in names)
        is_set = re.search(r"^\s*(\\left)?\\\{|=\s*(\\left)?\\\{", text)
        return self._is_display or bool(_STATES.search(text) and (_CLAIMS.search(text) or has_unknown) and not is_set)

    def _unread(self, refusal: Refusal) -> Iterator[Ruled]:
        excerpt, knowledge = self._around.excerpts[self._place], self._knowledge
        text = self._around.text[excerpt.start : excerpt.end]
        self._chains.thread, self._chains.premises = None, Premises(is_unread=True)
        if self._matters(excerpt):
            if re.search(r"\\(arg)?(min|max)(\\limits)?_|imi[sz]e", text) and not self._around.equations(self._place):
                knowledge.setup.doubt = (
                    f"line {self._line(refusal.start)}, which may state another problem, is not read"
                )
            start = self._around.text.rfind("\n", excerpt.start, refusal.start) + 1 or excerpt.start
            end = self._around.text.find("\n", refusal.end, excerpt.end)
            yield Ruled(
                self._place,
                start,
                excerpt.end if end < 0 else end,
                refusal.start,
                Ruling("unread", str(refusal)),
                refusal,
            )

    def _problem(self, posed: Posed, is_last: bool) -> Iterator[Ruled]:
        knowledge, setup = self._knowledge, self._knowledge.setup
        if is_last:
            letters = {token.text for token in posed.tokens if token.kind == "NAME"}
            has_own = any(token.kind == "ST" for token in posed.tokens)
            posed, taken = self._around.with_constraints(
                posed, self._place, lambda *more: self._is_constraint(letters, has_own, *more)
            )
            self._taken.update(taken)
        if not self._is_display and not any(each.kind in ("ST", "OPEN", "FRAC") for each in posed.tokens[6:]):
            return  # a mention, such as max W
        self._look_ahead(max([self._place, *self._taken]), {token.text for token in posed.tokens}, is_problem=True)
        line, self._chains.thread = self._line(posed.start), None
        for ruled in self._guarded(posed, posed.start, lambda: problem_ruling(knowledge, posed, self._over, line)):
            if ruled.ruling.verdict == "unread":
                setup.doubt = f"the problem in line {line} is not read"
            self._problem_place = self._problem_place if knowledge.setup is setup else self._place + 1
            yield ruled._replace(start=min(token.start for token in posed.tokens))

    def _is_constraint(self, letters: set[str], has_own: bool, place: int, is_announced: bool, goes_on: bool) -> bool:
        """Whether an excerpt goes on a problem that has these letters."""
        found, excerpt = self._around.plain(place), self._around.excerpts[place]
        nodes = [each.node for each in found if isinstance(each, Equations) and not (each.arrow or each.goes_on)]
        if len(nodes) < len(found) or any(map(derivative_in, nodes)):
            return False
        if not nodes:  # only a range
            return goes_on or has_own
        signs = {sign for node in nodes for sign in sides(node)[1]}
        own = {part.text for node in nodes for part in node.walk() if part.kind == "NAME"} - {*"ijknmNlxy", "ell"}
        is_function = any(found and found.definition.parameters for found in map(self._naming, nodes))
        if not signs or not own & letters or is_function or any(node.kind != "comparison" for node in nodes):
            return False
        is_brief = len(excerpt.before.split()) <= 3 and not re.search(r"\w{3}\.", excerpt.before)
        if is_announced:
            return not goes_on or (is_brief and signs <= {"<=", ">=", "==", "in"})
        is_bound = bool(signs & {"<=", ">="}) and not signs & {"<", ">", "!="}
        is_dual = bool(letters & {stem(name) for name in self._knowledge.multiplier_names})
        is_own = own <= letters | {"C"} or not has_own
        return is_own and (
            (is_bound and (is_brief or not has_own)) or (goes_on and is_brief and is_dual and own <= letters)
        )

    def _naming(self, node: Phrase) -> Naming | None:
        operands, signs = sides(node)
        with suppress(Refusal):
            return naming(self._knowledge, operands[0], operands[1]) if signs[:1] == ["=="] else None
        return None

    def _look_ahead(self, place: int, letters: set[str], is_problem: bool) -> None:
        """What a "where" after a formula says of its names holds for it already."""
        for later in self._around.following(place):
            for each in self._around.equations(later):
                found = self._naming(each.node)
                if found and stem(found.name) in map(stem, letters) and not found.is_kernel:
                    is_clear = (
                        found.definition.parameters or stem(found.name)[0].isupper() or (is_problem and found.names)
                    )
                    is_new = found.name not in self._knowledge.lexicon.definitions
                    if is_clear and is_new and found.names and not primal_of(self._knowledge, found):
                        self._knowledge.define(found.name, found.definition, self._line(each.start))
                elif is_problem and not self._around.excerpts[later].is_display:
                    with suppress(Refusal, DerivationError):
                        self._hypothesis(each)

    def _equations(self, found: Equations, siblings: Sequence[Stating]) -> Iterator[Ruled]:
        chains, (operands, signs) = self._chains, sides(found.node)
        if found.arrow:
            chains.premises.is_used = True
        elif not found.goes_on and signs and (found.is_first or (found.words and chains.premises.is_used)):
            chains.premises = Premises()
        own = [each for each in siblings if isinstance(each, Equations) and each.row == found.row and each.words]
        placed = Placed(found, self._line(found.start), self._is_display, [*own, *self._around.beside(self._place)])
        is_logic = found.node.kind in ("disjunction", "conjunction") and any(
            part.kind == "comparison" for part in found.node.parts
        )
        is_bounds = len(signs) == 2 and "==" not in signs and operands[1].base.kind == "NAME" and not found.goes_on
        if "in" in signs or is_logic or is_bounds:
            yield from self._guarded(found, found.start, lambda: self._alone(placed))
        elif signs:
            yield from self._links(placed, [*map(_finite, operands)], signs)
        elif self._is_display:
            with suppress(Refusal):
                chains.start(found.node)

    def _alone(self, placed: Placed) -> Ruling | None:
        is_over, ruling = self._hypothesis(placed.equations)
        return ruling if is_over else self._chains.condition(placed, placed.equations.node)

    def _links(self, placed: Placed, operands: list[Phrase], signs: list[str]) -> Iterator[Ruled]:
        found, chains = placed.equations, self._chains
        if found.goes_on and chains.thread is None:
            found, operands, signs = replace(found, goes_on=False), operands[1:], signs[1:]
            if self._is_display:
                why = "what stands before its first sign is not read"
                yield Ruled(self._place, found.start, operands[0].end, found.start, Ruling("undecided", why))
        letters = {part.text for part in found.node.walk() if part.kind == "NAME"}
        self._look_ahead(
            self._place,
            letters - {operands[0].base.text, operands[0].parts[0].base.text if operands[0].parts else ""},
            is_problem=False,
        )
        for place, (sign, right) in enumerate(zip(signs, operands[1:], strict=True)):
            is_head = not (place or found.goes_on)
            left = operands[0] if is_head or chains.thread is None else chains.thread.last
            span = replace(right, start=left.start if is_head else found.node.parts[-2 * (len(signs) - place)].start)
            own = replace(placed, line=self._line(right.start))

            def rule(
                own: Placed = own, left: Phrase = left, sign: str = sign, right: Phrase = right, is_head: bool = is_head
            ) -> Ruling | None:
                return self._link(own, left, sign, right, is_head, len(signs) == 1)

            yield from self._guarded(span, right.start, rule)

    def _link(
        self, placed: Placed, left: Phrase, sign: str, right: Phrase, is_head: bool, is_only: bool
    ) -> Ruling | None:
        knowledge, chains = self._knowledge, self._chains
        if is_head or chains.thread is None:
            chains.thread = None
            chains.start(left)
        assert chains.thread is not None
        if is_head and is_only and (said := self._hypothesis(placed.equations))[0]:
            chains.thread.last = right
            return said[1]
        found = naming(knowledge, left, right) if is_head and sign == "==" else None
        if found is None and sign == "==" and not is_head and not derivative_in(left):
            found = naming(knowledge, right, left)  # as in ... =: W(α)
            found = (
                found
                if found and found.definition.parameters and found.name not in knowledge.lexicon.definitions
                else None
            )
        if found and (ruling := self._definition(placed, found, left, right)):
            chains.thread.last = right
            return ruling
        return chains.link(placed, sign, right, is_alone=is_head and is_only)

    def _definition(self, placed: Placed, found: Naming, left: Phrase, right: Phrase) -> Ruling | None:
        """None if the name is defined already, so that this is a link."""
        knowledge, thread = self._knowledge, self._chains.thread
        assert thread is not None
        if primal := primal_of(knowledge, found):
            thread.is_of_lagrangian, thread.last = True, right
            try:
                ruling = lagrangian_ruling(knowledge, found, primal, self._signs(), placed.line)
            except (Refusal, DerivationError):
                knowledge.setup.doubt = f"the Lagrangian in line {placed.line} is not settled"
                raise
            thread.anchor, thread.slip = left if ruling.is_mistaken else None, placed.line
            return ruling
        earlier = knowledge.lexicon.definitions.get(found.name)
        if earlier and earlier.body != found.definition.body and self._is_restated(placed, found, left, right):
            return None
        if not found.is_kernel and found.name not in (*knowledge.lexicon.shapes, "x"):
            before = knowledge.lexicon
            knowledge.define(found.name, found.definition, placed.line)
            try:
                self._require_readable(found, left, right)
            except Refusal:
                knowledge.lexicon = before
                raise
        thread.is_of_lagrangian |= knowledge.setup.name in found.names or bool(
            found.listed & knowledge.multiplier_names
        )
        return self._never_used(placed, found) or Ruling("stated", "a definition")

    def _require_readable(self, found: Naming, left: Phrase, right: Phrase) -> None:
        if found.definition.parameters is None or (found.definition.is_of_unknowns and found.listed):
            name = left if found.definition.body is right else right
            self._knowledge.read(comparison(name, "==", name))

    def _is_restated(self, placed: Placed, found: Naming, left: Phrase, right: Phrase) -> bool:
        """A function may be defined anew, as a loss often is. The Lagrangian and a score may only be rewritten."""
        knowledge = self._knowledge
        if found.name == knowledge.setup.name:
            return found.definition.is_of_unknowns
        with suppress(Refusal, DerivationError):
            (tree,) = knowledge.read(comparison(left, "==", right)).trees
            is_plain = not any(isinstance(node, t.Cases | t.Max) for node in subtrees(tree))
            is_number = right.kind == "NUMBER" or (
                right.matches("signed", "-", "+") and right.parts[0].kind == "NUMBER"
            )
            return (
                is_number
                or (is_plain and bool(shapes(tree).keys() & knowledge.multiplier_names))
                or bool(attempt(tree, knowledge.facts(tree), 1.0))
            )
        return False

    def _never_used(self, placed: Placed, found: Naming) -> Ruling | None:
        """A function of the multipliers is checked where a problem has it. If none does, it must not pass unseen."""
        knowledge, around = self._knowledge, self._around
        is_of_multipliers = found.listed and found.listed <= knowledge.multiplier_names and knowledge.setup.name
        later = (each for place in range(self._place, len(around.excerpts)) for each in around.plain(place))
        if not is_of_multipliers or found.definition.indices or any(isinstance(each, Posed) for each in later):
            return None
        (term,), right = (
            knowledge.read(found.definition.body).trees,
            knowledge.lexicon.definitions[knowledge.setup.name].tree,
        )
        if attempt(
            t.Or(t.Compare(term, "==", right), t.Compare(t.Neg(term), "==", right)),
            [*knowledge.facts(), *knowledge.stationary()],
        ):
            return Ruling("stated", "a definition, of the dual's objective")
        return Ruling("undecided", "no problem uses it, and it was not shown to be the objective of the dual")

    def _signs(self) -> dict[str, int]:
        """A multiplier is not negative, unless the first that the text says of its sign is that it is."""
        signs: dict[str, int] = {}
        for _, name, way in self._around.signs(self._problem_place):
            signs.setdefault(name, 1 if way == ">" else -1)
        return signs

    def _hypothesis(self, found: Equations) -> tuple[bool, Ruling | None]:
        """Takes a set, or a condition on parameters. Says whether it was that, and gives its ruling, if it has one."""
        knowledge, (operands, signs) = self._knowledge, sides(found.node)
        wording = wording_of([found.node], knowledge.lexicon)
        names = {knowledge.lexicon.meant(name) for name in wording.mentions(found.node)} - wording.names.letters
        is_set = signs == ["in"] or (signs == ["=="] and operands[1].matches("signed", "±"))
        if is_set and not self._declared(found, wording.names.mentions(operands[0]) - wording.names.letters):
            return True, None
        is_named = self._naming(found.node) and any(part.kind == "NAME" for part in operands[1].walk())
        is_usual = not knowledge.setup.primals and any(stem(name) in USUAL_VARIABLES for name in names)
        if (
            is_named
            or is_usual
            or found.arrow
            or derivative_in(found.node)
            or names & {*knowledge.lexicon.unknowns, "x", "X", "y"}
        ):
            return False, None
        if names & knowledge.lexicon.definitions.keys() or any(part.matches("SET", "∞") for part in found.node.walk()):
            return not self._is_display, None
        trees: list[Tree] = knowledge.read(found.node, found.ranges).trees
        if not any(shapes(tree) for tree in trees) and not any(tree.has(t.COUNT) for tree in trees):
            return False, None
        together = [*knowledge.facts(*trees), *trees]
        if not all(tree in knowledge.assumed for tree in trees) and not attempt(trees[0], together):
            return True, Ruling("undecided", "it does not go with what is assumed so far, and is left aside")
        knowledge.assumed += trees
        return True, Ruling("stated", "a hypothesis")

    def _declared(self, found: Equations, names: set[str]) -> bool:
        """Notes a set such as ℝᵖ. Returns whether it also states a condition."""
        knowledge = self._knowledge
        try:
            trees = knowledge.read(found.node, found.ranges).trees
        except Refusal:
            if names != {"y"} or "y" not in knowledge.lexicon.shapes:
                return False
            trees = []  # the targets of a problem that is still to come
        if len(names) == 1 and not trees:
            knowledge.declare(names.pop(), Sentence(found.node, "given"))
        return bool(trees)


def _finite(operand: Phrase) -> Phrase:
    """The first of two cases, where the other is -∞: the dual function, where it is of any use."""
    rows = [place for place, part in enumerate(operand.parts) if part.kind == "NEXT"]
    is_infinite = len(rows) == 1 and any(part.matches("SET", "∞") for part in operand.parts[rows[0] + 1].walk())
    return operand.parts[0] if operand.matches("bracket", "cases") and is_infinite else operand
