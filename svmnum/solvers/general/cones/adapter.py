"""The one place that talks to Clarabel."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import clarabel
import numpy as np
from scipy import sparse

from svmnum.numeric import progress
from svmnum.solvers.general.cones.plain import Plain

_OUTCOMES: dict[str, Literal["infeasible", "unbounded"]] = {
    "PrimalInfeasible": "infeasible",
    "DualInfeasible": "unbounded",
}


class Proposed(NamedTuple):
    """The last iterate. With a `suspicion`, x or z is a ray instead."""

    x: np.ndarray
    z: np.ndarray
    suspicion: Literal["infeasible", "unbounded"] | None


def run(program: Plain, tol: float, **options: Any) -> Proposed:
    settings = clarabel.DefaultSettings()
    tolerances = {"tol_gap_abs": 0.0, "tol_gap_rel": tol, "tol_feas": tol}
    for name, value in {"verbose": False, **tolerances, **options}.items():
        setattr(settings, name, value)
    cones = [
        clarabel.ZeroConeT(program.equations),
        clarabel.NonnegativeConeT(program.cones.linear),
        *map(clarabel.SecondOrderConeT, program.cones.sizes.tolist()),
        *[clarabel.ExponentialConeT()] * program.cones.exponential,
    ]
    P, G = sparse.csc_matrix(sparse.triu(program.P)), sparse.csc_matrix(program.G)
    solver = clarabel.DefaultSolver(P, program.q, G, program.h, cones, settings)
    interrupts: list[BaseException] = []

    def on_iteration(_: Any) -> bool:
        """Python sees Ctrl-C only here, and Clarabel would swallow it."""
        try:
            progress.step()
        except KeyboardInterrupt as interrupt:
            interrupts.append(interrupt)
        return bool(interrupts)

    solver.set_termination_callback(on_iteration)
    found = solver.solve()
    if interrupts:
        raise interrupts[0]
    suspicion = _OUTCOMES.get(str(found.status).removeprefix("Almost"))
    return Proposed(np.array(found.x), np.array(found.z), suspicion)
