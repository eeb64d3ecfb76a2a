"""Distances, variances and intercepts that keep their digits far from the origin, for dense and sparse rows alike."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from svmnum.numeric import accurate
from svmnum.numeric.inputs import Matrix, dense

_FAR = 1000  # a column is far out if its size is this many times its range
_CACHED = 1 << 17  # entries whose temporaries stay in the cache
_COSTLY = 10**6  # entries


def centred(rows: Any, known: Any) -> tuple[Any, Any]:
    """Both tables less the median of `known`. That is 0 in a column of mostly zeros, so sparse stays sparse."""
    if sparse.issparse(known):
        centre = np.zeros(known.shape[1])
        full = np.flatnonzero(2 * np.bincount(known.indices, minlength=len(centre)) > known.shape[0])
        centre[full] = np.median(known[:, full].toarray(), axis=0)
    else:
        centre = np.partition(known, middle := len(known) // 2, axis=0)[middle]
    moved = _less(known, centre)
    return moved if rows is known else _less(rows, centre), moved


def row_squares(X: Any) -> np.ndarray:
    """The squared length of each row."""
    return X.power(2).sum(axis=1) if sparse.issparse(X) else np.einsum("ij,ij->i", X, X)


def column_squares(X: Matrix) -> np.ndarray:
    """The squared length of each column."""
    if isinstance(X, np.ndarray):
        return np.einsum("ij,ij->j", X, X)
    squares, step = np.zeros(X.shape[1]), max(_CACHED, 4 * X.shape[1])
    for start in range(0, len(X.data), step):
        squares += np.bincount(X.indices[start : start + step], X.data[start : start + step] ** 2, len(squares))
    return squares


def variance(X: Any, repeats: np.ndarray) -> float:
    """The variance of all entries of X, with each row counted as often as `repeats` says."""
    shares = repeats / (repeats.sum() * X.shape[1])
    mean = (shares @ X).sum()
    if not sparse.issparse(X):
        return float((shares @ (X - mean) ** 2).sum())
    X = sparse.csr_array(X, copy=True)
    X.sum_duplicates()
    stored = np.diff(X.indptr)
    return float(np.repeat(shares, stored) @ (X.data - mean) ** 2 + shares @ (X.shape[1] - stored) * mean**2)


def recentre(X: Matrix) -> tuple[Matrix, np.ndarray]:
    """X - shift and the shift. Floats within a factor of 2 subtract exactly, so the problem stays the user's own."""
    n, p = X.shape
    first = dense(X[:1])[0]
    shift = np.zeros(p)
    far = np.flatnonzero(first)
    ranges = np.ptp(dense(X[:: n // 32 + 1][:, far]), axis=0)
    suspect = _FAR * ranges < np.abs(first[far])
    if X.size > _COSTLY:  # a constant no larger than other columns' ranges does no harm, and is not worth a copy of X
        suspect &= (ranges > 0) | (np.abs(first[far]) > ranges.max(initial=0))
    if not len(far := far[suspect]):
        return X, shift
    for group in np.array_split(far, 1 + len(far) // max(_COSTLY // n, 1)):
        shift[group] = np.where(_FAR * np.ptp(dense(X[:, group]), axis=0) < np.abs(first[group]), first[group], 0)
    if not shift.any():
        return X, shift
    if isinstance(X, np.ndarray):
        return X - shift, shift
    moved = X.copy()
    moved.data -= shift[moved.indices]  # such a column has no zeros
    return moved, shift


def outer_intercept(model: np.ndarray, shift: np.ndarray) -> tuple[np.ndarray, float]:
    """θ and θ₀ for the user's own origin.

    θ₀ is then large, and rounding it moves all margins. Stretching the model by a few parts in 10¹³ moves them far
    less, so choose the stretch that leaves θ₀ nearest a float.
    """
    far = np.flatnonzero(shift)
    if not len(far):
        return model[:-1], float(model[-1])
    stretches = 1 + accurate.EPS * np.arange(2048)
    slopes, intercepts = stretches[:, None] * model[far], stretches * model[-1]
    rounded = accurate.product(slopes, -shift[far], intercepts)
    errors = np.abs(accurate.product(slopes, shift[far], rounded, -intercepts))
    best = (errors + stretches).argmin()
    return stretches[best] * model[:-1], float(rounded[best])


def inner_intercept(theta: np.ndarray, theta0: float, shift: np.ndarray) -> tuple[float, float]:
    """θ₀ + ⟨θ, shift⟩ as the sum of two floats."""
    if not shift.any():
        return theta0, 0.0
    (high,), (low,) = accurate.product_pair(shift[None], theta, theta0)
    return high, low


def _less(table: Any, centre: np.ndarray) -> Any:
    if not sparse.issparse(table):
        return table - centre
    return table - sparse.csr_array(np.ones((table.shape[0], 1))) @ sparse.csr_array(centre[None])
