"""A convex piecewise linear-quadratic loss as the solvers take it: a sum of ramps, each with its own multiplier."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from derivations import Loss


@dataclass(frozen=True, eq=False)
class Ramps:
    """L(m) = a constant + Σ max(a (knot - m) - give a²/2), each maximum taken over lower <= a <= upper.

    The maximising a is the ramp's part of -L'(m). It climbs between its bounds at the rate 1/give as m falls, and
    jumps where give is 0: that is a kink. The arrays have one row a ramp and one column, so they broadcast over m.
    """

    knot: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    give: np.ndarray
    loss: Loss | None  # None for the hard margin

    @property
    def curved(self) -> bool:
        return bool(self.give.any())

    @property
    def is_kink(self) -> bool:
        """Whether the loss is two straight pieces, as the hinge is."""
        return (
            len(self.knot) == 1 and not self.curved and self.lower.item() <= 0 <= self.upper.item() != self.lower.item()
        )


def total(multipliers: np.ndarray) -> np.ndarray:
    """The sum over the ramps; no copy where there is one ramp."""
    return multipliers[0] if len(multipliers) == 1 else multipliers.sum(axis=0)


@cache
def ramps_of(loss: Loss | None) -> Ramps:
    """Read the ramps off a loss's pieces, in exact arithmetic.

    Every ramp is zero where the loss is least, so that their sum cancels nothing when the loss is small.
    """
    if loss is None:  # a hard margin is a hinge of infinite slope
        return Ramps(*np.array([1.0, 0.0, np.inf, 0.0]).reshape(4, 1, 1), None)  # type: ignore[call-arg]
    assert loss.pieces is not None

    def pull(piece, margin):  # type: ignore[no-untyped-def]
        return -piece.linear - (2 * piece.quadratic * margin if piece.quadratic else 0)

    climbs = []  # (least pull, greatest pull, give, the margin at which the pull would be 0)
    for piece, following in zip(loss.pieces, [*loss.pieces[1:], None], strict=True):
        end = pull(piece, piece.upper)
        if piece.quadratic:
            give = 1 / (2 * piece.quadratic)
            climbs.append((end, pull(piece, piece.lower), give, -piece.linear * give))
        if following is not None and (end - pull(following, piece.upper)).expand() != 0:
            climbs.append((pull(following, piece.upper), end, 0, piece.upper))
    first, last = loss.pieces[0], loss.pieces[-1]
    rest = min(max(0, pull(last, last.upper)), pull(first, first.lower))  # nonzero if the loss has no minimum
    table = []
    for least, greatest, give, root in climbs:
        start = min(max(rest, least), greatest)
        table.append((root - start * give, least - start, greatest - start, give))
    if rest or not table:
        table.append((0, rest, rest, 0))
    knot, lower, upper, gives = np.array(table, dtype=float).T[:, :, None]
    return Ramps(knot, lower, upper, gives, loss)
