"""The table of atoms. The readers, the printers, the evaluators and the lowering know functions only from here."""

from __future__ import annotations

from derivations.language import sugar
from derivations.language import terms as t
from derivations.language.atoms.row import CONCAVE, CONVEX, NONNEGATIVE, POSITIVE, Function
from derivations.language.terms import Tree

_ROWS = (
    # What the checker knows, and short forms of that.
    Function("max", "a, b", curvature=CONVEX, rises=True, latex=r"\max", build=t.Max, numpy="maximum"),
    Function("min", "a, b", curvature=CONCAVE, rises=True, latex=r"\min", build=t.Min, numpy="minimum"),
    Function("abs", "a", signs=NONNEGATIVE, curvature=CONVEX, build=t.Abs, numpy="abs"),
    Function("norm", "u", signs=NONNEGATIVE, curvature=CONVEX, build=t.Norm),
    Function(
        "exp",
        "a",
        signs=POSITIVE,
        curvature=CONVEX,
        rises=True,
        cone="a, 1, t",
        latex=r"\exp",
        build=t.Exp,
        numpy="exp",
    ),
    Function("log", "a", curvature=CONCAVE, rises=True, latex=r"\log", build=t.Log, numpy="log"),
    Function("log2", "a", text="log₂", latex=r"\log_{2}", build=sugar.log2),
    Function("sqrt", "a", build=sugar.sqrt),
    Function("sign", "a", build=sugar.sign),
    # What is defined by those.
    Function(
        "huber",
        "r, d",
        means="r**2/2 if abs(r) <= d else d*(abs(r) - d/2)",
        needs="d > 0",
        signs=NONNEGATIVE,
    ),
    Function("xlogx", "a", means="0 if a == 0 else a*log(a)", needs="a >= 0", curvature=CONVEX, cone="-t, a, 1"),
    Function(
        "relent",
        "a, b",
        means="0 if a == 0 else a*log(a/b)",
        needs="a >= 0 and b >= 0 and (a > 0 => b > 0)",
        curvature=CONVEX,
        cone="-t, a, b",
    ),
)
ATOMS = {row.name: row for row in _ROWS}
_PRIMITIVES = {row.build: row for row in _ROWS if isinstance(row.build, type)}


def atom_of(tree: Tree) -> tuple[Function, tuple[Tree, ...]] | None:
    """The row and the operands, if the tree is a function's own node."""
    if isinstance(tree, t.Call):
        return ATOMS[tree.name], tree.operands
    return (_PRIMITIVES[type(tree)], tree.args) if type(tree) in _PRIMITIVES else None
