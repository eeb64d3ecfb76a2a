"""What the certificate of a fit rests on. Each row has its own cost c[i]: C times its weight."""

from derivations.claim import Claim
from derivations.proof.verdict import Checkable
from derivations.svm.certificate import COMBINATION, tangent_problem
from derivations.svm.claims.phrases import Pitfall
from derivations.svm.kernels import EXPANSION
from derivations.svm.losses import LOSSES, risk_problem, slack_problem, slack_step
from derivations.svm.notation import MARGIN, PENALTY, hinge, margin
from derivations.transforms.duality.dual import Dual

with_a_qp = {name: loss for name, loss in LOSSES.items() if loss.pieces}
feasible = ["0 <= alpha[i] <= c[i]", "sum(alpha[i] * y[i]) == 0"]
dual_value = f"sum(alpha[i]) - norm({COMBINATION})**2 / 2"


def _risk(theta: str, theta0: str) -> str:
    return f"norm({theta})**2 / 2 + sum(c[i] * {hinge(margin(theta, theta0))})"


def _unpriced(theta: str, theta0: str) -> str:
    """What a row's loss costs beyond the multiplier's price for its shortfall."""
    return f"c[i] * {hinge(margin(theta, theta0))} - alpha[i] * (1 - {margin(theta, theta0)})"


TRUE: dict[str, Checkable] = {
    **{f"weighted_{name}_qp": slack_step(loss, weighted=True) for name, loss in with_a_qp.items()},
    **{f"weighted_{name}_dual": Dual(slack_problem(loss, weighted=True), {}) for name, loss in with_a_qp.items()},
    "weighted_log_dual": Dual(risk_problem(LOSSES["log"], weighted=True), {}),
    "tangents_bound_the_risk": Claim(
        f"{PENALTY} + sum(L[i]) >= {tangent_problem.objective}",
        [*tangent_problem.constraints.values(), f"L[i] >= h[i] + s[i] * (t[i] - {MARGIN})"],
        why="Where each row's cost L lies above a line in its margin, the risk lies above the problem of those lines.",
    ),
    "tangent_dual": Dual(tangent_problem, {}),
    "lowered_line_is_below_the_loss": Claim(
        "L_m >= L_t - r * d + a * (t - m)",
        ["L_m >= L_u + a * (u - m)", "L_u >= L_t + b * (t - u)", "abs(t - u) <= r", "abs(a - b) <= d"],
        why="Let a convex loss have the slopes -a at u and -b at t. The line of slope -a through its value at t, "
        "lowered by r d, is below it at every m. So α need only be the slope somewhere near a row's margin.",
    ),
    "kernel_gives_scores_and_length": Claim(
        f"dot({EXPANSION}, x[i]) == f[i] and norm({EXPANSION})**2 == sum(beta[i] * f[i])",
        ["f[i] == sum(beta[j] * dot(x[j], x[i]), j)"],
        why="The scores f = Kβ are all that the two bounds need of a kernel.",
    ),
    "moving_the_origin_keeps_the_margins": Claim(
        f"y[i] * (dot(theta, x[i] - v) + (theta0 + dot(theta, v))) == {MARGIN}",
        vectors="v",
        why="The intercept takes up a shift v of all rows, so a column far from zero can be moved near it.",
    ),
    "gap_bounds_the_error_in_theta": Claim(
        f"{_risk('w', 'w0')} - ({dual_value}) >= norm(w - {COMBINATION})**2 / 2",
        feasible,
        lemmas=[f"{_unpriced('w', 'w0')} >= 0", f"sum({_unpriced('w', 'w0')}) >= 0"],
        why="The gap of any w is at least half its squared distance from Σ α y x, which at the optimal α is θ.",
    ),
    "multipliers_give_the_intercepts": Claim(
        f"{_risk('theta', 'theta0')} - ({dual_value}) == sum(e[i]) and e[i] >= 0",
        [*feasible, f"theta == {COMBINATION}", f"e[i] == {_unpriced('theta', 'theta0')}"],
        why="With θ = Σ α y x, the gap is a sum of one nonnegative part a row. So the optimal intercepts are those "
        "at which every part is zero: no row's margin disagrees with its multiplier.",
    ),
    "a_common_point_rules_out_separation": Claim(
        f"sum(u[i] * {MARGIN}) == 0",
        ["sum(u[i] * y[i]) == 0", "norm(sum(u[i] * y[i] * x[i]))**2 == 0"],
        why="If weights u give one point in both convex hulls, every hyperplane's margins have the weighted sum 0. "
        "The weights are nonnegative and not all zero, so the margins cannot all be positive.",
    ),
}
FALSE: dict[str, Pitfall] = {}
