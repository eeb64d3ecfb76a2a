import json
import pickle
import random
from pathlib import Path

import pytest
from sympy import Integer, Rational, Symbol

from derivations import Derivation, DerivationError, NotationError, Problem, Step, derive, dual
from derivations.language import terms as t
from derivations.language.trees import substitute
from derivations.svm import hinge_risk, soft_margin_qp, variants
from tests.derivations.proof.pairs import DIFFERENT, EQUIVALENT, HINGE, M, hinge, low, soft

CASES = json.loads((Path(__file__).parents[2] / "cases/pairs.json").read_text("utf-8"))


def built(pair):
    first, second, given = pair
    return first(), second(), given


def assert_derived(first, second, given=None):
    found = derive(first, second, given)
    assert (found.steps[0].first, found.steps[-1].second) == (first, second)
    assert all(step.why for step in found.steps)
    assert found.check()


def refusal(first, second, given=None):
    with pytest.raises(DerivationError, match="leaves open whether there is one") as caught:
        derive(first, second, given)
    return str(caught.value)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_sample_pairs(case):
    first, second = Problem(**case["first"]), Problem(**case["second"])
    first = dual(first).problem if case.get("second_is_the_dual") else first
    if case["equivalent"]:
        assert_derived(first, second, case["given"])
    else:
        assert "differ here" in refusal(first, second, case["given"])


# tests.benchmarks.deriving runs all the pairs.
@pytest.mark.parametrize("name", [*EQUIVALENT][::2])
def test_equivalent_problems_are_derived(name):
    assert_derived(*built(EQUIVALENT[name]))


@pytest.mark.parametrize("name", [*DIFFERENT][::2])
def test_other_problems_are_not(name):
    first, second, given = built(DIFFERENT[name])
    with pytest.raises(DerivationError, match="leaves open whether there is one"):
        derive(first, second, given)


@pytest.mark.parametrize(
    ("first", "second", "given", "shown"),
    [
        ("abs(u - t)", "t*abs(u - t)", "t > 0", "t′ ↦ t t′"),
        ("sum((u - t[i])**2)", "n*u**2 - 2*u*sum(t[i])", None, "t′ ↦ t′ - Σᵢ (t⁽ⁱ⁾)²"),
        ("(u - t)**2", "2*(u - t)**2", None, "t ↦ 2 t"),
    ],
)
def test_a_parameter_named_t_is_not_the_objective(first, second, given, shown):
    found = derive(Problem(minimize=first, over="u"), Problem(minimize=second, over="u"), given)
    assert shown in str(found)
    assert found.check()


def test_a_dual_in_the_other_multiplier():
    mine = Problem(
        maximize="sum(C - mu[i]) - sum((C - mu[i])*(C - mu[j])*y[i]*y[j]*dot(x[i], x[j]), i, j)/2",
        over="mu",
        subject_to=["0 <= mu[i] <= C", "sum((C - mu[i])*y[i]) == 0"],
    )
    assert_derived(dual(soft_margin_qp).problem, mine)


def disguised(problem, generator):
    """The same problem with other names, signs, scales and order."""
    values, names = {}, generator.sample(["a", "e", "f", "h", "q", "r", "s", "u", "v", "z"], len(problem.variables))
    for name, new in zip(problem.variables, names, strict=True):
        shape, reference = problem.shapes[name], problem.reference(name)
        renamed = reference.xreplace({shape.symbol: t.Vector(new) if shape.length else Symbol(new)})
        values[reference] = t.Mul(generator.choice([Integer(1), Integer(-1), Integer(2), Rational(-1, 3)]), renamed)
    factor = generator.choice([Integer(1), Integer(-2), t.Div(t.ONE, t.COUNT)])
    sense = "minimize" if (problem.sense == "minimize") == (factor != -2) else "maximize"
    constraints = [substitute(constraint, values) for constraint in problem.constraints.values()]
    generator.shuffle(constraints)
    objective = t.Mul(factor, substitute(problem.objective, values))
    return Problem(**{sense: objective}, over=sorted(names), subject_to=constraints, given=problem.given)


@pytest.mark.parametrize("name", variants)
def test_variants_and_their_duals_are_known_in_disguise(name):
    for problem in (variants[name], dual(variants[name]).problem):
        assert_derived(problem, disguised(problem, random.Random(name)))


