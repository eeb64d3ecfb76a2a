"""A smooth loss under a kernel, without the n × n matrix: Newton's method on β, with steps by conjugate gradients.

At the optimum β = α y. With S² the rows' stiffness, a step is what β lacks of that plus S v, where I + S K S gives v.
A few hundred rows span most of K, which makes a good preconditioner.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from scipy import linalg

from svmnum.numeric import progress, semidefinite
from svmnum.solvers.box import smooth
from svmnum.solvers.box.ramps import total
from svmnum.solvers.box.rows import KernelRows
from svmnum.solvers.box.task import Iterate, Proposal, SmoothTask, Task

LEAST_ROWS = 2000  # with fewer, it is as quick to factorise the matrix
_STEPS = 100
_PATIENCE = 0.2  # products with K for each row, which take as long as Newton's method with the whole matrix
_SPANNING, _ENTRIES = 600, 15 * 10**6  # rows that the preconditioner rests on, unless it would hold more numbers
_ROUGH, _FINE = 0.1, 1e-3  # the accuracy of a step far from the optimum, and near it
_SHORT = 1e-5  # a change of the margins that leaves an error of its square, or of `_FINE` times itself


def proposals(task: SmoothTask[KernelRows]) -> Iterator[Proposal]:
    """Ever better ones."""
    n = len(task.rows.y)
    for model, margins in _newton(task.rows, smooth.responder(task), np.zeros(n + 1), np.zeros(n)):
        yield Proposal(model, (model[:-1] * task.rows.y)[None], touching=margins)


def suits(task: Task[KernelRows]) -> bool:
    """Whether the ramps have no kink, and there is at most a plain intercept."""
    is_smooth = bool(((task.give > 0) | (task.lower == task.upper)).all())
    return is_smooth and task.split is None and not task.rows.total


def iterates(task: Task[KernelRows], start: Iterate) -> Iterator[Iterate]:
    """Ever better ones, for ramps that it `suits`."""

    def at(margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        best = task.ramps.best(task.ramps.knot - margins)
        return best, np.where((best > task.lower) & (best < task.upper), 1 / task.give, 0)

    def respond(margins: np.ndarray) -> smooth.Response:
        best, stiffness = at(margins)
        return smooth.Response(total(best), total(stiffness), margins)

    for model, margins in _newton(task.rows, respond, start.model, start.margins):
        best, stiffness = at(margins)
        lack = (model[:-1] * task.rows.y - total(best)) / total(stiffness)  # α from the margins is the noisier
        yield Iterate(model, margins, best + np.where(stiffness > 0, stiffness * lack, 0))


def _newton(
    rows: KernelRows, respond: Callable[[np.ndarray], smooth.Response], model: np.ndarray, margins: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each model that a short step has reached and the last one, with their margins."""
    points, size, calm = _nearly(rows), 1.0, 0
    response, products = respond(margins), iter(range(int(_PATIENCE * len(margins)) + _STEPS))
    for _ in range(_STEPS):
        lack = response.alpha * rows.y - model[:-1]
        excess = float(response.alpha @ rows.y) * rows.has_intercept
        step, scores = _step(rows, points, response.stiffness, lack, excess, np.clip(size, _FINE, _ROUGH), products)
        change = rows.y * (scores + step[-1])
        progress.step(size := float(np.abs(change).max()))
        if not size < np.inf or calm > 2 or next(products, None) is None:
            break
        if size < _SHORT:
            model, margins, calm = model + step, margins + change, calm + 1
            response = respond(margins)
            yield model, margins
            continue
        slope, square = -lack @ scores - excess * step[-1], step[:-1] @ scores
        length, response = smooth.line_search(respond, response, margins, square, change, slope)
        model, margins, calm = model + length * step, margins + length * change, calm + (not length)
    yield model, margins


def _nearly(rows: KernelRows) -> np.ndarray:
    """Points with about the kernel's inner products: the rows' projections on the span of a sample."""
    n = len(rows.y)
    some = np.random.default_rng(0).permutation(n)[: np.clip(_ENTRIES // n, _SPANNING // 6, _SPANNING)]
    points, spanning = semidefinite.points_with(rows.gram.block(some, some))
    if len(some) == n or not len(spanning):
        return points[np.argsort(some)] if len(spanning) else np.zeros((n, 1))
    across = rows.gram.block(np.arange(n), some[spanning]).T
    return linalg.solve_triangular(points[spanning], across, lower=True, overwrite_b=True, check_finite=False).T


def _step(
    rows: KernelRows,
    points: np.ndarray,
    stiffness: np.ndarray,
    lack: np.ndarray,
    excess: float,
    accuracy: float,
    products: Iterator[int],
) -> tuple[np.ndarray, np.ndarray]:
    """Newton's step in β and θ₀, and its scores. It keeps Σ β at 0, where Σ α y is `excess`."""
    roots, shares = np.sqrt(stiffness), stiffness / stiffness.sum() * rows.has_intercept
    step = lack - excess * shares
    scores, solve = rows.scores(step), _preconditioner(points, roots, shares)
    residual = roots * (shares @ scores - scores)
    direction, size = np.zeros(len(step)), np.inf
    for _ in products:
        # The residual bounds the step's error, in the norm that the Hessian gives.
        if not residual @ residual > accuracy**2 * (abs(step @ scores) + stiffness @ (scores - shares @ scores) ** 2):
            break
        scaled, before = solve(residual), size
        size = residual @ scaled
        direction = scaled + size / before * direction
        move = roots * direction
        move -= shares * move.sum()
        moved = rows.scores(move)
        image = direction + roots * (moved - shares @ moved)
        if not (length := size / (direction @ image)) > 0:
            break
        step, scores, residual = step + length * move, scores + length * moved, residual - length * image
    return np.append(step, excess / stiffness.sum() - shares @ scores), scores


def _preconditioner(points: np.ndarray, roots: np.ndarray, shares: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The inverse of I + Z Z' by Woodbury's identity, for Z the centred points times the roots."""
    Z = points - shares @ points
    Z *= roots[:, None]
    values, vectors = np.linalg.eigh(np.nan_to_num(Z.T @ Z))
    return lambda right: right - Z @ (vectors @ ((right @ Z) @ vectors / (1 + np.abs(values))))
