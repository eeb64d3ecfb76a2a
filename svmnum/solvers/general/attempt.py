"""One attempt at an optimum: a starting point, cvxopt's iterations, and when to stop them."""

from __future__ import annotations

import numpy as np

from svmnum.numeric import progress
from svmnum.qp.structure import Structure
from svmnum.solvers.general import backend
from svmnum.solvers.general.core import Solver
from svmnum.solvers.general.kkt import KKT
from svmnum.solvers.general.polish import polished
from svmnum.solvers.general.quality import SPARE_DIGIT, Bounds, Figures, Judge, Point

_PATIENCE = 3  # iterations without a better point, once the end is near
_NEAR = 1e-6  # s'z over the objective's terms from which the end is near
_LONG = 30  # iterations after which every point is measured: an optimum of 0 never looks near in relative terms
_VANISHING = 4  # an entry that a late iteration divides by more than this is on its way to zero
_WORTH_EXACT_ZEROS = 1e-11  # an error up to which a polished point is better than an iterate with a smaller one
_MOVED, _STUCK, _STUBBORNLY_STUCK = 0.1, 20, 60  # the share by which s'z has to change within so many iterations
_EARLY, _UNSOLVED, _RUN_AWAY = 10, 1e-4, 1e6  # a ray is looked for after these iterations, error and growth
_HIGH, _HIGHER = 1e4, 1e8  # factors on the guess of a start, in the first attempt and in the others
_LEAST_SLACK = 1e-3  # at the start, over the largest bound
_REFINEMENTS = 2  # of each solution of the KKT system, where rows are spared


