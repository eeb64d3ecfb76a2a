"""The kernelised primal: x[i] is a feature vector, and only inner products of those are left."""

from __future__ import annotations

from derivations.language.notation.scope import Scope
from derivations.language.problem import Problem
from derivations.language.terms import Dot, Norm, Pow, Tree
from derivations.language.trees import substitute
from derivations.proof.algebra.writing import written
from derivations.proof.core.normal import normal

EXPANSION = "sum(beta[j] * x[j], j)"


def _in_inner_products(tree: Tree) -> Tree:
    """Multiplies out each inner product and squared norm, and leaves the rest as it was written."""
    if isinstance(tree, Dot) or (isinstance(tree, Pow) and isinstance(tree.base, Norm)):
        return written(normal(tree))
    return tree.func(*map(_in_inner_products, tree.args)) if tree.args else tree


def kernelised(problem: Problem) -> Problem:
    """`problem` with θ restricted to the span of the observations."""
    theta = {"theta": Scope().term(EXPANSION, "theta", vector=True)}
    return Problem(
        minimize=_in_inner_products(substitute(problem.objective, theta)),
        over=["beta" if name == "theta" else name for name in problem.variables],
        subject_to={key: _in_inner_products(substitute(each, theta)) for key, each in problem.constraints.items()},
        given=problem.given,
    )
