import cvxopt
import numpy as np
import pytest
from sklearn import linear_model, svm

import svmnum
from derivations import dual
from svmnum.qp.evaluate import evaluate
from svmnum.solvers.general.kkt import KKT
from tests.examples.variants import VARIANTS

each_variant = pytest.mark.parametrize("name", VARIANTS)
each_risk_form = pytest.mark.parametrize("name", [name for name, variant in VARIANTS.items() if variant.risk])


def sample(n, p=3):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n, p)) + 1
    score = X @ np.linspace(1, -2, p) + 1.2 + rng.normal(size=n)
    arrays = {"x": X, "y": np.sign(score), "t": score + X[:, 0], "c": rng.uniform(0.2, 3, n), "w": np.ones(p)}
    # Where nu * n is whole, the intercept is not unique.
    scalars = {"C": 0.7, "C_plus": 2.0, "C_minus": 0.5, "nu": 0.61, "epsilon": 0.3, "lambda": 0.4, "gamma": 2.0}
    return arrays | scalars | {"share": 0.7, "n": n}


DATA = sample(60)
X, Y, T = DATA["x"], DATA["y"], DATA["t"]


def assembled(problem, data=DATA, **points):
    names = getattr(problem, "primal", problem).parameters
    values = {name: data[name] for name in names if name not in ("x", "y")}
    return svmnum.assemble(problem, **(points or {"X": data["x"]}), y=data["y"], values=values)


def solved(name):
    return svmnum.solve(assembled(VARIANTS[name].problem))


@each_variant
def test_the_dual_is_proved(name):
    assert dual(VARIANTS[name].problem).check().status == "proved"


@each_variant
def test_primal_and_dual_reach_the_same_value_and_the_same_vectors(name):
    derived = dual(VARIANTS[name].problem)
    primal, other = solved(name), svmnum.solve(assembled(derived))
    assert other.objective == pytest.approx(primal.objective, rel=1e-8)
    for vector in derived.recover.keys() & {"theta", "w"}:
        assert other[vector] == pytest.approx(primal[vector], rel=1e-6, abs=1e-8)


@each_variant
def test_the_solution_fits_the_formulas_as_they_were_written(name):
    problem, solution = VARIANTS[name].problem, solved(name)
    values = DATA | solution.variables
    assert evaluate(problem.objective, values) == pytest.approx(solution.objective, rel=1e-10)


@each_variant
def test_plain_cvxopt_agrees(name):
    qp = assembled(VARIANTS[name].problem)
    plain = cvxopt.solvers.qp(*qp.to_cvxopt(), options={"show_progress": False})
    x = np.hstack(list(solved(name).variables.values()))
    assert plain["primal objective"] == pytest.approx(x @ (qp.P @ x) / 2 + qp.q @ x, rel=1e-5)


@pytest.mark.parametrize("name", ["per_row_costs", "squared_slacks", "nu_svm", "one_class", "regression"])
def test_the_dual_needs_only_the_gram_matrix(name):
    qp = assembled(dual(VARIANTS[name].problem).problem, gram=X @ X.T)
    assert svmnum.solve(qp).objective == pytest.approx(solved(name).objective, rel=1e-8)


@each_risk_form
def test_the_risk_form_is_proved_and_has_the_same_value(name):
    step, solution = VARIANTS[name].step(), solved(name)
    assert step.check().status == "proved"
    assert evaluate(step.second.objective, DATA | solution.variables) == pytest.approx(solution.objective, rel=1e-8)


@each_variant
def test_only_a_system_of_about_p_unknowns_is_left_to_factor(name):
    problem, data = VARIANTS[name].problem, sample(2000)
    for each in (problem, dual(problem).problem):
        kkt = KKT(assembled(each, data).structure)
        assert sum(kkt.sizes[node] for node in kkt.core) <= 20


TIGHT = {"kernel": "linear", "tol": 1e-10}
LIBLINEAR = {"loss": "hinge", "C": 0.7, "tol": 1e-10, "max_iter": 10**6, "random_state": 0}
PEERS = {
    "per_row_costs": lambda: svm.SVC(**TIGHT).fit(X, Y, sample_weight=DATA["c"]),
    "class_costs": lambda: svm.SVC(class_weight={1: 2.0, -1: 0.5}, **TIGHT).fit(X, Y),
    "no_intercept": lambda: svm.LinearSVC(fit_intercept=False, **LIBLINEAR).fit(X, Y),
    "penalised_intercept": lambda: svm.LinearSVC(**LIBLINEAR).fit(X, Y),
    # A large intercept_scaling all but removes liblinear's penalty on the intercept.
    "squared_slacks": lambda: svm.LinearSVC(C=0.7, dual=False, intercept_scaling=1e3, tol=1e-14).fit(X, Y),
    "regression": lambda: svm.SVR(C=0.7, epsilon=0.3, **TIGHT).fit(X, T),
    "one_slack_regression": lambda: svm.SVR(C=0.7, epsilon=0.3, **TIGHT).fit(X, T),
    "nu_regression": lambda: svm.NuSVR(C=0.7, nu=0.61, **TIGHT).fit(X, T),
    "least_squares": lambda: linear_model.Ridge(alpha=1 / 1.4).fit(X, Y),
    "ridge": lambda: linear_model.Ridge(alpha=0.4).fit(X, T),
}


@pytest.mark.parametrize("name", PEERS)
def test_scikit_learn_finds_the_same_model(name):
    peer, solution = PEERS[name](), solved(name)
    ours = np.append(solution["theta"], solution.variables.get("theta0", 0))
    assert ours == pytest.approx(np.append(peer.coef_, peer.intercept_), abs=1e-4)


def test_scikit_learn_finds_the_nu_svm_with_its_margin_scaled_to_one():
    peer, solution = svm.NuSVC(nu=0.61, **TIGHT).fit(X, Y), solved("nu_svm")
    ours = np.append(solution["theta"], solution["theta0"]) / solution["rho"]
    assert ours == pytest.approx(np.append(peer.coef_, peer.intercept_), abs=1e-4)


def test_scikit_learn_finds_the_one_class_svm_times_nu_n():
    peer = svm.OneClassSVM(nu=0.61, **TIGHT).fit(X)
    solution = solved("one_class")
    ours = np.append(solution["theta"], solution["rho"]) * 0.61 * len(X)
    assert ours == pytest.approx(np.append(peer.coef_, peer.offset_), rel=1e-4)
