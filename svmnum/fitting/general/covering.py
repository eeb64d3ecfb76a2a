"""How far a model is from its Problem's optimum.

A solver's point meets the constraints only nearly, and a large C makes that dear. So the slacks move until they cover
the variables that predict, and the Problem's own objective is taken there.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np

from derivations.language.problem import Problem
from derivations.transforms.lowering.to_qp import slack_qp
from derivations.transforms.matrices.reading import read_blocks
from svmnum.fitting.general.kernels import InnerProducts, vectors_of
from svmnum.fitting.general.slacks import SlackEntries
from svmnum.fitting.result import Fitted
from svmnum.qp.evaluate import Evaluator
from svmnum.qp.fill import fill
from svmnum.qp.structure import Group, Structure
from svmnum.solvers.general.solution import Solution

_ROUNDING = 64 * np.finfo(float).eps  # an optimum below this share of its terms is zero, and has no relative error


def certified(
    problem: Problem, data: Evaluator, point: dict[str, Any], scored: Collection[str], solution: Solution
) -> Fitted:
    """The model near `point`, against the optimum in `solution`, which may be the dual's. `scored` names predict."""
    qp = _matrices(slack_qp(problem), data)
    x = np.concatenate([entries(point[str(group.name)], group) for group in qp.P.columns])
    slacks = SlackEntries(qp, [*scored, *(vectors_of(problem) if data.gram is not None else ())])
    x = slacks.covering(x)
    for intercept in (group for group in qp.P.columns if group.scalar and group.name in scored):
        x = slacks.centred(x, intercept.span.start)
    variables = {str(group.name): group.shaped(x) for group in qp.P.columns if group.name in problem.variables}
    objective = float(Evaluator({**data.values, **variables}, data.gram, sizes=data.sizes).array(problem.objective))
    size = max(abs(objective), abs(solution.objective))
    terms = np.abs(qp.q) @ np.abs(x) + abs(qp.constant)
    if data.gram is not None:  # a vector's coefficients may cancel
        terms += sum(
            np.vdot(weights := np.abs(variables[name]), weights * data.gram.diagonal()) for name in vectors_of(problem)
        )
    # A slack is as uncertain as the bound that it makes up for. Only an optimum below all that has no relative error.
    rounding = _ROUNDING * (terms + np.abs(qp.q).sum() * np.abs(np.append(qp.h, qp.b)).max(initial=0))
    is_zero = abs(solution.objective) <= _ROUNDING * terms and size <= rounding
    gap = abs(objective - solution.objective) / (rounding / _ROUNDING or 1 if is_zero else size) + solution.gap
    worst = np.max([gap, violation(qp, x), solution.primal_residual, solution.dual_residual])
    is_no_better = qp.sign * objective >= -rounding and qp.sign * solution.objective >= -max(rounding, abs(objective))
    if is_no_better and not qp.constant and not qp.b.any() and not qp.h.any():  # than the origin, which is feasible
        return Fitted({name: 0 * value for name, value in variables.items()}, 0.0, solution.gap)
    return Fitted(variables, objective, float(worst))


def entries(value: Any, group: Group) -> np.ndarray:
    return np.ravel(value) if group.kept is None else np.ravel(value[np.unravel_index(group.kept, group.shape)])


def _matrices(problem: Problem, data: Evaluator) -> Structure:
    """Against a vector's coefficients, row i of the kernel matrix stands for x[i]."""
    if data.gram is None or not vectors_of(problem):
        return fill(read_blocks(problem), data.values, data.gram, data.sizes).structure
    known = InnerProducts(data, unknown=problem.variables)
    constraints = {key: known.named(constraint) for key, constraint in problem.constraints.items()}
    stated = {problem.sense: known.named(problem.objective), "over": problem.variables, "given": problem.given}
    blocks = read_blocks(Problem(**stated, subject_to=constraints) if known.values else problem)
    return fill(blocks, {**data.values, **known.values}, None, data.sizes).structure


def violation(qp: Structure, x: np.ndarray) -> float:
    """The worst that is left, beside the terms of its row, or of its constraint's typical row if those are greater."""
    worst = 0.0
    for matrix, bound, excess in ((qp.G, qp.h, qp.G @ x - qp.h), (qp.A, qp.b, np.abs(qp.A @ x - qp.b))):
        terms = abs(matrix) @ np.abs(x) + np.abs(bound)
        for span in (group.span for group in matrix.rows if group.size):
            scale = np.maximum(terms[span], terms[span].mean()) + np.finfo(float).tiny
            worst = np.max([worst, (excess[span] / scale).max()])
    return worst
