"""What a fit of any Problem gives, and what `fit` and `fit_kernel` make of that."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

TUNED = "tuned solver"


class Fitted(NamedTuple):
    """A Problem's variables, its objective there, and the relative gap. Under a kernel, a vector is over the rows.

    Attributes:
        doubt: What to warn of, if anything.
        combination: The weight of each row in the vector, where the dual gives one.
        square: The vector's squared length. This and the rest come from the tuned solvers alone.
        margins: Those of the task.
        leeway: How far the intercept may move down and up.
        solver: Which kind it was, and why.
    """

    variables: dict[str, Any]
    objective: float
    gap: float
    doubt: str | None = None
    combination: Any = None
    square: Any = None
    margins: Any = None
    leeway: tuple[float, float] = (0.0, 0.0)
    solver: str = TUNED


@dataclass(frozen=True, eq=False)
class _Result:
    theta0: float
    theta0_interval: tuple[float, float]
    objective: float
    gap: float
    margin: float
    slack: np.ndarray
    support: np.ndarray
    alpha: np.ndarray
    classes: tuple[Any, Any]


@dataclass(frozen=True, eq=False)
class FitResult(_Result):
    """The minimiser of ‖θ‖²/2 + C Σ weight × L(y f(x)), with the certificate of how near to optimal it is.

    Attributes:
        theta: The p coefficients of f(x) = ⟨θ, x⟩ + θ₀.
        theta0: The intercept: the midpoint of `theta0_interval`, or its finite end if it has only one.
        theta0_interval: The least and the greatest intercept that are optimal with this θ.
        objective: The objective at (θ, θ₀), computed from the data as given.
        gap: The relative distance from `objective` to the dual value at `alpha`. The optimum lies between the two.
        margin: 1/‖θ‖, infinite at θ = 0.
        slack: Each row's loss L(y f(x)); for the hinge, how far the row falls short of the margin.
        support: The numbers of the rows whose `alpha` is not zero, in rising order.
        alpha: One multiplier a row, with θ = Σ α y x.
        classes: The two labels: first the one that counts as y = -1, then the one that counts as y = +1.
    """

    theta: np.ndarray

    def __repr__(self) -> str:
        return (
            f"FitResult(objective={self.objective:.10g}, gap={self.gap:.1e}, margin={self.margin:.6g}, "
            f"theta0={self.theta0:.6g}, {len(self.support)} support vectors in {len(self.alpha)} × {len(self.theta)})"
        )


@dataclass(frozen=True, eq=False)
class KernelResult(_Result):
    """The minimiser of β'Kβ/2 + C Σ weight × hinge(y f), where f = K @ beta + theta0.

    Attributes:
        beta: One coefficient a row, `alpha` times y; at a huge C, stretched by a hair so that rounding leaves no
            row short of the margin. A new point scores its kernel values @ beta + theta0.
        theta0: The intercept: the midpoint of `theta0_interval`.
        theta0_interval: The least and the greatest intercept that are optimal with this β.
        objective: The objective at (β, θ₀), computed from K.
        gap: The relative distance from `objective` to the dual value at `alpha`. The optimum lies between the two.
        margin: 1/√(β'Kβ), the margin in the kernel's space.
        slack: Each row's hinge loss.
        support: The numbers of the rows whose `alpha` is not zero, in rising order.
        alpha: One multiplier a row.
        classes: The labels that count as y = -1 and y = +1.
    """

    beta: np.ndarray

    def __repr__(self) -> str:
        return (
            f"KernelResult(objective={self.objective:.10g}, gap={self.gap:.1e}, theta0={self.theta0:.6g}, "
            f"{len(self.support)} support vectors in {len(self.alpha)} rows)"
        )
