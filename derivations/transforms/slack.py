"""A convex piecewise linear-quadratic loss as the least cost of slack variables."""

from __future__ import annotations

from typing import NamedTuple

import sympy

from derivations.language.adopting import adopt
from derivations.transforms.pieces import Piece


class SlackForm(NamedTuple):
    """The loss is the least `cost` over `variables` that meet `constraints`, and `least` attains it.

    All are formulas in i. Only the constraint "margin" involves the margin. `lemmas` lead to the proof that no
    feasible slacks cost less.
    """

    cost: str
    variables: list[str]
    constraints: dict[str, str]
    least: dict[str, str]
    lemmas: list[str]


class _Stretch(NamedTuple):
    """A piece as it is walked through, from `start` in `direction`, away from the anchor."""

    piece: Piece
    start: sympy.Expr
    direction: int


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


def slack_form(pieces: tuple[Piece, ...], margin: str, loss: str, slope: str) -> SlackForm:
    """One slack for each piece, for how far the margin has gone into it. Convexity makes them fill up in order.

    `loss` and `slope` are the loss and a subgradient at `margin`.
    """
    if len(pieces) == 1:
        (piece,) = pieces
        anchor = sympy.expand(-piece.linear / (2 * piece.quadratic)) if piece.quadratic else sympy.S.Zero
        cost = _cost(_Stretch(piece, anchor, -1), "zeta[i]") + [_number(piece.value(anchor))] * bool(
            piece.value(anchor)
        )
        link = {"margin": f"{_number(anchor)} - zeta[i] == {margin}"}
        return SlackForm(" + ".join(cost) or "0", ["zeta"], link, {"zeta[i]": f"{_number(anchor)} - ({margin})"}, [])

    anchor, level = min(
        ((piece.lower, piece.value(piece.lower)) for piece in reversed(pieces[1:])), key=lambda at: at[1]
    )
    stretches = [_Stretch(piece, piece.upper, -1) for piece in reversed(pieces) if piece.upper <= anchor]
    # Where the loss ends flat, going to the right is free, and the equation becomes the usual inequality.
    ends_flat = not (pieces[-1].linear or pieces[-1].quadratic)
    if not ends_flat:
        stretches += [_Stretch(piece, piece.lower, 1) for piece in pieces if piece.lower >= anchor]
    reached, cost, bounds, least = _number(anchor), [], {}, {}
    tangents: list[str] = []
    least_cost: list[str] = [_number(level)]
    moves: list[str] = []
    suffixes = [str(number) for number in range(1, len(stretches) + 1)] if stretches[1:] else [""]
    for stretch, suffix in zip(stretches, suffixes, strict=True):
        slack, start, width = f"zeta{suffix}[i]", _number(stretch.start), stretch.piece.upper - stretch.piece.lower
        reached += f" {'+' if stretch.direction > 0 else '-'} {slack}"
        cost += _cost(stretch, slack)
        gone = f"max(0, ({margin}) - {start})" if stretch.direction > 0 else f"max(0, {start} - ({margin}))"
        bounds[f"slack{suffix}"] = f"0 <= {slack} <= {_number(width)}" if width.is_finite else f"{slack} >= 0"
        least[slack] = f"min({_number(width)}, {gone})" if width.is_finite else gone
        move = f"{'' if stretch.direction > 0 else '-'}({slope}) * ({slack} - {least[slack]})"
        best = _cost(stretch, least[slack])
        tangents.append(f"{' + '.join(_cost(stretch, slack)) or 0} >= {' + '.join([*best, move])}")
        least_cost, moves = [*least_cost, *best], [*moves, f"{stretch.direction} * ({slack} - {least[slack]})"]
    link = {"margin": f"{margin} >= {reached}" if ends_flat else f"{reached} == {margin}"}
    variables = [f"zeta{suffix}" for suffix in suffixes]
    # Each slack's cost lies above its tangent at the least slack, and together the tangents gain nothing.
    lemmas = [*tangents, f"({slope}) * ({' + '.join(moves)}) >= 0", f"{' + '.join(least_cost)} == {loss}"]
    total = " + ".join(cost + [_number(level)] * bool(level))
    return SlackForm(total, variables, link | bounds, least, lemmas if len(stretches) > 2 else [])
