"""Choosing which axioms and rules to try. A poor choice can miss a proof, but never make one."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, permutations

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, index_names, is_vector, reindex, spellings, subtrees
from derivations.proof.core import axioms
from derivations.proof.core.algebra import ONE, N, opened, rename, summed, vector_parts
from derivations.proof.core.context import Context, is_fixed
from derivations.proof.core.normal import formula, normal
from derivations.proof.core.polynomial import Atom, Poly, TooLarge, open_atoms, single, total
from derivations.proof.core.solver import Budget

LIGHT, MEDIUM, HEAVY = 30_000, 200_000, 2_000_000
_MARK = Symbol("$sum")


def proves(hypotheses: tuple[Tree, ...], conclusion: Tree, budget: Budget, thorough: bool) -> bool:
    """Tries the cheap rules first, and the rest if `thorough`."""
    if isinstance(conclusion, t.And):
        return all(proves(hypotheses, part, budget, thorough) for part in conclusion.args)
    return any(_Search(hypotheses, conclusion, budget).attempts(thorough))


def _unique(polys: Iterable[Poly]) -> list[Poly]:
    """Without zero, repeats, and multiples of each other."""
    return list(dict.fromkeys(poly.scaled(1 / next(iter(poly.terms.values()))) for poly in polys if poly))


def _in_i(poly: Poly) -> Poly:
    return rename(poly, dict(zip(sorted(poly.free), index_names(()), strict=False)))


def _sums(roots: Iterable[Poly | Atom]) -> set[Atom]:
    return {atom for atom in open_atoms(roots) if atom.head == "sum" and not atom.is_vector}


def _difference(comparison: Tree) -> Tree:
    return t.Add(comparison.left, t.Neg(comparison.right))


def _summand(term: Tree) -> Poly:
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
    summand = total(single((f for f in monomial if f != mark), c) for monomial, c in terms if mark in monomial)
    return Poly() if _MARK.name in summand.names else summand


def _gram_vectors(poly: Poly) -> list[Poly]:
    """A double sum of a[i] a[j] dot(x[i], x[j]) is the square of a vector that the formula never mentions."""
    rows: dict[tuple[Poly, Poly], Poly] = defaultdict(Poly)
    for monomial, coefficient in poly.terms.items():
        for atom in (atom for atom, _ in monomial if atom.head == "sum" and len(atom.indices) == 2 and not atom.free):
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


def transcendental_instances(formulas: Iterable[Atom], thorough: bool) -> Iterator[tuple]:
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
            if set(left).isdisjoint(right) and (exponents[0] == exponents[1] if head == "exp" else thorough):
                yield axioms.exp_product, left, right
    if thorough:
        for log in (atom for atom in atoms if atom.head == "log"):
            for exp in (atom for atom in atoms if atom.head == "exp"):
                yield from ((axioms.exp_product, (log, exp), (other,)) for other in atoms if other not in (log, exp))


class _Search:
    def __init__(self, hypotheses: tuple[Tree, ...], conclusion: Tree, budget: Budget) -> None:
        self.context = Context(map(formula, hypotheses), formula(conclusion), budget)
        self.nodes = list(dict.fromkeys(node for tree in (conclusion, *hypotheses) for node in subtrees(tree)))
        self.differences = [_difference(node) for node in self.nodes if isinstance(node, t.Compare)]
        self.tried: set[Poly] = set()

    def attempts(self, thorough: bool) -> Iterator[bool]:
        """Adds facts in rounds of growing cost, and says after each whether they are contradictory."""
        context = self.context
        self.name_smallest()
        vectors, bases = self.add_vector_facts()
        self.use(transcendental_instances(context.instances(), thorough=False))
        yield context.is_contradictory(LIGHT)
        summands = self.summands()
        if self.add_sums([*summands, *self.termwise()]):
            yield context.is_contradictory(LIGHT)
        if not thorough:
            return
        yield context.is_contradictory(MEDIUM)
        if self.add_sums(self.products()):
            yield context.is_contradictory(MEDIUM)
        # Each of these can make the problem much harder for z3, so they are tried apart before they are tried together.
        extras = [
            lambda: self.use(self.inner_product_instances(vectors, bases)),
            lambda: self.use(transcendental_instances(self.context.instances(), thorough=True)),
            lambda: self.name_least_terms(summands[:1]),
            lambda: self.name_least_terms(summands[1:4]),
        ]
        for extra in extras:
            self.context = context.copy()
            if extra():
                yield self.context.is_contradictory(MEDIUM)
        self.context = context
        for extra in extras[:3]:
            extra()
        self.tried.clear()
        self.add_sums(summands)
        yield context.is_contradictory(HEAVY)

    def use(self, instances: Iterable[tuple]) -> bool:
        used = False
        for axiom, *arguments in instances:
            with suppress(TooLarge):
                self.context.use(axiom, *arguments)
                used = True
        return used

    def name_smallest(self) -> None:
        named: list[Atom] = []
        for _ in range(2):  # once more for a `smallest` inside another
            for atom in list(open_atoms(self.context.instances())):
                if atom.head == "least" and atom not in named and len(named) < 8:
                    named.append(atom)
                    self.context.name_smallest(atom)

    def add_vector_facts(self) -> tuple[list[Poly], list[Poly]]:
        trees = [argument for node in self.nodes if isinstance(node, t.Norm | t.Dot) for argument in node.args]
        trees += [difference for difference in self.differences if is_vector(difference)]
        sums = [node for node in self.nodes if isinstance(node, t.Sum)]
        hidden = _unique(vector for tree in sums for vector in _gram_vectors(normal(tree)))
        vectors = _unique([*(_in_i(normal(tree)) for tree in trees), *hidden])
        bases = _unique(_in_i(Poly.of(base)) for vector in vectors for _, base in vector_parts(vector))
        measured = [node.operand for node in self.nodes if isinstance(node, t.Norm)] + self.differences
        for vector in _unique([*(_in_i(normal(tree)) for tree in measured if is_vector(tree)), *hidden, *bases]):
            self.use([(axioms.square, vector), *((axioms.zero_vector, vector, base) for base in bases)])
        return vectors, bases

    def inner_product_instances(self, vectors: list[Poly], bases: list[Poly]) -> Iterator[tuple]:
        dots = (node for node in self.nodes if isinstance(node, t.Dot))
        pairs = [(normal(node.left), normal(node.right)) for node in dots] + list(combinations(bases[:5], 2))
        for u, v in pairs:
            yield from ((axioms.cauchy_schwarz, u, v), (axioms.square, u - v), (axioms.square, u + v))
        if len(bases) == 3:
            yield axioms.gram_determinant, *bases
            yield from ((axioms.cauchy_schwarz, u, v) for u, v in combinations(vectors[:6], 2))
        roots = []
        for atom in sorted(_sums(self.context.instances())):
            if len(atom.indices) == 1 and not atom.free:
                (index,), body = opened(atom, ())
                if all(power % 2 == 0 for monomial in body.terms for _, power in monomial):
                    half = single((factor, power // 2) for factor, power in next(iter(body.terms)))
                    roots.append(rename(half, {index: "i"}))
        yield from ((axioms.cauchy_schwarz_for_sums, a, b, "i") for a, b in combinations([ONE, *roots[:3]], 2))

    def summands(self) -> list[Poly]:
        """What is summed in each comparison, with and without its other terms spread over the observations."""
        found = []
        for difference in self.differences:
            if not is_vector(difference) and (summand := _summand(difference)):
                found.append(summand)
                if not free_indices(difference):
                    rest = normal(difference) - summed(summand, "i")
                    found.append(summand * N + rest if rest else summand)
        return _unique(found)

    def termwise(self) -> list[Poly]:
        """The terms of each sum, their differences, and the terms that the hypotheses speak of."""
        sums = (node for node in self.nodes if isinstance(node, t.Sum) and not is_vector(node))
        bodies = list(dict.fromkeys(_summand(node) for node in sums))
        if not _sums(self.context.instances()):
            return []
        return [*bodies, *self.row_terms(), *(a - b for a, b in combinations(bodies[:5], 2))]

    def row_terms(self) -> list[Poly]:
        rows = (tree for tree in self.differences if not is_vector(tree) and len(free_indices(tree)) == 1)
        return _unique(_in_i(normal(tree)) for tree in rows)

    def products(self) -> Iterator[Poly]:
        """Products of two things whose sign may be known, and the terms of the sums that have turned up."""
        atoms = sorted(_sums(self.context.instances()))
        for atom in atoms:
            if len(atom.indices) == 1:
                (index,), body = opened(atom, ())
                yield rename(body, {index: "i"})
        factors = _unique([*self.row_terms()[:12], *self.termwise()[:3]]) if atoms else []
        yield from (a * b for a, b in combinations_with_replacement(factors, 2))
        labels = normal(t.Item(t.LABELS, t.INDEX))
        yield from (factor * labels for factor in factors if "y" in factor.names)

    def add_sums(self, terms: Iterable[Poly]) -> bool:
        """Sums each term whose sign is the same for all observations."""
        added, known = False, _sums(self.context.instances())
        for term in _unique(terms):
            whole = summed(term, "i")
            if term in self.tried or not (whole.free or _sums([whole]) & known):
                continue
            self.tried.add(term)
            for signed in (term, -term):
                if self.context.sum_rule(signed, ">=", LIGHT):
                    added, known = True, known | _sums([whole])
                    if self.context.sum_rule(signed, ">", LIGHT):
                        break
        return added

    def name_least_terms(self, terms: list[Poly]) -> bool:
        fixed = sorted({index for fact in self.context.instances() for index in fact.free if is_fixed(index)})
        for term in terms:
            term = rename(term, dict(zip(sorted(term.free - {"i"}), fixed, strict=False)))
            if all(map(is_fixed, term.free - {"i"})):
                self.context.name_least_term(term)
                self.context.name_least_term(-term)
        return bool(terms)
