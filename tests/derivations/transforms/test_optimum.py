"""Claims about an optimum, and about two."""

import json
from pathlib import Path

import pytest

from derivations import Claim, DerivationError, NotationError, Problem, dual, svm
from derivations.svm import hard_margin_qp, hinge_risk, soft_margin_qp, variants

CASES = json.loads((Path(__file__).parents[2] / "cases/optimum.json").read_text("utf-8"))
HIGHER = {"other": {"C": "D"}, "given": "C < D"}
CAPPED = Problem(maximize="c*a", over="a", subject_to="a <= u", given="c > 0")
SEPARABLE = Problem(
    minimize="norm(theta)**2/2", over="theta, theta0", subject_to=hard_margin_qp.constraints, given="separable"
)
KERNEL = Problem(minimize="sum(a[i]*a[j]*Q[i, j], i, j)/2 - sum(a[i])", over="a", given="semidefinite(Q)")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_samples(case):
    verdict = Claim(case["formula"], optimum_of=getattr(svm, case["problem"]), **case["options"]).check()
    assert verdict.status == case["expect"]
    assert any("KKT" in cite for cite in verdict.cites)


@pytest.mark.parametrize(
    ("formula", "problem", "options"),
    [
        ("norm(theta) <= norm(theta′)", hinge_risk, {"other": {"C": "2*C"}}),
        ("w[k] == w′[k]", variants["crammer_singer"], {"other": {}}),
        ("e[i] == e′[i]", variants["least_squares_svm"], {"other": {}}),
        ("norm(w) <= norm(w′)", variants["svr"], HIGHER),
        ("rho <= rho′", variants["nu_svm"], {"other": {"nu": "kappa"}, "given": "nu < kappa"}),
        ("a < a′", CAPPED, {"other": {"u": "u + 1"}}),
        ("a′ == 3", CAPPED, {"other": {"u": 3}}),
        ("sum(lambda[i]*y[i]) == 0", dual(hard_margin_qp, {"margin": "lambda"}), {}),
    ],
)
def test_any_problem_with_a_dual(formula, problem, options):
    Claim(formula, optimum_of=problem, **options).check().require()


def test_an_optimum_need_not_beat_a_point_that_is_not_feasible_for_it():
    assert Claim("u == v", optimum_of=CAPPED, other={"u": "v"}).check().status == "refuted"


def test_other_data_gets_conditions_of_its_own():
    given = [*map(str, Claim("1 > 0", optimum_of=SEPARABLE, other={"y": "z"}).given)]
    assert {"separable", "abs(z[i]) == 1", "z[i]*(dot(theta_s′, x[i]) + theta0_s′) >= 1"} <= {*given}
    assert "semidefinite(R)" in map(str, Claim("1 > 0", optimum_of=KERNEL, other={"Q": "R"}).given)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"other": {}}, "goes with optimum_of"),
        ({"optimum_of": "soft_margin_qp"}, "takes a Problem"),
        ({"optimum_of": soft_margin_qp}, "pass other="),
        ({"optimum_of": soft_margin_qp, "other": "D"}, "takes a dict"),
        ({"optimum_of": soft_margin_qp, "other": {"c": "D"}}, r"\(C, x, y\), but has the key c"),
        ({"optimum_of": soft_margin_qp, "other": {"theta": "w"}}, "has the key theta"),
        ({"optimum_of": soft_margin_qp, "other": {"C": "theta0"}}, "theta0 is neither"),
        ({"optimum_of": soft_margin_qp, "other": {"C": "theta0′"}}, "would name both"),
        ({"optimum_of": soft_margin_qp, "other": {"C": "c[i]"}}, "of that shape"),
        ({"optimum_of": soft_margin_qp, "other": {"x[i]": "2"}}, "of that shape"),
        ({"optimum_of": soft_margin_qp, "other": {"x[i]": "x[i]", "x[j]": "-x[j]"}}, "at most once"),
        ({"optimum_of": KERNEL, "other": {"Q[i, j]": "2*Q[i, j]"}}, "another name"),
    ],
)
def test_bad_arguments(options, words):
    with pytest.raises(NotationError, match=words):
        Claim("theta0 == theta0′", **options)


def test_a_problem_without_a_dual_is_refused():
    with pytest.raises(DerivationError, match="convex"):
        Claim("a == 0", optimum_of=Problem(minimize="-a**2", over="a"))
