"""The arguments of a fit, checked once and brought into the form that the solvers and the certificate take."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from derivations.svm.losses import LOSSES, Loss
from svmnum.errors import DataError
from svmnum.numeric import centring, inputs, memory, threads
from svmnum.numeric.kernels import Gram
from svmnum.solvers.box.rows import AnyRows, KernelRows, Rows

_SMALL = 1 << 18  # entries; sparse data this small is quicker as an array
_LARGEST, _LEAST = 1e100, 1e-100  # between which the squares of X's values stay well within float64


@dataclass(frozen=True, eq=False)
class Request:
    """`rows` holds the rows `kept` (None: all) of `everyone`, which are those with a weight. No loss: a hard margin."""

    rows: AnyRows
    loss: Loss | None
    classes: tuple[Any, Any]
    kept: np.ndarray | None
    everyone: AnyRows

    def for_all_rows(self, values: np.ndarray) -> np.ndarray:
        """One number for each kept row, as one for each of the user's rows: 0 where there is no weight."""
        return values + 0.0 if self.kept is None else np.bincount(self.kept, values, len(self.everyone.y))


def as_loss(loss: str | Loss) -> Loss:
    if isinstance(loss, Loss):
        return loss
    if isinstance(loss, str) and loss in LOSSES:
        return LOSSES[loss]
    names = ", ".join(map(repr, LOSSES))
    raise DataError(f"loss must be one of {names}, or a formula in m wrapped in derivations.Loss; not {loss!r}")


def read_request(X: Any, y: Any, C: float, loss: str | Loss, sample_weight: Any) -> Request:
    C, loss = inputs.as_positive(C, "C", infinite=True), as_loss(loss)
    with threads.suited_to(0):  # a thread that is woken for this one product would spin through all of a small fit
        table = inputs.as_matrix(X)
    n, p = table.shape
    memory.require(100 * p, f"a model with {p:,} coefficients", "drop the empty columns, or hash into fewer")
    signs, classes, kept, cost = _labels_and_costs(y, n, C, sample_weight)
    if not isinstance(table, np.ndarray) and n * p <= _SMALL:
        table = table.toarray()
    elif isinstance(table, np.ndarray) and not table.flags.forc:
        table = np.ascontiguousarray(table)
    moved, shift = centring.recentre(table if kept is None else table[kept])
    with np.errstate(over="ignore", under="ignore"):
        rows = Rows.of(moved, signs if kept is None else signs[kept], cost, shift)
    if not _LEAST <= rows.lengths.max() <= _LARGEST and abs(moved).max() > 0:
        raise DataError(f"the largest value in X must lie between {_LEAST:g} and {_LARGEST:g} in size; rescale X")
    return Request(rows, _unless_hard(loss, C), classes, kept, replace(rows, X=table, y=signs))


def read_kernel_request(gram: Gram, y: Any, C: float, sample_weight: Any) -> Request:
    C = inputs.as_positive(C, "C", infinite=True)
    signs, classes, kept, cost = _labels_and_costs(y, len(gram), C, sample_weight)
    everyone = KernelRows(gram, signs, cost)
    rows = everyone if kept is None else KernelRows(gram.among(kept), signs[kept], cost)
    with np.errstate(over="ignore"):
        if not np.isfinite(rows.gram.lengths.max() ** 2):
            raise DataError("the kernel's values leave the range of float64; rescale X, or lower gamma or the degree")
    return Request(rows, _unless_hard(LOSSES["hinge"], C), classes, kept, everyone)


def _labels_and_costs(y: Any, n: int, C: float, sample_weight: Any) -> tuple[np.ndarray, Any, Any, np.ndarray]:
    signs, classes = inputs.as_labels(y, n)
    weights = inputs.as_weights(sample_weight, n, signs)
    kept = None if weights.all() else np.flatnonzero(weights)
    with np.errstate(over="ignore", under="ignore"):
        cost = np.sign(weights) if math.inf == C else C * weights
        cost = cost if kept is None else cost[kept]
        if not (np.isfinite(cost.sum()) and cost.min() >= np.finfo(float).tiny):
            raise DataError("C times sample_weight leaves the range of float64; for a hard margin use C=math.inf")
    return signs, classes, kept, cost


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
