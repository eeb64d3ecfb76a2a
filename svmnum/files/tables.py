"""Parse the rows of a table with pandas, and say exactly where a cell or a row is at fault."""

import io
import math
import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from svmnum.errors import DataError
from svmnum.files.cells import (
    ALWAYS_MISSING,
    counted,
    decimal_mark,
    is_missing,
    is_number,
    line_list,
    listed,
    missing_cell,
    plain_number,
    quoted,
    tidy,
    to_number,
)
from svmnum.files.layout import Layout
from svmnum.files.records import Options
from svmnum.files.separators import Record, filled_length, is_regular, records

_CELLS_AT_ONCE = 1_000_000
# pandas is told of these, so that a column with gaps still takes its fast path.
_COMMONLY_MISSING = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "None", "#N/A", "-")
# Before 3.1, pandas's default parser could be off in the last digit.
_EXACT_FLOATS = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}


class DataTable:
    """A text whose rows have been found and are all of one width. Columns are counted from 0.

    Attributes:
        layout: Where the table was found.
        names: The header's cells, or None.
        lines: The line on which each row starts.
        used: The columns that have a name or any content.
        mark: The decimal mark.
    """

    def __init__(self, text: bytes, layout: Layout, options: Options, notes: list[str]) -> None:
        self._options, self._notes = options, notes
        self._noted_thousands = False
        self.layout, self.names, separator = layout, layout.names, layout.separator
        text, repeats = _without_repeats(text, layout)
        if repeats:
            notes.append(f"skipped the header where it comes again ({line_list(repeats)})")
        top = sum(map(len, islice(io.BytesIO(text), layout.first_line - 1)))
        self._body = text[top:]
        if self._body.isspace():
            raise DataError("the file has no rows of data")
        self.lines, empty_lines, self.used = self._scan(text)
        between = [line for line in empty_lines if line < self.lines[-1] and line not in repeats]
        if between and not layout.kinds:
            notes.append(f"skipped {counted(len(between), 'empty row')} ({line_list(between)})")
        if empty_lines:
            self._body = _without_lines(self._body, {line + 1 - layout.first_line for line in empty_lines})
        may_have_commas = not layout.kinds and (b'"' if separator == "," else b",") in self._body
        self.mark = options.decimal or (decimal_mark(self._rows(text), separator == ";") if may_have_commas else ".")
        if self.mark == ",":
            notes.append("numbers have a decimal comma")

    def describe(self, column: int) -> str:
        """The column as a message names it."""
        name = f" ({quoted(self.names[column])})" if self.names and self.names[column] else ""
        return f"column {column + 1}{name}"

    def first_cells(self, column: int) -> list[str]:
        """The top of a column, as it is written."""
        return [tidy(cells[column]) for _, cells in islice(records(self._body, self.layout.separator), 1000)]

    def all_differ(self, column: int) -> bool:
        """Whether no two rows have the same value in this column."""
        cells = pd.concat(self._chunks([column], []))[column].dropna()
        return cells.is_unique or cells[~cells.isin(_COMMONLY_MISSING)].is_unique

    def worded(self, columns: list[int]) -> list[int]:
        """Those of the columns that are declared to hold text, or whose first value is no number."""
        if self.layout.kinds:
            return [k for k in columns if self.layout.kinds[k] != "numbers"]
        found: list[int] = []
        for _, cells in records(self._body, self.layout.separator):
            others = [k for k in columns if not is_number(cells[k])]
            found += [k for k in others if not is_missing(cells[k])]
            if not (columns := [k for k in others if is_missing(cells[k])]):
                break
        return sorted(found)

    def written(self, features: list[int]) -> np.ndarray:
        """The features as text that keeps every digit; None where a cell is no number."""
        cells = pd.concat(self._chunks([], features))[features].to_numpy()
        return np.array([[plain_number(cell, self.mark) for cell in row] for row in cells], dtype=object)

    def read(self, features: list[int], texts: list[int]) -> tuple[np.ndarray, dict[int, pd.Categorical]]:
        """The features as numbers, and the columns `texts` as they are written. A feature among those is left 0."""
        X = np.zeros((len(self.lines), len(features)))
        pieces: dict[int, list[pd.Categorical]] = {column: [] for column in texts}
        is_numeric = np.array([column not in pieces for column in features])
        start = 0
        for chunk in self._chunks([column for column in features if column not in pieces], texts):
            self._fill(X[start : start + len(chunk)], chunk[features], is_numeric, start)
            for column, parts in pieces.items():
                parts.append(pd.Categorical(chunk[column]))
            start += len(chunk)
            self._options.progress(0.5 + 0.5 * start / len(X))
        if start != len(X):
            raise DataError("its quotes leave it unclear where the rows end")
        written = {column: pd.api.types.union_categoricals(parts) for column, parts in pieces.items()}
        for column, cells in written.items():
            if self.layout.kinds and isinstance(values := self.layout.kinds[column], tuple):
                self._require_declared(column, cells, values)
        return X, written

    def fault(self, row: int, column: int, cell: str) -> DataError:
        """The error for a cell of a feature that is missing, or should be a number."""
        place = f"line {self.lines[row]}, {self.describe(column)}"
        if is_missing(cell):
            return missing_cell(place, cell)
        if cell.strip().lower().lstrip("+-") in ("inf", "infinity"):
            return DataError(f"{place}: {quoted(cell)} is not a finite number")
        hint = f"; mend it, or pass --categorical {column + 1} or --ignore {column + 1}"
        if is_number(cell):
            hint = f" in a file with a decimal {'comma' if self.mark == ',' else 'point'}; --decimal sets the mark"
        elif row == 0 and self.names is None:
            hint += "; if this line names the columns, pass --header"
        return DataError(f"{place}: {quoted(cell)} is not a number{hint}")

    def _require_declared(self, column: int, cells: pd.Categorical, values: Sequence[str]) -> None:
        allowed = {tidy(value) for value in values} | ALWAYS_MISSING
        if strays := [k for k, text in enumerate(cells.categories.tolist()) if tidy(text) not in allowed]:
            row = np.isin(cells.codes, strays).argmax()
            raise DataError(
                f"line {self.lines[row]}, {self.describe(column)}: {quoted(cells[row])} is none of the values "
                f"that its attribute declares: {listed(map(quoted, values))}"
            )

    def _rows(self, text: bytes) -> Iterator[Record]:
        return (record for record in records(text, self.layout.separator) if record[0] >= self.layout.first_line)

    def _scan(self, text: bytes) -> tuple[np.ndarray, list[int], list[int]]:
        """Check the width of each row; give the lines of the rows, the empty lines, and the columns in use."""
        width, line_count = self.layout.width, text.count(b"\n") + 1
        unused = [k for k in range(width) if not (self.names and self.names[k])]
        if is_regular(self._body, self.layout.separator, width):
            first_row = next(self._rows(text))[1]
            if all(first_row[k].strip() for k in unused):
                count = self._body.count(b"\n") + (not self._body.endswith(b"\n"))
                return self.layout.first_line + np.arange(count), [], list(range(width))
        lines = array("q")
        empty_lines: list[int] = []
        previous: Record = (self.layout.first_line - 1, [])
        for record in self._rows(text):
            line, cells = record
            if line != previous[0] + 1:
                self._require_one_row(previous)
            previous = record
            if len(cells) != width or not cells[-1].strip():
                length = filled_length(cells)
                if not length:
                    empty_lines.extend(range(line, line + 1 + "".join(cells).count("\n")))
                    continue
                if length > width or len(cells) < width:
                    self._require_one_row(record)
                    raise self._ragged(line, length if length > width else len(cells))
            if unused:
                unused = [k for k in unused if not cells[k].strip()]
            lines.append(line)
            if not line % 50_000:
                self._options.progress(0.5 * line / line_count)
        self._require_one_row(previous)
        return np.array(lines), empty_lines, sorted(set(range(width)).difference(unused))

    def _require_one_row(self, record: Record) -> None:
        """A cell may hold a line break, but a stray quote must not swallow the rows below it."""
        for column, cell in enumerate(record[1], 1):
            for inner in cell.split("\n")[1:]:
                parts = inner.split(self.layout.separator)
                if len(parts) >= self.layout.width and any(map(is_number, parts)):
                    raise DataError(f"line {record[0]}, column {column}: the quote is not closed on its row")

    def _ragged(self, line: int, length: int) -> DataError:
        layout = self.layout
        others = f"the header on line {layout.header_line} has" if layout.header_line else "the other rows have"
        return DataError(f"line {line} has {counted(length, 'cell')}, but {others} {layout.width}")

    def _chunks(self, numbers: list[int], texts: list[int]) -> Iterator[pd.DataFrame]:
        try:
            yield from pd.read_csv(
                io.BytesIO(self._body),
                sep=self.layout.separator,
                header=None,
                names=range(self.layout.width),
                usecols=[*numbers, *texts],
                index_col=False,
                dtype=dict.fromkeys(texts, object),
                decimal=self.mark,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=dict.fromkeys(numbers, _COMMONLY_MISSING) if self._options.drop_missing else None,
                low_memory=False,
                chunksize=max(_CELLS_AT_ONCE // self.layout.width, 1000),
                **_EXACT_FLOATS,
            )
        except pd.errors.ParserError as error:
            raise DataError(f"line {self.lines[-1]}: a quote is never closed") from error

    def _fill(self, block: np.ndarray, chunk: pd.DataFrame, is_numeric: np.ndarray, start: int) -> None:
        """Copy what pandas read as numbers, and take a closer look at the other columns."""
        plain = np.array([dtype.kind in "iufb" for dtype in chunk.dtypes])
        block[:, plain] = chunk.loc[:, plain].to_numpy(dtype=float)
        for k in np.flatnonzero(is_numeric & ~plain):
            codes, cells = pd.factorize(chunk.iloc[:, k], use_na_sentinel=False)
            block[:, k] = np.array([self._value(str(cell)) for cell in cells.tolist()])[codes]
        faults = np.isinf(block) if self._options.drop_missing else ~np.isfinite(block)
        if faults.any():
            row, k = np.unravel_index(faults.argmax(), faults.shape)
            raise self.fault(start + int(row), chunk.columns[k], str(chunk.iat[row, k]))

    def _value(self, cell: str) -> float:
        """The number; NaN for a missing cell, and infinity for a faulty one."""
        value = to_number(cell, self.mark)
        if value is None:
            return math.nan if is_missing(cell) else math.inf
        if not self._noted_thousands and ("," if self.mark == "." else ".") in cell:
            self._noted_thousands = True
            self._notes.append(f"numbers have a mark between thousands: {quoted(cell)} is read as {value:.15g}")
        return value


def _without_repeats(text: bytes, layout: Layout) -> tuple[bytes, dict[int, None]]:
    """Joined files repeat their header. Give the text with those lines blank, and their numbers."""
    if not (layout.header_line and layout.names) or all(is_number(name) for name in layout.names if name):
        return text, {}
    gap = rf"[\"' {re.escape(layout.separator)}]"
    names = [re.escape(name) for name in layout.names if name]
    header = re.compile(rf"\n(?:# )?{gap}*+{f'{gap}++'.join(names)}{gap}*+(?![^\n])".encode(), re.IGNORECASE)
    lines, line, seen = [], 1, 0
    for match in header.finditer(text):
        line, seen = line + text.count(b"\n", seen, match.end()), match.end()
        lines += [line] * (line >= layout.first_line)
    return header.sub(b"\n", text) if lines else text, dict.fromkeys(lines)


def _without_lines(text: bytes, lines: set[int]) -> bytes:
    kept = io.BytesIO()
    kept.writelines(line for number, line in enumerate(io.BytesIO(text), 1) if number not in lines)
    return kept.getvalue()
