"""The outline tactic by itself: what it proves with no search, and near misses that it must not."""

from functools import partial

import pytest

from derivations import Claim
from derivations.proof.core.sequent import proof_of
from derivations.proof.core.solver import Budget
from derivations.proof.search.outline import follow_outline


@pytest.mark.parametrize(
    ("true", "false", "given"),
    [
        ("sum(a[i]*(b[i] - 1)) >= 0", "sum(a[i]*(b[i] - 2)) >= 0", ["a[i] >= 0", "b[i] >= 1"]),
        ("sum(a[i]/n if k != c[i] else 0, i, k) >= 0", "sum(a[i]/n) >= 0", ["k != c[i] => a[i] >= 0"]),
        ("C*sum(a[i]) >= C*sum(abs(b[i]))", "C*sum(a[i]) <= C*sum(abs(b[i]))", ["C > 0", "-a[i] <= b[i] <= a[i]"]),
        (
            "sum(a[i, k]*a[j, k]*dot(x[i], x[j]), i, j, k) >= 0",
            "sum(a[i, k]*b[j, k]*dot(x[i], x[j]), i, j, k) >= 0",
            [],
        ),
        (
            "sum(a[i]*a[j]*Q[i, j] if c[i] == c[j] else 0, i, j) >= 0",
            "sum(a[i]*a[j]*Q[i, j] if c[i] != c[j] else 0, i, j) >= 0",
            ["semidefinite(Q)"],
        ),
        ("dot(theta, w - sum(x[i])) == 0", "dot(theta, w + sum(x[i])) == 0", ["2*w == 2*sum(x[i])"]),
    ],
)
def test_it_proves_the_one_and_not_the_other(true, false, given):
    def proof(formula):
        claim = Claim(formula, given, indices={"k, c[i]": "K"})
        return proof_of(claim.given, claim.formula, partial(follow_outline, budget=Budget(10)))

    assert proof(true) and proof(false) is None
