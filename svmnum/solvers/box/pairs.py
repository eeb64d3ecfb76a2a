"""Sequential minimal optimisation on a Gram matrix: the dual rises along one pair of multipliers at a time."""

from __future__ import annotations

import numpy as np
from scipy.linalg.lapack import dpotrs

from svmnum.numeric import progress, semidefinite
from svmnum.numeric.accurate import EPS
from svmnum.numeric.compiled import compiled
from svmnum.solvers.box.gram import Limits

_SLICE = 5e7  # visits to a row between two chances for Ctrl-C, about 0.1 s
_LEAST_BUDGET = 1.5e6  # visits that take as long as the other solvers' fixed costs
_FLOPS_A_VISIT = 200  # a Cholesky factor of k rows takes as long as k³ over this many visits
_RIDGE = 1e-12  # lets rows that are linearly dependent be factorised
_STRIDE = 1e-3  # rows that were set aside are looked at again when the miss has fallen by this factor


def ascend(
    K: np.ndarray, beta: np.ndarray, wanted: np.ndarray, limits: Limits, accuracy: float, rank: int
) -> tuple[np.ndarray, float]:
    """A better β, and by how much its rows' wishes still conflict: 0 if by no more than `accuracy` or rounding.

    It gives up once it has taken as long as Newton's method would on points in `rank` dimensions.
    """
    start, beta, now, spent, unsolved = beta, beta.copy(), wanted.copy(), 0, 0
    lengths = np.sqrt(np.abs(K.diagonal()))
    # With no intercept, a last multiplier that moves no score and wants 0 is a partner for each.
    padded = K if limits.groups else np.pad(K, (0, 1))
    while True:
        miss = limits.miss(beta, now)
        noise = 4 * EPS * lengths.max() * (lengths @ np.abs(beta))
        if miss <= (enough := max(accuracy, noise)):
            return beta, 0.0 if noise < _STRIDE else np.inf
        free = min(int(np.count_nonzero(limits.free(beta))), rank)
        left = _LEAST_BUDGET + len(beta) * (free**2 / 2 + 30 * len(beta)) - spent
        if not (left > 0 and miss < np.inf):
            return beta, miss
        # Pairs find out which rows are free. Once they have cost as much as solving for those rows, that is tried.
        solving = _LEAST_BUDGET / 10 + free**3 / _FLOPS_A_VISIT + 10 * free**2
        lists = [beta, now, limits.lower, limits.upper]
        if not limits.groups:
            lists = [np.append(own, last) for own, last in zip(lists, (0, 0, -np.inf, np.inf), strict=True)]
        first, most = limits.groups[0].stop if limits.groups else len(padded), int(min(left, solving, _SLICE)) + 1
        visits = compiled(_steps)(padded, *lists, first, max(enough / 2, _STRIDE * miss), most)
        beta = lists[0][: len(K)]
        spent, unsolved, now = spent + visits, unsolved + visits, wanted - K @ (beta - start)
        if unsolved >= solving:
            _solve_free(K, beta, now, limits)
            unsolved, now = 0, wanted - K @ (beta - start)
        progress.step(miss)


def _solve_free(K: np.ndarray, beta: np.ndarray, wanted: np.ndarray, limits: Limits) -> None:
    """Move the free β in place towards where each group wants one intercept, as far as their bounds allow."""
    free = np.flatnonzero(limits.free(beta))
    lower, upper, groups = limits.among(free)
    block, wishes = K[free].take(free, axis=1), wanted[free]
    np.einsum("ii->i", block)[:] *= 1 + _RIDGE
    if len(free) > len(groups) and not semidefinite.cholesky(block):
        groups = tuple(at for at in groups if at.stop > at.start)
        members = np.zeros((len(free), len(groups)))
        for number, at in enumerate(groups):
            members[at, number] = 1
            wishes[at] -= wishes[at].mean()
        solved = dpotrs(block.T, np.column_stack([wishes, members]))[0]
        sums = members.T @ solved
        move = solved[:, 0] - solved[:, 1:] @ np.linalg.lstsq(sums[:, 1:], sums[:, 0])[0] if groups else solved[:, 0]
        for at in groups:
            move[at] -= move[at].mean()
        ends = np.where(move > 0, upper, lower)
        lengths = np.abs((ends - beta[free]) / move)
        beta[free] = np.where(lengths <= (length := min(lengths.min(), 1)), ends, beta[free] + length * move)


def _steps(
    K: np.ndarray,
    beta: np.ndarray,
    wanted: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    middle: int,
    accuracy: float,
    most: int,
) -> int:
    """Change β in place, overwrite `wanted`, and return the visits made. The second group starts at `middle`.

    The active rows are kept in front, and `ends` says where their groups start and end.
    """
    visits, steps, ends = 0, 0, np.array([0, middle, len(beta)]).astype(np.uint64)
    row, squares = np.arange(len(beta)).astype(np.uint64), np.diag(K).copy()
    no_rise, no_fall = np.where(beta < upper, 0.0, np.inf), np.where(beta > lower, 0.0, np.inf)
    flat, tops, bottoms = EPS * EPS * np.abs(squares).max() + 1e-300, np.zeros(2), np.zeros(2)
    first, second, step = K[0], K[0], 0.0
    while visits < most:
        gain, i, j = 0.0, ends[0], ends[0]
        for group in range(2):
            top, highest = -np.inf, ends[0]
            for k in range(ends[group], ends[group + 1]):
                wanted[k] -= step * (first[row[k]] - second[row[k]])
                if wanted[k] - no_rise[k] > top:
                    top, highest = wanted[k], k
            # The partner that gains most, to second order.
            line, bottom = K[row[highest]], np.inf
            for k in range(ends[group], ends[group + 1]):
                level = wanted[k] + no_fall[k]
                bottom = min(bottom, level)
                slope, curvature = max(top - level, 0.0), max(squares[highest] + squares[k] - 2 * line[row[k]], flat)
                if slope * slope > gain * curvature:
                    gain, i, j = slope * slope / curvature, highest, k
            tops[group], bottoms[group] = top, bottom
        visits, steps = visits + int(ends[2]) + 10, steps + 1
        if not max(tops[0] - bottoms[0], tops[1] - bottoms[1]) > accuracy or i == j:
            break
        a, b = row[i], row[j]
        first, second, rise, fall = K[a], K[b], upper[a] - beta[a], beta[b] - lower[b]
        step = min(gain / (wanted[i] - wanted[j]), rise, fall)
        beta[a] = upper[a] if step == rise else min(beta[a] + step, upper[a])
        beta[b] = lower[b] if step == fall else max(beta[b] - step, lower[b])
        for k in (i, j):
            no_rise[k] = 0 if beta[row[k]] < upper[row[k]] else np.inf
            no_fall[k] = 0 if beta[row[k]] > lower[row[k]] else np.inf
        if steps % 64 == 0:  # set aside the rows that rest on a bound and have no partner
            count, start = 0, ends[0]
            for group in range(2):
                for k in range(start, ends[group + 1]):
                    if k in (i, j) or wanted[k] - no_rise[k] >= bottoms[group] or wanted[k] + no_fall[k] <= tops[group]:
                        row[count], wanted[count], squares[count] = row[k], wanted[k], squares[k]
                        no_rise[count], no_fall[count] = no_rise[k], no_fall[k]
                        count += 1
                start, ends[group + 1] = ends[group + 1], count
    return visits
