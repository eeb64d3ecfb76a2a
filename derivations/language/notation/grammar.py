"""Which trees mean something: the limits, the names, and where vectors, indices and conditions may stand."""

from __future__ import annotations

import re
from functools import lru_cache

from derivations.language import terms as t
from derivations.language.atoms import ATOMS
from derivations.language.terms import Condition, Tree, size_of
from derivations.language.trees import index_places, length_of

MAX_LENGTH = 4000
MAX_DEPTH = 40
MAX_NODES = 10_000
MAX_DIGITS = 400

NAME = r"[^\W\d]\w*′*"
KEYWORDS = ("if", "else", "and", "or", "not")
# Any other function's name, like `sign`, is an ordinary name unless it is called.
RESERVED = ("sum", "smallest", "dot", "norm", "max", "min", "abs", "exp", "log")
WORDS = {
    "both_classes": ("smallest(y[i]) == -1", "smallest(-y[i]) == -1"),
    "separable": ("y[i] * (dot(theta_s, x[i]) + theta0_s) >= 1",),
}
PLAIN_VECTORS = ("theta", "w", "theta_s")
ALWAYS_SCALAR = ("n", "y", "theta0_s")

_NEEDS_CONDITION = "a value stands where a condition is needed; compare it with something, as in a > 0"
_NEEDS_VALUE = "a condition stands where a value is needed; to count it, write (1 if condition else 0)"
NOT_A_NUMBER = "an index, which has no arithmetic: use it in brackets, or compare it with another index of its size"


def is_name(text: str) -> bool:
    plain = text.rstrip("′")
    return plain.isidentifier() and plain not in (*KEYWORDS, *RESERVED, *WORDS, "True", "False", "None")


def is_lookup(tree: Tree) -> bool:
    return isinstance(tree, t.Item) and isinstance(tree.family, t.Lookup)


@lru_cache(maxsize=4096)
def node_count(tree: Tree) -> int:
    """With each call's operands as often as its meaning has them."""
    if not isinstance(tree, t.Call):
        return 1 + sum(map(node_count, tree.args))
    row = ATOMS[tree.name]
    words = re.findall(NAME, row.means)
    return sum(words.count(name) * node_count(operand) for name, operand in zip(row.names, tree.operands, strict=True))


def fault(node: Tree) -> str | None:
    """What is wrong with a node whose arguments are each sound."""
    match node:
        case t.Item() | t.Semidefinite():
            return None
        case t.CompareIndices(left, _, right) if size_of(left) != size_of(right):
            fix = f'give both one size, as in indices={{"{left}, {right}": "{min(size_of(left), size_of(right))}"}}'
            return f"{left} runs over {size_of(left)} and {right} over {size_of(right)}; {fix}"
        case t.CompareIndices():
            return None
        case t.Coordinate(vector, index) if (length := length_of(vector)) not in (None, size_of(index)):
            fix = f'for a coordinate, pass indices={{"{index}": "{length}"}}'
            return f"{index} runs over {size_of(index)}, but {vector} has length {length}; {fix}"
    parts = node.args[::2] if isinstance(node, t.Compare) else node.args
    parts = [part for place, part in enumerate(parts) if place not in index_places(node)]
    asked = len(parts) if isinstance(node, t.And | t.Or | t.Not | t.ForAll | t.Exists) else 0
    asked += isinstance(node, t.Cases | t.Only)
    conditions, operands = parts[:asked], parts[asked:]
    if not all(isinstance(part, Condition) for part in conditions):
        return _NEEDS_CONDITION
    for operand in operands:
        if isinstance(operand, Condition):
            return _NEEDS_VALUE
        if is_lookup(operand):
            return f"{operand} is {NOT_A_NUMBER}"
        if isinstance(operand, t.Only) and not isinstance(node, t.Smallest | t.Largest):
            return "a filter belongs to a min or a max"
    return _vector_fault(node, operands)


def _vector_fault(node: Tree, operands: list[Tree]) -> str | None:
    lengths = [length_of(operand) for operand in operands]
    vectors = [length is not None for length in lengths]
    # A written 0 also serves as the zero vector, where nothing else could be meant.
    mixed = any(vectors) and not all(vector or operand == 0 for vector, operand in zip(vectors, operands, strict=True))
    match node:
        case t.Dot() | t.Norm() | t.Coordinate():
            if not all(vectors):
                scalar = operands[vectors.index(False)]
                return f"{scalar} is a scalar, not a vector like theta, w, x[i] or a name in vectors="
        case t.Add() if any(vectors) and not all(vectors):
            return "a vector is added to a scalar; take dot(u, v) or norm(u) first"
        case t.Cases() if mixed:
            return "one branch is a vector and the other a scalar"
        case t.Compare(_, op) if mixed or (any(vectors) and op not in ("==", "!=")):
            fix = 'compare dot(u, v) or norm(u), or each coordinate u[d] with indices={"d": "p"}'
            return f"a vector can only be == or != another vector, or 0; {fix}"
        case t.Mul() if sum(vectors) > 1:
            return "two vectors are multiplied; write dot(u, v)"
        case t.Div() if vectors[1]:
            return "the divisor is a vector; divide by norm(u)"
        case t.Add() | t.Cases() | t.Compare() | t.Mul() | t.Div() | t.Neg() | t.Sum():
            pass
        case _ if any(vectors):
            return "a vector stands where a scalar is needed; take dot(u, v), norm(u), norm(u, 1) or norm(u, inf)"
    if len(unequal := sorted(set(filter(None, lengths)))) > 1:
        return f"one vector has length {unequal[0]} and another {unequal[1]}; vectors= gives each its length"
    return None
