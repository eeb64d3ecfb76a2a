"""The hinge loss by itself, and the subgradients that stand in for its derivative."""

from derivations.claim import Claim
from derivations.proof.verdict import Checkable
from derivations.svm.claims.phrases import Pitfall, at
from derivations.svm.losses import LOSSES
from derivations.svm.notation import MARGIN, hinge, margin
from derivations.svm.soft_margin import hinge_risk

ZERO_ONE = "(1 if m <= 0 else 0)"
risk = hinge_risk.objective
slope = at(LOSSES["hinge"].subgradient, m=MARGIN)
rival = margin("w", "w0")
gradient, gradient0 = "theta + C * sum(s[i] * y[i] * x[i])", "C * sum(s[i] * y[i])"
short = f"for i in range(n) if {MARGIN} < 1"

TRUE: dict[str, Checkable] = {
    "two_cases_are_the_hinge": Claim(
        f"(1 - m if m <= 1 else 0) == {hinge('m')}", why="The loss with two cases is max(0, 1 - m)."
    ),
    "hinge_is_continuous": Claim(
        f"abs({hinge('a')} - {hinge('b')}) <= abs(a - b)", why="The loss moves no faster than the margin does."
    ),
    "hinge_is_convex": LOSSES["hinge"],
    "hinge_bounds_zero_one": Claim(f"{hinge('m')} >= {ZERO_ONE}", why="It is never below the 0-1 loss."),
    "hinge_is_the_least_bound": Claim(
        f"g >= {hinge('m')}",
        ["g >= 0", "g0 >= 1", "g >= g0 - m"],
        why="Let g and g₀ be the values, at m and at 0, of a convex bound on the 0-1 loss with subgradient -1 at 0. "
        "Then g is at least the hinge.",
    ),
    "hinge_has_a_kink": Claim(
        f"{hinge('(1 + h)')} == 0 and {hinge('(1 - h)')} == h",
        "h >= 0",
        why="At m = 1 the slope is 0 to the right and -1 to the left, so there is no derivative.",
    ),
    "subgradients_at_the_kink": Claim(
        f"{hinge('m')} >= s * (m - 1)",
        "-1 <= s <= 0",
        why="Every line through the corner with a slope between -1 and 0 stays below the loss.",
    ),
    "subgradient_of_the_risk": Claim(
        f"{at(risk, theta='w', theta0='w0')} >= {risk} + dot({gradient}, w - theta) + {gradient0} * (w0 - theta0)",
        ["C >= 0", f"s[i] == {slope}"],
        lemmas=[
            f"C * sum({hinge(rival)} - {hinge(MARGIN)} - s[i] * ({rival} - {MARGIN})) >= 0",
            "norm(w - theta)**2 >= 0",
        ],
        why="The chain rule on those slopes gives a plane that stays below the whole risk.",
    ),
    "subgradient_update": Claim(
        f"theta - eta * ({gradient}) == (1 - eta) * theta + eta * C * sum(y[i] * x[i] {short})"
        f" and theta0 - eta * ({gradient0}) == theta0 + eta * C * sum(y[i] {short})",
        f"s[i] == {slope}",
        why="A step of length η against that subgradient shrinks θ, and adds the points that fall short of the margin.",
    ),
}

FALSE = {
    "best_of_all_convex_bounds": Pitfall(
        "The hinge is below every other convex bound on the 0-1 loss, such as its own square.",
        Claim(f"{hinge('m')} <= {LOSSES['squared_hinge'].formula}"),
        truth="hinge_is_the_least_bound",
        instead="It is the least among those with subgradient -1 at m = 0.",
    ),
}
