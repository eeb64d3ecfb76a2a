import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Lasso
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, NuSVC
from sklearn.utils.estimator_checks import check_estimator

from derivations import NotationError, Problem
from derivations.svm import hard_margin_qp, hinge_risk, soft_margin_qp, variants
from svmnum import (
    AccuracyWarning,
    DataError,
    FormulaClassifier,
    FormulaOutlierDetector,
    FormulaRegressor,
    NotSeparableError,
)
from svmnum.fitting import road
from svmnum.fitting.general import solving
from svmnum.fitting.recognition.posed import Unrecognised
from svmnum.solvers.box import routes

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(60, 3)), RNG.normal(size=(25, 3))
TARGETS = np.sin(X[:, 0]) + X[:, 1] + 0.3 * RNG.normal(size=60)
SIGNS, GRADES = np.where(TARGETS > 0, 1, -1), np.digitize(TARGETS, [-0.5, 0.6])
WORDS = np.array(["low", "middle", "high"])[GRADES]
F, THETA, BY_CLASS = "dot(w, x[i]) + b", "dot(theta, x[i]) + theta0", "dot(w[k], x[i])"
SVR_VALUES = {"C": 2.0, "epsilon": 0.1}
HINGES = f"max(0, 1 - y[i] * ({F}))"
WEIGHTED = Problem(minimize=f"norm(w)**2 / 2 + sum(s[i] * {HINGES})", over="w, b", given="s[i] >= 0")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "model",
    [
        FormulaClassifier(soft_margin_qp, THETA, {"C": 1.0}),
        FormulaClassifier(variants["crammer_singer"], BY_CLASS, {"C": 1.0}),
        FormulaRegressor(variants["svr"], F, SVR_VALUES, "rbf"),
        FormulaClassifier(soft_margin_qp, THETA, {"C": 1.0}, "precomputed"),
        FormulaOutlierDetector(variants["one_class"], "dot(w, x[i]) - rho", {"nu": 0.5}, "rbf"),
    ],
    ids=["pairs", "argmax", "regressor", "precomputed", "outliers"],
)
def test_scikit_learns_checks(model):
    check_estimator(model)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_svr_predicts_as_libsvm(kernel):
    model = FormulaRegressor(variants["svr"], F, SVR_VALUES, kernel).fit(X, TARGETS)
    expected = SVR(kernel=kernel, tol=1e-9, **SVR_VALUES).fit(X, TARGETS)
    np.testing.assert_allclose(model.predict(NEW), expected.predict(NEW), atol=1e-4)
    if kernel != "linear":
        assert model.support_.tolist() == expected.support_.tolist()


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_an_intercept_that_is_not_unique_is_the_middle_of_its_interval(kernel):
    risk = Problem(
        minimize=f"norm(w)**2 / 2 + C * sum(max(0, abs(y[i] - ({F})) - epsilon))",
        over="w, b",
        given="C > 0",
        targets="y",
    )
    values = {"C": 0.01, "epsilon": 0.1}
    peer = SVR(kernel=kernel, tol=1e-9, **values).fit(X, 100 * TARGETS)
    assert (np.abs(peer.dual_coef_) == 0.01).all()
    for problem in (variants["svr"], risk):
        model = FormulaRegressor(problem, F, values, kernel).fit(X, 100 * TARGETS)
        np.testing.assert_allclose(model.predict(NEW), peer.predict(NEW), atol=1e-6)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_many_classes_vote_as_in_libsvm(kernel):
    for model, peer in (
        (FormulaClassifier(hinge_risk, THETA, {"C": 3}, kernel), SVC(C=3, kernel=kernel, tol=1e-9)),
        (FormulaClassifier(variants["nu_svm"], F, {"nu": 0.6}, kernel), NuSVC(nu=0.6, kernel=kernel, tol=1e-9)),
    ):
        assert model.fit(X, WORDS).predict(NEW).tolist() == peer.fit(X, WORDS).predict(NEW).tolist()
        assert len(model.variables_) == len(model.objective_) == 3


@pytest.mark.parametrize("labels", [WORDS, SIGNS], ids=["three", "two"])
def test_a_class_index_predicts_its_argmax(labels):
    model = FormulaClassifier(variants["crammer_singer"], BY_CLASS, {"C": 1}).fit(X, labels)
    peer = LinearSVC(multi_class="crammer_singer", fit_intercept=False, tol=1e-9, max_iter=10**6).fit(X, labels)
    np.testing.assert_allclose(model.decision_function(NEW), peer.decision_function(NEW), atol=1e-5)
    assert model.predict(NEW).tolist() == model.classes_[(NEW @ model.variables_["w"].T).argmax(axis=1)].tolist()


