"""A convex piecewise linear-quadratic loss as the least cost of slack variables."""

from __future__ import annotations

from typing import NamedTuple

import sympy

from derivations.language.adopting import adopt
from derivations.transforms.pieces import Piece


class _Stretch(NamedTuple):
    """A piece as it is walked through, from `start` in `direction`, away from the anchor."""

    piece: Piece
    start: sympy.Expr
    direction: int


class SlackForm(NamedTuple):
    """The loss is the least `cost` over `variables` that meet `constraints`, and `least` attains it.

    All are formulas in i. Only the constraint "margin" involves the margin.
    """

    stretches: dict[str, _Stretch]  # by slack, as in "zeta[i]"
    level: sympy.Expr  # the loss where every slack is zero
    constraints: dict[str, str]
    least: dict[str, str]

    @property
    def variables(self) -> list[str]:
        return [slack.removesuffix("[i]") for slack in self.stretches]

    @property
    def cost(self) -> str:
        return self._cost_at({slack: slack for slack in self.stretches})

    def _cost_at(self, values: dict[str, str]) -> str:
        terms = [term for slack, stretch in self.stretches.items() for term in _cost(stretch, values[slack])]
        return " + ".join([*terms, _number(self.level)] if self.level else terms) or "0"

    def lemmas(self, loss: object, slope: object) -> list[str]:
        """The way to the proof that no feasible slacks cost less than `loss`, whose subgradient is `slope`.

        Each slack's cost lies above its tangent at the least slack, and together the tangents gain nothing.
        """
        if len(self.stretches) <= 2:
            return []
        tangents, moves = [], []
        for slack, stretch in self.stretches.items():
            moves.append(f"{stretch.direction} * ({slack} - {self.least[slack]})")
            move = f"{'' if stretch.direction > 0 else '-'}({slope}) * ({slack} - {self.least[slack]})"
            tangent = " + ".join([*_cost(stretch, self.least[slack]), move])
            tangents.append(f"{' + '.join(_cost(stretch, slack)) or 0} >= {tangent}")
        return [*tangents, f"({slope}) * ({' + '.join(moves)}) >= 0", f"{self._cost_at(self.least)} == ({loss})"]


def _number(value: sympy.Expr) -> str:
    text = str(adopt(value)) if not value.is_Rational else str(value)
    return text if value.is_Integer and value >= 0 else f"({text})"


def _scaled(coefficient: sympy.Expr, term: str) -> list[str]:
    if coefficient.is_Rational and coefficient.p == 1:
        return [term if coefficient == 1 else f"{term}/{coefficient.q}"]
    return [f"{_number(coefficient)}*{term}"] if coefficient else []


def _cost(stretch: _Stretch, slack: str) -> list[str]:
    piece, start, direction = stretch
    return [*_scaled(direction * piece.slope(start), slack), *_scaled(piece.quadratic, f"{slack}**2")]


def slack_form(pieces: tuple[Piece, ...], margin: str) -> SlackForm:
    """One slack for each piece, for how far the margin has gone into it. Convexity makes them fill up in order."""
    if len(pieces) == 1:
        (piece,) = pieces
        anchor = sympy.expand(-piece.linear / (2 * piece.quadratic)) if piece.quadratic else sympy.S.Zero
        link = {"margin": f"{_number(anchor)} - zeta[i] == {margin}"}
        shortfall = {"zeta[i]": f"{_number(anchor)} - ({margin})"}
        return SlackForm({"zeta[i]": _Stretch(piece, anchor, -1)}, piece.value(anchor), link, shortfall)

    lowest = min(reversed(pieces[1:]), key=lambda piece: piece.value(piece.lower))
    anchor = lowest.lower
    stretches = [_Stretch(piece, piece.upper, -1) for piece in reversed(pieces) if piece.upper <= anchor]
    # Where the loss ends flat, going to the right is free, and the equation becomes the usual inequality.
    ends_flat = not (pieces[-1].linear or pieces[-1].quadratic)
    if not ends_flat:
        stretches += [_Stretch(piece, piece.lower, 1) for piece in pieces if piece.lower >= anchor]
    reached, bounds, least = _number(anchor), {}, {}
    suffixes = [str(number) for number in range(1, len(stretches) + 1)] if stretches[1:] else [""]
    for stretch, suffix in zip(stretches, suffixes, strict=True):
        slack, start, width = f"zeta{suffix}[i]", _number(stretch.start), stretch.piece.upper - stretch.piece.lower
        reached += f" {'+' if stretch.direction > 0 else '-'} {slack}"
        gone = f"max(0, ({margin}) - {start})" if stretch.direction > 0 else f"max(0, {start} - ({margin}))"
        bounds[f"slack{suffix}"] = f"0 <= {slack} <= {_number(width)}" if width.is_finite else f"{slack} >= 0"
        least[slack] = f"min({_number(width)}, {gone})" if width.is_finite else gone
    link = {"margin": f"{margin} >= {reached}" if ends_flat else f"{reached} == {margin}"}
    return SlackForm(dict(zip(least, stretches, strict=True)), lowest.value(anchor), link | bounds, least)
