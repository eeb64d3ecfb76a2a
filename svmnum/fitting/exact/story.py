"""The pieces of a path, and their table."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from svmnum.fitting.exact.writing import ROUNDED, fitted, listed, summed, tabulars, tex, text

Linear: TypeAlias = tuple[Fraction, Fraction]  # (a, b) stands for a + bC
_MOST_WEIGHTS = 8  # past this many rows, the table of a linear model leaves α out
_VERIFIED = "The KKT conditions hold in exact arithmetic, along the whole of each piece."


@dataclass(frozen=True, eq=False)
class Leg:
    """The optimum for C from `start` to `end`, which is None for the last piece. With a kernel, `theta` is empty."""

    start: Fraction
    end: Fraction | None
    theta: tuple[Linear, ...]
    theta0_interval: tuple[Linear, Linear]
    beta: tuple[np.ndarray, np.ndarray] = field(repr=False)
    y: np.ndarray = field(repr=False)

    @property
    def alpha(self) -> tuple[Linear, ...]:
        return tuple((Fraction(a * y), Fraction(b * y)) for a, b, y in zip(*self.beta, self.y, strict=True))


def _cells(leg: Leg, as_latex: bool) -> dict[str, str]:
    def linear(pair: Linear) -> str:
        return summed(zip(pair, ("", "C"), strict=True), as_latex)

    number, at_most = (tex, r"\le") if as_latex else (text, "≤")
    low, high = map(linear, leg.theta0_interval)
    span = f"{number(leg.start)} {at_most if leg.start else '<'} C"
    cells = {"C": span if leg.end is None else f"{span} {at_most} {number(leg.end)}"}
    if leg.theta:
        cells[r"\theta" if as_latex else "θ"] = listed(map(linear, leg.theta))
    is_point = leg.theta0_interval[0] == leg.theta0_interval[1]
    cells[r"\theta_0" if as_latex else "θ₀"] = low if is_point else f"[{low}, {high}]"
    if not leg.theta or len(leg.y) <= _MOST_WEIGHTS:
        cells[r"\alpha" if as_latex else "α"] = listed(map(linear, leg.alpha))
    return cells


def path_text(legs: Iterable[Leg]) -> str:
    pieces = [_cells(leg, False) for leg in legs]
    lines = [list(pieces[0]), *(list(cells.values()) for cells in pieces)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    table = "\n".join("   ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    return f"{table}\n\n{_VERIFIED}" + f"\n≈ {ROUNDED}" * ("≈" in table)


def path_latex(legs: Iterable[Leg]) -> str:
    """Each piece has a line for each of its formulas, so that a page is wide enough."""
    lines = []
    for leg in legs:
        (_, span), *formulas = _cells(leg, True).items()
        for place, (name, value) in enumerate(formulas):
            relation = r"\in" if value.startswith("[") else "="
            lines.append(["" if place else f"${span}$", f"${name} {relation} {fitted(value)}$"])
    table = tabulars("ll", ["cost", "optimum"], lines)
    return f"{table}\n{_VERIFIED}" + f"\n$\\approx$ {ROUNDED}" * (r"\approx" in table)
