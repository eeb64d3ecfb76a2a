"""sympy expressions to trees, so that terms can be combined with sympy's own operators."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy

from derivations.errors import NotationError
from derivations.language import sugar, terms
from derivations.language.atoms import ATOMS
from derivations.language.notation.declarations import Declarations
from derivations.language.notation.grammar import (
    MAX_DEPTH,
    MAX_DIGITS,
    MAX_NODES,
    fault,
    is_lookup,
    is_name,
    node_count,
)
from derivations.language.terms import Tree
from derivations.language.trees import index_places
from derivations.printable import printable

_TWINS = {sympy.Max: terms.Max, sympy.Min: terms.Min, sympy.Abs: terms.Abs, sympy.exp: terms.Exp, sympy.log: terms.Log}
_TWINS |= {sympy.And: terms.And, sympy.Or: terms.Or, sympy.Not: terms.Not, sympy.Mul: terms.Mul, sympy.Pow: terms.Pow}
_TWINS |= {sympy.sign: sugar.sign, sympy.Implies: sugar.implies}
_ARITY = {sugar.sign: 1, sugar.implies: 2}


def adopt(expression: sympy.Basic, declarations: Declarations | None = None) -> Tree:
    """The tree for `expression`. Symbols go by name: sympy's assumptions on them are not hypotheses."""
    declared, nodes = declarations or Declarations(), 0

    def convert(node: sympy.Basic, depth: int) -> Tree:
        nonlocal nodes
        nodes += 1
        # Trees that were parsed, and then put through a map, may be deeper than a formula's text.
        if depth > 2 * MAX_DEPTH or nodes > MAX_NODES:
            raise NotationError(f"the expression is past the limit of {MAX_NODES:,} nodes nested {2 * MAX_DEPTH} deep")
        if not node.args:
            return _leaf(node, declared)
        tree = _branch(node, lambda part: convert(part, depth + 1), declared)
        if message := fault(tree):
            raise NotationError(f"{message}\n    {tree}")
        return tree

    return convert(expression, 0)


def _refusal(node: sympy.Basic) -> NotationError:
    return NotationError(f"{printable(node)[:200]} ({type(node).__name__}) is not in the notation")


def _leaf(node: sympy.Basic, declared: Declarations) -> Tree:
    if type(node) in (terms.Vector, terms.Lookup, terms.Size, terms.Targets) and is_name(node.name):
        return node
    if type(node) is sympy.Symbol and is_name(node.name):
        return declared.symbol(node.name)
    if node is sympy.E:
        return terms.Exp(terms.ONE)
    if isinstance(node, sympy.Float) and abs(node) < 1e308 and (float(node) or node.is_zero):
        return sympy.Rational(Fraction(repr(float(node))))
    if isinstance(node, sympy.Rational):
        if max(abs(node.p), node.q) > 10 ** (2 * MAX_DIGITS):
            raise NotationError(f"a number has more than {MAX_DIGITS} digits, which is the limit")
        return node if node >= 0 else terms.Neg(-node)
    if node is sympy.true or node is sympy.false:
        raise NotationError(f"sympy has already reduced the formula to {node}; give it as a string")
    raise _refusal(node)


def _branch(node: sympy.Basic, convert: Callable[[sympy.Basic], Tree], declared: Declarations) -> Tree:
    def argument(place: int) -> Tree:
        part = node.args[place]
        if place not in index_places(node) or (is_lookup(part) and not isinstance(node, terms.Binder)):
            return convert(part)
        if type(part) in (sympy.Symbol, terms.Index) and is_name(part.name):
            return terms.index(part.name, terms.size_of(part))
        raise NotationError("an index was replaced by something else")

    match node:
        case terms.Relation(_, op) if op in ("<", "<=", "==", "!=", ">=", ">"):
            return node.func(argument(0), op, argument(2))
        case terms.Call() if node.name in ATOMS and ATOMS[node.name].means:
            if len(node.operands) != len(ATOMS[node.name].names) or node_count(node) > MAX_NODES:
                raise _refusal(node)
            return terms.Call(node.name, *map(convert, node.operands))
        case terms.Semidefinite(family) if type(family) is sympy.Symbol:
            return terms.Semidefinite(convert(family), node.size)
        case sympy.core.relational.Relational():
            return terms.Compare(convert(node.lhs), node.rel_op, convert(node.rhs))
        case terms.Item(sympy.Symbol()):
            return terms.Item(*map(argument, range(len(node.args))))
        case sympy.Indexed(args=(base, *indices)) if all(type(index) is sympy.Symbol for index in indices):
            sized = (terms.index(index.name, declared.indices.get(index.name) or "n") for index in indices)
            return convert(terms.Item(base.label, *sized))
        case terms.Item() | terms.Relation() | terms.Semidefinite():
            raise NotationError("a family or a comparison was replaced by something else")
        case sympy.Add():
            return terms.Add(*sorted(map(convert, node.args), key=lambda part: isinstance(part, terms.Neg)))
        case sympy.Mul() if node.args[0].is_Rational and node.args[0] < 0:
            rest = [*([] if node.args[0] == -1 else [-node.args[0]]), *node.args[1:]]
            return terms.Neg(convert(sympy.Mul(*rest, evaluate=False)))
        case sympy.Pow(args=(base, exponent)) if exponent.is_Rational and exponent < 0:
            return terms.Div(terms.ONE, convert(base if exponent == -1 else sympy.Pow(base, -exponent, evaluate=False)))
        case sympy.Piecewise() if node.args[-1].cond is sympy.true:
            tree = convert(node.args[-1].expr)
            for value, condition in reversed(node.args[:-1]):
                tree = terms.Cases(convert(condition), convert(value), tree)
                if message := fault(tree):
                    raise NotationError(message)
            return tree
    build: Any = type(node) if isinstance(node, terms.Node) else _TWINS.get(type(node))
    count = len(node.args)
    arity = _ARITY.get(build) or len(getattr(build, "__match_args__", ())) or count
    if build is None or count != arity or (build in (terms.Max, terms.Min) and count < 2):
        raise _refusal(node)
    return build(*map(argument, range(count)))
