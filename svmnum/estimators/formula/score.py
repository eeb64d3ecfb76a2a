"""The formula that scores a new row, and its value once a Problem is solved."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import sparse
from sympy import Symbol

from derivations.language import terms as t
from derivations.language.notation.scope import Formula, Scope
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import free_sizes, rebuilt, reindex, shapes, subtrees
from derivations.proof.algebra.writing import written
from derivations.proof.core.normal import normal
from derivations.transforms.lowering.convexity import homogeneous
from derivations.transforms.lowering.sides import degree
from svmnum.errors import DataError
from svmnum.fitting.general.kernels import InnerProducts, obstacles, refusal
from svmnum.fitting.recognition.posed import OWN_SQUARE, in_products
from svmnum.qp.data import Data
from svmnum.qp.evaluate import Evaluator

# Names that no formula can have. The new rows are not among the n observations, which a score may sum over.
_NEW, _NEW_ROWS, _NEW_SQUARE = "$x", "$rows", "$length"
_ROW = t.index("$i", _NEW_ROWS)
_POINT = t.Item(t.Vector(_NEW), _ROW)


class Score:
    """A score, read with the names of its Problem.

    Attributes:
        stated: The formula as it was written.
        class_index: Its free index besides the row's, or None.
        shapes: Those of its `names`.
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
        self.shapes, self._variables = shapes(self.stated), problem.variables
        self.names = frozenset(self.shapes)
        if self.names.isdisjoint(problem.variables):
            raise DataError(f"the score {self.stated} uses none of the variables {', '.join(problem.variables)}")

    @cached_property
    def _for_a_kernel(self) -> Tree:
        for reason in obstacles([self.stated], self._variables):
            raise refusal("the score", reason)
        if _NEW in shapes(_without_products(tree := _multiplied_out(self._tree))):
            raise refusal("the score", "the new row may only stand in an inner product or a norm, as in dot(w, x[i])")
        return tree

    def require_inner_products(self, has_rows: bool) -> None:
        """Refuse a score that a kernel cannot give. One that is precomputed has no value for a new row with itself."""
        if _NEW_SQUARE in _shapes(self._for_a_kernel) and not has_rows:
            raise refusal("the score", "it needs each new row's kernel with itself, which a precomputed X lacks")

    def bound(self, fitted: Evaluator, more: dict[str, Any]) -> Scorer:
        """With the Problem's values, and `more` of its own. Under a kernel, only the rows that count are kept."""
        tree, values, sizes, support = self._tree, dict(fitted.values), dict(fitted.sizes), None
        if more:
            own = Data([self.stated], {}, sizes | more, False)
            values, sizes = own.values | values, own.sizes | sizes
        if fitted.gram is not None:
            tree = self._for_a_kernel
            if _has_known_products(tree):
                values[OWN_SQUARE] = fitted.gram.diagonal()
                products = InnerProducts(Evaluator(values, fitted.gram, sizes=sizes), unknown=[_NEW])
                tree = products.named(tree)
                values |= products.values
            if "x" in _shapes(tree):
                values["x"] = sparse.eye_array(len(fitted.gram), format="csr")
            vectors = [name for name, shape in _shapes(tree).items() if shape.length and name != _NEW]
            weights = sum(abs(values[name]).reshape(-1, sizes["n"]).sum(axis=0) for name in vectors)
            support = np.flatnonzero(weights)
            used = support if len(support) else [0]  # a vector needs an entry, which is then 0
            values |= {name: values[name][..., used] for name in vectors if name != "x"}
            sizes["p"] = len(used)
        kept = {name: _copy(values[name]) for name in _shapes(tree) if name not in (_NEW, _NEW_SQUARE)}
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
        return max(self.sizes["n"] if _sums_over_rows(self.tree) else 1, self.sizes["p"])

    @property
    def needs_lengths(self) -> bool:
        return _NEW_SQUARE in _shapes(self.tree)

    def __call__(self, rows: Any, squares: np.ndarray | None = None) -> np.ndarray:
        """The scores of these rows of X, or of the kernel with `support`; with a class index, a column a class."""
        values = {**self.values, _NEW: rows, _NEW_SQUARE: squares}
        return Evaluator(values, sizes={**self.sizes, _NEW_ROWS: rows.shape[0]}).array(self.tree, self.indices)

    def part(self, power: int) -> np.ndarray:
        """Of a score that is linear in the row, with a row a class: the intercept for the power 0, else the weights."""
        whole = normal(self.tree)
        if self.needs_lengths or degree(whole, (_NEW,)) > 1:
            raise AttributeError("the score is not linear in the row, so it has no weights and no intercept")
        units = sparse.eye_array(self.sizes["p"] if power else 1, self.sizes["p"], format="csr")
        scores = replace(self, tree=written(homogeneous(whole, (_NEW,), power)))(units)
        return scores.reshape(len(scores), -1).T


_shapes = lru_cache(maxsize=256)(shapes)


@lru_cache(maxsize=256)
def _sums_over_rows(tree: Tree) -> bool:
    return any(isinstance(node, t.Binder) and t.size_of(node.index) == "n" for node in subtrees(tree))


@lru_cache(maxsize=256)
def _has_known_products(tree: Tree) -> bool:
    products = (node for node in subtrees(tree) if isinstance(node, t.Dot | t.Norm))
    return OWN_SQUARE in shapes(tree) or any(_NEW not in shapes(node) for node in products)


def _multiplied_out(tree: Tree) -> Tree:
    """So that the new row stands by itself in each inner product."""
    is_square = isinstance(tree, t.Pow) and isinstance(tree.base, t.Norm)
    if (is_square or isinstance(tree, t.Dot | t.Norm)) and _NEW in shapes(_without_products(tree)):
        return in_products(tree, "").xreplace({t.Dot(_POINT, _POINT): t.Item(Symbol(_NEW_SQUARE), _ROW)})
    return rebuilt(tree, _multiplied_out)


def _without_products(tree: Tree) -> Tree:
    if isinstance(tree, t.Dot) and _POINT in tree.args:
        other = tree.right if tree.left == _POINT else tree.left
        return other if _NEW in shapes(other) else t.ZERO
    return rebuilt(tree, _without_products)


def _copy(value: Any) -> Any:
    """So that the caller may go on to change the arrays that were fitted."""
    return value.copy() if hasattr(value, "copy") else value
