"""A power's kind is fixed when it is read."""

import pickle
from pathlib import Path

import pytest
from sympy import Integer, Symbol

from derivations import Claim
from derivations.language import terms as t
from derivations.language.notation.scope import Scope
from derivations.language.trees import rebuilt, substitute

K, TWO = Symbol("k"), Integer(2)


def term(formula):
    return Scope().term(formula, "a term")


@pytest.mark.parametrize("exponent", ["2", "-1", "1/3", "-(1 + 2)/4", "2**-2", "max(1, abs(-2))"])
def test_a_fraction_is_a_fixed_exponent(exponent):
    assert type(term(f"t**({exponent})")) is t.Pow


@pytest.mark.parametrize("exponent", ["k", "k - k", "0*k", "y[i]", "n", "log(2)", "1/0", "0**-1", "2**0.5", "9**9**9"])
def test_any_other_exponent_needs_a_positive_base(exponent):
    assert type(term(f"t**({exponent})")) is t.RealPow


def test_no_replacement_changes_the_kind():
    real, fixed = term("t**k"), term("t**2")
    for changed in (substitute(real, {"k": TWO}), real.xreplace({K: TWO}), real.subs(K, TWO)):
        assert (type(term(changed)), str(changed)) == (t.RealPow, "exp(2*log(t))")
        assert pickle.loads(pickle.dumps(changed)) == changed != fixed
    for changed in (fixed.xreplace({TWO: K}), fixed.subs(TWO, K), rebuilt(fixed, lambda p: K if p == TWO else p)):
        assert changed == fixed


def test_released_powers_open_with_their_meaning():
    stored = pickle.loads((Path(__file__).parent / "stored" / "powers-f730521.pickle").read_bytes())
    assert [type(power) for power in stored.left.args] == [t.Pow, t.Pow, t.RealPow, t.RealPow, t.RealPow]
    assert stored == Claim("t**2 + t**(-1/3) + t**k + 2**(-t) + t**log(2) > 0").formula
