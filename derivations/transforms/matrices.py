"""Blocks as sympy matrices, as text and as LaTeX."""

from __future__ import annotations

from dataclasses import dataclass

import sympy
from sympy import Symbol

from derivations.language import terms as t
from derivations.language.printing import Latex, Level, Pretty
from derivations.language.terms import Tree
from derivations.transforms.blocks import Block, Diagonal, Factor, Product, Size, Stack, Table, VectorColumn
from derivations.transforms.writing import native


def _length(size: Size) -> sympy.Expr:
    return t.ONE if size == "1" else Symbol(size)


def _content(factor: Factor) -> Tree:
    return factor.vector if isinstance(factor, VectorColumn | Stack) else factor.entry


def _whole_name(factor: Factor) -> Tree | None:
    """The name of all of a factor's data, where it has one: y for y[i], and X for x[i]."""
    content = _content(factor)
    name = content.family if isinstance(content, t.Item) and not isinstance(factor, Table) else content
    return Symbol("X") if name == t.POINTS else name if isinstance(name, Symbol) else None


def _factor_matrix(factor: Factor) -> sympy.MatrixExpr:
    shapes: dict[type, tuple[Size, Size]] = {Stack: ("n", "p"), Table: ("n", "n"), VectorColumn: ("p", "1")}
    shape = [_length(size) for size in shapes.get(type(factor), ("n", "1"))]
    content = _content(factor)
    matrix = (
        sympy.OneMatrix(*shape) if content == 1 else sympy.MatrixSymbol(str(_whole_name(factor) or content), *shape)
    )
    if isinstance(factor, Diagonal):
        return sympy.DiagMatrix(matrix)
    return matrix.T if factor.transposed else matrix


def _factor_text(factor: Factor, printer: Pretty) -> str:
    typeset, name = isinstance(printer, Latex), _whole_name(factor)
    inside = printer.at(name or _content(factor))
    if isinstance(factor, Diagonal):
        return rf"\operatorname{{diag}}({inside})" if typeset else f"diag({inside})"
    if _content(factor) == 1:
        inside = r"\mathbf{1}_n" if typeset else "1ₙ"
    elif name is None:
        inside = rf"\left[{inside}\right]" if typeset else f"[{inside}]"
    return inside + ((r"^\top" if typeset else "ᵀ") if factor.transposed else "")


def _product_text(product: Product, size: Size, printer: Pretty) -> str:
    factors = [_factor_text(factor, printer) for factor in product.factors]
    if not factors and size != "1":
        factors = [f"I_{size}" if isinstance(printer, Latex) else {"n": "Iₙ", "p": "Iₚ"}[size]]
    if not factors:
        return printer.at(product.scale)
    sign, scale = ("-", product.scale.operand) if isinstance(product.scale, t.Neg) else ("", product.scale)
    return sign + printer.space.join(factors if scale == 1 else [printer.at(scale, Level.MUL), *factors])


@dataclass(frozen=True)
class Grid:
    """A matrix as rows of blocks."""

    heights: tuple[Size, ...]
    widths: tuple[Size, ...]
    blocks: tuple[tuple[Block, ...], ...]

    def matrix(self) -> sympy.BlockMatrix | None:
        def filled(block: Block, height: Size, width: Size) -> sympy.MatrixExpr:
            whole = sympy.ZeroMatrix(_length(height), _length(width))
            for product in block:
                factors = [_factor_matrix(factor) for factor in product.factors] or [sympy.Identity(_length(height))]
                whole += native(product.scale) * (sympy.MatMul(*factors) if factors[1:] else factors[0])
            return whole

        rows = [
            [filled(block, height, width) for block, width in zip(row, self.widths, strict=True)]
            for row, height in zip(self.blocks, self.heights, strict=True)
        ]
        return sympy.BlockMatrix(rows) if rows else None

    def _cells(self, printer: Pretty) -> list[list[str]]:
        return [
            [" + ".join(_product_text(p, height, printer) for p in block).replace("+ -", "- ") or "0" for block in row]
            for row, height in zip(self.blocks, self.heights, strict=True)
        ]

    def text(self, name: str) -> str:
        cells = self._cells(Pretty())
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        sides = ["[]"] if len(cells) == 1 else ["⎡⎤", *["⎢⎥"] * (len(cells) - 2), "⎣⎦"]
        return "\n".join(
            f"{'' if number else f'{name} =':<4}{side[0]} {'  '.join(map(str.center, row, widths))} {side[1]}"
            for number, (row, side) in enumerate(zip(cells, sides, strict=True))
        )

    def latex(self, name: str) -> str:
        rows = r" \\ ".join(" & ".join(f"{{{cell}}}" for cell in row) for row in self._cells(Latex()))
        return rf"{name} = \begin{{bmatrix}} {rows} \end{{bmatrix}}"
