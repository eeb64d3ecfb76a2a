"""From a Problem and its data to a certified model: by the tuned solvers if they take it, and else by a general one."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import numpy as np

from derivations.errors import DerivationError
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import conjuncts, shapes
from derivations.transforms.lowering.shifting import to_linear_constraints
from derivations.transforms.lowering.sides import has_cones
from derivations.transforms.lowering.to_qp import lowered
from derivations.transforms.matrices.standard import standard_form
from svmnum.errors import SvmError
from svmnum.fitting.general.kernels import vectors_of
from svmnum.fitting.general.solving import fit_general, fit_in_the_span
from svmnum.fitting.offsets import fit_near_zero
from svmnum.fitting.recognition.posed import RowEvaluator, Unrecognised
from svmnum.fitting.result import Fitted
from svmnum.fitting.tuned import Endless, Points, fit_tuned
from svmnum.numeric import progress
from svmnum.numeric.kernels import Gram
from svmnum.qp.checks import checked_data
from svmnum.qp.evaluate import Evaluator
from svmnum.qp.fill import only_in_bounds

_require_convex = lru_cache(maxsize=256)(standard_form)
_needs_a_cone = lru_cache(maxsize=256)(lambda problem: has_cones(lowered(problem)))


def fit_problem(
    problem: Problem, points: Points, values: Mapping[str, Any], scored: Collection[str], tol: float
) -> tuple[Fitted, Evaluator]:
    """The model, and the checked data. `values` holds all names but x, with y. The variables in `scored` predict."""
    _require_convex(problem)
    given = {name: value for name, value in values.items() if name != "y"}
    arrived, gram = {"x": points} | {name: values[name] for name in values.keys() - given}, isinstance(points, Gram)
    data = checked_data((problem,), arrived, given, gram, _bounds(problem))
    fitted = fit_near_zero(problem, data.values, partial(_fit, points, data.sizes, scored, tol))
    if fitted.gap > tol and not fitted.doubt:
        doubt = f"the model misses tol={tol:g}: its gap is {fitted.gap:.1e}; centring and scaling X and y may help"
        fitted = fitted._replace(doubt=doubt)
    inner_products: Any = points if gram else None
    return fitted, Evaluator(data.values | fitted.variables, inner_products, sizes=data.sizes)


def _fit(
    points: Points,
    sizes: dict[str, int],
    scored: Collection[str],
    tol: float,
    problem: Problem,
    values: Mapping[str, Any],
) -> Fitted:
    inner_products: Any = points if isinstance(points, Gram) else None
    if step := to_linear_constraints(problem):
        fitted = _fit(points, sizes, {*scored, *step.forward}, tol, step.second, values)
        at = Evaluator({**values, **fitted.variables}, inner_products, sizes=sizes)
        found = fitted.variables | {str(name): float(at.array(term)) for name, term in step.backward.items()}
        return fitted._replace(variables={name: found[name] for name in problem.variables})
    if relaxed := _without_bounds(problem):
        with suppress(SvmError):
            fitted = _fit(points, sizes, scored, tol, relaxed[0], values)
            if all(Evaluator({**values, **fitted.variables}, sizes=sizes).array(bound) for bound in relaxed[1]):
                return fitted
    try:
        with np.errstate(all="ignore"):
            return fit_tuned(problem, points, RowEvaluator(values, sizes=sizes), tol)
    except Endless as error:
        raise Endless(
            f"with these values and {sizes['n']:,} sample(s) the Problem is unbounded, since its dual has no feasible "
            "point. In a ν-SVM, ν is then above twice the share of the smaller class; in SVDD, C is below 1/n"
        ) from error
    except Unrecognised as reason:
        progress.note(solver := f"general solver, because {reason}")
    if inner_products is not None and vectors_of(problem) and _needs_a_cone(problem):

        def linear(X: np.ndarray) -> Fitted:
            return _fit(X, sizes | {"p": X.shape[1]}, scored, tol, problem, {**values, "x": X})

        return fit_in_the_span(problem, inner_products, Evaluator(values, sizes=sizes), scored, linear)
    return fit_general(problem, points, Evaluator(values, sizes=sizes), scored, tol)._replace(solver=solver)


@lru_cache(maxsize=256)
def _without_bounds(problem: Problem) -> tuple[Problem, list[Tree]] | None:
    """A QP in disguise, and the bounds that it lacks, like R >= 0 in SVDD. Its optimum will do if that meets them."""
    parts = [part for constraint in problem.constraints.values() for part in conjuncts(constraint)]
    bounds = [part for part in parts if not any(shape.axes for shape in shapes(part).values())]
    if not bounds or not _needs_a_cone(problem):
        return None
    stated = {problem.sense: problem.objective, "over": problem.variables, "given": problem.given}
    with suppress(DerivationError):
        relaxed = Problem(**stated, subject_to=[part for part in parts if part not in bounds])
        return (relaxed, bounds) if to_linear_constraints(relaxed) else None
    return None


@lru_cache(maxsize=256)
def _bounds(problem: Problem) -> set[str]:
    return only_in_bounds(_require_convex(problem).blocks)
