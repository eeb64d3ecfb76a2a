"""Every variant's primal, dual and kernel dual agree on awkward data, unless one says that it has failed."""

import warnings
from functools import cache

import cvxopt
import numpy as np
import pytest
from scipy import sparse

import svmnum
from derivations import Problem, dual
from derivations.svm import hard_margin_qp, soft_margin_qp, variants

KINDS = ("shifted", "scaled", "tied", "tiny", "far targets")
QPS = [
    "svr",
    "nu_svm",
    "nu_svr",
    "one_class",
    "least_squares_svm",
    "l1_svm",
    "crammer_singer",
    "weston_watkins",
    "ranking",
]
dual_of = cache(lambda name: dual(variants[name]))


def solve(problem, *data, **values):
    return svmnum.solve(svmnum.assemble(problem, *data, **values))


def awkward(name, kind):
    rng = np.random.default_rng([QPS.index(name), KINDS.index(kind)])
    n = rng.integers(4, 8)
    X, targets = rng.integers(3 if kind == "tied" else 10, size=(n, 2)) + 1.0, rng.integers(10, size=n)
    X = {"shifted": X + 1000, "scaled": X * 1000, "tiny": X / 1024}.get(kind, X)
    pool = {"C": 10.0 ** rng.integers(-3, 2), "epsilon": 0.125, "nu": 0.75, "c": np.arange(n) % 3, "g": targets % 3}
    pool["y"] = targets + 1.7e9 * (kind == "far targets") if "svr" in name else np.resize([1, -1], n)
    return X, {key: value for key, value in pool.items() if key in variants[name].parameters}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", QPS)
def test_no_form_gives_a_false_optimum(name, kind):
    X, values = awkward(name, kind)
    optimum = solve(variants[name], X, **values).objective
    for data in [{"X": X}] + [{"gram": X @ X.T}] * (name != "l1_svm"):
        with warnings.catch_warnings(record=True, action="always") as said:
            found = solve(dual_of(name), **data, **values)
        assert not said or kind in ("shifted", "scaled")  # there the dual's terms cancel beyond float64
        if (abs(optimum) < 1e-6 and said) or abs(optimum) < 1e-30:  # zero to the dual's rounding: the gap is absolute
            assert found.objective == pytest.approx(optimum, abs=max(4 * found.gap, 1e-14))
        else:
            assert found.objective == pytest.approx(optimum, rel=max(4 * found.gap, 1e-7), abs=0)


@pytest.mark.filterwarnings("ignore::svmnum.AccuracyWarning")
def test_multipliers_that_cancel_do_not_pass_a_wrong_point():
    found = solve(dual_of("weston_watkins"), [[200000], [100000], [100000]], c=[0, 1, 2], C=10)
    assert found.objective == pytest.approx(40, rel=max(found.gap, 1e-8)) and found.gap < 1e-3


def test_targets_far_from_zero_do_not_set_the_scale():
    found = solve(dual_of("svr"), [[4], [8], [9], [4]], 1.7e9 + np.array([1, 0, 8, 9]), C=1, epsilon=0.1)
    assert found.objective == pytest.approx(15.1, rel=1e-7)


def test_cvxopt_takes_a_problem_whose_intercepts_can_move_together():
    data = {"X": [[0, 1], [4, 1], [9, 3], [5, 2]], "c": [0, 1, 2, 0], "C": 1}
    for problem, sign in ((variants["weston_watkins"], 1), (dual_of("weston_watkins"), -1)):
        qp = svmnum.assemble(problem, **data)
        theirs, ours = cvxopt.solvers.qp(*qp.to_cvxopt(), options={"show_progress": False}), svmnum.solve(qp)
        assert theirs["status"] == "optimal" and np.abs(ours["b"]).max() < 100
        assert sign * theirs["primal objective"] == pytest.approx(ours.objective, rel=1e-5)


def test_equations_that_contradict_each_other_are_not_taken_for_repeats():
    problem = Problem(minimize="a**2 + b**2", over="a, b", subject_to=["a + b == 1", "2*a + 2*b == r"])
    assert solve(problem, r=2).objective == pytest.approx(0.5)
    with pytest.raises(svmnum.SvmError, match="infeasible"):
        solve(problem, r=3)


def test_a_class_without_a_row_must_be_asked_for():
    problem, X = variants["crammer_singer"], [[1], [4], [9]]
    for classes, empty in (([1, 2, 3], 0), ([0, 1, 3], 2)):
        with pytest.raises(svmnum.DataError, match=f"no entry is {empty}. Count from 0.*pass K="):
            svmnum.assemble(problem, X, c=classes, C=1)
    assert solve(problem, X, c=[1, 2, 3], K=4, C=1)["w"].shape == (4, 1)


F = "(dot(w, x[i]) + b)"


@pytest.mark.parametrize(
    "problem",
    [
        Problem(minimize=f"norm(w)**2 + sum((y[i] - {F})**2)", over="w, b"),
        Problem(minimize=f"norm(w)**2 + sum(max(0, 2*abs({F} - y[i]) - 1))", over="w, b"),
        Problem(minimize="norm(w)**2 + sum(e[i]**2)", over="w, b, e", subject_to=f"y[i] == {F} + e[i]"),
        Problem(maximize="sum(a[i]*y[i] - a[i]**2) - norm(sum(a[i]*x[i]))**2", over="a"),
    ],
)
def test_two_targets_are_not_taken_for_labels(problem):
    with pytest.raises(svmnum.DataError, match='targets="y"'):
        svmnum.assemble(problem, [[0], [1]], [10, 20])
    assert solve(problem, [[0], [1]], ["no", "yes"]).objective == solve(problem, [[0], [1]], [-1, 1]).objective


def test_an_infinite_bound_is_no_bound(tmp_path):
    problem = Problem(
        minimize="norm(w - v)**2", over="w", subject_to="l[d] <= w[d] <= u[d]", vectors="v", indices={"d": "p"}
    )
    qp = svmnum.assemble(problem, v=[5, 5, -5], l=[-np.inf, 0, -1], u=[2, np.inf, np.inf])
    qp.save(tmp_path / "qp.npz")
    for each in (qp, svmnum.load_qp(tmp_path / "qp.npz")):
        assert len(each.h) == 3 and svmnum.solve(each)["w"] == pytest.approx([2, 5, -1])
    data = [[0], [1], [3]], [0, 0, 1]
    for form in (dual(soft_margin_qp), dual(soft_margin_qp).problem):
        assert solve(form, *data, C=np.inf).objective == pytest.approx(solve(hard_margin_qp, *data).objective)
    with pytest.raises(svmnum.DataError, match="no number meets"):
        svmnum.assemble(problem, v=[5], l=[np.inf], u=[np.inf])
    with pytest.raises(svmnum.DataError, match="finite"):
        svmnum.assemble(problem, v=[np.inf], l=[0], u=[1])


@pytest.mark.filterwarnings("error")
def test_a_dual_on_one_sparse_column():
    X, y = sparse.csr_array([[0.0], [1], [3], [2]]), [0, 1, 1, 0]
    assert solve(dual(soft_margin_qp), X, y, C=1).objective == pytest.approx(svmnum.fit(X, y).objective)
