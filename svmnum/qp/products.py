"""One symbolic Product in numbers: a diagonal, a full or a sparse matrix, or two thin factors."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from itertools import combinations
from math import prod
from typing import Any, NamedTuple

import numpy as np

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, free_sizes, rebuilt
from derivations.proof.algebra.writing import multiplied
from derivations.proof.core.normal import requirements
from derivations.transforms.matrices.blocks import Product
from svmnum.errors import DataError
from svmnum.qp.evaluate import Evaluator
from svmnum.qp.structure import Factored, Kept, Part, dense, times
from svmnum.qp.tensors import LISTED, Tensor, apply, axes_of, contract, joined, require_room, scatter

_ROW, _COLUMN = t.index("$row"), t.index("$column")  # these number the rows and the columns that are kept


class _Cut(NamedTuple):
    """A product as left @ right.T. It is `natural` if it sums over no index of the rows or the columns alone."""

    left: Product
    right: Product
    natural: bool
    inner: bool


class Products:
    """Turns Products into matrices, with one set of values."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        # Equal halves are the same array, by which the solver sees that two products share a factor.
        self._halves: dict[tuple[Product, int], Any] = {}

    def number(self, term: Tree) -> float:
        return float(_finite(self.evaluator, term).array)

    def part(self, product: Product, rows: Kept = None, columns: Kept = None, in_objective: bool = False) -> Part:
        """The matrix, or only these of its rows and columns."""
        scale, product = self.number(product.scale), _in_plain_indices(product)
        if not product.columns:  # the evaluator takes inner sums without a table of their terms
            for index in product.indices[len(product.rows) :]:
                inside = [factor for factor in product.factors if index.name in free_indices(factor)]
                if any(isinstance(factor, t.Dot) for factor in inside):
                    outside = (factor for factor in product.factors if factor not in inside)
                    product = replace(product, factors=(*outside, t.Sum(multiplied(inside), index)))
        cuts = [] if self.evaluator.gram is not None else _cuts(product, True)
        smaller = min(prod(self.evaluator.shape(axes)) for axes in (product.rows, product.columns))
        useful = [
            cut
            for cut in (*cuts, *_cuts(product, False))
            if cut.natural or ((cut.inner or in_objective) and 2 * self._rank(cut) < smaller)
        ]
        if not useful:
            return scale * self._entries(product, rows, columns)
        left, right, *_ = min(useful, key=self._rank)
        return Factored(scale, self._half(left, rows), self._half(right, columns))

    def _rank(self, cut: _Cut) -> int:
        return prod(self.evaluator.shape(cut.left.columns))

    def _half(self, product: Product, rows: Kept = None) -> Any:
        if (key := (product, id(rows))) not in self._halves:
            if cuts := [cut for cut in _cuts(product, False) if cut.inner]:
                left, right, *_ = min(cuts, key=self._rank)
                self._halves[key] = times(self._half(left, rows), self._half(right).T)
            else:
                self._halves[key] = self._entries(product, rows, None)
        return self._halves[key]

    def _entries(self, product: Product, kept_rows: Kept, kept_columns: Kept) -> Any:
        """Lists the index values that guards, lookups and sparse data leave, and is dense along the other indices."""
        whole, rows, columns = self.evaluator, product.rows, product.columns
        ends = (_ROW, rows, kept_rows), (_COLUMN, columns, kept_columns)
        height, width = shape = tuple(prod(whole.shape(end)) if kept is None else len(kept) for _, end, kept in ends)
        guarded = [
            {at.name: np.arange(len(kept)), **whole.entries(end, kept)} for at, end, kept in ends if kept is not None
        ]
        entries = joined(*guarded, *map(whole.support, product.factors))
        for factor in product.factors if max(len(rows), len(columns)) > 1 else ():
            if _is_indicator(factor) and len(free := free_sizes(factor)) > 1 and not free.keys() <= entries.keys():
                indices = [t.index(*pair) for pair in free.items()]
                entries = joined(entries, whole.entries(indices, whole.all_where(factor.condition, indices)))
        here = whole.at(entries)
        row, column = (here.place(end) if kept is None else here.index(at) for at, end, kept in ends)
        axes = axes_of(row, column)
        values = contract([Tensor(np.float64(1)), *(_finite(here, factor) for factor in product.factors)], axes)
        if rows == columns and np.array_equal(np.asarray(kept_rows), np.asarray(kept_columns)):
            places, weights = map(np.ravel, apply(np.broadcast_arrays, row, values).array)
            return np.bincount(places, weights, height).astype(float, copy=False)
        in_order = LISTED not in axes or (guarded and entries is guarded[0] and (LISTED,) in (row.axes, column.axes))
        if in_order and not set(row.axes) & set(column.axes):
            require_room(shape)
            full = np.empty(np.shape(row.array) + np.shape(column.array))
            full[...] = values.along(axes)
            return full.reshape(shape)
        matrix = scatter(values, row, column, (height, width))
        return matrix if rows and columns else dense(matrix)


