"""Each known way to a false proof."""

import pytest
from sympy import S

from derivations import Claim, Derivation, DerivationError, NotationError, Problem, Step
from derivations.proof import deciding
from derivations.proof.core.evaluator import Instance
from derivations.svm import hinge_risk, soft_margin_qp


def least(objective, *constraints, over="a", given=None):
    return Problem(minimize=objective, over=over, subject_to=constraints, given=given)


@pytest.mark.parametrize(
    "given", [["a > 1", "a < 0"], ["n < 1"], ["y[i] == 0"], ["norm(theta) < 0"], ["both_classes", "y[i] == 1"]]
)
def test_contradictory_hypotheses_prove_nothing(given):
    verdict = Claim("1 == 2", given).check()
    assert verdict.status == "undecided"
    assert "contradict" in str(verdict)


def test_problems_that_are_never_feasible_are_not_called_equivalent():
    assert Step(least("a", "a > 1", "a < 0"), least("-a", "a > 1", "a < 0")).check().status == "undecided"


def test_a_step_may_not_assume_anything_of_a_variable():
    with pytest.raises(NotationError, match="mentions the variable a"):
        Step(least("a**2"), least("a"), given="a == 1")


def test_an_index_may_not_escape_through_a_map():
    with pytest.raises(NotationError, match="free index i"):
        Step(least("sum(z[i])", over="z"), least("n*a"), forward={"a": "z[i]"}, backward={"z[i]": "a"})
    with pytest.raises(NotationError, match="free index j"):
        Step(soft_margin_qp, hinge_risk, backward={"zeta[i]": "y[j]"})


def test_a_map_may_not_use_what_it_is_to_give():
    with pytest.raises(NotationError, match="uses zeta"):
        Step(soft_margin_qp, hinge_risk, backward={"zeta[i]": "zeta[i]"})


def test_a_variable_of_one_problem_is_no_parameter_of_the_other():
    with pytest.raises(NotationError, match="theta0 is a variable of one problem"):
        Step(hinge_risk, Problem(minimize=hinge_risk.objective, over="theta", given="C > 0"))


def test_a_parameter_has_one_shape_in_a_step():
    with pytest.raises(NotationError, match="one value per observation"):
        Step(least("a*sum(c[i])"), least("a*c"))


def test_a_variable_does_not_map_to_its_namesake_of_another_shape():
    with pytest.raises(NotationError, match=r"differ in the shape of the variable a.*give it in forward"):
        Step(least("sum(a[i]**2)"), least("a**2"))


def test_steps_must_join():
    with pytest.raises(DerivationError, match="steps 1 and 2 do not join"):
        Derivation([Step(least("a"), least("a")), Step(least("a", "a >= 0"), least("a", "a >= 0"))])


def test_steps_join_whatever_the_order_of_their_terms():
    one, other = least("a + 1", "a >= 0", "a <= 1"), least("1 + a", "0 <= a <= 1")
    Derivation([Step(one, one), Step(other, other)]).check().require()


def test_side_conditions_must_hold_at_once():
    steps = [Step(least("c*a**2"), least("c*a**2"), given=condition) for condition in ("c > 0", "c < 0")]
    assert all(step.check() for step in steps)
    assert Derivation(steps).check().status == "undecided"


def test_a_parameter_may_share_the_transform_s_letter():
    first = least("a", "a >= t")
    assert Step(first, least("a**2", "a >= t"), transform="t**2", domain="t >= 0", given="t >= 0").check()
    assert Step(first, least("a**2", "a >= t"), transform="t**2", given="t >= 0").check().status == "refuted"


def test_a_map_is_not_captured_by_a_sum():
    first, second = least("sum((z[i] - sum(c[j], j))**2)", over="z"), least("sum(u[j]**2, j)", over="u")
    forward, backward = {"u[i]": "z[i] - sum(c[j], j)"}, {"z[j]": "u[j] + sum(c[i])"}
    Step(first, second, forward=forward, backward=backward).check().require()
    assert Step(first, second, forward={"u[i]": "z[i] - n*c[i]"}, backward=backward).check().status == "refuted"


