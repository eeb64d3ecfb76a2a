import math

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

import svmnum
from derivations.svm import soft_margin_qp
from derivations.svm.kernels import kernelised

XOR, XOR_LABELS = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]]), [1, 1, -1, -1]


def rings(n, p=4):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    return X, np.sign(X[:, 0] ** 2 + X[:, 1] - 0.7 + 0.5 * rng.normal(size=n))


def risk(K, y, C, beta, theta0):
    return beta @ K @ beta / 2 + C * np.maximum(0, 1 - y * (K @ beta + theta0)).sum()


def test_xor_with_a_quadratic_kernel():
    r = svmnum.fit_kernel((1 + XOR @ XOR.T) ** 2, XOR_LABELS, math.inf)
    assert (r.objective, r.theta0, r.margin, *r.alpha) == pytest.approx((1 / 4, 0, math.sqrt(2), *[1 / 8] * 4))


@pytest.mark.parametrize("C", [1e-3, 1, 1e3])
@pytest.mark.parametrize("n", [60, 600])
def test_the_certificate_holds_when_recomputed_and_beats_libsvm(n, C):
    X, y = rings(n)
    K = rbf_kernel(X)
    r, peer = svmnum.fit_kernel(K, y, C), SVC(C=C, kernel="precomputed").fit(K, y)
    assert r.objective == pytest.approx(risk(K, y, C, r.beta, r.theta0), rel=1e-10)
    assert r.objective == pytest.approx(r.alpha.sum() - r.beta @ K @ r.beta / 2, rel=1e-8)
    assert r.alpha.min() >= 0 and r.alpha.max() <= C and abs(r.alpha @ y) < 1e-12 * r.alpha.sum()
    assert (y * (K @ r.beta + r.theta0))[r.support].max() < 1 + 1e-6
    theirs = np.zeros(n)
    theirs[peer.support_] = peer.dual_coef_[0]
    assert r.objective <= risk(K, y, C, theirs, peer.intercept_[0]) < 1.05 * r.objective


def test_it_is_the_optimum_of_the_kernelised_primal():
    X, y = rings(40)
    qp = svmnum.assemble(kernelised(soft_margin_qp), gram=rbf_kernel(X), y=y, C=2)
    assert svmnum.fit_kernel(rbf_kernel(X), y, 2).objective == pytest.approx(svmnum.solve(qp).objective, rel=1e-8)


@pytest.mark.parametrize("C", [1e-4, 1, 100, math.inf])
def test_a_linear_kernel_gives_the_linear_optimum(C):
    X, y = rings(400)
    y = np.sign(X[:, 1] - 0.3) if math.inf == C else y
    r, linear = svmnum.fit_kernel(X @ X.T, y, C), svmnum.fit(X, y, C)
    assert r.objective == pytest.approx(linear.objective, rel=2e-8)
    assert [*(r.beta @ X), r.theta0] == pytest.approx([*linear.theta, linear.theta0], rel=1e-5, abs=1e-8)


def test_without_a_free_row_the_intercept_is_an_interval():
    X = np.array([[1.0], [2], [3], [4], [6], [9]])
    r = svmnum.fit_kernel(X @ X.T, list("aababb"), 0.01)
    assert (*r.theta0_interval, r.theta0) == pytest.approx((-1.11, 0.01, -0.55))
    assert r.classes == ("a", "b")


def test_a_weight_is_a_repeated_or_a_dropped_row():
    X, y = rings(50)
    weights = np.arange(50) % 3
    rows, K = np.repeat(np.arange(50), weights), rbf_kernel(X)
    r, repeated = svmnum.fit_kernel(K, y, sample_weight=weights), svmnum.fit_kernel(K[np.ix_(rows, rows)], y[rows])
    assert K @ r.beta + r.theta0 == pytest.approx(K[:, rows] @ repeated.beta + repeated.theta0, abs=1e-7)
    assert r.support.tolist() == np.flatnonzero(r.beta).tolist() and weights[r.support].all()


def touching():
    return np.array([[0.0, 0], [4, 2], [1, 5], [2, 1], [3, -2], [6, 0]]), np.array([1, 1, 1, -1, -1, -1])


@pytest.mark.parametrize(
    "data", [touching, lambda: rings(30), lambda: rings(400), lambda: (0 * XOR, np.array(XOR_LABELS))]
)
def test_classes_that_are_not_separable_come_with_the_proof(data):
    X, y = data()
    with pytest.raises(svmnum.NotSeparableError) as caught:
        svmnum.fit_kernel(X @ X.T, y, math.inf)
    weights = caught.value.weights
    assert weights.min() >= 0 and (weights[y > 0].sum(), weights[y < 0].sum()) == pytest.approx((1, 1))
    assert (weights * y) @ X == pytest.approx(0, abs=1e-7)


def test_a_kernel_beyond_float64_gets_a_warning_with_the_true_gap():
    X, y = rings(40)
    with pytest.warns(svmnum.AccuracyWarning, match="duality gap"):
        r = svmnum.fit_kernel(X @ X.T, y, 1e14)
    assert r.gap > 1e-8


@pytest.mark.parametrize(
    ("K", "words"),
    [
        ([[1, 0.5], [0, 1]], "not symmetric"),
        ([[1, 1.0001], [1.0001, 1]], "not positive semidefinite"),
        ([[1, 0, 0], [0, 1, 0]], "square"),
        ([[1, 0], [0, np.nan]], "NaN"),
    ],
)
def test_what_is_no_kernel_matrix_is_refused(K, words):
    with pytest.raises(svmnum.DataError, match=words):
        svmnum.fit_kernel(K, [0, 1])


