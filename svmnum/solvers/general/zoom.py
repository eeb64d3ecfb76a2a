"""Iterative refinement: the QP as seen from a point near its optimum, at a finer scale.

Only the vectors of that view need extra precision. It is then solved like any other QP.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmnum.qp.structure import Structure, accurate_sum
from svmnum.solvers.general.quality import Point

_CLEAR = 0.01  # of its new size, that a slack or a multiplier which was cut down must keep


class Zoom(NamedTuple):
    """A solution of `qp` is what `origin` lacks to be optimal, if the cut `holds` there."""

    qp: Structure
    origin: Point
    cut: np.ndarray
    reach: float
    of_slacks: bool

    def holds(self, step: Point) -> bool:
        left = self.qp.h - self.qp.G @ step.x if self.of_slacks else step.z
        return bool((left[self.cut] > _CLEAR * self.reach).all())


def zoomed(qp: Structure, point: Point, step: float, of_slacks: bool) -> Zoom:
    """Slacks, or else multipliers, are cut down to `step` times the largest: only their sign matters."""
    x, y, z = point
    slack = accurate_sum(qp.h, (qp.G, -x))
    sizes = slack if of_slacks else z
    reach = step * sizes.max(initial=0)
    cut = sizes > reach
    h, settled = np.where(cut & of_slacks, reach, slack), np.where(cut & (not of_slacks), z - reach, 0)
    q, b = accurate_sum(qp.q, (qp.P, x), (qp.A.T, y), (qp.G.T, settled)), accurate_sum(qp.b, (qp.A, -x))
    # The view's optimum is near 0, so it gets a constant of its own scale for the gap to be relative to.
    constant = float(np.abs(h).max(initial=0) * (z - settled).max(initial=0))
    return Zoom(replace(qp, q=q, h=h, b=b, constant=constant), Point(x, y, settled), cut, reach, of_slacks)
