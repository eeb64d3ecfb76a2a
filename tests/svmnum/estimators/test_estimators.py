import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris, make_classification
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import svmnum
from derivations import Loss
from svmnum import DataError, KernelSVM, LinearSVM, NotSeparableError

X, y = make_classification(80, 5, flip_y=0.1, weights=[0.7], random_state=0)
XOR = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]]), ["same", "same", "other", "other"]
BOTH = pytest.mark.parametrize("estimator", [LinearSVM, KernelSVM])


@pytest.mark.filterwarnings("ignore:one class against the rest")
@parametrize_with_checks(
    [
        LinearSVM(multi_class="ovr"),
        LinearSVM(loss="log"),
        KernelSVM(),
        KernelSVM(kernel="precomputed"),
    ]
)
def test_scikit_learn_check(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:one class against the rest", "ignore:the duality gap")  # its kernels reach 1e12
@parametrize_with_checks([KernelSVM(kernel="poly")])
def test_scikit_learn_check_of_the_polynomial_kernel(estimator, check):
    check(estimator)


@pytest.mark.parametrize("loss", ["hinge", "log", Loss("max(0, 2 - m)**2")], ids=["hinge", "log", "formula"])
def test_linear_is_fit_with_the_usual_attributes(loss):
    model = pickle.loads(pickle.dumps(LinearSVM(C=2, loss=loss).fit(X, y)))
    result = svmnum.fit(X, y, C=2, loss=loss)
    assert model.coef_ == pytest.approx(result.theta[None])
    assert model.intercept_ == pytest.approx([result.theta0])
    assert model.support_.tolist() == sorted(result.support, key=y.__getitem__)
    assert model.dual_coef_ @ X[model.support_] == pytest.approx(model.coef_)
    assert model.gap_ <= 1e-8


@pytest.mark.parametrize(
    "settings",
    [
        {"kernel": "linear"},
        {"kernel": "rbf"},
        {"kernel": "rbf", "gamma": "auto", "class_weight": "balanced"},
        {"kernel": "poly", "degree": 2, "coef0": 1.0, "gamma": 0.3, "class_weight": {0: 3}},
        {"kernel": rbf_kernel},
    ],
    ids=["linear", "rbf", "balanced", "poly", "callable"],
)
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_kernels_mean_what_they_mean_in_svc(settings, form):
    ours, theirs = KernelSVM(**settings).fit(form(X), y), SVC(tol=1e-9, **settings).fit(X, y)
    assert ours.decision_function(X + 0.1) == pytest.approx(theirs.decision_function(X + 0.1), abs=1e-4)
    assert ours.gap_ <= 1e-8
    assert hasattr(ours, "coef_") == (settings["kernel"] == "linear")


def test_a_precomputed_kernel_is_split_by_cross_validation():
    given = cross_val_score(KernelSVM(kernel="precomputed"), rbf_kernel(X, gamma=0.2), y, cv=3)
    assert given.tolist() == cross_val_score(KernelSVM(gamma=0.2), X, y, cv=3).tolist()


@pytest.mark.parametrize("name", ["chi2", "laplacian", "cosine"])
def test_other_kernel_names_work_on_a_data_frame(name):
    K = pairwise_kernels(abs(X), metric=name, filter_params=True, gamma=0.5)
    named = KernelSVM(kernel=name, gamma=0.5).fit(pd.DataFrame(abs(X)), y)
    given = KernelSVM(kernel="precomputed").fit(K, y)
    assert named.decision_function(pd.DataFrame(abs(X))) == pytest.approx(given.decision_function(K), abs=1e-6)


def test_rbf_does_not_mind_a_far_origin():
    near, far = KernelSVM(gamma=0.2).fit(X, y), KernelSVM(gamma=0.2).fit(X + 1e8, y)
    assert far.decision_function(X + 1e8) == pytest.approx(near.decision_function(X), abs=1e-5)


@BOTH
def test_more_classes_go_one_against_the_rest(estimator):
    flowers, kinds = load_iris(return_X_y=True)
    model = estimator(multi_class="ovr").fit(flowers, np.array(["c", "a", "b"])[kinds])
    apart = OneVsRestClassifier(estimator()).fit(flowers, np.array(["c", "a", "b"])[kinds])
    assert model.decision_function(flowers) == pytest.approx(apart.decision_function(flowers))
    assert model.predict(flowers).tolist() == apart.predict(flowers).tolist()
    assert model.dual_coef_.shape == (3, len(model.support_))


@BOTH
@pytest.mark.parametrize("class_weight", ["balanced", {0: 0.5, 1: 2}])
def test_weights_count_rows(estimator, class_weight):
    repeats = np.arange(len(y)) % 3
    weighted = estimator(class_weight=class_weight).fit(X, y, sample_weight=repeats)
    repeated = estimator(class_weight=class_weight).fit(X.repeat(repeats, axis=0), y.repeat(repeats))
    assert weighted.decision_function(X) == pytest.approx(repeated.decision_function(X), abs=1e-6)
    assert repeats[weighted.support_].all()


@BOTH
def test_a_class_without_weight_is_absent(estimator):
    labels = np.where(np.arange(len(y)) < 10, 2, y)
    model, without = estimator().fit(X, labels, sample_weight=labels != 2), estimator().fit(X[10:], y[10:])
    assert model.classes_.tolist() == [0, 1]
    assert model.decision_function(X) == pytest.approx(without.decision_function(X), abs=1e-6)


def test_hard_margins():
    model = KernelSVM(C=math.inf, kernel="poly", degree=2, gamma=1, coef0=1).fit(*XOR)
    assert model.decision_function([[2, 3]]) == pytest.approx([6])
    assert model.dual_coef_[0] == pytest.approx([-1 / 8, -1 / 8, 1 / 8, 1 / 8])
    line = LinearSVM(C=math.inf).fit([[0], [4]], [0, 1])
    assert line.coef_[0] == pytest.approx([0.5])
    with pytest.raises(NotSeparableError, match="no hyperplane separates"):
        line.fit(*XOR)
    with pytest.raises(NotFittedError):
        line.predict(XOR[0])


@BOTH
def test_grid_search_over_a_pipeline(estimator):
    name = estimator.__name__.lower()
    search = GridSearchCV(make_pipeline(StandardScaler(), estimator()), {f"{name}__C": [1e-4, 1]}, cv=3).fit(X, y)
    assert search.best_params_ == {f"{name}__C": 1}
    assert pickle.loads(pickle.dumps(search)).predict(X).tolist() == search.predict(X).tolist()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LinearSVM(C=0), "C must be a positive"),
        (LinearSVM(loss="hinj"), "loss must be one of"),
        (LinearSVM(class_weight="even"), "class_weight must be"),
        (LinearSVM(class_weight={"1": 2}), "class_weight names"),
        (LinearSVM(class_weight={1: -2}), "not be negative"),
        (LinearSVM(class_weight={1: 0}), "one class"),
        (KernelSVM(kernel="gauss"), "kernel must be"),
        (KernelSVM(kernel="sigmoid"), "positive semidefinite"),
        (KernelSVM(kernel="precomputed"), "square"),
        (KernelSVM(kernel=lambda A, B: 1.0), "must give a matrix"),
        (KernelSVM(gamma="big"), "gamma must be"),
        (KernelSVM(gamma=-1), "gamma must be"),
        (KernelSVM(degree=1.5), "degree must be"),
    ],
)
def test_bad_settings_are_named(model, message):
    with pytest.raises(DataError, match=message):
        model.fit(X, y)


