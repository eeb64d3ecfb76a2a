"""The estimators from formulas that fitting.py times, each with its data and its peer."""

from functools import partial

import numpy as np
import tables
from sklearn.base import clone
from sklearn.linear_model import HuberRegressor
from sklearn.svm import SVR, LinearSVR, NuSVC, NuSVR, OneClassSVM

from derivations import Problem
from derivations.svm import soft_margin_qp, variants
from svmnum import FormulaClassifier, FormulaOutlierDetector, FormulaRegressor, LinearSVM

F = "(dot(w, x[i]) + b)"
TUBE = {"C": 1.0, "epsilon": 0.1}


def risk(cost, targets=None):
    return Problem(minimize=f"norm(w)**2 / 2 + sum({cost})", over="w, b", targets=targets)


class Search:
    """50 fits of clones, each with its own C, as a grid search makes them."""

    def __init__(self, model, name):
        self.model, self.name = model, name

    def fit(self, X, y):
        models = [clone(self.model).set_params(**{self.name: C}).fit(X, y) for C in np.geomspace(0.01, 100, 50)]
        self.gap_ = max(getattr(model, "gap_", 0) for model in models)
        return self


mean = Problem(
    minimize="lambda * norm(w)**2 + sum(max(0, 1 - y[i] * (dot(w, x[i]) - b))) / n", over="w, b", given="lambda > 0"
)
R = f"(y[i] - {F})"
LINEAR = {
    "hinge, as a risk": FormulaClassifier(risk(f"max(0, 1 - y[i] * {F})"), F),
    "hinge, with slacks": FormulaClassifier(soft_margin_qp, "dot(theta, x[i]) + theta0", {"C": 1.0}),
    "hinge, as a mean with λ and −b": FormulaClassifier(mean, "dot(w, x[i]) - b", {"lambda": 5e-6}),
    "logistic": FormulaClassifier(risk(f"log(1 + exp(-y[i] * {F}))"), F),
    "ν-SVM": FormulaClassifier(variants["nu_svm"], F, {"nu": 0.6}),
    "SVR": FormulaRegressor(variants["svr"], F, TUBE),
    "quantile 0.9": FormulaRegressor(risk(f"max(0.9 * {R}, -0.1 * {R})", "y"), F),
    "Huber": FormulaRegressor(risk(f"huber({R}, 1.35)", "y"), F),
}
LINEAR_PEERS = {
    **{name: LinearSVM() for name in LINEAR if "hinge" in name},
    "logistic": LinearSVM(loss="log"),
    "SVR": LinearSVR(epsilon=0.1),
    "quantile 0.9": LinearSVR(),
    "Huber": HuberRegressor(),
}


def linear_data(name):
    return partial(tables.gaussians if isinstance(LINEAR[name], FormulaClassifier) else tables.linear_targets, p=50)


def with_rbf(n):
    """NuSVR's C is on the sum of the slacks, and the variant's on their mean."""
    classes, targets = partial(tables.gaussians, n, 10), partial(tables.curved_targets, n, 10)
    one_class = FormulaOutlierDetector(variants["one_class"], "dot(w, x[i]) - rho", {"nu": 0.5}, "rbf")
    return {
        "SVR": (targets, FormulaRegressor(variants["svr"], F, TUBE, "rbf"), SVR()),
        "ν-SVM": (classes, FormulaClassifier(variants["nu_svm"], F, {"nu": 0.5}, "rbf"), NuSVC()),
        "ν-SVR": (targets, FormulaRegressor(variants["nu_svr"], F, {"C": n, "nu": 0.5}, "rbf"), NuSVR()),
        "one-class": (classes, one_class, OneClassSVM()),
    }


# name: (a maker of the data, our estimator, the peer)
FORMULAS = {
    **{
        f"{name}, 100,000 × 50": (partial(linear_data(name), 100_000), LINEAR[name], peer)
        for name, peer in LINEAR_PEERS.items()
    },
    **{f"{name}, RBF, {n:,} × 10": entry for n in (5_000, 20_000) for name, entry in with_rbf(n).items()},
    "50 refits of SVR, RBF, 100 × 5": (
        partial(tables.curved_targets, 100, 5),
        Search(FormulaRegressor(variants["svr"], F, TUBE, "rbf"), "values__C"),
        Search(SVR(), "C"),
    ),
}
