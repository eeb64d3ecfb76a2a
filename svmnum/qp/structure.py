"""A QP in numbers, kept block by block so that diagonals, sparsity and low rank are not lost."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from derivations.language.trees import shapes
from derivations.transforms.matrices.blocks import Blocks
from svmnum.numeric import accurate, memory
from svmnum.numeric.inputs import Matrix
from svmnum.qp.cones import Cones

_LARGE = 10**6  # entries beyond which a table of nearly all zeros is returned sparse


@dataclass(frozen=True)
class Factored:
    """The matrix `scale * left @ right.T`, not multiplied out."""

    scale: float
    left: Matrix
    right: Matrix
    ndim = 2

    @property
    def T(self) -> Factored:
        return Factored(self.scale, self.right, self.left)

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape[0], self.right.shape[0]

    def __matmul__(self, vector: np.ndarray) -> np.ndarray:
        return self.left @ (self.scale * (self.right.T @ vector))

    def __abs__(self) -> Factored:
        """An upper bound on the absolute value of each entry."""
        left = abs(self.left)
        return Factored(abs(self.scale), left, left if self.right is self.left else abs(self.right))

    @property
    def size(self) -> float:
        """At least the number of entries that `multiplied` stores."""
        if sparse.issparse(self.left) and sparse.issparse(self.right):
            return float(np.dot(*((half != 0).sum(axis=0).astype(float) for half in (self.left, self.right))))
        return float(prod(self.shape))

    def multiplied(self) -> Matrix:
        product = self.left @ self.right.T
        product *= self.scale
        return product

    def toarray(self) -> np.ndarray:
        return dense(self.multiplied())


Part: TypeAlias = Matrix | Factored
"""A summand of a block. An array with one axis is a diagonal."""


def dense(part: Any) -> np.ndarray:
    """Any part as a full array."""
    if isinstance(part, np.ndarray):
        return part if part.ndim == 2 else np.diag(part)
    return part.toarray()


def times(left: Any, right: Any) -> Any:
    """The matrix product, where an array with one axis is a diagonal. So `right` may also be a vector."""
    if left.ndim == 2 and right.ndim == 2:
        return left @ right
    product = left[:, None] * right if right.ndim == 2 else left * right
    return product.tocsr() if sparse.issparse(product) else product


def plus(left: Any, right: Any) -> Any:
    """The sum of two parts that are not factored."""
    if left.ndim == right.ndim:
        return left + right
    diagonal, full = (left, right) if left.ndim == 1 else (right, left)
    if sparse.issparse(full):
        return full + sparse.diags_array(diagonal)
    total = full.copy()
    np.einsum("ii->i", total)[:] += diagonal
    return total


Kept: TypeAlias = np.ndarray | None
"""Positions in C order, ascending; None for all."""
Layout: TypeAlias = tuple[str | int, tuple[int, ...], Kept]


class Group(NamedTuple):
    """The columns of one variable, or the rows of one comparison.

    They are the entries, in C order, of an array of this `shape`, or only those that are `kept`.
    """

    name: str | int
    span: slice
    shape: tuple[int, ...]
    kept: Kept = None

    @property
    def size(self) -> int:
        return self.span.stop - self.span.start

    @property
    def scalar(self) -> bool:
        return not self.shape

    def shaped(self, vector: np.ndarray) -> Any:
        """Its share of a vector, as a float or in its shape, with 0 for what is not kept."""
        own = vector[self.span]
        if self.kept is None:
            array = own.reshape(self.shape).copy()
        elif len(self.shape) == 2 and prod(self.shape) > max(_LARGE, 100 * self.size):
            return sparse.csr_array((own, np.unravel_index(self.kept, self.shape)), shape=self.shape)
        else:
            array = np.zeros(self.shape)
            array.flat[self.kept] = own
        return array if self.shape else float(array)


@dataclass(frozen=True)
class BlockMatrix:
    """A matrix as a sum of parts, each at the crossing of a group of rows and a group of columns."""

    rows: tuple[Group, ...]
    columns: tuple[Group, ...]
    parts: tuple[tuple[int, int, Part], ...]

    @cached_property
    def shape(self) -> tuple[int, int]:
        return sum(group.size for group in self.rows), sum(group.size for group in self.columns)

    @cached_property
    def T(self) -> BlockMatrix:
        return BlockMatrix(self.columns, self.rows, tuple((c, r, part.T) for r, c, part in self.parts))

    @cached_property
    def _placed(self) -> list[tuple[slice, slice, Any]]:
        return [(self.rows[r].span, self.columns[c].span, part) for r, c, part in self.parts]

    def __matmul__(self, vector: np.ndarray) -> np.ndarray:
        result = np.zeros(self.shape[0])
        for rows, columns, part in self._placed:
            result[rows] += part * vector[columns] if part.ndim == 1 else part @ vector[columns]
        return result

    def __abs__(self) -> BlockMatrix:
        return BlockMatrix(self.rows, self.columns, tuple((r, c, abs(part)) for r, c, part in self.parts))

    def build(self, name: str, compressed: bool = False) -> Matrix:
        """The whole matrix: CSR, or unless `compressed` an array where every block is full. `name` is for a refusal."""
        full = {(r, c) for r, c, part in self.parts if _is_full(part)}
        all_full = not compressed and bool(full) and len(full) == len(self.rows) * len(self.columns)
        entries = sum(prod(part.shape) if all_full else min(part.size, prod(part.shape)) for *_, part in self.parts)
        memory.require(
            (16 if all_full else 48) * entries,
            f"the {self.shape[0]:,} × {self.shape[1]:,} matrix {name}",
            "svmnum.solve works without building it, and the primal of a linear model has no n × n block",
        )
        if all_full:
            array = np.zeros(self.shape)
            for rows, columns, part in self._placed:
                array[rows, columns] += dense(part)
            return array
        grid = [[sparse.csr_array((r.size, c.size)) for c in self.columns] for r in self.rows]
        for r, c, part in self.parts:
            grid[r][c] = grid[r][c] + as_sparse(part)
        return sparse.block_array(grid, format="csr") if grid else sparse.csr_array(self.shape)


def _is_full(part: Part) -> bool:
    return part.size >= prod(part.shape) if isinstance(part, Factored) else part.ndim == 2 and not sparse.issparse(part)


def accurate_sum(addend: np.ndarray, *products: tuple[BlockMatrix, np.ndarray]) -> np.ndarray:
    """The addend plus each matrix times its vector, as if in twice the digits and rounded once."""
    terms = [addend]
    for matrix, vector in products:
        for r, c, part in matrix.parts:
            own, pair = vector[matrix.columns[c].span], np.zeros((2, len(addend)))
            if isinstance(part, Factored):
                high, low = accurate.product_pair(_by_rows(part.right.T), own)
                found = accurate.product_pair(_by_rows(part.left), part.scale * high, part.left @ (part.scale * low))
            else:
                found = accurate.product_pair(_by_rows(part), own)
            pair[:, matrix.rows[r].span] = found
            terms.extend(pair)
    return accurate.product(np.column_stack(terms), np.ones(len(terms)))


def _by_rows(part: Any) -> Matrix:
    return part if isinstance(part, np.ndarray) and part.ndim == 2 and part.size else as_sparse(part)


def as_sparse(part: Any) -> sparse.csr_array:
    if part.ndim == 1:
        return sparse.diags_array(part, format="csr")
    return sparse.csr_array(part.multiplied() if isinstance(part, Factored) else part)


@dataclass(frozen=True)
class Structure:
    """min x'Px/2 + q'x + constant subject to Gx <= h and Ax = b; that objective is `sign` times the problem's own."""

    P: BlockMatrix
    q: np.ndarray
    G: BlockMatrix
    h: np.ndarray
    A: BlockMatrix
    b: np.ndarray
    constant: float
    sign: int
    labels: np.ndarray | None = None  # y, where the problem has it; only used to explain a result
    points: Matrix | None = None  # likewise X, or the Gram matrix
    blocks: Blocks | None = None  # likewise the symbols
    classes: tuple[Any, Any] | None = None  # the user's labels that became -1 and +1, if they were others
    cones: Cones | None = None  # in which h - Gx lies, unless it only has to be nonnegative

    def in_order(self, rows: Any) -> Any:
        """G or h with the rows of each cone together, as solvers and files have them."""
        return rows if self.cones is None else rows[self.cones.order]

    def feasible_slack(self, slack: np.ndarray) -> np.ndarray:
        """A value that h - Gx may have, near this one."""
        return np.maximum(slack, 0) if self.cones is None else self.cones.inside(slack)

    def feasible_multipliers(self, z: np.ndarray) -> np.ndarray:
        return np.maximum(z, 0) if self.cones is None else self.cones.inside_dual(z)

    def bound_name(self, position: int) -> str | None:
        """The parameters, such as C, in the bound of this group of inequalities."""
        if self.blocks is None:
            return None
        products = self.blocks.inequalities[position].bound
        return " × ".join(shapes(*(term for each in products for term in (each.scale, *each.factors)))) or None


def lay_out(listed: Iterable[Layout]) -> tuple[Group, ...]:
    """Groups, one after another, from their names, their shapes and what they keep."""
    groups, start = [], 0
    for name, shape, kept in listed:
        groups.append(
            Group(name, slice(start, start := start + (prod(shape) if kept is None else len(kept))), shape, kept)
        )
    return tuple(groups)


def spans(groups: tuple[Group, ...]) -> dict[Any, slice]:
    """Where each name is: its first group, and those that follow it at once."""
    found: dict[Any, slice] = {}
    for name, span, *_ in groups:
        if name not in found or found[name].stop == span.start:
            found[name] = slice(found.get(name, span).start, span.stop)
    return found
