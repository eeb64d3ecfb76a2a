import io
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from scipy import sparse

import svmnum
from derivations import Loss
from svmnum import DataError, plots

rng = np.random.default_rng(0)
y = np.resize([-1, 1], 40)
X = rng.normal(size=(40, 2)) + np.outer(y, [1, 0.5])


@pytest.fixture
def ax():
    return Figure(layout="constrained").add_subplot()


@pytest.fixture(scope="module")
def result():
    return svmnum.fit(X, y)


def keys(ax):
    ax.figure.savefig(io.BytesIO(), format="svg")
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_plots_is_there_after_a_plain_import():
    subprocess.run([sys.executable, "-c", "import svmnum; assert svmnum.plots.boundary"], check=True)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_boundary_draws_the_fit_where_it_is(ax, result, form):
    assert plots.boundary(form(X), y, result, ax) is ax
    assert keys(ax) == ["-1", "1", "support vector", "slack", "boundary", "margin"]
    assert np.array_equal(ax.collections[2].get_offsets(), X[result.support])
    (slacks,) = [drawn for drawn in ax.collections if isinstance(drawn, LineCollection)]
    lengths = [math.dist(*segment) for segment in slacks.get_segments()]
    assert lengths == pytest.approx(result.slack[result.slack > 1e-6] * result.margin)
    (lines,) = [drawn for drawn in ax.collections if isinstance(drawn, ContourSet) and not drawn.filled]
    for level, path in zip([-1, 0, 1], lines.get_paths(), strict=True):
        assert path.vertices @ result.theta + result.theta0 == pytest.approx([level] * 2, abs=1e-9)


def test_boundary_takes_an_exact_fit_and_one_without_a_boundary(ax):
    corners, labels = [[1, 1], [-1, -1], [1, -1], [-1, 1]], list("aabb")
    plots.boundary(corners, labels, svmnum.fit_exact(corners, labels), ax)
    assert keys(ax) == ["a", "b", "support vector"]
    assert "no boundary" in ax.get_title()


def test_a_sample_of_many_rows_says_so(ax):
    many, labels = np.tile(X, (100, 1)), np.tile(y, 100)
    assert plots.boundary(many, labels, svmnum.fit(many, labels), ax).get_title() == "3,000 of 4,000 rows"


def test_names_stay_text(ax, result):
    frame = pd.DataFrame(X, columns=["$\\bad{$", "up\x1b"])
    plots.boundary(frame, np.where(y > 0, "_b", "$a^$"), result, ax)
    assert keys(ax)[:2] == ["$a^$", "_b"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("$\\bad{$", "up\\x1b")


def test_margins_counts_every_row_even_a_far_one(ax, result):
    rows = np.vstack([X[:-1], [1e6, 1e6]])
    assert plots.margins(rows, y, result, ax) is ax
    assert [sum(bars.datavalues) for bars in ax.containers] == [20, 20]
    wrong = np.sum(y * (rows @ result.theta + result.theta0) < 0)
    assert ax.get_title() == f"{wrong} of 40 rows misclassified\n1 far out, counted in the end bars"
    assert ax.get_xlim()[1] < 20


def test_losses_draws_the_formulas(ax):
    assert plots.losses(["hinge", Loss("exp(-m)")], ax) is ax
    assert keys(ax) == ["0-1", "hinge", "exp(-m)"]
    m, hinge = ax.lines[1].get_data()
    assert hinge == pytest.approx(np.maximum(0, 1 - m))
    assert ax.lines[2].get_ydata() == pytest.approx(np.exp(-m))


def test_without_axes_a_new_figure_is_made():
    from matplotlib import pyplot

    ax = plots.losses()
    assert keys(ax) == ["0-1", "hinge", "squared hinge", "least squares", "huber", "log"]
    pyplot.close(ax.figure)


def test_subgradients_draws_the_excess_over_the_optimum(ax, result):
    descent = svmnum.subgradient_descent(X, y, steps=50)
    assert plots.subgradients(descent, result, ax) is ax
    assert ax.lines[0].get_ydata() == pytest.approx(descent.history / result.objective - 1)
    assert ax.lines[1].get_ydata()[-1] == pytest.approx(descent.objective / result.objective - 1)
    with pytest.raises(DataError, match="not the optimum"):
        plots.subgradients(descent, 2 * descent.objective, ax)


def test_data_that_does_not_fit_the_picture_is_refused(ax, result):
    with pytest.raises(DataError, match="theta must hold 1 numbers"):
        plots.margins(X[:, :1], y, result, ax)
    with pytest.raises(DataError, match="two features"):
        plots.boundary(X[:, :1], y, svmnum.fit(X[:, :1], y), ax)


def test_the_path_is_drawn_through_the_exact_solutions(ax):
    path = svmnum.exact_path([[0, 1], [1, 0], [1, 1], [4, 3]], [-1, -1, 1, 1])
    assert keys(plots.path(path, ax)) == ["θ₁", "θ₂", "θ₀", "breakpoint"]
    for place in (0, 100, 200, -1):
        result = path.at(ax.lines[0].get_xdata()[place])
        assert [line.get_ydata()[place] for line in ax.lines] == pytest.approx([*result.theta, result.theta0])


def test_with_a_kernel_the_path_shows_the_weights(ax):
    assert keys(plots.path(svmnum.exact_path([[0], [0]], [0, 1], "poly"), ax)) == ["α₁", "α₂"]
    assert ax.lines[0].get_ydata() == pytest.approx(1)
