"""The site's figures, drawn by `svmnum.plots` for a light and for a dark page."""

from __future__ import annotations

import io
import math
from collections.abc import Callable
from functools import cache, partial
from html import escape

import gallery
import numpy as np
import worked_example
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from mkdocs.utils import get_relative_url
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale
from sympy import Symbol

import svmnum
from derivations.language.printing import pretty
from derivations.svm import variants
from svmnum import plots


def _clouds(ax: Axes, apart: float, C: float) -> Axes:
    y = np.repeat([-1, 1], 16)
    X = np.random.default_rng(3).normal(size=(32, 2)) * 0.7 + apart * y[:, None] * [1, 0.7]
    return plots.boundary(X, y, svmnum.fit(X, y, C=C), ax)


@cache
def _cancer() -> tuple[np.ndarray, np.ndarray, object]:
    X, y = load_breast_cancer(return_X_y=True)
    return scale(X), y, svmnum.fit(scale(X), y)


_PICTURES: dict[str, Callable[[Axes], object]] = {
    "margin": partial(_clouds, apart=1.9, C=math.inf),
    "slacks": partial(_clouds, apart=0.8, C=1),
    "margins": lambda ax: plots.margins(*_cancer(), ax, classes=["malignant", "benign"]),
    "losses": lambda ax: plots.losses(ax=ax),
    "subgradients": lambda ax: plots.subgradients(svmnum.subgradient_descent(*_cancer()[:2]), _cancer()[2], ax),
    "example": lambda ax: plots.boundary(worked_example.X, worked_example.Y, worked_example.solved(), ax),
    "path": lambda ax: plots.path(svmnum.exact_path(worked_example.X, worked_example.Y), ax),
} | {name: gallery.picture(name)[0] for name in variants}


@cache
def _drawn(name: str) -> dict[str, bytes]:
    """For each shade of page. The two differ only in their ink."""
    with style.context("dark_background"):
        canvas, image = Figure(figsize=(5, 4.4), layout="constrained"), io.BytesIO()
        _PICTURES[name](canvas.subplots())
        canvas.savefig(image, format="svg", transparent=True)
    return {"light": image.getvalue().replace(b"#ffffff", b"#000000"), "dark": image.getvalue()}


def figure(page: Page, config: MkDocsConfig, files: Files, name: str, caption: str) -> str:
    if name not in _PICTURES:
        raise PluginError(f"there is no figure {name}")
    images = ""
    for shade, content in _drawn(name).items():
        files.append(file := File.generated(config, f"assets/{name}-{shade}.svg", content=content))
        images += f'<img src="{get_relative_url(file.url, page.url)}#only-{shade}" alt="{escape(caption)}">'
    return f"<figure>{images}<figcaption>{escape(caption)}</figcaption></figure>"


def of_variant(page: Page, config: MkDocsConfig, files: Files, name: str) -> str:
    settings = (f"{pretty(Symbol(key))} = {value:g}" for key, value in gallery.settings(variants[name]).items())
    return figure(page, config, files, name, f"{gallery.picture(name)[1]} Here {' and '.join(settings)}.")
