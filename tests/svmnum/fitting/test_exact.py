import json
import math
from decimal import Decimal
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy.optimize import linprog

import svmnum
from svmnum.fitting.exact.kkt import Knot, Standing, require_kkt
from svmnum.fitting.exact.products import WholeProducts

CASES = Path(__file__).parents[2] / "cases"
WORKED = json.loads((CASES / "worked-examples.json").read_text())
HARD = [case for case in json.loads((CASES / "hard-inputs.json").read_text()) if "sample_weight" not in case]


def risk(X, y, C, theta, theta0):
    losses = [max(0, 1 - label * (np.dot(row, theta) + theta0)) for row, label in zip(X, y, strict=True)]
    return np.dot(theta, theta) / 2 + C * sum(losses)


@pytest.mark.parametrize("case", WORKED, ids=lambda case: case["name"])
def test_worked_examples_come_out_exactly(case):
    r = svmnum.fit_exact(case["X"], case["y"], case["C"] or math.inf)
    for ours, name in ((r.theta, "theta"), (r.theta0_interval, "theta0_interval"), (r.m, "margins")):
        assert list(map(str, ours)) == case[name]
    assert (str(r.objective), r.gap) == (case["objective"], 0)
    assert list(map(str, r.alpha)) in case["alpha_vertices"]
    assert r.alpha_is_unique == (len(case["alpha_vertices"]) == 1)
    assert r.margin == 1 / sympy.sqrt(sum(sympy.Rational(entry) ** 2 for entry in case["theta"]))
    assert {type(number) for number in (*r.theta, *r.slack, *r.alpha, r.theta0, r.objective, r.gap)} == {F}


@pytest.mark.parametrize("case", HARD, ids=lambda case: case["name"])
def test_hard_inputs(case):
    arguments = np.array(case["X"], float), case["y"], case["C"] or math.inf
    if error := case["expect"].get("error"):
        with pytest.raises(svmnum.NotSeparableError if error == "not_separable" else svmnum.DataError):
            svmnum.fit_exact(*arguments)
    else:
        assert float(svmnum.fit_exact(*arguments).objective) == pytest.approx(case["expect"]["objective"], 1e-8, 0)


def test_ties_on_a_small_grid_give_the_optimum_and_the_whole_interval():
    rng, hair = np.random.default_rng(0), F(1, 10**9)
    for _ in range(100):
        n, C = rng.integers(2, 14), F(int(rng.integers(1, 30)), 10)
        X, y = rng.integers(-1, 2, (n, rng.integers(1, 4))).tolist(), [1, -1, *rng.choice([-1, 1], n - 2).tolist()]
        r = svmnum.fit_exact(X, y, C)
        (low, high), pull = r.theta0_interval, np.multiply(r.alpha, y) @ np.array(X, dtype=object)
        assert r.objective == sum(r.alpha) - pull @ pull / 2
        assert risk(X, y, C, r.theta, low) == r.objective == risk(X, y, C, r.theta, high)
        assert risk(X, y, C, r.theta, low - hair) > r.objective < risk(X, y, C, r.theta, high + hair)


def test_two_hundred_rows_agree_with_the_numerical_fit():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 5))
    y = X[:, 0] > rng.normal(size=200)
    exact = svmnum.fit_exact(X, y)
    assert np.array(exact.theta, float) == pytest.approx(svmnum.fit(X, y).theta, rel=1e-6)
    assert max(map(len, str(exact).splitlines())) < 120


@pytest.mark.parametrize(
    "X",
    [
        [[0.1], [0.3]],
        np.float32([[0.1], [0.3]]),
        [[F(1, 10)], [Decimal("0.3")]],
        [["1/10"], [sympy.Rational(3, 10)]],
        pd.DataFrame({"a": np.float32([0.1, 0.3]), "b": [0.0, 0.0]}),
    ],
)
def test_numbers_are_read_as_written(X):
    r = svmnum.fit_exact(X, ["no", "yes"], math.inf)
    assert (r.theta[0], r.theta0, r.classes) == (10, -2, ("no", "yes"))
    assert svmnum.fit_exact(X, [0, 1], 0.1).alpha == (F(1, 10), F(1, 10))


