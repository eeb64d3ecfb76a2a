"""Exact evaluation of a formula, as written, on concrete numbers. It shares nothing with the normal form."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import product
from typing import Any

import sympy
from mpmath.ctx_iv import MPIntervalContext

from derivations.language import terms as t
from derivations.language.calls import domain, meaning
from derivations.language.terms import Tree
from derivations.language.trees import free_sizes, shapes

_RELATIONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq}
_RELATIONS |= {"!=": operator.ne, ">=": operator.ge, ">": operator.gt}
_MAX_BITS, _MAX_OPERATIONS, _MAX_STEPS = 4000, 400, 200_000
_PRECISIONS = MPIntervalContext(), MPIntervalContext()
_PRECISIONS[1].prec = 1500


class NoValue(ArithmeticError):
    """A term is undefined at these numbers, or its value cannot be settled exactly and quickly."""


class Undefined(NoValue):
    """A term surely has no value at these numbers."""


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
        raise Undefined("undefined power")
    if base.is_Rational and exponent == 2 and base.p.bit_length() + base.q.bit_length() < _MAX_BITS / 2:
        return base * base
    bits = sum(part.p.bit_length() + part.q.bit_length() for part in base.atoms(sympy.Rational)) + 1
    if bits * abs(exponent.evalf(5)) > _MAX_BITS or (exponent.is_Rational and exponent.q > 100):
        raise NoValue("too large")
    if sign(base) == 0:
        return sympy.S.Zero ** sign(exponent)
    # sympy takes the root of a square by a sign that it has only estimated.
    if not exponent.is_Integer and sign(base**exponent) < 0:
        raise NoValue("too close to zero to tell")
    return base**exponent


def _entries(vector: Any) -> list[sympy.Expr]:
    """The number 0 may stand for a vector."""
    return vector if isinstance(vector, list) else [vector]


def _entrywise(function: Any, operands: Sequence[Any]) -> Any:
    if lengths := [len(operand) for operand in operands if isinstance(operand, list)]:
        columns = (operand if isinstance(operand, list) else [operand] * lengths[0] for operand in operands)
        return [function(*entries) for entries in zip(*columns, strict=True)]
    return function(*operands)


def _is_semidefinite(matrix: list[list[sympy.Expr]]) -> bool:
    """By elimination: the first row is that of the first column, and what it leaves is semidefinite."""
    if not matrix:
        return True
    (pivot, *top), *rows = matrix
    if sign(pivot) < 0 or any(sign(entry - row[0]) for entry, row in zip(top, rows, strict=True)):
        return False
    if sign(pivot) == 0:
        return not any(map(sign, top)) and _is_semidefinite([row[1:] for row in rows])
    return _is_semidefinite(
        [[entry - row[0] * up / pivot for entry, up in zip(row[1:], top, strict=True)] for row in rows]
    )


def choices(family: sympy.Symbol, count: Callable[[str], int]) -> list[sympy.Integer]:
    """The values that a label or a lookup can take; none for a real number."""
    if isinstance(family, t.Lookup):
        return [*map(sympy.Integer, range(count(family.size)))]
    return [t.ONE, -t.ONE] if family == t.LABELS else []


@dataclass
class Instance:
    """n observations in p dimensions, and any other `sizes`.

    A value is a list with a level for each index, and a last one for a vector. Indices count from 0, in a lookup too.
    """

    n: int
    p: int
    values: Mapping[str, Any]
    sizes: Mapping[str, int] = field(default_factory=dict)
    _steps: int = 0

    def count(self, size: str) -> int:
        return self.n if size == "n" else self.p if size == "p" else self.sizes[size]

    def confirms(self, hypotheses: Sequence[Tree], denied: Tree | None) -> bool:
        """Whether labels and lookups are in range, each hypothesis holds, and `denied` fails."""
        for name, shape in shapes(*hypotheses, *([] if denied is None else [denied])).items():
            allowed = choices(shape.symbol, self.count) if shape.sizes else []
            if allowed and not set(sympy.flatten(self.values[name])) <= set(allowed):
                return False
        try:
            return all(map(self.holds, hypotheses)) and (denied is None or not self.holds(denied))
        except NoValue:
            return False

    def holds(self, condition: Tree) -> bool:
        return next(self.failures(condition), None) is None

    def failures(self, condition: Tree) -> Iterator[dict[str, int]]:
        """The values of the free indices, counted from 0, at which `condition` is false."""
        self._steps = 0
        indices = free_sizes(condition)
        for choice in product(*(range(self.count(size)) for size in indices.values())):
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
            case sympy.Symbol() if tree == t.COUNT or isinstance(tree, t.Size):
                return sympy.Integer(self.count(tree.name))
            case sympy.Symbol():
                return self.values[tree.name]
            case t.Item(family):
                return reduce(
                    operator.getitem, (self.index(each, at) for each in tree.indices), self.values[family.name]
                )
            case t.Coordinate(vector, index):
                entries = self.value(vector, at)
                return entries[self.index(index, at)] if isinstance(entries, list) else entries
            case t.CompareIndices(left, op, right):
                return _RELATIONS[op](self.index(left, at), self.index(right, at))
            case t.Semidefinite(family):
                return _is_semidefinite(self.values[family.name])
            case t.Call():
                for operand in tree.operands:  # each has to be defined, though the meaning may pass it over
                    self.value(operand, at)
                if not self.value(domain(tree), at):
                    raise Undefined(f"{tree} has no value here")
                return self.value(meaning(tree), at)
            case t.Cases(condition, then, otherwise):
                return self.value(then if self.value(condition, at) else otherwise, at)
            case t.And() | t.Or():
                return (all if isinstance(tree, t.And) else any)(self.value(part, at) for part in tree.args)
            case t.Not(operand):
                return not self.value(operand, at)
            case t.Compare(left, op, right):
                gaps = _entrywise(operator.sub, [self.value(left, at), self.value(right, at)])
                return _RELATIONS[op](int(any(map(sign, gaps))) if isinstance(gaps, list) else sign(gaps), 0)
            case t.Binder(body, index):
                places = [{**at, index.name: k} for k in range(self.count(t.size_of(index)))]
                if isinstance(body, t.Only):
                    body, places = body.value, [place for place in places if self.value(body.condition, place)]
                if not places:
                    raise Undefined("no index passes the filter")
                return self._apply(tree, [self.value(body, place) for place in places])
        return self._apply(tree, [self.value(argument, at) for argument in tree.args])

    def array(self, tree: Tree, indices: Sequence[sympy.Symbol], at: Mapping[str, int] | None = None) -> Any:
        """A term's values, with a level for each of `indices`."""
        if not indices:
            return self.value(tree, at or {})
        places = ({**(at or {}), indices[0].name: k} for k in range(self.count(t.size_of(indices[0]))))
        return [self.array(tree, indices[1:], place) for place in places]

    def index(self, term: Tree, at: Mapping[str, int]) -> int:
        return at[term.name] if isinstance(term, sympy.Symbol) else int(self.value(term, at))

    def _apply(self, tree: Tree, operands: list[Any]) -> Any:
        first = operands[0]
        match tree:
            case t.Add() | t.Sum():
                return reduce(lambda *pair: _entrywise(operator.add, pair), operands)
            case t.VectorOf():
                return operands
            case t.ForAll() | t.Exists():
                return (all if isinstance(tree, t.ForAll) else any)(operands)
            case t.Mul():
                return reduce(lambda *pair: _entrywise(operator.mul, pair), operands)
            case t.Neg():
                return _entrywise(operator.neg, operands)
            case t.Div() if sign(operands[1]):
                return _entrywise(operator.truediv, operands)
            case t.Pow() if not isinstance(tree, t.RealPow) or sign(first) > 0:
                return _power(*operands)
            case t.Dot():
                return sympy.Add(*_entries(_entrywise(operator.mul, operands)))
            case t.Norm():
                return _power(sympy.Add(*(entry**2 for entry in _entries(first))), sympy.S.Half)
            case t.Abs():
                return first * sign(first)
            case t.Max() | t.Min() | t.Smallest() | t.Largest():
                for operand in operands[1:]:
                    if sign(operand - first) == (1 if isinstance(tree, t.Max | t.Largest) else -1):
                        first = operand
                return first
            case t.Exp() if abs(first.evalf(5)) < _MAX_BITS:
                return sympy.exp(first)
            case t.Log() if sign(first) > 0:
                return sympy.log(first)
        raise (Undefined if isinstance(tree, t.Div | t.Pow | t.Log) else NoValue)(f"{tree} has no value here")
