"""Other losses give other SVMs. Each is one formula; its quadratic program is generated from that."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from derivations.language.notation.scope import Scope
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import substitute
from derivations.proof.step import Step
from derivations.svm.notation import MARGIN, PENALTY, hinge
from derivations.transforms.loss import Loss

LOSSES = {
    "hinge": Loss.stated(hinge("m")),
    "squared_hinge": Loss.stated(f"{hinge('m')}**2"),
    "least_squares": Loss.stated("(1 - m)**2"),
    "huber": Loss.stated("0 if m >= 1 else (1 - m)**2 / 2 if m > 0 else 1/2 - m"),
    "log": Loss.stated("log(1 + exp(-m))"),
}


def _regularised(cost: Tree, weighted: bool) -> dict[str, Any]:
    total, given = ("sum(c[i] * cost[i])", "c[i] > 0") if weighted else ("C * sum(cost[i])", "C > 0")
    objective = Scope().term(f"{PENALTY} + {total}", "the objective")
    return {"minimize": substitute(objective, {"cost": cost}), "given": given}


def risk_problem(loss: Loss, weighted: bool = False) -> Problem:
    """‖θ‖²/2 + C Σ L(m) over θ and θ₀; if `weighted`, each row has its own cost `c[i]` in place of C."""
    return Problem(**_regularised(loss.at(MARGIN), weighted), over="theta, theta0")


@lru_cache(maxsize=64)
def slack_problem(loss: Loss, weighted: bool = False) -> Problem:
    """The same as a quadratic program, for a piecewise linear-quadratic loss."""
    form = loss.slack_form(MARGIN)
    over = ["theta", "theta0", *form.variables]
    return Problem(**_regularised(form.cost, weighted), over=over, subject_to=form.constraints)


def slack_step(loss: Loss, weighted: bool = False) -> Step:
    """The step from `slack_problem` to `risk_problem`."""
    return Step(
        slack_problem(loss, weighted),
        risk_problem(loss, weighted),
        backward=loss.slack_form(MARGIN).least,
        lemmas=loss.slack_lemmas(MARGIN),
        why="Each slack measures how far the margin has gone into one piece of the loss.",
    )
