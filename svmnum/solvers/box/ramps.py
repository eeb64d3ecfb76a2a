"""A convex piecewise linear-quadratic cost as the solvers take it: a sum of ramps, each with its own multiplier."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Ramps:
    """A row with the margin m costs Σ max(a (knot - m) - give a²/2), each maximum taken over lower <= a <= upper.

    The maximising a is the ramp's multiplier. It climbs between its bounds at the rate 1/give as m falls, and jumps
    where give is 0: that is a kink. Each array has a row a ramp, and a column an observation or one column for all.
    """

    knot: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    give: np.ndarray

    @cached_property
    def curved(self) -> bool:
        return bool(self.give.any())

    @cached_property
    def is_hard(self) -> bool:
        """Whether some margin is forbidden, and not only dear."""
        return bool((np.isinf(self.upper - self.lower) & (self.give == 0)).any())

    @cached_property
    def is_kink(self) -> bool:
        """Whether the cost is two straight pieces, as the hinge is."""
        return len(self.knot) == 1 and not self.curved and self.lower.max() <= 0 <= self.upper.min()

    def among(self, chosen: np.ndarray) -> Ramps:
        return Ramps(*(columns(table, chosen) for table in (self.knot, self.lower, self.upper, self.give)))

    def times(self, factor: np.ndarray | float) -> Ramps:
        """With each row's cost multiplied."""
        give = self.give / factor if self.curved else self.give
        return Ramps(self.knot, self.lower * factor if self.lower.any() else self.lower, self.upper * factor, give)

    def best(self, shortfall: np.ndarray) -> np.ndarray:
        """The maximising multipliers, where the margins fall this far short of the knots."""
        return np.clip(np.where(shortfall == 0, 0, shortfall / self.give), self.lower, self.upper)

    def costs(self, shortfall: np.ndarray) -> np.ndarray:
        if not self.curved and not self.is_hard:
            return total(np.maximum(self.lower * shortfall, self.upper * shortfall))
        best = self.best(shortfall)
        return total(best * (shortfall - self.give * best / 2 if self.curved else shortfall))


def total(multipliers: np.ndarray) -> np.ndarray:
    """The sum over the ramps; no copy where there is one ramp."""
    return multipliers[0] if len(multipliers) == 1 else multipliers.sum(axis=0)


def columns(table: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Of a table with a row a ramp, and either a column an observation or one for all."""
    return table[:, chosen] if table.shape[1] > 1 else table
