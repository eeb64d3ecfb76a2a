"""A fit as a guest in the user's process: Ctrl-C, the terminal and limits on memory."""

import errno
import io
import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import svmnum
from svmnum.numeric import gaussian, progress
from svmnum.numeric.compiled import compiled
from svmnum.solvers.box import pairs

X = np.random.default_rng(0).normal(size=(2000, 3))
y = X.sum(axis=1) + np.cos(np.arange(2000)) > 0


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("fit", [svmnum.fit, lambda X, y: svmnum.KernelSVM().fit(X, y)])
def test_a_long_fit_shows_progress_on_a_terminal_only_and_wipes_it(fit, monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    for stream in (terminal := Terminal(), file := io.StringIO()):
        monkeypatch.setattr(sys, "stderr", stream)
        fit(X, y)
    *lines, last, rest = terminal.getvalue().split("\r")
    assert (
        lines[1].startswith("fitting: ")
        and "tuned solver" in lines[1]
        and last.isspace()
        and rest == file.getvalue() == ""
    )


def test_an_interrupted_fit_leaves_blas_as_it_was(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with threadpool_limits(2):
        before = threadpool_info()
        monkeypatch.setattr(progress, "step", interrupt)
        with pytest.raises(KeyboardInterrupt):
            svmnum.fit(X, y)
        assert threadpool_info()[: len(before)] == before


@pytest.mark.parametrize("fault", ["empty index", "full disk"])
def test_a_broken_cache_of_compiled_loops_stops_nothing(fault, tmp_path, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def afresh():
        return compiled.__wrapped__(twice)(21)

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    if fault == "full disk":
        monkeypatch.setattr("numba.core.caching.IndexDataCacheFile._open_for_write", no_space)
        assert afresh() == 42
    else:
        afresh()
        (index,) = tmp_path.rglob("*.nbi")
        index.write_bytes(b"")
        assert afresh() == 42 and index.read_bytes()


def twice(number):
    return 2 * number


def test_a_small_fit_does_not_wait_for_the_compiler(monkeypatch):
    for module in (pairs, gaussian):
        monkeypatch.setattr(module, "compiled", None)
    for kernel in ("linear", "rbf", "poly"):
        assert svmnum.KernelSVM(kernel=kernel).fit(X[:100], y[:100]).score(X[:100], y[:100]) > 0.7


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_a_limit_set_by_ulimit_gives_the_clear_error():
    program = """
import resource, numpy as np, svmnum
X = np.random.default_rng(0).normal(size=(2500, 2500))
svmnum.fit(X[:9], np.arange(9) % 2)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 60 * 10**6, -1))
try:
    svmnum.fit(X, np.arange(2500) % 2)
except svmnum.DataError as error:
    print(error)
"""
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert "MB of memory, and this process can have" in said
