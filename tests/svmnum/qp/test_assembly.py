import cvxopt
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import svmnum
from derivations import DerivationError, Problem, dual
from derivations.svm import hard_margin_qp, hinge_risk, soft_margin_qp
from svmnum.qp.structure import dense

X, Y = np.array([[1.0, 2], [0, -1], [3, 0]]), np.array([1.0, -1, 1])
MARGIN = "y[i] * (dot(theta, x[i]) + theta0)"
SOFT_DUAL = dual(soft_margin_qp).problem
WEIGHTED = Problem(
    minimize="lambda * norm(theta - w)**2 + sum(c[i] * zeta[i])",
    over="theta, theta0, zeta",
    subject_to=[f"{MARGIN} >= 1 - zeta[i]", "zeta[i] >= 0"],
    given=["lambda > 0", "c[i] > 0"],
)


def test_the_soft_margin_is_the_textbook_one():
    qp = svmnum.assemble(soft_margin_qp, X, Y, C=5)
    assert dense(qp.P).tolist() == np.diag([1, 1, 0, 0, 0, 0]).tolist()
    assert qp.q.tolist() == [0, 0, 0, 5, 5, 5]
    assert dense(qp.G).tolist() == [
        [-1, -2, -1, -1, 0, 0],
        [0, -1, 1, 0, -1, 0],
        [-3, 0, -1, 0, 0, -1],
        [0, 0, 0, -1, 0, 0],
        [0, 0, 0, 0, -1, 0],
        [0, 0, 0, 0, 0, -1],
    ]
    assert (qp.h.tolist(), qp.A, qp.b) == ([-1, -1, -1, 0, 0, 0], None, None)
    assert qp.columns == {"theta": slice(0, 2), "theta0": slice(2, 3), "zeta": slice(3, 6)}
    assert qp.rows == {"margin": slice(0, 3), "slack": slice(3, 6)}


@pytest.mark.parametrize("points", [{"X": X}, {"X": sparse.csc_matrix(X)}, {"gram": X @ X.T}])
def test_the_dual_is_the_textbook_one(points):
    qp = svmnum.assemble(SOFT_DUAL, **points, y=Y, C=5)
    assert dense(qp.P).tolist() == (np.outer(Y, Y) * (X @ X.T)).tolist()
    assert (qp.q.tolist(), sorted(qp.h), np.abs(dense(qp.A) @ Y).tolist()) == ([-1] * 3, [0, 0, 0, 5, 5, 5], [3])


def test_changing_the_formula_changes_the_matrices():
    qp = svmnum.assemble(WEIGHTED, X, Y, c=[1, 2, 3], w=[1, -1], values={"lambda": 3})
    assert (qp.P.diagonal().tolist(), qp.q.tolist()) == ([6, 6, 0, 0, 0, 0], [-6, 6, 0, 1, 2, 3])


def test_frames_and_any_two_labels():
    qp = svmnum.assemble(hard_margin_qp, pd.DataFrame(X.astype(np.int8)), pd.Series(["10", "9", "10"]))
    assert dense(qp.G).tolist() == dense(svmnum.assemble(hard_margin_qp, X, Y).G).tolist()


def test_the_qp_does_not_change_with_the_callers_arrays():
    points = X.copy()
    qp = svmnum.assemble(Problem(minimize="norm(sum(a[i] * x[i]))**2 / 2", over="a"), points)
    points[:] = qp.q[:] = qp.P[:] = 9
    assert (qp.P.tolist(), qp.q.tolist()) == ((X @ X.T).tolist(), [0, 0, 0])


def test_sparse_data_stays_sparse():
    points = sparse.eye_array(50_000, 200_000, format="csr")
    qp = svmnum.assemble(soft_margin_qp, points, np.arange(50_000) % 2, C=1)
    assert (qp.P.nnz, qp.G.nnz, len(qp.to_cvxopt()[2].V)) == (200_000, 200_000, 200_000)


def test_a_matrix_that_cannot_fit_is_refused_when_it_is_asked_for():
    qp = svmnum.assemble(SOFT_DUAL, np.ones((10**6, 1)), np.arange(10**6) % 2, C=1)
    with pytest.raises(svmnum.DataError, match=r"1,000,000 × 1,000,000 matrix P would take .* TB.*svmnum\.solve"):
        qp.to_cvxopt()


@pytest.mark.parametrize("problem", [soft_margin_qp, SOFT_DUAL])
def test_cvxopt_gets_the_same_numbers(problem):
    qp = svmnum.assemble(problem, X, Y, C=5)
    for theirs, ours in zip(qp.to_cvxopt(), (qp.P, qp.q[:, None], qp.G, qp.h[:, None], qp.A), strict=False):
        assert theirs is ours is None or np.array(cvxopt.matrix(theirs)).tolist() == dense(ours).tolist()


def test_a_problem_without_data():
    qp = svmnum.assemble(Problem(maximize="3 - (a - k)**2", over="a", subject_to="a <= 1"), k=2)
    solution = svmnum.solve(qp)
    assert (solution["a"], solution.objective, solution.multipliers[0]) == pytest.approx((1, 2, 2))


