"""A risk that gives no QP, but is a penalty on the weights plus a cost times one function of each row's margin."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy
from sympy import Symbol

from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import rebuilt, reindex, shapes
from derivations.proof.algebra.summands import mentions
from derivations.proof.algebra.writing import added, multiplied, written
from derivations.proof.core.normal import normal
from derivations.transforms.loss import Loss
from derivations.transforms.lowering.sides import degree
from svmnum.fitting.recognition.form import the_vector
from svmnum.fitting.recognition.posed import SCORE, SQUARE, Posed, Reached, RowEvaluator, Unrecognised, in_products

_MARGIN, _LABEL = Symbol("$margin"), t.Item(t.LABELS, t.INDEX)
_NO_RISK = "it needs a cone, and is no penalty plus a loss of the margins"


class MarginForm(NamedTuple):
    """penalty × ‖vector‖² + ridge × intercept² + Σ cost × loss(y (⟨vector, x⟩ + way × intercept)), times `sign`."""

    vector: str
    intercept: str | None
    way: int
    sign: int
    penalty: Tree
    ridge: Tree
    cost: Tree
    loss: Tree

    def posed(self, data: RowEvaluator) -> Posed:
        stiffness, ridge, cost = (self.sign * data.scalar(each).array for each in (self.penalty, self.ridge, self.cost))
        if not (stiffness > 0 and ridge >= 0 and np.min(cost) > 0):
            raise Unrecognised("with these values a weight in its objective is not positive")
        numbers = {Symbol(name): sympy.Rational(float(data.values[name])) for name in _parameters(self.loss)}
        extra = float(stiffness / ridge) ** 0.5 if ridge else 0.0
        y = data.values["y"]

        def others(reached: Reached) -> dict[str, float]:
            return {self.intercept: self.way * (reached.theta0 + extra * reached.extra)} if self.intercept else {}

        costs = _loss(self.loss.xreplace(numbers)), np.broadcast_to(cost / (2 * stiffness), len(y))
        total = 0.0 if self.intercept and not ridge else None
        return Posed(self.vector, y, total, costs, others, float(2 * self.sign * stiffness), extra=extra)


@lru_cache(maxsize=64)
def _loss(formula: Tree) -> Loss:
    return Loss.stated(formula.xreplace({_MARGIN: Symbol("m")}))


@lru_cache(maxsize=64)
def _parameters(loss: Tree) -> set[str]:
    return shapes(loss).keys() - {_MARGIN.name}


@lru_cache(maxsize=256)
def margin_form(problem: Problem) -> MarginForm | str:
    """The form, or why there is none. Nothing here shows that the loss is convex."""
    try:
        vector = the_vector(problem)
    except Unrecognised as reason:
        return str(reason)
    scalars = [name for name in problem.variables if name != vector]
    if problem.constraints or scalars[1:] or any(problem.shapes[name].axes for name in scalars):
        return _NO_RISK
    moving, weights = (SCORE, SQUARE, vector, *scalars), defaultdict(list)
    for weight, core in _summands(in_products(problem.objective, vector), moving):
        weights[core].append(weight)
    ridge = added(each for name in scalars for each in weights.pop(t.Pow(Symbol(name), 2 * t.ONE), []))
    penalty, sign = added(weights.pop(Symbol(SQUARE), [])), 1 if problem.sense == "minimize" else -1
    if len(weights) != 1 or not all(isinstance(core, t.Sum) for core in weights):
        return _NO_RISK
    ((total, costs),) = weights.items()
    for way in (1, -1):
        score = added([t.Mul(_LABEL, _MARGIN), *(t.Mul(sympy.Integer(-way), Symbol(name)) for name in scalars)])
        loss = _tidied(total.body.xreplace({t.Item(Symbol(SCORE), t.INDEX): score}), (_MARGIN.name, *scalars))
        if not mentions(loss, moving) and not any(shape.axes for shape in shapes(loss).values()):
            return MarginForm(vector, scalars[0] if scalars else None, way, sign, penalty, ridge, added(costs), loss)
    return _NO_RISK


def _summands(tree: Tree, moving: tuple[str, ...], in_a_sum: bool = False) -> Iterator[tuple[Tree, Tree]]:
    """The objective as weights times cores. A sum's weights are taken out of it, though they may have its index i."""
    parts = [part for part in tree.args if mentions(part, moving)]
    match tree:
        case t.Add() if not in_a_sum:
            yield from (each for part in tree.args for each in _summands(part, moving))
        case t.Neg() | t.Mul() | t.Div() if len(parts) == 1 and (type(tree) is not t.Div or parts[0] == tree.args[0]):
            factor = rebuilt(tree, lambda part: t.ONE if part == parts[0] else part)
            yield from ((multiplied([factor, weight]), core) for weight, core in _summands(parts[0], moving, in_a_sum))
        case t.Sum(body, index) if t.size_of(index) == "n" and not in_a_sum:
            ((weight, core),) = _summands(reindex(body, {index.name: t.INDEX}), moving, True)
            yield weight, t.Sum(core, t.INDEX)
        case _:
            yield t.ONE, tree


def _tidied(tree: Tree, unknowns: tuple[str, ...]) -> Tree:
    """With each linear part multiplied out, so that the label and the intercept cancel."""
    if isinstance(tree, t.Term) and mentions(tree, unknowns) and degree(normal(tree), unknowns) <= 1:
        return written(normal(tree))
    return rebuilt(tree, lambda part: _tidied(part, unknowns)) if tree.args else tree
