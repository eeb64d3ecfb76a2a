"""One against one, probabilities, and the attributes that users of scikit-learn's SVMs expect."""

import math
import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from svmnum import DataError, KernelSVM, LinearSVM, NotSeparableError

X, y = make_blobs([40, 25, 30, 20, 35], 3, cluster_std=4, random_state=0)
ASKED = np.random.default_rng(0).uniform(-15, 15, (2000, 3))
LINE = np.arange(12.0)[:, None], np.repeat(["a", "b", "c", "d"], 3)


@pytest.mark.parametrize(
    ("ours", "settings"),
    [
        (LinearSVM(), {"kernel": "linear"}),
        (KernelSVM(kernel="linear"), {"kernel": "linear"}),
        (KernelSVM(C=5), {"C": 5}),
        (KernelSVM(class_weight="balanced"), {"class_weight": "balanced"}),
        (KernelSVM(kernel="poly", coef0=1), {"kernel": "poly", "coef0": 1}),
    ],
)
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_one_against_one_predicts_as_svc_does(ours, settings, form):
    ours, theirs = clone(ours).fit(form(X), y), SVC(tol=1e-9, **settings).fit(X, y)
    predicted, standing = ours.predict(ASKED), ours.decision_function(ASKED)
    assert predicted.tolist() == theirs.predict(ASKED).tolist() == standing.argmax(axis=1).tolist()
    assert np.sort(standing) == pytest.approx(np.sort(theirs.decision_function(ASKED)), abs=1e-3)
    assert ours.support_.tolist() == theirs.support_.tolist()
    assert ours.n_support_.tolist() == theirs.n_support_.tolist()
    assert ours.class_weight_ == pytest.approx(theirs.class_weight_)
    assert ours.n_iter_.shape == ours.objective_.shape == (10,) and ours.n_iter_.min() >= 1


def test_pairs_of_a_precomputed_kernel():
    given = KernelSVM(kernel="precomputed", multi_class="ovo").fit(rbf_kernel(X, gamma=0.02), y)
    named = KernelSVM(gamma=0.02, multi_class="ovo").fit(X, y)
    assert given.decision_function(rbf_kernel(ASKED, X, 0.02)) == pytest.approx(
        named.decision_function(ASKED), abs=1e-6
    )


@pytest.mark.parametrize("model", [LinearSVM(multi_class="ovr"), KernelSVM(kernel="linear", multi_class="ovr")])
def test_a_class_that_is_never_predicted_brings_a_warning(model):
    with pytest.warns(UserWarning, match="never predicts '[bc]'.*ovo") as caught:
        model.fit(*LINE)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        assert clone(model).set_params(multi_class="ovo").fit(*LINE).score(*LINE) == 1


def test_the_proof_that_a_pair_overlaps_names_the_training_rows():
    with pytest.raises(NotSeparableError, match="class 2 against class 1") as refusal:
        LinearSVM(math.inf, multi_class="ovo").fit([[-9], [0], [1], [2]], [0, 1, 2, 1])
    assert refusal.value.weights == pytest.approx([0, 0.5, 1, 0.5])


def test_an_unknown_strategy_is_refused():
    with pytest.raises(DataError, match="multi_class must be"):
        LinearSVM(multi_class="crammer_singer").fit(X, y)


@pytest.mark.parametrize("labels", [y, y < 2], ids=["five", "two"])
def test_the_log_loss_gives_the_chances_of_logistic_regression(labels):
    theirs = OneVsRestClassifier(LogisticRegression(solver="newton-cholesky", tol=1e-12)).fit(X, labels)
    ours = LinearSVM(loss="log", multi_class="ovr").fit(X, labels)
    assert ours.predict_proba(ASKED) == pytest.approx(theirs.predict_proba(ASKED), abs=1e-7)
    assert ours.predict_proba(1e6 * ASKED).sum(axis=1) == pytest.approx(1)
    assert not hasattr(LinearSVM().fit(X, y < 2), "predict_proba")


@pytest.mark.parametrize("scheme", ["ovo", "ovr"])
@pytest.mark.parametrize("scale", [1, 1e6])
def test_the_likeliest_class_is_predicted(scheme, scale):
    model, asked = LinearSVM(loss="log", multi_class=scheme).fit(X, y), scale * ASKED
    for table in (model.predict_proba(asked), model.predict_log_proba(asked), model.decision_function(asked)):
        assert table.argmax(axis=1).tolist() == model.predict(asked).tolist()


def test_pairs_whose_odds_agree_give_back_the_chances_behind_them():
    model, chances = LinearSVM(loss="log", multi_class="ovo").fit(X, y % 3), np.array([0.2, 0.5, 0.3])
    model.intercept_ = np.log(chances[[1, 2, 2]] / chances[[0, 0, 1]])
    assert model.predict_proba([[0, 0, 0]])[0] == pytest.approx(chances)
