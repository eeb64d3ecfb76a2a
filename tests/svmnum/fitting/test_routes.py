"""Each route gives the optimum, and no solver's word is taken for it."""

import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import svmnum
from svmnum import AccuracyWarning, DataError, NotSeparableError
from svmnum.numeric import accurate, memory
from svmnum.solvers.box import interior, routes, search


def noisy_labels(X, seed=0, wrong=0.1):
    rng = np.random.default_rng(seed)
    score = X @ rng.normal(size=X.shape[1])
    return np.where((score > np.median(score)) ^ (rng.random(len(score)) < wrong), 1.0, -1.0)


def words(n, p, per_row=12):
    rng = np.random.default_rng(0)
    places = np.arange(n).repeat(per_row), (p * rng.random(n * per_row) ** 2).astype(int)
    return sparse.csr_array((rng.random(n * per_row) / 2, places), shape=(n, p))


def assert_certified(X, y, C, result):
    """Weak duality, worked out afresh."""
    assert result.alpha.min() >= 0 and result.alpha.max() <= C
    assert abs(result.alpha @ y) <= 1e-12 * result.alpha.sum()
    combined, slack = (result.alpha * y) @ X, np.maximum(0, 1 - y * (X @ result.theta + result.theta0))
    assert math.inf > C or not slack.any()
    primal = result.theta @ result.theta / 2 + (C * slack.sum() if math.inf > C else 0)
    assert result.objective == pytest.approx(primal, rel=1e-12)
    assert result.alpha.sum() - combined @ combined / 2 == pytest.approx(primal, rel=1e-8)
    assert np.linalg.norm(combined - result.theta) <= 1e-6 * np.linalg.norm(result.theta)


def gaussian(n, p):
    return np.random.default_rng(1).normal(size=(n, p))


SHAPES = {
    "tall": lambda: gaussian(40_000, 8),
    "skewed and unscaled": lambda: np.exp(gaussian(9000, 12) + gaussian(9000, 1)) * np.logspace(-2, 4, 12),
    "rare features and ties": lambda: sparse.csr_array(gaussian(12_000, 40) > np.linspace(0, 3.6, 40), dtype=float),
    "square": lambda: gaussian(300, 280),
    "wide": lambda: gaussian(60, 3000),
    "wide, of low rank": lambda: gaussian(60, 5) @ gaussian(5, 500),
    "wide and unscaled": lambda: gaussian(40, 200) * np.logspace(-2, 6, 200),
    "sparse, few rows": lambda: words(400, 20_000),
    "sparse, mostly empty columns": lambda: sparse.kron(words(900, 30), np.eye(1, 10_000), format="csr"),
    "sparse and wide": lambda: words(3200, 5000),
}


@pytest.mark.parametrize("C", [0.01, 1, 100])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_reaches_the_gap(shape, C):
    X = SHAPES[shape]()
    y = noisy_labels(X)
    assert_certified(X, y, C, svmnum.fit(X, y, C))


@pytest.mark.parametrize(
    "shape", ["tall", "square", "wide", "wide, of low rank", "sparse, few rows", "sparse and wide"]
)
def test_every_shape_has_a_hard_margin_or_a_proof(shape):
    X = SHAPES[shape]()
    y = noisy_labels(X, wrong=0)
    assert_certified(X, y, math.inf, svmnum.fit(X, y, math.inf))
    X, y = X[np.append(np.arange(len(y)), 7)], np.append(y, -y[7])
    with pytest.raises(NotSeparableError) as refusal:
        svmnum.fit(X, y, math.inf)
    assert refusal.value.weights.sum() == pytest.approx(2)
    assert np.abs((refusal.value.weights * y) @ X).max() < 1e-12


@pytest.mark.parametrize("loss", ["hinge", "huber", "log"])
@pytest.mark.parametrize("shape", ["sparse, few rows", "sparse and wide"])
def test_sparse_and_dense_rows_give_one_model(shape, loss):
    X = SHAPES[shape]()[:700]
    y = noisy_labels(X)
    usual = svmnum.fit(X.toarray(), y, loss=loss)
    assert np.linalg.norm(svmnum.fit(X, y, loss=loss).theta - usual.theta) <= 1e-6 * np.linalg.norm(usual.theta)


