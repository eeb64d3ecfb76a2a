"""Time and memory of reading data files, at a tenth of the rows and at all of them, beside a plain reader.

    python tests/benchmarks/reading.py [ROWS]

Each read runs in a fresh process. The plain reader, which checks and detects nothing, is `pandas.read_csv` or
`pandas.read_excel` for tables and `sklearn.datasets.load_svmlight_file` for LIBSVM text.
"""

import multiprocessing
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from svmnum.files.datasets import read_for_fit
from svmnum.files.records import Options

FEATURES = 10
EUROPEAN = {"sep": ";", "decimal": ",", "encoding": "utf-16"}


def write(path, rows):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(rows, FEATURES)).round(5), rng.integers(2, size=rows)
    frame = pd.DataFrame(X).add_prefix("x").assign(kind=np.array(["no", "yes"])[y])
    if path.name == "sparse.libsvm":
        dump_svmlight_file(X, y, str(path), zero_based=False)
    elif path.name == "book.xlsx":
        frame.to_excel(path, index=False)
    elif path.name == "european.csv":
        frame.to_csv(path, index=False, lineterminator="\r\n", **EUROPEAN)
    elif path.name == "missing.csv":
        frame.mask(rng.random(frame.shape) < 0.001).to_csv(path, index=False, na_rep="?")
    else:
        frame.to_csv(path, index=False)


def ours(path):
    read_for_fit(path, Options(drop_missing=True))


def plain(path):
    if path.name == "sparse.libsvm":
        load_svmlight_file(str(path))
    elif path.name == "book.xlsx":
        pd.read_excel(path)
    else:
        pd.read_csv(path, na_values="?", **(EUROPEAN if path.name == "european.csv" else {}))


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3  # Linux only


def measure(reader, path):
    before, start = peak_megabytes(), time.process_time()
    reader(path)
    return time.process_time() - start, peak_megabytes() - before


def main(rows):
    print("| file | rows | size, MB | seconds | × a tenth | × plain reader | memory, MB | × a tenth |")
    print("| --- " * 8 + "|")
    fresh = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with fresh, tempfile.TemporaryDirectory() as folder:
        for name in ("clean.csv", "european.csv", "missing.csv", "sparse.libsvm", "book.xlsx"):
            path, count = Path(folder, name), rows // 10 if name == "book.xlsx" else rows
            write(path, count // 10)
            small_time, small_memory = fresh.apply(measure, (ours, path))
            write(path, count)
            seconds, memory = fresh.apply(measure, (ours, path))
            plain_time, _ = fresh.apply(measure, (plain, path))
            print(
                f"| {name} | {count:,} | {path.stat().st_size / 1e6:.0f} | {seconds:.1f} | {seconds / small_time:.1f} "
                f"| {seconds / plain_time:.1f} | {memory:.0f} | {memory / max(small_memory, 1):.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
