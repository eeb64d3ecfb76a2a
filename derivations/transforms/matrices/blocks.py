"""Matrix blocks in symbolic sizes. Terms in here hold data and parameters only, never a decision variable."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Literal, NamedTuple, TypeAlias

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import Shape, free_indices, free_sizes, fresh_index, length_of, reindex, spellings
from derivations.proof.algebra.writing import added, multiplied
from derivations.transforms.lowering.sides import Place, Side


def indices_of(*index_terms: Tree) -> list[Tree]:
    """The indices in these index terms, once each and in the order written."""
    nested = (indices_of(*term.indices) if isinstance(term, t.Item) else [term] for term in index_terms)
    return list(dict.fromkeys(index for indices in nested for index in indices))


def entry(shape: Shape, place: tuple[Tree, ...]) -> Tree:
    """The number that a name holds at one index term for each of its axes."""
    return t.Coordinate(shape.at(*place[:-1]), place[-1]) if shape.length else shape.at(*place)


@dataclass(frozen=True)
class Product:
    """A matrix, as in einsum: for all values of the indices, `scale` times the `factors` adds to one entry.

    `rows` and `columns` say which entry, with an index term for each axis. So X has the factor x[i, d], the rows (i,)
    and the columns (d,); an identity has no factor, and the same rows as columns; and a single column has no axis.
    """

    scale: Tree
    factors: tuple[Tree, ...] = ()
    rows: tuple[Tree, ...] = ()
    columns: tuple[Tree, ...] = ()

    @cached_property
    def indices(self) -> list[Tree]:
        """Those of the rows, then those of the columns, then the inner ones."""
        inner = (t.index(*pair) for factor in self.factors for pair in free_sizes(factor).items())
        return indices_of(*self.rows, *self.columns, *inner)

    def transpose(self) -> Product:
        return Product(self.scale, self.factors, self.columns, self.rows).canonical()

    def fresh_index(self, size: str) -> Tree:
        return fresh_index(size, spellings(self.scale, *self.factors, *self.rows, *self.columns))

    def renamed(self, renaming: dict[str, Tree]) -> Product:
        def place(term: Tree) -> Tree:
            return reindex(term, renaming) if term.args else renaming.get(term.name, term)

        factors = tuple(reindex(factor, renaming) for factor in self.factors)
        return Product(self.scale, factors, tuple(map(place, self.rows)), tuple(map(place, self.columns)))

    def canonical(self) -> Product:
        """The same matrix with its indices named, and its factors ordered, in one fixed way."""
        outer, forms = indices_of(*self.rows, *self.columns), []
        for inner in permutations(self.indices[len(outer) :]):
            renaming: dict[str, Tree] = {}
            for index in (*outer, *inner):
                renaming[index.name] = fresh_index(t.size_of(index), [new.name for new in renaming.values()])
            form = self.renamed(renaming)
            factors = tuple(sorted(map(_ordered, form.factors), key=str))
            forms.append(Product(self.scale, factors, form.rows, form.columns))
        return min(forms, key=lambda form: str(form.factors)) if forms[1:] else forms[0]

    def in_coordinates(self) -> Product:
        """With each inner product that joins different indices as a sum over coordinates, so XX' has two factors."""
        for place, factor in enumerate(self.factors):
            if isinstance(factor, t.Dot) and len(free_indices(factor)) > 1:
                index = self.fresh_index(str(length_of(factor.left)))
                halves = (t.Coordinate(vector, index) for vector in factor.args)
                factors = (*self.factors[:place], *halves, *self.factors[place + 1 :])
                return Product(self.scale, factors, self.rows, self.columns).in_coordinates()
        return self


def _ordered(factor: Tree) -> Tree:
    return t.Dot(*sorted(factor.args, key=str)) if isinstance(factor, t.Dot) else factor


Block: TypeAlias = tuple[Product, ...]
"""The sum of its products; the empty sum is a zero block."""


def between(left: Shape | None, block: Iterable[Product], right: Shape | None = None) -> Tree:
    """left' block right, multiplied out into a term. None is the number 1."""
    parts = []
    for product in block:
        ends = [entry(shape, place) for shape, place in ((left, product.rows), (right, product.columns)) if shape]
        term = multiplied([product.scale, *product.factors, *ends])
        for index in product.indices:
            term = t.Sum(term, index)
        parts.append(term)
    return added(parts)


class RowBlocks(NamedTuple):
    """The rows of Gx <= h or of Ax = b that come from one comparison, before its guard picks among them."""

    side: Side
    axes: tuple[str, ...]
    coefficients: dict[str, Block]  # by variable; one that is absent has a zero block
    bound: Block


@dataclass(frozen=True)
class Blocks:
    """min x'Px/2 + q'x + constant subject to Gx <= h and Ax = b. That objective is `sign` times the problem's own.

    In the last inequalities, whose sides have a cone, h - Gx lies in that cone instead.
    """

    sign: Literal[1, -1]
    shapes: dict[str, Shape]  # of every name
    columns: dict[str, tuple[str, ...]]  # each variable's axes, in the order of `over`
    quadratic: dict[tuple[str, str], Block]  # P, both triangles; a pair that is absent has a zero block
    linear: dict[str, Block]  # q
    constant: Tree
    inequalities: tuple[RowBlocks, ...]
    equalities: tuple[RowBlocks, ...]
    occurrences: dict[str, list[Place]]  # of each variable with several indices

    @property
    def has_labels(self) -> bool:
        """Whether y is -1 or +1, and not a target or a lookup."""
        return "y" in self.shapes and self.shapes["y"].symbol == t.LABELS
