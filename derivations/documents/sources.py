"""A document's files, with their macros written out. The files are untrusted: nothing in them runs."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from derivations.decoding import decoded
from derivations.documents.markdown import markdown_lexemes
from derivations.errors import DerivationError
from derivations.language.latex.macros import Expanded, Lexeme, Macros, lexemes
from derivations.language.latex.tokens import MAX_DOCUMENT, Refusal
from derivations.language.phrases import PHRASES
from derivations.language.text import printable

MAX_INPUTS = 100
_TEX = (".tex", ".ltx", ".latex")


@dataclass
class File:
    """Places are counted through all files of a document, and this one's start at `offset`."""

    name: str
    text: str
    offset: int
    is_foreign: bool = False

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line(self, place: int) -> int:
        return bisect_right(self._line_starts, place - self.offset)

    def part(self, start: int, end: int) -> str:
        return self.text[max(start - self.offset, 0) : end - self.offset]


class Sources:
    """The `expanded` text of a document, and `notes` on what was left out of it."""

    def __init__(self, path: Path, macro_files: Sequence[Path]) -> None:
        self.files: list[File] = []
        self.notes: list[str] = []
        self.macros = Macros(self._input)
        self._folder, self._open = path.resolve().parent, [path.resolve()]
        self._is_defining, self._named = True, {each.resolve() for each in macro_files}
        self.main = self._load(path, str(path))
        self._is_markdown = path.suffix.lower() not in _TEX and r"\begin{document}" not in self.main.text
        try:
            for each in macro_files:
                self._open.append(each.resolve())
                self.macros.expand(self._lexemes(self._load(each, str(each))))
                self._open.pop()
            self._is_defining, self.macros.in_body = False, r"\begin{document}" not in self.main.text
            parts = markdown_lexemes(self.main.text) if self._is_markdown else self._lexemes(self.main)
            self.expanded = Expanded(self.macros.expand(parts))
        except Refusal as refusal:
            file = self.file_at(refusal.start)
            raise DerivationError(f"{printable(file.name)}, line {file.line(refusal.start)}: {refusal}") from None

    def file_at(self, place: int) -> File:
        return next(file for file in reversed(self.files) if file.offset <= place)

    @cached_property
    def _foreign_words(self) -> list[str]:
        own = " ".join(file.text for file in self.files if not file.is_foreign)
        words = set(re.findall(r"(?<![\\\w])\w{5,}", self.expanded.text))
        return sorted(words - set(re.findall(r"\w{5,}", own)) - {*PHRASES}, key=len, reverse=True)

    def without_foreign_words(self, text: str) -> str:
        """A macro of another file may put a long name into a formula, and so into what is said of that."""
        for word in self._foreign_words if any(file.is_foreign for file in self.files) else ():
            text = text.replace(word, "…")
        return text

    def _load(self, path: Path, name: str) -> File:
        offset = sum(len(file.text) + 1 for file in self.files)
        try:
            with open(path, "rb") as stream:
                data = stream.read(4 * MAX_DOCUMENT + 5)
        except OSError as error:
            raise DerivationError(f"{printable(name)}: {error.strerror}") from None
        too_long = (
            f"{printable(name)}: a document may have {MAX_DOCUMENT:,} characters with its inputs, which is the limit"
        )
        text = decoded(data) if len(data) <= 4 * MAX_DOCUMENT + 4 else None
        if offset + (len(data) // 4 if text is None else len(text)) > MAX_DOCUMENT:
            raise DerivationError(too_long)
        if text is None or "\0" in text or text.startswith("%PDF-"):
            raise DerivationError(f"{printable(name)}: this is not text; give the LaTeX or Markdown source")
        self.files.append(File(name, re.sub("\r\r\n|\r\n?", "\n", text), offset, self.macros.is_foreign))
        return self.files[-1]

    @staticmethod
    def _lexemes(file: File) -> list[Lexeme]:
        return lexemes(file.text, file.offset, may_be_doubled=False)

    def _input(self, name: str, place: Lexeme) -> Sequence[Lexeme]:
        """The text of a file under the document's folder, in its body. Of any other, only the definitions."""
        path = self._found(name)
        if path is None:
            if place.start < len(self.main.text) and not place.is_foreign:
                line = self.main.line(place.start)
                self.notes.append(f"line {line}: {printable(name[:80])} is no .tex file that is there, and is left out")
            return ()
        if path in self._open:
            raise Refusal("this file takes itself in", place)
        if len(self.files) > MAX_INPUTS:
            raise Refusal(f"a document may take in {MAX_INPUTS} files, which is the limit", place)
        is_own = path.is_relative_to(self._folder)
        is_text = is_own and self.macros.in_body and not self._is_defining
        before = self._is_defining, self.macros.in_body, self.macros.is_foreign
        self._is_defining = not is_text
        self.macros.is_foreign |= not is_own and path not in self._named
        self._open.append(path)
        shown = os.path.join(os.path.dirname(self.main.name), os.path.relpath(path, self._folder))
        parts = self.macros.expand(self._lexemes(self._load(path, shown)))
        self._open.pop()
        self._is_defining, self.macros.in_body, self.macros.is_foreign = before
        return parts if is_text else ()

    def _found(self, name: str) -> Path | None:
        """A link counts as what it leads to."""
        for folder in () if self._is_markdown and not self._is_defining else (self._folder, self._open[-1].parent):
            path = os.path.join(folder, name if name.lower().endswith(".tex") else f"{name}.tex")
            if os.path.isfile(path) and (real := Path(os.path.realpath(path))).suffix.lower() == ".tex":
                return real
        return None
