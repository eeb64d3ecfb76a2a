"""What scikit-learn's own SVMs have and do, in the estimators from formulas; and the models that need a cone."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.feature_selection import RFE
from sklearn.svm import SVR, NuSVR, OneClassSVM

from derivations import Problem
from derivations.svm import variants
from svmnum import DataError, FormulaClassifier, FormulaOutlierDetector, FormulaRegressor, SvmError
from svmnum.numeric import progress

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(60, 3)), RNG.normal(size=(200, 3))
TARGETS = X[:, 1] + 0.3 * RNG.normal(size=60)
GRADES = np.digitize(TARGETS, [-0.5, 0.6])
F, BY_CLASS, BALL = "dot(w, x[i]) + b", "dot(w[k], x[i])", "R - norm(x[i] - a)**2"
ONE_CLASS = FormulaOutlierDetector(variants["one_class"], "dot(w, x[i]) - rho", {"nu": 0.25}, "rbf")
CONES = json.loads((Path(__file__).parents[2] / "cases" / "cones.json").read_text(encoding="utf-8"))


def test_the_one_class_svm_and_svdd_predict_as_libsvm():
    peer, model = OneClassSVM(nu=0.25, tol=1e-10).fit(X), clone(ONE_CLASS).fit(X)
    ball = FormulaOutlierDetector(variants["svdd"], BALL, {"C": 1 / 15}, "rbf").fit(X)
    assert model.predict(NEW).tolist() == ball.predict(NEW).tolist() == peer.predict(NEW).tolist()
    assert 15 * model.score_samples(NEW) == pytest.approx(peer.score_samples(NEW), abs=1e-5)
    assert model.support_.tolist() == peer.support_.tolist() and ball.solver_ == "tuned solver"
    assert (model.predict(X) < 0).sum() <= 15 <= model.n_support_[0]


def test_no_row_is_outside_the_least_ball():
    wide = RNG.normal(size=(12, 40))
    assert FormulaOutlierDetector(variants["svdd"], BALL, {"C": 1}, "rbf").fit_predict(wide).min() == 1


@pytest.mark.parametrize(("kernel", "weights"), [("linear", "coef_"), ("rbf", "dual_coef_")])
def test_the_attributes_are_libsvms(kernel, weights):
    model = FormulaRegressor(variants["nu_svr"], F, {"C": 60, "nu": 0.41}, kernel).fit(X, TARGETS)
    peer = NuSVR(nu=0.41, kernel=kernel, tol=1e-10).fit(X, TARGETS)
    for name in (weights, "intercept_", "support_", "support_vectors_", "n_support_"):
        assert getattr(model, name) == pytest.approx(getattr(peer, name), abs=1e-4)
    assert model.n_iter_ >= 1


def test_a_tube_that_holds_all_rows_has_no_support():
    model = FormulaRegressor(variants["svr"], F, {"C": 1, "epsilon": 9}, "rbf").fit(X, TARGETS)
    assert model.n_support_.tolist() == [0]
    assert model.predict(NEW) == pytest.approx(SVR(epsilon=9).fit(X, TARGETS).predict(NEW))


def test_features_are_eliminated_by_the_weights():
    model = FormulaClassifier(variants["l1_svm"], F, {"C": 1})
    assert RFE(model, n_features_to_select=1).fit(X, GRADES).support_.tolist() == [False, True, False]


@pytest.mark.parametrize(
    "model",
    [
        FormulaClassifier(variants["nu_svm"], F, {"nu": 0.55}, "rbf"),
        FormulaRegressor(variants["ranking"], "dot(w, x[i])", {"C": 0.1}),
        FormulaClassifier(variants["logistic"], F, {"C": 1}),
    ],
    ids=["n in the formula", "pairs of rows", "smooth"],
)
def test_a_weight_counts_a_row_so_often(model):
    repeats = np.arange(len(X)) % 3
    weighted, repeated = (
        clone(model).fit(X, GRADES, sample_weight=repeats),
        clone(model).fit(X.repeat(repeats, axis=0), GRADES.repeat(repeats)),
    )
    assert weighted.objective_ == pytest.approx(repeated.objective_, rel=1e-8)
    assert weighted.predict(NEW) == pytest.approx(repeated.predict(NEW))


def test_intercepts_by_class_do_not_drift_together():
    model = FormulaClassifier(variants["weston_watkins"], BY_CLASS + " + b[k]", {"C": 0.001}, "rbf")
    assert model.fit([[1], [4], [9]], [0, 1, 2]).predict([[1], [4], [9]]).tolist() == [0, 1, 2]
    flowers = load_iris(return_X_y=True)
    assert model.set_params(values__C=0.01).fit(*flowers).score(*flowers) == pytest.approx(14 / 15)


def test_tiny_differences_of_large_targets_are_fitted():
    rows, steps = np.arange(6.0)[:, None], np.array([0, 1, 4, 2, 5, 3])
    model = FormulaRegressor(variants["svr"], F, {"C": 1e-4, "epsilon": 1e-6}, "rbf").fit(rows, 1e4 + 1e-5 * steps)
    expected = SVR(C=10, epsilon=0.1, tol=1e-9).fit(rows, steps).predict(rows)
    assert 1e5 * (model.predict(rows) - 1e4) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("kernel", ["linear", "poly"])
def test_a_nu_that_is_too_small_is_named(kernel):
    with pytest.raises(SvmError, match="too small"):
        FormulaClassifier(variants["nu_svm"], F, {"nu": 0.1}, kernel).fit(NEW, np.arange(200) % 2)


def test_a_dual_too_large_for_memory_is_refused_before_it_is_filled(monkeypatch):
    monkeypatch.setattr("svmnum.fitting.general.solving.assemble", None)
    model = FormulaClassifier(variants["crammer_singer"], BY_CLASS, {"C": 1}, "rbf")
    with pytest.raises(DataError, match="250,000 multipliers"):
        model.fit(RNG.normal(size=(1000, 2)), np.arange(1000) % 250)


def test_a_long_fit_says_why_it_takes_the_general_solver(monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    monkeypatch.setattr("sys.stderr", terminal := type("Terminal", (io.StringIO,), {"isatty": lambda _: True})())
    monkeypatch.setenv("COLUMNS", "200")
    model = FormulaClassifier(variants["crammer_singer"], BY_CLASS, {"C": 1}).fit(X, GRADES)
    assert model.solver_ == "general solver, because it has several vectors of weights"
    assert model.solver_ in terminal.getvalue()


@pytest.mark.parametrize("case", [case for case in CONES if "optimum" in case], ids=lambda case: case["name"])
def test_problems_with_cones_reach_their_optimum_with_and_without_a_kernel(case):
    problem, values = Problem(**case["problem"]), dict(case["values"])
    y = values.pop("c", case.get("y"))
    if y is None:
        model = FormulaOutlierDetector(problem, BALL, values)
    else:
        kind = FormulaRegressor if problem.targets else FormulaClassifier
        model = kind(problem, F if "b" in problem.variables else BY_CLASS, values, gamma=1, degree=1)
    for kernel in ["linear"] if "lambda" in values else ["linear", "poly"]:
        model.set_params(kernel=kernel, gamma=1, degree=1).fit(case["X"], y)
        assert model.objective_ == pytest.approx(case["optimum"], rel=3e-8)


def test_a_cone_that_leaves_no_margin_does_not_predict_from_rounding():
    widest = Problem(**next(case["problem"] for case in CONES if case["name"] == "margin-in-a-ball"))
    with pytest.raises(SvmError, match="the model 0"):
        FormulaClassifier(widest, F, {"C": 1}).fit(NEW, np.arange(200) % 2)
