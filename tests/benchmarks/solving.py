"""How `assemble` and `solve` grow with the rows, and against CVXPY with Clarabel: python -m tests.benchmarks.solving

Times are CPU seconds on one thread, from the formula and the arrays to the solution.
"""

import time

import cvxpy
import numpy as np
from threadpoolctl import threadpool_limits

import svmnum
from derivations import dual
from derivations.svm import soft_margin_qp, variants
from tests.benchmarks.tables import dense

FEATURES, CLASSES = 20, 5
BY_CLASSES = "SCIPY"  # with its default backend, CVXPY 1.10 runs out of memory on 20,000 rows of several classes


def classes(n):
    """Standard normal rows, each in the class with the highest random linear score; a tenth are drawn anew."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, FEATURES))
    best = (X @ rng.standard_normal((FEATURES, CLASSES))).argmax(axis=1)
    return {"X": X, "c": np.where(rng.random(n) < 0.1, rng.integers(CLASSES, size=n), best)}


def labelled(n):
    return dict(zip("Xy", dense(n, FEATURES), strict=True))


def by_svmnum(problem, data):
    return svmnum.solve(svmnum.assemble(problem, **data, C=1.0)).objective


def by_clarabel(X, c):
    """Crammer-Singer."""
    w, xi = cvxpy.Variable((CLASSES, FEATURES)), cvxpy.Variable((len(X), 1))
    own, scores = np.eye(CLASSES)[c], X @ w.T
    margins = cvxpy.sum(cvxpy.multiply(own, scores), axis=1, keepdims=True) - scores
    objective = cvxpy.Minimize(cvxpy.sum_squares(w) / 2 + cvxpy.sum(xi))
    return cvxpy.Problem(objective, [margins >= 1 - own - xi]).solve(cvxpy.CLARABEL, canon_backend=BY_CLASSES)


def timed(function, *arguments, repeats=3):
    """The median time, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = function(*arguments)
        times.append(time.process_time() - start)
    return np.median(times), result


def main():
    rows = [
        ("soft margin", soft_margin_qp, labelled, 10_000),
        ("its dual", dual(soft_margin_qp), labelled, 10_000),
        ("its dual", dual(variants["crammer_singer"]), classes, 2_000),
    ]
    rows.insert(2, ("Crammer-Singer", variants["crammer_singer"], classes, 2_000))
    found = {}
    print(f"{'':16}{'rows':>8}{'seconds':>9}{'10 × rows':>11}{'ratio':>7}")
    for name, problem, data, n in rows:
        (small, _), found[name] = (timed(by_svmnum, problem, data(size)) for size in (n, 10 * n))
        print(f"{name:16}{n:8,}{small:9.2f}{found[name][0]:11.2f}{found[name][0] / small:7.1f}", flush=True)
    ours, optimum = found["Crammer-Singer"]
    theirs, value = timed(by_clarabel, *classes(20_000).values(), repeats=1)
    print(f"CVXPY with Clarabel, Crammer-Singer at 20,000 rows: {theirs:.1f} s, {theirs / ours:.1f} times as long")
    print(f"The optima differ by {abs(value / optimum - 1):.0e}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
