"""Sequential minimal optimisation on a Gram matrix: the dual rises along one pair of multipliers at a time.

It works on β = α y, whose sum stays as it is. `wanted` is the intercept that would put each row on its margin. At the
optimum, no row whose β can rise wants a greater one than a row whose β can fall.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrs

from svmnum.numeric import progress, semidefinite
from svmnum.numeric.accurate import EPS
from svmnum.numeric.compiled import compiled
from svmnum.solvers.box.task import Task

_FEW = 12  # rows for which the loop is run as it is, since that takes less time than importing numba
_SLICE = 5e7  # visits to a row between two chances for Ctrl-C, about 0.1 s
_LEAST_BUDGET = 1.5e6  # visits that take as long as the other solvers' fixed costs
_FLOPS_A_VISIT = 200  # a Cholesky factor of k rows takes as long as k³ over this many visits
_RIDGE = 1e-12  # lets rows that are linearly dependent be factorised
_STRIDE = 1e-3  # rows that were set aside are looked at again when the miss has fallen by this factor


def bounds(task: Task[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Of β."""
    ends = task.lower[0] * task.rows.y, task.upper[0] * task.rows.y
    return np.minimum(*ends), np.maximum(*ends)


def extremes(beta: np.ndarray, wanted: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> tuple[float, float]:
    """The intercept must be at least the first and at most the second."""
    return wanted.max(where=beta < upper, initial=-np.inf), wanted.min(where=beta > lower, initial=np.inf)


def ascend(
    K: np.ndarray,
    beta: np.ndarray,
    wanted: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    accuracy: float,
    rank: int,
) -> tuple[np.ndarray, float]:
    """A better β, and by how much its rows' wishes still conflict: 0 if by no more than `accuracy` or rounding.

    It gives up once it has taken as long as Newton's method would on points in `rank` dimensions.
    """
    start, beta, now, spent, unsolved = beta, beta.copy(), wanted.copy(), 0, 0
    lengths, few = np.sqrt(np.abs(K.diagonal())), len(beta) <= _FEW
    while True:
        miss = np.subtract(*extremes(beta, now, lower, upper))
        noise = 4 * EPS * lengths.max() * (lengths @ np.abs(beta))
        if miss <= (enough := max(accuracy, noise)):
            return beta, 0.0 if noise < _STRIDE else np.inf
        free = min(int(np.count_nonzero((beta > lower) & (beta < upper))), rank)
        left = _LEAST_BUDGET / (500 if few else 1) + len(beta) * (free**2 / 2 + 30 * len(beta)) - spent
        if not (left > 0 and miss < np.inf):
            return beta, miss
        loop = _steps if few else compiled(_steps)
        # Pairs find out which rows are free. Once they have cost as much as solving for those rows, that is tried.
        solving = _LEAST_BUDGET / 10 + free**3 / _FLOPS_A_VISIT + 10 * free**2
        visits = loop(K, beta, now, lower, upper, max(enough / 2, _STRIDE * miss), int(min(left, solving, _SLICE)) + 1)
        spent, unsolved, now = spent + visits, unsolved + visits, wanted - K @ (beta - start)
        if unsolved >= solving:
            _solve_free(K, beta, now, lower, upper)
            unsolved, now = 0, wanted - K @ (beta - start)
        progress.step(miss)


def _solve_free(K: np.ndarray, beta: np.ndarray, wanted: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> None:
    """Move the free rows' β in place towards where all of them want one intercept, as far as their bounds allow."""
    free = np.flatnonzero((beta > lower) & (beta < upper))
    block = K[free].take(free, axis=1)
    np.einsum("ii->i", block)[:] *= 1 + _RIDGE
    if len(free) > 1 and not semidefinite.cholesky(block):
        towards, level = dpotrs(block.T, np.column_stack([wanted[free] - wanted[free].mean(), np.ones(len(free))]))[0].T
        move = towards - level * (towards.sum() / level.sum())
        move -= move.mean()
        ends = np.where(move > 0, upper[free], lower[free])
        lengths = np.abs((ends - beta[free]) / move)
        beta[free] = np.where(lengths <= (length := min(lengths.min(), 1)), ends, beta[free] + length * move)


def _steps(
    K: np.ndarray,
    beta: np.ndarray,
    wanted: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    accuracy: float,
    most: int,
) -> int:
    """Change β in place, overwrite `wanted`, and return the visits made. The `count` active rows are kept in front."""
    count, visits, steps = len(beta), 0, 0
    row, squares = np.arange(count).astype(np.uint64), np.diag(K).copy()
    no_rise, no_fall = np.where(beta < upper, 0.0, np.inf), np.where(beta > lower, 0.0, np.inf)
    flat = EPS * EPS * np.abs(squares).max() + 1e-300
    first, second, step = K[0], K[0], 0.0
    while visits < most:
        top, i = -np.inf, 0
        for k in range(count):
            wanted[k] -= step * (first[row[k]] - second[row[k]])
            if wanted[k] - no_rise[k] > top:
                top, i = wanted[k], k
        # The partner that gains most, to second order.
        first, bottom, gain, j = K[row[i]], np.inf, 0.0, 0
        for k in range(count):
            level = wanted[k] + no_fall[k]
            bottom = min(bottom, level)
            slope, curvature = max(top - level, 0.0), max(squares[i] + squares[k] - 2 * first[row[k]], flat)
            if slope * slope > gain * curvature:
                gain, j = slope * slope / curvature, k
        visits, steps = visits + count + 10, steps + 1
        if not top - bottom > accuracy:
            break
        a, b = row[i], row[j]
        second, rise, fall = K[b], upper[a] - beta[a], beta[b] - lower[b]
        step = min(gain / (top - wanted[j]), rise, fall)
        beta[a] = upper[a] if step == rise else min(beta[a] + step, upper[a])
        beta[b] = lower[b] if step == fall else max(beta[b] - step, lower[b])
        for k in (i, j):
            no_rise[k] = 0 if beta[row[k]] < upper[row[k]] else np.inf
            no_fall[k] = 0 if beta[row[k]] > lower[row[k]] else np.inf
        if steps % 64 == 0:  # set aside the rows that rest on a bound and have no partner
            active, count = count, 0
            for k in range(active):
                if k in (i, j) or wanted[k] - no_rise[k] >= bottom or wanted[k] + no_fall[k] <= top:
                    row[count], wanted[count], squares[count] = row[k], wanted[k], squares[k]
                    no_rise[count], no_fall[count] = no_rise[k], no_fall[k]
                    count += 1
    return visits
