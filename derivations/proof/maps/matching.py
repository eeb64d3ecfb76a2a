"""Changes of variables that make two problems look alike, and what is left over under each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, permutations, product
from typing import NamedTuple

import sympy

from derivations.language import terms as t
from derivations.language.notation.adopting import adopt
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import Shape, fresh_index, shapes, sizes, substitute
from derivations.proof.algebra.samples import constant_gap
from derivations.proof.algebra.tidy import minus
from derivations.proof.maps.arithmetic import products, tidy, written
from derivations.proof.maps.links import Clause, Map, clauses
from derivations.proof.maps.outlines import (
    Form,
    Terms,
    clause_form,
    inner_forms,
    looks_negative,
    parameter,
    quotient,
    terms_of,
    varying,
)
from derivations.proof.maps.pinning import equated
from derivations.proof.maps.scales import scalings

_MOST_PAIRINGS = 150


class Change(NamedTuple):
    """The variable `new` is `scale` times `old`, whose axis k is the new axis `order[k]`.

    `by_row` is a further factor for each row: a power of the label, or of a weight.
    """

    new: Shape
    old: Shape
    order: tuple[int, ...]
    by_row: tuple[sympy.Symbol, int] | None = None
    scale: Tree = t.ONE

    @property
    def is_plain(self) -> bool:
        return self.scale == 1 and not self.by_row and self.order == tuple(sorted(self.order))

    def reversed(self) -> Change:
        order = tuple(map(self.order.index, range(len(self.order))))
        by_row = self.by_row and (self.by_row[0], -self.by_row[1])
        return Change(self.old, self.new, order, by_row, tidy(t.Div(t.ONE, self.scale)))

    def entry(self) -> tuple[Tree, Tree]:
        """The new variable's reference, and its value."""
        indices: list[Tree] = []
        for size in self.new.axes:
            indices.append(fresh_index(size, {self.new.symbol.name, self.old.symbol.name, *map(str, indices)}))
        placed, outer = [indices[axis] for axis in self.order], len(self.new.sizes)
        value = self.old.at(*placed[: len(self.old.sizes)])
        whole_vectors = self.new.length and self.old.length and placed[-1] == indices[-1]
        if self.old.length and not whole_vectors:
            value = t.Coordinate(value, placed[-1])
        if self.by_row:
            family, power = self.by_row
            value = t.Mul(t.Pow(t.Item(family, indices[self.new.axes.index("n")]), sympy.Integer(power)), value)
        value = tidy(t.Mul(self.scale, value))
        if self.new.length and not whole_vectors:
            value = t.VectorOf(value, indices[-1])
        return self.new.at(*indices[:outer]), value


def as_map(changes: Iterable[Change]) -> dict[Tree, Tree]:
    return dict(change.entry() for change in changes if not (change.is_plain and change.new == change.old))


@dataclass(frozen=True, eq=False)
class Match:
    """After `changes`, the second problem is the first with its objective times `factor`, plus `offset`.

    That is so but for the left-over clauses and terms, which are listed for each problem in its own variables.
    """

    first: Problem
    second: Problem
    changes: tuple[Change, ...]
    factor: Tree
    offset: Tree
    odd_clauses: tuple[list[Clause], list[Clause]]
    odd_terms: tuple[list[Tree], list[Tree]]
    odd_insides: int
    reworded: bool  # the objectives look different, but agree on made-up numbers
    relations: tuple[Tree, ...]  # equations between parameters that would remove some of the difference

    @property
    def misfit(self) -> int:
        return sum(map(len, (*self.odd_clauses, *self.odd_terms))) + self.odd_insides

    @property
    def is_promising(self) -> bool:
        """Whether nothing differs but constraints that one problem has in addition."""
        return self.misfit == max(map(len, self.odd_clauses))


def parameter_values(given: Sequence[Tree], preferred: Collection[str] = ()) -> list[Map]:
    """The equations in `given`, solved for one name each, to be put in one after the other."""
    solutions: list[Map] = []
    for clause in clauses(given):
        clause = Clause(clause.guard, _resolved(clause.condition, solutions))
        names = sorted(shapes(clause.condition).keys() - {"x", "y"}, key=lambda name: (name not in preferred, name))
        if values := next(filter(None, (equated(clause, name) for name in names)), None):
            solutions.append(values)
    return solutions


