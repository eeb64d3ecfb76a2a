"""Looking for concrete numbers, at small n and p. Nothing here is believed until `replay` confirms it."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import product
from typing import Any

import sympy
from sympy import Integer, Rational, Symbol

from derivations.language import terms as t
from derivations.language.terms import Kind, Tree
from derivations.language.trees import free_indices, is_vector, names, subtrees
from derivations.proof.candidates import transcendental_instances
from derivations.proof.core.algebra import negation
from derivations.proof.core.context import with_meanings
from derivations.proof.core.normal import formula, normal, requirements
from derivations.proof.core.obligations import Goal
from derivations.proof.core.polynomial import TooLarge
from derivations.proof.core.solver import Budget, solve
from derivations.proof.replay import Instance, NoValue
from derivations.proof.tactics import MEDIUM

_SMALL = [(1, 1), (2, 1), (1, 2), (2, 2), (3, 1)]
_LARGER = [(3, 2), (1, 3), (4, 1), (2, 3), (3, 3), (5, 1), (4, 2), (1, 4), (6, 1)]
_SIMPLE = [*map(Rational, (0, 1, -1, 2, -2, 0.5, -0.5, 3, -3, 4, -4, 0.25, -0.25, 1.5, 10, -10, "1/10", 100, -100))]
_MOST_ROWS = 200

Cell = tuple[str, int | None, int | None]  # a name, an observation and a coordinate


def uses_rows(trees: tuple[Tree, ...]) -> bool:
    return any(isinstance(node, t.Item | t.Binder) or node == t.COUNT for tree in trees for node in subtrees(tree))


def find(goal: Goal, budget: Budget, thorough: bool) -> Instance | None:
    """The first instance, by size, where the hypotheses hold and the conclusion, if any, fails."""
    trees = goal.hypotheses if goal.conclusion is None else (*goal.hypotheses, goal.conclusion)
    kinds = names(*trees, *goal.context)
    for n, p in _sizes(trees, thorough):
        size = _Size(n, p, kinds)

        def accepts(cells: Mapping[Cell, Any], size: _Size = size) -> bool:
            budget.check()
            instance = size.instance(cells)
            try:
                holds = all(map(instance.holds, goal.hypotheses))
                return holds and (goal.conclusion is None or not instance.holds(goal.conclusion))
            except NoValue:
                return False

        for cells in size.candidates(goal, budget, thorough):
            if accepts(cells):
                return size.instance(cells if goal.conclusion is None else _simplified(cells, accepts, budget))
    return None


def _sizes(trees: tuple[Tree, ...], thorough: bool) -> list[tuple[int, int]]:
    has_rows = uses_rows(trees)
    has_vectors = any(kind in (Kind.VECTOR, Kind.VECTOR_FAMILY) for kind in names(*trees).values())
    sizes = list(_SMALL)
    if thorough:
        numbers = {int(node) for tree in trees for node in subtrees(tree) if isinstance(node, Integer)}
        sizes += _LARGER + [(n + more, 1) for n in sorted(numbers) if 5 < n < _MOST_ROWS for more in (0, 1)][:6]
    return list(dict.fromkeys((n if has_rows else 1, p if has_vectors else 1) for n, p in sizes))


def _simplified(cells: dict[Cell, Any], accepts: Callable[[dict[Cell, Any]], bool], budget: Budget) -> dict[Cell, Any]:
    for cell in [*cells, *cells][:80]:
        value = cells[cell]
        simpler = _SIMPLE[: _SIMPLE.index(value)] if value in _SIMPLE else [*_SIMPLE, *_roundings(value)]
        for candidate in simpler if cell[0] != "y" else ():
            if budget.seconds_left < 1:
                return cells
            if accepts({**cells, cell: candidate}):
                cells = {**cells, cell: candidate}
                break
    return cells


def _roundings(value: sympy.Expr) -> list[Rational]:
    return [Rational(value.evalf(30)).limit_denominator(10**digits) for digits in (0, 1, 3, 8)]


def _root_near(nearby: Rational, coefficients: list[str]) -> sympy.Expr:
    """The algebraic number that z3 described, where it can be written with one root sign."""
    if len(coefficients) > 3 and (len(coefficients) > 7 or set(coefficients[1:-1]) != {"0"}):
        return nearby
    roots = sympy.Poly([Rational(c) for c in reversed(coefficients)], Symbol("x")).real_roots()
    return min(roots, key=lambda root: abs(root.evalf(30) - nearby))


class _Size:
    """Formulas written out for one n and p, with a scalar for each cell."""

    def __init__(self, n: int, p: int, kinds: Mapping[str, Kind]) -> None:
        self.n, self.p, self.kinds = n, p, kinds
        self.cells: list[Cell] = [
            (name, row, column)
            for name, kind in kinds.items()
            for row in (range(n) if kind in (Kind.FAMILY, Kind.VECTOR_FAMILY) else [None])
            for column in (range(p) if kind in (Kind.VECTOR, Kind.VECTOR_FAMILY) else [None])
        ]

    def instance(self, cells: Mapping[Cell, Any]) -> Instance:
        values: dict[str, Any] = {}
        for name, row, column in self.cells:
            value = cells[name, row, column]
            if row is None and column is None:
                values[name] = value
            elif row is None or column is None:
                values.setdefault(name, []).append(value)
            else:
                values.setdefault(name, [[] for _ in range(self.n)])[row].append(value)
        return Instance(self.n, self.p, values)

    def candidates(self, goal: Goal, budget: Budget, thorough: bool) -> Iterator[dict[Cell, Any]]:
        if goal.conclusion is None:
            yield dict.fromkeys(self.cells, t.ONE)
        with suppress(TooLarge):
            status, found = self._solve(goal, budget, MEDIUM * (3 if thorough else 1))
            if status == "unsat":
                return
            if status == "sat":
                exact = {cell: Rational(value) for cell, value in found.items() if isinstance(value, str)}
                inexact = {cell: (Rational(value[0]), value[1]) for cell, value in found.items() if cell not in exact}
                for attempt in range(4 if inexact else 0):
                    yield exact | {cell: _roundings(nearby)[attempt] for cell, (nearby, _) in inexact.items()}
                yield exact | {cell: _root_near(*described) for cell, described in inexact.items()}
        generator = random.Random(self.n * 100 + self.p)
        for attempt in range(300 if thorough else 40):
            pool = _SIMPLE[: 3 + attempt // 4]
            yield {cell: generator.choice(_SIMPLE[1:3] if cell[0] == "y" else pool) for cell in self.cells}

    def _solve(self, goal: Goal, budget: Budget, effort: int) -> tuple[str, dict[Cell, Any]]:
        held = [self._everywhere(hypothesis, budget) for hypothesis in goal.hypotheses]
        denied = [] if goal.conclusion is None else [self._everywhere(goal.conclusion, budget)]
        defined = [need.condition for tree in held + denied for need in requirements(tree) if need.needed]
        formulas = [*map(formula, held + defined), *(negation(formula(tree)) for tree in denied)]
        formulas += [axiom(*arguments) for axiom, *arguments in transcendental_instances(formulas, thorough=False)]
        answer = solve(with_meanings(formulas), effort, budget, model=True)
        return answer.status, {cell: answer.values.get(normal(_unknown(cell)).atoms[0], "1") for cell in self.cells}

    def _everywhere(self, condition: Tree, budget: Budget) -> Tree:
        indices, self._nodes, self._budget = free_indices(condition), 0, budget
        choices = product(range(self.n), repeat=len(indices))
        return t.And(*(self._expand(condition, dict(zip(indices, choice, strict=True)), None) for choice in choices))

    def _expand(self, tree: Tree, at: Mapping[str, int], column: int | None) -> Tree:
        """`tree` at the observations `at`; of a vector, its coordinate `column`."""
        self._nodes += 1
        self._budget.check()
        if self._nodes > 20_000:
            raise TooLarge("too many terms")

        def coordinates(vector: Tree) -> list[Tree]:
            return [self._expand(vector, at, k) for k in range(self.p)]

        match tree:
            case Symbol():
                return (
                    Integer(self.n)
                    if tree == t.COUNT
                    else _unknown((tree.name, None, column if is_vector(tree) else None))
                )
            case t.Item(family, index):
                return _unknown((family.name, at[index.name], column if is_vector(tree) else None))
            case t.Binder(body, index):
                parts = [self._expand(body, {**at, index.name: row}, column) for row in range(self.n)]
                return t.Add(*parts) if isinstance(tree, t.Sum) else t.Min(*parts)
            case t.Dot(left, right):
                return t.Add(*map(t.Mul, coordinates(left), coordinates(right)))
            case t.Pow(t.Norm(operand), exponent) if exponent == 2:
                return self._expand(t.Dot(operand, operand), at, None)
            case t.Norm(operand) if self.p == 1:
                return t.Abs(*coordinates(operand))
            case t.Norm(operand):
                return t.Pow(self._expand(t.Dot(operand, operand), at, None), sympy.S.Half)
            case t.Compare(left, op, right):
                if not (is_vector(left) or is_vector(right)):
                    return t.Compare(self._expand(left, at, None), op, self._expand(right, at, None))
                pairs = zip(coordinates(left), coordinates(right), strict=True)
                return (t.And if op == "==" else t.Or)(*(t.Compare(a, op, b) for a, b in pairs))
        return tree.func(*(self._expand(argument, at, column) for argument in tree.args)) if tree.args else tree


def _unknown(cell: Cell) -> Tree:
    name, row, column = cell
    return t.Item(t.LABELS, Symbol(str(row))) if name == "y" else Symbol(f"{name}|{row}|{column}")
