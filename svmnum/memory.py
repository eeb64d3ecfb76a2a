"""Refusing, before it is allocated, what cannot fit in memory."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from svmnum.errors import DataError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_ASSUMED = 16 * 10**9  # where the system does not say


@cache
def capacity() -> int:
    """The bytes of memory that this process can have."""
    try:
        limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    except (AttributeError, ValueError, OSError):
        limits = [_ASSUMED]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def require(size: float, what: str, alternative: str) -> None:
    """Raise a `DataError` that gives the size and the alternative, unless `size` bytes fit with room to spare."""
    if size > 0.8 * capacity():
        raise DataError(
            f"{what} would take {_readable(size)} of memory, and this machine has {_readable(capacity())}; "
            f"{alternative}"
        )


def _readable(size: float) -> str:
    for unit, name in ((1e12, "TB"), (1e9, "GB"), (1e6, "MB")):
        if size >= unit:
            return f"{size / unit:,.1f} {name}"
    return f"{size:,.0f} bytes"
