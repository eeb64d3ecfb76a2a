"""Four points, followed from the data to the optimum."""

from __future__ import annotations

from fractions import Fraction
from functools import cache
from typing import Any

import sympy
from mkdocs.exceptions import PluginError
from scipy import sparse

import svmnum
from derivations.language.printing import latex
from derivations.proof.core.evaluator import Instance
from derivations.svm import hinge_risk, soft_margin_qp
from svmnum.typeset.mathml import formula, rows

X, Y, C = [[0, 1], [1, 0], [1, 1], [4, 3]], [-1, -1, 1, 1], 1


@cache
def solved() -> Any:
    return svmnum.fit_exact(X, Y, C=C)


def _exact(array: Any) -> sympy.Matrix:
    dense = array.toarray() if sparse.issparse(array) else array
    return sympy.Matrix(dense).applyfunc(sympy.Rational)


def _table(columns: dict[str, list[Any]]) -> str:
    lines = [list(columns), ["---"] * len(columns), *zip(*columns.values(), strict=True)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def part(name: str) -> str:
    qp, result = svmnum.assemble(soft_margin_qp, X, Y, C=C), solved()
    matrices = {letter: _exact(getattr(qp, letter)) for letter in "PqGh"}
    point = sympy.Matrix([*result.theta, result.theta0, *result.slack])
    values = {"theta": list(point[:2]), "theta0": point[2], "C": sympy.Integer(C), "y": list(sympy.Matrix(Y))}
    risk = Instance(len(Y), 2, values | {"x": sympy.Matrix(X).tolist()}).value(hinge_risk.objective, {})
    value = (point.T * matrices["P"] * point / 2 + matrices["q"].T * point)[0]
    if not value == risk == result.objective or max(matrices["G"] * point - matrices["h"]) > 0:
        raise PluginError(f"the worked example's QP has the value {value}, but its risk is {risk}")
    points = {"i": list(range(1, len(Y) + 1)), "x": [tuple(row) for row in X], "y": [f"{y:+}" for y in Y]}
    margins = [y * (sum(map(Fraction.__mul__, result.theta, row)) + result.theta0) for row, y in zip(X, Y, strict=True)]
    shown = "".join(formula(f"{letter} = {sympy.latex(matrix)}") for letter, matrix in matrices.items())
    optimum = rf"\boldsymbol{{\theta}} = {sympy.latex(tuple(point[:2]))}, \quad \theta_0 = {sympy.latex(point[2])}"
    both = {
        "the QP": [rf"z^\top P z / 2 + q^\top z = {sympy.latex(value)}"],
        "the risk": [f"{latex(hinge_risk.objective)} = {sympy.latex(risk)}"],
    }
    return {
        "data": _table(points),
        "matrices": f'<div class="checked"><div class="matrices">{shown}</div></div>',
        "optimum": f'<div class="checked">{formula(optimum)}</div>\n\n'
        + _table(points | {"m": margins, "ζ": list(result.slack), "α": list(result.alpha)}),
        "values": f'<div class="checked">{rows(both)}</div>',
    }[name]
