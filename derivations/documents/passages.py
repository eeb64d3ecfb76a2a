"""Where a text's mathematics stands, and the prose before each piece of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_ENVIRONMENTS = (
    "equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|aligned|gathered|dmath|IEEEeqnarray"
)
_OPENER = re.compile(rf"\$\$?|\\[\[(]|\\begin\s*\{{(?P<name>(?:{_ENVIRONMENTS})\*?)\}}|(?P<other>\\.)", re.DOTALL)
_IN_LINE = re.compile(r"\\.|[{}$]|\n\s*\n", re.DOTALL)
_CLOSERS = {"$$": r"\$\$", r"\[": r"(?<!\\)(?:\\\\)*(\\\])", r"\(": r"\\\)"}
_BREAKS_OFF = re.compile(r"(?<![_^])[-+=]\s*\Z")
_GOES_ON = re.compile(r"(\s|\\q?quad)*(\+|-(?!.*(=|\\[lg]e|[<>≤≥])))", re.DOTALL)
_MOST_IN_LINE = 2000  # characters


class Excerpt(NamedTuple):
    """A formula from `start` to `end`, with the prose `before` it. A $ or the like is no part of it."""

    start: int
    end: int
    is_display: bool
    before: str


def _end_in_line(text: str, start: int) -> int | None:
    """The $ that closes a formula in running text. None closes a price."""
    depth = 0
    for match in _IN_LINE.finditer(text, start, start + _MOST_IN_LINE):
        depth += (match[0] == "{") - (match[0] == "}")
        if match[0][0] == "\n" or (match[0] == "$" and depth > 3):
            break
        if match[0] == "$" and depth <= 0:
            is_price = (
                text[start].isdigit() and text[match.start() - 1].isspace() and "\\" not in text[start : match.end()]
            )
            return None if is_price else match.start()
    return None


def spans(text: str) -> Iterator[tuple[int, int, bool]]:
    """Each formula's start and end, and whether it is displayed. A display that is never closed takes all the rest."""
    place = 0
    while opener := _OPENER.search(text, place):
        place = opener.end()
        if opener[0] == "$":
            if (end := _end_in_line(text, place)) is not None:
                yield place, end, False
                place = end + 1
        elif name := opener["name"]:
            closer = re.compile(rf"\\end\s*\{{{re.escape(name)}\}}").search(text, place)
            place = closer.end() if closer else len(text)
            yield opener.start(), place, True
        elif not opener["other"]:
            closer = re.compile(_CLOSERS[opener[0]]).search(text, place)
            yield place, closer.start(closer.lastindex or 0) if closer else len(text), opener[0] != r"\(" or not closer
            place = closer.end() if closer else len(text)


def excerpts(text: str) -> Iterator[Excerpt]:
    """Those in the body, if the text has a preamble."""
    done = first = max(text.find(r"\begin{document}"), 0)
    last = text.rfind(r"\end{document}", first)
    for start, end, is_display in _joined(body := text[first : last if last >= 0 else None], spans(body)):
        before = re.sub(r"\\[\[\]()]|\$", lambda sign: " " * len(sign[0]), text[done : first + start])
        yield Excerpt(first + start, first + end, is_display, before)
        done = first + end


def _joined(text: str, found: Iterator[tuple[int, int, bool]]) -> Iterator[tuple[int, int, bool]]:
    """A formula may break off at a sign, or the next start with one, to go on with it."""
    last = next(found, None)
    for span in found:
        assert last is not None
        is_next = not text[last[1] : span[0]].strip(" \n\t$\\[]()")
        if is_next and (
            _BREAKS_OFF.search(text, max(last[0], last[1] - 9), last[1]) or _GOES_ON.match(text, *span[:2])
        ):
            last = last[0], span[1], True
        else:
            yield last
            last = span
    yield from filter(None, [last])
