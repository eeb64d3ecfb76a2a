"""Exact evaluation of a formula, as written, on concrete numbers. It shares nothing with the normal form."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any

import sympy
from mpmath.ctx_iv import MPIntervalContext

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import free_indices

_RELATIONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq}
_RELATIONS |= {"!=": operator.ne, ">=": operator.ge, ">": operator.gt}
_MAX_BITS, _MAX_OPERATIONS, _MAX_STEPS = 4000, 400, 200_000
_PRECISIONS = MPIntervalContext(), MPIntervalContext()
_PRECISIONS[1].prec = 1500


class NoValue(ArithmeticError):
    """A term is undefined at these numbers, or its value cannot be settled exactly and quickly."""


def _enclosure(number: sympy.Expr, intervals: MPIntervalContext) -> Any:
    """An interval that surely holds `number`. sympy's own evalf can report digits that are wrong."""
    if number.is_Rational:
        return intervals.mpf(number.p) / number.q
    parts = [_enclosure(part, intervals) for part in number.args]
    match number:
        case sympy.Add() | sympy.Mul():
            return reduce(operator.add if number.is_Add else operator.mul, parts)
        case sympy.exp() if abs(parts[0]).b < 10**6:
            return intervals.exp(*parts)
        case sympy.Pow() if number.exp.is_Integer:
            return parts[0] ** int(number.exp)
        case sympy.Pow() | sympy.log() if parts[0].a > 0:
            return intervals.exp(parts[1] * intervals.log(parts[0])) if number.is_Pow else intervals.log(*parts)
    return intervals.e if number is sympy.E else intervals.mpf(["-inf", "inf"])


def sign(number: sympy.Expr) -> int:
    """-1, 0 or 1, and never a guess."""
    if number.is_Rational:
        return (number.p > 0) - (number.p < 0)
    if sympy.count_ops(number) > _MAX_OPERATIONS:
        raise NoValue("too long")
    for intervals in _PRECISIONS:
        bounds = _enclosure(number, intervals)
        if bounds.a > 0 or bounds.b < 0:
            return 1 if bounds.a > 0 else -1
    if sympy.count_ops(number) < 60 and all(abs(power.exp) < 9 for power in number.atoms(sympy.Pow)):
        numerator = sympy.expand(sympy.fraction(sympy.together(number))[0])
        if numerator == 0:
            return 0
    raise NoValue("too close to zero to tell")


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    if (sign(base) == 0 and sign(exponent) < 0) or (sign(base) < 0 and not exponent.is_Integer):
        raise NoValue("undefined power")
    bits = sum(part.p.bit_length() + part.q.bit_length() for part in base.atoms(sympy.Rational)) + 1
    if bits * abs(exponent.evalf(5)) > _MAX_BITS or (exponent.is_Rational and exponent.q > 100):
        raise NoValue("too large")
    if sign(base) == 0:
        return sympy.S.Zero ** sign(exponent)
    # sympy takes the root of a square by a sign that it has only estimated.
    if not exponent.is_Integer and sign(base**exponent) < 0:
        raise NoValue("too close to zero to tell")
    return base**exponent


@dataclass
class Instance:
    """n observations in p dimensions. A vector or a family is a list, and a family of vectors a list of lists."""

    n: int
    p: int
    values: Mapping[str, Any]
    _steps: int = 0

    def holds(self, condition: Tree) -> bool:
        return next(self.failures(condition), None) is None

    def failures(self, condition: Tree) -> Iterator[dict[str, int]]:
        """The values of the free indices, counted from 0, at which `condition` is false."""
        self._steps = 0
        indices = free_indices(condition)
        for choice in product(range(self.n), repeat=len(indices)):
            if not self.value(condition, at := dict(zip(indices, choice, strict=True))):
                yield at

    def value(self, tree: Tree, at: Mapping[str, int]) -> Any:
        """A number, a truth value, or a list for a vector."""
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise NoValue("too many steps")
        match tree:
            case sympy.Rational():
                return tree
            case sympy.Symbol():
                return sympy.Integer(self.n) if tree == t.COUNT else self.values[tree.name]
            case t.Item(family, index):
                return self.values[family.name][at[index.name]]
            case t.Cases(condition, then, otherwise):
                return self.value(then if self.value(condition, at) else otherwise, at)
            case t.And() | t.Or():
                return (all if isinstance(tree, t.And) else any)(self.value(part, at) for part in tree.args)
            case t.Not(operand):
                return not self.value(operand, at)
            case t.Compare(left, op, right):
                gaps = self._entrywise(operator.sub, [self.value(left, at), self.value(right, at)])
                return _RELATIONS[op](int(any(map(sign, gaps))) if isinstance(gaps, list) else sign(gaps), 0)
            case t.Binder(body, index):
                return self._apply(tree, [self.value(body, {**at, index.name: row}) for row in range(self.n)])
        return self._apply(tree, [self.value(argument, at) for argument in tree.args])

    def _vector(self, value: Any) -> list[sympy.Expr]:
        return value if isinstance(value, list) else [value] * self.p

    def _entrywise(self, function: Any, operands: list[Any]) -> Any:
        if any(isinstance(operand, list) for operand in operands):
            return [function(*entries) for entries in zip(*map(self._vector, operands), strict=True)]
        return function(*operands)

    def _apply(self, tree: Tree, operands: list[Any]) -> Any:
        first = operands[0]
        match tree:
            case t.Add() | t.Sum():
                return self._entrywise(sympy.Add, operands)
            case t.Mul():
                return self._entrywise(sympy.Mul, operands)
            case t.Neg():
                return self._entrywise(operator.neg, operands)
            case t.Div() if sign(operands[1]):
                return self._entrywise(operator.truediv, operands)
            case t.Pow():
                return _power(*operands)
            case t.Dot():
                return sympy.Add(*map(operator.mul, *map(self._vector, operands)))
            case t.Norm():
                return _power(sympy.Add(*(entry**2 for entry in self._vector(first))), sympy.S.Half)
            case t.Abs():
                return first * sign(first)
            case t.Max() | t.Min() | t.Smallest():
                for operand in operands[1:]:
                    if sign(operand - first) == (1 if isinstance(tree, t.Max) else -1):
                        first = operand
                return first
            case t.Exp() if abs(first.evalf(5)) < _MAX_BITS:
                return sympy.exp(first)
            case t.Log() if sign(first) > 0:
                return sympy.log(first)
        raise NoValue(f"{tree} has no value here")
