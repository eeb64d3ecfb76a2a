"""Blocks as sympy matrices, as text and as LaTeX."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple, TypeAlias

import sympy
from sympy import Symbol

from derivations.language import terms as t
from derivations.language.printing import Latex, Level, Pretty
from derivations.language.terms import Tree, size_of
from derivations.language.text import latex_text
from derivations.language.trees import free_indices, fresh_index, primed, reindex
from derivations.proof.algebra.halves import are_halves
from derivations.proof.algebra.writing import multiplied, native
from derivations.transforms.matrices.blocks import Block, Product

Axes: TypeAlias = tuple[str, ...]
_LOWERED = str.maketrans("np", "ₙₚ")


class _ChainLink(NamedTuple):
    """One matrix of a chain: `entry` at these rows and columns, as in a Product. Equal ones make a diagonal."""

    entry: Tree
    rows: tuple[Tree, ...]
    columns: tuple[Tree, ...] = ()
    transposed: bool = False

    @property
    def name(self) -> Symbol | None:
        """The name of all of its data, where it has one: y for y[i], and x for x[i, d]."""
        named, *last = self.entry.args if isinstance(self.entry, t.Coordinate) else [self.entry]
        symbol, *place = named.args if isinstance(named, t.Item) else [named]
        own = self.rows if self.rows == self.columns else self.rows + self.columns
        return symbol if isinstance(symbol, Symbol) and (*place, *last) == own else None

    def transpose(self) -> _ChainLink:
        return self if self.rows == self.columns else self._replace(transposed=not self.transposed)


def _chain(product: Product) -> list[_ChainLink]:
    """The product as diagonals, columns and tables in a row, where it is that; else as a single table."""
    if product.rows == product.columns == tuple(product.indices):
        return [_ChainLink(multiplied(product.factors), product.rows, product.rows)] if product.factors else []
    whole = [_ChainLink(multiplied(product.factors), product.rows, product.columns)]
    ends = product.rows, product.columns
    if any(len(end) > 1 or any(term.args for term in end) for end in ends) or product.rows == product.columns:
        return whole
    product = _opened(product).in_coordinates()
    left, indices = list(product.factors), {index.name: index for index in product.indices}

    def taken(*here: Tree) -> Tree:
        found = [factor for factor in left if {*free_indices(factor)} == {index.name for index in here}]
        left[:] = [factor for factor in left if factor not in found]
        return multiplied(found)

    def walk(here: Tree, goal: tuple[Tree, ...]) -> tuple[list[_ChainLink], bool]:
        own = taken(here)
        diagonal = [] if own == 1 else [_ChainLink(own, (here,), (here,))]
        if (here,) == goal:
            return diagonal, True
        pairs = (names for factor in left if len(names := free_indices(factor)) == 2 and here.name in names)
        there = next((indices[name] for names in pairs for name in names if name != here.name), None)
        if there is None:
            return [_ChainLink(own, (here,))], False
        entry = taken(here, there)
        is_backwards = _ChainLink(entry, (there,), (here,)).name is not None
        table = _ChainLink(entry, (there,), (here,), True) if is_backwards else _ChainLink(entry, (here,), (there,))
        rest, arrived = walk(there, goal)
        return [*diagonal, table, *rest], arrived

    links, arrived = walk(product.rows[0], product.columns) if product.rows else ([], False)
    if product.columns and not arrived:
        links += [link.transpose() for link in reversed(walk(product.columns[0], ())[0])]
    return whole if left else links


def _opened(product: Product) -> Product:
    """With a sum over the rows of coordinates taken apart again, so that it reads as X'y."""
    for place, factor in enumerate(product.factors):
        if isinstance(factor, t.Sum) and factor.args[0].has(t.Coordinate):
            body, index = factor.args
            body = reindex(body, {index.name: product.fresh_index(size_of(index))})
            parts = body.args if isinstance(body, t.Mul) else (body,)
            factors = (*product.factors[:place], *parts, *product.factors[place + 1 :])
            return Product(product.scale, factors, product.rows, product.columns)
    return product


