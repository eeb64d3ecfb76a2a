"""Which attempts are made at the optimum of a cone program."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from svmnum.qp.cones import Cones
from svmnum.qp.structure import Structure
from svmnum.solvers.general import rays
from svmnum.solvers.general.cones import adapter
from svmnum.solvers.general.cones.plain import plain
from svmnum.solvers.general.cones.views import view_from
from svmnum.solvers.general.quality import SPARE_DIGIT, Bounds, Figures, Judge, Point

_BELOW = 0.1  # the solver's measures are laxer than ours, so it aims this far below
# Its settings, and how far below that it aims. Each attempt but the first takes its units from the best one so far.
_ATTEMPTS: list[tuple[dict[str, Any], float]] = [
    ({}, 1.0),
    ({}, 0.1),
    ({"max_step_fraction": 0.8, "static_regularization_constant": 1e-11}, 0.1),
    ({"max_step_fraction": 0.9, "equilibrate_enable": False}, 1e-3),
    ({"max_step_fraction": 0.6, "static_regularization_constant": 1e-13, "max_iter": 400}, 1e-2),
]
_QUICK = {"iterative_refinement_reltol": 1e-11, "iterative_refinement_abstol": 1e-11}
_FEW = 50  # second-order cones up to which those settings do for the first attempt
_NEGLIGIBLE = (1e-6, 1e-9, 0.0, np.inf)  # shares of the largest entry below which one may stand for zero


def _cleaned(qp: Structure, bounds: Bounds, point: Point) -> Iterator[Point]:
    """The point with zeros for its smallest entries, or for all: no iterate reaches the tip of a cone."""

    def versions(*vectors: np.ndarray, shares: tuple[float, ...] = _NEGLIGIBLE) -> list[list[np.ndarray]]:
        largest = max(np.abs(each).max(initial=0) for each in vectors) or 1.0
        cut = ([each * (np.abs(each) > share * largest) for each in vectors] for share in shares)
        return list({sum(map(np.count_nonzero, each)): each for each in cut}.values())

    for (y, z), (x,) in product(versions(point.y, point.z, shares=(0.0, 1e-6, 1e-9, 1e-13, np.inf)), versions(point.x)):
        yield bounds.clip(Point(x, y, qp.feasible_multipliers(z)))


def _flat(point: Point) -> Point:
    """With each entry as large as the largest, which shows the size of terms that vanish at the point itself."""
    return Point(*(np.full_like(each, np.abs(each).max(initial=0)) for each in point))


def best_point(qp: Structure, cones: Cones, tol: float) -> tuple[Point, Figures]:
    """The best point of all, or else a `RayFound`. It aims at `tol`, and is content with a digit less."""
    program, bounds, enough = plain(qp, cones), Bounds(qp), SPARE_DIGIT * tol
    best, figures = Point(*map(np.zeros_like, (qp.q, qp.b, qp.h))), Figures()
    rough: tuple[Any, Any] = None, None
    for number, (options, share) in enumerate(_ATTEMPTS):
        options = options if number or len(cones.sizes) > _FEW else _QUICK
        view = view_from(qp, program, *rough) if number else None
        *found, suspicion = adapter.run(view.of(program) if view else program, share * _BELOW * tol, **options)
        x, multipliers = view.back(*found) if view else found
        point = program.point(qp, x, multipliers)
        if suspicion:
            rays.refute(qp, point if suspicion == "infeasible" else point.x)
        if suspicion or not (np.isfinite(x).all() and np.isfinite(multipliers).all()):
            continue
        judge = Judge(qp, _flat(point))
        for candidate in _cleaned(qp, bounds, point):
            own = judge(candidate)
            # An exponential comes as near to 0 as it likes, so an objective of 0 that rests on one shows no optimum.
            is_limit = own.unit == judge.unit_of_zero != abs(own.objective) and candidate.z[cones.triples].any()
            if own.sure_error < figures.sure_error and not is_limit:
                best, figures, rough = candidate, own, (x, multipliers)
            if figures.sure_error <= enough:
                return best, figures._replace(gap=max(figures.gap, figures.unseen))
    return best, figures._replace(gap=max(figures.gap, figures.unseen))
