"""The linear system of an interior-point step, solved by eliminating the blocks that are diagonal.

    [ P  A'  G' ]
    [ A  0   0  ]      W is diagonal and changes at each step.
    [ G  0  -W  ]

Each variable and each group of rows is a node, and each nonzero block joins two nodes. A node whose own block is
diagonal is eliminated, the cheapest first; those that remain form the core. A low-rank block gets a node of
its own rank instead of being multiplied out. Nothing here knows which problem it is solving.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np
from scipy import sparse

from svmnum.numeric import threads
from svmnum.qp.structure import Factored, Structure, plus, times
from svmnum.solvers.general.core import Core, Joins, Solver, require_room, spans_of

_FEW = 100  # rows that are quick to factor as they are
_DIAGONAL, _FULL = "diagonal", "full"
_STAND_IN = 1e-10  # relative size of the pivot given to a node that has none
_UNLINKED = 1e-100  # the size of a row of zeros: any right side then sends it far along the ray that it is
_CANCELLED = 1e-14  # the share of a coefficient that is only rounding, once a square has been taken from it
_IN_CACHE = 50_000  # entries
_SPARSE_COST = 10  # of an entry in a sparse product, over one in a full product


class KKT:
    """The system of one QP, with its order of elimination. `tilt` is as for a `Core`.

    Where a whole line of points is optimal, rounding sends the steps far along it. `damping` holds them back: that
    share of each row of P is added to its diagonal. It changes the steps only, not the point that they lead to.
    """

    def __init__(self, qp: Structure, tilt: float | None = None, damping: float = 0.0) -> None:
        groups = (*qp.P.columns, *qp.A.rows, *qp.G.rows)
        self.sizes = [group.size for group in groups]
        self.signs = [1.0 if node < len(qp.P.columns) else -1.0 for node in range(len(groups))]
        self.length = sum(self.sizes)
        first_row = len(groups) - len(qp.G.rows)
        self.weighted = [(first_row + r, group.span) for r, group in enumerate(qp.G.rows)]
        parts = [(a, b, part) for a, b, part in qp.P.parts if a <= b]
        if damping:
            added = damping * (abs(qp.P) @ np.ones(qp.q.size))
            parts += [(c, c, added[group.span]) for c, group in enumerate(qp.P.columns) if added[group.span].any()]
        parts += [(c, len(qp.P.columns) + r, part) for c, r, part in qp.A.T.parts]
        parts += [(c, first_row + r, part) for c, r, part in qp.G.T.parts]
        self.joins: Joins = {}
        self._place(parts)
        self._core = Core(self.signs, {a for (a, b), block in self.joins.items() if a == b and block.ndim == 2}, tilt)
        self.spans = spans_of(self.sizes)
        self.places = [np.arange(span.start, span.stop) for span in self.spans]
        self.order, self.core = self._plan()
        self.width = width = sum(self.sizes[node] for node in self.core)
        self.work = max(*self.sizes, width) * width**2  # about the multiplications in one step
        self._tall: dict[tuple[int, int], Tall] = {}

    def factor(self, weights: np.ndarray, spare: int | None = None) -> Solver:
        """A function that solves the system, with W = diag(weights), for a right-hand side.

        Eliminating a row with a tiny pivot swamps the core, and near an optimum about as many rows have one as the
        core is wide. With `spare`, the worst of them join the core instead: that many, and `spare` more.
        """
        return threads.interruptibly(lambda: self._factor(weights, spare), self.work)

    def _factor(self, weights: np.ndarray, spare: int | None) -> Solver:
        joins = dict(self.joins)
        for node, rows in self.weighted:
            _add(joins, node, node, -weights[rows])
        places = {node: self.places[node] for node in self.core}
        steps = [self._eliminate(joins, node, spare, places) for node in self.order]
        sizes = {node: len(rows) for node, rows in places.items()}
        solve_core = self._core.factor(joins, sizes)
        core = np.concatenate([np.arange(0), *places.values()])
        padding = np.zeros(self.spans[-1].stop - self.length)

        def solve(right_side: np.ndarray) -> np.ndarray:
            u = np.concatenate([right_side, padding])
            owns = []
            for span, inverse, links in steps:
                owns.append(own := u[span] * inverse)
                for other, block in links:
                    u[other] -= block * own if block.ndim == 1 else own @ block
            solved = np.zeros_like(u)
            solved[core] = solve_core(u[core])
            for (span, inverse, links), own in zip(reversed(steps), reversed(owns), strict=True):
                for other, block in links:
                    own -= inverse * (block * solved[other] if block.ndim == 1 else block @ solved[other])
                solved[span] += own
            return solved[: self.length]

        return solve

    def _place(self, parts: list[tuple[int, int, Any]]) -> None:
        # The blocks of one square stay together: multiplied out, some would have to cancel against the others.
        factored = (part for *_, part in parts if isinstance(part, Factored))
        low_rank: dict[int, list[Any]] = {p.left.shape[1]: [] for p in factored if 2 * p.left.shape[1] < min(p.shape)}
        for a, b, part in parts:
            if not isinstance(part, Factored):
                _add(self.joins, a, b, _quickest(part))
            elif part.left.shape[1] in low_rank:
                low_rank[part.left.shape[1]].append((a, b, part))
            else:
                require_room(*part.shape, part.size)
                _add(self.joins, a, b, _quickest(part.multiplied()))
        for rank, products in low_rank.items():
            for weight, halves in _squares(products):
                node = len(self.sizes)
                self.sizes.append(rank)
                self.signs.append(-np.sign(weight))
                self.joins[node, node] = np.full(rank, -1 / weight)
                for other, half in halves:
                    _add(self.joins, other, node, _quickest(half))

    def _plan(self) -> tuple[list[int], list[int]]:
        """The order of elimination and the nodes that are left, from where the blocks are nonzero."""
        kinds = {(node, node): _DIAGONAL for node, _ in self.weighted}
        kinds |= {pair: _kind(block) for pair, block in self.joins.items()}
        left = list(range(len(self.sizes)))
        order: list[int] = []
        while True:
            choices = []
            for node in left:
                links = _links(kinds, node)
                size = self.sizes[node]
                width = sum(self.sizes[other] for other, kind in links.items() if not _has_single_entries(kind))
                has_pivot = (node, node) in kinds
                if kinds.get((node, node), _DIAGONAL) is _DIAGONAL and size > width and (has_pivot or size > _FEW):
                    choices.append((not has_pivot, size * width**2, len(links), node, links))
            if not choices:
                return order, left
            *_, node, links = min(choices)
            order.append(node)
            left.remove(node)
            kinds = {pair: kind for pair, kind in kinds.items() if node not in pair}
            for a, b in combinations_with_replacement(sorted(links), 2):
                kinds[a, b] = _kind_after(kinds.get((a, b)), links[a], links[b])

    def _eliminate(
        self, joins: Joins, node: int, spare: int | None, core: dict[int, np.ndarray]
    ) -> tuple[slice, np.ndarray, list[tuple[slice, Any]]]:
        pivot = joins.pop((node, node), np.zeros(self.sizes[node]))
        pivot, links = pivot if pivot.ndim == 1 else pivot.diagonal(), _links(joins, node)
        tall = {}
        for other, block in links.items():
            pair = min(node, other), max(node, other)
            is_constant = joins.pop(pair) is self.joins.get(pair)
            if isinstance(block, np.ndarray) and block.ndim == 2 and block.size > _IN_CACHE:
                tall[other] = self._tall.get(pair) or Tall(block, is_constant)
                self._tall |= {pair: tall[other]} if is_constant else {}
        if not pivot.all():
            pivot = np.where(pivot == 0, self.signs[node] * _STAND_IN * _row_squares(links), pivot)
        inverse = 1 / pivot
        if spare is not None and links and all(o in self.core and block.ndim == 2 for o, block in links.items()):
            count = spare + sum(self.sizes[other] for other in links)
            kept = np.argsort(-_row_squares(links) * np.abs(inverse))[:count]
            core[node], joins[node, node], inverse[kept] = self.places[node][kept], pivot[kept], 0
            joins |= {(node, other): block[kept] for other, block in links.items()}
        for a, b in combinations_with_replacement(sorted(links), 2):
            is_tall = a == b and a in tall
            _add(joins, a, b, tall[a].square(-inverse) if is_tall else _weighted_product(links[a], -inverse, links[b]))
        links |= {other: block.for_vectors for other, block in tall.items()}
        return self.spans[node], inverse, [(self.spans[other], block) for other, block in links.items()]


class Tall:
    """A large full block in slices of rows that fit the cache.

    One that `is_constant` and mostly 0, as where a row of X meets two of K classes, is cut down to its nonzeros.
    """

    def __init__(self, block: np.ndarray, is_constant: bool) -> None:
        height, self.width = block.shape
        step, self.for_vectors = max(_IN_CACHE // self.width, 2 * self.width), block
        self.slices: list[Any] = [(slice(k, k + step), ..., block[k : k + step]) for k in range(0, height, step)]
        if is_constant and 2 * np.count_nonzero(block) < block.size:
            self.for_vectors, self.slices = sparse.csr_array(block), []
            order = np.lexsort(np.packbits(block != 0, axis=1).T)
            for rows in np.split(order, range(step, height, step)):
                used = np.flatnonzero(block[rows].any(axis=0))
                self.slices.append((rows, np.ix_(used, used), block[np.ix_(rows, used)]))

    def square(self, weights: np.ndarray) -> np.ndarray:
        """block' diag(weights) block."""
        require_room(self.width, self.width)
        total, sign = np.zeros((self.width, self.width)), np.sign(weights.sum())
        roots = np.sqrt(sign * weights) if (sign * weights >= 0).all() else None
        for rows, place, part in self.slices:
            half = part * (weights if roots is None else roots)[rows, None]
            total[place] += half.T @ part if roots is None else sign * (half.T @ half)  # of which numpy does a triangle
        return total


