"""Factoring what elimination leaves of the KKT system: whole, or by a sparse part with a full border.

The sparse part holds what is block-diagonal, banded or a sparse graph.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.linalg import splu

from svmnum.numeric import memory
from svmnum.qp.structure import as_sparse, dense
from svmnum.solvers.general.quality import TINY

Solver: TypeAlias = Callable[[np.ndarray], np.ndarray]
Joins: TypeAlias = dict[tuple[int, int], Any]  # the block of nodes a <= b

_SHIFT = 1e-15  # on the unit diagonal: lets a singular P and repeated equalities be factored
_FULL_SHIFT = 1e-11  # the same for a full block of P, which rounding may have left slightly indefinite
_SPARSE_SHIFT = 1e-13  # the same for the sparse part, which has to be factored without its border
_SPARSE_SIZE, _SPARSE_SHARE = 500, 0.02  # below this many rows, or above this share of nonzeros, LAPACK is quicker
_FILLED_SHARE = 0.2  # the same share for the factors
_LEAST_PIVOT = 1e-3  # over its column, for the sparse part to keep to its diagonal
_DENSE_BYTES = 100  # for each entry, with room to spare, if the sparse part is to be made full


class Core:
    """`signs` are those of the nodes' diagonals, and `rounded` the nodes with a full block of P.

    With a `tilt`, there is next to no shift, which would drown a hairline between constraints. A tilt below 1 makes the
    constraints' entries the pivots, so that their condition number is not squared.
    """

    def __init__(self, signs: list[float], rounded: set[int], tilt: float | None) -> None:
        self.signs, self.rounded, self.tilt, self._fills_in = signs, rounded, tilt, False

    def factor(self, joins: Joins, sizes: dict[int, int]) -> Solver:
        """A function that solves the system of these nodes, whose unknowns follow each other in this order."""
        thin = self._sparse_nodes(joins, sizes)
        border = {node: size for node, size in sizes.items() if node not in thin}
        require_room(sum(sizes.values()), sum(border.values()))
        matrix = _full(joins, border, border)
        if not thin:
            return self._factor_full(matrix, border)
        solve_thin, edge = self._factor_sparse(joins, thin), _full(joins, thin, border)
        reach = solve_thin(edge)
        solve_border = self._factor_full(matrix - edge.T @ reach, border)
        is_thin = np.repeat([node in thin for node in sizes], [*sizes.values()])

        def solve(right_side: np.ndarray) -> np.ndarray:
            u, own = np.empty_like(right_side), solve_thin(right_side[is_thin])
            u[~is_thin] = outer = solve_border(right_side[~is_thin] - own @ edge)
            u[is_thin] = own - reach @ outer
            return u

        return solve

    def _sparse_nodes(self, joins: Joins, sizes: dict[int, int]) -> dict[int, int]:
        """The largest nodes that have few nonzeros among themselves."""
        thin: set[int] = set()
        for node in sorted(sizes, key=sizes.__getitem__, reverse=True) if not self._fills_in else ():
            among = (pair for pair in joins if node in pair and {*pair} <= {*thin, node})
            is_sparse = all(joins[a, b].size <= _SPARSE_SHARE * sizes[a] * sizes[b] for a, b in among)
            if is_sparse and sizes[node] > _SPARSE_SIZE:
                thin.add(node)
        return {node: size for node, size in sizes.items() if node in thin}

    def _factor_sparse(self, joins: Joins, sizes: dict[int, int]) -> Solver:
        def block(a: int, b: int) -> Any:
            found = joins.get((a, b) if a <= b else (b, a))
            return sparse.csr_array((sizes[a], sizes[b])) if found is None else as_sparse(found if a <= b else found.T)

        matrix = sparse.block_array([[block(a, b) for b in sizes] for a in sizes], format="csr")
        work = abs(matrix) @ sparse.diags_array(1 / np.sqrt(abs(matrix).max(axis=0).toarray() + TINY))
        largest = np.maximum(work.max(axis=1).toarray(), np.sqrt(np.abs(matrix.diagonal())))
        scale = sparse.diags_array(1 / np.where(largest > 0, largest, 1))
        shifts = np.repeat([_SPARSE_SHIFT * self.signs[node] for node in sizes], [*sizes.values()])
        scaled = (scale @ matrix @ scale + sparse.diags_array(shifts)).tocsc()
        try:
            factors = splu(scaled, "MMD_AT_PLUS_A", diag_pivot_thresh=_LEAST_PIVOT, options={"SymmetricMode": True})
        except RuntimeError:
            raise ArithmeticError("the KKT system is singular") from None
        entries = scaled.shape[0] ** 2
        self._fills_in = factors.nnz > _FILLED_SHARE * entries and _DENSE_BYTES * entries < memory.capacity()
        return lambda right_side: scale @ factors.solve(scale @ right_side) if right_side.size else right_side

    def _factor_full(self, matrix: np.ndarray, sizes: dict[int, int]) -> Solver:
        if not matrix.size:
            return lambda right_side: right_side
        # Scale to a unit diagonal; a row without one is judged by what its neighbours would put there.
        work = np.abs(matrix)
        work *= 1 / np.sqrt(work.max(axis=0) + TINY)
        largest = np.maximum(work.max(axis=1), np.sqrt(np.abs(matrix.diagonal())))
        signs = np.repeat([self.signs[node] for node in sizes], [*sizes.values()])
        leaning = (self.tilt or 1.0) ** (signs / 2)
        scale = leaning / np.where(largest > 0, largest, 1)
        matrix *= scale
        matrix *= scale[:, None]
        diagonal = np.einsum("ii->i", matrix)
        diagonal *= np.repeat([1 + _FULL_SHIFT * (node in self.rounded) for node in sizes], [*sizes.values()])
        diagonal += (_SHIFT if self.tilt is None else _SHIFT**2) * signs * leaning**2
        factors, pivots, singular = lapack.dgetrf(matrix.T, overwrite_a=True)
        if singular:
            raise ArithmeticError("the KKT system is singular")
        return lambda right_side: scale * lapack.dgetrs(factors, pivots, scale * right_side)[0]


def _full(joins: Joins, rows: dict[int, int], columns: dict[int, int]) -> np.ndarray:
    down, across = (dict(zip(sizes, spans_of([*sizes.values()]), strict=True)) for sizes in (rows, columns))
    matrix = np.zeros((sum(rows.values()), sum(columns.values())))
    for (a, b), block in joins.items():
        if a in rows and b in columns:
            matrix[down[a], across[b]] = dense(block)
        if a != b and b in rows and a in columns:
            matrix[down[b], across[a]] = dense(block).T
    return matrix


def spans_of(sizes: list[int]) -> list[slice]:
    return [slice(end - size, end) for size, end in zip(sizes, accumulate(sizes), strict=True)]


def require_room(height: int, width: int, nonzeros: float = np.inf) -> None:
    if (size := 40 * min(height * width, nonzeros)) > 10**6:
        what = f"solving this QP, through a {height:,} × {width:,} system,"
        memory.require(size, what, "use fewer rows, or svmnum.fit, which has a method for wide sparse data")
