"""The arguments of a built-in fit, checked once and turned into a Problem with its values."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from derivations.language.problem import Problem
from derivations.svm.losses import LOSSES, Loss, risk_problem
from derivations.svm.margin import hard_margin_qp
from svmnum.errors import DataError
from svmnum.fitting.recognition.posed import Posed, RowEvaluator
from svmnum.fitting.tuned import Points, guesses, task_of
from svmnum.numeric import inputs
from svmnum.numeric.kernels import Gram
from svmnum.solvers.box.task import AnyTask

_risk = lru_cache(maxsize=64)(lambda loss: risk_problem(loss, weighted=True))


@dataclass(frozen=True, eq=False)
class Request:
    """`points` and `data` hold the rows `kept` (None: all) of `everyone`, which are those with a weight.

    No loss stands for a hard margin.
    """

    loss: Loss | None
    points: Points
    data: RowEvaluator
    classes: tuple[Any, Any]
    kept: np.ndarray | None
    everyone: Points
    signs: np.ndarray

    @property
    def problem(self) -> Problem:
        return hard_margin_qp if self.loss is None else _risk(self.loss)

    def posed(self) -> tuple[Posed, AnyTask]:
        with np.errstate(all="ignore"):
            posed = next(guesses(self.problem, self.data))
            return posed, task_of(posed, self.points)

    def for_all_rows(self, values: np.ndarray) -> np.ndarray:
        """One number for each kept row, as one for each of the user's rows: 0 where there is no weight."""
        return values + 0.0 if self.kept is None else np.bincount(self.kept, values, len(self.signs))


def as_loss(loss: str | Loss) -> Loss:
    if isinstance(loss, Loss):
        return loss
    if isinstance(loss, str) and loss in LOSSES:
        return LOSSES[loss]
    names = ", ".join(map(repr, LOSSES))
    raise DataError(f"loss must be one of {names}, or a formula in m wrapped in derivations.Loss; not {loss!r}")


def read_request(X: Any, y: Any, C: float, loss: str | Loss, sample_weight: Any) -> Request:
    """X is the user's table, or inner products that are checked already."""
    C, loss = inputs.as_positive(C, "C", infinite=True), as_loss(loss)
    points = X if isinstance(X, Gram) else inputs.as_matrix(X)
    signs, classes = inputs.as_labels(y, len(points) if isinstance(points, Gram) else points.shape[0])
    weights = inputs.as_weights(sample_weight, len(signs), signs)
    kept = None if weights.all() else np.flatnonzero(weights)
    with np.errstate(over="ignore", under="ignore"):
        cost = np.sign(weights) if math.inf == C else C * weights
        cost = cost if kept is None else cost[kept]
        if not (np.isfinite(cost.sum()) and cost.min() >= np.finfo(float).tiny):
            raise DataError("C times sample_weight leaves the range of float64; for a hard margin use C=math.inf")
    data = RowEvaluator({"y": signs if kept is None else signs[kept], "c": cost}, sizes={"n": len(cost)})
    chosen = points if kept is None else points.among(kept) if isinstance(points, Gram) else points[kept]
    return Request(_unless_hard(loss, C), chosen, data, classes, kept, points, signs)


def _unless_hard(loss: Loss, C: float) -> Loss | None:
    """As C grows, every loss that is zero from m = 1 on, and only there, leads to the hard margin."""
    if math.inf > C:
        return loss
    last = loss.pieces[-1] if loss.pieces else None
    if last is None or (last.lower, last.constant, last.linear, last.quadratic) != (1, 0, 0, 0):
        raise DataError(
            f"C=inf asks for a hard margin, which the loss {loss.formula} does not lead to; use a finite C or the hinge"
        )
    return None
