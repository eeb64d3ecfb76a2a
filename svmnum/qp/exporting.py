"""Arrays in cvxopt's types, for users who call it themselves."""

from __future__ import annotations

from typing import Any

import numpy as np
from cvxopt import matrix, spmatrix
from scipy import sparse

from svmnum.errors import DataError


def to_cvxopt(array: Any) -> Any:
    """A numpy or scipy array as a cvxopt matrix; None stays None."""
    if array is None:
        return None
    if not sparse.issparse(array):
        if array.size >= 2**31:
            raise DataError(f"a cvxopt matrix holds under 2**31 entries, not {array.size:,}; use svmnum.solve")
        return matrix(array)
    # cvxopt takes time quadratic in the length of each column, but transposes in linear time.
    entries = array.tocoo()
    rows, columns = entries.row.astype(np.int64), entries.col.astype(np.int64)
    if not entries.nnz:
        return spmatrix([], [], [], array.shape)
    in_long_column = np.bincount(columns)[columns] > np.bincount(rows)[rows]
    by_row, by_column = (
        spmatrix(matrix(entries.data[mask]), matrix(i[mask]), matrix(j[mask]), shape)
        if mask.any()
        else spmatrix([], [], [], shape)
        for mask, i, j, shape in (
            (in_long_column, columns, rows, array.shape[::-1]),
            (~in_long_column, rows, columns, array.shape),
        )
    )
    return by_row.T + by_column
