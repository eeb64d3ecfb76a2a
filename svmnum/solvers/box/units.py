"""The solvers expect margins of about 1, near 0. Magnifying knots and bounds alike magnifies θ and changes no more."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from svmnum.solvers.box.ramps import Ramps
from svmnum.solvers.box.rows import KernelRows
from svmnum.solvers.box.search import NEAR
from svmnum.solvers.box.task import Task

_HIGHEST_COST = 1e100  # times a squared length; beyond it the model no longer changes, and squares would overflow
_CANCELLED = 30  # how many times smaller than their terms the scores are guessed to be, where no knot gives a scale


def suited(task: Task[Any]) -> tuple[Task[Any], float, float]:
    """The task magnified by a power of two and with θ₀ measured from an anchor; that zoom; and that anchor."""
    rows, ramps, (zoom, anchor) = task.rows, task.ramps, _zoom_and_anchor(task)
    if zoom != 1 or anchor:
        knot = (ramps.knot - anchor * rows.y if anchor else ramps.knot) * zoom
        ramps = Ramps(knot, ramps.lower * zoom, ramps.upper * zoom, ramps.give)
        split = task.split and task.split._replace(total=task.split.total * zoom)
        task = Task(replace(rows, pull=rows.pull * zoom), ramps, split)
    highest = _HIGHEST_COST / ((rows.gram if isinstance(rows, KernelRows) else rows).lengths.max() ** 2 or 1)
    costs = np.where(ramps.give > 0, 1 / ramps.give, ramps.upper - ramps.lower).max(axis=0)
    if not ramps.is_hard and not any(task.totals) and costs.max() > highest:
        task = replace(task, ramps=ramps.times(np.minimum(highest / costs, 1)))
    return task, zoom, anchor


def _zoom_and_anchor(task: Task[Any]) -> tuple[float, float]:
    rows, ramps = task.rows, task.ramps
    some = np.arange(0, task.size, task.size // 64 + 1)
    if ramps.knot.shape[1] > 1:  # targets
        targets = np.sort(ramps.knot[0, some] * rows.y[some])
        anchor = float(targets[len(targets) // 2]) if rows.has_intercept else 0.0
        spread = np.abs(targets - anchor).mean() or np.abs(ramps.knot[0] * rows.y - anchor).mean()
        if spread > 1e-14 * abs(anchor):
            return _inverse_power(spread), anchor
    squares = np.sort(rows.row_squares(some))
    typical = squares[(len(squares) - 1 + np.count_nonzero(squares == 0)) // 2] if len(squares) else 0.0
    if (mass := float(np.abs(task.totals).sum())) and typical:
        return _inverse_power(mass * typical / _CANCELLED), 0.0
    if ramps.is_kink and ramps.knot.size == 1 and task.totals == [0]:
        # At a tiny C, θ₀ puts the heavier class on its kink, and the scores vanish beside it. So measure from there.
        ranges = (ramps.upper - ramps.lower)[0]
        classes = (ranges * (rows.y < 0)).sum(), (ranges * (rows.y > 0)).sum()
        if 0 < (score := min(classes) * typical) < NEAR:
            return _inverse_power(10 * score), ramps.knot.item() * (1 if classes[1] >= classes[0] else -1)
    return 1.0, 0.0


def _inverse_power(size: float) -> float:
    return 2.0 ** int(np.clip(-np.log2(size), -960, 960))
