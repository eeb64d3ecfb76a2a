"""One round of the method of multipliers: Newton's method on the loss with its kinks rounded off.

A multiplier moves from where it was by stiffness × shortfall, within its bounds. The rows whose multiplier is then
between the bounds form the band; they alone enter the Hessian. Within a round all quantities are updated by increments,
so that a further round from fresh margins is a step of iterative refinement, however great the stiffness.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from svmnum.numeric import progress
from svmnum.numeric.accurate import EPS
from svmnum.solvers.box.hessian import Factor, Hessians, is_iterative
from svmnum.solvers.box.ramps import columns, total
from svmnum.solvers.box.rows import Rows
from svmnum.solvers.box.task import Iterate, Task

_FLAT = 0.02  # a line search ends where the slope has fallen to this fraction


@dataclass(frozen=True, eq=False)
class Round:
    """Where a round ended. `residual` is the most by which a margin disagrees with its multiplier."""

    point: Iterate
    steps: int
    settled: bool
    residual: float
    factor: Factor | None


def stiffness_of(task: Task[Rows], width: float, reach: float) -> np.ndarray:
    """A multiplier crosses its range, or `reach` if that is less, while its margin moves by `width`."""
    stiffness = np.minimum(task.upper - task.lower, reach) / width
    if task.ramps.curved:
        with np.errstate(divide="ignore"):
            return np.minimum(stiffness, 1 / task.give)
    return stiffness


def run_round(task: Task[Rows], start: Iterate, stiffness: np.ndarray, unrest: float, hessians: Hessians) -> Round:
    """Take Newton steps until at most the fraction `unrest` of the band changes sides in one."""
    rows, lower, upper = task.rows, task.lower, task.upper
    model, margins = start.model, start.margins
    wanted = task.shortfall(start)
    wanted *= stiffness
    wanted += start.multipliers
    sides = _sides(wanted, lower, upper)
    multipliers = np.clip(wanted, lower, upper)
    gradient = rows.gradient(model, total(multipliers))
    settled, factor, steps, idle = False, None, 0, 0
    # At worst a step brings one row into the band, which holds about as many as there are columns.
    limit = 60 if is_iterative(rows) else 60 + min(2 * rows.width, 400)
    while not settled and steps < limit:
        steps += 1
        progress.step()
        inside = sides == 1
        band = np.flatnonzero(inside[0] if len(inside) == 1 else inside.any(axis=0))
        weights = total(columns(stiffness, band) * inside[:, band])
        if len(band):
            (direction, change), factor = hessians.step(band, weights, gradient), hessians.factor
        else:
            factor, direction = None, -gradient
            balanced = abs(gradient[-1]) <= 4 * EPS * (np.abs(multipliers).sum() + abs(rows.pull[-1]))
            direction[-1] = 0 if balanced else np.sign(direction[-1]) * (1 + abs(model[-1]))
            change = rows.margins(direction)
        trial = change * -stiffness
        trial += wanted
        trial_sides = _sides(trial, lower, upper)
        crossing = np.flatnonzero(trial_sides != sides)
        length = 1.0
        if len(crossing):
            ramp, row = np.divmod(crossing, len(rows.y))
            inside.flat[crossing] = False
            curvature = float(direction[:-1] @ direction[:-1])
            curvature += total(columns(stiffness, band) * inside[:, band]) @ change[band] ** 2
            entries = (values[ramp, row if values.shape[1] > 1 else 0] for values in (wanted, stiffness, lower, upper))
            length = _step_length(gradient @ direction, curvature, change[row], *entries)
        if length < 1:
            change *= length
            np.multiply(change, -stiffness, out=trial)
            trial += wanted
            trial_sides = _sides(trial, lower, upper)
        model, wanted, sides = model + length * direction, trial, trial_sides
        idle = idle + 1 if length < 1 and np.abs(change).max() < EPS else 0
        change += margins
        margins = change
        before, multipliers = multipliers, np.clip(wanted, lower, upper)
        settled = len(crossing) <= unrest * len(band) and length > 0.5 and bool(len(band) or not direction[-1])
        # Steps that rounding swallows can go back and forth over a bound for ever.
        settled |= length == 0 or (
            idle > 1 and np.abs(multipliers - before).max() <= 64 * EPS * np.abs(multipliers).max()
        )
        if not settled:
            gradient[:-1] += length * direction[:-1]
            signed = total(multipliers - before) * rows.y
            moved = np.flatnonzero(signed != 0)
            gradient[:-1] -= signed[moved] @ rows.take(moved) if 8 * len(moved) < task.size else signed @ rows.X
            gradient[-1] -= signed.sum() * rows.has_intercept
    residual = np.abs(multipliers - start.multipliers)
    residual /= np.where(stiffness > 0, stiffness, 1)
    return Round(Iterate(model, margins, multipliers), steps, settled, float(residual.max()), factor)


def line_minimum(slope_and_curvature: Callable[[float], tuple[float, float]], initial_slope: float) -> float:
    """Roughly where in [0, 1] a convex function is least: Newton's method, kept inside a bracket."""
    if not initial_slope < 0:
        return 0.0
    low, high, length = 0.0, 1.0, 1.0
    for _ in range(100):
        slope, curvature = slope_and_curvature(length)
        if abs(slope) <= -_FLAT * initial_slope or (length == 1 and slope < 0):
            return length
        if slope < 0:
            low = length
        else:
            high = length
        length = length - slope / curvature if curvature > 0 else low
        if not low < length < high:
            length = (low + high) / 2 if low else high / 8
        if not low < length < high:
            return high
    return low


def _step_length(
    slope: float,
    curvature: float,
    change: np.ndarray,
    wanted: np.ndarray,
    stiffness: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
) -> float:
    """The line search. The arrays are of the multipliers that change sides; all others add only to `curvature`."""
    rate = stiffness * change
    bends = rate * change
    start = np.minimum(np.maximum(wanted, lower), upper)

    def slope_and_curvature(length: float) -> tuple[float, float]:
        moved = wanted - length * rate
        multipliers = np.minimum(np.maximum(moved, lower), upper)
        return slope + length * curvature - (multipliers - start) @ change, curvature + bends @ (multipliers == moved)

    return line_minimum(slope_and_curvature, slope)


def _sides(wanted: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """0 below the bounds, 1 between them, 2 above."""
    risen = wanted > lower
    return risen.view(np.int8) + (risen & (wanted >= upper)).view(np.int8)
