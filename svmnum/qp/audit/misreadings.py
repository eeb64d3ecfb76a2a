"""Conventions that differ from the problem's own. Each changes many entries at once, and is reported as one cause."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from numbers import Real

import numpy as np
from scipy import sparse

from derivations.language import terms as t
from derivations.transforms.matrices.blocks import Block
from svmnum.qp.audit.arrays import QPArrays
from svmnum.qp.audit.findings import INTERCEPTS, Finding
from svmnum.qp.structure import Group, Structure

_WEIGHT = 0.9  # so that one cause goes before one slip that explains as much


def misreadings(qp: Structure, ours: QPArrays) -> Iterator[tuple[Finding, QPArrays]]:
    """Each cause, and the matrices that it would give."""
    labels = qp.labels
    if labels is not None:
        own = [qp.classes] if qp.classes and all(isinstance(label, Real) for label in qp.classes) else []
        for low, high in dict.fromkeys([*own, (0, 1)]):
            text = (
                f"The labels are left as {low:g} and {high:g}, but the formulas need y = -1 and +1. "
                f"Build the matrices from np.where(y == {high:g}, 1, -1)."
            )
            yield Finding(text, _WEIGHT), _relabelled(qp, ours, np.where(labels > 0, high, -float(low)))
    for group in qp.P.columns:
        name = group.name
        if labels is not None and group.shape == labels.shape:
            spelled = " (yα in place of α)" if name == "alpha" else ""
            text = f"Your variables are y * {name}{spelled}. Multiply your solution by y to get {name}."
            yield Finding(text, _WEIGHT), _rescaled(ours, group, labels)
        if group.scalar:
            how = ", as in f = ⟨w, x⟩ − b in place of f = ⟨w, x⟩ + b" if name in INTERCEPTS else ""
            text = f"Throughout, the sign is flipped for {name}{how}. Negate it in your solution to get {name}."
            yield Finding(text, _WEIGHT), _rescaled(ours, group, -1.0)


def _rescaled(form: QPArrays, group: Group, signs: np.ndarray | float) -> QPArrays:
    factors = np.ones(len(form.q) + 1)
    factors[group.span] = signs
    inner, with_bound = sparse.diags_array(factors[:-1]), sparse.diags_array(factors)
    constraints = tuple(sparse.csr_array(rows @ with_bound) for rows in form.constraints)
    return QPArrays(sparse.csr_array(inner @ form.P @ inner), inner @ form.q, constraints)


def _relabelled(qp: Structure, form: QPArrays, ratios: np.ndarray) -> QPArrays:
    """With each label multiplied by its ratio, in the blocks that have it as a factor of their rows or columns."""
    columns, blocks = qp.P.columns, qp.blocks
    last = Group("", slice(len(qp.q), len(qp.q) + 1), ())

    def scaled(
        matrix: sparse.csr_array, rows: Sequence[Group], block_at: Callable[[int, str], Block | None]
    ) -> sparse.csr_array:
        grid = [[matrix[row.span, column.span] for column in (*columns, last)] for row in rows]
        for r, cells in enumerate(grid):
            for c, column in enumerate((*columns, last)):
                block = block_at(r, str(column.name))
                on_rows, on_columns = (
                    _may_have_label(cells[c]) if block is None else _has_label(block, side)
                    for side in ("rows", "columns")
                )
                if rows[r].size == len(ratios) and on_rows:
                    cells[c] = sparse.diags_array(ratios) @ cells[c]
                if column.size == len(ratios) and on_columns:
                    cells[c] = cells[c] @ sparse.diags_array(ratios)
        result = sparse.block_array(grid, format="csr") if grid else matrix.copy()
        result.eliminate_zeros()
        return result

    def in_objective(r: int, name: str) -> Block | None:
        if blocks is None:
            return None
        own = str(columns[r].name)
        return blocks.quadratic.get((own, name), ()) if name else blocks.linear.get(own, ())

    def in_constraints(equalities: bool, r: int, name: str) -> Block | None:
        if blocks is None:
            return None
        own = (blocks.equalities if equalities else blocks.inequalities)[r]
        return own.coefficients.get(name, ()) if name else own.bound

    objective = scaled(sparse.hstack([form.P, sparse.csr_array(form.q[:, None])], format="csr"), columns, in_objective)
    constraints = tuple(
        scaled(form.constraints[equalities], groups, partial(in_constraints, equalities))
        for equalities, groups in ((False, qp.G.rows), (True, qp.A.rows))
    )
    return QPArrays(objective[:, :-1], objective[:, -1:].toarray()[:, 0], constraints)


def _has_label(block: Block, side: str) -> bool:
    return bool(block) and all(
        len(place := getattr(product, side)) == 1
        and t.Item(t.LABELS, *place) in product.factors
        and (side == "rows" or product.rows != place)  # a diagonal has its label once
        for product in block
    )


def _may_have_label(block: sparse.csr_array) -> bool:
    """A guess for a loaded QP, which has no formulas. It counts only as far as the entries then agree."""
    rows, columns, entries = sparse.find(block)
    return len(set(np.sign(entries))) > 1 and bool((rows != columns).any())
