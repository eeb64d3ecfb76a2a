"""A Problem on the tuned road: recognise it, let the solvers propose, certify, and go back to its own variables."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import shapes
from derivations.transforms.lowering.sides import comparisons
from svmnum.errors import DataError, SvmError
from svmnum.fitting.certificate import Enclosure, bracket, is_global, leeway_of_costs
from svmnum.fitting.recognition.box import Box
from svmnum.fitting.recognition.form import box_form, the_vector
from svmnum.fitting.recognition.margins import margin_form
from svmnum.fitting.recognition.posed import (
    OWN_SQUARE,
    SCORE,
    SQUARE,
    Posed,
    Reached,
    RowEvaluator,
    Unrecognised,
    in_products,
)
from svmnum.fitting.result import TUNED, Fitted
from svmnum.numeric import centring, inputs, memory, progress, threads
from svmnum.numeric.accurate import EPS
from svmnum.numeric.inputs import Matrix
from svmnum.numeric.kernels import Explicit, Gram
from svmnum.numeric.mixed import Mixed
from svmnum.solvers.box import routes, smooth_kernel
from svmnum.solvers.box.ramps import Ramps, total
from svmnum.solvers.box.rows import KernelRows, Rows
from svmnum.solvers.box.task import AnyTask, Proposal, SmoothTask, Task

Points: TypeAlias = Matrix | Gram

_SMALL = 1 << 18  # entries; sparse data this small is quicker as an array
_LARGEST, _LEAST = 1e100, 1e-100  # between which the squares of X's values stay well within float64
_PINNED = 1e-4  # the relative error in θ that the gap must exclude, unless margins and multipliers agree
_USELESS = 0.5  # a gap this large says only that the lower bound is of no use
_AGREED = 1e-11  # the share of their terms by which two ways to work out a number may differ
_SPAN_BYTES = 64  # for each pair of rows, where points with a kernel's inner products are fitted
_NEEDS_THE_MATRIX = "its smooth loss needs the whole kernel matrix here"


class Endless(DataError):
    """The dual has no feasible point."""


class _Checks(NamedTuple):
    """A Problem in inner products: its objective, the excess and the size of each comparison, and its names."""

    objective: Tree
    comparisons: list[tuple[Tree, Tree]]
    names: set[str]


def fit_tuned(problem: Problem, points: Points, data: RowEvaluator, tol: float) -> Fitted:
    """The Problem must be known to be convex, and numpy's warnings be off. It raises `Unrecognised` if it cannot."""
    checks = _checks(problem)
    progress.note(TUNED)
    if OWN_SQUARE in checks.names:
        own = points.diagonal() if isinstance(points, Gram) else centring.row_squares(points)
        data = RowEvaluator({**data.values, OWN_SQUARE: own}, sizes=data.sizes)
    if isinstance(points, Gram) and "x" in checks.names:
        raise Unrecognised("it uses inner products between rows")
    for posed in guesses(problem, data):
        task = task_of(posed, points)
        if not _is_feasible(task):
            continue
        with threads.suited_to(task.rows.work):
            best, proposal = _best(task, posed.constant, tol)
            is_iterative = isinstance(task, SmoothTask) and isinstance(points, Gram)
            if is_iterative and best.gap > tol and _SPAN_BYTES * len(posed.signs) ** 2 < memory.capacity():
                raise Unrecognised(_NEEDS_THE_MATRIX)
            primal = best.primal
            coefficients, extra = _coefficients(posed, task, primal.model[:-1])
            reached = Reached(task.rows.y * primal.margins, float(primal.model[-1]) + 0.0, primal.spread, extra)
            objective = posed.factor * primal.objective + 0.0
            if not (excess := posed.excess(reached, best.multipliers)) <= max(tol, best.gap) * abs(objective):
                continue
            alpha, variables = total(best.multipliers) * task.rows.y, posed.others(reached)
            square = primal.square - extra**2
            if posed.mix is None:
                scores = reached.scores - (reached.theta0 + posed.extra * extra)
            else:
                scores = (
                    points.times(np.arange(len(points)), coefficients)
                    if isinstance(points, Gram)
                    else points @ coefficients
                )
            known = {**data.values, **variables, SCORE: scores, SQUARE: square, posed.vector: coefficients}
            _require_agreement(checks, RowEvaluator(known, sizes=data.sizes), task, best, posed.factor)
            gap = best.gap + excess / (abs(objective) or 1) if is_global(task, best) else math.inf
        variables[posed.vector] = coefficients
        return Fitted(
            variables={name: variables[name] for name in problem.variables},
            objective=objective,
            gap=gap,
            doubt=_doubt(task, best, proposal, gap, objective, tol),
            combination=alpha + 0.0 if posed.mix is None else alpha @ posed.mix,
            square=square,
            margins=primal.margins,
            leeway=proposal.leeway,
        )
    raise Endless("with these values and these class sizes the objective falls without end")


