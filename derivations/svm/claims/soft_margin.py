"""Slacks, the soft-margin optimum, and the risk that it minimises."""

from derivations.claim import Claim
from derivations.language.problem import Problem
from derivations.proof.step import Step
from derivations.proof.verdict import Checkable
from derivations.svm.claims.phrases import Pitfall, at, at_the_optimum, implies
from derivations.svm.notation import DISTANCE, MARGIN, hinge, margin, score
from derivations.svm.soft_margin import hinge_equivalence, hinge_risk
from derivations.svm.soft_margin import soft_margin_qp as qp
from derivations.transforms.duality.dual import Dual
from derivations.transforms.matrices.standard import StandardForm

dual = Dual(qp, {})
loss, rival_loss, shifted_loss = hinge(MARGIN), hinge(margin("w", "w0")), hinge(margin("theta", "w0"))
risk, rival_risk = hinge_risk.objective, at(hinge_risk.objective, theta="w", theta0="w0")
between = {"theta": "(1 - t) * theta + t * w", "theta0": "(1 - t) * theta0 + t * w0"}
risk_between, loss_between = at(risk, **between), hinge(margin(*between.values()))
convex = f"{risk_between} <= (1 - t) * {at(risk)} + t * {rival_risk}"
termwise_convex = [
    f"{loss_between} <= (1 - t) * {loss} + t * {rival_loss}",
    f"C * sum((1 - t) * {loss} + t * {rival_loss} - {loss_between}) >= 0",
    "t * (1 - t) * norm(theta - w)**2 >= 0",
]
complementary = [f"sum(alpha[i] * (1 - zeta[i] - {MARGIN})) == 0", "sum((C - alpha[i]) * zeta[i]) == 0"]


def _risk_of_the_weighted(weights: str, losses: str) -> str:
    return f"norm({weights})**2 / 2 + C * sum({losses} if alpha[i] > 0 else 0)"


TRUE: dict[str, Checkable] = {
    "slack_is_a_scaled_distance": Claim(
        f"gamma * zeta[i] == max(0, gamma - {DISTANCE})",
        ["norm(theta) > 0", "gamma == 1 / norm(theta)", f"zeta[i] == {loss}"],
        why="γ times the least slack is the distance by which a point falls short of the margin.",
    ),
    "soft_margin_is_a_qp": StandardForm(qp),
    "soft_margin_is_feasible": Claim(
        " and ".join(at(constraint, zeta=loss) for constraint in qp.constraints.values()),
        why="For any data and any hyperplane, the shortfalls max(0, 1 - m) are feasible slacks.",
    ),
    "hinge_equivalence": hinge_equivalence,
    "optimal_slacks_are_hinge_losses": at_the_optimum(
        qp, f"zeta[i] == {loss}", why="At the optimum each slack is the hinge loss of its point."
    ),
    "one_constraint_is_tight": at_the_optimum(
        qp, f"{MARGIN} == 1 - zeta[i] or zeta[i] == 0", why="At least one of each point's two constraints is tight."
    ),
    "soft_margin_dual": dual,
    "soft_margin_strong_duality": at_the_optimum(
        qp,
        f"{qp.objective} == {dual.problem.objective}",
        lemmas=complementary,
        why="At the optimum the dual has the primal's value.",
    ),
    "weights_follow_the_margin": at_the_optimum(
        qp,
        f"{implies(f'{MARGIN} > 1', 'alpha[i] == 0')} and {implies(f'{MARGIN} < 1', 'alpha[i] == C')}",
        why="A point beyond the margin has no weight, and one short of it has the full weight C.",
    ),
    "three_kinds_of_rows": at_the_optimum(
        qp,
        " and ".join(
            [
                implies("alpha[i] == 0", f"{MARGIN} >= 1 and zeta[i] == 0"),
                implies("0 < alpha[i] < C", f"{MARGIN} == 1 and zeta[i] == 0"),
                implies("alpha[i] == C", f"{MARGIN} <= 1 and zeta[i] == 1 - {MARGIN}"),
            ]
        ),
        why="With no weight a point keeps its margin, with some it is on it, and only with all of C may it fall short.",
    ),
    "deleting_points_without_weight": at_the_optimum(
        qp,
        f"{_risk_of_the_weighted('w', rival_loss)} >= {_risk_of_the_weighted('theta', loss)} + norm(w - theta)**2 / 2",
        lemmas=[
            *complementary,
            f"sum(({loss} if alpha[i] > 0 else 0) - zeta[i]) == 0",
            f"sum(C * ({rival_loss} if alpha[i] > 0 else 0) - alpha[i] * (1 - {margin('w', 'w0')})) >= 0",
        ],
        why="Among the points with α > 0 alone, (θ, θ₀) still has the least risk, and no other θ does as well.",
    ),
    "what_moves_with_the_cost": at_the_optimum(
        qp,
        "norm(theta) <= norm(theta′) and sum(zeta[i]) >= sum(zeta′[i]) "
        f"and {qp.objective} <= norm(theta′)**2 / 2 + D * sum(zeta′[i])",
        ["C < D"],
        other={"C": "D"},
        why="At a higher cost D the margin is no wider, the slacks add up to no more, and the value is no lower.",
    ),
    "intercept_from_the_weights": at_the_optimum(
        qp,
        implies("0 < alpha[i] < C", "theta0 == y[i] - sum(alpha[j] * y[j] * dot(x[j], x[i]), j)"),
        why="Any point whose weight is strictly between its bounds gives θ₀.",
    ),
    "score_from_the_weights": at_the_optimum(
        qp,
        f"{score(point='z')} == sum(alpha[i] * y[i] * dot(x[i], z)) + theta0",
        vectors="z",
        why="The score of a new point z takes only its inner products with the observations that have weight.",
    ),
    "risk_is_convex": Claim(
        convex,
        ["C >= 0", "0 <= t <= 1"],
        lemmas=termwise_convex,
        why="Between any two hyperplanes, the risk stays below the chord.",
    ),
    "local_minima_are_global": Claim(
        f"{risk_between} < {risk}",
        ["C >= 0", "0 < t <= 1", f"{rival_risk} < {risk}"],
        lemmas=[*termwise_convex, f"t * ({at(risk)} - {rival_risk}) > 0"],
        why="If any hyperplane has a lower risk, so have points arbitrarily close by, on the way to it.",
    ),
    "soft_margin_theta_is_unique": at_the_optimum(
        qp,
        f"{rival_risk} >= {qp.objective} + norm(w - theta)**2 / 2",
        lemmas=[*complementary, f"sum(C * {rival_loss} - alpha[i] * (1 - {margin('w', 'w0')})) >= 0"],
        why="Any w has a higher risk than the optimum, by at least half its squared distance from θ.",
    ),
}