def test_hulls_that_only_touch_are_not_separable():
    with pytest.raises(svmnum.NotSeparableError) as caught:
        svmnum.fit_exact([[0, 0], [0.4, 0.8], [0.1, 0.2], [5, 0]], [1, 1, -1, -1], math.inf)
    assert caught.value.weights.tolist() == [0.75, 0.25, 1, 0]


def test_the_worked_solution():
    case = next(case for case in WORKED if case["name"] == "lmu-soft")
    lines = [" ".join(line.split()) for line in str(svmnum.fit_exact(case["X"], case["y"], 10)).splitlines()]
    assert lines[:4] == [
        "θ = (1, 1)",
        "θ₀ = -2",
        "margin = 1/‖θ‖ = sqrt(2)/2 ≈ 0.707107",
        "objective = ‖θ‖²/2 + C Σ slack = 1 + 30 = 31",
    ]
    assert {"i y m slack α α′ role", "1 +1 -2 3 10 10 misclassified", "6 +1 4 0 0 0 outside the margin"} < set(lines)
    assert sum(line.endswith("on the margin") for line in lines) == 4
    assert str(svmnum.fit_exact([[-1], [1]], [-1, 1], 0.25)).count("1/2    1/2  1/4  inside the margin") == 2


def test_theta_zero_has_an_infinite_margin():
    r = svmnum.fit_exact([[1], [1]], [0, 1])
    assert (r.theta, r.margin, r.theta0_interval) == ((0,), sympy.oo, (-1, 1))
    assert "[-1, 1]" in str(r)


def knot(C, alpha, low, high, is_direction=False):
    return Knot(F(C), np.array([-F(alpha[0]), F(alpha[1])]), F(low), F(high), is_direction)


@pytest.mark.parametrize(
    ("knots", "words"),
    [
        ([knot(1, ["1/4", "3/4"], 0, 0)], "Σ α y = 0"),
        ([knot(1, [2, 2], 0, 0)], "0 ≤ α ≤ C"),
        ([knot(1, [1, 1], 0, 0)], "where m > 1"),
        ([knot(1, [0, 0], 0, 0)], "where m < 1"),
        ([knot("1/4", ["1/4", "1/4"], "-1/2", 0)], "no other θ₀"),
        # Both ends are optimal, but the path turns between them, at C = 1/2.
        ([knot("1/4", ["1/4", "1/4"], "-1/2", "1/2"), knot(1, ["1/2", "1/2"], 0, 0)], "where m < 1"),
        ([knot(0, [0, 0], -1, 1), knot(1, [1, 1], 2, -2, is_direction=True)], "where m > 1"),
    ],
)
def test_the_kkt_check_can_fail(knots, words):
    products, labels = WholeProducts.of_points(np.array([[F(-1)], [F(1)]])), np.array([-1, 1], dtype=object)
    with pytest.raises(svmnum.SvmError, match=words):
        require_kkt(labels, *(Standing.of(products, labels, each) for each in knots))


def test_alpha_is_unique_just_if_a_linear_program_cannot_move_it():
    rng, seen = np.random.default_rng(1), set()
    for _ in range(60):
        n, C = rng.integers(2, 8), F(int(rng.integers(1, 9)), 4)
        X, y = rng.integers(-1, 2, (n, 2)), np.array([1, -1, *rng.choice([-1, 1], n - 2)])
        r, aim = svmnum.fit_exact(X, y, C), rng.normal(size=n)
        sums = np.array([y, *X.T * y, np.ones(n)])
        ends = [
            linprog(way * aim, A_eq=sums, b_eq=sums @ np.array(r.alpha, float), bounds=(0, float(C))) for way in (1, -1)
        ]
        assert r.alpha_is_unique == np.allclose(ends[0].x, ends[1].x)
        assert r.other_alpha != r.alpha
        seen.add(r.alpha_is_unique)
    assert seen == {True, False}


