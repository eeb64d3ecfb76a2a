"""The last step: solving the KKT equations with the active constraints as equalities, which makes zeros exact."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from svmnum.qp.structure import Structure
from svmnum.solvers.general.kkt import KKT
from svmnum.solvers.general.quality import Bounds, Point

_SPARE = 20  # as in `KKT.factor`
_EXTREME = 1e6  # the factor by which weights are pushed towards 0 for an active row, and away from it for another
_GUESSES, _STEPS = 3, 4  # at the active rows, and of refinement for each guess


def polished(qp: Structure, kkt: KKT, bounds: Bounds, near: Point, path: list[np.ndarray]) -> Iterator[Point]:
    """Points to try in turn. `path` holds slack over multiplier some way before `near`, just before it, and at it."""
    weights, guess = path[-1], path[-1] < path[-2]  # an active row's slack falls faster than its multiplier
    # Extreme weights converge at once. Milder ones keep the steps small where the optimum is not unique.
    for limits in (weights, path[0]) if len(weights) else (weights,):
        tight = np.maximum(weights / _EXTREME, limits.min(initial=np.inf))
        loose = np.minimum(_EXTREME * weights, limits.max(initial=0))
        active = guess
        for _ in range(_GUESSES):
            try:
                x, y, z = _onto(qp, kkt, near, active, np.where(active, tight, loose))
            except ArithmeticError:
                break
            yield bounds.clip(Point(x, y, np.maximum(z, 0)), active)
            corrected = np.where(active, z >= 0, qp.G @ x > qp.h)
            if (corrected == active).all():
                break
            active = corrected


def _onto(qp: Structure, kkt: KKT, near: Point, active: np.ndarray, weights: np.ndarray) -> Point:
    solve = kkt.factor(weights, _SPARE)
    x, y, z = near._replace(z=near.z * active)
    for _ in range(_STEPS):
        gradient = qp.P @ x + qp.q + qp.G.T @ z + qp.A.T @ y
        step = Point.split(qp, solve(np.concatenate([-gradient, qp.b - qp.A @ x, (qp.h - qp.G @ x) * active])))
        x, y, z = x + step.x, y + step.y, (z + step.z) * active
    return Point(x, y, z)
