"""What the solvers work on: rows under a piecewise linear-quadratic loss, and an iterate of model and multipliers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from svmnum.solvers.box.ramps import Ramps, total
from svmnum.solvers.box.rows import KernelRows, Rows

R = TypeVar("R", Rows, KernelRows)


class Proposal(NamedTuple):
    """What a solver offers. θ₀ may move down and up by `leeway`; `unsettled` says that margins and α still disagree.

    For a loss that gives no QP, `touching` holds the margins at which -α/cost is the loss's slope.
    """

    model: np.ndarray
    alpha: np.ndarray
    leeway: tuple[float, float] = (0.0, 0.0)
    unsettled: bool = False
    touching: np.ndarray | None = None


class Iterate(NamedTuple):
    """A model, its margins, and the multipliers, one row a ramp, whose total is α."""

    model: np.ndarray
    margins: np.ndarray
    multipliers: np.ndarray

    @property
    def alpha(self) -> np.ndarray:
        return total(self.multipliers)


@dataclass(eq=False)
class Task(Generic[R]):
    """Minimise ‖θ‖²/2 + Σ cost × loss(margin) - ⟨pull, model⟩. The ramps' knots may differ from row to row."""

    rows: R
    ramps: Ramps

    def __post_init__(self) -> None:
        ramps, cost = self.ramps, self.rows.cost
        self.size = len(cost)
        self.cost = cost[:1] if cost.min() == cost.max() else cost  # one number spares every later pass an array
        self.lower, self.upper, self.give = ramps.lower * self.cost, ramps.upper * self.cost, ramps.give / self.cost

    def free(self, point: Iterate) -> np.ndarray:
        return (point.multipliers > self.lower) & (point.multipliers < self.upper)

    def shortfall(self, point: Iterate) -> np.ndarray:
        """The dual's slope along each multiplier: at the optimum, 0 unless a bound stops the multiplier."""
        shortfall = self.ramps.knot - point.margins
        if self.ramps.curved:
            shortfall -= self.give * point.multipliers
        return shortfall

    def violation(self, point: Iterate) -> np.ndarray:
        """By how much each row's margin disagrees with its multipliers."""
        shortfall = self.shortfall(point)
        movable = np.where(shortfall > 0, point.multipliers < self.upper, point.multipliers > self.lower)
        return (np.abs(shortfall) * movable).max(axis=0)

    def distance(self, point: Iterate) -> np.ndarray:
        """How far each row's margin is from the nearest ramp; 0 for the rows with a free multiplier, the *band*."""
        distance = np.abs(self.shortfall(point))
        distance[self.free(point)] = 0
        return distance[0] if len(distance) == 1 else distance.min(axis=0)

    def misplaced(self, point: Iterate, chosen: np.ndarray, allowed: float) -> np.ndarray:
        """The rows other than `chosen` that are on the wrong side of a ramp by more than is allowed."""
        shortfall, multipliers = self.shortfall(point), point.multipliers
        wrong = (shortfall > allowed) & (multipliers <= self.lower) | (shortfall < -allowed) & (
            multipliers >= self.upper
        )
        wrong &= self.lower < self.upper
        wrong[:, chosen] = False
        return np.flatnonzero(wrong.any(axis=0))

    def origin(self: Task[Rows]) -> Iterate:
        return Iterate(
            np.zeros(self.rows.width + 1), np.zeros(self.size), np.clip(np.zeros(self.size), self.lower, self.upper)
        )

    def at(self: Task[Rows], model: np.ndarray, multipliers: np.ndarray) -> Iterate:
        return Iterate(model, self.rows.margins(model), multipliers)

    def among(self: Task[Rows], chosen: np.ndarray, **changes: np.ndarray) -> Task[Rows]:
        rows, knot = self.rows, self.ramps.knot
        part = replace(rows, X=rows.take(chosen), y=rows.y[chosen], **{"cost": rows.cost[chosen], **changes})
        return Task(part, replace(self.ramps, knot=columns(knot, chosen)))

    def restrict(self: Task[Rows], chosen: np.ndarray, point: Iterate) -> tuple[Task[Rows], Iterate]:
        """The chosen rows alone, with the multipliers of all others held where the iterate has them."""
        others = point.alpha.copy()
        others[chosen] = 0
        part = self.among(chosen, pull=self.rows.combination(others))
        return part, Iterate(point.model, point.margins[chosen], point.multipliers[:, chosen])

    def extend(self: Task[Rows], chosen: np.ndarray, point: Iterate, part: Iterate) -> Iterate:
        """The way back from `restrict`."""
        multipliers = point.multipliers.copy()
        multipliers[:, chosen] = part.multipliers
        return self.at(part.model, multipliers)


def columns(table: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Of a table with a row a ramp, and either a column an observation or one for all."""
    return table[:, chosen] if table.shape[1] > 1 else table
