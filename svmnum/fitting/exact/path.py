"""`exact_path`: an exercise solved for every C at once."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from svmnum.fitting.exact import tracing
from svmnum.fitting.exact.exercise import Exercise
from svmnum.fitting.exact.kkt import Knot, require_kkt
from svmnum.fitting.exact.reading import read_cost
from svmnum.fitting.exact.result import ExactResult
from svmnum.fitting.exact.story import Leg, path_latex, path_text


class ExactPath:
    """The hinge optimum for every C > 0, in fractions. It prints as a table with a line for each piece.

    Attributes:
        breakpoints: Each C at which θ or an end of θ₀'s interval changes course, rising. Between two of them these and
            α are linear in C, and no row changes its side of the margin.
    """

    def __init__(self, exercise: Exercise, knots: list[Knot]) -> None:
        for corners in pairwise(map(exercise.standing, knots)):
            require_kkt(exercise.labels, *corners)
        self._exercise, self._knots = exercise, knots
        self._starts = [knot.cost or Fraction(0) for knot in knots[:-1]]
        self.breakpoints: tuple[Fraction, ...] = tuple(self._starts[1:])

    def at(self, C: Any) -> ExactResult:
        """The optimum at one cost, which is read as by `fit_exact`. A Fraction may be as long as a breakpoint.

        Returns:
            What `fit_exact` does. Where α is not unique, it may be another optimal one.

        Raises:
            NotSeparableError: C is infinite, and no hyperplane separates the classes.
        """
        cost = C if isinstance(C, Fraction) and C > 0 else read_cost(C)
        if cost is None:
            last, onward = self._knots[-2:]
            if onward.beta.any():
                raise self._exercise.not_separable(onward.beta)
            return self._exercise.result(last._replace(cost=None))
        piece = bisect_left(self.breakpoints, cost)
        return self._exercise.result(self._knots[piece].moved(self._slope(piece), cost - self._starts[piece]))

    def pieces(self) -> Iterator[Leg]:
        """The formulas of each piece.

        Returns:
            Records with `start`, `end` (None for the last), `theta`, `theta0_interval` and `alpha`. In place of each
                number of a result they hold a pair (a, b), which stands for a + bC.
        """
        labels = self._exercise.labels
        for piece, (start, end) in enumerate(zip(self._starts, [*self.breakpoints, None], strict=True)):
            slope = self._slope(piece)
            lines = self._knots[piece].moved(slope, -start), slope
            yield Leg(
                start,
                end,
                theta=tuple(zip(*(self._exercise.theta(line.beta) for line in lines), strict=True)),
                theta0_interval=((lines[0].low, slope.low), (lines[0].high, slope.high)),
                beta=(lines[0].beta, slope.beta),
                y=labels,
            )

    def latex(self) -> str:
        """The table of pieces, for a sheet.

        Returns:
            LaTeX to paste into a document that loads amsmath.
        """
        return path_latex(self.pieces())

    def __repr__(self) -> str:
        return path_text(self.pieces())

    def _slope(self, piece: int) -> Knot:
        first, second = self._knots[piece : piece + 2]
        if second.is_direction:
            return second
        share = 1 / (self._starts[piece + 1] - self._starts[piece])
        slope = Knot(Fraction(0), np.full(len(first.beta), Fraction(0)), Fraction(0), Fraction(0))
        return slope.moved(second, share).moved(first, -share)._replace(is_direction=True)


def exact_path(X: Any, y: Any, kernel: str = "linear", degree: int = 3, gamma: Any = 1, coef0: Any = 0) -> ExactPath:
    """Solve the problem of `fit_exact` for every C > 0, and verify the KKT conditions along the whole of each piece.

    The arguments and their limits are those of `fit_exact`.

    Returns:
        The breakpoints, and the solution between them.

    Raises:
        DataError: The input is not usable, or is past those limits.
    """
    exercise = Exercise.read(X, y, kernel, degree, gamma, coef0)
    return ExactPath(exercise, [*tracing.knots(exercise.products, exercise.labels)])
