"""Normal forms back to trees, arranged as a textbook would write them."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from fractions import Fraction

import sympy
from sympy import Integer, Symbol

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import index_names
from derivations.proof.core.algebra import rename
from derivations.proof.core.polynomial import Atom, IndexTerm, Monomial, Poly, plain, size_of, sized

_FUNCTIONS = {"dot": t.Dot, "norm": t.Norm, "max": t.Max, "exp": t.Exp, "log": t.Log, "cases": t.Cases}
_FUNCTIONS |= {"and": t.And, "or": t.Or, "not": t.Not}
_SYMBOLS = {"scalar": Symbol, "target": t.Targets, "size": t.Size}
_NATIVE = {t.Add: sympy.Add, t.Mul: sympy.Mul, t.Pow: sympy.Pow, t.Exp: sympy.exp, t.Log: sympy.log}
_NATIVE |= {t.Neg: operator.neg, t.Div: operator.truediv, t.RealPow: sympy.Pow}


def added(parts: Iterable[Tree]) -> Tree:
    parts = [part for part in parts if part != 0]
    return t.Add(*parts) if parts[1:] else parts[0] if parts else t.ZERO


def multiplied(factors: Iterable[Tree]) -> Tree:
    factors = [factor for factor in factors if factor != 1]
    return t.Mul(*factors) if factors[1:] else factors[0] if factors else t.ONE


def native(tree: Tree) -> sympy.Expr:
    """`tree` with sympy's own arithmetic, which simplifies as it goes."""
    if type(tree) in _NATIVE:
        return _NATIVE[type(tree)](*map(native, tree.args))
    return tree


def written(poly: Poly, outer: frozenset[str] = frozenset()) -> Tree:
    """The terms that are added come first, and the simplest of them first. Sums avoid the `outer` indices."""
    outer |= poly.free
    ordered = sorted(
        poly.terms.items(),
        key=lambda term: (term[1] < 0, [(atom.head == "sum", atom.height, atom.key) for atom, _ in term[0]][::-1]),
    )
    return added(_monomial(m, c, outer) if c > 0 else t.Neg(_monomial(m, -c, outer)) for m, c in ordered)


def compared(poly: Poly, relation: str) -> Tree:
    """`poly relation 0`, with the subtracted terms moved to the other side."""
    left = Poly(term for term in poly.terms.items() if term[1] > 0)
    right = left - poly
    if not (left and right) and relation == "==" and () in poly.terms and poly.constant is None:
        side = left or right
        left, right = Poly(term for term in side.terms.items() if term[0]), Poly([((), -side.terms[()])])
    if not left:
        return t.Compare(written(right), relation.replace(">", "<"), t.ZERO)
    if relation == "==" and left.constant is not None:
        left, right = right, left
    return t.Compare(written(left), relation, written(right))


def _rank(atom: Atom) -> tuple[object, ...]:
    """Parameters, multipliers, labels, inner products, sums, and the vector last."""
    is_data = atom.name == "y" or atom.head == "dot"
    return atom.is_vector, atom.head == "sum", not atom.name, bool(atom.free), is_data, atom.key


def _monomial(monomial: Monomial, coefficient: Fraction, outer: frozenset[str]) -> Tree:
    above, below = [Integer(coefficient.numerator)], [Integer(coefficient.denominator)]
    trailing: list[Tree] = []
    for atom, power in sorted(monomial, key=lambda factor: _rank(factor[0])):
        base = written(atom.args[0], outer) if atom.head == "inverse" else written_atom(atom, outer)
        place = below if atom.head == "inverse" else trailing if atom.head == "sum" else above
        place.append(base if power == 1 else t.Pow(base, Integer(power)))
    if multiplied(below) == 1:
        return multiplied(above + trailing)
    return multiplied([t.Div(multiplied(above), multiplied(below)), *trailing])


def written_index(term: IndexTerm) -> Tree:
    if isinstance(term, str):
        return t.index(plain(term), size_of(term))
    return t.Item(t.Lookup(term.name, term.size), *map(written_index, term.indices))


def _written_binder(atom: Atom, outer: frozenset[str]) -> Tree:
    taken, renaming = {*map(plain, outer | atom.free), *atom.names}, {}
    for bound in atom.indices:
        taken.add(name := next(index_names(taken, size_of(bound))))
        renaming[bound] = sized(name, size_of(bound))
    outer |= {*renaming.values()}
    body, *only = (rename(argument, renaming) for argument in atom.args)
    tree = t.Only(written_atom(only[0], outer), written(body, outer)) if only else written(body, outer)
    for index in reversed(renaming.values()):
        tree = {"sum": t.Sum, "least": t.Smallest, "vectorof": t.VectorOf}[atom.head](tree, written_index(index))
    return tree


def written_atom(atom: Atom, outer: frozenset[str] = frozenset()) -> Tree:
    if atom.binds:
        return _written_binder(atom, outer)
    indices = [*map(written_index, atom.indices)]
    if atom.head == "semidefinite":
        return t.Semidefinite(Symbol(atom.name), atom.size)
    if atom.name:
        symbol = t.Vector(atom.name, atom.size) if atom.is_vector else _SYMBOLS[atom.head](atom.name)
        return t.Item(symbol, *indices) if indices else symbol
    if atom.head == "coordinate":
        return t.Coordinate(written_atom(atom.args[0]), *indices)
    if atom.head in ("same", "before"):
        return t.CompareIndices(indices[0], "==" if atom.head == "same" else "<", indices[1])
    if atom.head in (">=", ">", "=="):
        return compared(atom.args[0], atom.head)
    args = [written(arg, outer) if isinstance(arg, Poly) else written_atom(arg, outer) for arg in atom.args]
    if atom.head == "root":
        return t.Pow(args[0], t.Div(t.ONE, args[1]))
    if atom.head == "dot" and args[0] == args[1]:
        return t.Pow(t.Norm(args[0]), Integer(2))
    if not args:
        return t.Compare(t.ZERO, "==" if atom.head == "and" else "!=", t.ZERO)
    return _FUNCTIONS[atom.head](*args)
