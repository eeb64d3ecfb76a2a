"""solve, fit_kernel and audit where float64 is at its limits. The right values come from fit_exact or by hand."""

import json
import math
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

import svmnum
from derivations import Problem, dual
from derivations.svm import hard_margin_qp, soft_margin_qp, variants
from derivations.svm.kernels import kernelised
from svmnum.numeric import memory
from svmnum.solvers.general.solution import NoOptimumError

LINE, LABELS = np.array([[1.0], [2], [3], [4], [6], [9]]), np.array([-1, -1, 1, -1, 1, 1])
SOFT_DUAL, HARD_DUAL = dual(soft_margin_qp).problem, dual(hard_margin_qp).problem
CASES = json.loads((Path(__file__).parents[2] / "cases" / "hard-inputs.json").read_text())


def solve(problem, *data, **values):
    return svmnum.solve(svmnum.assemble(problem, *data, **values))


def clouds(n, noise, seed=0):
    rng = np.random.default_rng(seed)
    X = np.round(128 * rng.normal(size=(n, 3))) / 128
    return X, np.sign(X[:, 0] + 0.301 + noise * rng.normal(size=n))


def hairline(width, copies=1):
    """The first row is `width` from the segment between the next two, along a normal of length √5."""
    X = np.array([[-width, 1], [0, -2], [0, 4], [3, 1], [-2, 5], [-4, -3]]) @ np.array([[1, 2], [2, 5]])
    return np.tile(X, (copies, 1)), np.tile([-1, 1, 1, 1, -1, -1], copies)


@pytest.mark.parametrize("n", [24, 100])
def test_an_optimum_far_below_the_start_is_not_taken_for_zero(n):
    X, y = clouds(n, noise=0)
    expected = float(svmnum.fit_exact(X, y, math.inf).objective) / 1e12
    assert solve(SOFT_DUAL, X * 1e6, y, C=1e12).objective == pytest.approx(expected, rel=1e-8, abs=0)


@pytest.mark.parametrize("n", [24, 100])
@pytest.mark.parametrize("problem", [soft_margin_qp, SOFT_DUAL], ids=["primal", "dual"])
def test_one_huge_row(problem, n):
    X, y = clouds(n, noise=1, seed=1)
    X[0] *= 1e7
    assert solve(problem, X, y, C=1).objective == pytest.approx(float(svmnum.fit_exact(X, y, 1).objective), rel=1e-8)


@pytest.mark.filterwarnings("ignore::svmnum.AccuracyWarning")
@pytest.mark.parametrize("problem", [hard_margin_qp, HARD_DUAL], ids=["primal", "dual"])
@pytest.mark.parametrize(("power", "copies", "gap"), [(12, 1, 1e-8), (12, 20, 1e-8), (22, 20, 1e-7), (28, 1, 1e-5)])
def test_a_hairline_is_solved_within_its_gap(problem, power, copies, gap):
    X, y = hairline(2.0**-power, copies)
    exact = svmnum.fit_exact([[Fraction(v) for v in row] for row in X[:6]], y[:6], math.inf)
    result = solve(problem, X, y)
    assert abs(result.objective / float(exact.objective) - 1) <= max(result.gap, 1e-12) <= gap


@pytest.mark.filterwarnings("ignore::svmnum.AccuracyWarning")  # the last digit of θ moves a margin by 1e-4
def test_the_finest_hairline():
    result = solve(hard_margin_qp, *hairline(2.0**-36))
    assert abs(result.objective / (58 * 4.0**36) - 1) <= min(max(result.gap, 1e-12), 1e-8)


def test_a_residual_does_not_hide_among_terms_that_cancel():
    for seed in range(6):
        X, y = clouds(100, noise=1, seed=seed)
        expected = float(svmnum.fit_exact(X[:, :1], y, 1).objective)
        assert solve(SOFT_DUAL, X[:, :1] + 2**17, y, C=1).objective == pytest.approx(expected, rel=2e-8)


def test_an_optimum_of_zero():
    X, _ = clouds(150, noise=0)
    solution = solve(variants["svr"], X, X[:, 0], C=1, epsilon=10)
    assert solution.objective == 0 and not solution["w"].any() and np.abs(X[:, 0] - solution["b"]).max() <= 10


@pytest.mark.parametrize("C", [1, 1e3, 1e7])
def test_a_theta_that_vanishes_with_the_optimum_brings_no_warning(C):
    no_margin = Problem(
        minimize="norm(w)**2 / 2 - rho / 10 + C * sum(s[i]) / n",
        over="w, b, s, rho",
        subject_to=["y[i] * (dot(w, x[i]) + b) >= rho - s[i]", "s[i] >= 0", "rho >= 0"],
        given="C > 0",
    )
    X = np.random.default_rng(0).normal(size=(8, 2))
    assert solve(no_margin, X, [1, -1] * 4, C=C)["w"] == pytest.approx(0, abs=1e-20)


def test_a_primal_that_the_duals_rounding_spoils_comes_with_a_warning():
    with pytest.warns(svmnum.AccuracyWarning, match="may put scores off"):
        solve(dual(soft_margin_qp), *clouds(24, noise=1), C=1e13)


@pytest.mark.parametrize("problem", [soft_margin_qp, SOFT_DUAL], ids=["primal", "dual"])
@pytest.mark.parametrize("C", [0.01, 1, 100])
def test_ordinary_input_needs_no_extra_precision(problem, C, monkeypatch):
    monkeypatch.delattr("svmnum.numeric.accurate.product")
    assert solve(problem, *clouds(300, noise=1), C=C).gap < 1e-8


