"""Checking what users pass in, and turning it into float64. The caller's arrays are never changed."""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from svmnum.errors import DataError, warn
from svmnum.numeric import memory, semidefinite

Matrix: TypeAlias = np.ndarray | sparse.csr_array

WHOLE_LIMIT = 2**53  # float64 holds every integer up to here


def as_matrix(X: Any, name: str = "X") -> Matrix:
    """A finite table as a float64 array, or as a CSR array if it was sparse; copied only where it must be."""
    table = X if sparse.issparse(X) else _floats(X, name)
    if table.ndim != 2:
        hint = f"; for a single feature, pass np.reshape({name}, (-1, 1))" if table.ndim == 1 and table.size else ""
        raise DataError(f"{name} must be a table with one row per observation, but its shape is {table.shape}{hint}")
    if 0 in table.shape:
        raise DataError(f"{name} is empty: its shape is {table.shape}")
    if sparse.issparse(table):
        rows = _as_csr(table, name)
        warn_if_rounded(X, rows, name)
        return rows
    with np.errstate(all="ignore"):
        total = np.einsum("ij->", table)  # far quicker than isfinite; it needs no n × p mask and wakes no thread
    if not math.isfinite(total):
        _require_finite(table, name)
    warn_if_rounded(X, table, name)
    return table


def dense(table: Matrix) -> np.ndarray:
    return table if isinstance(table, np.ndarray) else table.toarray()


def warn_if_rounded(given: Any, floats: Any, name: str = "X") -> None:
    """Warn if making `floats` of the table `given` changed an integer."""
    if getattr(getattr(given, "dtype", None), "kind", "O") not in "iuO":
        return
    values = floats.data if sparse.issparse(floats) else floats
    if max(values.max(initial=0), -values.min(initial=0)) < WHOLE_LIMIT:
        return
    if sparse.issparse(given):
        cells = given.tocoo().data.astype(object)
    else:  # a frame's columns keep their own dtypes only through its astype
        cells = np.asarray(given.astype(object) if hasattr(given, "iloc") else given, dtype=object)
    for cell in cells.flat:
        if isinstance(cell, int | np.integer) and int(cell) != int(float(cell)):
            warn(
                f"{name} holds integers above 2**53 that float64 rounds, such as {cell} to {int(float(cell))}, so the "
                "result is for the rounded data; subtract an offset from those columns first"
            )
            return


def require_unmasked(value: Any, name: str) -> None:
    """Refuse masked cells, which numpy would turn into whatever lies under the mask."""
    if np.ma.is_masked(value):
        raise DataError(f"{name} has masked cells; drop or fill the missing values")


def as_array(value: Any, name: str, shape: tuple[int | None, ...], infinite: bool = False) -> np.ndarray:
    """Float64 numbers of this shape, in which None is any length. A single column passes as a list."""
    array = _floats(value, name)
    if len(shape) == 1 and array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True)):
        lengths = " × ".join("some" if length is None else str(length) for length in shape)
        wanted = f"hold {lengths} numbers" if shape else "be a single number"
        found = f"its shape is {array.shape}" if array.ndim else "it is a single number"
        raise DataError(f"{name} must {wanted}, but {found}")
    _require_finite(np.where(np.isinf(array), 0, array) if infinite else array, name)
    return array


def as_positive(value: Any, name: str, infinite: bool = False) -> float:
    """A number above zero, such as C or a tolerance; `infinite` says whether infinity is one."""
    try:
        number = math.nan if isinstance(value, str | bytes | complex) or np.ndim(value) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not number > 0 or (number == math.inf and not infinite):
        raise DataError(f"{name} must be a positive{'' if infinite else ', finite'} number, not {value!r}")
    return number


def as_weights(weights: Any, n: int, signs: np.ndarray | None = None) -> np.ndarray:
    """One nonnegative weight a row, all 1 for None. With `signs`, each class must keep some weight."""
    if weights is None:
        return np.ones(n)
    array = as_array(weights, "sample_weight", (n,))
    if array.min() < 0:
        row = int(array.argmin())
        raise DataError(f"sample_weight must not be negative, but sample_weight[{row}] is {array[row]:g}")
    if not array.any():
        raise DataError("every sample_weight is zero, so there is nothing to fit")
    if signs is not None and np.ptp(signs[array > 0]) == 0:
        raise DataError("only one class has a sample_weight above zero; two classes are needed")
    return array


