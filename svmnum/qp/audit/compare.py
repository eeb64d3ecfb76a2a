"""`audit`: whether hand-built matrices state the same problem as the generated ones."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from math import prod
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from svmnum.errors import DataError, warn
from svmnum.qp.audit.arrays import QPArrays, read_arrays
from svmnum.qp.audit.constraints import Comparison
from svmnum.qp.audit.findings import Finding, entry
from svmnum.qp.audit.misreadings import misreadings
from svmnum.qp.audit.objective import compare_objectives, hides_a_direction
from svmnum.qp.audit.orders import Order, likely_orders
from svmnum.qp.audit.precision import KERNEL_ROUNDING, Precision
from svmnum.qp.program import QP
from svmnum.qp.structure import Group, Structure

_ORDERS, _ORDERS_OF_A_MISREADING = 24, 4  # the most orders of the variables that are compared in full


@dataclass(frozen=True)
class Audit:
    """The result of `audit`. It is true where the matrices match.

    Attributes:
        matches: Whether the matrices state the same problem.
        findings: One sentence for each difference: its block, its entries as you numbered them, and the likely slip.
        order: The variables, in the order in which your columns were read. `xi.T` has its axes reversed.
    """

    matches: bool
    findings: list[str]
    order: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.matches

    def __repr__(self) -> str:
        verdict = "The matrices match" if self.matches else "The matrices do not match"
        heading = f"{verdict}, with the columns read as {', '.join(self.order)}."
        return "\n".join([heading, *(f"- {finding}" for finding in self.findings)])


class _Explanation(NamedTuple):
    """The findings under one order, and the tolerance to which P was compared."""

    findings: list[Finding]
    order: Order
    tol: float

    @property
    def weight(self) -> float:
        return sum(finding.weight for finding in self.findings)


def audit(qp: QP, P: Any, q: Any, G: Any, h: Any, A: Any = None, b: Any = None) -> Audit:
    """Compare hand-built matrices for min x'Px/2 + q'x subject to Gx <= h and Ax = b with those of `qp`.

    They may be numpy, scipy or cvxopt matrices. They still match with the variables' blocks, a variable's axes or the
    rows in another order, with a row repeated, and with any row or the whole objective multiplied by a positive number.
    Entries are compared to 2e-14, relative, or to 1e-6 if a matrix has been float32. A matrix of inner products or
    kernel values may also differ by noise in its last digits.

    Raises:
        DataError: The matrices are not finite, or their shapes do not fit each other.

    Warns:
        AccuracyWarning: The matrices match, but the data are so badly scaled that rounding in P could hide a slip.
    """
    if not isinstance(qp, QP):
        raise DataError(f"audit takes the QP that assemble returns first, not a {type(qp).__name__}")
    if qp.structure.cones:
        raise DataError("audit compares the matrices of a QP, but this problem has cones")
    whole, theirs = qp.structure, read_arrays(P, q, G, h, A, b)
    if len(theirs.q) != len(whole.q):
        return Audit(False, [_wrong_width(len(theirs.q), whole.P.columns)], tuple(qp.columns))
    is_single = any(getattr(matrix, "dtype", None) == np.float32 for matrix in (P, q, G, h, A, b))
    ours = read_arrays(whole.P.build("P", compressed=True), qp.q, qp.G, qp.h, qp.A, qp.b)
    precision = Precision(whole, is_single or theirs.is_single)
    mirrored, asymmetry = _symmetric(theirs.P, max(precision.of_entries, KERNEL_ROUNDING))
    theirs = theirs._replace(P=mirrored)
    best = _best_explanation(whole, ours, theirs, precision)
    texts = [finding.text for finding in asymmetry + best.findings]
    if not texts and hides_a_direction(whole, best.tol):
        warn(
            "the matrices match to rounding, but P's rounding is as large as all that some direction of the data adds "
            "to it, so a ridge or a feature left out could pass; centre and scale the data, and audit again"
        )
    return Audit(not texts, texts, best.order.names)


def _best_explanation(whole: Structure, ours: QPArrays, theirs: QPArrays, precision: Precision) -> _Explanation:
    """The lightest findings, under the likely orders of the columns and the common misreadings of the problem."""
    explanations, limit = [], np.inf
    for cause, form in chain([([], ours)], (([cause], form) for cause, form in misreadings(whole, ours))):
        for order in likely_orders(whole.P.columns, form, theirs, _ORDERS_OF_A_MISREADING if cause else _ORDERS):
            explanations.append(explanation := _explanation(whole, form, theirs, order, precision, cause, limit))
            if explanation.findings == cause:
                return explanation
            limit = min(limit, explanation.weight)
    return min(explanations, key=lambda explanation: explanation.weight)


def _explanation(
    whole: Structure,
    ours: QPArrays,
    theirs: QPArrays,
    order: Order,
    precision: Precision,
    cause: list[Finding],
    limit: float,
) -> _Explanation:
    """It is given up once its findings weigh `limit`."""
    theirs = theirs.reordered(order.places)
    tol = precision.of_objective(ours, theirs)

    def findings() -> Iterator[Finding]:
        yield from compare_objectives(whole, ours, theirs, order.places, tol, precision.of_entries)
        for equalities in (False, True):
            rows = ours.constraints[equalities], theirs.constraints[equalities]
            yield from Comparison(whole, equalities, *rows, order.places, precision.of_rows).findings()

    explanation = _Explanation([*cause], order, tol)
    for finding in findings():
        explanation.findings.append(finding)
        if explanation.weight >= limit:
            break
    return explanation


def _symmetric(P: sparse.csr_array, tol: float) -> tuple[sparse.csr_array, list[Finding]]:
    """P as cvxopt reads it, from its lower triangle. An upper triangle must be empty or agree."""
    mirrored = sparse.csr_array(sparse.tril(P) + sparse.tril(P, -1).T)
    skew, lengths = sparse.coo_array(P - mirrored), np.sqrt(np.abs(P.diagonal()))
    wrong = np.flatnonzero(np.abs(skew.data) > tol * lengths[skew.row] * lengths[skew.col])
    if not len(wrong) or not sparse.triu(P, 1).nnz:
        return mirrored, []
    i, j = skew.row[wrong[0]], skew.col[wrong[0]]
    example = entry("P", (i, j), P[i, j], P[j, i])
    return mirrored, [Finding(f"P is not symmetric, and cvxopt reads only its lower triangle. {example}.")]


def _wrong_width(width: int, columns: tuple[Group, ...]) -> str:
    expected = columns[-1].span.stop
    sizes = ", ".join(f"{group.size} for {group.name}" for group in columns)
    absent = " or ".join(str(group.name) for group in columns if group.size == expected - width)
    guess = f"{absent} seems to be left out" if absent else "is one of the two a primal and the other a dual?"
    if width == sum(prod(group.shape) for group in columns):
        guess = "; ".join(
            f"of the {prod(group.shape)} entries of {group.name}, only the {group.size} that occur have a column"
            for group in columns
            if group.size < prod(group.shape)
        )
    return f"P has {width} columns, but the problem has {expected} ({sizes}): {guess}"
