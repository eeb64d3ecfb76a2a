"""`fit_exact`: an exercise solved in fractions, and checked."""

from __future__ import annotations

from typing import Any

from svmnum.fitting.exact.active_set import ActiveSet, EndlessRiseError
from svmnum.fitting.exact.exercise import Exercise
from svmnum.fitting.exact.kkt import Knot
from svmnum.fitting.exact.reading import read_cost
from svmnum.fitting.exact.result import ExactResult


def fit_exact(
    X: Any, y: Any, C: Any = 1, kernel: str = "linear", degree: int = 3, gamma: Any = 1, coef0: Any = 0
) -> ExactResult:
    """Minimise ‖θ‖²/2 + C Σ hinge in fractions, and verify the KKT conditions in exact arithmetic.

    Args:
        X: At most 1,000 rows, 20 features and 2,000 cells, of at most 60 digits over one denominator. A cell is an
            int, a Fraction, a Decimal, text such as "2/3", or a float, which is read as it prints: 0.1 is 1/10.
        y: One label a row, of any two values. The greater counts as +1.
        C: The cost of slack, read like a cell; `math.inf` asks for a hard margin.
        kernel: "linear"; "poly" for (gamma ⟨a, b⟩ + coef0) ** degree; or "precomputed", where X is the kernel matrix.
            A kernel matrix has at most 50 rows, and 60 digits over one denominator.
        degree: The degree of "poly", up to 20.
        gamma: Its factor, read like a cell, or "scale" or "auto" as in `KernelSVM`.
        coef0: Its constant, read like a cell.

    Returns:
        The optimum, which prints as a worked solution.

    Raises:
        DataError: The input is not usable, or is past those limits.
        NotSeparableError: C is infinite, and no hyperplane separates the classes.
    """
    exercise, cost = Exercise.read(X, y, kernel, degree, gamma, coef0), read_cost(C)
    search = ActiveSet(exercise.products, exercise.labels, cost)
    try:
        low, high = search.optimise()
    except EndlessRiseError as rise:
        raise exercise.not_separable(rise.direction) from None
    return exercise.result(Knot(cost, search.beta, low, high))
