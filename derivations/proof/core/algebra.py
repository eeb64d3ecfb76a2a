"""Building normal forms: linearity of sums, bilinearity of inner products, and renaming of indices.

Every rule is an identity for all values, under the convention that 1/0 is 0. Nothing cancels: t * (1/t) stays.
Whether a term is defined where it is used is a separate obligation.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import count, islice, permutations
from typing import Any, TypeVar

from derivations.proof.core.polynomial import Atom, Keyed, Poly, TooLarge, is_label, product, single, total

Node = TypeVar("Node", Atom, Poly)

ZERO, ONE = Poly(), Poly.of(1)
N = Poly.of(Atom("scalar", name="n"))
TRUE, FALSE = Atom("and"), Atom("or")
MAX_BOUND = 5


def compare(relation: str, poly: Poly) -> Atom:
    """The formula `poly relation 0`, for >=, > or ==."""
    if (value := poly.constant) is not None:
        return TRUE if {">=": value >= 0, ">": value > 0, "==": value == 0}[relation] else FALSE
    leading = list(poly.terms.values())[-1]
    return Atom(relation, poly.scaled(1 / (leading if relation == "==" else abs(leading))))


def negation(formula: Atom) -> Atom:
    return FALSE if formula == TRUE else TRUE if formula == FALSE else Atom("not", formula)


def all_of(*formulas: Atom) -> Atom:
    return formulas[0] if len(formulas) == 1 else Atom("and", *formulas)


def any_of(*formulas: Atom) -> Atom:
    return Atom("or", *formulas)


def implies(premise: Atom, conclusion: Atom) -> Atom:
    return any_of(negation(premise), conclusion)


def inverse(poly: Poly) -> Poly:
    if not poly:
        return ZERO
    if len(poly.terms) > 1:
        leading = list(poly.terms.values())[-1]
        return Poly.of(Atom("inverse", poly.scaled(1 / leading))).scaled(1 / leading)
    ((monomial, coefficient),) = poly.terms.items()
    return product(_inverse_atom(atom) ** power for atom, power in monomial).scaled(1 / coefficient)


def _inverse_atom(atom: Atom) -> Poly:
    if atom.head == "inverse":
        return atom.args[0]
    return Poly.of(atom if is_label(atom) else Atom("inverse", Poly.of(atom)))


def maximum(polys: Iterable[Poly]) -> Poly:
    polys = sorted(set(polys))
    numbers = [poly.constant for poly in polys if poly.constant is not None]
    polys = [poly for poly in polys if poly.constant is None] + ([Poly.of(max(numbers))] if numbers else [])
    return Poly.of(Atom("max", *polys)) if polys[1:] else polys[0]


def cases(condition: Atom, then: Poly, otherwise: Poly) -> Poly:
    if condition in (TRUE, FALSE) or then == otherwise:
        return then if condition == TRUE else otherwise
    if then.is_vector or otherwise.is_vector:
        return otherwise + cases(condition, ONE, ZERO) * (then - otherwise)
    return Poly.of(Atom("cases", condition, then, otherwise))


def vector_parts(vector: Poly) -> list[tuple[Poly, Atom]]:
    """A vector as pairs of a scalar and a vector atom."""
    parts = []
    for monomial, coefficient in vector.terms.items():
        (base,) = (atom for atom, _ in monomial if atom.is_vector)
        parts.append((single((factor for factor in monomial if factor[0] != base), coefficient), base))
    return parts


def dot(left: Poly, right: Poly) -> Poly:
    if len(left.terms) * len(right.terms) > 2500:
        raise TooLarge("an inner product has too many terms when multiplied out")
    return total(a * b * _dot_atoms(u, v) for a, u in vector_parts(left) for b, v in vector_parts(right))


@lru_cache(maxsize=4096)
def _dot_atoms(left: Atom, right: Atom) -> Poly:
    for outer, other in ((left, right), (right, left)):
        if outer.head == "sum":
            indices, body = opened(outer, other.free)
            return summed(dot(body, Poly.of(other)), *indices)
    return Poly.of(Atom("dot", *sorted((left, right))))


def norm(vector: Poly) -> Poly:
    if len(vector.terms) != 1:
        return Poly.of(Atom("norm", max(vector, -vector))) if vector else ZERO
    ((scale, base),) = vector_parts(vector)
    scale = single((factor for factor in next(iter(scale.terms)) if not is_label(factor[0])), *scale.terms.values())
    return maximum([scale, -scale]) * Poly.of(Atom("norm", Poly.of(base)))


def unsquare_norms(poly: Poly) -> Poly:
    """Writes norm(v)**2 as dot(v, v), and abs(a)**2 as a**2."""

    def factor(atom: Atom, power: int) -> Poly:
        if atom.head == "norm" and power > 1:
            return dot(atom.args[0], atom.args[0]) ** (power // 2) * Poly.of(atom) ** (power % 2)
        if atom.head == "max" and power > 1 and len(atom.args) == 2 and atom.args[0] == -atom.args[1]:
            return atom.args[0] ** (power - power % 2) * Poly.of(atom) ** (power % 2)
        return Poly.of(atom, power)

    if all(atom.head not in ("norm", "max") for atom in poly.atoms):
        return poly
    return total(product(factor(*pair) for pair in monomial).scaled(c) for monomial, c in poly.terms.items())


def opened(binder: Atom, taken: Iterable[str]) -> tuple[tuple[str, ...], Poly]:
    """A binder's body, with its indices under names that are neither `taken` nor free in it."""
    taken = {*taken, *binder.free}
    indices = tuple(islice((name for k in count() if (name := f"%{k}") not in taken), len(binder.indices)))
    return indices, rename(binder.args[0], dict(zip(binder.indices, indices, strict=True)))


