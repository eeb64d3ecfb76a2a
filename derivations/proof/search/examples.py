"""Looking for concrete numbers, at small sizes. Nothing here is believed until the evaluator confirms it."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import cycle, islice, product
from operator import getitem
from typing import Any

import sympy
from sympy import Integer, Rational, Symbol

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import shapes, sizes, subtrees
from derivations.proof.core.context import with_meanings
from derivations.proof.core.evaluator import Instance
from derivations.proof.core.logic import all_of, any_of, compare, negation
from derivations.proof.core.normal import formula, normal, requirements
from derivations.proof.core.obligations import Goal
from derivations.proof.core.polynomial import Atom, Poly, TooLarge, open_atoms
from derivations.proof.core.solver import Answer, Budget, solve
from derivations.proof.search.expansion import Cell, Expansion
from derivations.proof.search.tactics import LIGHT, MEDIUM
from derivations.proof.search.transcendental import transcendental_instances

_SMALL = [(1, 1), (2, 1), (1, 2), (2, 2), (3, 1)]
_LARGER = [(3, 2), (1, 3), (4, 1), (2, 3), (3, 3), (5, 1), (4, 2), (1, 4), (6, 1)]
_SIMPLE = [*map(Rational, (0, 1, -1, 2, -2, 0.5, -0.5, 3, -3, 4, -4, 0.25, -0.25, 1.5, 10, -10, "1/10", 100, -100))]
_MOST_ROWS, _MOST_CELLS, _MOST_POWERS = 200, 2000, 16
_LOG_2 = Fraction(6_931_485, 10_000_019)  # stands in for it; the denominator is a prime


def find(goal: Goal, budget: Budget, thorough: bool) -> Instance | None:
    """The first instance, by size, where the hypotheses hold and the conclusion, if any, fails."""
    trees = goal.hypotheses if goal.conclusion is None else (*goal.hypotheses, goal.conclusion)
    for counts in _counts(trees, thorough):
        grid = Expansion(dict.fromkeys(["n", "p", *sizes(*goal.context)], 1) | counts, shapes(*goal.context, *trees))
        if grid.cell_count > _MOST_CELLS:
            continue

        def accepts(cells: Mapping[Cell, Any], grid: Expansion = grid) -> bool:
            budget.check()
            return grid.instance(cells).confirms(goal.hypotheses, goal.conclusion)

        for cells in _candidates(grid, goal, budget, thorough):
            if accepts(cells):
                return grid.instance(cells if goal.conclusion is None else _simplified(grid, cells, accepts, budget))
    return None


def with_data(hypotheses: tuple[Tree, ...], start: Instance, budget: Budget) -> Instance | None:
    """Numbers for the hypotheses, with the sizes, observations, labels and lookups of `start`."""
    grid = Expansion(start.sizes, shapes(*hypotheses))
    data = {cell: reduce(getitem, cell[1], start.values[cell[0].name]) for cell in grid.data}
    formulas = [*_formulas(grid, Goal("", hypotheses, None), budget), *_pins(grid, data)]
    # Left to itself, z3 takes 0 for all it can, and that tries little.
    lively = [formula(t.Compare(grid.unknown(cell), "!=", t.ZERO)) for cell in grid.cells if cell not in data]
    for wishes in (lively, []):
        if readings := [*_readings(grid, solve([*formulas, *wishes], LIGHT, budget, model=True))]:
            return grid.instance(readings[-1])
    return None


def _pins(grid: Expansion, values: Mapping[Cell, Any]) -> list[Atom]:
    return [formula(t.Compare(grid.unknown(cell), "==", t.ZERO + value)) for cell, value in values.items()]


def _counts(trees: tuple[Tree, ...], thorough: bool) -> list[dict[str, int]]:
    """Values for the sizes that the trees depend on, small ones first."""
    used = sizes(*trees)
    others = [size for size in used if size not in ("n", "p")]

    def with_others(pairs: list[tuple[int, int]], most: int) -> list[dict[str, int]]:
        rests = product(range(1, most + 1), repeat=len(others[:3]))
        found = ({"n": n, "p": p, **dict(zip(others, rest, strict=False))} for rest in rests for n, p in pairs)
        counts = [{size: each.get(size, 1) for size in used} for each in found]
        return sorted(counts, key=lambda each: sum(each.values())) if others else counts

    found = with_others(_SMALL, 3 if len(others) == 1 else 2)
    if thorough:
        numbers = {int(node) for tree in trees for node in subtrees(tree) if isinstance(node, Integer)}
        large = [number + more for number in sorted(numbers) if 3 < number < _MOST_ROWS for more in (0, 1)][:6]
        found += with_others(_SMALL + _LARGER, 4)[:40]
        found += [dict.fromkeys(used, 1) | {size: count} for size in used for count in large]
    return list({tuple(each.values()): each for each in found}.values())


def _simplified(
    grid: Expansion, cells: dict[Cell, Any], accepts: Callable[[dict[Cell, Any]], bool], budget: Budget
) -> dict[Cell, Any]:
    for cell in [*cells, *cells][:80]:
        value = cells[cell]
        simpler = _SIMPLE[: _SIMPLE.index(value)] if value in _SIMPLE else [*_SIMPLE, *_roundings(value)]
        for candidate in () if grid.options(cell) else simpler:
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


def _candidates(grid: Expansion, goal: Goal, budget: Budget, thorough: bool) -> Iterator[dict[Cell, Any]]:
    if goal.conclusion is None:
        yield {cell: t.ZERO if isinstance(cell[0], t.Lookup) else t.ONE for cell in grid.cells}
    generator = random.Random(grid.counts["n"] * 100 + grid.counts["p"])

    def guess(cells: Iterable[Cell], variety: int) -> dict[Cell, Any]:
        return {cell: generator.choice(grid.options(cell) or _SIMPLE[:variety]) for cell in cells}

    with suppress(TooLarge):
        formulas = _formulas(grid, goal, budget)
        answer = solve(formulas, MEDIUM * (3 if thorough else 1), budget, model=True)
        if answer.status == "unsat":
            return
        yield from _readings(grid, answer)
        yield from _with_known_powers(grid, formulas, budget, thorough)
        # With the data fixed, what is left is often linear.
        for attempt in range(0 if answer.status == "sat" or not grid.data else 24 if thorough else 8):
            pins = _pins(grid, guess(grid.data, 5 + attempt // 3))
            yield from _readings(grid, solve([*formulas, *pins], LIGHT, budget, model=True))
    for attempt in range(300 if thorough else 40):
        yield guess(grid.cells, 3 + attempt // 4)


def _with_known_powers(
    grid: Expansion, formulas: list[Atom], budget: Budget, thorough: bool
) -> Iterator[dict[Cell, Any]]:
    """z3 knows too little of exp for its models to hold. So each exp is held to a power of 2, with x at 0 or ±1."""
    if not (atoms := [atom for atom in open_atoms(formulas) if atom.head == "exp"]) or atoms[_MOST_POWERS:]:
        return

    def is_at(atom: Atom, power: int) -> Atom:
        gaps = atom.args[0] - Poly.of(power * _LOG_2), Poly.of(atom) - Poly.of(Fraction(2) ** power)
        return all_of(*(compare("==", gap) for gap in gaps))

    def exact(value: Rational) -> Any:
        """A number that holds a multiple of the stand-in is known by its denominator."""
        parts = ((value - k * Rational(_LOG_2), k) for k in (Rational(k, 4) for k in range(-16, 17)))
        return next((rest + k * sympy.log(2) for rest, k in parts if rest.q % _LOG_2.denominator), value)

    known = [any_of(*(is_at(atom, power) for power in (0, -1, 1, -2))) for atom in atoms]
    logs = (atom for atom in open_atoms(formulas) if atom.head == "log" and atom.args[0].constant == 2)
    known += [compare("==", Poly.of(atom) - Poly.of(_LOG_2)) for atom in logs]
    points = [cell for cell in grid.cells if cell[0] == t.POINTS]
    # Which number holds a multiple of log 2 is z3's choice, and its reciprocal is not known again; so one is set to 1.
    ones = [{}, *({cell: t.ONE} for cell in grid.cells if thorough and cell not in grid.data)]
    for one, heights in product(ones, ([0], [1], [1, -1])):
        pins = _pins(grid, dict(zip(points, cycle(heights))) | one)
        for cells in islice(_readings(grid, solve([*formulas, *known, *pins], MEDIUM, budget, model=True)), 1):
            yield {cell: exact(value) for cell, value in cells.items()}


def _formulas(grid: Expansion, goal: Goal, budget: Budget) -> list[Atom]:
    held = [*(grid.everywhere(hypothesis, budget) for hypothesis in goal.hypotheses), *grid.ranges()]
    denied = [] if goal.conclusion is None else [grid.everywhere(goal.conclusion, budget)]
    defined = [need.condition for tree in held + denied for need in requirements(tree) if need.needed]
    formulas = [*map(formula, held + defined), *(negation(formula(tree)) for tree in denied)]
    formulas += [axiom(*arguments) for axiom, *arguments in transcendental_instances(formulas, thorough=False)]
    return with_meanings(formulas)


def _readings(grid: Expansion, answer: Answer) -> Iterator[dict[Cell, Any]]:
    """z3's model, if it has one: with irrational values rounded in several ways, and then as it is."""
    if answer.status != "sat":
        return
    usual = {cell: "0" if isinstance(cell[0], t.Lookup) else "1" for cell in grid.cells}
    found = {cell: answer.values.get(normal(grid.unknown(cell)).atoms[0], usual[cell]) for cell in grid.cells}
    exact = {cell: Rational(value) for cell, value in found.items() if isinstance(value, str)}
    inexact = {cell: (Rational(value[0]), value[1]) for cell, value in found.items() if cell not in exact}
    for attempt in range(4 if inexact else 0):
        yield exact | {cell: _roundings(nearby)[attempt] for cell, (nearby, _) in inexact.items()}
    yield exact | {cell: _root_near(*described) for cell, described in inexact.items()}
