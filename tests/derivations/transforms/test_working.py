"""What a Dual shows: its text, its working, its conditions and the way back."""

import re
from dataclasses import replace

import numpy as np
import pytest

from derivations import DerivationError, Problem, catalog, dual
from derivations.language.terms import Neg
from derivations.proof.algebra.halves import over_all_rows
from derivations.svm import hinge_risk, soft_margin_qp, variants
from svmnum.qp.evaluate import evaluate
from tests.examples.formulations import CASES, KINDS

GRAM = "1/2*sum(alpha[i]*alpha[j]*y[i]*y[j]*dot(x[i], x[j]), i, j)"
TUBE = "1/2*sum((alpha[i] - alpha_star[i])*(alpha[j] - alpha_star[j])*dot(x[i], x[j]), i, j)"
FIT, BALANCE, EVEN = (
    "sum(y[i]*(alpha[i] - alpha_star[i]))",
    "sum(alpha[i]*y[i]) == 0",
    "sum(alpha[i] - alpha_star[i]) == 0",
)
RIVALS = "sum(alpha[i, k] if k != c[i] else 0, i, k)"
OWN = "((C if k == c[i] else 0) - alpha[i, k])"
ALL = "((sum(alpha[i, l] if l != c[i] else 0, l) if k == c[i] else 0) - (alpha[i, k] if k != c[i] else 0))"


def paired(weight):
    return f"1/2*sum({weight}*{weight.replace('[i', '[j')}*dot(x[i], x[j]), i, j, k)"


TEXTBOOK = {
    "svr": [
        f"{FIT} - epsilon*sum(alpha[i] + alpha_star[i]) - {TUBE}",
        *("0 <= alpha[i] <= C", "0 <= alpha_star[i] <= C", EVEN),
    ],
    "nu_svm": [f"-{GRAM}", "0 <= alpha[i] <= 1/n", BALANCE, "sum(alpha[i]) >= nu"],
    "nu_svr": [
        f"{FIT} - {TUBE}",
        *("0 <= alpha[i] <= C/n", "0 <= alpha_star[i] <= C/n", EVEN, "sum(alpha[i] + alpha_star[i]) <= C*nu"),
    ],
    "one_class": [
        "-1/2*sum(alpha[i]*alpha[j]*dot(x[i], x[j]), i, j)",
        "0 <= alpha[i] <= 1/(nu*n)",
        "sum(alpha[i]) == 1",
    ],
    "least_squares_svm": [f"sum(alpha[i]) - {GRAM} - 1/(2*C)*sum(alpha[i]**2)", BALANCE],
    "l1_svm": ["sum(alpha[i])", "0 <= alpha[i] <= C", "-1 <= sum(alpha[i]*y[i]*x[i][d], i) <= 1", BALANCE],
    "crammer_singer": [f"{RIVALS} - {paired(OWN)}", "alpha[i, k] >= 0", "sum(alpha[i, k], k) == C"],
    "weston_watkins": [
        f"2*{RIVALS} - {paired(ALL)}",
        "not (k != c[i]) or 0 <= alpha[i, k] <= C",
        "sum(alpha[i, k] if k != c[i] else 0, i) == sum(alpha[i, l] if l != c[i] and k == c[i] else 0, i, l)",
    ],
    "ranking": [
        "sum(alpha[i, j] if g[i] > g[j] else 0, i, j)"
        " - norm(sum(alpha[i, j]*(x[i] - x[j]) if g[i] > g[j] else 0, i, j))**2/2",
        "not (g[i] > g[j]) or 0 <= alpha[i, j] <= C",
    ],
    "robust_svm": [
        "sum(alpha[i]) - norm(sum(alpha[i]*y[i]*x[i]) - u)**2/2",
        "0 <= alpha[i] <= C",
        "sum(alpha[i]*y[i]) == 0",
        "norm(u) <= delta*sum(alpha[i])",
    ],
    "svdd": [
        "sum(alpha[i]*norm(x[i])**2) - sum(alpha[i]*alpha[j]*dot(x[i], x[j]), i, j)",
        "0 <= alpha[i] <= C",
        "sum(alpha[i]) == 1",
    ],
    "logistic": [
        "-1/2*sum(alpha[i]*alpha[j]*y[i]*y[j]*dot(x[i], x[j]), i, j)"
        " - C*sum(xlogx(alpha[i]/C) + xlogx(1 - alpha[i]/C))",
        "0 <= alpha[i] <= C",
        "sum(alpha[i]*y[i]) == 0",
    ],
    "softmax": [
        "-1/2*sum(((C if k == c[i] else 0) - alpha[i, k])*((C if k == c[j] else 0) - alpha[j, k])"
        "*dot(x[i], x[j]), i, j, k) - C*sum(xlogx(alpha[i, k]/C), i, k)",
        "alpha[i, k] >= 0",
        "sum(alpha[i, k], k) == C",
    ],
}


