"""Targets far from zero, such as timestamps, where an intercept takes up their offset.

Beside the offset, each target ± ε would lose the digits that matter. So the fit is of the targets less the offset,
which floats subtract exactly. Adding it back rounds the intercept, and the other variables are then fitted to that.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from sympy import Symbol

from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import rebuilt, shapes
from derivations.proof.core.normal import formula, normal
from svmnum.errors import SvmError
from svmnum.fitting.result import Fitted

_FAR = 1000  # targets are far out if their size is this many times their range
_OFFSET = Symbol("$offset")


def fit_near_zero(
    problem: Problem, values: dict[str, Any], fit: Callable[[Problem, Mapping[str, Any]], Fitted]
) -> Fitted:
    """`fit(problem, values)`, with far targets moved."""
    for name in _numbers_by_row(problem):
        targets = values.get(name, np.zeros(1))
        if _FAR * np.ptp(targets) < abs(offset := float(targets[0])) and (found := _taker(problem, name)):
            break
    else:
        return fit(problem, values)
    (intercept, way), values = found, values | {name: targets - offset}
    best = fit(problem, values)
    rounded = best.variables[intercept] + way * offset
    scalars = {key: own for key, own in best.variables.items() if not np.ndim(own)}
    scalars[intercept] = rounded - way * offset
    if scalars[intercept] != best.variables[intercept]:
        held = None
        with suppress(SvmError):  # with no scalar left to move, the dual is simplest
            held = fit(_holding(problem, *scalars), values | scalars)
        if held is None or held.gap > best.gap + 1e-6:
            held = fit(_holding(problem, intercept), values | {intercept: scalars[intercept]})
        lost = abs(held.objective - best.objective) / (max(abs(held.objective), abs(best.objective)) or 1)
        best = held._replace(variables=best.variables | held.variables, gap=max(held.gap, best.gap + lost))
    return best._replace(variables=best.variables | {intercept: rounded})


@lru_cache(maxsize=256)
def _numbers_by_row(problem: Problem) -> list[str]:
    found = {name: problem.shapes[name] for name in problem.parameters}
    return [
        name
        for name, shape in found.items()
        if shape.axes == ("n",) and shape.symbol != t.LABELS and not isinstance(shape.symbol, t.Lookup)
    ]


@lru_cache(maxsize=256)
def _taker(problem: Problem, targets: str) -> tuple[str, int] | None:
    """A scalar, and the way that it has to move with the targets for every formula to stay as it is."""

    def meaning(name: str, way: int) -> list[Any]:
        def moved(tree: Tree) -> Tree:
            if tree == Symbol(name):
                return t.Add(tree, t.Mul(way * t.ONE, _OFFSET))
            is_target = isinstance(tree, t.Item) and tree.family.name == targets
            return t.Add(tree, _OFFSET) if is_target and way else rebuilt(tree, moved) if tree.args else tree

        conditions = (each for each in problem.formulas[1:] if not isinstance(each, t.Word))
        return [normal(moved(problem.objective)), *(formula(moved(each)) for each in conditions)]

    scalars = [name for name in problem.variables if not problem.shapes[name].axes]
    found = ((name, way) for name in scalars for way in (1, -1) if meaning(name, way) == meaning(name, 0))
    return next(found, None) if len(scalars) < len(problem.variables) else None


@lru_cache(maxsize=256)
def _holding(problem: Problem, *held: str) -> Problem:
    over = [name for name in problem.variables if name not in held]
    left = {key: each for key, each in problem.constraints.items() if not shapes(each).keys().isdisjoint(over)}
    return Problem(**{problem.sense: problem.objective}, over=over, subject_to=left, given=problem.given)
