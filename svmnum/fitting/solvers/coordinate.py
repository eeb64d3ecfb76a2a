"""Wide sparse data: coordinate ascent on the dual, compiled by numba. Importing this needs the `sparse` extra.

The constraint Σ α y = 0 is kept by an augmented Lagrangian, whose multiplier is θ₀.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numba
import numpy as np
from scipy import sparse

from svmnum.fitting.rows import Point, Task

_RELAXATION = 1.4  # overshooting each coordinate's maximum a little speeds up the slow directions


def ascend(task: Task, start: Point, accuracy: float, passes: int) -> tuple[Point, bool]:
    """Work for at most that many passes over the data; also say if all margins then agree with α to `accuracy`."""
    rows, X = task.rows, task.rows.X
    assert isinstance(X, sparse.csr_array)
    shares = start.shares.copy()
    table = np.stack(np.broadcast_arrays(task.ramps.knot, task.lower, task.upper, task.give, shares)[:4], axis=-1)
    model = np.append(rows.combination(start.alpha)[:-1], start.model[-1])
    # Unsigned indices spare every access a test for a negative one.
    indices = X.indices.view(f"u{X.indices.itemsize}")
    starts = X.indptr.astype(np.uint64)
    reached = _ascend(X.data, indices, starts, rows.y, table, shares, model, float(accuracy), passes * len(rows))
    return task.point(model, shares), reached


def _compiled(function: Callable[..., bool]) -> Callable[..., bool]:
    jit = partial(numba.njit, function, nogil=True, fastmath={"reassoc", "contract"})
    try:
        return jit(cache=True)
    except RuntimeError:  # no folder for the cache is writable
        return jit()


@_compiled
def _ascend(
    data: np.ndarray,
    indices: np.ndarray,
    starts: np.ndarray,
    y: np.ndarray,
    table: np.ndarray,
    shares: np.ndarray,
    model: np.ndarray,
    accuracy: float,
    visits: int,
) -> bool:
    n = len(y)
    squares, balance = np.zeros(n), 0.0
    for row in range(n):
        for place in range(starts[row], starts[row + 1]):
            squares[row] += data[place] ** 2
        for ramp in range(len(shares)):
            balance += shares[ramp, row] * y[row]
    penalty = lightest = 0.02 * squares.mean() + 1e-300
    before = 0.0
    order, active, clear, random = np.arange(n), n, np.inf, np.uint64(1)
    checked = np.inf
    while visits > 0:
        visits -= active + 100
        for position in range(active - 1, 0, -1):
            random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = ((random >> np.uint64(32)) * np.uint64(position + 1)) >> np.uint64(32)
            order[position], order[other] = order[other], order[position]
        everyone, worst, kept = active == n, 0.0, 0
        for position in range(active):
            row = order[position]
            score = model[-1] + penalty * balance
            for place in range(starts[row], starts[row + 1]):
                score += data[place] * model[indices[place]]
            margin, moved, idle = y[row] * score, 0.0, True
            for ramp in range(len(shares)):
                knot, lower, upper, give = table[ramp, row]
                share = shares[ramp, row]
                slope = knot - margin - moved * (squares[row] + penalty) - give * share
                if (share <= lower and slope <= 0) or (share >= upper and slope >= 0):
                    idle = idle and abs(slope) > clear
                    continue
                idle, worst = False, max(worst, abs(slope))
                shares[ramp, row] = min(
                    max(share + _RELAXATION * slope / (squares[row] + penalty + give), lower), upper
                )
                moved += shares[ramp, row] - share
            if moved:
                moved *= y[row]
                balance += moved
                for place in range(starts[row], starts[row + 1]):
                    model[indices[place]] += moved * data[place]
            if not idle:  # a row that is well clear of its ramps rests until the next full pass
                order[position], order[kept] = order[kept], row
                kept += 1
        model[-1] += penalty * balance
        worst = max(worst, penalty * abs(balance))
        # With few free rows the intercept creeps, and the balance stays where it was. A heavier penalty hurries it.
        creeping = balance * before > 0.5 * before**2
        penalty, before = (min(2 * penalty, 1e6 * lightest) if creeping else max(penalty / 4, lightest)), balance
        active, clear = kept, worst
        if everyone:
            checked = worst
            if worst <= accuracy:
                return True
        elif worst <= max(accuracy, checked / 1000) or not kept:
            active = n
    return False
