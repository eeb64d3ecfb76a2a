import re

import pytest

from derivations import DerivationError, Problem, Step, dual, standard_form, to_qp
from derivations.svm import hinge_risk, soft_margin_qp
from tests.examples.formulations import HINGE, PENALTY, M, risk


def test_a_hinge_gets_one_slack_and_two_bounds():
    step = to_qp(hinge_risk)
    assert isinstance(step, Step) and step.first == hinge_risk
    assert str(step.second.objective) == "norm(theta)**2/2 + C*sum(zeta[i])"
    assert [*map(str, step.second.constraints.values())] == [
        "zeta[i] >= 1 - y[i]*(dot(theta, x[i]) + theta0)",
        "zeta[i] >= 0",
    ]
    step.check().require()


def test_a_qp_is_left_as_it_is():
    assert to_qp(soft_margin_qp).second == soft_margin_qp


@pytest.mark.parametrize(
    ("problem", "slacks"),
    [
        (risk(f"{PENALTY} + C*sum({HINGE}*{HINGE})"), 1),
        (risk(f"{PENALTY} + C*sum({HINGE})**2"), 1),
        (risk(f"{PENALTY} + C*sum(1 - {M} if {M} < 1 else 0)"), 1),
        (risk(f"{PENALTY} + C*largest({HINGE}, i) + abs(b)"), 2),
        (risk(f"{PENALTY} + sum({HINGE}) + C*sum({HINGE})"), 1),
        (risk(f"{PENALTY} + sum(s[i]*{HINGE})/sum(s[i])", given="s[i] > 0"), 1),
        (risk(f"{PENALTY} + sum({HINGE} if y[i] > 0 else 0)/sum(y[i] > 0)", given="both_classes"), 1),
        (risk(PENALTY, subject_to=f"smallest({M}, i) >= 1"), 0),
        (risk(PENALTY, subject_to=f"sum({HINGE}) <= C"), 1),
        (Problem(maximize=f"sum(min(0, {M} - 1)) - norm(w, 1)", over="w, b"), 2),
        (risk(f"{PENALTY} + zeta*sum({HINGE}) + xi", given="zeta > 0"), 1),
    ],
    ids=lambda value: str(getattr(value, "objective", value)),
)
def test_the_step_is_proved(problem, slacks):
    step = to_qp(problem)
    assert len(step.second.variables) == len(problem.variables) + slacks
    step.check().require()


def test_45_hinges():
    step = to_qp(risk(f"{PENALTY} + C*sum({' + '.join(f'max(0, {k} - {M})' for k in range(1, 46))})"))
    assert len(step.second.variables) == 47
    step.check().require()


@pytest.mark.parametrize("transform", [to_qp, standard_form, dual])
@pytest.mark.parametrize(
    ("term", "constraint", "words"),
    [
        ("min(1, abs(b))", (), "min(1, abs(b)) is concave"),
        ("-abs(b)", (), "abs(b) is convex, but stands where a concave term is needed"),
        ("D*abs(b)", (), "the sign of D is not known"),
        ("max(b - 1, -1)**2", (), "may take either sign"),
        ("-b**2", (), "-b**2 is not convex"),
        ("(b + sum(dot(w, x[i]))) - sum(dot(w, x[i]))**2", (), "sum(dot(w, x[i]))**2 is not convex"),
        ("b + sum(Q[i, j]*dot(w, x[i])*dot(w, x[j]), i, j)", (), "semidefinite(Q)"),
        ("b", "abs(b) >= 1", "in constraint 0, abs(b) is convex"),
        ("b", "abs(b) == 1", "in constraint 0, abs(b) is not linear"),
    ],
)
def test_a_refusal_names_the_term_at_fault(transform, term, constraint, words):
    with pytest.raises(DerivationError, match=re.escape(words)):
        transform(risk(f"{PENALTY} + {term}", subject_to=constraint))
