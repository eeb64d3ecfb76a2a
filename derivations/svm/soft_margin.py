"""From the soft-margin quadratic program to the regularised hinge risk."""

from derivations.language.problem import Problem
from derivations.proof.step import Derivation, Step
from derivations.svm.notation import MARGIN, PENALTY, hinge

soft_margin_qp = Problem(
    minimize=f"{PENALTY} + C * sum(zeta[i])",
    over="theta, theta0, zeta",
    subject_to={"margin": f"{MARGIN} >= 1 - zeta[i]", "slack": "zeta[i] >= 0"},
    given="C > 0",
)

two_cases = f"1 - {MARGIN} if {MARGIN} <= 1 else 0"
two_case_risk = Problem(minimize=f"{PENALTY} + C * sum({two_cases})", over="theta, theta0", given="C > 0")
hinge_risk = Problem(minimize=f"{PENALTY} + C * sum({hinge(MARGIN)})", over="theta, theta0", given="C > 0")

hinge_equivalence = Derivation(
    [
        Step(
            soft_margin_qp,
            two_case_risk,
            backward={"zeta[i]": two_cases},
            name="least_slacks",
            why="Slack costs C > 0, so each is as small as its two constraints allow.",
        ),
        Step(
            two_case_risk,
            hinge_risk,
            name="two_cases_are_a_max",
            why="The case that applies is always the greater of the two.",
        ),
    ],
    name="hinge_equivalence",
)
