"""From the shape of the data to the solvers, the cheapest first. Each hands on what it reached to the next.

| data                                            | solver                                                    |
| ----------------------------------------------- | --------------------------------------------------------- |
| a kernel                                        | `kernel`: working sets, each by `pairs`                   |
| large and sparse                                | `coordinate`, for about as long as `interior` would take  |
| few rows, or about as many columns; one kink    | `pairs` on the Gram matrix, likewise                      |
| any other, and whatever those leave             | `search`: Newton's method, then `interior` on a working set |
| a loss that gives no QP                         | `smooth`, by conjugate gradients first if large and sparse |
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import linalg, sparse

from derivations.transforms.loss import Loss
from svmnum.errors import DataError
from svmnum.numeric import memory, semidefinite, threads
from svmnum.numeric.accurate import EPS
from svmnum.numeric.inputs import dense
from svmnum.numeric.kernels import Kernel
from svmnum.solvers.box import coordinate, intercept, kernel, pairs, search, smooth
from svmnum.solvers.box.hessian import is_iterative
from svmnum.solvers.box.ramps import ramps_of
from svmnum.solvers.box.rows import AnyRows, KernelRows, Rows
from svmnum.solvers.box.task import Iterate, Proposal, Task

_LARGE = 200  # rows and columns, beyond which a pass over sparse data costs far less than a Newton step
_SQUARE = 2.2  # rows a column, up to which few multipliers reach a bound and pairs converge quickly
_FEW_ROWS = 300  # for which pairs take no longer than the other solvers' fixed costs
_GRAM_ROWS = 3000  # sparse data with more rows never gets a dense Gram matrix
_LEAST_PIVOT = 1e-5  # beside the longest row's square; the Gram matrix then leaves about 11 digits
_SEPARATING_WIDTH = 100  # with more columns, a few Newton rounds cost less than comparing the hulls
_HIGHEST_COST = 1e100  # times a squared length; beyond it the model no longer changes, and squares would overflow
_SETTLED = 1e-5  # margins that miss by this fraction of the scores' spread pin θ about as well
_ON_BOUND = 1e-12  # a multiplier's distance from a bound, beside the greatest multiplier, that is only rounding


def proposals(rows: AnyRows, loss: Loss | None, tol: float) -> Iterator[Proposal]:
    """Ever better ones; stop asking once the gap is closed."""
    if isinstance(rows, Rows) and not rows.is_sparse:
        n, p = rows.X.shape
        memory.require(100 * min(n, p) ** 2, f"a fit of {n:,} × {p:,} values", "use fewer, or a sparse matrix")
    elif isinstance(rows, Rows) and 0 < 4 * len(filled := np.flatnonzero(rows.lengths)) < 3 * rows.width:
        # Hashed features and rare words leave many columns empty, and those have θ = 0.
        X, places = sparse.csr_array(rows.X), np.append(filled, rows.width)
        numbers = (np.cumsum(rows.lengths > 0) - 1).clip(0).astype(X.indices.dtype)
        X = sparse.csr_array((X.data, numbers[X.indices], X.indptr), (X.shape[0], len(filled)))
        narrow = Rows(X, rows.y, rows.cost, rows.lengths[filled], rows.pull[places], rows.shift[filled])
        yield from (each._replace(model=np.bincount(places, each.model)) for each in proposals(narrow, loss, tol))
        return
    if loss is None or loss.pieces:
        yield from _under_ramps(Task(rows, ramps_of(loss)), tol)
        return
    assert isinstance(rows, Rows)
    if rows.is_sparse and min(rows.X.shape) > _LARGE / 2:
        yield from smooth.proposals(rows, loss, rough=True)
    inside, lift = _in_the_span(rows)
    yield from (each._replace(model=lift(each.model)) for each in smooth.proposals(inside, loss))


def _linear(task: Task[Rows], tol: float) -> Iterator[Iterate]:
    rows, (n, p), start, miss = task.rows, task.rows.X.shape, None, np.inf
    if rows.is_sparse and min(n, p) > _LARGE:
        passes = np.clip(min(n, p) ** 3 / 8 / (rows.X.size + 10 * n), 150, 3000)
        for start, miss in coordinate.iterates(task, min(tol, 1e-8), passes):
            if not miss:
                yield start
    elif task.ramps.is_kink and n <= max(_FEW_ROWS, _SQUARE * p):
        K, wanted = Kernel("linear").matrix(rows.X, rows.X), rows.y * task.ramps.knot[0]
        beta, miss = pairs.ascend(K, np.zeros(n), wanted, *pairs.bounds(task), search.EXACT, p)
        start, noise = search.start_from(task, beta), EPS * K.diagonal().max() * np.abs(beta).sum()
        del K
        if not miss and noise <= search.ACCURATE / 10 * min(np.ptp(start.margins * rows.y), 1):
            yield start
    if task.ramps.loss is None:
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
        return Rows.of(triangle.T.copy(), rows.y, rows.cost), lambda model: np.append(basis @ model[:-1], model[-1])

    def lift(model: np.ndarray) -> np.ndarray:
        weights = linalg.solve_triangular(points[spanning], model[:-1], lower=True, trans="T", check_finite=False)
        return np.append(np.bincount(spanning, weights, n) @ X, model[-1])

    return Rows.of(points, rows.y, rows.cost), lift


def _under_ramps(task: Task[Any], tol: float) -> Iterator[Proposal]:
    rows, ramps = task.rows, task.ramps
    totals = np.array([rows.cost @ (rows.y < 0), rows.cost @ (rows.y > 0)])
    if (ramps.lower.sum() * totals).max() > (ramps.upper.sum() * totals).min():
        raise DataError("with this loss and these class sizes the objective falls without end as θ₀ grows in size")
    if ((ramps.knot <= 0) | (ramps.upper == 0)).all() and ((ramps.knot >= 0) | (ramps.lower == 0)).all():
        yield _proposal(task, task.origin())  # the loss is least at m = 0; any noise would be large beside 0
    # At a tiny C, θ₀ puts the heavier class on its kink, and the scores vanish beside it. So measure θ₀ from there, and
    # magnify knots and costs alike, which magnifies θ and α and changes nothing else.
    squares, zoom, anchor = rows.row_squares(np.arange(0, task.size, task.size // 64 + 1)), 1.0, 0.0
    typical = np.sort(squares)[(len(squares) - 1 + np.count_nonzero(squares == 0)) // 2]
    if ramps.is_kink and 0 < (score := (ramps.upper - ramps.lower).item() * totals.min() * typical) < search.NEAR:
        zoom = 2.0 ** min(int(-np.log2(10 * score)), 960)
        anchor = ramps.knot.item() * (1 if totals[1] >= totals[0] else -1)
        ramps = replace(ramps, knot=(ramps.knot - anchor * rows.y) * zoom)
    longest = (rows.gram if isinstance(rows, KernelRows) else rows).lengths.max() ** 2 or 1
    if ramps.loss is not None and (zoom > 1 or task.cost.max() * longest > _HIGHEST_COST):
        task = Task(replace(rows, cost=np.minimum(rows.cost * zoom, _HIGHEST_COST / longest)), ramps)
    for point in kernel.iterates(task, tol) if isinstance(rows, KernelRows) else _linear(task, tol):
        for tidy in _tidied(task, point):
            model, alpha, (low, high), unsettled, _ = _proposal(task, tidy)
            model = np.append(model[:-1] / zoom, model[-1] / zoom + anchor)
            yield Proposal(model, alpha / zoom, (low / zoom, high / zoom), unsettled)


def _tidied(task: Task[Any], point: Iterate) -> Iterator[Iterate]:
    """First with each value exact that rounding alone keeps from being so, and then as it came."""
    rows, multipliers = task.rows, point.multipliers
    if isinstance(rows, Rows) and rows.lengths @ np.abs(point.model[:-1]) <= 100 * search.EXACT * task.size**0.5:
        zero = task.at(np.append(np.zeros(rows.width), point.model[-1]), multipliers)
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
    moves = intercept.moves_between_ramps(task, point)
    proposal = intercept.centred(Proposal(point.model, point.alpha), *moves)
    margins = point.margins + task.rows.y * (proposal.model[-1] - point.model[-1])
    some = (point.margins * task.rows.y)[:: task.size // 200 + 1]
    some = np.sort(some)
    spread, noise = some[-1 - len(some) // 8] - some[len(some) // 8], np.min(task.rows.margin_noise(point.model))
    sizes = np.abs(margins) + np.abs(task.ramps.knot).max(axis=0)
    miss = task.violation(point._replace(margins=margins)) > _SETTLED * (spread + search.ACCURATE * sizes)
    return proposal._replace(unsettled=bool(spread > 100 * noise and miss.any()))
