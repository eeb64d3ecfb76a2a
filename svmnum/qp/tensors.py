"""Arrays whose axes are named by indices, and lists of index values that stand in for sparse ones."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import reduce
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from svmnum.numeric import memory

Axes: TypeAlias = tuple[Hashable, ...]
Entries: TypeAlias = dict[str, np.ndarray]
"""Some combinations of index values: for each index, by name, its value in each of them."""

LISTED = "$entry"  # the axis that runs along Entries


class Tensor(NamedTuple):
    """Numbers with a name for each axis: the free index that runs along it."""

    array: Any
    axes: Axes = ()

    def along(self, axes: Axes) -> Any:
        """The numbers, arranged to broadcast against an array with these axes."""
        if self.axes == axes or not self.axes:
            return self.array
        ordered = self.array.transpose([self.axes.index(axis) for axis in axes if axis in self.axes])
        return ordered[tuple(slice(None) if axis in self.axes else None for axis in axes)]


def axes_of(*tensors: Tensor) -> Axes:
    return tuple(dict.fromkeys(axis for tensor in tensors for axis in tensor.axes))


def without(axes: Axes, *dropped: Hashable) -> Axes:
    return tuple(axis for axis in axes if axis not in dropped)


def apply(function: Callable[..., Any], *operands: Tensor) -> Tensor:
    axes = axes_of(*operands)
    arrays = [operand.along(axes) for operand in operands]
    if len(axes) > 1:
        require_room(np.broadcast_shapes(*map(np.shape, arrays)))
    return Tensor(function(*arrays), axes)


def reduced(function: Callable[..., Any], tensor: Tensor, axis: Hashable) -> Tensor:
    """A least, a greatest, `all` or `any` along an axis that the tensor need not have."""
    array, axes = tensor
    return Tensor(function(array, axes.index(axis)), without(axes, axis)) if axis in axes else tensor


def contract(factors: list[Tensor], kept: Axes) -> Tensor:
    """The product, summed over the axes that are not `kept`, without forming it whole."""
    axes = axes_of(*factors)
    kept = tuple(axis for axis in axes if axis in kept)
    if kept == axes:
        return reduce(lambda a, b: apply(np.multiply, a, b), sorted(factors, key=lambda f: np.size(f.array)))
    lengths = {axis: length for f in factors for axis, length in zip(f.axes, np.shape(f.array), strict=True)}
    require_room([lengths[axis] for axis in kept])
    operands = [item for f in factors for item in (f.array, [axes.index(axis) for axis in f.axes])]
    return Tensor(np.einsum(*operands, [axes.index(axis) for axis in kept], optimize=len(axes) > 1), kept)


def position(places: Iterable[Tensor], lengths: Iterable[int]) -> Tensor:
    """Where these index values are in an array of that shape, counted in C order."""
    flat = Tensor(np.int64(0))
    for place, length in zip(places, lengths, strict=True):
        flat = apply(np.add, Tensor(flat.array * length, flat.axes), place)
    return flat


def scatter(values: Tensor, rows: Tensor, columns: Tensor, shape: tuple[int, int]) -> sparse.csr_array:
    """The matrix in which each value is added at its row and column."""
    data, *places = map(np.ravel, apply(np.broadcast_arrays, rows, columns, values).array[::-1])
    matrix = sparse.csr_array((data.astype(float, copy=False), (places[1], places[0])), shape=shape)
    matrix.eliminate_zeros()
    return matrix


def gather(table: Any, *places: Tensor) -> Tensor:
    """table[places], for a sparse table too."""

    def picked(*indices: np.ndarray) -> np.ndarray:
        if not sparse.issparse(table):
            return table[indices]
        rows, columns = np.broadcast_arrays(*indices)
        return table[rows.flatten(), columns.flatten()].reshape(rows.shape) if rows.size else np.zeros(rows.shape)

    return apply(picked, *places)


def count(entries: Entries) -> int:
    """How many combinations there are. Of no index there is one."""
    return len(next(iter(entries.values()))) if entries else 1


def joined(*tables: Entries) -> Entries:
    """The combinations that agree with one from each table, in the order of the first."""
    result, pending = (tables[0] if tables else {}), list(tables[1:])
    while pending:
        other = pending.pop(int(np.argmax([len(table.keys() & result.keys()) for table in pending])))
        result = _join(result, other) if result and other else result or other
    return result


def united(*tables: Entries) -> Entries:
    """The combinations that are in any of the tables, if all list the same indices; else no restriction."""
    if len({frozenset(table) for table in tables}) != 1 or not tables[0]:
        return {}
    stacked = np.hstack([[table[name] for name in tables[0]] for table in tables])
    return dict(zip(tables[0], np.unique(stacked, axis=1) if tables[1:] else stacked, strict=True))


def _join(left: Entries, right: Entries) -> Entries:
    ours, theirs = np.zeros(count(left), np.int64), np.zeros(count(right), np.int64)
    for name in left.keys() & right.keys():
        length = 1 + max(left[name].max(initial=0), right[name].max(initial=0))
        ours, theirs = ours * length + left[name], theirs * length + right[name]
    order = np.argsort(theirs, kind="stable")
    first, last = (np.searchsorted(theirs[order], ours, side) for side in ("left", "right"))
    matches = last - first
    require_room([int(matches.sum()), len(left | right)])
    from_left = np.repeat(np.arange(len(ours)), matches)
    from_right = order[np.arange(len(from_left)) + (last - np.cumsum(matches))[from_left]]
    return {name: values[from_left] for name, values in left.items()} | {
        name: values[from_right] for name, values in right.items()
    }


def require_room(shape: Iterable[int]) -> None:
    if (size := 24 * prod(shape)) > 10**6:
        table = " × ".join(f"{length:,}" for length in shape)
        memory.require(size, f"a term with {table} values", "use fewer rows, or sparse data")