def test_lasso_and_kernel_ridge():
    squares = "sum((y[i] - dot(w, x[i]))**2)"
    lasso = Problem(minimize=f"{squares} / (2*n) + lambda * norm(w, 1)", over="w", given="lambda > 0", targets="y")
    model = FormulaRegressor(lasso, "dot(w, x[i])", {"lambda": 0.1}).fit(X, TARGETS)
    peer = Lasso(0.1, fit_intercept=False, tol=1e-12).fit(X, TARGETS)
    np.testing.assert_allclose(model.variables_["w"], peer.coef_, atol=1e-8)
    ridge = Problem(minimize=f"{squares} + norm(w)**2".replace("y[", "t["), over="w")  # y fills t
    model = FormulaRegressor(ridge, "dot(w, x[i])", kernel="rbf", gamma=0.3).fit(X, TARGETS)
    peer = KernelRidge(kernel="rbf", gamma=0.3).fit(X, TARGETS)
    np.testing.assert_allclose(model.predict(NEW), peer.predict(NEW), atol=1e-7)
    np.testing.assert_allclose(model.variables_["w"], peer.dual_coef_, atol=1e-7)


def test_y_fills_the_grades_of_a_ranking():
    rows, grades = np.array([[0.0], [2.0], [3.0]]), [1, 2, 3]
    for kernel in ("linear", "poly"):
        model = FormulaRegressor(variants["ranking"], "dot(w, x[i])", {"C": 10}, kernel, gamma=1, degree=1)
        np.testing.assert_allclose(model.fit(rows, grades).predict(rows), [0, 2, 3], atol=1e-8)


ROW_SUM = "sum(a[j] * dot(x[j], x[i]), j) + b"
PLAIN_OR_KERNEL = {
    "intercepts by class": (variants["weston_watkins"], BY_CLASS + " + b[k] - sum(b[k], k) / K", {"C": 1}, GRADES),
    "equalities": (variants["least_squares_svm"], F, {"C": 1}, SIGNS),
    "norms": (
        Problem(minimize=f"norm(w)**2 / 2 + sum(max(0, 1 + norm(x[i]) / 9 - y[i] * ({F})))", over="w, b"),
        f"({F}) / norm(w) - shift",
        {"shift": 0.2},
        SIGNS,
    ),
    "no vector": (
        Problem(minimize=f"sum(a[i]**2) + sum(max(0, 1 - y[i] * ({ROW_SUM})))", over="a, b"),
        ROW_SUM,
        {},
        GRADES,
    ),
}


@pytest.mark.parametrize("name", PLAIN_OR_KERNEL)
def test_every_way_to_give_inner_products_gives_one_model(name):
    problem, score, values, y = PLAIN_OR_KERNEL[name]
    expected = FormulaClassifier(problem, score, values).fit(X, y).decision_function(NEW)
    for kernel, train, new in (
        ("linear", sparse.csr_array(X), sparse.csr_array(NEW)),
        ("precomputed", X @ X.T, NEW @ X.T),
        (lambda A, B: A @ B.T, pd.DataFrame(X), pd.DataFrame(NEW)),
    ):
        model = FormulaClassifier(problem, score, values, kernel).fit(train, y)
        np.testing.assert_allclose(model.decision_function(new), expected, atol=1e-6)


def hinge_objective(model, kernel, cost):
    weights = model.variables_["theta"]
    square = weights @ weights if kernel == "linear" else weights @ rbf_kernel(X, gamma=model.gamma_) @ weights
    return square / 2 + cost * np.maximum(0, 1 - SIGNS * model.decision_function(X)).sum()


