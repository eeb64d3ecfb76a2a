"""The formulas of a row of the table of atoms, as trees at a call's operands."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, lru_cache

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.atoms import ATOMS
from derivations.language.notation.parsing import Parser
from derivations.language.terms import Tree
from derivations.language.trees import rebuilt


@cache
def _parsed(formula: str) -> Tree:
    return Parser(formula).parse()


def filled(formula: str, terms: Mapping[str, Tree]) -> Tree:
    """A formula with these terms for its names, all at once. It binds no index, so it captures none."""
    return _parsed(formula).xreplace({Symbol(name): term for name, term in terms.items()})


def operands_by_name(call: t.Call) -> dict[str, Tree]:
    return dict(zip(ATOMS[call.name].names, call.operands, strict=True))


def meaning(call: t.Call) -> Tree:
    return filled(ATOMS[call.name].means, operands_by_name(call))


def domain(call: t.Call) -> Tree:
    """The condition under which the call has its meaning."""
    return filled(ATOMS[call.name].needs or "0 == 0", operands_by_name(call))


@lru_cache(maxsize=16384)
def written_out(tree: Tree) -> Tree:
    """With each call's meaning in its place. The value is the same wherever the tree is defined."""
    if not tree.has(t.Call):
        return tree
    return written_out(meaning(tree)) if isinstance(tree, t.Call) else rebuilt(tree, written_out)
