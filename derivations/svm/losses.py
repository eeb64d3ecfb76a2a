"""Other losses give other SVMs. Each is one formula; its quadratic program is generated from that."""

from __future__ import annotations

from functools import lru_cache

from derivations.errors import DerivationError
from derivations.language.notation.scope import Scope
from derivations.language.problem import Problem
from derivations.language.trees import substitute
from derivations.proof.step import Step
from derivations.svm.notation import MARGIN, PENALTY, hinge
from derivations.transforms.loss import Loss
from derivations.transforms.lowering.to_qp import lowering_step, slack_qp

LOSSES = {
    "hinge": Loss.stated(hinge("m")),
    "squared_hinge": Loss.stated(f"{hinge('m')}**2"),
    "least_squares": Loss.stated("(1 - m)**2"),
    "huber": Loss.stated("0 if m >= 1 else (1 - m)**2 / 2 if m > 0 else 1/2 - m"),
    "log": Loss.stated("log(1 + exp(-m))"),
}


@lru_cache(maxsize=64)
def risk_problem(loss: Loss, weighted: bool = False) -> Problem:
    """‖θ‖²/2 + C Σ L(m) over θ and θ₀; if `weighted`, each row has its own cost `c[i]` in place of C."""
    total, given = ("sum(c[i] * cost[i])", "c[i] > 0") if weighted else ("C * sum(cost[i])", "C > 0")
    objective = substitute(Scope().term(f"{PENALTY} + {total}", "the objective"), {"cost": loss.at(MARGIN)})
    return Problem(minimize=objective, over="theta, theta0", given=given)


def slack_problem(loss: Loss, weighted: bool = False) -> Problem:
    """The same as a quadratic program, for a piecewise linear-quadratic loss."""
    if not loss.pieces:
        raise DerivationError(f"the loss {loss.formula} is not piecewise linear-quadratic, so it gives no QP")
    return slack_qp(risk_problem(loss, weighted), by_pieces=True)


def slack_step(loss: Loss, weighted: bool = False) -> Step:
    """The step from `slack_problem` to `risk_problem`."""
    qp, there = slack_problem(loss, weighted), lowering_step(risk_problem(loss, weighted), by_pieces=True)
    why = "Each slack measures how far the margin has gone into one piece of the loss."
    backward = {qp.reference(name): value for name, value in there.forward.items()}
    return Step(qp, there.first, backward=backward, lemmas=there.second_lemmas, second_lemmas=there.lemmas, why=why)
