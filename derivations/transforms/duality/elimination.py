"""From the Lagrangian to the dual problem, with all that the multipliers determine taken out, and the way back."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, is_vector, reindex, shapes
from derivations.proof.algebra.signs import guarded, is_plainly
from derivations.proof.algebra.summands import Summand, as_summand, expanded, inner, mentions, name_and_indices
from derivations.proof.algebra.tidy import as_product, collected, joined, negated, summed, terms_of, unsigned
from derivations.proof.algebra.writing import added
from derivations.proof.core.normal import normal
from derivations.proof.proposition import is_surely
from derivations.transforms.duality.lagrange import Lagrangian, shared_guards
from derivations.transforms.duality.multipliers import Multiplier
from derivations.transforms.lowering.convexity import quadratic_part
from derivations.transforms.lowering.sides import polynomial_objective


class Row(NamedTuple):
    """`parts op 0`. Its `sources` are numbers times entries of variables: whose derivatives went into it."""

    parts: list[Summand]
    op: str
    sources: list[Summand]

    def at(self, renaming: Mapping[str, Tree]) -> Row:
        return Row([each.at(renaming) for each in self.parts], self.op, [each.at(renaming) for each in self.sources])

    def plus(self, other: Row, number: Fraction) -> Row:
        parts = collected([*self.parts, *(each.scaled(number) for each in other.parts)])
        return Row(parts, self.op, [*self.sources, *(each.scaled(number) for each in other.sources)])

    def bare(self, multiplier: Multiplier) -> tuple[Fraction, dict[str, Tree]] | None:
        """Where this is a number times the multiplier, row for row, plus other things: the number and the indices."""
        first, *others = (each for each in self.parts if each.mentions([multiplier.name]))
        name, indices = name_and_indices(first.factors[0][0])
        free = {name for each in (*self.parts, *self.sources) for name in each.free}
        if (
            others
            or first.over
            or first.factors[1:]
            or name != multiplier.name
            or sorted(map(str, indices)) != sorted(free)
            or len(indices) != len(multiplier.side.indices)
        ):
            return None
        renaming = dict(zip(map(str, multiplier.side.indices), indices, strict=True))
        is_alike = set(first.guards) == {reindex(guard, renaming) for guard in multiplier.guards}
        return (first.coefficient, renaming) if is_alike else None


class Stated(NamedTuple):
    """A row as a comparison of the dual, whose `Side.term` is `factor` times the row."""

    row: Row
    condition: Tree
    factor: Fraction


class Elimination:
    """The dual: the Lagrangian at a point where its gradient is zero, over multipliers of the right sign.

    Attributes:
        recovered: Variables that stationarity gives in terms of the multipliers.
        solutions: The same, as equations.
        dropped: Multipliers that only took up the slack of an equation, which is an inequality without them.
        inequalities: That inequality, for each of them.
        borrowed: What a recovered variable's derivative has beyond its solution: multiples of other variables'
            derivatives, for which those variables' entries stand.
        stated: The dual's linear comparisons, in order.
        offsets: For a slack, a multiple of its derivative that was added to the objective, since terms then cancel.
    """

    def __init__(self, lagrangian: Lagrangian, slacks: Collection[str] = ()) -> None:
        self._lagrangian, self._writer, primal = lagrangian, lagrangian.writer, lagrangian.problem
        self.recovered: dict[str, Tree] = {}
        self.solutions: dict[str, Tree] = {}
        self.borrowed: dict[str, list[Summand]] = {}
        self._squares: list[Tree] = []
        self.offsets: dict[str, int] = {}
        signed = lagrangian.signed_multipliers
        self._rows = {m.name: Row([replace(Summand.of(m.term), guards=m.guards)], ">=", []) for m in signed}
        curved = self._from_cones()
        for name, gradient in lagrangian.gradients.items():
            if gradient and not (lagrangian.multipliers and self._recover(name)):
                self._rows[name] = Row(gradient, "==", [Summand.of(lagrangian.entries[name])])
        objective = self._value(slacks if lagrangian.pairings else ())
        needed = shapes(objective, *(each.weighted for each in lagrangian.pairings))
        spare = [each for each in reversed(signed) if each.name not in needed]
        keys = {each: name for name in primal.variables if name in self._rows and (each := self._drop(name, spare))}
        self.dropped = {
            m.name: self._writer.term(self._rows[key].parts, free_indices(m.term)) for m, key in keys.items()
        }
        stated = {key: self._state(row) for key, row in self._rows.items() if row.parts}
        self.inequalities = {each.name: stated[key].condition for each, key in keys.items() if key in stated}
        boxes = self._boxed(stated)
        self.stated = [each for group in boxes.values() for each in group]
        constraints = {key: _chained(*(each.condition for each in group)) for key, group in boxes.items()} | curved
        used = shapes(objective, *constraints.values())
        over = [name for name in (*(each.name for each in lagrangian.multipliers), *primal.variables) if name in used]
        if not over:
            raise DerivationError(
                "the problem has neither a constraint nor a quadratic term, so its dual has no variable"
            )
        sense = "maximize" if primal.sense == "minimize" else "minimize"
        self.problem = Problem(**{sense: objective}, over=over, subject_to=constraints, given=primal.given)

    def _from_cones(self) -> dict[str, Tree]:
        """Makes a row of each linear condition on the multipliers of a cone, and returns the others."""
        lagrangian, curved = self._lagrangian, dict[str, Tree]()
        for pairing, condition in lagrangian.cone_conditions():
            names = (
                f"{each.name}{f' {k}' * (k > 1)}" for k in (1, 2, 3) for each in (*pairing.operands, pairing.bound)
            )
            key = next(name for name in names if name not in {*self._rows, *curved})
            if isinstance(condition, t.Compare) and condition.op == ">":
                raise DerivationError(f"the dual of {pairing.function} is derived only where it has a positive cost")
            if isinstance(condition, t.Compare) and condition.op == ">=":
                parts = (
                    Summand(guards=pairing.guards) * each for each in expanded(condition.left, lagrangian.unknowns)
                )
                self._rows[key] = Row(collected(parts), ">=", [])
            else:
                curved[key] = guarded(pairing.guards, condition)
        return curved

    def _recover(self, name: str) -> bool:
        """Solves for a variable whose derivative is a positive pivot times itself, less a pull of the multipliers."""
        lagrangian = self._lagrangian
        entry, primal = lagrangian.entries[name], lagrangian.problem
        guards, gradient = shared_guards(lagrangian.gradients[name])
        own = [each for each in gradient if each.mentions(primal.variables)]
        if not own or any((entry, 1) not in each.factors for each in own):
            return False
        pivots = [each.swapped(entry) for each in own]
        if any(each.mentions(primal.variables) for each in pivots) or not is_surely(
            joined(pivots), ">", primal.given, guards
        ):
            return False
        is_product = len(pivots) == 1 and not pivots[0].over and not pivots[0].guards
        inverse = (pivots[0] if is_product else Summand.of(self._writer.term(pivots))) ** -1
        pull = [-each for each in gradient if each not in own]
        pull = (
            pull
            if guards or lagrangian.pairings
            else [-part for each in pull for part in self._with_totals(name, -each)]
        )
        whole = as_product(pull, lagrangian.unknowns) if pull else Summand()
        indices = name_and_indices(entry)[1]
        value = self._writer.term([inverse * whole] if pull else [], free_indices(entry))
        self.solutions[name] = guarded(guards, t.Compare(entry, "==", value))
        self.recovered[name] = lagrangian.whole(name, summed(value, (), guards) if pull else value)
        if pull:
            half = replace(inverse.scaled(Fraction(1, 2)), guards=guards)
            self._squares.append(self._writer.term([(half * _square(whole)).summed(*indices)]))
        return True

    def _with_totals(self, name: str, summand: Summand) -> list[Summand]:
        """A part of the variable's derivative, with C for Σₖ α[i, k] where another derivative says that they agree."""
        lagrangian = self._lagrangian
        for other, row in lagrangian.gradients.items():
            total, *data = sorted(row or [Summand()], key=lambda each: not each.mentions(lagrangian.unknowns))
            is_plain = not any(each.over or each.guards or each.mentions(lagrangian.unknowns) for each in data)
            if not (is_plain and total.over and total.free and (found := _find_total(total, summand))):
                continue
            rest, renaming = found
            if renaming.keys() == set(free_indices(lagrangian.entries[other])) and not total.mentions(
                lagrangian.variables
            ):
                marked = rest.inside(Summand.of(lagrangian.entries[other]).at(renaming))
                self.borrowed.setdefault(name, []).append(marked)
                return [rest.inside(-each.at(renaming)) for each in data]
        return [summand]

    def _value(self, slacks: Collection[str]) -> Tree:
        """Where the gradient is zero, the Lagrangian is its part without variables, less x'Px/2."""
        lagrangian, primal = self._lagrangian, self._lagrangian.problem
        constant = collected(each for each in lagrangian.summands if not each.mentions(primal.variables))
        for name, number in ((name, number) for name in slacks if name in self._rows for number in (1, -1)):
            indices = name_and_indices(lagrangian.entries[name])[1]
            moved = collected(
                [*constant, *(each.scaled(number).summed(*indices) for each in lagrangian.gradients[name])]
            )
            if len(moved) < len(constant) and not any(each.mentions(primal.variables) for each in moved):
                constant, self.offsets[name] = moved, number
        linear = self._writer.term(each.scaled(lagrangian.sign) for each in constant)
        kept = tuple(name for name in primal.variables if name not in self.recovered)
        own = map(as_summand, terms_of(quadratic_part(polynomial_objective(primal), kept)))
        curved = [*map(lagrangian.signed, self._squares), *(joined([each]) for each in own)]
        conjugates = (
            as_summand(each.everywhere(each.conjugate)) for each in lagrangian.pairings if each.conjugate != 0
        )
        curved.append(lagrangian.signed(self._writer.term(conjugates)))
        terms = [linear, *map(negated, curved)] if lagrangian.sign > 0 else [*map(negated, curved), linear]
        return added(part for term in terms for part in terms_of(term))

    def _drop(self, name: str, spare: list[Multiplier]) -> Multiplier | None:
        """Solves the variable's equation for a spare multiplier, if there is one, and puts that in everywhere."""
        equation = self._rows[name]
        for multiplier in (each for each in spare if any(part.mentions([each.name]) for part in equation.parts)):
            rows = {
                key: row for key, row in self._rows.items() if any(p.mentions([multiplier.name]) for p in row.parts)
            }
            places = {key: place for key, row in rows.items() if (place := row.bare(multiplier))}
            if name not in places or len(places) < len(rows):
                continue
            rate, renaming = places.pop(name)
            solved = equation.at(
                {str(index): own for index, own in zip(renaming.values(), multiplier.side.indices, strict=True)}
            )
            unknown = sum(each.mentions(self._lagrangian.unknowns) for each in solved.parts)
            if unknown > 1 and set(shared_guards(solved.parts)[0]) == set(multiplier.guards):
                for key, (other_rate, indices) in places.items():
                    self._rows[key] = rows[key].plus(solved.at(indices), -other_rate / rate)
                self._rows[name] = self._rows.pop(multiplier.name)
                return multiplier
        return None

    def _state(self, row: Row) -> Stated:
        lagrangian = self._lagrangian
        moving = [each for each in row.parts if each.mentions(lagrangian.unknowns)]
        data = [each for each in row.parts if each not in moving]
        if row.op != "==" and is_plainly(joined(data), ">=", lagrangian.problem.given):
            # Where the guards fail, the row holds by itself.
            guards = Summand(guards=shared_guards(moving)[0])
            row = row._replace(parts=[*moving, *(guards * each for each in data)])
        for each in lagrangian.multipliers:
            if len(moving) == 1 and moving[0].mentions([each.name]) and (place := row.bare(each)):
                row = row.at({str(index): own for index, own in zip(place[1].values(), each.side.indices, strict=True)})
        condition, factor = lagrangian.compared(row.parts, row.op)
        return Stated(row, condition, factor if row.op == "==" else -abs(factor))

    def _boxed(self, stated: dict[str, Stated]) -> dict[str, list[Stated]]:
        """Pairs each lower bound with an upper bound on the same term, as in 0 <= alpha <= C."""
        groups: dict[str, list[Stated]] = {}
        waiting: dict[tuple[object, ...], str] = {}
        for key, each in stated.items():
            guards, comparison = _unguarded(each.condition)
            if comparison.op != "==" and not mentions(comparison.right, self._lagrangian.unknowns):
                subject, is_lower = (guards, normal(comparison.left)), comparison.op == ">="
                if first := waiting.pop((subject, not is_lower), None):
                    groups[first].insert(0 if is_lower else 1, each)
                    continue
                waiting[subject, is_lower] = key
            groups[key] = [each]
        return groups


