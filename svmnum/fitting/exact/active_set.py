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

from svmnum.fitting.exact.free_rows import FreeRows
from svmnum.fitting.exact.products import WholeProducts


class EndlessRiseError(Exception):
    """The dual rises for ever along `direction`, a change of β that sums to 0 and moves no score."""

    def __init__(self, direction: np.ndarray) -> None:
        self.direction = direction


class ActiveSet:
    """Holds β for labels ±1 in ints, and a cost that is None for a hard margin.

    With a hard margin a label may be 0, which asks for a score of 0 and leaves β without bounds.
    """

    def __init__(self, products: WholeProducts, labels: np.ndarray, cost: Fraction | None) -> None:
        self.products, self.labels, self.cost = products, labels, cost
        self.beta = np.full(len(labels), Fraction(0))
        self.can_rise, self.can_fall = labels >= 0, labels <= 0
        self.free = FreeRows(products)

    def wanted(self) -> tuple[np.ndarray, int]:
        """The θ₀ that would put each row on the margin, as numerators and their denominator."""
        scores, unit = self.products.scores(self.beta)
        return self.labels * unit - scores, unit

    def extremes(self, wanted: np.ndarray) -> tuple[int, int]:
        """The row that wants the greatest θ₀ of those whose β can rise, and the least of those whose β can fall."""
        rising, falling = np.flatnonzero(self.can_rise), np.flatnonzero(self.can_fall)
        return int(rising[wanted[rising].argmax()]), int(falling[wanted[falling].argmin()])

    def at_cost(self) -> np.ndarray:
        return np.where(self.labels > 0, ~self.can_rise, ~self.can_fall)

    def optimise(self) -> tuple[Fraction, Fraction]:
        """Move to the optimum, and return the least and the greatest optimal θ₀."""
        while True:
            wanted, unit = self.wanted()
            rising, falling = self.extremes(wanted)
            if wanted[rising] <= wanted[falling]:
                return Fraction(wanted[rising], unit), Fraction(wanted[falling], unit)
            if not self.free.rows:
                self.free.add(falling)
            level = wanted[self.free.rows[0]]
            row = rising if wanted[rising] + wanted[falling] >= 2 * level else falling
            self._bring_in(row, Fraction(wanted[row] - level, unit))

    def change_cost(self, cost: Fraction) -> None:
        """Scale β to another finite cost, and put the free rows back on the margin, so that `optimise` can go on."""
        assert self.cost is not None
        full = self.at_cost()
        self.beta[full & (self.labels > 0)], self.beta[full & (self.labels < 0)] = cost, -cost
        self.beta[self.free.rows] *= cost / self.cost
        self.cost, arrived = cost, False
        while self.free.rows[1:] and not arrived:
            rows, (wanted, unit) = [*self.free.rows], self.wanted()
            direction = self.free.solve(0, wanted[rows])
            to_margin = Fraction(self.products.scale, unit * self.free.denominator)
            arrived = self._move(rows, direction, to_margin) == to_margin

    def _bring_in(self, row: int, shortfall: Fraction) -> None:
        """Move β[row] until the row, whose score is short of the margin by this, is on it or at its other bound."""
        while self.free.rows and shortfall:
            direction, excess = self.free.direction(row)
            to_margin = abs(shortfall) * self.products.scale / excess if excess else math.inf
            way = 1 if shortfall > 0 else -1
            step = self._move([*self.free.rows, row], way * direction, to_margin)
            if not (self.can_rise[row] and self.can_fall[row]):
                return
            shortfall -= way * step * excess / self.products.scale
        self.free.add(row)

    def _move(self, rows: list[int], direction: np.ndarray, most: Fraction | float) -> Fraction:
        """Add `direction` to β as many times as the bounds allow, up to `most`. Rows that meet one are free no more."""
        step = min(most, *map(self._room, rows, direction))
        if not isinstance(step, Fraction):
            endless = np.zeros(len(self.labels), dtype=object)
            endless[rows] = direction
            raise EndlessRiseError(endless)
        for row, change in zip(rows, direction, strict=True):
            self.beta[row] += step * change
            self.can_rise[row], self.can_fall[row] = self._room(row, 1) > 0, self._room(row, -1) > 0
            if row in self.free.rows and not (self.can_rise[row] and self.can_fall[row]):
                self.free.remove(row)
        return step

    def _room(self, row: int, change: int) -> Fraction | float:
        """How many times `change` can be added to β[row] before it meets a bound."""
        if change * self.labels[row] < 0:
            return -self.beta[row] / change
        if not change or self.cost is None:
            return math.inf
        return (self.cost * self.labels[row] - self.beta[row]) / change
