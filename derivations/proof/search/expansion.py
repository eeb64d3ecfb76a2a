"""Formulas written out at given sizes, with a scalar for each cell of each array."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations, permutations, product
from math import prod
from typing import Any, TypeAlias

from sympy import Integer, S, Symbol

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import Shape, free_sizes, is_vector, length_of
from derivations.proof.core.evaluator import Instance, choices
from derivations.proof.core.polynomial import TooLarge
from derivations.proof.core.solver import Budget

Cell: TypeAlias = tuple[Symbol, tuple[int, ...]]
"""A name, and a place on each of its axes."""

_MOST_NODES, _MOST_MINORS = 20_000, 4


class Expansion:
    def __init__(self, counts: Mapping[str, int], shapes: Mapping[str, Shape]) -> None:
        self.counts, self.shapes = counts, shapes
        self.cell_count = sum(prod(counts[size] for size in shape.axes) for shape in shapes.values())

    @cached_property
    def cells(self) -> list[Cell]:
        return [(shape.symbol, place) for shape in self.shapes.values() for place in self._places(shape.axes)]

    @cached_property
    def data(self) -> list[Cell]:
        return [cell for cell in self.cells if cell[0] in (t.POINTS, t.LABELS) or self.options(cell)]

    def _places(self, sizes: Sequence[str]) -> Iterator[tuple[int, ...]]:
        return product(*(range(self.counts[size]) for size in sizes))

    def options(self, cell: Cell) -> list[Integer]:
        return choices(cell[0], self.counts.__getitem__) if cell[1] else []

    def unknown(self, cell: Cell) -> Tree:
        symbol, place = cell
        return (
            t.Item(t.LABELS, Symbol(str(place))) if symbol == t.LABELS and place else Symbol(f"{symbol.name}|{place}")
        )

    def ranges(self) -> Iterator[Tree]:
        for cell in (cell for cell in self.cells if isinstance(cell[0], t.Lookup)):
            yield t.Or(*(t.Compare(self.unknown(cell), "==", value) for value in self.options(cell)))

    def instance(self, cells: Mapping[Cell, Any]) -> Instance:
        def array(shape: Shape, place: tuple[int, ...]) -> Any:
            if len(place) == len(shape.axes):
                return cells[shape.symbol, place]
            return [array(shape, (*place, k)) for k in range(self.counts[shape.axes[len(place)]])]

        values = {name: array(shape, ()) for name, shape in self.shapes.items()}
        return Instance(self.counts["n"], self.counts["p"], values, self.counts)

    def everywhere(self, condition: Tree, budget: Budget) -> Tree:
        indices, self._nodes, self._budget = free_sizes(condition), 0, budget
        places = (dict(zip(indices, place, strict=True)) for place in self._places([*indices.values()]))
        return t.And(*(self._expand(condition, at) for at in places))

    def _at(self, indices: Sequence[Tree], at: Mapping[str, int], entry: Callable[..., Tree]) -> Tree:
        """`entry` at the values of some index terms: for a lookup, a choice among all that it may be."""
        if not indices:
            return entry()

        def rest(first: int) -> Tree:
            return self._at(indices[1:], at, lambda *others: entry(first, *others))

        if isinstance(indices[0], Symbol):
            return rest(at[indices[0].name])
        value, found = self._expand(indices[0], at), rest(0)
        for k in range(1, self.counts[t.size_of(indices[0])]):
            found = t.Cases(t.Compare(value, "==", Integer(k)), rest(k), found)
        return found

    def _expand(self, tree: Tree, at: Mapping[str, int], column: int = 0) -> Tree:
        """`tree` at the indices `at`; of a vector, its coordinate `column`."""
        self._nodes += 1
        self._budget.check()
        if self._nodes > _MOST_NODES:
            raise TooLarge("too many terms")
        last = (column,) if is_vector(tree) else ()

        def coordinates(*vectors: Tree) -> list[list[Tree]]:
            length = max(self.counts.get(length_of(vector) or "", 1) for vector in vectors)
            return [[self._expand(vector, at, k) for vector in vectors] for k in range(length)]

        match tree:
            case Symbol() if tree == t.COUNT or isinstance(tree, t.Size):
                return Integer(self.counts[tree.name])
            case Symbol():
                return self.unknown((tree, last))
            case t.Item(family):
                return self._at(tree.indices, at, lambda *place: self.unknown((family, (*place, *last))))
            case t.Coordinate(vector, index):
                return self._at([index], at, lambda k: self._expand(vector, at, k))
            case t.VectorOf(body, index):
                return self._expand(body, {**at, index.name: column})
            case t.Binder(body, index):
                rows = range(self.counts[t.size_of(index)])
                return _joined(tree, [self._expand(body, {**at, index.name: row}, column) for row in rows])
            case t.Dot(left, right):
                return t.Add(*(t.Mul(*pair) for pair in coordinates(left, right)))
            case t.Pow(t.Norm(operand), exponent) if exponent == 2:
                return self._expand(t.Dot(operand, operand), at)
            case t.Norm(operand) if self.counts.get(length_of(operand) or "", 1) == 1:
                return t.Abs(self._expand(operand, at))
            case t.Norm(operand):
                return t.Pow(self._expand(t.Dot(operand, operand), at), S.Half)
            case t.CompareIndices(left, op, right):
                return t.Compare(self._at([left], at, Integer), op, self._at([right], at, Integer))
            case t.Compare(left, op, right):
                return (t.Or if op == "!=" else t.And)(*(t.Compare(a, op, b) for a, b in coordinates(left, right)))
            case t.Semidefinite(family, size):
                return t.And(*_semidefinite(lambda *place: self.unknown((family, place)), self.counts[size]))
        return tree.func(*(self._expand(argument, at, column) for argument in tree.args)) if tree.args else tree


def _joined(binder: Tree, parts: list[Tree]) -> Tree:
    if isinstance(binder.body, t.Only):
        any_value: Tree = t.Div(t.ONE, t.ZERO)
        for part in parts:
            any_value = t.Cases(part.condition, part.value, any_value)
        parts = [t.Cases(part.condition, part.value, any_value) for part in parts]
    return {t.Sum: t.Add, t.Smallest: t.Min, t.Largest: t.Max, t.ForAll: t.And, t.Exists: t.Or}[type(binder)](*parts)


def _semidefinite(entry: Callable[[int, int], Tree], count: int) -> Iterator[Tree]:
    """Symmetry, and the sign of each principal minor."""
    if count > _MOST_MINORS:
        raise TooLarge("too many minors")
    yield from (t.Compare(entry(a, b), "==", entry(b, a)) for a, b in combinations(range(count), 2))
    for rows in (rows for k in range(count) for rows in combinations(range(count), k + 1)):
        signs = {order: (-1) ** sum(a > b for a, b in combinations(order, 2)) for order in permutations(rows)}
        terms = (t.Mul(Integer(sign), *map(entry, rows, order)) for order, sign in signs.items())
        yield t.Compare(t.Add(*terms), ">=", t.ZERO)
