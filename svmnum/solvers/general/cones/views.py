"""The same cone program in other units, for data on which the solver's own scaling fails."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from svmnum.qp import rank
from svmnum.qp.structure import Group, Structure
from svmnum.solvers.general.cones.plain import Plain

_VANISHED = 1e-7  # of the objective: a variable that moves it by less shows no scale
_BOOST = 1e12  # the most by which one edge of a cone is stretched against the other


class View(NamedTuple):
    """Its x is `columns` times the view's, and its rows and its objective are multiplied by `rows` and by `cost`."""

    columns: sparse.csr_array
    rows: sparse.csr_array
    cost: float

    def of(self, program: Plain) -> Plain:
        columns, rows, cost = self
        P, G = cost * (columns.T @ program.P @ columns), rows @ program.G @ columns
        return program._replace(P=P, q=cost * (columns.T @ program.q), G=G, h=rows @ program.h)

    def back(self, x: np.ndarray, multipliers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.columns @ x, self.rows.T @ multipliers / self.cost


def _by_group(values: np.ndarray, groups: tuple[Group, ...]) -> np.ndarray:
    """The largest value of each entry's group. What lies beyond the groups is one more."""
    pieces = np.split(values, [group.span.stop for group in groups])
    return np.concatenate([np.full(len(piece), piece.max(initial=0)) for piece in pieces])


def _boost(program: Plain, slack: np.ndarray) -> sparse.csr_array:
    """A quadratic constraint is ‖(t - 1, u)‖ <= t + 1, whose 1 should be a number like t. The cone stays as it is."""
    heads = program.equations + program.cones.starts[program.cones.sizes > 2]
    heads = heads[(abs(program.G[heads] - program.G[heads + 1]).sum(axis=1) == 0) & (slack[heads] > slack[heads + 1])]
    wide, narrow = np.abs(slack[heads] + slack[heads + 1]), slack[heads] - slack[heads + 1]
    factor = np.sqrt(np.clip(narrow / max(wide.mean() if len(heads) else 1, 1e-300), 1 / _BOOST, _BOOST))
    diagonal = np.ones(len(slack))
    diagonal[heads] = diagonal[heads + 1] = (factor + 1 / factor) / 2
    across = sparse.csr_array(((factor - 1 / factor) / 2, (heads, heads + 1)), shape=(len(slack), len(slack)))
    return sparse.diags_array(diagonal) + across + across.T


def _whitening(qp: Structure, program: Plain, rows: sparse.csr_array, cost: float) -> sparse.csr_array:
    """Makes the few columns that reach all rows orthogonal, as they are not for data far from the origin."""
    width, groups = len(program.q), qp.P.columns
    chosen = rank.places(groups, rank.few(groups, range(len(groups)), len(program.h)))
    G = (rows @ program.G)[:, chosen].toarray()
    chosen, G = chosen[(is_full := np.count_nonzero(G, axis=0) > 4)], G[:, is_full]
    if not len(chosen):
        return sparse.eye_array(width, format="csr")
    floor = np.sqrt(cost * program.P.diagonal()[chosen]) + 1e-12 * np.linalg.norm(G, axis=0)
    triangle = linalg.qr(np.vstack([G, np.diag(floor)]), mode="r")[0][: len(chosen)]
    inverse = linalg.solve_triangular(triangle, np.eye(len(chosen))) * np.sqrt(len(G))
    picking = sparse.eye_array(width, format="csr")[:, chosen]
    return sparse.eye_array(width) + picking @ sparse.csr_array(inverse - np.eye(len(chosen))) @ picking.T


def view_from(qp: Structure, program: Plain, x: np.ndarray | None, multipliers: np.ndarray | None) -> View:
    """Units in which the objective, the variables and the slacks at this rough solution are all near 1."""
    if x is None or multipliers is None:
        cost = 1 / (np.abs(program.q).max() or 1.0)
        rows = sparse.eye_array(len(program.h), format="csr")
        return View(_whitening(qp, program, rows, cost), rows, cost)
    size = abs(x @ (program.P @ x)) + abs(program.q @ x) or 1.0
    boost = _boost(program, program.h - program.G @ x)
    slack, first = np.abs(boost @ (program.h - program.G @ x)), program.equations
    reach = np.maximum(slack, np.abs(boost @ program.h))
    in_blocks = np.empty(len(qp.h))
    in_blocks[program.cones.order] = reach[first:]
    in_blocks = program.cones.largest(_by_group(in_blocks, qp.G.rows))
    reach = np.concatenate([_by_group((abs(program.G) @ np.abs(x))[:first], qp.A.rows), qp.in_order(in_blocks)])
    reach = np.where(reach * np.abs(multipliers).sum() > _VANISHED * size, reach, size / np.abs(multipliers).max())
    rows = sparse.diags_array(1 / reach) @ boost
    columns = _whitening(qp, program, rows, 1 / size)
    lengths = abs(rows @ program.G @ columns).max(axis=0).toarray().ravel()
    lengths = np.maximum(lengths, np.sqrt(np.abs((columns.T @ program.P @ columns).diagonal()) / size))
    return View(columns @ sparse.diags_array(1 / np.where(lengths > 0, lengths, 1)), rows, len(qp.h) ** 0.5 / size)
