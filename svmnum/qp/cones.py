"""The cones of a program in numbers: which rows form each, and the way into them for a point just outside."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import xlogy


@dataclass(frozen=True)
class Cones:
    """Where h - Gx has to lie. `order` lists the rows: the nonnegative ones, and then each cone's in turn.

    The second-order cones have the `sizes`, and so many `exponential` ones follow, of three rows each.
    """

    order: np.ndarray
    sizes: np.ndarray
    exponential: int

    @property
    def linear(self) -> int:
        return len(self.order) - int(self.sizes.sum()) - 3 * self.exponential

    @cached_property
    def starts(self) -> np.ndarray:
        """Where in `order` each second-order cone begins."""
        return self.linear + np.cumsum(self.sizes) - self.sizes

    @cached_property
    def triples(self) -> np.ndarray:
        """The rows of the exponential cones, with a column for each cone."""
        return self.order[len(self.order) - 3 * self.exponential :].reshape(-1, 3).T

    @cached_property
    def is_curved(self) -> np.ndarray:
        return np.argsort(self.order) >= self.linear

    def largest(self, values: np.ndarray) -> np.ndarray:
        """For each row, the largest value among the rows of its cone."""
        lengths = np.concatenate([np.ones(self.linear, int), self.sizes, np.full(self.exponential, 3)])
        found = np.empty_like(values)
        found[self.order] = np.repeat(np.maximum.reduceat(values[self.order], np.cumsum(lengths) - lengths), lengths)
        return found

    def inside(self, point: np.ndarray) -> np.ndarray:
        """A point of the cones that is near this one, and is this one if it lies in them."""
        return self._moved(point, _into_exponential)

    def inside_dual(self, point: np.ndarray) -> np.ndarray:
        """The same for multipliers, whose product with every point of the cones is not negative."""
        return self._moved(point, _into_dual_exponential)

    def _moved(self, point: np.ndarray, into: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        moved, plain, heads = point.copy(), self.order[: self.linear], self.order[self.starts]
        moved[plain] = np.maximum(point[plain], 0)
        if len(heads):
            squares = point[self.order[: self.starts[-1] + self.sizes[-1]]] ** 2
            squares[self.starts] = 0
            moved[heads] = np.maximum(point[heads], np.sqrt(np.add.reduceat(squares, self.starts)))
        if self.exponential:
            moved[self.triples] = into(point[self.triples])
        return moved


def _into_exponential(triples: np.ndarray) -> np.ndarray:
    """The nearest of three ways to y exp(x/y) <= z: raise z, lower x, or go to the edge where y is 0."""
    x, (y, z) = triples[0], np.maximum(triples[1:], 0)
    with np.errstate(all="ignore"):
        ways = np.array(
            [
                (x, y, np.where(y > 0, np.maximum(z, y * np.exp(x / y)), np.inf)),
                (np.minimum(x, xlogy(y, z) - xlogy(y, y)), y, z),
                (np.minimum(x, 0), 0 * y, z),
            ]
        )
        nearest = np.nan_to_num(np.abs(ways - triples).sum(axis=1), nan=np.inf).argmin(axis=0)
    return ways[nearest, :, np.arange(len(x))].T


def _into_dual_exponential(triples: np.ndarray) -> np.ndarray:
    """(u, v, w) lies in the dual cone where (u - v, -u, w) lies in the cone."""
    u, v, w = triples
    x, y, z = _into_exponential(np.array([u - v, -u, w]))
    return np.array([-y, v + (u - v - x) - (y + u), z])
