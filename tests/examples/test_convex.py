"""Functions in cases, norms and exponentials: from the formula to a proved dual, and by both to one optimum."""

from functools import cache

import numpy as np
import pytest

import svmnum
from derivations import Claim, DerivationError, Problem, dual, standard_form, to_qp
from derivations.svm import variants
from svmnum.qp.evaluate import evaluate
from tests.examples.convex import CONIC, LOGISTIC, PIECEWISE, cases
from tests.examples.formulations import HINGE, PENALTY, M, risk, sample

SAMPLES = {case["name"]: case for kind in ("functions", "cones") for case in cases(kind)}
SOLVABLE = {name: Problem(**case["problem"]) for name, case in SAMPLES.items() if "optimum" in case}
PROBLEMS = SOLVABLE | PIECEWISE | CONIC
dual_of = cache(lambda name: dual(PROBLEMS[name]))
# The catalog proves four more. `python -m tests.benchmarks.duals` proves them all.
PROVED = [
    "margin-in-a-ball",
    "group-penalty",
    "pinball by a truth",
    "a budget of squared slacks",
    "group lasso",
    "root mean square",
    "exponential loss",
    "most entropy",
    "a bound on inner products",
]


def solve(problem, *data, **values):
    return svmnum.solve(svmnum.assemble(problem, *data, **values))


@pytest.mark.parametrize("name", SOLVABLE)
def test_a_sample_has_its_optimum(name):
    case = SAMPLES[name]
    for problem in (SOLVABLE[name], dual_of(name)):
        solution = solve(problem, case["X"], case.get("y"), values=case["values"])
        assert solution.objective == pytest.approx(case["optimum"], rel=1e-7)
        for variable, value in case.get("unique", {}).items():
            assert solution[variable] == pytest.approx(np.array(value), abs=1e-4)


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - SOLVABLE.keys()))
def test_a_sample_that_is_not_convex_is_refused_with_the_place(name):
    for transform in (dual, standard_form):
        with pytest.raises(DerivationError, match=r"not a convex .* in (the objective|constraint 0), "):
            transform(Problem(**SAMPLES[name]["problem"]))


@pytest.mark.parametrize("name", PIECEWISE | CONIC)
def test_the_dual_has_the_optimum_and_leads_back_to_it(name):
    problem, data = PROBLEMS[name], sample(PROBLEMS[name])
    data = {key: value for key, value in data.items() if key == "values" or key.lower() in problem.shapes}
    optimum, solution = solve(problem, **data).objective, solve(dual_of(name), **data)
    assert solution.objective == pytest.approx(optimum, rel=1e-7, abs=1e-12)
    point = {"G": 3, "x": data.get("X", 0), "y": data.get("y", 0), **data["values"], **solution.variables}
    assert evaluate(problem.objective, point) == pytest.approx(optimum, rel=1e-5, abs=1e-8)


@pytest.mark.parametrize("name", PROVED)
def test_the_dual_and_the_way_back_are_proved(name):
    dual_of(name).check().require()
    dual_of(name).back.check().require()


@pytest.mark.parametrize("name", ["group lasso", "most entropy"])
def test_the_working_and_the_blocks_are_proved(name):
    dual_of(name).steps.check().require()
    standard_form(PROBLEMS[name]).check().require()


def test_a_tangent_is_proved_under_a_weight_that_is_a_quotient():
    premises, share = "C/g*(a*g/C) == a and exp(r) <= z and a >= 0", "a*r - C/g*(z + xlogx(a*g/C)) + a"
    assert Claim(f"{premises} and C/g > 0 => {share} <= 0", ["C > 0", "g > 0"]).check()
    assert Claim(f"{premises} and C/g > 0 => {share} < 0", ["C > 0", "g > 0"]).check().status == "refuted"


def test_a_variable_under_a_log_comes_back_from_the_dual():
    assert solve(dual(Problem(minimize="a - 2*log(a)", over="a", subject_to="a > 0")))["a"] == pytest.approx(
        2, abs=1e-4
    )


@pytest.mark.parametrize(
    ("objective", "least"),
    [("max(0, b, -b - 4)**2 + max(b, -b - 4)", -2), ("min(0, log(b))**2 - log(b) + b/10", 1 - np.log(10))],
)
def test_a_squared_ramp_shares_no_slack_with_its_plain_operand(objective, least):
    assert solve(Problem(minimize=objective, over="b")).objective == pytest.approx(least)


@pytest.mark.parametrize(
    ("objective", "constraint", "least"),
    [
        ("sum(a[i]**2)/2", "y[i] < 0 => sqrt(sum((a[i] - u[i])**2 for i in range(n) if y[i] > 0)) <= 1", 1 / 8),
        ("sum(a[i]**2 + u[i]) + max(exp(a[i]) for i in range(n) if y[i] > 0) + 1", "a[i] >= 0", 1),
        (
            "sum(y[i] + sqrt((a[j] - u[j])**2 + 1) if i == j else 0, i, j)",
            "a[i] == 0",
            3.25**0.5 + 5**0.5 + 1.25**0.5 - 1,
        ),
        ("sum(a[i]**2) + sum(y[i] + sum((u[i] - b)**2))", "a[i] >= 0", 17.5),
        ("sum(u[i]*y[i]) + huber(b, 1) + b/2", "a[i] >= 0", 3.875),
        ("sum(u[i]) + b**2/2 + sum(max(0, -b) if y[i] > 0 else -b)", "a[i] >= 0", -3),
        ("sum(u[i]) + b**2/2 + sum(exp(-b - 99) if y[i] > 0 else -b) - sum(b if y[i] > 0 else 0)", "a[i] >= 0", -5.5),
    ],
)
def test_sums_with_filters_keep_their_own_rows(objective, constraint, least):
    problem = Problem(minimize=objective, over="a, b" if "b" in objective else "a", subject_to=constraint)
    for stated in (problem, dual(problem)):
        assert solve(stated, y=[1, -1, -1], u=[1.5, -2, -0.5]).objective == pytest.approx(least, abs=1e-8)


