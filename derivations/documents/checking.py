"""Goes through a document's mathematics in order, and gives each statement its role."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from derivations.documents.chains import Chains, Placed, Premises
from derivations.documents.constraints import Sequel
from derivations.documents.defining import naming_in, primal_of
from derivations.documents.hypotheses import hypothesis
from derivations.documents.knowledge import Knowledge
from derivations.documents.links import Joint, Linker
from derivations.documents.minima import has_written_minimum
from derivations.documents.problems import problem_ruling
from derivations.documents.rulings import Ruling
from derivations.documents.saddles import saddle_ruling
from derivations.documents.statements import Equations, Posing, Saddle, Stating, statements, without_minima
from derivations.documents.surroundings import Surroundings
from derivations.errors import DerivationError
from derivations.language.latex.names import factors, stem
from derivations.language.latex.ranges import sides
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import Located, Refusal
from derivations.language.naming import written_in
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
        self._linker = Linker(around, knowledge, self._chains)
        self._taken: set[int] = set()  # the excerpts that hold constraints of an earlier problem
        self._place = 0

    def excerpt(self, place: int) -> Iterator[Ruled]:
        self._place, knowledge = place, self._knowledge
        if place in self._taken:
            return
        for each in (found := self._statements()):
            result = list[Ruled]()
            with written_in(knowledge.handwriting):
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
        try:
            run, minima = without_minima(run, {stem(name) for name in variables})
            knowledge.setup.minima |= minima
            return statements(run, knowledge.lexicon)
        except Refusal as refusal:
            return [refusal]

    def _statement(self, found: Stating, siblings: Sequence[Stating]) -> Iterator[Ruled]:
        if isinstance(found, Refusal):
            yield from self._unread(found)
        elif isinstance(found, Equations):
            yield from self._equations(found, siblings)
        elif isinstance(found, Saddle):
            line, self._chains.thread = self._line(found.start), None
            signed = self._around.signs(self._knowledge.setup.place, self._place)[0].keys()
            yield from self._guarded(found, found.start, lambda: saddle_ruling(self._knowledge, found, signed, line))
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

    def _problem(self, posed: Posing, is_last: bool) -> Iterator[Ruled]:
        knowledge, setup = self._knowledge, self._knowledge.setup
        if is_last:
            sequel = Sequel(self._around, knowledge, posed)
            posed, taken = self._around.with_constraints(posed, self._place, sequel.is_constraint)
            self._taken.update(taken)
            posed.lacks |= sequel.may_be_far_constraint(max([self._place, *taken]) + 1)
        posed = replace(posed, has_no_value=self._around.is_argument(posed))
        if not self._is_display and not any(each.kind in ("ST", "OPEN", "FRAC") for each in posed.tokens[6:]):
            return  # a mention, such as max W
        self._look_ahead(max([self._place, *self._taken]), {token.text for token in posed.tokens}, is_problem=True)
        line, self._chains.thread = self._line(posed.start), None
        for ruled in self._guarded(posed, posed.start, lambda: problem_ruling(knowledge, posed, self._over, line)):
            if ruled.ruling.verdict == "unread":
                setup.doubt = f"the problem in line {line} is not read"
            knowledge.setup.place = setup.place if knowledge.setup is setup else self._place + 1
            yield ruled._replace(start=min(token.start for token in posed.tokens))

    def _look_ahead(self, place: int, letters: set[str], is_problem: bool) -> None:
        """What a "where" after a formula says of its names holds for it already."""
        for later in self._around.following(place):
            for each in self._around.equations(later):
                found = naming_in(self._knowledge, each.node)
                if found and stem(found.name) in map(stem, letters) and not found.is_kernel:
                    is_function = found.definition.parameters or stem(found.name) in ("f", "g", "h")
                    is_clear = is_function or found.name[0].isupper() or is_problem
                    is_new = found.name not in self._knowledge.lexicon.definitions
                    if is_clear and is_new and found.names and not primal_of(self._knowledge, found):
                        self._knowledge.define(found.name, found.definition)
                elif is_problem and not self._around.excerpts[later].is_display:
                    with suppress(Refusal, DerivationError):
                        hypothesis(self._knowledge, each, is_display=False)

    def _equations(self, found: Equations, siblings: Sequence[Stating]) -> Iterator[Ruled]:
        chains, signs = self._chains, sides(found.node)[1]
        others = [each for each in siblings if isinstance(each, Equations)]
        is_whole = _is_one_condition(found)
        if found.arrow:
            chains.premises.is_used = True
        elif (signs or is_whole) and _starts_thought(found, chains.premises):
            chains.premises = Premises()
        placed = self._placed(found, others)
        # What stands beside a link of a chain is a reason for it, and the next row goes on from the link.
        goes_further = next((each.goes_on for each in others if each.row > found.row), False)
        kept = chains.thread if goes_further and not (found.is_first or found.arrow) else None
        if is_whole:
            yield from self._guarded(found, found.start, lambda: self._alone(placed))
        elif signs:
            yield from self._links(placed, goes_further)
        elif self._is_display and found.is_first:
            yield from self._guarded(found, found.start, lambda: self._linker.term(placed))
        if kept and (found.words or kept.length > 1 or kept.is_of_lagrangian):
            chains.thread = kept

    def _placed(self, found: Equations, others: Sequence[Equations]) -> Placed:
        around, place = self._around, self._place
        before, after = around.beside(place)
        beside = [*(each for each in others if each.row == found.row and each.words), *after]
        doubts = around.is_qualified(place), around.has_numbers(place)
        return Placed(found, place, self._line(found.start), self._is_display, before, beside, *doubts)

    def _alone(self, placed: Placed) -> Ruling | None:
        if has_written_minimum(self._knowledge, placed.equations.node):
            return Ruling("undecided", "a least value is checked only as one side of = or ≤")
        is_taken, ruling = hypothesis(self._knowledge, placed.equations, placed.is_display)
        return ruling if is_taken else self._chains.condition(placed, placed.equations.node)

    def _links(self, placed: Placed, goes_further: bool) -> Iterator[Ruled]:
        found, chains = placed.equations, self._chains
        operands, signs = [_finite(each)[0] for each in found.node.parts[::2]], found.node.parts[1::2]
        if found.goes_on and chains.thread is None:
            found, operands, signs = replace(found, goes_on=False), operands[1:], signs[1:]
            if self._is_display or self._matters(found):
                why = "what stands before its first sign is not read"
                yield Ruled(self._place, found.start, operands[0].end, found.start, Ruling("undecided", why))
        letters = {part.text for part in found.node.walk() if part.kind == "NAME"}
        self._look_ahead(self._place, letters - {factors(operands[0])[0].base.text}, is_problem=False)
        for place, (sign, right) in enumerate(zip(signs, operands[1:], strict=True)):
            is_head = not (place or found.goes_on)
            left = operands[place] if is_head or chains.thread is None else chains.thread.last
            link = Joint(left, sign.text, right, is_head, place == len(signs) - 1 and not goes_further)
            rule = partial(self._linker.ruling, replace(placed, line=self._line(right.start)), link)
            yield from self._guarded(replace(right, start=(left if is_head else sign).start), right.start, rule)
        if chains.thread and (domain := _finite(found.node.parts[-1])[1]):
            self._knowledge.setup.domains[chains.thread.name] = domain


def _is_one_condition(found: Equations) -> bool:
    """A set, two bounds or logic, which is no chain of links."""
    operands, signs = sides(found.node)
    is_logic = found.node.kind in ("disjunction", "conjunction") and any(sides(each)[1] for each in found.node.parts)
    is_bounds = len(signs) == 2 and "==" not in signs and operands[1].base.kind == "NAME" and not found.goes_on
    return "in" in signs or is_logic or is_bounds


def _starts_thought(found: Equations, premises: Premises) -> bool:
    return not found.goes_on and (found.is_first or (found.words and premises.is_used))


def _finite(operand: Phrase) -> tuple[Phrase, Sequence[Phrase]]:
    """The first of two cases, where the other is -∞, and its conditions: the dual function, and its domain."""
    rows = [place for place, part in enumerate(operand.parts) if part.kind == "NEXT"]
    is_infinite = len(rows) == 1 and any(part.matches("SET", "∞") for part in operand.parts[rows[0] + 1].walk())
    if operand.matches("bracket", "cases") and is_infinite:
        return operand.parts[0], [part for part in operand.parts[1 : rows[0]] if part.parts]
    return operand, ()
