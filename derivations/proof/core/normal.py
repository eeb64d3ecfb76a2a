"""Trees to normal forms, and the conditions under which a tree, as written, is defined."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from sympy import Rational, Symbol

from derivations.language import terms as t
from derivations.language.calls import domain, meaning
from derivations.language.terms import Tree
from derivations.language.trees import fresh_index, reindex, spellings
from derivations.proof.core import algebra, logic
from derivations.proof.core.polynomial import Atom, IndexTerm, Poly, TooLarge, demand, plain, product, sized, total


def index_term(tree: Tree) -> IndexTerm:
    if isinstance(tree, Symbol):
        return sized(tree.name, t.size_of(tree))
    demand(isinstance(tree, t.Item) and isinstance(tree.family, t.Lookup), "an index is a name or a lookup")
    return Atom("lookup", name=tree.family.name, indices=tuple(map(index_term, tree.indices)), size=t.size_of(tree))


def _named(symbol: Symbol, *indices: Tree) -> Poly:
    demand(not isinstance(symbol, t.Index | t.Lookup), "an index is not a number")
    at = tuple(map(index_term, indices))
    if isinstance(symbol, t.Vector):
        return Poly.of(Atom("vector", name=symbol.name, indices=at, size=symbol.length))
    return Poly.of(Atom("target" if isinstance(symbol, t.Targets) else "scalar", name=symbol.name, indices=at))


def _bound(index: Symbol, *inside: Poly | Atom) -> str:
    own = sized(index.name, t.size_of(index))
    demand(
        all(free == own for part in inside for free in part.free if plain(free) == index.name), "an index has one size"
    )
    return own


def _least(body: Tree, index: Symbol, sign: int) -> Poly:
    only, value = (formula(body.condition), body.value) if isinstance(body, t.Only) else (logic.TRUE, body)
    return algebra.least(normal(value).scaled(sign), _bound(index, normal(value), only), only).scaled(sign)


@lru_cache(maxsize=16384)
def normal(tree: Tree) -> Poly:
    """A term's normal form; the two have the same value wherever the term is defined."""
    match tree:
        case Rational():
            return Poly.of(Fraction(tree.p, tree.q))
        case t.Size():
            return algebra.count_of(tree.name)
        case Symbol():
            return _named(tree)
        case t.Item():
            return _named(*tree.args)
        case t.Coordinate(vector, index):
            return algebra.settled(algebra.coordinate(normal(vector), index_term(index)))
        case t.VectorOf(body, index):
            return algebra.vector_of(normal(body), _bound(index, normal(body)))
        case t.Add():
            return total(map(normal, tree.args))
        case t.Neg(operand):
            return -normal(operand)
        case t.Mul():
            return algebra.settled(product(map(normal, tree.args)))
        case t.Div(numerator, denominator):
            return algebra.settled(normal(numerator) * algebra.inverse(normal(denominator)))
        case t.RealPow(base, exponent):
            return normal(t.Exp(t.Mul(exponent, t.Log(base))))
        case t.Pow(base, exponent):
            return algebra.settled(_power(normal(base), t.fraction(exponent)))
        case t.Dot(left, right):
            return algebra.settled(algebra.dot(normal(left), normal(right)))
        case t.Norm(operand):
            return algebra.norm(normal(operand))
        case t.Sum(body, index):
            return algebra.summed(normal(body), _bound(index, normal(body)))
        case t.Smallest(body, index) | t.Largest(body, index):
            return _least(body, index, 1 if isinstance(tree, t.Smallest) else -1)
        case t.Max():
            return algebra.maximum(map(normal, tree.args))
        case t.Min():
            return -algebra.maximum(-normal(argument) for argument in tree.args)
        case t.Abs(operand):
            return algebra.maximum([normal(operand), -normal(operand)])
        case t.Exp(operand) | t.Log(operand):
            return Poly.of(Atom("exp" if isinstance(tree, t.Exp) else "log", normal(operand)))
        case t.Call():
            return normal(meaning(tree))
        case t.Cases(condition, then, otherwise):
            return algebra.settled(algebra.cases(formula(condition), normal(then), normal(otherwise)))
    raise TypeError(f"{tree!r} is not a term")


