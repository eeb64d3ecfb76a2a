"""The formula that scores a new row, and its value once a Problem is solved."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from derivations.language import terms as t
from derivations.language.notation.scope import Formula, Scope
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import free_sizes, rebuilt, reindex, shapes, subtrees
from svmnum.errors import DataError
from svmnum.estimators.formula.kernels import InnerProducts, obstacles, refusal
from svmnum.qp.evaluate import Evaluator

# Names that no formula can have. The new rows are not among the n observations, which a score may sum over.
_NEW, _NEW_ROWS = "$x", "$rows"
_ROW = t.index("$i", _NEW_ROWS)
_POINT = t.Item(t.Vector(_NEW), _ROW)


class Score:
    """A score, read with the names of its Problem.

    Attributes:
        stated: The formula as it was written.
        class_index: Its free index besides the row's, or None.
    """

    def __init__(self, formula: Formula, problem: Problem) -> None:
        scope = Scope(problem.vectors, [formula, *problem.formulas], problem.indices, problem.targets)
        for known in problem.formulas:
            scope.note(known)
        self.stated = scope.term(formula, "the score")
        free = free_sizes(self.stated)
        rows = [name for name, size in free.items() if size == "n"]
        others = [t.index(name, size) for name, size in free.items() if size != "n"]
        if len(rows) != 1 or others[1:]:
            raise DataError(
                f"a score has one free index for the row, as in dot(w, x[i]) + b, and at most one for the class; "
                f"{self.stated} has {' and '.join(free) or 'none'}"
            )
        self.class_index: Tree | None = others[0] if others else None
        self._tree = reindex(self.stated, {rows[0]: _ROW}).xreplace({t.Item(t.POINTS, _ROW): _POINT})
        for node in subtrees(self._tree):
            if isinstance(node, t.Item | t.CompareIndices) and _ROW in node.args and node != _POINT:
                unknown = reindex(node, {_ROW.name: t.index(rows[0])})
                raise DataError(f"the score uses {unknown}, but all that is known of a new row is x[{rows[0]}]")
        if shapes(self.stated).keys().isdisjoint(problem.variables):
            raise DataError(f"the score {self.stated} uses none of the variables {', '.join(problem.variables)}")

    def require_inner_products(self, problem: Problem) -> None:
        """Refuse a score that a kernel between new rows and training rows cannot give."""
        for reason in obstacles([self.stated], problem.variables):
            raise refusal("the score", reason)
        if _NEW in shapes(_without_products(self._tree)):
            raise refusal("the score", "the new row may only stand by itself in an inner product, as in dot(w, x[i])")

    def bound(self, fitted: Evaluator) -> Scorer:
        """With the values of its names. Under a kernel, only the training rows that count are kept."""
        tree, values, sizes, support = self._tree, dict(fitted.values), dict(fitted.sizes), None
        if fitted.gram is not None:
            known = InnerProducts(fitted, unknown=[_NEW])
            tree = known.named(tree)
            values |= known.values | {"x": sparse.eye_array(len(fitted.gram), format="csr")}
            vectors = [name for name, shape in shapes(tree).items() if shape.length and name != _NEW]
            weights = sum(abs(values[name]).reshape(-1, sizes["n"]).sum(axis=0) for name in vectors)
            support = np.flatnonzero(weights) if np.any(weights) else np.zeros(1, dtype=int)
            values |= {name: values[name][..., support] for name in vectors if name != "x"}
            sizes["p"] = len(support)
        kept = {name: _copy(values[name]) for name in shapes(tree) if name != _NEW}
        return Scorer(tree, [_ROW] if self.class_index is None else [_ROW, self.class_index], kept, sizes, support)


@dataclass(frozen=True, eq=False)
class Scorer:
    """A score with all its values. `support` holds the training rows that a kernel is needed with."""

    tree: Tree
    indices: list[Tree]
    values: dict[str, Any]
    sizes: dict[str, int]
    support: np.ndarray | None

    @property
    def width(self) -> int:
        """At most about how many numbers the score of one row takes."""
        return max(self.sizes["n"], self.sizes["p"])

    def __call__(self, rows: Any) -> np.ndarray:
        """The scores of these rows of X, or of the kernel with `support`; with a class index, a column a class."""
        evaluator = Evaluator({**self.values, _NEW: rows}, sizes={**self.sizes, _NEW_ROWS: rows.shape[0]})
        return evaluator.array(self.tree, self.indices)


def _without_products(tree: Tree) -> Tree:
    if isinstance(tree, t.Dot) and _POINT in tree.args:
        other = tree.right if tree.left == _POINT else tree.left
        return other if _NEW in shapes(other) else t.ZERO
    return rebuilt(tree, _without_products)


def _copy(value: Any) -> Any:
    """So that the caller may go on to change the arrays that were fitted."""
    return value.copy() if hasattr(value, "copy") else value
