"""One fit by a general solver: of the Problem itself, or under a kernel of its dual."""

from __future__ import annotations

from collections.abc import Callable, Collection
from math import prod
from typing import Any

import numpy as np
from scipy import linalg, sparse

from derivations.language.problem import Problem
from derivations.language.trees import shapes
from derivations.transforms.duality.dual import Dual
from derivations.transforms.lowering.to_qp import lowered
from svmnum.errors import NotSeparableError, SvmError
from svmnum.fitting.general.cones import certified_in_cones
from svmnum.fitting.general.covering import certified
from svmnum.fitting.general.kernels import ignores_a_constant, in_inner_products, vectors_of
from svmnum.fitting.result import Fitted
from svmnum.numeric import memory, semidefinite
from svmnum.numeric.inputs import Matrix, as_gram
from svmnum.numeric.kernels import Explicit, Gram
from svmnum.qp.assembly import assemble
from svmnum.qp.evaluate import Evaluator
from svmnum.solvers.general.solution import NoOptimumError, Solution, solve

_LIFT = 4  # times the largest entry; as much as taking away the mean entry can call for, as a rule
_BYTES = 40  # for each pair of multipliers of a kernel's dual, while it is solved
_IDLE = 1e-9  # a multiplier, beside the greatest, that does not make its row a support vector


def fit_general(
    problem: Problem, points: Matrix | Gram, data: Evaluator, scored: Collection[str], tol: float
) -> Fitted:
    solved = in_inner_products(problem) if isinstance(points, Gram) else problem
    gram = _matrix(points, solved, data) if isinstance(points, Gram) else None
    given = {name: value for name, value in data.values.items() if name not in ("x", "y") and name in problem.shapes}
    given |= {size: count for size, count in data.sizes.items() if size not in ("n", "p", *given)}
    qp = assemble(solved, points if gram is None else None, data.values.get("y"), gram=gram, values=given)
    try:
        solution = solve(qp, tol)
    except (NoOptimumError, NotSeparableError) as error:
        if not isinstance(solved, Dual):
            raise
        fault = "unbounded or infeasible" if getattr(error, "infeasible", True) else "infeasible"
        raise SvmError(
            f"with this kernel and these values the Problem is {fault}, since its dual has no optimum"
        ) from error
    values, point = dict(data.values) if gram is None else {**data.values, "x": gram}, dict(solution.variables)
    if isinstance(solved, Dual) and gram is not None:
        multipliers = Evaluator(values | point, gram, sizes=data.sizes)
        for name in vectors_of(problem):
            point[name] = multipliers.array(solved.back[name], solved.primal.reference(name).args[1:])
            for coefficients in point[name].reshape(-1, len(gram)):
                semidefinite.warn_if_felt(gram, coefficients)
    if qp.structure.cones:
        errors = solution.gap, solution.primal_residual, solution.dual_residual
        fitted = certified_in_cones(problem, data, Fitted(point, solution.objective, max(errors)), scored)
    else:
        fitted = certified(problem, Evaluator(values, gram, sizes=data.sizes), point, scored, solution)
    if not np.isfinite(fitted.gap):
        raise SvmError("the Problem's objective is not a finite number at the solution; scale the data")
    if isinstance(points, Explicit) and points.lift.any() and not ignores_a_constant(problem, fitted.variables):
        as_gram(points.K)  # then it has to be semidefinite as it is, with no lift
    support = _pressing(problem, solution, data.sizes["n"]) if gram is None else None
    return fitted._replace(combination=support)


def fit_in_the_span(
    problem: Problem, gram: Gram, data: Evaluator, scored: Collection[str], fit: Callable[[np.ndarray], Fitted]
) -> Fitted:
    """By a `fit` to points that have these inner products.

    Mirroring the vectors in the rows' span changes no formula, so by convexity some optimum lies in that span.
    """
    K = _matrix(gram, problem, data)
    points, spanning = semidefinite.points_with(K)
    found = fit(points)
    variables = dict(found.variables)
    for name in vectors_of(problem):
        variables[name] = np.zeros((*np.shape(found.variables[name])[:-1], len(K)))
        columns = found.variables[name].reshape(-1, points.shape[1])[:, : len(spanning)].T
        weights = linalg.solve_triangular(points[spanning, : len(spanning)], columns, lower=True, trans="T")
        variables[name].reshape(-1, len(K))[:, spanning] = weights.T
    if isinstance(gram, Explicit) and gram.lift.any() and not ignores_a_constant(problem, variables):
        as_gram(gram.K)
    with_kernel = Evaluator({**data.values, "x": K}, K, sizes=data.sizes)
    return certified_in_cones(problem, with_kernel, found._replace(variables=variables), scored)


def _matrix(gram: Gram, solved: Problem | Dual, data: Evaluator) -> np.ndarray:
    """The kernel matrix, unless the QP on it cannot fit in memory."""
    stated = solved.problem if isinstance(solved, Dual) else solved
    axes = (stated.shapes[name].axes for name in stated.variables)
    # A guard may leave out most pairs of rows, so only what has one entry for each row is sure to count.
    count = max(
        len(gram),
        *(prod(map(data.sizes.__getitem__, own)) for own in axes if own.count("n") == 1 and "p" not in own),
        0,
    )
    what = f"the kernel's dual, with its {count:,} multipliers,"
    memory.require(_BYTES * count**2, what, 'use fewer rows or classes, or kernel="linear"')
    if not isinstance(gram, Explicit):
        return gram.kernel.matrix(gram.A, gram.A)
    # Only a lift that is the same for all entries leaves the intercept as it is.
    return as_gram(gram.K + _LIFT * np.abs(gram.K).max() if gram.lift.any() else gram.K, "the kernel matrix K")


def _pressing(problem: Problem, solution: Solution, n: int) -> np.ndarray:
    """For each row, the size of the multipliers of its constraints on x; 1 where the objective itself has x."""
    stated, sizes = lowered(problem), np.zeros(n)
    for key in (key for key, constraint in stated.constraints.items() if "x" in shapes(constraint)):
        parts: Any = solution.multipliers[key]
        for part in parts if isinstance(parts, list) else [parts]:
            part = abs(part if sparse.issparse(part) else np.atleast_1d(part))
            part = part.reshape(-1, n) if part.ndim == 1 and part.size % n == 0 else part
            over_rows = [axis for axis, length in enumerate(part.shape) if length == n]
            for axis in over_rows:
                sizes += part.sum(axis=tuple({*range(part.ndim)} - {axis}) if part.ndim > 2 else 1 - axis)
            sizes += 0 if over_rows else part.max()
    return np.ones(n) if "x" in shapes(stated.objective) else sizes * (sizes > _IDLE * sizes.max())