def _by_cases(block: Block) -> Block:
    """With two products that each fill the places which the other leaves out as one."""
    for one, other in permutations(block, 2):
        match one.factors, other.factors:
            case (t.Cases(first, 1, 0),), (t.Cases(second, 1, 0),) if are_halves(first, second):
                if (one.rows, one.columns) == (other.rows, other.columns) and len(str(first)) <= len(str(second)):
                    both = Product(t.ONE, (t.Cases(first, one.scale, other.scale),), one.rows, one.columns)
                    return _by_cases(tuple(both if each == one else each for each in block if each != other))
    return block


def _own(name: str, taken: Collection[str]) -> str:
    return primed(name, taken) if name in taken else name


def _length(axes: Iterable[str], values: Collection[str]) -> sympy.Expr:
    return sympy.Mul(*(Symbol(_own(size, values)) for size in axes))


def _link_matrix(link: _ChainLink, values: Collection[str]) -> sympy.MatrixExpr:
    is_diagonal = link.rows == link.columns
    sides = link.rows, () if is_diagonal else link.columns
    ends, shape = sides[0] + sides[1], [_length(map(size_of, side), values) for side in sides]
    if len(ends) > 2 or len({end for end in ends if not end.args}) < len(ends):
        matrix = sympy.MatrixSymbol(f"[{link.entry} at {link.rows}, {link.columns}]", *shape)
    elif link.entry == 1:
        matrix = sympy.OneMatrix(*shape)
    else:
        renaming = {end.name: name for end, name in zip(ends, "ij", strict=False) if size_of(end) == "n"}
        name = _own("X", values) if link.name == t.POINTS else str(link.name or reindex(link.entry, renaming))
        matrix = sympy.MatrixSymbol(name, *shape)
    return sympy.DiagMatrix(matrix) if is_diagonal else matrix.T if link.transposed else matrix


