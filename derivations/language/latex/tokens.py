"""The pieces that LaTeX is cut into, the limits of the reader, and how it refuses."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

MAX_CHARACTERS = 20_000
MAX_DOCUMENT = 500_000  # characters of a document, with all the files that it takes in
MAX_NESTING = 40
MAX_TERMS = 5_000  # symbols in one formula, once its definitions are written out
MAX_NAMES = 100
TOO_LARGE = f"written out, this has more than {MAX_TERMS:,} symbols, which is the limit"
TOO_DEEP = f"this is nested more than {MAX_NESTING} deep, which is the limit"


class Gap(IntEnum):
    """The widest space before a token. Space is all that separates some constraints."""

    NONE = 0
    SPACE = 1
    THIN = 2
    MEDIUM = 3
    LINE = 4
    WIDE = 5
    CELL = 6
    ROW = 7


@dataclass(frozen=True)
class Token:
    """`kind` is a terminal of the grammar, or a word of the layout; `start` and `end` are places in the user's text.

    The `text` of a KEY is a whole number, or = and a string.
    """

    kind: str
    text: str
    start: int
    end: int
    gap: Gap = Gap.NONE
    bold: bool = False
    is_sigma: bool = False  # the letter Σ, which may stand for a sum

    def matches(self, kind: str, *texts: str) -> bool:
        return self.kind == kind and (not texts or self.text in texts)

    @property
    def ends_value(self) -> bool:
        return self.kind in ("NAME", "WORD", "NUMBER", "SET", "CLOSE", "MARK")

    @property
    def starts_value(self) -> bool:
        return self.kind in ("NAME", "WORD", "NUMBER", "SET", "OPEN", "OPERATOR", "FUNCTION", "FRAC", "SQRT")


class Located(Protocol):
    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


class Refusal(Exception):
    """Becomes a NotationError that points at the place."""

    def __init__(self, message: str, place: Located, last: Located | None = None) -> None:
        super().__init__(message)
        self.start, self.end = place.start, (last or place).end
