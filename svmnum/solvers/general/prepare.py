"""The QP as the solver gets it: of full rank, and without the offsets that an intercept takes up.

Targets near 1e9 would otherwise set the scale of every residual, though only their differences matter.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmnum.numeric import accurate
from svmnum.qp import rank
from svmnum.qp.structure import Structure, accurate_sum
from svmnum.solvers.general.quality import Point

_MANY = 50  # entries from which a variable with a row for each is a slack, and no intercept
_OFFSET = 30  # times what is left, from which an offset is taken out


class Prepared(NamedTuple):
    """`qp` has the optimum of the user's. Its variables count from `origin`, and it has the equations `kept`."""

    qp: Structure
    origin: Point
    kept: np.ndarray

    def restored(self, point: Point, is_ray: bool = False) -> Point:
        """A point of `qp` as one of the user's QP."""
        x, y, z = point if is_ray else point.plus(self.origin)
        every = np.zeros(len(self.kept))
        every[self.kept] = y[: np.count_nonzero(self.kept)]
        return Point(x, every, z)


def prepared(whole: Structure) -> Prepared:
    qp, kept = rank.independent_equations(whole)
    columns, curved = qp.P.columns, {c for _, c, _ in qp.P.parts}
    costless = [c for c, group in enumerate(columns) if c not in curved and not qp.q[group.span].any()]
    qp = rank.pinned(qp, costless)
    slacks = {c for _, c, part in qp.G.parts if part.ndim == 1 and part.size > _MANY}
    costless = [c for c in costless if c not in slacks]
    x, y = np.zeros_like(qp.q), np.zeros_like(qp.b)
    if free := rank.few(columns, costless, qp.h.size + qp.b.size):
        array = np.vstack([rank.columns_of(qp.G, free), rank.columns_of(qp.A, free)])
        x[rank.places(columns, free)] = _offset(array, np.concatenate([qp.h, qp.b]))
    if x.any():
        qp = replace(qp, h=accurate_sum(qp.h, (qp.G, -x)), b=accurate_sum(qp.b, (qp.A, -x)))
    if equations := rank.few(qp.A.rows, range(len(qp.A.rows)), qp.q.size):
        y[rank.places(qp.A.rows, equations)] = _offset(rank.columns_of(qp.A.T, equations), -qp.q)
    if y.any():
        qp = replace(qp, q=accurate_sum(qp.q, (qp.A.T, y)), constant=qp.constant - accurate.dot(qp.b, y))
    return Prepared(qp, Point(x, y, np.zeros_like(qp.h)), kept)


def _offset(array: np.ndarray, target: np.ndarray) -> np.ndarray | float:
    """The mix of the columns that accounts for nearly all of the target where they reach it, or else 0."""
    reached = array.any(axis=1)
    array, target = array[reached], target[reached]
    if len(target) <= array.shape[1] or not target.any():
        return 0.0
    mix, _, found, _ = np.linalg.lstsq(array, target, rcond=1e-6)
    left = np.abs(target - array @ mix).max()
    return mix if found == len(mix) and _OFFSET * left < np.abs(target).max() else 0.0
