"""Whether other multipliers are optimal too."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from svmnum.fitting.exact.active_set import ActiveSet, EndlessRiseError
from svmnum.fitting.exact.free_rows import FreeRows
from svmnum.fitting.exact.kkt import Knot, Standing
from svmnum.fitting.exact.products import WholeProducts


def other_beta(products: WholeProducts, labels: np.ndarray, knot: Knot, standing: Standing) -> np.ndarray | None:
    """Another optimal β, if there is one. It differs only on the margin, by a change that sums to 0 and keeps θ."""
    rows = np.flatnonzero((standing.sides == 0).all(axis=0))
    ways = labels * (standing.is_zero.astype(int) - standing.is_full)
    change = _idle_change(products.among(rows), ways[rows])
    if change is None:
        return None
    alpha, rates = (knot.beta * labels)[rows], change * labels[rows]
    rooms = [-now / rate for now, rate in zip(alpha, rates, strict=True) if rate < 0]
    if knot.cost is not None:
        rooms += [(knot.cost - now) / rate for now, rate in zip(alpha, rates, strict=True) if rate > 0]
    beta = knot.beta.copy()
    beta[rows] += min(rooms, default=Fraction(1)) * change
    return beta


def _idle_change(products: WholeProducts, ways: np.ndarray) -> np.ndarray | None:
    """A change of β that sums to 0, moves no score, and has the sign of `ways` wherever that is not 0."""
    free = FreeRows(products)
    for row in np.flatnonzero(ways == 0).tolist():
        if free.rows:
            direction, excess = free.direction(row)
            if not excess:
                change = np.zeros(len(ways), dtype=object)
                change[[*free.rows, row]] = direction
                return change
        free.add(row)
    # Any other such change moves a row off its bound, so it raises a hard margin's dual with `ways` for labels.
    if (ways >= 0).any() and (ways <= 0).any():
        try:
            ActiveSet(products, ways, None).optimise()
        except EndlessRiseError as rise:
            return rise.direction
    return None
