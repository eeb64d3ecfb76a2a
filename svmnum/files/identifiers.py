"""Columns that only tell the rows apart. Fitted, they leak the order of the file into the model."""

import re
from itertools import takewhile

import numpy as np

from svmnum.files.cells import is_missing, is_row_name
from svmnum.files.tables import DataTable

# What pandas and readr call a column that had no name when they read it.
_NO_NAME = re.compile(r"|Unnamed: \d+(\.\d+)*|\.\.\.1")
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uid|[ug]uid|identifier|no|nr)\.?|id[\W_].*|#|idx|index|key|level_0|sno|srno|slno"
    r"|(row|record|serial|case|id)[\W_]?(num|number|index|names?)|row|serial"
    r"|(row|record|case|user|customer|client|patient|subject|sample|student|passenger|employee|item|order)id)"
    r"|.*[a-z]I[dD]|.*[a-z]No"
)
_FEW_ROWS, _MANY_ROWS = 4, 20


def row_name_columns(table: DataTable, columns: list[int]) -> list[int]:
    """Those at the start of `columns` in which pandas or R wrote the rows' names or numbers. One is always spared."""
    return list(takewhile(lambda k: k == columns.index(k) and _holds_row_names(table, k), columns[:-1]))


def is_identifier(table: DataTable, column: int) -> bool:
    """Whether the column is named like an identifier, and holds names or whole numbers that all differ."""
    if not (table.names and _IDENTIFIER.fullmatch(table.names[column])):
        return False
    cells = [cell for cell in table.first_cells(column) if not is_missing(cell)]
    return len(set(cells)) == len(cells) and all(map(is_row_name, cells)) and table.all_differ(column)


def _holds_row_names(table: DataTable, column: int) -> bool:
    is_quoted = column == 0 and table.layout.quotes_first_cell
    if not (_NO_NAME.fullmatch(table.names[column]) if table.names else is_quoted):
        return False
    cells = table.first_cells(column)
    # R names the copies of row 7 "7.1" and "7.2".
    are_names = all(is_row_name(cell) or (is_quoted and re.fullmatch(r"\d+\.\d+", cell)) for cell in cells)
    if table.names:
        return are_names
    return are_names and len(set(cells)) == len(cells) and (cells[0].isdecimal() or len(cells) > _FEW_ROWS)


def counts_rows(values: np.ndarray, least: int = 3) -> bool:
    """Whether these are consecutive whole numbers: at least so many in order, or more in any order."""
    if len(values) < least or values.min() + (len(values) - 1) != values.max() or (values % 1).any():
        return False
    return bool((np.diff(values if len(values) <= _FEW_ROWS else np.sort(values)) == 1).all())


def likeness(values: np.ndarray, name: str | None, is_first: bool, is_text: bool) -> str | None:
    """What the column looks like, if that is no measurement. Categories are given by their codes."""
    top = values[:1000]
    top = top[~np.isnan(top)]
    if len(top) < 3 or (top != np.round(top)).any():
        return None
    is_named = bool(name and _IDENTIFIER.fullmatch(name))
    if len(np.unique(top)) < len(top) * (0.3 if is_named else 0.9):
        return None
    values = values[~np.isnan(values)]
    count, distinct = len(values), len(np.unique(values))
    if is_text:
        return "an identifier" if is_named or (count >= _FEW_ROWS and distinct >= 0.9 * count) else None
    if counts_rows(values):
        return "a row number"
    is_rising = (values[1:] > values[:-1]).all() and count >= _MANY_ROWS / 2
    is_leading = is_first and distinct >= 0.9 * count and (count >= _MANY_ROWS or values.min() >= 10**4)
    return "an identifier" if is_named or is_rising or is_leading else None
