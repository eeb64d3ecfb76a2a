"""A change of variable that turns some quadratic constraints into linear ones.

Where each has the same square less the same variable, as ‖x - a‖² <= R has, ρ = R - ‖a‖² takes the place of R.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from sympy import Symbol

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, primed, rebuilt, spellings, substitute, subtrees
from derivations.proof.algebra.summands import expanded
from derivations.proof.algebra.tidy import Writer, collected, minus
from derivations.proof.core.normal import normal
from derivations.proof.step import Step
from derivations.transforms.lowering.convexity import quadratic_part, require_convex
from derivations.transforms.lowering.sides import degree, has_cones, spread
from derivations.transforms.lowering.to_qp import lowered, slack_qp


def _squares(problem: Problem) -> Iterator[Tree]:
    """The quadratic parts, where they are the same for every row, of the squares that have rows."""
    for node in (node for tree in problem.formulas for node in subtrees(tree) if isinstance(node, t.Pow | t.Dot)):
        if degree(normal(node), problem.variables) == 2:
            square = quadratic_part(node, problem.variables)
            yield from [] if free_indices(square) else [square]


def _shifted(problem: Problem, name: str, square: Tree) -> Step:
    taken = spellings(*problem.formulas)
    new, old = Symbol("rho" if "rho" not in taken else primed("rho", taken)), problem.reference(name)
    variables = tuple(new.name if each == name else each for each in problem.variables)
    writer = Writer([*problem.formulas, new], variables)

    def order(term: Tree) -> float:
        return degree(normal(spread(term, variables)), variables)

    def cancelled(tree: Tree) -> Tree:
        """With each polynomial multiplied out in which the square cancels."""
        if isinstance(tree, t.Compare) and order(minus(tree.left, tree.right)) < order(tree.left) == 2:
            left, right = (cancelled(minus(side, square)) for side in (tree.left, tree.right))
            return t.Compare(left, tree.op, right)
        if isinstance(tree, t.Add) and order(tree) < 2 and any(order(part) == 2 for part in tree.args):
            return writer.term(collected(expanded(tree, variables)), free_indices(tree))
        return rebuilt(tree, cancelled)

    def moved(tree: Tree) -> Tree:
        return cancelled(substitute(tree, {old: t.Add(square, new)}))

    constraints = {key: moved(each) for key, each in problem.constraints.items()}
    second = Problem(
        **{problem.sense: moved(problem.objective)}, over=variables, subject_to=constraints, given=problem.given
    )
    why = "The square is the same in every row, so a new variable takes it up, and the constraints become linear."
    return Step(problem, second, forward={new: minus(old, square)}, backward={old: t.Add(square, new)}, why=why)


@lru_cache(maxsize=256)
def to_linear_constraints(problem: Problem) -> Step | None:
    """The Step to a problem that needs no cone, if this one does, and such a change leads there."""
    numbers = [name for name in problem.variables if not problem.shapes[name].axes]
    for square in dict.fromkeys(_squares(problem)) if has_cones(lowered(problem)) else ():
        for name in numbers:
            with suppress(DerivationError):
                require_convex(slack_qp((step := _shifted(problem, name, square)).second))
                return step
    return None
