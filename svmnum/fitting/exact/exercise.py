"""An exercise's data in fractions, and the checked result that a solution of it makes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from svmnum.errors import DataError, NotSeparableError
from svmnum.fitting.exact.kernels import PolynomialKernel, require_few, require_semidefinite
from svmnum.fitting.exact.kkt import Knot, Standing, require_kkt
from svmnum.fitting.exact.products import WholeProducts, whole
from svmnum.fitting.exact.reading import as_table, read_cells, read_points
from svmnum.fitting.exact.result import ExactResult
from svmnum.fitting.exact.uniqueness import other_beta
from svmnum.numeric.inputs import as_labels


@dataclass(frozen=True, eq=False)
class Exercise:
    """`points` is None where only a kernel matrix was given. `labels` are ±1 in ints."""

    points: np.ndarray | None
    kernel: PolynomialKernel | None
    products: WholeProducts
    labels: np.ndarray
    classes: tuple[Any, Any]

    @classmethod
    def read(cls, X: Any, y: Any, kernel: Any, degree: Any, gamma: Any, coef0: Any) -> Exercise:
        if not isinstance(kernel, str) or kernel not in ("linear", "poly", "polynomial", "precomputed"):
            raise DataError(
                f"kernel must be linear, poly or precomputed, whose values are fractions; not {kernel!r:.40}"
            )
        points, polynomial = None if kernel == "precomputed" else read_points(X), None
        if points is None:
            products = WholeProducts.of_matrix(_read_matrix(X))
        elif kernel == "linear":
            products = WholeProducts.of_points(points)
        else:
            polynomial = PolynomialKernel.read(points, degree, gamma, coef0)
            K = polynomial.matrix(points)
            if polynomial.coef0 < 0:
                require_semidefinite(K)
            products = WholeProducts.of_matrix(K)
        signs, classes = as_labels(y, len(products.table))
        return cls(points, polynomial, products, signs.astype(int).astype(object), classes)

    def standing(self, knot: Knot) -> Standing:
        return Standing.of(self.products, self.labels, knot)

    def theta(self, beta: np.ndarray) -> tuple[Fraction, ...]:
        """Σ β x, or nothing with a kernel."""
        if self.points is None or self.kernel is not None:
            return ()
        numerators, denominator = whole(beta)
        denominator *= math.isqrt(self.products.scale)
        return tuple(Fraction(entry, denominator) for entry in numerators @ self.products.table)

    def result(self, knot: Knot) -> ExactResult:
        """Raises unless the knot meets the KKT conditions."""
        labels, beta, theta0 = self.labels, knot.beta, (knot.low + knot.high) / 2
        require_kkt(labels, standing := self.standing(knot))
        if (other := other_beta(self.products, labels, knot, standing)) is not None:
            require_kkt(labels, self.standing(knot._replace(beta=other)))
        numerators, unit = self.products.scores(beta)
        scores = numerators * Fraction(1, unit)
        m, alpha, square = labels * (scores + theta0), beta * labels, beta @ scores
        slack = np.array([max(1 - each, Fraction(0)) for each in m])
        objective = square / 2 + (knot.cost or 0) * slack.sum()
        return ExactResult(
            theta=self.theta(beta),
            theta0=theta0,
            theta0_interval=(knot.low, knot.high),
            objective=objective,
            gap=objective - (alpha.sum() - square / 2),
            margin=_inverse_root(square),
            slack=tuple(slack),
            support=tuple(np.flatnonzero(alpha).tolist()),
            alpha=tuple(alpha),
            classes=self.classes,
            y=tuple(labels),
            m=tuple(m),
            C=knot.cost or math.inf,
            other_alpha=None if other is None else tuple(other * labels),
            X=None if self.points is None else tuple(map(tuple, self.points)),
            kernel=self.kernel,
        )

    def not_separable(self, direction: np.ndarray) -> NotSeparableError:
        """A change of β with Σβ = 0 and Σβx = 0 that raises each α gives a point in both convex hulls."""
        where = " in the kernel's space" * self.products.is_square
        return NotSeparableError(
            f"no hyperplane{where} separates the classes: their convex hulls share a point, which this error's "
            "`weights` give. Use a finite C for a soft margin",
            (2 * abs(direction) / abs(direction).sum()).astype(float),
        )


def _read_matrix(K: Any) -> np.ndarray:
    table = as_table(K)
    if table.shape[0] != table.shape[1]:
        raise DataError(f'with kernel="precomputed", X is the square kernel matrix; its shape is {table.shape}')
    require_few(table.shape[0])
    require_semidefinite(matrix := read_cells(table))
    return matrix


def _inverse_root(square: Fraction) -> sympy.Expr:
    if not square:
        return sympy.oo
    inverse = sympy.Rational(square.denominator, square.numerator)
    # To simplify a root sympy factors, which takes long on long numbers.
    return sympy.Pow(inverse, sympy.S.Half, evaluate=max(inverse.p, inverse.q) < 10**200)
