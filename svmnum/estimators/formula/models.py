"""`FormulaClassifier` and `FormulaRegressor`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import RegressorMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, column_or_1d

from derivations.language import terms as t
from derivations.language.notation.scope import Formula
from derivations.language.problem import Problem
from derivations.language.trees import shapes
from svmnum.errors import DataError, NotSeparableError, SvmError, warn
from svmnum.estimators.base import Classifier, Estimator, checked_labels, checked_rows, contests
from svmnum.estimators.formula.kernels import ignores_a_constant, in_inner_products
from svmnum.estimators.formula.score import Score
from svmnum.estimators.formula.solving import FormulaFit, fit_formula
from svmnum.numeric import inputs, kernels, memory
from svmnum.numeric.kernels import Kernel

_PREFIX = "values__"
_LIFT = 4  # times the largest entry; as much as taking away the mean entry can call for, as a rule
_ENTRIES_AT_ONCE = 2**22  # of the kernel between new rows and training rows


class _FromFormulas(Estimator):
    def __init__(
        self,
        problem: Problem,
        score_formula: Formula,
        values: Mapping[str, Any] | None = None,
        kernel: str | Callable[[Any, Any], Any] = "linear",
        gamma: float | str = "scale",
        *,
        degree: int = 3,
        coef0: float = 0.0,
        tol: float = 1e-8,
    ) -> None:
        self.problem = problem
        self.score_formula = score_formula
        self.values = values
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments; if `deep`, also each entry of `values`, under a name like `values__C`."""
        nested = self.values if deep and isinstance(self.values, Mapping) else {}
        return super().get_params(deep) | {f"{_PREFIX}{name}": value for name, value in nested.items()}

    def set_params(self, **params: Any) -> Self:
        """Set arguments. `values__C=10` sets one entry, in a new dict, since others may hold the old one."""
        super().set_params(**{name: value for name, value in params.items() if not name.startswith(_PREFIX)})
        if nested := {name.removeprefix(_PREFIX): value for name, value in params.items() if name.startswith(_PREFIX)}:
            self.values = {**(self.values or {}), **nested}
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def _read(self, more_values: Mapping[str, Any]) -> tuple[Problem, Score, dict[str, Any]]:
        """The Problem, the score and the values, refused before any work if they do not go together."""
        for name in ("gap_", "support_", "support_vectors_", "gamma_"):
            self.__dict__.pop(name, None)  # a fit that fails must not leave parts of two models in use
        if not isinstance(self.problem, Problem):
            raise DataError(f"problem must be a derivations.Problem, not a {type(self.problem).__name__}")
        if not isinstance(self.values, Mapping | None):
            raise DataError(f'values must map names to values, as in {{"C": 1.0}}; not {self.values!r}')
        problem = copy(self.problem)  # it remembers what it works out, and a fit may not change an argument
        score, values = Score(self.score_formula, problem), {**(self.values or {}), **more_values}
        if taken := values.keys() & {"x", "y"}:
            raise DataError(f"{min(taken)} comes from fit(X, y), so it has no place in values")
        if "sample_weight" in values and "sample_weight" not in problem.shapes:
            raise DataError(
                "the Problem takes no weights: write sample_weight[i] into it, where a row's weight belongs"
            )
        if self.kernel != "linear":
            in_inner_products(problem)
            score.require_inner_products(problem)
        return problem, score, values

    def _table(self, X: Any) -> Any:
        """What the Problem is assembled from: X, or the kernel matrix."""
        inputs.as_positive(self.tol, "tol")
        if self.kernel == "linear":
            return X
        if self.kernel == "precomputed":
            gram = kernels.Explicit.checked(X)
            # Only a lift that is the same for all entries leaves the intercept as it is.
            return gram.K + _LIFT * np.abs(gram.K).max() if gram.lift.any() else gram.K
        kernel = Kernel(self.kernel, 1.0, self.degree, self.coef0)
        self.gamma_ = kernels.gamma_for(self.gamma, None if callable(self.kernel) else X, np.ones(kernels.count(X)))
        return replace(kernel, gamma=self.gamma_).matrix(X, X)

    def _keep(self, X: Any, fits: list[FormulaFit], rows: Iterable[np.ndarray]) -> None:
        """Set the attributes from the fits and the numbers of their rows."""
        if self.kernel == "precomputed" and not all(ignores_a_constant(self.problem, fit.variables) for fit in fits):
            inputs.as_gram(X)  # then it has to be semidefinite as it is, with no lift
        self._scorers = [fit.scorer for fit in fits]
        self._kernel: Kernel | None = None
        self._columns: list[np.ndarray] = []
        if self.kernel != "linear":
            supports = [numbers[fit.scorer.support] for fit, numbers in zip(fits, rows, strict=True)]
            self.support_ = np.unique(np.concatenate(supports))
            self._columns = [self.support_.searchsorted(support) for support in supports]
        if self.kernel not in ("linear", "precomputed"):
            self.support_vectors_ = kernels.take(X, self.support_)
            self._kernel = Kernel(self.kernel, self.gamma_, self.degree, self.coef0)
        self.variables_ = [fit.variables for fit in fits] if fits[1:] else fits[0].variables
        self.objective_: Any = np.array([fit.objective for fit in fits]) if fits[1:] else fits[0].objective
        self.gap_ = max(fit.gap for fit in fits)
        if self.gap_ > self.tol:
            warn(f"the model misses tol = {self.tol:g}: its gap is {self.gap_:.1e}; centring and scaling X may help")

    def _asked_scores(self, X: Any) -> np.ndarray:
        """A column for each fit, or for each class."""
        check_is_fitted(self)
        X = checked_rows(self, X, reset=False)
        step = max(_ENTRIES_AT_ONCE // max(scorer.width for scorer in self._scorers), 1)
        scores = np.vstack(
            [self._batch_scores(kernels.take(X, batch)) for batch in gen_batches(kernels.count(X), step)]
        )
        if not np.isfinite(scores).all():
            raise DataError(f"the score of row {np.isfinite(scores).all(axis=1).argmin()} is undefined or overflows")
        return scores

    def _batch_scores(self, X: Any) -> np.ndarray:
        X = sparse.csr_array(X) if sparse.issparse(X) else X
        if not self._columns:
            return np.column_stack([scorer(X) for scorer in self._scorers])
        K = self._kernel.matrix(X, self.support_vectors_) if self._kernel else inputs.dense(X[:, self.support_])
        return np.column_stack([scorer(K[:, at]) for scorer, at in zip(self._scorers, self._columns, strict=True)])


class FormulaClassifier(_FromFormulas, Classifier):
    """A classifier that solves any convex QP, and predicts by a formula.

    A score such as `dot(w, x[i]) + b` predicts by its sign, and y fills `y[i]` as -1 and +1. With more than two classes
    each pair is fitted and the pairs vote, as in `SVC`. A score with a free class index, such as `dot(w[k], x[i])`,
    predicts its argmax, and y fills the Problem's one lookup with the places of the labels in `classes_`.

    Args:
        problem: What to solve: anything that `assemble` takes but a Dual.
        score_formula: The score of a new row `x[i]`, in the Problem's names.
        values: The Problem's parameters by name. A grid search reaches them as `values__C`.
        kernel: As for `KernelSVM`. Any but "linear" solves the derived dual, which holds the n × n matrix.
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
        support_: Under a kernel, the numbers of the training rows that the score needs.
        support_vectors_: Those rows, unless the kernel is precomputed.
    """

    def fit(self, X: Any, y: Any, **values: Any) -> Self:
        """Fit to dense or sparse rows. Keywords add to `values`; cross-validation splits those with one entry a row."""
        problem, score, values = self._read(values)
        name = _filled_by_y(problem, score, values)
        X = checked_rows(self, X, reset=True)
        self.classes_, places = np.unique(checked_labels(self, y, X), return_inverse=True)
        if len(self.classes_) < 2:
            raise DataError("y holds only one class; at least two classes are needed")
        self._in_pairs = score.class_index is None and len(self.classes_) > 2
        with memory.guarded("the fit", "use fewer rows"):
            table, every = self._table(X), np.arange(len(places))
            if score.class_index is None:
                parts = [(title, every if rows is None else rows, k) for title, rows, k in contests(self, places)]
                fits = [
                    self._fit_two(problem, score, table, values | {name: np.where(places == k, 1.0, -1.0)}, rows, title)
                    for title, rows, k in parts
                ]
                self._keep(X, fits, (rows for _, rows, _ in parts))
            else:
                size, count = t.size_of(score.class_index), len(self.classes_)
                if values.setdefault(size, count) != count:
                    raise DataError(f"{size} is given as {values[size]}, but y holds {count} classes")
                fit = fit_formula(problem, score, table, self.kernel != "linear", values | {name: places}, self.tol)
                self._keep(X, [fit], [every])
        return self

    def _fit_two(
        self, problem: Problem, score: Score, table: Any, values: dict[str, Any], rows: np.ndarray, title: str
    ) -> FormulaFit:
        is_gram, n = self.kernel != "linear", table.shape[0]
        if not self._in_pairs:
            return fit_formula(problem, score, table, is_gram, values, self.tol)
        known = shapes(*problem.formulas, score.stated)
        values = {
            name: _of_rows(name, value, known[name].axes, rows, n) if name in known else value
            for name, value in values.items()
        }
        try:
            return fit_formula(
                problem, score, table[np.ix_(rows, rows)] if is_gram else table[rows], is_gram, values, self.tol
            )
        except NotSeparableError as error:
            raise NotSeparableError(f"{title}: {error}", np.bincount(rows, error.weights, n)) from error
        except DataError:
            raise
        except SvmError as error:
            raise SvmError(f"{title}: {error}") from error

    def _asked_scores(self, X: Any) -> np.ndarray:
        scores = super()._asked_scores(X)
        return scores[:, 1:] - scores[:, :1] if scores.shape[1] == 2 else scores


class FormulaRegressor(RegressorMixin, _FromFormulas):
    """A regressor that solves any convex QP with `targets="y"`, and predicts the value of a formula.

    The arguments and attributes are those of `FormulaClassifier`, without `classes_`.
    """

    def fit(self, X: Any, y: Any, **values: Any) -> Self:
        """Fit to dense or sparse rows. Keywords add to `values`; cross-validation splits those with one entry a row."""
        problem, score, values = self._read(values)
        if score.class_index is not None:
            raise DataError(
                f"a regressor predicts one number a row, but the score has the free index {score.class_index}"
            )
        name = _filled_by_y(problem, score, values)
        if problem.shapes[name].symbol == t.LABELS:
            raise DataError('the Problem takes y[i] for a label -1 or +1; for real numbers give it targets="y"')
        X = checked_rows(self, X, reset=True)
        if y is None:
            raise DataError("FormulaRegressor requires y to be passed, but the target y is None")
        inputs.require_unmasked(y, "y")
        values[name] = inputs.as_array(column_or_1d(y, warn=True), "y", (kernels.count(X),))
        with memory.guarded("the fit", "use fewer rows"):
            fit = fit_formula(problem, score, self._table(X), self.kernel != "linear", values, self.tol)
        self._keep(X, [fit], [np.arange(kernels.count(X))])
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The score of each row."""
        return self._asked_scores(X)[:, 0]


def _filled_by_y(problem: Problem, score: Score, values: Mapping[str, Any]) -> str:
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
            else ", so it cannot learn from y; solve it with svmnum.solve"
        )
    )


def _of_rows(name: str, value: Any, axes: tuple[str, ...], rows: np.ndarray, n: int) -> Any:
    """A value with only these rows, along each axis that runs over the observations."""
    if "n" not in axes:
        return value
    shape = tuple(n if axis == "n" else None for axis in axes)
    array = inputs.as_matrix(value, name) if sparse.issparse(value) else inputs.as_array(value, name, shape)
    for place in (place for place, axis in enumerate(axes) if axis == "n"):
        if array.shape[place] != n:
            raise DataError(f"{name} must have an entry for each of the {n} rows, but its shape is {array.shape}")
        array = array[(slice(None),) * place + (rows,)]
    return array
