"""A task's dual with its multipliers in one list, as the solvers on a Gram matrix take it.

They work on β = multiplier × y. `wanted` is the intercept that would put a multiplier's row on its knot. The β of a
group have a fixed sum, and at the optimum none that can rise wants a greater intercept than one that can fall.
"""

from __future__ import annotations

import math
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from svmnum.solvers.box.task import Task


class Limits(NamedTuple):
    """The bounds of β, and the groups one after another. With no group, the intercept is 0."""

    lower: np.ndarray
    upper: np.ndarray
    groups: tuple[slice, ...]

    def free(self, beta: np.ndarray) -> np.ndarray:
        return (beta > self.lower) & (beta < self.upper)

    def extremes(self, beta: np.ndarray, wanted: np.ndarray) -> list[tuple[float, float]]:
        """For each group, the least and the greatest that its intercept may be."""
        rising, falling = np.where(beta < self.upper, wanted, -np.inf), np.where(beta > self.lower, wanted, np.inf)
        if not self.groups:
            return [(max(rising.max(), 0.0), min(falling.min(), 0.0))]
        return [(rising[at].max(initial=-np.inf), falling[at].min(initial=np.inf)) for at in self.groups]

    def miss(self, beta: np.ndarray, wanted: np.ndarray) -> float:
        """By how much the wishes conflict."""
        return float(reduce(np.maximum, (top - bottom for top, bottom in self.extremes(beta, wanted))))

    def levels(self, beta: np.ndarray, wanted: np.ndarray) -> list[float]:
        """The intercept that each group agrees on best."""
        free, found = self.free(beta), []
        for number, at in enumerate(self.groups):
            own: Any = wanted[at][free[at]]
            if not len(own):
                own = [end for end in self.extremes(beta, wanted)[number] if math.isfinite(end)] or [0.0]
            found.append(float(np.add.reduce(own)) / len(own))
        return found

    def among(self, chosen: np.ndarray) -> Limits:
        """For rising places."""
        groups = tuple(slice(*chosen.searchsorted([at.start, at.stop]).tolist()) for at in self.groups)
        return Limits(self.lower[chosen], self.upper[chosen], groups)


class Listed(NamedTuple):
    """Each multiplier's `place` in the task's table and its `row`. `targets` is y × knot, and `totals` are by group."""

    place: np.ndarray
    row: np.ndarray
    targets: np.ndarray
    give: np.ndarray
    limits: Limits
    totals: list[float]

    @classmethod
    def of(cls, task: Task[Any]) -> Listed:
        y, count = task.rows.y, len(task.lower) * task.size
        place, groups = np.arange(count), tuple(slice(0, count) for _ in task.totals)
        if task.split is not None:
            second = np.broadcast_to(task.split.side < 0, (len(task.lower), task.size)).ravel()
            place, first = np.argsort(second, kind="stable"), count - int(second.sum())
            groups = slice(0, first), slice(first, count)
        ends = task.lower * y, task.upper * y
        tables = task.ramps.knot * y, task.give * np.abs(y), np.minimum(*ends), np.maximum(*ends)
        targets, give, lower, upper = (table.ravel()[place] for table in tables)
        return cls(place, place % task.size, targets, give, Limits(lower, upper, groups), task.totals)

    def start(self, priority: np.ndarray) -> np.ndarray:
        """A β near 0 with the right sums. Those of the highest priority rise first, and fall last."""
        lower, upper, groups = self.limits
        beta = np.minimum(np.maximum(0.0, lower), upper)
        for at, wanted in zip(groups, self.totals, strict=True):
            if lack := wanted - beta[at].sum():
                order = at.start + np.argsort(-np.sign(lack) * priority[at])
                ends = (upper if lack > 0 else lower)[order]
                room = np.minimum(np.abs(ends - beta[order]), abs(lack))
                share = np.clip(abs(lack) - (room.cumsum() - room), 0, room)
                is_full = share == np.abs(ends - beta[order])
                beta[order] = np.where(is_full, ends, beta[order] + np.sign(lack) * share)
        return beta

    def wanted(self, beta: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return self.targets - scores[self.row] - self.give * beta

    def matrix(self, K: np.ndarray, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The dual's curvature, from the inner products of the chosen multipliers' rows, which it overwrites."""
        np.einsum("ii->i", K)[:] += self.give[chosen]
        return K

    def table(self, beta: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The task's multipliers."""
        table = np.empty(len(beta))
        table[self.place] = beta
        return table.reshape(-1, len(y)) * y


def intercept_and_spread(levels: list[float]) -> tuple[float, float]:
    return ((levels[0] + levels[-1]) / 2, (levels[0] - levels[-1]) / 2) if levels else (0.0, 0.0)
