"""Looking for a small data set on which two problems give different models.

Variables may be renamed or rescaled, so only the direction of the weights is compared, and only
where every optimum has the same weights.
"""

from __future__ import annotations

import random
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from sympy import Rational, Symbol

from derivations import DerivationError, Problem, standard_form
from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import Shape, free_sizes, primed, shapes, sizes, spellings
from derivations.proof.algebra.samples import drawn
from derivations.proof.core.evaluator import Instance, NoValue
from derivations.proof.deriving import simpler_form
from derivations.proof.maps.differences import own_parameters
from derivations.proof.maps.links import cell_of, name_of, restated
from derivations.proof.maps.matching import parameter_values
from derivations.proof.stating import side_conditions
from derivations.svm import hard_margin_qp
from derivations.transforms.relating import weight_names
from svmnum import assemble, solve
from svmnum.errors import AccuracyWarning, NotSeparableError, SvmError
from svmnum.qp.evaluate import evaluate
from svmnum.solvers.general.solution import NoOptimumError

_TRIALS = 60
_TILT = 1e-4  # far above the solver's error, and far below the weights of these small data sets
_CLEARLY = 0.05  # how far apart two directions must be: about 2 degrees
_NUMBERS = [*map(Rational, ("1", "1/2", "2", "1/4", "1/10", "3"))]


class Undecided(Exception):
    """Why no data set can be shown."""


class Fit(NamedTuple):
    """What a problem gives on one data set. `weights` is None where it has no optimum, which `remark` explains."""

    weights: np.ndarray | None
    variables: dict[Symbol, Any]
    remark: str = ""
    is_signed: bool = True  # a dual shows the weights only up to their sign


class Contrast(NamedTuple):
    """Data and parameters, exact and by name, with each problem's fit."""

    values: dict[str, Any]
    shapes: dict[str, Shape]
    fits: tuple[Fit, Fit]


def _solvable_form(problem: Problem) -> Problem:
    """The problem, or a form that is proved equivalent, in standard form and with at most one vector of weights."""
    if found := simpler_form(problem, lambda form: len(weight_names(form)) < 2 and bool(standard_form(form))):
        return found
    raise Undecided("only convex problems with one vector of weights are tried on data")


def _solved(problem: Problem, values: dict[str, Any]) -> dict[str, Any]:
    own = {name: values[name] for name in problem.shapes if name in values and name not in problem.variables}
    with warnings.catch_warnings():
        warnings.simplefilter("error", AccuracyWarning)
        return solve(assemble(problem, own.pop("x", None), own.pop("y", None), values=own), tol=1e-9).variables


def _tilted(problem: Problem, name: str) -> tuple[Problem, str]:
    """The problem with a linear cost on its weights, and the name of that cost."""
    shape, tilt = problem.shapes[name], primed("tilt", spellings(*problem.formulas))
    cell = cell_of(problem, name)
    cost = t.Mul(cell, cell.xreplace({shape.symbol: t.Vector(tilt, shape.length) if shape.length else Symbol(tilt)}))
    for index, size in free_sizes(cell).items():
        cost = t.Sum(cost, t.index(index, size))
    return restated(problem, t.Add(problem.objective, cost)), tilt


def _is_only_optimum(problem: Problem, weights: np.ndarray, values: dict[str, Any]) -> bool:
    """By convexity, a weight of any optimum lies between its values under a small cost and under a small reward."""
    for name in weight_names(problem):
        tilted, tilt = _tilted(problem, name)
        shape = np.shape(_solved(problem, values)[name])
        for cost in (*np.eye(weights.size), *-np.eye(weights.size)):
            moved = _solved(tilted, {**values, tilt: _TILT * cost.reshape(shape)})[name]
            if np.linalg.norm(_rows(problem, name, moved) - weights) > _CLEARLY / 20 * np.linalg.norm(weights):
                return False
    return True


def _rows(problem: Problem, name: str, value: np.ndarray) -> np.ndarray:
    return np.moveaxis(value, problem.shapes[name].axes.index("p"), -1).reshape(-1, 2)


def _implied_weights(problem: Problem, values: dict[str, Any]) -> np.ndarray | None:
    """A dual sees x only in ‖w‖², where w sums the rows. Projecting the rows shows w, but for its sign and scale."""
    if "x" not in shapes(problem.objective) or "x" in shapes(*problem.constraints.values()):
        return None

    def along(*direction: float) -> float:
        rows = np.outer(values["x"] @ direction, [1.0, 0.0])
        return float(evaluate(problem.objective, {**values, "x": rows, "n": len(rows)}))

    first, second, both, apart = (along(*way) - along(0, 0) for way in ((1, 0), (0, 1), (1, 1), (1, -1)))
    cross = (both - apart) / 4
    weights = np.sqrt(np.abs([[first, second]])) * [1, 1 if cross * (first + second) >= 0 else -1]
    is_a_square = np.allclose([cross**2, both + apart], [first * second, 2 * (first + second)], rtol=1e-6, atol=1e-12)
    return weights if is_a_square else None


def _fit(problem: Problem, values: dict[str, Any]) -> Fit:
    try:
        variables = _solved(problem, values)
    except (NoOptimumError, NotSeparableError) as error:
        is_unbounded = isinstance(error, NoOptimumError) and not error.infeasible
        return Fit(None, {}, "its objective improves without limit" if is_unbounded else "no point is feasible")
    shown = {problem.shapes[name].symbol: variables[name] for name in problem.variables}
    for name in weight_names(problem):
        return Fit(_rows(problem, name, variables[name]), shown)
    if (weights := _implied_weights(problem, values | variables)) is None:
        raise Undecided("one problem has no vector of weights to compare")
    return Fit(weights, shown, is_signed=False)


