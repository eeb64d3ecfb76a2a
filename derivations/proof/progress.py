"""A line on the terminal that says what a slow check is working on."""

from __future__ import annotations

import os
import sys
import threading
import time
from contextlib import suppress

from derivations.printable import printable

QUIET_SECONDS = 2.0


class StatusLine:
    """Shows `doing` on standard error, if that is a terminal, from a few seconds after entry until exit."""

    def __init__(self) -> None:
        self.doing = ""
        self._stream, self._done = sys.stderr, threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)

    def __enter__(self) -> StatusLine:
        # A rich display that has taken the stream over shows progress of its own.
        with suppress(AttributeError, ValueError):
            if self._stream.isatty() and not hasattr(self._stream, "rich_proxied_file"):
                self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._thread.is_alive():
            self._thread.join()

    def _show(self) -> None:
        start, widest = time.monotonic(), 0
        with suppress(OSError, ValueError):
            while not self._done.wait(0.5 if widest else QUIET_SECONDS):
                line = f"checking, {time.monotonic() - start:.0f} s: {printable(self.doing)}"[: self._columns() - 1]
                widest = max(widest, len(line))
                print(f"\r{line:<{widest}}", end="", file=self._stream, flush=True)
            if widest:
                print(f"\r{'':<{widest}}\r", end="", file=self._stream, flush=True)

    def _columns(self) -> int:
        with suppress(AttributeError, OSError, ValueError):
            return os.get_terminal_size(self._stream.fileno()).columns or 80
        return 80
