"""The one place that talks to Clarabel."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import clarabel
import numpy as np
from scipy import sparse

from svmnum.numeric import progress
from svmnum.solvers.general.cones.plain import Plain
from svmnum.solvers.general.cones.shortening import shortened

_LONG = 17  # times the root of the system's size, from which a column is set aside
_FULL, _NEIGHBOURS = 4, 64  # entries in long columns that make a row full, and such rows for each idle variable
_OUTCOMES: dict[str, Literal["infeasible", "unbounded"]] = {
    "PrimalInfeasible": "infeasible",
    "DualInfeasible": "unbounded",
}


class Proposed(NamedTuple):
    """The last iterate. With a `suspicion`, x or z is a ray instead."""

    x: np.ndarray
    z: np.ndarray
    suspicion: Literal["infeasible", "unbounded"] | None


def _steered(program: Plain) -> Plain:
    """With rows of zeros before the others and idle variables after them, which steer Clarabel's order of elimination.

    That order sets long columns aside. One that is nearly long enough costs it quadratic time, so it is lengthened.
    It then takes a full row for a short one, and fills in the row's slack, unless the row has another neighbour.
    """
    G, (height, width) = program.G.tocoo(), program.G.shape
    enough = _LONG * (height + width + 2 * len(program.cones.sizes)) ** 0.5
    lengths = np.bincount(G.col, minlength=width)
    long = np.flatnonzero(lengths > enough / 8)
    full = np.flatnonzero(np.bincount(G.row[lengths[G.col] > enough / 8], minlength=height) > _FULL)
    added = 0 if len(full) or not len(long) else int(max(0, enough - lengths[long].min()))
    full = full[full < program.equations + program.cones.linear]
    idle = -(-len(full) // _NEIGHBOURS)
    rows = np.concatenate([G.row + added, np.repeat(np.arange(added), len(long)), full + added])
    columns = np.concatenate([G.col, np.tile(long, added), width + np.arange(len(full)) // _NEIGHBOURS])
    entries = np.pad(G.data, (0, len(rows) - G.nnz)), (rows, columns)
    P = sparse.block_diag([sparse.triu(program.P), sparse.eye_array(idle)], format="csc")
    G = sparse.csc_array(entries, shape=(height + added, width + idle))
    return Plain(
        P, np.pad(program.q, (0, idle)), G, np.pad(program.h, (added, 0)), program.equations + added, program.cones
    )


def run(stated: Plain, tol: float, **options: Any) -> Proposed:
    short, lengthened = shortened(stated)
    program, settings = _steered(short), clarabel.DefaultSettings()
    tolerances = {"tol_gap_abs": 0.0, "tol_gap_rel": tol, "tol_feas": tol / 10}
    cautious = {"max_step_fraction": 0.92, "min_switch_step_length": 0.5} if program.cones.exponential else {}
    for name, value in {"verbose": False, **tolerances, **cautious, **options}.items():
        setattr(settings, name, value)
    cones = [
        clarabel.ZeroConeT(program.equations),
        clarabel.NonnegativeConeT(program.cones.linear),
        *map(clarabel.SecondOrderConeT, program.cones.sizes.tolist()),
        *[clarabel.ExponentialConeT()] * program.cones.exponential,
    ]
    solver = clarabel.DefaultSolver(program.P, program.q, program.G, program.h, cones, settings)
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
    return Proposed(np.array(found.x)[: len(short.q)], lengthened(np.array(found.z)[-len(short.h) :]), suspicion)
