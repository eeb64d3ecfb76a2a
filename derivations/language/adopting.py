"""sympy expressions to trees, so that terms can be combined with sympy's own operators."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy

from derivations.errors import NotationError
from derivations.language import terms
from derivations.language.grammar import FUNCTIONS, MAX_DEPTH, MAX_DIGITS, MAX_NODES, fault
from derivations.language.parsing import is_name
from derivations.language.terms import Tree
from derivations.language.text import printable

_TWINS = {sympy.Max: terms.Max, sympy.Min: terms.Min, sympy.Abs: terms.Abs, sympy.exp: terms.Exp, sympy.log: terms.Log}
_TWINS |= {sympy.And: terms.And, sympy.Or: terms.Or, sympy.Not: terms.Not, sympy.Mul: terms.Mul, sympy.Pow: terms.Pow}
_ARITY = {build: (fewest, most) for build, fewest, most, _ in FUNCTIONS.values() if not issubclass(build, terms.Binder)}


def adopt(expression: sympy.Basic, vectors: set[str] | frozenset[str] = frozenset()) -> Tree:
    """The tree for `expression`. Symbols go by name: sympy's assumptions on them are not hypotheses."""
    nodes = 0

    def convert(node: sympy.Basic, depth: int) -> Tree:
        nonlocal nodes
        nodes += 1
        # Trees that were parsed, and then put through a map, may be deeper than a formula's text.
        if depth > 2 * MAX_DEPTH or nodes > MAX_NODES:
            raise NotationError(f"the expression is past the limit of {MAX_NODES:,} nodes nested {2 * MAX_DEPTH} deep")
        if not node.args:
            return _leaf(node, vectors)
        tree = _branch(node, lambda part: convert(part, depth + 1))
        if message := fault(tree):
            raise NotationError(f"{message}\n    {tree}")
        return tree

    return convert(expression, 0)


def vector_names(expression: sympy.Basic) -> set[str]:
    """The vectors in an expression that has not been checked yet, and so may be of any size."""
    found, waiting = set(), [expression]
    for _ in range(MAX_NODES):
        if not waiting:
            break
        node = waiting.pop()
        found |= {node.name} if isinstance(node, terms.Vector) else set()
        waiting += node.args
    return found


def _refusal(node: sympy.Basic) -> NotationError:
    return NotationError(f"{printable(node)[:200]} ({type(node).__name__}) is not in the notation")


def _leaf(node: sympy.Basic, vectors: set[str] | frozenset[str]) -> Tree:
    if type(node) in (sympy.Symbol, terms.Vector) and is_name(node.name):
        return (terms.Vector if isinstance(node, terms.Vector) or node.name in vectors else sympy.Symbol)(node.name)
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


def _branch(node: sympy.Basic, convert: Callable[[sympy.Basic], Tree]) -> Tree:
    match node:
        case terms.Compare(left, op, right) if op in ("<", "<=", "==", "!=", ">=", ">"):
            return terms.Compare(convert(left), op, convert(right))
        case sympy.core.relational.Relational():
            return terms.Compare(convert(node.lhs), node.rel_op, convert(node.rhs))
        case terms.Item(family, index) if isinstance(family, sympy.Symbol) and type(index) is sympy.Symbol:
            return terms.Item(convert(family), convert(index))
        case sympy.Indexed(args=(base, sympy.Symbol() as index)):
            return terms.Item(convert(base.label), convert(index))
        case terms.Binder(body, index) if type(index) is sympy.Symbol:
            return node.func(convert(body), convert(index))
        case terms.Item() | terms.Binder() | terms.Compare():
            raise NotationError("a family, an index or a comparison was replaced by something else")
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
    fewest, most = _ARITY.get(build, (1, MAX_NODES))
    if build is None or not fewest <= len(node.args) <= most:
        raise _refusal(node)
    return build(*map(convert, node.args))
