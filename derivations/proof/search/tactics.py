"""The order in which axioms and rules are tried. A poor choice can miss a proof, but never make one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from fractions import Fraction
from functools import cached_property
from itertools import combinations, combinations_with_replacement, islice, product

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import conjuncts, free_indices, index_symbols, is_vector, length_of, shapes, subtrees
from derivations.proof.core import axioms
from derivations.proof.core.algebra import N, dot, indicator, rename, settled, summed
from derivations.proof.core.context import Context, is_fixed
from derivations.proof.core.logic import TRUE, compare, same
from derivations.proof.core.normal import formula, normal
from derivations.proof.core.polynomial import Atom, Poly, TooLarge, kronecker, open_atoms, size_of
from derivations.proof.core.sequent import Sequent, with_indicators
from derivations.proof.core.solver import Budget
from derivations.proof.search import candidates as find
from derivations.proof.search import classical
from derivations.proof.search.equations import rewritten
from derivations.proof.search.outline import follow_outline
from derivations.proof.search.pairing import pair_cones
from derivations.proof.search.summands import (
    bodies,
    body_of,
    equation_weights,
    in_slots,
    opened_sums,
    slot,
    slots,
    summands,
    sums_in,
    unique,
    weights,
    whole,
    written_summands,
)
from derivations.proof.search.transcendental import transcendental_instances
from derivations.proof.search.vectors import Vectors

LINEAR, LIGHT, MEDIUM, HEAVY = 0, 30_000, 200_000, 2_000_000
_RATES = [Fraction(rate) for rate in (1, -1, 0.5, -0.5, 2, -2)]
_MANY_HYPOTHESES, _FIRST_TRIES, _SECOND_TRIES = 12, 6, 40


def search(sequent: Sequent, budget: Budget, thorough: bool) -> None:
    """Tries the cheap rules first, and the rest if `thorough`."""
    if formula(sequent.conclusion) == TRUE:
        sequent.keeping(lambda _: False).denied(budget).is_contradictory(LINEAR)
        return
    with suppress(TooLarge):
        if not thorough and (pair_cones(sequent, budget) or follow_outline(sequent, budget)):
            return
    for restated, tries in _restatements(sequent.with_inner_products(), thorough):
        with suppress(TooLarge) if tries else nullcontext():
            if any(islice(_Search(restated, budget).attempts(thorough and not tries), tries)):
                return


def _restatements(sequent: Sequent, thorough: bool) -> Iterator[tuple[Sequent, int | None]]:
    """Each with how many tries it deserves."""
    with suppress(TooLarge):
        if (simpler := rewritten(sequent)) and (thorough or formula(simpler.conclusion) == TRUE):
            yield simpler.with_indicators(), _SECOND_TRIES
    if len(sequent.hypotheses) > _MANY_HYPOTHESES:
        own = shapes(sequent.conclusion).keys()
        relevant = sequent.keeping(lambda tree: shapes(tree).keys() <= own or not index_symbols(tree))
        if relevant.hypotheses != sequent.hypotheses:
            yield relevant.with_indicators(), _FIRST_TRIES
        # That one optimum is no worse than another often says all that is needed.
        bounds = sequent.keeping(
            lambda tree: isinstance(tree, t.Compare) and tree.op != "==" and not free_indices(tree)
        )
        if any(tree.has(t.Sum) and own <= shapes(tree).keys() for tree in bounds.hypotheses):
            yield bounds.with_indicators(), _FIRST_TRIES
    if (repeated := find.repeated_in_choices(sequent.conclusion, sequent.hypotheses)) is not None:
        yield sequent.generalised(repeated).with_indicators(), _FIRST_TRIES
    yield sequent.with_indicators(), None


def _signs(pairs: Iterable[tuple[Poly, Poly]]) -> list[tuple]:
    return [(axioms.product_sign, *pair) for pair in islice(pairs, 80)]


def _use(context: Context, instances: Iterable[tuple]) -> bool:
    used = False
    for axiom, *arguments in instances:
        with suppress(TooLarge):
            context.use(axiom, *arguments)
            used = True
    return used


def _name_smallest(context: Context, named: Iterable[Atom] = ()) -> list[Atom]:
    named, new = set(named), list[Atom]()
    for _ in range(2 if any("least:" in fact.key for fact in context.facts) else 0):  # twice, for one inside another
        for atom in list(open_atoms(context.instances())):
            if atom.head == "least" and atom not in named and len(new) < 8:
                named.add(atom)
                new.append(atom)
                context.name_smallest(atom)
                _name_by_counting(context, atom)
    return new


def _name_by_counting(context: Context, least: Atom) -> None:
    """That an index passes a filter such as k != c[i], or fails a test such as k == c[i], follows from how many do."""
    (index,), (body, *only) = least.indices, least.args
    truth = -indicator(*only) if only else body
    if truth.atoms and all(map(kronecker, truth.atoms)) and not sums_in([summed(truth, index)]):
        context.name_least_term(truth, index)


class _Search:
    """Each stage adds facts, and yields whether they have become contradictory."""

    def __init__(self, sequent: Sequent, budget: Budget) -> None:
        self.hypotheses, self.conclusion = sequent.hypotheses, sequent.conclusion
        self.context = sequent.denied(budget)
        self.goal = list(dict.fromkeys(subtrees(self.conclusion)))
        self.nodes = list(dict.fromkeys([*self.goal, *(node for tree in self.hypotheses for node in subtrees(tree))]))
        self.tried: set[tuple[Poly, bool, int]] = set()
        self.factors: dict[Poly, tuple[Poly, Poly]] = {}
        self.named: list[Atom] = []

    def attempts(self, thorough: bool) -> Iterator[bool]:
        context = self.context
        self.named = _name_smallest(context)
        has_sums = bool(self.known_sums())
        if has_sums:
            yield context.is_contradictory(LINEAR)
        vectors = Vectors(self.goal, self.nodes, self.known_sums())
        self.use(vectors.basic_instances())
        self.use(transcendental_instances(context.instances(), thorough=False))
        self.use(_signs(find.factorings(self.goal)))
        for difference in find.differences(self.goal):
            self.use([] if is_vector(difference) else _signs(find.clearings(normal(difference))))
        yield context.is_contradictory(LINEAR if has_sums else MEDIUM)
        yield from self.add_cancelled_sums()
        yield from self.add_sums(self.squared_gaps())
        yield from self.add_sums(self.termwise(self.goal[::-1]), most=LINEAR)
        if has_sums:
            yield from self.aside(_signs(find.factorings(self.goal, every=True)), LINEAR)
            yield context.is_contradictory(LIGHT)
        self.use(vectors.triangle_instances())
        yield from self.add_simpler_sums()
        own, terms, every = self.summands(self.goal), self.termwise(self.goal), self.summands(self.nodes)
        yield from self.add_sums([*terms, *own] if len(terms) == 1 else [*own, *terms], HEAVY if thorough else MEDIUM)
        yield from self.aside(vectors.norm_instances(), LIGHT)
        yield from self.add_equations(0)
        yield from self.add_sums([*every, *self.termwise(self.nodes), *self.rows])
        yield from self.add_sums(self.nearest([*self.products(), *self.weighted(), *vectors.termwise()], 0))
        if thorough:
            yield from self.further_attempts(vectors, own, every)

    def further_attempts(self, vectors: Vectors, own: list[Poly], every: list[Poly]) -> Iterator[bool]:
        context = self.context
        yield context.is_contradictory(MEDIUM)
        # Each of these can make the problem much harder for z3, so they are tried apart before they are tried together.
        inner_products = list(vectors.inner_product_instances(self.known_sums()))
        transcendental = list(transcendental_instances(context.instances(), thorough=True))
        yield from self.aside(transcendental, MEDIUM)
        terms, atoms = [*map(body_of, sorted(self.known_sums())[:12])], [*open_atoms(context.instances())]
        yield from self.add_hints(hint for term in terms for hint in classical.tangents(term, atoms))
        yield from self.add_hints(classical.spreads([*terms, *vectors.coordinate_squares()], vectors.summed()))
        yield from self.add_hints(hint for term in terms for hint in classical.laplacian(term))
        yield from self.add_sums(self.nearest(self.products(), 1))
        yield from self.aside(inner_products, MEDIUM)
        yield from self.aside(vectors.norm_instances(), MEDIUM)
        extremes = unique([*every, *(in_slots(atom.args[0], atom.indices) for atom in self.named), *terms[:2]])
        for group in filter(None, (extremes[:1], extremes[1:4])):
            yield self.with_least_terms(group).is_contradictory(MEDIUM)
        yield from self.add_sums([*own, *self.nearest([*self.mixtures(own, every), *self.shares()], 1)], local=False)
        yield from self.add_equations(2)
        yield from self.add_sums(self.nearest([*self.products(), *self.weighted()], 3))
        if self.use([*inner_products, *transcendental, *vectors.norm_instances()]):
            yield from self.add_sums([*own, *self.nearest(self.products(), 0)])
        last = self.with_least_terms(extremes[:1])
        yield last.is_contradictory(HEAVY)
        # With one row, or with two indices that turn out the same, terms are equal that do not look it.
        sizes = {t.size_of(index) for index in index_symbols(*self.hypotheses, self.conclusion)}
        if _use(last, ((axioms.meaning, same(slot(size), slot(size, [slot(size)]))) for size in sorted(sizes))):
            yield last.is_contradictory(LIGHT)

    def use(self, instances: Iterable[tuple]) -> bool:
        if used := _use(self.context, instances):
            self.tried.clear()
        return used

    def aside(self, instances: Iterable[tuple], effort: int) -> Iterator[bool]:
        if _use(trial := self.context.copy(), instances):
            yield trial.is_contradictory(effort)

    def known_sums(self) -> set[Atom]:
        return sums_in(self.context.instances())

    def with_least_terms(self, terms: list[Poly]) -> Context:
        trial = self.context.copy()
        fixed = {size_of(index): index for fact in trial.instances()[::-1] for index in sorted(fact.free)[::-1]}
        for term in (term for term in terms if len(slots(term)) == 1):
            (index,) = slots(term)
            term = rename(term, {other: fixed.get(size_of(other), other) for other in term.free - {index}})
            if all(map(is_fixed, term.free - {index})):
                trial.name_least_term(term, index)
                trial.name_least_term(-term, index)
        _use(trial, transcendental_instances(trial.instances(), thorough=True))
        return trial

    @cached_property
    def lengths(self) -> set[str]:
        """Those of the vectors whose coordinates are spoken of."""
        return {t.size_of(node.index) for node in self.nodes if isinstance(node, t.Coordinate)}

    def summands(self, nodes: list[Tree]) -> list[Poly]:
        gaps = (t.Dot(tree, tree) if length_of(tree) in self.lengths else tree for tree in find.differences(nodes))
        return unique(term for tree in gaps for term in summands(tree, self.lengths))

    def squared_gaps(self) -> Iterator[Poly]:
        """Two families are equal if the squares of their differences add up to nothing."""
        match self.conclusion:
            case t.Compare(t.Item() as left, "==", t.Item() as right):
                gap = normal(left) - normal(right)
                yield in_slots(dot(gap, gap) if gap.is_vector else gap * gap)

    def termwise(self, nodes: list[Tree]) -> list[Poly]:
        """The terms of each sum, and their differences."""
        sums = (node for node in nodes if isinstance(node, t.Sum) and not is_vector(node))
        terms = list(dict.fromkeys(term for node in sums for term in bodies(node)))
        alike = {tuple(over): [term for term in terms if slots(term) == over] for over in map(slots, terms)}
        return [*terms, *(a - b for group in alike.values() for a, b in combinations(group[:5], 2))]

    @cached_property
    def rows(self) -> list[Poly]:
        """What is compared at every index, under its guard if it has one, and each term's distance from the least."""
        found = [normal(tree) for tree in find.differences(self.nodes) if not is_vector(tree) and free_indices(tree)]
        for tree in (tree for tree in self.hypotheses if isinstance(tree, t.Or) and free_indices(tree)):
            guard = normal(with_indicators(t.Cases(t.Or(*tree.args[:-1]), t.ZERO, t.ONE)))
            found += [guard * normal(gap) for gap in find.differences(conjuncts(tree.args[-1])) if not is_vector(gap)]
        for atom in self.named:
            passes = indicator(atom.args[1] if atom.args[1:] else TRUE)
            found.append(in_slots(passes * (atom.args[0] - Poly.of(atom)), atom.indices))
        return unique(term if slots(term) else in_slots(term) for term in found)

    def nearest(self, terms: Iterable[Poly], most: int) -> list[Poly]:
        """The terms whose sums bring in the fewest new ones."""
        known = self.known_sums()
        novelty = {}
        for term in unique(terms):
            self.context.budget.check()
            novelty[term] = len(sums_in([whole(term)]) - known)
        return sorted((term for term in novelty if novelty[term] <= most), key=novelty.__getitem__)

    def multiplied(self, first: Poly, second: Poly) -> list[Poly]:
        found = unique([settled(first * second)])
        self.factors.update(dict.fromkeys(found, (first, second)))
        return found

    def products(self) -> Iterator[Poly]:
        """The terms of the sums that have turned up, and products of two things whose sign may be known."""
        atoms = sorted(self.known_sums())
        yield from (term for atom in atoms for term in opened_sums(Poly.of(atom)))
        factors = unique([*self.rows[:14], *self.termwise(self.nodes)[:3]]) if atoms else []
        for pair in combinations_with_replacement([factor for factor in factors if len(factor.terms) < 12], 2):
            yield from self.multiplied(*pair)
        labels = normal(t.Item(t.LABELS, t.INDEX))
        if any(t.LABELS in node.args for node in self.nodes):
            yield from (factor * in_slots(labels) for factor in factors if "y" in factor.names)

    def weighted(self) -> Iterator[Poly]:
        """Each row, times what makes one of its terms that of a sum that has turned up."""
        for atom, row in product(sorted(self.known_sums())[:20], self.rows[:14]):
            for at, weight in weights(body_of(atom), row) if len(row.terms) > 1 else ():
                yield from self.multiplied(weight, rename(row, at))

    def shares(self) -> Iterator[Poly]:
        """No term of a nonnegative sum exceeds it."""
        for term in self.termwise(self.nodes)[:3]:
            yield from self.multiplied(term, whole(term) - term)

    def mixtures(self, own: list[Poly], every: list[Poly]) -> Iterator[Poly]:
        """The goal's summand plus a multiple of a hypothesis's, which may carry the goal's other terms."""
        others = [term for term in every if term not in own][:6]
        for difference in (tree for tree in find.differences(self.goal)[:2] if not is_vector(tree)):
            for inner in written_summands(difference).values():
                rest = normal(difference) - whole(inner)
                rates = [rest] if rest and not rest.free else []
                for other, rate in product(others, [*rates, *map(Poly.of, _RATES), N, -N]):
                    yield from [inner + rate * other] if slots(other) == slots(inner) else []

    def add_equations(self, most: int) -> Iterator[bool]:
        """Puts each equation of the hypotheses into the sums that have one of its terms, if few new sums come of it."""
        known, before = self.known_sums(), len(self.context.facts)
        equations = [fact for fact in map(formula, self.hypotheses) if fact.head == "=="]
        for fact, atom in product(equations, sorted(known)[:30]):
            zero, body = fact.args[0], body_of(atom)
            if zero == Poly.of(zero.atoms[0]) and zero.atoms[0].head == "norm":
                zero = zero.atoms[0].args[0]
            for at, weight in equation_weights(body, zero):
                self.context.budget.check()
                with suppress(TooLarge):
                    term = (dot if weight.is_vector else Poly.__mul__)(weight, rename(zero, at))
                    if len(sums_in([whole(term)]) - known) <= most:
                        self.context.sum_equation(fact, at, weight, slots(term))
        if len(self.context.facts) > before:
            yield self.context.is_contradictory(LIGHT)

    def add_cancelled_sums(self) -> Iterator[bool]:
        """Equates each sum that has both t and 1/t in it with the sum that has neither."""
        added = False
        for atom in sorted(self.known_sums()):
            for rest, excess in islice(find.cancellations(body := body_of(atom)), 6):
                added |= self.sum_rule(rest * excess, "==", slots(body), LIGHT, _signs([(rest, excess)]))[0]
        if added:
            yield self.context.is_contradictory(LIGHT)

    def add_simpler_sums(self) -> Iterator[bool]:
        """Equates sums with simpler ones, as where one option of a max is always taken."""
        added = False
        for atom in sorted(self.known_sums())[:20]:
            for rest, (zero, aids) in islice(classical.vanishing(body := body_of(atom)), 6):
                if self.sum_rule(zero, "==", [], LINEAR if len(zero.free) < 2 else LIGHT, list(aids))[0]:
                    self.context.sum_equation(compare("==", zero), {}, rest, slots(body))
                    added = True
        if added:
            yield self.context.is_contradictory(LINEAR)

    def add_hints(self, hints: Iterable[classical.Hint]) -> Iterator[bool]:
        """Tries each by itself, since their sums are long and would slow all else down."""
        kept = self.context
        for term, aids in islice(hints, 12):
            self.context = kept.copy()
            if self.sum_rule(term, ">=", slots(term), LIGHT, list(aids))[0]:
                yield self.context.is_contradictory(MEDIUM)
                yield from self.add_equations(0)
        self.context = kept

    def add_sums(self, terms: Iterable[Poly], most: int = LIGHT, local: bool = True) -> Iterator[bool]:
        """Sums each term whose sign is the same at all indices, if that bears on a sum that is known."""
        known = self.known_sums()
        for term in filter(slots, unique(terms)):
            total = whole(term)
            if (term, local, most) in self.tried or not (sums_in([total]) & known or (total.free and known)):
                continue
            self.tried.add((term, local, most))
            aids = _signs([*find.cancellations(term), *([self.factors[term]] if term in self.factors else [])])
            aids += transcendental_instances([term], thorough=False)
            if self.add_sum(term, aids, local, most):
                known |= sums_in([total])
                yield self.context.is_contradictory(min(most, LIGHT))

    def add_sum(self, term: Poly, aids: list[tuple], local: bool, most: int) -> bool:
        """Finding that a sign does not hold is the slow part, so a long term gets linear reasoning first."""
        light, is_long, over = min(most, LIGHT), len(term.terms) > 8, slots(term)
        for effort in dict.fromkeys([LINEAR, light] if is_long else [light]):
            added = False
            for signed in (term, -term):
                holds, gave_up = self.sum_rule(signed, ">=", over, effort, aids, local)
                if holds or (effort and most > LIGHT and gave_up and self.sum_rule(signed, ">=", over, most, aids)[0]):
                    added = True
                    if self.sum_rule(signed, ">", over, LINEAR if is_long else effort, aids, local)[0]:
                        break
            if added:
                return True
        return False

    def sum_rule(
        self, term: Poly, relation: str, over: list[str], effort: int, aids: list[tuple], local: bool = True
    ) -> tuple[bool, bool]:
        """Whether the rule applied, and whether z3 gave up. `local` leaves out other sums, which slow z3 down."""
        own, trials = sums_in([term]), []

        def refute(inner: Context) -> None:
            _use(inner, aids)
            trials.append(inner.copy(lambda fact: not local or all(s.free or s in own for s in sums_in([fact]))))
            _name_smallest(trials[0], self.named)
            trials[0].is_contradictory(effort)

        return self.context.sum_rule(term, relation, over, refute), trials[0].gave_up
