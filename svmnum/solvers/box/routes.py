"""From the shape of the data to the solvers, the cheapest first. Each hands on what it reached to the next.

| data                                  | solver                                                      |
| ------------------------------------- | ----------------------------------------------------------- |
| a kernel                              | `kernel`: working sets by `pairs`, or else `smooth_kernel`  |
| few rows                              | `small`, with a kernel or without                           |
| large and sparse                      | `coordinate`, for about as long as `interior` would take    |
| about as many columns as rows         | `pairs` on the Gram matrix, likewise                        |
| any other, and whatever those leave   | `search`: Newton's method, then `interior` on a working set |
| two intercepts                        | `two_levels`, which calls `search` two or three times       |
| a smooth cost                         | `smooth`, by conjugate gradients first if large and sparse  |
| a smooth cost and a kernel            | `smooth_kernel`                                             |
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import linalg, sparse

from svmnum.numeric import memory, semidefinite, threads
from svmnum.numeric.accurate import EPS
from svmnum.numeric.inputs import dense
from svmnum.numeric.kernels import Kernel
from svmnum.solvers.box import (
    coordinate,
    intercept,
    kernel,
    pairs,
    search,
    small,
    smooth,
    smooth_kernel,
    two_levels,
    units,
)
from svmnum.solvers.box.gram import Listed
from svmnum.solvers.box.hessian import is_iterative
from svmnum.solvers.box.rows import KernelRows, Rows
from svmnum.solvers.box.task import AnyTask, Iterate, Proposal, SmoothTask, Task

_LARGE = 200  # rows and columns, beyond which a pass over sparse data costs far less than a Newton step
_SQUARE = 2.2  # rows a column, up to which few multipliers reach a bound and pairs converge quickly
_FEW_ROWS = 200  # for which the Gram matrix takes no longer than the other solvers' fixed costs
_GRAM_ROWS = 3000  # sparse data with more rows never gets a dense Gram matrix
_LEAST_PIVOT = 1e-5  # beside the longest row's square; the Gram matrix then leaves about 11 digits
_SEPARATING_WIDTH = 100  # with more columns, a few Newton rounds cost less than comparing the hulls
_SETTLED = 1e-5  # margins that miss by this fraction of the scores' spread pin θ about as well
_ON_BOUND = 1e-12  # a multiplier's distance from a bound, beside the greatest multiplier, that is only rounding


def proposals(task: AnyTask, tol: float) -> Iterator[Proposal]:
    """Ever better ones; stop asking once the gap is closed."""
    rows = task.rows
    if isinstance(rows, Rows) and not rows.is_sparse:
        n, p = rows.X.shape
        memory.require(100 * min(n, p) ** 2, f"a fit of {n:,} × {p:,} values", "use fewer, or a sparse matrix")
    elif isinstance(rows, Rows) and 0 < 4 * len(filled := np.flatnonzero(rows.lengths)) < 3 * rows.width:
        # Hashed features and rare words leave many columns empty, and those have θ = 0.
        X, places = sparse.csr_array(rows.X), np.append(filled, rows.width)
        numbers = (np.cumsum(rows.lengths > 0) - 1).clip(0).astype(X.indices.dtype)
        X = sparse.csr_array((X.data, numbers[X.indices], X.indptr), (X.shape[0], len(filled)))
        narrow = replace(rows, X=X, lengths=rows.lengths[filled], pull=rows.pull[places], shift=rows.shift[filled])
        for each in proposals(replace(task, rows=narrow), tol):
            yield each._replace(model=np.bincount(places, each.model))
        return
    if not isinstance(task, SmoothTask):
        yield from _under_ramps(task, tol)
        return
    if isinstance(rows, KernelRows):
        yield from smooth_kernel.proposals(task)
        return
    if task.rows.is_sparse and min(task.rows.X.shape) > _LARGE / 2:
        yield from smooth.proposals(task, rough=True)
    inside, lift = _in_the_span(task.rows)
    yield from (each._replace(model=lift(each.model)) for each in smooth.proposals(replace(task, rows=inside)))


def _linear(task: Task[Rows], tol: float) -> Iterator[Iterate]:
    rows, (n, p), start, miss = task.rows, task.rows.X.shape, None, np.inf
    if task.split is not None:
        inside, lift = _in_the_span(rows)
        yield from (each._replace(model=lift(each.model)) for each in two_levels.iterates(replace(task, rows=inside)))
        return
    if rows.is_sparse and min(n, p) > _LARGE:
        passes = np.clip(min(n, p) ** 3 / 8 / (rows.X.size + 10 * n), 150, 3000)
        for start, miss in coordinate.iterates(task, min(tol, 1e-8), passes):
            if not miss:
                yield start
    elif not task.ramps.curved and n * len(task.lower) <= max(_FEW_ROWS, _SQUARE * p):
        start, miss, noise = _on_the_gram_matrix(task)
        if not miss and noise <= search.ACCURATE / 10 * min(np.ptp(start.margins * rows.y), 1):
            yield start
    if task.ramps.is_hard:
        start = search.try_to_separate(task) if start is None and _SEPARATING_WIDTH < p <= n else start
        if start is None or not start.margins.min() > rows.margin_noise(start.model):
            search.require_separable(rows, None if start is None else start.alpha)
    inside, lift = _in_the_span(rows)
    near = start
    if inside is not rows:
        found = next(search.iterates(Task(inside, task.ramps)))
        near, miss = task.at(lift(found.model), found.multipliers), 0
        start = near  # the change of basis has rounded the rows, which at a huge C can move θ
        if is_iterative(rows) or search.is_accurate(rows, near.model, near.alpha, None):
            yield near
    for point in search.iterates(task, near, miss):
        yield point
        yield search.mended(task, point)
    if start is not None:
        yield start


def _on_the_gram_matrix(task: Task[Rows]) -> tuple[Iterate, float, float]:
    """An iterate, its miss, and the rounding of its scores."""
    listed, X = Listed.of(task), task.rows.X
    K = Kernel("linear").matrix(X, X)
    K = K if len(listed.row) == task.size else K.take(listed.row, 0).take(listed.row, 1)
    beta = listed.start(listed.targets)
    if task.size <= small.MOST_ROWS:
        beta, miss = small.solve(K, beta, listed.targets - K @ beta, listed.limits, 1.2 * X.shape[1] < task.size)
    else:
        beta, miss = pairs.ascend(K, beta, listed.targets - K @ beta, listed.limits, search.EXACT, X.shape[1])
    return search.start_from(task, beta, listed), miss, EPS * K.diagonal().max() * np.abs(beta).sum()


def _in_the_span(rows: Rows) -> tuple[Rows, Callable[[np.ndarray], np.ndarray]]:
    """θ lies in the rows' span. If they are the fewer, the rows in a basis of it, and the way back for a model."""
    X, (n, p) = rows.X, rows.X.shape
    if p <= n or (rows.is_sparse and n > _GRAM_ROWS):
        return rows, lambda model: model
    points, spanning = semidefinite.points_with(Kernel("linear").matrix(X, X))
    pivots = points[spanning].diagonal() ** 2
    if not len(pivots) or not (rows.is_sparse or (len(pivots) == n and pivots.min() > _LEAST_PIVOT * pivots.max())):
        memory.require(24 * n * p, f"a basis for {n:,} × {p:,} values", "use fewer rows, or a sparse matrix")
        basis, triangle = threads.interruptibly(lambda: np.linalg.qr(dense(X).T), 4 * n * n * p)
        return Rows.of(triangle.T.copy(), rows.y, rows.total), lambda model: np.append(basis @ model[:-1], model[-1])

    def lift(model: np.ndarray) -> np.ndarray:
        weights = linalg.solve_triangular(points[spanning], model[:-1], lower=True, trans="T", check_finite=False)
        return np.append(np.bincount(spanning, weights, n) @ X, model[-1])

    return Rows.of(points, rows.y, rows.total), lift