class SolverAttempt:
    """Keeps the best point that it has seen, as `best` with its `figures`. `spare` is as in `KKT.factor`.

    A `stubborn` attempt starts each row in its own units, and goes on where there seems to be no optimum.
    """

    def __init__(self, qp: Structure, kkt: KKT, tol: float, spare: int | None, stubborn: bool = False) -> None:
        self.qp, self.kkt, self.tol, self.spare, self.stubborn = qp, kkt, tol, spare, stubborn
        self.bounds = Bounds(qp)
        self._start, self._start_slack = self._starting_point()
        self.judge = Judge(qp, self._start)
        self.best = self._last = self._before = self._start
        self.figures = Figures()
        self._path = [self._start_slack / self._start.z] * 2  # slack over multiplier, since the end came near
        self._best_path = self._path
        self._idle = self._iterations = self._moved_at = 0
        self._peak = self._low = 0.0

    def run(self) -> None:
        """Iterate until the tolerance is met or nothing more is gained."""
        qp = self.qp
        if not qp.q.any() and not qp.b.any() and (qp.h >= 0).all():
            # Nothing pulls x away from 0, so nothing sets the scale that the iterations would need.
            self._consider(Point(*map(np.zeros_like, self._start)))
        elif qp.h.size:
            backend.run(qp, self._start, self._start_slack, self._factor, self._watch)
        if not np.isfinite(self.figures.error):
            self._consider(self._last)
        if self.figures.error > self.tol and not qp.b.any() and (qp.h >= 0).all():
            # Iterates that shrink towards an optimum at x = 0 never come near it in relative terms.
            self._consider(Point(np.zeros_like(qp.q), self._last.y, self._last.z * (qp.h == 0)))

    def polish(self) -> None:
        """Move onto the active constraints, if that gives a point that is no worse."""
        if self.figures.error == 0:
            return
        for point in polished(self.qp, self.kkt, self.bounds, self.best, self._best_path):
            figures = self.judge(point)
            if figures.error <= max(self.figures.error, min(_WORTH_EXACT_ZEROS, SPARE_DIGIT * self.tol)):
                self.best, self.figures = point, figures
                if figures.error <= self.tol:
                    return

    def infeasible_by(self) -> Point | None:
        """Multipliers that seem to show the constraints to contradict each other, if the iterates give any."""
        x, y, z = self._last.plus(self._before, -1)
        return next(filter(self.judge.seems_infeasible, (self._last, Point(x, y, np.maximum(z, 0)))), None)

    def unbounded_along(self) -> np.ndarray | None:
        """A direction in which the objective seems to fall for ever, if the iterates give one."""
        return next(filter(self.judge.seems_unbounded, (self._last.x, self._last.x - self._before.x)), None)

    def _watch(self, point: Point, slack: np.ndarray) -> bool:
        """Take note of an iterate, and say whether to stop."""
        qp, (x, y, z) = self.qp, point
        duality, terms = slack @ z, abs(qp.q @ x) + abs(qp.h @ z + qp.b @ y)
        if not np.isfinite(duality + terms):
            return True
        self._before, self._last = self._last, point
        self._iterations += 1
        progress.step()
        near, long = duality <= max(self.tol, _NEAR) * terms, self._iterations > _LONG
        self._path = [self._path[0] if near else self._path[-1], self._path[-1], slack / z]
        if near or long:
            ended, improved = duality <= self.tol * terms, self._consider(point)
            if long and not near:
                self._consider(
                    Point(
                        *(
                            now * (_VANISHING * abs(now) >= abs(then))
                            for now, then in zip(point, self._before, strict=True)
                        )
                    )
                )
            self._idle = 0 if improved or not (ended or self._idle) else self._idle + 1
            if self.figures.error <= self.tol and (ended or long):
                return True
        return self._idle >= _PATIENCE or self._is_stuck(duality) or self._has_run_away(point)

    def _is_stuck(self, duality: float) -> bool:
        """s'z may climb for a long time, as it does for a thin margin, but from its peak it must keep falling."""
        if not (1 - _MOVED) * self._low < duality < (1 + _MOVED) * self._peak:
            self._peak, self._low, self._moved_at = max(self._peak, duality), duality, self._iterations
        return self._iterations > self._moved_at + (_STUBBORNLY_STUCK if self.stubborn else _STUCK)

    def _has_run_away(self, point: Point) -> bool:
        if self.stubborn or self._iterations <= _EARLY or self.figures.error < _UNSOLVED:
            return False
        if point.z.max() > _RUN_AWAY * self._start.z.max() and self.infeasible_by() is not None:
            return True
        return np.abs(point.x).max() > _RUN_AWAY * np.abs(self._start.x).max() and self.unbounded_along() is not None

    def _consider(self, point: Point) -> bool:
        figures = self.judge(point := self.bounds.clip(point))
        improved = figures.error < self.figures.error
        if improved:
            self.best, self.figures, self._best_path = point, figures, self._path
        return improved

    def _starting_point(self) -> tuple[Point, np.ndarray]:
        """Mehrotra's start, in units taken from the data. cvxopt's own assumes that all numbers are near 1."""
        qp = self.qp
        ones = np.ones(qp.q.size)
        lengths = abs(qp.G) @ ones
        units = np.ones(qp.h.size)
        if self.stubborn and lengths.any():
            units = np.maximum(lengths / np.median(lengths[lengths > 0]), 1)
        reach, curvature = (lengths / units).max(initial=0) or 1.0, (abs(qp.P) @ ones).max(initial=0)
        cost, bound = np.abs(qp.q).max(initial=0), np.abs(qp.h / units).max(initial=0)
        ratio = bound / cost if bound and cost else reach**2 / curvature if curvature else 1.0  # slack over multiplier
        if curvature and bool(bound) != bool(cost):
            # Only one of the two has a known size. Guess the other high: it falls fast, but climbs slowly.
            ratio *= (_HIGH if self.spare is None else _HIGHER) ** (1 if cost else -1)
        solve = self._factor(ratio * units**2)
        x, y, z = Point.split(qp, solve(np.concatenate([-qp.q, qp.b, qp.h])))
        if not z.size:
            return Point(x, y, z), z
        slack, z = (v - 1.5 * min(v.min(), 0) for v in (-ratio * z * units, z * units))
        shift = max(z.mean(), slack.mean() / ratio, _LEAST_SLACK * bound / ratio) / 2 or 1.0
        return Point(x, y, (z + shift) / units), (slack + ratio * shift) * units

    def _factor(self, weights: np.ndarray) -> Solver:
        qp, solve = self.qp, self.kkt.factor(weights, self.spare)

        def refined(right_side: np.ndarray) -> np.ndarray:
            u = solve(right_side)
            for _ in range(_REFINEMENTS):
                x, y, z = Point.split(qp, u)
                reached = np.concatenate([qp.P @ x + qp.A.T @ y + qp.G.T @ z, qp.A @ x, qp.G @ x - weights * z])
                u = u + solve(right_side - reached)
            return u

        return solve if self.spare is None else refined
