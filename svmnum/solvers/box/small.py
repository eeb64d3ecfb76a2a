"""A few hundred multipliers in numpy alone, so that a small fit never waits for the compiler.

Each step guesses which multipliers are free, solves for those, and corrects the guess from the result. A pull towards
the last point keeps the first steps short, and fades as the guess settles.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg.lapack import dgesv

from svmnum.numeric import progress
from svmnum.numeric.accurate import EPS
from svmnum.solvers.box.gram import Limits

MOST_ROWS = 300
_STEPS = 80
_DEAF = 1e-3  # rounding noise in the margins from which nothing can be told
_FADE, _SETTLED_FADE, _LEAST_PULL = 0.4, 1e-3, 1e-13  # factors on the pull, and its least size beside the diagonal


def solve(K: np.ndarray, beta: np.ndarray, wanted: np.ndarray, limits: Limits) -> tuple[np.ndarray, float]:
    """As `pairs.ascend`, to rounding error."""
    count, extra, longest = len(beta), len(limits.groups), float(np.abs(K.diagonal()).max()) or 1.0
    system = np.zeros((count + extra, count + extra))
    system[:count, :count] = K
    for number, at in enumerate(limits.groups, count):
        system[number, at] = system[at, number] = longest
    endless = np.full(extra, np.inf)
    lower, upper = np.concatenate([limits.lower, -endless]), np.concatenate([limits.upper, endless])
    start = np.concatenate([beta, np.zeros(extra)])
    point = np.concatenate([beta, np.divide(limits.levels(beta, wanted), longest)])
    right = np.concatenate([wanted, np.zeros(extra)])
    residual = right - system @ (point - start)
    reach = float(np.minimum(limits.upper - limits.lower, 1e300).max())
    pull, least = max(np.abs(residual).max() / reach, longest / 100), _LEAST_PULL * longest
    free, noise, changes = (point > lower) & (point < upper), 0.0, count
    for _ in range(_STEPS):
        progress.step()
        joining = np.where(residual > 0, point < upper, point > lower) & (np.abs(residual) > noise)
        chosen = (free | joining).nonzero()[0]
        block = system.take(chosen, 0).take(chosen, 1)
        diagonal = block.reshape(-1)[:: len(chosen) + 1]
        diagonal[: len(chosen) - extra] += pull
        for number in range(len(chosen) - extra, len(chosen)):
            if not block[number].any():  # with no free multiplier, the intercept moves until it meets one
                diagonal[number] = -(longest**2) / (longest + pull)
        if len(chosen):
            point[chosen] += dgesv(block.T, (right - system @ (point - start))[chosen], overwrite_a=True)[2]
        residual = right - system @ (point - start)
        before, free = chosen, (point > lower) & (point < upper)
        clipped = np.minimum(np.maximum(point, lower), upper)
        left, point = np.count_nonzero(clipped != point), clipped
        noise = 4 * EPS * longest * np.abs(point).sum()
        wrong = np.where(residual > 0, point < upper, point > lower) & (np.abs(residual) > noise)
        if not left and not wrong.any():
            return point[:count], 0.0 if noise < _DEAF else np.inf
        residual[before] = 0
        last, changes = changes, int(left + np.count_nonzero(wrong & (residual != 0)))
        pull = max(pull * (_SETTLED_FADE if not changes else _FADE if changes <= last else 1), least)
    return beta, np.inf
