"""`FormulaClassifier`, `FormulaRegressor` and `FormulaOutlierDetector`."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin, RegressorMixin
from sklearn.utils.validation import column_or_1d

from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.trees import shapes
from svmnum.errors import DataError
from svmnum.estimators.base import Classifier, checked_labels, checked_rows, contests, named, present_classes
from svmnum.estimators.formula.base import FromFormulas, brief_of, fit_rows, keep, points_of
from svmnum.estimators.formula.score import Score
from svmnum.numeric import inputs, kernels, memory, progress

_ON_THE_BOUNDARY = 2e-7  # a score, beside the greatest, that the solvers do not tell from 0
_ROUNDING = 1e-13  # the same beside its terms, for where all rows lie on the boundary


class FormulaClassifier(FromFormulas, Classifier):
    """A classifier that solves any convex Problem, and predicts by a formula.

    A score such as `dot(w, x[i]) + b` predicts by its sign, and y fills `y[i]` as -1 and +1. With more than two classes
    each pair is fitted and the pairs vote, as in `SVC`. A score with a free class index, such as `dot(w[k], x[i])`,
    predicts its argmax, and y fills the Problem's one lookup with the places of the labels in `classes_`.

    Args:
        problem: What to solve: anything that `assemble` takes but a Dual.
        score_formula: The score of a new row `x[i]`, in the Problem's names.
        values: The Problem's parameters by name. A grid search reaches them as `values__C`.
        kernel: As for `KernelSVM`.
        gamma: As for `KernelSVM`.
        degree: The polynomial kernel's degree.
        coef0: The constant in the polynomial and sigmoid kernels.
        tol: The largest `gap_` that passes without an `AccuracyWarning`.

    Attributes:
        classes_: The labels, sorted.
        variables_: The Problem's variables by name; under a kernel, a vector is given by its coefficients over the
            training rows. Where pairs of classes are fitted, a list with one dict a pair.
        objective_: The Problem's objective at those variables; an array where pairs are fitted.
        gap_: How far, relatively, that is from the optimum, or a constraint that has no slack is from holding.
        support_: The numbers of the training rows that the model rests on, class by class.
        support_vectors_: Those rows; none for a precomputed kernel.
        n_support_: How many of them each class has.
        n_iter_: The steps that the solvers took in each fit.
        solver_: "tuned solver", or "general solver, because" and the reason.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **values: Any) -> Self:
        """Fit to dense or sparse rows. A weight of 2 counts a row twice. Keywords add to `values`."""
        brief = brief_of(self, values, sample_weight)
        name, index = _filled_by_y(brief.problem, brief.score, tuple(brief.values)), brief.score.class_index
        X = checked_rows(self, X, reset=True)
        labels, places = np.unique(checked_labels(self, y, X), return_inverse=True)
        weights = inputs.as_weights(brief.weights, len(places))
        present, places = present_classes(places, weights)
        self.classes_, brief = labels[present], brief._replace(weights=weights)
        self._in_pairs = index is None and len(self.classes_) > 2
        with memory.guarded("the fit", "use fewer rows"), progress.shown("fitting") as shown:
            points, fits, has_weight = points_of(self, X, weights), [], weights > 0
            if index is None:
                for title, rows, positive in contests(self, places):
                    rows = np.flatnonzero(has_weight) if rows is None else rows[has_weight[rows]]
                    brief.values[name] = 2.0 * (places == positive) - 1
                    with named(title if self._in_pairs else None, rows, len(places), shown):
                        fits.append(fit_rows(self, brief, points, rows))
            else:
                size, count = t.size_of(index), len(self.classes_)
                if brief.values.setdefault(size, count) != count:
                    raise DataError(f"{size} is given as {brief.values[size]}, but y holds {count} classes")
                brief.values[name] = places
                fits.append(fit_rows(self, brief, points, np.flatnonzero(has_weight)))
            keep(self, X, fits, places)
        return self

    def _asked_scores(self, X: Any) -> np.ndarray:
        scores = super()._asked_scores(X)
        return scores[:, 1:] - scores[:, :1] if scores.shape[1] == 2 else scores


