"""`fit` and `fit_kernel`: read the input once, let the solvers propose, and certify."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import linalg

from derivations.svm.losses import LOSSES
from svmnum.errors import NotSeparableError, SvmError, warn
from svmnum.fitting.certificate import Enclosure, Proposal, bracket, is_global
from svmnum.fitting.request import Request, read_kernel_request, read_request
from svmnum.fitting.result import FitResult, KernelResult
from svmnum.numeric import inputs, memory, progress, threads
from svmnum.numeric.accurate import EPS
from svmnum.numeric.formulas import values
from svmnum.numeric.kernels import Explicit, Gram
from svmnum.solvers.box import routes
from svmnum.solvers.box.rows import Rows

if TYPE_CHECKING:
    from derivations import Loss

_PINNED = 1e-4  # the relative error in θ that the gap must exclude, unless margins and multipliers agree
_USELESS = 0.5  # a gap this large says only that the lower bound is of no use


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
    beta, fields = solved(read_kernel_request(gram, y, C, sample_weight), tol)
    return KernelResult(beta=beta, **fields)


def solved(request: Request, tol: float) -> tuple[np.ndarray, dict[str, Any]]:
    """The coefficients and the result's other fields."""
    tol, rows = inputs.as_positive(tol, "tol"), request.rows
    with np.errstate(all="ignore"), threads.suited_to(rows.work), progress.shown("fitting"):
        try:
            best, proposal = _best(request, tol)
        except NotSeparableError as error:
            error.weights = request.for_all_rows(error.weights)
            raise
        if not (is_convex_enough := is_global(rows, request.loss, best)):
            best = best._replace(lower=-math.inf)
        model, margins, square, _, objective, _ = best.primal
        coefficients = model[:-1] + 0.0 if isinstance(rows, Rows) else request.for_all_rows(model[:-1])
        if request.kept is not None:
            margins = request.everyone.y * (request.everyone.scores(coefficients) + model[-1])
            margins[request.kept] = best.primal.margins
        slack = values((request.loss or LOSSES["hinge"]).formula, m=margins) + 0.0
    if not is_convex_enough:
        warn(
            "the kernel matrix is semidefinite only up to the rounding of its entries, and at this C that matters: "
            "the fit may be a local optimum, and has no certificate. Give more digits, set the negative eigenvalues "
            "to zero, or lower C"
        )
    elif best.gap > tol or _is_loose(best, proposal):
        advice = "columns of more equal size are" if isinstance(rows, Rows) else "a better scaled kernel is"
        warn(
            f"the duality gap is {best.gap:.2g}, above tol={tol:g}, so the objective {objective:.10g} is certified no "
            f"further; a smaller C or {advice} easier on float64"
            if best.gap > tol
            else f"the objective is certified, but ‖θ‖² is only {square / objective:.1g} of it, so the gap leaves θ "
            f"loose, and the margins could not settle it; a C nearer 1 or {advice} easier on float64"
        )
    length = float(linalg.norm(coefficients)) if isinstance(rows, Rows) else math.sqrt(max(square, 0))
    alpha, theta0 = request.for_all_rows(best.alpha), float(model[-1]) + 0.0  # adding 0 drops the sign of -0.0
    return coefficients, {
        "theta0": theta0,
        "theta0_interval": (theta0 + proposal.leeway[0], theta0 + proposal.leeway[1]),
        "objective": objective,
        "gap": best.gap,
        "margin": 1 / length if length else math.inf,
        "slack": slack,
        "support": np.flatnonzero(alpha != 0),
        "alpha": alpha,
        "classes": request.classes,
    }


def _best(request: Request, tol: float) -> tuple[Enclosure, Proposal]:
    """The first proposal that closes the gap and settles θ, or else the nearest to that."""
    found = []
    for proposal in routes.proposals(request.rows, request.loss, tol):
        if np.isfinite(proposal.model).all():
            bounds = bracket(request.rows, request.loss, proposal, tol)
            if bounds.gap <= tol and not _is_loose(bounds, proposal):
                return bounds, proposal
            if math.isfinite(bounds.primal.objective):
                found.append((bounds, proposal))
                found = [min(found, key=lambda pair: (min(pair[0].gap, _USELESS), pair[0].primal.objective))]
    if found:
        return found[0]
    if request.loss is None:
        raise SvmError(
            "it is undecided whether the classes are separable: float64 found neither a hyperplane that separates "
            "them nor a point in both convex hulls; use a finite C"
        )
    raise SvmError("found no finite optimum; check that the loss has a minimum, or rescale X or lower C")


def _is_loose(bounds: Enclosure, proposal: Proposal) -> bool:
    """‖θ - θ*‖²/2 is at most the absolute gap, which says little where ‖θ‖² is a tiny share of the objective."""
    primal = bounds.primal
    if not proposal.unsettled or primal.square < primal.square_error:  # a θ that is zero to rounding has no digits
        return False
    return 2 * max(bounds.gap, EPS) * abs(primal.objective) > _PINNED**2 * primal.square
