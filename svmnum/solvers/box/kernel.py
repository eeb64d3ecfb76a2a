"""Kernel fits without the n × n matrix: solve a working set on its own Gram matrix, and update all scores from it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from scipy import linalg

from svmnum.numeric import accurate, hulls, memory, progress, semidefinite
from svmnum.numeric.accurate import EPS
from svmnum.solvers.box import pairs, search, small, smooth_kernel, two_levels
from svmnum.solvers.box.gram import Listed, intercept_and_spread
from svmnum.solvers.box.ramps import Ramps, total
from svmnum.solvers.box.rows import KernelRows, Rows
from svmnum.solvers.box.task import Iterate, Task, TwoLevels

_LEAST_SET, _GREATEST_SET = 1000, 4000  # multipliers; the greatest takes 128 MB
_PATIENCE = 100  # sets that may fail to halve the miss for want of room for the free rows, before they grow further
_SPARED = 150  # bytes of memory that there must be for each entry of such a set's matrix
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
    rows, listed, rng = task.rows, Listed.of(task), np.random.default_rng(0)
    row, limits, has_knots = listed.row, listed.limits, bool(listed.targets.any())
    beta = listed.start(rng.random(len(row)))
    scores = rows.scores(np.bincount(row, beta, task.size))
    K, idle, strictness, least = np.empty((0, 0)), 0, 1.0, _LEAST_SET
    is_smooth, greatest, misses = smooth_kernel.suits(task), _GREATEST_SET, [np.inf]
    for _ in range(1000 + len(row) // 5):
        wanted, free = listed.wanted(beta, scores), limits.free(beta)
        miss, levels = limits.miss(beta, wanted), limits.levels(beta, wanted)
        theta0, spread = intercept_and_spread(levels)
        model = np.append(np.bincount(row, beta, task.size), theta0)
        point = Iterate(model, rows.y * (scores + theta0), listed.table(beta, rows.y), spread)
        # Each free row's miss costs up to its whole range; under a hard margin, the stretch that it makes necessary.
        mass, value = np.abs(beta).sum(), abs(beta @ (listed.targets + wanted)) / 2
        exposure = min(float((limits.upper - limits.lower)[free].sum()), 2 * mass) or 1e-3 * mass or 1.0
        unit = 1.0 if has_knots else min(float(scores.std()), value / mass) or 1.0
        accuracy = min(tol / 3 * value / exposure, _LOOSEST * min(np.ptp(scores), unit)) * strictness
        noise = 2 * float(rows.margin_noise(model).max())
        if not miss < np.inf or idle > 3:
            break
        if miss <= max(accuracy, noise) or idle:
            yield point
            idle, strictness = idle + (miss <= noise), strictness / 100
        if (needed := int(np.count_nonzero(free)) + _LEAST_SET // 2) > greatest:
            misses.append(min(miss, misses[-1]))
            if is_smooth:  # as in ridge regression
                yield from smooth_kernel.iterates(task, point)
            if is_smooth or (len(misses) > _PATIENCE and misses[-1] > misses[-_PATIENCE] / 2):
                least = greatest = max(min(needed + _LEAST_SET, int((memory.capacity() / _SPARED) ** 0.5)), greatest)
                is_smooth, misses = False, [np.inf]
        # The end comes quickly with all free rows in one set, but until it is near, a large set is not worth its cost.
        together = needed <= (greatest if miss < _ENDING * unit else least)
        chosen = _working_set(listed, beta, wanted, levels, unit, free & together, (least, greatest), rng)
        whole = len(chosen) == len(row)
        if not (whole and len(K) == len(row)):
            memory.require(24 * len(chosen) ** 2, f"a working set of {len(chosen):,} rows", "use fewer rows")
            del K  # so that two are never held at once
            K = listed.matrix(rows.gram.block(row[chosen], row[chosen]), chosen)
        rough = _ROUGH * miss * (min(miss / unit, 1) * (miss > _UNDISTURBED * unit) if together else 1)
        before, enough = beta[chosen], max(0 if whole else max(accuracy / 2, rough), search.EXACT * unit)
        if task.size <= small.MOST_ROWS:
            after, left = small.solve(K, before, wanted, limits)
        else:
            after, left = pairs.ascend(K, before, wanted[chosen], limits.among(chosen), enough, len(K))
        if left:
            after = _finished(task, listed, chosen, K, before, wanted[chosen], after, left)
            least = min(2 * least, greatest)  # such a finish is dear, so fewer and larger ones pay
        beta = beta.copy()
        beta[chosen] = after
        if whole and rows.gram.blocks_give_scores:
            scores[row] = K @ beta - listed.give * beta
        else:
            change = np.bincount(row[chosen], after - before, task.size)
            scores += rows.gram.times(moved := np.flatnonzero(change), change[moved])
        gain = (after - before) @ (wanted + listed.wanted(beta, scores))[chosen] / 2
        idle += (after == before).all() or bool(left and (whole or not gain > _IDLE * unit * np.abs(beta).sum()))
        progress.step(miss / unit)
    yield point
    if task.ramps.is_kink and task.totals == [0] and (careful := rows.carefully()):
        yield from _refinements(listed, careful, point.model)


def _refinements(listed: Listed, rows: KernelRows, model: np.ndarray) -> Iterator[Iterate]:
    """Where the scores cancel too far for float64: put the free rows on their margins, by exact residuals."""
    (lower, upper, _), targets = listed.limits, listed.targets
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
    listed: Listed,
    beta: np.ndarray,
    wanted: np.ndarray,
    levels: list[float],
    unit: float,
    held: np.ndarray,
    sizes: tuple[int, int],
    rng: np.random.Generator,
) -> np.ndarray:
    """The multipliers that are `held`, and then violators of either kind from each group.

    The worst violators lie together and a few of them would mend all, so all but the very worst are drawn by lot.
    """
    count, chosen, (lower, upper, groups) = int(np.count_nonzero(held)), held.copy(), listed.limits
    room = min(max(sizes[0], count + max(_LEAST_SET, count // 2) // 2), sizes[1])
    if len(beta) <= 1.25 * room:
        return np.arange(len(beta))
    for at, level in zip(groups or [slice(0, len(beta))], levels or [0.0], strict=True):
        wish = (wanted[at] - level) / unit
        share = min((room - count) // (2 * len(groups) or 2), len(wish) - 1)
        for calm in (np.where(beta[at] < upper[at], -wish, np.inf), np.where(beta[at] > lower[at], wish, np.inf)):
            calm[chosen[at]] = np.inf
            drawn = np.flatnonzero(calm < 0)
            drawn = drawn[drawn != calm.argmin()]
            calm[drawn] *= rng.random(len(drawn)) ** (_LOT * min(-calm.min(), 1))
            worst = np.argpartition(calm, share)[: share + 1]
            chosen[at][worst[calm[worst] < np.inf]] = True
    return np.flatnonzero(chosen)


def _finished(
    task: Task[KernelRows],
    listed: Listed,
    chosen: np.ndarray,
    K: np.ndarray,
    before: np.ndarray,
    wanted: np.ndarray,
    near: np.ndarray,
    miss: float,
) -> np.ndarray:
    """The working set's β by the linear solvers, on points that have its inner products."""
    row, (lower, upper, groups) = listed.row[chosen], listed.limits.among(chosen)
    y, give = task.rows.y[row], listed.give[chosen]
    points = semidefinite.points_with(K - np.diag(give) if give.any() else K)[0]
    lower, upper = np.where(y > 0, lower, -upper), np.where(y > 0, upper, -lower)
    if task.ramps.is_hard:  # each row of K holds its point's scores, so K is separable just if the points are
        search.require_separable(Rows.of(K, y), near * y, lambda weights: np.bincount(row, weights, task.size))
        # Past this bound on α, rounding decides the margins. With it there is an optimum, whatever K's last digits.
        upper = 16 / (EPS * (K.diagonal() + EPS * K.max()))
    # The knots take up the scores of the rows that were left out, and whatever rounding keeps the points from K.
    knot = y * (wanted + points @ (before @ points) + give * before)
    rows = Rows.of(points, y, before.sum() if groups else None)
    ramps = Ramps(knot[None], lower[None], upper[None], give[None])
    if len(groups) == 2:
        side = np.where(np.arange(len(y)) < groups[0].stop, 1.0, -1.0)
        beta = total(next(two_levels.iterates(Task(rows, ramps, TwoLevels(side[None], side @ before)))).multipliers) * y
    else:
        part = Task(rows, ramps)
        beta = search.mended(part, next(search.iterates(part, search.start_from(part, near), miss))).alpha * y
    if task.ramps.is_hard and (np.abs(beta) >= upper).any():
        weights = hulls.summing_to_one(np.abs(beta), y)
        if accurate.dot(weights * y, accurate.product(K, weights * y)) <= 0:  # the squared distance of the hulls
            raise search.not_separable(np.bincount(row, weights, task.size))
    return beta if np.isfinite(beta).all() else before
