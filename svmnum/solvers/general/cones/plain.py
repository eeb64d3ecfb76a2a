"""A cone program as plain sparse matrices. A thin factor gets variables of its own, so that no n × n block arises."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from svmnum.numeric import memory
from svmnum.qp.cones import Cones
from svmnum.qp.structure import BlockMatrix, Factored, Part, Structure, as_sparse
from svmnum.solvers.general.quality import Point

_BYTES_EACH = 150  # for an entry of the matrices, with the solver's copies and its factorisation


class Plain(NamedTuple):
    """min x'Px/2 + q'x, where h - Gx is zero in so many `equations`, and then lies in the cones, in their order."""

    P: sparse.csr_array
    q: np.ndarray
    G: sparse.csr_array
    h: np.ndarray
    equations: int
    cones: Cones

    def point(self, qp: Structure, x: np.ndarray, multipliers: np.ndarray) -> Point:
        """The same in the terms of the program that this one was made from."""
        z = np.empty_like(qp.h)
        z[self.cones.order] = multipliers[self.equations :]
        return Point(x[: qp.q.size], multipliers[: qp.b.size], z)


def _is_thin(part: Part) -> bool:
    return isinstance(part, Factored) and part.size > 2 * (part.left.size + part.right.size)


def _ratios(part: Part, half: Any) -> np.ndarray | None:
    """The number by which each column of the part is a multiple of the half's, if each is one."""
    if part.ndim == 1 or isinstance(part, Factored) or part.shape != half.shape or 0 in part.shape:
        return None
    own, other = as_sparse(part), as_sparse(half)
    lengths = (other * other).sum(axis=0)
    numbers = (own * other).sum(axis=0) / np.where(lengths > 0, lengths, 1)
    return numbers if abs(own - other * numbers).max() <= 1e-14 * abs(own).max() else None


class _Lifting:
    """Has a new variable for half' x, for each half of a thin part and the group of x that it meets."""

    def __init__(self, qp: Structure) -> None:
        self._columns, self.width = qp.P.columns, qp.q.size
        self.halves: dict[tuple[int, int], tuple[int, Any]] = {}
        # The factored parts of P may be the terms of one square, which stays convex only if all are treated alike.
        factored = [(r, c, part) for r, c, part in qp.P.parts if isinstance(part, Factored)]
        is_paired = {(r, id(part.left)) for r, _, part in factored} == {(c, id(part.right)) for _, c, part in factored}
        self._lifts_objective = is_paired and any(_is_thin(part) for *_, part in factored)
        parts = [
            *(qp.P.parts if self._lifts_objective else ()),
            *(e for e in (*qp.A.parts, *qp.G.parts) if _is_thin(e[2])),
        ]
        for _, c, part in parts:
            if isinstance(part, Factored) and (c, id(part.right)) not in self.halves:
                self.halves[c, id(part.right)] = self.width, part.right
                self.width += part.right.shape[1]

    def _summed(self, height: int, placed: list[tuple[int, int, Any]]) -> sparse.csr_array:
        entries = sum(part.size for *_, part in placed)
        memory.require(_BYTES_EACH * entries, f"a cone program with {entries:,.0f} entries", "use fewer rows")
        pieces = [(row, column, as_sparse(part).tocoo()) for row, column, part in placed]
        data = np.concatenate([np.zeros(0), *(each.data for *_, each in pieces)])
        rows = np.concatenate([np.zeros(0, int), *(each.row + row for row, _, each in pieces)])
        columns = np.concatenate([np.zeros(0, int), *(each.col + column for _, column, each in pieces)])
        return sparse.csr_array((data, (rows, columns)), shape=(height, self.width))

    def objective(self, P: BlockMatrix) -> sparse.csr_array:
        """A part that joins such a half to another variable goes through the new one too, which keeps P convex."""
        placed = []
        for r, c, part in P.parts:
            row, column = self._columns[r].span.start, self._columns[c].span.start
            if isinstance(part, Factored) and self._lifts_objective:
                row, column = self.halves[r, id(part.left)][0], self.halves[c, id(part.right)][0]
                part = np.full(part.left.shape[1], part.scale)
            for (group, _), (start, half) in self.halves.items() if self._lifts_objective else ():
                if group == r and (numbers := _ratios(part, half)) is not None:
                    row, part = start, numbers
                elif group == c and (numbers := _ratios(part.T, half)) is not None:
                    column, part = start, numbers
            placed.append((row, column, part))
        return self._summed(self.width, placed)

    def rows(self, matrix: BlockMatrix) -> sparse.csr_array:
        placed = [
            (matrix.rows[r].span.start, self.halves[c, id(part.right)][0], part.scale * part.left)
            if isinstance(part, Factored) and _is_thin(part)
            else (matrix.rows[r].span.start, self._columns[c].span.start, part)
            for r, c, part in matrix.parts
        ]
        return self._summed(matrix.shape[0], placed)

    def definitions(self) -> sparse.csr_array:
        first = self._columns[-1].span.stop
        placed = [(start - first, self._columns[c].span.start, half.T) for (c, _), (start, half) in self.halves.items()]
        return self._summed(self.width - first, [*placed, (0, first, -np.ones(self.width - first))])


def plain(qp: Structure, cones: Cones) -> Plain:
    lifting = _Lifting(qp)
    zeros = np.zeros(lifting.width - qp.q.size)
    G = sparse.vstack([lifting.rows(qp.A), lifting.definitions(), lifting.rows(qp.G)[cones.order]], format="csr")
    h = np.concatenate([qp.b, zeros, qp.h[cones.order]])
    return Plain(lifting.objective(qp.P), np.append(qp.q, zeros), G, h, qp.b.size + zeros.size, cones)
