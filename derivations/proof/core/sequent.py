"""What is to be proved, as trees, and the ways to restate it before it goes into normal form."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy

from sympy import Rational, Symbol

from derivations.language import terms as t
from derivations.language.calls import written_out
from derivations.language.terms import Tree
from derivations.language.trees import (
    conjuncts,
    free_indices,
    free_sizes,
    is_vector,
    length_of,
    primed,
    rebuilt,
    reindex,
    spellings,
)
from derivations.proof.core.context import Context
from derivations.proof.core.logic import FALSE, TRUE
from derivations.proof.core.normal import formula, normal
from derivations.proof.core.polynomial import demand
from derivations.proof.core.solver import Budget


def proof_of(
    hypotheses: Sequence[Tree], conclusion: Tree, search: Callable[[Sequent], object]
) -> tuple[str, ...] | None:
    """The queries that prove the conclusion, if `search` makes the denial of each of its parts contradictory."""
    queries: list[str] = []
    for part in conjuncts(conclusion):
        search(sequent := Sequent([each for tree in hypotheses for each in conjuncts(tree)], part))
        if sequent.proof is None:
            return None
        queries += sequent.proof
    return tuple(dict.fromkeys(queries))


class Sequent:
    """The hypotheses imply the conclusion. Each method gives a sequent whose proof is one of this too."""

    def __init__(self, hypotheses: Iterable[Tree], conclusion: Tree) -> None:
        self._trees = tuple(map(written_out, (*hypotheses, conclusion)))
        self._denials: list[Context] = []

    @property
    def hypotheses(self) -> tuple[Tree, ...]:
        return self._trees[:-1]

    @property
    def conclusion(self) -> Tree:
        return self._trees[-1]

    @property
    def proof(self) -> tuple[str, ...] | None:
        return next((context.proof for context in self._denials if context.proof is not None), None)

    def denied(self, budget: Budget) -> Context:
        self._denials.append(Context(map(formula, self.hypotheses), formula(self.conclusion), budget))
        return self._denials[-1]

    def _restated(self, trees: Iterable[Tree]) -> Sequent:
        twin = copy(self)
        twin._trees = tuple(trees)
        return twin

    def keeping(self, keep: Callable[[Tree], bool]) -> Sequent:
        """What follows from some of the hypotheses follows from all."""
        return self._restated([*filter(keep, self.hypotheses), self.conclusion])

    def generalised(self, term: Tree) -> Sequent:
        """What holds with an unknown family in place of `term`, a scalar with free indices, holds with the term."""
        indices = [t.index(name, size) for name, size in free_sizes(term).items()]
        is_index = isinstance(term, t.Item) and isinstance(term.family, t.Lookup)
        is_scalar = isinstance(term, t.Term) and not (is_vector(term) or is_index or isinstance(term, t.Only))
        demand(indices and is_scalar, "only a scalar with a free index is generalised")
        unknown = t.Item(Symbol(primed("$term", spellings(*self._trees))), *indices)
        return self._restated(tree.xreplace({term: unknown}) for tree in self._trees)

    def rewritten(self, equation: Tree, at: Mapping[str, Tree], term: Tree) -> Sequent:
        """If `term` is one side of an assumed equation at some indices, the other side may take its place."""
        is_equation = isinstance(equation, t.Compare) and equation.op == "=="
        demand(is_equation and equation in self.hypotheses, "only an equation that is assumed rewrites")
        sizes = free_sizes(equation)
        demand(all(sizes.get(old) == t.size_of(new) for old, new in at.items()), "an index keeps its size")
        left, right = reindex(equation.left, at), reindex(equation.right, at)
        demand(normal(term) in (normal(left), normal(right)), "what is rewritten is a side of the equation")
        other = right if normal(term) == normal(left) else left
        demand(length_of(term) == length_of(other), "a scalar is rewritten to a scalar, and a vector to a vector")

        def replaced(tree: Tree) -> Tree:
            return other if tree == term else tree if isinstance(tree, t.Item) else rebuilt(tree, replaced)

        hypotheses = (tree if tree == equation else replaced(tree) for tree in self.hypotheses)
        return self._restated([*hypotheses, replaced(self.conclusion)])

    def with_inner_products(self) -> Sequent:
        """A matrix that a hypothesis calls semidefinite holds the inner products of some vectors, of some length."""
        trees = self._trees
        for matrix in dict.fromkeys(tree for tree in self.hypotheses if isinstance(tree, t.Semidefinite)):
            name = primed(f"${matrix.family.name}", spellings(*trees))
            trees = tuple(_factored(tree, matrix, t.Vector(name, name)) for tree in trees)
        return self._restated(trees)

    def with_indicators(self) -> Sequent:
        return self._restated(map(with_indicators, self._trees))


def _factored(tree: Tree, matrix: Tree, vectors: t.Vector) -> Tree:
    if isinstance(tree, t.Item) and tree.family == matrix.family:
        demand([*map(t.size_of, tree.indices)] == [matrix.size] * 2, "a semidefinite matrix is square")
        return t.Dot(*(t.Item(vectors, index) for index in tree.indices))
    return rebuilt(tree, lambda part: _factored(part, matrix, vectors))


def with_indicators(tree: Tree) -> Tree:
    """Multiplies out each `if` that depends on an index, so that sums split by condition and by class."""
    tree = rebuilt(tree, with_indicators)
    if not isinstance(tree, t.Cases) or not free_indices(tree):
        return tree
    truth = _truth(tree.condition)
    return t.Add(t.Mul(truth, tree.then), t.Mul(_complement(truth), tree.otherwise))


def _complement(truth: Tree) -> Tree:
    return t.Add(t.ONE, t.Neg(truth))


def _truth(condition: Tree) -> Tree:
    """1 or 0, as a polynomial in labels and in the truths of strict inequalities."""
    match condition:
        case t.Not(operand):
            return _complement(_truth(operand))
        case t.And():
            return t.Mul(*map(_truth, condition.args))
        case t.Or():
            return _complement(t.Mul(*(_complement(_truth(part)) for part in condition.args)))
        case t.Compare(left, op, right) if not (is_vector(left) or is_vector(right)):
            if (by_class := _truth_by_class(condition)) is not None:
                return by_class
            above, below = (t.Cases(t.Compare(left, strict, right), t.ONE, t.ZERO) for strict in "><")
            strict = {">": above, "<=": above, "<": below, ">=": below}.get(op, t.Add(above, below))
            return strict if op in (">", "<", "!=") else _complement(strict)
    return t.Cases(condition, t.ONE, t.ZERO)


def _truth_by_class(condition: Tree) -> Tree | None:
    labels = [item for item in condition.atoms(t.Item) if item.family == t.LABELS]
    if len(labels) != 1 or condition.atoms(t.Binder):
        return None
    outcomes = [formula(condition.xreplace({labels[0]: label})) for label in (t.ONE, -t.ONE)]
    if not set(outcomes) <= {TRUE, FALSE}:
        return None
    high, low = (int(outcome == TRUE) for outcome in outcomes)
    return t.Add(Rational(high + low, 2), t.Mul(Rational(high - low, 2), labels[0]))
