"""The QP over a working set: the rows near the margin, with all others summed into one linear term.

A row that is clear of the margin has a known multiplier α, and near the optimum its share of the objective is
-α y f(x) plus a constant. With v = Σ α y x and v0 = Σ α y over those rows, they add -⟨v, θ⟩ - v0 θ₀ in all.
"""

from __future__ import annotations

from functools import cache

from derivations.language.problem import Problem
from derivations.svm import hard_margin_qp
from derivations.svm.losses import Loss, slack_problem


@cache
def working_set_problem(loss: Loss | None) -> Problem:
    """The slack form of a loss with a cost c[i] for each row, or the hard margin for None, with the linear term."""
    whole = hard_margin_qp if loss is None else slack_problem(loss, weighted=True)
    return Problem(
        minimize=f"{whole.objective} - dot(v, theta) - v0 * theta0",
        over=", ".join(whole.variables),
        subject_to=whole.constraints,
        given=[] if loss is None else whole.given,
        vectors="v",
    )
