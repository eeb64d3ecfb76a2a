"""Solving for the rows nearest the margin, with the multipliers of all others held, and checking that on all rows."""

from __future__ import annotations

import numpy as np

from svmnum.solvers.box import interior
from svmnum.solvers.box.rows import Rows
from svmnum.solvers.box.task import Iterate, Task

_ATTEMPTS = 3
_MISPLACED = 1e-5  # by more than which a row that was left out must miss its margin to join the set
_SPARE = 60  # rows beyond the band and its likely newcomers
_WIDE = 300  # columns of sparse data beyond which a Hessian's cost hardly depends on the rows


def capacity(task: Task[Rows]) -> int:
    """The most rows that are solved all at once, with no warm start."""
    return task.size if task.rows.is_sparse and task.rows.width > _WIDE else max(250, 2 * task.rows.width + 100)


def solve_near(task: Task[Rows], start: Iterate) -> Iterate | None:
    """Near the optimum, or None if the rows near the start's margin do not settle it."""
    size = capacity(task)
    if task.size <= size:
        return interior.solve(task)
    distance = task.distance(start)
    if not task.ramps.curved:
        band = np.count_nonzero(distance == 0)
        size = int(min(1.3 * band + task.rows.width / 2 + _SPARE, 3 * size))  # ties can swell the band without limit
    chosen = _least(distance, size)
    for _ in range(_ATTEMPTS):
        if (part := interior.solve(task.restrict(chosen, start)[0])) is None:
            break
        point = task.extend(chosen, start, part)
        if not len(missed := task.misplaced(point, chosen, _MISPLACED)):
            return point
        chosen = np.union1d(chosen, missed[_least(distance[missed], size)])
    return None


def _least(values: np.ndarray, count: int) -> np.ndarray:
    return np.sort(np.argpartition(values, count)[:count]) if count < len(values) else np.arange(len(values))
