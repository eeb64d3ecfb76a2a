"""Instances of the axioms about exp and log that are worth trying, each as an axiom and its arguments."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, permutations
from typing import Any

import sympy

from derivations.proof.core import axioms
from derivations.proof.core.polynomial import Atom, Poly, open_atoms, total

_MOST_ATOMS, _MOST_FACTORS = 12, 24


def transcendental_instances(formulas: Iterable[Atom | Poly], thorough: bool) -> Iterator[tuple]:
    everything = list(open_atoms(formulas))
    atoms = [atom for atom in everything if atom.head in ("exp", "log")]
    if not atoms:
        return
    yield from _products([*_identities(atoms[: 3 * _MOST_ATOMS]), *_compared(everything)])
    atoms = atoms[:_MOST_ATOMS]
    yield from ((axioms.exp_tangent, *pair) for pair in permutations([None, *atoms], 2))
    yield from ((axioms.exp_product, (a,), (b,)) for a, b in combinations([None, *atoms], 2))
    for atom in atoms:
        if (value := atom.args[0].constant) is not None and atom.head == "exp" and abs(value) <= 8:
            yield axioms.exp_near, atom, value
        elif value is not None and atom.head == "log" and Fraction(1, 2000) < value < 2000:
            for shift in (-1e-7, 1e-7):
                yield axioms.exp_near, atom, Fraction(math.log(value) + shift).limit_denominator(10**5)
    for head in ("exp", "log"):
        points = [None, *[atom for atom in atoms if atom.head == head][: 8 if head == "exp" else 4]]
        for left, right in combinations(combinations_with_replacement(points, 2), 2):
            exponents = [total(atom.args[0] for atom in side if atom) for side in (left, right)]
            is_identity = head == "exp" and exponents[0] == exponents[1]
            if set(left).isdisjoint(right) and (is_identity or len(points) <= (5 if thorough else 3)):
                yield axioms.exp_product, left, right
    if thorough:
        for log in (atom for atom in atoms if atom.head == "log"):
            for exp in (atom for atom in atoms if atom.head == "exp"):
                yield from ((axioms.exp_product, (log, exp), (other,)) for other in atoms if other not in (log, exp))


def _products(combinations: Iterable[Mapping[Atom, Any]]) -> Iterator[tuple]:
    """The product rule for each combination of exps and logs, scaled to whole numbers."""
    for weights in combinations:
        scale = math.lcm(*(weight.denominator for weight in weights.values()))
        counts = Counter({atom: int(weight * scale) for atom, weight in weights.items()})
        if 2 < sum(map(abs, counts.values())) <= _MOST_FACTORS:
            yield axioms.exp_product, tuple((+counts).elements()), tuple((-counts).elements())


def _identities(atoms: list[Atom]) -> Iterator[dict[Atom, Any]]:
    """The combinations in which the exponents add up to 0, or the factors of the powers cancel."""
    exponents = [(atom.args[0] if atom.head == "exp" else Poly.of(atom)).terms for atom in atoms]
    powers = [_factors(atom.args[0] if atom.head == "log" else Poly.of(atom)) for atom in atoms]
    for columns in (exponents, powers):
        rows = list(dict.fromkeys(key for column in columns for key in column))
        matrix = sympy.Matrix(len(rows), len(atoms), [column.get(row, 0) for row in rows for column in columns])
        yield from (dict(zip(atoms, weights, strict=True)) for weights in matrix.nullspace())


def _factors(poly: Poly) -> dict[Any, int]:
    """The power of each prime and each irreducible polynomial in `poly`; that of 1/t counts against t."""
    if len(poly.terms) > 30:
        return {poly: 1}

    def native(part: Poly) -> sympy.Expr:
        return sympy.Add(*(sympy.Mul(c, *(leaf(atom) ** k for atom, k in m)) for m, c in part.terms.items()))

    def leaf(atom: Atom) -> sympy.Expr:
        if atom.head == "root" or (atom.head == "inverse" and native(atom.args[0]) != 0):
            return native(atom.args[0]) ** (1 / sympy.Rational(atom.args[1].constant) if atom.args[1:] else -1)
        return sympy.Symbol(atom.key, positive=True)

    found: dict[Any, Any] = {}
    for factor in sympy.Mul.make_args(sympy.factor(native(poly))):
        base, power = factor.as_base_exp()
        primes = sympy.factorrat(abs(base), limit=1000) if base.is_Rational and base else {base: 1}
        for prime, times in primes.items():
            found[prime] = found.get(prime, 0) + times * power
    return found


def _compared(formulas: list[Atom]) -> Iterator[dict[Atom, Any]]:
    """The logs that a comparison adds up, and the exps that it multiplies on each side."""
    for poly in (formula.args[0] for formula in formulas if formula.head in (">=", ">", "==")):
        yield {m[0][0]: c for m, c in poly.terms.items() if len(m) == 1 and m[0][0].head == "log" and m[0][1] == 1}
        if len(poly.terms) == 2:
            left, right = (Counter({atom: k for atom, k in m if atom.head == "exp"}) for m in poly.terms)
            left.subtract(right)
            yield dict(left)
