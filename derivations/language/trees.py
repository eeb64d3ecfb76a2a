"""Questions about a tree, and substitution that respects bound indices."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from itertools import chain, count

from sympy import Symbol

from derivations.language.terms import (
    COUNT,
    INDEX,
    Add,
    And,
    Binder,
    Cases,
    Div,
    Item,
    Kind,
    Mul,
    Neg,
    Sum,
    Tree,
    Vector,
)


@lru_cache(maxsize=4096)
def is_vector(tree: Tree) -> bool:
    match tree:
        case Item(inner) | Neg(inner) | Div(inner) | Sum(inner):
            return is_vector(inner)
        case Add() | Mul() | Cases():
            return any(map(is_vector, tree.args))
    return isinstance(tree, Vector)


def subtrees(tree: Tree) -> Iterator[Tree]:
    yield tree
    for argument in tree.args:
        yield from subtrees(argument)


@lru_cache(maxsize=4096)
def free_indices(tree: Tree) -> tuple[str, ...]:
    match tree:
        case Item(_, index):
            return (index.name,)
        case Binder(body, index):
            return tuple(name for name in free_indices(body) if name != index.name)
    return tuple(sorted({name for argument in tree.args for name in free_indices(argument)}))


def uses(tree: Tree) -> Iterator[tuple[str, Kind]]:
    """Each occurrence of a name, apart from indices and n."""
    match tree:
        case Item(family):
            yield family.name, Kind.VECTOR_FAMILY if isinstance(family, Vector) else Kind.FAMILY
        case Symbol():
            if tree != COUNT:
                yield tree.name, Kind.VECTOR if isinstance(tree, Vector) else Kind.SCALAR
        case Binder(body):
            yield from uses(body)
        case _:
            for argument in tree.args:
                yield from uses(argument)


def names(*trees: Tree) -> dict[str, Kind]:
    return dict(use for tree in trees for use in uses(tree))


def spellings(*trees: Tree) -> set[str]:
    """Every name that occurs, indices too: what a fresh name must avoid."""
    return {node.name for tree in trees for node in subtrees(tree) if isinstance(node, Symbol)}


def primed(name: str, taken: Collection[str]) -> str:
    """A name for a second copy of `name`."""
    return next(candidate for marks in count(1) if (candidate := name + "′" * marks) not in taken)


def index_names(taken: Collection[str]) -> Iterator[str]:
    return (name for name in chain("ijkl", (f"i{number}" for number in count(1))) if name not in taken)


def reference(name: str, kind: Kind) -> Tree:
    """The term that uses `name`; a family is taken at i."""
    symbol = Vector(name) if kind in (Kind.VECTOR, Kind.VECTOR_FAMILY) else Symbol(name)
    return Item(symbol, INDEX) if kind in (Kind.FAMILY, Kind.VECTOR_FAMILY) else symbol


def conjuncts(condition: Tree) -> list[Tree]:
    if isinstance(condition, And):
        return [part for argument in condition.args for part in conjuncts(argument)]
    return [condition]


def reindex(tree: Tree, renaming: Mapping[str, str]) -> Tree:
    """Renames free indices, all at once. A bound index that is in the way is renamed too."""
    renaming = {old: new for old, new in renaming.items() if old != new and old in free_indices(tree)}
    if not renaming:
        return tree
    match tree:
        case Item(family, index):
            return Item(family, Symbol(renaming[index.name]))
        case Binder(body, index):
            bound = index.name
            if bound in renaming.values():
                bound = next(index_names(spellings(tree) | set(renaming.values())))
            return tree.func(reindex(body, {**renaming, index.name: bound}), Symbol(bound))
    return tree.func(*(reindex(argument, renaming) for argument in tree.args))


def substitute(tree: Tree, values: Mapping[str, Tree]) -> Tree:
    """Replaces names, all at once. A family's value may have i free; any other value has no free index."""
    match tree:
        case Item(family, index):
            return reindex(values[family.name], {"i": index.name}) if family.name in values else tree
        case Symbol():
            return values.get(tree.name, tree)
        case Binder(body, index):
            return tree.func(substitute(body, values), index)
    return tree.func(*(substitute(argument, values) for argument in tree.args)) if tree.args else tree