class FormulaRegressor(RegressorMixin, FromFormulas):
    """A regressor that solves any convex Problem with `targets="y"`, and predicts the value of a formula.

    The arguments and attributes are those of `FormulaClassifier`, without `classes_`.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **values: Any) -> Self:
        """Fit to dense or sparse rows. A weight of 2 counts a row twice. Keywords add to `values`."""
        brief = brief_of(self, values, sample_weight)
        _require_one_number(brief.score, "a regressor")
        name = _filled_by_y(brief.problem, brief.score, tuple(brief.values))
        if brief.problem.shapes[name].symbol == t.LABELS:
            raise DataError('the Problem takes y[i] for a label -1 or +1; for real numbers give it targets="y"')
        X = checked_rows(self, X, reset=True)
        if y is None:
            raise DataError("FormulaRegressor requires y to be passed, but the target y is None")
        inputs.require_unmasked(y, "y")
        y = y if isinstance(y, np.ndarray) and y.ndim == 1 else column_or_1d(y, warn=True)
        brief.values[name] = inputs.as_array(y, "y", (kernels.count(X),))
        weights = inputs.as_weights(brief.weights, len(y))
        with memory.guarded("the fit", "use fewer rows"):
            points, rows = points_of(self, X, weights), np.flatnonzero(weights)
            keep(self, X, [fit_rows(self, brief._replace(weights=weights), points, rows, decides=False)])
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The score of each row."""
        return self._asked_scores(X)[:, 0]


class FormulaOutlierDetector(OutlierMixin, FromFormulas):
    """An estimator that solves a Problem without y, such as the one-class SVM, and calls a negative score an outlier.

    The arguments and attributes are those of `FormulaClassifier`, without `classes_`.

    Attributes:
        offset_: What `score_samples` exceeds `decision_function` by: minus the intercept of a linear score, else 0.
    """

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, **values: Any) -> Self:
        """Fit to dense or sparse rows; y is ignored. A weight of 2 counts a row twice. Keywords add to `values`."""
        brief = brief_of(self, values, sample_weight)
        _require_one_number(brief.score, "an outlier detector")
        if "y" in brief.problem.shapes:
            raise DataError("the Problem uses y[i], which an outlier detector does not get; use FormulaClassifier")
        X = checked_rows(self, X, reset=True)
        weights = inputs.as_weights(brief.weights, kernels.count(X))
        with memory.guarded("the fit", "use fewer rows"):
            points, rows = points_of(self, X, weights), np.flatnonzero(weights)
            keep(self, X, [fit_rows(self, brief._replace(weights=weights), points, rows)])
            some = super()._scores(kernels.take(X, rows[:: len(rows) // 64 + 1]))
        self.offset_ = -self.intercept_ if hasattr(self, "intercept_") else np.zeros(1)
        terms = [abs(own) for name, own in self.variables_.items() if name in brief.score.names and not np.ndim(own)]
        self._boundary = max(_ON_THE_BOUNDARY * np.abs(some).max(), _ROUNDING * max(terms, default=0))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The score of each row: negative for an outlier, and 0 on the boundary, where some support vectors lie."""
        scores = self._asked_scores(X)[:, 0]
        return np.where(np.abs(scores) <= self._boundary, 0.0, scores)

    def score_samples(self, X: Any) -> np.ndarray:
        """`decision_function` plus `offset_`."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """-1 for an outlier, and +1 for any other row."""
        return np.where(self.decision_function(X) < 0, -1, 1)


def _require_one_number(score: Score, who: str) -> None:
    if score.class_index is not None:
        raise DataError(f"{who} predicts one number a row, but the score has the free index {score.class_index}")


@lru_cache(maxsize=64)
def _filled_by_y(problem: Problem, score: Score, values: tuple[str, ...]) -> str:
    """The lookup for a score with a class index; else y, or failing that the one number a row that has no value."""
    used = shapes(problem.objective, *problem.constraints.values())
    unfilled = {
        name: shape.symbol
        for name, shape in used.items()
        if shape.axes == ("n",) and name not in (*values, *problem.variables)
    }
    lookups = {name: symbol.size for name, symbol in unfilled.items() if isinstance(symbol, t.Lookup)}
    if score.class_index is not None:
        size = t.size_of(score.class_index)
        if len(found := [name for name in lookups if lookups[name] == size]) != 1 or "y" in unfilled:
            has = "uses y[i]" if "y" in unfilled else f"has {' and '.join(found) or 'none'} without a value"
            raise DataError(
                f"the score has the class index {score.class_index}, so y fills the Problem's one lookup of size "
                f'{size}, as in indices={{"{score.class_index}, c[i]": "{size}"}}; but the Problem {has}'
            )
        return found[0]
    if "y" in unfilled:
        return "y"
    if len(found := [name for name in unfilled if name not in lookups]) == 1:
        return found[0]
    if lookups:
        raise DataError(
            f"for y to fill the lookup {min(lookups)}, the score needs a free class index, as in dot(w[k], x[i])"
        )
    raise DataError(
        "the Problem has no y[i]"
        + (
            f", and y could fill {' or '.join(found)}; give the others values"
            if found
            else ", so it cannot learn from y; use FormulaOutlierDetector or svmnum.solve"
        )
    )
