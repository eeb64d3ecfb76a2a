from dataclasses import replace

import pytest
import sympy

from derivations import DerivationError, Problem, standard_form
from derivations.svm import hard_margin_qp, hinge_risk, soft_margin_qp, variants

n, p, C = sympy.symbols("n p C")
X, y = sympy.MatrixSymbol("X", n, p), sympy.MatrixSymbol("y", n, 1)
MARGIN = "y[i]*(dot(theta, x[i]) + theta0)"


def test_the_soft_margin_has_the_textbook_blocks():
    form = standard_form(soft_margin_qp)
    assert form.P.shape == (n + p + 1, n + p + 1)
    assert form.P.blocks[0, 0] == sympy.Identity(p)
    assert sum(not block.is_ZeroMatrix for block in form.P.blocks) == 1
    assert form.q.blocks[2, 0] == C * sympy.OneMatrix(n, 1)
    assert list(form.G.blocks[0, :]) == [-sympy.DiagMatrix(y) * X, -y, -sympy.Identity(n)]
    assert list(form.h.blocks) == [-sympy.OneMatrix(n, 1), sympy.ZeroMatrix(n, 1)]
    assert (form.A, form.b) == (None, None)


def test_names_order_and_arrangement_do_not_matter():
    other = Problem(
        maximize="-sum(C*xi[j], j) - 0.5*dot(u, u)",
        over="u, b, xi",
        subject_to=["1 - y[k]*b <= xi[k] + dot(y[k]*x[k], u)", "not_yet*0 <= xi[i]"],
        vectors="u",
    )
    ours, theirs = standard_form(soft_margin_qp), standard_form(other)
    assert [getattr(theirs, name) for name in "PqGh"] == [getattr(ours, name) for name in "PqGh"]


def test_another_formula_gives_other_matrices():
    form = standard_form(
        Problem(minimize="3*norm(theta)**2 + theta0**2", over="theta, theta0", subject_to=f"{MARGIN} >= 2")
    )
    assert (form.P.blocks[0, 0], form.P.blocks[1, 1]) == (6 * sympy.Identity(p), 2 * sympy.Identity(1))
    assert form.h.blocks[0, 0] == -2 * sympy.OneMatrix(n, 1)


@pytest.mark.parametrize(
    ("objective", "over", "constraints"),
    [
        ("sum((t[i] - dot(w, x[i]) - b)**2) + norm(w - v)**2", "w, b", ["dot(w, v) <= 1", "w == sum(t[i]*x[i]) + b*v"]),
        ("sum(a[i]*a[j]*dot(x[i], x[j]), i, j) + sum(a[i])**2", "a", ["-1 <= a[i] <= sum(a[j]*t[j], j)"]),
        ("sum((t[i] - sum(a[j]*exp(-norm(x[i] - x[j])**2 + t[j]), j))**2)", "a", []),
        ("norm(b*v)**2 + abs(b - 1)**2", "b", []),
        ("sum((1 if y[i] > 0 else 2)*z[i]**2) + smallest(t[i])*b", "z, b", ["z[i] + b == t[i] and b >= 0"]),
    ],
)
def test_the_way_back_is_proved(objective, over, constraints):
    standard_form(Problem(minimize=objective, over=over, subject_to=constraints, vectors="v")).check().require()


@pytest.mark.parametrize("field", ["quadratic", "linear", "inequalities"])
def test_the_way_back_catches_a_wrong_block(field):
    form = standard_form(soft_margin_qp)
    form.blocks = replace(form.blocks, **{field: form.blocks.inequalities[::-1] if field == "inequalities" else {}})
    assert form.check().status == "refuted"


@pytest.mark.parametrize(
    ("objective", "constraint", "named"),
    [
        ("-norm(theta)", f"{MARGIN} >= 1", "norm(theta) is convex, but stands where a concave term is needed"),
        (hinge_risk.objective, "theta0 >= 0", "the sign of C is not known"),
        ("norm(theta)**2 + theta0**3", "theta0 >= 0", "theta0**3 is not quadratic"),
        ("norm(theta)**2 - theta0**2", "theta0 >= 0", "-theta0**2 is not convex"),
        ("norm(theta)**2 + C*theta0**2", "theta0 >= 0", "sign of C"),
        ("norm(theta)**2 + theta0*sum(dot(theta, x[i]))", "theta0 >= 0", "theta0*sum(dot(theta, x[i])) is not convex"),
        (hard_margin_qp.objective, "norm(theta)**2 == theta0", "norm(theta)**2 is not linear"),
        (hard_margin_qp.objective, f"{MARGIN} > 1", "> 1 is not a linear <=, >= or =="),
        (hard_margin_qp.objective, "theta0 <= 0 or theta0 >= 1", "theta0 <= 0 or theta0 >= 1"),
    ],
)
def test_what_is_no_convex_qp_is_refused_with_its_term(objective, constraint, named):
    with pytest.raises(DerivationError, match="not a convex QP") as caught:
        standard_form(Problem(minimize=objective, over="theta, theta0", subject_to=constraint))
    assert named in str(caught.value)


def test_a_users_p_and_X_differ_from_the_forms_own():
    problem = Problem(minimize="p*norm(w)**2", over="w", subject_to="dot(w, x[i]) >= X", given="p > 0")
    form = standard_form(problem)
    assert "P = [ 2 p I_{p′} ]" in str(form) and "G = [ -X′ ]" in str(form) and "h = [ -X 1ₙ ]" in str(form)
    assert form.P.shape[0] != p and str(form.G.blocks[0, 0]) == "-X′"


def test_a_weighted_sum_of_rows_is_a_product_of_matrices():
    ridge = Problem(minimize="norm(w)**2 + sum((y[i] - dot(w, x[i]))**2)", over="w")
    assert str(standard_form(ridge).q) == "Matrix([[-2*X.T*y]])"


@pytest.mark.parametrize(("name", "is_added"), [("softmax", True), ("ranking", False)])
def test_the_legend_says_when_values_of_a_block_are_added(name, is_added):
    assert ("are added" in str(standard_form(variants[name]))) == is_added