@pytest.mark.parametrize(
    "formula",
    [
        "t/t == 1",
        "t*t**-1 == 1",
        "exp(log(t)) == t",
        "(t**(1/2))**2 == t",
        "u/0 == u/0",
        "0*(1/t) == 0",
        "1/t - 1/t == 0",
        "1/(1/t) == t",
        "sum(a[i]/a[i]) == n",
        "a[i] == 0 or sum(a[i]/a[i]) == n",
        "1/t != 0 or t == 0",
        "max(1, 0/t) == 1",
    ],
)
def test_an_undefined_term_is_refuted(formula):
    assert Claim(formula).check().status == "refuted"


def test_an_undefined_hypothesis_proves_nothing():
    assert Claim("t != 0", "t/t == 1").check().status == "undecided"


def test_a_point_that_breaks_another_constraint_refutes_nothing():
    problem = least("s", "a[i] > 0", "sum(1/a[i]) >= 2", "log(sum(1/a[i]) - 1) <= s", over="s, a")
    assert Step(problem, problem).check().status != "refuted"


def test_a_power_that_may_be_defined_is_not_refuted():
    assert Claim("t**k >= 0", "k == 2").check().status == "undecided"


@pytest.mark.parametrize(
    "step",
    [
        Step(least("a"), least("0*a"), transform="0*t"),
        Step(least("a"), least("-a"), transform="-t"),
        Step(least("a"), Problem(maximize="a", over="a")),
        Step(least("a"), least("a**2"), transform="t**2", domain="t >= 0"),
        Step(
            least("a", "a != 0"),
            Problem(maximize="1/a", over="a", subject_to="a != 0"),
            transform="1/t",
            domain="t != 0",
        ),
        Step(least("a**2"), least("b**2", over="b"), forward={"b": "a*a/a"}, backward={"a": "b"}),
    ],
    ids=["constant", "decreasing", "other sense", "outside the domain", "across a pole", "undefined map"],
)
def test_a_bad_transform_or_map_is_refuted(step):
    assert step.check().status == "refuted"


def test_a_false_lemma_is_not_believed():
    assert Claim("a > 0", lemmas="a > 1").check().status == "refuted"
    assert Step(least("a"), least("a", "a >= 0"), lemmas="a >= 0").check().status == "refuted"
    assert Claim("a**2 >= 0", lemmas="a > 1").check().status == "undecided"


def test_a_tiny_number_keeps_its_sign():
    assert Claim("log(1 + exp(-100)) < exp(-200)").check().status == "refuted"
    assert Claim("a > 0", "log(1 + exp(-200)) < exp(-400)").check().status != "proved"


@pytest.mark.parametrize(
    "exponent",
    [
        "y[i]*dot(w, x[i]) + 2 - dot(w, x[i])*y[i]",
        "(1 if y[i] > 0 else 0) + 2 - (1 if y[i] + 0*y[j] > 0 else 0)",
    ],
)
def test_an_exponent_whose_names_cancel_makes_no_power_positive(exponent):
    power = f"t**({exponent}) + 0*max(0, y[i]*dot(w, x[i]))"
    assert Claim(f"{power} > 0").check().status != "proved"
    assert Claim("t != 0", lemmas=f"{power} > 0").check().status == "refuted"


def test_a_lemma_does_not_pass_one_kind_of_power_off_as_the_other():
    assert Claim("t != 0", "a == 2", lemmas="t**a == t**2").check().status == "refuted"


def test_a_label_in_an_exponent_does_not_change_the_kind_of_power():
    lemmas = ["(1 if (-1)**y[i] > 0 else 0) == 0", "(1 if exp(y[i]*log(-1)) > 0 else 0) == 0"]
    assert Claim("1 == 2", lemmas=lemmas).check().status == "refuted"
    assert Step(least("a"), least("-a"), lemmas=lemmas).check().status == "refuted"


