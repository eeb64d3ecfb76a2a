"""Choosing which axioms and rules to try. A poor choice can miss a proof, but never make one."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, islice, permutations

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, index_names, is_vector, reindex, spellings, subtrees
from derivations.proof.core import axioms
from derivations.proof.core.algebra import ONE, N, inverse, opened, rename, summed, vector_parts
from derivations.proof.core.context import Context, generalised, is_fixed, sums_in
from derivations.proof.core.normal import formula, normal
from derivations.proof.core.polynomial import Atom, Poly, TooLarge, open_atoms, single, total
from derivations.proof.core.solver import Budget

LIGHT, MEDIUM, HEAVY = 30_000, 200_000, 2_000_000
_MARK = Symbol("$sum")


def proves(hypotheses: tuple[Tree, ...], conclusion: Tree, budget: Budget, thorough: bool) -> bool:
    """Tries the cheap rules first, and the rest if `thorough`."""
    if isinstance(conclusion, t.And):
        return all(proves(hypotheses, part, budget, thorough) for part in conclusion.args)
    if (repeated := _repeated_in_choices(conclusion)) is not None:
        *general, goal = generalised([*hypotheses, conclusion], repeated)
        if any(islice(_Search(tuple(general), goal, budget).attempts(thorough), 6)):
            return True
    return any(_Search(hypotheses, conclusion, budget).attempts(thorough))


def _repeated_in_choices(conclusion: Tree) -> Tree | None:
    """The largest term, such as a margin, that a max or an `if` keeps coming back to. Its insides seldom matter."""
    choices = (node for node in subtrees(conclusion) if isinstance(node, t.Max | t.Min | t.Abs | t.Cases))
    inside = {part for choice in choices for part in subtrees(choice)}
    counts = Counter(node for node in subtrees(conclusion) if isinstance(node, t.Mul | t.Add) and node in inside)
    plain = t.Add | t.Neg | t.Mul | t.Dot | t.Item | Symbol
    candidates = [
        node
        for node, count in counts.items()
        if count > 1 and free_indices(node) == ("i",) and not is_vector(node)
        if all(isinstance(part, plain) for part in subtrees(node)) and node.has(t.Dot)
    ]
    return max(candidates, key=lambda node: len(list(subtrees(node))), default=None)


def _unique(polys: Iterable[Poly]) -> list[Poly]:
    """Without zero, repeats, and multiples of each other."""
    return list(dict.fromkeys(poly.scaled(1 / next(iter(poly.terms.values()))) for poly in polys if poly))


def _in_i(poly: Poly) -> Poly:
    return rename(poly, dict(zip(sorted(poly.free), index_names(()), strict=False)))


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
            is_identity = head == "exp" and exponents[0] == exponents[1]
            if set(left).isdisjoint(right) and (is_identity or (thorough and len(points) <= 5)):
                yield axioms.exp_product, left, right
    if thorough:
        for log in (atom for atom in atoms if atom.head == "log"):
            for exp in (atom for atom in atoms if atom.head == "exp"):
                yield from ((axioms.exp_product, (log, exp), (other,)) for other in atoms if other not in (log, exp))


def _opened_sums(poly: Poly) -> Poly:
    """Like `_summand`, from the normal form, where terms that cancel are gone."""
    parts = []
    for monomial, coefficient in poly.terms.items():
        sums = [(atom, power) for atom, power in monomial if atom.head == "sum"]
        if len(sums) == 1 and sums[0][1] == 1 and len(sums[0][0].indices) == 1 and not poly.free:
            (index,), body = opened(sums[0][0], ())
            parts.append(single(set(monomial) - set(sums), coefficient) * rename(body, {index: "i"}))
    return total(parts)


def _factorings(nodes: Iterable[Tree]) -> Iterator[tuple[Poly, Poly]]:
    """The products as they were written, which multiplying out hides."""
    for node in nodes:
        if isinstance(node, t.Pow) and node.exponent == 2 and not isinstance(node.base, t.Norm):
            factors = [normal(node.base)] * 2
        elif isinstance(node, t.Mul | t.Div) and not is_vector(node):
            factors = [normal(part) for part in node.args]
            factors = factors if isinstance(node, t.Mul) else [factors[0], inverse(factors[1])]
        else:
            continue
        so_far = ONE
        for factor in reversed(factors):
            if so_far.constant is None and factor.constant is None and len(so_far.terms) + len(factor.terms) > 2:
                yield factor, so_far
            so_far = so_far * factor


def _cancellations(poly: Poly) -> Iterator[tuple[Poly, Poly]]:
    """Each monomial with both t and 1/t in it, as a multiple of t/t - 1."""
    for monomial in poly.terms:
        powers = dict(monomial)
        for atom, _ in monomial:
            if atom.head == "inverse" and len(atom.args[0].terms) == 1:
                base = atom.args[0].atoms[0]
                while powers.get(base) and powers[atom]:
                    powers[base], powers[atom] = powers[base] - 1, powers[atom] - 1
                    yield single(pair for pair in powers.items() if pair[1]), Poly.of(base) * Poly.of(atom) - ONE


class _Search:
    def __init__(self, hypotheses: tuple[Tree, ...], conclusion: Tree, budget: Budget) -> None:
        self.context = Context(map(formula, hypotheses), formula(conclusion), budget)
        self.goal = list(dict.fromkeys(subtrees(conclusion)))
        self.nodes = list(dict.fromkeys([*self.goal, *(node for tree in hypotheses for node in subtrees(tree))]))
        self.differences = [_difference(node) for node in self.nodes if isinstance(node, t.Compare)]
        self.tried: set[Poly] = set()
        self.factors: dict[Poly, tuple[Poly, Poly]] = {}

    def attempts(self, thorough: bool) -> Iterator[bool]:
        """Adds facts in rounds of growing cost, and says after each whether they are contradictory."""
        context = self.context
        self.name_smallest()
        if sums_in(context.instances()):
            yield context.is_contradictory(LIGHT)
        vectors, bases = self.add_vector_facts()
        self.use(transcendental_instances(context.instances(), thorough=False))
        goals = [normal(_difference(node)) for node in self.goal if isinstance(node, t.Compare)]
        pairs = [
            *_factorings(self.goal),
            *(pair for goal in goals if not goal.is_vector for pair in _cancellations(goal)),
        ]
        self.use((axioms.product_sign, *pair) for pair in pairs[:40])
        yield context.is_contradictory(LIGHT)
        summands, bodies = self.summands(), self.termwise(self.goal)
        yield from self.add_cancelled_sums()
        yield from self.add_sums([*bodies, *summands[:3]] if len(bodies) == 1 else [*summands[:3], *bodies])
        if instances := list(self.norm_instances()):
            self.context = context.copy()
            self.use(instances)
            yield self.context.is_contradictory(LIGHT)
            self.context = context
        yield from self.add_sums([*summands, *self.termwise(self.nodes), *self.row_terms()])
        if not thorough:
            return
        yield context.is_contradictory(MEDIUM)
        yield from self.add_sums(self.products())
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
        for extra in extras[:2]:
            extra()
        self.tried.clear()
        yield from self.add_sums(summands)
        extras[2]()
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

    def norm_instances(self) -> Iterator[tuple]:
        """Cauchy-Schwarz for the goal's inner products, and between the vectors whose length it takes."""
        lengths = [normal(node.operand) for node in self.nodes if isinstance(node, t.Norm)]
        pairs = [(normal(node.left), normal(node.right)) for node in self.goal if isinstance(node, t.Dot)]
        if lengths:
            yield from ((axioms.length_bound, *pair) for pair in [*pairs, *combinations(_unique(lengths)[:4], 2)])

    def inner_product_instances(self, vectors: list[Poly], bases: list[Poly]) -> Iterator[tuple]:
        dots = (node for node in self.nodes if isinstance(node, t.Dot))
        pairs = [(normal(node.left), normal(node.right)) for node in dots] + list(combinations(bases[:5], 2))
        for u, v in pairs:
            yield from ((axioms.cauchy_schwarz, u, v), (axioms.square, u - v), (axioms.square, u + v))
        if len(bases) == 3:
            yield axioms.gram_determinant, *bases
            yield from ((axioms.cauchy_schwarz, u, v) for u, v in combinations(vectors[:6], 2))
        roots = []
        for atom in sorted(sums_in(self.context.instances())):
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
                found += [_opened_sums(normal(difference)), summand]
                if not free_indices(difference):
                    rest = normal(difference) - summed(summand, "i")
                    found.append(summand * N + rest if rest else summand)
        return _unique(found)

    def termwise(self, nodes: list[Tree]) -> list[Poly]:
        """The terms of each sum, and their differences."""
        sums = (node for node in nodes if isinstance(node, t.Sum) and not is_vector(node))
        bodies = list(dict.fromkeys(_summand(node) for node in sums))
        return [*bodies, *(a - b for a, b in combinations(bodies[:5], 2))]

    def row_terms(self) -> list[Poly]:
        rows = (tree for tree in self.differences if not is_vector(tree) and len(free_indices(tree)) == 1)
        return _unique(_in_i(normal(tree)) for tree in rows)

    def products(self) -> Iterator[Poly]:
        """The terms of the sums that have turned up, and products of two things whose sign may be known."""
        atoms = sorted(sums_in(self.context.instances()))
        yield from (_opened_sums(Poly.of(atom)) for atom in atoms)
        factors = _unique([*self.row_terms()[:14], *self.termwise(self.nodes)[:3]]) if atoms else []
        for pair in combinations_with_replacement(factors, 2):
            for whole in _unique([pair[0] * pair[1]]):
                self.factors[whole] = pair
                yield whole
        labels = normal(t.Item(t.LABELS, t.INDEX))
        yield from (factor * labels for factor in factors if "y" in factor.names)

    def add_cancelled_sums(self) -> Iterator[bool]:
        """Equates each sum that has both t and 1/t in it with the sum that has neither."""
        added = False
        for atom in sorted(sums_in(self.context.instances())):
            if factors := list(_cancellations(_opened_sums(Poly.of(atom)))):
                added |= self.context.sum_rule(total(a * b for a, b in factors), "==", LIGHT, factors)
        if added:
            yield self.context.is_contradictory(LIGHT)

    def add_sums(self, terms: Iterable[Poly]) -> Iterator[bool]:
        """Sums each term whose sign is the same for all observations, starting with those nearest to what is known."""
        known = sums_in(self.context.instances())
        for term in _unique(terms):
            whole = summed(term, "i")
            if term in self.tried or not (sums_in([whole]) & known or (whole.free and known)):
                continue
            self.tried.add(term)
            factors = [*_cancellations(term), *([self.factors[term]] if term in self.factors else [])]
            added = False
            for signed in (term, -term):
                if self.context.sum_rule(signed, ">=", LIGHT, factors):
                    added = True
                    if self.context.sum_rule(signed, ">", LIGHT, factors):
                        break
            if added:
                known |= sums_in([whole])
                yield self.context.is_contradictory(LIGHT)

    def name_least_terms(self, terms: list[Poly]) -> bool:
        fixed = sorted({index for fact in self.context.instances() for index in fact.free if is_fixed(index)})
        for term in terms:
            term = rename(term, dict(zip(sorted(term.free - {"i"}), fixed, strict=False)))
            if all(map(is_fixed, term.free - {"i"})):
                self.context.name_least_term(term)
                self.context.name_least_term(-term)
        return bool(terms)
