"""Columns of categories: from their texts to codes, and from the codes to a feature for each category."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from svmnum.files.cells import ALWAYS_MISSING, ANY_MISSING, is_number, listed, quoted, require_single_values, tidy
from svmnum.files.labels import in_order, label_key, twins
from svmnum.files.records import Observations
from svmnum.files.tables import DataTable

UNSEEN = -1
Categories = tuple[str, ...]

_MOST_DENSE_CELLS = 10_000_000
_FEW_CATEGORIES = 10
_AMOUNT = re.compile(r"[-+(]?(?P<before>[$€£¥₹]?) ?(?P<number>[-+]?\d[\d.,]*) ?(?P<after>[^\d\s)][^\d]{0,7}|)\)?")
# As Fortran writes numbers, and as numpy or Decimal print them inside a list.
_DRESSED_NUMBER = re.compile(r"[-+]?\d*\.\d*[dD][-+]\d+|(np\.\w+|tensor|Decimal)\('?[-+]?\d[\d.e+-]*'?\)")
_MISSING = ANY_MISSING - {"none"}  # a common category
_INFINITY = ("inf", "infinity")


def learn_codes(table: DataTable, column: int, cells: pd.Categorical, asked: bool) -> tuple[np.ndarray, Categories]:
    """Each row's place among the categories, NaN where the cell is missing, and the categories.

    Unless the user `asked` for categories or the file declares them, a number in it shows its words to be faults.
    """
    texts = [tidy(text) for text in cells.categories.tolist()]
    plain = [text for text in texts if text.lower() not in ANY_MISSING]
    kind = table.layout.kinds[column] if table.layout.kinds else None
    if not (asked or isinstance(kind, tuple)):
        require_single_values(plain, table.describe(column), f"--categorical {column + 1} or --ignore {column + 1}")
    has_numbers = any(is_number(text) or text.lower().lstrip("+-") in _INFINITY for text in plain)
    if not (asked or kind) and (has_numbers or _are_amounts(plain)):
        words = {text for text in plain if not is_number(text)}
        row = int(np.isin(cells.codes, [k for k, text in enumerate(texts) if text in words]).argmax())
        raise table.fault(row, column, texts[cells.codes[row]])
    # NA may be North America, and "-" the opposite of "+".
    keeps_words = kind or "+" in plain or (asked and not has_numbers)
    missing = ALWAYS_MISSING if keeps_words else _MISSING
    spellings = {label_key(text): text for text in reversed(texts) if text.lower() not in missing}
    categories = tuple(in_order(list(spellings.values())))
    return known_codes(cells, categories), categories


def known_codes(cells: pd.Categorical, categories: Sequence[str]) -> np.ndarray:
    """Each row's place among the categories: NaN where the cell is missing, and UNSEEN for another text."""
    places = {label_key(category): place for place, category in enumerate(categories)}
    codes = [
        places.get(label_key(text), np.nan if tidy(text).lower() in _MISSING else UNSEEN)
        for text in cells.categories.tolist()
    ]
    return np.array(codes, dtype=float)[cells.codes]


def category_note(place: str, categories: Sequence[str]) -> str:
    """A sentence on how the column was read."""
    count = f"{len(categories):,} categories" if len(categories) > 1 else "one category"
    return f"{place} has {count}, coded one-hot: {listed(map(quoted, categories))}{twins(categories)}"


def without_unused(rows: Observations) -> Observations:
    """Forget the categories of rows that were dropped: training does not see them."""
    kept = {}
    for column, categories in rows.columns.categories.items():
        used, rows.X[:, column] = np.unique(rows.X[:, column], return_inverse=True)
        kept[column] = tuple(categories[int(code)] for code in used)
    return replace(rows, columns=replace(rows.columns, categories=kept))


def one_hot(rows: Observations) -> Observations:
    """The rows with each column of codes replaced by a feature of 0 and 1 for each category."""
    columns = rows.columns
    if not columns.categories:
        return rows
    coded = list(columns.categories)
    places = np.tile(np.cumsum([0, *columns.widths[:-1]]), (len(rows.X), 1))
    places[:, coded] += np.maximum(rows.X[:, coded], 0).astype(int)
    values = rows.X.copy()
    values[:, coded] = rows.X[:, coded] != UNSEEN
    shape = len(values), columns.features
    written = None
    if rows.written is not None and shape[0] * shape[1] <= _MOST_DENSE_CELLS:
        written, digits = np.full(shape, "0", dtype=object), rows.written.copy()
        digits[:, coded] = "1"
        np.put_along_axis(written, places, digits, axis=1)
    X = sparse.csr_array((values.ravel(), places.ravel(), np.arange(0, values.size + 1, columns.count)), shape=shape)
    X.eliminate_zeros()
    is_small = shape[0] * shape[1] <= max(_MOST_DENSE_CELLS, 3 * values.size)
    return replace(rows, X=X.toarray() if is_small else X, written=written)


def _are_amounts(texts: list[str]) -> bool:
    """Whether these are measurements such as 12%, $5 or 1.5 kg, or LIBSVM's pairs, which would lose their sizes.

    A few whole ones, such as "36 months" or "1st", are meant as categories.
    """
    if texts and all(re.fullmatch(r"\d+:-?\d*\.?\d+", text) for text in texts):
        return not all(re.fullmatch(r"\d\d?:\d\d", text) for text in texts)
    if any(map(_DRESSED_NUMBER.fullmatch, texts)):
        return True
    amounts = [match for text in texts if (match := _AMOUNT.fullmatch(text))]
    if not texts or len(amounts) < len(texts):
        return False
    if any(match["before"] or match["after"] in ("%", "€", "$", "£") for match in amounts):
        return True
    has_one_unit = len({match["after"] for match in amounts}) == 1
    signs = has_one_unit, len(texts) > _FEW_CATEGORIES, not all(match["number"].isdigit() for match in amounts)
    return sum(signs) >= 2
