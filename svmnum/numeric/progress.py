"""One line on a terminal that shows how a long computation is going, and vanishes with it."""

from __future__ import annotations

import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

_PATIENCE = 2.0  # seconds before the line appears
_PAUSE = 0.25  # seconds between its updates


@dataclass
class Progress:
    """`steps` counts the calls of `step`."""

    title: str
    start: float
    visible: bool
    steps: int = 0
    drawn_at: float = 0.0
    width: int = 0
    note: str = ""


_current: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextmanager
def shown(title: str) -> Iterator[Progress]:
    """Report on what runs inside. Within another such block, that block's line and title go on."""
    if (outer := _current.get()) is not None:
        yield outer
        return
    progress = Progress(title, time.monotonic(), threading.current_thread() is threading.main_thread())
    token = _current.set(progress)
    try:
        yield progress
    finally:
        _current.reset(token)
        if progress.width:
            print("\r" + " " * progress.width, end="\r", file=sys.stderr, flush=True)


def step(miss: float | None = None) -> None:
    """Count a step of a solver, after which margins and multipliers disagree by `miss`."""
    if (progress := _current.get()) is not None:
        progress.steps += 1
        tick("" if miss is None else f", margins off by {miss:.0e}")


def note(text: str) -> None:
    """Say which solver is at work, and why."""
    if (progress := _current.get()) is not None:
        progress.note = text


def tick(detail: str = "") -> None:
    """Bring the line up to date, if that is due."""
    progress, now = _current.get(), time.monotonic()
    if progress is None or not progress.visible or now < max(progress.start + _PATIENCE, progress.drawn_at + _PAUSE):
        return
    progress.drawn_at = now
    if getattr(sys.stderr, "isatty", bool)():
        line = f"{progress.title}: {now - progress.start:.0f} s, step {progress.steps:,}{detail}"
        line += f"; {progress.note}" if progress.note else ""
        line = line[: shutil.get_terminal_size((200, 24)).columns - 1]  # one that wraps cannot be wiped
        progress.width = max(progress.width, len(line))
        print("\r" + line.ljust(progress.width), end="", file=sys.stderr, flush=True)
