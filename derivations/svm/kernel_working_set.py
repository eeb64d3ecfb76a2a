"""The kernel dual over a working set, with the multipliers of all other rows held fixed.

Those rows add g[i] = Σ α y ⟨x, x[i]⟩ to the score of row i, and their Σ α y is v0. The dual of the problem with these
two offsets is the whole dual as a function of the working set's multipliers, up to a constant.
"""

from __future__ import annotations

from functools import cache

from derivations.language.problem import Problem
from derivations.svm.notation import PENALTY, margin
from derivations.transforms.dual import dual_problem


@cache
def kernel_working_set(hard: bool) -> Problem:
    """The dual, over alpha, of the hard margin or of the soft margin with a cost c[i] for each row."""
    m, objective = margin(theta0="theta0 + g[i]"), f"{PENALTY} - v0 * theta0"
    if hard:
        return dual_problem(Problem(minimize=objective, over="theta, theta0", subject_to=[f"{m} >= 1"]))
    return dual_problem(
        Problem(
            minimize=f"{objective} + sum(c[i] * zeta[i])",
            over="theta, theta0, zeta",
            subject_to=[f"{m} >= 1 - zeta[i]", "zeta[i] >= 0"],
            given="c[i] > 0",
        )
    )
