"""Choosing the way to the optimum of a piecewise linear-quadratic loss from the shape of the data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module

import numpy as np

from svmnum.errors import DataError
from svmnum.fitting.lower_bound import mended
from svmnum.fitting.ramps import WALL
from svmnum.fitting.rows import Point, Rows, Task
from svmnum.fitting.solvers import search, wide
from svmnum.fitting.solvers.newton import Round

_SEPARATING_WIDTH = 100  # with more columns, a few Newton rounds cost less than comparing the hulls
_COORDINATE_SIZE = 300  # sparse data with more rows and more columns starts with coordinate ascent


def candidates(task: Task, shift: np.ndarray, tol: float) -> Iterator[Point]:
    """Near-optimal points from ever costlier methods; stop asking once the gap is closed."""
    _require_bounded(task)
    ramps = task.ramps
    if ((ramps.knot <= 0) | (ramps.upper == 0)).all() and ((ramps.knot >= 0) | (ramps.lower == 0)).all():
        yield task.origin()  # the loss is least at m = 0; any noise would be large beside an optimum of 0
    boost = _boost(task)
    # Beyond this cost the model no longer changes, and squares would overflow.
    cost = np.minimum(task.rows.cost * boost, 1e100 / (task.rows.lengths.max() ** 2 or 1))
    if task.ramps is WALL or (boost == 1 and cost.max() == task.rows.cost.max()):
        inner = task
    else:
        inner = Task(replace(task.rows, cost=cost), task.ramps)
    del cost
    for point in _by_shape(inner, shift, tol):
        point = _without_noise(inner, point)
        yield point if boost == 1 else _unboosted(task, inner, point, boost)


def _by_shape(task: Task, shift: np.ndarray, tol: float) -> Iterator[Point]:
    rows, start = task.rows, None
    if not isinstance(rows.X, np.ndarray) and min(rows.X.shape) > _COORDINATE_SIZE and _has_numba():
        from svmnum.fitting.solvers.coordinate import ascend

        start, reached = ascend(task, task.origin(), min(tol, 1e-8) * 3, passes=500)
        for accuracy in (min(tol, 1e-8) / 30, 1e-13):
            if reached:
                yield start
                start, reached = ascend(task, start, accuracy, passes=200)
    if task.ramps is WALL and start is None and _SEPARATING_WIDTH < rows.width <= len(rows):
        start = search.try_to_separate(task)
    reduced = wide.reduce(rows) if wide.is_wide(rows) else None
    if task.ramps is WALL and not _plainly_separable(rows, start, reduced[0] if reduced else None):
        from svmnum.fitting.solvers.separability import require_separable

        require_separable(rows, shift, None if start is None else start.alpha)
    if reduced is not None:
        inside, lift = reduced
        done = search.solve(Task(inside, task.ramps))
        point, steady = task.point(lift(done.point.model), done.point.shares), _is_steady(inside, done)
    else:
        if rows.stays_sparse:
            done = search.converge(task, start or task.origin(), search.first_rounding(task))
        else:
            done = search.solve(task)
        point, steady = done.point, _is_steady(rows, done)
    if steady:
        yield point
    careful = Task(replace(rows, careful=True), task.ramps)
    refined = search.polish(careful, careful.point(point.model, point.shares))
    yield refined.point
    if not steady:
        yield point
    if start is not None:
        yield start
    if not refined.settled and not rows.stays_sparse:
        yield search.converge(careful, careful.origin(), search.first_rounding(careful)).point


def _has_numba() -> bool:
    try:
        import_module("numba")
    except ImportError:  # also raised by one that does not suit the installed numpy
        return False
    return True


def _plainly_separable(rows: Rows, start: Point | None, inside: Rows | None) -> bool:
    """Whether the start separates the classes, or wide rows are so independent that any labels can be met."""
    if start is not None and start.margins.min() > rows.margin_noise(start.model):
        return True
    if inside is None or inside.width < len(inside):
        return False
    model = np.append(np.linalg.lstsq(inside.X, inside.y)[0], 0)
    return inside.margins(model).min() > max(0.5, 1e6 * inside.margin_noise(model))


def _is_steady(rows: Rows, done: Round) -> bool:
    """Whether rounding has left θ itself accurate. At a huge C a small gap does not show that."""
    theta = done.point.model[:-1]
    noise = rows.combination_noise(done.point.alpha)
    drift = done.factor.drift(noise) if done.factor else noise
    small = np.linalg.norm(drift) <= 1e-9 * np.linalg.norm(theta) or rows.lengths @ np.abs(drift) + 1 == 1
    return bool(done.settled and small and search.noise_of(rows, done.point) < 1e-10)


def _require_bounded(task: Task) -> None:
    """A loss that falls without end has an optimum only if the classes hold the intercept between them."""
    least, greatest = task.ramps.lower.sum(), task.ramps.upper.sum()
    if least <= 0 <= greatest:
        return
    costs = _class_costs(task.rows)
    if (least * costs).max() > (greatest * costs).min():
        raise DataError("with this loss and these class sizes the objective falls without end as θ₀ grows in size")


def _class_costs(rows: Rows) -> np.ndarray:
    return np.array([rows.cost @ (rows.y < 0), rows.cost @ (rows.y > 0)])


def _boost(task: Task) -> float:
    """A factor on the costs under which θ and α merely scale.

    While the scores differ by far less than the two margins do, the hinge's θ and α are proportional to C. At a tiny
    C those differences would vanish beside θ₀, so solve at the greatest such C instead.
    """
    rows, ramps = task.rows, task.ramps
    if ramps.curved or len(ramps.knot) > 1 or ramps.lower.any() or not 0 < ramps.upper.item() < np.inf:
        return 1.0
    alpha_sum, room = 2 * ramps.upper.item() * _class_costs(rows).min(), abs(ramps.knot.item()) / 10
    if not 0 < alpha_sum * (rows.lengths @ rows.lengths) / len(rows) < room / 10:
        return 1.0
    squares = np.einsum("ij,ij->i", rows.X, rows.X) if isinstance(rows.X, np.ndarray) else rows.X.power(2).sum(axis=1)
    return float(np.clip(room / (alpha_sum * squares.max()), 1, 1e300))


def _unboosted(task: Task, boosted: Task, point: Point, boost: float) -> Point:
    free = np.flatnonzero(boosted.free(point))
    shares = np.where(point.shares == boosted.upper, task.upper, point.shares / boost)
    model = point.model / boost
    if len(free):
        anchor = task.rows.y[free[0]] * task.ramps.knot.item()
        model[-1] = anchor + (point.model[-1] - anchor) / boost
    return task.point(model, shares)


def _without_noise(task: Task, point: Point) -> Point:
    """θ = 0 exactly, where that is the optimum as far as rounding can tell."""
    rows, model = task.rows, point.model
    if rows.lengths @ np.abs(model[:-1]) > 1e-11 * np.sqrt(len(rows)):
        return point
    zero = task.point(np.append(np.zeros(rows.width), model[-1]), point.shares)
    for _ in range(1 if task.ramps.curved else 3):
        combined = rows.combination(zero.alpha)[:-1]
        if (np.abs(combined) <= 100 * rows.combination_noise(zero.alpha)).all():
            return zero
        zero = replace(zero, shares=mended(task, zero.shares, -combined))
    return point