def as_labels(y: Any, n: int) -> tuple[np.ndarray, tuple[Any, Any]]:
    """Labels of any two values as -1.0 and +1.0, and the two values themselves, the negative one first."""
    labels = _label_array(y, n)
    if labels.dtype.kind in "biuf":
        low, high = labels.min(), labels.max()
        positive = labels == high
        if low != high and np.isfinite([low, high]).all() and (positive | (labels == low)).all():
            return 2.0 * positive - 1.0, (low.item(), high.item())
    cells = labels.tolist()
    try:
        distinct = dict.fromkeys(cells)
    except TypeError:
        raise DataError("y must hold one label a row, each a number or a text") from None
    for label in distinct:
        if _is_missing(label):
            row = next(row for row, cell in enumerate(cells) if cell is label)
            raise DataError(f"y[{row}] is {'NaN' if str(label) == 'nan' else label}: a label is missing or not finite")
    if len(distinct) == 1:
        raise DataError(f"y holds only one class, {cells[0]!r}; two classes are needed")
    if len(distinct) > 2:
        shown = ", ".join(repr(label) for label in list(distinct)[:5]) + (", ..." if len(distinct) > 5 else "")
        raise DataError(f"y holds {len(distinct)} different labels ({shown}); exactly two classes are needed")
    low, high = label_order(distinct)
    return np.array([1.0 if cell == high else -1.0 for cell in cells]), (low, high)


def label_order(labels: Iterable[Any]) -> list[Any]:
    """Distinct labels from least to greatest: as numbers where all read as numbers, else as text."""
    as_text = sorted(labels, key=str)
    numbers = [_label_number(label) for label in as_text]
    if any(math.isnan(number) for number in numbers):
        return as_text
    return [as_text[position] for position in sorted(range(len(numbers)), key=numbers.__getitem__)]


def as_gram(K: Any, name: str = "K") -> np.ndarray:
    """A dense matrix of inner products: symmetric and positive semidefinite, up to the precision of its entries."""
    return semidefinite.checked(as_square(K, name), name)[0]


def as_square(K: Any, name: str) -> np.ndarray:
    """A dense square matrix, beside which there is room to test it."""
    table = as_matrix(K, name)
    n = table.shape[0]
    if table.shape != (n, n):
        raise DataError(f"{name} must be square, with a row and a column per observation; its shape is {table.shape}")
    memory.require(24 * n * n, f"checking the {n:,} × {n:,} matrix {name}", "use fewer rows, or a linear fit")
    return dense(table)


def _floats(value: Any, name: str) -> np.ndarray:
    if value is None:
        raise DataError(f"{name} must hold numbers, but it is None")
    require_unmasked(value, name)
    try:
        array = np.asarray(value)
    except ValueError:
        raise DataError(f"the rows of {name} differ in length") from None
    if array.dtype.kind in "cmMV":
        raise DataError(f"{name} must hold real numbers, not {array.dtype}")
    try:
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        floats = np.empty(array.shape)
    for place, cell in np.ndenumerate(array.astype(object)):
        try:
            floats[place] = math.nan if _is_missing(cell) else float(cell)
        except (TypeError, ValueError, OverflowError):
            raise DataError(f"{_cell(name, place)} is {cell!r:.40}, which is not a number that float64 holds") from None
    return floats


def _as_csr(table: Any, name: str) -> sparse.csr_array:
    if table.dtype.kind == "c":
        raise DataError(f"{name} must hold real numbers, not {table.dtype}")
    rows = sparse.csr_array(table.astype(np.float64, copy=False))
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    if not np.isfinite(rows.data).all():
        first = np.isfinite(rows.data).argmin()
        row = np.searchsorted(rows.indptr, first, side="right") - 1
        raise _not_finite(name, (row, rows.indices[first]), rows.data[first])
    return rows


def _require_finite(array: np.ndarray, name: str) -> None:
    finite = np.isfinite(array)
    if not finite.all():
        place = np.unravel_index(finite.argmin(), array.shape)
        raise _not_finite(name, place, array[place])


def _not_finite(name: str, place: tuple[Any, ...], value: Any) -> DataError:
    found = "NaN (missing)" if np.isnan(value) else f"infinite ({value})"
    return DataError(f"{_cell(name, place)} is {found}; every value must be finite")


def _cell(name: str, place: tuple[Any, ...]) -> str:
    return f"{name}[{', '.join(map(str, place))}]" if place else name


def _label_array(y: Any, n: int) -> np.ndarray:
    if y is None:
        raise DataError("the labels y are missing")
    if np.ma.is_masked(y):
        raise DataError("y has masked cells: a label is missing")
    try:
        labels = np.asarray(y)
    except ValueError:
        raise DataError("y must hold one label a row, but its rows differ in length") from None
    if labels.dtype.kind in "US" and not isinstance(y, np.ndarray):
        labels = np.asarray(y, dtype=object)  # numpy would turn a NaN among texts into the label "nan"
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.shape != (n,):
        raise DataError(f"y must hold one label for each of the {n} rows, but its shape is {labels.shape}")
    return labels


def _is_missing(cell: Any) -> bool:
    try:
        return cell is None or bool(cell != cell) or cell in (math.inf, -math.inf)
    except (TypeError, ValueError):  # pandas' NA is neither equal nor unequal to itself
        return np.ndim(cell) == 0


def _label_number(label: Any) -> float | Fraction:
    if isinstance(label, int | Fraction):
        return label
    try:
        number = float(label)
    except (TypeError, ValueError):
        return math.nan
    return number if math.isfinite(number) else math.nan
