"""The dual of each well-known variant."""

from derivations.proof.verdict import Checkable
from derivations.svm.claims.phrases import Pitfall
from derivations.svm.variants import variants
from derivations.transforms.duality.dual import Dual

# Papers on regression give the second side of the tube a star.
STARRED = {"below": "alpha_star", "slacks": "eta, eta_star"}

TRUE: dict[str, Checkable] = {
    f"{name}_dual": Dual(problem, {key: names for key, names in STARRED.items() if key in problem.constraints})
    for name, problem in variants.items()
}
FALSE: dict[str, Pitfall] = {}
