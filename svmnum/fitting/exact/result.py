"""What `fit_exact` returns, and its printed worked solution."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy

_LONGEST = 10**12  # a numerator or denominator past this is printed as a decimal


@dataclass(frozen=True, repr=False)
class ExactResult:
    """The hinge optimum in fractions. It has the fields of `fit`'s result, and prints as a worked solution.

    Attributes:
        theta: The coefficients.
        theta0: The midpoint of `theta0_interval`.
        theta0_interval: The least and the greatest optimal intercept.
        objective: ‖θ‖²/2 + C Σ slack.
        gap: The objective less the dual value at `alpha`, which is 0.
        margin: 1/‖θ‖, as a sympy number; infinite at θ = 0.
        slack: Each row's hinge loss, max(0, 1 - m).
        support: The numbers of the rows whose `alpha` is not zero, counted from 0.
        alpha: One optimal multiplier a row. Where rows tie, others are optimal too.
        classes: The labels that count as y = -1 and y = +1.
        y: Each row's label as -1 or +1.
        m: Each row's y f(x).
    """

    theta: tuple[Fraction, ...]
    theta0: Fraction
    theta0_interval: tuple[Fraction, Fraction]
    objective: Fraction
    gap: Fraction
    margin: sympy.Expr
    slack: tuple[Fraction, ...]
    support: tuple[int, ...]
    alpha: tuple[Fraction, ...]
    classes: tuple[Any, Any]
    y: tuple[int, ...]
    m: tuple[Fraction, ...]

    def __repr__(self) -> str:
        low, high = self.theta0_interval
        square = sum((entry**2 for entry in self.theta), Fraction(0))
        interval = "" if low == high else f"   (the middle of [{_shown(low)}, {_shown(high)}], all of it optimal)"
        parts = f" = {_shown(square / 2)} + {_shown(self.objective - square / 2)}" if any(self.slack) else ""
        lines = [
            f"θ         = ({', '.join(map(_shown, self.theta))})",
            f"θ₀        = {_shown(self.theta0)}{interval}",
            f"margin    = 1/‖θ‖ = {self._margin(square)}",
            f"objective = ‖θ‖²/2{' + C Σ slack' if parts else ''}{parts} = {_shown(self.objective)}",
            "",
            *self._table(),
            "",
            "The KKT conditions hold in exact arithmetic, with m = y (⟨θ, x⟩ + θ₀) and θ = Σ α y x.",
        ]
        if any("≈" in line for line in lines[:2] + lines[3:]):
            lines.append("≈ stands for a fraction too long to print; the result's fields hold it in full.")
        return "\n".join(lines)

    def _margin(self, square: Fraction) -> str:
        if not square:
            return "∞"
        decimal = f"≈ {float(self.margin):.6g}"
        if _is_long(square):
            return decimal[2:] + "…"
        return str(self.margin) if self.margin.is_Rational else f"{self.margin} {decimal}"

    def _table(self) -> list[str]:
        cells = [("row", "y", "m", "slack", "α")]
        for row, (y, *numbers) in enumerate(zip(self.y, self.m, self.slack, self.alpha, strict=True)):
            m, slack, alpha = map(_shown, numbers)
            cells.append((str(row), f"{y:+d}", m, slack, alpha))
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        roles = ["role", *map(_role, self.m)]
        return ["  ".join([*map(str.rjust, line, widths), role]) for line, role in zip(cells, roles, strict=True)]


def _role(m: Fraction) -> str:
    if m <= 0:
        return "misclassified" if m else "inside the margin, at the boundary"
    return "outside the margin" if m > 1 else "on the margin" if m == 1 else "inside the margin"


def _is_long(number: Fraction) -> bool:
    return max(abs(number.numerator), number.denominator) > _LONGEST


def _shown(number: Fraction) -> str:
    return f"≈{float(number):.8g}" if _is_long(number) else str(number)
