"""The value of a term or a condition, for all values of its indices at once, in numpy."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import reduce
from math import prod
from typing import Any, Self

import numpy as np
import sympy
from scipy import sparse

from derivations.language import terms as t
from derivations.language.atoms import atom_of
from derivations.language.calls import domain, meaning
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, free_sizes, is_vector, length_of, shapes, subtrees
from svmnum.numeric import memory
from svmnum.qp.multiples import ONE, Multiple, inner_products, merged, numbered, summed
from svmnum.qp.sums import by_one_index, factors_of, pushed_in
from svmnum.qp.tensors import (
    LISTED,
    Entries,
    Tensor,
    apply,
    axes_of,
    contract,
    count,
    gather,
    joined,
    position,
    reduced,
    require_room,
    united,
    without,
)

_FOLDS: dict[type, Callable[..., Any]] = {t.Add: np.add, t.Mul: np.multiply, t.Div: np.divide, t.Pow: np.power}
_FOLDS |= {t.RealPow: np.power, t.Or: np.logical_or}
_FOLDS |= dict.fromkeys((t.And, t.Chain, t.Word), np.logical_and)
_FUNCTIONS: dict[type, Callable[..., Any]] = {t.Neg: np.negative, t.Not: np.logical_not, t.Cases: np.where}
_REDUCTIONS: dict[type, Callable[..., Any]] = {t.Smallest: np.min, t.Largest: np.max}
_REDUCTIONS |= {t.ForAll: np.all, t.Exists: np.any}
_COMPARISONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq}
_COMPARISONS |= {"!=": operator.ne, ">=": operator.ge, ">": operator.gt}
BYTES_EACH = 400  # for a variable or a row of a QP: its own numbers, and the vectors that solving keeps for it
_AT_ONCE = 2**21  # values of a condition that are held at a time


def evaluate(
    tree: Tree, values: Mapping[str, Any], indices: Sequence[Tree] | None = None, gram: np.ndarray | None = None
) -> np.ndarray:
    """The value of a term or a condition, with an axis for each index, and a last one for a vector's coordinates.

    The indices are by default the free ones, in alphabetical order. A scalar's name may be bound to an array, which
    evaluates the tree for each entry. Undefined terms give NaN or inf. `gram` is as for an `Evaluator`.
    """
    evaluator = Evaluator(values, gram)
    for name, shape in shapes(tree).items():
        evaluator.sizes = dict(zip(shape.axes, np.shape(values.get(name, 0)), strict=False)) | evaluator.sizes
    return evaluator.array(tree, indices)


class Evaluator:
    """Evaluates trees on one set of values. Sizes that are not in `sizes` come from x or from `values`.

    With `gram`, a vector is held as its coefficients over the observations, and `gram` gives the inner products.
    `rounding` is the relative difference up to which two sides of a comparison count as equal.
    """

    def __init__(
        self,
        values: Mapping[str, Any],
        gram: np.ndarray | None = None,
        rounding: float = 0.0,
        sizes: Mapping[str, int] | None = None,
    ) -> None:
        self.values, self.gram, self.rounding = values, gram, rounding
        self.sizes = dict(zip("np", np.shape(values.get("x", 0) if gram is None else gram), strict=False))
        self.sizes |= sizes or {}
        self.listed: Entries = {}

    def at(self, entries: Entries) -> Self:
        """The evaluator in which these indices take only the listed values, along one axis."""
        other = copy(self)
        other.listed = entries
        return other

    def size(self, name: str) -> int:
        return self.sizes[name] if name in self.sizes else int(self.values[name])

    def index(self, term: Tree) -> Tensor:
        """The value of an index term."""
        if isinstance(term, t.Item):
            return gather(np.asarray(self.values[term.family.name], dtype=np.int64), *map(self.index, term.indices))
        if term.name in self.listed:
            return Tensor(self.listed[term.name], (LISTED,))
        return Tensor(np.arange(self.size(t.size_of(term))), (term.name,))

    def place(self, terms: Sequence[Tree]) -> Tensor:
        """The position, in C order, that these index terms have in an array with an axis for each."""
        return position(map(self.index, terms), self.shape(terms))

    def shape(self, terms: Sequence[Tree]) -> tuple[int, ...]:
        return tuple(self.size(t.size_of(term)) for term in terms)

    def array(self, tree: Tree, indices: Sequence[Tree] | None = None) -> np.ndarray:
        """As `evaluate`."""
        if length := length_of(tree):
            own = [t.index(*pair) for pair in free_sizes(tree).items()] if indices is None else indices
            return self.array(t.Coordinate(tree, last := t.index("$coordinate", length)), [*own, last])
        with np.errstate(all="ignore"):
            value = self.scalar(tree)
        if indices is None:
            return np.asarray(value.along(tuple(sorted(value.axes, key=str))))
        return np.array(np.broadcast_to(value.along(tuple(index.name for index in indices)), self.shape(indices)))

    def scalar(self, tree: Tree) -> Tensor:
        """The value of a scalar term or a condition."""
        kind = type(tree)
        if kind in _FOLDS:
            return reduce(lambda a, b: apply(_FOLDS[kind], a, b), map(self.scalar, tree.args))
        if kind in _FUNCTIONS:
            return apply(_FUNCTIONS[kind], *map(self.scalar, tree.args))
        if (atom := atom_of(tree)) and atom[0].numpy:
            function, (first, *others) = getattr(np, atom[0].numpy), map(self.scalar, atom[1])
            return reduce(lambda a, b: apply(function, a, b), others, first) if others else apply(function, first)
        match tree:
            case t.Call():
                return apply(np.where, self.scalar(domain(tree)), self.scalar(meaning(tree)), Tensor(np.nan))
            case sympy.Rational():
                return Tensor(np.float64(tree.p / tree.q if abs(tree.p) < 1e300 else float(tree)))
            case sympy.Symbol() if kind is t.Size or tree == t.COUNT:
                return Tensor(np.float64(self.size(tree.name)))
            case sympy.Symbol():
                array = np.asarray(self.values[tree.name], dtype=float)
                return Tensor(array, tuple(range(array.ndim)))
            case t.Item(family):
                return gather(self.values[family.name], *map(self.index, tree.indices))
            case t.Coordinate(vector, index):
                parts = (
                    apply(np.multiply, m.weight, gather(m.base, m.row, self.index(index)))
                    for m in self._multiples(vector)
                )
                return reduce(lambda a, b: apply(np.add, a, b), parts)
            case t.Dot(left, right):
                return self._dot(self._multiples(left), self._multiples(right))
            case t.Norm(operand):
                vector = merged(self._multiples(operand))
                return apply(lambda square: np.sqrt(np.maximum(square, 0)), self._dot(vector, vector))
            case t.Binder() if (found := by_one_index(tree)) and (self.listed or found[0] != tree):
                array, axes = self.at({}).scalar(found[0])
                return gather(array, *map(self.index, found[1])) if axes else Tensor(array)
            case t.Binder(_, index) if index.name in self.listed:
                return self._outside(index).scalar(tree)
            case t.Sum(body, index):
                return self._sum(body, index) if pushed_in(tree) == tree else self.scalar(pushed_in(tree))
            case t.Binder(t.Only(condition, body), index):
                passed, never = self.scalar(condition), Tensor(np.inf if kind is t.Smallest else -np.inf)
                extreme = reduced(_REDUCTIONS[kind], apply(np.where, passed, self.scalar(body), never), index.name)
                return apply(np.where, reduced(np.any, passed, index.name), extreme, Tensor(np.nan))
            case t.Binder(body, index):
                return reduced(_REDUCTIONS[kind], self.scalar(body), index.name)
            case t.CompareIndices(left, op, right):
                return apply(_COMPARISONS[op], self.index(left), self.index(right))
            case t.Compare(left, op, right) if is_vector(left) or is_vector(right):
                sides = [side for side in (left, t.Neg(right)) if is_vector(side)]
                distance, size = self.scalar(t.Norm(t.Add(*sides))), self.scalar(t.Norm(sides[0]))
                return apply(lambda a, b: (a <= self.rounding * b) == (op == "=="), distance, size)
            case t.Compare(left, op, right):
                return apply(lambda a, b: self._compare(a, op, b), self.scalar(left), self.scalar(right))
        raise TypeError(f"{tree} is not a scalar term or a condition")

    def support(self, tree: Tree) -> Entries:
        """Index values outside which the term is 0 or the condition false, as far as sparse data and `==` show."""
        match tree:
            case t.Mul() | t.And() | t.Dot():
                return joined(*map(self.support, tree.args))
            case t.Neg(part) | t.Div(part) | t.Not(t.Not(part)):
                return self.support(part)
            case t.Cases(condition, then, t.ZERO):
                return joined(self.support(condition), self.support(then))
            case t.Add():
                return united(*map(self.support, tree.args))
            case t.Not(t.Or(args=parts)):
                return joined(*(self.support(t.Not(part)) for part in parts))
            case t.CompareIndices(left, "==", right):
                matches = joined(self._tabled(left), self._tabled(right))
                return {name: values for name, values in matches.items() if name != "$value"}
        tables = dict(self._sparse_parts(tree))
        if not (entries := united(*tables.values())):
            return {}
        rest = tree.xreplace(dict.fromkeys(tables, t.ZERO))
        if rest != 0 and (is_vector(tree) or len(free_indices(rest)) > 1 or np.any(self.at({}).scalar(rest).array)):
            return {}
        return entries

    def where(self, condition: Tree, indices: Sequence[Tree]) -> Iterator[np.ndarray]:
        """The positions, over these indices, at which the condition holds: a batch at a time, in no fixed order."""
        candidates = self.support(condition) or {index.name: self.index(index).array for index in indices[:1]}
        step = 1 + _AT_ONCE // prod(self.shape([index for index in indices if index.name not in candidates]))
        for start in range(0, count(candidates), step):
            batch = self.at({name: values[start : start + step] for name, values in candidates.items()})
            places, holds = apply(np.broadcast_arrays, batch.place(indices), batch.scalar(condition)).array
            yield places[holds]

    def all_where(self, condition: Tree, indices: Sequence[Tree]) -> np.ndarray:
        """The same positions, sorted."""
        batches, found = [np.zeros(0, np.int64)], 0
        for batch in self.where(condition, indices):
            batches.append(batch)
            found += len(batch)
            memory.require(BYTES_EACH * found, f"the {found:,} or more rows where {condition}", "use fewer rows")
        return np.sort(np.concatenate(batches))

    def entries(self, indices: Sequence[Tree], positions: np.ndarray) -> Entries:
        """The values that the indices have at these positions."""
        values = np.unravel_index(positions, self.shape(indices)) if indices else ()
        return {index.name: column for index, column in zip(indices, values, strict=True)}

    def _tabled(self, term: Tree) -> Entries:
        indices = [t.index(*pair) for pair in free_sizes(t.Item(t.LABELS, term)).items()]
        entries = joined(*({index.name: self.at({}).index(index).array} for index in indices))
        return entries | {"$value": self.at(entries).index(term).array}

    def _sparse_parts(self, tree: Tree) -> Iterator[tuple[Tree, Entries]]:
        named, *last = tree.args if isinstance(tree, t.Coordinate) else [tree]
        if isinstance(named, t.Item) and sparse.issparse(self.values.get(named.family.name)):
            place = [*named.indices, *last]
            if len(set(place)) == 2 and not any(index.args for index in place):
                stored = self.values[named.family.name].tocoo()
                yield tree, {place[0].name: stored.row, place[1].name: stored.col}
        elif not any(isinstance(node, t.Binder) for node in subtrees(tree)):
            for part in tree.args:
                yield from self._sparse_parts(part)

    def _outside(self, index: Tree) -> Self:
        return self.at({name: values for name, values in self.listed.items() if name != index.name})

    def _compare(self, left: Any, op: str, right: Any) -> Any:
        exactly = _COMPARISONS[op](left, right)
        if op in ("<", ">", "!=") or not self.rounding or np.all(exactly):
            return exactly
        return exactly | np.isclose(left, right, rtol=self.rounding, atol=0)

    def _summands(self, body: Tree, index: Tree) -> tuple[Self, list[Tree]]:
        """The evaluator for a sum's body, which lists its support, and the other indices that it lists."""
        entries = {} if self.listed else self.support(body)
        if index.name not in entries:
            return self._outside(index), []
        return self.at(entries), [t.index(name, free_sizes(body)[name]) for name in entries if name != index.name]

    def _sum(self, body: Tree, index: Tree) -> Tensor:
        inner, listed = self._summands(body, index)
        run = inner.index(index)
        factors = [*map(inner.scalar, factors_of(body)), Tensor(np.ones(len(run.array)), run.axes)]
        if not listed:
            return contract(factors, without(axes_of(*factors), *run.axes))
        whole = contract(factors, axes_of(*factors))
        others = without(whole.axes, LISTED)
        array, shape = whole.along((LISTED, *others)), self.shape(listed)
        require_room(shape + array.shape[1:])
        totals = np.zeros((prod(shape), *array.shape[1:]))
        np.add.at(totals, inner.place(listed).array, array)
        return Tensor(totals.reshape(shape + array.shape[1:]), (*(each.name for each in listed), *others))

    def _multiples(self, tree: Tree) -> list[Multiple]:
        """A vector term as a sum of multiples, which leaves x as it is: sparse, or known only through `gram`."""
        match tree:
            case t.Vector():
                return [Multiple(ONE, self.values[tree.name][None, :])]
            case t.Item(t.POINTS, index) if self.gram is not None:
                return [Multiple(ONE, sparse.eye_array(len(self.gram), format="csr"), self.index(index))]
            case t.Item(family):
                table = self.values[family.name]
                return [Multiple(ONE, table.reshape(-1, table.shape[-1]), self.place(tree.indices))]
            case t.VectorOf(body, index):
                inner = self._outside(index)
                value = apply(lambda a, b: a + 0.0 * b, inner.scalar(body), inner.index(index))
                array = value.along((*(others := without(value.axes, index.name)), index.name))
                return [Multiple(ONE, array.reshape(-1, array.shape[-1]), numbered(array.shape[:-1], others))]
            case t.Add():
                return [multiple for term in tree.args for multiple in self._multiples(term)]
            case t.Neg(operand):
                return self._scaled(operand, np.multiply, Tensor(np.float64(-1)))
            case t.Div(numerator, denominator):
                return self._scaled(numerator, np.divide, self.scalar(denominator))
            case t.Mul() if is_vector(tree):
                vector = next(factor for factor in tree.args if is_vector(factor))
                scalars = [factor for factor in tree.args if factor is not vector]
                return self._scaled(vector, np.multiply, self.scalar(t.Mul(t.ONE, *scalars)))
            case t.Cases(condition, then, otherwise):
                taken = self.scalar(condition)
                first = self._scaled(then, lambda weight, mask: np.where(mask, weight, 0.0), taken)
                return first + self._scaled(otherwise, lambda weight, mask: np.where(mask, 0.0, weight), taken)
            case t.Sum() if (found := by_one_index(tree)) and (self.listed or found[0] != tree):
                return [m.at(*map(self.index, found[1])) for m in self.at({})._multiples(found[0])]
            case t.Sum(body, index):
                inner, listed = self._summands(body, index)
                kept = {each.name: (inner.index(each), self.size(t.size_of(each))) for each in listed}
                return [summed(multiple, inner.index(index), kept) for multiple in inner._multiples(body)]
        if tree == t.ZERO:
            return []
        raise TypeError(f"{tree} is not a vector term")

    def _scaled(self, vector: Tree, function: Callable[..., Any], by: Tensor) -> list[Multiple]:
        return [m._replace(weight=apply(function, m.weight, by)) for m in self._multiples(vector)]

    def _dot(self, left: list[Multiple], right: list[Multiple]) -> Tensor:
        total = Tensor(np.float64(0))
        for a in left:
            rows = a.base if self.gram is None else a.base @ self.gram
            for b in right:
                inner = apply(lambda i, j, u=rows, v=b.base: inner_products(u, i, v, j), a.row, b.row)
                total = apply(lambda s, u, v, w: s + u * v * w, total, a.weight, b.weight, inner)
        return total