@pytest.mark.parametrize("name", variants)
def test_the_dual_is_written_as_textbooks_print_it(name):
    problem = catalog()[f"{name}_dual"].problem
    assert [*map(str, (problem.objective, *problem.constraints.values()))] == TEXTBOOK[name]


@pytest.mark.parametrize("name", CASES | KINDS)
def test_nothing_is_left_to_tidy(name):
    problem = dual((CASES | KINDS)[name]).problem
    for formula in map(str, (problem.objective, *problem.constraints.values())):
        assert not re.search(r"- ?\(?-|(?<![\w.*])1\*|\*1(?![\w/])|n\*\*2/n|sum\(sum\([^()]*\)\)", formula)


def test_the_working_is_a_lecturers():
    steps = dual(soft_margin_qp).steps
    lines = [
        "ℒ = ‖θ‖²/2 + C Σᵢ ζ⁽ⁱ⁾ + Σᵢ α⁽ⁱ⁾ (1 - ζ⁽ⁱ⁾ - y⁽ⁱ⁾ (⟨θ, x⁽ⁱ⁾⟩ + θ₀)) - Σᵢ μ⁽ⁱ⁾ ζ⁽ⁱ⁾",
        "so  θ = Σᵢ α⁽ⁱ⁾ y⁽ⁱ⁾ x⁽ⁱ⁾",
        "∂ℒ/∂θ₀ = -Σᵢ α⁽ⁱ⁾ y⁽ⁱ⁾ = 0",
        "∂ℒ/∂ζ⁽ⁱ⁾ = C - α⁽ⁱ⁾ - μ⁽ⁱ⁾ = 0",
        "ℒ = Σᵢ α⁽ⁱ⁾ - ½ Σᵢ Σⱼ α⁽ⁱ⁾ α⁽ʲ⁾ y⁽ⁱ⁾ y⁽ʲ⁾ ⟨x⁽ⁱ⁾, x⁽ʲ⁾⟩",
        "so  α⁽ⁱ⁾ ≤ C",
        "0 ≤ α⁽ⁱ⁾ ≤ C",
    ]
    for step, line in zip(steps, lines, strict=True):
        assert line in str(step) and step.why and step.rows()


@pytest.mark.parametrize(
    "problem", [hinge_risk, variants["crammer_singer"], variants["weston_watkins"], CASES["lasso"]]
)
def test_each_line_and_the_way_back_are_proved(problem):
    derived = dual(problem)
    derived.steps.check().require()
    derived.back.check().require()


@pytest.fixture
def brief(monkeypatch):
    """The search for a proof of what is false takes a share of the time that a check is allowed."""
    monkeypatch.setattr("derivations.proof.deciding.SECONDS_A_CHECK", 2.0)


def test_a_wrong_derivative_fails_its_line(brief):
    derived = dual(soft_margin_qp)
    first, *rest = derived._lagrangian.gradients["zeta"]
    derived._lagrangian.gradients["zeta"] = [replace(first, coefficient=2), *rest]
    assert [step.check().status for step in derived.steps[2:4]] == ["proved", "refuted"]


def test_a_wrong_objective_fails_the_substitution_and_the_last_line(brief):
    derived = dual(soft_margin_qp)
    right = derived.problem
    derived.problem = Problem(maximize=f"{right.objective} + 1", over="alpha", subject_to=right.constraints)
    assert [step.check().status for step in derived.steps[4:]] == ["refuted", "proved", "refuted"]


@pytest.mark.parametrize("constraints", [["alpha[i] >= 0", BALANCE], ["0 <= alpha[i] <= C/2", BALANCE]])
def test_a_dual_with_wrong_bounds_is_refuted(constraints, brief):
    derived = dual(soft_margin_qp)
    derived.problem = Problem(maximize=derived.problem.objective, over="alpha", subject_to=constraints)
    assert derived.check().status == "refuted"


