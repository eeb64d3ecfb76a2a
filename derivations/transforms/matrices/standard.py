"""The standard form of a convex quadratic or cone program, and the check of the way back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby

import sympy

from derivations.language import terms as t
from derivations.language.calls import domain
from derivations.language.legend import latex_legend, legend
from derivations.language.naming import among, company
from derivations.language.printing import Latex, Pretty
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.text import Displayed, latex_table, latex_text, table
from derivations.language.trees import free_indices, index_symbols, primed, rebuilt, spellings
from derivations.printable import printable
from derivations.proof.algebra.signs import guarded
from derivations.proof.algebra.tidy import negated, zero
from derivations.proof.algebra.writing import added
from derivations.proof.proposition import Proposition, check_all
from derivations.proof.verdict import Verdict
from derivations.transforms.lowering.convexity import convexity, require_convex
from derivations.transforms.lowering.sides import (
    EXPONENTIAL,
    SECOND_ORDER,
    Cone,
    Side,
    comparisons,
    in_cone,
    low_and_high,
    sides,
)
from derivations.transforms.lowering.to_qp import lowered, lowering_step
from derivations.transforms.matrices.blocks import RowBlocks, between
from derivations.transforms.matrices.display import BlockPrinter, Grid
from derivations.transforms.matrices.reading import read_blocks, row_shape

_CONES = {
    SECOND_ORDER: "in the second-order cone, the first entry is at least the norm of the others",
    EXPONENTIAL: "the exponential cone is the closure of the (a, b, c) with b positive and b exp(a/b) at most c",
}


def _matrix(name: str, meaning: str) -> property:
    return property(lambda form: form.matrix(name), doc=f"{meaning}, as a sympy block matrix in the sizes.")


def _where_defined(condition: Tree) -> Tree:
    """With `a >= 0 and` before a bound on xlogx(a), and so on."""
    if not isinstance(condition, t.Compare):
        return rebuilt(condition, _where_defined)
    calls = [domain(side) for side in (condition.left, condition.right) if isinstance(side, t.Call)]
    return t.And(*calls, condition) if calls else condition


def _by_logarithm(parts: list[Side]) -> Tree:
    """The step from y exp(x/y) <= z to x + y log(y/z) <= 0."""
    (x, y, z), guard = (negated(side.term) for side in parts), parts[0].guard
    power, share = t.Div(x, y), t.Div(y, z)
    identity = t.Compare(t.Exp(t.Add(power, t.Log(share))), "==", t.Mul(t.Exp(power), share))
    return guarded([*([] if guard is None else [guard]), zero(y, ">"), zero(z, ">")], identity)


class StandardForm(Displayed):
    """min x'Px/2 + q'x subject to Gx <= h and Ax = b, where x stacks the variables in the order of `over`.

    G and h, or A and b, are `None` where there is no such constraint. A maximisation is negated. Slacks that stand in
    for max, abs and the like come after the problem's own variables. The blocks show every row of a guarded constraint.

    A norm, an exponential or a quadratic constraint adds block rows to G and h, one for each part of a cone, in which
    h - Gx has to lie. `cones` has their kinds and block rows.
    """

    P, q = _matrix("P", "The quadratic part"), _matrix("q", "The linear part")
    G, h = _matrix("G", "The inequalities"), _matrix("h", "Their bounds")
    A, b = _matrix("A", "The equalities"), _matrix("b", "Their right sides")

    def __init__(self, problem: Problem) -> None:
        self._stated, self.problem = problem, lowered(problem)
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

    @cached_property
    def _cone_rows(self) -> dict[Cone, list[int]]:
        found: dict[Cone, list[int]] = {}
        for number, rows in enumerate(self.blocks.inequalities):
            if rows.side.cone:
                found.setdefault(rows.side.cone, []).append(number)
        return found

    @property
    def cones(self) -> list[tuple[str, list[int]]]:
        """For each family of cones, "second-order" or "exponential", and its block rows of G, counted from 0."""
        return [(cone.kind, rows) for cone, rows in self._cone_rows.items()]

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

    def _as_rows(self, key: str | int) -> Tree:
        """What the rows of a constraint say."""
        whole, parts = self.problem.constraints[key], []
        own = (side for side in sides(self.problem) if side.key == key)
        for unit, group in groupby(own, lambda side: side.cone or side):
            side, *_ = together = list(group)
            part = in_cone(together) if side.cone else t.Compare(side.term, "==" if side.is_equality else "<=", t.ZERO)
            part = part if unit.guard is None else t.Or(t.Not(unit.guard), part)
            for index in (index for index in unit.indices if index.name not in free_indices(whole)):
                part = t.ForAll(part, index)
            parts.append(part)
        return t.And(*parts) if parts else t.Compare(t.ZERO, "==", t.ZERO)

    def _split(self, key: str | int) -> Proposition:
        """A constraint says the same as its rows. What only keeps a function defined has none: its cone says that."""
        whole, rows, given = _where_defined(self.problem.constraints[key]), self._as_rows(key), [*self.problem.given]
        parts = (each for _, each in comparisons(self.problem.constraints[key], self.problem.variables))
        if not {*parts} <= {side.comparison for side in sides(self.problem)}:
            given += map(self._as_rows, {side.key: None for side in sides(self.problem) if side.cone})
        own = (each for each in self._cone_rows if isinstance(low_and_high(each.comparison)[0], t.Call))
        cones = ([side for side in sides(self.problem) if side.cone == each and side.key == key] for each in own)
        lemmas = [_by_logarithm(each) for each in cones if each]
        return Proposition(t.And(t.Or(t.Not(rows), whole), t.Or(t.Not(whole), rows)), given, lemmas=lemmas)

    def check(self) -> Verdict:
        """Multiplies the blocks out again, and proves that they give the problem back and that P is semidefinite."""
        problem = self.problem
        claims: dict = {} if problem == self._stated else {"slacks": lowering_step(self._stated)}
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

            def rows_of(groups: Iterable[RowBlocks]) -> Iterator[str]:
                """Each comparison, after the block rows that it gives and their heights."""
                for _, run in groupby(enumerate(groups, 1), lambda pair: pair[1].side.cone or pair[0]):
                    numbers, parts = zip(*run, strict=True)
                    span = f"s {numbers[0]} to {numbers[-1]}" if numbers[1:] else f" {numbers[0]}"
                    heights, unit = (
                        ", ".join(shown.size(part.axes) for part in parts),
                        parts[0].side.cone or parts[0].side,
                    )
                    stated = printer.statement(guarded([] if unit.guard is None else [unit.guard], unit.comparison))
                    yield words(f"block row{span} ") + f"({heights})" + words(" from ") + stated

            def cone_of(cone: Cone, numbers: list[int]) -> str:
                each = [words(", one for each "), ", ".join(map(printer.at, cone.indices))] * bool(cone.indices)
                span = f"block rows {numbers[0] + 1} to {numbers[-1] + 1} of "
                slack = f"{own('h')} - {own('G')}{x}"
                return "".join([words(span), slack, words(f" lie in the {cone.kind} cone"), *each])

            objective = f"{shown.transposed(x)}{own('P')}{x}/2 + {shown.transposed(own('q'))}{x}"
            objective += f" + ({printer.at(blocks.constant)})" * (blocks.constant != 0)
            symbols = ((printer.at(blocks.shapes[name].symbol), axes) for name, axes in blocks.columns.items())
            columns = (f"{symbol}{words(' ')}({shown.size(axes)})" for symbol, axes in symbols)
            at_most = (r"\preceq" if shown.typeset else "⪯") if self.cones else printer.signs["<="]
            kinds = ("G", at_most, "h", blocks.inequalities), ("A", printer.signs["=="], "b", blocks.equalities)
            meanings = [words(_CONES[kind]) for kind in dict(self.cones)]
            matrices = [grid.shown(own(name), shown) for name, grid in self._grids.items() if grid.blocks]
            return {
                "minimize": [objective + words(", the objective negated") * (blocks.sign < 0)],
                "over": [x + words(" stacks ") + words(", ").join(columns)],
                "subject to": [
                    line
                    for matrix, op, bound, groups in kinds
                    if groups
                    for line in (f"{own(matrix)}{x} {op} {own(bound)}" + words(", which has"), *rows_of(groups))
                ],
                "cones": [*(cone_of(*pair) for pair in self._cone_rows.items()), *meanings],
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
    """Reads the block matrices off a convex problem, which may be written with max, abs, norms, exp and log.

    Raises:
        DerivationError: The problem is no convex QP or cone program under its `given`; the message names the term.
    """
    form = StandardForm(problem)
    require_convex(form.problem)
    return form