@pytest.mark.parametrize("loss", ["hinge", "huber"])
def test_coordinate_ascent_alone_solves_a_one_hot_table(loss, monkeypatch):
    monkeypatch.setattr(search, "iterates", lambda *given: pytest.fail("coordinate ascent stalled"))
    codes = np.random.default_rng(0).integers(80, size=(6000, 16)) + 80 * np.arange(16)
    X = sparse.csr_array((np.ones(codes.size), codes.ravel(), 16 * np.arange(6001)))
    assert svmnum.fit(X, noisy_labels(X), loss=loss).gap <= 1e-8


def peak_memory(X, y):
    svmnum.fit(X[:1000], y[:1000])
    tracemalloc.start()
    try:
        svmnum.fit(X, y)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_sparse_data_is_not_made_dense():
    X = words(4000, 100_000)
    assert peak_memory(X, noisy_labels(X)) < 8 * 4000 * 100_000 / 100


@pytest.mark.parametrize("order", "CF")
def test_tall_data_is_not_copied(order):
    X = np.asarray(gaussian(150_000, 50), order=order)
    assert peak_memory(X, noisy_labels(X)) < X.nbytes / 2


@pytest.mark.parametrize("shape", [(400, 400), (300, 400)])
def test_what_cannot_fit_in_memory_is_refused(shape, monkeypatch):
    monkeypatch.setattr(memory, "capacity", lambda: 4 * 10**6)
    X = gaussian(*shape)
    for loss in ("hinge", "log"):
        with pytest.raises(DataError, match=r"MB of memory.*sparse"):
            svmnum.fit(X, noisy_labels(X), loss=loss)


def test_a_failure_of_the_interior_point_method_is_made_up_for(monkeypatch):
    monkeypatch.setattr(interior, "solve", lambda task: None)
    X = gaussian(2000, 5)
    assert_certified(X, noisy_labels(X), 1, svmnum.fit(X, noisy_labels(X)))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda point, y: point._replace(model=point.model * 1.01),
        lambda point, y: point._replace(multipliers=point.multipliers * 1.5),
        lambda point, y: point._replace(multipliers=point.multipliers * (y > 0)),
        lambda point, y: point._replace(model=point.model * 0.9, multipliers=np.ones_like(point.multipliers)),
    ],
)
def test_a_wrong_answer_from_the_solvers_is_not_called_optimal(spoil, monkeypatch):
    X = gaussian(200, 3)
    y, honest = noisy_labels(X), routes.proposals
    optimum = svmnum.fit(X, y).objective
    monkeypatch.setattr(routes, "proposals", lambda *given: [spoil(next(honest(*given)), y)])
    with pytest.warns(AccuracyWarning):
        result = svmnum.fit(X, y, tol=1e-12)
    assert result.gap + 1e-14 >= (result.objective - optimum) / result.objective
    assert result.alpha.min() >= 0 and result.alpha.max() <= 1 and abs(result.alpha @ y) < 1e-12


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_accurate_products_keep_what_cancels(convert):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 40)) * 10.0 ** rng.integers(-3, 6, (30, 40)) * (rng.random((30, 40)) < rng.random((30, 1)))
    vector = rng.normal(size=40)
    exact = np.vectorize(Fraction, otypes=[object])
    truth = (exact(X) @ exact(vector) - exact(X @ vector)).astype(float)
    assert truth.any()
    assert accurate.product(convert(X), vector, -(X @ vector)) == pytest.approx(truth, rel=1e-10, abs=0)


def test_a_wrong_theta_that_the_gap_cannot_see_is_not_passed_in_silence(monkeypatch):
    X, honest = gaussian(200, 3), routes.proposals

    def spoilt(*given):
        proposal = next(honest(*given))
        yield proposal._replace(model=proposal.model * [1.01, 1, 1, 1], unsettled=True)

    monkeypatch.setattr(routes, "proposals", spoilt)
    with pytest.warns(AccuracyWarning, match="leaves θ loose"):
        assert svmnum.fit(X, noisy_labels(X), 1e-12).gap <= 1e-8