SQUARE, XOR = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]), [1, -1, -1, 1]


def test_the_square_has_other_weights():
    r = svmnum.fit_exact(SQUARE, [1, 1, -1, -1], math.inf)
    assert np.add(r.alpha, r.other_alpha).tolist() == [F(1, 2)] * 4
    assert "α is not unique" in str(r) and "are not unique" in r.latex()


def test_xor_by_a_polynomial_kernel_and_by_its_matrix():
    r = svmnum.fit_exact(SQUARE, XOR, math.inf, kernel="poly", degree=2, coef0=1)
    given = svmnum.fit_exact((SQUARE @ SQUARE.T + 1) ** 2 * F(1, 3), XOR, math.inf, kernel="precomputed")
    assert (r.alpha, r.theta0, r.objective, r.alpha_is_unique) == ((F(1, 8),) * 4, 0, F(1, 4), True)
    assert given.alpha == (F(3, 8),) * 4
    assert "f(x)      = x₁x₂" in str(r)
    assert r"$2$ & $(1, -1)$ & $-1$ & $1$ & $\tfrac{1}{8}$ & on the margin" in r.latex()
    assert given.latex().isascii()


def test_a_polynomial_kernel_agrees_with_the_estimator():
    rng = np.random.default_rng(0)
    X, y = rng.integers(-3, 4, (20, 2)), rng.choice([-1, 1], 20)
    r = svmnum.fit_exact(X, y, 2, "poly", gamma="scale", coef0="1/2")
    svm = svmnum.KernelSVM(2, "poly", coef0=0.5).fit(X, y)
    assert np.array(r.m, float) == pytest.approx(y * svm.decision_function(X), abs=1e-5)


@pytest.mark.parametrize(
    ("X", "options", "words"),
    [
        ([[1, 2], [2, 1]], {"kernel": "precomputed"}, "not positive semidefinite"),
        ([[0, 1], [1, 5]], {"kernel": "precomputed"}, "not positive semidefinite"),
        ([[1, 0], [1, 1]], {"kernel": "precomputed"}, "symmetric"),
        ([[1], [1]], {"kernel": "precomputed"}, "square"),
        (np.eye(51), {"kernel": "precomputed"}, "at most 50 rows"),
        ([[0], [1]], {"kernel": "poly", "coef0": -1}, "not positive semidefinite"),
        ([[0], [1]], {"kernel": "poly", "degree": 10**9}, "degree must be"),
        ([[0], [1]], {"kernel": "poly", "gamma": 0}, "gamma must be"),
        ([[0], [10**20]], {"kernel": "poly"}, "60 digits"),
        ([[0], [1]], {"kernel": "rbf"}, "linear, poly or precomputed"),
    ],
)
def test_a_bad_kernel_is_refused(X, options, words):
    with pytest.raises(svmnum.DataError, match=words):
        svmnum.fit_exact(X, [0, 1], **options)


@pytest.mark.parametrize(
    ("X", "C", "words"),
    [
        (np.zeros((10**6, 1)), 1, "limit is 1,000 rows"),
        (np.zeros((2, 21)), 1, "20 features"),
        ([["1e999999999"], [1]], 1, "60 digits"),
        ([[1e-40], [1e40]], 1, "60 digits"),
        ([[1], [math.inf]], 1, r"X\[1, 0\] is inf"),
        ([[1], ["1/0"]], 1, "not a finite real number"),
        ([[1], [1, 2]], 1, "one length"),
        ([[1], [2]], 0, "C must be a positive"),
        ([[1], [2]], math.nan, "C is NaN"),
    ],
)
def test_bad_input_is_refused(X, C, words):
    with pytest.raises(svmnum.DataError, match=words):
        svmnum.fit_exact(X, [0, 1], C)
