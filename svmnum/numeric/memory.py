"""Refusing, before it is allocated, what cannot fit in memory."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from svmnum.errors import DataError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_TRIFLE = 10**5  # bytes that are not worth asking the system about
_ASSUMED = 16 * 10**9  # where the system does not say


def capacity() -> int:
    """The bytes of memory that this process can have: the machine's, or what `ulimit -v` or `-d` still leaves it."""
    return min([_installed(), *_left_by_ulimit()])


@cache
def _installed() -> int:
    try:
        limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    except (AttributeError, ValueError, OSError):
        limits = [_ASSUMED]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def _left_by_ulimit() -> Iterator[int]:
    if sys.platform != "win32":
        import resource

        for kind, field in ((resource.RLIMIT_AS, 0), (resource.RLIMIT_DATA, 5)):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                with suppress(OSError):
                    limit -= int(Path("/proc/self/statm").read_text().split()[field]) * resource.getpagesize()
                yield max(limit, 0)


def require(size: float, what: str, alternative: str) -> None:
    """Raise a `DataError` that gives the size and the alternative, unless `size` bytes fit with room to spare."""
    if size > _TRIFLE and size > (spare := 0.8 * capacity()):
        raise DataError(
            f"{what} would take {_readable(size)} of memory, and this process can have {_readable(spare)} for it; "
            f"{alternative}"
        )


@contextmanager
def guarded(what: str, alternative: str) -> Iterator[None]:
    """The same error where an allocation fails that no estimate foresaw."""
    try:
        yield
    except MemoryError as error:
        raise DataError(f"{what} ran out of memory; {alternative}") from error


def _readable(size: float) -> str:
    for unit, name in ((1e12, "TB"), (1e9, "GB"), (1e6, "MB")):
        if size >= unit:
            return f"{size / unit:,.1f} {name}"
    return f"{size:,.0f} bytes"
