"""The one certificate: the optimum lies between the Problem's objective at a model and its derived dual's at α.

Both are taken on the user's own rows, and the model is the very floats that the user gets. No solver is trusted here.
What rounding could have changed is counted against the result.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from derivations.svm.certificate import dual_by_rows
from svmnum.fitting.recognition.posed import RowEvaluator
from svmnum.numeric import accurate, centring, semidefinite
from svmnum.numeric.accurate import EPS
from svmnum.numeric.formulas import values
from svmnum.solvers.box.ramps import total
from svmnum.solvers.box.rows import KernelRows
from svmnum.solvers.box.task import AnyTask, Proposal, SmoothTask, Task

NEGLIGIBLE = 1e-11  # a relative error in the objective that is not worth doubled precision
_CHEAP = 50_000  # entries of X, up to which doubled precision costs next to nothing
_LIMIT_ROUNDING = 64 * EPS  # by how much of its terms an equation of the dual may be missed
_TANGENT_REACHES = (4 * EPS, 1e-12, 1e-9, 1e-6, 1e-3, 1.0, 1e3)  # how far a tangent's point is moved to balance α


class Primal(NamedTuple):
    """A model in the user's coordinates, with ‖θ‖² and its objective, which rounding may have lowered by `doubt`."""

    model: np.ndarray
    spread: float
    margins: np.ndarray
    square: float
    square_error: float
    objective: float
    doubt: float

    @property
    def bound(self) -> float:
        return self.objective + self.doubt


class Enclosure(NamedTuple):
    """The optimum lies between `lower`, which the multipliers prove, and the primal's objective."""

    primal: Primal
    multipliers: np.ndarray
    lower: float

    @property
    def gap(self) -> float:
        objective, lower = self.primal.objective, self.lower
        gap = (abs(objective - lower) + self.primal.doubt) / (max(abs(objective), abs(lower)) or 1)
        return gap if math.isfinite(gap) else math.inf


def bracket(task: AnyTask, constant: float, proposal: Proposal, tol: float) -> Enclosure:
    """Bound the optimum of the task plus a constant, from a proposal.

    Where rounding would push rows across the margin, the model is stretched by a hair, and certified as stretched.
    """
    rows = task.rows
    multipliers, gain = _on_slopes(task, proposal) if isinstance(task, SmoothTask) else _in_the_box(task, proposal)
    alpha = total(multipliers)
    model = np.append(alpha * rows.y, proposal.model[-1]) if isinstance(rows, KernelRows) else proposal.model
    noise = float(np.max(rows.margin_noise(model)))

    def tightest(task: AnyTask, stretches: Iterator[float]) -> tuple[Enclosure, float]:
        rows = task.rows
        scores = rows.scores(model[:-1])
        square, error = rows.dual_square(alpha, scores)
        if gain == constant == 0 and alpha.any() and rows.is_rounding(alpha, square):
            # The multipliers cancel, so nothing is better than the model 0, of which no relative gap can speak.
            return Enclosure(primal_at(task, 0.0, np.zeros_like(model)), multipliers, 0.0), 0.0
        lower = gain - (square + error) / 2 + constant

        def at(stretch: float) -> Enclosure:
            theta, theta0 = centring.outer_intercept(model * (1 + stretch), rows.shift)
            known = None if rows.shift.any() or (rows.careful and stretch) else scores * (1 + stretch)
            primal = primal_at(task, constant, np.append(theta, theta0), proposal.spread, known)
            return Enclosure(primal, multipliers, lower)

        best, chosen = at(0), 0.0
        for stretch in () if _has_targets(task) else stretches:
            precise = not rows.careful or best.primal.doubt <= NEGLIGIBLE * abs(best.primal.objective)
            if (best.gap <= tol / 2 and precise) or stretch > 4 * (best.gap + noise):
                break
            if (other := at(stretch)).primal.bound < best.primal.bound:
                best, chosen = other, stretch
        return best, chosen

    best, stretch = tightest(task, _rising(max(noise, EPS) * 1.25, 1, 2))
    if best.gap > tol or best.primal.doubt > NEGLIGIBLE * abs(best.primal.objective):
        careful = rows.carefully()
        if careful is not None and ((cheap := careful.X.size <= _CHEAP) or best.gap > tol):
            smaller = _rising(max(noise / 256, EPS), min(noise, 1), 1.5 if cheap else 16)
            return tightest(replace(task, rows=careful), iter([*smaller, stretch]))[0]
    return best


