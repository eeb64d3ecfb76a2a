"""The variables of a QP that only pay for what the others do, found from its matrices."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from svmnum.qp.structure import BlockMatrix, Structure

_MOST_LEVELS = 8  # of slacks that bound other slacks
_FLAT = 1e-14  # beside the objective's terms, a change that is only rounding
_STEPS = 1e-9 * 4.0 ** np.arange(30)  # beside the bounds, how far the end of a flat stretch is looked for
_HALVINGS = 40


class _SlackLevel(NamedTuple):
    """Rows, the slack of each, its coefficient there, and whether it may also shrink until one of its rows is tight."""

    rows: np.ndarray
    columns: np.ndarray
    rates: np.ndarray
    shrinks: np.ndarray


class SlackEntries:
    """A slack is not `fixed`, and has one sign in all inequalities or is in one equality alone.

    Rows with a slack are then set aside, and the search repeats: so moving a slack can only break earlier levels.
    """

    def __init__(self, qp: Structure, fixed: Collection[str]) -> None:
        def free(matrix: BlockMatrix) -> Any:
            parts = tuple(part for part in matrix.parts if matrix.columns[part[1]].name not in fixed)
            return replace(matrix, parts=parts).build("of the slacks", compressed=True)

        self._qp, self._table = qp, sparse.vstack([free(qp.G), free(qp.A)], format="csr")
        self._is_equality = np.arange(self._table.shape[0]) >= len(qp.h)
        self._is_squared = abs(qp.P) @ np.ones(len(qp.q)) > 0
        costs = np.array([qp.q < 0, qp.q > 0]) | self._is_squared  # whether it may cost to lower, or to raise, an entry
        self._levels: list[_SlackLevel] = []
        rows, columns, rates = sparse.find(self._table)
        for _ in range(_MOST_LEVELS):
            count = np.bincount(columns)[columns]
            is_one_way = np.abs(np.bincount(columns, np.sign(rates) * ~self._is_equality[rows])[columns]) == count
            if not len(usable := np.flatnonzero(is_one_way | (count == 1))):
                break
            usable = usable[np.argsort(count[usable], kind="stable")]  # the fewer rows share it, the less it costs
            chosen = usable[np.unique(rows[usable], return_index=True)[1]]
            own, rising = columns[chosen], (rates[chosen] > 0).astype(int)
            shrinks = (np.bincount(own)[own] == count[chosen]) & ~costs[rising, own]
            self._levels.append(
                _SlackLevel(rows[chosen], own, rates[chosen], shrinks | self._is_equality[rows[chosen]])
            )
            left = ~np.isin(rows, rows[chosen])
            costs[(rates[~left] > 0).astype(int), columns[~left]] = True
            costs[:, columns[~left & self._is_equality[rows]]] = True
            rows, columns, rates = rows[left], columns[left], rates[left]

    def covering(self, x: np.ndarray) -> np.ndarray:
        """x, with slacks that make their rows hold."""
        return x + self._moves(self._excess(x))

    def centred(self, x: np.ndarray, column: int) -> np.ndarray:
        """x, with this entry in the middle of the interval in which it costs the same, as LIBSVM's intercept is."""
        if self._is_squared[column]:
            return x
        qp, unit = self._qp, np.eye(1, len(x), column)[0]
        excess, slopes, gradient = self._excess(x), np.concatenate([qp.G @ unit, qp.A @ unit]), qp.P @ x + qp.q
        is_hard = slopes != 0
        for level in self._levels:
            is_hard[level.rows] = False
        allowed, rounding = np.maximum(excess, 0)[is_hard], _FLAT * np.abs(qp.q) @ np.abs(x)
        if self._is_equality[is_hard].any():
            return x

        def is_flat(step: float) -> bool:
            moves = self._moves(moved := excess + step * slopes) + step * unit
            return gradient @ moves + moves @ (qp.P @ moves) / 2 <= rounding and (moved[is_hard] <= allowed).all()

        scale = abs(x[column]) + np.abs(qp.h).max(initial=0) / (np.abs(slopes).max(initial=0) or 1) or 1.0
        middle = (_end(is_flat, scale * _STEPS) + _end(is_flat, -scale * _STEPS)) / 2
        return self.covering(x + middle * unit) if middle and np.isfinite(middle) else x

    def _excess(self, x: np.ndarray) -> np.ndarray:
        return np.concatenate([self._qp.G @ x - self._qp.h, self._qp.A @ x - self._qp.b])

    def _moves(self, excess: np.ndarray) -> np.ndarray:
        moves = np.zeros(len(self._qp.q))
        for rows, columns, rates, shrinks in reversed(self._levels):
            needed = (excess + self._table @ moves)[rows] / np.abs(rates)
            most = np.full(len(moves), -np.inf)
            np.maximum.at(most, columns, np.where(shrinks, needed, np.maximum(needed, 0)))
            moves[columns] = -np.sign(rates) * most[columns]
        return moves


def _end(holds: Callable[[float], bool], steps: np.ndarray) -> float:
    """Where a condition that holds at 0 stops holding, in the direction of the growing steps; NaN if it never does."""
    place = next((place for place, step in enumerate(steps) if not holds(step)), None)
    if not place:
        return np.nan if place is None else 0.0
    inside, outside = steps[place - 1 : place + 1]
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside
