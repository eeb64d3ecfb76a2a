"""Split a text into cells, and find the separator that does so."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from svmnum.errors import DataError
from svmnum.files.cells import is_missing, is_number

Record = tuple[int, list[str]]  # the line on which a row starts, and its cells

MAX_COLUMNS = 100_000

_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 50_000


class _Split(NamedTuple):
    """What a separator makes of the first rows."""

    numbers: int  # -1 if it does not split them
    evenness: float  # the share of them that have the last row's width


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


def first_records(text: bytes, separator: str) -> list[Record]:
    """Enough rows to judge the layout by, without the empty ones."""
    sample: list[Record] = []
    size = 0
    for line, cells in records(text, separator):
        if filled_length(cells):
            sample.append((line, cells))
            size += len(cells)
        if len(sample) >= _SAMPLE_ROWS or size > 10 * MAX_COLUMNS or (size > _SAMPLE_CELLS and len(sample) >= 10):
            break
    return sample


def is_regular(text: bytes, separator: str, width: int) -> bool:
    """Whether each line is plainly one row of this width, and none is empty. It is much quicker than `records`."""
    mark = separator.encode()
    if separator == " " or width == 1:
        return False
    skeleton = text.translate(None, bytes(set(range(256)).difference(mark + b'"\n'))).replace(b'""', b"")
    skeleton += b"" if text.endswith(b"\n") else b"\n"
    if skeleton != (mark * (width - 1) + b"\n") * (len(skeleton) // width):
        return False
    # Spaces outside ASCII are blank too.
    filled = text.translate(None, mark + bytes([*range(10), *range(11, 33), ord('"'), *range(128, 256)]))
    return b"\n\n" not in filled and filled[:1] != b"\n" and filled.endswith(b"\n") == text.endswith(b"\n")


def filled_length(cells: list[str]) -> int:
    """The number of cells up to the last one that is not empty."""
    length = len(cells)
    while length and not cells[length - 1].strip():
        length -= 1
    return length


def find_separator(text: bytes, decimal: str | None, may_be_one_column: bool) -> str:
    """The separator that turns most cells of the first rows into numbers, or else gives them one width."""
    comma_is_taken = decimal == "," and b'"' not in text
    splits = {separator: _split(text, separator) for separator in ("\t;|" if comma_is_taken else "\t;,|")}
    separator = max(splits, key=splits.__getitem__)
    best = splits[separator]
    if best.numbers <= 0:
        spaces = _split(text, " ")
        if spaces.numbers > 0 and (spaces.evenness >= best.evenness or best.evenness <= 0.5):
            return " "
        if spaces.evenness > 0.5 >= best.evenness and not may_be_one_column:
            return " "
    return separator if best.numbers >= 0 else ";" if comma_is_taken else ","


def without_doubled_tabs(text: bytes, notes: list[str]) -> bytes:
    """Tabs that align columns leave rows of different widths, which agree once each run of tabs is one."""
    widths, filled = set(), set()
    for line in io.BytesIO(text if b"\t\t" in text else b""):
        if b"\t" in line.strip() and not line.startswith(b"#"):
            widths.add(line.rstrip().count(b"\t"))
            filled.add(sum(bool(cell.strip()) for cell in line.split(b"\t")))
            if len(filled) > 1:
                return text
    if len(widths) < 2:
        return text
    notes.append("several tabs in a row were read as one")
    return re.sub(rb"(?m)^[\t ]*\t|(\t)[\t ]+", rb"\1", text)


def without_counts(text: bytes, separator: str, notes: list[str]) -> bytes:
    """Blank a first line that gives the numbers of rows and columns, as in scikit-learn's files, if it is no row."""
    counts = re.match(rb'\s*"?(\d{1,12})(?:[\t ,;|"]+(\d{1,9})[\t ,;|"].*|[\t ,;|"]+(\d{1,9})|[\t ,;|"]*)$', text, re.M)
    if not counts or len(sample := first_records(text, separator)) < 3:
        return text
    (line, first), last = sample[0], sample[-1][1]
    width = filled_length(last)
    pairs = zip(first, last, strict=False)
    has_words = any(is_number(below) and not (is_number(cell) or is_missing(cell)) for cell, below in pairs)
    has_label = not is_number(first[-1]) or any(cells[-1] == first[-1] for _, cells in sample[1:])
    may_be_row = filled_length(first) == width and not has_words and (width == 1 or (has_label and len(sample) < 20))
    if may_be_row or int(counts[2] or counts[3] or width) not in (width - 1, width):
        return text
    rows = sum(bool(row.strip(b'\t\n ,;|"')) for row in io.BytesIO(text)) - 1
    if int(counts[1]) != rows - (any(map(is_number, last)) and not any(map(is_number, sample[1][1]))):
        return text
    notes.append(f"skipped line {line}, which counts the rows and columns")
    return b"\n" * (line - 1) + text[counts.end() :]


def _split(text: bytes, separator: str) -> _Split:
    try:
        rows = [cells for _, cells in first_records(text, separator)][-30:]
    except DataError:
        return _Split(-1, 0)
    if separator == " " and rows and any("\t" in cell.strip() for cell in rows[-1]):
        return _Split(-1, 0)
    split = [cells[:100] for cells in rows if len(cells) > 1]
    numbers = sum(sum(map(is_number, cells)) for cells in split)
    # One column of numbers may stand under a title that happens to hold the separator.
    if not split or (not numbers and any(len(cells) == 1 and is_number(cells[0]) for cells in rows)):
        return _Split(-1, 0)
    return _Split(numbers, sum(len(cells) == len(rows[-1]) for cells in split) / len(rows))
