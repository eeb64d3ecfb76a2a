"""How near a point is to optimal, and whether there seems to be no optimum. Nothing here trusts the solver."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from svmnum.numeric.accurate import EPS
from svmnum.qp.structure import BlockMatrix, Factored, Group, Structure, as_sparse

SPARE_DIGIT = 10  # attempts aim this many times below the error that is needed
NO_ANSWER = 1e-3  # a point that breaks its constraints or misses the dual value by this share is no solution at all
TINY = 1e-300  # keeps a scale from being zero
_CANCELLED = 1e-4  # terms that cancel still count for this share of their size
_CANCELLED_IN_CONES = 1e-2  # a cone program's point is never polished, so it has fewer digits to spare
_ZERO = 64  # roundings within which an objective counts as zero
# An iterate that runs along a ray is off it by these shares of each entry and of its largest entry.
_OFF_RAY, _OFF_DIRECTION, _OFF_MULTIPLIERS = 1e-11, 1e-13, 1e-14
CLEARLY = 1e3  # times the error of a sum, by which it has to be negative to count as that
_STRAIGHT = 100  # times closer than that, a direction must be to having no curvature


class Point(NamedTuple):
    """The variables, and the multipliers of Ax = b and of Gx <= h."""

    x: np.ndarray
    y: np.ndarray
    z: np.ndarray

    @staticmethod
    def split(qp: Structure, joined: np.ndarray) -> Point:
        """The point whose x, y and z stand one after another in `joined`."""
        first, second = qp.q.size, qp.q.size + qp.b.size
        return Point(joined[:first], joined[first:second], joined[second:])

    def plus(self, other: Point, factor: float = 1.0) -> Point:
        return Point(*(own + factor * added for own, added in zip(self, other, strict=True)))


class Figures(NamedTuple):
    """The standard form's objective at a point, and its relative errors."""

    objective: float = np.nan
    gap: float = np.inf
    primal_residual: float = np.inf
    dual_residual: float = np.inf
    unseen: float = np.inf  # what the gap would grow by if the dual residual's entries were not allowed to cancel
    unit: float = 1.0  # what these two are relative to
    distance: float = np.inf  # the gap in the objective's own units

    @property
    def error(self) -> float:
        errors = self.gap, self.primal_residual, self.dual_residual
        return max(errors) if np.isfinite(errors).all() else np.inf

    @property
    def sure_error(self) -> float:
        return max(self.error, self.unseen)


