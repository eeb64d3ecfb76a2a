"""A document, and the verdict on each of its formulas."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from derivations.documents.checking import Checker, Ruled
from derivations.documents.knowledge import Knowledge
from derivations.documents.passages import Excerpt, excerpts
from derivations.documents.rulings import Grade, Ruling
from derivations.documents.sources import Sources
from derivations.documents.surroundings import Surroundings
from derivations.errors import DerivationError
from derivations.language.latex.lexicon import Lexicon
from derivations.language.latex.typed import conditions_in, is_latex, respelled, variable_names
from derivations.language.notation.declarations import Declarations, Names, listed
from derivations.language.notation.scope import Formulas, Scope
from derivations.language.text import printable
from derivations.proof.core.solver import Budget

MAX_EXCERPTS = 2_000
SECONDS_A_DOCUMENT = 120.0
_QUOTED = 300  # characters
_OPENING = re.compile(
    r"(\\(math[a-z]+|bold[a-z]*|text[a-z]*|operatorname|bm|vec|(wide)?(hat|tilde)|bar|underbrace|boxed)\*?\s*\{?"
    r"|\\(overset|stackrel)\{[^{}]*\}\{?|(?<!\\)\{(\\(rm|bf))?)\s*\Z"
)
_COMMENT = re.compile(r"(?<!\\)%.*|&|\$\$|\\(begin|end)\{(equation|align|eqnarray|gather)\*?\}")


@dataclass(frozen=True)
class Mark:
    """The verdict on one problem, equation or link of a chain. It is true if that is `"stated"` or `"proved"`.

    Attributes:
        line: Its line in `file`, which is the document or a file that the document takes in.
        text: The formula, as it is written there.
        verdict: `"stated"`, `"proved"`, `"wrong"`, `"carried"`, `"undecided"` or `"unread"`.
        why: The reason.
        should_be: What a wrong formula should be, where that is known.
        counterexample: Numbers at which a wrong formula fails.
        last_line: The line in which it ends.
    """

    file: str
    line: int
    text: str
    verdict: Grade
    why: str
    should_be: str = ""
    counterexample: str = ""
    last_line: int = 0
    excerpt: int = 0

    def __bool__(self) -> bool:
        return self.verdict in ("stated", "proved")

    @property
    def explanation(self) -> str:
        """The reason, with what it should be and the counterexample."""
        parts = {"it should be:   ": self.should_be, "counterexample: ": self.counterexample}
        more = (label + indent(text, " " * len(label)).lstrip() for label, text in parts.items() if text)
        return "\n".join([self.why, *more])

    def __str__(self) -> str:
        return f"{printable(self.file)}:{self.line}: {self.verdict}: {self.text}\n{indent(self.explanation, '    ')}"


class Portion(NamedTuple):
    """Prose, and the formula after it. Neither holds anything of a file that is not the document's own."""

    prose: str
    latex: str
    is_display: bool
    marks: list[Mark]


