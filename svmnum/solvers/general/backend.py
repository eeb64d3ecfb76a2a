"""The one place that calls cvxopt's solver."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import cvxopt
import cvxopt.solvers
import numpy as np

from svmnum.qp.structure import BlockMatrix, Structure
from svmnum.solvers.general.core import Solver
from svmnum.solvers.general.quality import Point

# cvxopt's own tests are partly absolute, so they are put out of reach and `watch` decides when to stop.
_OPTIONS = {"show_progress": False, "maxiters": 200, "abstol": 0.0, "reltol": 1e-300, "feastol": 1e-300}


def run(
    qp: Structure,
    start: Point,
    slack: np.ndarray,
    factor: Callable[[np.ndarray], Solver],
    watch: Callable[[Point, np.ndarray], bool],
) -> None:
    """Run cvxopt's interior-point method, showing `watch` each iterate and its slacks until it returns True."""
    seen = {"y": start.y}  # cvxopt has no callback, but it multiplies each iterate by P, A' and G' before a step

    def operator(matrix: BlockMatrix, name: str) -> Callable[..., None]:
        def multiply(u: Any, v: Any, alpha: float = 1.0, beta: float = 0.0, trans: str = "N") -> None:
            vector, result = _view(u), _view(v)
            if trans == "T" or name == "x":
                seen[name] = vector
            result *= beta
            result += alpha * ((matrix.T if trans == "T" else matrix) @ vector)

        return multiply

    def kktsolver(scaling: dict[str, Any]) -> Callable[..., None]:
        root = _view(scaling["d"])
        weights = root * root
        if watch(Point(*(seen[name].copy() for name in "xyz")), weights * seen["z"]):
            raise ArithmeticError  # the only way to stop cvxopt from outside
        solver = factor(weights)

        def solve(*vectors: Any) -> None:
            x, y, z = map(_view, vectors)
            step = solver(np.concatenate([x, y, z]))
            x[:], y[:], z[:] = step[: x.size], step[x.size : -z.size], root * step[-z.size :]

        return solve

    initial = {"x": start.x, "z": start.z, "s": slack} | ({"y": start.y} if qp.b.size else {})
    equalities = (operator(qp.A, "y"), cvxopt.matrix(qp.b)) if qp.b.size else ()
    # A breakdown shows as one of these errors, and leaves `watch` with the iterates so far.
    with suppress(ArithmeticError, ValueError):
        cvxopt.solvers.qp(
            operator(qp.P, "x"),
            cvxopt.matrix(qp.q),
            operator(qp.G, "z"),
            cvxopt.matrix(qp.h),
            *equalities,
            kktsolver=kktsolver,
            initvals={name: cvxopt.matrix(vector) for name, vector in initial.items()},
            options=_OPTIONS,
        )


def _view(vector: Any) -> np.ndarray:
    return np.asarray(vector)[:, 0]
