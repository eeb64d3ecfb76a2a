"""`subgradient_descent`: the simplest way towards the optimum, kept to show how slow it is."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from svmnum.errors import DataError
from svmnum.fitting.request import read_request
from svmnum.numeric import memory, threads
from svmnum.numeric.formulas import values
from svmnum.solvers.box.rows import Rows

if TYPE_CHECKING:
    from derivations import Loss


@dataclass(frozen=True, eq=False)
class Descent:
    """The best model that a subgradient descent met. It comes with no certificate; `certify` gives one.

    Attributes:
        theta: The p coefficients.
        theta0: The intercept.
        objective: The objective at that model, which is the least value in `history`.
        history: The objective at the start, θ = 0, and after each step. It need not fall at every step.
    """

    theta: np.ndarray
    theta0: float
    objective: float
    history: np.ndarray = field(repr=False)


def subgradient_descent(
    X: Any, y: Any, C: float = 1.0, loss: str | Loss = "hinge", sample_weight: Any = None, steps: int = 3000
) -> Descent:
    """Minimise the objective of `fit` by steps against a subgradient, which is derived from the loss's formula.

    The steps have set lengths, which shrink geometrically to a ten-thousandth of the first. Standardise X first.

    Args:
        X: One row an observation.
        y: One label a row, of any two values.
        C: The cost of the loss, which must be finite.
        loss: As for `fit`.
        sample_weight: As for `fit`.
        steps: How many steps to take. The descent ends sooner only where the subgradient is zero.
    """
    if not isinstance(steps, Integral) or steps < 1:
        raise DataError(f"steps must be a positive whole number, not {steps!r}")
    memory.require(8 * steps, f"the history of {steps:,} steps", "take fewer")
    request = read_request(X, y, C, loss, sample_weight)
    if request.loss is None:
        raise DataError("subgradient descent needs a finite C; use fit for a hard margin")
    rows, loss, cost = request.posed()[1].rows, request.loss, request.data.values["c"]
    assert isinstance(rows, Rows)
    # Steps are measured about the mean row, and in units in which the intercept is like any other coefficient.
    centre = cost @ rows.X / cost.sum()
    variance = (rows.lengths @ rows.lengths / len(rows.y) - centre @ centre) / rows.width
    spread = math.sqrt(variance) if variance > 0 else 1.0
    model = best = np.zeros(rows.width + 1)
    history, least = [], math.inf
    with np.errstate(all="ignore"), threads.suited_to(rows.work):
        for length in np.geomspace(1, 1e-4, steps + 1):
            margins = rows.margins(model)
            history.append(float(model[:-1] @ model[:-1] / 2 + cost @ values(loss.formula, m=margins)))
            if history[-1] < least:
                best, least = model, history[-1]
            slope = rows.gradient(model, -cost * values(loss.subgradient, m=margins))
            slope[:-1] = (slope[:-1] - slope[-1] * centre) / spread
            if not 0 < (size := np.linalg.norm(slope)) < math.inf:
                break
            step = -length / size * slope
            step[:-1] /= spread
            step[-1] -= centre @ step[:-1]
            model = model + step
    return Descent(best[:-1], float(best[-1] - rows.shift @ best[:-1]), least, np.array(history))
