"""What the classifiers share: checked rows, labels and weights, and many classes from fits of two."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_is_fitted, column_or_1d, validate_data

from svmnum.errors import DataError, NotSeparableError, SvmError, warn
from svmnum.numeric import inputs, kernels, progress, voting

# From the numbers of some rows (None: all) and their labels as ±1 to a result, and its coefficient for each row.
FitSigns = Callable[[np.ndarray | None, np.ndarray], tuple[Any, np.ndarray]]


class Estimator(BaseEstimator):
    """It takes dense or sparse rows, and is fitted once it has a gap."""

    _takes_objects = False

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        return super()._get_param_names()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "gap_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class Classifier(ClassifierMixin, Estimator):
    """A subclass fits through `training_data` and `fit_classes`, and gives `_scores`: one column a fit."""

    class_weight: Mapping[Any, float] | str | None
    multi_class = "ovr"  # these two also stand in for what a pickle of 0.1.0 lacks
    _in_pairs = False
    _by_chances = False  # the pairs of a model that 0.2.0 stored vote, even where they give chances

    def decision_function(self, X: Any) -> np.ndarray:
        """For two classes f at each row, positive for `classes_[1]`. For more, each class's standing."""
        scores = self._asked_scores(X)
        if self._in_pairs:
            return voting.standing(scores, len(self.classes_), self._chosen(scores))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row."""
        chosen = self._chosen(self._asked_scores(X))
        return self.classes_[chosen]

    def _chosen(self, scores: np.ndarray) -> np.ndarray:
        if self._by_chances:
            return log_chances(self, scores).argmax(axis=1)
        if self._in_pairs or scores.shape[1] == 1:
            return voting.vote(scores, len(self.classes_))
        return scores.argmax(axis=1)

    def _scores(self, X: Any) -> np.ndarray:
        """f less θ₀ at rows that are already checked."""
        raise NotImplementedError

    def _asked_scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._scores(checked_rows(self, X, reset=False)) + self.intercept_


def checked_rows(model: Estimator, X: Any, reset: bool) -> Any:
    """X as a table of floats, or as the list of objects that a kernel function takes."""
    if reset:
        model._takes_objects = callable(getattr(model, "kernel", None)) and not _is_table(X)
    if model._takes_objects:
        if isinstance(X, str | bytes | Mapping) or not np.iterable(X):
            raise DataError(f"X must be a list of observations, not a single {type(X).__name__}")
        for name in ("n_features_in_", "feature_names_in_"):
            model.__dict__.pop(name, None)
        return X if isinstance(X, np.ndarray) or getattr(X, "ndim", 1) == 2 else list(X)
    if reset and type(X) is np.ndarray and X.dtype == float and X.ndim == 2 and X.size:
        model.__dict__.pop("feature_names_in_", None)  # scikit-learn's own checks take as long as a small fit
        model.n_features_in_ = X.shape[1]
        return inputs.as_matrix(X)
    inputs.require_unmasked(X, "X")
    try:
        rows = validate_data(model, X, accept_sparse="csr", dtype=np.float64, reset=reset)
    except ValueError as error:
        raise DataError(str(error)) from error
    inputs.warn_if_rounded(X, rows)
    return rows


def _is_table(X: Any) -> bool:
    """Whether X has rows of equally many numbers."""
    try:
        return sparse.issparse(X) or np.asarray(X, dtype=float).ndim == 2
    except (TypeError, ValueError):
        return False


def checked_labels(model: Classifier, y: Any, rows: Any) -> np.ndarray:
    if y is None:
        raise DataError(f"{type(model).__name__} requires y to be passed, but the target y is None")
    inputs.require_unmasked(y, "y")
    try:
        if not (isinstance(y, np.ndarray) and y.ndim == 1):
            y = column_or_1d(y, warn=True)
        is_whole = y.dtype.kind in "biu" or (y.dtype.kind == "f" and np.isfinite(y).all() and not (y % 1).any())
        if not is_whole:  # whole numbers are always labels, and this check is slow
            assert_all_finite(y, input_name="y")
            check_classification_targets(y)
    except (ValueError, TypeError) as error:
        raise DataError(str(error)) from error
    if len(y) != (n := kernels.count(rows)):
        raise DataError(f"X and y have inconsistent numbers of samples: {n} and {len(y)}")
    return y


def training_data(model: Classifier, X: Any, y: Any, sample_weight: Any) -> tuple[Any, np.ndarray, np.ndarray]:
    """The checked rows, the place of each one's label in `classes_`, and their weights times the class weights."""
    model.__dict__.pop("gap_", None)  # a fit that fails must not leave parts of two models in use
    if model.multi_class not in ("ovr", "ovo"):
        raise DataError(f'multi_class must be "ovr" or "ovo", not {model.multi_class!r}')
    rows = checked_rows(model, X, reset=True)
    labels, places = np.unique(checked_labels(model, y, rows), return_inverse=True)
    weights = inputs.as_weights(sample_weight, len(places))
    factors = _class_weights(model, labels.tolist(), np.bincount(places, weights))
    weights = weights * factors[places]
    present, places = present_classes(places, weights)
    model.classes_, model.class_weight_ = labels[present], factors[present]
    return rows, places, weights