def _resolved(tree: Tree, maps: Iterable[Map]) -> Tree:
    for values in maps:
        tree = substitute(tree, values)
    return tree


class _Outline:
    """A problem's forms, with each of `maps` put in."""

    def __init__(self, problem: Problem, maps: Sequence[Map], variables: Collection[str]) -> None:
        self.problem, self.maps, self.variables = problem, maps, variables
        self.written = objective = _resolved(problem.objective, maps)
        self.terms = terms_of(objective, variables)
        self.objective = varying(self.terms, variables)
        self.constraints: list[tuple[Clause, Form]] = []
        self.insides = list(inner_forms(objective, variables))
        for clause in clauses(problem.constraints.values()):
            seen = next(clauses([_resolved(clause.tree, maps)]))
            self.constraints.append((clause, clause_form(seen, variables)))
            self.insides += inner_forms(seen.condition, variables)

    @property
    def forms(self) -> list[Form]:
        return [form for _, form in self.constraints] + self.insides

    @property
    def cost(self) -> Form:
        sign = 1 if self.problem.sense == "minimize" else -1
        return Form(">=", "", {key: sign * value for key, value in self.objective.items()})

    def pairs(self, other: _Outline) -> list[tuple[Form, Form]]:
        alike = ((own, form) for own in self.forms for form in other.forms if own.skeleton == form.skeleton)
        return [(self.cost, other.cost), *alike]

    def odd_clauses(self, other: _Outline) -> list[Clause]:
        return [clause for clause, own in self.constraints if not any(map(own.is_like, other.forms))]

    def odd_terms(self, keys: Collection[object]) -> list[Tree]:
        """The terms of the objective, as written, that have a part in `keys`."""
        parts = [written([part]) for part in products(self.problem.objective, self.problem.variables)] if keys else []
        return [part for part in parts if terms_of(_resolved(part, self.maps), self.variables).keys() & keys]

    def at_zero(self) -> Tree:
        zeros = {self.problem.reference(name): t.ZERO for name in self.problem.variables}
        return tidy(substitute(self.problem.objective, zeros))