def guesses(problem: Problem, data: RowEvaluator) -> Iterator[Posed]:
    """From the first form that fits: the dual with a multiplier for each bend of a cost, the plain dual, or a risk."""
    reasons = []
    for by_pieces in (True, False):
        try:
            if isinstance(form := box_form(problem, by_pieces), str):
                raise Unrecognised(form)
            return Box(form, data).guesses()
        except Unrecognised as reason:
            reasons.append(str(reason))
    if isinstance(risk := margin_form(problem), str):
        raise Unrecognised(risk if reasons[0] == "it is no QP" else reasons[0])
    return iter([risk.posed(data)])


def task_of(posed: Posed, points: Points) -> AnyTask:
    rows = _kernel_rows(posed, points) if isinstance(points, Gram) else _rows(posed, points)
    if isinstance(posed.costs, Ramps):
        return Task[Any](rows, posed.costs, posed.split)
    if isinstance(rows, KernelRows) and (
        len(rows.y) < smooth_kernel.LEAST_ROWS
        or rows.gram.indefinite
        or isinstance(posed.costs[0].subgradient, t.Cases)
    ):
        raise Unrecognised(_NEEDS_THE_MATRIX)
    return SmoothTask[Any](rows, *posed.costs)


def _rows(posed: Posed, X: Matrix) -> Rows:
    n, p = len(posed.signs), X.shape[1]
    memory.require(100 * p, f"a model with {p:,} coefficients", "drop the empty columns, or hash into fewer")
    if posed.mix is not None:
        memory.require(16 * n * X.size / X.shape[0], f"the {n:,} pairs of rows", "use fewer rows")
        X = posed.mix @ X
    if posed.extra:
        column = np.full((n, 1), posed.extra)
        X = np.hstack([X, column]) if isinstance(X, np.ndarray) else sparse.hstack([X, column], format="csr")
    if not isinstance(X, np.ndarray):
        X = X.toarray() if n * p <= _SMALL else X if posed.mix is None else inputs.as_matrix(X)
    elif not X.flags.forc:
        X = np.ascontiguousarray(X)
    moved, shift = centring.recentre(X) if posed.total == 0 else (X, None)
    rows = Rows.of(moved, posed.signs, posed.total, shift)
    if not _LEAST <= rows.lengths.max() <= _LARGEST and abs(moved).max() > 0:
        raise DataError(f"the largest value in X must lie between {_LEAST:g} and {_LARGEST:g} in size; rescale X")
    return rows


def _kernel_rows(posed: Posed, gram: Gram) -> KernelRows:
    if not np.isfinite(gram.lengths.max() ** 2):
        raise DataError("the kernel's values leave the range of float64; rescale X, or lower gamma or the degree")
    is_balanced = posed.total == 0 or (posed.mix is not None and not posed.mix.sum(axis=1).any())
    if isinstance(gram, Explicit) and gram.lift.any() and not is_balanced:
        inputs.as_gram(gram.K)  # it has to be semidefinite as it is, since a constant would change the model
    mixed = gram if posed.mix is None and not posed.extra else Mixed(gram, posed.mix, posed.extra**2)
    return KernelRows.of(mixed, posed.signs, posed.total)


def _coefficients(posed: Posed, task: AnyTask, model: np.ndarray) -> tuple[np.ndarray, float]:
    """Those of the vector, and that of the extra feature."""
    if isinstance(task.rows, Rows):
        return (model[:-1] + 0.0, float(model[-1])) if posed.extra else (model + 0.0, 0.0)
    return model + 0.0 if posed.mix is None else model @ posed.mix, posed.extra * float(model.sum())


