"""The speed of fitting: beside other solvers, as the rows grow, on hard and large data, and across all shapes.

    python tests/benchmarks/fitting.py [--data FOLDER] [--only TEXT ...] [--cpu]

It needs the `bench` extra, takes a few minutes, and prints the tables of docs/performance.md. FOLDER may hold public
data sets: `a9a` in LIBSVM format, and `mammography.csv`, `magic.csv` and `spambase.csv` with no header and the label
last. Rows whose file is absent are left out. A fit that fails or warns of its gap gets a row that says so, and the
exit status is then 1.
"""

import argparse
import math
import multiprocessing
import statistics
import sys
import time
import tracemalloc
import warnings
from functools import partial
from itertools import pairwise
from pathlib import Path

import formulas
import numpy as np
import pandas as pd
import tables
from peers import PEERS, objective
from sklearn.datasets import load_svmlight_file
from sklearn.exceptions import ConvergenceWarning

import svmnum
from derivations.svm import soft_margin_qp, variants

HINGE, LOG = svmnum.fit, partial(svmnum.fit, loss="log")
RBF, LINEAR = svmnum.KernelSVM().fit, svmnum.LinearSVM().fit
SVR = formulas.with_rbf(0)["SVR"][1].fit
BOTH = ["LinearSVC", "ReHLine"]
text = partial(tables.tf_idf, p=50_000, words=70)

# name: (a maker of the data or a file name, our solver, the peers)
RACES = {
    "200,000 × 50": (partial(tables.gaussians, 200_000, 50), HINGE, BOTH),
    "20,000 × 50, scales 0.1 to 1,000": (partial(tables.scaled_columns, 20_000, 50), HINGE, BOTH),
    "20,000 × 500": (partial(tables.gaussians, 20_000, 500), HINGE, BOTH),
    "20,000 × 50": (partial(tables.gaussians, 20_000, 50), HINGE, ["Clarabel"]),
    "skewed 20,000 × 10": (partial(tables.skewed, 20_000, 10), HINGE, BOTH),
    "skewed 5,000 × 60": (partial(tables.skewed, 5_000, 60, zeros=0.7), HINGE, BOTH),
    "MAGIC telescope, unscaled": ("magic.csv", HINGE, BOTH),
    "Spambase, unscaled": ("spambase.csv", HINGE, BOTH),
    "mammography": ("mammography.csv", HINGE, ["LinearSVC"]),
    "a9a": ("a9a", HINGE, ["LinearSVC"]),
    "text, 20,000 rows": (partial(text, 20_000), HINGE, ["LinearSVC"]),
    "text, 3,000 rows, log loss": (partial(text, 3_000), LOG, ["LogisticRegression"]),
    **{
        f"one-hot 20,000 × {p:,}": (partial(tables.one_hot, 20_000, p), HINGE, ["LinearSVC"])
        for p in (480, 960, 1488, 1600, 3200)
    },
    "200 × 10,000": (partial(tables.gaussians, 200, 10_000), HINGE, ["SVC, linear"]),
    **{f"dense {n:,} × {n:,}": (partial(tables.dense, n, n), HINGE, ["SVC, linear"]) for n in (1000, 2000)},
    "dense 100 × 5, `LinearSVM`": (partial(tables.dense, 100, 5), LINEAR, ["SVC, linear"]),
    "dense 100 × 5, RBF": (partial(tables.dense, 100, 5), RBF, ["SVC"]),
    **{
        f"{n:,} × {p}, RBF": (partial(tables.gaussians, n, p), RBF, ["SVC"])
        for n, p in ((5_000, 10), (20_000, 10), (10_000, 50))
    },
}


def solving(problem, **values):
    return lambda X, y: svmnum.solve(svmnum.assemble(problem, X, y, **values))


fifty_columns = partial(tables.gaussians, p=50)
GROWING = {
    **{
        f"`fit`, {loss}": (fifty_columns, partial(svmnum.fit, loss=loss))
        for loss in ("hinge", "squared_hinge", "least_squares", "huber", "log")
    },
    "`fit`, hard margin": (partial(fifty_columns, wrong=0), partial(svmnum.fit, C=math.inf)),
    "`fit`, text": (text, HINGE),
    **{
        f"{name} as a formula": (formulas.linear_data(name), formulas.LINEAR[name].fit)
        for name in ("ν-SVM", "SVR", "quantile 0.9", "Huber")
    },
    "`solve`, soft margin": (fifty_columns, solving(soft_margin_qp, C=1)),
    "`solve`, ν-SVM": (fifty_columns, solving(variants["nu_svm"], nu=0.6)),
}

