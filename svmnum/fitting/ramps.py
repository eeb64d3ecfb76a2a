"""A convex piecewise linear-quadratic loss in numbers, as a sum of ramps."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from derivations import Loss


@dataclass(frozen=True, eq=False)
class Ramps:
    """L(m) = offset + Σ max(β (knot - m) - give β²/2), each maximum taken over lower <= β <= upper.

    The maximising β is the ramp's share of -L'(m). It climbs between its bounds at the rate 1/give as m falls, and
    jumps where give is 0: that is a kink. The arrays have one row a ramp and one column, so they broadcast over m.
    """

    knot: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    give: np.ndarray
    offset: float = 0.0
    loss: Loss | None = None  # None for the hard margin

    @property
    def curved(self) -> bool:
        return bool(self.give.any())

    def value(self, margins: np.ndarray) -> np.ndarray:
        shortfall = self.knot - margins
        if self.curved:
            with np.errstate(divide="ignore", invalid="ignore"):
                shares = np.fmin(np.fmax(shortfall / self.give, self.lower), self.upper)
            losses = total(shares * (shortfall - self.give / 2 * shares))
        else:
            losses = total(np.maximum(shortfall * self.upper, np.multiply(shortfall, self.lower, out=shortfall)))
        losses += self.offset
        return losses


# A hard margin is a hinge of infinite slope.
WALL = Ramps(*np.array([1.0, 0.0, np.inf, 0.0]).reshape(4, 1, 1))


def total(shares: np.ndarray) -> np.ndarray:
    """The sum over the ramps; no copy where there is one ramp."""
    return shares[0] if len(shares) == 1 else shares.sum(axis=0)


@cache
def ramps_of(loss: Loss) -> Ramps:
    """Read the ramps off a loss's pieces, in exact arithmetic.

    Every ramp is zero where the loss is least, so that their sum cancels nothing when the loss is small.
    """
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
    probe = next((piece for piece in loss.pieces if pull(piece, piece.upper) <= rest), last)
    margin = -(probe.linear + rest) / (2 * probe.quadratic) if probe.quadratic else 0
    margin = min(max(margin, probe.lower), probe.upper)
    offset = probe.constant + (probe.linear + rest) * margin + probe.quadratic * margin**2
    knot, lower, upper, gives = np.array(table, dtype=float).T[:, :, None]
    return Ramps(knot, lower, upper, gives, float(offset), loss)
