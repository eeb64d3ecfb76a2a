"""What bounds the optimum of a risk from below, where its loss gives no QP."""

from __future__ import annotations

from functools import lru_cache

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.notation.scope import Scope
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.proof.algebra.summands import mentions
from derivations.proof.algebra.writing import added
from derivations.proof.core.normal import formula, normal
from derivations.svm.losses import Loss, risk_problem
from derivations.svm.notation import MARGIN, PENALTY
from derivations.transforms.duality.dual import dual_problem

COMBINATION = "sum(alpha[i] * y[i] * x[i])"

# A convex loss lies above each of its tangents. This is the risk with row i's loss replaced by the line that has the
# height h[i] at the margin t[i] and rises by s[i] as the margin falls by 1. Its optimum is no higher than the risk's.
tangent_problem = Problem(
    minimize=f"{PENALTY} + sum(h[i] + s[i] * zeta[i])",
    over="theta, theta0, zeta",
    subject_to={"margin": f"t[i] - zeta[i] == {MARGIN}"},
)


@lru_cache(maxsize=64)
def dual_by_rows(loss: Loss) -> tuple[Tree, list[Tree]] | None:
    """The risk's derived dual but for -‖Σ α y x‖²/2, and its constraints but for Σ α y = 0; None unless that is all."""
    try:
        dual = dual_problem(risk_problem(loss, weighted=True))
    except DerivationError:
        return None
    summands = dual.objective.args if isinstance(dual.objective, t.Add) else [dual.objective]
    square = added(each for each in summands if mentions(each, ["x"]))
    if dual.variables != ("alpha",) or normal(square) != normal(Scope().term(f"-norm({COMBINATION})**2 / 2", "it")):
        return None
    balance = formula(Scope().condition("sum(alpha[i] * y[i]) == 0", "it"))
    bounds = [each for each in dual.constraints.values() if formula(each) != balance]
    return added(each for each in summands if not mentions(each, ["x"])), bounds
