"""Moving sums inside inner products, so that Σⱼ c[j] ⟨x[i], x[j]⟩ takes O(np) work and no n × n table."""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache

from derivations.language import terms as t
from derivations.language.notation.grammar import is_lookup
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, free_sizes, fresh_index, is_vector, spellings, subtrees


def factors_of(tree: Tree) -> list[Tree]:
    """Terms whose product is this scalar term."""
    match tree:
        case t.Mul():
            return [factor for argument in tree.args for factor in factors_of(argument)]
        case t.Neg(operand):
            return [-t.ONE, *factors_of(operand)]
        case t.Div(numerator, denominator) if numerator != t.ONE:
            return [*factors_of(numerator), t.Div(t.ONE, denominator)]
    return [tree]


def by_one_index(tree: Tree) -> tuple[Tree, list[Tree]] | None:
    """The term with at most one free index, and the index term to put there, if it has no more or they only look it up.

    So a sum that depends on i through c[i] alone is taken once for each class.
    """
    if len(free := free_sizes(tree)) == 1:
        for node in (node for node in subtrees(tree) if is_lookup(node) and {*free_indices(node)} == {*free}):
            stand_in = fresh_index(t.size_of(node), spellings(tree))
            if free_indices(general := tree.xreplace({node: stand_in})) == (stand_in.name,) and not _binds(tree, free):
                return general, [node]
    return (tree, [t.index(*pair) for pair in free.items()]) if len(free) < 2 else None


def _binds(tree: Tree, names: Collection[str]) -> bool:
    return any(isinstance(node, t.Binder) and node.index.name in names for node in subtrees(tree))


@lru_cache(maxsize=1024)
def pushed_in(tree: Tree) -> Tree:
    """The same scalar term, with each sum as far inside as linearity allows."""
    if isinstance(tree, t.Mul | t.Add):
        return tree.func(*map(pushed_in, tree.args))
    if not isinstance(tree, t.Sum) or is_vector(tree):
        return tree
    body, index = pushed_in(tree.body), tree.index
    if isinstance(body, t.Add) and len(free_indices(body)) > 1:
        return t.Add(*(pushed_in(t.Sum(term, index)) for term in body.args))
    inside = [factor for factor in factors_of(body) if index.name in free_indices(factor)]
    outside = [factor for factor in factors_of(body) if index.name not in free_indices(factor)]
    for position, factor in enumerate(inside):
        weights = inside[:position] + inside[position + 1 :]
        for side, other in (factor.args, factor.args[::-1]) if isinstance(factor, t.Dot) else ():
            summand = t.Mul(t.ONE, *weights, side)
            whole = t.Sum(summand, index)
            general, _ = by_one_index(whole) or (whole, None)
            if "n" not in free_sizes(general).values() and index.name not in free_indices(other):
                return t.Mul(t.ONE, *outside, t.Dot(other, whole))
    return (
        t.Mul(*outside, t.Sum(t.Mul(t.ONE, *inside), index)) if any(map(free_indices, outside)) else t.Sum(body, index)
    )
