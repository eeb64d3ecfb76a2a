"""Proofs that a QP has no optimum. Each equation of a proof must hold to a few roundings of its own terms."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr

from svmnum.numeric.accurate import EPS
from svmnum.qp.structure import BlockMatrix, Factored, Structure, accurate_sum, lay_out
from svmnum.solvers.general.quality import CLEARLY, Point

_ROUNDING = 4 * EPS
_NEGLIGIBLE = (0, 1e-12, 1e-8, 1e-4)  # shares of a ray's largest entry below which an entry may stand for zero
_FOLLOWED = 1e-9  # the share of its terms below which an inequality may be one that the direction runs along
_REMOVED = 1e-6  # the share below which a correction leaves nothing of an entry
_CORRECTIONS, _LSQR = 5, {"atol": 1e-14, "conlim": 0, "iter_lim": 300}  # each to rounding, however ill-conditioned


class RayFound(Exception):
    """Proof that there is no optimum: these multipliers (a Point), or this direction."""

    def __init__(self, ray: Point | np.ndarray) -> None:
        self.ray = ray


def refute(qp: Structure, suspected: Point | np.ndarray) -> None:
    """Raises a `RayFound`, if there is a proof near this one."""
    proof = _infeasibility(qp, suspected) if isinstance(suspected, Point) else _unboundedness(qp, suspected)
    if proof is not None:
        raise RayFound(proof)


def _infeasibility(qp: Structure, near: Point) -> Point | None:
    """Multipliers like these that add the constraints up to 0 <= a negative number, if there are any."""
    below = tuple((len(qp.A.rows) + r, c, part) for r, c, part in qp.G.parts)
    rows = lay_out([(group.name, (group.size,), None) for group in qp.A.rows + qp.G.rows])
    both = BlockMatrix(rows, qp.P.columns, qp.A.parts + below)
    bounds = np.concatenate([qp.b, qp.h])
    for ray in _null_vectors(_equations(both.T), np.concatenate([near.y, qp.feasible_multipliers(near.z)])):
        z = ray[qp.b.size :]
        if _is_negative(bounds, ray) and (np.abs(qp.feasible_multipliers(z) - z) <= _ROUNDING * np.abs(z)).all():
            return Point(near.x, ray[: qp.b.size], z)
    return None


def _unboundedness(qp: Structure, near: np.ndarray) -> np.ndarray | None:
    """A direction like this one in which the objective falls for ever and no constraint stops it, if there is one."""
    equations, sizes = _equations(qp.P, qp.A, whole=qp.G), abs(qp.G)
    # An inequality that the direction all but follows has to be followed exactly.
    followed = np.abs(qp.G @ near) <= _FOLLOWED * (sizes @ np.abs(near))
    counted = np.concatenate([np.ones(equations.shape[0] - qp.h.size), followed])
    for ray in _null_vectors(equations, near, counted):
        slack = accurate_sum(0 * qp.h, (qp.G, -ray))
        excess = np.abs(qp.feasible_slack(slack) - slack)
        if _is_negative(qp.q, ray) and (excess <= _ROUNDING * (sizes @ np.abs(ray))).all():
            return ray
    return None


def _null_vectors(matrix: Any, near: np.ndarray, counted: np.ndarray | float = 1.0) -> Iterator[np.ndarray]:
    """Vectors with the signs of `near`, or zeros, that the `counted` rows of the matrix send to zero to rounding."""
    sizes, largest, tried = abs(matrix), np.abs(near).max(initial=0), {0}
    for share in _NEGLIGIBLE if np.isfinite(largest) else ():
        vector = np.where(np.abs(near) > share * largest, near, 0)
        if (count := int(np.count_nonzero(vector))) in tried:
            continue
        tried.add(count)
        before = np.inf
        for _ in range(_CORRECTIONS):
            terms = sizes @ np.abs(vector)
            scale = counted / np.where(terms > 0, terms, np.inf)
            residual = scale * accurate_sum(0 * terms, (matrix, vector))
            worst = np.abs(residual).max(initial=0)
            if worst <= _ROUNDING and vector.any():
                yield vector
            if not _ROUNDING < worst < before / 2:
                break
            vector, before = _corrected(matrix, scale, vector, residual), worst


def _corrected(matrix: Any, scale: np.ndarray, vector: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """The least relative change that removes the residual."""
    operator = LinearOperator(
        matrix.shape,
        lambda u: scale * (matrix @ (vector * u)),
        lambda r: vector * (matrix.T @ (scale * r)),
        dtype=float,
    )
    size = np.abs(residual).max()
    change = size * lsqr(operator, residual / size, btol=EPS / 4 / size, **_LSQR)[0]
    return np.where(change < 1 - _REMOVED, vector - vector * change, 0)


def _equations(*matrices: BlockMatrix, whole: BlockMatrix | None = None) -> BlockMatrix:
    """The matrices one below another, with X' in place of each XX' unless it is in `whole`.

    XX'v is of second order in a thin direction of X, and would look like rounding long before X'v does.
    """
    places: dict[Any, tuple[int, int]] = {}
    parts = []
    for number, matrix in enumerate(matrices):
        for r, c, part in matrix.parts:
            key, size = (number, r, 0), matrix.rows[r].size
            if isinstance(part, Factored):
                key, size, part = (number, r, id(part.left)), part.left.shape[1], part.scale * part.right.T
            parts.append((places.setdefault(key, (len(places), size))[0], c, part))
    sizes = [size for _, size in places.values()]
    if whole is not None:
        parts += [(len(sizes) + r, c, part) for r, c, part in whole.parts]
        sizes += [group.size for group in whole.rows]
    return BlockMatrix(lay_out([("", (size,), None) for size in sizes]), matrices[0].columns, tuple(parts))


def _is_negative(coefficients: np.ndarray, ray: np.ndarray) -> bool:
    return bool(coefficients @ ray < -CLEARLY * EPS * (np.abs(coefficients) @ np.abs(ray)))
