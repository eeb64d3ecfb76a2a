"""The sign of a term under what is given, in the plain cases. These need no prover, so fitting never waits for one.

A sign that is found here only steers a transformation, whose result is proved apart.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from itertools import product

from sympy import Rational, sign

from derivations.language import terms as t
from derivations.language.atoms import atom_of
from derivations.language.terms import Tree
from derivations.language.trees import conjuncts, free_indices

Signs = frozenset[int]
ANY = frozenset({-1, 0, 1})
_ALLOWED = {">": frozenset({1}), ">=": frozenset({0, 1}), "<": frozenset({-1}), "<=": frozenset({-1, 0})}
_MIRRORED = {">": "<", ">=": "<=", "<": ">", "<=": ">="}


def guarded(guards: Iterable[Tree], condition: Tree) -> Tree:
    """`guards => condition`."""
    guards = list(guards)
    return t.Or(t.Not(all_of(guards)), condition) if guards else condition


def all_of(conditions: Iterable[Tree]) -> Tree:
    first, *rest = conditions
    return t.And(first, *rest) if rest else first


def _stated(given: tuple[Tree, ...], guards: tuple[Tree, ...]) -> dict[Tree, Signs]:
    """What comparisons with a number say. One of `given` holds at all indices, so it may speak of a whole family."""
    known: dict[Tree, Signs] = {}
    for everywhere, conditions in ((True, given), (False, guards)):
        for part in (part for condition in conditions for part in conjuncts(condition)):
            if not isinstance(part, t.Compare) or part.op not in _MIRRORED:
                continue
            for term, op, bound in ((part.left, part.op, part.right), (part.right, _MIRRORED[part.op], part.left)):
                if isinstance(bound, Rational) and (bound == 0 or int(sign(bound)) in _ALLOWED[op]):
                    whole = everywhere and isinstance(term, t.Item) and len(free_indices(term)) == len(term.indices)
                    key = term.family if whole and not any(index.args for index in term.indices) else term
                    known[key] = known.get(key, ANY) & (_ALLOWED[op] - {0} if bound else _ALLOWED[op])
    return known


def _added(left: Signs, right: Signs) -> Signs:
    return frozenset(s for a, b in product(left, right) for s in (ANY if a * b < 0 else [a or b]))


def _multiplied(left: Signs, right: Signs) -> Signs:
    return frozenset(a * b for a, b in product(left, right))


def _possible(tree: Tree, known: dict[Tree, Signs]) -> Signs:
    def parts() -> list[Signs]:
        return [_possible(part, known) for part in tree.args]

    found = ANY
    match tree:
        case Rational():
            found = frozenset({int(sign(tree))})
        case t.Item(family):
            found = known.get(family, ANY)
        case t.Add():
            found = reduce(_added, parts())
        case t.Mul() | t.Div():
            found = reduce(_multiplied, parts())
        case t.Neg(operand):
            found = frozenset(-each for each in _possible(operand, known))
        case t.Max() | t.Min():
            choose = max if isinstance(tree, t.Max) else min
            found = reduce(lambda left, right: frozenset(map(choose, product(left, right))), parts())
        case t.Sum(body) | t.Largest(body) | t.Smallest(body) | t.Only(_, body):
            inner = _possible(body, {term: signs for term, signs in known.items() if not free_indices(term)})
            found = _added(inner, inner)
        case t.Cases(_, then, otherwise):
            found = _possible(then, known) | _possible(otherwise, known)
        case t.Pow(base, exponent) if not (exponent.is_Integer and exponent % 2):
            found = frozenset(map(abs, _possible(base, known) | {1}))
        case _ if atom := atom_of(tree):
            found = atom[0].signs
        case _ if isinstance(tree, t.Size) or tree == t.COUNT:
            found = _ALLOWED[">"]
    return found & known.get(tree, ANY)


def is_plainly(term: Tree, op: str, given: tuple[Tree, ...], guards: tuple[Tree, ...] = ()) -> bool:
    """Whether `term op 0` follows from the signs of its parts, where the guards hold."""
    return _possible(term, _stated(given, guards)) <= _ALLOWED[op]
