"""Any convex loss in numbers, from its formula and its derived derivatives."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import TYPE_CHECKING, Any

import mpmath
import numpy as np
import sympy

from derivations.language import terms as t
from svmnum.qp.evaluate import Evaluator, Tensor

if TYPE_CHECKING:
    from derivations import Loss


@dataclass(frozen=True)
class Curve:
    """A loss that is evaluated from its trees."""

    loss: Loss

    @property
    def has_cases(self) -> bool:
        """Whether the slope is given piece by piece, and so may jump."""
        return isinstance(self.loss.subgradient, t.Cases)

    def value(self, margins: np.ndarray) -> np.ndarray:
        return _values(self.loss.formula, margins)

    def slope(self, margins: np.ndarray) -> np.ndarray:
        return _values(self.loss.subgradient, margins)

    def curvature(self, margins: np.ndarray) -> np.ndarray:
        """Only steers the search, so where it overflows on the way it simply counts as 0."""
        return np.nan_to_num(_in_floats(self.loss.curvature, margins), posinf=np.inf)


class _Evaluator(Evaluator):
    """Keeps the digits of log(1 + u) for a tiny u, and keeps log(1 + exp(u)) from overflowing."""

    def scalar(self, tree: t.Tree) -> Tensor:
        match tree:
            case t.Log(t.Add(args=(t.ONE, t.Exp(power)) | (t.Exp(power), t.ONE))):
                array, axes = self.scalar(power)
                return Tensor(np.maximum(array, 0) + np.log1p(np.exp(-np.abs(array))), axes)
            case t.Log(t.Add(args=(t.ONE, small) | (small, t.ONE))):
                array, axes = self.scalar(small)
                return Tensor(np.log1p(array), axes)
        return super().scalar(tree)


def _in_floats(tree: t.Tree, margins: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.array(np.broadcast_to(_Evaluator({"m": margins}).scalar(tree).array, margins.shape))


def _values(tree: t.Tree, margins: np.ndarray) -> np.ndarray:
    values = _in_floats(tree, margins)
    # A term such as exp(-m) may overflow on the way to a modest result. mpmath's exponents have no limit.
    for row in np.flatnonzero(~np.isfinite(values) & np.isfinite(margins)):
        try:
            values[row] = float(_unbounded(tree, mpmath.mpf(margins[row])))
        except (ArithmeticError, TypeError):
            values[row] = np.nan
    return values


def _exp(power: Any) -> Any:
    if abs(power) > 1e30:
        raise OverflowError
    return mpmath.exp(power)


_OPERATIONS: dict[type, Callable[..., Any]] = {
    t.Add: lambda *terms: mpmath.fsum(terms),
    t.Mul: lambda *factors: prod(factors),
    t.Div: operator.truediv,
    t.Pow: operator.pow,
    t.Neg: operator.neg,
    t.Not: operator.not_,
    t.Max: max,
    t.Min: min,
    t.Abs: abs,
    t.Exp: _exp,
    t.Log: mpmath.log,
}


def _unbounded(tree: t.Tree, margin: Any) -> Any:
    match tree:
        case sympy.Rational():
            return mpmath.mpf(tree.p) / tree.q
        case sympy.Symbol():
            return margin
        case t.Cases(condition, then, otherwise):
            return _unbounded(then if _unbounded(condition, margin) else otherwise, margin)
        case t.Compare(left, op, right):
            return bool(sympy.Rel(int(mpmath.sign(_unbounded(left, margin) - _unbounded(right, margin))), 0, op))
        case t.And() | t.Or():
            return (all if isinstance(tree, t.And) else any)(_unbounded(part, margin) for part in tree.args)
    return _OPERATIONS[type(tree)](*(_unbounded(part, margin) for part in tree.args))
