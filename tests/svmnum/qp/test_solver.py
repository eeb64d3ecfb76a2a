import _thread
import json
import pickle
import signal
import threading
from fractions import Fraction
from pathlib import Path

import cvxopt
import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer

import svmnum
from derivations import Problem, dual
from derivations.svm import hard_margin_qp, soft_margin_qp, variants
from derivations.svm.kernels import kernelised
from svmnum.qp.structure import dense
from svmnum.solvers.general.kkt import KKT
from svmnum.solvers.general.quality import Judge, Point
from tests.examples.formulations import KINDS, sample

CASES = Path(__file__).parents[2] / "cases"
WORKED = json.loads((CASES / "worked-examples.json").read_text())
HARD = [
    case
    for case in json.loads((CASES / "hard-inputs.json").read_text())
    if "objective" in case["expect"] and "sample_weight" not in case
]
MARGIN = "y[i] * (dot(theta, x[i]) + theta0)"
SOFT_DUAL = dual(soft_margin_qp).problem


def clouds(n=80, p=4):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    return X, np.sign(X[:, 0] + rng.normal(size=n))


def cancer():
    X, y = load_breast_cancer(return_X_y=True)
    return X, 2.0 * y - 1


def solve(problem, *data, **values):
    return svmnum.solve(svmnum.assemble(problem, *data, **values))


def both_ways(case):
    problem, values = (soft_margin_qp, {"C": case["C"]}) if case["C"] else (hard_margin_qp, {})
    return [solve(each, case["X"], case["y"], **values) for each in (problem, dual(problem).problem)]


@pytest.mark.parametrize("C", [1e-3, 1, 1e3])
@pytest.mark.parametrize("data", [clouds, cancer, lambda: clouds(30, 200)], ids=["tall", "unscaled", "wide"])
def test_the_optimum_is_the_hinge_risk_and_the_duals_value(data, C):
    X, y = data()
    s = solve(soft_margin_qp, X, y, C=C)
    losses = np.maximum(0, 1 - y * (X @ s["theta"] + s["theta0"]))
    assert s.objective == pytest.approx(s["theta"] @ s["theta"] / 2 + C * losses.sum(), rel=1e-8)
    assert s["zeta"] == pytest.approx(losses, abs=1e-8)
    assert s.multipliers["margin"] + s.multipliers["slack"] == pytest.approx(C, rel=1e-8)
    assert solve(SOFT_DUAL, X, y, C=C).objective == pytest.approx(s.objective, rel=1e-8)


@pytest.mark.parametrize("case", WORKED, ids=lambda case: case["name"])
def test_worked_examples(case):
    primal, other = both_ways(case)
    expected = [float(Fraction(v)) for v in (*case["theta"], case["theta0_interval"][0], *[case["objective"]] * 2)]
    assert [*primal["theta"], primal["theta0"], primal.objective, other.objective] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("case", HARD, ids=lambda case: case["name"])
def test_hard_inputs(case):
    assert [s.objective for s in both_ways(case)] == pytest.approx([case["expect"]["objective"]] * 2, rel=1e-8, abs=0)


def test_large_sparse_data_is_solved_as_it_is():
    X = sparse.random_array((1500, 100), density=0.03, format="csr", rng=np.random.default_rng(0))
    y = X @ np.arange(100) > 60
    expected = solve(soft_margin_qp, X.toarray(), y, C=1).objective
    assert [solve(p, X, y, C=1).objective for p in (soft_margin_qp, SOFT_DUAL)] == pytest.approx([expected] * 2, 1e-8)


def test_a_singular_P_from_points_or_from_their_gram_matrix():
    (X, y), problem = clouds(150), kernelised(soft_margin_qp)
    found = [solve(problem, X, y, C=1).objective, solve(problem, gram=X @ X.T, y=y, C=1).objective]
    assert found == pytest.approx([solve(soft_margin_qp, X, y, C=1).objective] * 2, rel=1e-8)


@pytest.mark.parametrize(("objective", "row"), [("1e-9", "1"), ("1e9", "1"), ("1", "1e7"), ("1e5", "1e-7")])
def test_scaling_the_objective_or_a_constraint_changes_nothing(objective, row):
    problem = Problem(
        minimize=f"{objective} * ({soft_margin_qp.objective})",
        over="theta, theta0, zeta",
        subject_to=[f"{row} * ({MARGIN} - 1 + zeta[i]) >= 0", "zeta[i] >= 0"],
    )
    expected = solve(soft_margin_qp, *clouds(), C=1)["theta"]
    assert solve(problem, *clouds(), C=1)["theta"] == pytest.approx(expected, rel=1e-6)


