"""From a Problem and the user's data to a QP: every name is checked before anything is filled in."""

from __future__ import annotations

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.trees import (
    is_vector,
    shapes,
    subtrees,
)
from derivations.transforms.duality.dual import Dual
from derivations.transforms.lowering.sides import sides
from derivations.transforms.lowering.to_qp import lowered
from derivations.transforms.matrices.reading import read_blocks
from derivations.transforms.matrices.standard import standard_form
from svmnum.errors import DataError
from svmnum.numeric import memory
from svmnum.numeric.inputs import as_gram
from svmnum.qp.checks import checked_data
from svmnum.qp.evaluate import Evaluator
from svmnum.qp.fill import fill, only_in_bounds
from svmnum.qp.program import QP, WayBack


def assemble(
    problem: Problem | Dual,
    /,
    X: Any = None,
    y: Any = None,
    *,
    gram: Any = None,
    values: Mapping[str, Any] | None = None,
    **parameters: Any,
) -> QP:
    """Fill the standard form of a convex problem with data.

    Args:
        problem: A Problem, whose blocks come from `derivations.standard_form`; or what `derivations.dual` returned,
            and then the solution holds the primal's variables too.
        X: One row per observation: an array, nested lists, a data frame or a scipy sparse matrix.
        y: Labels of any two values, of which the greater is +1; under `targets="y"`, numbers that are taken as they
            are. Needed only where the Problem uses `y[i]`.
        gram: The n × n inner products, in place of X, for a Problem that sees x only through `dot(x[i], x[j])`.
        values: Parameters by name, for names that cannot be keywords, such as `lambda`.
        **parameters: The Problem's other names, with an axis for each index and then a vector's; and sizes that no
            array shows. An infinite bound is no bound.

    Raises:
        DataError: A value is missing, unknown, misshapen or not finite, or breaks the Problem's `given`; or the QP
            cannot fit in memory.
        DerivationError: The Problem is not a convex QP or cone program.
    """
    stated: tuple[Problem, ...]
    if isinstance(problem, Dual):
        problem = problem if gram is None else problem.for_kernel()
        blocks, stated = read_blocks(lowered(problem.problem)), (problem.primal, problem.problem)
    elif isinstance(problem, Problem):
        blocks, stated = standard_form(problem).blocks, (problem,)
    else:
        raise DataError(f"assemble takes a Problem or its dual first, not a {type(problem).__name__}")
    if X is not None and gram is not None:
        raise DataError("pass X or gram, not both")
    given = _merged(parameters, values)
    arrived = {name: value for name, value in (("x", X if gram is None else gram), ("y", y)) if value is not None}
    if gram is not None:
        _require_only_inner_products(stated[-1])
        gram = arrived["x"] = as_gram(gram, "gram")
    data = checked_data(stated, arrived, given, gram is not None, only_in_bounds(blocks))
    evaluator = Evaluator(data.values, gram, sizes=data.sizes)
    with memory.guarded("assembling this QP", "use fewer rows, or sparse data"):
        structure = replace(fill(blocks, data.values, gram, data.sizes).structure, classes=data.classes)
    # A copy, so that the caller may go on to change X.
    return QP(structure, WayBack(problem, deepcopy(evaluator)) if isinstance(problem, Dual) else None)


def _merged(parameters: dict[str, Any], values: Mapping[str, Any] | None) -> dict[str, Any]:
    if values is not None and not isinstance(values, Mapping):
        raise DataError(f'values must map names to values, as in {{"lambda": 0.1}}; it is a {type(values).__name__}')
    if twice := parameters.keys() & (values or {}).keys():
        raise DataError(f"{min(twice)} is given twice: as a keyword and in values")
    return {**parameters, **(values or {})}


def _require_only_inner_products(problem: Problem) -> None:
    formulas = problem.objective, *problem.constraints.values()
    found = [f"has the vector {name}" for name, shape in shapes(*formulas).items() if shape.length and name != "x"]
    found += [f"uses {node}" for each in formulas for node in subtrees(each) if isinstance(node, t.Coordinate)]
    found += [
        f"has rows for each coordinate in {node}"
        for each in formulas
        for node in subtrees(each)
        if isinstance(node, t.Compare) and any(map(is_vector, (node.left, node.right)))
    ]
    found += [f"has a cone for {side.comparison}" for side in sides(lowered(problem)) if side.cone and side.length]
    if found:
        raise DataError(
            f"gram serves a problem that sees x only through dot(x[i], x[j]), but this one {found[0]}; "
            "pass X, or assemble its dual"
        )