class BlockPrinter:
    """Prints blocks so that the standard form's own names and indices differ from all of the problem's.

    `notes` explains those that it has printed so far.
    """

    def __init__(self, printer: Pretty, taken: set[str], indices: list[Tree]) -> None:
        self.printer, self.taken, self.indices = printer, taken, indices
        self.typeset = isinstance(printer, Latex)
        self.notes: dict[str, None] = {}

    def _note(self, symbol: str, words: str, term: str = "") -> None:
        self.notes[symbol + (latex_text(words) if self.typeset else words) + term] = None

    def transposed(self, text: str) -> str:
        return f"{{{text}}}^\\top " if self.typeset else f"{text}ᵀ"

    def own(self, name: str) -> str:
        return self.printer.name(Symbol(_own(name, self.taken)))

    def size(self, axes: Axes) -> str:
        return (r" \times " if self.typeset else " × ").join(map(self.printer.size, axes)) or "1"

    def block(self, block: Block) -> str:
        return " + ".join(map(self._product, _by_cases(block))).replace("+ -", "- ") or "0"

    def _product(self, product: Product) -> str:
        factors = [self._link(link) for link in _chain(product)]
        if not factors and product.rows:
            factors = [self._below(self.own("I"), self.size(tuple(map(size_of, product.rows))))]
        if not factors:
            return self.printer.at(product.scale)
        sign, scale = ("-", product.scale.operand) if isinstance(product.scale, t.Neg) else ("", product.scale)
        return sign + self.printer.space.join(factors if scale == 1 else [self.printer.at(scale, Level.MUL), *factors])

    def _link(self, link: _ChainLink) -> str:
        whole, ends = Product(t.ONE, (link.entry,), link.rows, link.columns), link.rows + link.columns
        if link.name == t.POINTS:
            inside = self.own("X")
            self._note(inside, " has the rows ", self.printer.at(t.Item(t.POINTS, t.INDEX)))
        elif link.name is not None:
            inside = self.printer.at(link.name)
        elif link.entry == 1 and not (link.rows and link.columns) and ends == tuple(whole.indices):
            inside = self._below(r"\mathbf{1}" if self.typeset else "1", self.size(tuple(map(size_of, ends))))
            link = link if link.rows else link.transpose()
        else:
            inside = self._table(whole)
        if link.rows == link.columns and link.name is not None:
            return rf"\operatorname{{diag}}({inside})" if self.typeset else f"diag({inside})"
        return self.transposed(inside) if link.transposed else inside

    def _table(self, product: Product) -> str:
        """`[entry]` with the row and the column that it is added to."""
        renaming: dict[str, Tree] = {}
        for index in product.indices:
            unused = (own for own in self.indices if size_of(own) == size_of(index) and own not in renaming.values())
            fresh = fresh_index(size_of(index), self.taken | {new.name for new in renaming.values()})
            renaming[index.name] = next(unused, fresh)
        product, at = product.renamed(renaming), self.printer.at
        entry = at(product.factors[0])
        example, dot = self._below("[v]", "r; c"), self.printer.times.strip()
        self._note(example, " is the block with v in row r and column c, for all values of the indices.")
        if not (product.rows and product.columns):
            self._note(dot, " stands for a block's only row or column.")
        if not {*product.indices} <= {*product.rows, *product.columns}:
            self._note("", "Values that fall on the same place of a block are added.")
        place = "; ".join(
            ", ".join(map(at, end)) or self.printer.times.strip() for end in (product.rows, product.columns)
        )
        return self._below(rf"\left[{entry}\right]" if self.typeset else f"[{entry}]", place)

    def _below(self, text: str, subscript: str) -> str:
        if not self.typeset and subscript in ("n", "p"):
            return text + subscript.translate(_LOWERED)
        return f"{text}_{{{subscript}}}" if self.typeset or subscript[1:] else f"{text}_{subscript}"


@dataclass(frozen=True)
class Grid:
    """A matrix as rows of blocks."""

    heights: tuple[Axes, ...]
    widths: tuple[Axes, ...]
    blocks: tuple[tuple[Block, ...], ...]

    def matrix(self, values: Collection[str]) -> sympy.BlockMatrix | None:
        """`values` are the problem's names, from which X and the sizes have to differ."""

        def filled(block: Block, height: Axes, width: Axes) -> sympy.MatrixExpr:
            whole = sympy.ZeroMatrix(_length(height, values), _length(width, values))
            for product in block:
                factors = [_link_matrix(link, values) for link in _chain(product)] or [sympy.Identity(whole.rows)]
                whole += native(product.scale) * (sympy.MatMul(*factors) if factors[1:] else factors[0])
            return whole

        rows = [
            [filled(block, height, width) for block, width in zip(row, self.widths, strict=True)]
            for row, height in zip(self.blocks, self.heights, strict=True)
        ]
        return sympy.BlockMatrix(rows) if rows else None

    def shown(self, name: str, writer: BlockPrinter) -> str:
        cells = [[*map(writer.block, row)] for row in self.blocks]
        if writer.typeset:
            rows = r" \\ ".join(" & ".join(f"{{{cell}}}" for cell in row) for row in cells)
            return rf"{name} = \begin{{bmatrix}} {rows} \end{{bmatrix}}"
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        sides = ["[]"] if len(cells) == 1 else ["⎡⎤", *["⎢⎥"] * (len(cells) - 2), "⎣⎦"]
        heads = [f"{name} =", *[" " * (len(name) + 2)] * (len(cells) - 1)]
        return "\n".join(
            f"{head} {side[0]} {'  '.join(map(str.center, row, widths))} {side[1]}"
            for head, row, side in zip(heads, cells, sides, strict=True)
        )
