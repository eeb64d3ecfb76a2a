"""A second intercept for the linear solvers, as the ν problems have.

It becomes a feature so large that its penalty hardly holds it back. Each solve starts where the last has left it, so
what remains of the penalty vanishes within two or three.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from svmnum.solvers.box import search
from svmnum.solvers.box.ramps import Ramps
from svmnum.solvers.box.rows import Rows
from svmnum.solvers.box.task import Iterate, Task

_LARGE = 1e3  # the feature, beside a typical row's length
_SOLVES = 8


def iterates(task: Task[Rows]) -> Iterator[Iterate]:
    """Each ramp gets a row of its own, since the second intercept may move two ramps of a row apart."""
    rows, ramps, split, count = task.rows, task.ramps, task.split, len(task.lower)
    assert split is not None
    tables = ramps.knot, ramps.lower, ramps.upper, ramps.give, split.side
    knot, lower, upper, give, side = (
        table if table.size == 1 else np.broadcast_to(table, (count, task.size)).reshape(1, -1) for table in tables
    )
    # Small multipliers have to move it by about 1 too, as where C is tiny beside the targets.
    length = max(np.linalg.norm(rows.lengths) / task.size**0.5, abs(split.total or 1) ** -0.5)
    size = 2.0 ** np.ceil(np.log2(_LARGE * length))
    if rows.is_sparse:
        X = sparse.hstack([sparse.vstack([rows.X] * count), size * side.T], format="csr")
    else:
        X = np.empty((count * task.size, rows.width + 1))
        X.reshape(count, task.size, -1)[:, :, :-1], X[:, -1] = rows.X, size * side[0]
    wider = Rows.of(X, np.tile(rows.y, count), -rows.pull[-1])
    wider.pull[-2] = -size * split.total
    part, spread, point = Task(wider, Ramps(knot, lower, upper, give)), 0.0, None
    for left in reversed(range(_SOLVES)):
        moved = Task(wider, replace(part.ramps, knot=knot - wider.y * side * spread))
        point = next(search.iterates(moved, point and moved.at(point.model, point.multipliers), 0.0))
        step, point.model[-2] = float(point.model[-2]), 0
        spread += size * step
        if not left or not abs(step) / size > search.EXACT / 10 * np.abs(point.multipliers).sum():
            model = np.delete(point.model, -2)
            yield Iterate(model, rows.margins(model), point.multipliers.reshape(count, -1), spread)
