"""Kernels whose values are fractions: polynomial ones, and a matrix that is given."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np
import sympy

from svmnum.errors import DataError
from svmnum.fitting.exact.products import whole
from svmnum.fitting.exact.reading import MOST_DIGITS, MOST_KERNEL_ROWS, fraction, require_short

_MOST_DEGREE = 20
_MOST_MONOMIALS = 36


@dataclass(frozen=True)
class PolynomialKernel:
    """k(a, b) = (gamma ⟨a, b⟩ + coef0) ** degree."""

    degree: int
    gamma: Fraction
    coef0: Fraction

    @classmethod
    def read(cls, points: np.ndarray, degree: Any, gamma: Any, coef0: Any) -> PolynomialKernel:
        if not isinstance(degree, Integral) or not 0 <= int(degree) <= _MOST_DEGREE:
            raise DataError(f"degree must be a whole number from 0 to {_MOST_DEGREE}, not {degree!r}")
        if isinstance(gamma, str) and gamma in ("scale", "auto"):
            spread = ((points - points.sum() / points.size) ** 2).sum() / points.size if gamma == "scale" else 1
            gamma = Fraction(1) / (points.shape[1] * spread) if spread else 1
        if (factor := fraction(gamma, "gamma")) <= 0:
            raise DataError(f'gamma must be "scale", "auto" or a positive number, not {gamma}')
        return cls(int(degree), factor, fraction(coef0, "coef0"))

    def matrix(self, points: np.ndarray) -> np.ndarray:
        require_few(len(points))
        K = (self.gamma * (points @ points.T) + self.coef0) ** self.degree
        require_short(K, "the kernel matrix")
        return K

    def score(self, points: np.ndarray, beta: np.ndarray, theta0: Fraction) -> sympy.Poly | None:
        """f(x) multiplied out, unless it may have too many terms to read."""
        p = points.shape[1]
        if math.comb(p + self.degree, p) > _MOST_MONOMIALS:
            return None
        x = sympy.symbols(f"x1:{p + 1}")
        f = sympy.Poly(theta0, *x, domain="QQ")
        for row in np.flatnonzero(beta):
            base = sympy.Poly(self.gamma * points[row] @ np.array(x) + self.coef0, *x, domain="QQ")
            f += base**self.degree * sympy.Rational(beta[row])
        return f


def require_few(rows: int) -> None:
    if rows > MOST_KERNEL_ROWS:
        raise DataError(
            f"with a kernel, exact arithmetic takes at most {MOST_KERNEL_ROWS} rows and {MOST_DIGITS} digits, "
            f"and there are {rows:,} rows; use svmnum.KernelSVM"
        )


def require_semidefinite(K: np.ndarray) -> None:
    """By elimination without fractions, in which each pivot is a principal minor."""
    if len(skewed := np.argwhere(K != K.T)):
        i, j = skewed[0]
        raise DataError(f"the kernel matrix must be symmetric, but K[{i}, {j}] is {K[i, j]} and K[{j}, {i}] {K[j, i]}")
    rest, last = whole(K)[0], 1
    while len(rest):
        pivot, column, rest = rest[0, 0], rest[0, 1:], rest[1:, 1:]
        if pivot < 0 or (pivot == 0 and column.any()):
            raise DataError(
                f"the kernel matrix is not positive semidefinite, as its row {len(K) - len(rest) - 1} shows, so the "
                "problem is not convex. If its entries were rounded, give them as fractions, or use svmnum.fit_kernel"
            )
        if pivot:
            rest, last = (pivot * rest - np.outer(column, column)) // last, pivot