@pytest.fixture(params=["tuned", "general"])
def move_the_intercept(request, monkeypatch):
    """One of the two solvers does all fits. After a call of this, it misses θ₀ by so much."""
    moves = []

    def refuse(*_):
        raise Unrecognised

    def solve(*arguments, solve=solving.solve):
        solution = solve(*arguments)
        solution.variables["theta0"] += sum(moves)
        return solution

    def proposals(*arguments, proposals=routes.proposals):
        for each in proposals(*arguments):
            yield each._replace(model=np.append(each.model[:-1], each.model[-1] + sum(moves)))

    monkeypatch.setattr(solving, "solve", solve)
    monkeypatch.setattr(routes, "proposals", proposals)
    if request.param == "general":
        monkeypatch.setattr(road, "fit_tuned", refuse)
    return moves.append


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("problem", [soft_margin_qp, hinge_risk], ids=["slacks", "risk"])
def test_the_gap_is_that_of_the_model_that_predicts(problem, kernel, move_the_intercept):
    model = FormulaClassifier(problem, THETA, {"C": 1000}, kernel)
    best = hinge_objective(model.fit(X, SIGNS), kernel, 1000)
    assert model.gap_ < 1e-8 and model.objective_ == pytest.approx(best, rel=1e-9)
    move_the_intercept(1e-5)
    with pytest.warns(AccuracyWarning, match="misses tol"):
        model.fit(X, SIGNS)
    assert model.gap_ == pytest.approx(1 - best / hinge_objective(model, kernel, 1000), rel=0.01)


def test_a_broken_hard_constraint_shows_in_the_gap(move_the_intercept):
    move_the_intercept(1e-3)
    with pytest.warns(AccuracyWarning):
        assert FormulaClassifier(hard_margin_qp, THETA).fit([[0], [1]], [0, 1]).gap_ > 1e-4


def test_a_grid_search_reaches_the_values_and_leaves_the_users_dict_alone():
    values = dict(SVR_VALUES)
    ours = make_pipeline(StandardScaler(), FormulaRegressor(variants["svr"], F, values, "rbf"))
    search = GridSearchCV(ours, {"formularegressor__values__C": [0.01, 3]}, cv=3).fit(X, TARGETS)
    peer = GridSearchCV(make_pipeline(StandardScaler(), SVR(tol=1e-9)), {"svr__C": [0.01, 3]}, cv=3).fit(X, TARGETS)
    np.testing.assert_allclose(search.cv_results_["mean_test_score"], peer.cv_results_["mean_test_score"], atol=1e-5)
    assert ours[-1].set_params(values__C=5).get_params()["values__C"] == 5
    assert values == SVR_VALUES


def test_values_with_one_entry_a_row_follow_their_rows():
    weights = RNG.uniform(0.1, 3, len(X))
    ours = cross_val_predict(FormulaClassifier(WEIGHTED, F), X, WORDS, params={"s": weights}, cv=2)
    peer = cross_val_predict(SVC(kernel="linear", tol=1e-9), X, WORDS, params={"sample_weight": weights}, cv=2)
    assert ours.tolist() == peer.tolist()


def test_a_pickle_predicts_alike_and_holds_no_training_rows():
    rows = np.tile(X, (20, 10))
    model = FormulaClassifier(hinge_risk, THETA, {"C": 1}).fit(rows, np.tile(WORDS, 20))
    stored = pickle.dumps(model)
    assert len(stored) < rows.nbytes / 10
    assert (pickle.loads(stored).decision_function(rows) == model.decision_function(rows)).all()
    assert clone(pickle.loads(stored)).problem == hinge_risk


def with_hinges(objective, **options):
    return Problem(minimize=f"{objective} + sum({HINGES})", over="w, b", **options)


