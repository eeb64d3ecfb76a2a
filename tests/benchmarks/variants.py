"""How `solve` grows with n, for each example variant and its dual: python -m tests.benchmarks.variants"""

import time

import svmnum
from derivations import dual
from tests.examples.test_variants import assembled, sample
from tests.examples.variants import VARIANTS

SIZES, FEATURES = (10_000, 100_000), 10


def seconds(problem, n):
    qp = assembled(problem, sample(n, FEATURES) | {"nu": 0.2, "share": 0.3})
    times = []
    for _ in range(3):
        start = time.perf_counter()
        svmnum.solve(qp)
        times.append(time.perf_counter() - start)
    return sorted(times)[1]


if __name__ == "__main__":
    print(f"Seconds at {SIZES[0]:,} and {SIZES[1]:,} rows of {FEATURES} features (median of 3), and their ratio")
    print(f"{'':22}{'primal':>21}{'dual':>21}")
    for name, variant in VARIANTS.items():
        pairs = ([seconds(problem, n) for n in SIZES] for problem in (variant.problem, dual(variant.problem).problem))
        print(f"{name:22}" + "".join(f"{a:8.3f}{b:7.2f}{b / a:5.0f}×" for a, b in pairs), flush=True)