def is_global(task: AnyTask, found: Enclosure) -> bool:
    """Whether α is the dual's greatest optimum, and not just a local one, on a matrix that rounding left indefinite.

    Moving a multiplier by d off its bound loses |slope| d, which is at least |slope| d²/c for a range of c. So it is
    enough that K is semidefinite with 2 |slope| / c added to its diagonal. The greatest α stands in for an endless c.
    """
    rows = task.rows
    if isinstance(task, SmoothTask) or not (isinstance(rows, KernelRows) and rows.gram.indefinite):
        return True
    everyone, multipliers = np.arange(len(rows.y)), found.multipliers
    slopes = np.abs(task.knots(found.primal.spread) - found.primal.margins - task.give * multipliers)
    ranges = np.where(np.isinf(task.upper - task.lower), np.abs(multipliers).max(), task.upper - task.lower)
    ridge = 1 / np.where(ranges > 0, 1 / (2 * slopes / ranges + task.give), EPS).sum(axis=0)
    return not semidefinite.fails_at(rows.gram.block(everyone, everyone), ridge, rows.gram.lengths.max() ** 2 / 2)


def primal_at(
    task: AnyTask, constant: float, model: np.ndarray, spread: float = 0.0, scores: np.ndarray | None = None
) -> Primal:
    """The objective at a model; infinite if that breaks a hard margin."""
    rows, coefficients = task.rows, model[:-1]
    scores = rows.scores(coefficients) if scores is None else scores
    high, low = centring.inner_intercept(coefficients, model[-1], rows.shift)
    level = high if _has_targets(task) else 0.0  # targets far from 0 lose no digits if θ₀ is taken from them first
    knots = 0.0 if isinstance(task, SmoothTask) else task.knots(spread, level)
    if rows.careful:
        margins, remainder = rows.y * accurate.product_pair(rows.X, coefficients, high - level, low)
        each, doubt = _costs(task, knots, margins, remainder), 0.0
    else:
        margins, noise = rows.y * (scores + (high - level)), rows.margin_noise(np.append(coefficients, high - level))
        each, rise = _costs(task, knots, margins), _costs(task, knots, margins - noise)
        np.maximum(rise, _costs(task, knots, margins + noise), out=rise)
        # Being convex, a loss cannot fall by more than it rises. The noise is a generous bound and the errors have
        # either sign, so they add up as squares do.
        doubt = float(linalg.norm(rise - each, check_finite=False))
    square, error = rows.square(coefficients, scores)
    priced = (rows.total or 0) * high + (task.split.total * spread if isinstance(task, Task) and task.split else 0)
    objective = float(each.sum() + square / 2 + priced + constant)
    if math.isnan(objective + doubt):
        objective, doubt = (math.inf if math.isnan(objective) else objective), math.inf
    doubt += error / 2 + EPS * (abs(priced) + abs(constant))
    return Primal(model, spread, margins + rows.y * level if level else margins, square, error, objective, doubt)


def leeway_of_costs(task: AnyTask, primal: Primal, noise: float) -> float:
    """By how much the objective may change if each margin does by `noise`."""
    knots = 0.0 if isinstance(task, SmoothTask) else task.knots(primal.spread)
    down, here, up = (_costs(task, knots, primal.margins + way * noise) for way in (-1, 0, 1))
    return float(
        (np.maximum(down, up) - here).sum() + (np.abs(task.totals).sum() if isinstance(task, Task) else 0) * noise
    )


def _has_targets(task: AnyTask) -> bool:
    return isinstance(task, Task) and task.ramps.knot.shape[1] > 1 and not task.ramps.is_hard


