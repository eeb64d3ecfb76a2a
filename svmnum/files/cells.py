"""What one cell says: a number, a missing value or a text."""

import math
import re
import unicodedata
from collections.abc import Iterable

from svmnum.errors import DataError

# Spellings of a missing value, in lower case. Those of the first set are also in use as labels.
MISSING_OR_LABEL = frozenset({"na", "n/a", "n.a.", "none", "null", "-", "–", "—", "."})
UNSAVED = "=unsaved formula"
_SHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", UNSAVED}
ALWAYS_MISSING = frozenset({"", "?", "nan", "-nan", "<na>", "<null>", "\\n", *_SHEET_ERRORS})
ANY_MISSING = ALWAYS_MISSING | MISSING_OR_LABEL
_TRUTH_VALUES = {"true": "1", "false": "0"}


def _number_pattern(mark: str, grouping: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<group>[{grouping} '’])\d{{3}}(?:(?P=group)\d{{3}})*"
    return re.compile(rf"[+-]?(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?", re.ASCII)


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def tidy(cell: str) -> str:
    """The cell without stray spaces or single quotes around it, with its accents in one form."""
    text = " ".join(unicodedata.normalize("NFC", cell).split())
    return text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def name_key(name: str) -> str:
    """What must agree for two column names to be the same."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold()


def is_missing(cell: str) -> bool:
    """Whether a feature's cell is empty or spells a missing value."""
    return tidy(cell).lower() in ANY_MISSING


def to_number(cell: str, mark: str) -> float | None:
    """The cell's finite value under this decimal mark, or None. True and false count as 1 and 0."""
    text = plain_number(cell, mark)
    return value if text is not None and math.isfinite(value := float(text)) else None


def plain_number(cell: str, mark: str) -> str | None:
    """The cell's number with all its digits, spelled as Python reads it, or None."""
    text = cell
    if not (match := _NUMBER[mark].fullmatch(text)):
        # Only full-width forms are folded: full compatibility folding would read 10² as 102.
        text = "".join(chr(ord(c) - 0xFEE0) if "！" <= c <= "～" else c for c in tidy(cell)).replace("−", "-")
        if not (match := _NUMBER[mark].fullmatch(text)):
            return _TRUTH_VALUES.get(text.lower())
    if match["group"]:
        text = text.replace(match["group"], "")
    return text.replace(mark, ".")


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return to_number(cell, ".") is not None or to_number(cell, ",") is not None


def require_single_values(texts: list[str], place: str, flags: str) -> None:
    """Refuse a column of which most texts are several values: `0.5 1.5`, a list, a piece of one, or `2;cat`."""

    def is_joined(text: str) -> bool:
        if is_number(text) or re.fullmatch(r"\([^,]*,[^,]*]|\[[^,]*,[^,]*\)", text):  # an interval names a bin
            return False
        parts = re.findall(r"[^][\s,;|(){}'\"]+", re.sub(r"[a-zA-Z][\w.]*\(|dtype=[\w.]+|\.\.\.", " ", text))
        numbers = sum(map(is_number, parts))
        is_list = len(parts) > 1 or text.count("[") != text.count("]")
        is_glued = len(parts) == 2 and re.search(r"\d[,;|][^\W\d]|[^\W\d][,;|][-\d]", text)
        return bool(numbers and (is_glued or (is_list and numbers + sum(map(is_missing, parts)) == len(parts))))

    joined = list(filter(is_joined, texts[:100]))
    if 2 * len(joined) > len(texts[:100]):
        raise DataError(
            f"{place} holds several values in one cell, such as {quoted(joined[0])}; "
            f"give each a column, with one separator throughout, or pass {flags}"
        )


def is_row_name(cell: str) -> bool:
    """Whether the cell could name a row: it is a text or a whole number."""
    return not is_number(cell) or bool(re.fullmatch(r"-?\d+(?:[.,]0)?", cell.strip()))


def decimal_mark(rows: Iterable[tuple[int, list[str]]], comma_is_usual: bool) -> str:
    """The mark of the first number that can be read in one way only; 1,234 and 1.234 can be read in two."""
    first_with: dict[str, str] = {}
    for line, cells in rows:
        for column, cell in enumerate(cells, 1):
            if "," not in cell and "." not in cell:
                continue
            marks = [mark for mark in ".," if to_number(cell, mark) is not None]
            if len(marks) == 1:
                return marks[0]
            if marks:
                first_with.setdefault("," if "," in cell else ".", f"line {line}, column {column}: {quoted(cell)}")
    if "," not in first_with:
        return "."
    if comma_is_usual and "." not in first_with:
        return ","
    raise DataError(
        f"{first_with[',']} may have a decimal comma or a comma between thousands; "
        "say which with --decimal comma or --decimal point"
    )


def quoted(text: str) -> str:
    """A user's text, fit for a message: short, in quotes, with control characters spelled out."""
    text = text.strip()
    return repr(text if len(text) <= 40 else text[:37] + "...")


def counted(count: int, noun: str) -> str:
    """'1 row', '1,200 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], most: int = 5) -> str:
    """The first few items, and how many more there are."""
    every = list(items)
    return ", ".join(map(str, every[:most])) + (f" and {len(every) - most:,} more" if len(every) > most else "")


def line_list(lines: Iterable[int]) -> str:
    """'line 3', 'lines 3, 8'."""
    every = list(lines)
    return f"line{'' if len(every) == 1 else 's'} {listed(every)}"


def missing_cell(place: str, cell: str = "") -> DataError:
    """The error for a missing value."""
    if cell == UNSAVED:
        return DataError(f"{place}: the formula has no saved value; recalculate and save the workbook in a spreadsheet")
    spelled = f" ({quoted(cell)})" if cell.strip() else ""
    return DataError(f"{place}: the value is missing{spelled}; --drop-missing drops such rows")
