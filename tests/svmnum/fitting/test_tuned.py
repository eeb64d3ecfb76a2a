"""Each spelling of a box problem takes the tuned solvers, which agree with cvxopt on the generated matrices."""

from functools import cache

import numpy as np
import pytest
from scipy import sparse
from sympy import Rational

import svmnum
from derivations import Problem
from derivations.language.terms import Mul
from derivations.svm import hard_margin_qp, soft_margin_qp, variants
from derivations.svm.losses import LOSSES
from svmnum.fitting import certificate, road
from svmnum.numeric.kernels import Explicit, Kernel
from svmnum.solvers.box import kernel, small, smooth_kernel

F, PENALTY = "(dot(w, x[i]) + b)", "norm(w)**2 / 2"
M, R = f"y[i] * {F}", f"(y[i] - {F})"


def stated(objective, over="w, b", subject_to=None, given=(), targets=None, sense="minimize"):
    given = [*given, *(f"{name} > 0" for name in ("C", "lambda", "delta") if name in objective)]
    return lambda: Problem(**{sense: objective}, over=over, subject_to=subject_to, given=given, targets=targets)


def regression(cost, over="w, b", subject_to=None, given=()):
    return stated(f"{PENALTY} + C * sum({cost})", over, subject_to, given, "y")


TUBE, SHARE = [f"{R} <= epsilon + s[i]", f"-{R} <= epsilon + s[i]"], ["0 < tau < 1"]
SPELLINGS = {
    **{name: lambda name=name: variants[name] for name in ("svr", "nu_svm", "nu_svr", "one_class", "ranking", "svdd")},
    "least squares": lambda: variants["least_squares_svm"],
    "slacks": lambda: soft_margin_qp,
    "mean, lambda and -b": stated("lambda * norm(w)**2 + sum(max(0, 1 - y[i] * (dot(w, x[i]) - b))) / n"),
    "maximised": stated(f"C * sum(min(0, {M} - 1)) - dot(w, w)", sense="maximize"),
    "class by class": stated(
        f"{PENALTY} + C * sum(s[i] * (2 if y[i] > 0 else 1))",
        "w, b, s",
        [f"y[i] > 0 => {F} >= 1 - s[i]", f"y[i] < 0 => {F} <= s[i] - 1", "s[i] >= 0"],
    ),
    "own margins": stated(f"{PENALTY} + sum(u[i] * max(0, 1 + norm(x[i])**2 / 9 - {M}))", given=["u[i] > 0"]),
    "no intercept": stated(f"{PENALTY} + C * sum(max(0, 1 - y[i] * dot(w, x[i])))", "w"),
    "penalised intercept": stated(f"{PENALTY} + b**2 / 3 + C * sum(max(0, 1 - {M})**2)"),
    "squared slacks": stated(f"{PENALTY} + C * sum(s[i]**2)", "w, b, s", [f"{M} >= 1 - s[i]", "s[i] >= 0"]),
    "three lines": stated(f"{PENALTY} + C * sum(max(0, 1 - {M}, 2 - 3 * {M}))"),
    "nu as a risk": stated(f"{PENALTY} - nu * rho + sum(max(0, rho - {M})) / n", "w, b, rho"),
    "tube as a risk": regression(f"max(0, abs({R}) - epsilon)"),
    "tube, side by side": regression(f"max(0, {R} - epsilon) + max(0, -{R} - epsilon)"),
    "tube with one slack": regression("s[i]", "w, b, s", [*TUBE, "s[i] >= 0"]),
    "squared tube": regression("s[i]**2", "w, b, s", TUBE),
    "nu tube as a risk": regression(f"nu * epsilon + max(0, abs({R}) - epsilon)", "w, b, epsilon", "epsilon >= 0"),
    "tube too narrow": regression(f"2 * epsilon + max(0, abs({R}) - epsilon)", "w, b, epsilon", "epsilon >= 0"),
    "least ball": lambda: Problem(minimize="R", over="w, R", subject_to="norm(x[i] - w)**2 <= R"),
    "ball with a bound": lambda: Problem(minimize="R", over="w, R", subject_to=["norm(x[i] - w)**2 <= R", "R >= 0"]),
    "absolute": regression(f"abs({R})"),
    "quantile": regression(f"max(tau * {R}, (tau - 1) * {R})", given=SHARE),
    "quantile in cases": regression(f"(tau * {R} if {R} >= 0 else (tau - 1) * {R})", given=SHARE),
    "quantile, one slack": regression("s[i]", "w, b, s", [f"s[i] >= tau * {R}", f"s[i] >= (tau - 1) * {R}"]),
    "quantile, split": regression(
        "tau * s[i] + (1 - tau) * v[i]", "w, b, s, v", [f"{R} == s[i] - v[i]", "s[i] >= 0", "v[i] >= 0"]
    ),
    "huber": regression(f"huber({R}, delta)"),
    "huber by hand": regression(f"({R} - v[i])**2 / 2 + delta * abs(v[i])", "w, b, v"),
    "ridge": regression(f"{R}**2"),
    "ridge through 0": regression("(y[i] - dot(w, x[i]))**2", "w"),
}
problem_of = cache(lambda name: SPELLINGS[name]())


