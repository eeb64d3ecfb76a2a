"""The intercept rule: one optimal α characterises all optimal models, so θ₀ may move until some row's slope changes."""

from __future__ import annotations

from typing import Any

import numpy as np

from derivations.transforms.loss import Loss
from svmnum.numeric.accurate import EPS
from svmnum.numeric.formulas import values
from svmnum.solvers.box.rows import Rows
from svmnum.solvers.box.task import Iterate, Proposal, Task

_BISECTIONS = 120  # enough to reach any end below 2**60 to its last digit


def centred(proposal: Proposal, low: float, high: float) -> Proposal:
    """With θ₀ in the middle of the moves from `low` to `high`, or at their finite end if they have only one."""
    ends = [end for end in (low, high) if np.isfinite(end)]
    middle = sum(ends) / max(len(ends), 1)
    model = np.append(proposal.model[:-1], proposal.model[-1] + middle)
    return proposal._replace(model=model, leeway=(min(low - middle, 0.0), max(high - middle, 0.0)))


def moves_between_ramps(task: Task[Any], point: Iterate) -> tuple[float, float]:
    """A free multiplier fixes the intercept. Otherwise that may move until a margin meets a ramp."""
    if task.free(point).any():
        return 0.0, 0.0
    meeting = task.shortfall(point) * task.rows.y
    below, movable = (point.multipliers > task.lower) == (task.rows.y < 0), task.lower < task.upper
    low = np.max(meeting, where=below & movable, initial=-np.inf)
    return float(low), float(np.min(meeting, where=~below & movable, initial=np.inf))


def moves_along(loss: Loss, rows: Rows, margins: np.ndarray) -> tuple[float, float]:
    """The same for a loss that is known only by its formula."""
    if np.nan_to_num(values(loss.curvature, False, m=margins)).any():
        return 0.0, 0.0

    def flat_until(way: float) -> float:
        low, high = 0.0, np.inf
        for _ in range(_BISECTIONS):
            move = (low + high) / 2 if high < np.inf else 2 * low + 1
            slopes = rows.cost * values(loss.subgradient, m=margins + way * move * rows.y)
            low, high = (move, high) if way * (slopes @ rows.y) <= 4 * EPS * np.abs(slopes).sum() else (low, move)
        return way * (low if high < np.inf else high)

    return flat_until(-1.0), flat_until(1.0)
