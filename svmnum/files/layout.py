"""Find a table in a text from its first lines: any title, the header and the width."""

import io
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Literal

from svmnum.errors import DataError
from svmnum.files.body import Body
from svmnum.files.cells import is_missing, is_number, is_row_name, line_list, name_key, tidy
from svmnum.files.numbered import is_unlike_data, numbers_the_columns
from svmnum.files.separators import MAX_COLUMNS, Record, filled_length, first_records

Kind = Literal["numbers", "text"] | tuple[str, ...]  # or the values that the column may hold


@dataclass(frozen=True)
class Layout:
    """Where the table is.

    Attributes:
        quotes_first_cell: Whether the first cell of data is in quotes while others are not, as R writes row names.
        kinds: What each column holds, if the file declares it.
        has_short_header: Whether the header has no cell for the first column, as R's write.table has it.
        outputs, not_inputs: The columns that the file declares to be labels, and to be no features.
    """

    separator: str
    width: int
    names: list[str] | None
    header_line: int | None
    first_line: int
    quotes_first_cell: bool = False
    kinds: Sequence[Kind] | None = None
    has_short_header: bool = False
    outputs: Sequence[int] = ()
    not_inputs: Sequence[int] = ()


@dataclass(frozen=True)
class Clues:
    """What is known of a table beforehand.

    Attributes:
        header: Whether there is a header, if the user said so.
        names: Sets of column names, any of which marks its row as the header even if they are numbers.
        texts: Labels and categories, which mark their row as data.
        label: The column of the labels, if it is known; -1 is the last.
    """

    header: bool | None
    names: Sequence[Sequence[str]] = ()
    texts: Collection[str] = ()
    label: int | None = None


def find_layout(text: bytes, separator: str, clues: Clues, notes: list[str]) -> Layout:
    """Tell title, header and data apart. In doubt a line is data, so that a fault in it is reported, not skipped."""
    top = _Top(text, separator, clues)
    sample, body, start = top.sample, top.body, top.start
    short = None if clues.header is False else top.header_without_row_names()
    found = short if short is not None or clues.header is False else top.header()
    first = start if found is None else found + 1
    if first >= len(sample):
        raise DataError("the file has no rows of data")
    if titles := [line for line, _ in sample[: start if found is None else found]]:
        notes.append(f"skipped the text above the table ({line_list(titles)})")
    line = sample[first][0]
    quotes_first_cell = top.raw(first).startswith(b'"') and not top.is_all_quoted(first)
    if found is None:
        # Where other numbers are in quotes too, the quotes say nothing.
        quotes_first_cell &= not re.search(rb'.+"[-+.\d]+".+', top.raw(first))
        names = top.names(first)
        if clues.header is None and names[:2] == ["0", "1"] and numbers_the_columns(names):
            notes.append(f"line {line} was read as data; if it numbers the columns, pass --header")
        return Layout(separator, body.width, None, None, line, quotes_first_cell)
    names = top.names(found) if short is None else ["", *top.names(found)]
    width = max(filled_length(names), body.width if body.width <= len(names) else 0)
    return Layout(separator, width, names[:width], sample[found][0], line, quotes_first_cell, None, short is not None)