class Document:
    """A derivation in LaTeX or Markdown. Make one with `Document.read`.

    Attributes:
        name: The path that it was read from.
        notes: What was left out, such as an `\\input` that is missing.
    """

    def __init__(self, sources: Sources, given: Formulas, over: Names, targets: Names) -> None:
        self.sources, self.name, self.notes = sources, sources.main.name, sources.notes
        self.excerpts: list[Excerpt] = list(islice(excerpts(sources.expanded.text), MAX_EXCERPTS + 1))
        if not self.excerpts:
            raise DerivationError(rf"{printable(self.name)}: there is no formula; put each between $$ or \[ and \]")
        if len(self.excerpts) > MAX_EXCERPTS:
            raise DerivationError(
                f"{printable(self.name)}: a document may have {MAX_EXCERPTS:,} formulas, which is the limit"
            )
        self._checked: list[Mark] | None = None
        self._over, self._has_targets = variable_names(over, sources.macros), Declarations(targets=targets).targets
        plain = [respelled(each) for each in listed(given) if not is_latex(each)]
        self._given = list(Scope(None, plain, None, targets).given(plain))
        for each in filter(is_latex, listed(given)):
            self._given += conditions_in(each, sources.macros, Lexicon(has_targets=self._has_targets))

    @classmethod
    def read(
        cls,
        path: str | os.PathLike[str],
        given: Formulas = (),
        over: Names = None,
        targets: Names = None,
        macros: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] = (),
    ) -> Document:
        """Reads a file, and checks nothing yet.

        Args:
            path: A file of LaTeX (`.tex`) or of Markdown.
            given: Conditions on data and parameters, in the notation or in LaTeX.
            over: Variables that a problem does not list.
            targets: `"y"` if y is any real number, and no label -1 or +1.
            macros: Files whose `\\newcommand` and the like the document may use.

        Raises:
            DerivationError: The file cannot be read, has no formula, or is past a limit.
        """
        return cls(Sources(Path(path), [*map(Path, listed(macros))]), given, over, targets)

    def check(self, progress: Callable[[float], None] = lambda share: None) -> list[Mark]:
        """A mark for each problem, equation and link, in order. `progress` is told the share that is done."""
        if self._checked is None:
            nothing = Mark(self.name, 1, "", "unread", "none of its formulas states anything, so nothing is checked")
            self._checked = list(_without_repeats(self._marks(progress))) or [nothing]
        return self._checked

    @property
    def first_wrong(self) -> int | None:
        """The line of the first formula that is wrong."""
        return next((mark.line for mark in self.check() if mark.verdict == "wrong"), None)

    def _marks(self, progress: Callable[[float], None]) -> Iterator[Mark]:
        knowledge, budget = Knowledge(self._has_targets), Budget(SECONDS_A_DOCUMENT)
        knowledge.assumed += self._given
        around = Surroundings(self.sources.expanded.text, self.excerpts)
        checker = Checker(around, knowledge, self._over, lambda place: self._where(place)[1])
        for place, excerpt in enumerate(self.excerpts):
            progress(place / len(self.excerpts))
            yield from map(self._mark, takewhile(lambda _: budget.seconds_left > 0, checker.excerpt(place)))
            if budget.seconds_left <= 0:
                why = f"the rest is not checked: a document gets {SECONDS_A_DOCUMENT:g} s, which is the limit"
                yield self._mark(Ruled(place, excerpt.start, excerpt.end, excerpt.start, Ruling("undecided", why)))
                return

    def _where(self, place: int) -> tuple[str, int]:
        start, _ = self.sources.expanded.origin(place, place + 1)
        file = self.sources.file_at(start)
        return file.name, file.line(start)

    def portions(self) -> Iterator[Portion]:
        """The text in order, for a page."""
        expanded, marks = self.sources.expanded, defaultdict(list)
        for mark in self.check():
            marks[mark.excerpt].append(mark)
        for place, each in enumerate(self.excerpts):
            prose = expanded.own(each.start - len(each.before), each.start)
            is_own = each.start == each.end or expanded.is_own(each.start, each.end)
            latex = expanded.text[each.start : each.end] if is_own else self.written(each.start, each.end)
            yield Portion(prose, latex, each.is_display, marks[place])
        rest = expanded.own(self.excerpts[-1].end, len(expanded.text)).partition(r"\end{document}")[0]
        yield Portion(rest, "", False, [])

    def written(self, start: int, end: int) -> str:
        """The source of a part of the text whose macros are written out."""
        first, last = self.sources.expanded.origin(start, end)
        return self.sources.file_at(first).part(first, last)

    def _mark(self, ruled: Ruled) -> Mark:
        ruling, why = ruled.ruling, ruled.ruling.why
        if refusal := ruled.refusal:
            # A message may quote what it is about, which must not be another file's text.
            is_own = self.sources.expanded.is_own(refusal.start, refusal.end)
            reason = why if is_own else "what this macro of another file stands for is not read"
            why = f"at {_line(self.written(refusal.start, refusal.end), 60)}: {reason}"
        text = _line(self.written(*_whole(self.sources.expanded.text, ruled, self.excerpts[ruled.excerpt])), _QUOTED)
        hide, last_line = self.sources.without_foreign_words, self._where(max(ruled.end - 1, ruled.at))[1]
        why, should_be, numbers = map(hide, (printable(why), ruling.should_be, ruling.counterexample))
        return Mark(*self._where(ruled.at), text, ruling.verdict, why, should_be, numbers, last_line, ruled.excerpt)

    def __str__(self) -> str:
        return "\n".join(map(str, self.check()))


def _without_repeats(marks: Iterable[Mark]) -> Iterator[Mark]:
    """α, β ≥ 0 is two conditions, and needs only one mark if they fare alike. So does a chain that is not read."""
    last = None
    for mark in marks:
        is_alike = last is not None and (last.line, last.verdict, last.why) == (mark.line, mark.verdict, mark.why)
        is_listed = last is not None and "," in last.text and last.text.endswith(mark.text)
        if not (is_alike and (is_listed or mark.verdict == "unread")):
            yield (last := mark)


def _whole(text: str, ruled: Ruled, excerpt: Excerpt) -> tuple[int, int]:
    """With the braces and fonts that enclose its first and last symbol."""
    start, end = ruled.start, ruled.end
    while font := _OPENING.search(text, max(start - 40, excerpt.start), start):
        is_closed = "}" in re.sub(r"\{[^{}]*\}", "", re.sub(r"\{[^{}]*\}", "", text[start:end]))
        if font[0].startswith("{") and not is_closed and text[end : end + 1] != "}":
            break
        start = font.start()
    while text[start:end].count("{") > text[start:end].count("}") and text[end : end + 1] in ("}", " "):
        end += 1
    return start, end


def _line(text: str, most: int) -> str:
    line = printable(" ".join(_COMMENT.sub("", text[: 10 * most]).split()))
    return line if len(line) <= most else line[: most - 3] + "..."