def test_repeated_rows_do_not_spoil_the_exact_zeros():
    X, y = rings(12, 30)
    rows = np.repeat(np.arange(12), 3)
    K = (1 + X @ X.T / 30) ** 3
    r, once = svmnum.fit_kernel(K[np.ix_(rows, rows)], y[rows], 1), svmnum.fit_kernel(K, y, 3)
    assert r.alpha.reshape(12, 3).sum(axis=1) == pytest.approx(once.alpha, rel=1e-10, abs=0)


@pytest.mark.parametrize("C", [1, 1000])
def test_the_matrix_of_rows_far_from_the_origin_is_solved_to_tol(C):
    rng = np.random.default_rng(0)
    points = rng.integers(-64, 64, size=(40, 3)) / 32
    signs, far = np.sign(points[:, 0] + rng.normal(size=40)), points + 1024  # their inner products are exact
    result = svmnum.fit_kernel(far @ far.T, signs, C)
    assert result.objective == pytest.approx(svmnum.fit(points, signs, C).objective, rel=1e-8)


def test_a_model_that_rests_on_a_rounded_matrixs_negative_eigenvalues_comes_with_a_warning():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(40, 3))
    signs, rounded = np.sign(points[:, 0] + rng.normal(size=40)), (points @ points.T).round(3)
    assert svmnum.fit_kernel(rounded, signs).objective == pytest.approx(svmnum.fit(points, signs).objective, rel=1e-3)
    with pytest.warns(svmnum.AccuracyWarning, match="local optimum"):
        spoilt = svmnum.fit_kernel(rounded, signs, 1e4)
    assert spoilt.objective > 1.5 * svmnum.fit(points, signs, 1e4).objective


@pytest.mark.parametrize("rounded", [lambda K: K.round(2), lambda K: (20 * K).round(), lambda K: K.round(2) - 1])
def test_a_matrix_that_rounding_left_indefinite_has_no_certificate_where_that_matters(rounded):
    X, y = rings(120, 2)
    K = rounded(rbf_kernel(X))
    assert svmnum.fit_kernel(K, y, 0.01).gap <= 1e-8
    with pytest.warns(svmnum.AccuracyWarning, match="local optimum"):
        assert svmnum.fit_kernel(K, y, 1e4).gap == math.inf


def test_a_large_constant_does_not_hide_that_a_matrix_is_indefinite():
    X, y = rings(120, 2)
    with pytest.warns(svmnum.AccuracyWarning, match="local optimum"):
        svmnum.fit_kernel(rbf_kernel(X).round(3) + math.pi * 1e6, y, 1e4)


def test_a_constant_that_was_taken_away_does_not_pass_exact_entries_as_rounded():
    with pytest.raises(svmnum.DataError, match="not positive semidefinite"):
        svmnum.fit_kernel([[-3, -2], [-2, -2]], [0, 1])


@pytest.mark.parametrize("C", [1, 100])
def test_a_matrix_that_rounding_left_skewed_is_certified_as_its_rows_predict(C):
    X, y = rings(120, 2)
    K = (rbf_kernel(X) + np.random.default_rng(0).uniform(-4e-7, 4e-7, (120, 120))).round(6)
    r = svmnum.fit_kernel(K, y, C)
    assert r.gap <= 1e-8 and r.objective == pytest.approx(risk(K, y, C, r.beta, r.theta0), rel=1e-12)


@pytest.mark.parametrize("C", [1e-3, 1e-2])
def test_a_nearly_constant_kernel_settles_its_model(C):
    X, y = rings(100)
    r, linear = svmnum.fit_kernel(rbf_kernel(X, gamma=1e-9), y, C), svmnum.fit(X, y, 2e-9 * C)
    assert 2e-9 * r.beta @ X == pytest.approx(linear.theta, abs=1e-5 * np.linalg.norm(linear.theta))


@pytest.mark.parametrize("C", [0.1, 100, math.inf])
@pytest.mark.parametrize(
    "gram",
    [lambda X: (X + 100) @ (X + 100).T - 4e4, lambda X: X @ X.T - (X**2).sum(1) / 2 - (X**2).sum(1)[:, None] / 2],
)
def test_a_matrix_need_only_be_semidefinite_for_coefficients_that_sum_to_zero(gram, C):
    X, y = rings(80)
    y = np.sign(X[:, 1]) if math.inf == C else y
    K, linear = gram(X), svmnum.fit(X, y, C)
    r = svmnum.fit_kernel(K, y, C)
    assert r.objective == pytest.approx(linear.objective, rel=1e-8)
    assert K @ r.beta + r.theta0 == pytest.approx(X @ linear.theta + linear.theta0, abs=1e-6)


def test_classes_that_only_a_matrixs_last_digits_keep_apart_are_not_separable():
    X, y = rings(120, 2)
    with pytest.raises(svmnum.NotSeparableError) as caught:
        svmnum.fit_kernel((X @ X.T).astype(np.float32), y, math.inf)
    assert (caught.value.weights * y) @ X == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("power, C", [(17, math.inf), (20, 1e16), (20, math.inf), (24, math.inf)])
def test_an_exact_matrix_of_classes_a_hair_apart_is_solved(power, C):
    X = np.array([[-(2.0**-power), 1], [0, -2], [0, 4], [3, 1], [-2, 5], [-4, -3]]) @ np.array([[1, 2], [2, 5]])
    result = svmnum.fit_kernel(X @ X.T, [-1, 1, 1, 1, -1, -1], C)
    assert result.objective == pytest.approx(58 * 4.0**power, rel=1e-8)
    assert result.gap <= 1e-8