def sample(problem, n, p=3):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, p)) + 0.7
    targets = np.sin(X[:, 0]) + X[:, 1] + 0.3 * rng.normal(size=n)
    pool = {"C": 2.0, "lambda": 0.01, "epsilon": 0.2, "nu": 0.6, "tau": 0.3, "delta": 0.4, "u": rng.uniform(1, 2, n)}
    pool["g"] = np.digitize(targets, [2.3, 2.8]) if n > 100 else np.digitize(targets, [0.5, 2])
    is_real = "y" in problem.shapes and type(problem.shapes["y"].symbol).__name__ == "Targets"
    pool["y"] = targets if is_real else np.sign(targets - np.median(targets) + 1e-9)
    return X, {name: value for name, value in pool.items() if name in problem.parameters}


@pytest.fixture(autouse=True)
def no_general_solver(monkeypatch):
    notes = []
    monkeypatch.setattr(road.progress, "note", notes.append)
    monkeypatch.setattr(road, "fit_general", lambda *_: pytest.fail(notes[-1]))


def assert_agrees(problem, X, values, *ways):
    expected = svmnum.solve(svmnum.assemble(problem, X, **values))
    for points in ways:
        fitted, _ = road.fit_problem(problem, points, values, (), 1e-8)
        assert fitted.doubt is None and fitted.objective == pytest.approx(expected.objective, rel=2e-8)
        vector = next(name for name in problem.variables if problem.shapes[name].length)
        assert fitted.combination @ X == pytest.approx(expected[vector], rel=1e-4, abs=1e-6)
        assert [np.shape(value) for value in fitted.variables.values()][1:] == [
            np.shape(expected[name]) for name in problem.variables[1:]
        ]


@pytest.mark.parametrize("name", SPELLINGS)
def test_few_rows_with_and_without_a_kernel(name):
    X, values = sample(problem := problem_of(name), 30)
    assert_agrees(problem, X, values, X, Explicit.checked(X @ X.T))


@pytest.mark.parametrize("name", [name for name in SPELLINGS if name != "ranking"])
def test_newtons_method_and_working_sets(name, monkeypatch):
    monkeypatch.setattr(kernel, "_LEAST_SET", 200)
    X, values = sample(problem := problem_of(name), 400)
    assert len(X) > small.MOST_ROWS
    assert_agrees(problem, X, values, X, Kernel("linear").gram(X))


@pytest.mark.parametrize("name", ["huber", "squared tube", "ridge through 0", "penalised intercept"])
def test_too_many_free_multipliers_for_a_working_set(name, monkeypatch):
    monkeypatch.setattr(kernel, "_GREATEST_SET", -1)
    monkeypatch.setattr(kernel, "_working_set", None)
    monkeypatch.setattr(smooth_kernel, "_SPANNING", 2)
    X, values = sample(problem := problem_of(name), 30)
    assert_agrees(problem, X, values, Kernel("linear").gram(X))


def test_working_sets_grow_where_they_stall(monkeypatch):
    for name, value in {"_LEAST_SET": 20, "_GREATEST_SET": 40, "_PATIENCE": 10}.items():
        monkeypatch.setattr(kernel, name, value)
    X, values = sample(problem := problem_of("svr"), 320, 5)
    fitted, _ = road.fit_problem(problem, Kernel("rbf", 0.2).gram(X), values | {"C": 1000}, (), 1e-8)
    assert fitted.doubt is None


@pytest.mark.parametrize("name", ["svr", "nu_svm", "nu_svr", "one_class", "huber", "no intercept", "quantile"])
@pytest.mark.parametrize("shape", ["tall", "wide", "sparse"])
def test_every_linear_route(name, shape):
    X, values = sample(
        problem := problem_of(name), *{"tall": (5000, 3), "wide": (20, 50), "sparse": (1300, 210)}[shape]
    )
    X = X * (np.random.default_rng(0).random(X.shape) < 0.05) if shape == "sparse" else X
    assert_agrees(problem, X, values, sparse.csr_array(X) if shape == "sparse" else X)


