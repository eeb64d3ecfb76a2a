"""The primal can be kernelised."""

from derivations.language.problem import Problem
from derivations.proof.claim import Claim
from derivations.proof.step import Step
from derivations.proof.verdict import Checkable
from derivations.svm.claims.phrases import Pitfall, at_the_optimum
from derivations.svm.kernels import EXPANSION, kernelised
from derivations.svm.margin import hard_margin_qp
from derivations.svm.soft_margin import soft_margin_qp
from derivations.transforms.standard import StandardForm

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


TRUE: dict[str, Checkable] = {
    "theta_is_in_the_span": _in_the_span(soft_margin_qp),
    "hard_theta_is_in_the_span": _in_the_span(hard_margin_qp),
    "kernelised_primal": _kernel_step(soft_margin_qp),
    "kernelised_hard_margin": _kernel_step(hard_margin_qp),
    "kernelised_primal_is_a_qp": StandardForm(kernelised(soft_margin_qp)),
    "kernels_are_semidefinite": Claim(
        "sum(beta[i] * beta[j] * dot(x[i], x[j]), i, j) >= 0",
        cites=GRAM_THEOREM,
        why="A matrix of inner products is positive semidefinite, and any such matrix can stand in for one.",
    ),
}

FALSE: dict[str, Pitfall] = {}
