"""Kernels, evaluated in blocks that fit the cache, so that no n × n matrix is needed."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from svmnum.errors import DataError
from svmnum.numeric import centring, gaussian, inputs, memory, progress, semidefinite, threads
from svmnum.numeric.inputs import Matrix, dense

_SEMIDEFINITE = ("chi2", "cosine", "laplacian", "linear", "rbf")  # whatever the data and gamma
_POLYNOMIAL = ("poly", "polynomial")
NAMES = tuple(sorted([*_SEMIDEFINITE, *_POLYNOMIAL, "additive_chi2", "sigmoid"]))

_FAR = 32  # gamma × a row's squared distance from the centre, beyond which ‖a‖² + ‖b‖² - 2⟨a, b⟩ cancels too much
_WORTH_COMPILING = 250_000  # kernel values
_SLICE = 4 * 10**9  # multiplications between two chances for Ctrl-C
_NARROW, _FUSED = 64, 256  # columns of X up to which sums need no block; and the terms that one such sum has
_HELD = 300  # rows
_TRIAL_ROWS = 1000  # on which a doubtful kernel is tried first, so that most refusals need no large matrix
_DENSE_ENOUGH = 0.1  # the share of stored entries from which dense products are the quicker

Chosen: TypeAlias = np.ndarray | slice


@dataclass(frozen=True)
class Kernel:
    """A kernel by its name in scikit-learn, or a function that gives the matrix for two lists of observations."""

    name: str | Callable[[Any, Any], Any]
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def __post_init__(self) -> None:
        if not callable(self.name) and not (isinstance(self.name, str) and self.name in NAMES):
            raise DataError(f"kernel must be a function, precomputed or one of {', '.join(NAMES)}; not {self.name!r}")
        inputs.as_positive(self.gamma, "gamma")
        if not isinstance(self.degree, int | Integral) or self.degree < 0:
            raise DataError(f"degree must be a whole number of 0 or more, not {self.degree!r}")
        if not isinstance(self.coef0, float | Real) or not math.isfinite(self.coef0):
            raise DataError(f"coef0 must be a finite number, not {self.coef0!r}")

    @property
    def is_semidefinite(self) -> bool:
        """Whether it is so by construction, on any data."""
        return self.name in _SEMIDEFINITE or (self.name in _POLYNOMIAL and self.coef0 >= 0)

    def matrix(self, A: Any, B: Any) -> np.ndarray:
        """The kernel between each row of A and each row of B."""
        n, m = count(A), count(B)
        memory.require(8 * n * m, f"a kernel matrix of {n:,} × {m:,} values", "use fewer rows")
        implicit, height = Implicit(self, A, B), n if callable(self.name) else _SLICE * n // (m * A.size + 1) + 1
        if height >= n:
            return _finite(implicit.block(slice(None), slice(None)))
        K = np.empty((n, m))
        for top in range(0, n, height):
            rows, columns = slice(top, top + height), slice(top if A is B else 0, None)
            K[rows, columns] = block = implicit.block(rows, columns)
            if A is B:
                K[columns, rows] = block.T
            progress.tick()
        return _finite(K)

    def diagonal(self, A: Any) -> np.ndarray:
        """The kernel between each row and itself."""
        if self.name in ("rbf", "laplacian", "chi2"):
            return np.ones(count(A))
        parts = (take(A, slice(top, top + 64)) for top in range(0, count(A), 64))
        return np.concatenate([self.matrix(part, part).diagonal() for part in parts])

    def scores(self, A: Any, B: Any, coefficients: np.ndarray) -> np.ndarray:
        """`matrix(A, B) @ coefficients.T`, without holding that matrix."""
        with threads.suited_to(0):
            return _finite(Implicit(self, A, B).times(np.arange(count(B)), coefficients.T))

    def gram(self, X: Any) -> Gram:
        """The inner products of X's rows. Only a kernel that may not be semidefinite is held whole, to test that."""
        if self.is_semidefinite:
            return Implicit(self, X, X)
        if isinstance(self.name, str) and count(X) > 2 * _TRIAL_ROWS:
            self.gram(X[:: count(X) // _TRIAL_ROWS])
        return Explicit.checked(self.matrix(X, X), "the kernel matrix K")


def gamma_for(gamma: Any, X: Matrix | None, repeats: np.ndarray) -> float:
    """The number that `gamma` stands for: "scale" is 1/(p × the variance of X), and "auto" is 1/p.

    X is None for a kernel that has no use for gamma.
    """
    if not isinstance(gamma, str):
        return inputs.as_positive(gamma, "gamma")
    if gamma not in ("scale", "auto"):
        raise DataError(f'gamma must be "scale", "auto" or a positive number, not {gamma!r}')
    if X is None:
        return 1.0
    with np.errstate(over="ignore"):
        spread = centring.variance(X, repeats) if gamma == "scale" else 1.0
    if spread == math.inf:
        raise DataError('the variance of X, which gamma="scale" needs, leaves the range of float64; rescale X')
    return 1 / (X.shape[1] * spread) if spread > 0 else 1.0


class _Matrix:
    """Enough of a matrix for an `Evaluator` to take it as its `gram`."""

    __array_ufunc__ = None

    def __len__(self) -> int:
        raise NotImplementedError

    def times(self, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self)

    def __rmatmul__(self, left: Matrix) -> np.ndarray:
        memory.require(16 * left.shape[0] * len(self), "the kernel matrix that a formula needs", "use fewer rows")
        used = np.flatnonzero(abs(left).sum(axis=0))
        return self.times(used, dense(left)[:, used].T).T


@dataclass(frozen=True, eq=False)
class Explicit(_Matrix):
    """A kernel matrix that is held whole, and whose entries count as exact.

    With lift[i] + lift[j] added to entry (i, j) it is semidefinite. That moves all scores alike, since the coefficients
    sum to zero. Rounded entries may have left it `indefinite` or `skewed`. Scores come from its rows as given.
    """

    K: np.ndarray
    lift: np.ndarray
    indefinite: bool
    skewed: bool
    roughness = 1.0  # see `Implicit`; here only the product with a coefficient is rounded

    @classmethod
    def checked(cls, K: Any, name: str = "K") -> Explicit:
        """Refused unless it is semidefinite, at least for coefficients that sum to zero."""
        table = inputs.as_square(K, name)

        def with_lift(lift: np.ndarray) -> Explicit:
            symmetric, indefinite = semidefinite.checked(table, name, lift)
            return cls(table, lift, indefinite, symmetric is not table)

        try:
            return with_lift(np.zeros(len(table)))
        except DataError:
            with suppress(DataError):  # centre it, and add its largest entry, so that `lengths` bounds the entries
                return with_lift((table.mean() + max(table.max(), -table.min())) / 2 - table.mean(axis=1))
            raise

    def __len__(self) -> int:
        return len(self.K)

    @property
    def blocks_give_scores(self) -> bool:
        return not (self.skewed or self.lift.any())

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.sqrt(np.abs(self.K.diagonal() + 2 * self.lift))

    def diagonal(self) -> np.ndarray:
        return self.K.diagonal()

    def among(self, rows: np.ndarray) -> Explicit:
        return replace(self, K=self.K[np.ix_(rows, rows)], lift=self.lift[rows])

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Lifted and symmetric."""
        block = self.K[np.ix_(rows, columns)]
        block = (block + self.K.T[np.ix_(rows, columns)]) / 2 if self.skewed else block
        return block + (self.lift[rows, None] + self.lift[columns]) if self.lift.any() else block

    def times(self, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if 4 * len(columns) < len(self.K) or weights.ndim > 1:
            return (self.K[:, columns] if self.skewed else self.K[columns].T) @ weights
        return self.K @ np.bincount(columns, weights, len(self.K))


class Implicit(_Matrix):
    """The kernel between the rows of A and of B, of which any block is computed when it is asked for."""

    blocks_give_scores, indefinite = True, False

    def __init__(self, kernel: Kernel, A: Any, B: Any) -> None:
        self.kernel, same = kernel, A is B
        if not callable(kernel.name):
            A, B = _quickest(A, A) if same else _quickest(A, B)
        self.A, self.B = A, A if same else B
        self._shape = (1024, 1024)  # for code that checks its arguments at each call
        if kernel.name == "rbf":
            self._prepare_distances()
        if kernel.name in ("rbf", "linear", *_POLYNOMIAL) and isinstance(A, np.ndarray):
            self._shape = (1000, 64) if A.shape[1] < 100 else (512, 512)

    def __len__(self) -> int:
        return count(self.A)

    @cached_property
    def lengths(self) -> np.ndarray:
        """Where A is B, no entry (i, j) is larger than lengths[i] × lengths[j]."""
        kernel = self.kernel
        if kernel.name in _POLYNOMIAL:
            return (kernel.gamma * centring.row_squares(self.A) + kernel.coef0) ** (kernel.degree / 2)
        return np.sqrt(centring.row_squares(self.A)) if kernel.name == "linear" else np.ones(len(self))

    @cached_property
    def roughness(self) -> np.ndarray | float:
        """Entry (i, j) is off by at most this many roundings of lengths[i] × lengths[j]."""
        if self.kernel.name == "rbf":
            return 3 + 2 * np.minimum(self._squares[0], _FAR)
        return 3.0 + self.kernel.degree * (self.kernel.name in _POLYNOMIAL)

    def diagonal(self) -> np.ndarray:
        return self.kernel.diagonal(self.A)

    def among(self, rows: np.ndarray) -> Implicit:
        return Implicit(self.kernel, chosen := self.A[rows], chosen)

    def block(self, rows: Chosen, columns: Chosen) -> np.ndarray:
        if self._whole is not None:
            return self._whole[rows].take(np.arange(len(self))[columns], axis=1)
        return self._against(columns)(rows)

    @cached_property
    def _whole(self) -> np.ndarray | None:
        """A matrix so small that it is quicker to look its entries up."""
        is_small = self.A is self.B and len(self) <= _HELD and self.kernel.name != "linear"
        return self._against(slice(None))(slice(None)) if is_small else None

    def times(self, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The matrix's `columns` times the weights."""
        if self._whole is not None:
            return self._whole.take(columns, axis=1) @ weights
        if weights.size == len(columns) and self._tiles is not None:
            return self._fused_times(self._tiles, columns, weights.ravel()).reshape(-1, *weights.shape[1:])
        result = np.zeros((len(self), *weights.shape[1:]))
        width = max(min(self._shape[1], len(columns)), 1)
        height = self._shape[0] * self._shape[1] // width
        for left in range(0, len(columns), width):
            block, part = self._against(columns[left : left + width]), weights[left : left + width]
            for top in range(0, len(self), height):
                result[top : top + height] += block(slice(top, top + height)) @ part
            progress.tick()
        return result

    @cached_property
    def _tiles(self) -> np.ndarray | None:
        """For a Gaussian kernel on few columns, where a matrix product would mostly wait for memory."""
        is_narrow = self.kernel.name == "rbf" and isinstance(self.A, np.ndarray) and self.A.shape[1] <= _NARROW
        suits = is_narrow and len(self) * count(self.B) >= _WORTH_COMPILING and len(self) > 100
        return gaussian.tiled(self._left) if suits and (self._far is None or 4 * self._far.sum() < len(self)) else None

    def _fused_times(self, tiles: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
        result, far = np.zeros(len(self)), np.flatnonzero([] if self._far is None else self._far)
        for left in range(0, len(columns), _FUSED):
            chosen, part = columns[left : left + _FUSED], weights[left : left + _FUSED]
            sums = gaussian.weighted_sums(tiles, self._right[chosen], part)[: len(self)]
            if len(far):
                sums[far] = self.block(far, chosen) @ part
            result += sums
            progress.tick()
        return result

    def _against(self, columns: Chosen) -> Callable[[Chosen], np.ndarray]:
        """The function from some rows to their block with these columns."""
        kernel, B = self.kernel, take(self.B, columns)
        if kernel.name == "rbf":
            right = _transposed(self._right[columns])
            return lambda rows: self._gaussian(rows, columns, B, right)
        if kernel.name in ("linear", *_POLYNOMIAL):
            right = B.T if isinstance(B, np.ndarray) else _transposed(B)  # numpy computes one triangle of X @ X.T
            return lambda rows: _polynomial(kernel, dense(self.A[rows] @ right))
        return lambda rows: _by_function(kernel, take(self.A, rows), B)

    def _prepare_distances(self) -> None:
        """Factors whose product is 2 gamma ⟨a, b⟩ and, for dense rows, the whole exponent."""
        gamma, (A, B) = self.kernel.gamma, centring.centred(self.A, self.B)
        with np.errstate(over="ignore"):
            self._squares = a, b = gamma * centring.row_squares(A), gamma * centring.row_squares(B)
        if not (np.isfinite(a).all() and np.isfinite(b).all()):
            raise DataError("gamma times the squared distances leaves the range of float64; rescale X")
        self._left, self._right = A, B * (2 * gamma)
        if isinstance(A, np.ndarray):
            self._left = np.column_stack([A, a, np.ones(len(a))])
            self._right = np.column_stack([self._right, -np.ones(len(b)), -b])
        self._far = a > _FAR if a.max(initial=0) > _FAR else None

    def _gaussian(self, rows: Chosen, columns: Chosen, B: Matrix, right: Any) -> np.ndarray:
        exponents = np.ascontiguousarray(dense(self._left[rows] @ right))
        if not isinstance(right, np.ndarray):
            exponents -= self._squares[0][rows, None]
            exponents -= self._squares[1][columns]
        if self._far is not None and len(far := np.flatnonzero(self._far[rows])):
            exponents[far] = -self.kernel.gamma * _squared_distances(self.A[rows][far], B)
        if len(self) * count(self.B) < _WORTH_COMPILING:
            return np.exp(np.minimum(exponents, 0, out=exponents), out=exponents)
        gaussian.exponentiate(exponents)
        return exponents


Gram: TypeAlias = Explicit | Implicit


def take(observations: Any, chosen: Chosen) -> Any:
    """Some rows of a table, or some items of a list."""
    if isinstance(observations, list) and not isinstance(chosen, slice):
        return [observations[number] for number in chosen]
    if isinstance(observations, np.ndarray) and observations.flags.c_contiguous and not isinstance(chosen, slice):
        return observations.take(chosen, axis=0)
    return observations.iloc[chosen] if hasattr(observations, "iloc") else observations[chosen]


def count(observations: Any) -> int:
    return observations.shape[0] if hasattr(observations, "shape") else len(observations)


def _quickest(A: Any, B: Any) -> tuple[Any, ...]:
    """Both as arrays or both as CSR, in float64."""
    if all(not sparse.issparse(X) or X.nnz >= _DENSE_ENOUGH * X.shape[0] * X.shape[1] for X in (A, B)):
        return tuple(np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=float) for X in (A, B))
    return tuple(inputs.as_matrix(sparse.csr_array(X)) for X in (A, B))


def _transposed(B: Matrix) -> Any:
    return np.ascontiguousarray(B.T) if isinstance(B, np.ndarray) else sparse.csr_array(B.T)


def _finite(values: np.ndarray) -> np.ndarray:
    if not np.isfinite(values).all():
        raise DataError("the kernel's values leave the range of float64; rescale X, or lower gamma or the degree")
    return values


def _polynomial(kernel: Kernel, products: np.ndarray) -> np.ndarray:
    if kernel.name == "linear":
        return products
    products *= kernel.gamma
    products += kernel.coef0
    power = products.copy() if kernel.degree else np.ones_like(products)
    for bit in f"{kernel.degree:b}"[1:]:  # by squaring, which is many times quicker than numpy's power
        power *= power
        if bit == "1":
            power *= products
    return power


def _by_function(kernel: Kernel, A: Any, B: Any) -> np.ndarray:
    if callable(kernel.name):
        K = kernel.name(A, B)
        if np.shape(K) != (wanted := (count(A), count(B))):
            raise DataError(f"kernel(A, B) must give a matrix of shape {wanted}, but gave {np.shape(K)}")
        return dense(inputs.as_matrix(K, "the kernel"))
    from sklearn.metrics.pairwise import pairwise_kernels

    if kernel.name in ("chi2", "additive_chi2"):  # scikit-learn's code for these takes only arrays that it may write
        A, B = dense(A).copy(), dense(B).copy()
    elif sparse.issparse(A):  # and for the laplacian only 32-bit indices
        A, B = (sparse.csr_array((X.data, *sparse.safely_cast_index_arrays(X)), X.shape) for X in (A, B))
    try:
        return pairwise_kernels(A, B, metric=kernel.name, filter_params=True, gamma=kernel.gamma, coef0=kernel.coef0)
    except ValueError as error:
        raise DataError(f"the {kernel.name} kernel does not take these rows: {error}") from error


def _squared_distances(A: Matrix, B: Any) -> np.ndarray:
    """From the differences themselves."""
    from scipy.spatial.distance import cdist

    if isinstance(A, np.ndarray):
        return cdist(A, B, "sqeuclidean")
    distances, squares, by_columns = np.empty((A.shape[0], B.shape[0])), B.power(2), sparse.csc_array(B)
    for row in range(A.shape[0]):
        stored = slice(A.indptr[row], A.indptr[row + 1])
        elsewhere = np.ones(A.shape[1])
        elsewhere[A.indices[stored]] = 0
        differences = by_columns[:, A.indices[stored]].toarray() - A.data[stored]
        distances[row] = centring.row_squares(differences) + squares @ elsewhere
    return distances