@pytest.mark.parametrize(("sense", "over"), [("minimize", "alpha"), ("maximize", "alpha, C")])
def test_a_dual_with_the_wrong_sense_or_variables_is_not_proved(sense, over):
    derived = dual(soft_margin_qp)
    derived.problem = Problem(**{sense: derived.problem.objective}, over=over, subject_to=derived.problem.constraints)
    with pytest.raises(DerivationError, match="opposite sense"):
        derived.check()


def test_the_check_is_of_the_conditions_and_solutions_that_are_printed(brief):
    derived = dual(soft_margin_qp)
    derived.recover["theta"] = Neg(derived.recover["theta"])
    assert "θ = -Σᵢ" in str(derived) and derived.check().status == "refuted"
    derived = dual(soft_margin_qp)
    derived.kkt = derived.kkt[:-1]
    assert derived.check().status == "refuted"


def test_an_intercept_of_the_wrong_sign_is_refuted(brief):
    back = dual(soft_margin_qp).back
    assert "θ₀ = z₂" in str(back) and "z₂ of Σᵢ α⁽ⁱ⁾ y⁽ⁱ⁾ = 0" in str(back)
    back["theta0"] = Neg(back["theta0"])
    assert back.check().status == "refuted"


def test_the_conditions_are_the_kkt_conditions_by_name():
    derived = dual(soft_margin_qp)
    assert [*derived.conditions] == [
        "stationarity",
        "primal feasibility",
        "dual feasibility",
        "complementary slackness",
    ]
    assert [each for group in derived.conditions.values() for each in group] == derived.kkt
    assert [*map(str, derived.conditions["dual feasibility"])] == ["alpha[i] >= 0", "mu[i] >= 0"]


def test_all_of_it_displays_in_jupyter():
    d = dual(hinge_risk)
    for part in (d, d.steps, *d.steps[1:], d.conditions, d.conditions["stationarity"], d.recover, d.back):
        assert re.fullmatch(r"\$\\displaystyle .*\\(alpha|mu).*\$", part._repr_latex_(), re.DOTALL)


F = "(dot(w, x[i]) + b)"


def by_class(first, second, other_class="y[i] == -1"):
    parts = (("C", first, "y[i] == 1"), ("D", second, other_class))
    return "norm(w)**2/2 + " + " + ".join(f"{c}*sum({term} for i in range(n) if {rows})" for c, term, rows in parts)


@pytest.mark.parametrize(
    "problem",
    [
        {
            "minimize": by_class("xi[i]", "xi[i]"),
            "over": "w, b, xi",
            "subject_to": [f"y[i]*{F} >= 1 - xi[i]", "xi[i] >= 0"],
        },
        {"minimize": by_class(f"max(0, 1 - {F})", f"max(0, 1 + {F})", "y[i] < 0"), "over": "w, b"},
    ],
    ids=["slacks", "hinge"],
)
def test_a_cost_for_each_class_only_changes_the_box(problem):
    derived = dual(Problem(**problem, given=["C > 0", "D > 0"]))
    assert "0 ≤ α⁽ⁱ⁾ ≤ (C if y⁽ⁱ⁾ = 1 else D)" in str(derived.problem)
    assert derived.problem.objective == dual(soft_margin_qp).problem.objective
    assert "z₃⁽ⁱ⁾ of 0 ≤ α⁽ⁱ⁾" in str(derived.back)
    derived.check().require()


@pytest.mark.parametrize(
    ("first", "second", "is_one"),
    [
        (f"max(0, 1 - {F})**2", f"max(0, 1 + {F})**2", True),
        (f"max(0, 1 - {F})**2", f"max(0, 1 + {F})**4", False),
    ],
)
def test_the_losses_of_two_classes_become_one_only_if_they_mirror_each_other(first, second, is_one):
    stated = Problem(minimize=by_class(first, second), over="w, b").objective
    joined = over_all_rows(stated, ["w", "b"], lambda _: True)
    assert (joined != stated) == is_one
    point = {"x": [[1.0], [2.0], [-3.0]], "y": [1, -1, -1], "w": [0.5], "b": 0.25, "C": 2, "D": 3}
    point = {name: np.array(value) for name, value in point.items()}
    assert evaluate(joined, point) == pytest.approx(evaluate(stated, point))
