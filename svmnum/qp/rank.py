"""Equations that repeat others, and directions that change nothing. Solvers drift along both, or refuse them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import linalg

from svmnum.numeric.accurate import EPS
from svmnum.qp.structure import BlockMatrix, Factored, Group, Structure, as_sparse, dense, lay_out

_MOST_LINES, _MOST_ENTRIES = 600, 10**7  # of the rows or columns that are compared with each other
_ROUNDING = 16 * EPS


def few(groups: tuple[Group, ...], among: Iterable[int], length: int) -> list[int]:
    """The smallest of these groups, as many as are quick to compare where each line has `length` entries."""
    order = sorted((number for number in among if groups[number].size), key=lambda number: groups[number].size)
    totals = np.cumsum([groups[number].size for number in order])
    most = min(_MOST_LINES, max(_MOST_ENTRIES // max(length, 1), 2))
    return sorted(order[: np.searchsorted(totals, most, "right")])


def places(groups: tuple[Group, ...], chosen: list[int]) -> np.ndarray:
    return np.concatenate([np.arange(0), *(np.r_[groups[number].span] for number in chosen)])


def columns_of(matrix: BlockMatrix, chosen: list[int]) -> np.ndarray:
    """The columns of these groups as a full array."""
    narrow = lay_out(("", (matrix.columns[number].size,), None) for number in chosen)
    array = np.zeros((matrix.shape[0], sum(group.size for group in narrow)))
    for r, c, part in matrix.parts:
        if c in chosen:
            array[matrix.rows[r].span, narrow[chosen.index(c)].span] += dense(part)
    return array


def independent_equations(qp: Structure) -> tuple[Structure, np.ndarray]:
    """The QP without the equations that follow from the others, and which of its equations are left."""
    kept, chosen = np.ones(qp.b.size, bool), few(qp.A.rows, range(len(qp.A.rows)), qp.q.size)
    if not chosen:
        return qp, kept
    rows = places(qp.A.rows, chosen)
    repeated, mixes = _dependent(columns_of(qp.A.T, chosen))
    agrees = np.abs(mixes @ qp.b[rows]) <= _ROUNDING * (np.abs(mixes) @ np.abs(qp.b[rows]))
    kept[rows[repeated[agrees]]] = False
    if kept.all():
        return qp, kept
    own = [np.flatnonzero(kept[group.span]) for group in qp.A.rows]
    parts = []
    for r, c, part in qp.A.parts:
        if r in chosen and isinstance(part, Factored):
            part = replace(part, left=part.left[own[r]])
        elif r in chosen:
            part = part[own[r]] if isinstance(part, np.ndarray) and part.ndim == 2 else as_sparse(part)[own[r]]
        parts += [(r, c, part)] if len(own[r]) else []
    groups = lay_out((group.name, (len(left),), None) for group, left in zip(qp.A.rows, own, strict=True))
    return replace(qp, A=BlockMatrix(groups, qp.A.columns, tuple(parts)), b=qp.b[kept]), kept


def pinned(qp: Structure, among: Iterable[int]) -> Structure:
    """With an equation for each direction of these variables that nothing sees, as when intercepts move together."""
    columns = qp.P.columns
    held = {c for matrix in (qp.P, qp.G) for r, c, part in matrix.parts if _holds(matrix, r, part)}
    if not (chosen := few(columns, set(among) - held, qp.q.size + qp.h.size + qp.b.size)):
        return qp
    seen = [qp.q[None, places(columns, chosen)], *(columns_of(matrix, chosen) for matrix in (qp.P, qp.G, qp.A))]
    if not len(mixes := _dependent(np.vstack(seen))[1]):
        return qp
    mixes /= np.abs(mixes).max(axis=1, keepdims=True)
    pieces = np.split(mixes, np.cumsum([columns[c].size for c in chosen])[:-1], axis=1)
    parts = tuple((len(qp.A.rows), c, piece) for c, piece in zip(chosen, pieces, strict=True) if piece.any())
    rows = (*qp.A.rows, Group("", slice(qp.b.size, qp.b.size + len(mixes)), (len(mixes),)))
    return replace(qp, A=BlockMatrix(rows, columns, qp.A.parts + parts), b=np.append(qp.b, np.zeros(len(mixes))))


def _holds(matrix: BlockMatrix, row: int, part: Any) -> bool:
    """Whether this part is a full diagonal that feels each entry of its variable by itself."""
    return part.ndim == 1 and bool(part.all()) and sum(r == row for r, _, _ in matrix.parts) == 1


def _dependent(array: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns that are combinations of the others, and for each a mix of the columns that is zero in every row."""
    array = array[array.any(axis=1)]
    width = array.shape[1]
    if not len(array):
        return np.arange(width), np.eye(width)
    array = array / np.abs(array).max(axis=1, keepdims=True)
    sizes = np.linalg.norm(array, axis=0)
    sizes[sizes == 0] = 1
    triangle, order = linalg.qr(array / sizes, mode="r", pivoting=True, check_finite=False)
    rank = np.count_nonzero(np.abs(triangle.diagonal()) > 1e3 * _ROUNDING)
    mixes = np.zeros((width - rank, width))
    mixes[:, order[rank:]] = np.eye(width - rank)
    mixes[:, order[:rank]] = -linalg.solve_triangular(triangle[:rank, :rank], triangle[:rank, rank:]).T
    mixes[np.abs(mixes) < 1e3 * _ROUNDING] = 0
    mixes /= sizes
    # A hairline is no dependence: each row has to cancel to the rounding of its own terms.
    is_exact = (np.abs(array @ mixes.T) <= _ROUNDING * width**0.5 * (np.abs(array) @ np.abs(mixes).T)).all(axis=0)
    return order[rank:][is_exact], mixes[is_exact]
