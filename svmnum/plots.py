"""Pictures of a fit, of its path in C, of the losses and of subgradient descent.

Each function draws on the matplotlib `Axes` that it is given, or on a new figure, and returns the `Axes`. Lines and
text take the colour `rcParams["text.color"]`, so a dark style works too.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from scipy import sparse

from derivations.printable import printable
from svmnum.errors import DataError
from svmnum.numeric import inputs

if TYPE_CHECKING:
    from derivations import Loss
    from svmnum.fitting.exact.path import ExactPath

__all__ = ["boundary", "losses", "margins", "path", "subgradients"]

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_BLUE, _RED, _GREEN, _PINK, _ORANGE = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"
# Losses often coincide in part, so a broad pale line lies under thin and broken ones.
_CURVES: tuple[dict[str, Any], ...] = (
    {"color": _BLUE, "lw": 2.4},
    {"color": _ORANGE, "lw": 5, "alpha": 0.6, "zorder": 1},
    {"color": _RED, "lw": 1.8, "ls": "--"},
    {"color": _PINK, "lw": 2.6, "ls": (0, (1, 1))},
    {"color": _GREEN, "lw": 2, "ls": "-."},
)
_MOST_POINTS = 3000
_MOST_NAMED = 8  # curves of a path; more than these share one key
_FONT_SIZE = 12
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def boundary(
    X: Any,
    y: Any,
    result: Any,
    ax: Axes | None = None,
    *,
    classes: Sequence[object] | None = None,
    features: Sequence[object] | None = None,
) -> Axes:
    """Draw two-dimensional data with the boundary, its margins, the support vectors and the slacks.

    A slack is drawn as the shortest way from a point to its own margin. Of more than 3,000 rows, a sample is shown.

    Args:
        X: The rows that were fitted, with two columns.
        y: Their labels.
        result: What `fit` or `fit_exact` returned for them.
        ax: Where to draw.
        classes: Names for the negative and the positive class; by default, the labels.
        features: Names for the two columns; by default, a data frame's own.
    """
    features = getattr(X, "columns", None) if features is None else features
    points, signs, names, theta, theta0 = _read_fit(X, y, result, classes)
    if points.shape[1] != 2:
        raise DataError(f"boundary needs two features, and X has {points.shape[1]}; plots.margins takes any number")
    n = len(signs)
    is_support = np.isin(np.arange(n), getattr(result, "support", []))
    shown = np.sort(np.random.default_rng(0).permutation(n)[:_MOST_POINTS])
    points, signs, is_support = sparse.csr_array(points[shown]).toarray(), signs[shown], is_support[shown]
    ax, ink = _axes(ax), rcParams["text.color"]
    size = float(np.clip(350 / np.sqrt(len(points)), 7, 50))
    opacity = min(0.2 + size / 40, 1)
    legend: list[tuple[Any, object]] = []
    for sign, name, colour, marker in zip((-1, 1), names, (_BLUE, _RED), "so", strict=True):
        own = points[signs == sign]
        dots = ax.scatter(own[:, 0], own[:, 1], s=size * (1 + sign / 10), c=colour, marker=marker, lw=0, zorder=3)
        legend.append((dots, name))
    if is_support.any():
        style: dict[str, Any] = {"s": 3.2 * size, "lw": min(size / 30, 1.2), "facecolors": "none", "edgecolors": ink}
        legend.append((ax.scatter(*points[is_support].T, alpha=opacity, zorder=2.5, **style), "support vector"))
    in_view = points
    if theta.any():
        shortfall = 1 - signs * (points @ theta + theta0)
        short = shortfall > 1e-6
        ends = points[short] + np.outer(signs[short] * shortfall[short], theta / (theta @ theta))
        if short.any():
            segments = list(np.stack([points[short], ends], axis=1))
            slacks = LineCollection(segments, colors=_GREEN, lw=min(size / 25, 1.8), alpha=opacity)
            legend.append((ax.add_collection(slacks, autolim=False), "slack"))
        # At a tiny C the margins lie far away, and showing them would shrink the data to a dot.
        near = (abs(ends - points.mean(axis=0)) <= np.ptp(points, axis=0)).all(axis=1)
        in_view = np.vstack([points, ends[near]])
    _frame(ax, in_view)
    if theta.any():
        legend += _draw_band(ax, theta, theta0)
    remarks = ["θ = 0: there is no boundary"] * (not theta.any()) + [f"{len(shown):,} of {n:,} rows"] * (len(shown) < n)
    if remarks:
        ax.set_title("; ".join(remarks), fontsize=_FONT_SIZE)
    across, up = ("x₁", "x₂") if features is None else _two(features, "features")
    return _finish(ax, across, up, legend)


def margins(X: Any, y: Any, result: Any, ax: Axes | None = None, *, classes: Sequence[object] | None = None) -> Axes:
    """Draw each class's histogram of the margins m = y f(x), for data of any dimension.

    Rows left of 0 are misclassified, and rows left of 1 have slack. The arguments are those of `boundary`.
    """
    points, signs, names, theta, theta0 = _read_fit(X, y, result, classes)
    values = signs * (points @ theta + theta0)
    # A few far rows must not squeeze all others into one bar.
    lower, upper = np.quantile(values, [0.05, 0.95])
    reach = max(upper - lower, 1)
    low, high = min(max(values.min(), lower - reach), -0.5), max(min(values.max(), upper + reach), 1.5)
    width = (high - low) / np.clip(2 * np.sqrt(len(values)), 15, 50)
    # One bar is centred on m = 1, where the support vectors gather.
    edges = 1 + width * (np.arange(np.floor((low - 1) / width - 0.5), np.ceil((high - 1) / width - 0.5) + 1) + 0.5)
    ax, ink = _axes(ax), rcParams["text.color"]
    legend: list[tuple[Any, object]] = []
    below = np.zeros(len(edges) - 1)
    for sign, name, colour in zip((-1, 1), names, (_BLUE, _RED), strict=True):
        counts = np.histogram(np.clip(values[signs == sign], edges[0], edges[-1]), edges)[0]
        legend.append((ax.bar(edges[:-1] + width / 2, counts, 0.9 * width, bottom=below, color=colour), name))
        below = below + counts
    legend.append((ax.axvline(0, color=ink, lw=1.6), "boundary"))
    legend.append((ax.axvline(1, color=ink, lw=1.2, ls="--"), "margin"))
    ax.set_ylim(0, 1.05 * below.max())
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    wrong = np.count_nonzero(np.where(signs > 0, values <= 0, values < 0))  # f = 0 predicts the negative class
    title = f"{wrong:,} of {len(values):,} rows misclassified"
    if beyond := np.count_nonzero((values < edges[0]) | (values > edges[-1])):
        title += f"\n{beyond:,} far out, counted in the end bars"
    ax.set_title(title, fontsize=_FONT_SIZE)
    return _finish(ax, "m = y f(x)", "rows", legend)


def path(path: ExactPath, ax: Axes | None = None, *, alpha: bool = False) -> Axes:
    """Draw θ and θ₀ against C, on a logarithmic scale, with a dotted line at each breakpoint.

    Where θ₀ is not unique, its interval is shaded.

    Args:
        path: What `exact_path` returned.
        ax: Where to draw.
        alpha: Whether to draw each row's α/C instead, as is always done with a kernel.
    """
    if not hasattr(path, "breakpoints"):
        raise DataError(f"path must come from exact_path; a {type(path).__name__} has no breakpoints")
    pieces, turns = list(path.pieces()), np.array(path.breakpoints, dtype=float)
    alpha = alpha or not pieces[0].theta
    first, last = turns[[0, -1]] if len(turns) else (1, 1)
    C = np.union1d(np.geomspace(first / 5, last * 5, 300), turns)
    lines = np.array([piece.alpha if alpha else [*piece.theta, *piece.theta0_interval] for piece in pieces], float)
    lines = lines[turns.searchsorted(C)]
    curves = (lines[..., 0] + lines[..., 1] * C[:, None]).T
    ax, ink = _axes(ax), rcParams["text.color"]
    letter, named = ("α", curves / C) if alpha else ("θ", curves[:-2])
    legend: list[tuple[Any, object]] = []
    if len(named) > _MOST_NAMED:
        legend.append((ax.plot(C, named.T, color=_BLUE, lw=1, alpha=0.6)[0], f"each entry of {letter}"))
    else:
        for k, curve in enumerate(named):
            (line,) = ax.plot(C, curve, **_CURVES[k] if k < len(_CURVES) else {"color": f"C{k}"})
            legend.append((line, f"{letter}{k + 1}".translate(_LOWERED)))
    if not alpha:
        ax.fill_between(C, *curves[-2:], color=ink, alpha=0.15, lw=0)
        legend.append((ax.plot(C, curves[-2:].mean(axis=0), color=ink, lw=1.6)[0], "θ₀"))
    if len(turns):
        style: dict[str, Any] = {"colors": ink, "linestyles": ":", "lw": 0.8, "alpha": min(0.6, 0.1 + 10 / len(turns))}
        legend.append((ax.vlines(turns, 0, 1, transform=ax.get_xaxis_transform(), **style), "breakpoint"))
    ax.set(xscale="log", xlim=C[[0, -1]])
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if C[-1] < 100 * C[0] else (1,), numticks=7))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(NullFormatter())
    return _finish(ax, "C", "α/C" if alpha else "coefficient", legend)


def losses(which: Sequence[str | Loss] | None = None, ax: Axes | None = None) -> Axes:
    """Draw losses against the 0-1 loss, as functions of the margin.

    Args:
        which: Names or `Loss` objects, as `fit` takes them; by default, all the built-in losses.
        ax: Where to draw.
    """
    from derivations import Loss
    from derivations.language.printing import pretty
    from derivations.svm.losses import LOSSES
    from svmnum.fitting.request import as_loss
    from svmnum.numeric.formulas import values

    if isinstance(which, Axes):
        raise DataError("the first argument names the losses; pass the Axes as ax=")
    chosen = list(LOSSES) if which is None else [which] if isinstance(which, str | Loss) else list(which)
    m = np.linspace(-2, 3, 501)
    with np.errstate(all="ignore"):
        curves = [values(as_loss(loss).formula, m=m) for loss in chosen]
    ax = _axes(ax)
    legend: list[tuple[Any, object]] = [
        (ax.plot([m[0], 0, 0, m[-1]], [1, 1, 0, 0], color=rcParams["text.color"], lw=1.6)[0], "0-1")
    ]
    for k, (loss, curve) in enumerate(zip(chosen, curves, strict=True)):
        (line,) = ax.plot(m, curve, **_CURVES[k] if k < len(_CURVES) else {"color": f"C{k}"})
        legend.append((line, loss.replace("_", " ") if isinstance(loss, str) else pretty(loss.formula)))
    # Steep losses leave the picture at the top, but each shows its value at the boundary.
    top = max([4.0, *(1.5 * curve[m.searchsorted(0)] for curve in curves)])
    bottom = min([0.0, *(curve.min() for curve in curves)])
    ax.set(xlim=(m[0], m[-1]), ylim=(bottom - 0.03 * (top - bottom), top))
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    return _finish(ax, "m = y f(x)", "loss", legend)


def subgradients(descent: Any, optimum: Any, ax: Axes | None = None) -> Axes:
    """Draw how far each step of a subgradient descent is above the optimum, on a logarithmic scale.

    Args:
        descent: What `subgradient_descent` returned.
        optimum: What `fit` returned for the same problem, or its objective.
        ax: Where to draw.
    """
    least = float(inputs.as_array(getattr(optimum, "objective", optimum), "optimum", ()))
    excess = (np.asarray(descent.history, dtype=float) - least) / (abs(least) or 1)
    if np.nanmin(excess) < -1e-6:
        raise DataError(f"the descent falls below {least:g}, so that is not the optimum of the same problem")
    excess = np.maximum(excess, np.finfo(float).eps)
    ax = _axes(ax)
    legend: list[tuple[Any, object]] = [
        (ax.semilogy(excess, color=_ORANGE, lw=0.9)[0], "each step"),
        (ax.semilogy(np.fmin.accumulate(excess), color=_BLUE, lw=2.2)[0], "best so far"),
    ]
    ax.grid(axis="y", alpha=0.25)
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    ax.set_title(f"distance from the optimum, {least:.6g}", fontsize=_FONT_SIZE)
    return _finish(ax, "step", "relative excess", legend)


def _read_fit(
    X: Any, y: Any, result: Any, classes: Sequence[object] | None
) -> tuple[inputs.Matrix, np.ndarray, Sequence[object], np.ndarray, float]:
    points = inputs.as_matrix(X)
    signs, labels = inputs.as_labels(y, points.shape[0])
    if not len(getattr(result, "theta", ())):
        raise DataError(
            f"result must be a linear fit, from fit or fit_exact; this {type(result).__name__} has no theta"
        )
    theta = inputs.as_array(result.theta, "the result's theta", (points.shape[1],))
    return points, signs, labels if classes is None else _two(classes, "classes"), theta, float(result.theta0)


def _two(names: Sequence[object], what: str) -> list[object]:
    if len(names) != 2:
        raise DataError(f"{what} must hold two names, not {len(names)}")
    return list(names)


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(5, 4.4), layout="constrained")[1]


def _frame(ax: Axes, points: np.ndarray) -> None:
    """Fit the view to the points, with true angles unless the two columns differ much in scale."""
    centre, spans = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0)
    spans = np.where(spans > 0, spans, spans.max() or 1)
    if spans.max() <= 5 * spans.min():
        spans = np.array([1.3, 1]) * max(spans[0] / 1.3, spans[1])
        ax.set_aspect("equal")
    ax.set_xlim(centre[0] - 0.58 * spans[0], centre[0] + 0.58 * spans[0])
    ax.set_ylim(centre[1] - 0.58 * spans[1], centre[1] + 0.58 * spans[1])


def _draw_band(ax: Axes, theta: np.ndarray, theta0: float) -> list[tuple[Any, object]]:
    """The lines f = -1, 0 and 1. Contours of f on the view's corners are exact, however the axes are scaled."""
    ink = rcParams["text.color"]
    across, up = np.meshgrid(ax.get_xlim(), ax.get_ylim())
    f = theta[0] * across + theta[1] * up + theta0
    ax.contourf(across, up, f, levels=[-1, 1], colors=[ink], alpha=0.06, zorder=0)
    ax.contour(across, up, f, levels=[-1, 0, 1], colors=[ink], linewidths=[1, 1.8, 1], linestyles=["--", "-", "--"])
    return [(Line2D([], [], color=ink, lw=1.8), "boundary"), (Line2D([], [], color=ink, lw=1, ls="--"), "margin")]


