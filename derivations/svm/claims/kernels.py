"""The primal can be kernelised."""

from derivations.claim import Claim
from derivations.language.notation.scope import Scope
from derivations.language.problem import Problem
from derivations.language.trees import reindex
from derivations.proof.step import Step
from derivations.proof.verdict import Checkable
from derivations.svm.claims.phrases import Pitfall, at_the_optimum
from derivations.svm.kernels import EXPANSION, kernelised
from derivations.svm.margin import hard_margin_qp
from derivations.svm.notation import score
from derivations.svm.soft_margin import soft_margin_qp
from derivations.transforms.matrices.standard import StandardForm

GRAM_THEOREM = "every positive semidefinite matrix is the matrix of inner products of some vectors"


def _in_the_span(problem: Problem) -> Claim:
    return at_the_optimum(
        problem,
        f"theta == {EXPANSION}",
        ["beta[i] == alpha[i] * y[i]"],
        lemmas=[f"sum((beta[i] - alpha[i] * y[i]) * dot(x[i], {vector})) == 0" for vector in ("theta", EXPANSION)],
        why="The optimal θ is a combination of the observations, so looking only at those loses nothing.",
    )


def _kernel_step(problem: Problem) -> Step:
    restricted = Problem(
        minimize=problem.objective,
        over=[*problem.variables, "beta"],
        subject_to={**problem.constraints, "span": f"theta == {EXPANSION}"},
        given=problem.given,
    )
    why = "Put the combination in for θ. Only inner products of observations are left."
    return Step(restricted, kernelised(problem), backward={"theta": EXPANSION}, why=why)


def _semidefinite(entry: str, given: list[str], why: str) -> Claim:
    """The matrix of `entry` is symmetric, and its quadratic form is nonnegative."""
    mirrored = reindex(Scope().term(entry, "an entry"), {"i": "j", "j": "i"})
    return Claim(f"sum(beta[i] * beta[j] * ({entry}), i, j) >= 0 and {entry} == {mirrored}", given, why=why)


TRUE: dict[str, Checkable] = {
    "theta_is_in_the_span": _in_the_span(soft_margin_qp),
    "hard_theta_is_in_the_span": _in_the_span(hard_margin_qp),
    "kernelised_primal": _kernel_step(soft_margin_qp),
    "kernelised_hard_margin": _kernel_step(hard_margin_qp),
    "kernelised_primal_is_a_qp": StandardForm(kernelised(soft_margin_qp)),
    "kernel_score": Claim(
        f"{score(point='z')} == sum(beta[i] * dot(x[i], z)) + theta0",
        f"theta == {EXPANSION}",
        vectors="z",
        why="A new point, whose derived features are z, is scored by its inner products with the observations.",
    ),
    "kernels_are_semidefinite": Claim(
        "sum(beta[i] * beta[j] * dot(x[i], x[j]), i, j) >= 0",
        cites=GRAM_THEOREM,
        why="A matrix of inner products is positive semidefinite, and any such matrix can stand in for one.",
    ),
    "sums_of_kernels_are_semidefinite": _semidefinite(
        "Q[i, j] + R[i, j]", ["semidefinite(Q)", "semidefinite(R)"], "The sum of two kernels is a kernel."
    ),
    "multiples_of_kernels_are_semidefinite": _semidefinite(
        "c * Q[i, j]", ["semidefinite(Q)", "c >= 0"], "A nonnegative multiple of a kernel is a kernel."
    ),
    "rescaled_kernels_are_semidefinite": _semidefinite(
        "s[i] * Q[i, j] * s[j]", ["semidefinite(Q)"], "A kernel stays one if each point gets a scale of its own."
    ),
    "products_of_kernels_are_semidefinite": _semidefinite(
        "Q[i, j] * R[i, j]", ["semidefinite(Q)", "semidefinite(R)"], "The product of two kernels is a kernel."
    ),
    "quadratic_kernel_is_semidefinite": _semidefinite(
        "(dot(x[i], x[j]) + c)**2", ["c >= 0"], "The polynomial of degree 2 in the inner product is a kernel."
    ),
}

FALSE: dict[str, Pitfall] = {}
