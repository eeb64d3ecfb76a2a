"""Terms worth trying an axiom or the sum rule on, found in a goal's formulas. None is believed until it is proved."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, islice, permutations

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, index_names, is_vector, reindex, spellings, subtrees
from derivations.proof.core import axioms
from derivations.proof.core.algebra import ONE, N, inverse, opened, rename, summed
from derivations.proof.core.normal import normal
from derivations.proof.core.polynomial import Atom, Poly, open_atoms, single, total

_MARK = Symbol("$sum")
_CHOICE = t.Max | t.Min | t.Abs | t.Cases


def repeated_in_choices(conclusion: Tree, hypotheses: Iterable[Tree]) -> Tree | None:
    """The largest term, such as a margin, that a max or an `if` keeps coming back to. Its insides seldom matter."""
    choices = (node for node in subtrees(conclusion) if isinstance(node, _CHOICE))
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


def unique(polys: Iterable[Poly]) -> list[Poly]:
    """Without zero, repeats, and multiples of each other."""
    return list(dict.fromkeys(poly.scaled(1 / next(iter(poly.terms.values()))) for poly in polys if poly))


def in_i(poly: Poly) -> Poly:
    return rename(poly, dict(zip(sorted(poly.free), index_names(()), strict=False)))


def difference(comparison: Tree) -> Tree:
    return t.Add(comparison.left, t.Neg(comparison.right))


def summand(term: Tree) -> Poly:
    """g, where `term` is the sum of g over i plus something else. Its other free indices become j, k..."""
    others = (name for name in index_names(spellings(term)) if name != "i")
    term = reindex(term, {"i": next(others)})

    def marked(tree: Tree) -> Tree:
        if isinstance(tree, t.Sum):
            return t.Mul(_MARK, reindex(tree.body, {tree.index.name: "i"}))
        passes = isinstance(tree, t.Add | t.Neg | t.Mul | t.Div | t.Dot)
        return tree.func(*map(marked, tree.args)) if passes else tree

    mark = (normal(_MARK).atoms[0], 1)
    terms = normal(marked(term)).terms.items()
    found = total(single((f for f in monomial if f != mark), c) for monomial, c in terms if mark in monomial)
    return Poly() if _MARK.name in found.names else found


def written_gram_vector(double_sum: Tree) -> Poly:
    """The same for a double sum that is written as a product, whatever its factors hold."""
    inner = double_sum.body
    factors = inner.body.args if isinstance(inner, t.Sum) and isinstance(inner.body, t.Mul) else ()
    links = [factor for factor in factors if isinstance(factor, t.Dot) and len(free_indices(factor)) == 2]
    if len(links) != 1 or is_vector(double_sum):
        return Poly()
    index = double_sum.index.name
    own = [part for part in (*factors, *links[0].args) if free_indices(part) == (index,)]
    return summed(normal(t.Mul(*own)), index) if sum(map(is_vector, own)) == 1 else Poly()


def gram_vectors(poly: Poly) -> list[Poly]:
    """A double sum of a[i] a[j] dot(x[i], x[j]) is the square of a vector that the formula never mentions."""
    rows: dict[tuple[Poly, Poly], Poly] = defaultdict(Poly)
    for monomial, coefficient in poly.terms.items():
        for atom in (atom for atom, _ in monomial if len(atom.indices) == 2 and not (atom.free or atom.is_vector)):
            indices, body = opened(atom, ())
            factors = next(iter(body.terms))
            links = [factor for factor, power in factors if len(factor.free) == 2 for _ in range(power)]
            if len(links) != 1 or links[0].head != "dot":
                continue
            halves = []
            for index in indices:
                own = [
                    factor for factor in (*factors, *((base, 1) for base in links[0].args)) if factor[0].free == {index}
                ]
                halves.append(summed(single(own), index))
            outside = single(factor for factor in monomial if factor[0] != atom)
            for left, right in permutations(halves):
                rows[outside, left] += right.scaled(coefficient)
    return list(rows.values())


def transcendental_instances(formulas: Iterable[Atom | Poly], thorough: bool) -> Iterator[tuple]:
    """Axioms about exp and log, each with its arguments."""
    atoms = [atom for atom in open_atoms(formulas) if atom.head in ("exp", "log")][:12]
    if not atoms:
        return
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


def opened_sums(poly: Poly) -> Poly:
    """Like `summand`, from the normal form, where terms that cancel are gone."""
    parts = []
    for monomial, coefficient in poly.terms.items():
        sums = [(atom, power) for atom, power in monomial if atom.head == "sum"]
        if len(sums) == 1 and sums[0][1] == 1 and len(sums[0][0].indices) == 1 and not poly.free:
            (index,), body = opened(sums[0][0], ())
            parts.append(single(set(monomial) - set(sums), coefficient) * rename(body, {index: "i"}))
    return total(parts)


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


def branches(term: Tree) -> list[Tree]:
    """`term` with each way of settling the first few choices that have a sum inside, as in abs(sum(a[i]))."""
    outer = [term]
    for node in outer:
        outer += [] if isinstance(node, t.Binder) else [part for part in node.args if isinstance(part, t.Term)]
    found = [term]
    for choice in [node for node in outer if isinstance(node, _CHOICE) and node.has(t.Sum)][:2]:
        options = choice.args[1:] if isinstance(choice, t.Cases) else choice.args[:3]
        options += (t.Neg(choice.operand),) if isinstance(choice, t.Abs) else ()
        found = [tree.xreplace({choice: option}) for tree in found for option in options]
    return found


def summands(term: Tree) -> list[Poly]:
    """What is summed in `term`, with and without its other parts spread over the observations."""
    found = []
    for branch in branches(term):
        if inner := summand(branch):
            found += [opened_sums(normal(branch)), inner]
            if not free_indices(branch) and (rest := normal(branch) - summed(inner, "i")):
                share = cancelled_count(rest)
                found += [inner + share, inner * N + rest] if share else [inner * N + rest]
    return unique(found)


def cancelled_count(poly: Poly) -> Poly:
    """The part of `poly` that is a multiple of n, divided by n."""
    count = (N.atoms[0], 1)
    return total(single(set(monomial) - {count}, c) for monomial, c in poly.terms.items() if count in monomial)
