"""Which attempts are made at an optimum, from a quick one to all that may help."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import numpy as np

from svmnum.errors import SvmError
from svmnum.qp.structure import Structure, accurate_sum
from svmnum.solvers.general import rays
from svmnum.solvers.general.attempt import SolverAttempt
from svmnum.solvers.general.kkt import KKT
from svmnum.solvers.general.quality import NO_ANSWER, SPARE_DIGIT, Figures, Point
from svmnum.solvers.general.zoom import zoomed

_SPARES = (None, 100, 1000)  # a quick attempt, then two for ill-conditioned problems, as in `KKT.factor`
# Stubborn or not, and the settings of the `KKT` system.
_ROUNDS: list[tuple[bool, dict[str, float]]] = [
    (False, {}),
    (False, {"damping": 1e-9}),
    (True, {}),
    (True, {"tilt": 1.0}),
    (True, {"tilt": 1e-8}),
]
_NARROW = 200  # the widest core for which the rounds with a tilt are quick
_CLEARLY_SOLVED = 1e-6  # an error below which nothing is taken for a ray
_PINNED = 1e-9  # gap over the quadratic term: about the square of the relative error in θ
_VANISHED = 1e-26  # a quadratic term, over what the gap is relative to, that is only the square of rounding
_ZOOMS, _STEPS = 6, (1e-6, 1e-3, 1.0)  # how often the scale is made finer, and by what factors to try


def best_point(qp: Structure, kkt: KKT, tol: float) -> tuple[Point, Figures]:
    """The best point of all, or else a `RayFound`."""
    attempts: list[SolverAttempt] = []
    for stubborn, settings in (each for each in _ROUNDS if kkt.width <= _NARROW or "tilt" not in each[1]):
        for attempt in _attempts(qp, KKT(qp, **settings) if settings else kkt, tol, stubborn):
            if (ray := _suspected_ray(attempt)) is not None:
                rays.refute(qp, ray)
            attempts.append(attempt)
        if attempts and _best(attempts).figures.error <= SPARE_DIGIT * tol:
            break
    best, enough = _best(attempts), SPARE_DIGIT * tol
    point, figures = best.best, best.figures
    finer = _refinements(best)
    while figures.sure_error > enough or is_loose(qp, point, figures):
        if (found := next(finer, None)) is None:
            break
        if found[1].sure_error <= max(figures.sure_error, enough):
            point, figures = found
    return point, figures._replace(gap=max(figures.gap, figures.unseen))


def is_loose(qp: Structure, point: Point, figures: Figures) -> bool:
    """Whether the quadratic term, which alone settles some variables, is too small a part for the gap to pin it."""
    square = point.x @ (qp.P @ point.x)
    if square and square < figures.distance / _PINNED:  # so small that it may be all rounding, of either sign
        square = point.x @ accurate_sum(np.zeros_like(point.x), (qp.P, point.x))
    return bool(_VANISHED * figures.unit < square < figures.distance / _PINNED)


def _refinements(first: SolverAttempt) -> Iterator[tuple[Point, Figures]]:
    """Points from ever finer views of the QP, with their figures; what a finer view has ruled out is not `unseen`."""
    last, origin = first, Point(*map(np.zeros_like, first.best))
    for _ in range(_ZOOMS if first.figures.error < 1 else 0):
        for step, of_slacks in product(_STEPS, (True, False)):
            zoom = zoomed(last.qp, last.best, step, of_slacks)
            attempts = list(_attempts(zoom.qp, first.kkt, first.tol)) if of_slacks or step < 1 else []
            if attempts and (finer := _best(attempts)).figures.error < NO_ANSWER and zoom.holds(finer.best):
                break
        else:
            return
        last, origin, inner = finer, origin.plus(zoom.origin), finer.figures
        point = first.bounds.clip(origin.plus(last.best))
        figures = first.judge(point)
        unseen = (inner.distance + inner.unseen * inner.unit) / figures.unit
        yield point, figures._replace(distance=inner.distance, unseen=min(unseen, figures.unseen))


def _attempts(qp: Structure, kkt: KKT, tol: float, stubborn: bool = False) -> Iterator[SolverAttempt]:
    for spare in _SPARES:
        try:
            attempt = SolverAttempt(qp, kkt, tol, spare, stubborn)
        except ArithmeticError:
            continue
        attempt.run()
        if _suspected_ray(attempt) is None:
            attempt.polish()
        yield attempt
        if attempt.figures.error <= SPARE_DIGIT * tol or (spare or 0) >= max(kkt.sizes):
            return


def _best(attempts: list[SolverAttempt]) -> SolverAttempt:
    if not attempts:
        raise SvmError("the numbers in this QP are too large or too small for float64; scale the data")
    return min(attempts, key=lambda attempt: attempt.figures.error)


def _suspected_ray(attempt: SolverAttempt) -> Point | np.ndarray | None:
    if attempt.figures.error < max(_CLEARLY_SOLVED, attempt.tol):
        return None
    return attempt.infeasible_by() or attempt.unbounded_along()