def test_the_reasons_say_what_was_done():
    reasons = " ".join(step.why for step in derive(*built(EQUIVALENT["all at once"])).steps)
    for words in ("ξ as small as", "Rename w to v and b to c", "Change the sign of w and b", "Rescale", "Negate"):
        assert words in reasons


def test_the_error_shows_only_what_differs():
    message = refusal(soft(), low(f"(norm(w)**2 + b**2)/2 + C*sum({HINGE})", "w, b")())
    assert message.endswith("They differ here:\n  only the second objective has the term b²/2")


@pytest.mark.parametrize(
    ("name", "conditions"),
    [
        ("C of any sign", "['C > 0']"),
        ("parameters not linked", "['2*C*lam == 1']"),
        ("widest margin of any data", "['both_classes', 'separable']"),
    ],
)
def test_the_error_names_conditions_that_are_missing(name, conditions):
    assert refusal(*built(DIFFERENT[name])).endswith(f"proved if you add given={conditions}.")


def test_the_error_can_be_pickled():
    with pytest.raises(DerivationError) as caught:
        derive(*built(DIFFERENT["no intercept"]))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_every_step_shows_what_either_problem_assumes():
    found = derive(soft(), low(f"norm(w)**2/2 + D*sum({HINGE})", "w, b", given="D < 5")(), "C == D")
    assert all("given: C > 0; D < 5; C = D" in str(step) for step in found.steps)


@pytest.mark.parametrize(
    ("second", "given", "words"),
    [
        (low(f"norm(w)**2/2 + C*sum({HINGE})", "w, b", targets="y"), None, "target"),
        (low(f"norm(w)**2/2 + C*sum({HINGE})", "w"), None, "b is a variable of one problem"),
        (low(f"norm(w)**2/2 + sum(C[i]*{HINGE})", "w, b", given=None), None, "C is"),
        (hinge, "b > 0", "mentions the variable b"),
        (lambda: dual(soft()), None, "take its .problem"),
    ],
)
def test_names_mean_the_same_in_both_problems(second, given, words):
    with pytest.raises(DerivationError, match=words):
        derive(soft(), second(), given)


def test_a_derivation_displays_with_its_reasons_and_maps():
    found = derive(soft_margin_qp, hinge_risk)
    assert isinstance(found, Derivation)
    assert all(part in found._repr_latex_() for part in (r"\Updownarrow", "as small as", r"\gets"))


def test_a_step_finds_a_map_and_shows_it():
    step = Step(soft_margin_qp, hinge_risk)
    assert str(step.backward["zeta"]) == "max(0, 1 - y[i]*(dot(theta, x[i]) + theta0))"
    assert "backward: ζ⁽ⁱ⁾ ← max(0, " in str(step)
    assert step.check()


@pytest.mark.parametrize(
    "name",
    ["scaled slack", "one slack for two", "1-norm by parts", "Crammer and Singer", "transposed slacks", "dual, with w"],
)
def test_a_step_finds_its_maps(name):
    first, second, _ = built(EQUIVALENT[name])
    assert Step(first, second).check()


def test_a_step_keeps_the_maps_that_are_stated():
    second = low("norm(w)**2/2 + C*sum(max(0, 1 - y[i]*(dot(w, x[i]) - c)))", "w, c")()
    assert Step(soft(), second, forward={"c": "-b"}).check()
    wrong = Step(soft(), second, forward={"c": "b"})
    assert str(wrong.forward["c"]) == "b"
    assert not wrong.check()


def test_a_guess_that_fails_refutes_nothing():
    forgotten = low("norm(w)**2/2 + C*sum(xi[i])", "w, b, xi", f"{M} >= 1 - xi[i]")()
    verdict = Step(forgotten, hinge(), forward={"w": "w"}).check()
    assert not verdict
    assert all(each.status != "refuted" for each in verdict.obligations if "backward" in each.name)


def test_a_step_from_a_primal_to_its_dual_says_what_to_do():
    primal, mine, _ = built(DIFFERENT["primal for dual"])
    for first, second in ((primal, mine), (mine, primal)):
        with pytest.raises(NotationError, match=r"derive\(dual\(primal\)\.problem, mine\)"):
            Step(first, second)
