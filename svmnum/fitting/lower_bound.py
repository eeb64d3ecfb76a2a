"""The lower bound on the optimum, computed from the user's own rows. No solver is trusted here.

By weak duality, any α within the loss's bounds and with Σ α y = 0 gives such a bound.
Where rounding could matter beside the tolerance, products are taken in doubled precision.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from svmnum.fitting import accurate
from svmnum.fitting.accurate import EPS
from svmnum.fitting.ramps import total
from svmnum.fitting.rows import Point, Rows, Task

NEGLIGIBLE = 1e-12  # a relative error that is not worth doubled precision


@dataclass(frozen=True, eq=False)
class Dual:
    """Multipliers, and the lower bound that they prove."""

    alpha: np.ndarray
    value: float


def relative_gap(primal: float, dual: float) -> float:
    if not np.isfinite([primal, dual]).all():
        return np.inf
    return abs(primal - dual) / (max(abs(primal), abs(dual)) or 1)


def ramp_dual(task: Task, point: Point) -> Dual:
    """The dual value at the point's multipliers, after making them feasible."""
    shares = _balanced(task, np.clip(point.shares, task.lower, task.upper))
    ramps = task.ramps
    gains = shares * (ramps.knot - task.give / 2 * shares if ramps.curved else ramps.knot)
    return dual_at(task.rows, total(shares), gains.sum() + ramps.offset * task.rows.cost.sum())


def dual_at(rows: Rows, alpha: np.ndarray, gain: float) -> Dual:
    """gain - ‖Σ α y x‖²/2, where `gain` is the sum over the rows of the least value of cost × L(m) + α m."""
    combined, size = rows.combination(alpha), float(np.abs(alpha).sum())
    if not abs(combined[-1]) <= 64 * EPS * size:
        return Dual(alpha, -np.inf)
    theta = combined[:-1]
    noise = rows.combination_noise(alpha) * (1 + abs(combined[-1]) / (EPS * size or 1))
    if noise @ (np.abs(theta) + noise) > NEGLIGIBLE * abs(gain):
        used = np.flatnonzero(alpha)
        X = rows.take(used)
        combined = accurate.combination(X, (alpha * rows.y)[used])
        # Floats cannot make Σ α y exactly 0. Scaling each α, with its cost, by an ulp or so up or down does.
        theta = combined[:-1] - combined[-1] * (np.abs(alpha[used]) / size @ X)
    return Dual(alpha, float(gain - theta @ theta / 2))


def _balanced(task: Task, shares: np.ndarray) -> np.ndarray:
    """Shares with Σ α y = 0: the free ones take up the difference if they can, and else all do."""
    y = task.rows.y
    for only_free in (True, False):
        excess = float((total(shares) * y).sum())
        if abs(excess) <= 4 * EPS * np.abs(shares).sum():
            break
        way = -np.sign(excess) * y
        room = np.minimum(np.where(way > 0, task.upper - shares, shares - task.lower), abs(excess))
        if only_free:
            room *= (shares > task.lower) & (shares < task.upper)
        if room.any():
            shares = np.clip(shares + way * room * min(1, abs(excess) / room.sum()), task.lower, task.upper)
    return shares
