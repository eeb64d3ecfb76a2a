"""The linear system of an interior-point step, solved by eliminating the blocks that are diagonal.

    [ P  A'  G' ]
    [ A  0   0  ]      W is diagonal and changes at each step.
    [ G  0  -W  ]

Each variable and each group of rows is a node, and each nonzero block joins two nodes. A node whose own block is
diagonal is eliminated, the cheapest first; those that remain form a small dense core. A low-rank block gets a node of
its own rank instead of being multiplied out. Nothing here knows which problem it is solving.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations, combinations_with_replacement
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from svmnum import memory
from svmnum.qp.structure import Factored, Structure, dense, plus, times

Solver: TypeAlias = Callable[[np.ndarray], np.ndarray]
Joins: TypeAlias = dict[tuple[int, int], Any]  # the block of nodes a <= b

_SHIFT = 1e-14  # on the core's unit diagonal: lets a singular P and repeated equalities be factored
_STAND_IN = 1e-10  # relative size of the pivot given to a node that has none


class KKT:
    """The system of one QP. Elimination by a full block squares the condition number, so it is used only while more
    than `core_size` unknowns are left."""

    def __init__(self, qp: Structure, core_size: int) -> None:
        groups = (*qp.P.columns, *qp.A.rows, *qp.G.rows)
        self.sizes = [group.size for group in groups]
        self.signs = [1.0 if node < len(qp.P.columns) else -1.0 for node in range(len(groups))]
        self.length = sum(self.sizes)
        first_row = len(groups) - len(qp.G.rows)
        self.weighted = [(first_row + r, group.span) for r, group in enumerate(qp.G.rows)]
        parts = [(a, b, part) for a, b, part in qp.P.parts if a <= b]
        parts += [(c, len(qp.P.columns) + r, part) for c, r, part in qp.A.T.parts]
        parts += [(c, first_row + r, part) for c, r, part in qp.G.T.parts]
        self.joins: Joins = {}
        self._place(parts)
        self.spans = _spans(self.sizes)
        self.order, self.core = self._plan(core_size)
        self._require_room(sum(self.sizes[node] for node in self.core))

    def factor(self, weights: np.ndarray) -> Solver:
        """A function that solves the system, with W = diag(weights), for a right-hand side."""
        joins = dict(self.joins)
        for node, rows in self.weighted:
            _add(joins, node, node, -weights[rows])
        steps = [self._eliminate(joins, node) for node in self.order]
        solve_core = self._factor_core(joins)
        core = [self.spans[node] for node in self.core]
        padding = np.zeros(self.spans[-1].stop - self.length)
        index = np.concatenate([np.arange(0), *(np.arange(span.start, span.stop) for span in core)])

        def solve(right_side: np.ndarray) -> np.ndarray:
            u = np.concatenate([right_side, padding])
            for span, inverse, links in steps:
                own = u[span]
                own *= inverse
                for other, block in links:
                    u[other] -= block * own if block.ndim == 1 else block.T @ own
            u[index] = solve_core(u[index])
            for span, inverse, links in reversed(steps):
                for other, block in links:
                    u[span] -= inverse * (block * u[other] if block.ndim == 1 else block @ u[other])
            return u[: self.length]

        return solve

    def _place(self, parts: list[tuple[int, int, Any]]) -> None:
        low_rank = defaultdict(list)
        for a, b, part in parts:
            if not isinstance(part, Factored):
                _add(self.joins, a, b, _quickest(part))
            elif 2 * part.left.shape[1] < min(part.shape):
                low_rank[part.left.shape[1]].append((a, b, part))
            else:
                self._require_room(max(part.shape))
                _add(self.joins, a, b, part.toarray())
        for rank, products in low_rank.items():
            for weight, halves in _squares(products):
                node = len(self.sizes)
                self.sizes.append(rank)
                self.signs.append(-np.sign(weight))
                self.joins[node, node] = np.full(rank, -1 / weight)
                for other, half in halves:
                    _add(self.joins, other, node, _quickest(half))

    def _plan(self, core_size: int) -> tuple[list[int], list[int]]:
        """The order of elimination and the nodes that are left, from the kinds of the blocks alone."""
        full = {pair: block.ndim == 2 for pair, block in self.joins.items()}
        full = {(node, node): False for node, _ in self.weighted} | full
        left = list(range(len(self.sizes)))
        order: list[int] = []
        while True:
            choices = []
            for node in left:
                links = {b if a == node else a: kind for (a, b), kind in full.items() if node in (a, b) and a != b}
                size, width = self.sizes[node], sum(self.sizes[other] for other, kind in links.items() if kind)
                has_pivot = (node, node) in full
                crowded = sum(self.sizes[other] for other in left) > core_size and size > width
                if not full.get((node, node)) and (crowded or (has_pivot and not width)):
                    choices.append((not has_pivot, size * width**2, len(links), node, links))
            if not choices:
                return order, left
            *_, node, links = min(choices)
            order.append(node)
            left.remove(node)
            full = {pair: kind for pair, kind in full.items() if node not in pair}
            for a, b in combinations_with_replacement(sorted(links), 2):
                full[a, b] = full.get((a, b), False) or links[a] or links[b]

    def _eliminate(self, joins: Joins, node: int) -> tuple[slice, np.ndarray, list[tuple[slice, Any]]]:
        pivot = joins.pop((node, node), None)
        links = {}
        for a, b in [pair for pair in joins if node in pair]:
            links[b if a == node else a] = joins.pop((a, b)) if a == node else joins.pop((a, b)).T
        if pivot is None or not pivot.all():
            stand_in = self.signs[node] * _STAND_IN * self._natural_pivot(node, links)
            pivot = stand_in if pivot is None else np.where(pivot == 0, stand_in, pivot)
        inverse = 1 / pivot
        for a, b in combinations_with_replacement(sorted(links), 2):
            _add(joins, a, b, _weighted_product(links[a], -inverse, links[b]))
        return self.spans[node], inverse, [(self.spans[other], block) for other, block in links.items()]

    def _natural_pivot(self, node: int, links: dict[int, Any]) -> np.ndarray:
        squares = sum(
            (b * b if b.ndim == 1 else (b * b).sum(axis=1) for b in links.values()), np.zeros(self.sizes[node])
        )
        return np.where(squares > 0, squares, 1e-20)

    def _factor_core(self, joins: Joins) -> Solver:
        if not self.core:
            return lambda right_side: right_side
        sizes = [self.sizes[node] for node in self.core]
        place = dict(zip(self.core, _spans(sizes), strict=True))
        matrix = np.zeros((sum(sizes), sum(sizes)))
        for (a, b), block in joins.items():
            matrix[place[a], place[b]] = dense(block)
            if a != b:
                matrix[place[b], place[a]] = matrix[place[a], place[b]].T
        # Scale to a unit diagonal; a row without one is judged by what its neighbours would put there.
        work = np.abs(matrix)
        work *= 1 / np.sqrt(work.max(axis=0) + 1e-300)
        scale = 1 / np.maximum(np.maximum(work.max(axis=1), np.sqrt(np.abs(matrix.diagonal()))), 1e-100)
        matrix *= scale
        matrix *= scale[:, None]
        diagonal = np.einsum("ii->i", matrix)
        diagonal += _SHIFT * np.repeat([self.signs[node] for node in self.core], sizes)
        factors, pivots, singular = lapack.dgetrf(matrix.T, overwrite_a=True)
        if singular:
            raise ArithmeticError("the KKT system is singular")
        return lambda right_side: scale * lapack.dgetrs(factors, pivots, scale * right_side)[0]

    def _require_room(self, size: int) -> None:
        memory.require(
            40 * size**2,
            f"solving this QP, through a full {size:,} × {size:,} system,",
            "use fewer rows, or svmnum.fit, which has a method for wide sparse data",
        )


def _add(joins: Joins, a: int, b: int, block: Any) -> None:
    joins[a, b] = plus(joins[a, b], block) if (a, b) in joins else block


def _spans(sizes: list[int]) -> list[slice]:
    ends = np.cumsum(sizes).tolist()
    return [slice(end - size, end) for size, end in zip(sizes, ends, strict=True)]


def _quickest(part: Any) -> Any:
    """Sparse products pay only where the matrix is large and mostly zero."""
    if sparse.issparse(part) and part.shape[0] * part.shape[1] <= max(100_000, 10 * part.nnz):
        return part.toarray()
    return part


def _weighted_product(left: Any, weights: np.ndarray, right: Any) -> Any:
    """left' diag(weights) right."""
    if left is right and isinstance(left, np.ndarray) and left.ndim == 2 and left.size > 5000:
        sign = np.sign(weights[0])
        if (sign * weights >= 0).all():
            half = left * np.sqrt(sign * weights)[:, None]
            return sign * (half.T @ half)  # numpy computes one triangle of this
    if left.size < right.size:
        return times(times(weights, left).T, right)
    return times(left.T, times(weights, right))


def _squares(products: list[tuple[int, int, Factored]]) -> Iterator[tuple[float, list[tuple[int, Any]]]]:
    """Write symmetric low-rank blocks as few terms weight * H H', by completing the square.

    Each H is given by its rows at each node. The four blocks ±XX' of a regression's dual need only one.
    """
    halves = {(node, id(half)): half for a, b, part in products for node, half in ((a, part.left), (b, part.right))}
    keys = sorted(halves, key=lambda key: key[0])
    form = np.zeros((len(keys), len(keys)))
    for a, b, part in products:
        form[keys.index((a, id(part.left))), keys.index((b, id(part.right)))] += part.scale / (2 if a == b else 1)
    form += form.T
    rounding = 1e-14 * np.abs(form)
    while form.any():
        unit = np.eye(len(keys))
        direction = next(e for e in [*unit, *map(sum, combinations(unit, 2))] if e @ form @ e)
        weight = float(direction @ form @ direction)
        mix = form @ direction / weight
        yield weight, [(key[0], share * halves[key]) for key, share in zip(keys, mix, strict=True) if share]
        square = weight * np.outer(mix, mix)
        form -= square
        rounding += 1e-14 * np.abs(square)
        form[np.abs(form) <= rounding] = 0
