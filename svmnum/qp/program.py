"""The quadratic program that users hold: its matrices, and where each variable and constraint is in them."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

import numpy as np

from derivations.language.terms import Item, Tree
from derivations.language.text import Displayed, latex_lines, latex_text
from derivations.language.trees import is_vector, shapes
from derivations.printable import printable
from derivations.transforms.duality.dual import Dual
from derivations.transforms.lowering.sides import EXPONENTIAL, SECOND_ORDER, sides
from derivations.transforms.lowering.to_qp import lowered
from svmnum.errors import SvmError
from svmnum.numeric.inputs import Matrix
from svmnum.qp import rank
from svmnum.qp.cones import Cones
from svmnum.qp.evaluate import Evaluator
from svmnum.qp.exporting import to_cvxopt
from svmnum.qp.storage import read, write
from svmnum.qp.structure import Group, Structure, spans


class WayBack(NamedTuple):
    """From a dual's solution to its primal's variables: the formulas, and the data to evaluate them on."""

    dual: Dual
    data: Evaluator

    def primal(self, qp: Structure, variables: dict[str, Any], z: np.ndarray, y: np.ndarray) -> dict[str, Any]:
        """With the multipliers z of the inequalities and y of the equalities. Inner products alone give no vector."""
        dual, data = self.dual, self.data
        groups = {False: iter(qp.G.rows), True: iter(qp.A.rows)}
        values = {**data.values, **variables}
        for position, side in enumerate(sides(lowered(dual.problem))):
            group = next(groups[side.is_equality])
            if (price := dual.prices.get(position)) is not None:
                values[(price.family if isinstance(price, Item) else price).name] = group.shaped(
                    y if side.is_equality else z
                )
        evaluator, found = Evaluator(values, data.gram, sizes=data.sizes), {}
        for name, reference in dual.back.references.items():
            if data.gram is None or not is_vector(reference):
                found[name] = value_of(evaluator, dual.back[name], reference.args[1:], shapes(reference)[name].axes)
        return found


def value_of(evaluator: Evaluator, term: Tree, indices: tuple[Tree, ...], axes: tuple[str, ...]) -> Any:
    """A variable's value from its term. Only the entries that sparse data leaves are worked out."""
    shape = tuple(map(evaluator.size, axes))
    if len(indices) == len(shape) == 2 and len(entries := evaluator.support(term)) == 2:
        listed = evaluator.at(entries)
        kept, values = np.broadcast_arrays(listed.place(indices).array, listed.scalar(term).array)
        return Group("", slice(0, len(kept)), shape, kept).shaped(values)
    array = np.zeros(shape) + (term != 0 and evaluator.array(term, indices))
    return array if shape else float(array)