@pytest.mark.parametrize("lemma", ["1/0 == 0", "log(t) == log(t)", "t**a > 0", "sqrt(t) == sqrt(t)"])
def test_a_lemma_must_be_defined(lemma):
    problem = least("b", over="b")
    for statement in (
        Claim("1 == 1", lemmas=lemma),
        Step(problem, problem, lemmas=lemma),
        Step(problem, problem, second_lemmas=lemma),
    ):
        assert statement.check().status == "undecided"
        assert "is defined in lemma 1" in str(statement.check())


def with_classes(formula, *given):
    return Claim(formula, given, indices={"k, l, c[i]": "K"}).check()


@pytest.mark.parametrize("formula", ["a[i] == a[k]", "i == k", "c[i] == i", "g[k] == g[i]", "norm(w[k] - w[i]) >= 0"])
def test_indices_of_different_sizes_do_not_mix(formula):
    with pytest.raises(NotationError):
        with_classes(formula)


@pytest.mark.parametrize(
    ("formula", "given"),
    [
        # Sizes are unrelated.
        ("sum(1, k) == sum(1, i)", []),
        ("sum(g[k], k) <= n", ["g[k] <= 1"]),
        # Two indices may be the same, and may differ.
        ("i != j", []),
        ("k == l", []),
        ("Q[i, j] == 0", ["i != j => Q[i, j] == 0"]),
        ("sum(Q[i, j], i, j) <= 0", ["i != j => Q[i, j] <= 0"]),
        ("any(k != c[i] for k in range(K))", []),
        # A lookup is neither onto nor one to one.
        ("g[k] >= 0", ["g[c[i]] >= 0"]),
        ("any(c[i] == k for i in range(n))", []),
        ("c[i] == c[j] => i == j", []),
        ("sum(c[i] == k) <= 1", []),
        ("sum(g[c[i]]) == sum(g[k], k)", ["n == K"]),
        # A filter may leave nothing.
        ("min(a[i] for i in range(n) if y[i] > 0) >= min(a[i])", []),
        ("max(g[k] for k in range(K) if k != c[i]) <= largest(g[k], k)", []),
        ("sum(a[i] for i in range(n) if y[i] > 0) > 0", ["a[i] > 0"]),
        ("any(a[i] > 0 for i in range(n) if y[i] > 0)", ["all(a[i] > 0 for i in range(n) if y[i] > 0)"]),
        ("sum(a[i] for i in range(n) if y[i] > 0)/sum(y[i] > 0) <= max(a[i])", []),
    ],
)
def test_what_indices_do_not_promise_is_refuted(formula, given):
    assert with_classes(formula, *given).status == "refuted"


@pytest.mark.parametrize(
    "given",
    [
        ["i != j => c[i] != c[j]", "n > K"],
        ["any(c[i] == k for i in range(n))", "n < K"],
        ["sum(y[i]) == 0", "n == 3"],
        ["2*K == 5"],
        ["any(a[j] > a[i] for j in range(n))"],
    ],
)
def test_hypotheses_that_only_counting_contradicts_prove_nothing(given, monkeypatch):
    monkeypatch.setattr(deciding, "SECONDS_A_CHECK", 1.5)
    verdict = with_classes("g[k] == g[k]", *given)
    assert (verdict.status, verdict.obligations[0].status) == ("undecided", "undecided")


@pytest.mark.parametrize(("formula", "values"), [("y[i]**3 == y[i]", {"y": [S(2)]}), ("t > 0", {"t": S(1)})])
def test_a_proposed_counterexample_is_not_believed(formula, values, monkeypatch):
    monkeypatch.setattr(deciding, "search", lambda *_, **__: None)
    monkeypatch.setattr(deciding.examples, "find", lambda *_: Instance(1, 1, values))
    assert Claim(formula).check().status == "undecided"