def _is_feasible(task: AnyTask) -> bool:
    """Whether multipliers within their bounds can meet the equations."""
    if isinstance(task, SmoothTask):  # a straight line gives each multiplier one value
        is_tilted = len(task.loss.pieces or ()) == 1 and task.loss.subgradient != 0 and task.rows.has_intercept
        return not is_tilted or abs(task.cost @ task.rows.y) <= 32 * EPS * task.cost.sum()
    if not any(task.totals) and task.lower.max() <= 0 <= task.upper.min():
        return True
    ends = task.lower * task.rows.y, task.upper * task.rows.y
    for group, wanted in zip(task.groups, task.totals, strict=True):
        low, high = np.minimum(*ends).sum(where=group), np.maximum(*ends).sum(where=group)
        if not low - 32 * EPS * abs(low) <= wanted <= high + 32 * EPS * abs(high):
            return False
    return True


def _best(task: AnyTask, constant: float, tol: float) -> tuple[Enclosure, Proposal]:
    """The first proposal that closes the gap and settles θ, or else the nearest to that."""
    found = []
    for proposal in routes.proposals(task, tol):
        if np.isfinite(proposal.model).all():
            bounds = bracket(task, constant, proposal, tol)
            if bounds.gap <= tol and not _is_loose(bounds, proposal):
                return bounds, proposal
            if math.isfinite(bounds.primal.objective):
                found.append((bounds, proposal))
                found = [min(found, key=lambda pair: (min(pair[0].gap, _USELESS), pair[0].primal.objective))]
    if found:
        return found[0]
    if isinstance(task, Task) and task.ramps.is_hard:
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


def _doubt(task: AnyTask, best: Enclosure, proposal: Proposal, gap: float, objective: float, tol: float) -> str | None:
    advice = "columns of more equal size are" if isinstance(task.rows, Rows) else "a better scaled kernel is"
    if gap == math.inf > best.gap:
        return (
            "the kernel matrix is semidefinite only up to the rounding of its entries, and at this C that matters: "
            "the fit may be a local optimum, and has no certificate. Give more digits, set the negative eigenvalues "
            "to zero, or lower C"
        )
    if gap > tol:
        return (
            f"the duality gap is {gap:.2g} and misses tol={tol:g}, so the objective {objective:.10g} is "
            f"certified no further; a smaller C or {advice} easier on float64"
        )
    if _is_loose(best, proposal):
        return (
            f"the objective is certified, but ‖θ‖² is only {best.primal.square / best.primal.objective:.1g} of it, so "
            f"the gap leaves θ loose, and the margins could not settle it; a C nearer 1 or {advice} easier on float64"
        )
    return None


@lru_cache(maxsize=256)
def _checks(problem: Problem) -> _Checks:
    vector = the_vector(problem)
    objective, *constraints = (in_products(each, vector) for each in (problem.objective, *problem.constraints.values()))
    moving = (*problem.variables, SCORE, SQUARE)
    parts = []
    for guard, comparison in (part for constraint in constraints for part in comparisons(constraint, moving)):
        left, right = comparison.left, comparison.right
        excess = t.Add(right, t.Neg(left)) if comparison.op == ">=" else t.Add(left, t.Neg(right))
        excess = t.Abs(excess) if comparison.op == "==" else excess
        parts.append((excess if guard is None else t.Cases(guard, excess, t.ZERO), t.Add(t.Abs(left), t.Abs(right))))
    return _Checks(objective, parts, {*shapes(objective, *constraints)})


def _require_agreement(checks: _Checks, at: RowEvaluator, task: AnyTask, best: Enclosure, factor: float) -> None:
    """The Problem as it was written must hold at its variables, and have the objective that was certified."""
    primal = best.primal
    terms = abs(primal.model[-1]) + abs(primal.spread) + np.abs(primal.margins).max()
    terms += np.abs(task.ramps.knot).max() if isinstance(task, Task) else 0
    noise = 64 * EPS * terms + 4 * np.max(task.rows.margin_noise(primal.model))
    miss = abs(at.scalar(checks.objective).array / factor - primal.objective)
    is_fine = miss <= _AGREED * abs(primal.objective) + 4 * primal.doubt
    is_fine = is_fine or miss <= _AGREED * primal.square + leeway_of_costs(task, primal, noise)
    is_fine = is_fine or (isinstance(task, SmoothTask) and not np.isfinite(miss))  # exp may overflow on the way
    for excess, size in checks.comparisons:
        worst = at.scalar(excess).array.max()
        is_fine &= worst <= noise or worst <= _AGREED * (at.scalar(size).array.max() + terms)
    if not is_fine:
        raise Unrecognised("the tuned solvers' model does not agree with its formulas")