def _costs(task: AnyTask, knots: Any, margins: np.ndarray, remainder: np.ndarray | None = None) -> np.ndarray:
    """Of each row. At a huge C even the `remainder`, the digits of a margin that no float holds, has a price."""
    if isinstance(task, Task):
        return task.ramps.costs(knots - margins if remainder is None else knots - margins - remainder)
    each = task.cost * values(task.loss.formula, m=margins)
    if remainder is not None:
        step = np.copysign(np.maximum(np.spacing(np.abs(margins)), EPS**2), remainder)
        each += np.where(remainder == 0, 0, (_costs(task, knots, margins + step) - each) * (remainder / step))
    return each


def _rising(first: float, last: float, factor: float) -> Iterator[float]:
    while first <= last:
        yield first
        first *= factor


def _in_the_box(task: Task[Any], proposal: Proposal) -> tuple[np.ndarray, float]:
    """Multipliers near the proposal's, and the dual's objective but for ‖Σ α y x‖²/2; -inf unless they are feasible."""
    multipliers, y = np.minimum(np.maximum(proposal.multipliers, task.lower), task.upper), task.rows.y
    for group, wanted in zip(task.groups, task.totals, strict=True):
        multipliers, excess = _balanced(multipliers, y if group is True else y * group, wanted, task.lower, task.upper)
        if not excess <= _LIMIT_ROUNDING:
            return multipliers, -math.inf
    level = float(proposal.model[-1]) if _has_targets(task) else 0.0  # as in the primal; the equation gives it back
    slopes = task.knots(0.0, level) - task.give * multipliers / 2 if task.ramps.curved else task.knots(0.0, level)
    return multipliers, float((multipliers * slopes).sum()) + level * (task.rows.total or 0)


def _on_slopes(task: SmoothTask[Any], proposal: Proposal) -> tuple[np.ndarray, float]:
    """The same for a smooth loss, where each -α is a slope of it.

    Where no dual is derived, or its terms would round beside a huge cost, lines of those slopes stand in for it.
    """
    touching, loss, alpha, excess = proposal.touching, task.loss, proposal.multipliers, 0.0
    assert touching is not None
    for relative in _TANGENT_REACHES:
        reach = relative * (1 + np.abs(touching))
        lower, upper = (-task.cost * values(loss.subgradient, m=touching + side * reach) for side in (1, -1))
        alpha = np.minimum(np.maximum(proposal.multipliers, lower), upper)
        if task.rows.has_intercept:
            alpha, excess = _balanced(alpha, task.rows.y, 0.0, lower, upper)
        if excess <= 4 * EPS:
            break
    if not excess <= _LIMIT_ROUNDING:
        return alpha, -math.inf
    if derived := dual_by_rows(loss):
        at = RowEvaluator({"alpha": alpha[0], "c": task.cost, "y": task.rows.y}, sizes={"n": len(task.cost)})
        gain, rounding = float(at.scalar(derived[0]).array), 4 * EPS * float(task.cost.sum())
        if rounding <= NEGLIGIBLE * gain and all(at.scalar(bound).array.all() for bound in derived[1]):
            return alpha, gain - rounding
    # α is the slope somewhere within reach, so a line that is lowered by this much lies below the loss.
    heights = task.cost * values(loss.formula, m=touching) - reach * np.abs(upper - lower)
    return alpha, float((heights + alpha[0] * touching).sum())


def _balanced(
    alpha: np.ndarray, y: np.ndarray, wanted: float, lower: np.ndarray, upper: np.ndarray
) -> tuple[np.ndarray, float]:
    """α with Σ α y as wanted, and the share of its terms by which it misses. The free α move if they can, else all."""
    for only_free in (True, False, False, None):
        terms = alpha * y
        excess = float(terms.sum()) - wanted
        share = abs(excess) / (np.abs(terms).sum() + abs(wanted) or 1)
        if share <= 4 * EPS or only_free is None:
            break
        way = -np.sign(excess) * y
        room = np.minimum(np.where(way > 0, upper - alpha, alpha - lower), abs(excess)) * np.abs(way)
        room *= (alpha > lower) & (alpha < upper) if only_free else 1
        if room.any():
            alpha = np.clip(alpha + way * room * min(1, abs(excess) / room.sum()), lower, upper)
    return alpha, share
