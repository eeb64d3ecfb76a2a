"""Sequential minimal optimisation on a Gram matrix: the dual rises along one pair of multipliers at a time."""

from __future__ import annotations

from typing import Any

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
_QUICK = 4  # visits of the compiled search that count as one
_WORTH_COPYING = 0.5  # the share of the rows that stay, below which they get a matrix of their own
_PLACE, _SIZE = 2**20 - 1, 2**63 - 1  # the bits of a key that hold its row, and all but its sign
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
    spare = np.zeros(0 if limits.groups else 1)
    padded = K if limits.groups else np.pad(K, (0, 1))
    lower, upper = np.append(limits.lower, spare - np.inf), np.append(limits.upper, spare + np.inf)
    ends = Limits(lower, upper, limits.groups or (slice(0, len(padded)),))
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
        most, longer = _QUICK * (int(min(left, solving, _SLICE)) + 1), np.append(beta, spare)
        visits = _shrinking(padded, longer, np.append(now, spare), ends, max(enough / 2, _STRIDE * miss), most)
        beta, visits = longer[: len(K)], visits // _QUICK
        spent, unsolved, now = spent + visits, unsolved + visits, wanted - K @ (beta - start)
        if unsolved >= solving:
            _solve_free(K, beta, now, limits)
            unsolved, now = 0, wanted - K @ (beta - start)
        progress.step(miss)


def _solve_free(K: np.ndarray, beta: np.ndarray, wanted: np.ndarray, limits: Limits) -> None:
    """Move the free β in place towards where each group wants one intercept, as far as their bounds allow."""
    free = np.flatnonzero(limits.free(beta))
    lower, upper, groups = limits.among(free)
    block, wishes = K[np.ix_(free, free)], wanted[free]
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


def _shrinking(K: np.ndarray, beta: np.ndarray, wanted: np.ndarray, limits: Limits, accuracy: float, most: int) -> int:
    """Change β in place, and return the visits made. Rows that rest on a bound and have no partner are set aside."""
    rows, own, wanted, visits = np.arange(len(beta)), beta.copy(), wanted.copy(), 0
    while visits < most:
        allowed = min(len(rows) // 2, (most - visits) // len(rows)) + 50
        steps = compiled(_steps)(K, own, wanted, limits.lower, limits.upper, limits.groups[0].stop, accuracy, allowed)
        beta[rows], visits = own, visits + (steps + 1) * (len(rows) + 100)
        if steps < allowed:
            break
        stays = np.zeros(len(rows), dtype=bool)
        for at, (top, bottom) in zip(limits.groups, limits.extremes(own, wanted), strict=True):
            may_rise, may_fall = own[at] < limits.upper[at], own[at] > limits.lower[at]
            stays[at] = may_rise & (wanted[at] >= bottom) | may_fall & (wanted[at] <= top)
        if not len(kept := np.flatnonzero(stays)):
            break
        if len(kept) < _WORTH_COPYING * len(rows):
            K, limits = K[np.ix_(kept, kept)], limits.among(kept)
            rows, own, wanted = rows[kept], own[kept], wanted[kept]
    return visits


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
    """Change β and `wanted` in place, and return the steps made. The second group starts at `middle`.

    A search takes several rows at once only as a maximum of whole numbers. So it compares the bits of its floats,
    with each row's number in place of the last of them.
    """
    ends, squares = np.array([0, middle, len(beta)]).astype(np.uint64), np.diag(K).copy()
    no_rise, no_fall = np.where(beta < upper, 0.0, np.inf), np.where(beta > lower, 0.0, np.inf)
    flat, centres = EPS * EPS * np.abs(squares).max() + 1e-300, np.zeros(2)
    a, b, step = 0, 0, 0.0
    key: Any
    conflict: Any
    for steps in range(most + 1):
        first, second, best, i, conflict = K[a], K[b], 0, 0, 0
        for group in range(2):
            if ends[group] == ends[group + 1]:
                continue
            key, centre = -_SIZE, centres[group]  # near the top, differences from the last one keep more digits
            for k in range(ends[group], ends[group + 1]):
                wanted[k] -= step * (first[k] - second[k])
                bits = np.float64(wanted[k] - centre - no_rise[k]).view(np.int64)
                key = max(key, (bits ^ (bits >> 63 & _SIZE)) & ~_PLACE | np.int64(k))
            highest = key & _PLACE
            if no_rise[highest]:
                continue
            # The partner that gains most, to second order.
            line, top, square, key = K[highest], wanted[highest], squares[highest], 0
            for k in range(ends[group], ends[group + 1]):
                slope = max(top - wanted[k] - no_fall[k], 0.0)
                gain = slope * slope / max(square + squares[k] - 2 * line[k], flat)
                key = max(key, np.float64(gain).view(np.int64) & _SIZE & ~_PLACE | np.int64(k))
                conflict = max(conflict, np.float64(slope).view(np.int64))
            centres[group] = top
            if key > best:
                best, i = key, highest
        if steps == most or best <= _PLACE or not np.int64(conflict).view(np.float64) > accuracy:
            break
        a, b = i, best & _PLACE
        rise, fall = upper[a] - beta[a], beta[b] - lower[b]
        step = min((wanted[a] - wanted[b]) / max(squares[a] + squares[b] - 2 * K[a, b], flat), rise, fall)
        beta[a] = upper[a] if step == rise else min(beta[a] + step, upper[a])
        beta[b] = lower[b] if step == fall else max(beta[b] - step, lower[b])
        for moved in (a, b):
            no_rise[moved] = 0 if beta[moved] < upper[moved] else np.inf
            no_fall[moved] = 0 if beta[moved] > lower[moved] else np.inf
    return steps
