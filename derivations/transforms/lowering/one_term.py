"""Finding the one term through which a formula depends on the variables, as a loss does through its margin."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.atoms import atom_of
from derivations.language.terms import Tree
from derivations.language.trees import is_vector, primed, rebuilt, spellings, subtrees
from derivations.proof.algebra.summands import mentions
from derivations.proof.algebra.writing import added, multiplied, written
from derivations.proof.core.algebra import inverse
from derivations.proof.core.normal import normal
from derivations.proof.core.polynomial import Poly, is_label, single
from derivations.transforms.lowering.sides import degree


class OfOneTerm(NamedTuple):
    """A tree as a `formula` in `symbol`, which stands for `term`."""

    formula: Tree
    symbol: Symbol
    term: Tree


def _is_transparent(tree: Tree) -> bool:
    """Whether its value at each index is a function of its arguments' values there."""
    arithmetic = t.Add | t.Neg | t.Mul | t.Div | t.Pow | t.Cases | t.Condition
    return not isinstance(tree, t.Binder | t.Norm) and (isinstance(tree, arithmetic) or atom_of(tree) is not None)


def _leaves(tree: Tree, variables: tuple[str, ...]) -> Iterator[Tree]:
    """The greatest parts that have a variable, and are linear or cannot be looked into."""
    if mentions(tree, variables):
        if not _is_transparent(tree) or (isinstance(tree, t.Term) and degree(normal(tree), variables) <= 1):
            yield tree
        else:
            yield from (leaf for part in tree.args for leaf in _leaves(part, variables))


def _split(poly: Poly, variables: tuple[str, ...]) -> dict[Poly, Poly]:
    """The data that goes with each product of unknown parts."""
    found: dict[Poly, Poly] = {}
    for monomial, coefficient in poly.terms.items():
        moving = single(factor for factor in monomial if not factor[0].names.isdisjoint(variables))
        data = single((factor for factor in monomial if factor[0].names.isdisjoint(variables)), coefficient)
        found[moving] = found.get(moving, Poly()) + data
    return found


def _lines(leaves: list[Tree], term: Tree, variables: tuple[str, ...]) -> list[tuple[Poly, Poly]] | None:
    """Each leaf as a slope times the term, plus a rest. Both are data."""
    own = normal(term)
    plain = (pair for pair in _split(own, variables).items() if pair[0].constant is None and len(pair[1].terms) == 1)
    if (pivot := next((pair for pair in plain if all(map(is_label, pair[1].atoms))), None)) is None:
        return None
    slopes = [_split(normal(leaf), variables).get(pivot[0], Poly()) * inverse(pivot[1]) for leaf in leaves]
    lines = [(slope, normal(leaf) - slope * own) for leaf, slope in zip(leaves, slopes, strict=True)]
    return lines if all(rest.names.isdisjoint(variables) for _, rest in lines) else None


def of_one_term(tree: Tree, variables: tuple[str, ...]) -> OfOneTerm | None:
    """In the term that leaves the plainest formula, as a margin m does sooner than 1 - m; None if there is none."""
    leaves = list(dict.fromkeys(_leaves(tree, variables)))
    if not all(isinstance(leaf, t.Term | Symbol) and not is_vector(leaf) for leaf in leaves):
        return None
    inside = (part for leaf in leaves[:4] for part in subtrees(leaf) if isinstance(part, t.Term | Symbol))
    candidates = [
        part for part in inside if not (is_vector(part) or type(part) is t.Only) and mentions(part, variables)
    ]
    found = {term: lines for term in dict.fromkeys(candidates) if (lines := _lines(leaves, term, variables))}
    if not found:
        return None

    def clutter(term: Tree) -> tuple[int, ...]:
        slopes, rests = zip(*found[term], strict=True)
        is_shifted, size = () in normal(term).terms, len([*subtrees(term)])
        return sum(slope.constant is None for slope in slopes), is_shifted, sum(map(bool, rests)), size

    term, symbol = min(found, key=clutter), Symbol(primed("r", spellings(tree)))
    in_symbol = {
        leaf: added([multiplied([written(slope), symbol]), written(rest)])
        for leaf, (slope, rest) in zip(leaves, found[term], strict=True)
    }

    def replaced(part: Tree) -> Tree:
        return in_symbol[part] if part in in_symbol else rebuilt(part, replaced)

    return OfOneTerm(replaced(tree), symbol, term)
