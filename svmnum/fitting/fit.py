"""`fit` and `fit_kernel`: a loss is a formula that has a name, and takes the road of any other."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import linalg

from derivations.svm.losses import LOSSES
from svmnum.errors import NotSeparableError, SvmError, warn
from svmnum.fitting.recognition.posed import Unrecognised
from svmnum.fitting.request import Request, read_request
from svmnum.fitting.result import FitResult, KernelResult
from svmnum.fitting.tuned import fit_tuned
from svmnum.numeric import inputs, memory, progress
from svmnum.numeric.formulas import values
from svmnum.numeric.kernels import Explicit, Gram

if TYPE_CHECKING:
    from derivations import Loss


@memory.guarded("the fit", "use fewer rows or columns, or a sparse matrix")
def fit(
    X: Any, y: Any, C: float = 1.0, loss: str | Loss = "hinge", sample_weight: Any = None, tol: float = 1e-8
) -> FitResult:
    """Minimise ‖θ‖²/2 + C Σ weight × L(y f(x)) over f(x) = ⟨θ, x⟩ + θ₀, and certify the result.

    Args:
        X: One row an observation: a list, an array of any real dtype, a data frame or a scipy sparse matrix.
        y: One label a row, of any two values. The greater counts as +1.
        C: The cost of the loss; `math.inf` asks for a hard margin.
        loss: "hinge", "squared_hinge", "least_squares", "huber", "log", or a `derivations.Loss`.
        sample_weight: One nonnegative number a row. A row of weight 0 is ignored.
        tol: The largest relative duality gap that passes without a warning.

    Raises:
        DataError: The input is not usable, or the fit would not fit in memory.
        NotSeparableError: C is infinite, and no hyperplane separates the classes.

    Warns:
        AccuracyWarning: The gap is above `tol`. The result holds the true gap.
    """
    theta, fields = solved(read_request(X, y, C, loss, sample_weight), tol)
    return FitResult(theta=theta, **fields)


@memory.guarded("the fit", "use fewer rows, or KernelSVM, which needs no matrix")
def fit_kernel(K: Any, y: Any, C: float = 1.0, sample_weight: Any = None, tol: float = 1e-8) -> KernelResult:
    """Minimise β'Kβ/2 + C Σ weight × hinge(y f) over f = Kβ + θ₀, and certify the result.

    Args:
        K: The n × n kernel matrix. It may be singular, but must be symmetric and positive semidefinite up to its
            own precision.
        y: One label a row, of any two values. The greater counts as +1.
        C: The cost of the loss; `math.inf` asks for a hard margin.
        sample_weight: One nonnegative number a row. A row of weight 0 is ignored.
        tol: The largest relative duality gap that passes without a warning.

    Raises:
        DataError: The input is not usable, or the fit would not fit in memory.
        NotSeparableError: C is infinite, and no hyperplane in the kernel's space separates the classes.
        SvmError: C is infinite, and float64 cannot decide whether one does.

    Warns:
        AccuracyWarning: The gap is above `tol`, or K has too few digits for this C. The result holds the gap.
    """
    return fit_gram(Explicit.checked(K), y, C, sample_weight, tol)


def fit_gram(gram: Gram, y: Any, C: float, sample_weight: Any, tol: float) -> KernelResult:
    """`fit_kernel` on inner products that are known to be semidefinite, and need not be held as a matrix."""
    beta, fields = solved(read_request(gram, y, C, "hinge", sample_weight), tol)
    return KernelResult(beta=beta, **fields)


def solved(request: Request, tol: float) -> tuple[np.ndarray, dict[str, Any]]:
    """The coefficients and the result's other fields."""
    tol, everyone = inputs.as_positive(tol, "tol"), request.everyone
    with np.errstate(all="ignore"), progress.shown("fitting"):
        try:
            fitted = fit_tuned(request.problem, request.points, request.data, tol)
        except NotSeparableError as error:
            error.weights = request.for_all_rows(error.weights)
            raise
        except Unrecognised as reason:
            raise SvmError(f"this loss cannot be fitted at this C, because {reason}") from None
        coefficients, theta0, margins = fitted.variables["theta"], fitted.variables["theta0"], fitted.margins
        if isinstance(everyone, Gram):
            length, coefficients = math.sqrt(max(fitted.square, 0)), request.for_all_rows(coefficients)
        else:
            length = float(linalg.norm(coefficients))
        if request.kept is not None:
            used = np.flatnonzero(coefficients)
            scores = everyone.times(used, coefficients[used]) if isinstance(everyone, Gram) else everyone @ coefficients
            margins = request.signs * (scores + theta0)
            margins[request.kept] = fitted.margins
        slack = values((request.loss or LOSSES["hinge"]).formula, m=margins) + 0.0
    if fitted.doubt:
        warn(fitted.doubt)
    alpha = request.for_all_rows(fitted.combination) * request.signs + 0.0  # adding 0 drops the sign of -0.0
    return coefficients, {
        "theta0": theta0,
        "theta0_interval": (theta0 + fitted.leeway[0], theta0 + fitted.leeway[1]),
        "objective": fitted.objective,
        "gap": fitted.gap,
        "margin": 1 / length if length else math.inf,
        "slack": slack,
        "support": np.flatnonzero(alpha != 0),
        "alpha": alpha,
        "classes": request.classes,
    }