# name: (the maker of the data from one size, the least and the greatest size, our solver)
SWEEPS = {
    "dense n × 20": (lambda n: tables.dense(round(n), 20), 20, 100_000, HINGE),
    "dense n × 300": (lambda n: tables.dense(round(n), 300), 50, 10_000, HINGE),
    "dense 1,000 × p": (lambda p: tables.dense(1000, round(p)), 5, 5_000, HINGE),
    "dense 1,000 × p, log loss": (lambda p: tables.dense(1000, round(p)), 5, 5_000, LOG),
    "text, n rows": (lambda n: text(round(n)), 30, 30_000, HINGE),
    "text, n rows, log loss": (lambda n: text(round(n)), 30, 30_000, LOG),
    "one-hot 10,000 × p": (lambda p: tables.one_hot(10_000, 16 * round(p / 16)), 64, 8_000, HINGE),
    "one-hot 10,000 × p, log loss": (lambda p: tables.one_hot(10_000, 16 * round(p / 16)), 64, 8_000, LOG),
    "sparse 3,000 × 600, density d": (lambda d: tables.scattered(3000, 600, d), 0.002, 1, HINGE),
    "n × 10, RBF": (lambda n: tables.gaussians(round(n), 10), 20, 10_000, RBF),
}
STEP = 1.3  # from one size of a sweep to the next


def timed(solvers, X, y, least=0.5):
    """Each solver's median time and last result. They take turns, so that no busy spell falls on one alone.

    One that takes under a second runs at least three times, and for at least `least` seconds.
    """
    times, results = [[] for _ in solvers], [None] * len(solvers)
    while due := [k for k, own in enumerate(times) if sum(own) < (least if len(own) >= 3 else 3) and own[:1] < [3]]:
        for k in due:
            start = clock()
            results[k] = solvers[k](X, y)
            times[k].append(clock() - start)
    return [statistics.median(own) for own in times], results


def seconds_of(solve, X, y, least=0.5):
    return timed([solve], X, y, least)[0][0]


def load(path):
    if path.suffix != ".csv":
        X, y = load_svmlight_file(path)
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)  # LinearSVC takes no other
        return X, np.where(y > 0, 1.0, -1.0)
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
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.{int(seconds < 0.01)}f} ms"


def race(source, solve, peers):
    if isinstance(source, str) and not (options.data / source).exists():
        return None
    X, y = load(options.data / source) if isinstance(source, str) else source()
    (ours, *theirs), (result, *models) = timed([solve, *(PEERS[peer] for peer in peers)], X, y)
    optimum, gap = (result.objective_[0], result.gap_) if solve in (RBF, LINEAR) else (result.objective, result.gap)
    cells = [
        f"{peer} {duration(seconds)} ({objective(peer, model, X, y) / optimum - 1:.0e})"
        for peer, seconds, model in zip(peers, theirs, models, strict=True)
    ]
    return duration(ours), f"{gap:.0e}", ", ".join(cells), speed_up(min(theirs) / ours)


def speed_up(ratio):
    return f"{ratio:.{(ratio < 10) + (ratio < 1)}f}×"


def formula(make, model, peer):
    X, y = make()
    model.fit(X[:200], y[:200])  # a problem is derived when it is first met
    (ours, theirs), _ = timed([model.fit, peer.fit], X, y)
    name = type(getattr(peer, "model", peer)).__name__
    return duration(ours), f"{model.gap_:.0e}", f"{name} {duration(theirs)}", speed_up(theirs / ours)


def growth(make, solve):
    solve(*make(200))  # a problem is checked when it is first met
    small, large = (seconds_of(solve, *make(n)) for n in (10_000, 100_000))
    return duration(small), duration(large), f"{large / small:.1f}"


def million():
    X, y = tables.gaussians(1_000_000, 50)
    (whole, product), (result, _) = timed([HINGE, lambda X, _: X @ np.ones(50)], X, y)
    tenth = seconds_of(HINGE, X[:100_000], y[:100_000])
    tracemalloc.start()
    svmnum.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    notes = f"{whole / product:.0f} products `X @ v`, or {whole / tenth:.1f} fits of a tenth of the rows"
    return whole, result.gap, f"{notes}; extra memory {peak / X.nbytes:.2f} of X"


