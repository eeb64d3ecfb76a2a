"""How far a model is from the optimum of a Problem that needs a cone.

With the variables that predict held as they are, what is left is mostly a QP in the slacks, which can be covered.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np

from derivations.language.problem import Problem
from derivations.language.trees import shapes
from derivations.transforms.lowering.sides import has_cones
from derivations.transforms.lowering.to_qp import lowered
from derivations.transforms.matrices.reading import read_blocks
from svmnum.fitting.general.covering import entries, violation
from svmnum.fitting.general.kernels import InnerProducts, vectors_of
from svmnum.fitting.general.slacks import SlackEntries
from svmnum.fitting.result import Fitted
from svmnum.qp.evaluate import Evaluator
from svmnum.qp.fill import fill

_ROUNDING = 1e-13


def certified_in_cones(problem: Problem, data: Evaluator, found: Fitted, scored: Collection[str]) -> Fitted:
    """The model near the optimum that was `found`. Vectors or all that predicts are exactly 0, if that is no worse."""
    vectors, sign = vectors_of(problem), 1 if problem.sense == "minimize" else -1
    held = [name for name in problem.variables if name in scored or name in vectors]
    variables, objective, broken = _covered(problem, data, found.variables, held)
    hard = [each for each in problem.constraints.values() if shapes(each).keys().isdisjoint(variables.keys() - held)]
    for names in (vectors, held):
        plain = variables | {name: 0 * variables[name] for name in names}
        if all(_at(data, plain).array(each).all() for each in hard):
            other = _covered(problem, data, plain, held)
            if sign * (other[1] - objective) <= _ROUNDING * abs(objective) and other[2] <= max(broken, _ROUNDING):
                variables, objective, broken = other
    gap = abs(objective - found.objective) / (max(abs(objective), abs(found.objective)) if objective else 1)
    return found._replace(variables=variables, objective=objective, gap=float(np.max([gap + found.gap, broken])))


def _at(data: Evaluator, variables: dict[str, Any]) -> Evaluator:
    return Evaluator({**data.values, **variables}, data.gram, sizes=data.sizes)


def _covered(
    problem: Problem, data: Evaluator, point: dict[str, Any], held: list[str]
) -> tuple[dict[str, Any], float, float]:
    """The variables with the slacks moved, the objective there, and how far a constraint with a slack is broken."""
    variables, broken = {name: point[name] for name in problem.variables}, 0.0
    if slacks := [name for name in problem.variables if name not in held]:
        known = InnerProducts(at := _at(data, variables), unknown=slacks)
        left = {key: known.named(each) for key, each in problem.constraints.items() if shapes(each).keys() & slacks}
        objective = {problem.sense: known.named(problem.objective)}
        rest = Problem(**objective, over=slacks, subject_to=left, given=problem.given)
        if lowered(rest) == rest and not has_cones(rest):
            numbers = {name: own for name, own in {**at.values, **known.values}.items() if name not in slacks}
            qp = fill(read_blocks(rest), numbers, data.gram, data.sizes).structure
            x = np.concatenate([entries(variables[str(group.name)], group) for group in qp.P.columns])
            x = SlackEntries(qp, ()).covering(x)
            variables, broken = variables | {str(own.name): own.shaped(x) for own in qp.P.columns}, violation(qp, x)
        elif not all(np.any(point[name]) for name in held):  # so the solver's residuals do not speak of this point
            broken = 0.0 if all(at.array(each).all() for each in problem.constraints.values()) else np.inf
    return variables, float(_at(data, variables).array(problem.objective)), broken
