"""A Problem in a kernel's space, where each vector is held as its coefficients over the training rows."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from sympy import Symbol

from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import free_sizes, length_of, primed, rebuilt, shapes, subtrees
from derivations.transforms.duality.dual import Dual, dual
from derivations.transforms.lowering.sides import has_cones
from derivations.transforms.lowering.to_qp import lowered
from svmnum.errors import DataError
from svmnum.qp.evaluate import Evaluator

_BALANCED = 1e-12  # a sum, beside its terms, that is only rounding


def vectors_of(problem: Problem) -> list[str]:
    """The variables that live where the rows do."""
    return [name for name in problem.variables if problem.shapes[name].length]


@lru_cache(maxsize=64)
def in_inner_products(problem: Problem) -> Problem | Dual:
    """What to assemble from a kernel matrix: the dual, unless the Problem has no vector, or needs a cone."""
    for reason in obstacles(problem.formulas, problem.variables):
        raise refusal("the Problem", reason)
    if not vectors_of(problem) or has_cones(lowered(problem)):
        return problem
    derived = dual(problem).for_kernel()
    for name in vectors_of(problem):
        if name in derived.problem.variables or name not in derived.recover:
            raise refusal(
                "the Problem",
                f"its dual does not give {name} as a combination of the rows. That takes a cost such as "
                f"norm({problem.reference(name)})**2, with a factor that `given` shows to be positive",
            )
    for reason in obstacles(derived.problem.formulas, ()):
        raise refusal("the Problem's dual", reason)
    return derived


def ignores_a_constant(problem: Problem, variables: Mapping[str, Any]) -> bool:
    """Whether this optimum stays one, with the same scores, when a constant is added to all entries of the kernel.

    That holds where rows meet only vector variables, whose coefficients sum to zero, as a free intercept makes them.
    """
    products = (node for formula in problem.formulas for node in subtrees(formula) if isinstance(node, t.Dot | t.Norm))
    if any(all("x" in shapes(side) for side in product.args) for product in products):
        return False
    vectors = [variables[name] for name in vectors_of(problem)]
    return all((abs(vector.sum(axis=-1)) <= _BALANCED * abs(vector).sum(axis=-1)).all() for vector in vectors)


def obstacles(formulas: Collection[Tree], variables: Collection[str]) -> Iterator[str]:
    """What these formulas know of vectors besides inner products of rows and variables."""
    for node in (node for formula in formulas for node in subtrees(formula)):
        if isinstance(node, t.Coordinate | t.VectorOf) or node == t.count_of("p"):
            yield f"{node} needs the coordinates of a vector (as a 1-norm does), and a kernel gives only inner products"
        elif isinstance(node, t.Compare) and (length_of(node.left) or length_of(node.right)):
            yield f"{node} compares vectors coordinate by coordinate, and a kernel gives only inner products"
    for name, shape in shapes(*formulas).items():
        if shape.length and name != "x" and (name not in variables or shape.length != "p"):
            yield f"the vector {name} is no combination of the rows of X"


def refusal(subject: str, reason: str) -> DataError:
    return DataError(f'{subject} cannot take a kernel: {reason}. It works with kernel="linear"')


class InnerProducts:
    """Works out inner products and norms that are known already, and keeps them in `values` under new names."""

    def __init__(self, evaluator: Evaluator, unknown: Collection[str]) -> None:
        self._evaluator, self._unknown = evaluator, unknown
        self.values: dict[str, np.ndarray] = {}

    def named(self, tree: Tree) -> Any:
        """The tree, with a name for each one that involves nothing unknown."""
        if not isinstance(tree, t.Dot | t.Norm) or not shapes(tree).keys().isdisjoint(self._unknown):
            return rebuilt(tree, self.named)
        name = Symbol(primed("inner", {*self._evaluator.values, *self._unknown, *self.values}))
        indices = [t.index(*pair) for pair in free_sizes(tree).items()]
        self.values[name.name] = self._evaluator.array(tree, indices)
        return t.Item(name, *indices) if indices else name