def test_redundant_equalities():
    repeated = [*SOFT_DUAL.constraints.values(), "3 * sum(y[i] * alpha[i]) == 0"]
    problem, (X, y) = Problem(maximize=SOFT_DUAL.objective, over="alpha", subject_to=repeated), clouds()
    found = [solve(problem, X, y, C=1).objective, solve(problem, gram=X @ X.T, y=y, C=1).objective]
    assert found == pytest.approx([solve(SOFT_DUAL, X, y, C=1).objective] * 2, rel=1e-8)


@pytest.mark.parametrize(
    ("objective", "over", "constraints", "optimum"),
    [
        ("(a + b - 1)**2 + 5", "a, b", [], 5),
        ("(0.3*a - 0.7*b)**2", "a, b", ["a + b >= 1", "a - 3*b <= 2"], 0),
        ("1e-12 * (a**2 + a*b + b**2)", "a, b", ["a + b == 2e6"], 3),
        ("(a - 3)**2", "a", ["a <= 7"], 0),
        ("a**2", "a", ["a >= 0"], 0),
        ("a", "a", ["a >= 0"], 0),
        ("a**2 + b**2", "a, b", ["a + b == 2", "2*a + 2*b == 4"], 2),
        ("a + 2*b", "a, b", ["a + b >= 1", "a >= 0", "b >= 0"], 1),
        ("a**2", "a", ["a >= 1", "a <= 1"], 1),
        ("0", "a, b", ["a + b >= 1", "a - b == 3"], 0),
        ("(a - 1)**2 + 1e12", "a", ["a >= 2"], 1e12 + 1),
    ],
)
def test_degenerate_problems(objective, over, constraints, optimum):
    solution = solve(Problem(minimize=objective, over=over, subject_to=constraints))
    assert solution.objective == pytest.approx(optimum, rel=1e-13, abs=1e-12)


@pytest.mark.parametrize(
    ("objective", "constraints", "words"),
    [
        ("a**2 + b**2", {"low": "a >= 1", "high": "a <= 0", "fine": "b <= 5"}, "infeasible.*'low', 'high'$"),
        ("a**2 + b**2", ["a + b >= 1", "a + b <= 0.9999"], "infeasible"),
        ("a**2 + b**2", ["a + b == 1", "a + b == 2"], "infeasible"),
        ("a + b", ["a + b == 1", "a >= 1", "b >= 1"], "infeasible"),
        ("a**2 - b", ["b >= 0"], "unbounded.*'b'$"),
        ("a**2 - b", [], "unbounded"),
        ("(a - b)**2 - 1e-6 * a", ["a >= 0"], "unbounded"),
        ("a - b", ["a + b == 1"], "unbounded"),
    ],
)
def test_a_problem_without_an_optimum_gets_no_solution(objective, constraints, words):
    with pytest.raises(svmnum.SvmError, match=f"the problem is {words}") as caught:
        solve(Problem(minimize=objective, over="a, b", subject_to=constraints))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_hard_margin_on_overlapping_classes():
    X, y = clouds()
    with pytest.raises(svmnum.NotSeparableError) as caught:
        solve(hard_margin_qp, X, y)
    weights = caught.value.weights
    assert weights.min() >= 0 and (weights[y > 0].sum(), weights[y < 0].sum()) == pytest.approx((1, 1))
    assert (weights * y) @ X == pytest.approx(0, abs=1e-9)
    with pytest.raises(svmnum.SvmError, match="unbounded"):
        solve(dual(hard_margin_qp).problem, X, y)


def test_a_missed_tolerance_is_a_warning_with_the_true_figures():
    with pytest.warns(svmnum.AccuracyWarning, match="misses tol = 1e-30: gap"):
        solution = svmnum.solve(svmnum.assemble(soft_margin_qp, *clouds(), C=1), tol=1e-30)
    assert 1e-30 < solution.gap < 1e-10


def test_each_figure_notices_its_own_fault():
    qp = svmnum.assemble(soft_margin_qp, *clouds(), C=1e9)
    s = svmnum.solve(qp)
    x, z = np.hstack([*s.variables.values()]), np.hstack([*s.multipliers.values()])
    judge = Judge(qp.structure, optimum := Point(x, np.zeros(0), z))
    looser = x + 1e-5 * (np.arange(len(x)) >= qp.columns["zeta"].start)
    assert judge(optimum).error < 1e-9
    assert judge(optimum._replace(x=looser)).gap > 1e-6
    assert judge(optimum._replace(x=x * (1 - 1e-5))).primal_residual > 1e-6
    assert judge(optimum._replace(z=z * (1 + 1e-5))).dual_residual > 1e-6


