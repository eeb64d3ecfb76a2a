"""Find a table in a text from its first lines: the separator, any title, the header and the width."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from svmnum.errors import DataError
from svmnum.files.cells import is_missing, is_number, name_key, tidy

Record = tuple[int, list[str]]  # the line on which a row starts, and its cells
NameSets = Sequence[Sequence[str]]

MAX_COLUMNS = 100_000

_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 50_000


@dataclass(frozen=True)
class Layout:
    """Where the table is. `titles` are the lines above it that are neither its header nor empty."""

    separator: str
    width: int
    names: list[str] | None
    header_line: int | None
    first_line: int
    titles: list[int]


def records(text: bytes, separator: str) -> Iterator[Record]:
    """Every row, empty ones too. pandas tells neither a row's line nor whether it was short, so this does."""
    lines = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="\n")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"line {line}: a cell is too long, or a quote is never closed") from error


def filled_length(cells: list[str]) -> int:
    """The number of cells up to the last one that is not empty."""
    length = len(cells)
    while length and not cells[length - 1].strip():
        length -= 1
    return length


def find_separator(text: bytes, decimal: str | None) -> str:
    """The separator that turns the greatest share of the first rows into numbers."""
    comma_is_taken = decimal == "," and b'"' not in text
    shares = {separator: _share_of_numbers(text, separator) for separator in ("\t;|" if comma_is_taken else "\t;,|")}
    best = max(shares, key=shares.__getitem__)
    if shares[best] <= 0 and _share_of_numbers(text, " ") > 0:
        return " "
    return best if shares[best] >= 0 else ";" if comma_is_taken else ","


def _share_of_numbers(text: bytes, separator: str) -> float:
    try:
        rows = [cells for _, cells in _sample(text, separator)][-30:]
    except DataError:
        return -1
    split = [cells[:20] for cells in rows if len(cells) > 1]
    if not split:
        return -1
    share = sum(sum(map(is_number, cells)) / len(cells) for cells in split) / len(rows)
    # One column of numbers under a title that happens to hold the separator.
    return -1 if share == 0 and any(len(cells) == 1 and is_number(cells[0]) for cells in rows) else share


def _sample(text: bytes, separator: str) -> list[Record]:
    sample: list[Record] = []
    size = 0
    for line, cells in records(text, separator):
        if filled_length(cells):
            sample.append((line, cells))
            size += len(cells)
        if len(sample) >= _SAMPLE_ROWS or size > 10 * MAX_COLUMNS or (size > _SAMPLE_CELLS and len(sample) >= 10):
            break
    return sample


def find_layout(text: bytes, separator: str, header: bool | None, known_names: NameSets) -> Layout:
    """Tell title, header and data apart. In doubt a line is data, so that a fault in it is reported, not skipped.

    Args:
        text: The file.
        separator: What stands between its cells.
        header: Whether there is a header, if the user said so.
        known_names: Sets of column names, any of which marks its row as the header even if they are numbers.
    """
    sample = _sample(text, separator)
    if not sample:
        raise DataError("the file has only empty cells")
    for line, cells in sample:
        if filled_length(cells) > MAX_COLUMNS:
            raise DataError(f"line {line} is past the limit of {MAX_COLUMNS:,} columns; LIBSVM text may be wider")
    body = _Body(sample)
    start = next((k for k, (_, cells) in enumerate(sample) if not body.is_title(cells)), len(sample))
    found = None if header is False else _find_header(sample, body, start, separator, known_names)
    if (
        header is None
        and found is not None
        and all(cell.strip().isdecimal() for _, row in sample[found:] for cell in row)
    ):
        raise DataError(f"line {sample[found][0]} may be column names or data; say which with --header or --no-header")
    if found is None and header and start < len(sample):
        found = start
    first = start if found is None else found + 1
    if first >= len(sample):
        raise DataError("the file has no rows of data")
    titles = [line for line, _ in sample[: start if found is None else found]]
    if found is None:
        return Layout(separator, body.width, None, None, sample[first][0], titles)
    line, cells = sample[found]
    names = _header_names(cells, separator)
    width = max(filled_length(names), body.width if body.width <= len(names) else 0)
    return Layout(separator, width, names[:width], line, sample[first][0], titles)


