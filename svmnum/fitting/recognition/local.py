"""One unit's multipliers, brought to where each has only its own bounds and its own square.

Every number here is one float, or an array with one a unit.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from svmnum.fitting.recognition.form import FIXED
from svmnum.fitting.recognition.posed import Unrecognised, shrunk

ZERO, ONE, ENDLESS = np.float64(0), np.float64(1), np.float64(np.inf)
_ROUNDING = 1e-14

Linear: TypeAlias = dict[str, Any]
"""The coefficient of each family of multipliers, and a `FIXED` part."""


class Filled(NamedTuple):
    """A `Rule` in numbers."""

    terms: Linear
    is_equality: bool
    holds: Any
    price: str | None


class Bounded(NamedTuple):
    """Between its bounds it costs linear × a + square × a²/2, and adds direction × a × its row to the vector."""

    direction: Any
    linear: Any
    square: Any
    lower: Any
    upper: Any


class UnitDual:
    """`multipliers` are those that are left. The linear forms that were passed in are rewritten in them."""

    def __init__(
        self,
        families: Iterable[str],
        direction: Linear,
        linear: Linear,
        squares: dict[tuple[str, str], Any],
        rules: list[Filled],
        sums: list[Filled],
    ) -> None:
        if any(rule.is_equality for rule in rules):  # the price of an equation comes from those of all other rules
            rules = [rule._replace(price=rule.price or f"${number}") for number, rule in enumerate(rules)]
        self._stated = dict(direction), dict(linear), [(rule.price, dict(rule.terms)) for rule in rules + sums]
        self._originals: dict[str, Linear] = {family: {family: ONE} for family in families}
        self._direction, self._linear, self._squares, self._sums = direction, linear, squares, sums
        self._rules = [rule for rule in rules if not rule.is_equality]
        self._forms = [direction, linear, *(rule.terms for rule in rules + sums), *self._originals.values()]
        self._left = list(self._originals)
        self._solved: list[tuple[str, Any]] = []
        for rule in (rule for rule in rules if rule.is_equality):
            self._solve(rule)
        if FIXED in direction and direction[FIXED].any():
            family = self._movable(direction)
            self._substitute(family, {family: ONE, FIXED: -direction[FIXED] / direction[family]})
        self._ends = {family: self._bounds(family) for family in self._left}
        self._require_apart()
        self.multipliers = {family: self._multiplier(family) for family in self._left}

    def _movable(self, form: Linear) -> str:
        """A family that this form has in every unit, and that has no square."""
        for family in reversed(self._left):
            if form.get(family, ZERO).all() and not any(family in pair for pair in self._squares):
                return family
        raise Unrecognised("its dual has constraints other than bounds and two sums")

    def _solve(self, rule: Filled) -> None:
        """An equation such as α + μ = C gives one multiplier from the others."""
        if not rule.holds.all():
            raise Unrecognised("its dual has constraints other than bounds and two sums")
        family = self._movable(rule.terms)
        self._substitute(family, {key: -own / rule.terms[family] for key, own in rule.terms.items() if key != family})
        self._left.remove(family)
        self._solved.append((family, rule.price))

    def _substitute(self, family: str, value: Linear) -> None:
        for form in (form for form in self._forms if family in form):
            factor = form.pop(family)
            for key, own in value.items():
                before = form.get(key, ZERO)
                after = before + factor * own
                form[key] = shrunk(np.where(abs(after) <= _ROUNDING * abs(before), 0, after)[()])

    def _bounds(self, family: str) -> tuple[Any, Any]:
        """With the other multipliers at 0."""
        lower, upper = -ENDLESS, ENDLESS
        for terms, _, holds, _ in (rule for rule in self._rules if family in rule.terms):
            end = -terms.get(FIXED, ZERO) / terms[family] + 0.0
            lower = where(holds & (terms[family] < 0), np.maximum(lower, end), lower)
            upper = where(holds & (terms[family] > 0), np.minimum(upper, end), upper)
        return lower, upper

    def _require_apart(self) -> None:
        """Two multipliers may share a bound or a square if an optimum needs only one, as on the sides of a tube."""
        for rule in self._rules:
            is_bare = sum((abs(rule.terms.get(family, ZERO)) for family in self._left), ZERO) == 0
            if (is_bare & rule.holds & (rule.terms.get(FIXED, ZERO) > 0)).any():
                raise Unrecognised("its dual has no feasible point")
        for one, other in combinations(self._left, 2):
            square = self._squares.get((one, other), ZERO)
            are_tied, is_fine = square != 0, square >= 0
            for terms, _, holds, _ in (rule for rule in self._rules if one in rule.terms and other in rule.terms):
                here = holds & (terms[one] != 0) & (terms[other] != 0)
                are_tied, is_fine = are_tied | here, is_fine & (~here | (terms[one] > 0) & (terms[other] > 0))
            if not are_tied.any():
                continue
            first, second = (self._direction.get(family, ZERO) for family in (one, other))
            is_fine = is_fine & (self._ends[one][0] == 0) & (self._ends[other][0] == 0)
            cancels = first * second < 0
            # Lowering both together leaves the vector as it is. It must neither cost, nor break a constraint.
            for form, is_equality in [(self._linear, False), *(rule[:2] for rule in self._sums)]:
                parts = form.get(one, ZERO) * abs(second), form.get(other, ZERO) * abs(first)
                change, noise = parts[0] + parts[1], _ROUNDING * abs(parts[0])
                cancels = cancels & (change >= -noise) & (not is_equality or change <= noise)
            if not (~are_tied | is_fine & (cancels | (first * second == 0))).all():
                raise Unrecognised("its dual ties several multipliers of a row together")

    def _multiplier(self, family: str) -> Bounded:
        """One that does not move the vector has to be best at 0, and is held there."""
        direction, linear = self._direction.get(family, ZERO), self._linear.get(family, ZERO)
        (lower, upper), square = self._ends[family], self._squares.get((family, family), ZERO)
        if not ((square >= 0) & (lower <= upper)).all():
            raise Unrecognised("its dual has no feasible point, or is not concave")
        if (is_idle := direction == 0).any():
            rests = (lower <= 0) & (upper >= 0) & ((linear == 0) | (linear > 0) & (lower == 0))
            for rule in self._sums:
                rests = rests & (rule.terms.get(family, ZERO) == 0)
            if not (rests | ~is_idle).all():
                raise Unrecognised("its dual has a multiplier that no row of X goes with")
            lower, upper = where(is_idle, ZERO, lower), where(is_idle, ZERO, upper)
        return Bounded(direction, linear, square, lower, upper)

    def answers(self, pulls: dict[str, Any], pull: Any, prices: dict[str, Any]) -> dict[str, Any]:
        """The stated families at their best for a model, and the prices of their constraints.

        `pulls` is the rest of the Lagrangian's slope along each multiplier. For one that was solved for, that is
        `pull` times its direction, and the summed constraints at their `prices`.
        """
        best: Linear = {FIXED: ONE}
        found = dict(prices)
        for family, (_, linear, square, lower, upper) in self.multipliers.items():
            slope = linear + pulls[family]
            best[family] = np.clip(np.where(slope == 0, 0, -slope / square), lower, upper)
            unpriced = slope + square * best[family] if square.any() else slope
            for terms, _, holds, price in self._rules:
                if price and family in terms:
                    is_tight = holds & (best[family] == -terms.get(FIXED, ZERO) / terms[family])
                    share = np.where(is_tight, np.maximum(-unpriced / terms[family], 0), 0)
                    unpriced, found[price] = unpriced + share * terms[family], found.get(price, ZERO) + share
        direction, linear, stated = self._stated
        for family, price in self._solved:
            slope = linear.get(family, ZERO) + pull * direction.get(family, ZERO)
            slope = slope + sum(found.get(name, ZERO) * terms.get(family, ZERO) for name, terms in stated if name)
            found[price] = -slope / next(terms for name, terms in stated if name == price)[family]
        return found | {
            family: sum(own * best[key] for key, own in form.items()) for family, form in self._originals.items()
        }


def where(condition: Any, then: Any, otherwise: Any) -> Any:
    return shrunk(np.where(condition, then, otherwise)) if condition.ndim else then if condition else otherwise
