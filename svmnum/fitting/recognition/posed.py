"""What recognition gives, and how it says no."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from sympy import Symbol

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, is_vector, rebuilt, shapes
from derivations.proof.algebra.writing import added, multiplied
from derivations.transforms.loss import Loss
from svmnum.numeric.formulas import by_rows
from svmnum.qp.evaluate import Evaluator
from svmnum.qp.program import value_of
from svmnum.qp.tensors import Tensor
from svmnum.solvers.box.ramps import Ramps
from svmnum.solvers.box.task import TwoLevels

# Names that no formula can have: ⟨w, x[i]⟩, ⟨w, w⟩ and ⟨x[i], x[i]⟩.
SCORE, SQUARE, OWN_SQUARE = "$score", "$square", "$own"


class Unrecognised(Exception):
    """The tuned solvers do not take this Problem, or not with these values. The message completes "because..."."""


class Reached(NamedTuple):
    """A model in the solvers' terms: f with its intercepts at each unit, θ₀, the spread, and the `extra` θ."""

    scores: np.ndarray
    theta0: float
    spread: float
    extra: float


class Posed(NamedTuple):
    """A Problem as the solvers take it. Its objective is `factor` times the task's plus `constant`.

    Attributes:
        vector: The variable that is θ.
        signs: y, which turns each unit's score into its margin. A unit is a row, or else a `mix` of rows.
        total: As in `Rows`; `costs` and `split` are as in a task.
        extra: Unless 0, the value of one more feature, which stands for an intercept that is penalised.
        others: The Problem's other variables at a model.
        excess: At a model and its multipliers, how far it is from the inequalities that were guessed tight or loose.
    """

    vector: str
    signs: np.ndarray
    total: float | None
    costs: Ramps | tuple[Loss, np.ndarray]
    others: Callable[[Reached], dict[str, Any]]
    factor: float
    constant: float = 0.0
    split: TwoLevels | None = None
    extra: float = 0.0
    mix: Any = None
    excess: Callable[[Reached, np.ndarray], float] = lambda *_: 0.0


class RowEvaluator(Evaluator):
    """Quicker where most terms are one number, or a whole array with one number a row."""

    @cached_property
    def _names(self) -> dict[str, Any]:
        known = {**self.sizes, **self.values}
        return {name: own if getattr(own, "shape", ()) else np.float64(own) for name, own in known.items()}

    def scalar(self, tree: Tree) -> Tensor:
        if self.listed or not (function := by_rows(tree)):
            return super().scalar(tree)
        return Tensor(array := function(self._names), _axes(tree) if array.ndim else ())

    def variable(self, term: Tree, indices: tuple[Tree, ...]) -> Any:
        """A float, or an array over the indices."""
        if not indices:
            return float(self.scalar(term).array) + 0.0
        return (
            value_of(self, term, indices, tuple(map(t.size_of, indices))) if indices[1:] else self.array(term, indices)
        )


_axes = lru_cache(maxsize=4096)(lambda tree: tuple(free_indices(tree)))


def shrunk(numbers: Any) -> Any:
    """One number in place of many that are equal, which spares every later pass an array."""
    if numbers.ndim and numbers[0] == numbers[-1] and numbers.min() == numbers.max():
        return numbers[0]
    return numbers


@lru_cache(maxsize=1024)
def in_products(tree: Tree, vector: str) -> Tree:
    """With each inner product of rows and the vector written out in the three names above, where that can be done."""

    def multiples(term: Tree) -> list[tuple[Tree, Tree]]:
        match term:
            case t.Add():
                return [each for part in term.args for each in multiples(part)]
            case t.Neg(operand):
                return [(t.Neg(weight), base) for weight, base in multiples(operand)]
            case t.Div(above, below):
                return [(t.Div(weight, in_products(below, vector)), base) for weight, base in multiples(above)]
            case t.Mul():
                scalars = [in_products(part, vector) for part in term.args if not is_vector(part)]
                inner = multiples(next(part for part in term.args if is_vector(part)))
                return [(multiplied([*scalars, weight]), base) for weight, base in inner]
        return [(t.ONE, term)]

    def product(left: Tree, right: Tree) -> Tree:
        rows = [side.index for side in (left, right) if isinstance(side, t.Item) and side.family == t.POINTS]
        vectors = sum(isinstance(side, t.Vector) and side.name == vector for side in (left, right))
        if vectors + len(rows) < 2 or len(set(rows)) == 2:
            return t.Dot(left, right)
        return t.Item(Symbol(SCORE if vectors else OWN_SQUARE), rows[0]) if rows else Symbol(SQUARE)

    match tree:
        case t.Dot(left, right):
            return added(multiplied([u, v, product(a, b)]) for u, a in multiples(left) for v, b in multiples(right))
        case t.Pow(t.Norm(operand), 2):
            return in_products(t.Dot(operand, operand), vector)
        case t.Norm(operand):
            return t.Pow(t.Max(t.ZERO, in_products(t.Dot(operand, operand), vector)), t.ONE / 2)
    return rebuilt(tree, lambda part: in_products(part, vector)) if tree.args and shapes(tree) else tree
