"""Observations with their signs y. Linear and kernel fits differ only in how these give scores and squares.

A *model* is the coefficients followed by θ₀: θ for `Rows`, and β with θ = Σ β x for `KernelRows`. With `careful`,
products are taken in doubled precision.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from svmnum.numeric import accurate, centring
from svmnum.numeric.accurate import EPS
from svmnum.numeric.inputs import Matrix
from svmnum.numeric.kernels import Explicit, Gram
from svmnum.numeric.mixed import Mixed

_ZERO = 1e4  # roundings within which a sum of rows counts as zero


class _Balanced:
    has_intercept: bool
    pull: np.ndarray

    @property
    def total(self) -> float | None:
        """What Σ α y has to be, which is what a unit of θ₀ costs; None where θ₀ is held at 0."""
        return -float(self.pull[-1]) if self.has_intercept else None


@dataclass(frozen=True, eq=False)
class Rows(_Balanced):
    """The user's rows less `shift`. `lengths` bounds the norm of each column, and so the rounding errors.

    `pull` is added to Σ α y (x, 1): in a working set, the part of the rows that were left out.
    """

    X: Matrix
    y: np.ndarray
    lengths: np.ndarray
    pull: np.ndarray
    shift: np.ndarray
    has_intercept: bool
    careful: bool = False

    @classmethod
    def of(cls, X: Matrix, y: np.ndarray, total: float | None = 0.0, shift: np.ndarray | None = None) -> Rows:
        zeros, lengths = np.zeros(X.shape[1]), np.sqrt(centring.column_squares(X))
        return cls(X, y, lengths, np.append(zeros, -(total or 0)), zeros if shift is None else shift, total is not None)

    @property
    def width(self) -> int:
        return self.X.shape[1]

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.X, np.ndarray)

    @property
    def work(self) -> int:
        """A step's cost in multiplications: a pass over X, which waits for memory, or a typical band's Hessian."""
        n, p = self.X.shape
        return min(n, p) ** 3 // 3 if self.is_sparse else max(30 * n * p, min(n, 4 * p) * p * min(n, p))

    def take(self, chosen: np.ndarray) -> Matrix:
        # `take` is the quicker, but it would first copy all of an array that is stored by columns.
        return self.X.take(chosen, axis=0) if not self.is_sparse and self.X.flags.c_contiguous else self.X[chosen]

    def row_squares(self, chosen: np.ndarray) -> np.ndarray:
        return centring.row_squares(self.take(chosen))

    def scores(self, coefficients: np.ndarray) -> np.ndarray:
        return accurate.product(self.X, coefficients) if self.careful else self.X @ coefficients

    def margins(self, model: np.ndarray) -> np.ndarray:
        return self.y * (
            accurate.product(self.X, model[:-1], model[-1]) if self.careful else self.X @ model[:-1] + model[-1]
        )

    def margin_noise(self, model: np.ndarray) -> float:
        """About the largest rounding error of a margin."""
        return EPS * float(self.lengths @ np.abs(model[:-1]) + abs(model[-1]))

    def combination(self, alpha: np.ndarray) -> np.ndarray:
        """Σ α y x followed by Σ α y, the rows that were left out included."""
        signed = alpha * self.y
        sums = accurate.combination(self.X, signed) if self.careful else np.append(signed @ self.X, signed.sum())
        sums += self.pull
        sums[-1] *= self.has_intercept
        return sums

    def combination_noise(self, alpha: np.ndarray) -> np.ndarray:
        """About the largest rounding error of each entry of Σ α y x."""
        return EPS * float(np.linalg.norm(alpha)) * self.lengths

    def gradient(self, model: np.ndarray, alpha: np.ndarray) -> np.ndarray:
        """Of the Lagrangian, with respect to the model."""
        return np.append(model[:-1], 0) - self.combination(alpha)

    def square(self, coefficients: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
        """‖θ‖² and its rounding error."""
        return float(np.square(linalg.norm(coefficients, check_finite=False))), 0.0

    def dual_square(self, alpha: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
        """‖Σ α y x‖² and its rounding error."""
        theta, excess = (sums := self.combination(alpha))[:-1], sums[-1]
        size = float(np.abs(alpha).sum()) or 1.0
        if self.careful:
            # Floats cannot make Σ α y exactly 0. Scaling each α, with its cost, by an ulp or so up or down does.
            theta -= excess * (np.abs(alpha) / size @ self.X)
            return float(theta @ theta), 0.0
        noise = self.combination_noise(alpha) * (1 + abs(excess) / size / EPS)
        return float(theta @ theta), float(noise @ (2 * np.abs(theta) + noise))

    def is_rounding(self, alpha: np.ndarray, square: float) -> bool:
        """Whether Σ α y x, which has this squared length, is zero but for rounding."""
        noise = _ZERO * self.combination_noise(alpha)
        return bool(square <= noise @ noise and (np.abs(self.combination(alpha)[:-1]) <= noise).all())

    def carefully(self) -> Rows:
        return replace(self, careful=True)


@dataclass(frozen=True, eq=False)
class KernelRows(_Balanced):
    """Rows that are known through their inner products."""

    gram: Gram | Mixed
    y: np.ndarray
    pull: np.ndarray
    has_intercept: bool
    careful: bool = False
    shift = np.zeros(0)
    work = 0

    @classmethod
    def of(cls, gram: Gram | Mixed, y: np.ndarray, total: float | None = 0.0) -> KernelRows:
        return cls(gram, y, np.array([-(total or 0.0)]), total is not None)

    @property
    def X(self) -> np.ndarray:
        """The matrix that gives the scores, which only an `Explicit` kernel has."""
        assert isinstance(self.gram, Explicit)
        return self.gram.K

    def row_squares(self, chosen: np.ndarray) -> np.ndarray:
        """Each measured from the row before, since a kernel can put all rows close together and far from its origin."""
        K = self.gram.block(chosen, chosen)
        return np.abs(K.diagonal()[1:] + K.diagonal()[:-1] - 2 * K.diagonal(1))

    def scores(self, coefficients: np.ndarray) -> np.ndarray:
        support = np.flatnonzero(coefficients)
        return (
            accurate.product(self.X, coefficients) if self.careful else self.gram.times(support, coefficients[support])
        )

    def margin_noise(self, model: np.ndarray) -> np.ndarray:
        """About the largest error of each margin: that of the sum, and those of the kernel's values, of either sign."""
        terms = self.gram.lengths * np.abs(model[:-1])
        size = terms.sum() + self.gram.roughness * linalg.norm(terms, check_finite=False)
        return EPS * (size * self.gram.lengths + abs(model[-1]))

    def square(self, coefficients: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
        errors = EPS * scores if self.careful else self.margin_noise(np.append(coefficients, 0))
        return float(coefficients @ scores), float(linalg.norm(coefficients * errors, check_finite=False))

    def dual_square(self, alpha: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
        """From the scores of β = α y. What rounding leaves of Σ α y is taken out as for `Rows`, and counts as error."""
        square, error = self.square(alpha * self.y, scores)
        sizes = np.abs(alpha)
        excess = self.has_intercept * abs(math.fsum(alpha * self.y) + self.pull[-1]) / (sizes.sum() or 1)
        return square, error + 2 * excess * abs(sizes @ scores) + (excess * (sizes @ self.gram.lengths)) ** 2

    def is_rounding(self, alpha: np.ndarray, square: float) -> bool:
        return bool(square <= 16 * EPS * (np.abs(alpha) @ self.gram.lengths) ** 2)

    def carefully(self) -> KernelRows | None:
        """None where the kernel's own values are rounded, which no precision in their sum makes up for."""
        return replace(self, careful=True) if isinstance(self.gram, Explicit) else None