def many_kernel_rows(clock, make, n, solve):
    """For a process of its own, whose peak memory is then this fit's."""
    warnings.simplefilter("error", svmnum.AccuracyWarning)
    X, y = make(n, 10)
    solve(X[:2000], y[:2000])  # imports, and numba's loops
    start = clock()
    model = solve(X, y)
    seconds, note = clock() - start, f"{len(model.support_):,} support vectors"
    if sys.platform == "linux":
        peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
        note += f"; the whole process peaks at {peak * 1024 / 1e6:.0f} MB"
    return seconds, model.gap_, note


def in_a_new_process(function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, [clock, *arguments])


def one_hot_at_high_cost(unscaled):
    (seconds,), (result,) = timed([partial(svmnum.fit, C=100)], *tables.one_hot(20_000, 1600, unscaled))
    return seconds, result.gap, ""


LARGE = {
    "1,000,000 × 50": (million,),
    "100,000 × 10, RBF": (in_a_new_process, many_kernel_rows, tables.gaussians, 100_000, RBF),
    "SVR as a formula, 50,000 × 10, RBF": (in_a_new_process, many_kernel_rows, tables.curved_targets, 50_000, SVR),
    "one-hot 20,000 × 1,600, C = 100": (one_hot_at_high_cost, False),
    "one-hot 20,000 × 1,600 with age and income unscaled, C = 100": (one_hot_at_high_cost, True),
}


def large(run, *arguments):
    seconds, gap, note = run(*arguments)
    return duration(seconds), f"{gap:.0e}", note


def sweep(make, least, greatest, solve):
    sizes = np.geomspace(least, greatest, math.ceil(math.log(greatest / least, STEP)) + 1)
    times = [seconds_of(solve, *make(size), least=0.05) for size in sizes]
    labels = [f"{size:,.0f}" if size >= 1 else f"{size:.2g}" for size in sizes]
    if options.each:
        print(*(f"{label}: {duration(seconds)}" for label, seconds in zip(labels, times, strict=True)), sep=", ")
    falls = np.array([this / following for this, following in pairwise(times)])
    worst = [f"{ratios.max():.1f} at {labels[ratios.argmax()]}" for ratios in (falls, 1 / falls)]
    return f"{labels[0]} to {labels[-1]}", f"{duration(min(times))} to {duration(max(times))}", *worst


# name: (its entries, what makes a row's cells from one, the titles of the columns)
PARTS = {
    "races": (RACES, race, ("data", "svmnum", "its gap", "peers: time (excess over the optimum)", "speed-up")),
    "formulas": (formulas.FORMULAS, formula, ("formula and data", "svmnum", "its gap", "peer", "speed-up")),
    "growth": (GROWING, growth, ("solver", "10,000 rows", "100,000 rows", "ratio")),
    "large": (LARGE, large, ("data", "time", "gap", "also")),
    "sweeps": (
        SWEEPS,
        sweep,
        ("data", "sizes", "times", "a size over the next larger, at worst", "the next over it, at worst"),
    ),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path(), metavar="FOLDER")
    parser.add_argument(
        "--only",
        nargs="+",
        default=[""],
        metavar="TEXT",
        help="part of races/, formulas/, growth/, large/ or sweeps/ + a name",
    )
    parser.add_argument("--cpu", action="store_true", help="measure CPU time, which other work disturbs less")
    parser.add_argument("--each", action="store_true", help="also print each time of a sweep")
    options = parser.parse_args()
    status = 0
    clock, began = time.process_time if options.cpu else time.perf_counter, time.monotonic()
    warnings.simplefilter("ignore", ConvergenceWarning)  # the table shows how far off each peer is
    warnings.simplefilter("error", svmnum.AccuracyWarning)
    for solve in (HINGE, LOG, RBF):  # imports, and numba's compilation
        solve(*text(600))
        solve(*tables.dense(600, 5))
    HINGE(*tables.one_hot(2000, 64))
    for part, (entries, measure, titles) in PARTS.items():
        if chosen := [name for name in entries if any(text in f"{part}/{name}" for text in options.only)]:
            head(*titles)
        for name in chosen:
            try:
                if cells := measure(*entries[name]):
                    row(name, *cells)
            except Exception as error:  # it takes its own row, and not the rest of the run
                row(name, f"FAILED: {error!r}")
                status = 1
    print(f"\nThis run took {time.monotonic() - began:.0f} s.")
    sys.exit(status)
