"""The check of exact solutions against the data. It does not rely on how they were found."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from svmnum.errors import SvmError
from svmnum.fitting.exact.products import WholeProducts, whole


class Knot(NamedTuple):
    """A solution at one cost: β = αy, which stands for θ = Σ β x, and the least and the greatest θ₀.

    If `is_direction`, it holds instead by how much each of these changes along a line.
    """

    cost: Fraction | None
    beta: np.ndarray
    low: Fraction
    high: Fraction
    is_direction: bool = False

    def moved(self, direction: Knot, times: Fraction) -> Knot:
        assert self.cost is not None and direction.cost is not None
        # Most rows are at a bound, so few sums differ, and the rows can share them.
        sums: dict[tuple[int, ...], Fraction] = {}
        beta = self.beta.copy()
        for row, (now, rate) in enumerate(zip(self.beta, direction.beta, strict=True)):
            if rate:
                key = now.as_integer_ratio() + rate.as_integer_ratio()
                beta[row] = sums[key] if key in sums else sums.setdefault(key, now + times * rate)
        low, high = self.low + times * direction.low, self.high + times * direction.high
        return Knot(self.cost + times * direction.cost, beta, low, high)


class Standing(NamedTuple):
    """What the KKT conditions ask about a knot. `sides` has the sign of each m - 1, at the least and greatest θ₀."""

    is_balanced: bool
    is_in_box: bool
    is_zero: np.ndarray
    is_full: np.ndarray
    sides: np.ndarray

    @classmethod
    def of(cls, products: WholeProducts, labels: np.ndarray, knot: Knot) -> Standing:
        beta, denominator = whole(knot.beta)
        alpha, cost, unit = beta * labels, knot.cost, denominator * products.scale
        room = np.ones(len(alpha)) if cost is None else cost.numerator * denominator - alpha * cost.denominator
        beyond = products.times(beta) - (0 if knot.is_direction else labels * unit)
        sides = {
            end: labels * np.sign(beyond * end.denominator + end.numerator * unit) for end in {knot.low, knot.high}
        }
        is_in_box = alpha.min() >= 0 and room.min() >= 0
        return cls(
            beta.sum() == 0, is_in_box, alpha == 0, room == 0, np.array([sides[knot.low], sides[knot.high]], int)
        )


def require_kkt(labels: np.ndarray, *corners: Standing) -> None:
    """Check one solution, or all on the segment between two, or all on the ray from one along a direction.

    α, C - α and m - 1 are linear along such a line. So a sign that holds at each corner holds throughout, and each
    row has to keep one and the same half of each "or" at all corners.
    """
    is_zero = np.logical_and.reduce([each.is_zero for each in corners])
    is_full = np.logical_and.reduce([each.is_full for each in corners])
    sides = np.array([each.sides for each in corners])
    at_low, at_high = (sides == 0).all(axis=0)
    can_rise, can_fall = np.where(labels > 0, [~is_full, ~is_zero], [~is_zero, ~is_full])
    conditions = {
        "Σ α y = 0": all(each.is_balanced for each in corners),
        "0 ≤ α ≤ C": all(each.is_in_box for each in corners),
        "α = 0 where m > 1": (is_zero | (sides <= 0)).all(),
        "α = C where m < 1": (is_full | (sides >= 0)).all(),
        "no other θ₀ fits α": (at_low & can_rise).any() and (at_high & can_fall).any(),
    }
    for condition, holds in conditions.items():
        if not holds:
            raise SvmError(f"the exact solution breaks the condition that {condition}; this is a fault in svmnum")