GOOD = {"X": X, "y": Y, "c": [1, 2, 3], "w": [0, 0], "values": {"lambda": 1}}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"values": {}}, 'the parameter lambda .* is missing: pass values={"lambda"'),
        ({"X": None}, "X is missing"),
        ({"y": None}, "y is missing"),
        ({"C": 1}, "no parameter C; did you mean c"),
        ({"zeta": 1}, "zeta is a variable"),
        ({"values": {"lambda": 1, "c": 1}}, "c is given twice"),
        ({"c": [1, 2]}, "c must hold 3 numbers"),
        ({"w": [1, 2, 3]}, "w must hold 2 numbers"),
        ({"values": {"lambda": [1, 2]}}, "lambda must be a single number"),
        ({"values": {"lambda": np.inf}}, "lambda must be finite"),
        ({"c": [1, np.nan, 1]}, r"c\[1\] is NaN"),
        ({"values": {"lambda": 0}}, "assumes lambda > 0, which fails for lambda = 0"),
        ({"c": [1, 1, -2]}, r"fails for i = 2, c\[2\] = -2"),
        ({"y": [1, 1, 1]}, "one class"),
        ({"y": [1, -1]}, "each of the 3 rows"),
        ({"gram": np.eye(3)}, "not both"),
        ({"X": None, "gram": np.eye(3)}, "has the vector theta"),
        ({"w": [1e200, 0]}, "not a finite number"),
        ({"X": [[1e308, 0], [0, 1], [1, 1]], "values": {"lambda": 1e308}}, "not a finite number"),
    ],
)
def test_bad_values_are_named(change, words):
    with pytest.raises(svmnum.DataError, match=words):
        svmnum.assemble(WEIGHTED, **GOOD | change)


def test_an_undefined_term_is_named():
    with pytest.raises(svmnum.DataError, match=r"c\[i\].* is not a finite number"):
        svmnum.assemble(Problem(minimize="sum(a[i]**2 + a[i] / c[i])", over="a"), c=[1, 0])


def test_given_allows_for_rounding_and_leaves_separable_to_the_solver():
    given = ["separable", "both_classes", "norm(x[i]) == 1"]
    problem = Problem(minimize="norm(theta)**2", over="theta, theta0", subject_to=f"{MARGIN} >= 1", given=given)
    assert svmnum.assemble(problem, X / np.linalg.norm(X, axis=1)[:, None], Y).shape == (3, 3, 0)
    with pytest.raises(svmnum.DataError, match="fails for i = 0"):
        svmnum.assemble(problem, X, Y)


def test_a_risk_form_gets_its_slacks():
    risk, slacks = (svmnum.assemble(problem, X, Y, C=5) for problem in (hinge_risk, soft_margin_qp))
    assert risk.columns == slacks.columns and (risk.G != slacks.G).nnz == 0 and risk.q.tolist() == slacks.q.tolist()


def test_what_is_not_convex_is_refused():
    with pytest.raises(DerivationError, match="exp"):
        svmnum.assemble(Problem(maximize=f"sum(exp(-{MARGIN}))", over="theta, theta0"), X, Y)
    with pytest.raises(svmnum.DataError, match="a Problem or its dual first, not a ndarray"):
        svmnum.assemble(X, Y)
    with pytest.raises(svmnum.DataError, match="not positive semidefinite"):
        svmnum.assemble(SOFT_DUAL, gram=1 - np.eye(3), y=Y, C=1)


@pytest.mark.parametrize("name", ["p", "problem", "X", "gram", "values"])
def test_a_parameter_may_have_any_name(name):
    problem = Problem(minimize=f"norm(theta)**2 + {name} * dot(theta, sum(x[i]))", over="theta")
    assert svmnum.assemble(problem, X, values={name: 7}).q.tolist() == [28, 7]


def test_without_X_the_other_values_give_the_sizes():
    problem = Problem(minimize="norm(theta - w)**2 + sum((a[i] - t[i])**2) / n", over="theta, a")
    solution = svmnum.solve(svmnum.assemble(problem, w=[1, 2], t=[3, 4, 5]))
    assert [*solution["theta"], *solution["a"]] == pytest.approx([1, 2, 3, 4, 5])


RIDGE = {"minimize": "sum((y[i] - b)**2)", "over": "b"}


def test_targets_are_taken_as_they_are_and_recoded_labels_are_shown(tmp_path):
    real = svmnum.assemble(Problem(**RIDGE, targets="y"), y=[0, 10, 10, 10])
    recoded = svmnum.assemble(hard_margin_qp, [[0], [1]], [0, 10])
    assert [svmnum.solve(real)["b"], svmnum.solve(recoded)["theta0"]] == pytest.approx([7.5, -1])
    recoded.save(tmp_path / "qp.npz")
    assert "0 is -1, and 10 is +1" in str(recoded) and str(svmnum.load_qp(tmp_path / "qp.npz")) == str(recoded)
    assert "labels" not in str(real) + str(svmnum.assemble(hard_margin_qp, X, Y))
    with pytest.raises(svmnum.DataError, match='targets="y"'):
        svmnum.assemble(Problem(**RIDGE), y=[0, 1, 2])


def test_a_qp_and_its_solution_display_with_users_text_as_text():
    problem = Problem(minimize="norm(theta)**2", over="theta, theta0", subject_to={"$}<b>": f"{MARGIN} >= 1"})
    qp = svmnum.assemble(problem, X, ["\\x$", "<i>", "\\x$"])
    for shown in (qp._repr_latex_(), svmnum.solve(qp)._repr_latex_()):
        assert shown.replace(r"\$", "").count("$") == 2 and "<b>" not in shown and "<i>" not in shown
    assert r"\theta_{0} = " in svmnum.solve(qp)._repr_latex_()
