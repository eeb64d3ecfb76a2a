"""The excerpts of a document, and what one of them needs to know of those around it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, takewhile

from derivations.documents.branches import with_branches
from derivations.documents.margins import without_braces, without_margins
from derivations.documents.passages import Excerpt
from derivations.documents.statements import Equations, Posing, Stating, posed, statements, with_prose
from derivations.language.latex.brackets import paired
from derivations.language.latex.derivatives import with_derivatives
from derivations.language.latex.formulas import wording_of
from derivations.language.latex.lexicon import Lexicon
from derivations.language.latex.names import stem
from derivations.language.latex.ranges import sides
from derivations.language.latex.scanning import scan
from derivations.language.latex.tokens import MAX_CHARACTERS, MAX_TERMS, TOO_LARGE, Gap, Refusal, Token

_Run = list[list[Token]]
_SUBJECT_TO = re.compile(
    r"subject\w* to|such that|constraint|\bs\. ?[tca]\.|\bu\. ?d\. ?N|bedingung|sodass|so dass|contrainte|tel\w* que"
    r"|su[jg]ei?t[oa] a|restri[cç]|soggett[oa] a|vincol|voorwaarde|ogranicze|услови|огранич|约束|使得|制約|제약",
    re.IGNORECASE,
)
_AIM = re.compile(r"\b(min|max)imi(?:[sz](?:e|es|ing|er|ar|ons)|ere|eren|ert)\b[^.$]{0,40}$", re.IGNORECASE)
_NEW_THOUGHT = re.compile(r"\\(item|(sub)*section|paragraph|framebreak|end)\b|^\s*([-*+]|#+|\d+\.) ", re.MULTILINE)
_SIGMA = re.compile(r"(\\Sigma|Σ)\}*(_\w|_\{\w+\})?\s*(\\in\b|∈)")
_SENTENCE_END = re.compile(r"[.;](?:\s|$)|[。；]")
_CONDITIONAL = re.compile(
    r"\b(?:if|when|unless|provided|assum\w+|suppos\w+|example|case|only|wenn|falls|Fall|Beispiel|si|lorsque|cas|exemple"
    r"|cuando|caso|se|quando|als|jeśli|gdy|если|когда|случае|например)\b|当|若|如果|假设|場合|とき|경우",
    re.IGNORECASE,
)
_CONTRAST = re.compile(
    r"\b(?:without|drop\w*|omit\w*|compare\w*|contrast|instead|whereas|unlike|ohne|Vergleich\w*|stattdessen|sans|sin|senza|sem|без)\b",
    re.IGNORECASE,
)
_LAGRANGE = re.compile("lagran|лагранж|拉格朗日|ラグランジ|라그랑", re.IGNORECASE)
_LIST_MARKS = re.compile(r"\\(begin\{\w+\}|item)|[-*+:,.\s\d]")
_NUMBERS = re.compile(r"[xy]\}*(_\{?\d\}?|\^\{\(\d\)\})\s*&?=|[xX]\}*\s*=\s*\\begin\{.matrix|= *\(-?\d+, *-?\d+\)")
_NEAR, _REACH = 120, 8  # characters of prose, and excerpts


class Surroundings:
    def __init__(self, text: str, excerpts: Sequence[Excerpt]) -> None:
        self.text, self.excerpts = text, excerpts
        self._has_sigma = bool(_SIGMA.search(text))
        self._first_numbers = found.start() if (found := _NUMBERS.search(text)) else len(text) + 1
        self._runs: dict[int, _Run | Refusal] = {}
        self._plain: dict[int, list[Stating]] = {}

    def run(self, place: int) -> _Run:
        """Raises a Refusal if the excerpt cannot be cut into tokens."""
        if place not in self._runs:
            excerpt = self.excerpts[place]
            try:
                if excerpt.end - excerpt.start > MAX_CHARACTERS:
                    raise Refusal(f"a formula may have {MAX_CHARACTERS:,} characters, which is the limit", excerpt)
                if len(tokens := scan(self.text, excerpt.start, excerpt.end)) > MAX_TERMS:
                    raise Refusal(TOO_LARGE, excerpt)
                tokens = paired(with_branches(without_margins(tokens)), self._has_sigma)
                tokens = without_braces(tokens) if excerpt.is_display else tokens
                self._runs[place] = with_prose(with_derivatives(tokens))
            except Refusal as refusal:
                self._runs[place] = refusal
        if isinstance(found := self._runs[place], Refusal):
            raise found
        return found

    def plain(self, place: int) -> list[Stating]:
        """Its statements, as far as they show without the rest of the document."""
        if place not in self._plain:
            try:
                self._plain[place] = statements(self.run(place), Lexicon())
            except Refusal as refusal:
                self._plain[place] = [refusal]
        return self._plain[place]

    def equations(self, place: int) -> list[Equations]:
        return [each for each in self.plain(place) if isinstance(each, Equations) and each.node.kind == "comparison"]

    def is_joined(self, place: int) -> bool:
        """Whether little prose, and no new thought, comes before this excerpt."""
        before = self.excerpts[place].before if 0 < place < len(self.excerpts) else None
        return before is not None and len(" ".join(before.split())) <= _NEAR and not _NEW_THOUGHT.search(before)

    def says_subject_to(self, place: int) -> bool:
        return place < len(self.excerpts) and bool(_SUBJECT_TO.search(self.excerpts[place].before[: 2 * _NEAR]))

    def following(self, place: int) -> Iterator[int]:
        """The excerpts that go on the sentence of this one, up to the next display."""
        for later in range(place + 1, place + 1 + _REACH):
            if not self.is_joined(later):
                return
            yield later
            if self.excerpts[later].is_display:
                return

    def beside(self, place: int) -> tuple[list[Equations], list[Equations]]:
        """The nearest comparisons in running text: those before it in its sentence, and the others."""
        own, others, is_same = list[Equations](), list[Equations](), True
        for other in range(place - 1, max(place - 1 - _REACH, -1), -1):
            if not self.is_joined(other + 1) or self.excerpts[other].is_display:
                break
            is_same &= not _SENTENCE_END.search(self.excerpts[other + 1].before)
            (own if is_same else others).extend(self.equations(other))
        in_line = (other for other in self.following(place) if not self.excerpts[other].is_display)
        return own[:3], [*others[: 2 - len(own[:2])], *islice(chain(*map(self.equations, in_line)), 2)]

    def users(self, name: str, place: int, start: int) -> list[Posing | Equations]:
        """The problems and comparisons after a place in the text that have this name, other than to rewrite it."""
        found: list[Posing | Equations] = []
        for each in (each for later in range(place, len(self.excerpts)) for each in self.plain(later)):
            if isinstance(each, Posing):
                tokens = each.tokens
                is_title = any(token.matches("RELATION", "==") for token in takewhile(_is_objective, tokens))
                letters = [] if is_title else [token.text for token in tokens if token.kind == "NAME"]
            elif isinstance(each, Equations):
                letters = [part.text for side in sides(each.node)[0][1:] for part in side.walk() if part.kind == "NAME"]
            else:
                continue
            found += [each] * (each.start >= start and stem(name) in map(stem, letters))
        return found

    def aimed(self, place: int) -> _Run:
        """Its run, with the min or max that the prose before it has, if constraints follow."""
        run, aim = self.run(place), _AIM.search(self.excerpts[place].before[-80:])
        found = self.plain(place)
        is_term = found and isinstance(found[0], Equations) and sides(found[0].node)[1] in ([], ["=="])
        has_constraints = any(entry[0].kind == "ST" for entry in run) or (
            self.is_joined(place + 1) and self.says_subject_to(place + 1)
        )
        if not (aim and is_term and has_constraints and run[3:]) or any(isinstance(each, Posing) for each in found):
            return run
        return [
            [replace(run[0][0], kind="GOAL", text=aim[1].lower())],
            [replace(run[0][0], gap=Gap.SPACE), *run[0][1:]],
            *run[1:],
        ]

    def with_constraints(
        self, problem: Posing, place: int, is_constraint: Callable[[int, bool, bool], bool]
    ) -> tuple[Posing, list[int]]:
        """The problem with the constraints that stand apart after it, and the excerpts that those were."""
        taken: list[int] = []
        run, is_announced = [problem.tokens], problem.lacks
        for later in range(place + 1, min(place + 1 + _REACH, len(self.excerpts))):
            is_announced |= self._announces(later - 1)
            is_listed = is_announced and not _LIST_MARKS.sub("", _SUBJECT_TO.split(self.after(later - 1))[-1])[20:]
            if not (self.is_joined(later) or is_listed) or any(isinstance(e, Refusal) for e in self.plain(later)):
                break
            own = self.run(later)
            is_announced |= bool(own) and own[0][0].kind == "ST"
            if len(own) <= 3 and not self.equations(later) and not self.excerpts[later].is_display:
                continue  # a mere symbol
            if not own or not is_constraint(later, is_announced, bool(taken)):
                break
            first = replace(own[0][0], gap=Gap.ROW if self.excerpts[later].is_display else Gap.WIDE)
            run += [[replace(first, kind="COMMA", text="")], [first, *own[0][1:]], *own[1:]]
            taken.append(later)
        last = max([place, *taken])
        goes_on = self._announces(last) and self.after(last).lstrip(" ,\n")[:1].islower()
        lacks = problem.lacks or goes_on or (is_announced and not taken)
        return Posing(posed(run).tokens, lacks, bool(_CONTRAST.search(self._lead(place)))), taken

    def is_argument(self, problem: Posing) -> bool:
        """Whether it is an arg min or an arg max."""
        words = (token for token in problem.tokens if token.kind in ("ARG", "GOAL"))
        return any("arg" in self.text[token.start : token.end].lower() for token in words)

    def _lead(self, place: int) -> str:
        """The words of its sentence before an excerpt."""
        return _SENTENCE_END.split(self.excerpts[place].before)[-1]

    def names_lagrangian(self, place: int) -> bool:
        """Whether the last few words before an excerpt speak of Lagrange."""
        return bool(_LAGRANGE.search(" ".join(self._lead(place).split()[-4:])))

    def after(self, place: int) -> str:
        """The prose after an excerpt."""
        if place + 1 < len(self.excerpts):
            return self.excerpts[place + 1].before
        return self.text[self.excerpts[place].end :][: 2 * _NEAR].lstrip("$\\])")

    def _announces(self, place: int) -> bool:
        """Whether the words for "subject to" are in the sentence of this excerpt, after it."""
        found = _SUBJECT_TO.search(after := self.after(place)[: 2 * _NEAR])
        return found is not None and not re.search(r"\w{3}\.\s", after[: found.start()])

    def is_qualified(self, place: int) -> bool:
        """Whether its sentence has a word such as "if", in a language that is known."""
        before, after = self._lead(place), _SENTENCE_END.split(self.after(place))[0]
        return bool(_CONDITIONAL.search(before) or (after.lstrip()[:1].islower() and _CONDITIONAL.search(after)))

    def has_numbers(self, place: int) -> bool:
        """Whether the text up to this excerpt gives data in numbers."""
        return self._first_numbers <= self.excerpts[place].end

    def signs(self, start: int, place: int) -> list[dict[str, int]]:
        """The signs that names are first said to have from `start` on: up to the sentence of `place`, and anywhere."""
        near, anywhere = dict[str, int](), dict[str, int]()
        end = max([place, *(other for other in self.following(place) if not self.excerpts[other].is_display)])
        for other, name, way in self._against_zero(start):
            for signs in (near, anywhere)[other > end :]:
                signs.setdefault(name, 1 if way == ">" else -1)
        return [near, anywhere][: 1 + (-1 in anywhere.values())]

    def _against_zero(self, start: int) -> Iterator[tuple[int, str, str]]:
        """Each comparison of a name with 0 from this excerpt on: its place, the name, and ">" or "<"."""
        for place in range(start, len(self.excerpts)):
            found: list[Stating] = list(self.plain(place))
            for problem in [each for each in found if isinstance(each, Posing)]:
                rest = next((k for k, token in enumerate(problem.tokens) if token.kind == "ST"), len(problem.tokens))
                found += statements(with_prose(problem.tokens[rest:]), Lexicon())
            for each in (each for each in found if isinstance(each, Equations)):
                with suppress(Refusal):
                    yield from ((place, name, sign) for name, sign in _against_zero(each))


def _is_objective(token: Token) -> bool:
    return token.kind not in ("ST", "OPERATOR", "FRAC") or token.text in ("min", "max")


def _against_zero(found: Equations) -> Iterator[tuple[str, str]]:
    operands, signs = sides(found.node)
    for left, sign, right in zip(operands, signs, operands[1:], strict=False):
        way = {"⪰": ">", "⪯": "<"}.get(sign, sign[0])
        if left.matches("NUMBER", "0"):
            left, way, right = right, way.translate(str.maketrans("<>", "><")), left
        if way in "<>" and right.matches("NUMBER", "0") and left.base.kind == "NAME":
            yield wording_of([found.node], Lexicon()).names.reference(left).name, way
