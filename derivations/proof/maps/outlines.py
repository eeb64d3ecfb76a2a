"""A problem as a set of polynomials whose coefficients are formulas in the parameters, so that two can be compared."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, permutations
from typing import NamedTuple, TypeAlias

import sympy

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import free_sizes, rebuilt, reindex, subtrees
from derivations.proof.algebra.summands import mentions
from derivations.proof.algebra.tidy import minus
from derivations.proof.core.normal import formula, normal
from derivations.proof.core.polynomial import Atom, Monomial, Poly
from derivations.proof.maps.arithmetic import is_label
from derivations.proof.maps.links import Clause

Terms: TypeAlias = dict[Monomial, sympy.Expr]
"""The coefficient of each product of variables and data."""


class Form(NamedTuple):
    """A polynomial that matters only up to a factor, which must be positive if `kind` is an inequality."""

    kind: str
    context: str  # the guard, or the whole of a condition that is no comparison
    terms: Terms

    @property
    def skeleton(self) -> tuple[object, ...]:
        return self.kind, self.context, frozenset(self.terms)

    @property
    def is_signed(self) -> bool:
        return self.kind in (">=", ">")

    def is_like(self, other: Form) -> bool:
        if self.skeleton != other.skeleton:
            return False
        ratios = {quotient(other.terms[key], value) for key, value in self.terms.items()}
        return len(ratios) <= 1 and not (self.is_signed and any(map(looks_negative, ratios)))


@lru_cache(maxsize=8192)
def quotient(above: sympy.Expr, below: sympy.Expr) -> sympy.Expr:
    ratio = above / below
    return sympy.factor(ratio) if ratio.has(sympy.Add) else ratio


def looks_negative(number: sympy.Expr) -> bool:
    """Parameters are taken to be small and positive, so that 1 - nu counts as positive."""
    value = number.xreplace(dict.fromkeys(number.free_symbols, sympy.Rational(3, 7)))
    return bool(value.is_negative)


def parameter(name: str) -> sympy.Symbol:
    return sympy.Symbol(name, positive=True)


def _number(atom: Atom, variables: Collection[str]) -> sympy.Expr | None:
    """The atom as a formula in scalar parameters, if it is one."""
    if atom.head in ("scalar", "size") and not atom.indices and atom.name not in variables:
        return parameter(atom.name)
    if atom.head in ("inverse", "root") and (inner := _terms(atom.args[0], variables)).keys() == {()}:
        return inner[()] ** (-1 if atom.head == "inverse" else 1 / sympy.Rational(atom.args[1].constant))
    if atom.head == "max" and not atom.free and len(atom.args) == 2 and not atom.args[0] + atom.args[1]:
        inner = _terms(atom.args[0], variables)  # of |c|, as in ‖c w‖ = |c| ‖w‖
        return sympy.Abs(inner[()]) if inner.keys() == {()} else None
    return None


def _terms(poly: Poly, variables: Collection[str]) -> Terms:
    found: Terms = {}
    for monomial, number in poly.terms.items():
        coefficient, rest = sympy.Rational(number), []
        for atom, power in monomial:
            if (value := _number(atom, variables)) is None:
                rest.append((atom, power))
            else:
                coefficient *= value**power
        found[tuple(rest)] = found.get(tuple(rest), 0) + coefficient
    return {key: value for key, value in found.items() if value != 0}


@lru_cache(maxsize=8192)
def _levelled(tree: Tree) -> Tree:
    """`tree` with the numbers taken out of each max, min and abs, so that max(0, 2a) reads 2 max(0, a)."""
    tree = rebuilt(tree, _levelled)
    if not isinstance(tree, t.Max | t.Min | t.Abs):
        return tree
    parts = [inner for part in tree.args for inner in (part.args if type(part) is type(tree) else [part])]
    size = max((abs(number) for part in parts for number in normal(part).terms.values()), default=Fraction(1))
    return t.Mul(sympy.Rational(size), tree.func(*(t.Mul(sympy.Rational(1 / size), part) for part in parts)))


def terms_of(tree: Tree, variables: Collection[str]) -> Terms:
    return _terms(normal(_levelled(tree)), variables)


def varying(terms: Terms, variables: Collection[str]) -> Terms:
    return {key: value for key, value in terms.items() if any(not atom.names.isdisjoint(variables) for atom, _ in key)}


def _form(kind: str, term: Tree, context: Tree | None, variables: Collection[str]) -> Form:
    """The same form however the free indices are named, and, if its sign is free, with or without a label."""
    spellings = [term]
    if kind not in (">=", ">"):
        labels = {node for node in subtrees(term) if is_label(node) and {*free_sizes(node)} <= {*free_sizes(term)}}
        spellings += [t.Mul(label, term) for label in labels]
    free = [*{**free_sizes(term), **({} if context is None else free_sizes(context))}]
    forms = []
    for order in permutations(free) if len(free) < 4 else [tuple(free)]:
        renaming = {name: f"i{position}′" for position, name in enumerate(order)}
        key = "" if context is None else formula(reindex(context, renaming)).key
        forms += [Form(kind, key, terms_of(reindex(each, renaming), variables)) for each in spellings]
    return min(forms, key=lambda form: (form.context, sorted(form.terms)))


def clause_form(clause: Clause, variables: Collection[str]) -> Form:
    if clause.room is None:
        return _form("", t.ZERO, clause.tree, variables)
    return _form(clause.op, clause.room, clause.guard, variables)


def inner_forms(tree: Tree, variables: Collection[str]) -> Iterator[Form]:
    """What stands inside each max, abs, condition, exp and log, which a normal form does not see into."""
    for node in dict.fromkeys(subtrees(tree)):
        match node:
            case t.Max() | t.Min():
                inner = [minus(*pair) for pair in combinations(node.args[:5], 2)]
            case t.Cases(t.Compare(left, _, right)):
                inner = [minus(left, right)]
            case t.Abs(part) | t.Smallest(t.Only(_, part)) | t.Largest(t.Only(_, part)):
                inner = [part]
            case t.Smallest(part) | t.Largest(part) if not isinstance(part, t.Smallest | t.Largest):
                inner = [part]
            case t.Exp(part) | t.Log(part):
                inner = [t.Add(part, t.Exp(t.ONE))]  # no factor is free here, which the added constant ensures
            case _:
                inner = []
        yield from (_form("inner", part, None, variables) for part in inner if mentions(part, variables))
