"""What `fit` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class FitResult:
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
    theta0: float
    theta0_interval: tuple[float, float]
    objective: float
    gap: float
    margin: float
    slack: np.ndarray
    support: np.ndarray
    alpha: np.ndarray
    classes: tuple[Any, Any]

    def __repr__(self) -> str:
        return (
            f"FitResult(objective={self.objective:.10g}, gap={self.gap:.1e}, margin={self.margin:.6g}, "
            f"theta0={self.theta0:.6g}, {len(self.support)} support vectors in {len(self.alpha)} × {len(self.theta)})"
        )
