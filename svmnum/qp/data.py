"""The user's arrays, checked against the shapes that the formulas give their names, and the sizes that they show."""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import Shape, shapes, sizes
from svmnum.errors import DataError
from svmnum.numeric.inputs import WHOLE_LIMIT, Matrix, as_array, as_gram, as_labels, as_matrix

_MEANINGS = {"n": "the number of observations, n; pass X", "p": "the number of features, p; pass X"}
_DENSE_LIMIT = 2000  # rows up to which a sparse matrix is quick to check as a full one
_ROUNDING = 1e-10  # relative, of an entry of a matrix that is said to be semidefinite


class Data:
    """`values` by name, in float64 or as whole numbers for a lookup, and `sizes` by name.

    A size comes from the arrays' shapes, else from a value of its name, else from a lookup's greatest value.
    `classes` are the labels that became -1 and +1, if they were others. Only `bounds` may be infinite.
    """

    def __init__(
        self,
        formulas: list[Tree],
        arguments: dict[str, Any],
        given: dict[str, Any],
        is_gram: bool,
        bounds: Collection[str] = (),
    ) -> None:
        self._bounds = bounds
        self.values: dict[str, Any] = {}
        self.sizes: dict[str, int] = {}
        self.classes: tuple[Any, Any] | None = None
        self._sources: dict[str, str] = {}
        named, needed = _names_and_sizes(*formulas)
        if "x" in arguments:
            self.values["x"] = arguments["x"] if is_gram else as_matrix(arguments["x"])
            self._learn(("n", "p"), self.values["x"].shape, "gram" if is_gram else "X")
        for name in (name for name in given if name in named):
            self._read(name, given[name], named[name])
        if "y" in arguments and "y" in named:
            self._read_y(arguments["y"], named["y"])
        for size in (name for name in given if name not in named):
            self._read_size(size, given[size])
        lookups = {name: shape.symbol.size for name, shape in named.items() if isinstance(shape.symbol, t.Lookup)}
        self._read_lookups({name: size for name, size in lookups.items() if name in self.values})
        if unknown := [size for size in needed if size not in self.sizes]:
            size = unknown[0]
            raise DataError(f"nothing that was passed gives {_MEANINGS.get(size, f'the size {size}; pass {size}=...')}")

    def _learn(self, axes: tuple[str, ...], lengths: tuple[int, ...], source: str) -> None:
        for size, length in zip(axes, lengths, strict=True):
            if not length:
                raise DataError(f"{source} is empty: its shape is {lengths}")
            self._sources.setdefault(size, source)
            if self.sizes.setdefault(size, length) != length:
                wanted = " × ".join(str(self.sizes.get(axis, axis)) for axis in axes)
                raise DataError(
                    f"{source} must hold {wanted} numbers, but its shape is {lengths}: "
                    f"{size} is {self.sizes[size]} by the shape of {self._sources[size]}"
                )

    def _read(self, name: str, value: Any, shape: Shape) -> None:
        if not shape.axes and isinstance(value, float) and value == np.inf and name not in self._bounds:
            raise DataError(f"{name} must be finite; for a hard margin, assemble a problem without slacks")
        if sparse.issparse(value) and len(shape.axes) == 2 and not isinstance(shape.symbol, t.Lookup):
            self.values[name] = as_matrix(value, name)
        else:
            value = value.toarray() if sparse.issparse(value) else value
            self.values[name] = as_array(value, name, (None,) * len(shape.axes), infinite=name in self._bounds)
        self._learn(shape.axes, self.values[name].shape, name)

    def _read_y(self, y: Any, shape: Shape) -> None:
        if shape.symbol != t.LABELS:
            return self._read("y", y, shape)
        try:
            self.values["y"], classes = as_labels(y, self.sizes.setdefault("n", np.size(y)))
        except DataError as error:
            if "different labels" not in str(error):
                raise
            raise DataError(f'{error}. If y holds real numbers, give the Problem targets="y"') from None
        self.classes = None if classes == (-1, 1) else classes

    def _read_size(self, size: str, value: Any) -> None:
        number = float(as_array(value, size, ()))
        if number < 1 or number % 1:
            raise DataError(f"the size {size} must be a whole number, at least 1, not {number:g}")
        source = self._sources.setdefault(size, "")
        if self.sizes.setdefault(size, int(number)) != number:
            raise DataError(f"{size} is given as {number:g}, but is {self.sizes[size]} by the shape of {source or 'y'}")

    def _read_lookups(self, lookups: dict[str, str]) -> None:
        known = dict(self.sizes)
        for name, size in lookups.items():
            array = self.values[name]
            wrong = (array % 1 != 0) | (array < 0) | (array >= known.get(size, WHOLE_LIMIT))
            if wrong.any():
                place = np.unravel_index(wrong.argmax(), wrong.shape)
                last = f"{size} - 1" + (f" = {known[size] - 1}" if size in known else "")
                raise DataError(
                    f"{name}[{', '.join(map(str, place))}] is {array[place]:.15g}, but as an index it must be a whole "
                    f"number in the range from 0 to {last}"
                )
            self.values[name] = array.astype(np.int64)
            self.sizes[size] = max(self.sizes.get(size, 0), int(array.max()) + 1)
        for size in set(lookups.values()) - known.keys():
            names = [name for name in lookups if lookups[name] == size]
            used = np.unique(np.concatenate([self.values[name].ravel() for name in names]))
            if len(used) < self.sizes[size]:
                raise DataError(
                    f"{' and '.join(names)} would make {size} = {self.sizes[size]}, but no entry is "
                    f"{(used != np.arange(len(used))).argmax()}. Count from 0 and without gaps, as np.unique("
                    f"{names[0]}, return_inverse=True)[1] does, or pass {size}=... if a class is meant to be empty"
                )


@lru_cache(maxsize=256)
def _names_and_sizes(*formulas: Tree) -> tuple[dict[str, Shape], list[str]]:
    return shapes(*formulas), sizes(*(formula for formula in formulas if not isinstance(formula, t.Word)))


def require_semidefinite(matrix: Matrix, name: str) -> None:
    """Refuse a matrix that is not symmetric and positive semidefinite, up to rounding. A large sparse one stays so."""
    if isinstance(matrix, np.ndarray) or matrix.shape[0] <= _DENSE_LIMIT or 10 * matrix.nnz > matrix.shape[0] ** 2:
        as_gram(matrix, name)
        return
    diagonal = matrix.diagonal()
    scale = sparse.diags_array(1 / np.sqrt(np.where(diagonal > 0, diagonal, _ROUNDING * abs(matrix).max() or 1)))
    unit, reach = scale @ matrix @ scale, abs(matrix).sum(axis=1)
    if abs(unit - unit.T).max() > _ROUNDING:
        raise DataError(f"{name} is not symmetric, so it is not semidefinite")
    if ((2 + _ROUNDING) * diagonal >= reach).all():  # as in a graph's Laplacian
        return
    shifted = (unit + _ROUNDING * sparse.eye_array(len(diagonal))).tocsc()
    factors = splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    if factors.U.diagonal().min() <= 0 or (factors.perm_r != factors.perm_c).any():
        raise DataError(f"{name} is not positive semidefinite: it has a negative eigenvalue beyond rounding")