def _add(joins: Joins, a: int, b: int, block: Any) -> None:
    joins[a, b] = plus(joins[a, b], block) if (a, b) in joins else block


def _links(blocks: Joins, node: int) -> dict[int, Any]:
    """The blocks in a node's own rows, by the other node."""
    pairs = ((a, b, block) for (a, b), block in blocks.items() if a != b and node in (a, b))
    return {a + b - node: block if a == node or isinstance(block, str) else block.T for a, b, block in pairs}


def _row_counts(matrix: Any) -> np.ndarray:
    return np.diff(matrix.tocsr().indptr).astype(float)


def _kind(block: Any) -> Any:
    """Diagonal, full, or the pattern of a block that only picks or adds up entries, as xi[i] does in rows (i, k)."""
    if block.ndim == 1:
        return _DIAGONAL
    if not sparse.issparse(block) or block.nnz > max(block.shape):
        return _FULL
    if block.shape[0] == block.shape[1] and np.array_equal(*block.nonzero()):
        return _DIAGONAL
    return abs(block.sign()) if _has_single_entries(block) or _has_single_entries(block.T) else _FULL


def _has_single_entries(kind: Any) -> bool:
    """Whether no row has two, so that eliminating the rows leaves a diagonal at the other end."""
    return kind is _DIAGONAL or (kind is not _FULL and _row_counts(kind).max(initial=0) <= 1)


