"""The dual of each well-known variant, and what ν means."""

from derivations.proof.verdict import Checkable
from derivations.svm.claims.phrases import Pitfall, at_the_optimum
from derivations.svm.variants import variants
from derivations.transforms.duality.dual import Dual

# Papers on regression give the second side of the tube a star.
STARRED = {"below": "alpha_star", "slacks": "eta, eta_star"}

TRUE: dict[str, Checkable] = {
    f"{name}_dual": Dual(problem, {key: names for key, names in STARRED.items() if key in problem.constraints})
    for name, problem in variants.items()
}
TRUE |= {
    "nu_bounds_the_margin_errors": at_the_optimum(
        variants["nu_svm"],
        "sum(xi[i] > 0) / n <= nu",
        ["rho > 0"],
        lemmas=["sum(alpha[i]) == nu", "(1 if xi[i] > 0 else 0) / n <= alpha[i]"],
        why="Where the margin has a width, at most the share ν of the rows falls short of it.",
    ),
    "nu_bounds_the_support_vectors": at_the_optimum(
        variants["nu_svm"],
        "sum(alpha[i] > 0) / n >= nu",
        lemmas=["alpha[i] <= (1 if alpha[i] > 0 else 0) / n"],
        why="At least the share ν of the rows has weight.",
    ),
}
FALSE: dict[str, Pitfall] = {}
