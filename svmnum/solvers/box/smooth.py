"""Losses that no QP expresses, such as the log loss: Newton's method on the risk itself."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from derivations.language.terms import Cases
from svmnum.numeric import progress, threads
from svmnum.numeric.formulas import values
from svmnum.solvers.box import intercept
from svmnum.solvers.box.hessian import factorise, is_iterative
from svmnum.solvers.box.newton import line_minimum
from svmnum.solvers.box.rows import Rows
from svmnum.solvers.box.search import ACCURATE, EXACT, is_accurate
from svmnum.solvers.box.task import Proposal, SmoothTask

_STEPS = 150
_SHORT = 1e-7  # a change of the margins whose square is lost in rounding
_ROUGH = 3e-3  # the accuracy of an iterative step; and one that is shorter than this leaves an error of its square
_WEIGHTLESS = 1e-200  # a stiffness whose root would underflow in the Hessian
_WIDTHS = (1, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6, 1e-6, 1e-7, 1e-8, 1e-5, 1e-5)  # of a kink, as it is sharpened


class Response(NamedTuple):
    """For each row α, how fast α falls as the margin grows, and a margin m at which α is -cost × L'(m)."""

    alpha: np.ndarray
    stiffness: np.ndarray
    touching: np.ndarray

    @property
    def band(self) -> np.ndarray:
        return np.flatnonzero((self.stiffness > _WEIGHTLESS) & (self.stiffness < np.inf))


def responder(task: SmoothTask[Any]) -> Callable[[np.ndarray], Response]:
    """From the margins to the response."""
    loss = task.loss

    def respond(margins: np.ndarray) -> Response:
        curvature = np.fmax(values(loss.curvature, False, m=margins), 0)  # it only steers the search, so NaN may be 0
        return Response(-task.cost * values(loss.subgradient, m=margins), task.cost * curvature, margins)

    return respond


def proposals(task: SmoothTask[Rows], rough: bool = False) -> Iterator[Proposal]:
    """Ever better ones; if `rough`, just one, by conjugate gradients."""
    rows, loss, plain = task.rows, task.loss, responder(task)

    def proposal() -> Proposal:
        moves = intercept.moves_along(task, response.touching)
        return intercept.centred(Proposal(model, response.alpha[None], touching=response.touching), *moves)

    with threads.suited_to(0 if rough else rows.work):  # conjugate gradients take only products of two vectors
        model, response, converged = _newton(rows, plain, np.zeros(rows.width + 1), 30 if rough else _STEPS, rough)
    first, band = proposal(), response.band
    if converged and not rough:
        if is_accurate(rows, model, response.alpha, None) or is_accurate(
            rows, model, response.alpha, factorise(rows, band, response.stiffness[band], is_iterative(rows))
        ):
            yield first
        for _ in range(2):  # a step that leaves the margins as they are ends the search, but may need refining itself
            model, response, _ = _newton(rows.carefully(), plain, model, 5)
        yield proposal()
    elif not rough and isinstance(loss.subgradient, Cases):
        # Newton's method stalls at a kink. The method of multipliers rounds it off.
        response = response._replace(alpha=np.zeros(len(rows.y)))
        for count, width in enumerate(_WIDTHS):
            model, response, _ = _newton(rows, _rounded(task, response.alpha, task.cost / width), model, 30)
            if 2 * count >= len(_WIDTHS):
                yield proposal()
    yield first


def _newton(
    rows: Rows, respond: Callable[[np.ndarray], Response], model: np.ndarray, steps: int, rough: bool = False
) -> tuple[np.ndarray, Response, bool]:
    """The model that is reached, the response there, and whether the steps had shrunk to rounding error."""
    margins = rows.margins(model)
    response, last = respond(margins), np.inf
    for _ in range(steps):
        gradient, band = rows.gradient(model, response.alpha), response.band
        stiffness = np.bincount(band, response.stiffness[band], len(margins))
        if rough and len(band):
            direction = factorise(rows, band, stiffness[band], True, _ROUGH).solve(-gradient)
        elif len(band):
            direction = factorise(rows, band, stiffness[band], is_iterative(rows)).solve(-gradient)
        else:
            direction = np.append(-gradient[:-1], -np.sign(gradient[-1]) * (1 + abs(model[-1])))
        change = rows.margins(direction)
        size = float(np.abs(change).max())
        progress.step(size)
        if len(band) and (size < (_ROUGH / 3 if rough else 10 * EXACT) or last / 4 < size < _SHORT):
            # So short a step is best taken in α as well: α from rounded margins would be noisier than the step.
            return model + direction, Response(response.alpha - stiffness * change, stiffness, margins + change), True
        square, slope = direction[:-1] @ direction[:-1], float(gradient @ direction)
        length, response = line_search(respond, response, margins, square, change, slope)
        if not length * size > EXACT:
            break
        model, margins, last = model + length * direction, margins + length * change, size
    return model, response, False


def line_search(
    respond: Callable[[np.ndarray], Response],
    start: Response,
    margins: np.ndarray,
    square: float,
    change: np.ndarray,
    slope: float,
) -> tuple[float, Response]:
    """How far to go along a step that has this squared length and changes the margins so, and the response there."""
    # From a flat stretch of the loss Newton's step is absurdly long.
    longest = min(1.0, 100 * (1 + np.abs(margins).max()) / (np.abs(change).max() or 1))
    at = lru_cache(maxsize=1)(lambda part: respond(margins + part * longest * change))

    def slope_and_curvature(part: float) -> tuple[float, float]:
        rise = slope + part * longest * square - (at(part).alpha - start.alpha) @ change
        return rise, longest * (square + at(part).stiffness @ change**2)

    part = line_minimum(slope_and_curvature, slope)
    return part * longest, at(part)


def _rounded(task: SmoothTask[Rows], alpha: np.ndarray, stiffness: np.ndarray) -> Callable[[np.ndarray], Response]:
    """The response of the loss's Moreau envelope about α: where α + stiffness × (m' - m) is -cost × L'(m')."""
    loss = task.loss

    def pull(margins: np.ndarray) -> np.ndarray:
        return -task.cost * values(loss.subgradient, m=margins)

    def respond(margins: np.ndarray) -> Response:
        start = margins - alpha / stiffness
        low, high = np.sort([start, start + pull(start) / stiffness], axis=0)
        for _ in range(60):
            middle = (low + high) / 2
            beyond = stiffness * (middle - start) > pull(middle)
            low, high = np.where(beyond, low, middle), np.where(beyond, middle, high)
        least, greatest, curvature = pull(high), pull(low), np.nan_to_num(values(loss.curvature, False, m=low))
        own = np.where(greatest - least > ACCURATE * task.cost, np.inf, task.cost * curvature)
        return Response(np.clip(stiffness * (low - start), least, greatest), 1 / (1 / own + 1 / stiffness), low)

    return respond
