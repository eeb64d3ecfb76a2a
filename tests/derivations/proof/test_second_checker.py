"""With a first checker that proves anything, the second one still stops what is false."""

import pytest

from derivations import Claim, Problem, Step
from derivations.proof.core import ledger
from derivations.svm import hinge_risk, soft_margin_qp


def least(objective, *constraints, over="a"):
    return Problem(minimize=objective, over=over, subject_to=constraints)


KKT = ["C > 0", "0 <= alpha[i] <= C", "sum(alpha[i]*y[i]) == 0", "theta == sum(alpha[i]*y[i]*x[i])"]
HINGE = "max(0, 1 - y[i]*(dot(theta, x[i]) + theta0))"
FALSE = {
    "plainly": Claim("1 == 2"),
    "only with several rows": Claim("sum(a[i])**2 == sum(a[i]**2)"),
    "only with several coordinates": Claim("dot(w, theta)**2 == norm(w)**2 * norm(theta)**2"),
    "only with several classes": Claim("g[k] == g[c[i]]", indices={"k, c[i]": "K"}),
    "under inequalities": Claim("a*b >= a + b", ["a > 0", "b > 0"]),
    "under equations": Claim("alpha[i] == 0", KKT),
    "under a narrow hypothesis": Claim("a < b", ["1000 < a < 1001", "b == 7"]),
    "of a semidefinite matrix": Claim("Q[i, j] == Q[i, i]", "semidefinite(Q)"),
    "a lemma": Claim("a == a", lemmas=["a == a", "a > a"]),
    "a quotient": Claim("1/(a - a) == 1/(a - a)"),
    "a quotient at zero": Claim("t[i]/t[i] == 1", "a > 0"),
    "a logarithm": Claim("log(-a) == log(-a)", "a > 0"),
    "a power": Claim("(-1)**y[i] == -1"),
    "a filter": Claim("min(a[i] for i in range(n) if y[i] > 1) <= max(a[i])"),
    "a lost constraint": Step(least("a", "a >= 0"), least("a", "a > 5")),
    "a gained point": Step(least("a", "a > 5"), least("a", "a >= 0")),
    "a worse objective": Step(least("a"), least("a + 1")),
    "a better objective": Step(least("a"), least("a - 1")),
    "an undefined map": Step(least("a"), least("a"), forward={"a": "a + 0/(a - a)"}),
    "a falling transform": Step(least("a"), least("-a"), transform="-t"),
    "the other sense": Step(least("a"), Problem(maximize="a", over="a")),
    "outside the domain": Step(least("-a*a - 1"), least("-a*a - 1"), domain="t > 0"),
    "a step's lemma": Step(least("a"), least("a"), second_lemmas="a > a"),
    "wrong slacks": Step(soft_margin_qp, hinge_risk, backward={"zeta[i]": f"{HINGE} + 1"}),
}


@pytest.fixture(autouse=True)
def credulous(monkeypatch):
    monkeypatch.setattr(ledger, "proof_of", lambda *_: ())


@pytest.mark.parametrize("name", FALSE)
def test_it_objects(name, monkeypatch):
    verdict = FALSE[name].check()
    assert verdict.status == "undecided"
    assert "svmnum has a fault" in str(verdict)
    assert "has a fault" in verdict.latex()
    monkeypatch.setattr(ledger, "SECOND_CHECKER", False)
    assert FALSE[name].check().status == "proved"


@pytest.mark.parametrize(
    "statement",
    [
        Claim("t != 0 => t/t == 1"),
        Claim("exp(exp(exp(a + 9))) > 0"),
        Claim("norm(theta)**2 == sum(alpha[i]*y[i]*dot(theta, x[i]))", KKT),
        Step(soft_margin_qp, hinge_risk, backward={"zeta[i]": HINGE}),
        Step(
            least("a", "a > 0"), Problem(maximize="1/a", over="a", subject_to="a > 0"), transform="1/t", domain="t > 0"
        ),
        Step(least("a**2"), least("norm(w)**2", over="w"), forward={"w": "0"}, backward={"a": "0"}),
    ],
)
def test_it_accepts_what_is_true_or_too_large_to_tell(statement):
    assert statement.check().status == "proved"
