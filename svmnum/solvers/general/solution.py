"""Solving a QP, and saying truthfully how it went."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sympy import Symbol

from derivations.language.naming import company
from derivations.language.printing import Latex
from derivations.language.text import latex_lines, latex_text
from derivations.printable import printable
from svmnum.errors import DataError, NotSeparableError, SvmError, warn
from svmnum.numeric import hulls, memory, progress, threads
from svmnum.numeric.accurate import EPS
from svmnum.numeric.inputs import as_positive
from svmnum.qp.program import QP
from svmnum.qp.structure import Structure
from svmnum.solvers.general import effort
from svmnum.solvers.general.cones import trying
from svmnum.solvers.general.kkt import KKT
from svmnum.solvers.general.prepare import prepared
from svmnum.solvers.general.quality import NO_ANSWER, SPARE_DIGIT, Figures, Point
from svmnum.solvers.general.rays import RayFound

_INVOLVED = 1e-6  # the share of a ray's largest entry from which a constraint or a variable is named
_SHOWN = 8  # entries of a variable in a notebook
_NOISY = 1e-5  # a bound on the relative error of scores from which it may well exceed 1e-6
_USUAL_TOL = 1e-8  # a looser one saves next to no time, and leaves the polish to guess


@dataclass(frozen=True, eq=False)
class Solution:
    """The optimum of a QP. `solution["theta"]` is a variable's value: a float for a scalar, else an array.

    An array has an axis for each index, and then a vector's.

    Attributes:
        variables: Each variable's value, by name. For a Dual, also those of its primal.
        objective: The Problem's own objective there, with its sign and its constant.
        multipliers: For each constraint, the multipliers of its rows in the standard form; 0 for a row left out.
        gap: |primal - dual| / max(|primal|, |dual|); where both are zero to rounding, their difference. It errs on
            the high side, as the errors of different rows are not allowed to cancel.
        primal_residual: The worst violation of a constraint, relative to that constraint's terms.
        dual_residual: The worst entry of the Lagrangian's gradient, relative to its terms for that variable.
    """

    variables: dict[str, Any]
    objective: float
    multipliers: dict[str | int, Any]
    gap: float
    primal_residual: float
    dual_residual: float

    def __getitem__(self, name: str) -> Any:
        if name not in self.variables:
            raise KeyError(f"there is no variable {name!r}; the variables are {', '.join(self.variables)}")
        return self.variables[name]

    def __repr__(self) -> str:
        names = printable(", ".join(self.variables))
        return f"Solution(objective={self.objective:.10g}, {_figures(self)}; variables {names})"

    def _repr_latex_(self) -> str:
        lines = [latex_text(f"objective {self.objective:.10g}: {_figures(self)}")]
        printer = Latex(company(*map(Symbol, self.variables)))
        for name, value in self.variables.items():
            stored = value.data if sparse.issparse(value) else np.ravel(value)
            text = ", ".join(f"{number:.6g}" for number in stored[:_SHOWN]) + ", …" * (stored.size > _SHOWN)
            shape = " × ".join(map(str, np.shape(value))) + " sparse" * sparse.issparse(value)
            lines.append(f"{printer.at(Symbol(name))} = " + latex_text(f"({text}), {shape} numbers" if shape else text))
        return f"$\\displaystyle {latex_lines(lines)}$"


class NoOptimumError(SvmError):
    """The QP is `infeasible` or else unbounded, as `ray` shows: multipliers by constraint, or a direction."""

    def __init__(self, infeasible: bool, ray: dict[Any, Any]) -> None:
        super().__init__(infeasible, ray)
        self.infeasible, self.ray = infeasible, ray

    def __str__(self) -> str:
        sizes = {name: _largest(part) for name, part in self.ray.items()}
        involved = ", ".join(repr(name) for name, size in sizes.items() if size > _INVOLVED * max(sizes.values()))
        if self.infeasible:
            return f"the problem is infeasible: to within rounding, no point meets the constraints {involved}"
        return f"the problem is unbounded: to within rounding, the objective improves without limit along {involved}"


def _largest(part: Any) -> float:
    if isinstance(part, list):
        return max(map(_largest, part))
    return np.abs(part.data if sparse.issparse(part) else part).max(initial=0)


def solve(qp: QP, tol: float = 1e-8) -> Solution:
    """Solve a QP with cvxopt, or a cone program with Clarabel, and recompute the gap and the residuals from the result.

    Time grows linearly in n unless the problem has a full n × n block, as it does with `gram=`.

    Args:
        qp: What `assemble` or `load_qp` returned.
        tol: The relative gap and residuals to reach. A result that misses them comes with an `AccuracyWarning`.

    Raises:
        SvmError: The problem is infeasible or unbounded, or no point near an optimum was found. Where the constraints
            ask to separate classes that overlap, it is a `NotSeparableError`.
    """
    if not isinstance(qp, QP):
        raise DataError(f"solve takes the QP that assemble(problem, X, y, ...) returns, not a {type(qp).__name__}")
    tol = as_positive(tol, "tol")
    whole = qp.structure
    with np.errstate(all="ignore"), memory.guarded("solving this QP", "use fewer rows"), progress.shown("solving"):
        with threads.suited_to(0):
            ready = prepared(whole)
        try:
            point, figures = _best_point(ready.qp, min(tol, _USUAL_TOL) / SPARE_DIGIT)
        except RayFound as found:
            ray = ready.restored(found.ray, is_ray=True) if isinstance(found.ray, Point) else found.ray
            raise _no_optimum(whole, ray) from None
        doubts, point = list(_doubts(ready.qp, qp.way_back is not None, point, figures)), ready.restored(point)
        variables = _variables(whole, point.x)
        if qp.way_back is not None:
            variables |= qp.way_back.primal(whole, variables, point.z, point.y)
    errors = figures.gap, figures.primal_residual, figures.dual_residual
    solution = Solution(variables, whole.sign * figures.objective + 0.0, _multipliers(whole, point), *errors)
    if not figures.error <= max(NO_ANSWER, tol):
        unattained = "it is approached but never reached, as by a log loss on separable classes with no penalty, or "
        raise SvmError(
            f"no optimum was found (the best point has {_figures(solution)}): it is undecided whether there is one, as "
            + unattained * bool(whole.cones and whole.cones.exponential)
            + "the problem is too ill-conditioned for float64; centring and scaling the data may help"
        )
    if figures.error > tol:
        warn(f"the solution misses tol = {tol:g}: {_figures(solution)}")
    for doubt in doubts:
        warn(f"{doubt}; centring and scaling the data may help")
    return solution


def _best_point(qp: Structure, tol: float) -> tuple[Point, Figures]:
    if qp.cones:
        with threads.suited_to(0):
            return trying.best_point(qp, qp.cones, tol)
    kkt = KKT(qp)
    with threads.suited_to(kkt.work):
        return effort.best_point(qp, kkt, tol)


def _doubts(whole: Structure, is_dual: bool, point: Point, figures: Figures) -> Iterator[str]:
    """What the figures do not vouch for, in words."""
    if not whole.cones and figures.error <= _USUAL_TOL and effort.is_loose(whole, point, figures):
        yield "the objective is optimal, but its quadratic term is so small a part that its variables may be wrong"
    # In a dual, Px holds the scores and q what they are compared with.
    noise = EPS * (abs(whole.P) @ np.abs(point.x)).max() / np.abs(whole.q).max() if whole.q.any() else 0
    if is_dual and noise > _NOISY:
        yield f"the dual's terms cancel so far that the primal's variables may put scores off by {noise:.0e}"


def _variables(qp: Structure, x: np.ndarray) -> dict[Any, Any]:
    return {group.name: group.shaped(x) for group in qp.P.columns}


def _multipliers(qp: Structure, point: Point) -> dict[Any, Any]:
    """The comparisons of one constraint follow each other: along a new first axis, if each has the same two or more."""
    pieces = defaultdict(list)
    for groups, vector in ((qp.G.rows, point.z), (qp.A.rows, point.y)):
        for group in groups:
            pieces[group.name].append(group.shaped(vector))

    def together(parts: list[Any]) -> Any:
        if any(map(sparse.issparse, parts)):
            return parts
        alike = len({np.shape(part) for part in parts}) == 1 and np.ndim(parts[0]) > 1
        return np.stack(parts) if alike else np.concatenate(parts, axis=None)

    return {key: together(parts) if parts[1:] else parts[0] for key, parts in pieces.items()}


def _no_optimum(qp: Structure, ray: Point | np.ndarray) -> SvmError:
    """A `NotSeparableError` if the proof of infeasibility holds weights that give one point in both classes' hulls."""
    if not isinstance(ray, Point):
        return NoOptimumError(False, _variables(qp, ray))
    error = NoOptimumError(True, _multipliers(qp, ray))
    if qp.labels is not None and qp.points is not None:
        for each in (own for group in qp.G.rows if len(own := ray.z[group.span]) == len(qp.labels)):
            if (weights := hulls.common_point(qp.points, qp.labels, each)) is not None:
                return NotSeparableError(f"the classes are not separable, so {error}", weights)
    return error


def _figures(solution: Solution) -> str:
    return (
        f"gap {solution.gap:.1e}, primal residual {solution.primal_residual:.1e}, "
        f"dual residual {solution.dual_residual:.1e}"
    )