@pytest.mark.parametrize("spare", [None, 3])
@pytest.mark.parametrize("shape", [(40, 3), (8, 30)])
@pytest.mark.parametrize("problem", [soft_margin_qp, SOFT_DUAL])
def test_the_structured_system_is_the_full_one(problem, shape, spare):
    qp, rng = svmnum.assemble(problem, *clouds(*shape), C=1), np.random.default_rng(0)
    rows = np.vstack([dense(matrix) for matrix in (qp.A, qp.G) if matrix is not None])
    weights, right_side = rng.uniform(0.1, 10, qp.shape[1]), rng.normal(size=sum(qp.shape))
    full = np.block([[dense(qp.P), rows.T], [rows, -np.diag(np.r_[np.zeros(qp.shape[2]), weights])]])
    assert full @ KKT(qp.structure).factor(weights, spare)(right_side) == pytest.approx(right_side, abs=1e-8)


def test_it_prints_nothing_and_leaves_cvxopt_s_options_alone(capsys, monkeypatch):
    monkeypatch.setitem(cvxopt.solvers.options, "maxiters", 1)
    assert solve(soft_margin_qp, *clouds(), C=1).gap < 1e-8
    assert (capsys.readouterr(), cvxopt.solvers.options) == (("", ""), {"maxiters": 1})


@pytest.fixture
def ctrl_c_works():
    """A process that was started in the background ignores it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_does_not_wait_for_a_factorisation(monkeypatch, ctrl_c_works):
    released, qp = threading.Event(), svmnum.assemble(soft_margin_qp, *clouds(), C=1)

    def factor(*_):
        _thread.interrupt_main()
        finished.append(released.wait(60))

    finished = []
    monkeypatch.setattr("svmnum.numeric.threads._NOTICED", 0)
    monkeypatch.setattr(KKT, "_factor", factor)
    with pytest.raises(KeyboardInterrupt):
        svmnum.solve(qp)
    assert not finished
    released.set()


@pytest.mark.parametrize("problem", [variants["crammer_singer"], soft_margin_qp])
def test_a_tall_block_is_squared_in_slices(problem, monkeypatch):
    X, y = clouds(90)
    data = {"y": y} if problem is soft_margin_qp else {"c": np.arange(90) % 6}
    expected = solve(problem, X, C=1, **data).objective
    monkeypatch.setattr("svmnum.solvers.general.kkt._IN_CACHE", 50)
    assert solve(problem, X, C=1, **data).objective == pytest.approx(expected, rel=1e-9)


def test_a_kernel_dual_whose_optima_form_a_line_is_solved():
    primal = KINDS["margin variance by pairs"]
    data = sample(primal)
    X = data.pop("X")
    found = svmnum.solve(svmnum.assemble(dual(primal).for_kernel(), gram=X @ X.T, **data))
    assert found.objective == pytest.approx(svmnum.solve(svmnum.assemble(primal, X, **data)).objective, rel=1e-9)


def test_the_dual_of_a_dual_has_the_first_optimum():
    ranking = variants["ranking"]
    data = sample(ranking)
    problems = ranking, dual(dual(ranking).problem)
    first, again = (svmnum.solve(svmnum.assemble(each, data["X"], values=data["values"])) for each in problems)
    assert again.objective == pytest.approx(first.objective, rel=1e-9)


@pytest.mark.parametrize(
    ("objective", "over", "constraints"),
    [
        ("max(u, b, 0) + (b - u)**2 + sum((s[i] - a[i]*b)**2)", "b, u, s", "i < j => s[i] <= s[j]"),
        ("sum(s[i]**2) + max(u, b, 0) + norm(w)**2", "w, b, u, g, s", ["w == sum(g[i]*x[i])", "s[i] == a[i]*u"]),
    ],
)
def test_an_optimum_at_the_origin_is_found(objective, over, constraints):
    X = np.random.default_rng(0).normal(size=(5, 3))
    qp = svmnum.assemble(Problem(minimize=objective, over=over, subject_to=constraints), X[:, :2], a=X[:, 2])
    assert svmnum.solve(qp).objective == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_a_dual_with_a_multiplier_that_must_be_zero_is_solved(seed):
    pairs = "sum(max(0, a[i] - a[j] - dot(w, x[i] - x[j])) for i in range(n) for j in range(n) if i < j)"
    primal = Problem(
        minimize=f"largest(g[k], k) + sum(g[k]**2, k) + sum((w[d] - b)**2, d) + {pairs}",
        over="w, b, u, s, g",
        subject_to=["s[i] == u", "abs(w[d]) <= u", "k < l => g[k] + 1 <= g[l]"],
        indices={"d": "p", "k, l": "K"},
    )
    X = np.random.default_rng(seed).normal(size=(5, 3))
    first, second = (svmnum.solve(svmnum.assemble(each, X[:, :2], a=X[:, 2], K=3)) for each in (primal, dual(primal)))
    assert second.objective == pytest.approx(first.objective, rel=1e-8)
