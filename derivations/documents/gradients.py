"""Derivatives of quadratics. The algebra only proposes one; it is used once it is proved."""

from __future__ import annotations

from functools import lru_cache

from sympy import Integer, Symbol

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.printing import pretty
from derivations.language.terms import Tree
from derivations.language.trees import (
    Shape,
    free_indices,
    fresh_index,
    primed,
    reindex,
    shapes,
    spellings,
    substitute,
    subtrees,
)
from derivations.proof.algebra import summands
from derivations.proof.algebra.summands import coordinate, expanded, name_and_indices
from derivations.proof.algebra.tidy import Writer, collected, minus, summed
from derivations.proof.core.normal import normal, requirements
from derivations.proof.proposition import Proposition
from derivations.transforms.lowering.sides import degree, spread


def derivative(term: Tree, entry: Tree) -> Tree:
    """In a number, a vector or a coordinate, whose indices the result has too."""
    name, indices = name_and_indices(entry)
    own, gradient = _gradient(term, shapes(entry)[name])
    if isinstance(entry, t.Coordinate) and gradient != 0:
        gradient = coordinate(gradient, entry.index)
    return reindex(gradient, dict(zip(map(str, name_and_indices(own)[1]), indices, strict=False)))


@lru_cache(maxsize=256)
def _gradient(term: Tree, shape: Shape) -> tuple[Tree, Tree]:
    """The name at indices that the term does not have free, and the derivative in that."""
    name = shape.symbol.name
    own = entry = shape.reference({*free_indices(term), *shapes(term)})
    if degree(normal(polynomial := spread(term, (name,))), (name,)) > 2:
        raise DerivationError(f"only derivatives of quadratics are checked, and this is none in {pretty(shape.symbol)}")
    parts = expanded(polynomial, [name])
    taken = (node for part in parts for factor in part.trees for node in subtrees(factor))
    if shape.length and any(isinstance(node, t.Coordinate) and name in shapes(node) for node in taken):
        entry = t.Coordinate(own, fresh_index(shape.length, spellings(term, own)))
    found = collected(summands.derivative(parts, entry))
    gradient = Writer([term], [name]).term(found, {*free_indices(entry), *free_indices(term)})
    gradient = t.VectorOf(gradient, entry.index) if entry != own and gradient != 0 else gradient
    if not _is_gradient(gradient, term, own, shape):
        raise DerivationError(f"the derivative in {pretty(shape.symbol)} could not be established")
    return own, gradient


def _is_gradient(gradient: Tree, term: Tree, own: Tree, shape: Shape) -> bool:
    """For a quadratic, f(v + h) - f(v - h) is exactly twice the derivative times h."""
    name, indices = primed("h", spellings(term, gradient)), name_and_indices(own)[1]
    step = Shape(t.Vector(name, shape.length) if shape.length else Symbol(name), shape.sizes).at(*indices)
    ahead, behind = (substitute(term, {own: moved}) for moved in (t.Add(own, step), minus(own, step)))
    along = t.ZERO if gradient == 0 else summed((t.Dot if shape.length else t.Mul)(gradient, step), indices)
    defined = [need.condition for need in requirements(term)]
    return bool(Proposition(t.Compare(minus(ahead, behind), "==", t.Mul(Integer(2), along)), defined).check())
