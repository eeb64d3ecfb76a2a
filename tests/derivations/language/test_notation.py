import pytest
import sympy

from derivations import Claim, NotationError, Problem
from derivations.language.notation.scope import Scope
from derivations.language.printing import latex, pretty
from derivations.language.text import latex_text
from derivations.proof.core.normal import normal
from derivations.svm import soft_margin_qp


def term(text):
    return Scope().term(text, "a term", vector=None)


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("2*a^2", "2*(a**2)"),
        ("-a^2", "-(a**2)"),
        ("2^3^2", "512"),
        ("a - b - c", "a - (b + c)"),
        ("a/b/c", "a/(b*c)"),
        ("0.1 + 0.2", "3/10"),
        ("1e-30*1e30", "1"),
        ("lambda*lambda", "lambda**2"),
        ("sum(a[i]*b[j], i, j)", "sum(a[i])*sum(b[i])"),
        ("sum(1)", "n"),
        ("a +\n b", "b + a"),
    ],
)
def test_reads_as_mathematics_does(text, same):
    assert normal(term(text)) == normal(term(same))


@pytest.mark.parametrize("text", ["t/t", "max(0, a**2)", "1 - y[i]*f", "b + a", "exp(log(t))", "sum(a[j]*b[i], j)"])
def test_keeps_a_formula_as_written(text):
    assert str(term(text)) == text


@pytest.mark.parametrize(
    ("formula", "message", "marked"),
    [
        ("nrom(theta) >= 0", "did you mean norm", "nrom"),
        ("norm(theta + theta0) >= 0", "a vector is added to a scalar", "theta + theta0"),
        ("zeta[i] >= 1 - zeta", r"write zeta\[i\]", "zeta"),
        ("y*a >= 0", r"write y\[i\]", "y"),
        ("a = b", "write ==", "="),
        ("a ≥ b", "write >=", "≥"),
        ("theta*x[i] >= 0", r"write dot\(u, v\)", "theta*x[i]"),
        ("2 a >= 0", r"write \* for a product", "a"),
        ("C(a + b) >= 0", r"write C\*\(", "C"),
        ("w[i] >= 0", "takes no index", "w"),
        ("x[1] == x[2]", "an index is a name", "1"),
        ("sum(a[j]) >= 0", r"write sum\(e, j\)", "sum(a[j])"),
        ("max(a[j], j) >= 0", r"largest\(e, j\)", "max(a[j], j)"),
        ("a[i] >= i", "is an index", "i"),
        ("(a > 0) + 1 > 0", "a condition stands where a value", "(a > 0) + 1"),
        ("θ² >= 0", "cannot be a name", "θ²"),
    ],
)
def test_points_at_a_slip_and_suggests_the_fix(formula, message, marked):
    with pytest.raises(NotationError, match=message) as caught:
        Claim(formula)
    _, line, mark = str(caught.value).split("\n")
    assert line[mark.index("^") : len(mark)] == marked


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"over": "theta, theta0, zetta"}, "zetta is in no formula; did you mean zeta"),
        ({"over": "theta, theta"}, "twice"),
        ({"over": "theta, y"}, "y is data"),
        ({"minimize": "norm(theta) + zeta[i]"}, "free index i"),
        ({"minimize": "theta"}, "must be a scalar"),
        ({"minimize": "sum(zeta)", "subject_to": "dot(theta, x[i]) + theta0 <= zeta"}, r"write zeta\[i\]"),
        ({"maximize": "theta0"}, "exactly one"),
        ({"given": "theta0 > 0"}, "mentions the variable theta0"),
        ({"given": "seperable"}, "the words are"),
        ({"given": "not separable"}, "by itself"),
        ({"subject_to": [True]}, "string or a sympy expression"),
    ],
)
def test_refuses_a_problem_that_cannot_be_meant(changes, message):
    stated = {
        "minimize": soft_margin_qp.objective,
        "over": "theta, theta0, zeta",
        "subject_to": soft_margin_qp.constraints,
    }
    with pytest.raises(NotationError, match=message):
        Problem(**stated | changes)


@pytest.mark.parametrize(
    "attack", ["__import__('pathlib').Path({path!r}).touch() == 0", "open({path!r}, 'w') > 0", "(lambda: 0)() > 0"]
)
def test_never_runs_a_formula(attack, tmp_path):
    with pytest.raises(NotationError):
        Claim(attack.format(path=str(tmp_path / "made")))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "formula",
    [
        "a + " * 2000 + "a",
        "(" * 500 + "a" + ")" * 500,
        "-" * 3000 + "a",
        "a**" * 1000 + "a",
        "a/" * 1500 + "a",
        "1e999999999",
    ],
    ids=["long", "brackets", "signs", "powers", "quotients", "number"],
)
def test_refuses_what_is_past_a_limit(formula):
    with pytest.raises(NotationError, match="limit"):
        Claim(f"{formula} > 0")


def test_a_long_sum_is_not_a_deep_one():
    assert Claim(" + ".join(["a"] * 500) + " == 500*a").check().status == "proved"


def test_takes_sympy_expressions():
    a, b = sympy.symbols("a b")
    assert Claim(sympy.Max(a, b) >= (a + b) / 2).check().status == "proved"
    assert (
        Claim(sympy.Eq(2 * soft_margin_qp.objective - soft_margin_qp.objective, term("C"))).check().status == "refuted"
    )
    with pytest.raises(NotationError, match="not in the notation"):
        Claim(sympy.sin(a) <= 1)


def test_assumptions_on_a_sympy_symbol_are_not_hypotheses():
    a = sympy.Symbol("a", positive=True)
    assert Claim(sympy.Gt(a, 0, evaluate=False)).check().status == "refuted"


def test_prints_in_the_lecture_s_look():
    loss = term("max(0, 1 - y[i]*(dot(theta, x[i]) + theta0)) + zeta[i]")
    assert pretty(loss) == "max(0, 1 - y⁽ⁱ⁾ (⟨θ, x⁽ⁱ⁾⟩ + θ₀)) + ζ⁽ⁱ⁾"
    assert r"\boldsymbol{\theta}" in latex(loss)
    assert pretty(term("sum(a[i])*b")) == "(Σᵢ a⁽ⁱ⁾) b"


def test_users_words_stay_words():
    problem = Problem(minimize="a", over="a", subject_to={"\x1b[31m": "a >= 0"})
    assert "\x1b" not in str(problem)
    assert latex_text(r"}\input{x}$") == r"\}\backslash \text{input}\{\text{x}\}\$"
