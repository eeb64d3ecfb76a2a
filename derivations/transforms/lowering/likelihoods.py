"""The log of a probability such as 1/(1 + exp(-m)), taken apart into terms whose curvature shows."""

from __future__ import annotations

import sympy

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import rebuilt
from derivations.proof.algebra.tidy import negated
from derivations.proof.algebra.writing import added, multiplied, native
from derivations.proof.proposition import is_surely
from derivations.transforms.lowering.place import Position
from derivations.transforms.lowering.slacks import Slacks
from derivations.transforms.pieces import as_term


def logs_apart(log: Tree, place: Position, slacks: Slacks) -> Tree | None:
    """A sum with a term for each factor of the operand; None if that changes nothing, or one may be negative."""
    if not (isinstance(log, t.Log) and log.has(t.Exp)):
        return None
    names: dict[Tree, sympy.Symbol] = {}

    def named(tree: Tree) -> Tree:
        if isinstance(tree, t.Add | t.Neg | t.Mul | t.Div) and slacks.moves(tree):
            return rebuilt(tree, named)
        return tree if tree.is_Rational else names.setdefault(tree, sympy.Symbol(f"a{len(names)}"))

    number, rest = sympy.factor(native(named(log.operand))).as_coeff_Mul()
    back = {name: tree for tree, name in names.items()}
    powers = [(as_term(base).xreplace(back), power) for base, power in rest.as_powers_dict().items()]
    moving = [(base, power) for base, power in powers if slacks.moves(base)]
    if number <= 0 or [power == 1 and not isinstance(base, t.Exp) for base, power in moving] == [True]:
        return None
    if not all(is_surely(base, ">", slacks.given, place.guards) for base, _ in powers):
        return None
    parts = [] if number == 1 else [t.Log(as_term(number))]
    for base, power in sorted(powers, key=lambda pair: bool(pair[1] < 0)):
        term = multiplied([abs(power), base.operand if isinstance(base, t.Exp) else t.Log(base)])
        parts.append(term if power > 0 else negated(term))
    return added(parts)
