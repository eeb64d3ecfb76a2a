"""`certify`: how far anyone's model is from the optimum."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from svmnum.fitting.certificate import NEGLIGIBLE, primal_at
from svmnum.fitting.fit import solved
from svmnum.fitting.request import read_request
from svmnum.numeric import inputs
from svmnum.solvers.box.rows import Rows

if TYPE_CHECKING:
    from derivations import Loss

_TOLERANCE = 1e-8


@dataclass(frozen=True)
class Certificate:
    """A model's objective beside the least possible one.

    Attributes:
        objective: The objective at the given θ and θ₀; infinite if they violate a hard margin.
        optimum: The objective that `fit` reaches on the same problem.
        excess: objective / optimum - 1.
    """

    objective: float
    optimum: float
    excess: float


def certify(
    X: Any, y: Any, theta: Any, theta0: Any, C: float = 1.0, loss: str | Loss = "hinge", sample_weight: Any = None
) -> Certificate:
    """Compare the model f(x) = ⟨θ, x⟩ + θ₀ with the optimum of the objective that `fit` minimises.

    Args:
        X: One row an observation.
        y: One label a row. A positive f stands for the greater label.
        theta: The p coefficients; scikit-learn's `coef_` works as it is.
        theta0: The intercept; scikit-learn's `intercept_` works as it is.
        C: As for `fit`. Under a hard margin, every margin must be at least 1 - 1e-8.
        loss: As for `fit`.
        sample_weight: As for `fit`.
    """
    request = read_request(X, y, C, loss, sample_weight)
    posed, task = request.posed()
    rows = task.rows
    assert isinstance(rows, Rows)
    shape = (1, rows.width) if getattr(theta, "ndim", 1) == 2 and theta.shape[0] == 1 else (rows.width,)
    theta = inputs.as_array(theta.toarray() if sparse.issparse(theta) else theta, "theta", shape)
    model = np.append(theta, inputs.as_array(theta0, "theta0", (1,) if np.iterable(theta0) else ()))
    with np.errstate(all="ignore"):
        primal = primal_at(task, posed.constant, model)
        if not primal.doubt <= NEGLIGIBLE * abs(primal.objective):
            primal = primal_at(replace(task, rows=rows.carefully()), posed.constant, model)
    objective = (
        primal.square / 2 if request.loss is None and primal.margins.min() >= 1 - _TOLERANCE else primal.objective
    )
    optimum = solved(request, _TOLERANCE)[1]["objective"]
    excess = (objective - optimum) / abs(optimum) if optimum else math.inf if objective else 0.0
    return Certificate(objective, optimum, excess)
