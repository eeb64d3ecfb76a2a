"""One attempt at an optimum: a starting point, cvxopt's iterations, and a last step onto the active constraints."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from svmnum.qp import backend
from svmnum.qp.kkt import KKT, Solver
from svmnum.qp.quality import Bounds, Figures, Judge, Point
from svmnum.qp.structure import Structure

_PATIENCE = 3  # iterations without a better point, once the end is near


class Search:
    """Keeps the best point that it has seen, as `best` with its `figures`, and the `last` that cvxopt reached."""

    def __init__(self, qp: Structure, kkt: KKT, tol: float, spare: int | None) -> None:
        self.qp, self.tol, self.spare = qp, tol, spare
        self.kkt, self.bounds = kkt, Bounds(qp.G, qp.h)
        self.start, self.start_slack = self._starting_point()
        self.judge = Judge(qp, self.start)
        self.best = self.last = self.before = self.start
        self.figures = Figures(np.nan, np.inf, np.inf, np.inf)
        self.weights: list[np.ndarray] = []  # slack over multiplier, at the best point and the one before it
        self._last_weights = self.start_slack / self.start.z
        self._idle = self._iterations = 0
        self._peak = self._low = 0.0
        self._moved_at = 0

    def run(self) -> None:
        if self.qp.h.size:
            backend.run(self.qp, self.start, self.start_slack, self._factor, self._watch)
        if not np.isfinite(self.figures.error):
            self._consider(self.last)

    def polish(self) -> None:
        """Solve the KKT equations with the active constraints as equalities, which makes zeros exact."""
        earlier, weights = self.weights or (self._last_weights, self._last_weights)
        active = weights < earlier  # its slack is falling faster than its multiplier
        tight = np.maximum(1e-6 * weights, weights.min(initial=np.inf))
        for _ in range(3):
            with suppress(ArithmeticError):
                x, y, z = self._onto(active, np.where(active, tight, 1e30 * weights))
                candidate = Point(self.bounds.clip(x, active), y, np.maximum(z, 0))
                figures = self.judge(candidate)
                if figures.error <= max(self.figures.error, 1e-12):
                    self.best, self.figures = candidate, figures
                    return
                active = np.where(active, z >= 0, self.qp.G @ x > self.qp.h)

    def infeasible_by(self) -> Point | None:
        """Multipliers that show the constraints to contradict each other, if the iterates give any."""
        x, y, z = (now - before for now, before in zip(self.last, self.before, strict=True))
        return next(filter(self.judge.shows_infeasible, (self.last, Point(x, y, np.maximum(z, 0)))), None)

    def unbounded_along(self) -> np.ndarray | None:
        """A direction in which the objective falls for ever, if the iterates give one."""
        return next(filter(self.judge.shows_unbounded, (self.last.x, self.last.x - self.before.x)), None)

    def _watch(self, point: Point, slack: np.ndarray) -> bool:
        qp, (x, y, z) = self.qp, point
        duality = slack @ z
        terms = abs(qp.q @ x) + abs(qp.h @ z + qp.b @ y)
        if not np.isfinite(duality + terms):
            return True
        self.before, self.last, weights = self.last, point, slack / z
        self._iterations += 1
        if duality <= max(self.tol, 1e-6) * terms or self._iterations > 30:
            improved = self._consider(point)
            self.weights = [self._last_weights, weights] if improved else self.weights
            self._idle = 0 if improved or (duality > self.tol * terms and not self._idle) else self._idle + 1
            if self.figures.error <= self.tol and (duality <= self.tol * terms or self._iterations > 30):
                return True
        self._last_weights = weights
        diverged = self._iterations > 10 and self.figures.error > 1e-4 and self._has_run_away(point)
        return diverged or self._is_stuck(duality) or self._idle >= _PATIENCE

    def _is_stuck(self, duality: float) -> bool:
        """s'z may climb for a long time, as it does for a thin margin, but from its peak it must keep falling."""
        if not 0.9 * self._low < duality < 1.1 * self._peak:
            self._peak, self._low, self._moved_at = max(self._peak, duality), duality, self._iterations
        return self._iterations > self._moved_at + 15

    def _has_run_away(self, point: Point) -> bool:
        if point.z.max() > 1e8 * self.start.z.max() and self.infeasible_by() is not None:
            return True
        return np.abs(point.x).max() > 1e8 * np.abs(self.start.x).max() and self.unbounded_along() is not None

    def _consider(self, point: Point) -> bool:
        point = point._replace(x=self.bounds.clip(point.x))
        figures = self.judge(point)
        improved = figures.error < self.figures.error
        if improved:
            self.best, self.figures = point, figures
        return improved

    def _starting_point(self) -> tuple[Point, np.ndarray]:
        """Mehrotra's start, in units taken from the data. cvxopt's own assumes that all numbers are near 1."""
        qp = self.qp
        ones = np.ones(qp.q.size)
        reach, curvature = (abs(qp.G) @ ones).max(initial=0) or 1.0, (abs(qp.P) @ ones).max()
        cost, bound = np.abs(qp.q).max(), np.abs(qp.h).max(initial=0)
        ratio = bound / cost if bound and cost else reach**2 / curvature if curvature else 1.0
        solve = self._factor(np.full(qp.h.size, ratio))
        x, y, z = self._split(solve(np.concatenate([-qp.q, qp.b, qp.h])))
        if not z.size:
            return Point(x, y, z), z
        slack, z = (v - 1.5 * min(v.min(), 0) for v in (-ratio * z, z))
        shift = max(z.mean(), slack.mean() / ratio, 1e-3 * bound / ratio) / 2 or 1.0
        return Point(x, y, z + shift), slack + ratio * shift

    def _onto(self, active: np.ndarray, weights: np.ndarray) -> Point:
        qp, solve = self.qp, self.kkt.factor(weights, self.spare or 20)
        x, y, z = self.best._replace(z=self.best.z * active)
        for _ in range(4):
            gradient = qp.P @ x + qp.q + qp.G.T @ z + qp.A.T @ y
            step = self._split(solve(np.concatenate([-gradient, qp.b - qp.A @ x, (qp.h - qp.G @ x) * active])))
            x, y, z = x + step.x, y + step.y, (z + step.z) * active
        return Point(x, y, z)

    def _factor(self, weights: np.ndarray) -> Solver:
        qp, solve = self.qp, self.kkt.factor(weights, self.spare)

        def refined(right_side: np.ndarray) -> np.ndarray:
            u = solve(right_side)
            for _ in range(2):
                x, y, z = self._split(u)
                reached = np.concatenate([qp.P @ x + qp.A.T @ y + qp.G.T @ z, qp.A @ x, qp.G @ x - weights * z])
                u = u + solve(right_side - reached)
            return u

        return solve if self.spare is None else refined

    def _split(self, u: np.ndarray) -> Point:
        columns, equalities = self.qp.q.size, self.qp.b.size
        return Point(u[:columns], u[columns : columns + equalities], u[columns + equalities :])
