"""Other losses give other SVMs. Each is one formula; its quadratic program is generated from that."""

from __future__ import annotations

from functools import lru_cache

from derivations.language.problem import Problem
from derivations.proof.step import Step
from derivations.svm.notation import MARGIN, PENALTY, hinge
from derivations.transforms.loss import Loss

LOSSES = {
    "hinge": Loss._stated(hinge("m")),
    "squared_hinge": Loss._stated(f"{hinge('m')}**2"),
    "least_squares": Loss._stated("(1 - m)**2"),
    "huber": Loss._stated("0 if m >= 1 else (1 - m)**2 / 2 if m > 0 else 1/2 - m"),
    "log": Loss._stated("log(1 + exp(-m))"),
}


def _regularised(cost: object, weighted: bool) -> dict[str, str]:
    if weighted:
        return {"minimize": f"{PENALTY} + sum(c[i] * ({cost}))", "given": "c[i] > 0"}
    return {"minimize": f"{PENALTY} + C * sum({cost})", "given": "C > 0"}


def risk_problem(loss: Loss, weighted: bool = False) -> Problem:
    """‖θ‖²/2 + C Σ L(m) over θ and θ₀; if `weighted`, each row has its own cost `c[i]` in place of C."""
    return Problem(**_regularised(loss._at(MARGIN), weighted), over="theta, theta0")


@lru_cache(maxsize=64)
def slack_problem(loss: Loss, weighted: bool = False) -> Problem:
    """The same as a quadratic program, for a piecewise linear-quadratic loss."""
    form = loss._slack_form(MARGIN)
    over = ["theta", "theta0", *form.variables]
    return Problem(**_regularised(form.cost, weighted), over=over, subject_to=form.constraints)


def slack_step(loss: Loss, weighted: bool = False) -> Step:
    """The step from `slack_problem` to `risk_problem`."""
    return Step(
        slack_problem(loss, weighted),
        risk_problem(loss, weighted),
        backward=loss._slack_form(MARGIN).least,
        lemmas=loss._slack_lemmas(MARGIN),
        why="Each slack measures how far the margin has gone into one piece of the loss.",
    )
