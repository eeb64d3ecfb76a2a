"""Questions about a tree, and substitution that respects bound indices."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count
from typing import Any

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.terms import INDEX, Binder, Item, Kind, Tree, Vector, size_of


@lru_cache(maxsize=16384)
def length_of(tree: Tree) -> str | None:
    """The size that is a vector term's length; None for anything else."""
    match tree:
        case Item(inner) | t.Neg(inner) | t.Div(inner) | t.Sum(inner):
            return length_of(inner)
        case t.Add() | t.Mul() | t.Cases():
            return next(filter(None, map(length_of, tree.args)), None)
        case t.VectorOf(_, index):
            return size_of(index)
    return tree.length if isinstance(tree, Vector) else None


def is_vector(tree: Tree) -> bool:
    return length_of(tree) is not None


def subtrees(tree: Tree) -> Iterator[Tree]:
    yield tree
    for argument in tree.args:
        yield from subtrees(argument)


def index_places(tree: Tree) -> Collection[int]:
    """The positions of those arguments that are index terms."""
    if isinstance(tree, Item):
        return range(1, len(tree.args))
    return (1,) if isinstance(tree, t.Coordinate | Binder) else (0, 2) if isinstance(tree, t.CompareIndices) else ()


def _own_indices(tree: Tree) -> list[Symbol]:
    """The index symbols among a node's arguments. Those in a lookup belong to the lookup's node."""
    return [tree.args[place] for place in index_places(tree) if isinstance(tree.args[place], Symbol)]


def index_symbols(*trees: Tree) -> list[Symbol]:
    """Every index, free or bound, once."""
    return list(dict.fromkeys(index for tree in trees for node in subtrees(tree) for index in _own_indices(node)))


@lru_cache(maxsize=16384)
def _free(tree: Tree) -> tuple[Symbol, ...]:
    if isinstance(tree, Binder):
        return tuple(index for index in _free(tree.body) if index.name != tree.index.name)
    found = {*_own_indices(tree), *(index for argument in tree.args for index in _free(argument))}
    return tuple(sorted(found, key=lambda index: (index.name, size_of(index))))


def free_indices(tree: Tree) -> tuple[str, ...]:
    return tuple(index.name for index in _free(tree))


def free_sizes(tree: Tree) -> dict[str, str]:
    """The size of each free index, in the order of their names."""
    return {index.name: size_of(index) for index in _free(tree)}


@dataclass(frozen=True)
class Shape:
    """What a name stands for: its symbol, whose class tells a number from a vector, and the size of each index."""

    symbol: Symbol
    sizes: tuple[str, ...] = ()

    @property
    def length(self) -> str | None:
        return length_of(self.symbol)

    @property
    def axes(self) -> tuple[str, ...]:
        """The size of each axis of the array that holds it."""
        return (*self.sizes, self.length) if self.length else self.sizes

    def at(self, *indices: Tree) -> Tree:
        return Item(self.symbol, *indices) if indices else self.symbol

    def reference(self, taken: Collection[str] = ()) -> Tree:
        """The name at indices of its sizes that are not in `taken`."""
        indices: list[Symbol] = []
        for size in self.sizes:
            indices.append(fresh_index(size, {*taken, self.symbol.name, *(index.name for index in indices)}))
        return self.at(*indices)


@lru_cache(maxsize=32768)
def uses(tree: Tree) -> tuple[tuple[str, Shape], ...]:
    """Each way in which a name occurs, apart from indices and sizes."""
    own: list[tuple[str, Shape]] = []
    parts = [part for place, part in enumerate(tree.args) if part.args or place not in index_places(tree)]
    match tree:
        case Item(family):
            own, parts = [(family.name, Shape(family, tuple(map(size_of, tree.indices))))], parts[1:]
        case t.Semidefinite(family, size):
            own, parts = [(family.name, Shape(family, (size, size)))], []
        case Symbol() if tree != t.COUNT and not isinstance(tree, t.Size):
            own = [(tree.name, Shape(tree))]
    return tuple(dict.fromkeys([*own, *(use for part in parts for use in uses(part))]))


def shapes(*trees: Tree) -> dict[str, Shape]:
    return dict(use for tree in trees for use in uses(tree))


def references(*trees: Tree) -> dict[str, Tree]:
    """Each name at the indices that the trees themselves use for it; one over the observations is at i."""
    found = shapes(*trees)
    written: dict[str, Tree] = {}
    for node in (node for tree in trees for node in subtrees(tree) if isinstance(node, Item)):
        if len({index for index in node.indices if not index.args}) == len(node.indices):
            written.setdefault(node.family.name, node)
    own = {index.name: size_of(index) for index in index_symbols(*trees)}

    def chosen(shape: Shape) -> Tree:
        return shape.reference({*found, *(name for name, size in own.items() if size not in shape.sizes)})

    usual = {name: shape.at(INDEX) for name, shape in found.items() if shape.sizes == ("n",)}
    return {name: usual.get(name, written.get(name)) or chosen(shape) for name, shape in found.items()}


