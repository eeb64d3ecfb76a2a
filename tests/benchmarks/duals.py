"""The CPU time to derive and prove each example's dual: python -m tests.benchmarks.duals"""

import multiprocessing
import statistics

from derivations import dual
from derivations.proof.core.solver import Budget
from derivations.svm import variants
from tests.examples.convex import CONIC, PIECEWISE
from tests.examples.formulations import CASES, KINDS
from tests.examples.literature import LITERATURE

PROBLEMS = CASES | variants | KINDS | LITERATURE | PIECEWISE | CONIC


def measured(name):
    """A Budget counts z3's time too."""
    budget = Budget(3600)
    status = dual(PROBLEMS[name]).check().status
    return name, status, 3600 - budget.seconds_left


if __name__ == "__main__":
    times = []
    # A process for each, so that none finds the normal forms of another in a cache.
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        for name, status, seconds in pool.imap(measured, PROBLEMS):
            times.append(seconds)
            print(f"{name:40}{status:10}{seconds:5.2f} s", flush=True)
    print(f"{len(times)} duals: median {statistics.median(times):.2f} s, at most {max(times):.2f} s")
