"""Formulas in one row's values, such as a loss in its margin, as functions of arrays."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from typing import Any

import mpmath
import numpy as np
import sympy
from sympy.core.symbol import Str

from derivations.language import terms as t
from derivations.language.calls import meaning
from derivations.language.trees import free_indices, is_vector, subtrees

_FOLDS = {t.Add: operator.add, t.Mul: operator.mul, t.Div: operator.truediv, t.Pow: operator.pow, t.Or: operator.or_}
_FOLDS |= {t.RealPow: operator.pow, t.Max: np.maximum, t.Min: np.minimum, t.And: operator.and_, t.Chain: operator.and_}
_RELATIONS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">=": "ge", ">": "gt"}
_PLAIN = sympy.Rational, sympy.Symbol, Str, t.Item, t.Sum, t.Call, t.Compare, t.Cases
_GREATEST_POWER = 1e30  # beyond which even mpmath's exp takes too long


def values(tree: t.Tree, thorough: bool = True, /, **names: np.ndarray | float) -> np.ndarray:
    """The value in each row; unless `thorough`, lost where a part overflows. Numpy's warnings should be off."""
    result = _function(tree)(names)
    if thorough and np.ndim(result) and not np.isfinite(result.sum()) and tree.has(t.Exp):
        # A term such as exp(-m) may overflow on the way to a modest result. mpmath's exponents have no limit.
        for row in np.flatnonzero(~np.isfinite(result)):
            try:
                own = {name: mpmath.mpf(np.broadcast_to(array, len(result))[row]) for name, array in names.items()}
                result[row] = float(_function(tree)(own))
            except (ArithmeticError, TypeError):
                result[row] = np.nan
    return result if np.ndim(result) else np.full(np.broadcast(*names.values()).shape, result)


@lru_cache(maxsize=4096)
def by_rows(tree: t.Tree) -> Callable[[Mapping[str, Any]], Any] | None:
    """As a function of numpy's scalars and arrays by name, if each part of it is one number or one for each row."""
    for node in subtrees(tree):
        is_plain = type(node) in (*_FOLDS, *_FUNCTIONS) or isinstance(node, _PLAIN)
        indices = node.indices if isinstance(node, t.Item) else [node.index] if isinstance(node, t.Sum) else []
        if not is_plain or indices[1:] or any(index.args or t.size_of(index) != "n" for index in indices):
            return None
        if is_vector(node) or len(free_indices(node)) > (not isinstance(node, t.Sum)):
            return None
    return _function(tree)


def _exp(power: Any) -> Any:
    if not isinstance(power, mpmath.mpf):
        return np.exp(power)
    return mpmath.exp(power) if abs(power) < _GREATEST_POWER else mpmath.nan


_FUNCTIONS: dict[type, Callable[[Any], Any]] = {t.Neg: operator.neg, t.Abs: abs, t.Not: np.logical_not, t.Exp: _exp}
_FUNCTIONS[t.Log] = lambda operand: mpmath.log(operand) if isinstance(operand, mpmath.mpf) else np.log(operand)


@lru_cache(maxsize=4096)
def _function(tree: t.Tree) -> Callable[[Mapping[str, Any]], Any]:
    match tree:
        case sympy.Rational():
            number = np.float64(tree)
            return lambda _: number
        case sympy.Symbol():
            return operator.itemgetter(tree.name)
        case t.Item(family):
            return operator.itemgetter(family.name)
        case t.Sum(body):
            summand = _function(body)
            return lambda names: each.sum() if (each := summand(names)).ndim else each * names["n"]
        case t.Call():
            return _function(meaning(tree))
        case t.Compare(left, op, right):
            relation, sides = getattr(operator, _RELATIONS[op]), (_function(left), _function(right))
            return lambda names: relation(sides[0](names), sides[1](names))
        case t.Log(t.Add(args=(t.ONE, small) | (small, t.ONE))):  # keeps the digits of a tiny term, and never overflows
            if isinstance(small, t.Exp):
                power = _function(small.operand)
                return lambda names: np.logaddexp(0, np.asarray(power(names), dtype=float))
            term = _function(small)
            return lambda names: mpmath.log1p(u) if isinstance(u := term(names), mpmath.mpf) else np.log1p(u)
    parts = [_function(part) for part in tree.args]
    if isinstance(tree, t.Cases):
        condition, then, otherwise = parts
        return lambda v: np.where(c, then(v), otherwise(v)) if np.ndim(c := condition(v)) else parts[2 - bool(c)](v)
    if type(tree) in _FUNCTIONS:
        return lambda names: _FUNCTIONS[type(tree)](parts[0](names))
    fold = _FOLDS[type(tree)]
    return reduce(lambda left, right: lambda names: fold(left(names), right(names)), parts)
