import json
import math
from decimal import Decimal
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy

import svmnum
from svmnum.fitting.exact.fit import require_kkt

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
    assert {"row y m slack α role", "0 +1 -2 3 10 misclassified", "5 +1 4 0 0 outside the margin"} < set(lines)
    assert sum(line.endswith("on the margin") for line in lines) == 4
    assert str(svmnum.fit_exact([[-1], [1]], [-1, 1], 0.25)).count("1/2    1/2  1/4  inside the margin") == 2


def test_theta_zero_has_an_infinite_margin():
    r = svmnum.fit_exact([[1], [1]], [0, 1])
    assert (r.theta, r.margin, r.theta0_interval) == ((0,), sympy.oo, (-1, 1))
    assert "[-1, 1]" in str(r)


@pytest.mark.parametrize(
    ("theta", "theta0", "alpha", "words"),
    [
        (2, 0, ["1/2", "1/2"], "θ = Σ α y x"),
        (1, 0, ["1/4", "3/4"], "Σ α y = 0"),
        (4, 0, [2, 2], "0 ≤ α ≤ C"),
        (2, 0, [1, 1], "where m > 1"),
        (0, 0, [0, 0], "where m < 1"),
    ],
)
def test_the_kkt_check_can_fail(theta, theta0, alpha, words):
    points, labels = np.array([[F(-1)], [F(1)]]), np.array([-1, 1], dtype=object)
    with pytest.raises(svmnum.SvmError, match=words):
        require_kkt(points, labels, F(1), np.array([F(theta)]), F(theta0), np.array([F(a) for a in alpha]))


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
