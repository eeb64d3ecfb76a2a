"""scikit-learn classifiers on top of `fit` and `fit_kernel`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils.metaestimators import available_if

from derivations.svm.losses import LOSSES
from derivations.transforms.loss import Loss
from svmnum.estimators.base import Classifier, chances, fit_classes, training_data, warn_of_lost_classes
from svmnum.fitting.fit import fit, fit_gram
from svmnum.numeric import inputs, kernels, memory
from svmnum.numeric.kernels import Explicit, Kernel


class _SVM(Classifier):
    C: float
    tol: float

    def _fit_linear(self, X: Any, places: np.ndarray, weights: np.ndarray, loss: str | Loss) -> None:
        def fit_signs(rows: np.ndarray | None, signs: np.ndarray) -> tuple[Any, np.ndarray]:
            table, chosen = (X, weights) if rows is None else (X[rows], weights[rows])
            result = fit(table, signs, self.C, loss, chosen, self.tol)
            return result, result.alpha * signs

        self.coef_ = np.array([result.theta for result in fit_classes(self, places, fit_signs)])

    def _scores(self, X: Any) -> np.ndarray:
        return X @ self.coef_.T


class LinearSVM(_SVM):
    """A linear SVM, fitted to a certified optimum of ‖θ‖²/2 + C Σ weight × L(y f(x)).

    The intercept is not penalised.

    Args:
        C: The cost of the loss; `math.inf` asks for a hard margin.
        loss: "hinge", "squared_hinge", "least_squares", "huber", "log", or a `derivations.Loss`.
        class_weight: A factor on the rows of each class, as a dict; "balanced" gives all classes the same total.
        tol: The largest relative duality gap that passes without an `AccuracyWarning`.
        multi_class: For more than two classes, "ovo" fits each pair and lets the pairs vote, as `SVC` does. "ovr"
            fits each class against the rest.

    Attributes:
        classes_: The labels, sorted.
        class_weight_: The factor on each class.
        coef_: θ, with one row a fit: one in all for two classes, else one a class or one a pair.
        intercept_: θ₀ for each fit.
        support_: The numbers of the training rows that have a nonzero α in any of the fits, class by class.
        n_support_: How many of those each class has.
        dual_coef_: α y at those rows, so that `coef_ = dual_coef_ @ X[support_]`.
        objective_: The objective of each fit.
        n_iter_: The steps that the solvers took in each fit.
        gap_: The largest relative duality gap of the fits.
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        loss: str | Loss = "hinge",
        class_weight: Mapping[Any, float] | str | None = None,
        tol: float = 1e-8,
        multi_class: str = "ovo",
    ) -> None:
        self.C = C
        self.loss = loss
        self.class_weight = class_weight
        self.tol = tol
        self.multi_class = multi_class

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to dense or sparse rows. A `sample_weight` of 2 counts a row twice."""
        with memory.guarded("the fit", "use fewer rows or columns, or a sparse matrix"):
            X, places, weights = training_data(self, X, y, sample_weight)
            self._fit_linear(X, places, weights, self.loss)
            warn_of_lost_classes(self, X, weights)
        return self

    def _gives_chances(self) -> bool:
        if self.loss not in ("log", LOSSES["log"]):
            raise AttributeError('only loss="log" gives probabilities; for others use CalibratedClassifierCV')
        return True

    @available_if(_gives_chances)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The chance of each class at each row; for the log loss only."""
        return chances(self, X, as_logarithms=False)

    @available_if(_gives_chances)
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba`."""
        return chances(self, X, as_logarithms=True)


class KernelSVM(_SVM):
    """A kernel SVM with the hinge loss, fitted to a certified optimum.

    A named kernel that is semidefinite on any data is computed in blocks, so memory grows only with the rows. For any
    other the n × n matrix is held, and refused unless it is positive semidefinite up to its own precision.

    Args:
        C: The cost of the loss; `math.inf` asks for a hard margin.
        kernel: A name from scikit-learn, such as "linear", "poly" or "rbf"; a function that gives the matrix for two
            tables of rows or two lists of any objects; or "precomputed", where X holds the kernel between its rows and
            the training rows.
        gamma: The kernel's scale: a number, "scale" for 1/(p × the variance of X), or "auto" for 1/p.
        degree: The polynomial kernel's degree.
        coef0: The constant in the polynomial and sigmoid kernels.
        class_weight: As for `LinearSVM`.
        tol: As for `LinearSVM`.
        multi_class: As for `LinearSVM`.

    Attributes:
        classes_: The labels, sorted. `class_weight_`, `n_support_`, `objective_` and `n_iter_` are as for `LinearSVM`.
        support_: The numbers of the training rows that have a nonzero α in any of the fits, class by class.
        support_vectors_: Those rows; none for a precomputed kernel.
        dual_coef_: The certified coefficients at those rows, with one row a fit: α y, at a huge C stretched by a hair.
        intercept_: θ₀ for each fit.
        coef_: θ, for the linear kernel only.
        gamma_: The number that `gamma` stands for.
        gap_: The largest relative duality gap of the fits.
    """

    def __init__(
        self,
        C: float = 1.0,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        gamma: float | str = "scale",
        *,
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: Mapping[Any, float] | str | None = None,
        tol: float = 1e-8,
        multi_class: str = "ovo",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.tol = tol
        self.multi_class = multi_class

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to dense or sparse rows, or to the objects that a kernel function takes. A weight of 2 counts twice."""
        precomputed = self.kernel == "precomputed"
        kernel = Kernel("linear" if precomputed else self.kernel, 1.0, self.degree, self.coef0)
        self.__dict__.pop("coef_", None)
        with memory.guarded("the fit", "use fewer rows"):
            X, places, weights = training_data(self, X, y, sample_weight)
            repeats, scaled = (
                inputs.as_weights(sample_weight, len(places)),
                not callable(kernel.name) and not precomputed,
            )
            self.gamma_ = kernels.gamma_for(self.gamma, X if scaled and self.kernel != "linear" else None, repeats)
            if self.kernel == "linear":
                self._fit_linear(X, places, weights, "hinge")
            else:
                gram = Explicit.checked(X) if precomputed else replace(kernel, gamma=self.gamma_).gram(X)

                def fit_signs(rows: np.ndarray | None, signs: np.ndarray) -> tuple[Any, np.ndarray]:
                    part, chosen = (gram, weights) if rows is None else (gram.among(rows), weights[rows])
                    result = fit_gram(part, signs, self.C, chosen, self.tol)
                    return result, result.beta

                fit_classes(self, places, fit_signs)
            self.support_vectors_ = np.empty((0, 0)) if precomputed else kernels.take(X, self.support_)
            warn_of_lost_classes(self, X, weights)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"gamma_" if name == "_gamma" else name: value for name, value in state.items()})  # 0.1.0

    def _scores(self, X: Any) -> np.ndarray:
        if self.kernel == "linear":
            return super()._scores(X)
        if self.kernel == "precomputed":
            return X[:, self.support_] @ self.dual_coef_.T
        kernel = Kernel(self.kernel, self.gamma_, self.degree, self.coef0)
        return kernel.scores(X, self.support_vectors_, self.dual_coef_)
