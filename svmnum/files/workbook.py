"""Turn the table of an xlsx workbook into CSV text, so that one reader serves both. Line k is the sheet's row k."""

import csv
import io
import re
import warnings
from decimal import Decimal
from itertools import product
from typing import Any

from svmnum.errors import DataError
from svmnum.files.cells import UNSAVED, is_number, listed, quoted

MAX_CELLS = 50_000_000

# A cell's attributes, then its formula, then any value. openpyxl gives the formula or the value, never both.
_FORMULA = re.compile(rb"<(?:\w+:)?c ([^>]*)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^<]*<[^>]*>)\s*(<(?:\w+:)?v\b[^>]*>([^<]*))?")

Sheet = list[tuple[Any, ...]]


def workbook_text(raw: bytes, notes: list[str]) -> bytes:
    """The first visible sheet that has rows of numbers, or else a table of words, as comma-separated UTF-8."""
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles and extensions that it skips
            sheet = _data_sheet(raw, notes)
    except (DataError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise
        raise DataError(f"is a damaged xlsx workbook, or another kind of zip archive ({error})") from error
    width = max(map(len, sheet), default=0)
    has_commas = any(isinstance(cell, str) and re.search(r"\d,\d", cell) for row in sheet for cell in row)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in sheet:
        writer.writerow([_spell(cell, has_commas) for cell in row] + [""] * (width - len(row)))
    return text.getvalue().encode()


def _data_sheet(raw: bytes, notes: list[str]) -> Sheet:
    from openpyxl.reader.excel import ExcelReader

    reader = ExcelReader(io.BytesIO(raw), read_only=True, data_only=True)
    reader.read()
    book, paths = reader.wb, {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    for holds_table, sheet in product((_holds_numbers, _holds_words), visible):
        rows = _cells(sheet, _unsaved_formulas(reader.archive, paths[sheet.title]))
        if len(visible) == 1 or holds_table(rows):
            if others := [quoted(other.title) for other in book.worksheets if other is not sheet]:
                notes.append(f"took the sheet {quoted(sheet.title)}, and not {listed(others)}")
            return rows
    raise DataError("no sheet holds a table")


def _unsaved_formulas(archive: Any, path: str) -> dict[int, list[int]]:
    """By row, the columns whose formula was written by a program and never worked out."""
    from openpyxl.utils import coordinate_to_tuple

    xml = archive.read(path)
    is_stale = any(b'fullCalcOnLoad="1"' in archive.read(name) for name in archive.namelist() if "workbook.xml" in name)
    formulas = _FORMULA.findall(xml) if b"f>" in xml else []
    are_placeholders = is_stale and all(value == b"0" for _, _, value in formulas)  # as XlsxWriter leaves them
    unsaved: dict[int, list[int]] = {}
    for attributes, tag, value in formulas:
        if are_placeholders or not (value.strip() or (tag and b't="str"' in attributes)):
            row, column = coordinate_to_tuple(re.findall(r"\br=.(\w+)", attributes.decode())[0])
            unsaved.setdefault(row, []).append(column)
    return unsaved


def _cells(sheet: Any, unsaved: dict[int, list[int]]) -> Sheet:
    sheet.reset_dimensions()  # some programs store a wrong size, and rows past it would be lost
    rows: Sheet = []
    width = 0
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        for column in unsaved.get(line, ()):
            row = (*row[: column - 1], UNSAVED, *row[column:])
        length = len(row)
        while length and row[length - 1] is None:
            length -= 1
        rows.append(tuple(row[:length]))
        width = max(width, length)
        if length and width * len(rows) > MAX_CELLS:
            raise DataError(f"the sheet {quoted(sheet.title)} spans more than the limit of {MAX_CELLS:,} cells")
    while rows and not rows[-1]:
        rows.pop()
    return rows


def _holds_numbers(rows: Sheet) -> bool:
    filled = [cells for row in rows[:200] if (cells := [str(cell) for cell in row if cell is not None])]
    numeric = sum(len(cells) > 1 and (UNSAVED in cells or any(map(is_number, cells))) for cells in filled)
    return numeric >= 2 and 2 * numeric >= len(filled)


def _holds_words(rows: Sheet) -> bool:
    widths = [len(row) for row in rows[:200] if row]
    return len(widths) > 2 and widths[-1] > 1 and 2 * widths.count(widths[-1]) > len(widths)


def _spell(cell: Any, without_mark: bool) -> str:
    if cell is None:
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    if isinstance(cell, float) and without_mark:
        # Beside numbers typed as text with a decimal comma, 1.234 would be taken for a thousand: write 1234e-3.
        sign, digits, exponent = Decimal(repr(cell)).as_tuple()
        return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
    return " ".join(str(cell).split())
