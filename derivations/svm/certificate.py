"""The QPs whose derived duals bound the optimum of a built-in fit from below."""

from __future__ import annotations

from derivations.language.problem import Problem
from derivations.svm.notation import MARGIN, PENALTY

COMBINATION = "sum(alpha[i] * y[i] * x[i])"

# A convex loss lies above each of its tangents. This is the risk with row i's loss replaced by the line that has the
# height h[i] at the margin t[i] and rises by s[i] as the margin falls by 1. Its optimum is no higher than the risk's.
tangent_problem = Problem(
    minimize=f"{PENALTY} + sum(h[i] + s[i] * zeta[i])",
    over="theta, theta0, zeta",
    subject_to={"margin": f"t[i] - zeta[i] == {MARGIN}"},
)
