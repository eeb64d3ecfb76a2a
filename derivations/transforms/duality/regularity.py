"""Whether strong duality may be cited for a problem with cones. Unlike a QP, such a problem can have a gap."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from sympy import Integer

from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, fresh_index, substitute
from derivations.proof.algebra.signs import all_of, guarded
from derivations.proof.algebra.summands import mentions
from derivations.proof.core.normal import requirements
from derivations.proof.proposition import Proposition
from derivations.transforms.lowering.place import NotConvex
from derivations.transforms.lowering.sides import comparisons
from derivations.transforms.lowering.to_qp import lowering, slack_qp

LINEAR_CONSTRAINTS = "strong duality: each optimum of a convex problem with linear constraints is a KKT point"
SLATER = (
    "Slater's theorem: a convex problem has no duality gap, and each optimum is a KKT point, if it has a feasible "
    "point that meets strictly each constraint that is not piecewise linear"
)


def _is_polyhedral(problem: Problem, condition: Tree) -> bool:
    own = [name for name in problem.variables if mentions(condition, [name])]
    try:
        return not own or bool(slack_qp(Problem(minimize=0, over=own, subject_to=[condition], given=problem.given)))
    except NotConvex:
        return False


def _points(problem: Problem) -> Iterator[tuple[dict[Tree, Tree], bool]]:
    """Guesses at such a point, each with whether it starts from a feasible one: some variables move, or all are set."""
    references = [problem.reference(name) for name in problem.variables]
    numbers = [
        each for each, name in zip(references, problem.variables, strict=True) if not problem.shapes[name].length
    ]
    yield from (({each: t.Add(each, t.ONE)}, True) for each in reversed(numbers))
    origin = {
        each: t.VectorOf(t.ZERO, fresh_index(length, free_indices(each))) if length else t.ZERO
        for each, length in zip(references, (problem.shapes[name].length for name in problem.variables), strict=True)
    }
    yield origin, False
    yield from ((origin | {each: Integer(value)}, False) for each, value in product(reversed(numbers), (2, -2)))


@lru_cache(maxsize=64)
def slater_condition(problem: Problem) -> list[Proposition] | None:
    """The proved claims that show it for all data that leave the problem feasible; None if it was not shown.

    There is none to make where the constraints are piecewise linear and the objective is defined everywhere.
    """
    variables, given = problem.variables, problem.given
    parts = [pair for each in problem.constraints.values() for pair in comparisons(each, variables)]
    strict = [
        guarded([] if guard is None else [guard], each if _is_polyhedral(problem, each) else _strictly(each))
        for guard, each in parts
    ]
    # Where a function is defined on part of the line only, the point would have to lie inside that part too.
    needs = (need for tree in problem.formulas for need in requirements(tree) if isinstance(need.term, t.Call))
    if lowering(problem).slacks.has_concave_root or any(mentions(need.condition, variables) for need in needs):
        return None
    if all(_is_polyhedral(problem, each) for _, each in parts):
        return []
    for point, is_relative in _points(problem):
        hypotheses = [*given, *problem.constraints.values()] if is_relative else given
        claim = Proposition(substitute(all_of(strict), point), hypotheses, why="This point is strictly feasible.")
        if claim.check():
            return [claim]
    return None


def _strictly(comparison: Tree) -> Tree:
    return t.Compare(comparison.left, comparison.op[0], comparison.right)
