"""Newton's equations: the Hessian of ‖θ‖²/2 + Σ weight × f(x)²/2 with respect to (θ, θ₀), ready to solve with."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dgesv, dpotrs

from svmnum.numeric import memory, progress, semidefinite, threads
from svmnum.numeric.compiled import compiled
from svmnum.numeric.inputs import dense
from svmnum.solvers.box.rows import Rows

# Centred rows times the roots of their weights, and those roots, which are the column of the intercept.
Blocks: TypeAlias = Iterator[tuple[np.ndarray, np.ndarray]]

_BLOCK = 1 << 18  # entries that are made dense at once
_WIDEST = 5000  # columns of sparse data that still get a dense Hessian
_SLICE = 2e8  # products between two chances for Ctrl-C
_THIN = 0.27  # the fraction of stored entries below which a sparse product forms the Hessian sooner
_WORTH_UPDATING = 100  # columns
_TALL = 2000  # rows in the band, from which forming the Hessian costs far more than correcting it
_UPDATE_ERROR = 1e-6  # in the fall that a corrected factor predicts; beyond it the Hessian is factorised afresh
_GRADIENT_STEPS = 1000
_LEAST_PIVOT = 1e-11  # relative to its diagonal entry; below this a Cholesky factor has too few digits left


class Factor(NamedTuple):
    """`pivot` is the least fraction of a diagonal entry that elimination left: small where columns nearly coincide."""

    solve: Callable[[np.ndarray], np.ndarray]
    pivot: float

    def drift(self, noise: np.ndarray) -> np.ndarray:
        """How far θ moves when the gradient is off by this much, with signs of no pattern."""
        return self.solve(np.append(noise * np.cos(np.arange(len(noise)) ** 2), 0))[:-1]


class Hessians:
    """Those of successive steps. While few rows have changed weight, Woodbury's identity corrects the last factor."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.weights: np.ndarray = np.zeros(0)
        self.factor: Factor | None = None
        self.most = rows.width // 5 if rows.width >= _WORTH_UPDATING and not is_iterative(rows) else 0

    def step(self, band: np.ndarray, weights: np.ndarray, gradient: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Newton's step, and how it changes the margins."""
        rows = self.rows
        is_tall = not rows.is_sparse and len(band) > max(_TALL, 20 * rows.width)
        most = min(len(band) // 4, 8 * _BLOCK // rows.width) if is_tall else self.most
        everyone = np.bincount(band, weights, len(rows.y)) if most else np.zeros(0)
        is_known = most and len(self.weights)
        if self.factor and is_known and len(changed := np.flatnonzero(everyone != self.weights)) <= most:
            direction = self._updated(self.factor, changed, everyone[changed] - self.weights[changed], -gradient)
            change, fall = rows.margins(direction), -gradient @ direction
            if abs(direction[:-1] @ direction[:-1] + weights @ change[band] ** 2 - fall) <= _UPDATE_ERROR * fall:
                return direction, change
        self.factor = None  # frees its memory first
        self.factor, self.weights = factorise(rows, band, weights, is_iterative(rows)), everyone
        self.solved: dict[int, np.ndarray] = {}
        direction = self.factor.solve(-gradient)
        return direction, rows.margins(direction)

    def _updated(self, factor: Factor, changed: np.ndarray, gains: np.ndarray, right: np.ndarray) -> np.ndarray:
        if not len(changed):
            return factor.solve(right)
        if len(changed) > self.most:  # so many that it is quicker to correct in the space of the columns
            points = self._points(changed)
            return dgesv(np.eye(len(right)) + factor.solve(points.T * gains @ points), factor.solve(right))[2]
        self.solved = {row: self.solved[row] for row in changed if row in self.solved}
        if new := [row for row in changed if row not in self.solved]:
            self.solved |= zip(new, factor.solve(self._points(np.array(new)).T).T, strict=True)
        solved = np.array([self.solved[row] for row in changed])
        inner = self.rows.take(changed) @ solved[:, :-1].T + solved[:, -1] + np.diag(1 / gains)
        return factor.solve(right) - dgesv(inner, solved @ right)[2] @ solved

    def _points(self, chosen: np.ndarray) -> np.ndarray:
        return np.column_stack([dense(self.rows.take(chosen)), np.full(len(chosen), self.rows.has_intercept)])


def is_iterative(rows: Rows) -> bool:
    return rows.is_sparse and rows.width > _WIDEST


def factorise(rows: Rows, band: np.ndarray, weights: np.ndarray, iterative: bool, accuracy: float = 1e-6) -> Factor:
    """Factorise the Hessian, in which only the rows of `band` (one or more) have a weight, or iterate to `accuracy`."""
    if iterative:
        X = rows.X if len(band) == len(rows.y) else rows.take(band)
        return _conjugate_gradients(X, weights, accuracy, rows.has_intercept)
    memory.require(24 * min(rows.width, 4 * len(band)) * rows.width, "Newton's method", "use fewer rows or columns")
    if rows.is_sparse and rows.X.size < _THIN * len(rows.y) * rows.width and 4 * len(band) >= rows.width:
        X, hessian = rows.X, np.zeros((rows.width + 1, rows.width + 1))
        for part in np.array_split(np.arange(len(band)), 1 + int(len(band) * (X.size / len(rows.y)) ** 2 / _SLICE)):
            compiled(_add_products)(hessian, X.data, X.indices, X.indptr, band[part], weights[part])  # type: ignore[union-attr]
        hessian[-1] *= rows.has_intercept
        if factor := _cholesky(hessian):
            return factor
    height = max(_BLOCK // rows.width, min(2 * rows.width, 1000), rows.width // 4)
    first = dense(rows.take(band[:height]))
    # Measuring x from a point amid the rows keeps the intercept from being nearly a sum of the other unknowns.
    centre = weights[:height] @ first / weights[:height].sum() * rows.has_intercept
    roots = np.sqrt(weights)
    first -= centre
    first *= roots[:height, None]
    ones = roots * rows.has_intercept

    def blocks() -> Blocks:
        yield first, ones[:height]
        for start in range(height, len(band), height):
            block = dense(rows.take(band[start : start + height]))
            progress.tick()
            block -= centre
            block *= roots[start : start + height, None]
            yield block, ones[start : start + height]

    solve, pivot = _wide(first, ones) if 4 * len(band) < rows.width else _narrow(blocks, rows.width)

    def solve_uncentred(right: np.ndarray) -> np.ndarray:
        moved = right.copy()
        moved[:-1] -= np.multiply.outer(centre, right[-1])
        step = solve(moved)
        step[-1] -= centre @ step[:-1]
        return step

    return Factor(solve_uncentred, pivot)


def _add_products(
    hessian: np.ndarray,
    data: np.ndarray,
    indices: np.ndarray,
    starts: np.ndarray,
    band: np.ndarray,
    weights: np.ndarray,
) -> None:
    """To the lower triangle, for sparse rows whose entries are in the order of their columns."""
    for number, row in enumerate(band):
        hessian[-1, -1] += weights[number]
        for place in range(starts[row], starts[row + 1]):
            line, value = hessian[indices[place]], weights[number] * data[place]
            hessian[-1, indices[place]] += value
            for other in range(np.uint64(starts[row]), np.uint64(place + 1)):
                line[np.uint32(indices[other])] += value * data[other]


def _narrow(blocks: Callable[[], Blocks], width: int) -> Factor:
    hessian = np.zeros((width + 1, width + 1))
    for block, roots in blocks():
        hessian[:-1, :-1] += block.T @ block
        hessian[-1, :-1] += roots @ block
        hessian[-1, -1] += roots @ roots
    is_held = not hessian[-1, -1]
    if factor := _cholesky(hessian):
        return factor
    # Squaring has rounded the identity away, as with a large column stored twice. QR never squares.
    triangle = np.eye(width + is_held, width + 1)
    for block, roots in blocks():
        stacked = np.concatenate([np.column_stack([block, roots]), triangle])
        triangle = np.asarray(threads.interruptibly(partial(np.linalg.qr, stacked, "r"), 2 * stacked.size * width))
    return _triangular(np.asfortranarray(triangle), np.einsum("ij,ij->j", triangle, triangle))


def _cholesky(hessian: np.ndarray) -> Factor | None:
    """With the penalty's identity added, if that leaves enough digits. It overwrites the lower triangle."""
    np.einsum("ii->i", hessian)[:-1] += 1
    hessian[-1, -1] = hessian[-1, -1] or 1  # an intercept that is held at 0 has no gradient either
    diagonal = hessian.diagonal().copy()
    failed = semidefinite.cholesky(hessian)
    factor = _triangular(hessian.T, diagonal)
    return factor if not failed and factor.pivot > _LEAST_PIVOT else None


def _triangular(upper: np.ndarray, diagonal: np.ndarray) -> Factor:
    def solve(right: np.ndarray) -> np.ndarray:
        return dtrsv(upper, dtrsv(upper, right, trans=1)) if right.ndim == 1 else dpotrs(upper, right)[0]

    return Factor(solve, (upper.diagonal() ** 2 / diagonal).min())


def _wide(block: np.ndarray, roots: np.ndarray) -> Factor:
    """Outside the span of a few rows the Hessian is the identity."""
    basis, coordinates = np.linalg.qr(block.T)
    solve_inside, pivot = _narrow(lambda: iter([(coordinates.T, roots)]), len(block))

    def solve(right: np.ndarray) -> np.ndarray:
        inside = basis.T @ right[:-1]
        outside = right[:-1] - basis @ inside
        step = solve_inside(np.concatenate([inside, right[-1:]]))
        return np.concatenate([outside + basis @ (step[:-1] - basis.T @ outside), step[-1:]])

    return Factor(solve, pivot)


def _conjugate_gradients(X: sparse.csr_array, weights: np.ndarray, accuracy: float, has_intercept: bool) -> Factor:
    """With the intercept eliminated."""
    columns, mass = X.T, weights.sum()
    centre = columns @ weights / mass * has_intercept
    # Jacobi's scaling of the heavy columns alone: in full it would scatter the many eigenvalues that are near 1.
    squares = sparse.csr_array((X.data**2, X.indices, X.indptr), X.shape)
    diagonal = 1 + np.maximum(squares.T @ weights - mass * centre**2, 0)
    scale = 1 / np.maximum(diagonal, np.median(diagonal[X.indices[:: X.nnz // 1000 + 1]]) if X.nnz else 1)

    def solve(right: np.ndarray) -> np.ndarray:
        residual = right[:-1] - right[-1] * centre
        step, direction = np.zeros(len(residual)), scale * residual
        size = first = residual @ direction
        for _ in range(_GRADIENT_STEPS):
            if not size > accuracy**2 * first:
                break
            progress.tick()
            image = direction + columns @ (weights * (X @ direction - centre @ direction))
            length = size / (direction @ image)
            step += length * direction
            residual -= length * image
            scaled, before = scale * residual, size
            size = residual @ scaled
            direction = scaled + size / before * direction
        return np.append(step, right[-1] / mass - centre @ step)

    return Factor(solve, 1.0)
