"""The standard form of a convex quadratic program, and the check of the way back."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

import sympy

from derivations.language import terms as t
from derivations.language.legend import latex_legend, legend
from derivations.language.naming import among, company
from derivations.language.printing import Latex, Pretty
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.text import Displayed, latex_table, latex_text, printable, table
from derivations.language.trees import free_indices, index_symbols, primed, spellings
from derivations.proof.algebra.writing import added
from derivations.proof.proposition import Proposition, check_all
from derivations.proof.verdict import Verdict
from derivations.transforms.lowering.convexity import convexity, require_convex
from derivations.transforms.lowering.sides import Side, sides
from derivations.transforms.lowering.to_qp import slack_qp, to_qp
from derivations.transforms.matrices.blocks import RowBlocks, between
from derivations.transforms.matrices.display import BlockPrinter, Grid
from derivations.transforms.matrices.reading import read_blocks, row_shape


def _matrix(name: str, meaning: str) -> property:
    return property(lambda form: form.matrix(name), doc=f"{meaning}, as a sympy block matrix in the sizes.")


class StandardForm(Displayed):
    """min x'Px/2 + q'x subject to Gx <= h and Ax = b, where x stacks the variables in the order of `over`.

    G and h, or A and b, are `None` where there is no such constraint. A maximisation is negated. Slacks that stand in
    for max, abs and the like come after the problem's own variables. The blocks show every row of a guarded constraint.
    """

    P, q = _matrix("P", "The quadratic part"), _matrix("q", "The linear part")
    G, h = _matrix("G", "The inequalities"), _matrix("h", "Their bounds")
    A, b = _matrix("A", "The equalities"), _matrix("b", "Their right sides")

    def __init__(self, problem: Problem) -> None:
        self._stated, self.problem = problem, slack_qp(problem)
        self.blocks = read_blocks(self.problem)

    @cached_property
    def _grids(self) -> dict[str, Grid]:
        blocks = self.blocks
        names, widths = tuple(blocks.columns), tuple(blocks.columns.values())
        grids = {
            "P": Grid(widths, widths, tuple(tuple(blocks.quadratic.get((u, v), ()) for v in names) for u in names)),
            "q": Grid(widths, ((),), tuple((blocks.linear.get(name, ()),) for name in names)),
        }
        for (left, right), groups in (("Gh", blocks.inequalities), ("Ab", blocks.equalities)):
            heights = tuple(rows.axes for rows in groups)
            cells = tuple(tuple(rows.coefficients.get(name, ()) for name in names) for rows in groups)
            grids[left] = Grid(heights, widths, cells)
            grids[right] = Grid(heights, ((),), tuple((rows.bound,) for rows in groups))
        return grids

    def matrix(self, name: str) -> sympy.BlockMatrix | None:
        """P, q, G, h, A or b, by its name."""
        return self._grids[name].matrix(self.blocks.shapes)

    def _objective(self) -> Tree:
        blocks, shapes = self.blocks, self.blocks.shapes
        squares = added(between(shapes[u], block, shapes[v]) for (u, v), block in blocks.quadratic.items())
        linear = (between(shapes[name], block) for name, block in blocks.linear.items())
        return t.Mul(sympy.Integer(blocks.sign), added([t.Div(squares, sympy.Integer(2)), *linear, blocks.constant]))

    def _block_row(self, rows: RowBlocks, side: Side) -> Proposition:
        """With any weights on the rows, the blocks give what the constraint's own term gives."""
        weights = row_shape(side, primed("z", spellings(*self.problem.formulas)))
        products = (between(weights, block, self.blocks.shapes[name]) for name, block in rows.coefficients.items())
        stated = side._replace(guard=None).weighted(weights.at(*side.indices))
        return Proposition(
            t.Compare(added([*products, t.Neg(between(weights, rows.bound))]), "==", stated), self.problem.given
        )

    def _split(self, key: str | int) -> Proposition:
        """A constraint says the same as its guarded terms."""
        whole, parts = self.problem.constraints[key], []
        for side in (side for side in sides(self.problem) if side.key == key):
            part: Tree = t.Compare(side.term, "==" if side.is_equality else "<=", t.ZERO)
            part = part if side.guard is None else t.Or(t.Not(side.guard), part)
            for index in (index for index in side.indices if index.name not in free_indices(whole)):
                part = t.ForAll(part, index)
            parts.append(part)
        return Proposition(
            t.And(t.Or(t.Not(t.And(*parts)), whole), t.Or(t.Not(whole), t.And(*parts))), self.problem.given
        )

    def check(self) -> Verdict:
        """Multiplies the blocks out again, and proves that they give the problem back and that P is semidefinite."""
        problem = self.problem
        claims: dict = {} if problem == self._stated else {"slacks": to_qp(self._stated)}
        claims["objective"] = Proposition(t.Compare(self._objective(), "==", problem.objective), problem.given)
        claims |= {f"constraint {printable(key)} as rows": self._split(key) for key in problem.constraints}
        for matrix, groups in (("G", self.blocks.inequalities), ("A", self.blocks.equalities)):
            stated = [side for side in sides(problem) if side.is_equality == (matrix == "A")]
            for number, (side, rows) in enumerate(zip(stated, groups, strict=True), 1):
                label = f"block row {number} of {matrix} (constraint {printable(side.key)})"
                claims[label] = self._block_row(rows, side)
        return check_all({**claims, "convexity": convexity(problem)})

    def _sections(self, kind: type[Pretty]) -> dict[str, list[str]]:
        problem, blocks = self.problem, self.blocks
        with among(*problem.formulas):
            printer = kind(company(*problem.formulas))
            shown = BlockPrinter(printer, spellings(*problem.formulas), index_symbols(*problem.formulas))
            words, own = latex_text if shown.typeset else printable, shown.own
            x = own("z" if "x" in shown.taken else "x")

            def stacked(head: str, entries: Iterable[str]) -> str:
                return head + words(" stacks ") + words(", ").join(entries)

            def rows_of(rows: RowBlocks) -> str:
                side, size = rows.side, shown.size(rows.axes)
                if side.guard is not None:
                    indices = ", ".join(map(printer.at, side.indices))
                    size += words(", the rows ") + indices + words(" where ") + printer.at(side.guard)
                return f"{words(f'{side.key} ')}({size})"

            objective = f"{shown.transposed(x)}{own('P')}{x}/2 + {shown.transposed(own('q'))}{x}"
            objective += f" + ({printer.at(blocks.constant)})" * (blocks.constant != 0)
            symbols = ((printer.at(blocks.shapes[name].symbol), axes) for name, axes in blocks.columns.items())
            kinds = ("G", "<=", "h", blocks.inequalities), ("A", "==", "b", blocks.equalities)
            matrices = [grid.shown(own(name), shown) for name, grid in self._grids.items() if grid.blocks]
            return {
                "minimize": [objective + words(", the objective negated") * (blocks.sign < 0)],
                "over": [stacked(x, (f"{symbol}{words(' ')}({shown.size(axes)})" for symbol, axes in symbols))],
                "subject to": [
                    stacked(f"{own(matrix)}{x} {printer.signs[op]} {own(bound)}", map(rows_of, groups))
                    for matrix, op, bound, groups in kinds
                    if groups
                ],
                "given": [*map(printer.statement, problem.given)],
                "where": [*(latex_legend if shown.typeset else legend)(*problem.formulas), *shown.notes],
                "matrices": matrices,
            }

    def rows(self) -> dict[str, list[str]]:
        """Lines of LaTeX under their labels."""
        return {label: lines for label, lines in self._sections(Latex).items() if lines}

    def __str__(self) -> str:
        sections = self._sections(Pretty)
        matrices = sections.pop("matrices")
        return "\n\n".join(["\n".join(table(sections, 11)), *matrices])

    def latex(self) -> str:
        """The LaTeX source, without delimiters."""
        return latex_table({latex_text(label): lines for label, lines in self.rows().items()})


def standard_form(problem: Problem) -> StandardForm:
    """Reads the block matrices off a convex quadratic program, which may be written with max, abs and the 1-norm.

    Raises:
        DerivationError: The problem is no convex QP under its `given`; the message names the term.
    """
    form = StandardForm(problem)
    require_convex(form.problem)
    return form
