"""The dual's optimum by an active-set method that never rounds.

It works on β = αy. The *free* rows have β strictly between its bounds, lie exactly on the margin, and are affinely
independent. Each round moves one more row's β as far as pays, with the free rows kept on the margin. As no free row
starts at a bound, each round strictly gains; it ends at the optimum of a face, so no face comes twice. Ties
therefore cannot make it cycle.
"""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np
from sympy import ZZ
from sympy.polys.matrices import DomainMatrix

from svmnum.errors import NotSeparableError
from svmnum.fitting.exact.reading import common_denominator


class ActiveSet:
    """Holds β and θ = Σ β x for points in Fractions, labels ±1 in ints, and a cost that is None for a hard margin."""

    def __init__(self, points: np.ndarray, labels: np.ndarray, cost: Fraction | None) -> None:
        self.labels, self.cost = labels, cost
        self.scale = common_denominator(points)
        self.whole = _numerators(points, self.scale)  # sums of ints are far quicker than sums of Fractions
        self.beta = np.full(len(labels), Fraction(0))
        self.theta = np.full(points.shape[1], Fraction(0))
        self.can_rise, self.can_fall = labels > 0, labels < 0
        self.free: list[int] = []

    def optimise(self) -> tuple[Fraction, Fraction]:
        """Move to the optimum, and return the least and the greatest optimal θ₀."""
        while True:
            # The θ₀ that would put each row on the margin, times `unit`.
            unit = common_denominator(self.theta) * self.scale
            wanted = self.labels * unit - self.whole @ _numerators(self.theta, unit // self.scale)
            rising = max(np.flatnonzero(self.can_rise).tolist(), key=wanted.__getitem__)
            falling = min(np.flatnonzero(self.can_fall).tolist(), key=wanted.__getitem__)
            if wanted[rising] <= wanted[falling]:
                return Fraction(wanted[rising], unit), Fraction(wanted[falling], unit)
            self.free = self.free or [falling]
            if wanted[rising] + wanted[falling] >= 2 * wanted[self.free[0]]:
                self._bring_in(rising, 1)
            else:
                self._bring_in(falling, -1)

    def _bring_in(self, row: int, way: int) -> None:
        """Move β[row] up or down until the row is on the margin or at its other bound."""
        while self.free:
            rows, first = [*self.free, row], self.free[0]
            direction = way * self._direction(row)
            turn = direction @ self.whole[rows]  # the change of θ, times `scale`
            apart = (self.whole[row] - self.whole[first]) @ self.theta / self.scale
            # The dual's slope along the direction is the entering row's alone, as the free rows agree on θ₀.
            slope = direction[-1] * (self.labels[row] - self.labels[first] - apart)
            to_margin = slope * self.scale**2 / (turn @ turn) if turn.any() else math.inf
            step = min(to_margin, *map(self._room, rows, direction))
            if step == math.inf:
                raise self._not_separable(rows, direction)
            self.theta = self.theta + turn * (step / self.scale)
            for moved, change in zip(rows, direction, strict=True):
                self.beta[moved] += step * change
                self.can_rise[moved], self.can_fall[moved] = self._room(moved, 1) > 0, self._room(moved, -1) > 0
            self.free = [other for other in self.free if self.can_rise[other] and self.can_fall[other]]
            if not (self.can_rise[row] and self.can_fall[row]):
                return
            if step == to_margin:
                break
        self.free.append(row)

    def _direction(self, row: int) -> np.ndarray:
        """Whole changes of β for the free rows and, positive, for `row`: Σβ stays 0, and the free rows stay level."""
        first, *others = self.free
        if not others:
            return np.array([-1, 1], dtype=object)
        edges, target = self.whole[others] - self.whole[first], self.whole[row] - self.whole[first]
        gram, pull = (DomainMatrix.from_list(m.tolist(), ZZ) for m in (edges @ edges.T, edges @ target[:, None]))
        numerators, denominator = gram.solve_den(pull)
        changes = np.array([*(-int(entry) for entry in numerators.to_list_flat()), int(denominator)], dtype=object)
        changes //= math.gcd(*changes) * (1 if denominator > 0 else -1)
        return np.array([-changes.sum(), *changes], dtype=object)

    def _room(self, row: int, change: int) -> Fraction | float:
        """How many times `change` can be added to β[row] before it meets a bound."""
        if change * self.labels[row] < 0:
            return -self.beta[row] / change
        if not change or self.cost is None:
            return math.inf
        return (self.cost * self.labels[row] - self.beta[row]) / change

    def _not_separable(self, rows: list[int], direction: np.ndarray) -> NotSeparableError:
        """The dual rises for ever along a direction with Σβ = 0 and Σβx = 0: a point in both convex hulls."""
        weights = np.zeros(len(self.labels))
        weights[rows] = [2 * abs(change) / np.abs(direction).sum() for change in direction]
        return NotSeparableError(
            "no hyperplane separates the classes: their convex hulls share a point, which this error's `weights` give. "
            "Use a finite C for a soft margin",
            weights,
        )


def _numerators(fractions: np.ndarray, denominator: int) -> np.ndarray:
    whole = [entry.numerator * (denominator // entry.denominator) for entry in fractions.flat]
    return np.array(whole, dtype=object).reshape(fractions.shape)
