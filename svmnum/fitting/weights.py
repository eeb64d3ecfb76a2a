"""The Problem in which a row of weight 2 counts twice.

By convexity, the copies of a repeated row may share their variables. So each sum over the rows gets the weights, n
becomes their total, and the constraints stay as they are.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import primed, rebuilt, spellings, subtrees
from svmnum.errors import DataError


class Weighted(NamedTuple):
    """`weight` and `total` are the names of the positive weights and of their sum."""

    problem: Problem
    weight: str
    total: str

    def counting(self, tree: Tree) -> Tree:
        """A formula about the repeated rows, as one about the weighted rows."""
        if tree == t.COUNT:
            return Symbol(self.total)
        tree = rebuilt(tree, self.counting) if tree.args else tree
        if isinstance(tree, t.Sum) and t.size_of(tree.index) == "n":
            return t.Sum(t.Mul(t.Item(Symbol(self.weight), tree.index), tree.body), tree.index)
        return tree


@lru_cache(maxsize=64)
def weighted(problem: Problem, *more: Tree) -> Weighted:
    """`more` holds other formulas, such as a score, that are to be weighted alike."""
    for node in (node for formula in (*problem.formulas, *more) for node in subtrees(formula)):
        is_ordered = isinstance(node, t.CompareIndices) and t.size_of(node.left) == "n"
        if is_ordered or (isinstance(node, t.Item) and isinstance(node.family, t.Lookup) and node.family.size == "n"):
            raise DataError(
                f"this Problem takes no weights: {node} depends on the places of the rows, so it has no meaning for a "
                "row that counts twice. Write sample_weight[i] into it, where a row's weight belongs"
            )
    taken = spellings(*problem.formulas, *more)
    names = Weighted(problem, *(primed(name, taken) for name in ("weight", "weights")))
    given = [t.Compare(t.Item(Symbol(names.weight), t.INDEX), ">", t.ZERO), t.Compare(Symbol(names.total), ">", t.ZERO)]
    restated = Problem(
        **{problem.sense: names.counting(problem.objective)},
        over=problem.variables,
        subject_to={key: names.counting(constraint) for key, constraint in problem.constraints.items()},
        given=[*(each if isinstance(each, t.Word) else names.counting(each) for each in problem.given), *given],
    )
    return names._replace(problem=restated)
