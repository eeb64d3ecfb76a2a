"""A slider for C. Each of its stops is an optimum of `exact_path`, drawn and written out in fractions."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

import svmnum
from svmnum.fitting.exact.result import ExactResult, role

X, Y = [[0, 1], [0, 3], [3, 1], [3, 2], [4, 3], [4, 5], [5, 5]], [-1, -1, -1, 1, 1, 1, 1]
_ROUND = [
    Fraction(digits, 10) * Fraction(10) ** power
    for power in range(-3, 3)
    for digits in (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)
]
_UNIT, _BORDER = 50, 1.2  # pixels for a step of 1 in the data; room around the points
_LOW, _HIGH = np.min(X, axis=0) - _BORDER, np.max(X, axis=0) + _BORDER
_SIZE = (_HIGH - _LOW) * _UNIT


def _place(point: np.ndarray) -> np.ndarray:
    return np.round([point[0] - _LOW[0], _HIGH[1] - point[1]], 3) * _UNIT


def _path(kind: str, *points: np.ndarray) -> str:
    return f'<path class="{kind}" d="M{"L".join("{:.1f} {:.1f}".format(*_place(point)) for point in points)}"/>'


def _drawing(result: ExactResult) -> Iterator[str]:
    theta, centre = np.array(result.theta, float), (_LOW + _HIGH) / 2
    rise = theta / (theta @ theta)  # the step that adds 1 to the score
    along = np.array([-theta[1], theta[0]]) * np.hypot(*(_HIGH - _LOW)) / np.hypot(*theta)
    foot = centre - (centre @ theta + float(result.theta0)) * rise
    below, boundary, above = ([foot + score * rise - along, foot + score * rise + along] for score in (-1, 0, 1))
    yield from (_path("band", *below, *above[::-1]), _path("boundary", *boundary))
    yield from (_path("margin", *below), _path("margin", *above))
    for point, y, slack, alpha in zip(np.array(X), Y, result.slack, result.alpha, strict=True):
        yield _path("slack", point, point + y * float(slack) * rise) * bool(slack)
        yield '<circle cx="{:g}" cy="{:g}" r="11"/>'.format(*_place(point)) * bool(alpha)


def _points() -> Iterator[str]:
    for number, ((across, down), y) in enumerate(zip(map(_place, np.array(X)), Y, strict=True), 1):
        if y > 0:
            yield f'<circle class="positive" cx="{across:g}" cy="{down:g}" r="6.5"/>'
        else:
            yield f'<rect class="negative" x="{across - 6:g}" y="{down - 6:g}" width="12" height="12"/>'
        yield f'<text x="{across - 20:g}" y="{down - 10:g}">{number}</text>'


def _readout(result: ExactResult, is_breakpoint: bool) -> Iterator[str]:
    low, high = result.theta0_interval
    intercept = f"θ₀ = {low}" if low == high else f"any θ₀ in [{low}, {high}], drawn at the middle"
    yield f"<b>C = {result.C}</b>{', a breakpoint' * is_breakpoint}"
    yield f"θ = ({', '.join(map(str, result.theta))}) and {intercept}"
    for where in dict.fromkeys(map(role, sorted(result.m))):
        numbers = (str(number) for number, m in enumerate(result.m, 1) if role(m) == where)
        yield f"{where.capitalize()}: {', '.join(numbers)}"


def html() -> str:
    path = svmnum.exact_path(X, Y)
    turns = path.breakpoints
    costs = sorted({*turns, *(C for C in _ROUND if turns[0] / 2 <= C <= 2 * turns[-1])})
    first, drawings, readouts = len(costs) // 2, "", ""
    for stop, C in enumerate(costs):
        result, tag = path.at(C), f'data-stop="{stop}"' + ' class="shown"' * (stop == first)
        drawings += f"<g {tag}>{''.join(_drawing(result))}</g>"
        readouts += f"<p {tag}>{'<br>'.join(_readout(result, C in turns))}</p>"
    label = f"{len(X)} numbered points, with the boundary and its margins. The text below says where each lies."
    return (
        '<div class="slider" data-search-exclude>'
        f'<svg viewBox="0 0 {_SIZE[0]:g} {_SIZE[1]:g}" role="img" aria-label="{label}">'
        f"{drawings}{''.join(_points())}</svg>"
        f'<label>C <input type="range" max="{len(costs) - 1}" value="{first}"></label>'
        f'<div class="readout">{readouts}</div></div>'
    )
