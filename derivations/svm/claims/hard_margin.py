"""The hard-margin optimum: its dual, its uniqueness and its support vectors."""

from derivations.claim import Claim
from derivations.proof.verdict import Checkable
from derivations.svm.claims.phrases import Pitfall, at, at_the_optimum, implies
from derivations.svm.margin import hard_margin_qp as qp
from derivations.svm.notation import DISTANCE, MARGIN, PENALTY, margin
from derivations.transforms.duality.dual import Dual
from derivations.transforms.matrices.standard import StandardForm

dual = Dual(qp, {})
rival, shifted = margin("w", "w0"), margin("theta", "w0")
costs_more = f"norm(w)**2 / 2 >= {PENALTY} + norm(w - theta)**2 / 2"
weights_add_up = [f"sum(alpha[i] * ({MARGIN} - 1)) == 0", "sum(alpha[i]) == norm(theta)**2"]
some_weight = [*weights_add_up, "norm(theta) > 0", "sum(alpha[i]) > 0"]
pinned = [*some_weight, "alpha[i] * y[i] * (w0 - theta0) >= 0", "sum(alpha[i] * y[i] * (w0 - theta0)) == 0"]
pinned += ["alpha[i] * y[i] * (w0 - theta0) == 0", "sum(alpha[i] * (w0 - theta0)) == 0"]

TRUE: dict[str, Checkable] = {
    "hard_margin_is_a_qp": StandardForm(qp),
    "hard_margin_dual": dual,
    "hard_margin_strong_duality": at_the_optimum(
        qp,
        f"{qp.objective} == {dual.problem.objective}",
        lemmas=weights_add_up,
        why="At the optimum the dual has the primal's value.",
    ),
    "hard_margin_theta_is_unique": at_the_optimum(
        qp,
        costs_more,
        [f"{rival} >= 1"],
        lemmas=[*weights_add_up, f"sum(alpha[i] * ({rival} - 1)) >= 0"],
        why="Any feasible w costs more than the optimum, by at least half its squared distance from θ.",
    ),
    "hard_margin_intercept_is_unique": at_the_optimum(
        qp,
        "w0 == theta0",
        ["both_classes", f"{shifted} >= 1"],
        lemmas=pinned,
        why="With both classes present, no other intercept is feasible for that θ.",
    ),
    "some_point_is_on_the_margin": at_the_optimum(
        qp,
        f"smallest({MARGIN}) == 1 and smallest({DISTANCE}) == 1 / norm(theta)",
        ["both_classes"],
        lemmas=[*some_weight, f"sum(alpha[i] * ({MARGIN} - smallest({MARGIN}))) >= 0", f"smallest({MARGIN}) == 1"],
        why="Some point has m = 1, so the nearest points are 1/‖θ‖ from the hyperplane.",
    ),
    "support_vectors_are_on_the_margin": at_the_optimum(
        qp, implies("alpha[i] > 0", f"{MARGIN} == 1"), why="Every point with weight α > 0 has m = 1."
    ),
    "deleting_other_points_keeps_theta": at_the_optimum(
        qp,
        costs_more,
        [implies("alpha[i] > 0", f"{rival} >= 1")],
        lemmas=[*weights_add_up, f"sum(alpha[i] * ({rival} - 1)) >= 0"],
        why="θ stays the one optimum when only the points with α > 0 have to keep their margin.",
    ),
    "deleting_other_points_keeps_the_intercept": at_the_optimum(
        qp,
        "w0 == theta0",
        ["both_classes", implies("alpha[i] > 0", f"{shifted} >= 1")],
        lemmas=pinned,
        why="Those points alone also fix θ₀.",
    ),
}

FALSE = {
    "positive_definite": Pitfall(
        "The matrix P of the quadratic program is positive definite.",
        Claim(f"{PENALTY} > 0", "norm(theta) > 0 or theta0 != 0"),
        truth="hard_margin_is_a_qp",
        instead="P is only semidefinite, because θ₀ is not in the objective.",
    ),
    "unique_with_one_class": Pitfall(
        "The hard-margin solution is unique, whatever the labels.",
        at_the_optimum(qp, "w0 == theta0", [f"{shifted} >= 1"]),
        truth="hard_margin_intercept_is_unique",
        instead="It is unique where both classes are present. With one, θ = 0 and any large enough θ₀ will do.",
    ),
    "unique_weights": Pitfall(
        "The weights α are unique too.",
        at_the_optimum(qp, "beta[i] == alpha[i]", [at(c, alpha="beta[i]") for c in dual.kkt if "alpha" in str(c)]),
        truth="hard_margin_theta_is_unique",
        instead="θ is unique, but different weights can add up to it.",
    ),
    "on_the_margin_means_weight": Pitfall(
        "Every point with m = 1 has weight α > 0.",
        at_the_optimum(qp, implies(f"{MARGIN} == 1", "alpha[i] > 0"), ["both_classes"]),
        truth="support_vectors_are_on_the_margin",
        instead="Only the converse holds: a point with weight has m = 1.",
    ),
}
