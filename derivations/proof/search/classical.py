"""The summands of classical arguments about a sum, found from its term. None is believed until it is proved."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import permutations, product
from typing import NamedTuple

from derivations.proof.core import axioms
from derivations.proof.core.algebra import ONE, dot, indicator, inverse, rename, settled
from derivations.proof.core.logic import before, same
from derivations.proof.core.polynomial import Atom, Poly, is_indicator, is_label, open_atoms, single, size_of
from derivations.proof.search.candidates import cancellations, cancelled
from derivations.proof.search.summands import slot, slots


class Hint(NamedTuple):
    """A term, and instances of axioms that help to show what is guessed of it."""

    term: Poly
    aids: Sequence[tuple] = ()


def _factors(body: Poly) -> Iterator[tuple[Atom, Poly]]:
    """Each atom of a monomial, with the rest of it."""
    for monomial in body.terms:
        for atom, _ in monomial:
            yield atom, single((other, k - (other == atom)) for other, k in monomial if (other, k) != (atom, 1))


def vanishing(body: Poly) -> Iterator[tuple[Poly, Hint]]:
    """A weight and a factor that may be 0: an atom of the monomial `body`, less something that is simpler to sum."""
    for atom, rest in _factors(body):
        yield from ((rest, Hint(Poly.of(atom) - term, aids)) for term, aids in _simpler(atom))


def _simpler(atom: Atom) -> Iterator[Hint]:
    if atom.head == "max":
        yield from map(Hint, atom.args[:3])
    elif atom.head == "exp":
        shared = Poly(term for term in atom.args[0].terms.items() if not slots(single(term[0])))
        if shared and shared != atom.args[0]:
            parts = Atom("exp", shared), Atom("exp", atom.args[0] - shared)
            yield Hint(Poly.of(parts[0]) * Poly.of(parts[1]), [(axioms.exp_product, (atom,), parts)])
    elif is_indicator(atom) and atom.args[0].head == "before":
        first, second = atom.args[0].indices
        yield Hint(ONE - indicator(before(second, first)) - indicator(same(first, second)))
    elif is_indicator(atom) and atom.names == {"y"} and len(labels := [*filter(is_label, open_atoms([atom]))]) == 2:
        yield from map(Hint, _truths_of_two(*map(Poly.of, labels)))


def _truths_of_two(first: Poly, second: Poly) -> Iterator[Poly]:
    """That the first label is above the second, or below it."""
    for sign in (1, -1):
        yield ((ONE + first.scaled(sign)) * (ONE - second.scaled(sign))).scaled(Fraction(1, 4))


def spreads(bodies: Sequence[Poly], vectors: Iterable[Poly]) -> Iterator[Hint]:
    """Σᵢ Σⱼ wᵢ wⱼ (zᵢ - zⱼ)² ≥ 0, which is Cauchy-Schwarz with weights, where w z and w z² are among the `bodies`."""
    terms = [body for body in bodies if len(slots(body)) == len(body.free) == len(body.terms) == 1]
    ratios = ((w, cancelled(m * inverse(w))) for w, m in permutations([ONE, *terms], 2) if len(slots(w * m)) < 2)
    pairs = [(w, z) for w, z in ratios if settled(cancelled(w * z * z)) in terms]
    for weight, value in [*pairs, *((ONE, vector) for vector in vectors if len(slots(vector)) == 1)]:
        (index,) = slots(value) or slots(weight)
        moved = {index: slot(size_of(index), [index])}
        gap, weights = value - rename(value, moved), weight * rename(weight, moved)
        if gap.is_vector:
            yield Hint(dot(gap, gap), [(axioms.square, gap)])
        else:
            signs = (gap, gap), (weight, rename(weight, moved)), (weights, gap * gap)
            yield Hint(settled(cancelled(weights * gap * gap)), [(axioms.product_sign, *pair) for pair in signs])


def laplacian(body: Poly) -> Iterator[Hint]:
    """Σᵢ Σⱼ wᵢⱼ (zᵢ - zⱼ)² ≥ 0, where the monomial `body` is wᵢⱼ zᵢ zⱼ."""
    over = slots(body)
    for monomial in body.terms if len(over) == 2 and size_of(over[0]) == size_of(over[1]) else ():
        first, second, weight = (
            single(factor for factor in monomial if slots(factor[0]) == own) for own in (over[:1], over[1:], over)
        )
        if weight != ONE != first == rename(second, {over[1]: over[0]}):
            gap = first - second
            yield Hint(weight * gap * gap, [(axioms.product_sign, gap, gap), (axioms.product_sign, weight, gap * gap)])


def tangents(body: Poly, atoms: Iterable[Atom]) -> Iterator[Hint]:
    """Jensen's and Gibbs's argument: each exp or log against its tangent at 0 or 1, or at one of the `atoms`."""
    outer = [atom for atom in atoms if atom.head in ("exp", "log") and not atom.free][:3]
    mirrors = {Atom("log", inverse(atom.args[0])): atom for atom in outer if atom.head == "log"}
    for (atom, weight), anchor in product(_factors(body), [*outer, None, *mirrors]):
        if atom.head not in ("exp", "log") or (anchor and anchor.head != atom.head):
            continue
        point, value = (anchor.args[0], Poly.of(anchor)) if anchor else (None, None)
        aids: list[tuple] = [(axioms.exp_tangent, atom, anchor), (axioms.exp_tangent, anchor, atom)]
        if anchor and anchor in mirrors:
            value = -Poly.of(mirrors[anchor])
            aids.append((axioms.exp_product, (anchor, mirrors[anchor]), ()))
        if atom.head == "exp":
            gaps = [Poly.of(atom) - (value or ONE) * (ONE + atom.args[0] - (point or Poly()))]
        else:
            ratio, rise = atom.args[0] * inverse(point or ONE), Poly.of(atom) - (value or Poly())
            gaps = [ratio - ONE - rise, rise - ONE + inverse(ratio)]
        for gap in gaps:
            signs = [(weight, gap), *cancellations(weight * gap)]
            yield Hint(cancelled(weight * gap), [*aids, *((axioms.product_sign, *pair) for pair in signs)])
