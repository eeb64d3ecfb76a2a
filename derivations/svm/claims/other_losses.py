"""Squared hinge, least squares, Huber and log loss, and which points have weight under each."""

from derivations.claim import Claim
from derivations.proof.step import Step
from derivations.proof.verdict import Checkable
from derivations.svm.claims.hinge_loss import ZERO_ONE
from derivations.svm.claims.phrases import Pitfall, at, iff
from derivations.svm.losses import LOSSES, risk_problem, slack_step
from derivations.svm.notation import MARGIN, hinge

squared, least, huber, log = (LOSSES[name] for name in ("squared_hinge", "least_squares", "huber", "log"))
as_printed = "max(0, (1 - m)**2)"
chance = "1 / (1 + exp(-f))"


# Where the risk has gradient zero, a row's weight is -C times the loss's slope at its margin.
stationary = [
    f"alpha[i] == -C * {at(squared.subgradient, m=MARGIN)}",
    "theta == sum(alpha[i] * y[i] * x[i])",
    "sum(alpha[i] * y[i]) == 0",
]

TRUE: dict[str, Checkable] = {
    "squared_hinge_is_convex": squared,
    "squared_hinge_qp": slack_step(squared),
    "squared_hinge_bounds_zero_one": Claim(f"{squared.formula} >= {ZERO_ONE}", why="It too bounds the 0-1 loss."),
    "least_squares_is_convex": least,
    "least_squares_qp": slack_step(least),
    "square_inside_is_least_squares": Claim(
        f"{as_printed} == {least.formula}", why="With the square inside the max, the max does nothing."
    ),
    "huber_is_convex": huber,
    "huber_qp": slack_step(huber),
    "huber_is_a_smoothed_hinge": Claim(
        f"0 <= {hinge('m')} - ({huber.formula}) <= 1/2 and abs(s - r) <= abs(m - a)",
        [f"s == {at(huber.subgradient)}", f"r == {at(huber.subgradient, m='a')}"],
        why="It stays within ½ of the hinge, and its slopes s at m and r at a differ by no more than m and a do.",
    ),
    "log_loss_is_convex": log,
    "log_loss_is_logistic_regression": Claim(
        f"{at(log.formula, m='y[i] * f')} == -log({chance} if y[i] == 1 else 1 - {chance})",
        why="It is the negative log-likelihood of the label, where +1 has the chance 1/(1 + exp(-f)).",
    ),
    "log_loss_bounds_zero_one": Claim(
        f"{log.formula} / log(2) >= {ZERO_ONE}", why="Taken to base 2, it bounds the 0-1 loss."
    ),
    "squared_hinge_has_support_vectors": Claim(
        iff(f"{at(squared.subgradient)} == 0", "m >= 1"), why="Its slope, and so a point's weight, is 0 where m ≥ 1."
    ),
    "huber_has_support_vectors": Claim(
        iff(f"{at(huber.subgradient)} == 0", "m >= 1"), why="The same holds for the Huber loss."
    ),
    "least_squares_weighs_nearly_all": Claim(
        iff(f"{at(least.subgradient)} == 0", "m == 1"), why="Least squares gives weight to every point with m ≠ 1."
    ),
    "log_loss_weighs_all": Claim(f"{log.subgradient} < 0", why="Log loss gives weight to every point."),
}

FALSE = {
    "square_inside_the_max": Pitfall(
        "The squared hinge is max(0, (1 - m)²).",
        Claim(f"{as_printed} == {squared.formula}"),
        truth="square_inside_is_least_squares",
        instead="The squared hinge is max(0, 1 - m)². With the square inside, it is the least-squares loss.",
    ),
    "squared_hinge_is_least_squares": Pitfall(
        "Squared hinge and least squares are one SVM.",
        Step(risk_problem(squared), risk_problem(least)),
        truth="least_squares_weighs_nearly_all",
        instead="Least squares also charges for margins above 1, so far-off right points pull on its hyperplane.",
    ),
    "natural_log_bounds_zero_one": Pitfall(
        "Log loss, with the natural logarithm, bounds the 0-1 loss.",
        Claim(f"{log.formula} >= {ZERO_ONE}"),
        truth="log_loss_bounds_zero_one",
        instead="It does after division by log 2.",
    ),
    "every_point_has_weight": Pitfall(
        "Under the squared hinge every point has weight, so all are support vectors.",
        Claim("alpha[i] != 0", ["C == 1", "both_classes", *stationary]),
        truth="squared_hinge_has_support_vectors",
        instead="Under the squared hinge and the Huber loss, only the points with m < 1 are support vectors.",
    ),
}
