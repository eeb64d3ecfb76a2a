"""One fit: from a Problem, a score and data to a certified model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from derivations.language.problem import Problem
from derivations.language.trees import shapes, sizes
from derivations.transforms.duality.dual import Dual
from svmnum.errors import DataError, NotSeparableError, SvmError
from svmnum.estimators.formula.certificate import certified
from svmnum.estimators.formula.kernels import in_inner_products, vectors_of
from svmnum.estimators.formula.score import Score, Scorer
from svmnum.numeric import semidefinite
from svmnum.numeric.inputs import as_gram
from svmnum.qp.assembly import assemble
from svmnum.qp.data import Data
from svmnum.qp.evaluate import Evaluator
from svmnum.solvers.general.solution import NoOptimumError, solve


class FormulaFit(NamedTuple):
    """A model, with the Problem's variables and objective there, and its relative gap."""

    scorer: Scorer
    variables: dict[str, Any]
    objective: float
    gap: float


def fit_formula(
    problem: Problem, score: Score, X: Any, is_gram: bool, values: Mapping[str, Any], tol: float
) -> FormulaFit:
    """`values` holds all names but x, with y. If `is_gram`, X is the kernel matrix."""
    scored = shapes(score.stated)
    if missing := scored.keys() - {*values, *problem.shapes, "x"}:
        raise DataError(f"the score uses {min(missing)}, which is neither in the Problem nor in values")
    X = as_gram(X, "the kernel matrix K") if is_gram else X
    solved = in_inner_products(problem) if is_gram else problem
    given = {name: value for name, value in values.items() if name != "y"}
    own = {*problem.shapes, *sizes(*problem.formulas)}
    passed = {name: value for name, value in given.items() if name in own or name not in scored}
    qp = assemble(solved, None if is_gram else X, values.get("y"), gram=X if is_gram else None, values=passed)
    try:
        solution = solve(qp, tol)
    except (NoOptimumError, NotSeparableError) as error:
        if not isinstance(solved, Dual):
            raise
        fault = "unbounded or infeasible" if getattr(error, "infeasible", True) else "infeasible"
        raise SvmError(
            f"with this kernel and these values the Problem is {fault}, since its dual has no optimum"
        ) from error
    arguments = {"x": X} | ({"y": values["y"]} if "y" in values else {})
    data = Data([*problem.formulas, score.stated], arguments, given, is_gram)
    gram, point = X if is_gram else None, dict(solution.variables)
    if isinstance(solved, Dual):
        multipliers = Evaluator(data.values | point, gram, sizes=data.sizes)
        for name in vectors_of(problem):
            point[name] = multipliers.array(solved.back[name], solved.primal.reference(name).args[1:])
            for coefficients in point[name].reshape(-1, len(X)):
                semidefinite.warn_if_felt(X, coefficients)
    result = certified(problem, Evaluator(data.values, gram, sizes=data.sizes), point, scored, solution)
    if not np.isfinite(result.gap):
        raise SvmError("the Problem's objective is not a finite number at the solution; scale the data")
    return FormulaFit(score.bound(Evaluator(data.values | result.variables, gram, sizes=data.sizes)), *result)