def test_a_root_that_grows_without_limit_has_no_optimum():
    with pytest.raises(svmnum.SvmError, match="no optimum"):
        solve(Problem(maximize="sqrt(a)", over="a", subject_to="a >= 1"))


def test_group_lasso_has_a_norm_bound_for_each_group():
    bound = "√(Σ_{d: g⁽ᵈ⁾ = k} (Σᵢ α⁽ⁱ⁾ x⁽ⁱ⁾[d])²) ≤ C  ∀k"
    assert bound in str(dual_of("group lasso").problem)


def test_the_blocks_say_which_rows_are_cones():
    form = standard_form(variants["robust_svm"])
    assert form.cones == [("second-order", [2, 3])] and "block rows 3 to 4 of h - Gz lie in the second" in str(form)
    with pytest.raises(DerivationError, match="needs a cone"):
        to_qp(variants["robust_svm"])


@pytest.mark.parametrize(
    ("problem", "reason"),
    [
        (risk(f"C*sum({HINGE}) - norm(w)"), "norm.w. is convex, but stands where a concave"),
        (risk(f"{PENALTY} - C*sum({LOGISTIC})"), "is convex, but stands where a concave"),
        (risk(f"{PENALTY} + sum(log({M}))"), "is concave, but stands where a convex"),
        (risk(f"sum({HINGE})", subject_to="norm(w)**2 >= 1"), "is convex, but stands where a concave"),
        (risk(f"sum({HINGE}) + r*norm(w)"), "the sign of r is not known"),
        (risk(f"{PENALTY} + sum(log(exp({M}) - 1))"), "needs -1 >= 0"),
        (Problem(minimize="sum(a[i]*log(a[i]))", over="a", subject_to="a[i] >= 1"), "is xlogx"),
        (Problem(minimize="(b + 1)**2 + sqrt(b) - sqrt(b)", over="b"), "needs b >= 0"),
        # Both factors may be negative.
        (Problem(maximize="log(a*b*exp(a))", over="a, b", subject_to=["-5 <= a <= 2", "-5 <= b <= 2"]), "a.b.exp"),
        # The cone keeps only some of the a[i] positive.
        (
            Problem(minimize="sum(a[i]) - s", over="a, s", subject_to=["c[i] > 0 => exp(s) <= a[i]", "a[i] > 0"]),
            "> 0 is not",
        ),
        (risk("R**2", "a, R", "norm(x[i] - a)**2 <= R**2", vectors="a"), "If R is a radius, write"),
    ],
)
def test_what_is_not_convex_is_refused_with_the_reason(problem, reason):
    with pytest.raises(DerivationError, match=reason):
        dual(problem)


def test_strong_duality_is_cited_only_where_its_condition_is_shown():
    assert any("Slater" in cite for cite in dual_of("margin-in-a-ball").check().cites)
    # Only w = 0 is feasible, and no multiplier holds it there.
    touching = risk("dot(w, v)", "w", "norm(w - u) <= norm(u) and dot(w, u) <= 0", given=(), vectors="u, v")
    worked = dual(touching)
    assert worked.strong_duality is None and "Not claimed" in str(worked)
    assert (verdict := worked.check()) and not verdict.cites
    with pytest.raises(DerivationError, match="need not meet the KKT conditions"):
        Claim("norm(w) == 0", optimum_of=touching)
    # At t = 0 the optimum is b = 0, where the root has no slope.
    assert (
        dual(Problem(minimize="b - sqrt(t - b)", over="b", subject_to="0 <= b <= t", given="t >= 0")).strong_duality
        is None
    )


def test_an_optimum_is_spoken_of_only_through_proved_working():
    assert Claim(
        "b == -2", optimum_of=Problem(minimize="max(0, b, -b - 4)**2 + max(b, -b - 4) + b*b/8", over="b")
    ).check()
    assert Claim("a > 0", optimum_of=Problem(minimize="a - log(a)", over="a")).check().status == "undecided"
    by_class = Problem(minimize="b**2/2 - sum(b if y[i] > 0 else 0) - sum(b if y[i] < 0 else 0)", over="b")
    assert Claim("b == n", optimum_of=by_class).check()


@pytest.mark.parametrize(
    ("formula", "given"),
    [
        ("dot(u, w) < t*s", ["norm(w) <= t", "norm(u) <= s"]),  # at w = 0
        ("t*s > 0", ["norm(w) <= t", "norm(u) <= s", "dot(u, w) == t*s"]),
        ("xlogx(a) == a*log(a)", ["a >= 0"]),  # 0 log 0
        ("xlogx(a) < 0", ["0 <= a < 1"]),
        ("relent(a, b) >= a - b", ["a >= 0", "b >= 0"]),
        ("sqrt(sum(w[d]**2 for d in range(p) if g[d] == k)) > 0", ["w[d] > 0"]),  # an empty group
        ("log(sum(exp(w[d]) for d in range(p) if g[d] == k)) <= log(sum(exp(w[d]), d))", []),
    ],
)
def test_nothing_false_is_proved_at_the_edge_of_a_cone(formula, given):
    assert not Claim(formula, given, vectors="u", indices={"d": "p", "k, g[d]": "G"}).check()
