"""The speed of `fit` beside other solvers, and how its time and memory grow with the rows.

    python tests/benchmarks/fitting.py [--data FOLDER] [--runs 3] [--only TEXT]

It needs the `bench` extra and prints Markdown tables. Each time is the median of the runs. FOLDER may hold public
data sets: `a9a` in LIBSVM format, and `mammography.csv`, `magic.csv` and `spambase.csv` with no header and the label
last. Rows whose file is absent are skipped.
"""

import argparse
import math
import statistics
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import tables
from peers import PEERS
from sklearn.datasets import load_svmlight_file
from sklearn.exceptions import ConvergenceWarning

import svmnum
from derivations import Problem
from derivations.svm import soft_margin_qp

BOTH = ["LinearSVC", "ReHLine"]
# name: (a maker or a file name, the peers, the speed-up over the faster peer that is aimed at)
RACES = {
    "200,000 × 50": (partial(tables.gaussians, 200_000, 50), BOTH, 25),
    "20,000 × 50, scales 0.1 to 1,000": (partial(tables.scaled_columns, 20_000, 50), BOTH, 25),
    "20,000 × 500": (partial(tables.gaussians, 20_000, 500), BOTH, 3),
    "20,000 × 50": (partial(tables.gaussians, 20_000, 50), ["Clarabel"], 200),
    "skewed 20,000 × 10": (partial(tables.skewed, 20_000, 10), BOTH, 15),
    "skewed 5,000 × 60": (partial(tables.skewed, 5_000, 60, zeros=0.7), BOTH, 5),
    "MAGIC telescope, unscaled": ("magic.csv", BOTH, 15),
    "Spambase, unscaled": ("spambase.csv", BOTH, 5),
    "mammography": ("mammography.csv", ["LinearSVC"], 1),
    "a9a": ("a9a", ["LinearSVC"], 0.5),
    "tf-idf 20,000 × 50,000": (partial(tables.tf_idf, 20_000, 50_000, words=70), ["LinearSVC"], 0.67),
    "200 × 10,000": (partial(tables.gaussians, 200, 10_000), ["SVC"], 1),
}

NU_SVM = Problem(
    minimize="norm(theta)**2 / 2 - nu * n * rho + sum(zeta[i])",
    over="theta, theta0, rho, zeta",
    subject_to=["y[i] * (dot(theta, x[i]) + theta0) >= rho - zeta[i]", "zeta[i] >= 0", "rho >= 0"],
)
GROWING = {
    **{
        f"`fit`, {loss}": (tables.gaussians, partial(svmnum.fit, loss=loss))
        for loss in ("hinge", "squared_hinge", "least_squares", "huber", "log")
    },
    "`fit`, hard margin": (partial(tables.gaussians, wrong=0), partial(svmnum.fit, C=math.inf)),
    "`solve`, soft margin": (tables.gaussians, lambda X, y: svmnum.solve(svmnum.assemble(soft_margin_qp, X, y, C=1))),
    "`solve`, ν-SVM": (tables.gaussians, lambda X, y: svmnum.solve(svmnum.assemble(NU_SVM, X, y, nu=0.6))),
}


def timed(runs, function, *arguments):
    """The median time and the last result. What is quick runs more often, for at least a second."""
    times = []
    while len(times) < runs or sum(times) < 1:
        start = time.perf_counter()
        result = function(*arguments)
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def load(path):
    if path.suffix != ".csv":
        X, y = load_svmlight_file(path)
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)  # LinearSVC takes no other
        return X, y
    table = pd.read_csv(path, header=None)
    labels = table.pop(table.columns[-1])
    return np.ascontiguousarray(table, dtype=float), np.where(labels == labels.max(), 1.0, -1.0)


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def head(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def duration(seconds):
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.0f} ms"


def race(options):
    head("data", "`fit`", "its gap", "peers: time (excess over the optimum)", "speed-up", "aim")
    for name, (source, peers, aim) in RACES.items():
        if options.only not in name:
            continue
        if isinstance(source, str) and not (options.data / source).exists():
            row(name, f"skipped: no {source}", "", "", "", f"{aim}×")
            continue
        X, y = load(options.data / source) if isinstance(source, str) else source()
        svmnum.fit(X, y)  # imports, and numba's compilation
        # The solvers take turns, so that a busy spell on the machine does not fall on one of them alone.
        solvers = [svmnum.fit, *(PEERS[peer] for peer in peers)]
        turns = [[timed(1, solve, X, y) for solve in solvers] for _ in range(options.runs)]
        (ours, result), *others = (
            (statistics.median(seconds for seconds, _ in own), own[-1][1]) for own in zip(*turns, strict=True)
        )
        theirs = dict(zip(peers, others, strict=True))
        cells = [
            f"{peer} {duration(seconds)} ({svmnum.certify(X, y, *model).excess:.0e})"
            for peer, (seconds, model) in theirs.items()
        ]
        speed_up = min(seconds for seconds, _ in theirs.values()) / ours
        shown = f"{speed_up:.0f}×" if speed_up >= 10 else f"{speed_up:.1f}×"
        row(name, duration(ours), f"{result.gap:.0e}", ", ".join(cells), shown, f"{aim}×")


def million(options):
    X, y = tables.gaussians(1_000_000, 50)
    product, _ = timed(options.runs, np.matmul, X, np.ones(50))
    whole, _ = timed(options.runs, svmnum.fit, X, y)
    tenth, _ = timed(options.runs, svmnum.fit, X[:100_000], y[:100_000])
    tracemalloc.start()
    svmnum.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    head(f"1,000,000 × 50, fitted in {duration(whole)}", "measured", "aim")
    row("time, in products `X @ v`", f"{whole / product:.0f}", "at most 60")
    row("time, in fits of a tenth of the rows", f"{whole / tenth:.1f}", "at most 13")
    row("extra memory at the peak, as a share of X", f"{peak / X.nbytes:.2f}", "under 0.5")


def growth(options):
    head("50 columns", "10,000 rows", "100,000 rows", "ratio")
    for name, (make, solve) in GROWING.items():
        small, large = (timed(options.runs, solve, *make(n, 50))[0] for n in (10_000, 100_000))
        row(name, duration(small), duration(large), f"{large / small:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path(), metavar="FOLDER")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", metavar="TEXT", help='part of a row\'s name, "million" or "growth"')
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)  # the table shows how far off each peer is
    warnings.simplefilter("error", svmnum.AccuracyWarning)
    if any(options.only in name for name in RACES):
        race(options)
    for part in (million, growth):
        if options.only in ("", part.__name__):
            part(options)
