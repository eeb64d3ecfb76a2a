"""The one certificate: the optimum lies between the Problem's objective at a model and its derived dual's at α.

Both are evaluated from their formulas, on the user's own rows, and the model is the very floats that the user gets.
No solver is trusted here. What rounding could have changed is counted against the result.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg

from derivations.svm.certificate import lower_bound, upper_bound
from derivations.transforms.loss import Loss
from svmnum.numeric import accurate, centring, semidefinite
from svmnum.numeric.accurate import EPS
from svmnum.numeric.formulas import values
from svmnum.numeric.kernels import Explicit
from svmnum.solvers.box.ramps import ramps_of
from svmnum.solvers.box.rows import AnyRows, KernelRows
from svmnum.solvers.box.task import Proposal

NEGLIGIBLE = 1e-11  # a relative error in the objective that is not worth doubled precision
_CHEAP = 50_000  # entries of X, up to which doubled precision costs next to nothing
_LIMIT_ROUNDING = 64 * EPS  # by how much of its terms a constraint of the dual may be missed
_TANGENT_REACHES = (4 * EPS, 1e-12, 1e-9, 1e-6, 1e-3, 1.0, 1e3)  # how far a tangent's point is moved to balance α


class Primal(NamedTuple):
    """A model in the user's coordinates, with ‖θ‖² and its objective, which rounding may have lowered by `doubt`."""

    model: np.ndarray
    margins: np.ndarray
    square: float
    square_error: float
    objective: float
    doubt: float

    @property
    def bound(self) -> float:
        return self.objective + self.doubt


class Enclosure(NamedTuple):
    """The optimum lies between `lower`, which `alpha` proves, and the primal's objective."""

    primal: Primal
    alpha: np.ndarray
    lower: float

    @property
    def gap(self) -> float:
        objective, lower = self.primal.objective, self.lower
        gap = (abs(objective - lower) + self.primal.doubt) / (max(abs(objective), abs(lower)) or 1)
        return gap if math.isfinite(gap) else math.inf


def bracket(rows: AnyRows, loss: Loss | None, proposal: Proposal, tol: float) -> Enclosure:
    """Bound the optimum from a proposal; None is the hard margin.

    Where rounding would push rows across the margin, the model is stretched by a hair, and certified as stretched.
    """
    names = _feasible(rows, loss, proposal)
    alpha = names["alpha"]
    model = np.append(alpha * rows.y, proposal.model[-1]) if isinstance(rows, KernelRows) else proposal.model
    noise = float(np.max(rows.margin_noise(model)))

    def tightest(rows: AnyRows, stretches: Iterator[float]) -> tuple[Enclosure, float]:
        scores = rows.scores(model[:-1])
        lower = _dual_value(loss, names | {"y": rows.y, "c": rows.cost}, sum(rows.dual_square(alpha, scores)))

        def at(stretch: float) -> Enclosure:
            theta, theta0 = centring.outer_intercept(model * (1 + stretch), rows.shift)
            known = None if rows.shift.any() or (rows.careful and stretch) else scores * (1 + stretch)
            return Enclosure(primal_at(rows, loss, np.append(theta, theta0), known), alpha, lower)

        best, chosen = at(0), 0.0
        for stretch in stretches:
            precise = not rows.careful or best.primal.doubt <= NEGLIGIBLE * abs(best.primal.objective)
            if (best.gap <= tol / 2 and precise) or stretch > 4 * (best.gap + noise):
                break
            if (other := at(stretch)).primal.bound < best.primal.bound:
                best, chosen = other, stretch
        return best, chosen

    best, stretch = tightest(rows, _rising(max(noise, EPS) * 1.25, 1, 2))
    if (careful := rows.carefully()) is not None:
        cheap = careful.X.size <= _CHEAP
        if best.gap > tol or (cheap and best.primal.doubt > NEGLIGIBLE * abs(best.primal.objective)):
            smaller = _rising(max(noise / 256, EPS), min(noise, 1), 1.5 if cheap else 16)
            return tightest(careful, iter([*smaller, stretch]))[0]
    return best


def is_global(rows: AnyRows, loss: Loss | None, found: Enclosure) -> bool:
    """Whether α is the dual's greatest optimum, and not just a local one, on a matrix that rounding left indefinite.

    Moving a multiplier by d off its bound loses |1 - m| d, which is at least |1 - m| d²/c. So it is enough that K is
    semidefinite with 2 |1 - m| / c added to its diagonal. A hard margin has no c; its greatest α stands in for it.
    """
    if not (isinstance(rows, KernelRows) and isinstance(rows.gram, Explicit) and rows.gram.indefinite):
        return True
    everyone = np.arange(len(rows.y))
    ridge = 2 * np.abs(1 - found.primal.margins) / (found.alpha.max() if loss is None else rows.cost)
    return not semidefinite.fails_at(rows.gram.block(everyone, everyone), ridge, rows.gram.lengths.max() ** 2 / 2)


