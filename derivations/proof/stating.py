"""Reading what a Step states besides its two problems: conditions, maps, lemmas and the transform."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from sympy import Symbol

from derivations.errors import NotationError
from derivations.language import terms as t
from derivations.language.notation.declarations import Names, Sizes, listed
from derivations.language.notation.scope import Formula, Formulas, Scope
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import (
    Shape,
    free_indices,
    free_sizes,
    fresh_index,
    length_of,
    reindex,
    shapes,
    spellings,
    subtrees,
)
from derivations.printable import printable
from derivations.proof.core.statements import Transform, refuse_mixed_roles


def data_of(problem: Problem) -> list[Tree]:
    """Formulas that hold all of a problem's data, parameters and sizes, and none of its variables."""
    counts = (node for tree in problem.formulas for node in subtrees(tree) if isinstance(node, t.Size))
    return [*(problem.reference(name) for name in problem.shapes if name not in problem.variables), *counts]


def scope_of(
    known: Sequence[Tree], formulas: Sequence[object], vectors: Names | Sizes, indices: Sizes, targets: Names
) -> Scope:
    scope = Scope(vectors, [*known, *formulas], indices, targets)
    for tree in known:
        scope.note(tree)
    return scope


def seen_from(problem: Problem, other: Problem) -> list[Tree]:
    """Both problems' formulas. A variable is a problem's own, so `other` may use its name for another shape."""
    both = {*problem.variables} & {*other.variables}
    if all(problem.shapes[name] == other.shapes[name] for name in both):
        return [*problem.formulas, *other.formulas]
    return [
        *problem.formulas,
        *data_of(other),
        *(other.reference(name) for name in other.variables if name not in both),
    ]


def side_conditions(first: Problem, second: Problem, given: Formulas, scope: Scope | None = None) -> tuple[Tree, ...]:
    """Both problems' `given`, and this one."""
    given = listed(given)
    scope = scope or scope_of(seen_from(first, second), given, None, None, None)
    conditions = tuple(dict.fromkeys([*first.given, *second.given, *scope.given(given)]))
    refuse_mixed_roles([first, second], conditions)
    return conditions


def read_map(
    way: str, stated: Mapping[Formula, Formula], source: Problem, target: Problem, scopes: tuple[Scope, Scope]
) -> dict[str, Tree]:
    """Each value in the indices of `target.reference(name)`. `scopes` are those of `source` and of `target`."""
    values: dict[str, Tree] = {}
    for key, stated_value in stated.items():
        is_indexed = "[" in str(key)
        written = scopes[1].term(key, f"a key of {way}=", vector=None) if is_indexed else Symbol(str(key).strip())
        name = next(iter(shapes(written)), "")
        if name not in target.variables or name in values:
            raise NotationError(
                f"{way}= gives each variable of the {'second' if way == 'forward' else 'first'} problem "
                f"({', '.join(target.variables)}) at most once, but has the key {printable(key)}"
            )
        own = target.reference(name)
        written = written if written.args else own
        formals = _formal_indices(way, written, own)
        value = scopes[0].term(stated_value, f"the {way} map of {name}", vector=length_of(written) is not None)
        if length_of(value) not in (None, length_of(written)):
            raise NotationError(f"the {way} map of {name} has length {length_of(value)}, not {length_of(written)}")
        if stray := free_sizes(value).items() - free_sizes(written).items():
            raise NotationError(f"the {way} map of {name} has a free index {min(stray)[0]}; sum over it:\n    {value}")
        if unknown := shapes(value).keys() & set(target.variables) - set(source.variables):
            raise NotationError(
                f"the {way} map of {name} uses {min(unknown)}, a variable of the problem that it leads to; "
                f"it may use {', '.join(source.variables)}, data and parameters"
            )
        if isinstance(written, t.Coordinate):
            value = t.VectorOf(value, written.index)
        value = reindex(value, {old.name: new for old, new in zip(formals, own.args[1:], strict=False)})
        values[name] = (
            t.VectorOf(value, fresh_index(length, spellings(own)))
            if (length := length_of(own)) and value == 0
            else value
        )
    return values


def _formal_indices(way: str, key: Tree, own: Tree) -> list[Tree]:
    entry = key.vector if isinstance(key, t.Coordinate) else key
    formals = [*(entry.indices if isinstance(entry, t.Item) else ()), *key.args[1:] * (entry is not key)]
    if len({index for index in formals if not index.args}) < len(formals) or (
        entry.args and not isinstance(entry, t.Item)
    ):
        raise NotationError(f"a key of {way}= is a variable at different plain indices, such as {own}, not {key}")
    return formals


def read_transform(function: Formula, domain: Formulas, variables: set[str], scope: Scope) -> Transform:
    """The first objective is `t`, which hides a parameter of that name. Where `t′` is written, it is that instead."""
    is_primed = "t" in {*scope.shapes, *scope.declared.sizes} and "t′" not in scope.shapes and "t′" in str(function)
    argument = Symbol("t′" if is_primed else "t")
    own = Scope(known=[shape.reference() for name, shape in scope.shapes.items() if name != argument.name])
    own.declared.sizes |= scope.declared.sizes - {argument.name}
    own.shapes |= {**scope.shapes, argument.name: Shape(argument)}
    term, conditions = own.term(function, "transform="), tuple(own.condition(c, "domain=") for c in listed(domain))
    for tree in (term, *conditions):
        if clash := (shapes(tree).keys() - {argument.name}) & variables or free_indices(tree):
            raise NotationError(
                f"transform= and domain= are formulas in t and parameters, with no {min(clash)}:\n    {tree}"
            )
    return Transform(term, conditions, argument)