class Judge:
    """Measures points of one QP.

    A residual is judged block by block, against the terms of that block alone: a large C must not hide an error in
    the margins. Where all terms of a block may vanish, their size at `start` says what is zero to rounding. The gap
    owes nothing to `start`, which can be any number of times larger than the optimum, unless that is zero.
    """

    def __init__(self, qp: Structure, start: Point) -> None:
        self.qp = qp
        self.P, self.G, self.A = abs(qp.P), abs(qp.G), abs(qp.A)
        parts = tuple(entry for entry in self.P.parts if not isinstance(entry[2], Factored))
        self.unfactored = BlockMatrix(qp.P.rows, qp.P.columns, parts)
        self.factored = [(r, c, part, abs(part)) for r, c, part in qp.P.parts if isinstance(part, Factored)]
        constants = (qp.h, qp.G.rows), (qp.b, qp.A.rows), (qp.q, qp.P.columns)
        self.cancelled = _CANCELLED_IN_CONES if qp.cones else _CANCELLED
        costs = np.abs(qp.q) > (_ZERO * EPS * np.abs(qp.q).max(initial=0) if qp.cones else 0)
        self.costless = _all_zero(costs, qp.P.columns)
        self.unit_of_zero = min(float(np.abs(start.x) @ (self._gross(start)[2] + np.abs(qp.q))), 1.0) or 1.0
        self.floors = [
            EPS * gross * _all_zero(*constant) + TINY
            for gross, constant in zip(self._gross(start), constants, strict=True)
        ]

    def __call__(self, point: Point) -> Figures:
        qp, (x, y, z) = self.qp, point
        Px, Gx, Ax = qp.P @ x, qp.G @ x, qp.A @ x
        gradient, sizes = Px + qp.q + qp.G.T @ z + qp.A.T @ y, self._gross(point)
        gross = [self.cancelled * size + floor for size, floor in zip(sizes, self.floors, strict=True)]
        slack = qp.feasible_slack(qp.h - Gx)
        excess, reach = np.abs(slack - (qp.h - Gx)), np.maximum(np.abs(qp.h), gross[0])
        if qp.cones:
            reach = qp.cones.largest(np.where(qp.cones.is_curved, np.maximum(reach, np.abs(slack)), reach))
        primal_residual = max(
            _worst(excess, [reach], qp.G.rows),
            _worst(Ax - qp.b, [np.abs(qp.b), gross[1]], qp.A.rows),
        )
        # Multipliers can be huge and cancel. They set the scale only for a variable that has no cost to set it.
        own = np.where(self.costless, gross[2], self.cancelled * (self.P @ np.abs(x)))
        dual_residual = _worst(gradient, [np.abs(Px), np.abs(qp.q), own], qp.P.columns)
        square = x @ Px / 2
        primal, dual = square + qp.q @ x + qp.constant, qp.constant - square - qp.h @ z - qp.b @ y
        terms = abs(square) + np.abs(qp.q) @ np.abs(x) + np.abs(qp.h) @ np.abs(z) + np.abs(qp.b) @ np.abs(y)
        terms += abs(qp.constant)
        if qp.cones:  # within a cone, multipliers times slacks have both signs
            terms += np.abs(z) @ (np.abs(slack) * qp.cones.is_curved)
        # A factored block is rounded before it is squared: θ = X'α is off by EPS |X|'|α|, and that times θ counts.
        for r, c, part, bound in self.factored:
            inner = np.abs(part.right.T @ x[qp.P.columns[c].span])
            terms += bound.scale * inner @ (bound.left.T @ np.abs(x[qp.P.rows[r].span]))
        rounding = EPS * (terms + np.linalg.norm(x * (self.unfactored @ np.abs(x))) + EPS * np.abs(x) @ sizes[2])
        # This is primal - dual with each row's share made positive, and the rounding added: otherwise the best of many
        # noisy iterates would be one whose errors happen to cancel.
        distance = (
            abs(x @ gradient) + abs(z @ slack) + np.abs(z) @ excess + np.abs(y) @ np.abs(Ax - qp.b) + rounding / 4
        )
        size = max(abs(primal), abs(dual))
        unit = size if size > _ZERO * rounding else self.unit_of_zero
        # Beside huge terms that cancel, as for rows far from the origin, a residual that matters can look small.
        unseen = np.abs(x) @ np.abs(gradient) + _largest(x, qp.P.columns) @ _largest(gradient, qp.P.columns)
        return Figures(
            *map(float, (primal, distance / unit, primal_residual, dual_residual, unseen / unit, unit, distance))
        )

    def seems_infeasible(self, point: Point) -> bool:
        """Whether these multipliers add the constraints up to 0 <= a negative number, nearly. It is no proof."""
        qp, (_, y, z) = self.qp, point
        floor = _OFF_MULTIPLIERS * max(np.abs(y).max(initial=0), z.max(initial=0))
        y_rounding, z_rounding = _OFF_RAY * np.abs(y) + floor, _OFF_RAY * z + floor
        return bool(
            qp.h @ z + qp.b @ y < -CLEARLY * (np.abs(qp.h) @ z_rounding + np.abs(qp.b) @ y_rounding)
            and (np.abs(qp.G.T @ z + qp.A.T @ y) <= self.G.T @ z_rounding + self.A.T @ y_rounding).all()
        )

    def seems_unbounded(self, direction: np.ndarray) -> bool:
        """Whether the objective falls for ever along this direction, and no constraint stops it, nearly."""
        qp, size = self.qp, np.abs(direction)
        rounding = _OFF_RAY * size + _OFF_DIRECTION * size.max(initial=0)
        return bool(
            qp.q @ direction < -CLEARLY * (np.abs(qp.q) @ rounding)
            and (qp.G @ direction <= self.G @ rounding).all()
            and (np.abs(qp.A @ direction) <= self.A @ rounding).all()
            and (np.abs(qp.P @ direction) <= self.P @ rounding / _STRAIGHT).all()
        )

    def _gross(self, point: Point) -> list[np.ndarray]:
        """The sizes of the terms in Gx, in Ax and in the Lagrangian's gradient, before any cancel."""
        x, y, z = map(np.abs, point)
        return [self.G @ x, self.A @ x, self.P @ x + self.G.T @ z + self.A.T @ y]


def _all_zero(values: np.ndarray, groups: tuple[Group, ...]) -> np.ndarray:
    return np.repeat([not values[group.span].any() for group in groups], np.array([g.size for g in groups], int))


def _largest(values: np.ndarray, groups: tuple[Group, ...]) -> np.ndarray:
    return np.array([np.abs(values[group.span]).max() for group in groups if group.size])


def _worst(residual: np.ndarray, sizes: list[np.ndarray], groups: tuple[Group, ...]) -> float:
    return (_largest(residual, groups) / _largest(np.maximum.reduce(sizes), groups)).max(initial=0)


class Bounds:
    """The constraints that hold one entry of x each. Rounding need not be allowed to break these."""

    def __init__(self, qp: Structure) -> None:
        linear = qp.cones.linear if qp.cones else qp.h.size
        self.simple = [each for each in _single_entries(qp.G, qp.h) if (each[0] < linear).all()]
        self.fixed = list(_single_entries(qp.A, qp.b))

    def clip(self, point: Point, active: np.ndarray | None = None) -> Point:
        """The point, with x moved onto each bound that it breaks or that is `active`."""
        x = point.x.copy()
        for rows, columns, slope, bound in self.simple:
            move = (slope * x[columns] > bound) | (active is not None and active[rows])
            x[columns[move]] = bound[move] / slope[move] + 0.0
        for _, columns, slope, value in self.fixed:
            x[columns] = value / slope + 0.0
        return point._replace(x=x)


def _single_entries(matrix: BlockMatrix, right: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """The rows, columns, entries and right sides of each group of rows that have one entry each."""
    for r, c, part in matrix.parts:
        is_alone = sum(r == other for other, _, _ in matrix.parts) == 1
        if not is_alone or isinstance(part, Factored) or part.size > min(part.shape):
            continue
        rows, columns, slopes = sparse.find(as_sparse(part))
        if all(np.bincount(places).max(initial=0) <= 1 for places in (rows, columns)):
            rows = rows + matrix.rows[r].span.start
            yield rows, columns + matrix.columns[c].span.start, slopes, right[rows]
