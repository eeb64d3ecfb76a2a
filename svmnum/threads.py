"""Keeping BLAS to one thread on small problems.

A fit makes hundreds of small products. Handing each to a second thread gains nothing, and on a busy machine the wait
for that thread makes the whole fit up to ten times slower.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_WORTH_THREADS = 10**9  # multiplications in the largest product

# The limit holds for the whole process, so the first fit to enter sets it and the last to leave lifts it.
_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def suited_to(work: float) -> Iterator[None]:
    """One BLAS thread, unless the largest dense product takes this many multiplications and that is a lot."""
    global _users
    if work >= _WORTH_THREADS:
        yield
        return
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