def _find_total(total: Summand, summand: Summand) -> tuple[Summand, dict[str, Tree]] | None:
    """Where `summand` holds the sum of a family's entries that `total` is: its other parts, and at which indices."""
    (entry, power), *others = total.factors
    if (
        others
        or total.guards
        or power != 1
        or not isinstance(entry, t.Item)
        or len(set(entry.indices)) != len(total.free | total.bound)
    ):
        return None
    for factor, power in summand.factors:
        if power == 1 and isinstance(factor, t.Item) and factor.family == entry.family:
            at = dict(zip(map(str, entry.indices), factor.indices, strict=True))
            own = {at[name] for name in total.bound}
            factors = tuple(pair for pair in summand.factors if pair[0] != factor)
            over = tuple(index for index in summand.over if index not in own)
            rest = Summand(summand.coefficient / total.coefficient, factors, summand.guards, over)
            is_apart = len(set(at.values())) == len(at) and not any(index.args for index in at.values())
            if is_apart and own <= set(summand.over) and rest.free.isdisjoint(map(str, own)):
                return rest, {name: at[name] for name in total.free}
    return None


def _unguarded(condition: Tree) -> tuple[tuple[Tree, ...], Tree]:
    return ((condition.args[0].operand,), condition.args[1]) if isinstance(condition, t.Or) else ((), condition)


def _chained(lower: Tree, upper: Tree | None = None) -> Tree:
    if upper is None:
        return lower
    (guards, low), (_, high) = _unguarded(lower), _unguarded(upper)
    return guarded(guards, t.Chain(t.Compare(low.right, "<=", low.left), t.Compare(low.left, "<=", high.right)))


def _square(pull: Summand) -> Summand:
    """A sum of rows is multiplied out, to leave only inner products of x. Anything else stays a square."""
    if len(pull.over) == 1 and isinstance(pull.vector, t.Item):
        return inner(pull, pull)
    outside = tuple(
        pair for pair in pull.factors if pull.bound.isdisjoint(free_indices(pair[0])) and not is_vector(pair[0])
    )
    rest = replace(pull, coefficient=Fraction(1), factors=tuple(pair for pair in pull.factors if pair not in outside))
    base = unsigned(rest)
    square = Summand() if base == 1 else Summand.of(t.Norm(base) if is_vector(base) else base) ** 2
    return Summand(pull.coefficient, outside) ** 2 * square
