"""The numeric half: a `BoxForm` with values becomes ramps and intercepts."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from derivations.language import terms as t
from derivations.language.terms import Tree
from svmnum.fitting.recognition.form import FIXED, UNIT, BoxForm, Rule, Terms
from svmnum.fitting.recognition.local import ONE, ZERO, Bounded, Filled, Linear, UnitDual, where
from svmnum.fitting.recognition.posed import Posed, Reached, RowEvaluator, Unrecognised, shrunk
from svmnum.qp.structure import Group
from svmnum.solvers.box.ramps import Ramps
from svmnum.solvers.box.task import TwoLevels

_ALIKE = 1e-12  # the relative difference up to which two coefficients are one
_TWO_SUMS = "its dual has constraints other than bounds and two sums"


class Box:
    """A dual in numbers. Each of its `guesses` takes some of its summed inequalities for tight, and drops the rest."""

    def __init__(self, form: BoxForm, data: RowEvaluator) -> None:
        self._form, self._data, self._kept, self._mix = form, data, None, None
        self._known: dict[Tree, Any] = {}
        self._count = n = data.size("n")
        if form.axes == 2:
            guards = {rule.guard for rule in form.local}
            if len(guards) > 1 or len(form.families) > 1:
                raise Unrecognised("its dual has several multipliers for a pair of rows")
            self._kept = data.all_where(next(iter(guards - {None}), t.Compare(t.ZERO, "==", t.ZERO)), UNIT)
            self._data, self._count = data.at(data.entries(UNIT, self._kept)), len(self._kept)
            if not self._count:
                raise Unrecognised("no pair of rows counts")
            weights = [self._each(self._numbers(terms).get(form.families[0], ZERO)) for terms in form.directions]
            places = np.tile(np.arange(self._count), 2), np.concatenate(np.divmod(self._kept, n))
            self._mix = sparse.csr_array((np.concatenate(weights), places), (self._count, n))
        direction = self._numbers(form.directions[0]) if form.axes == 1 else {form.families[0]: ONE}
        self._stiffness, self._extra = float(self._number(form.stiffness)), (0.0, 0.0)
        if not 0 < self._stiffness < np.inf:
            raise Unrecognised(f"with these values {form.vector} has no cost")
        if form.penalised:
            _, terms, stiffness = form.penalised
            (rate, _), own = self._levels([self._numbers(terms)], direction)[0][0], float(self._number(stiffness))
            if not own * rate**2 > 0 or self._levels([self._numbers(terms)], direction)[1]:
                raise Unrecognised("its dual is not one Gram matrix plus a diagonal")
            self._extra = abs(rate) * (own / self._stiffness) ** 0.5, rate
        linear, self._sums = self._numbers(form.linear), [*map(self._filled, form.summed)]
        self._bounds = [-rule.terms.pop(FIXED) for rule in self._sums]
        squares = {pair: self._number(term) for pair, term in form.diagonal.items()}
        self._unit = UnitDual(form.families, direction, linear, squares, [*map(self._filled, form.local)], self._sums)
        self._bounds = [bound - self._total(rule.terms) for bound, rule in zip(self._bounds, self._sums, strict=True)]
        self._constant = -float(self._number(form.constant) + self._total(linear)) / self._stiffness
        self._live = {family: each for family, each in self._unit.multipliers.items() if each.direction.any()}
        if not self._live:
            raise Unrecognised("its weights do not depend on the multipliers")
        self._signs = data.values["y"] if form.has_labels and form.axes == 1 else ONE
        directions = {family: each.direction for family, each in self._live.items()}
        self._rates, self._sides = self._levels([rule.terms for rule in self._sums], directions)

    def _number(self, term: Tree) -> Any:
        if (value := self._known.get(term)) is None:
            value = self._known[term] = shrunk(self._data.scalar(term).array)[()]
        if not (np.isfinite(value).all() if value.ndim else math.isfinite(value)):
            raise Unrecognised(f"{term} is not finite")
        return value

    def _numbers(self, terms: Terms) -> Linear:
        return {key: self._number(term) for key, term in terms.items()}

    def _filled(self, rule: Rule) -> Filled:
        holds = np.True_ if rule.guard is None else self._number(rule.guard)
        return Filled(self._numbers(rule.terms), rule.is_equality, holds, rule.price)

    def _each(self, numbers: Any) -> np.ndarray:
        return numbers if getattr(numbers, "ndim", 0) else np.full(self._count, numbers)

    def _total(self, form: Linear) -> float:
        fixed = form.get(FIXED, ZERO)
        return float(fixed.sum() if fixed.ndim else fixed * self._count)

    def _levels(self, forms: list[Linear], directions: Linear) -> tuple[list[tuple[float, float]], Linear]:
        """Each form as direction × (u + v × side) with sides of ±1: all u and v, and the sides if any v is not 0."""
        rates: list[tuple[float, float]] = []
        sides: Linear = {}
        for form in forms:
            ratios = {family: shrunk(form.get(family, ZERO) / own) for family, own in directions.items()}
            every = np.concatenate([*ratios.values()], axis=None)  # NaN where a multiplier is idle
            low, high = float(np.fmin.reduce(every)), float(np.fmax.reduce(every))
            middle, half, noise = (low + high) / 2, (high - low) / 2, _ALIKE * max(high, -low)
            if half <= noise < np.inf:
                rates.append((middle, 0.0))
                continue
            sides = sides or {family: where(own < middle, -ONE, ONE) for family, own in ratios.items()}
            for way in (half, -half):
                if not any((abs(own - middle - way * sides[key]) > noise).any() for key, own in ratios.items()):
                    rates.append((middle, way))
                    break
        if len(rates) < len(forms) or not math.isfinite(sum(map(sum, rates))):
            raise Unrecognised(_TWO_SUMS)
        return rates, sides

    def _ramp(self, multiplier: Bounded) -> list[Any]:
        """Knot, bounds and give, for a multiplier that is scaled to add y × a × its row to the vector."""
        direction, linear, square, *ends = multiplier
        rate = shrunk(direction * self._signs)
        scale, ends = where(rate == 0, ONE, rate) * self._stiffness, [end * rate + 0.0 for end in ends]
        knot, give = where(rate == 0, ZERO, -linear / scale), where(rate == 0, ZERO, square / scale / rate)
        return [shrunk(knot), where(rate > 0, *ends), where(rate > 0, *ends[::-1]), give]

    @cached_property
    def _ramps(self) -> tuple[Ramps, np.ndarray]:
        """And their sides. Two become one where they have the same kink, or where each row has only one of them."""
        found: list[list[Any]] = []
        for family, multiplier in self._live.items():
            knot, lower, upper, give = self._ramp(multiplier)
            side, is_off = self._sides.get(family, ONE), (lower == 0) & (upper == 0)
            for other in found:
                alike = (knot == other[0]) & (give == 0) & (other[3] == 0) & (side == other[4])
                if (is_off | alike | (other[1] == 0) & (other[2] == 0)).all():
                    own = knot, lower + other[1], upper + other[2], give, side
                    other[:] = (where(is_off, theirs, mine) for theirs, mine in zip(other, own, strict=True))
                    break
            else:
                found.append([knot, lower, upper, give, side])
        *tables, sides = (
            np.array([*map(self._each, each)] if any(own.ndim for own in each) else [[own] for own in each])
            for each in zip(*found, strict=True)
        )
        return Ramps(*tables), sides

    def guesses(self) -> Iterator[Posed]:
        """The likeliest first."""
        loose = [number for number, rule in enumerate(self._sums) if not rule.is_equality]
        if len(self._sums) > 2:
            raise Unrecognised(_TWO_SUMS)
        for count in range(len(loose) + 1):
            for dropped in combinations(loose, count):
                yield self._posed([number for number in range(len(self._sums)) if number not in dropped])

    def _posed(self, tight: list[int]) -> Posed:
        (ramps, sides), signs, size = self._ramps, self._each(self._signs), len(tight)
        rates = np.array([self._rates[number] for number in tight]).reshape(size, 2)
        determinant = rates[0, 0] * rates[1, 1] - rates[0, 1] * rates[1, 0] if size == 2 else rates[:, 0].prod()
        if not determinant or rates[:, size:].any():
            raise Unrecognised(_TWO_SUMS)
        # By Cramer's rule, which leaves the usual 0 and ±1 exact.
        inverse = np.ones((size, size)) if size < 2 else rates[::-1, ::-1].T * [[1, -1], [-1, 1]]
        totals = inverse @ [self._bounds[number] for number in tight] / determinant + 0.0
        ramps = _without_slack(ramps, signs, totals) if ramps.is_hard else ramps

        def prices(reached: Reached) -> dict[int, float]:
            levels = self._stiffness * np.array([reached.theta0, reached.spread][:size])
            return dict(zip(tight, levels @ inverse / determinant, strict=True))

        def excess(reached: Reached, multipliers: np.ndarray) -> float:
            signed, priced, worst = multipliers * signs, prices(reached), 0.0
            for number, rule in enumerate(self._sums):
                if number in priced and not rule.is_equality:
                    worst = max(worst, -priced[number] * abs(self._bounds[number]))
                elif number not in priced:
                    terms = signed * (self._rates[number][0] + self._rates[number][1] * sides)
                    worst = worst if terms.sum() - self._bounds[number] <= _ALIKE * abs(terms).sum() else np.inf
            return worst

        return Posed(
            vector=self._form.vector,
            signs=signs,
            total=float(totals[0]) if size else None,
            costs=ramps,
            others=lambda reached: self._others(reached, prices(reached)),
            factor=-self._form.sign * self._stiffness,
            constant=self._constant,
            split=TwoLevels(sides, float(totals[1])) if size == 2 else None,
            extra=self._extra[0],
            mix=self._mix,
            excess=excess,
        )

    def _others(self, reached: Reached, priced: dict[int, float]) -> dict[str, Any]:
        form, data = self._form, self._data
        known: dict[str, Any] = {
            rule.price: max(priced.get(number, 0.0), -np.inf if rule.is_equality else 0.0)
            for number, rule in enumerate(self._sums)
            if rule.price
        }
        if form.needs_units:
            multipliers = self._unit.multipliers
            pulls = {
                family: self._stiffness * own.direction * (reached.scores + self._sides.get(family, 0) * reached.spread)
                for family, own in multipliers.items()
            }
            found = self._unit.answers(pulls, self._stiffness * (reached.scores - reached.theta0), known)
            known = {name: self._shaped(self._each(found[name])) for name in found.keys() - known.keys()} | known
        evaluator = RowEvaluator({**data.values, **known}, sizes=data.sizes)
        variables = {name: evaluator.variable(*back) for name, back in form.back.items()}
        if form.penalised:
            variables[form.penalised[0]] = reached.extra * self._extra[1] / self._extra[0]
        return variables

    def _shaped(self, numbers: np.ndarray) -> Any:
        n = self._data.size("n")
        return numbers if self._kept is None else Group("", slice(0, self._count), (n, n), self._kept).shaped(numbers)


def _without_slack(ramps: Ramps, signs: np.ndarray, totals: np.ndarray) -> Ramps:
    """The solvers take such constraints in the least ball around all rows, and as a hard margin."""
    if len(ramps.knot) == 1 == len(totals) and not ramps.lower.any():
        if not np.ptp(signs) and totals[0] * signs[0] > 0:  # multipliers with a fixed sum never reach twice that
            return replace(ramps, upper=np.minimum(ramps.upper, 2 * abs(totals)))
        if ramps.knot.min() > 0 and np.ptp(signs) and np.isinf(ramps.upper).all() and not totals[0]:
            return ramps
    raise Unrecognised("it has constraints without slack, other than a hard margin")