def names(*trees: Tree) -> dict[str, Kind]:
    kinds = ((Kind.SCALAR, Kind.FAMILY), (Kind.VECTOR, Kind.VECTOR_FAMILY))
    return {name: kinds[bool(shape.length)][bool(shape.sizes)] for name, shape in shapes(*trees).items()}


def sizes(*trees: Tree) -> list[str]:
    """Every size that the trees depend on, once."""
    found: list[str] = []
    for node in (node for tree in trees for node in subtrees(tree)):
        found += map(size_of, _own_indices(node))
        if isinstance(node, t.Sized | t.Semidefinite):
            found.append(node.size)
        elif isinstance(node, t.Size) or node == t.COUNT:
            found.append(node.name)
    return list(dict.fromkeys(found))


def spellings(*trees: Tree) -> set[str]:
    """Every name that occurs, indices and sizes too: what a fresh name must avoid."""
    symbols = {node for tree in trees for node in subtrees(tree) if isinstance(node, Symbol)}
    return {symbol.name for symbol in symbols} | {symbol.size for symbol in symbols if isinstance(symbol, t.Sized)}


def primed(name: str, taken: Collection[str]) -> str:
    """A name for a second copy of `name`."""
    return next(candidate for marks in count(1) if (candidate := name + "′" * marks) not in taken)


def index_names(taken: Collection[str], size: str = "n") -> Iterator[str]:
    """Unused names that suit an index over `size`."""
    own = size.lower() if size in ("K", "L", "M", "R", "S") else ""
    letters = {"n": "ijkl", "p": "dfg"}.get(size, own + "klmrs".replace(own or "?", ""))
    numbered = (f"{letters[0]}{number}" for number in count(1))
    return (name for name in chain(letters, numbered) if name not in taken and name != size)


def fresh_index(size: str, taken: Collection[str]) -> Symbol:
    return t.index(next(index_names(taken, size)), size)


def conjuncts(condition: Tree) -> list[Tree]:
    if isinstance(condition, t.And):
        return [part for argument in condition.args for part in conjuncts(argument)]
    return [condition]


def rebuilt(tree: Tree, part: Callable[[Tree], Tree], index: Callable[[Symbol], Tree] = lambda same: same) -> Tree:
    """The node with `index` applied to each of its index symbols, and `part` to each other argument."""
    if not tree.args:
        return tree
    places = index_places(tree)
    return tree.func(*(index(arg) if k in places and not arg.args else part(arg) for k, arg in enumerate(tree.args)))


def reindex(tree: Tree, renaming: Mapping[str, str | Tree]) -> Tree:
    """Gives free indices new names, or puts index terms for them, all at once. A bound index in the way is renamed."""
    free = free_sizes(tree)
    terms = {
        old: t.index(new, free[old]) if isinstance(new, str) else new for old, new in renaming.items() if old in free
    }
    terms = {old: new for old, new in terms.items() if new != t.index(old, free[old])}
    if not terms:
        return tree
    if isinstance(tree, Binder):
        bound, arriving = tree.index, spellings(*terms.values())
        if bound.name in arriving:
            bound = fresh_index(size_of(bound), spellings(tree) | arriving)
        return tree.func(reindex(tree.body, {**terms, tree.index.name: bound}), bound)
    return rebuilt(tree, lambda part: reindex(part, terms), lambda index: terms.get(index.name, index))


def substitute(tree: Tree, values: Mapping[Any, Tree]) -> Tree:
    """Replaces names, all at once.

    A key is a name, and then a family's value is a term in i; or a reference such as `xi[i, k]`, and then the value
    is a term in those indices. No other index is free in a value.
    """
    definitions = {}
    for key, value in values.items():
        symbol, indices = (key.family, key.indices) if isinstance(key, Item) else (key, (INDEX,))
        definitions[str(symbol)] = [index.name for index in indices], value

    def replaced(node: Tree) -> Tree:
        match node:
            case Item(family) if family.name in definitions:
                formals, value = definitions[family.name]
                actuals = (replaced(index) if index.args else index for index in node.indices)
                return reindex(value, dict(zip(formals, actuals, strict=True)))
            case Symbol() if node.name in definitions and not isinstance(node, t.Size):
                return definitions[node.name][1]
        match node := rebuilt(node, replaced):
            case t.Coordinate(t.VectorOf(body, bound), index):
                return reindex(body, {bound.name: index})
        return node

    return replaced(tree)


def with_distinct_indices(trees: list[Tree]) -> list[Tree]:
    """The formulas of a statement, with each index renamed that has the name of a value, a size or another index."""
    claimed, taken, renaming = {*shapes(*trees), *sizes(*trees)}, spellings(*trees), {}
    for index in sorted(index_symbols(*trees), key=lambda index: size_of(index) != "n"):
        if index.name in claimed:
            renaming[index] = fresh_index(size_of(index), taken | claimed)
        claimed.add(renaming.get(index, index).name)

    def renamed(node: Tree) -> Tree:
        return rebuilt(node, renamed, lambda index: renaming.get(index, index))

    return [*map(renamed, trees)] if renaming else trees
