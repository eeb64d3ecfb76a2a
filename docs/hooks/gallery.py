"""A picture of a fit for each of `variants`. What is drawn follows from the data that the problem asks for."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.patches import Circle

import svmnum
from derivations import Problem
from derivations.language.terms import Lookup
from derivations.language.trees import Shape
from derivations.svm import variants

VALUES = {"C": 10.0, "nu": 0.3, "epsilon": 0.4, "delta": 0.3}
_COLOURS, _MARKERS = ("#0072B2", "#D55E00", "#009E73"), "so^"
_ROWS = 36


def _data(problem: Problem) -> dict[str, Shape]:
    return {name: shape for name, shape in problem.shapes.items() if name not in problem.variables}


def settings(problem: Problem) -> dict[str, float]:
    values = VALUES if "w" in problem.variables else {"C": 0.2}  # from 1 on, a ball holds all points
    return {name: value for name, value in values.items() if name in _data(problem)}


def _solved(problem: Problem, X: np.ndarray, y: np.ndarray | None = None, **families: np.ndarray) -> dict[str, Any]:
    """The variables at the optimum, and the parameters. An intercept that the problem does not have is zero."""
    solution = svmnum.solve(svmnum.assemble(problem, X, y, values=settings(problem) | families))
    return {"b": 0.0} | settings(problem) | {name: solution[name] for name in problem.variables}


def _clouds(ax: Axes, centres: list[tuple[float, float]], spread: float) -> tuple[np.ndarray, np.ndarray]:
    groups = np.arange(_ROWS) % len(centres)
    X = np.random.default_rng(3).normal(size=(_ROWS, 2)) * spread + np.array(centres)[groups]
    for group in range(len(centres)):
        ax.scatter(*X[groups == group].T, c=_COLOURS[group], marker=_MARKERS[group], lw=0, zorder=3)
    ax.set(xlabel="x₁", ylabel="x₂", aspect="equal")
    return X, groups


def _plane(ax: Axes) -> np.ndarray:
    return np.stack(np.meshgrid(np.linspace(*ax.get_xlim(), 150), np.linspace(*ax.get_ylim(), 150)), axis=-1)


def _levels(ax: Axes, plane: np.ndarray, heights: np.ndarray, levels: Any, style: str) -> None:
    ax.contour(plane[..., 0], plane[..., 1], heights, levels, colors=rcParams["text.color"], linestyles=style)


def _regression(ax: Axes, problem: Problem) -> None:
    x = np.linspace(-2, 2, _ROWS)
    y = 0.7 * x + np.random.default_rng(3).normal(size=_ROWS) * 0.4
    model = _solved(problem, x[:, None], y)
    ax.scatter(x, y, c=_COLOURS[0], lw=0, zorder=3)
    for side, style in ((-1, "--"), (0, "-"), (1, "--")):
        ax.plot(x, model["w"][0] * x + model["b"] + side * model["epsilon"], style, color=rcParams["text.color"])
    ax.set(xlabel="x", ylabel="y")


def _two_classes(ax: Axes, problem: Problem) -> None:
    X, groups = _clouds(ax, [(-1.1, -0.8), (1.1, 0.8)], 0.7)
    model = _solved(problem, X, 2 * groups - 1)
    for point, group in zip(X, groups, strict=True) if "delta" in model else ():
        ax.add_patch(Circle(point, model["delta"], color=_COLOURS[group], alpha=0.2, lw=0))
    plane = _plane(ax)
    scores, margin = plane @ model["w"] + model["b"], model.get("rho", 1)
    _levels(ax, plane, scores, [0], "-")
    _levels(ax, plane, scores, [-margin, margin], "--")


def _one_class(ax: Axes, problem: Problem) -> None:
    X, _ = _clouds(ax, [(2, 1.6)], 0.6)
    ax.scatter(0, 0, c=rcParams["text.color"], marker="+")
    model, plane = _solved(problem, X), _plane(ax)
    _levels(ax, plane, plane @ model["w"], [model["rho"]], "-")


def _ball(ax: Axes, problem: Problem) -> None:
    X, _ = _clouds(ax, [(2, 1.6)], 0.6)
    model = _solved(problem, X)
    ax.add_patch(Circle(model["a"], model["R"] ** 0.5, fill=False, color=rcParams["text.color"]))
    ax.autoscale_view()


def _many_classes(ax: Axes, problem: Problem, lookup: str) -> None:
    X, groups = _clouds(ax, [(-1.6, -0.9), (1.6, -0.9), (0, 1.7)], 0.7)
    model, plane = _solved(problem, X, **{lookup: groups}), _plane(ax)
    scores = plane @ model["w"].T + model["b"]
    for group in range(scores.shape[-1]):
        _levels(ax, plane, scores[..., group] - np.delete(scores, group, axis=-1).max(axis=-1), [0], "-")


def _grades(ax: Axes, problem: Problem, grade: str) -> None:
    X, groups = _clouds(ax, [(-1.8, -1), (0, 0), (1.8, 1)], 0.55)
    plane = _plane(ax)
    _levels(ax, plane, plane @ _solved(problem, X, **{grade: groups})["w"], 7, ":")


def picture(name: str) -> tuple[Callable[[Axes], None], str]:
    """How to draw a fit of the variant, and what the picture then shows."""
    problem = variants[name]
    data = _data(problem)
    family = next((name for name, shape in data.items() if shape.sizes and name not in ("x", "y")), None)
    if problem.targets:
        return partial(_regression, problem=problem), "The fitted line, and the tube within which errors are free."
    if family and isinstance(data[family].symbol, Lookup):
        return partial(
            _many_classes, problem=problem, lookup=family
        ), "Three classes, and where the best score changes."
    if family:
        return partial(_grades, problem=problem, grade=family), "Three grades, and lines of equal score."
    if "y" in data:
        dashed = "its margins" if problem.constraints else "the lines where the score is ±1"
        discs = " Each point may lie anywhere in its disc." * ("delta" in data)
        return partial(_two_classes, problem=problem), f"Two classes, the boundary and {dashed}.{discs}"
    if "w" not in problem.variables:
        return partial(_ball, problem=problem), "The points, and the ball that holds most of them."
    return partial(_one_class, problem=problem), "The points, and the line that parts most of them from the origin (+)."
