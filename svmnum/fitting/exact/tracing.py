"""Finding the path in C. Nothing here is trusted: `ExactPath` checks each piece.

The optimum at one C says which rows are free and which at a bound. With those roles fixed, the solution is a line in C,
valid over a stretch that a ratio test gives. Solving just past the end of one stretch gives the next. There are
finitely many roles, and the solver copes with ties, so the walk ends without any rule for breaking them.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from svmnum.fitting.exact.active_set import ActiveSet
from svmnum.fitting.exact.kkt import Knot
from svmnum.fitting.exact.products import WholeProducts, whole

_STRIDE = 4096  # the first try is this share of C past the last stretch


class Validity(NamedTuple):
    """The line through `knot` with `slope`, optimal for C from `start` to `end`. `turn` is the slope of Kβ."""

    knot: Knot
    slope: Knot
    turn: tuple[np.ndarray, int]
    start: Fraction
    end: Fraction | None

    def at(self, cost: Fraction) -> Knot:
        assert self.knot.cost is not None
        return self.knot.moved(self.slope, cost - self.knot.cost)

    def goes_on(self, last: Validity) -> bool:
        """Whether θ and both ends of θ₀ keep their course. α may turn even so, where it is not unique."""
        is_parallel = (self.slope.low, self.slope.high) == (last.slope.low, last.slope.high)
        return is_parallel and (self.turn[0] * last.turn[1] == last.turn[0] * self.turn[1]).all()


def knots(products: WholeProducts, labels: np.ndarray) -> Iterator[Knot]:
    """The solution at C = 0 and at each breakpoint, and last its direction from there on."""
    largest = max(products.column([row], row)[0] for row in range(len(labels)))
    cost = _just_above(Fraction(0), Fraction(products.scale, 4 * len(labels) * largest or 1))
    search, reached, last = ActiveSet(products, labels, cost), Fraction(0), None
    while True:
        stretch = _stretch(search)
        if stretch.start > reached:
            search.change_cost(_just_above(reached, (stretch.start - reached) / 16))
            continue
        if last is None or not stretch.goes_on(last):
            yield stretch.at(reached)
        if stretch.end is None:
            yield stretch.slope
            return
        reached, last = stretch.end, stretch
        search.change_cost(_just_above(reached, reached / _STRIDE))


def _just_above(cost: Fraction, within: Fraction) -> Fraction:
    """A number with few digits."""
    step = Fraction(2) ** (within.numerator.bit_length() - within.denominator.bit_length() - 1)
    return (cost // step + 1) * step


def _stretch(search: ActiveSet) -> Validity:
    """Solve at the search's cost, and see how far the roles of the rows hold."""
    low, high = search.optimise()
    cost, labels, free, products = search.cost, search.labels, search.free, search.products
    assert cost is not None
    rates = labels * search.at_cost()
    if free.rows:
        changes = free.solve(-rates.sum(), -products.times(rates)[free.rows])
        rates[free.rows] = [Fraction(change, free.denominator) for change in changes]
    (wanted, unit), (turn, per) = search.wanted(), products.scores(rates)
    rising, falling = free.rows[:1] * 2 or search.extremes(wanted)
    # Each of these gaps is nonnegative now, and has to stay so as it changes at its rate.
    up, down = search.can_rise, search.can_fall
    gaps = [*wanted[rising] - wanted[up], *wanted[down] - wanted[falling], wanted[falling] - wanted[rising]]
    gap_rates = [*turn[up] - turn[rising], *turn[falling] - turn[down], turn[rising] - turn[falling]]
    alpha, alpha_rates = (search.beta[free.rows] * labels[free.rows], rates[free.rows] * labels[free.rows])
    (rooms, room_unit), (room_rates, room_per) = (
        whole(np.array([*now, *most - now], dtype=object)) for now, most in ((alpha, cost), (alpha_rates, 1))
    )
    back, on = (
        min(
            _lasts(gaps, gap_rates, way, Fraction(per, unit)),
            _lasts(rooms.tolist(), room_rates.tolist(), way, Fraction(room_per, room_unit)),
        )
        for way in (-1, 1)
    )
    slope = Knot(Fraction(1), rates, Fraction(-turn[rising], per), Fraction(-turn[falling], per), is_direction=True)
    start, end = cost - Fraction(min(back, cost)), cost + on if isinstance(on, Fraction) else None
    return Validity(Knot(cost, search.beta.copy(), low, high), slope, (turn, per), start, end)


def _lasts(gaps: list[int], rates: list[int], way: int, unit: Fraction) -> Fraction | float:
    """How far C can go this way until the first gap closes."""
    top, bottom = 1, 0
    for gap, rate in zip(gaps, rates, strict=True):
        if (closing := -way * rate) > 0 and gap * bottom < top * closing:
            top, bottom = gap, closing
    return Fraction(top, bottom) * unit if bottom else math.inf
