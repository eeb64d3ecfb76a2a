"""The standard form of a convex quadratic program, and the check of the way back."""

from __future__ import annotations

from functools import cached_property

import sympy

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.printing import latex, pretty
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.text import Displayed, latex_lines, latex_text, printable
from derivations.language.trees import reference
from derivations.proof.claim import Claim, check_all
from derivations.proof.verdict import Verdict
from derivations.transforms.applying import applied, paired
from derivations.transforms.blocks import Rows
from derivations.transforms.convexity import convexity, require_convex
from derivations.transforms.matrices import Grid
from derivations.transforms.reading import read_blocks, sides
from derivations.transforms.writing import added


def _matrix(name: str, meaning: str) -> property:
    return property(lambda form: form._grids[name].matrix(), doc=f"{meaning}, as a sympy block matrix in n and p.")


class StandardForm(Displayed):
    """min x'Px/2 + q'x subject to Gx <= h and Ax = b, where x stacks the variables in the order of `over`.

    G and h, or A and b, are `None` where there is no such constraint. A maximisation is negated.
    """

    P, q = _matrix("P", "The quadratic part"), _matrix("q", "The linear part")
    G, h = _matrix("G", "The inequalities"), _matrix("h", "Their bounds")
    A, b = _matrix("A", "The equalities"), _matrix("b", "Their right sides")

    def __init__(self, problem: Problem) -> None:
        self.problem, self.blocks = problem, read_blocks(problem)

    @cached_property
    def _grids(self) -> dict[str, Grid]:
        blocks = self.blocks
        names, sizes = tuple(blocks.columns), tuple(blocks.columns.values())
        grids = {
            "P": Grid(sizes, sizes, tuple(tuple(blocks.quadratic.get((u, v), ()) for v in names) for u in names)),
            "q": Grid(sizes, ("1",), tuple((blocks.linear.get(name, ()),) for name in names)),
        }
        for (left, right), groups in (("Gh", blocks.inequalities), ("Ab", blocks.equalities)):
            heights = tuple(rows.size for rows in groups)
            cells = tuple(tuple(rows.coefficients.get(name, ()) for name in names) for rows in groups)
            grids[left] = Grid(heights, sizes, cells)
            grids[right] = Grid(heights, ("1",), tuple((rows.bound,) for rows in groups))
        return grids

    def _column(self, name: str) -> Tree:
        return reference(name, self.problem.kinds[name])

    def _objective(self) -> Tree:
        blocks = self.blocks
        parts = [
            t.Div(paired(self._column(u), applied(block, self._column(v)), blocks.columns[u]), sympy.Integer(2))
            for (u, v), block in blocks.quadratic.items()
        ]
        parts += [paired(self._column(u), applied(block), blocks.columns[u]) for u, block in blocks.linear.items()]
        return t.Mul(sympy.Integer(blocks.sign), added([*parts, blocks.constant]))

    def _constraint(self, rows: Rows, op: str) -> Tree:
        left = added(applied(block, self._column(name)) for name, block in rows.coefficients.items())
        return t.Compare(left, op, applied(rows.bound))

    def check(self) -> Verdict:
        """Multiplies the blocks out again, and proves that they give the problem back and that P is semidefinite."""
        problem = self.problem
        claims = {"objective": Claim(t.Compare(self._objective(), "==", problem.objective), problem.given)}
        for op, groups in (("<=", self.blocks.inequalities), ("==", self.blocks.equalities)):
            stated = [side for side in sides(problem) if side.is_equality == (op == "==")]
            for number, (side, rows) in enumerate(zip(stated, groups, strict=True), 1):
                rebuilt = self._constraint(rows, op)
                same = t.And(t.Or(t.Not(rebuilt), side.comparison), t.Or(t.Not(side.comparison), rebuilt))
                label = f"block row {number} of {'A' if side.is_equality else 'G'} (constraint {printable(side.key)})"
                claims[label] = Claim(same, problem.given)
        return check_all({**claims, "convexity": convexity(problem)})

    def __str__(self) -> str:
        blocks = self.blocks
        columns = ", ".join(f"{pretty(self._column(name))} ({size})" for name, size in blocks.columns.items())
        lines = ["minimize xᵀPx/2 + qᵀx" + (f" + ({pretty(blocks.constant)})" if blocks.constant != 0 else "")]
        lines[0] += ", the objective negated" if blocks.sign < 0 else ""
        lines.append(f"x stacks {columns}")
        for relation, groups in (("Gx ≤ h", blocks.inequalities), ("Ax = b", blocks.equalities)):
            if groups:
                lines.append(f"{relation} stacks " + ", ".join(f"{printable(r.key)} ({r.size})" for r in groups))
        return "\n\n".join(["\n".join(lines), *(grid.text(name) for name, grid in self._grids.items() if grid.blocks)])

    def latex(self) -> str:
        """The LaTeX source, without delimiters."""
        columns = r",\, ".join(latex(self._column(name)) for name in self.blocks.columns)
        grids = [grid.latex(name) for name, grid in self._grids.items() if grid.blocks]
        return latex_lines([latex_text("columns: ") + columns, *grids])


def standard_form(problem: Problem) -> StandardForm:
    """Reads the block matrices off a convex quadratic program.

    Raises:
        DerivationError: The problem is no convex QP under its `given`; the message names the term.
    """
    if not isinstance(problem, Problem):
        raise DerivationError(f"a Problem is needed here, not {type(problem).__name__}")
    form = StandardForm(problem)
    require_convex(problem)
    return form
