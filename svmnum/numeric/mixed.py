"""Inner products of points that are combinations of the rows, or that have one more constant feature."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from svmnum.numeric.kernels import Gram


class Mixed:
    """The matrix `mix` K `mix`' + `constant`. No mix stands for the rows themselves."""

    def __init__(self, gram: Gram, mix: Any, constant: float) -> None:
        self._gram, self._constant = gram, constant
        self._mix = sparse.eye_array(len(gram), format="csr") if mix is None else mix
        self.blocks_give_scores, self.indefinite = gram.blocks_give_scores, gram.indefinite
        self.lengths = np.sqrt((abs(self._mix) @ gram.lengths) ** 2 + constant)
        self.roughness = 1 + np.max(gram.roughness)

    def __len__(self) -> int:
        return self._mix.shape[0]

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        left, right = self._mix[rows], self._mix[columns]
        down, across = np.unique(left.indices), np.unique(right.indices)
        return (
            np.ascontiguousarray(left[:, down] @ (right[:, across] @ self._gram.block(across, down)).T) + self._constant
        )

    def times(self, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
        combined = weights @ self._mix[columns]
        used = np.flatnonzero(combined)
        return self._mix @ self._gram.times(used, combined[used]) + self._constant * weights.sum()
