"""Hyperplanes, distances, and the way to the hard-margin problem."""

from derivations.claim import Claim
from derivations.language.problem import Problem
from derivations.proof.step import Step
from derivations.proof.verdict import Checkable
from derivations.svm import margin as steps
from derivations.svm.claims.phrases import Pitfall, iff, implies
from derivations.svm.margin import is_hyperplane, unit_margins
from derivations.svm.notation import DISTANCE, MARGIN, margin, score

f = score()
foot = f"(x[i] - {f} * theta / norm(theta)**2)"
predicted = f"s[i] == (1 if {f} > 0 else -1)"
signs_agree = f"{implies('s[i] == y[i]', f'{DISTANCE} > 0')} and {implies('s[i] != y[i]', f'{DISTANCE} < 0')}"
same_points = iff(f"{f} == 0", f"{score('c * theta', 'c * theta0')} == 0")
same_distances = f"{margin('c * theta', 'c * theta0')} / norm(c * theta) == {DISTANCE}"
rescaled = {name: f"{name} / (gamma * norm(theta))" for name in ("theta", "theta0")}

TRUE: dict[str, Checkable] = {
    "separation": Claim(
        iff(f"(y[i] == 1 and {f} > 0) or (y[i] == -1 and {f} < 0)", f"{MARGIN} > 0"),
        why="A point is on its own side of the hyperplane exactly when its margin m = y f is positive.",
    ),
    "distance_is_a_lower_bound": Claim(
        f"norm(x[i] - w) >= abs({MARGIN}) / norm(theta)",
        [is_hyperplane, f"{score(point='w')} == 0"],
        lemmas=["abs(dot(theta, x[i] - w)) <= norm(theta) * norm(x[i] - w)"],
        why="No point w of the hyperplane is nearer to x than |m|/‖θ‖.",
    ),
    "distance_is_attained": Claim(
        f"{score(point=foot)} == 0 and norm(x[i] - {foot}) == abs({MARGIN}) / norm(theta)",
        is_hyperplane,
        why="The foot of the perpendicular is on the hyperplane, at just that distance.",
    ),
    "distance_has_the_right_sign": Claim(
        signs_agree,
        [is_hyperplane, predicted, f"{f} != 0"],
        why="Off the boundary, the signed distance is positive for a right prediction s and negative for a wrong one.",
    ),
    "positive_margin_separates": Claim(
        iff(f"smallest({DISTANCE}) > 0", f"smallest({MARGIN}) > 0"),
        is_hyperplane,
        why="The smallest distance is positive exactly when every point is on its own side.",
    ),
    "scaling_keeps_the_hyperplane": Claim(
        same_points, "c != 0", why="Scaling θ and θ₀ by any c ≠ 0 leaves the same points on the hyperplane."
    ),
    "scaling_keeps_the_distances": Claim(
        same_distances, [is_hyperplane, "c > 0"], why="For c > 0 it also keeps each side and each signed distance."
    ),
    "both_classes_need_a_direction": Claim(
        is_hyperplane,
        ["both_classes", unit_margins["margin"]],
        why="With both classes present, margins of 1 cannot be had with θ = 0.",
    ),
    "margin_derivation": steps.margin_derivation,
}

FALSE = {
    "distance_without_a_direction": Pitfall(
        "m/‖θ‖ is a distance for every θ.",
        Claim(f"abs({DISTANCE}) >= 0"),
        truth="distance_is_a_lower_bound",
        instead="It is one where θ ≠ 0. At θ = 0 there is no hyperplane.",
    ),
    "sign_on_the_boundary": Pitfall(
        "Every prediction has a positive or a negative distance.",
        Claim(signs_agree, [is_hyperplane, predicted]),
        truth="distance_has_the_right_sign",
        instead="That holds off the boundary. On it, the distance is zero.",
    ),
    "multiplying_by_zero": Pitfall(
        "Once the constraint is multiplied by ‖θ‖, the condition θ ≠ 0 can go.",
        Step(
            steps.distances_bounded,
            Problem(maximize="gamma", over="theta, theta0, gamma", subject_to=[f"{MARGIN} >= gamma * norm(theta)"]),
        ),
        truth="margin_derivation",
        instead="θ ≠ 0 has to stay as a constraint, or θ = 0 with θ₀ = 0 allows any γ.",
        step="multiply_by_norm",
    ),
    "scaling_theta_alone": Pitfall(
        "Scaling θ alone keeps the hyperplane.",
        Claim(iff(f"{f} == 0", f"{score('c * theta')} == 0"), "c > 0"),
        truth="scaling_keeps_the_hyperplane",
        instead="θ₀ has to be scaled with it.",
    ),
    "scaling_by_a_negative": Pitfall(
        "Scaling by any c ≠ 0 keeps the predictions.",
        Claim(same_distances, [is_hyperplane, "c != 0"]),
        truth="scaling_keeps_the_distances",
        instead="That takes c > 0. A negative c keeps the hyperplane, and swaps its sides.",
    ),
    "scale_without_separability": Pitfall(
        "One can always choose ‖θ‖ = 1/γ, separable or not.",
        Step(
            Problem(
                maximize="gamma",
                over="theta, theta0, gamma",
                subject_to=[*steps.multiplied_through.constraints.values(), "gamma != 0"],
            ),
            steps.scale_chosen,
            forward=rescaled,
            given="both_classes",
        ),
        truth="margin_derivation",
        instead="That takes γ > 0, which only separable data allows.",
        step="choose_the_scale",
    ),
    "dropping_the_link": Pitfall(
        "After choosing ‖θ‖ = 1/γ, one may maximise γ subject to m ≥ 1 alone.",
        Step(steps.scale_chosen, Problem(maximize="gamma", over="theta, theta0, gamma", subject_to=unit_margins)),
        truth="margin_derivation",
        instead="The link γ ‖θ‖ = 1 has to stay until γ is substituted away, or nothing bounds γ.",
        step="substitute_gamma",
    ),
    "inverting_with_one_class": Pitfall(
        "Maximising 1/‖θ‖ is minimising ‖θ‖, whatever the labels.",
        Step(
            Problem(maximize="1 / norm(theta)", over="theta, theta0", subject_to=unit_margins),
            steps.least_norm,
            transform="1 / t",
            domain="t > 0",
        ),
        truth="margin_derivation",
        instead="That takes θ ≠ 0, which holds once both classes are present.",
        step="invert",
    ),
}
