"""Which equations among the hypotheses are worth using as rules that rewrite, and where."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import free_sizes, index_places, length_of, reindex, shapes, subtrees
from derivations.proof.core.normal import normal
from derivations.proof.core.sequent import Sequent

_MOST_REWRITES = 40


def _redex(equation: Tree) -> Tree | None:
    """The side to get rid of: a name that the other side defines, or a sum with a free index that it gives a value."""
    if not isinstance(equation, t.Compare) or equation.op != "==":
        return None
    for side, other in ((equation.left, equation.right), (equation.right, equation.left)):
        if free_sizes(side) != free_sizes(equation) or length_of(side) != length_of(other):
            continue
        if isinstance(side, Symbol | t.Item) and shapes(side).keys() - shapes(other).keys() - {"y"}:
            return side
        if isinstance(side, t.Sum) and free_sizes(side) and not other.has(t.Sum):
            return side
    return None


def _values(tree: Tree) -> Iterator[Tree]:
    """The subtrees that are neither index terms nor the name of a family."""
    yield tree
    for place, part in enumerate(() if isinstance(tree, t.Item | t.Semidefinite) else tree.args):
        yield from () if place in index_places(tree) else _values(part)


def _match(side: Tree, term: Tree) -> dict[str, Tree] | None:
    """Indices at which `side` is `term`."""
    if (type(side), length_of(side)) != (type(term), length_of(term)) or not shapes(side).keys() <= shapes(term).keys():
        return None
    lookups = (node for node in subtrees(term) if isinstance(node, t.Item) and isinstance(node.family, t.Lookup))
    terms = [*(t.index(*pair) for pair in free_sizes(term).items()), *lookups]
    sizes = free_sizes(side)
    for choice in product(*([index for index in terms if t.size_of(index) == size] for size in sizes.values())):
        at = dict(zip(sizes, choice, strict=True))
        if normal(reindex(side, at)) == normal(term):
            return at
    return None


def rewritten(sequent: Sequent) -> Sequent | None:
    """With each such equation used in turn; None if none bears on the conclusion."""
    original, left = sequent.conclusion, _MOST_REWRITES
    for position in range(len(sequent.hypotheses)):
        equation = sequent.hypotheses[position]
        side = _redex(equation)
        if side is None or all(_match(side, term) is None for term in _values(sequent.conclusion)):
            continue
        for term in dict.fromkeys(term for tree in (sequent.conclusion, *sequent.hypotheses) for term in _values(tree)):
            if left and (at := _match(side, term)) is not None:
                sequent, left = sequent.rewritten(equation, at, term), left - 1
    return None if sequent.conclusion == original else sequent
