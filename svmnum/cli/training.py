"""From the flags of `svmnum fit` and its data to a model: one fit for each pair of classes."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from fractions import Fraction
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np

import svmnum
from svmnum.errors import DataError, NotSeparableError
from svmnum.files.cells import line_list, quoted
from svmnum.files.datasets import Dataset
from svmnum.files.models import Model
from svmnum.fitting.exact.reading import MOST_CELLS
from svmnum.numeric.kernels import Kernel

if TYPE_CHECKING:
    from derivations import Loss


class Trained(NamedTuple):
    """A model with each pair's objective, and the number of rows that are support vectors of any pair.

    `result` is what `fit` or `fit_exact` returned, where there are two classes, and no kernel or `--exact`.
    """

    model: Model
    objectives: list[float]
    n_support: int
    result: Any = None


def train_linear(args: Namespace, data: Dataset, loss: Loss, advance: Callable[[float], None]) -> Trained:
    """Fit each pair of classes on its own rows."""
    pairs = list(combinations(range(len(data.classes.labels)), 2))
    results, is_support = [], np.zeros(len(data.places), dtype=bool)
    for pair in pairs:
        rows = np.flatnonzero(np.isin(data.places, pair))
        X, y = data.X if len(pairs) == 1 else data.X[rows], np.where(data.places[rows] == pair[1], 1.0, -1.0)
        try:
            result: Any = (
                svmnum.fit_exact(_written(data), y, C=args.C) if args.exact else svmnum.fit(X, y, float(args.C), loss)
            )
        except NotSeparableError as error:
            _not_separable(args, data, rows[np.flatnonzero(error.weights)], error)
        is_support[rows[np.asarray(result.support, dtype=int)]] = True
        results.append((result.theta, result.theta0, result.objective, result.gap))
        advance(len(results) / len(pairs))
    theta, theta0, objectives, gaps = (np.array(values, dtype=float) for values in zip(*results, strict=True))
    totals = float(objectives.sum()), float(gaps.max())
    model = Model(theta, theta0, data.classes, data.columns, float(args.C), args.loss, *totals)
    return Trained(model, objectives.tolist(), int(is_support.sum()), result if len(pairs) == 1 else None)


def train_kernel(args: Namespace, data: Dataset) -> Trained:
    """Fit `KernelSVM`, whose defaults stand in for the flags that are left out."""
    settings = {name: value for name in ("gamma", "degree", "coef0") if (value := getattr(args, name)) is not None}
    if args.exact:
        return _train_polynomial_exactly(args, data, {"gamma": "scale"} | settings)
    settings = {name: float(value) if isinstance(value, Fraction) else value for name, value in settings.items()}
    svm = svmnum.KernelSVM(float(args.C), args.kernel, multi_class="ovo", **settings)
    try:
        svm.fit(data.X, data.places)
    except NotSeparableError as error:
        _not_separable(args, data, np.flatnonzero(error.weights), error)
    objectives = np.atleast_1d(svm.objective_)
    model = Model(
        *(svm.dual_coef_, svm.intercept_, data.classes, data.columns, float(args.C), args.loss),
        objective=float(objectives.sum()),
        gap=float(svm.gap_),
        kernel=Kernel(args.kernel, float(svm.gamma_), svm.degree, float(svm.coef0)),
        support_vectors=svm.support_vectors_,
    )
    return Trained(model, objectives.tolist(), len(svm.support_))


def _train_polynomial_exactly(args: Namespace, data: Dataset, settings: dict[str, Any]) -> Trained:
    try:
        result = svmnum.fit_exact(_written(data), data.places, args.C, "poly", **settings)
    except NotSeparableError as error:
        _not_separable(args, data, np.flatnonzero(error.weights), error)
    assert result.kernel is not None
    support, objective = list(result.support), float(result.objective)
    coefficients, intercepts = np.array([result.beta], dtype=float)[:, support], np.array([float(result.theta0)])
    model = Model(
        *(coefficients, intercepts, data.classes, data.columns, float(args.C), args.loss),
        objective=objective,
        gap=float(result.gap),
        kernel=Kernel("poly", float(result.kernel.gamma), result.kernel.degree, float(result.kernel.coef0)),
        support_vectors=data.X[support],
    )
    return Trained(model, [objective], len(support), result)


def _written(data: Dataset) -> np.ndarray:
    if data.written is None:
        raise DataError(f"is too large for exact arithmetic: --exact takes up to {MOST_CELLS:,} cells")
    return data.written


def _not_separable(args: Namespace, data: Dataset, proof: np.ndarray, error: NotSeparableError) -> NoReturn:
    labels = data.classes.labels
    which = " and ".join(quoted(labels[k]) for k in np.unique(data.places[proof])) + " " if len(labels) > 2 else ""
    where = "" if args.kernel in (None, "linear") else " in the kernel's space"
    raise NotSeparableError(
        f"{args.data}: the classes {which}are not separable, so there is no hard margin: "
        f"no hyperplane{where} separates even {line_list(data.lines[proof].tolist())}. Use a finite -C",
        error.weights,
    ) from error
