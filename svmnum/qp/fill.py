"""Filling symbolic blocks with numbers that have been checked already."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import reduce
from itertools import groupby
from math import prod
from typing import Any

import numpy as np
from scipy import sparse

from derivations.language.trees import shapes
from derivations.transforms.lowering.sides import EXPONENTIAL, Place, Side
from derivations.transforms.matrices.blocks import Block, Blocks, indices_of
from svmnum.errors import DataError
from svmnum.numeric import memory
from svmnum.qp.cones import Cones
from svmnum.qp.evaluate import BYTES_EACH, Evaluator
from svmnum.qp.products import Products
from svmnum.qp.program import QP
from svmnum.qp.structure import BlockMatrix, Factored, Group, Layout, Part, Structure, dense, lay_out, plus

_HUGE = 1e150  # stands in for an infinite bound once its rows are left out


def fill(
    blocks: Blocks, values: Mapping[str, Any], gram: np.ndarray | None = None, sizes: Mapping[str, int] | None = None
) -> QP:
    """The QP of these blocks. `values` holds float64 data by name, and `sizes` those that x or `gram` do not show."""
    evaluator = Evaluator(values, gram, sizes=sizes)
    with np.errstate(all="ignore"):
        bounds = (name for name in only_in_bounds(blocks) & values.keys() if not sparse.issparse(values[name]))
        infinite = {name: np.clip(values[name], -_HUGE, _HUGE) for name in bounds if np.isinf(values[name]).any()}
        products, position = Products(Evaluator({**values, **infinite}, gram, sizes=sizes)), list(blocks.columns).index
        columns = lay_out(
            _layout(evaluator, name, axes, blocks.occurrences.get(name, ())) for name, axes in blocks.columns.items()
        )
        inequalities, equalities = (
            lay_out(
                _bounded(_row_layout(evaluator, side, axes), evaluator, side, columns, infinite)
                for side, axes, *_ in stated
            )
            for stated in (blocks.inequalities, blocks.equalities)
        )
        width, height = (sum(group.size for group in groups) for groups in (columns, inequalities + equalities))
        memory.require(
            BYTES_EACH * (width + height), f"a QP with {width:,} variables and {height:,} rows", "use fewer rows"
        )

        def matrix(rows: tuple[Group, ...], cells: Iterable[tuple[int, str, Block]]) -> BlockMatrix:
            parts = []
            for r, name, block in cells:
                kept = rows[r].kept, columns[c := position(name)].kept
                parts += [
                    (r, c, part) for part in _added(products.part(each, *kept, rows is columns) for each in block)
                ]
            return BlockMatrix(rows, columns, tuple(parts))

        def vector(rows: tuple[Group, ...], cells: Iterable[Block]) -> np.ndarray:
            whole = np.zeros(sum(group.size for group in rows))
            for group, block in zip(rows, cells, strict=True):
                for part in _added(products.part(product, group.kept) for product in block):
                    whole[group.span] += dense(part)[:, 0]
            return whole

        (G, h), (A, b) = (
            (
                matrix(rows, ((r, *cell) for r, each in enumerate(stated) for cell in each.coefficients.items())),
                vector(rows, (each.bound for each in stated)),
            )
            for rows, stated in ((inequalities, blocks.inequalities), (equalities, blocks.equalities))
        )
        P = matrix(columns, ((position(row), name, block) for (row, name), block in blocks.quadratic.items()))
        q = vector(columns, (blocks.linear.get(name, ()) for name in blocks.columns))
        constant = products.number(blocks.constant)
    points = values.get("x") if gram is None else gram
    labels = values.get("y") if blocks.has_labels else None
    cones = _cones([each.side for each in blocks.inequalities], inequalities)
    return QP(Structure(P, q, G, h, A, b, constant, blocks.sign, labels, points, blocks, cones=cones))


def _cones(sides: list[Side], groups: tuple[Group, ...]) -> Cones | None:
    """A side's rows are shared out among the cones of its family by their leading indices."""
    order, sizes, exponential = [], [np.zeros(0, np.int64)], 0
    for cone, pairs in groupby(zip(sides, groups, strict=True), lambda pair: pair[0].cone):
        own = [group for _, group in pairs]
        rows = np.arange(own[0].span.start, own[-1].span.stop)
        if cone is not None:
            places = (np.arange(each.size) if each.kept is None else each.kept for each in own)
            inner = (prod(each.shape[len(cone.indices) :]) for each in own)
            owners = np.concatenate([place // length for place, length in zip(places, inner, strict=True)])
            rows = rows[np.argsort(owners, kind="stable")]
            if cone.kind == EXPONENTIAL:
                exponential += len(rows) // 3
            else:
                sizes.append(np.unique(owners, return_counts=True)[1])
        order.append(rows)
    return Cones(np.concatenate(order), np.concatenate(sizes), exponential) if any(s.cone for s in sides) else None


def only_in_bounds(blocks: Blocks) -> set[str]:
    """The names that h has, and no other block."""

    def names(cells: Iterable[Block]) -> set[str]:
        return {*shapes(*(term for block in cells for each in block for term in (each.scale, *each.factors)))}

    rows = blocks.inequalities + blocks.equalities
    others = [*blocks.quadratic.values(), *blocks.linear.values()]
    others += [each.bound for each in rows if each.side.is_equality or each.side.cone]
    others += [block for each in rows for block in each.coefficients.values()]
    return names(each.bound for each in blocks.inequalities) - names(others) - {*shapes(blocks.constant), "x", "y"}


def _bounded(
    layout: Layout, evaluator: Evaluator, side: Side, columns: tuple[Group, ...], infinite: Collection[str]
) -> Layout:
    """Without the rows whose bound is infinite."""
    if not (names := [name for name in shapes(side.term) if name in infinite]):
        return layout
    key, shape, kept = layout
    zeros = {str(group.name): np.zeros(group.shape) for group in columns}
    excess = Evaluator({**evaluator.values, **zeros}, evaluator.gram, sizes=evaluator.sizes)
    kept = np.arange(prod(shape)) if kept is None else kept
    at_zero = excess.array(side.term, side.indices).ravel()[kept]
    if not (at_zero < np.inf).all():
        raise DataError(f"with the infinite value in {names[0]}, no number meets {side.comparison}")
    return key, shape, kept[at_zero > -np.inf]


def _row_layout(evaluator: Evaluator, side: Side, axes: tuple[str, ...]) -> Layout:
    """Without the rows that a guard excludes, and without equalities between pairs that sparse data makes 0 == 0."""
    is_plain_table = side.guard is None and side.is_equality and len(axes) == len(side.indices) > 1
    if is_plain_table and len(entries := evaluator.support(side.term)) == len(axes):
        return side.key, evaluator.shape(side.indices), np.unique(evaluator.at(entries).place(side.indices).array)
    return _layout(evaluator, side.key, axes, [] if side.guard is None else [(side.indices, side.guard)])


def _layout(evaluator: Evaluator, name: str | int, axes: tuple[str, ...], places: Iterable[Place]) -> Layout:
    """Keeps the entries that one of these places reaches while its condition holds; without any place, all."""
    shape, reached = tuple(map(evaluator.size, axes)), []
    for place, condition in places:
        indices, length = indices_of(*place), prod(shape[len(place) :])
        positions = evaluator.all_where(condition, indices)
        if tuple(indices) != place:
            positions = evaluator.at(evaluator.entries(indices, positions)).place(place).array
        reached.append(np.add.outer(positions * length, np.arange(length)).ravel())
    kept = np.unique(np.concatenate(reached)) if reached else None
    return name, shape, None if kept is None or len(kept) == prod(shape) else kept


def _added(parts: Iterable[Part]) -> Iterator[Part]:
    """The factored parts as they are, and the sum of the others."""
    parts = list(parts)
    yield from (part for part in parts if isinstance(part, Factored))
    if others := [part for part in parts if not isinstance(part, Factored)]:
        total = reduce(plus, others)
        if not np.isfinite(total.data if sparse.issparse(total) else total).all():
            raise DataError("an entry of the matrices is not a finite number with these values; scale the data")
        yield total
