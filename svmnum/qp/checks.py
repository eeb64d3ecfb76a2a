"""What a Problem asks of its data: every name, and the conditions that it assumes."""

from __future__ import annotations

import keyword
from collections.abc import Collection
from difflib import get_close_matches
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import (
    Shape,
    conjuncts,
    free_sizes,
    fresh_index,
    is_vector,
    reindex,
    shapes,
    sizes,
    subtrees,
)
from derivations.proof.core.normal import normal, requirements
from derivations.transforms.lowering.sides import degree
from svmnum.errors import DataError
from svmnum.numeric import memory
from svmnum.qp.data import Data, require_semidefinite
from svmnum.qp.evaluate import Evaluator
from svmnum.qp.products import not_finite

_ARGUMENTS = {"x": "X", "y": "y"}
_WITNESSES = ("theta_s", "theta0_s")  # `separable` names them, but nobody supplies them: solving shows if they exist
_GIVEN_ROUNDING = 1e-12  # so that rows scaled to length 1 meet norm(x[i]) == 1


def checked_data(
    stated: tuple[Problem, ...],
    arrived: dict[str, Any],
    given: dict[str, Any],
    is_gram: bool,
    bounds: Collection[str] = (),
) -> Data:
    """The data of a Problem, or of one and its dual. `arrived` holds x and y, and only `bounds` may be infinite."""
    _require_names(stated, tuple(given), tuple(arrived))
    data = Data([formula for each in stated for formula in each.formulas], arrived, given, is_gram, bounds)
    if data.classes is not None:
        _require_labels(stated[0], data.classes)
    gram = arrived["x"] if is_gram else None
    with np.errstate(all="ignore"), memory.guarded("assembling this QP", "use fewer rows, or sparse data"):
        _require_given(stated[0], Evaluator(data.values, gram, _GIVEN_ROUNDING, data.sizes))
        _require_defined(stated[-1], Evaluator(data.values, gram, sizes=data.sizes))
    return data


@lru_cache(maxsize=256)
def _require_names(stated: tuple[Problem, ...], given: tuple[str, ...], arrived: tuple[str, ...]) -> None:
    problem, variables = stated[0], [name for each in stated for name in each.variables]
    parameters = {name: shape for name, shape in shapes(*problem.formulas).items() if name not in variables}
    known = [name for name in parameters if name not in _ARGUMENTS]
    for name in given:
        if name in variables:
            raise DataError(f"{name} is a variable of this problem, so it takes no value")
        if name not in known and name not in sizes(*problem.formulas):
            near = get_close_matches(str(name), known, n=1) or [k for k in known if k.lower() == str(name).lower()]
            fix = f"did you mean {near[0]}?" if near else f"its parameters are: {', '.join(known) or 'none'}"
            raise DataError(f"the problem has no parameter {name}; {fix}")
    # A parameter that only `given` mentions may be what makes the problem convex, so it is needed too.
    used, present = shapes(problem.objective, *problem.constraints.values()), given + arrived
    needed = [name for name in parameters if name in used or name not in (*_WITNESSES, *_ARGUMENTS)]
    if missing := [name for name in needed if name not in present]:
        raise DataError("; ".join(_how_to_pass(name, parameters[name]) for name in missing))


def _how_to_pass(name: str, shape: Shape) -> str:
    if name in _ARGUMENTS:
        return f"the problem uses {name}[i], but {_ARGUMENTS[name]} is missing"
    plain = name.isidentifier() and not keyword.iskeyword(name) and name not in ("X", "gram", "values")
    holds = f"{' × '.join(shape.axes)} numbers" if shape.axes else "a scalar"
    return f"the parameter {name} ({holds}) is missing: pass " + (
        f"{name}=..." if plain else f'values={{"{name}": ...}}'
    )


def _require_labels(problem: Problem, classes: tuple[Any, Any]) -> None:
    """Two numbers become -1 and +1 only where the formulas show that y is a label."""

    def shows_a_label(tree: Tree, is_linear: bool) -> bool:
        if "y" not in shapes(tree):
            return False
        moving = [part for part in tree.args if not shapes(part).keys().isdisjoint(problem.variables)]
        if isinstance(tree, t.Compare) and not moving:
            return True
        if isinstance(tree, t.Mul | t.Dot) and moving and any("y" in shapes(p) for p in tree.args if p not in moving):
            # In a term that is linear, as in the dual of a regression, a target is a factor too.
            return not is_linear or degree(normal(tree), problem.variables) > 1
        is_linear &= isinstance(tree, t.Add | t.Neg | t.Sum | t.Mul | t.Div)
        return any(shows_a_label(part, is_linear) for part in tree.args)

    if any(isinstance(label, bool) or not isinstance(label, Real) for label in classes):
        return
    constraints = problem.constraints.values()
    if not shows_a_label(problem.objective, True) and not any(shows_a_label(each, False) for each in constraints):
        raise DataError(
            f"y holds {classes[0]:g} and {classes[1]:g}, and stands in this problem only as a target does. If they are "
            'the numbers to predict, give the Problem targets="y"; if they are two classes, pass them as -1 and +1'
        )


def _require_given(problem: Problem, evaluator: Evaluator) -> None:
    for condition, names in _assumed(problem):
        if isinstance(condition, t.Semidefinite):
            require_semidefinite(evaluator.values[condition.family.name], condition.family.name)
        elif names <= evaluator.values.keys() and (where := _failure(condition, evaluator)):
            raise DataError(f"the problem assumes {condition}, which fails for {where}")


def _require_defined(problem: Problem, evaluator: Evaluator) -> None:
    for term, condition, names in _needed(problem):
        if names <= evaluator.values.keys() and _failure(condition, evaluator):
            usual: dict[str, Tree] = {}  # a requirement has fresh indices, which the user never wrote
            for name, size in free_sizes(condition).items():
                usual[name] = fresh_index(size, {*problem.shapes, *map(str, usual.values())})
            raise not_finite(reindex(term, usual), f"for {_failure(reindex(condition, usual), evaluator)}")


@lru_cache(maxsize=256)
def _assumed(problem: Problem) -> list[tuple[Tree, set[str]]]:
    parts = (part for whole in problem.given for part in ([whole] if isinstance(whole, t.Word) else conjuncts(whole)))
    return [(part, set(shapes(part))) for part in parts]


@lru_cache(maxsize=256)
def _needed(problem: Problem) -> list[tuple[Tree, Tree, set[str]]]:
    found = (need for formula in (problem.objective, *problem.constraints.values()) for need in requirements(formula))
    return [(term, condition, set(shapes(condition))) for term, condition, needed in found if needed]


def _failure(condition: Tree, evaluator: Evaluator) -> str | None:
    """In words, a place where the condition is false."""
    indices = [t.index(*pair) for pair in free_sizes(condition).items()]
    if not indices and evaluator.scalar(condition).array:
        return None
    first = next((batch.min() for batch in evaluator.where(t.Not(condition), indices) if len(batch)), None)
    if first is None:
        return None
    place = dict(zip(indices, np.unravel_index(first, evaluator.shape(indices)), strict=True))
    words = [f"{index} = {value}" for index, value in place.items()]
    words += [f"{name} = {evaluator.values[name]:g}" for name, shape in shapes(condition).items() if not shape.axes]
    for node in dict.fromkeys(subtrees(condition)):
        if isinstance(node, t.Item) and not is_vector(node) and place.keys() >= set(node.indices):
            at = tuple(int(place[index]) for index in node.indices)
            words.append(f"{node.family}[{', '.join(map(str, at))}] = {evaluator.values[node.family.name][at]:g}")
    return ", ".join(words) or "these data"
