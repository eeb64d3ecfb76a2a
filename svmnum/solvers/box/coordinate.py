"""Wide sparse data: coordinate ascent on the dual, compiled by numba.

The constraint Σ α y = 0 is kept by an augmented Lagrangian, whose multiplier is θ₀. Where the free rows are nearly
as many as the columns, plain sweeps creep, so the multipliers also leap on with Nesterov's momentum.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from svmnum.numeric import centring, progress
from svmnum.numeric.compiled import compiled, prefetch
from svmnum.solvers.box.ramps import total
from svmnum.solvers.box.rows import Rows
from svmnum.solvers.box.task import Iterate, Task

_PENALTY = 0.005  # on Σ α y at first, beside a row's squared length
_PLAIN_SWEEPS = 60  # before the first leap; easy problems need no more, and leaps would only disturb them
# Before and after the first leap: how far each coordinate's maximum is overshot, which speeds up the slow directions,
# and by what factor the miss falls before resting rows are looked at again.
_PLAIN, _LEAPING = (1.4, 1000), (1.2, 100)
_SLICE = 3e7  # entries of X that are visited between two chances for Ctrl-C, about 0.1 s


def iterates(task: Task[Rows], accuracy: float, passes: float) -> Iterator[tuple[Iterate, float]]:
    """Iterates with a miss of 0, each time that is within an ever tighter `accuracy`; and the last with its own."""
    rows, X, n = task.rows, task.rows.X, task.size
    assert isinstance(X, sparse.csr_array)
    multipliers, squares = task.origin().multipliers, centring.row_squares(X)
    # All that a visit needs lies side by side. The last three are a multiplier, and it before and after its last leap.
    entries = task.ramps.knot, task.lower, task.upper, task.give, squares, multipliers, multipliers, multipliers
    table = np.stack(np.broadcast_arrays(*entries), axis=-1)
    model, lightest = (
        rows.combination(total(multipliers)),
        _PENALTY * squares.mean() * rows.has_intercept + np.finfo(float).tiny,
    )
    state, order = np.array([model[-1], lightest, 0, n, np.inf, np.inf, 0, 0, 0]), np.arange(n)
    model[-1] = 0
    # Unsigned indices spare every access a test for a negative one.
    data = X.data, X.indices.view(f"u{X.indices.itemsize}"), X.indptr.astype(np.uint64), rows.y, table
    visits = int(min(_SLICE / X.nnz, passes / 4) * n) + 1
    while passes > 0 and accuracy > 0:
        before = state[-1]
        reached = compiled(_ascend, reorder=True)(*data, model, order, state, lightest, accuracy, visits)
        passes -= (state[-1] - before) / n
        progress.step(state[4])
        if reached or passes <= 0:
            model[-1] *= rows.has_intercept
            point = task.at(model.copy(), table[:, :, 5].copy())
            yield point, 0.0 if reached else float(task.violation(point).max())
            accuracy = accuracy / 100 if accuracy > 1e-12 else 0


def _ascend(
    data: np.ndarray,
    indices: np.ndarray,
    starts: np.ndarray,
    y: np.ndarray,
    table: np.ndarray,
    model: np.ndarray,
    order: np.ndarray,
    state: np.ndarray,
    lightest: float,
    accuracy: float,
    visits: int,
) -> bool:
    """Go on from `state` for about this many visits to a row; say if all margins then agree with α to `accuracy`."""
    balance, penalty, before, _, clear, checked, sweeps, leaps, spent = state
    n, active, random, limit, reached = len(y), int(state[3]), np.uint64(spent + 1), spent + visits, False
    while spent < limit and not reached:
        spent, sweeps = spent + active + 100, sweeps + 1
        relaxation, recheck = _PLAIN if sweeps <= _PLAIN_SWEEPS else _LEAPING
        for position in range(active - 1, 0, -1):
            random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = ((random >> np.uint64(32)) * np.uint64(position + 1)) >> np.uint64(32)
            order[position], order[other] = order[other], order[position]
        everyone, worst, kept = active == n, 0.0, 0
        for position in range(active):
            row, soon, later = order[position], order[min(position + 4, n - 1)], order[min(position + 10, n - 1)]
            # Rows come in random order, so the processor cannot foresee them, and would mostly wait for memory.
            prefetch(starts, later)
            prefetch(y, soon)
            prefetch(table, 8 * soon)
            prefetch(table, 8 * soon + 7)
            for place in range(starts[soon], starts[soon + 1] + np.uint64(7), np.uint64(8)):
                prefetch(data, place)
                prefetch(indices, place)
            score = model[-1] + penalty * balance
            for place in range(starts[row], starts[row + 1]):
                score += data[place] * model[indices[place]]
            margin, moved, idle = y[row] * score, 0.0, True
            for ramp in range(len(table)):
                knot, lower, upper, give, square, multiplier, _, _ = table[ramp, row]
                slope = knot - margin - moved * (square + penalty) - give * multiplier
                if (multiplier <= lower and slope <= 0) or (multiplier >= upper and slope >= 0):
                    idle, table[ramp, row, 6] = idle and abs(slope) > clear, multiplier
                    continue
                idle, worst = False, max(worst, abs(slope))
                table[ramp, row, 5] = min(
                    max(multiplier + relaxation * slope / (square + penalty + give), lower), upper
                )
                moved += table[ramp, row, 5] - multiplier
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
            checked, reached = worst, worst <= accuracy
        elif worst <= max(accuracy, checked / recheck) or not kept:
            active = n
        if sweeps > _PLAIN_SWEEPS and sweeps % 2 == 0 and not reached:
            agreement = 0.0
            for row in order[:kept]:
                for ramp in range(len(table)):
                    multiplier, took_off, landed = table[ramp, row, 5], table[ramp, row, 6], table[ramp, row, 7]
                    agreement += (multiplier - landed) * (multiplier - took_off)
            leaps = leaps + 1 if agreement > 0 else 0  # sweeps that undo a leap show that it went too far
            momentum, spent = max(leaps - 1, 0) / (leaps + 2), spent + kept // 2
            for row in order[:kept]:
                moved = 0.0
                for ramp in range(len(table)):
                    _, lower, upper, _, _, multiplier, took_off, _ = table[ramp, row]
                    landed = min(max(multiplier + momentum * (multiplier - took_off), lower), upper)
                    table[ramp, row, 5], table[ramp, row, 6], table[ramp, row, 7] = landed, multiplier, landed
                    moved += (landed - multiplier) * y[row]
                if moved:
                    balance += moved
                    for place in range(starts[row], starts[row + 1]):
                        model[indices[place]] += moved * data[place]
    state[:] = np.array([balance, penalty, before, float(active), clear, checked, sweeps, leaps, spent])
    return reached
