import pytest

from derivations import Claim, DerivationError, Problem, Step, dual, standard_form
from derivations.svm import hard_margin_qp, soft_margin_qp

VALUE = "sum(alpha[i]) - sum(alpha[i]*alpha[j]*y[i]*y[j]*dot(x[i], x[j]), i, j)/2"
BALANCE = "sum(alpha[i]*y[i]) == 0"
F = "(dot(theta, x[i]) + theta0)"
LEAST_SQUARES = Problem(
    minimize="norm(theta)**2/2 + C*sum(e[i]**2)",
    over="theta, theta0, e",
    subject_to=f"1 - e[i] == y[i]*{F}",
    given="C > 0",
)


@pytest.mark.parametrize(
    ("primal", "objective", "constraints"),
    [
        (hard_margin_qp, VALUE, ["alpha[i] >= 0", BALANCE]),
        (soft_margin_qp, VALUE, ["0 <= alpha[i] <= C", BALANCE]),
        (LEAST_SQUARES, f"{VALUE} - sum(alpha[i]**2)/(4*C)", [BALANCE]),
    ],
    ids=["hard", "soft", "least squares"],
)
def test_the_dual_is_the_textbook_one(primal, objective, constraints):
    derived = dual(primal)
    Step(derived.problem, Problem(maximize=objective, over="alpha", subject_to=constraints)).check().require()
    assert str(derived.recover["theta"]) == "sum(alpha[i]*y[i]*x[i])"


def test_it_reads_as_a_textbook_has_it():
    text = str(dual(soft_margin_qp).problem)
    for line in ("Σᵢ α⁽ⁱ⁾ - ½ Σᵢ Σⱼ α⁽ⁱ⁾ α⁽ʲ⁾ y⁽ⁱ⁾ y⁽ʲ⁾ ⟨x⁽ⁱ⁾, x⁽ʲ⁾⟩", "0 ≤ α⁽ⁱ⁾ ≤ C", "Σᵢ α⁽ⁱ⁾ y⁽ⁱ⁾ = 0"):
        assert line in text


@pytest.mark.parametrize(
    "primal",
    [
        dual(soft_margin_qp).problem,
        Problem(maximize="a + 2*b", over="a, b", subject_to=["a + b <= 1", "a >= 0", "b >= 0"]),
        Problem(minimize="a**2 + a*b + b**2", over="a, b", subject_to=["a + 2*b == 3"]),
        Problem(minimize="norm(w - v)**2", over="w", vectors="v"),
        Problem(minimize="norm(w)**2 + sum(a[i])", over="w, a", subject_to=["w == sum(a[i]*x[i])", "a[i] >= -1"]),
        Problem(minimize="sum(c[i]*(a[i] - t[i])**2)", over="a", subject_to=["0 <= a[i] <= 1"], given="c[i] > 0"),
        Problem(minimize=f"sum((t[i] - {F})**2)/n + c*norm(theta)**2", over="theta, theta0", given="c > 0"),
        Problem(minimize="sum(a[i]**2 if y[i] > 0 else 2*a[i])", over="a", subject_to="a[i] >= 1"),
        Problem(minimize="(1 + c)*norm(w)**2", over="w", subject_to="dot(w, x[i]) >= 1", given="c > 0"),
    ],
    ids=[
        "a dual",
        "linear",
        "coupled",
        "unconstrained",
        "vector equation",
        "weighted box",
        "ridge",
        "by class",
        "compound weight",
    ],
)
def test_any_convex_qp_gets_a_checked_dual(primal):
    derived = dual(primal)
    assert derived.problem.sense != primal.sense
    derived.check().require()


@pytest.mark.parametrize("objective", [f"{VALUE} + 1", f"{VALUE} - 1"], ids=["too high", "too low"])
def test_the_check_catches_a_wrong_dual(objective):
    derived = dual(hard_margin_qp)
    derived.problem = Problem(maximize=objective, over="alpha", subject_to=derived.problem.constraints)
    assert derived.check().status == "refuted"


def test_a_dual_with_a_mixed_weight_is_a_convex_qp_too():
    fair = [*soft_margin_qp.constraints.values(), "sum(t[i]*dot(theta, x[i])) == 0"]
    primal = Problem(minimize=soft_margin_qp.objective, over=soft_margin_qp.variables, subject_to=fair, given="C > 0")
    standard_form(dual(primal).problem).check().require()


def test_multipliers_take_the_names_asked_for_and_avoid_those_in_use():
    assert dual(soft_margin_qp, multipliers={"margin": "lambda"}).problem.variables == ("lambda",)
    assert dual(Problem(minimize="alpha**2", over="alpha", subject_to="alpha >= mu")).problem.variables == ("nu",)
    with pytest.raises(DerivationError, match="the keys are: margin, slack"):
        dual(soft_margin_qp, multipliers={"margins": "a"})
    with pytest.raises(DerivationError, match="in use"):
        dual(soft_margin_qp, multipliers={"margin": "C"})


def test_the_kkt_conditions_serve_as_hypotheses():
    kkt = dual(hard_margin_qp).kkt
    Claim("norm(theta)**2 == sum(alpha[i])", kkt).check().require()
    assert Claim("alpha[i] > 0", kkt).check().status == "refuted"


def test_what_is_not_convex_has_no_dual_here():
    with pytest.raises(DerivationError, match="not a convex QP or cone program"):
        dual(Problem(maximize="norm(w)", over="w", subject_to="dot(w, x[i]) >= 1"))
