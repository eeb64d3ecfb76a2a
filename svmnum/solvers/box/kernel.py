"""Kernel fits without the n × n matrix: solve a working set on its own Gram matrix, and update all scores from it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy import linalg

from svmnum.numeric import accurate, hulls, memory, progress, semidefinite
from svmnum.numeric.accurate import EPS
from svmnum.solvers.box import pairs, search
from svmnum.solvers.box.rows import KernelRows, Rows
from svmnum.solvers.box.task import Iterate, Task

_LEAST_SET, _GREATEST_SET = 1000, 4000  # rows; the greatest takes 128 MB
_ROUGH = 0.2  # a working set that others will disturb is solved until its miss is this share of theirs
_ENDING = 0.3  # a miss from which the free rows are mostly known
_UNDISTURBED = 0.02  # a miss from which the rows that are left out seldom come to matter
_LOT = 16  # the power of a uniform number that weighs a violation of 1 or more; less as the violations shrink
_LOOSEST = 1e-7  # the greatest miss, beside the scores' spread, at which a model is proposed
_IDLE = 1e-9  # a relative gain of the dual below which a working set was as good as solved already
_REFINEMENTS, _RANK = 8, 1e-15  # steps, and the share of the greatest eigenvalue below which one is only rounding
_MOST_ELIMINATED = 32  # rows; elimination in many digits runs at Python's speed


def iterates(task: Task[KernelRows], tol: float) -> Iterator[Iterate]:
    """Ever better multipliers, with β = α y as the model."""
    rows, y, (lower, upper) = task.rows, task.rows.y, pairs.bounds(task)
    beta, scores, targets = np.zeros(task.size), np.zeros(task.size), y * task.ramps.knot[0]
    K, idle, strictness, least, rng = np.empty((0, 0)), 0, 1.0, _LEAST_SET, np.random.default_rng(0)
    for _ in range(1000 + task.size // 5):
        wanted, free = targets - scores, (beta > lower) & (beta < upper)
        top, bottom = pairs.extremes(beta, wanted, lower, upper)
        miss, theta0 = top - bottom, wanted[free].mean() if free.any() else (top + bottom) / 2
        model = np.append(beta, theta0)
        point = Iterate(model, y * (scores + theta0), (beta * y)[None])
        # Each free row's miss costs up to its whole range; under a hard margin, the stretch that it makes necessary.
        exposure = min(float((upper - lower)[free].sum()) / (np.abs(beta).sum() or 1), 2) or 1e-3
        accuracy = min(tol / 4 / exposure, _LOOSEST * min(np.ptp(scores), 1)) * strictness
        noise = 2 * float(rows.margin_noise(model).max())
        if not miss < np.inf or idle > 3:
            break
        if miss <= max(accuracy, noise) or idle:
            yield point
            idle, strictness = idle + (miss <= noise), strictness / 100
        # The end comes quickly with all free rows in one set, but until it is near, a large set is not worth its cost.
        together = np.count_nonzero(free) <= (_GREATEST_SET if miss < _ENDING else least) - _LEAST_SET // 2
        chosen = _working_set(point, task, free & together, least, rng)
        whole = len(chosen) == task.size
        if not (whole and len(K) == task.size):
            memory.require(24 * len(chosen) ** 2, f"a working set of {len(chosen):,} rows", "use fewer rows")
            K = rows.gram.block(chosen, chosen)
        rough = _ROUGH * miss * (min(miss, 1) * (miss > _UNDISTURBED) if together else 1)
        before, enough = beta[chosen], search.EXACT if whole else max(accuracy / 2, rough, search.EXACT)
        after, left = pairs.ascend(K, before, wanted[chosen], lower[chosen], upper[chosen], enough, len(K))
        if left:
            after = _finished(task, chosen, K, before, wanted[chosen], after, left)
            least = min(2 * least, _GREATEST_SET)  # such a finish is dear, so fewer and larger ones pay
        moved = np.flatnonzero(after != before)
        change = (after - before)[moved]
        beta = beta.copy()
        beta[chosen] = after
        scores = K @ beta if whole and rows.gram.blocks_give_scores else scores + rows.gram.times(chosen[moved], change)
        gain = change @ (wanted + targets - scores)[chosen[moved]] / 2
        idle += not len(moved) or bool(left and (whole or not gain > _IDLE * np.abs(beta).sum()))
        progress.step(miss)
    yield point
    if careful := rows.carefully():
        yield from _refinements(task, careful, point.model)


def _refinements(task: Task[KernelRows], rows: KernelRows, model: np.ndarray) -> Iterator[Iterate]:
    """Where the scores cancel too far for float64: put the free rows on their margins, by exact residuals."""
    (lower, upper), targets = pairs.bounds(task), rows.y * task.ramps.knot[0]
    free = np.flatnonzero((model[:-1] > lower) & (model[:-1] < upper))
    if not 0 < len(free) <= _LEAST_SET or not np.isfinite(model).all():
        return
    K = rows.X[np.ix_(free, free)]
    border = np.full((len(free), 1), np.abs(K).max() or 1.0)
    for solve in _inverses(np.block([[K, border], [border.T, 0]])):
        beta, theta0 = model[:-1].copy(), model[-1]
        for _ in range(_REFINEMENTS):
            missed = accurate.product(rows.X[free], -beta, targets[free], -theta0)
            step = solve(np.append(missed, -accurate.dot(beta, np.ones(len(beta))) * border[0]))
            beta[free], theta0 = beta[free] + step[:-1], theta0 + step[-1] * border.item(0)
        if np.isfinite(beta).all():
            beta = np.clip(beta, lower, upper)
            theta0 = accurate.product(rows.X[free], -beta, targets[free]).mean()  # takes up most of β's own rounding
            margins = rows.y * accurate.product(rows.X, beta, theta0)
            yield Iterate(np.append(beta, theta0), margins, (beta * rows.y)[None])


def _inverses(matrix: np.ndarray) -> Iterator[Callable[[np.ndarray], np.ndarray]]:
    """Least squares suits rows that repeat. Elimination keeps the tiny eigenvalue of classes that all but touch."""
    yield linalg.pinvh(matrix, rtol=_RANK).__matmul__
    if len(matrix) <= _MOST_ELIMINATED and (solve := accurate.solver(matrix)):
        yield solve


def _working_set(
    point: Iterate, task: Task[KernelRows], held: np.ndarray, least: int, rng: np.random.Generator
) -> np.ndarray:
    """The rows that are `held`, and then violators of either kind.

    The worst violators lie together and a few of them would mend all, so all but the very worst are drawn by lot.
    """
    count, chosen = int(np.count_nonzero(held)), held.copy()
    room = min(max(least, count + max(_LEAST_SET, count // 2) // 2), _GREATEST_SET)
    if task.size <= 1.25 * room:
        return np.arange(task.size)
    half, beta, (lower, upper) = (room - count) // 2, point.model[:-1], pairs.bounds(task)
    wish = task.shortfall(point)[0] * task.rows.y
    for calm in (np.where(beta < upper, -wish, np.inf), np.where(beta > lower, wish, np.inf)):
        calm[chosen] = np.inf
        drawn = np.setdiff1d(np.flatnonzero(calm < 0), calm.argmin(), assume_unique=True)
        calm[drawn] *= rng.random(len(drawn)) ** (_LOT * min(-calm.min(), 1))
        worst = np.argpartition(calm, half)[:half]
        chosen[worst[calm[worst] < np.inf]] = True
    return np.flatnonzero(chosen)


def _finished(
    task: Task[KernelRows],
    chosen: np.ndarray,
    K: np.ndarray,
    before: np.ndarray,
    wanted: np.ndarray,
    near: np.ndarray,
    miss: float,
) -> np.ndarray:
    """The working set's β by the linear solvers, on points that have its inner products."""
    y, points = task.rows.y[chosen], semidefinite.points_with(K)[0]
    ramps, cost = task.ramps, task.rows.cost[chosen]
    if (
        is_hard := ramps.loss is None
    ):  # each row of K holds its point's scores, so K is separable just if the points are
        search.require_separable(
            Rows.of(K, y, y * y), near * y, lambda weights: np.bincount(chosen, weights, task.size)
        )
        # Past this bound on α, rounding decides the margins. With it there is an optimum, whatever K's last digits.
        ramps, cost = replace(ramps, upper=np.ones((1, 1))), 16 / (EPS * (K.diagonal() + EPS * K.max()))
    # The knots take up the scores of the rows that were left out, and whatever rounding keeps the points from K.
    knot = y * (wanted + points @ (before @ points))
    rows = Rows.of(points, y, cost)
    rows.pull[-1] = -before.sum()
    part = Task(rows, replace(ramps, knot=knot[None]))
    found = next(search.iterates(part, search.start_from(part, near), miss))
    beta = search.mended(part, found).alpha * y
    if is_hard and (np.abs(beta) >= cost).any():
        weights = hulls.summing_to_one(np.abs(beta), y)
        if accurate.dot(weights * y, accurate.product(K, weights * y)) <= 0:  # the squared distance of the hulls
            raise search.not_separable(np.bincount(chosen, weights, task.size))
    return beta if np.isfinite(beta).all() else before