def primal_at(rows: AnyRows, loss: Loss | None, model: np.ndarray, scores: np.ndarray | None = None) -> Primal:
    """The Problem's objective at a model; infinite if that breaks a constraint."""
    form, coefficients = upper_bound(loss), model[:-1]
    scores = rows.scores(coefficients) if scores is None else scores
    intercept = centring.inner_intercept(coefficients, model[-1], rows.shift)

    def costs(margins: np.ndarray) -> np.ndarray:
        each = values(form.row, m=margins, c=rows.cost)
        for limit in form.limits:
            each[~(values(limit.term, m=margins) <= 0)] = np.inf
        return each

    if rows.careful:
        # At a huge C even the digits of a margin that no float holds have a price: interpolate to the next float.
        margins, remainder = rows.y * accurate.product_pair(rows.X, coefficients, *intercept)
        step = np.copysign(np.maximum(np.spacing(np.abs(margins)), EPS**2), remainder)
        each, doubt = costs(margins), 0.0
        each += np.where(remainder == 0, 0, (costs(margins + step) - each) * (remainder / step))
    else:
        margins, noise = rows.y * (scores + intercept[0]), rows.margin_noise(np.append(coefficients, intercept[0]))
        each, rise = costs(margins), costs(margins - noise)
        np.maximum(rise, costs(margins + noise), out=rise)
        # Being convex, a loss cannot fall by more than it rises. The noise is a generous bound and the errors have
        # either sign, so they add up as squares do.
        doubt = float(linalg.norm(rise - each, check_finite=False))
    square, error = rows.square(coefficients, scores)
    objective = float(each.sum() + values(form.rest, square=square))
    if math.isnan(objective + doubt):
        objective, doubt = (math.inf if math.isnan(objective) else objective), math.inf
    return Primal(model, margins, square, error, objective, doubt + float(values(form.rest, square=error)))


def _rising(first: float, last: float, factor: float) -> Iterator[float]:
    while first <= last:
        yield first
        first *= factor


def _dual_value(loss: Loss | None, names: dict[str, np.ndarray], square: float) -> float:
    """The derived dual's objective; -inf unless its constraints hold."""
    form, alpha = lower_bound(loss), names["alpha"]
    # The dual scales with costs and multipliers, so it is taken in a unit in which their squares do not underflow.
    unit = 2.0 ** min(math.frexp(np.abs(alpha).max())[1], 0) if np.abs(alpha).max() < EPS else 1.0
    unit = max(unit, float(names["c"].max()) * 2.0**-900)
    if unit != 1:
        names = {name: array if name in ("y", "t") else array / unit for name, array in names.items()}
    others = {name: values(formula, **names) for name, formula in form.best.items()}
    allowed = _LIMIT_ROUNDING * sum(others.values(), np.abs(names["alpha"]))
    for term, is_equality, summed in form.limits:
        excess = values(term, **names, **others)
        excess, room = (excess.sum(), allowed.sum()) if summed else (excess, allowed)
        if not np.all((np.abs(excess) if is_equality else excess) <= room):
            return -math.inf
    return float(unit * values(form.row, **names, **others).sum() + values(form.rest, square=square))


def _feasible(rows: AnyRows, loss: Loss | None, proposal: Proposal) -> dict[str, np.ndarray]:
    """α near the proposal's that should meet the dual's constraints; for a loss with no QP, with its tangents."""
    if loss is None or loss.pieces:
        ramps = ramps_of(loss)
        limits = (total * rows.cost for total in (ramps.lower.sum(), ramps.upper.sum()))
        return {"alpha": balanced(proposal.alpha, rows.y, *limits)[0]}
    touching = proposal.touching
    assert touching is not None
    for relative in _TANGENT_REACHES:
        reach = relative * (1 + np.abs(touching))
        lower, upper = (-rows.cost * values(loss.subgradient, m=touching + side * reach) for side in (1, -1))
        alpha, is_balanced = balanced(proposal.alpha, rows.y, lower, upper)
        if is_balanced:
            break
    # α is the slope somewhere within reach, so a line that is lowered by this much lies below the loss.
    heights = rows.cost * values(loss.formula, m=touching) - reach * np.abs(upper - lower)
    return {"alpha": alpha, "s": alpha, "t": touching, "h": heights}


def balanced(alpha: np.ndarray, y: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, bool]:
    """α within its bounds, and whether Σ α y = 0. The free multipliers take up the difference if they can, else all."""
    alpha = np.minimum(np.maximum(alpha, lower), upper)
    for only_free in (True, False, False):
        excess = float((alpha * y).sum())
        if abs(excess) <= 4 * EPS * np.abs(alpha).sum():
            return alpha, True
        way = -np.sign(excess) * y
        room = np.minimum(np.where(way > 0, upper - alpha, alpha - lower), abs(excess))
        room *= (alpha > lower) & (alpha < upper) if only_free else 1
        if room.any():
            alpha = np.clip(alpha + way * room * min(1, abs(excess) / room.sum()), lower, upper)
    return alpha, False
