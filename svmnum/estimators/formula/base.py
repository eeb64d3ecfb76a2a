"""What the estimators from formulas share: their arguments, one fit, and the attributes that come from the fits."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from copy import copy, deepcopy
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from derivations.language.notation.scope import Formula
from derivations.language.problem import Problem
from derivations.language.trees import sizes
from svmnum.errors import DataError, SvmError, warn
from svmnum.estimators.base import Estimator, checked_rows, support_of
from svmnum.estimators.formula.score import Score, Scorer
from svmnum.fitting.general.kernels import in_inner_products
from svmnum.fitting.result import TUNED, Fitted
from svmnum.fitting.road import fit_problem
from svmnum.fitting.tuned import Points
from svmnum.fitting.weights import weighted
from svmnum.numeric import inputs, kernels, progress
from svmnum.numeric.kernels import Explicit, Gram, Kernel

_PREFIX = "values__"
_ENTRIES_AT_ONCE = 2**22  # of the kernel between new rows and training rows
_REMEMBERED = 64  # Problems
_copies: dict[int, tuple[Problem, Problem]] = {}


class Brief(NamedTuple):
    """What a fit is asked: the Problem, its score, all values but x, and the weights unless they are among those."""

    problem: Problem
    score: Score
    values: dict[str, Any]
    weights: np.ndarray | None = None


class OneFit(NamedTuple):
    """A model of the training `rows`, and the steps that it took."""

    scorer: Scorer
    fitted: Fitted
    rows: np.ndarray
    steps: int


class FromFormulas(Estimator):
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

    def __sklearn_clone__(self) -> Self:
        """A Problem never changes, and copying it would take longer than a small fit."""
        bare = copy(self)
        bare.problem = None  # type: ignore[assignment]
        twin = Estimator.__sklearn_clone__(bare)
        twin.problem = self.problem
        return twin

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(deepcopy(self.__dict__, memo))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """A linear model predicts without its training rows, so it is stored without them."""
        state = super().__getstate__()
        return {key: own for key, own in state.items() if key != "support_vectors_" or self.kernel != "linear"}

    @property
    def coef_(self) -> np.ndarray:
        """The weights of a score that is linear in the row, with one row a fit or a class."""
        if self.kernel != "linear":
            raise AttributeError('coef_ needs kernel="linear"')
        return self._linear_parts(1)

    @property
    def dual_coef_(self) -> np.ndarray:
        """The weights of a score that is linear in the kernel's values at `support_`."""
        if self.kernel == "linear":
            raise AttributeError('dual_coef_ needs a kernel other than "linear"; see coef_')
        return self._linear_parts(1)

    @property
    def intercept_(self) -> np.ndarray:
        """The rest of such a score."""
        return self._linear_parts(0)[:, 0]

    def _linear_parts(self, degree: int) -> np.ndarray:
        check_is_fitted(self)
        parts = [scorer.part(degree) for scorer in self._scorers]
        for number, at in enumerate(self._columns if degree else ()):
            narrow, parts[number] = parts[number], np.zeros((len(parts[number]), len(self.support_)))
            parts[number][:, at] = narrow
        table = np.vstack(parts)
        return table[1:] - table[:1] if len(table) == 2 else table

    def _asked_scores(self, X: Any) -> np.ndarray:
        """A column for each fit, or for each class."""
        check_is_fitted(self)
        return self._scores(checked_rows(self, X, reset=False))

    def _scores(self, X: Any) -> np.ndarray:
        step = max(_ENTRIES_AT_ONCE // max(scorer.width for scorer in self._scorers), 1)
        batches = (kernels.take(X, slice(top, top + step)) for top in range(0, kernels.count(X), step))
        scores = np.vstack([*map(self._batch_scores, batches)])
        if not np.isfinite(scores).all():
            raise DataError(f"the score of row {np.isfinite(scores).all(axis=1).argmin()} is undefined or overflows")
        return scores

    def _batch_scores(self, X: Any) -> np.ndarray:
        X = sparse.csr_array(X) if sparse.issparse(X) else X
        if not self._columns:
            return np.column_stack([scorer(X) for scorer in self._scorers])
        K = np.zeros((kernels.count(X), 1))
        if len(self.support_):
            K = self._kernel.matrix(X, self.support_vectors_) if self._kernel else inputs.dense(X[:, self.support_])
        own = self._kernel.diagonal(X) if self._kernel and self._scorers[0].needs_lengths else None
        fits = zip(self._scorers, self._columns, strict=True)
        return np.column_stack([scorer(K[:, at if len(at) else [0]], own) for scorer, at in fits])


def brief_of(model: FromFormulas, more_values: dict[str, Any], sample_weight: Any) -> Brief:
    """Refused before any work if the Problem, the score and the values do not go together."""
    for name in ("gap_", "support_", "support_vectors_", "gamma_"):
        model.__dict__.pop(name, None)  # a fit that fails must not leave parts of two models in use
    if not isinstance(model.problem, Problem):
        raise DataError(f"problem must be a derivations.Problem, not a {type(model.problem).__name__}")
    if not isinstance(model.values, Mapping | None):
        raise DataError(f'values must map names to values, as in {{"C": 1.0}}; not {model.values!r}')
    problem, values = _own_copy(model.problem), {**(model.values or {}), **more_values}
    score = _score(model.score_formula, problem)
    if taken := values.keys() & {"x", "y"}:
        raise DataError(f"{min(taken)} comes from fit(X, y), so it has no place in values")
    if missing := score.names - {*values, *problem.shapes, "x"}:
        raise DataError(f"the score uses {min(missing)}, which is neither in the Problem nor in values")
    if model.kernel != "linear":
        in_inner_products(problem)
        score.require_inner_products(has_rows=model.kernel != "precomputed")
    inputs.as_positive(model.tol, "tol")
    if sample_weight is not None:
        values["sample_weight"] = sample_weight
    weights = None if "sample_weight" in problem.shapes else values.pop("sample_weight", None)
    if weights is not None:
        weighted(problem, score.stated)
    return Brief(problem, score, values, weights)


def points_of(model: FromFormulas, X: Any, weights: np.ndarray) -> Points:
    """X, or the inner products of its rows."""
    if model.kernel == "precomputed":
        return Explicit.checked(X)
    if model.kernel == "linear":
        return sparse.csr_array(X) if sparse.issparse(X) else X
    kernel = Kernel(model.kernel, 1.0, model.degree, model.coef0)
    model.gamma_ = kernels.gamma_for(model.gamma, None if callable(model.kernel) else X, weights)
    return replace(kernel, gamma=model.gamma_).gram(X)


def fit_rows(model: FromFormulas, brief: Brief, points: Points, rows: np.ndarray, decides: bool = True) -> OneFit:
    """On some of the rows. A model that `decides` by the sign of its score must not be zero."""
    problem, score, values, weights = brief
    if len(rows) < (n := points.shape[0]):
        known = {**problem.shapes, **score.shapes}
        values = {k: _of_rows(k, v, known[k].axes, rows, n) if k in known else v for k, v in values.items()}
        points = points.among(rows) if isinstance(points, Gram) else points[rows]
    if weights is not None and (weights[rows] != 1).any():
        counted = weighted(problem, score.stated)
        values = values | {counted.weight: weights[rows], counted.total: weights[rows].sum()}
        problem, score = counted.problem, _score(counted.counting(score.stated), counted.problem)
    own = _names(problem)
    passed = {name: value for name, value in values.items() if name in own or name not in score.names}
    with progress.shown("fitting") as shown:
        before = shown.steps
        fitted, data = fit_problem(problem, points, passed, score.names, model.tol)
    if decides and not fitted.objective and not any(np.any(fitted.variables.get(name)) for name in score.names):
        raise SvmError(
            "the optimum is the model 0, whose score is 0 for every row, so it could only predict from rounding. "
            "In a ν-SVM, ν (nu) is too small for classes that overlap this much: raise it. A one-class SVM needs "
            "a kernel such as rbf, or rows that do not surround the origin"
        )
    scorer = score.bound(data, {name: values[name] for name in values.keys() - passed.keys()})
    return OneFit(scorer, fitted, rows, max(shown.steps - before, 1))


def keep(model: FromFormulas, X: Any, fits: list[OneFit], places: np.ndarray | None = None) -> None:
    """Set the attributes. `places` has each row's class."""
    model._scorers = [fit.scorer for fit in fits]
    own = (np.flatnonzero(fit.fitted.combination) if model.kernel == "linear" else fit.scorer.support for fit in fits)
    supports = [fit.rows[support] for fit, support in zip(fits, own, strict=True)]
    model.support_, model.n_support_, columns = support_of(supports, kernels.count(X), places)
    model._columns = [] if model.kernel == "linear" else columns
    model.support_vectors_ = np.empty((0, 0)) if model.kernel == "precomputed" else kernels.take(X, model.support_)
    is_named = model.kernel not in ("linear", "precomputed")
    model._kernel = Kernel(model.kernel, model.gamma_, model.degree, model.coef0) if is_named else None
    results = [fit.fitted for fit in fits]
    model.variables_ = [each.variables for each in results] if fits[1:] else results[0].variables
    model.objective_ = np.array([each.objective for each in results]) if fits[1:] else results[0].objective
    model.n_iter_ = fits[0].steps if places is None else np.array([fit.steps for fit in fits])
    model.solver_ = next((each.solver for each in results if each.solver != TUNED), TUNED)
    model.gap_ = max(each.gap for each in results)
    if doubtful := [each for each in results if each.doubt]:
        warn(str(max(doubtful, key=lambda each: each.gap).doubt))


def _own_copy(problem: Problem) -> Problem:
    """A Problem remembers what it works out, and a fit may not change an argument. Equal Problems share one copy."""
    if (found := _copies.get(id(problem))) is None:
        if len(_copies) >= _REMEMBERED:
            _copies.clear()
        found = _copies[id(problem)] = problem, _first_of_its_kind(copy(problem))  # holding it keeps its id taken
    return found[1]


_first_of_its_kind = lru_cache(maxsize=_REMEMBERED)(lambda problem: problem)
_names = lru_cache(maxsize=_REMEMBERED)(lambda problem: {*problem.shapes, *sizes(*problem.formulas)})
_cached_score = lru_cache(maxsize=_REMEMBERED)(Score)


def _score(formula: Formula, problem: Problem) -> Score:
    return (_cached_score if isinstance(formula, Hashable) else Score)(formula, problem)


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