class _Body:
    """What a typical row of data looks like."""

    def __init__(self, sample: list[Record]) -> None:
        every = [cells for _, cells in sample]
        rows = [cells for cells in every if any(map(is_number, cells))] or every[1:] or every
        lengths = Counter(len(cells) for cells in rows)
        length = max(lengths, key=lambda length: (lengths[length], length))
        self.rows = [cells for cells in rows if len(cells) == length]
        self.width = max(map(filled_length, self.rows))
        self.numeric = [k for k in range(self.width) if self._is_numeric(k)]

    def _is_numeric(self, column: int) -> bool:
        cells = [cells[column] for cells in self.rows[-15:] if not is_missing(cells[column])]
        return bool(cells) and 2 * sum(map(is_number, cells)) >= len(cells)

    def numbers_in(self, cells: list[str]) -> int:
        return sum(is_number(cells[k]) for k in self.numeric if k < len(cells))

    def is_full_row(self, cells: list[str]) -> bool:
        return len(cells) >= self.width and 2 * self.numbers_in(cells) > len(self.numeric)

    def shares_a_text(self, cells: list[str]) -> bool:
        """Whether one of the cells is a text, such as a label, that other rows of data have in that column."""
        texts = set(range(min(self.width, len(cells)))).difference(self.numeric)
        others = [row for row in self.rows if row != cells]
        return any(tidy(cells[k]) == tidy(row[k]) != "" for k in texts for row in others)

    def is_title(self, cells: list[str]) -> bool:
        filled = [cell for cell in cells if cell.strip()]
        if is_missing(filled[0]) or is_number(filled[0]) or self.shares_a_text(cells):
            return False
        if len(filled) == 1 < self.width:
            return True
        if filled[0].startswith("#"):
            return not self.is_full_row(cells)
        # A row of data would need two faults to look like this: another width, and a word in place of a number.
        is_wordy = not any(map(is_number, filled)) or cells.index(filled[0]) in self.numeric
        return is_wordy and filled_length(cells) != self.width


def _find_header(sample: list[Record], body: _Body, start: int, separator: str, known: NameSets) -> int | None:
    end = next((k for k, (_, cells) in enumerate(sample) if body.is_full_row(cells)), min(start + 1, len(sample)))
    rows = {
        k: _header_names(cells, separator)
        for k, (_, cells) in enumerate(sample[: end + 1])
        if not body.shares_a_text(cells)
    }
    for k, names in rows.items():
        if len(names) >= body.width and filled_length(names) > 1 and any(_has(names, wanted) for wanted in known):
            return k
    worded = {k: names for k, names in rows.items() if k < end and _is_worded(names, body)}
    fitting = [k for k, names in worded.items() if filled_length(names) <= body.width <= len(names)]
    if fitting:
        return max(fitting, key=lambda k: (len({name for name in worded[k] if not is_missing(name)}), k))
    if end in rows and _names_the_label(rows[end], body):
        return end
    # Words directly above the data but of another width are a header that does not fit, unless they are a sentence.
    if end - 1 in worded and end < len(sample) and sample[end - 1][0] + 1 == sample[end][0]:
        is_sentence = separator == " " or sample[end - 1][1][0].startswith("#")
        return None if is_sentence else end - 1
    return None


def _has(names: list[str], wanted: Sequence[str]) -> bool:
    """Names that are all numbers must be the whole row, since data may hold them too."""
    present, keys = {name_key(name) for name in names if name}, {name_key(name) for name in wanted if name}
    return keys == present if all(map(is_number, keys)) else keys <= present


def _is_worded(names: list[str], body: _Body) -> bool:
    filled = [name for name in names if name]
    above_numbers = [names[k] for k in body.numeric if k < len(names)] or filled
    is_wide = 2 * len(filled) > body.width - names[:1].count("")
    numbers = body.numbers_in(names)
    has_few_numbers = not numbers or (2 * numbers < len(body.numeric) and not is_number(filled[-1]))
    return is_wide and has_few_numbers and not all(map(is_missing, above_numbers))


def _names_the_label(names: list[str], body: _Body) -> bool:
    """Features may be named by numbers, such as years or wavelengths; a word like "class" beside them tells."""
    for k, name in enumerate(names[: body.width]):
        others = {row[k] for row in body.rows if tidy(row[k]) != name} if name.lower() == "target" else ()
        # "target" is also in use as a label, but not beside two others.
        if name.lower() in ("label", "class") or len(others) > 1:
            return True
    return False


def _header_names(cells: list[str], separator: str) -> list[str]:
    """The cells as names, without the comment sign that numpy puts before a header."""
    names = [tidy(cell) for cell in cells]
    if separator == " " and names[0] == "#":
        return names[1:]
    return [names[0].removeprefix("# "), *names[1:]]
