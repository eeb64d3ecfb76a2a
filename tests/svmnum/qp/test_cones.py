"""Cone programs in numbers: their matrices, files and optima, and what is said when there is none."""

import cvxopt
import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import svmnum
from derivations import dual
from derivations.svm import variants
from svmnum.qp.cones import Cones
from svmnum.solvers.general.cones import adapter
from svmnum.solvers.general.cones.plain import plain
from tests.examples.convex import CONIC, LOGISTIC
from tests.examples.formulations import HINGE, M, risk

RNG = np.random.default_rng(5)
X = RNG.normal(size=(31, 4))
SCORES = X @ [1, -1, 0.5, 0]
Y = np.sign(SCORES + RNG.normal(size=31))
ROBUST = {"C": 1, "delta": 0.2}


def solve(problem, *data, **values):
    return svmnum.solve(svmnum.assemble(problem, *data, **values))


def test_a_point_is_moved_into_the_cones_and_one_inside_stays():
    cones = Cones(RNG.permutation(14), np.array([1, 4]), 2)
    for _ in range(200):
        one, other = RNG.normal(size=(2, 14)) * RNG.integers(3, size=(2, 14))
        point, multipliers = cones.inside(one), cones.inside_dual(other)
        products = np.add.reduceat((point * multipliers)[cones.order], [0, 1, 2, 3, 4, 8, 11])
        assert products.min() > -1e-12
        assert cones.inside(point) == pytest.approx(point) and cones.inside_dual(multipliers) == pytest.approx(
            multipliers
        )


@pytest.mark.parametrize(("name", "values"), [("robust_svm", ROBUST), ("svdd", {"C": 0.2})])
def test_coneqp_takes_the_matrices(name, values):
    qp = svmnum.assemble(variants[name], X, Y, **values)
    theirs = cvxopt.solvers.coneqp(*qp.to_cvxopt(), options={"show_progress": False})
    assert theirs["primal objective"] == pytest.approx(svmnum.solve(qp).objective, rel=1e-5)


def test_the_rows_of_each_cone_stand_together():
    qp = svmnum.assemble(CONIC["smallest ball"], X)
    assert qp.cones == {"nonnegative": 0, "second-order": [5] * 31, "exponential": 0}
    assert (qp.h - qp.G @ [1, 2, 3, 4, 9]).reshape(31, 5) == pytest.approx(np.c_[np.full(31, 9), X - [1, 2, 3, 4]])


def test_what_only_serves_a_qp_refuses_cones():
    with pytest.raises(svmnum.SvmError, match="exponential"):
        svmnum.assemble(variants["logistic"], X, Y, C=1).to_cvxopt()
    qp = svmnum.assemble(variants["robust_svm"], X, Y, **ROBUST)
    with pytest.raises(svmnum.DataError, match="has cones"):
        svmnum.audit(qp, qp.P, qp.q, qp.G, qp.h)
    with pytest.raises(svmnum.DataError, match="has a cone for"):
        svmnum.assemble(dual(CONIC["widest margin"]), y=Y, gram=X @ X.T)


def test_a_cone_program_is_saved_and_loaded(tmp_path):
    qp = svmnum.assemble(CONIC["logistic with a norm"], X, Y, C=1, s=np.ones(31))
    qp.save(tmp_path / "qp.npz")
    loaded = svmnum.load_qp(tmp_path / "qp.npz")
    assert (loaded.cones, loaded.rows, str(loaded)) == (qp.cones, qp.rows, str(qp))
    assert svmnum.solve(loaded)["w"] == pytest.approx(svmnum.solve(qp)["w"])
    arrays = dict(np.load(tmp_path / "qp.npz"))
    assert (arrays["h"] == qp.h).all()
    np.savez(tmp_path / "qp.npz", **arrays | {"exponential": 10**3})
    with pytest.raises(svmnum.DataError, match="cones do not fit"):
        svmnum.load_qp(tmp_path / "qp.npz")


def test_logistic_regression_is_scikit_learns_by_every_way():
    theirs = LogisticRegression(C=2, tol=1e-12, solver="newton-cholesky").fit(X, Y)
    worked = dual(variants["logistic"])
    for problem, data in ((variants["logistic"], X), (variants["logistic"], sparse.csr_array(X)), (worked, X)):
        assert solve(problem, data, Y, C=2)["w"] == pytest.approx(theirs.coef_[0], abs=1e-5)
    assert solve(worked, y=Y, gram=X @ X.T, C=2)["b"] == pytest.approx(theirs.intercept_[0], abs=1e-5)


@pytest.mark.parametrize(("scale", "shift"), [(1e4, 0), (1e-4, 0), (1, 1e4)])
@pytest.mark.parametrize("name", ["a bound of one's own on the norm", "logistic with a norm"])
def test_the_units_of_the_data_do_not_matter(name, scale, shift):
    """With C scaled as the weights are, the optimum is the same."""
    problem = CONIC[name]
    if "s" in problem.variables:
        expected, found = solve(problem, X, Y, C=1).objective / scale, solve(problem, X * scale + shift, Y, C=1 / scale)
    else:
        weights = np.ones(31)
        expected = solve(problem, X, Y, C=1, s=weights).objective
        found = solve(problem, X * scale + shift, Y, C=scale, s=weights)
    assert found.objective == pytest.approx(expected, rel=1e-7)


def test_the_tip_of_a_cone_is_reached_exactly():
    lasso = solve(CONIC["group lasso"], X, SCORES, C=15, g=[0, 0, 2, 2], G=3)  # and group 1 is empty
    assert lasso["w"][:2].all() and not lasso["w"][2:].any()
    for problem in (CONIC["widest margin"], dual(CONIC["widest margin"])):
        assert solve(problem, X, Y).objective == 0


def test_a_problem_without_an_optimum_says_so():
    within = risk("b", subject_to=[f"{M} >= 1", "norm(w) <= C"])
    with pytest.raises(svmnum.SvmError, match="infeasible"):
        solve(within, X, np.sign(SCORES), C=0.1)
    with pytest.raises(svmnum.SvmError, match="infeasible"):
        solve(risk("norm(w)", subject_to=f"sum({LOGISTIC}) <= C"), X, Y, C=1)
    with pytest.raises(svmnum.SvmError, match="unbounded"):
        solve(variants["svdd"], X, C=0.01)
    for loss in (LOGISTIC, f"exp(-{M})"):
        with pytest.raises(svmnum.SvmError, match="never reached"):
            solve(risk(f"sum({loss})", given=()), X, np.sign(SCORES))


def test_a_wrong_point_from_the_solver_is_not_called_optimal(monkeypatch):
    run = adapter.run
    monkeypatch.setattr(
        adapter, "run", lambda *args, **options: (found := run(*args, **options))._replace(x=found.x * 0.9)
    )
    with pytest.raises(svmnum.SvmError, match="no optimum was found"):
        solve(risk(f"norm(w) + C*sum({HINGE})"), X, Y, C=1)


def test_a_dual_holds_no_square_block():
    rows = np.tile(X, (30, 1))
    qp = svmnum.assemble(dual(variants["robust_svm"]), rows, np.tile(Y, 30), **ROBUST).structure
    program = plain(qp, qp.cones)
    assert program.P.nnz + program.G.nnz < 3 * rows.size
