"""Newton's equations: the Hessian of ‖θ‖²/2 + Σ weight × f(x)²/2 with respect to (θ, θ₀), ready to solve with."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dtrsv
from scipy.sparse.linalg import LinearOperator, cg

from svmnum.fitting.rows import Rows, dense

# Centred rows times the roots of their weights, and those roots, which are the column of the intercept.
Blocks: TypeAlias = Iterator[tuple[np.ndarray, np.ndarray]]

_BLOCK = 1 << 18  # entries that are made dense at once
_LEAST_PIVOT = 1e-11  # relative to its diagonal entry; below this a Cholesky factor has too few digits left


class Factor(NamedTuple):
    """`pivot` is the least share of a diagonal entry that elimination left: small where columns nearly coincide."""

    solve: Callable[[np.ndarray], np.ndarray]
    pivot: float

    def drift(self, noise: np.ndarray) -> np.ndarray:
        """How far θ moves when the gradient is off by this much, with signs of no pattern."""
        return self.solve(np.append(noise * np.cos(np.arange(len(noise)) ** 2), 0))[:-1]


def factorise(rows: Rows, band: np.ndarray, weights: np.ndarray) -> Factor:
    """Factorise the Hessian. Only the rows in `band`, at least one, have a weight."""
    if rows.stays_sparse:
        return _iterative(rows.take(band), weights)
    height = max(_BLOCK // rows.width, 2 * rows.width)
    first = dense(rows.take(band[:height]))
    # Measuring x from a point amid the rows keeps the intercept from being nearly a sum of the other unknowns.
    centre = weights[:height] @ first / weights[:height].sum()
    roots = np.sqrt(weights)
    first -= centre
    first *= roots[:height, None]

    def blocks() -> Blocks:
        yield first, roots[:height]
        for start in range(height, len(band), height):
            block = dense(rows.take(band[start : start + height]))
            block -= centre
            block *= roots[start : start + height, None]
            yield block, roots[start : start + height]

    solve, pivot = _wide(first, roots) if 4 * len(band) < rows.width else _narrow(blocks, rows.width)

    def solve_uncentred(right: np.ndarray) -> np.ndarray:
        moved = right.copy()
        moved[:-1] -= right[-1] * centre
        step = solve(moved)
        step[-1] -= centre @ step[:-1]
        return step

    return Factor(solve_uncentred, pivot)


def _narrow(blocks: Callable[[], Blocks], width: int) -> Factor:
    hessian = np.zeros((width + 1, width + 1))
    for block, roots in blocks():
        hessian[:-1, :-1] += block.T @ block
        hessian[-1, :-1] += roots @ block
        hessian[-1, -1] += roots @ roots
    hessian[:-1, -1] = hessian[-1, :-1]
    diagonal = np.einsum("ii->i", hessian)
    diagonal[:-1] += 1
    try:
        factor = np.linalg.cholesky(hessian).T
        sound = (factor.diagonal() ** 2 > _LEAST_PIVOT * diagonal).all()
    except np.linalg.LinAlgError:
        sound = False
    if not sound:
        # Squaring has rounded the identity away, as with a large column stored twice. QR never squares.
        factor = np.eye(width, width + 1)
        for block, roots in blocks():
            factor = np.asarray(np.linalg.qr(np.concatenate([np.column_stack([block, roots]), factor]), mode="r"))
        factor = np.asfortranarray(factor)
    return Factor(lambda right: dtrsv(factor, dtrsv(factor, right, trans=1)), (factor.diagonal() ** 2 / diagonal).min())


def _wide(block: np.ndarray, roots: np.ndarray) -> Factor:
    """Outside the span of a few rows the Hessian is the identity."""
    basis, coordinates = np.linalg.qr(block.T)
    solve_inside, pivot = _narrow(lambda: iter([(coordinates.T, roots)]), len(block))

    def solve(right: np.ndarray) -> np.ndarray:
        inside = right[:-1] @ basis
        outside = right[:-1] - basis @ inside
        step = solve_inside(np.append(inside, right[-1]))
        return np.append(outside + basis @ (step[:-1] - outside @ basis), step[-1])

    return Factor(solve, pivot)


def _iterative(X: sparse.csr_array, weights: np.ndarray) -> Factor:
    """Conjugate gradients, with the intercept eliminated."""
    width, mass = X.shape[1], weights.sum()
    centre = weights @ X / mass
    columns = X.T

    def apply(step: np.ndarray) -> np.ndarray:
        return step + columns @ (weights * (X @ step - centre @ step))

    # Halfway to Jacobi's scaling: in full it would scatter the many eigenvalues that are exactly 1.
    scale = np.sqrt(1 + np.maximum(weights @ X.power(2) - mass * centre**2, 0))
    scale = np.maximum(scale, np.median(scale[X.indices]) if X.nnz else 1)
    hessian = LinearOperator((width, width), apply, dtype=float)
    preconditioner = LinearOperator((width, width), lambda right: right / scale**2, dtype=float)

    def solve(right: np.ndarray) -> np.ndarray:
        step = cg(hessian, right[:-1] - right[-1] * centre, rtol=1e-6, maxiter=1000, M=preconditioner)[0]
        return np.append(step, right[-1] / mass - centre @ step)

    return Factor(solve, 1.0)