def _under_ramps(task: Task[Any], tol: float) -> Iterator[Proposal]:
    if (rest := intercept.at_rest(task)) is not None:
        yield _proposal(task, rest)  # any noise would be large beside 0
    task, zoom, anchor = units.suited(task)
    for point in kernel.iterates(task, tol) if isinstance(task.rows, KernelRows) else _linear(task, tol):
        for tidy in _tidied(task, point):
            model, multipliers, (low, high), unsettled, _, spread = _proposal(task, tidy)
            model = np.append(model[:-1] / zoom, model[-1] / zoom + anchor)
            yield Proposal(model, multipliers / zoom, (low / zoom, high / zoom), unsettled, spread=spread / zoom)


def _tidied(task: Task[Any], point: Iterate) -> Iterator[Iterate]:
    """First with each value exact that rounding alone keeps from being so, and then as it came."""
    rows, multipliers = task.rows, point.multipliers
    if isinstance(rows, Rows) and rows.lengths @ np.abs(point.model[:-1]) <= 100 * search.EXACT * task.size**0.5:
        zero = task.at(np.append(np.zeros(rows.width), point.model[-1]), multipliers)._replace(spread=point.spread)
        zero = zero if task.ramps.curved else search.mended(task, zero)
        if (np.abs(rows.combination(zero.alpha)[:-1]) <= 100 * rows.combination_noise(zero.alpha)).all():
            point, multipliers = zero, zero.multipliers
    if rows.shift.any():  # the shift would magnify a coefficient that is only noise, and add it to θ₀
        theta, effects = np.abs(point.model[:-1]), rows.lengths * np.abs(point.model[:-1])
        faint = (theta <= search.EXACT * theta.max()) & (effects <= search.EXACT * effects.max())
        point = point._replace(model=np.where(np.append(faint, False), 0, point.model))
    reach = np.minimum(1e3 * _ON_BOUND * (task.upper - task.lower), _ON_BOUND * np.abs(multipliers).max())
    snapped = np.where(multipliers < task.lower + reach, task.lower, multipliers)
    snapped = np.where(multipliers > task.upper - reach, task.upper, snapped)
    if (snapped != multipliers).any():
        yield point._replace(multipliers=snapped)
    yield point


def _proposal(task: Task[Any], point: Iterate) -> Proposal:
    proposal = intercept.between_ramps(task, point)
    margins = point.margins + task.rows.y * (proposal.model[-1] - point.model[-1])
    some = np.sort((point.margins * task.rows.y)[:: task.size // 200 + 1])
    spread, noise = some[-1 - len(some) // 8] - some[len(some) // 8], np.min(task.rows.margin_noise(point.model))
    sizes = np.abs(margins) + np.abs(task.ramps.knot).max(axis=0)
    violation = task.violation(point._replace(margins=margins, spread=proposal.spread))
    miss = violation > _SETTLED * (spread + search.ACCURATE * sizes)
    return proposal._replace(unsettled=bool(spread > 100 * noise and miss.any()))
