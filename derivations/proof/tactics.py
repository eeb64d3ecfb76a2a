"""The order in which axioms and rules are tried. A poor choice can miss a proof, but never make one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, islice, product

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import conjuncts, free_indices, is_vector, subtrees
from derivations.proof import candidates as find
from derivations.proof.candidates import in_i, opened_sums, transcendental_instances, unique
from derivations.proof.core import axioms
from derivations.proof.core.algebra import ONE, N, dot, rename, summed, vector_parts
from derivations.proof.core.context import Context, generalised, is_fixed, sums_in
from derivations.proof.core.normal import formula, normal
from derivations.proof.core.polynomial import Atom, Poly, TooLarge, open_atoms, single
from derivations.proof.core.solver import Budget

LINEAR, LIGHT, MEDIUM, HEAVY = 0, 30_000, 200_000, 2_000_000
_RATES = [Fraction(rate) for rate in (1, -1, 0.5, -0.5, 2, -2)]


def proves(hypotheses: tuple[Tree, ...], conclusion: Tree, budget: Budget, thorough: bool) -> bool:
    """Tries the cheap rules first, and the rest if `thorough`."""
    if isinstance(conclusion, t.And):
        return all(proves(hypotheses, part, budget, thorough) for part in conclusion.args)
    if (repeated := find.repeated_in_choices(conclusion, hypotheses)) is not None:
        *general, goal = generalised([*hypotheses, conclusion], repeated)
        if any(islice(_Search(tuple(general), goal, budget).attempts(thorough), 6)):
            return True
    return any(_Search(hypotheses, conclusion, budget).attempts(thorough))


def _differences(nodes: Iterable[Tree]) -> list[Tree]:
    return [find.difference(node) for node in nodes if isinstance(node, t.Compare)]


def _summands(nodes: Iterable[Tree]) -> list[Poly]:
    return unique(term for tree in _differences(nodes) if not is_vector(tree) for term in find.summands(tree))


def _termwise(nodes: Iterable[Tree]) -> list[Poly]:
    """The terms of each sum, and their differences."""
    bodies = list(dict.fromkeys(find.summand(n) for n in nodes if isinstance(n, t.Sum) and not is_vector(n)))
    return [*bodies, *(a - b for a, b in combinations(bodies[:5], 2))]


def _signs(pairs: Iterable[tuple[Poly, Poly]]) -> list[tuple]:
    return [(axioms.product_sign, *pair) for pair in islice(pairs, 80)]


class _Search:
    """Each stage adds facts, and yields whether they have become contradictory."""

    def __init__(self, hypotheses: tuple[Tree, ...], conclusion: Tree, budget: Budget) -> None:
        self.context = Context(
            (formula(part) for tree in hypotheses for part in conjuncts(tree)), formula(conclusion), budget
        )
        self.goal = list(dict.fromkeys(subtrees(conclusion)))
        self.nodes = list(dict.fromkeys([*self.goal, *(node for tree in hypotheses for node in subtrees(tree))]))
        self.tried: set[tuple[Poly, bool, int]] = set()
        self.factors: dict[Poly, tuple[Poly, Poly]] = {}

    def attempts(self, thorough: bool) -> Iterator[bool]:
        context = self.context
        self.name_smallest()
        has_sums = bool(sums_in(context.instances()))
        if has_sums:
            yield context.is_contradictory(LINEAR)
        vectors, bases = self.add_vector_facts()
        self.use(transcendental_instances(context.instances(), thorough=False))
        self.use(_signs(find.factorings(self.goal)))
        for difference in _differences(self.goal):
            self.use([] if is_vector(difference) else _signs(find.cancellations(normal(difference))))
        yield context.is_contradictory(LINEAR if has_sums else MEDIUM)
        yield from self.add_cancelled_sums()
        yield from self.add_sums(_termwise(self.goal[::-1]), most=LINEAR)
        if has_sums:
            yield from self.aside(_signs(find.factorings(self.goal, every=True)), LINEAR)
            yield context.is_contradictory(LIGHT)
        own, bodies, summands = _summands(self.goal), _termwise(self.goal), _summands(self.nodes)
        yield from self.add_sums(
            [*bodies, *own] if len(bodies) == 1 else [*own, *bodies], most=HEAVY if thorough else MEDIUM
        )
        yield from self.aside(self.norm_instances(), LIGHT)
        yield from self.add_sums([*summands, *_termwise(self.nodes), *self.row_terms()])
        yield from self.add_sums(self.nearest([*self.products(), *self.vector_terms(bases)], 0))
        if not thorough:
            return
        yield context.is_contradictory(MEDIUM)
        # Each of these can make the problem much harder for z3, so they are tried apart before they are tried together.
        inner_products = list(self.inner_product_instances(vectors, bases))
        transcendental = list(transcendental_instances(context.instances(), thorough=True))
        yield from self.aside(transcendental, MEDIUM)
        yield from self.add_sums(self.nearest(self.products(), 1))
        yield from self.aside(inner_products, MEDIUM)
        least = [in_i(normal(node.body)) for node in self.nodes if isinstance(node, t.Smallest)]
        extremes = unique([*summands, *least])
        for group in filter(None, (extremes[:1], extremes[1:4])):
            yield self.with_least_terms(group).is_contradictory(MEDIUM)
        yield from self.add_sums([*own, *self.nearest(self.mixtures(own, summands), 1)], local=False)
        yield from self.add_sums(self.nearest(self.products(), 3))
        if self.use([*inner_products, *transcendental, *self.norm_instances()]):
            yield from self.add_sums([*own, *self.nearest(self.products(), 0)])
        yield self.with_least_terms(extremes[:1]).is_contradictory(HEAVY)

    def use(self, instances: Iterable[tuple], context: Context | None = None) -> bool:
        used = False
        for axiom, *arguments in instances:
            with suppress(TooLarge):
                (context or self.context).use(axiom, *arguments)
                used = True
        if used and context is None:
            self.tried.clear()
        return used

    def aside(self, instances: Iterable[tuple], effort: int) -> Iterator[bool]:
        if self.use(instances, trial := self.context.copy()):
            yield trial.is_contradictory(effort)

    def name_smallest(self) -> None:
        named: list[Atom] = []
        for _ in range(2):  # once more for a `smallest` inside another
            for atom in list(open_atoms(self.context.instances())):
                if atom.head == "least" and atom not in named and len(named) < 8:
                    named.append(atom)
                    self.context.name_smallest(atom)

    def with_least_terms(self, terms: list[Poly]) -> Context:
        trial = self.context.copy()
        fixed = sorted({index for fact in trial.instances() for index in fact.free})
        for term in terms:
            term = rename(term, dict(zip(sorted(term.free - {"i"}), fixed, strict=False)))
            if all(map(is_fixed, term.free - {"i"})):
                trial.name_least_term(term)
                trial.name_least_term(-term)
        return trial

    def add_vector_facts(self) -> tuple[list[Poly], list[Poly]]:
        equated = [difference for difference in _differences(self.nodes) if is_vector(difference)]
        measured = [*(node.operand for node in self.nodes if isinstance(node, t.Norm)), *equated]
        paired = [argument for node in self.nodes if isinstance(node, t.Dot) for argument in node.args]
        sums = [node for node in self.nodes if isinstance(node, t.Sum)]
        hidden = [
            v for node in sums for v in unique([find.written_gram_vector(node)]) or find.gram_vectors(normal(node))
        ]
        squared = unique([*(in_i(normal(tree)) for tree in measured), *hidden])
        vectors = unique([*squared, *(in_i(normal(tree)) for tree in paired)])
        bases = unique(in_i(Poly.of(base)) for vector in vectors for _, base in vector_parts(vector))
        for vector in unique([*squared, *bases]):
            self.use([(axioms.square, vector), *((axioms.zero_vector, vector, base) for base in bases)])
        return vectors, bases

    def norm_instances(self) -> Iterator[tuple]:
        """Cauchy-Schwarz for the goal's inner products, and between the vectors whose length is taken."""
        lengths = [node.operand for node in self.nodes if isinstance(node, t.Norm)]
        pairs = [(normal(node.left), normal(node.right)) for node in self.goal if isinstance(node, t.Dot) and lengths]
        pairs += combinations(unique(map(normal, lengths))[:4], 2)
        yield from ((axioms.length_bound, *pair) for pair in pairs)
        for vector in (vector for vector in lengths if isinstance(vector, t.Sum)):
            yield axioms.length_of_a_sum, normal(vector.body), vector.index.name

    def inner_product_instances(self, vectors: list[Poly], bases: list[Poly]) -> Iterator[tuple]:
        dots = [(normal(node.left), normal(node.right)) for node in self.nodes if isinstance(node, t.Dot)]
        for u, v in [*dots, *combinations(bases[:5], 2)]:
            yield from ((axioms.cauchy_schwarz, u, v), (axioms.square, u - v), (axioms.square, u + v))
        if len(bases) == 3:
            yield axioms.gram_determinant, *bases
            yield from ((axioms.cauchy_schwarz, u, v) for u, v in combinations(vectors[:6], 2))
        bodies = (opened_sums(Poly.of(atom)) for atom in sorted(sums_in(self.context.instances())))
        squares = [monomial for body in bodies for monomial in body.terms if all(k % 2 == 0 for _, k in monomial)]
        roots = [single((atom, power // 2) for atom, power in monomial) for monomial in squares]
        yield from ((axioms.cauchy_schwarz_for_sums, a, b, "i") for a, b in combinations([ONE, *roots[:3]], 2))

    def row_terms(self) -> list[Poly]:
        rows = (tree for tree in _differences(self.nodes) if not is_vector(tree) and len(free_indices(tree)) == 1)
        above = (t.Add(node.body, t.Neg(node)) for node in self.nodes if isinstance(node, t.Smallest))
        return unique(in_i(normal(tree)) for tree in (*rows, *above))

    def vector_terms(self, bases: list[Poly]) -> Iterator[Poly]:
        """Two sums of vectors are equal if their terms have the same inner product with everything."""
        bodies = [find.summand(node) for node in self.nodes if isinstance(node, t.Sum) and is_vector(node)]
        for a, b in combinations(bodies[:3], 2):
            yield from (dot(a - b, base) for base in bases if not base.free)

    def nearest(self, terms: Iterable[Poly], most: int) -> list[Poly]:
        """The terms whose sums bring in the fewest new ones."""
        known = sums_in(self.context.instances())
        novelty = {term: len(sums_in([summed(term, "i")]) - known) for term in unique(terms)}
        return sorted((term for term in novelty if novelty[term] <= most), key=novelty.__getitem__)

    def products(self) -> Iterator[Poly]:
        """The terms of the sums that have turned up, and products of two things whose sign may be known."""
        atoms = sorted(sums_in(self.context.instances()))
        yield from (opened_sums(Poly.of(atom)) for atom in atoms)
        factors = unique([*self.row_terms()[:14], *_termwise(self.nodes)[:3]]) if atoms else []
        for pair in combinations_with_replacement([factor for factor in factors if len(factor.terms) < 12], 2):
            for whole in unique([pair[0] * pair[1]]):
                self.factors[whole] = pair
                yield whole
        labels = normal(t.Item(t.LABELS, t.INDEX))
        yield from (factor * labels for factor in factors if "y" in factor.names)

    def mixtures(self, own: list[Poly], summands: list[Poly]) -> Iterator[Poly]:
        """The goal's summand plus a multiple of a hypothesis's, which may carry the goal's other terms."""
        others = [term for term in summands if term not in own][:6]
        for difference in (tree for tree in _differences(self.goal)[:2] if not is_vector(tree)):
            inner = find.summand(difference)
            rest = normal(difference) - summed(inner, "i")
            rates = [rest] if rest and not rest.free else []
            for other, rate in product(others, [*rates, *map(Poly.of, _RATES), N, -N] if inner else []):
                yield inner + rate * other

    def add_cancelled_sums(self) -> Iterator[bool]:
        """Equates each sum that has both t and 1/t in it with the sum that has neither."""
        added = False
        for atom in sorted(sums_in(self.context.instances())):
            for rest, excess in islice(find.cancellations(opened_sums(Poly.of(atom))), 6):
                added |= self.context.sum_rule(rest * excess, "==", LIGHT, _signs([(rest, excess)]))
        if added:
            yield self.context.is_contradictory(LIGHT)

    def add_sums(self, terms: Iterable[Poly], local: bool = True, most: int = LIGHT) -> Iterator[bool]:
        """Sums each term whose sign is the same for all observations, if that bears on a sum that is known."""
        known = sums_in(self.context.instances())
        for term in unique(terms):
            whole = summed(term, "i")
            if (term, local, most) in self.tried or not (sums_in([whole]) & known or (whole.free and known)):
                continue
            self.tried.add((term, local, most))
            aids = _signs([*find.cancellations(term), *([self.factors[term]] if term in self.factors else [])])
            aids += transcendental_instances([term], thorough=False)
            if self.add_sum(term, aids, local, most):
                known |= sums_in([whole])
                yield self.context.is_contradictory(min(most, LIGHT))

    def add_sum(self, term: Poly, aids: list[tuple], local: bool, most: int) -> bool:
        """Finding that a sign does not hold is the slow part, so a long term gets linear reasoning first."""
        rule, light = self.context.sum_rule, min(most, LIGHT)
        is_long = len(term.terms) > 8
        for effort in dict.fromkeys([LINEAR, light] if is_long else [light]):
            added = False
            for signed in (term, -term):
                holds = rule(signed, ">=", effort, aids, local)
                if holds or (effort and most > LIGHT and self.context.gave_up and rule(signed, ">=", most, aids)):
                    added = True
                    if rule(signed, ">", LINEAR if is_long else effort, aids, local):
                        break
            if added:
                return True
        return False