def _finite(evaluator: Evaluator, term: Tree) -> Tensor:
    value = evaluator.scalar(term)
    if not np.isfinite(value.array).all():
        # The normal form takes a term out of the branch that protects it, and multiplies it by 0 there.
        conditions = [need.condition for need in requirements(term) if need.needed]
        value = evaluator.scalar(t.Cases(t.And(*conditions), term, t.ZERO)) if conditions else value
        if not np.isfinite(value.array).all():
            raise not_finite(term)
    return value


def not_finite(term: Tree, where: str = "with these values") -> DataError:
    return DataError(f"the term {term} is not a finite number {where}")


def _is_indicator(factor: Tree) -> bool:
    return isinstance(factor, t.Cases) and factor.otherwise == 0 and factor.then == 1


@lru_cache(maxsize=4096)
def _in_plain_indices(product: Product) -> Product:
    """Unscaled, with a new index, and a factor that ties it, for each lookup and for an index twice on one side."""
    ties: dict[Tree, Tree] = {}
    factors: list[Tree] = []

    def tied(term: Tree) -> Tree:
        index = t.index(f"$tie{len(factors)}", t.size_of(term))
        factors.append(t.Cases(t.CompareIndices(index, "==", term), t.ONE, t.ZERO))
        return index

    def plain(term: Tree) -> Tree:
        if isinstance(term, t.Item) and isinstance(term.family, t.Lookup):
            return ties[term] if term in ties else ties.setdefault(term, tied(term))
        return rebuilt(term, plain) if not isinstance(term, t.Binder) else term

    def side(terms: tuple[Tree, ...]) -> tuple[Tree, ...]:
        return tuple(tied(plain(term)) if term in terms[:place] else plain(term) for place, term in enumerate(terms))

    rows, columns = side(product.rows), side(product.columns)
    others = [plain(factor) if len(free_indices(factor)) > 1 else factor for factor in product.factors]
    result = Product(t.ONE, (*factors, *others), rows, columns)
    # Two lookups that must be equal share their new index.
    for factor in filter(_is_indicator, others):
        match factor.condition:
            case t.CompareIndices(left, "==", right) if {left, right} <= {*ties.values()} & {*result.indices}:
                if not any({left, right} <= {*axes} for axes in (result.rows, result.columns)):
                    rest = tuple(each for each in result.factors if each != factor)
                    result = replace(result, factors=rest).renamed({right.name: left})
    return result


@lru_cache(maxsize=4096)
def _cuts(product: Product, through_coordinates: bool) -> list[_Cut]:
    """Each set of indices that, once fixed, leaves no factor between the rows and the columns."""
    product = product.in_coordinates() if through_coordinates else product
    rows, columns = set(product.rows), set(product.columns)
    free = sorted({*product.indices} - (rows & columns), key=str)
    cuts = []
    for chosen in (subset for size in range(min(len(free), 3) + 1) for subset in combinations(free, size)):
        fixed = {*chosen, *(rows & columns)}
        reached, left = {index.name for index in rows - fixed}, []
        for _ in product.factors:
            left = [factor for factor in product.factors if reached.intersection(free_indices(factor))]
            reached |= {name for factor in left for name in free_indices(factor)} - {index.name for index in fixed}
        if rows - fixed and columns - fixed and not any(index.name in reached for index in columns):
            middle = tuple(sorted(fixed, key=lambda index: (t.size_of(index), index.name)))
            right = tuple(factor for factor in product.factors if factor not in left)
            halves = Product(t.ONE, tuple(left), product.rows, middle), Product(t.ONE, right, product.columns, middle)
            inner = set(chosen) - rows - columns
            natural = all(index in inner or index.name.startswith("$tie") for index in chosen)
            cuts.append(_Cut(halves[0].canonical(), halves[1].canonical(), natural, bool(inner)))
    return cuts