PLAIN = with_hinges("norm(w)**2")
REFUSED = [
    (FormulaClassifier(variants["l1_svm"], F, {"C": 1}, "rbf"), "cannot take a kernel.*coordinates"),
    (FormulaClassifier(with_hinges("0"), F, None, "rbf"), r"takes a cost such as norm\(w\)\*\*2"),
    (FormulaClassifier(with_hinges("norm(w - u)**2", vectors="u"), F, {"u": X[0]}, "rbf"), "u is no combination"),
    (FormulaClassifier(PLAIN, "b - norm(w - x[i], 1)", None, "rbf"), "score cannot take a kernel"),
    (FormulaClassifier(PLAIN, "b"), "one free index for the row"),
    (FormulaClassifier(PLAIN, f"y[i] * ({F})"), r"uses y\[i\], but all that is known"),
    (FormulaClassifier(PLAIN, "norm(x[i])"), "none of the variables"),
    (FormulaClassifier(PLAIN, "dot(w, x[i]) + b0"), "b0, which is neither"),
    (FormulaClassifier(PLAIN, F, {"y": SIGNS}), "comes from fit"),
    (
        FormulaClassifier(with_hinges("sum(b**2 if i < j else 0, i, j)"), F, {"sample_weight": X[:, 0] ** 2}),
        "no weights",
    ),
    (FormulaClassifier(PLAIN, F, {"sample_weight": TARGETS}), "not be negative"),
    (FormulaClassifier(PLAIN, F, kernel="gauss"), "kernel must be"),
    (FormulaClassifier(PLAIN, F, kernel="sigmoid", coef0=-2), "not positive semidefinite"),
    (FormulaClassifier(WEIGHTED, F, {"s": [1, 2]}), "s must"),
    (FormulaClassifier(hinge_risk, THETA), "C .*is missing"),
    (FormulaClassifier(hinge_risk, THETA, {"C": 1, "c": 2}), "no parameter c"),
    (FormulaClassifier(hinge_risk, THETA, {"C": -1}), "assumes C > 0"),
    (FormulaClassifier("hinge", THETA), "must be a derivations.Problem"),
    (FormulaClassifier(variants["one_class"], "dot(w, x[i]) - rho", {"nu": 0.5}), "cannot learn from y"),
    (FormulaClassifier(variants["crammer_singer"], BY_CLASS, {"C": 1, "c": GRADES}), "has none without a value"),
    (FormulaClassifier(variants["crammer_singer"], BY_CLASS, {"C": 1, "K": 4}), "y holds 3 classes"),
    (FormulaClassifier(variants["crammer_singer"], "sum(dot(w[k], x[i]), k)", {"C": 1}), "needs a free class index"),
    (FormulaRegressor(variants["crammer_singer"], BY_CLASS, {"C": 1}), "one number a row"),
    (FormulaRegressor(PLAIN, F), 'targets="y"'),
]


@pytest.mark.parametrize(("model", "words"), REFUSED, ids=[words for _, words in REFUSED])
def test_what_cannot_be_fitted_is_refused_with_the_reason(model, words):
    with pytest.raises(DataError, match=words):
        model.fit(X, GRADES)
    assert not model.__sklearn_is_fitted__()


def test_a_score_means_by_each_name_what_the_problem_does():
    with pytest.raises(NotationError, match="w"):
        FormulaClassifier(variants["crammer_singer"], "dot(w, x[i])", {"C": 1}).fit(X, GRADES)


def test_a_problem_without_an_optimum_names_its_pair():
    with pytest.raises(NotSeparableError, match="class b against class a") as caught:
        FormulaClassifier(hard_margin_qp, THETA).fit([[9], [0], [1], [2]], list("caba"))
    np.testing.assert_allclose(caught.value.weights, [0, 0.5, 1, 0.5], atol=1e-9)
    with pytest.raises(NotSeparableError, match="no hyperplane separates"):
        FormulaClassifier(hard_margin_qp, THETA, kernel="rbf").fit([[0], [0], [1]], [0, 1, 1])


def test_a_constant_may_be_missing_from_a_kernel_only_where_it_changes_nothing():
    K, model = rbf_kernel(X), FormulaRegressor(variants["svr"], F, SVR_VALUES, "precomputed")
    np.testing.assert_allclose(model.fit(K - 5, TARGETS).predict(K - 5), model.fit(K, TARGETS).predict(K), atol=1e-8)
    no_intercept = Problem(minimize="norm(w)**2 + sum(max(0, 1 - y[i] * dot(w, x[i])))", over="w")
    with pytest.raises(DataError, match="not positive semidefinite"):
        FormulaClassifier(no_intercept, "dot(w, x[i])", kernel="precomputed").fit(K - 5, SIGNS)


def test_a_kernel_function_may_take_any_objects():
    def shared_letters(A, B):
        return np.array([[len(set(a) & set(b)) for b in B] for a in A])

    words = ["ab", "ac", "mn", "mo", "xy", "xz"]
    model = FormulaClassifier(soft_margin_qp, THETA, {"C": 10.0}, shared_letters).fit(words, [0, 0, 1, 1, 2, 2])
    assert model.predict(["abc", "xyz", "mno"]).tolist() == [0, 2, 1]
    regressor = FormulaRegressor(variants["svr"], F, SVR_VALUES, shared_letters).fit(words, [0, 0, 1, 1, 2, 2])
    assert regressor.predict(words) == pytest.approx([0.1, 0.1, 1, 1, 1.9, 1.9], abs=0.101)