def summed(poly: Poly, *indices: str) -> Poly:
    """The sum over all values of `indices`. Each sum atom holds one monomial, with no constant factor or inner sum."""
    for index in indices:
        poly = total(_sum_monomial(single(monomial), index).scaled(c) for monomial, c in poly.terms.items())
    return poly


@lru_cache(maxsize=16384)
def _sum_monomial(term: Poly, index: str) -> Poly:
    (monomial,) = term.terms
    outside = single(factor for factor in monomial if index not in factor[0].free)
    if index not in term.free:
        return outside * N
    bound, body = [index], ONE
    for atom, power in monomial:
        if index in atom.free and atom.head == "sum":
            for _ in range(power):
                inner, part = opened(atom, [*bound, *term.free])
                bound, body = [*bound, *inner], body * part
        elif index in atom.free:
            body = body * Poly.of(atom, power)
    return outside * Poly.of(_bind("sum", bound, body))


def least(poly: Poly, index: str) -> Poly:
    return Poly.of(_bind("least", [index], poly)) if index in poly.free else poly


def _bind(head: str, indices: list[str], body: Poly) -> Atom:
    """Bound indices are named by height, above every binder inside, so that equal terms get equal keys."""
    if len(indices) > MAX_BOUND:
        raise TooLarge(f"the formula multiplies out to more than {MAX_BOUND} sums inside each other")
    unused = (name for k in count(body.height) if (name := f"#{k}") not in body.free)
    names = tuple(islice(unused, len(indices)))
    orders = (rename(body, dict(zip(order, names, strict=True))) for order in permutations(indices))
    return Atom(head, min(orders), indices=names)


def rename(node: Node, renaming: Mapping[str, str]) -> Node:
    """Renames free indices, all at once and without capture."""
    needed = tuple(sorted((old, new) for old, new in renaming.items() if old in node.free and old != new))
    result = _rename(node, needed)
    assert isinstance(result, type(node)), "a scalar or vector atom is renamed inside a Poly"
    return result


_REBUILD: dict[str, Callable[..., Keyed]] = {
    "dot": lambda left, right: Poly.of(Atom("dot", *sorted(left.atoms + right.atoms))),
    "inverse": inverse,
    "max": lambda *polys: maximum(polys),
    "cases": cases,
    "norm": norm,
}
FORMULAS = (">=", ">", "==", "and", "or", "not")


@lru_cache(maxsize=65536)
def _rename(node: Any, pairs: tuple[tuple[str, str], ...]) -> Any:
    """Gives a formula for a formula, and a Poly for anything else."""
    renaming = {old: new for old, new in pairs if old in node.free}
    if isinstance(node, Poly):
        if not renaming:
            return node
        return total(product(_rename(a, pairs) ** k for a, k in m).scaled(c) for m, c in node.terms.items())
    if not renaming:
        return node if node.head in FORMULAS else Poly.of(node)
    if node.name:
        return Poly.of(Atom(node.head, name=node.name, indices=(renaming[node.indices[0]],)))
    if node.indices:
        indices, body = opened(node, renaming.values())
        body = rename(body, renaming)
        return summed(body, *indices) if node.head == "sum" else least(body, *indices)
    args = [_rename(argument, pairs) for argument in node.args]
    if node.head in FORMULAS:
        return compare(node.head, *args) if node.head in FORMULAS[:3] else Atom(node.head, *args)
    return _REBUILD[node.head](*args) if node.head in _REBUILD else Poly.of(Atom(node.head, *args))


def root(poly: Poly, degree: int) -> Poly:
    if degree > 100:
        raise TooLarge("an exponent in the formula has a denominator above 100")
    return Poly.of(Atom("root", poly, Poly.of(Fraction(degree))))