class _Top:
    """The first rows of a file, counted from 0 without the empty ones. `start` is the first that is no title."""

    def __init__(self, text: bytes, separator: str, clues: Clues) -> None:
        self.text, self.separator, self.clues = text, separator, clues
        self.sample: list[Record] = first_records(text, separator)
        if not self.sample:
            raise DataError("the file has only empty cells")
        for line, cells in self.sample:
            if filled_length(cells) > MAX_COLUMNS:
                raise DataError(f"line {line} is past the limit of {MAX_COLUMNS:,} columns; LIBSVM text may be wider")
        self.rows = [cells for _, cells in self.sample]
        self.body = Body(self.sample, clues.texts)
        self.start = next((k for k, cells in enumerate(self.rows) if not self.body.is_title(cells)), len(self.rows))

    def names(self, row: int) -> list[str]:
        """The cells as names, without the comment sign that numpy puts before a header."""
        names = [tidy(cell) for cell in self.rows[row]]
        if self.separator == " " and names[0] == "#":
            return names[1:]
        return [names[0].removeprefix("# "), *names[1:]]

    def raw(self, row: int) -> bytes:
        return next(islice(io.BytesIO(self.text), self.sample[row][0] - 1, None)).strip()

    def is_all_quoted(self, row: int) -> bool:
        return self.raw(row).count(b'"') >= 2 * sum(map(bool, self.rows[row]))

    def header_without_row_names(self) -> int | None:
        """R's write.table gives the row names no cell in the header, which is therefore one short."""
        body, length = self.body, filled_length if self.separator == " " else len  # a space at the end is no cell
        first = next((k for k, cells in enumerate(self.rows) if length(cells) >= body.width), 0)
        if not first or not self._is_directly_above(first - 1) or self.raw(first - 1).startswith(b"#"):
            return None
        names, row_names = self.names(first - 1), [cells[0] for cells in self.rows[first:]]
        if filled_length(names) != body.width - 1 or len(set(row_names)) < len(row_names):
            return None
        if not (body.is_full_row(self.rows[first]) or body.shares_texts(self.rows[first])):
            return None
        is_quoted = self.is_all_quoted(first - 1) and self.raw(first).startswith(b'"')
        if not is_quoted and self._names_the_label(self.names(first)):  # a header under a title
            return None
        if not is_quoted and not all(map(is_row_name, row_names)):
            return None
        if is_quoted or (self._is_known(names) and (body.width > 2 or self.separator != ",")):
            return first - 1
        is_worded = not any(map(is_number, names)) and not names[-1].endswith((".", ":"))
        is_header = (is_worded and not body.shares_texts(self.rows[first - 1])) or numbers_the_columns(names)
        return first - 1 if is_header and body.width > 2 else None

    def header(self) -> int | None:
        """The row that names the columns."""
        body, start, rows = self.body, self.start, self.rows
        if start >= len(rows):
            return self._named_header(len(rows))
        end = next((k for k, cells in enumerate(rows) if body.is_full_row(cells)), start + 1)
        if (numbered := next((k for k in (end, start) if self._is_numbered_header(k)), None)) is not None:
            return numbered
        found = self._named_header(end)
        if self.clues.header:
            return start if found is None else found
        if found is None and body.is_repeated_apart(rows, start):
            if self._names_the_label(self.names(start)):
                return start
        elif found is None or not self._may_be_data(found):
            return found
        line = self.sample[start if found is None else found][0]
        raise DataError(f"line {line} may be column names or data; say which with --header or --no-header")

    def _is_numbered_header(self, row: int) -> bool:
        if row >= len(self.rows) or filled_length(self.names(row)) != self.body.width:
            return False
        names = self.names(row)[: self.body.width]
        below = [cells for cells in self.rows[row + 1 :] if len(cells) >= self.body.width]
        if not below or not any(map(is_number, names)):
            return False
        if row > self.start and self._is_worded(self.names(row - 1)) and len(self.rows[row - 1]) >= len(names):
            return False
        # R quotes every name, but no number.
        if self.is_all_quoted(row) and all(map(str.isdecimal, filter(is_number, names))):
            plain = [k for k in range(row + 1, len(self.rows))[:5] if not self.is_all_quoted(k)]
            if plain and len(plain) == len(below[:5]) and not self.body.shares_texts(self.rows[row]):
                return True
        is_known = any(name in self.clues.texts for name in names if not is_number(name))
        return not is_known and numbers_the_columns(names) and is_unlike_data(names, below, self.clues.label)

    def _named_header(self, end: int) -> int | None:
        """`end` is the first row that is sure to be data, unless its names tell otherwise."""
        body = self.body
        every = {k: self.names(k) for k in range(min(end + 1, len(self.rows)))}
        rows = {k: names for k, names in every.items() if not body.shares_texts(self.rows[k])}
        for k, names in every.items():
            is_wide = len(names) >= body.width and (filled_length(names) > 1 or body.width == 1)
            if is_wide and self._is_known(names) and (k in rows or not body.is_full_row(names)):
                return k
        worded = {k: names for k, names in rows.items() if k < end and self._is_worded(names)}
        fitting = [k for k, names in worded.items() if filled_length(names) <= body.width <= len(names)]
        if fitting:
            distinct = {k: len({name for name in worded[k] if not is_missing(name)}) for k in fitting}
            return max(fitting, key=lambda k: (-body.likeness(self.rows[k]), distinct[k], k))
        if end in rows and self._names_the_label(rows[end]):
            return end
        # Words directly above the data but of another width are a header that does not fit, unless they are a sentence.
        if end - 1 in worded and self._is_directly_above(end - 1):
            is_sentence = self.separator == " " or self.rows[end - 1][0].startswith("#")
            return None if is_sentence else end - 1
        return None

    def _may_be_data(self, row: int) -> bool:
        if all(cell.strip().isdecimal() for cells in self.rows[row:] for cell in cells):
            return True
        names = self.names(row)
        # Above numbers, a word with a digit in it may be a slip of the pen.
        has_word = any(not any(map(str.isdigit, names[k])) for k in self.body.numeric if k < len(names))
        if has_word or len(self.body.numeric) > 1 or self._is_known(names) or self._names_the_label(names):
            return False
        return self.body.likeness(self.rows[row]) > 0

    def _is_directly_above(self, row: int) -> bool:
        return row + 1 < len(self.sample) and self.sample[row][0] + 1 == self.sample[row + 1][0]

    def _is_known(self, names: list[str]) -> bool:
        """Names that are all numbers must be the whole row, since data may hold them too."""
        present = {name_key(name) for name in names if name}
        sets = ({name_key(name) for name in wanted if name} for wanted in self.clues.names)
        return any(keys == present if all(map(is_number, keys)) else keys <= present for keys in sets)

    def _is_worded(self, names: list[str]) -> bool:
        body, filled = self.body, [name for name in names if name]
        above_numbers = [names[k] for k in body.numeric if k < len(names)]
        # pandas leaves a cell empty for each level of its index.
        unnamed = len(list(takewhile(lambda name: not name, names)))
        is_wide = 2 * len(filled) > body.width - (unnamed if len(filled) > 1 else min(unnamed, 1))
        if unnamed and len(filled) > 1 and not any(above_numbers):
            above_numbers = []
        numbers = body.numbers_in(names)
        has_few_numbers = not numbers or (2 * numbers < len(body.numeric) and not is_number(filled[-1]))
        return is_wide and has_few_numbers and not all(map(is_missing, above_numbers or filled))

    def _names_the_label(self, names: list[str]) -> bool:
        """Features may be named by numbers, such as years or wavelengths; a word like "class" beside them tells."""
        for k, name in enumerate(names[: self.body.width]):
            others = {row[k] for row in self.body.rows if tidy(row[k]) != name} if name.lower() == "target" else ()
            # "target" is also in use as a label, but not beside two others.
            if name.lower() in ("label", "class") or len(others) > 1:
                return True
        return False
