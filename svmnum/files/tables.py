"""Parse the rows of a table with pandas, and say exactly where a cell or a row is at fault."""

from __future__ import annotations

import io
import math
from array import array
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from svmnum.errors import DataError
from svmnum.files.cells import (
    counted,
    decimal_mark,
    is_missing,
    is_number,
    line_list,
    missing_cell,
    plain_number,
    quoted,
    to_number,
)
from svmnum.files.layout import NameSets, Record, filled_length, find_layout, records
from svmnum.files.records import Options

_CELLS_AT_ONCE = 1_000_000
# pandas is told of these, so that a column with gaps still takes its fast path.
_COMMONLY_MISSING = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "None", "#N/A", "-")
# Before 3.1, pandas's default parser could be off in the last digit.
_EXACT_FLOATS = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}


class Table:
    """A text whose rows have been found and are all of one width. Columns are counted from 0.

    Attributes:
        names: The header's cells, or None.
        lines: The line on which each row starts.
        used: The columns that have a name or any content.
        mark: The decimal mark.
    """

    def __init__(self, text: bytes, separator: str, options: Options, known_names: NameSets, notes: list[str]) -> None:
        self._options, self._notes = options, notes
        self._noted_thousands = False
        self._layout = layout = find_layout(text, separator, options.header, known_names)
        self.names = layout.names
        if layout.titles:
            notes.append(f"skipped the text above the table ({line_list(layout.titles)})")
        self.lines, empty_lines, self.used = self._scan(text)
        if between := [line for line in empty_lines if line < self.lines[-1]]:
            notes.append(f"skipped {counted(len(between), 'empty row')} ({line_list(between)})")
        self._body = _without_lines(text, [*range(1, layout.first_line), *empty_lines])
        may_have_commas = (b'"' if separator == "," else b",") in self._body
        self.mark = options.decimal or (decimal_mark(self._rows(text), separator == ";") if may_have_commas else ".")
        if self.mark == ",":
            notes.append("numbers have a decimal comma")

    def describe(self, column: int) -> str:
        """The column as a message names it."""
        name = f" ({quoted(self.names[column])})" if self.names and self.names[column] else ""
        return f"column {column + 1}{name}"

    def texts(self, column: int) -> list[str]:
        """One column as it is written."""
        return [cell for chunk in self._chunks([], column) for cell in chunk[column].tolist()]

    def written(self, features: list[int]) -> np.ndarray:
        """The features as text that keeps every digit; None where a cell is missing."""
        return np.array([[plain_number(cell, self.mark) for cell in self.texts(k)] for k in features], dtype=object).T

    def read(self, features: list[int], label: int | None) -> tuple[np.ndarray, pd.Categorical | None]:
        """The features as numbers, and the labels as they are written."""
        X = np.empty((len(self.lines), len(features)))
        labels = []
        start = 0
        for chunk in self._chunks(features, label):
            self._fill(X[start : start + len(chunk)], chunk[features], start)
            if label is not None:
                labels.append(pd.Categorical(chunk[label]))
            start += len(chunk)
            self._options.progress(0.5 + 0.5 * start / len(X))
        if start != len(X):
            raise DataError("its quotes leave it unclear where the rows end")
        return X, pd.api.types.union_categoricals(labels) if labels else None

    def _rows(self, text: bytes) -> Iterator[Record]:
        return (record for record in records(text, self._layout.separator) if record[0] >= self._layout.first_line)

    def _scan(self, text: bytes) -> tuple[np.ndarray, list[int], list[int]]:
        """Check the width of each row; give the lines of the rows, the empty lines, and the columns in use."""
        width, line_count = self._layout.width, text.count(b"\n") + 1
        unused = [k for k in range(width) if not (self.names and self.names[k])]
        lines = array("q")
        empty_lines: list[int] = []
        previous: Record = (self._layout.first_line - 1, [])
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
                parts = inner.split(self._layout.separator)
                if len(parts) >= self._layout.width and any(map(is_number, parts)):
                    raise DataError(f"line {record[0]}, column {column}: the quote is not closed on its row")

    def _ragged(self, line: int, length: int) -> DataError:
        layout = self._layout
        others = f"the header on line {layout.header_line} has" if layout.header_line else "the other rows have"
        return DataError(f"line {line} has {counted(length, 'cell')}, but {others} {layout.width}")

    def _chunks(self, numbers: list[int], text: int | None) -> Iterator[pd.DataFrame]:
        try:
            yield from pd.read_csv(
                io.BytesIO(self._body),
                sep=self._layout.separator,
                header=None,
                names=range(self._layout.width),
                usecols=numbers if text is None else [*numbers, text],
                index_col=False,
                dtype=None if text is None else {text: object},
                decimal=self.mark,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=dict.fromkeys(numbers, _COMMONLY_MISSING) if self._options.drop_missing else None,
                low_memory=False,
                chunksize=max(_CELLS_AT_ONCE // self._layout.width, 1000),
                **_EXACT_FLOATS,
            )
        except pd.errors.ParserError as error:
            raise DataError(f"line {self.lines[-1]}: a quote is never closed") from error

    def _fill(self, block: np.ndarray, chunk: pd.DataFrame, start: int) -> None:
        """Copy what pandas read as numbers, and take a closer look at the other columns."""
        plain = np.array([dtype.kind in "iufb" for dtype in chunk.dtypes])
        block[:, plain] = chunk.loc[:, plain].to_numpy(dtype=float)
        for k in np.flatnonzero(~plain):
            codes, cells = pd.factorize(chunk.iloc[:, k], use_na_sentinel=False)
            block[:, k] = np.array([self._value(str(cell)) for cell in cells.tolist()])[codes]
        faults = np.isinf(block) if self._options.drop_missing else ~np.isfinite(block)
        if faults.any():
            row, k = np.unravel_index(faults.argmax(), faults.shape)
            raise self._fault(start + int(row), chunk.columns[k], chunk.iloc[:, k], str(chunk.iat[row, k]))

    def _value(self, cell: str) -> float:
        """The number; NaN for a missing cell, and infinity for a faulty one."""
        value = to_number(cell, self.mark)
        if value is None:
            return math.nan if is_missing(cell) else math.inf
        if not self._noted_thousands and ("," if self.mark == "." else ".") in cell:
            self._noted_thousands = True
            self._notes.append(f"numbers have a mark between thousands: {quoted(cell)} is read as {value:.15g}")
        return value

    def _fault(self, row: int, column: int, cells: Any, cell: str) -> DataError:
        place = f"line {self.lines[row]}, {self.describe(column)}"
        if is_missing(cell):
            return missing_cell(place, cell)
        hint = ""
        if is_number(cell):
            hint = f" in a file with a decimal {'comma' if self.mark == ',' else 'point'}; --decimal sets the mark"
        elif cells.nunique() == 2 and not any(is_number(str(other)) for other in cells.unique()):
            hint = f"; if this column is the label, pass --label {column + 1}"
        elif row == 0 and self.names is None:
            hint = "; if this line names the columns, pass --header"
        finite = "finite " if cell.strip().lower().lstrip("+-") in ("inf", "infinity") else ""
        return DataError(f"{place}: {quoted(cell)} is not a {finite}number{hint}")


def _without_lines(text: bytes, lines: list[int]) -> bytes:
    if not lines:
        return text
    unwanted = set(lines)
    kept = io.BytesIO()
    kept.writelines(line for number, line in enumerate(io.BytesIO(text), 1) if number not in unwanted)
    return kept.getvalue()
