"""Terms worth trying an axiom on, found in a goal's formulas. A poor choice costs only time."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import combinations, islice, permutations

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, is_vector, subtrees
from derivations.proof.core.algebra import ONE, coordinate, indicator, inverse, opened, summed, vector_of
from derivations.proof.core.logic import same
from derivations.proof.core.normal import index_term, normal
from derivations.proof.core.polynomial import Atom, Monomial, Poly, kronecker, product, single, size_of, sized, total
from derivations.proof.search.summands import CHOICE, slot


def repeated_in_choices(conclusion: Tree, hypotheses: Iterable[Tree]) -> Tree | None:
    """The largest term, such as a margin, that a max or an `if` keeps coming back to. Its insides seldom matter."""
    choices = (node for node in subtrees(conclusion) if isinstance(node, CHOICE))
    inside = {part for choice in choices for part in subtrees(choice)}
    nodes = (node for tree in (conclusion, *hypotheses) for node in subtrees(tree))
    counts = Counter(node for node in nodes if isinstance(node, t.Mul | t.Add) and node in inside)
    plain = t.Add | t.Neg | t.Mul | t.Dot | t.Item | Symbol
    candidates = [
        node
        for node, count in counts.items()
        if count > 1 and free_indices(node) == ("i",) and not is_vector(node)
        if all(isinstance(part, plain) for part in subtrees(node)) and node.has(t.Dot)
    ]
    return max(candidates, key=lambda node: len(list(subtrees(node))), default=None)


def differences(nodes: Iterable[Tree]) -> list[Tree]:
    """Each comparison's left side less its right; where one is divided by a sum, also with that cleared."""
    found: list[Tree] = []
    for node in (node for node in nodes if isinstance(node, t.Compare)):
        found.append(t.Add(node.left, t.Neg(node.right)))
        for side, other in permutations([node.left, node.right]):
            if isinstance(side, t.Div) and side.denominator.has(t.Sum) and side.numerator.has(t.Sum):
                found.append(t.Add(side.numerator, t.Neg(t.Mul(other, side.denominator))))
    return found


def written_gram_vector(double_sum: Tree) -> Poly:
    """The vector whose square a double sum is, if that is written as a product, whatever its factors hold."""
    inner = double_sum.body
    factors = inner.body.args if isinstance(inner, t.Sum) and isinstance(inner.body, t.Mul) else ()
    links = [factor for factor in factors if isinstance(factor, t.Dot) and len(free_indices(factor)) == 2]
    if len(links) != 1 or is_vector(double_sum):
        return Poly()
    index = double_sum.index
    own = [part for part in (*factors, *links[0].args) if free_indices(part) == (index.name,)]
    return summed(normal(t.Mul(*own)), str(index_term(index))) if sum(map(is_vector, own)) == 1 else Poly()


def _linked(factor: Atom) -> list[Poly]:
    """The two vectors whose inner product `factor` is. For a delta, they are unit vectors."""
    if ends := kronecker(factor):
        along = sized("%along", size_of(ends[0]))
        return [vector_of(indicator(same(end, along)), along) for end in ends]
    return [*map(Poly.of, factor.args)] if factor.head == "dot" else []


