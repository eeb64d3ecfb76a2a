"""The linear system of the free rows, kept inverted while rows come and go."""

from __future__ import annotations

import numpy as np

from svmnum.fitting.exact.products import WholeProducts


class FreeRows:
    """Affinely independent rows. `inverse`/`denominator` inverts [[0, 1ᵀ], [1, K]] on them, in ints.

    The two are minus the adjugate and minus the determinant, so each division below is exact.
    """

    def __init__(self, products: WholeProducts) -> None:
        self.products = products
        self.rows: list[int] = []
        self.inverse, self.denominator = np.array([[-1]], dtype=object), 0

    def solve(self, total: int, scores: np.ndarray) -> np.ndarray:
        """`denominator` times the d that sums to `total` and has Kd = `scores` on the rows, up to a constant."""
        return self.inverse[1:] @ np.array([total, *scores], dtype=object)

    def direction(self, row: int) -> tuple[np.ndarray, int]:
        """Changes of β for the rows and, positive, for `row`, which sum to 0 and move the rows' scores alike.

        With them comes how much more the score of `row` moves. That is 0 if it lies in the rows' affine hull.
        """
        pull, excess = self._pull(row)
        return np.array([*-pull[1:], self.denominator], dtype=object), excess

    def add(self, row: int) -> None:
        if self.rows:
            pull, excess = self._pull(row)
            inner = (excess * self.inverse + np.outer(pull, pull)) // self.denominator
            self.inverse = np.vstack([np.column_stack([inner, -pull]), np.array([*-pull, self.denominator], object)])
            self.denominator = excess
        else:
            self.inverse, self.denominator = np.array([[-self.products.column([row], row)[0], 1], [1, 0]], object), 1
        self.rows.append(row)

    def remove(self, row: int) -> None:
        place = self.rows.index(row) + 1
        column = self.inverse[place]
        rest = (column[place] * self.inverse - np.outer(column, column)) // self.denominator
        self.inverse, self.denominator = np.delete(np.delete(rest, place, 0), place, 1), column[place]
        self.rows.remove(row)

    def _pull(self, row: int) -> tuple[np.ndarray, int]:
        border = np.array([1, *self.products.column([*self.rows, row], row)], dtype=object)
        pull = self.inverse @ border[:-1]
        return pull, self.denominator * border[-1] - border[:-1] @ pull