def _kind_after(before: Any, left: Any, right: Any) -> Any:
    """The kind of a block once left' D right is added to it, for a diagonal D."""
    if before is _FULL or not any(map(_has_single_entries, (left, right))) or left is _FULL or right is _FULL:
        return _FULL
    product = right if left is _DIAGONAL else left.T if right is _DIAGONAL else left.T @ right
    patterns = [kind for kind in (before, product) if sparse.issparse(kind)]
    if patterns and (before is _DIAGONAL or product is _DIAGONAL):
        patterns.append(sparse.eye_array(patterns[0].shape[0], format="csr"))
    return _kind(sum(patterns[1:], patterns[0])) if patterns else _DIAGONAL


def _row_squares(links: dict[int, Any]) -> Any:
    return sum(b * b if b.ndim == 1 else (b * b).sum(axis=1) for b in links.values()) + _UNLINKED


def _quickest(part: Any) -> Any:
    """Sparse products pay only where the matrix is large and mostly zero."""
    if not sparse.issparse(part) or (min(part.shape) > _FEW / _SPARSE_COST and _kind(part) is not _FULL):
        return part
    return part.toarray() if part.shape[0] * part.shape[1] <= max(_IN_CACHE, _SPARSE_COST * part.nnz) else part


def _weighted_product(left: Any, weights: np.ndarray, right: Any) -> Any:
    """left' diag(weights) right."""
    if left.ndim == right.ndim == 2:
        both_sparse = sparse.issparse(left) and sparse.issparse(right)
        require_room(left.shape[1], right.shape[1], _row_counts(left) @ _row_counts(right) if both_sparse else np.inf)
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
    rounding = _CANCELLED * np.abs(form)
    while form.any():
        unit = np.eye(len(keys))
        direction = next(e for e in [*unit, *map(sum, combinations(unit, 2))] if e @ form @ e)
        weight = float(direction @ form @ direction)
        mix = form @ direction / weight
        yield weight, [(key[0], share * halves[key]) for key, share in zip(keys, mix, strict=True) if share]
        square = weight * np.outer(mix, mix)
        form -= square
        rounding += _CANCELLED * np.abs(square)
        form[np.abs(form) <= rounding] = 0