@pytest.mark.parametrize("trained", [np.array, sparse.csr_array, sparse.coo_array])
@pytest.mark.parametrize("asked", [np.array, sparse.csr_array])
def test_an_offset_changes_no_rbf_model(trained, asked):
    X, y = np.array([[1.0], [2], [3], [4], [6], [9]]), [0, 0, 1, 0, 1, 1]
    expected = svmnum.KernelSVM().fit(X, y).decision_function(X)
    assert svmnum.KernelSVM().fit(trained(X + 1e8), y).decision_function(asked(X + 1e8)) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["LinearSVM", "KernelSVM"])
def test_masked_cells_and_rounded_integers_do_not_pass_silently(name):
    model, X, y = getattr(svmnum, name)(), np.arange(4)[:, None], np.array([0, 0, 1, 1])
    with pytest.warns(svmnum.AccuracyWarning, match="integers above"):
        model.fit(1000 * X + 2**53 + 1, y)
    for call in (model.predict, lambda X: model.fit(X, y)):
        with pytest.raises(svmnum.DataError, match="X has masked cells"):
            call(np.ma.masked_equal(X, 2))
    with pytest.raises(svmnum.DataError, match="y has masked cells"):
        model.fit(X, np.ma.array(y, mask=[1, 0, 0, 0]))
