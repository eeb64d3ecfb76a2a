"""The fuzzer finds nothing in the core, and does find each hole that the core once had."""

from collections import Counter

import pytest
from sympy import Rational

from derivations import Claim
from derivations.language import terms as t
from derivations.language.trees import rebuilt
from derivations.proof.core import ledger, normal, obligations, sequent
from tests.derivations.proof import fuzzer

pytestmark = pytest.mark.filterwarnings("ignore::derivations.NotationWarning")
ROUNDS = 200


@pytest.mark.parametrize("rule", fuzzer.RULES, ids=lambda rule: rule.__name__)
def test_a_rule_keeps_the_value(rule):
    assert list(fuzzer.faults_of(rule, 0, ROUNDS, tally := Counter())) == []
    assert tally.total() > ROUNDS / 3


def test_nothing_false_is_proved():
    assert list(fuzzer.false_proofs(0, 50, tally := Counter())) == []
    assert min(tally["proved"], tally["refuted"]) >= 5


def forget():
    normal.normal.cache_clear()
    normal.formula.cache_clear()


@pytest.fixture
def put_back(monkeypatch):
    """Each hole comes of reading a power anew when it is rebuilt."""

    def reread(tree, *parts):
        tree = rebuilt(tree, *parts)
        return t.Pow(*tree.args) if isinstance(tree, t.Pow) else tree

    def constant(exponent):
        return None if (value := normal.normal(exponent).constant) is None else Rational(value)

    def patch(hole):
        forget()
        if hole == "rewriting in an exponent":
            monkeypatch.setattr(sequent, "rebuilt", reread)
            return
        for kind in (t.Pow, t.RealPow):
            monkeypatch.setattr(kind, "func", property(lambda _: t.Pow))
        if hole == "an exponent that cancels":
            monkeypatch.setattr(t, "fraction", constant)

    yield patch
    forget()


HOLES = {
    "an exponent that cancels": fuzzer.generalised,
    "rewriting in an exponent": fuzzer.rewritten,
    "a label in an exponent": fuzzer.indicators,
}


@pytest.mark.parametrize("hole", HOLES)
def test_an_old_hole_is_found(hole, put_back):
    put_back(hole)
    assert any(tree.has(t.Pow) for tree in fuzzer.faults_of(HOLES[hole], 0, ROUNDS, Counter()))


@pytest.fixture
def undefined_lemmas(monkeypatch):
    defined = obligations._defined
    monkeypatch.setattr(
        obligations,
        "_defined",
        lambda tree, where, *rest, **more: () if "lemma" in where else defined(tree, where, *rest, **more),
    )


def test_lemmas_that_need_not_be_defined_are_found(undefined_lemmas):
    assert next(fuzzer.false_proofs(0, 50, Counter())).lemmas


def test_the_second_checker_would_have_stopped_the_last_false_proof(put_back, undefined_lemmas, monkeypatch):
    put_back("a label in an exponent")
    claim = Claim("1 == 2", lemmas=["(1 if (-1)**y[i] > 0 else 0) == 0", "(1 if exp(y[i]*log(-1)) > 0 else 0) == 0"])
    assert claim.check().status == "undecided"
    assert "svmnum has a fault" in str(claim.check())
    monkeypatch.setattr(ledger, "SECOND_CHECKER", False)
    assert claim.check().status == "proved"
