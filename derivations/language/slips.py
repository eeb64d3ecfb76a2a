"""Formulas that are legal, but seldom mean what their writer thinks."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator

from sympy import Symbol

from derivations.errors import NotationWarning
from derivations.language import terms as t
from derivations.language.naming import look_alikes
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, index_symbols, shapes, subtrees

CONSTANTS = {"e": "Euler's number; write exp(t) for e to the power t", "pi": "3.14159…; bound it in `given`"}
CONSTANTS["inf"] = "infinity; leave such a bound out"
CONSTANTS["π"] = CONSTANTS["pi"]


def _seeming_sizes(typed: list[Tree]) -> Iterator[tuple[str, str]]:
    """Names that a reader would take for the size of an index, with the way to make them so."""
    for index in index_symbols(*typed):
        if t.size_of(index) == "p":
            yield "p", 'the vectors\' length; for that, pass indices={"d": "p"}'
        elif t.size_of(index) == "n" and index.name in ("k", "l", "m"):
            size = index.name.upper()
            yield size, f'the size of {index}, which runs over n; for that, pass indices={{"{index}": "{size}"}}'


def _slips(typed: list[Tree], variables: Collection[str] | None) -> Iterator[str]:
    for node in (node for tree in typed for node in subtrees(tree)):
        if isinstance(node, t.Binder) and node.index.name not in free_indices(node.body):
            named = [name for name in shapes(node.body) if variables is None or name in variables]
            if named:
                fix = "" if shapes(node)[named[0]].sizes else f"; for one value each, write {named[0]}[{node.index}]"
                yield f"{node} runs over {node.index}, but its term does not depend on {node.index}{fix}"
    found = shapes(*typed)
    for name, meaning in (CONSTANTS | dict(_seeming_sizes(typed))).items():
        if name in found and found[name].reference() == Symbol(name) and name not in (variables or ()):
            yield f"{name} is any real number here, not {meaning}"
    for names in look_alikes(found):
        yield f"{' and '.join(map(ascii, names))} are different names, though they look alike"


def warn_of_slips(typed: list[Tree], variables: Collection[str] | None = None, stacklevel: int = 4) -> None:
    """For a constructor to call on the formulas that came as text. In a claim, every name is a variable."""
    for message in dict.fromkeys(_slips(typed, variables)):
        warnings.warn(message, NotationWarning, stacklevel=stacklevel)