@pytest.mark.parametrize("data", [hairline(0), hairline(0, 20), clouds(600, noise=1)], ids=["touch", "many", "overlap"])
@pytest.mark.parametrize("offset", [0, 1024])
def test_a_proof_of_no_separation_holds_to_rounding(data, offset):
    X, y = data[0] + offset, data[1]
    for run in (lambda: solve(hard_margin_qp, X, y), lambda: solve(kernelised(hard_margin_qp), X, y)):
        with pytest.raises(svmnum.NotSeparableError) as caught:
            run()
        weights = caught.value.weights
        assert (np.abs((weights * y) @ X) <= 1e-14 * (weights @ np.abs(X))).all()
    with pytest.raises(svmnum.NotSeparableError):
        svmnum.fit_kernel(X @ X.T, y, math.inf)
    with pytest.raises(NoOptimumError, match="unbounded"):
        solve(HARD_DUAL, X, y)


@pytest.mark.filterwarnings("ignore::svmnum.AccuracyWarning")
def test_the_kernelised_primal_of_unscaled_separable_data_is_not_infeasible():
    X, y = (part[::3] for part in load_breast_cancer(return_X_y=True))
    result = solve(kernelised(hard_margin_qp), X, y)
    assert result.objective == pytest.approx(svmnum.fit(X, y, math.inf).objective, rel=max(result.gap, 1e-6))


@pytest.mark.parametrize("scale", [1e-4, 1e-6, 1e-12])
def test_theta_is_right_where_the_objective_is_flat(scale):
    X, y = LINE * scale, np.array([-1, -1, -1, -1, 1, 1])
    found = [solve(soft_margin_qp, X, y, C=1)["theta"], solve(SOFT_DUAL, X, y, C=1)["alpha"] * y @ X]
    found.append(svmnum.fit_kernel(X @ X.T, y).beta @ X)
    assert np.ravel(found) == pytest.approx(8 * scale, rel=1e-6, abs=0)


@pytest.mark.parametrize("copies", [1, 8])
def test_theta_is_right_at_a_tiny_C(copies):
    case = next(case for case in CASES if case["name"] == "tiny_C")
    X, y, C = np.tile(case["X"], (copies, 1)), np.tile(case["y"], copies), case["C"] / copies
    for theta in (solve(soft_margin_qp, X, y, C=C)["theta"], svmnum.fit_kernel(X @ X.T, y, C).beta @ X):
        assert theta == pytest.approx(case["expect"]["theta"], rel=1e-6, abs=0)


@pytest.mark.parametrize(("n", "seed"), [(15, 0), (15, 1), (15, 2), (15, 3), (100, 0)])
def test_a_problem_flat_beyond_float64_gets_its_theta(n, seed):
    X, y = clouds(n, noise=1, seed=seed)
    expected = np.array(svmnum.fit_exact(X, y, Fraction(1, 10**20)).theta, dtype=float)
    assert solve(soft_margin_qp, X, y, C=1e-20)["theta"] == pytest.approx(expected, rel=1e-6, abs=0)


def test_a_huge_C_does_not_flatten_the_kernel_fit():
    X, y = np.array([[-2.0], [-2], [0], [0], [2], [2], [2], [2]]), [-1, -1, 1, -1, 1, 1, 1, -1]
    exact, found = svmnum.fit_exact(X, y, 10**12), svmnum.fit_kernel(X @ X.T, y, 1e12)
    assert [*found.beta @ X, found.theta0] == pytest.approx([float(exact.theta[0]), float(exact.theta0)], abs=1e-3)


def audit_dual(X, P):
    G, h = np.vstack([-np.eye(6), np.eye(6)]), np.repeat([0, 1], 6)
    qp = svmnum.assemble(SOFT_DUAL, X, LABELS, C=1)
    return svmnum.audit(qp, np.outer(LABELS, LABELS) * P, -np.ones(6), G, h, LABELS, 0)


@pytest.mark.parametrize("large", [LINE * 1e5, LINE + 1e6])
def test_a_large_feature_hides_no_slip_in_P(large):
    X = np.c_[large, LABELS]
    with warnings.catch_warnings(action="error"):
        assert audit_dual(X, X @ X.T)
    assert not audit_dual(X, large @ large.T)
    assert "ridge" in audit_dual(X, X @ X.T + np.eye(6)).findings[0]


@pytest.mark.parametrize("large", [LINE * 1e9, LINE + 1.7e9])
def test_a_match_that_rounding_could_fake_comes_with_a_warning(large):
    X = np.c_[large, LABELS]
    with pytest.warns(svmnum.AccuracyWarning, match="ridge or a feature left out"):
        audit_dual(X, X @ X.T + np.eye(6))


@pytest.mark.parametrize(
    ("X", "theirs", "intercept"), [(LINE + 1.7e9, LINE + 1.7e9 + np.eye(6, 1), 1), (LINE * 1e17, LINE * 1e17, 0)]
)
def test_a_large_feature_hides_no_slip_in_G(X, theirs, intercept):
    qp, rest = svmnum.assemble(hard_margin_qp, X, LABELS), (np.diag([1, 0]), np.zeros(2))
    assert svmnum.audit(qp, *rest, -LABELS[:, None] * np.c_[X, np.ones(6)], -np.ones(6))
    assert not svmnum.audit(qp, *rest, -LABELS[:, None] * np.c_[theirs, np.full(6, intercept)], -np.ones(6))


def test_saving_a_dual_is_refused_by_what_saving_takes(tmp_path, monkeypatch):
    qp = svmnum.assemble(SOFT_DUAL, *clouds(300, noise=1), C=1)
    monkeypatch.setattr(memory, "capacity", lambda: 40 * 300**2)
    assert qp.P.shape == (300, 300)
    with pytest.raises(svmnum.DataError, match="of memory"):
        qp.save(tmp_path / "qp.npz")
    assert not list(tmp_path.iterdir())
