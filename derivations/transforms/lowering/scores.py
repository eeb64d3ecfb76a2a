"""A variable for each score ⟨w, x⟩ in the objective, so that w is left with a plain square and the dual can drop it."""

from __future__ import annotations

from itertools import count

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import fresh_index, rebuilt, spellings
from derivations.proof.algebra.summands import Summand, expanded, mentions, name_and_indices
from derivations.proof.algebra.tidy import joined


def with_scores(problem: Problem) -> Problem:
    """The same problem with `f1[i]` for `dot(w, x[i])` in the objective, and the constraint that says so."""
    taken = spellings(*problem.formulas)
    unused = (name for number in count(1) if (name := f"f{number}") not in taken)
    families: dict[str, Symbol] = {}

    def scored(summand: Summand) -> Summand:
        for factor in (factor for factor, _ in summand.factors if isinstance(factor, t.Dot)):
            for vector, point in (factor.args, factor.args[::-1]):
                name, indices = name_and_indices(vector)
                if name in problem.variables and name_and_indices(point)[0] == "x":
                    if name not in families:
                        families[name] = Symbol(next(unused))
                    return summand.swapped(factor, t.Item(families[name], point.index, *indices))
        return summand

    def replaced(tree: Tree) -> Tree:
        if isinstance(tree, t.Dot) and mentions(tree, ["x"]) and mentions(tree, problem.variables):
            return joined(map(scored, expanded(tree, [*problem.variables, "x"])))
        return rebuilt(tree, replaced)

    objective, constraints = replaced(problem.objective), dict(problem.constraints)
    for name, family in families.items():
        vector = problem.reference(name)
        row = fresh_index("n", spellings(vector) | problem.shapes.keys())
        score = t.Item(family, row, *name_and_indices(vector)[1])
        constraints[f"score {family}"] = t.Compare(score, "==", t.Dot(vector, t.Item(t.POINTS, row)))
    over = [*problem.variables, *map(str, families.values())]
    return Problem(**{problem.sense: objective}, over=over, subject_to=constraints, given=problem.given)
