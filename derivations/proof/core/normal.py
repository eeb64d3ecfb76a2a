"""Trees to normal forms, and the conditions under which a tree, as written, is defined."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from sympy import Rational, Symbol

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import index_names, is_vector, reindex, spellings
from derivations.proof.core import algebra
from derivations.proof.core.polynomial import Atom, Poly, TooLarge, product, total


@lru_cache(maxsize=16384)
def normal(tree: Tree) -> Poly:
    """A term's normal form; the two have the same value wherever the term is defined."""
    match tree:
        case Rational():
            return Poly.of(Fraction(tree.p, tree.q))
        case Symbol():
            return Poly.of(Atom("vector" if is_vector(tree) else "scalar", name=tree.name))
        case t.Item(family, index):
            return Poly.of(Atom("vector" if is_vector(tree) else "scalar", name=family.name, indices=(index.name,)))
        case t.Add():
            return total(map(normal, tree.args))
        case t.Neg(operand):
            return -normal(operand)
        case t.Mul():
            return algebra.unsquare_norms(product(map(normal, tree.args)))
        case t.Div(numerator, denominator):
            return algebra.unsquare_norms(normal(numerator) * algebra.inverse(normal(denominator)))
        case t.Pow(base, exponent):
            return algebra.unsquare_norms(_power(normal(base), normal(exponent)))
        case t.Dot(left, right):
            return algebra.unsquare_norms(algebra.dot(normal(left), normal(right)))
        case t.Norm(operand):
            return algebra.norm(normal(operand))
        case t.Sum(body, index):
            return algebra.summed(normal(body), index.name)
        case t.Smallest(body, index):
            return algebra.least(normal(body), index.name)
        case t.Max():
            return algebra.maximum(map(normal, tree.args))
        case t.Min():
            return -algebra.maximum(-normal(argument) for argument in tree.args)
        case t.Abs(operand):
            return algebra.maximum([normal(operand), -normal(operand)])
        case t.Exp(operand) | t.Log(operand):
            return Poly.of(Atom("exp" if isinstance(tree, t.Exp) else "log", normal(operand)))
        case t.Cases(condition, then, otherwise):
            return algebra.cases(formula(condition), normal(then), normal(otherwise))
    raise TypeError(f"{tree!r} is not a term")


def _power(base: Poly, exponent: Poly) -> Poly:
    value = exponent.constant
    if value is None:
        return Poly.of(Atom("exp", exponent * Poly.of(Atom("log", base))))
    if abs(value) > 10_000:
        raise TooLarge("an exponent in the formula is above 10,000")
    if value.denominator > 1:
        base = algebra.root(base, value.denominator)
    return (base if value >= 0 else algebra.inverse(base)) ** abs(value.numerator)


@lru_cache(maxsize=16384)
def formula(condition: Tree) -> Atom:
    match condition:
        case t.Compare(left, op, right):
            difference = normal(right) - normal(left) if "<" in op else normal(left) - normal(right)
            if difference.is_vector:
                difference = algebra.norm(difference)
            if op == "!=":
                return algebra.negation(algebra.compare("==", difference))
            return algebra.compare(op.replace("<", ">"), difference)
        case t.And():
            return algebra.all_of(*map(formula, condition.args))
        case t.Or():
            return algebra.any_of(*map(formula, condition.args))
        case t.Not(operand):
            return algebra.negation(formula(operand))
    raise TypeError(f"{condition!r} is not a condition")


class Requirement(NamedTuple):
    """`term` is defined if `condition` holds. If `needed` is false, it may be defined without that."""

    term: Tree
    condition: Tree
    needed: bool = True


def requirements(tree: Tree) -> list[Requirement]:
    """What makes every division, power and log defined where it is reached; inner terms come first."""
    found = {need.condition: need for need in _requirements(tree, (), spellings(tree))}
    return [need for need in found.values() if formula(need.condition) != algebra.TRUE]


def _requirements(tree: Tree, excuses: tuple[Tree, ...], taken: set[str]) -> Iterator[Requirement]:
    """`excuses` are the conditions under which `tree` is not reached."""
    match tree:
        case t.Binder(body, index):
            fresh = next(index_names(taken))
            yield from _requirements(reindex(body, {index.name: fresh}), excuses, taken | {fresh})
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
        case t.Log(operand):
            return Requirement(tree, t.Compare(operand, ">", t.ZERO))
        case t.Pow(base, exponent):
            value = normal(exponent).constant
            if value is None:
                return Requirement(tree, t.Compare(base, ">", t.ZERO), needed=False)
            if value.denominator > 1:
                return Requirement(tree, t.Compare(base, ">=" if value > 0 else ">", t.ZERO))
            if value < 0:
                return Requirement(tree, t.Compare(base, "!=", t.ZERO))
    return None
