"""The intercept rule: one optimal α characterises all optimal models, so θ₀ may move until some row's slope changes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from svmnum.numeric.accurate import EPS
from svmnum.numeric.formulas import values
from svmnum.solvers.box.ramps import total
from svmnum.solvers.box.rows import Rows
from svmnum.solvers.box.task import Iterate, Proposal, SmoothTask, Task

_BISECTIONS = 120  # enough to reach any end below 2**60 to its last digit


def centred(proposal: Proposal, low: float, high: float) -> Proposal:
    """With θ₀ in the middle of the moves from `low` to `high`, or at their finite end if they have only one."""
    ends = [end for end in (low, high) if math.isfinite(end)]
    middle = sum(ends) / max(len(ends), 1)
    model = proposal.model.copy()
    model[-1] += middle
    return proposal._replace(model=model, leeway=(min(low - middle, 0.0), max(high - middle, 0.0)))


def between_ramps(task: Task[Any], point: Iterate) -> Proposal:
    """A free multiplier fixes its intercept. Otherwise that may move until a margin meets a ramp."""
    proposal, free, moves = Proposal(point.model, point.multipliers, spread=point.spread), task.free(point), []
    if _allows_no_slack(task):
        return centred(proposal, move := task.rows.y[0] * task.shortfall(point).max(), move)
    for group in task.groups:
        if np.count_nonzero(free & group):
            moves.append((0.0, 0.0))
            continue
        meeting = task.shortfall(point) * task.rows.y
        below, movable = (point.multipliers > task.lower) == (task.rows.y < 0), (task.lower < task.upper) & group
        low = np.max(meeting, where=below & movable, initial=-np.inf)
        moves.append((float(low), float(np.min(meeting, where=~below & movable, initial=np.inf))))
    if len(moves) < 2:
        return centred(proposal, *moves[0]) if moves else proposal
    first, second = (centred(proposal, *each).model[-1] for each in moves)
    return proposal._replace(
        model=np.append(point.model[:-1], (first + second) / 2), spread=point.spread + (first - second) / 2
    )


def _allows_no_slack(task: Task[Any]) -> bool:
    """Whether θ₀ moves all margins alike, and costs less than the slack of any one row."""
    y = task.rows.y
    is_cheap = 0 < (task.rows.total or 0) * y[0] < task.upper.min()
    return is_cheap and task.ramps.is_kink and task.split is None and not task.lower.any() and not np.ptp(y)


def at_rest(task: Task[Any]) -> Iterate | None:
    """The optimum, if each row's multipliers are 0 or cancel: θ = 0, and θ₀ where no ramp pulls."""
    y, knot, lower, upper = task.rows.y, task.ramps.knot, task.lower, task.upper
    width = task.rows.width if isinstance(task.rows, Rows) else task.size
    if task.split is not None and not (knot.any() or task.rows.total or total(lower + upper).any()):
        ranges = (lower + upper) * np.ones(task.size)  # equal targets, in a tube of free width
        return Iterate(np.zeros(width + 1), 0 * y, ranges * (task.split.total / (ranges * task.split.side * y).sum()))
    if task.split is not None or any(task.totals) or lower.max() > 0 or upper.min() < 0:
        return None
    theta0 = 0.0
    if knot.shape[1] > 1 and task.rows.has_intercept:
        theta0 = np.max(knot * y, where=np.where(y > 0, upper > 0, lower < 0), initial=-np.inf)
        knot = knot - y * theta0
    if not np.isfinite(theta0) or not (((knot <= 0) | (upper == 0)) & ((knot >= 0) | (lower == 0))).all():
        return None
    return Iterate(np.append(np.zeros(width), theta0), y * theta0, np.zeros((len(knot), task.size)))


def moves_along(task: SmoothTask[Rows], margins: np.ndarray) -> tuple[float, float]:
    """How far θ₀ may move under a loss that is known only by its formula."""
    rows, loss = task.rows, task.loss
    if not rows.has_intercept or np.nan_to_num(values(loss.curvature, False, m=margins)).any():
        return 0.0, 0.0

    def flat_until(way: float) -> float:
        low, high = 0.0, np.inf
        for _ in range(_BISECTIONS):
            move = (low + high) / 2 if high < np.inf else 2 * low + 1
            slopes = task.cost * values(loss.subgradient, m=margins + way * move * rows.y)
            low, high = (move, high) if way * (slopes @ rows.y) <= 4 * EPS * np.abs(slopes).sum() else (low, move)
        return way * (low if high < np.inf else high)

    return flat_until(-1.0), flat_until(1.0)
