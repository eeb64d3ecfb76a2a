"""Cone programs against CVXPY with Clarabel, and how they grow with the rows: python -m tests.benchmarks.cones

Times are CPU seconds on one thread, from the formula and the arrays to the solution. CVXPY keeps its tolerances.
"""

import sys

import cvxpy as cp
import numpy as np
from threadpoolctl import threadpool_limits

import svmnum
from derivations.svm import variants
from tests.benchmarks.solving import BY_CLASSES, CLASSES, FEATURES, classes, labelled, timed
from tests.examples.convex import CONIC, R
from tests.examples.formulations import HINGE, risk

GROUP = np.arange(FEATURES) % 5


def scores(X):
    w = cp.Variable(FEATURES)
    return w, X @ w + cp.Variable()


def robust(X, y, C, delta):
    (w, f), xi = scores(X), cp.Variable(len(X), nonneg=True)
    return cp.sum_squares(w) / 2 + C * cp.sum(xi), [cp.multiply(y, f) >= 1 - xi + delta * cp.norm(w)]


def plain_norm(X, y, C):
    w, f = scores(X)
    return cp.norm(w) + C * cp.sum(cp.pos(1 - cp.multiply(y, f))), []


def description(X, C):
    a, radius, xi = cp.Variable((1, FEATURES)), cp.Variable(), cp.Variable(len(X), nonneg=True)
    return radius + C * cp.sum(xi), [cp.square(cp.norm(X - a, axis=1)) <= radius + xi]


def group_lasso(X, y, C, g):
    w, f = scores(X)
    return cp.sum_squares(y - f) / 2 + C * sum(cp.norm(w[g == k]) for k in set(g)), []


def root_lasso(X, y, C):
    w, f = scores(X)
    return cp.norm(y - f) + C * cp.norm(w, 1), []


def logistic(X, y, C):
    w, f = scores(X)
    return cp.sum_squares(w) / 2 + C * cp.sum(cp.logistic(-cp.multiply(y, f))), []


def softmax(X, c, C):
    w = cp.Variable((CLASSES, FEATURES))
    f = X @ w.T
    return cp.sum_squares(w) / 2 + C * (
        cp.sum(cp.log_sum_exp(f, axis=1)) - cp.sum(cp.multiply(np.eye(CLASSES)[c], f))
    ), []


def targets(n):
    X = labelled(n)["X"]
    return {"X": X, "y": X @ (GROUP < 2) + np.random.default_rng(0).standard_normal(n)}


ROOT_LASSO = risk(f"sqrt(sum({R}**2)) + C*norm(w, 1)", targets="y")
ROWS = {
    "robust SVM": (variants["robust_svm"], robust, lambda n: labelled(n) | {"C": 1.0, "delta": 0.1}),
    "plain norm": (risk(f"norm(w) + C*sum({HINGE})"), plain_norm, lambda n: labelled(n) | {"C": 1.0}),
    "SVDD": (variants["svdd"], description, lambda n: {"X": labelled(n)["X"], "C": 10 / n}),
    "group lasso": (CONIC["group lasso"], group_lasso, lambda n: targets(n) | {"C": n / 10, "g": GROUP}),
    "root lasso": (ROOT_LASSO, root_lasso, lambda n: targets(n) | {"C": n**0.5 / 10}),
    "logistic": (variants["logistic"], logistic, lambda n: labelled(n) | {"C": 1.0}),
    "softmax": (variants["softmax"], softmax, lambda n: classes(n) | {"C": 1.0}),
}


def ours(problem, data):
    return svmnum.solve(svmnum.assemble(problem, **data))


def theirs(model, data):
    objective, constraints = model(**data)
    try:
        return cp.Problem(cp.Minimize(objective), constraints).solve(
            cp.CLARABEL, canon_backend=BY_CLASSES if "c" in data else None
        )
    except cp.SolverError:
        return np.nan


def main(n=2000, *names):
    print("| problem | rows | svmnum | its gap | CVXPY | speed-up | optima differ by | over a tenth of the rows |")
    print("| --- " * 8 + "|")
    for name in names or ROWS:
        (problem, model, data), before = ROWS[name], None
        for size in (int(n), 10 * int(n)):
            repeats = 1 if before else 3
            (own, found), (other, value) = (
                timed(*each, data(size), repeats=repeats) for each in ((ours, problem), (theirs, model))
            )
            peer = [f"{other:.2f} s", f"{other / own:.1f}×", f"{abs(value / found.objective - 1):.0e}"]
            cells = [name, f"{size:,}", f"{own:.2f} s", f"{found.gap:.0e}"]
            cells += [*(["none", "", ""] if np.isnan(value) else peer), f"{own / before:.1f}" if before else ""]
            print("|", " | ".join(cells), "|", flush=True)
            before = own


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