def _apart(first: np.ndarray, second: np.ndarray, are_signed: bool) -> bool:
    if min(len(first), len(second)) > 1:  # adding one vector to those of all classes changes no prediction
        first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    if min(np.linalg.norm(first), np.linalg.norm(second)) < 0.05:
        return False
    if are_signed and first.shape == second.shape and np.sum(first * second) < 0:
        return True
    one, other = (weights.T @ weights / np.sum(weights**2) for weights in (first, second))
    return bool(np.linalg.norm(one - other) > _CLEARLY)


def _drawn(name: str, shape: Shape, counts: dict[str, int], trial: int, generator: random.Random) -> Any:
    """Small whole numbers for data. Parameters are 1 at first, and positive but for a family now and then."""
    is_data = "p" in shape.axes or name == "y" or (shape.axes and trial % 3 == 0)
    options = [*map(Rational, range(-2, 4))] if is_data else _NUMBERS[: 1 + trial // 2]
    return drawn(shape, counts, generator, lambda: generator.choice(options))


def _is_separable(values: dict[str, Any]) -> bool:
    return _fit(hard_margin_qp, _floats(values)).weights is not None


def _data_sets(named: dict[str, Shape], given: Sequence[Tree], all_sizes: list[str]) -> Iterator[dict[str, Any]]:
    """Small whole numbers that meet `given`, the fewest rows first."""
    generator, equations = random.Random(0), parameter_values(given)
    for trial in range(_TRIALS):
        counts = dict.fromkeys(all_sizes, 3) | {"n": 3 + trial * 4 // _TRIALS, "p": 2}
        for _ in range(20):
            values = {name: _drawn(name, shape, counts, trial, generator) for name, shape in named.items()}
            instance = Instance(counts["n"], 2, values, sizes=counts)
            with suppress(NoValue):
                for key, value in (entry for solution in reversed(equations) for entry in solution.items()):
                    values[name_of(key)] = instance.array(value, key.args[1:])
                lookups = ((values[name], each.symbol) for name, each in named.items() if type(each.symbol) is t.Lookup)
                uses_all = all(np.max(entries) + 1 == counts[lookup.size] for entries, lookup in lookups)
                if uses_all and all(
                    _is_separable(values)
                    if str(each) == "separable"
                    else isinstance(each, t.Word) or instance.holds(each)
                    for each in given
                ):
                    yield values
                    break


def _floats(values: dict[str, Any]) -> dict[str, Any]:
    arrays = {name: np.array(value) for name, value in values.items()}
    return {name: array if array.dtype.kind == "i" else array.astype(float) for name, array in arrays.items()}


def _require_common_ground(first: Problem, second: Problem, given: Sequence[Tree]) -> None:
    """Each problem's C could be the other's 1/λ, and setting both to 1 would show nothing."""
    own = own_parameters(first, second), own_parameters(second, first)
    linked = {name for values in parameter_values(given) for entry in values.items() for name in shapes(*entry)}
    loose = [[name for name in names if name not in linked] for names in own]
    if all(loose):
        names = [", ".join(names) for names in loose]
        raise Undecided(f"only the first has {names[0]} and only the second {names[1]}; relate them with --given")
    for problem, names in zip((first, second), loose, strict=True):
        if stretching := [name for name in names if problem.shapes[name].axes == ("p",)]:
            raise Undecided(f"{stretching[0]} may shift or stretch the weights, so their directions are not compared")


def contrast(first: Problem, second: Problem) -> Contrast:
    """A data set on which the weights point different ways or, failing that, only one problem has an optimum."""
    try:
        given = side_conditions(first, second, None)
    except DerivationError:
        raise Undecided("the two use one name for different things") from None
    _require_common_ground(first, second, given)
    # The numbers that are drawn are positive, and convexity may need that.
    scalars = {name for each in (first, second) for name in own_parameters(each) if not each.shapes[name].axes}
    scalars -= {name for condition in given if len(shapes(condition)) == 1 for name in shapes(condition)}
    given = (*given, *(t.Compare(Symbol(name), ">", t.ZERO) for name in sorted(scalars)))
    stated = [restated(problem, given=given) for problem in (first, second)]
    programs = [*map(_solvable_form, stated)]
    named = shapes(*(condition for condition in given if not isinstance(condition, t.Word)))
    named |= {name: each.shapes[name] for each in programs for name in own_parameters(each)}

    def found(values: dict[str, Any], fits: list[Fit], remark: str = "") -> Contrast:
        # The variables of a simpler form may not be those of the problem as it was stated.
        one, other = (
            fit._replace(variables=fit.variables if program is problem else {}, remark=fit.remark or remark)
            for fit, program, problem in zip(fits, programs, stated, strict=True)
        )
        return Contrast(values, named, (one, other))

    lopsided, tried = None, 0
    for values in _data_sets(named, given, sizes(*first.formulas, *second.formulas)):
        numbers = _floats(values)
        with suppress(SvmError, AccuracyWarning):
            fits = [_fit(program, numbers) for program in programs]
            weights, tried = [fit.weights for fit in fits if fit.weights is not None], tried + 1
            if len(weights) == 1:
                lopsided = lopsided or found(values, fits)
            elif (
                weights
                and _apart(weights[0], weights[1], all(fit.is_signed for fit in fits))
                and all(map(_is_only_optimum, programs, weights, [numbers] * 2))
            ):
                return found(values, fits, "at every optimum, weights in the direction")
    if lopsided is None:
        raise Undecided(f"on {tried} small data sets, their weights were not seen to point different ways")
    return lopsided
