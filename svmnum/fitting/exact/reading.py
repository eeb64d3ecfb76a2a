"""Reading numbers as the fractions that their writer meant, within the size that exact arithmetic can finish."""

from __future__ import annotations

import math
import numbers
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

from svmnum.errors import DataError
from svmnum.numeric.inputs import require_unmasked

MOST_ROWS, MOST_FEATURES, MOST_CELLS, MOST_DIGITS = 1000, 20, 2000, 60
MOST_KERNEL_ROWS = 50


def as_table(X: Any) -> Any:
    """X with a shape, before any cell is read."""
    table: Any = X if hasattr(X, "shape") else np.asarray(X, dtype=object)
    if len(table.shape) != 2 or 0 in table.shape:
        raise DataError(
            f"X must be a table with one row per observation, all of one length; its shape is {table.shape}"
        )
    return table


def read_points(X: Any) -> np.ndarray:
    """X as an array of Fractions."""
    table = as_table(X)
    n, p = table.shape
    if n > MOST_ROWS or p > MOST_FEATURES or n * p > MOST_CELLS:
        raise DataError(
            f"X is too large for exact arithmetic: it is {n:,} × {p:,}, and the limit is {MOST_ROWS:,} rows, "
            f"{MOST_FEATURES} features and {MOST_CELLS:,} cells; use svmnum.fit"
        )
    return read_cells(table)


def read_cells(table: Any) -> np.ndarray:
    require_unmasked(table, "X")
    n, p = table.shape
    if hasattr(table, "iloc"):  # a frame's columns keep their own dtypes
        columns = [table.iloc[:, j].to_numpy() for j in range(p)]
    else:
        columns = list((table.toarray() if sparse.issparse(table) else np.asarray(table)).T)
    cells = np.array([[fraction(column[i], f"X[{i}, {j}]") for j, column in enumerate(columns)] for i in range(n)])
    require_short(cells, "X")
    return cells


def read_cost(C: Any) -> Fraction | None:
    """C as a Fraction, or None for a hard margin."""
    if np.ndim(C) == 0 and math.inf == C:
        return None
    cost = fraction(C, "C")
    if cost <= 0:
        raise DataError(f"C must be a positive number, not {C}")
    return cost


def fraction(value: Any, name: str) -> Fraction:
    """A float is read as it prints, so 0.1 is 1/10. Text such as "2/3" is taken too."""
    if isinstance(value, np.bool_ | numbers.Rational):
        value = int(value) if isinstance(value, np.bool_) else value
        exact = Fraction(int(value.numerator), int(value.denominator))
    else:
        try:
            top, _, bottom = str(value).partition("/")
            parts = [Decimal(top), Decimal(bottom or 1)]
            # Decimal holds 1e999999999 at no cost, and Fraction does not.
            huge = any(abs(part.adjusted()) > MOST_DIGITS for part in parts if part)
            exact = Fraction(10**MOST_DIGITS) if huge else Fraction(parts[0]) / Fraction(parts[1])
        except (ArithmeticError, ValueError):
            shown = "NaN (missing)" if str(value) in ("nan", "<NA>") else f"{value!s:.40}"
            raise DataError(f"{name} is {shown}, which is not a finite real number") from None
    _require_few_digits(max(abs(exact.numerator), exact.denominator), name)
    return exact


def require_short(fractions: np.ndarray, name: str) -> None:
    denominator, name = 1, f"{name}, over one denominator,"
    for entry in fractions.flat:
        _require_few_digits(denominator := math.lcm(denominator, entry.denominator), name)
    _require_few_digits(np.abs(fractions).max() * denominator, name)


def _require_few_digits(size: Fraction | int, name: str) -> None:
    if size >= 10**MOST_DIGITS:
        raise DataError(
            f"{name} is past the limit of {MOST_DIGITS} digits for exact arithmetic; round, or use svmnum.fit"
        )
