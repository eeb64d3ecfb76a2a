"""Matrix blocks in symbolic n and p that remember their structure.

A block is a sum of products, and a product is a scalar times a chain of factors. Terms in here hold data and
parameters only, never a decision variable.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from derivations.language.terms import Tree

Size: TypeAlias = Literal["1", "n", "p"]


@dataclass(frozen=True)
class Diagonal:
    """n × n, with `entry`, a term in i, on the diagonal."""

    entry: Tree


@dataclass(frozen=True)
class Column:
    """n × 1, holding `entry`: a term in i, or the number 1."""

    entry: Tree
    transposed: bool = False


@dataclass(frozen=True)
class VectorColumn:
    """p × 1, holding `vector`: a vector term with no free index."""

    vector: Tree
    transposed: bool = False


@dataclass(frozen=True)
class Stack:
    """n × p, whose row i is `vector`: a vector term in i, nearly always x[i], which makes this X."""

    vector: Tree
    transposed: bool = False


@dataclass(frozen=True)
class Table:
    """n × n, with `entry`, a term in i and j, in row i and column j."""

    entry: Tree
    transposed: bool = False


Factor: TypeAlias = Diagonal | Column | VectorColumn | Stack | Table


@dataclass(frozen=True)
class Product:
    """`scale` times the matrix product of `factors`; with no factor, `scale` times an identity.

    Inner products of two observations stay factored, as a Stack next to a transposed one.
    """

    scale: Tree
    factors: tuple[Factor, ...] = ()

    def transpose(self) -> Product:
        flipped = (f if isinstance(f, Diagonal) else replace(f, transposed=not f.transposed) for f in self.factors)
        return Product(self.scale, tuple(flipped)[::-1])


Block: TypeAlias = tuple[Product, ...]
"""The sum of its products; the empty sum is a zero block."""


@dataclass(frozen=True)
class Rows:
    """Rows of Gx <= h or of Ax = b that come from one comparison.

    A chain or an `and` gives several Rows with the same `key`, next to each other and in the order written.
    `left <= right` and `left == right` become `left - right`; `left >= right` becomes `right - left`.
    """

    key: str | int
    size: Size
    coefficients: dict[str, Block]  # by variable; one that is absent has a zero block
    bound: Block  # size × 1


@dataclass(frozen=True)
class Blocks:
    """min x'Px/2 + q'x + constant subject to Gx <= h and Ax = b. That objective is `sign` times the problem's own."""

    sign: Literal[1, -1]
    columns: dict[str, Size]  # the variables, in the order of `over`
    quadratic: dict[tuple[str, str], Block]  # P, both triangles; a pair that is absent has a zero block
    linear: dict[str, Block]  # q; each block is size × 1
    constant: Tree
    inequalities: tuple[Rows, ...]
    equalities: tuple[Rows, ...]