def _with_cost(problem: Problem, condition: str) -> Problem:
    return Problem(minimize=problem.objective, over=problem.variables, subject_to=problem.constraints, given=condition)


FALSE = {
    "free_slack": Pitfall(
        "The optimal slacks are the hinge losses for C = 0 too.",
        at_the_optimum(_with_cost(qp, "C == 0"), f"zeta[i] == {loss}"),
        truth="optimal_slacks_are_hinge_losses",
        instead="That takes C > 0. Where slack is free, any feasible slack is optimal.",
    ),
    "negative_cost": Pitfall(
        "The quadratic program equals the hinge risk for C < 0 too.",
        Step(_with_cost(qp, "C < 0"), _with_cost(hinge_risk, "C < 0"), backward={"zeta[i]": loss}),
        truth="hinge_equivalence",
        instead="That takes C > 0. Where slack pays, the quadratic program is unbounded.",
        step="least_slacks",
    ),
    "all_constraints_tight": Pitfall(
        "At the optimum the inequalities hold with equality.",
        at_the_optimum(qp, f"{MARGIN} == 1 - zeta[i]", ["both_classes"]),
        truth="one_constraint_is_tight",
        instead="One of each point's two constraints is tight. A point beyond the margin has ζ = 0 and m > 1.",
    ),
    "unique_intercept": Pitfall(
        "The risk is convex, so θ₀ is unique.",
        at_the_optimum(qp, "w0 == theta0", ["both_classes", f"sum({shifted_loss}) <= sum(zeta[i])"]),
        truth="soft_margin_theta_is_unique",
        instead="θ is unique. θ₀ may range over an interval, which `fit` reports as `theta0_interval`.",
    ),
    "deleting_with_a_soft_margin": Pitfall(
        "With a soft margin too, an intercept that is optimal for the points with α > 0 is optimal for all.",
        at_the_optimum(
            qp,
            f"sum({shifted_loss}) <= sum(zeta[i])",
            ["both_classes", f"sum((1 if alpha[i] > 0 else 0) * {shifted_loss}) <= sum(zeta[i])"],
        ),
        truth="deleting_points_without_weight",
        instead="θ stays, and θ₀ stays optimal. But with a soft margin, deleting can make further intercepts optimal.",
    ),
}