def _power(base: Poly, value: Rational) -> Poly:
    if abs(value) > 10_000:
        raise TooLarge("an exponent in the formula is above 10,000")
    if value.q > 1:
        base = algebra.root(base, value.q)
    return (base if value >= 0 else algebra.inverse(base)) ** abs(value.p)


@lru_cache(maxsize=16384)
def formula(condition: Tree) -> Atom:
    match condition:
        case t.Compare(left, op, right):
            difference = normal(right) - normal(left) if "<" in op else normal(left) - normal(right)
            if difference.is_vector:
                difference = algebra.norm(difference)
            if op == "!=":
                return logic.negation(logic.compare("==", difference))
            return logic.compare(op.replace("<", ">"), difference)
        case t.CompareIndices(left, op, right):
            ends = index_term(left), index_term(right)
            strict = logic.same(*ends) if op in ("==", "!=") else logic.before(*ends[:: 1 if op in ("<", ">=") else -1])
            return strict if op in ("==", "<", ">") else logic.negation(strict)
        case t.ForAll(body, index):
            truth = algebra.indicator(formula(body))
            return logic.compare(">", algebra.least(truth, _bound(index, truth)))
        case t.Exists(body, index):
            return logic.negation(formula(t.ForAll(t.Not(body), index)))
        case t.Semidefinite(family, size):
            return Atom("semidefinite", name=family.name, size=size)
        case t.And():
            return logic.all_of(*map(formula, condition.args))
        case t.Or():
            return logic.any_of(*map(formula, condition.args))
        case t.Not(operand):
            return logic.negation(formula(operand))
    raise TypeError(f"{condition!r} is not a condition")


class Requirement(NamedTuple):
    """`term` is defined if `condition` holds. If `needed` is false, it may be defined without that."""

    term: Tree
    condition: Tree
    needed: bool = True


def requirements(tree: Tree) -> list[Requirement]:
    """What makes each division, power, log and filter defined where it is reached; inner terms come first."""
    found = {need.condition: need for need in _requirements(tree, (), spellings(tree))}
    return [need for need in found.values() if formula(need.condition) != logic.TRUE]


def _requirements(tree: Tree, excuses: tuple[Tree, ...], taken: set[str]) -> Iterator[Requirement]:
    """`excuses` are the conditions under which `tree` is not reached."""
    match tree:
        case t.Binder(body, index):
            fresh = fresh_index(t.size_of(index), taken)
            yield from _requirements(reindex(body, {index.name: fresh}), excuses, taken | {fresh.name})
        case t.Only(condition, value):
            yield from _requirements(condition, excuses, taken)
            yield from _requirements(value, (*excuses, t.Not(condition)), taken)
        case t.Cases(condition, then, otherwise):
            yield from _requirements(condition, excuses, taken)
            yield from _requirements(then, (*excuses, t.Not(condition)), taken)
            yield from _requirements(otherwise, (*excuses, condition), taken)
        case t.And() | t.Or():
            for part in tree.args:
                yield from _requirements(part, excuses, taken)
                excuses = (*excuses, part if isinstance(tree, t.Or) else t.Not(part))
        case _:
            for argument in tree.args:
                yield from _requirements(argument, excuses, taken)
    if own := _own_requirement(tree):
        yield own._replace(condition=t.Or(*excuses, own.condition)) if excuses else own


def _own_requirement(tree: Tree) -> Requirement | None:
    match tree:
        case t.Div(_, denominator):
            return Requirement(tree, t.Compare(denominator, "!=", t.ZERO))
        case t.Binder(t.Only(condition), index):
            return Requirement(tree, t.Exists(condition, index))
        case t.Call():
            return Requirement(tree, domain(tree))
        case t.Log(operand):
            return Requirement(tree, t.Compare(operand, ">", t.ZERO))
        case t.RealPow(base):
            return Requirement(tree, t.Compare(base, ">", t.ZERO), needed=False)
        case t.Pow(base, exponent):
            value: Rational = t.fraction(exponent)
            if value.q > 1:
                return Requirement(tree, t.Compare(base, ">=" if value > 0 else ">", t.ZERO))
            if value < 0:
                return Requirement(tree, t.Compare(base, "!=", t.ZERO))
    return None
