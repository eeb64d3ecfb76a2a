"""A risk that gives no QP, but is a penalty on the weights plus a cost times one function of each row's margin."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy import Symbol

from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import (
    conjuncts,
    free_indices,
    free_sizes,
    rebuilt,
    reindex,
    shapes,
    sizes,
    substitute,
    subtrees,
)
from derivations.proof.algebra.summands import mentions
from derivations.proof.algebra.writing import added, multiplied, written
from derivations.proof.core.normal import normal
from derivations.transforms.loss import Loss
from derivations.transforms.lowering.sides import degree, low_and_high
from svmnum.fitting.recognition.form import the_vector
from svmnum.fitting.recognition.posed import SCORE, SQUARE, Posed, Reached, RowEvaluator, Unrecognised, in_products

_MARGIN, _LABEL, _SCORE = Symbol("$margin"), t.Item(t.LABELS, t.INDEX), t.Item(Symbol(SCORE), t.INDEX)
_NO_RISK = "it needs a cone, and is no penalty plus a loss of the margins"


class MarginForm(NamedTuple):
    """penalty × ‖vector‖² + ridge × intercept² + Σ cost × loss(y (⟨vector, x⟩ + way × intercept)), times `sign`.

    `by_rows` gives each variable that has one entry a row, such as a slack.
    """

    vector: str
    intercept: str | None
    way: int
    sign: int
    penalty: Tree
    ridge: Tree
    cost: Tree
    loss: Tree
    by_rows: dict[str, Tree]

    def posed(self, data: RowEvaluator) -> Posed:
        stiffness, ridge, cost = (self.sign * data.scalar(each).array for each in (self.penalty, self.ridge, self.cost))
        if not (stiffness > 0 and ridge >= 0 and np.min(cost) > 0):
            raise Unrecognised("with these values a weight in its objective is not positive")
        numbers = {each: sympy.Rational(float(data.scalar(each).array)) for each in _parameters(self.loss)}
        extra = float(stiffness / ridge) ** 0.5 if ridge else 0.0
        y = data.values["y"]

        def others(reached: Reached) -> dict[str, Any]:
            level = reached.theta0 + extra * reached.extra
            found = {self.intercept: self.way * level} if self.intercept else {}
            at = RowEvaluator({**data.values, **found, SCORE: reached.scores - level}, sizes=data.sizes)
            return found | {name: at.variable(term, (t.INDEX,)) for name, term in self.by_rows.items()}

        costs = _loss(self.loss.xreplace(numbers)), np.broadcast_to(cost / (2 * stiffness), len(y))
        total = 0.0 if self.intercept and not ridge else None
        return Posed(self.vector, y, total, costs, others, float(2 * self.sign * stiffness), extra=extra)


@lru_cache(maxsize=64)
def _loss(formula: Tree) -> Loss:
    return Loss.stated(formula.xreplace({_MARGIN: Symbol("m")}))


@lru_cache(maxsize=64)
def _parameters(loss: Tree) -> set[Tree]:
    """The sizes too, such as n."""
    return {*map(Symbol, shapes(loss)), *filter(loss.has, map(t.count_of, sizes(loss)))} - {_MARGIN}


@lru_cache(maxsize=256)
def margin_form(problem: Problem) -> MarginForm | str:
    """The form, or why there is none. Nothing here shows that the loss is convex."""
    try:
        return _read(problem, the_vector(problem))
    except Unrecognised as reason:
        return str(reason)


def _read(problem: Problem, vector: str) -> MarginForm:
    scalars = [name for name in problem.variables if not problem.shapes[name].axes]
    defined, floors = _row_variables(problem, vector)
    moving, weights = (SCORE, SQUARE, *problem.variables), defaultdict(list)
    for weight, core in _summands(in_products(_upright(problem.objective), vector), moving):
        weights[core].append(weight)
    ridge = added(each for name in scalars for each in weights.pop(t.Pow(Symbol(name), 2 * t.ONE), []))
    penalty, sign = added(weights.pop(Symbol(SQUARE), [])), 1 if problem.sense == "minimize" else -1
    if scalars[1:] or len(weights) != 1 or not all(isinstance(core, t.Sum) for core in weights):
        raise Unrecognised(_NO_RISK)
    ((total, costs),) = weights.items()
    if floors.keys() - {total.body}:  # only a slack that is itself the cost is sure to sink to its floor
        raise Unrecognised(_NO_RISK)
    defined |= floors
    for way in (1, -1):
        score = added([t.Mul(_LABEL, _MARGIN), *(t.Mul(sympy.Integer(-way), Symbol(name)) for name in scalars)])
        body = substitute(total.body, defined).xreplace({_SCORE: score})
        losses = [_tidied(body.xreplace({_LABEL: label}), (_MARGIN.name, *scalars)) for label in (t.ONE, -t.ONE)]
        loss, meanings = min(losses, key=lambda own: len([*subtrees(own)])), [normal(_folded(own)) for own in losses]
        is_plain = not mentions(loss, moving) and not any(shape.axes for shape in shapes(loss).values())
        if is_plain and meanings[0] == meanings[1] and any(own.has(t.LABELS) for own in problem.formulas):
            if loss != _folded(loss) and len(meanings[0].terms) == 1:
                loss = written(meanings[0])
            intercept, rest = next(iter(scalars), None), {item.family.name: own for item, own in defined.items()}
            return MarginForm(vector, intercept, way, sign, penalty, ridge, added(costs), loss, rest)
    raise Unrecognised(_NO_RISK)


def _row_variables(problem: Problem, vector: str) -> tuple[dict[Tree, Tree], dict[Tree, Tree]]:
    """Each has one constraint, which gives its value or else its floor. A floor of 0 besides is checked afterwards."""
    items = [
        t.Item(Symbol(name), t.INDEX) for name in problem.variables if name != vector and problem.shapes[name].axes
    ]
    defined: dict[Tree, Tree] = {}
    floors, left = dict(defined), set(items)
    parts = [part for constraint in problem.constraints.values() for part in conjuncts(constraint)]
    for part in sorted(parts, key=lambda part: getattr(part, "op", "") != "=="):
        if not isinstance(part, t.Compare) or [*free_sizes(part).values()] != ["n"]:
            raise Unrecognised(_NO_RISK)
        low, high = low_and_high(in_products(reindex(part, {free_indices(part)[0]: t.INDEX}), vector))
        low, high = (high, low) if part.op == "==" and high not in left else (low, high)
        if low == 0 and high in items and part.op != "==":
            continue
        if high not in left or mentions(low, [item.family.name for item in left]):
            raise Unrecognised(_NO_RISK)
        left.remove(high)
        (defined if part.op == "==" else floors)[high] = substitute(low, defined)
    if left or any(mentions(term, [item.family.name for item in floors]) for term in defined.values()):
        raise Unrecognised(_NO_RISK)
    return defined, floors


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


def _upright(tree: Tree) -> Tree:
    """With log(1/u), as in a likelihood, written as -log(u)."""
    match tree:
        case t.Log(t.Div(t.ONE, below)):
            return t.Neg(t.Log(below))
    return rebuilt(tree, _upright) if tree.args else tree


def _tidied(tree: Tree, unknowns: tuple[str, ...]) -> Tree:
    """With each linear part multiplied out, so that the intercept cancels."""
    if isinstance(tree, t.Term) and mentions(tree, unknowns) and degree(normal(tree), unknowns) <= 1:
        return written(normal(tree))
    return rebuilt(tree, lambda part: _tidied(part, unknowns)) if tree.args else tree


def _folded(loss: Tree) -> Tree:
    """With log(1 + exp(m)) as m + log(1 + exp(-m)), which makes the cross-entropy one loss for both classes."""
    rising, falling = (t.Log(t.Add(t.ONE, t.Exp(power))) for power in (_MARGIN, t.Neg(_MARGIN)))
    found = (node for node in subtrees(loss) if isinstance(node, t.Log) and normal(node) == normal(rising))
    return loss.xreplace(dict.fromkeys(found, t.Add(_MARGIN, falling)))
