"""A convex piecewise linear-quadratic loss as the least cost of slack variables.

`to_qp` needs a formula whose form shows that it is convex. This goes by the pieces, so it takes any such loss.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import sympy

from derivations.language import terms as t
from derivations.language.notation.adopting import adopt
from derivations.language.terms import Tree
from derivations.proof.algebra.writing import added
from derivations.transforms.pieces import Piece


class _Stretch(NamedTuple):
    """A piece as it is walked through, from `start` in `direction`, away from the anchor."""

    piece: Piece
    start: sympy.Expr
    direction: int

    def moved(self, distance: Tree) -> Tree:
        return distance if self.direction > 0 else t.Neg(distance)

    def cost(self, slack: Tree) -> Iterator[Tree]:
        rates = self.direction * self.piece.slope(self.start), self.piece.quadratic
        for rate, term in zip(rates, (slack, t.Pow(slack, sympy.Integer(2))), strict=True):
            if rate.is_Rational and rate.p == 1:
                yield term if rate == 1 else t.Div(term, sympy.Integer(rate.q))
            elif rate:
                yield t.Mul(_number(rate), term)

    def excess(self, slack: Tree, least: Tree, slope: Tree) -> list[Tree]:
        """Two products that are never negative, and add up to how far the cost lies above its tangent."""
        rate, curve = _number(self.direction * self.piece.slope(self.start)), _number(2 * self.piece.quadratic)
        step, steeper = t.Add(slack, t.Neg(least)), t.Add(rate, t.Mul(curve, least), t.Neg(self.moved(slope)))
        return [t.Compare(t.Mul(factor, step), ">=", t.ZERO) for factor in (step, steeper)]


class SlackForm(NamedTuple):
    """The loss is the least `cost` over `variables` that meet `constraints`, and `least` attains it.

    All are formulas in i. Only the constraint "margin" involves the margin.
    """

    stretches: dict[Tree, _Stretch]  # by slack, as in zeta[i]
    level: sympy.Expr  # the loss where every slack is zero
    constraints: dict[str, Tree]
    least: dict[Tree, Tree]

    @property
    def variables(self) -> list[str]:
        return [slack.family.name for slack in self.stretches]

    @property
    def cost(self) -> Tree:
        return self._cost_at({slack: slack for slack in self.stretches})

    def _cost_at(self, values: Mapping[Tree, Tree]) -> Tree:
        terms = (term for slack, stretch in self.stretches.items() for term in stretch.cost(values[slack]))
        return added([*terms, _number(self.level)])

    def lemmas(self, loss: Tree, slope: Tree) -> list[Tree]:
        """The way to the proof that no feasible slacks cost less than `loss`, whose subgradient is `slope`.

        Each slack's cost lies above its tangent at the least slack, and together the tangents gain nothing.
        """
        if len(self.stretches) <= 2:
            return []
        tangents, moves = [], []
        for slack, stretch in self.stretches.items():
            moves.append(stretch.moved(t.Add(slack, t.Neg(self.least[slack]))))
            tangent = added([*stretch.cost(self.least[slack]), t.Mul(slope, moves[-1])])
            tangents += [
                *stretch.excess(slack, self.least[slack], slope),
                t.Compare(added(stretch.cost(slack)), ">=", tangent),
            ]
        no_gain = t.Compare(t.Mul(slope, added(moves)), ">=", t.ZERO)
        return [*tangents, no_gain, t.Compare(self._cost_at(self.least), "==", loss), t.Compare(self.cost, ">=", loss)]


def _number(value: sympy.Expr) -> Tree:
    if value.is_Rational and not value.is_Integer:
        return t.Div(adopt(sympy.Integer(value.p)), sympy.Integer(value.q))
    return adopt(value)


def _slack(suffix: str = "") -> Tree:
    return t.Item(sympy.Symbol(f"zeta{suffix}"), t.INDEX)


def slack_form(pieces: tuple[Piece, ...], margin: Tree) -> SlackForm:
    """One slack for each piece, for how far the margin has gone into it. Convexity makes them fill up in order."""
    if len(pieces) == 1:
        (piece,), slack = pieces, _slack()
        anchor = sympy.expand(-piece.linear / (2 * piece.quadratic)) if piece.quadratic else sympy.S.Zero
        link = {"margin": t.Compare(t.Add(_number(anchor), t.Neg(slack)), "==", margin)}
        shortfall = {slack: t.Add(_number(anchor), t.Neg(margin))}
        return SlackForm({slack: _Stretch(piece, anchor, -1)}, piece.value(anchor), link, shortfall)

    lowest = min(reversed(pieces[1:]), key=lambda piece: piece.value(piece.lower))
    anchor = lowest.lower
    stretches = [_Stretch(piece, piece.upper, -1) for piece in reversed(pieces) if piece.upper <= anchor]
    # Where the loss ends flat, going to the right is free, and the equation becomes the usual inequality.
    ends_flat = not (pieces[-1].linear or pieces[-1].quadratic)
    if not ends_flat:
        stretches += [_Stretch(piece, piece.lower, 1) for piece in pieces if piece.lower >= anchor]
    suffixes = [str(number) for number in range(1, len(stretches) + 1)] if stretches[1:] else [""]
    by_slack, bounds, least = dict(zip(map(_slack, suffixes), stretches, strict=True)), {}, {}
    for (slack, stretch), suffix in zip(by_slack.items(), suffixes, strict=True):
        ahead, behind = (margin, _number(stretch.start))[:: stretch.direction]
        gone, width = t.Max(t.ZERO, added([ahead, t.Neg(behind)])), stretch.piece.upper - stretch.piece.lower
        bound, least[slack] = t.Compare(slack, ">=", t.ZERO), gone
        if width.is_finite:
            bound = t.Chain(t.Compare(t.ZERO, "<=", slack), t.Compare(slack, "<=", _number(width)))
            least[slack] = t.Min(_number(width), gone)
        bounds[f"slack{suffix}"] = bound
    reached = t.Add(_number(anchor), *(stretch.moved(slack) for slack, stretch in by_slack.items()))
    link = {"margin": t.Compare(margin, ">=", reached) if ends_flat else t.Compare(reached, "==", margin)}
    return SlackForm(by_slack, lowest.value(anchor), link | bounds, least)
