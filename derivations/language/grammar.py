"""Which trees mean something: the limits, the functions, and where vectors and conditions may stand."""

from __future__ import annotations

from derivations.language import terms
from derivations.language.terms import (
    Add,
    And,
    Cases,
    Compare,
    Condition,
    Div,
    Dot,
    Item,
    Mul,
    Neg,
    Norm,
    Not,
    Or,
    Sum,
    Tree,
)
from derivations.language.trees import is_vector

MAX_LENGTH = 4000
MAX_DEPTH = 40
MAX_NODES = 10_000
MAX_DIGITS = 400

# name: (node, fewest arguments, most arguments, how it is written)
FUNCTIONS: dict[str, tuple[type[Tree], int, int, str]] = {
    "sum": (Sum, 1, 3, "sum(e), sum(e, j) or sum(e, i, j)"),
    "smallest": (terms.Smallest, 1, 2, "smallest(e) or smallest(e, j)"),
    "dot": (Dot, 2, 2, "dot(u, v)"),
    "norm": (Norm, 1, 1, "norm(u)"),
    "max": (terms.Max, 2, MAX_LENGTH, "max(a, b); the greatest value over i is -smallest(-e)"),
    "min": (terms.Min, 2, MAX_LENGTH, "min(a, b); the least value over i is smallest(e)"),
    "abs": (terms.Abs, 1, 1, "abs(a)"),
    "exp": (terms.Exp, 1, 1, "exp(a)"),
    "log": (terms.Log, 1, 1, "log(a)"),
}
WORDS = {
    "both_classes": ("smallest(y[i]) == -1", "smallest(-y[i]) == -1"),
    "separable": ("y[i] * (dot(theta_s, x[i]) + theta0_s) >= 1",),
}
PLAIN_VECTORS = ("theta", "w", "theta_s")
ALWAYS_SCALAR = ("n", "y", "theta0_s")


def fault(node: Tree) -> str | None:
    """What is wrong with a node whose arguments are each sound."""
    if isinstance(node, And | Or | Not):
        return None if all(isinstance(part, Condition) for part in node.args) else _NEEDS_CONDITION
    operands = node.args
    match node:
        case Item():
            return None
        case Cases(condition, then, otherwise):
            if not isinstance(condition, Condition):
                return _NEEDS_CONDITION
            operands = (then, otherwise)
        case Compare(left, _, right):
            operands = (left, right)
    if any(isinstance(operand, Condition) for operand in operands):
        return "a condition stands where a value is needed; to count it, write (1 if condition else 0)"
    return _vector_fault(node, operands)


_NEEDS_CONDITION = "a value stands where a condition is needed; compare it with something, as in a > 0"


def _vector_fault(node: Tree, operands: tuple[Tree, ...]) -> str | None:
    vectors = [is_vector(operand) for operand in operands]
    # A written 0 also serves as the zero vector, where nothing else could be meant.
    mixed = any(vectors) and not all(vector or operand == 0 for vector, operand in zip(vectors, operands, strict=True))
    match node:
        case Dot() | Norm():
            if not all(vectors):
                scalar = operands[vectors.index(False)]
                return f"{scalar} is a scalar, not a vector like theta, w, x[i] or a name in vectors="
        case Add() if any(vectors) and not all(vectors):
            return "a vector is added to a scalar; take dot(u, v) or norm(u) first"
        case Cases() if mixed:
            return "one branch is a vector and the other a scalar"
        case Compare(_, op) if mixed or (any(vectors) and op not in ("==", "!=")):
            return "a vector can only be == or != another vector, or 0; compare dot(u, v) or norm(u) instead"
        case Mul() if sum(vectors) > 1:
            return "two vectors are multiplied; write dot(u, v)"
        case Div() if vectors[1]:
            return "the divisor is a vector; divide by norm(u)"
        case Add() | Cases() | Compare() | Mul() | Div() | Neg() | Sum():
            pass
        case _ if any(vectors):
            return "a vector stands where a scalar is needed; take dot(u, v) or norm(u) first"
    return None