def present_classes(places: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which classes have any weight, and each row's place among those, or -1."""
    present = np.bincount(places, weights) > 0
    if np.count_nonzero(present) < 2:
        raise DataError("y holds only one class with any weight; at least two classes are needed")
    return present, places if present.all() else np.where(present, present.cumsum() - 1, -1)[places]


def _class_weights(model: Classifier, labels: list[Any], totals: np.ndarray) -> np.ndarray:
    if model.class_weight is None:
        return np.ones(len(labels))
    if isinstance(model.class_weight, str) and model.class_weight == "balanced":
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    if not isinstance(model.class_weight, Mapping):
        raise DataError(f'class_weight must be None, "balanced" or a dict, not {model.class_weight!r}')
    # A fold may lack a class that has a weight, but a stray key beside a class without one is a slip.
    stray = [label for label in model.class_weight if label not in labels]
    if stray and any(label not in model.class_weight for label in labels):
        raise DataError(f"class_weight names {stray}, but the classes are {labels}")
    weights = inputs.as_array([model.class_weight.get(label, 1) for label in labels], "class_weight", (None,))
    if weights.min() < 0:
        raise DataError(f"class_weight must not be negative, but it is {model.class_weight}")
    return weights


def contests(model: Classifier, places: np.ndarray) -> Iterator[tuple[str, np.ndarray | None, int]]:
    """For each fit its name, its rows (None: all), and the place of the class that counts as +1."""
    labels = model.classes_
    if model._in_pairs:
        for earlier, later, rows in voting.rows_of_pairs(places, len(labels)):
            yield f"class {labels[later]} against class {labels[earlier]}", rows, later
    else:
        for place in range(len(labels) == 2, len(labels)):
            yield f"class {labels[place]} against the rest", None, place


@contextmanager
def named(title: str | None, rows: np.ndarray, n: int, shown: progress.Progress) -> Iterator[None]:
    """One of several fits, on some of the n rows: its progress and its errors say which."""
    shown.title, prefix = (f"fitting {title}", f"{title}: ") if title else (shown.title, "")
    try:
        yield
    except NotSeparableError as error:
        raise NotSeparableError(f"{prefix}{error}", np.bincount(rows, error.weights, n)) from error
    except SvmError as error:
        if type(error) is DataError or not title:  # a slip in the arguments is the same for every fit
            raise
        raise (DataError if isinstance(error, DataError) else SvmError)(f"{prefix}{error}") from error


def support_of(
    supports: list[np.ndarray], n: int, places: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """The rows that any fit rests on, class by class; how many each class has; and where each fit's are among them."""
    support = supports[0] if len(supports) == 1 else np.flatnonzero(np.bincount(np.concatenate(supports)))
    counts = np.array([len(support)])
    if places is not None:
        classes = places[support]
        counts = np.bincount(classes, minlength=places.max() + 1)
        support = support[np.argsort(classes.astype(np.min_scalar_type(len(counts))), kind="stable")]
    column = np.empty(n, dtype=int)
    column[support] = np.arange(len(support))
    return support, counts, [column[own] for own in supports]


def fit_classes(model: Classifier, places: np.ndarray, fit_signs: FitSigns) -> list[Any]:
    """Run the fits that `multi_class` asks for, and set the attributes that all models have."""
    model._in_pairs = model.multi_class == "ovo" and len(model.classes_) > 2
    model._by_chances = model._in_pairs and hasattr(model, "predict_proba")
    results, supports, weights, steps = [], [], [], []
    with progress.shown("fitting") as shown:
        for name, rows, positive in contests(model, places):
            numbers, before = np.arange(len(places)) if rows is None else rows, shown.steps
            with named(name if len(model.classes_) > 2 else None, numbers, len(places), shown):
                result, coefficients = fit_signs(rows, 2.0 * (places[numbers] == positive) - 1)
            results.append(result)
            supports.append(numbers[used := np.flatnonzero(coefficients)])
            weights.append(coefficients[used])
            steps.append(max(shown.steps - before, 1))
    model.support_, model.n_support_, columns = support_of(supports, len(places), places)
    model.dual_coef_ = np.zeros((len(results), len(model.support_)))
    for row, at, own in zip(model.dual_coef_, columns, weights, strict=True):
        row[at] = own
    model.n_iter_ = np.array(steps)
    model.intercept_ = np.array([result.theta0 for result in results])
    model.objective_ = np.array([result.objective for result in results])
    model.gap_ = max(float(result.gap) for result in results)
    return results


def warn_of_lost_classes(model: Classifier, X: Any, weights: np.ndarray) -> None:
    """A class that lies between others loses to "the rest" everywhere, though each pair is easy to tell apart."""
    if len(model.classes_) > 2 and not model._in_pairs:
        predicted = (model._scores(X) + model.intercept_).argmax(axis=1)
        if lost := model.classes_[np.bincount(predicted, weights, len(model.classes_)) == 0].tolist():
            warn(
                f"one class against the rest never predicts {', '.join(map(repr, lost))} on its own training rows; "
                'try multi_class="ovo", which fits each pair of classes as SVC does',
                UserWarning,
            )


def chances(model: Classifier, X: Any, as_logarithms: bool) -> np.ndarray:
    """Where rounding leaves several classes the greatest chance, the predicted one gets a hair more."""
    scores = model._asked_scores(X)
    table = log_chances(model, scores) if as_logarithms else np.exp(log_chances(model, scores))
    chosen = model._chosen(scores)
    tied = np.flatnonzero((table.argmax(axis=1) != chosen) & (model._by_chances or not model._in_pairs))
    table[tied, chosen[tied]] = np.nextafter(table[tied].max(axis=1), np.inf)
    return table


def log_chances(model: Classifier, scores: np.ndarray) -> np.ndarray:
    """The logarithm of each class's chance at each row, where a score is the logarithm of its fit's odds."""
    classes = len(model.classes_)
    if not model._in_pairs and classes > 2:
        return special.log_softmax(special.log_expit(scores), axis=1)
    # A class's chance is 1 / (1 + the odds of each other class).
    against = np.zeros((classes, len(scores)))
    for (earlier, later), odds in zip(voting.pairs(classes), scores.T, strict=True):
        against[earlier], against[later] = np.logaddexp(against[earlier], odds), np.logaddexp(against[later], -odds)
    return special.log_softmax(-against.T, axis=1)
