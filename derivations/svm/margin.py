"""From the widest margin to the hard-margin quadratic program."""

from derivations.language.problem import Problem
from derivations.proof.step import Derivation, Step
from derivations.svm.notation import DISTANCE, MARGIN, PENALTY

is_hyperplane = "norm(theta) > 0"
unit_margins = {"margin": f"{MARGIN} >= 1"}

widest_margin = Problem(maximize=f"smallest({DISTANCE})", over="theta, theta0", subject_to=[is_hyperplane])
distances_bounded = Problem(
    maximize="gamma", over="theta, theta0, gamma", subject_to=[f"{DISTANCE} >= gamma", is_hyperplane]
)
multiplied_through = Problem(
    maximize="gamma", over="theta, theta0, gamma", subject_to=[f"{MARGIN} >= gamma * norm(theta)", is_hyperplane]
)
scale_chosen = Problem(
    maximize="gamma", over="theta, theta0, gamma", subject_to={**unit_margins, "scale": "gamma * norm(theta) == 1"}
)
inverse_norm = Problem(maximize="1 / norm(theta)", over="theta, theta0", subject_to=unit_margins, given="both_classes")
least_norm = Problem(minimize="norm(theta)", over="theta, theta0", subject_to=unit_margins)
hard_margin_qp = Problem(minimize=PENALTY, over="theta, theta0", subject_to=unit_margins)

margin_derivation = Derivation(
    [
        Step(
            widest_margin,
            distances_bounded,
            forward={"gamma": f"smallest({DISTANCE})"},
            name="bound_every_distance",
            why="The smallest distance is the greatest γ that no distance falls below.",
        ),
        Step(
            distances_bounded,
            multiplied_through,
            name="multiply_by_norm",
            why="Multiply by ‖θ‖. It must stay positive, or θ = 0 would allow any γ.",
        ),
        Step(
            multiplied_through,
            scale_chosen,
            # A feasible γ may be zero or negative. Any separating hyperplane does better than that.
            forward={
                "theta": "theta / (gamma * norm(theta)) if gamma > 0 else theta_s",
                "theta0": "theta0 / (gamma * norm(theta)) if gamma > 0 else theta0_s",
                "gamma": "gamma if gamma > 0 else 1 / norm(theta_s)",
            },
            given=["separable", "both_classes"],
            name="choose_the_scale",
            why="Scaling θ and θ₀ by a positive number moves no distance, so choose ‖θ‖ = 1/γ.",
        ),
        Step(
            scale_chosen,
            inverse_norm,
            backward={"gamma": "1 / norm(theta)"},
            name="substitute_gamma",
            why="Substitute γ = 1/‖θ‖. With both classes present, no feasible θ is zero.",
        ),
        Step(
            inverse_norm,
            least_norm,
            transform="1 / t",
            domain="t > 0",
            name="invert",
            why="The greater 1/‖θ‖ is, the smaller is ‖θ‖.",
        ),
        Step(
            least_norm,
            hard_margin_qp,
            transform="t**2 / 2",
            domain="t >= 0",
            name="square",
            why="Squaring keeps the order of nonnegative numbers, and makes the objective quadratic.",
        ),
    ],
    name="margin_derivation",
)
