"""Keeping BLAS to one thread on small problems.

A fit makes hundreds of small products. Handing each to a second thread gains nothing, and on a busy machine the wait
for that thread makes the whole fit up to ten times slower.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import TypeVar

from threadpoolctl import LibController, ThreadpoolController

_WORTH_THREADS = 10**10  # multiplications in the largest product
_NOTICED = 10**10  # multiplications that take long enough for Ctrl-C to seem ignored
_Result = TypeVar("_Result")

# The limit holds for the whole process, and is lifted by whoever set it. So one block at a time owns it.
_owner = threading.Lock()


@cache
def _libraries() -> list[LibController]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def suited_to(work: float) -> Iterator[None]:
    """One BLAS thread, unless the largest dense product takes this many multiplications and that is a lot."""
    if work >= _WORTH_THREADS or not _owner.acquire(blocking=False):
        yield
        return
    counts: list[tuple[LibController, int]] = []
    try:  # `threadpool_limits` would also describe each library, which takes a tenth of a small fit
        counts = [(library, library.num_threads) for library in _libraries()]
        for library, _ in counts:
            library.set_num_threads(1)
        yield
    finally:
        for library, count in counts:
            library.set_num_threads(count)
        _owner.release()


def interruptibly(call: Callable[[], _Result], work: float) -> _Result:
    """The call's result. LAPACK does not see Ctrl-C, so a long call runs in a thread that can be left to finish."""
    if work < _NOTICED or threading.current_thread() is not threading.main_thread():
        return call()
    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    while not outcome.done():
        wait([outcome], timeout=0.1)  # Windows delivers no signal during a wait without an end
    return outcome.result()
