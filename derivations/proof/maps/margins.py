"""Choosing the scale of a hyperplane: from a widest margin, however it is written, to margins of at least 1."""

from __future__ import annotations

from collections.abc import Iterator

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.printing import pretty
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, primed, spellings, subtrees
from derivations.proof.algebra.summands import mentions
from derivations.proof.maps.arithmetic import products, tidy, written
from derivations.proof.maps.links import Clause, Link, clauses, mapped, restated
from derivations.proof.maps.pinning import equated

SEPARATING_NORMAL, SEPARATING_INTERCEPT = t.Vector("theta_s"), Symbol("theta0_s")
"""The hyperplane that `separable` names."""


def _bounding(problem: Problem) -> Link | None:
    """A variable in place of the smallest margin."""
    least = {node for node in subtrees(problem.objective) if isinstance(node, t.Smallest) and not free_indices(node)}
    if len(least) != 1 or isinstance((node := least.pop()).body, t.Only):
        return None
    taken = spellings(*problem.formulas)
    gamma = Symbol(primed("gamma", taken) if "gamma" in taken else "gamma")
    constraints = [t.Compare(node.body, ">=", gamma), *problem.constraints.values()]
    bounded = restated(
        problem, problem.objective.xreplace({node: gamma}), constraints, [*problem.variables, gamma.name]
    )
    why = f"The smallest of the margins is the greatest {pretty(gamma)} that none falls below."
    return Link(problem, bounded, why, why, forward={gamma: node})


def _multiplying(problem: Problem, rows: Clause, norm: Tree) -> Link | None:
    if not any((norm, -1) in part.factors for part in products(rows.room)):
        return None
    left, op, right = rows.condition.left, rows.condition.op, rows.condition.right
    cleared = tidy(t.Compare(t.Mul(left, norm), op, t.Mul(right, norm)))
    constraints = [cleared if clause == rows else clause.tree for clause in clauses(problem.constraints.values())]
    why, why_back = (f"{verb} by {pretty(norm)}, which is positive." for verb in ("Multiply", "Divide"))
    return Link(problem, restated(problem, problem.objective, constraints), why, why_back)


def _rows(problem: Problem) -> Clause | None:
    rows = [clause for clause in clauses(problem.constraints.values()) if free_indices(clause.tree)]
    return rows[0] if len(rows) == 1 and rows[0].op == ">=" and rows[0].guard is None else None


def _scaling(problem: Problem, rows: Clause, normal: Tree) -> Link | None:
    """From `margin >= level`, where the level holds a variable of its own, to `margin >= 1`."""
    parts, norm = products(rows.room), t.Norm(normal)
    margin = written(part for part in parts if free_indices(written([part])))
    level = tidy(t.Neg(written(part for part in parts if not free_indices(written([part])))))
    plane = [name for name in problem.variables if mentions(margin, [name])]
    others = [name for name in problem.variables if name not in plane]
    if len(others) != 1 or not (back := equated(Clause(None, t.Compare(level, "==", t.ONE)), others[0])):
        return None
    references = [problem.reference(name) for name in plane]
    objective = mapped(problem.objective, back)
    if not mentions(objective, plane):  # the length is held by a constraint instead
        objective = tidy(t.Div(objective, norm))
        back = {key: tidy(t.Div(value, norm)) for key, value in {**{each: each for each in references}, **back}.items()}

    def separating(reference: Tree) -> Tree:
        rates = [part.coefficient for part in products(margin, plane) if (reference, 1) in part.factors]
        if reference == normal:
            return SEPARATING_NORMAL
        return t.Neg(SEPARATING_INTERCEPT) if rates and rates[0] < 0 else SEPARATING_INTERCEPT

    # A feasible level may be zero or negative. Any separating hyperplane does better than that.
    is_positive = t.Compare(problem.reference(others[0]), ">", t.ZERO)
    forward = {each: t.Cases(is_positive, t.Div(each, level), separating(each)) for each in references}
    scaled = restated(problem, objective, [t.Compare(margin, ">=", t.ONE)], plane)
    why = f"Scaling a hyperplane moves no distance, so choose the scale at which {pretty(level)} = 1."
    why_back = f"Scaling a hyperplane moves no distance, so its margins may be {pretty(level)} in place of 1."
    return Link(problem, scaled, why, why_back, forward, back)


def scale_choice(problem: Problem) -> Iterator[Link]:
    """Links that follow each other, as far as the problem has the look of a widest margin."""
    normals = [problem.reference(name) for name in problem.variables if problem.shapes[name].length]
    if problem.sense != "maximize" or len(normals) != 1 or free_indices(normals[0]):
        return
    if link := _bounding(problem):
        yield link
        problem = link.second
    if (rows := _rows(problem)) and (link := _multiplying(problem, rows, t.Norm(normals[0]))):
        yield link
        problem = link.second
    if (rows := _rows(problem)) and (link := _scaling(problem, rows, normals[0])):
        yield link
