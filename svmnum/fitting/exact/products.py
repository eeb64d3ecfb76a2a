"""The inner products of the rows, in whole numbers: sums of ints are far quicker than sums of Fractions."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True, eq=False)
class WholeProducts:
    """The matrix K times `scale`. `table` is that matrix if `is_square`, and else the points whose products give it."""

    table: np.ndarray
    scale: int
    is_square: bool

    @classmethod
    def of_points(cls, points: np.ndarray) -> WholeProducts:
        table, denominator = whole(points)
        return cls(table, denominator**2, False)

    @classmethod
    def of_matrix(cls, K: np.ndarray) -> WholeProducts:
        return cls(*whole(K), True)

    def column(self, rows: list[int], column: int) -> np.ndarray:
        return self.table[rows, column] if self.is_square else self.table[rows] @ self.table[column]

    def scores(self, beta: np.ndarray) -> tuple[np.ndarray, int]:
        """Kβ for β in Fractions, as numerators and their denominator."""
        numerators, denominator = whole(beta)
        return self.times(numerators), denominator * self.scale

    def times(self, numerators: np.ndarray) -> np.ndarray:
        return self.table @ (numerators if self.is_square else numerators @ self.table)

    def among(self, rows: np.ndarray) -> WholeProducts:
        return replace(self, table=self.table[np.ix_(rows, rows)] if self.is_square else self.table[rows])


def whole(fractions: np.ndarray) -> tuple[np.ndarray, int]:
    """The numerators over the least common denominator, and that denominator."""
    ratios = [entry.as_integer_ratio() for entry in fractions.flat]
    bottoms = {bottom for _, bottom in ratios}
    denominator = math.lcm(*bottoms)
    factors = {bottom: denominator // bottom for bottom in bottoms}
    numerators = [top * factors[bottom] for top, bottom in ratios]
    return np.array(numerators, dtype=object).reshape(fractions.shape), denominator