class Matcher:
    """Finds matches between two problems. Variables in `fixed` stay as they are."""

    def __init__(self, first: Problem, second: Problem, given: Sequence[Tree], fixed: Collection[str] = ()) -> None:
        self._first, self._second, self._fixed = first, second, fixed
        self._equations = parameter_values(given, second.shapes.keys() - first.shapes.keys())
        self._sizes = sizes(*first.formulas, *second.formulas, *given)
        # A weight has to be known not to be zero, so `given` speaks of it.
        families = {shape.symbol for shape in shapes(*given).values() if shape.axes == shape.sizes == ("n",)}
        weights = sorted((each for each in families if type(each) is sympy.Symbol and each != t.LABELS), key=str)
        has_labels = any(problem.shapes.get("y") == Shape(t.LABELS, ("n",)) for problem in (first, second))
        self._row_factors = [(t.LABELS, 1)] * has_labels + [*product(weights, (1, -1))]
        self._own = _Outline(first, self._equations, first.variables)

    def matches(self) -> Iterator[Match]:
        """Those that keep the names come first."""
        unknowns = [f"scale {position}" for position in range(len(self._second.variables))]
        for changes in islice(self._pairings(), _MOST_PAIRINGS):
            unscaled = [
                change if change.new.symbol.name in self._fixed else change._replace(scale=sympy.Symbol(unknown))
                for change, unknown in zip(changes, unknowns, strict=True)
            ]
            pairs = self._own.pairs(self._outline(unscaled))
            found = (
                tuple(
                    change if change.scale == 1 else change._replace(scale=self._tree(scale))
                    for change, scale in zip(unscaled, scales, strict=True)
                )
                for scales in scalings(pairs, [*map(parameter, unknowns)])[:3]
            )
            yield from map(self._match, dict.fromkeys(found))

    def _outline(self, changes: Iterable[Change]) -> _Outline:
        return _Outline(self._second, [as_map(changes), *self._equations], self._first.variables)

    def _pairings(self) -> Iterator[tuple[Change, ...]]:
        news = [self._second.shapes[name] for name in self._second.variables]
        olds = [self._first.shapes[name] for name in self._first.variables]
        rows = [k for k, new in enumerate(news) if new.sizes.count("n") == 1 and new.symbol.name not in self._fixed]
        groups = [group for count in (1, 2) for group in combinations(rows, count)]
        for group, by_row in [((), None), *product(groups, self._row_factors)]:
            for changes in islice(self._paired(news, olds), 50):
                yield tuple(change._replace(by_row=by_row if k in group else None) for k, change in enumerate(changes))

    def _paired(self, news: list[Shape], olds: list[Shape]) -> Iterator[tuple[Change, ...]]:
        if not news:
            yield ()
            return
        new, *rest = news
        for old in sorted(olds, key=lambda old: old.symbol.name != new.symbol.name):
            names = {new.symbol.name, old.symbol.name}
            if sorted(old.axes) != sorted(new.axes) or (names & {*self._fixed} and len(names) > 1):
                continue
            for order in permutations(range(len(new.axes))):
                if tuple(new.axes[axis] for axis in order) == old.axes:
                    others = self._paired(rest, [each for each in olds if each != old])
                    yield from ((Change(new, old, order), *tail) for tail in others)

    def _tree(self, number: sympy.Expr) -> Tree:
        plain = number.xreplace({symbol: sympy.Symbol(symbol.name) for symbol in number.free_symbols})
        counts = {sympy.Symbol(size): t.count_of(size) for size in self._sizes if size not in self._first.shapes}
        return tidy(adopt(plain).xreplace(counts))

    def _match(self, changes: tuple[Change, ...]) -> Match:
        own, other = self._own, self._outline(changes)
        factor = _factor(own.cost.terms, other.cost.terms) * (1 if self._first.sense == self._second.sense else -1)
        excess = {
            key: gap
            for key in (*own.terms, *other.terms)
            if (gap := quotient(other.terms.get(key, 0) - factor * own.terms.get(key, 0), sympy.S.One)) != 0
        }
        odd: Collection[object] = varying(excess, own.variables).keys()
        shift = constant_gap(own.written, self._tree(factor), other.written, own.variables) if odd else None
        if shift is not None:
            odd, excess = (), excess if shift else {}
        if odd or excess.keys() <= {()}:
            offset = t.ZERO if odd else self._tree(excess.get((), sympy.S.Zero))
        else:
            offset = tidy(minus(other.at_zero(), t.Mul(self._tree(factor), own.at_zero())))
        insides = ((own.insides, other.insides), (other.insides, own.insides))
        return Match(
            self._first,
            self._second,
            changes,
            self._tree(factor),
            offset,
            (own.odd_clauses(other), other.odd_clauses(own)),
            (own.odd_terms(odd), other.odd_terms(odd)),
            sum(not any(map(form.is_like, those)) for these, those in insides for form in these) if odd else 0,
            shift is not None,
            tuple(self._relations(other)),
        )

    def _relations(self, other: _Outline) -> Iterator[Tree]:
        private = {*map(parameter, self._first.shapes.keys() ^ self._second.shapes.keys())}
        for own, form in self._own.pairs(other):
            unmatched = not any(map(own.is_like, other.forms)) and not any(map(form.is_like, self._own.forms))
            if private and unmatched and own.terms.keys() == form.terms.keys():
                ratios = [quotient(form.terms[key], value) for key, value in own.terms.items()]
                for gap in dict.fromkeys(quotient(ratio, ratios[0]) for ratio in ratios[1:]):
                    if gap.free_symbols & private and not looks_negative(gap):
                        left, right = sorted(gap.as_numer_denom(), key=lambda side: -len(side.free_symbols))
                        yield t.Compare(self._tree(left), "==", self._tree(right))


def _factor(own: Terms, other: Terms) -> sympy.Expr:
    """The positive factor between two costs that suits most of their terms."""
    ratios = [quotient(other[key], value) for key, value in own.items() if key in other]
    ratios = ratios or [quotient(*pair) for pair in product(other.values(), own.values())]
    votes = Counter(ratio for ratio in ratios if not looks_negative(ratio))
    return max(votes, key=lambda ratio: (votes[ratio], -len(ratio.free_symbols), ratio == 1), default=sympy.S.One)