def _finish(ax: Axes, across: object, up: object, legend: Sequence[tuple[Any, object]]) -> Axes:
    """Label the axes, and put the legend below them, where it hides nothing and suits a narrow page."""

    def plain(text: object, most: int) -> dict[str, Any]:
        shown = printable(text)
        shown = shown if len(shown) <= most else shown[: most - 1] + "…"
        return {"text": shown, "parse_math": False, "usetex": False, "fontsize": _FONT_SIZE}

    ax.xaxis.label.update(plain(across, 40))
    ax.yaxis.label.update(plain(up, 32))
    ax.tick_params(labelsize=_FONT_SIZE - 1)
    ax.spines[["top", "right"]].set_visible(False)
    longest = max(len(printable(name)) for _, name in legend)
    box = ax.legend(
        [handle for handle, _ in legend],
        ["-"] * len(legend),  # set below: matplotlib would hide a name that starts with an underscore
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=3.3,
        ncols=1 if longest > 20 else 2 if longest > 14 or len(legend) == 4 else 3,
        frameon=False,
        fontsize=_FONT_SIZE,
        handlelength=1.5,
        handletextpad=0.4,
        columnspacing=0.9,
    )
    for text, (_, name) in zip(box.get_texts(), legend, strict=True):
        text.update(plain(name, 40))
    # A crowd is drawn small and faint, but its key must still be legible.
    for key in box.legend_handles:
        if isinstance(key, PathCollection):
            key.set_sizes(np.maximum(key.get_sizes(), 40))
        if isinstance(key, PathCollection | Line2D):
            key.set(alpha=max(key.get_alpha() or 1, 0.6), linewidth=max(np.max(key.get_linewidth()), 1))
    return ax
