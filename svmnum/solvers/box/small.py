"""A few hundred multipliers in numpy alone, so that a small fit never waits for the compiler.

Each step guesses which multipliers are free, solves for those, and corrects the guess from the result. A pull towards
the last point keeps the first steps short, and fades as the guess settles. Where the rows are linearly dependent such
steps can circle, so there an interior-point method makes the first guess.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dgesv, dpotrf

from svmnum.numeric import progress
from svmnum.numeric.accurate import EPS
from svmnum.solvers.box.gram import Limits

MOST_ROWS = 300
_STEPS, _INTERIOR_STEPS = 25, 30
_DEAF = 1e-3  # rounding noise in the margins from which nothing can be told
_FADE, _SETTLED_FADE, _LEAST_PULL = 0.4, 1e-3, 1e-13  # factors on the pull, and its least size beside the diagonal
_FAR, _CLOSE = 1e4, 1e-6  # a multiplier's range times the diagonal, at most; the mean price at which the guess is made


def solve(
    K: np.ndarray, beta: np.ndarray, wanted: np.ndarray, limits: Limits, is_singular: bool = False
) -> tuple[np.ndarray, float]:
    """As `pairs.ascend`, to rounding error."""
    longest = float(np.abs(K.diagonal()).max()) or 1.0
    if not is_singular:
        reach = min(float((limits.upper - limits.lower).max()), 1e300)
        found = _settled(K, beta, wanted, limits, beta, max(np.ptp(wanted) / 2 / reach, longest / 100), longest)
        if not found[1]:
            return found
    guess = _guess(K, beta, wanted, limits, longest)
    return _settled(K, beta, wanted, limits, guess, 1e-2 / (np.abs(guess).max() or 1) * _SETTLED_FADE, longest)


def _settled(
    K: np.ndarray, beta: np.ndarray, wanted: np.ndarray, limits: Limits, guess: np.ndarray, pull: float, longest: float
) -> tuple[np.ndarray, float]:
    """The intercepts are further unknowns, with no bounds."""
    count, extra = len(beta), len(limits.groups)
    system = np.zeros((count + extra, count + extra))
    system[:count, :count] = K
    for number, at in enumerate(limits.groups, count):
        system[number, at] = system[at, number] = longest
    endless, zeros = np.full(extra, np.inf), np.zeros(extra)
    lower, upper = np.concatenate([limits.lower, -endless]), np.concatenate([limits.upper, endless])
    levels = limits.levels(guess, wanted if guess is beta else wanted - K @ (guess - beta))
    point = np.concatenate([guess, np.divide(levels, longest)])
    right = np.concatenate([wanted, zeros]) + system @ np.concatenate([beta, zeros])
    residual, noise, changes = right - system @ point, 0.0, count
    free = (point > lower) & (point < upper)
    wrong = np.where(residual > 0, point < upper, point > lower)
    for _ in range(_STEPS):
        progress.step()
        chosen = (free | wrong).nonzero()[0]
        lines = system.take(chosen, 0)
        block = lines.take(chosen, 1)
        diagonal = block.reshape(-1)[:: len(chosen) + 1]
        diagonal[: len(chosen) - extra] += pull
        for number in range(len(chosen) - extra, len(chosen)):
            if not np.count_nonzero(block[number]):  # with no free multiplier, the intercept moves until it meets one
                diagonal[number] = -(longest**2) / (longest + pull)
        if len(chosen):
            point[chosen] += dgesv(block.T, right[chosen] - lines @ point, overwrite_a=True)[2]
        residual, free = right - system @ point, (point > lower) & (point < upper)
        clipped = np.minimum(np.maximum(point, lower), upper)
        left, point = np.count_nonzero(clipped != point), clipped
        noise = 4 * EPS * longest * np.abs(point).sum()
        wrong = (residual > noise) & (point < upper) | (residual < -noise) & (point > lower)
        if not left and not np.count_nonzero(wrong):
            return point[:count], 0.0 if noise < _DEAF else np.inf
        wrong[chosen] = False
        last, changes = changes, int(left + np.count_nonzero(wrong))
        pull = max(pull * (_SETTLED_FADE if not changes else _FADE if changes <= last else 1), _LEAST_PULL * longest)
    return beta, np.inf


def _guess(K: np.ndarray, beta: np.ndarray, wanted: np.ndarray, limits: Limits, longest: float) -> np.ndarray:
    """Near the optimum, with most multipliers on their bounds. A penalty stands in for the groups' sums."""
    count, far = len(beta), _FAR / longest + np.abs(beta).max()
    lower, upper = np.maximum(limits.lower, -far), np.minimum(limits.upper, far)
    half = np.maximum(upper - lower, EPS * far) / 2
    stiff = K.copy()
    for at in limits.groups:
        stiff[at, at] += _FAR * (longest + 1 / half.max())
    slope = wanted - stiff @ (lower + half - beta)
    # The room above the lower bound and below the upper one, then the price of each.
    state = np.array([half, half, 1 + 0 * half, 1 + 0 * half])
    room, price, moves, slack = state[:2], state[2:], np.empty_like(state), 2 * float(half.sum())
    room_moves, price_moves, system = moves[:2], moves[2:], np.empty_like(stiff)
    diagonal, largest = system.reshape(-1)[:: count + 1], float(np.maximum(-lower, upper).max())

    def step(right: np.ndarray, aim: np.ndarray) -> float:
        """Set `moves`, and say how far they may go."""
        moves[0] = dtrsv(factor, dtrsv(factor, right, lower=True), lower=True, trans=1, overwrite_x=True)
        np.negative(moves[0], out=moves[1])
        np.subtract(aim, rates * room_moves, out=price_moves)
        return 0.99 / max(-float((moves / state).min()), 0.99)

    for _ in range(_INTERIOR_STEPS):
        progress.step()
        system[:], rates = stiff, price / room
        diagonal += rates[0] + rates[1]
        factor, failed = dpotrf(system.T, overwrite_a=True, clean=False, lower=True)
        if failed:
            return beta
        length, bend = step(slope, -price), room_moves * price_moves
        centre = (1 - length + length**2 * float(bend.sum()) / slack) ** 3 * slack / (2 * count)
        aim = (centre - min(3 * length, 1) * bend) / room
        moves *= (length := step(slope + aim[0] - aim[1], aim - price))
        state += moves
        slope -= stiff @ moves[0]
        if not (slack := float(np.vdot(room, price))) > 0:
            return beta
        if length < 0.5 or slack > _CLOSE * count * largest:
            continue
        size = np.abs(lower + room[0]).max()
        if slack <= _CLOSE * count * size / (1 + size * longest) ** 0.5:
            rests = price * size > room
            return np.where(rests[0], lower, np.where(rests[1], upper, lower + room[0]))
    return beta