SMOOTH = {
    "logistic": (f"log(1 + exp(-{M}))",),
    "exponential": (f"exp(-{M})",),
    "cross-entropy": (f"log(1 + exp({F})) - (1 + y[i]) / 2 * {F}",),
    "likelihood": (f"-log(1 / (1 + exp(-{M})))",),
    "a size in it": (f"log(1 + exp(-{M} / n))",),
    "through 0": ("log(1 + exp(-y[i] * dot(w, x[i])))", "w"),
    "slacks": ("s[i]", "w, b, s, z", ["s[i] >= 0", "s[i] >= log(1 + exp(-z[i]))", f"z[i] == {M}"]),
}


@pytest.mark.parametrize("name", SMOOTH)
def test_a_smooth_loss_against_the_cone_solver(name, monkeypatch):
    loss, *rest = SMOOTH[name]
    X, values = sample(problem := stated(f"lambda * norm(w)**2 + sum({loss}) / n", *rest)(), 30)
    assert_agrees(problem, X, values, X)
    in_the_span, _ = road.fit_problem(problem, Kernel("rbf").gram(X), values, ("w", "b"), 1e-8)
    monkeypatch.setattr(road, "fit_in_the_span", None)
    monkeypatch.setattr(smooth_kernel, "LEAST_ROWS", 0)
    monkeypatch.setattr(smooth_kernel, "_SPANNING", 6)
    assert_agrees(problem, X, values, Explicit.checked(X @ X.T))
    fitted, _ = road.fit_problem(problem, Kernel("rbf").gram(X), values, ("w", "b"), 1e-8)
    assert max(fitted.gap, in_the_span.gap) < 1e-11
    assert fitted.variables["w"] == pytest.approx(in_the_span.variables["w"], abs=1e-6)


@pytest.mark.parametrize(
    "stating",
    [
        stated(f"{PENALTY} + sum(s[i])", "w, b, s", [f"s[i] >= exp(-{M}) - 1", "s[i] >= 0"]),
        stated(f"{PENALTY} + sum(exp(-s[i]) + s[i])", "w, b, s", [f"s[i] >= -{M}"]),
        stated(f"{PENALTY} + sum(exp(-{M}) + {F})"),
        lambda: Problem(minimize="R", over="w, R", subject_to=["norm(x[i] - w)**2 <= R", "R >= 99"]),
    ],
    ids=["a floor of 0", "a slack that may rise", "a loss by class", "a bound that binds"],
)
def test_what_only_looks_tuned_is_handed_on(stating):
    X, values = sample(problem := stating(), 30)
    with pytest.raises(pytest.fail.Exception, match="general solver, because"):
        road.fit_problem(problem, X, values, (), 1e-8)


def test_equal_targets_in_a_tube_of_free_width():
    X, values = sample(problem := problem_of("nu_svr"), 150)
    fitted, _ = road.fit_problem(problem, Kernel("rbf").gram(X), values | {"y": np.full(150, 3.3)}, ("w", "b"), 1e-8)
    assert (fitted.gap, fitted.objective, fitted.variables["b"]) == (0, 0, 3.3)


def test_the_log_loss_is_certified_by_its_entropy_dual(monkeypatch):
    X, values = sample(soft_margin_qp, 30)
    gain, bounds = certificate.dual_by_rows(LOSSES["log"])
    assert "xlogx" in str(gain) and svmnum.fit(X, values["y"], loss="log").gap < 1e-13
    monkeypatch.setattr(certificate, "dual_by_rows", lambda _: (Mul(gain, Rational(99, 100)), bounds))
    with pytest.warns(svmnum.AccuracyWarning, match="gap is 0.01"):
        svmnum.fit(X, values["y"], loss="log")


@pytest.mark.parametrize("name", ["svr", "nu_svr", "quantile", "huber"])
def test_an_offset_of_the_targets_moves_only_the_intercept(name):
    X, values = sample(problem := problem_of(name), 30)
    far = values["y"] + 1.7e9
    near, moved = (
        road.fit_problem(problem, Kernel("rbf").gram(X), values | {"y": y}, ("w", "b"), 1e-8)[0]
        for y in (far - 1.7e9, far)
    )
    assert moved.doubt is None and moved.objective == pytest.approx(near.objective, rel=1e-11)
    assert moved.variables["b"] - 1.7e9 == pytest.approx(near.variables["b"], abs=3e-7)


def test_a_tube_of_free_width_at_a_tiny_cost():
    X, values = sample(problem := problem_of("nu_svr"), 40)
    assert_agrees(problem, X, values | {"y": 1e4 * values["y"], "C": 1e-3}, X)


def test_a_hard_margin():
    X, _ = sample(soft_margin_qp, 30)
    assert_agrees(hard_margin_qp, X, {"y": np.sign(X[:, 0] - 0.7)}, X, Explicit.checked(X @ X.T))