class QP(Displayed):
    """min x'Px/2 + q'x subject to Gx <= h and Ax = b, as `assemble` and `load_qp` return it.

    With norms or exponentials, the last entries of h - Gx lie in `cones` instead of being nonnegative.

    A matrix is a numpy array where all its blocks are full, and a scipy CSR array otherwise. Each is built anew when
    you ask for it, so changing it does not change the QP. One that cannot fit in memory raises a `DataError`.
    """

    def __init__(self, structure: Structure, way_back: WayBack | None = None) -> None:
        self.structure, self.way_back = structure, way_back

    @property
    def P(self) -> Matrix:
        """The objective's Hessian, with both triangles."""
        return self.structure.P.build("P")

    @property
    def q(self) -> np.ndarray:
        """The objective's linear part."""
        return self.structure.q.copy()

    @property
    def G(self) -> Matrix:
        """The inequalities' coefficients; without any, it has no rows."""
        return self.structure.in_order(self.structure.G.build("G"))

    @property
    def h(self) -> np.ndarray:
        """The inequalities' bounds."""
        return self.structure.in_order(self.structure.h.copy())

    @property
    def cones(self) -> dict[str, Any]:
        """What the entries of h - Gx are, in turn.

        So many are "nonnegative". Then come "second-order" cones of the listed sizes, each (t, u) with ‖u‖ <= t. Last
        are so many "exponential" cones, each (a, b, c) with b exp(a/b) <= c.
        """
        cones = self.structure.cones or Cones(np.arange(self.shape[1]), np.zeros(0, int), 0)
        return {"nonnegative": cones.linear, SECOND_ORDER: cones.sizes.tolist(), EXPONENTIAL: cones.exponential}

    @property
    def A(self) -> Matrix | None:
        """The equalities' coefficients, or None."""
        return self.structure.A.build("A") if self.structure.b.size else None

    @property
    def b(self) -> np.ndarray | None:
        """The equalities' right-hand sides, or None."""
        return self.structure.b.copy() if self.structure.b.size else None

    @property
    def columns(self) -> dict[str, slice]:
        """Each variable's place in x."""
        return spans(self.structure.P.columns)

    @property
    def rows(self) -> dict[str | int, slice]:
        """Each constraint's rows: in G, or in A for one that holds only equalities."""
        inequalities = spans(self.structure.G.rows)
        return inequalities | spans(self.structure.A.rows) | inequalities

    @property
    def shape(self) -> tuple[int, int, int]:
        """The numbers of variables, inequalities and equalities."""
        return self.structure.q.size, self.structure.h.size, self.structure.b.size

    def to_cvxopt(self) -> tuple[Any, ...]:
        """(P, q, G, h, A, b) in cvxopt's types, ready for `cvxopt.solvers.qp(*qp.to_cvxopt())`.

        With second-order cones it is (P, q, G, h, dims, A, b), for `cvxopt.solvers.coneqp`.

        cvxopt needs full rank. So an equation that follows from the others is left out, and one is added for each
        direction that changes nothing, as when the intercepts of all classes move together.

        Raises:
            SvmError: There is an exponential cone, which cvxopt does not have.
        """
        whole, (linear, sizes, exponential) = self.structure, self.cones.values()
        if exponential:
            raise SvmError("this problem has exponential cones, which cvxopt's coneqp does not take; use svmnum.solve")
        full = QP(rank.pinned(rank.independent_equations(whole)[0], range(len(whole.P.columns))))
        inequalities = (self.G, self.h) if self.shape[1] else (None, None)
        *first, A, b = map(to_cvxopt, (self.P, self.q, *inequalities, full.A, full.b))
        return (*first, {"l": linear, "q": sizes, "s": []}, A, b) if whole.cones else (*first, A, b)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an npz file that `load_qp`, or numpy and scipy alone, can open. A failure leaves the earlier file."""
        write(self.structure, path)

    def _lines(self) -> list[str]:
        whole = self.structure
        sections = [("variables", whole.P.columns), ("inequalities", whole.G.rows), ("equalities", whole.A.rows)]
        lines = [f"{sum(g.size for g in groups):,} {title}: {_listed(groups)}" for title, groups in sections if groups]
        if whole.cones:
            counts = {SECOND_ORDER: len(whole.cones.sizes), EXPONENTIAL: whole.cones.exponential}
            kinds = " and ".join(f"{count:,} {kind}" for kind, count in counts.items() if count) or "no"
            lines.append(f"cones: the inequalities from {whole.cones.linear:,} on form {kinds} cones")
        if whole.classes is not None:
            lines.append("labels y: {!r} is -1, and {!r} is +1".format(*whole.classes))
        return [*map(printable, lines)]

    def __str__(self) -> str:
        kind, rows = ("Cone program", "h - Gx in cones") if self.structure.cones else ("QP", "Gx <= h")
        return "\n  ".join([f"{kind}: min x'Px/2 + q'x subject to {rows}, Ax = b", *self._lines()])

    def latex(self) -> str:
        """The LaTeX source, without delimiters."""
        form = r"\min_x \; \tfrac{1}{2} x^\top P x + q^\top x \quad \text{s.t.} \quad G x \le h, \; A x = b"
        form = form.replace(r"\le", r"\preceq") if self.structure.cones else form
        return latex_lines([form, *map(latex_text, self._lines())])


def load_qp(path: str | os.PathLike[str]) -> QP:
    """Read the file that `qp.save` or `svmnum qp -o` wrote.

    Raises:
        DataError: The file is damaged, is no QP file, or comes from a later release.
    """
    return QP(read(path))


def _listed(groups: tuple[Group, ...]) -> str:
    notes = {group.name: " as " + " × ".join(map(str, group.shape)) for group in groups if group.shape[1:]}
    notes |= {
        group.name: f" picked from {' × '.join(map(str, group.shape))}" for group in groups if group.kept is not None
    }
    return ", ".join(f"{name!r} [{at.start}:{at.stop}]{notes.get(name, '')}" for name, at in spans(groups).items())
