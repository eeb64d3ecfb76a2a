"""From a Problem and its data to a certified model: by the tuned solvers if they take it, and else by a general one."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from derivations.language.problem import Problem
from derivations.transforms.matrices.standard import standard_form
from svmnum.errors import SvmError
from svmnum.fitting.general.solving import fit_general
from svmnum.fitting.recognition.posed import RowEvaluator, Unrecognised
from svmnum.fitting.result import Fitted
from svmnum.fitting.tuned import Endless, Points, fit_tuned
from svmnum.numeric import progress
from svmnum.numeric.kernels import Gram
from svmnum.qp.checks import checked_data
from svmnum.qp.evaluate import Evaluator
from svmnum.qp.fill import only_in_bounds

_require_convex = lru_cache(maxsize=256)(standard_form)


def fit_problem(
    problem: Problem, points: Points, values: Mapping[str, Any], scored: Collection[str], tol: float
) -> tuple[Fitted, Evaluator]:
    """The model, and the checked data. `values` holds all names but x, with y. The variables in `scored` predict."""
    _require_convex(problem)
    given = {name: value for name, value in values.items() if name != "y"}
    arrived, gram = {"x": points} | {name: values[name] for name in values.keys() - given}, isinstance(points, Gram)
    data = checked_data((problem,), arrived, given, gram, _bounds(problem))
    try:
        with np.errstate(all="ignore"):
            progress.note("tuned solver")
            fitted = fit_tuned(problem, points, RowEvaluator(data.values, sizes=data.sizes), tol)
    except Endless as error:
        raise SvmError(
            "with these values and these rows the Problem is unbounded, since its dual has no feasible point. In a "
            "ν-SVM, ν is then above twice the share of the smaller class"
        ) from error
    except Unrecognised as reason:
        progress.note(f"general solver, because {reason}")
        fitted = fit_general(problem, points, data, scored, tol)
    inner_products: Any = points if gram else None
    return fitted, Evaluator(data.values | fitted.variables, inner_products, sizes=data.sizes)


@lru_cache(maxsize=256)
def _bounds(problem: Problem) -> set[str]:
    return only_in_bounds(_require_convex(problem).blocks)
