"""What the solvers work on: rows with their costs, and an iterate of model and multipliers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from derivations.transforms.loss import Loss
from svmnum.solvers.box.ramps import Ramps, total
from svmnum.solvers.box.rows import KernelRows, Rows

R = TypeVar("R", Rows, KernelRows)


class Proposal(NamedTuple):
    """What a solver offers. θ₀ may move down and up by `leeway`; `unsettled` says that margins and α still disagree.

    For a smooth cost, `touching` holds the margins at which -α is its slope. `spread` is as for a `TwoLevels`.
    """

    model: np.ndarray
    multipliers: np.ndarray
    leeway: tuple[float, float] = (0.0, 0.0)
    unsettled: bool = False
    touching: np.ndarray | None = None
    spread: float = 0.0


class TwoLevels(NamedTuple):
    """Two intercepts: a ramp's is θ₀ + side × spread, with a side of ±1. The spread costs `total` a unit.

    In the dual that is a second equation: Σ side × y × multiplier = total.
    """

    side: np.ndarray
    total: float


class Iterate(NamedTuple):
    """A model, its margins, and the multipliers, one row a ramp, whose total is α."""

    model: np.ndarray
    margins: np.ndarray
    multipliers: np.ndarray
    spread: float = 0.0

    @property
    def alpha(self) -> np.ndarray:
        return total(self.multipliers)


@dataclass(eq=False)
class SmoothTask(Generic[R]):
    """Minimise ‖θ‖²/2 + Σ cost × loss(margin), where the loss gives no QP."""

    rows: R
    loss: Loss
    cost: np.ndarray


@dataclass(eq=False)
class Task(Generic[R]):
    """Minimise ‖θ‖²/2 + Σ ramps(margin) - ⟨pull, model⟩, whose dual is a box with up to two equations."""

    rows: R
    ramps: Ramps
    split: TwoLevels | None = None

    def __post_init__(self) -> None:
        self.size = len(self.rows.y)
        self.lower, self.upper, self.give = self.ramps.lower, self.ramps.upper, self.ramps.give

    @property
    def totals(self) -> list[float]:
        """What y × multiplier sums to in each group of ramps that share an intercept."""
        if (whole := self.rows.total) is None:
            return []
        return [whole] if self.split is None else [(whole + way * self.split.total) / 2 for way in (1, -1)]

    @property
    def groups(self) -> list[np.ndarray | bool]:
        """Which ramps each of those groups has."""
        return [True] * self.rows.has_intercept if self.split is None else [self.split.side > 0, self.split.side < 0]

    def knots(self, spread: float, level: float = 0.0) -> np.ndarray:
        """As margins must meet them that leave out the spread, and this much of θ₀."""
        knots = self.ramps.knot - self.rows.y * level if level else self.ramps.knot
        return knots - self.rows.y * self.split.side * spread if self.split and spread else knots

    def free(self, point: Iterate) -> np.ndarray:
        return (point.multipliers > self.lower) & (point.multipliers < self.upper)

    def shortfall(self, point: Iterate) -> np.ndarray:
        """The dual's slope along each multiplier: at the optimum, 0 unless a bound stops the multiplier."""
        shortfall = self.knots(point.spread) - point.margins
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
        rows = self.rows
        return Task(replace(rows, X=rows.take(chosen), y=rows.y[chosen], **changes), self.ramps.among(chosen))  # type: ignore[arg-type]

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


AnyTask: TypeAlias = "Task[Any] | SmoothTask[Any]"
