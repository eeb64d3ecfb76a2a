"""Multiplying blocks out again, into terms of the notation."""

from __future__ import annotations

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import reindex
from derivations.transforms.blocks import Block, Column, Diagonal, Factor, Size, Stack, Table, VectorColumn
from derivations.transforms.writing import added


def paired(left: Tree, right: Tree, size: Size) -> Tree:
    """The inner product of two columns of that size. A column of size n is a term in i, and one of size p a vector."""
    if size == "p":
        return t.Dot(left, right)
    return t.Sum(t.Mul(left, right), t.INDEX) if size == "n" else t.Mul(left, right)


def applied(block: Block, column: Tree = t.ONE) -> Tree:
    """The block times a column; 0 for a zero block."""
    parts = []
    for product in block:
        term = column
        for factor in reversed(product.factors):
            term = _times(factor, term)
        parts.append(t.Mul(product.scale, term))
    return added(parts)


def _times(factor: Factor, column: Tree) -> Tree:
    match factor:
        case Diagonal(entry) | Column(entry, transposed=False) | VectorColumn(entry, transposed=False):
            return t.Mul(entry, column)
        case Column(entry, transposed=True) | Stack(entry, transposed=True):
            return paired(entry, column, "n")
        case VectorColumn(vector) | Stack(vector):
            return t.Dot(vector, column)
    assert isinstance(factor, Table)
    entry = reindex(factor.entry, {"i": "j", "j": "i"}) if factor.transposed else factor.entry
    return t.Sum(t.Mul(entry, reindex(column, {"i": "j"})), t.SECOND_INDEX)