def _halves(atom: Atom) -> Iterator[list[tuple[list[str], Poly, list[Poly]]]]:
    """The ways to part a sum's indices in two that only inner products link.

    Each half is its indices, its own factors, and its vector from each link.
    """
    indices, body = opened(atom, ())
    factors = [factor for monomial in islice(body.terms, 1) for factor, power in monomial for _ in range(power)]
    for chosen in combinations(indices[1:], len(indices) // 2 - 1) if len(indices) in (2, 4) else ():
        sides = [indices[0], *chosen], [index for index in indices[1:] if index not in chosen]
        links = [_linked(factor) for factor in factors if all(factor.free.intersection(side) for side in sides)]
        halves = []
        for side, other in permutations(sides):
            own = product(Poly.of(factor) for factor in factors if factor.free.isdisjoint(other))
            halves.append((side, own, [base for link in links for base in link if base.free.isdisjoint(other)]))
        if all(links) and all(len(bases) == len(links) for _, _, bases in halves):
            yield halves


def gram_vectors(poly: Poly) -> list[Poly]:
    """A double sum of a[i] a[j] dot(x[i], x[j]) is the square of a vector that the formula never mentions."""
    rows: dict[tuple[Poly, Poly], Poly] = defaultdict(Poly)
    for monomial, coefficient in poly.terms.items():
        for atom in (atom for atom, _ in monomial if atom.head == "sum" and not atom.is_vector):
            for halves in (halves for halves in _halves(atom) if len(halves[0][2]) == 1):
                outside = single(factor for factor in monomial if factor[0] != atom)
                vectors = (summed(own * bases[0], *side) for side, own, bases in halves)
                for left, right in permutations(vectors):
                    rows[outside, left] += right.scaled(coefficient)
    return list(rows.values())


def gram_entries(atom: Atom) -> Iterator[Poly]:
    """With several inner products as links, the sum is that of the squares of a tensor's entries: these, in slots."""
    for (side, own, bases), _ in _halves(atom):
        if len(bases) > 1:
            taken: list[str] = []
            for base in bases:
                taken.append(slot(base.length, taken))
            yield summed(product([own, *map(coordinate, bases, taken)]), *side)


def factorings(nodes: Iterable[Tree], every: bool = False) -> Iterator[tuple[Poly, Poly]]:
    """The products as they were written, which multiplying out hides. `every` adds those that z3 can see."""
    for node in nodes:
        if isinstance(node, t.Pow) and node.exponent == 2 and not isinstance(node.base, t.Norm):
            factors = [normal(node.base)] * 2
        elif isinstance(node, t.Mul | t.Div) and not is_vector(node):
            factors = [normal(part) for part in node.args]
            if isinstance(node, t.Div):
                yield from [(factors[1], inverse(factors[1]))] if every and factors[1].constant is None else []
                factors[1] = inverse(factors[1])
        else:
            continue
        so_far = ONE
        for factor in reversed(factors):
            is_hidden = len(so_far.terms) + len(factor.terms) > 2
            if so_far.constant is None and factor.constant is None and (every or is_hidden):
                yield factor, so_far
            if factor.constant is None and len(so_far.atoms) == 1 and so_far.atoms[0].head == "max":
                yield from ((factor, Poly.of(so_far.atoms[0]) - option) for option in so_far.atoms[0].args[:3])
            so_far = so_far * factor


def cancellations(poly: Poly) -> Iterator[tuple[Poly, Poly]]:
    """Each monomial with 1/t and the leading part of t in it, as a multiple of t/t - 1; then those that this leaves."""
    waiting = list(poly.terms)
    for monomial in islice(waiting, 200):
        for atom in (atom for atom, _ in monomial if atom.head == "inverse"):
            powers = Counter(dict(monomial))
            powers.subtract(
                dict([(atom, 1), *max(atom.args[0].terms, key=lambda term: (sum(k for _, k in term), term))])
            )
            if min(powers.values()) >= 0:
                rest, excess = single((+powers).items()), atom.args[0] * Poly.of(atom) - ONE
                waiting += [term for term in (rest * excess).terms if term not in waiting]
                yield rest, excess
                break


def clearings(poly: Poly) -> Iterator[tuple[Poly, Poly]]:
    """The cancellations in `poly`, and those that come of multiplying it by its only denominator."""
    yield from cancellations(poly)
    inverses = [atom for atom in poly.atoms if atom.head == "inverse"]
    if len(inverses) == 1 and len(poly.terms) * len(inverses[0].args[0].terms) < 12 and "exp:" in poly.key:
        yield poly, inverses[0].args[0]
        yield from cancellations(poly * inverses[0].args[0])


def cancelled(poly: Poly) -> Poly:
    """`poly` with t * (1/t) as 1. That is not valid at t = 0, so what is built on it has to be checked."""

    def cancel(monomial: Monomial, coefficient: Fraction) -> Poly:
        powers = dict(monomial)
        for atom, power in monomial:
            if atom.head == "inverse" and len(atom.args[0].terms) == 1 and (base := atom.args[0].atoms[0]) in powers:
                shared = min(power, powers[base])
                powers[atom], powers[base] = power - shared, powers[base] - shared
        return single(((atom, power) for atom, power in powers.items() if power), coefficient)

    return total(cancel(*term) for term in poly.terms.items())
