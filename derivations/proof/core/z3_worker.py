"""The program that answers `solver`: a line of JSON in, a line of JSON out.

Its arguments are the words that start a reply, and the caller's sys.path.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

GRACE = 0.5  # CPU seconds for z3 to notice an interruption
_SETTLED: list[Any] = []  # the context of the last linear question, if that was answered


@contextmanager
def limited(context: Any, seconds: float) -> Iterator[None]:
    """Interrupts z3 after so much CPU time. Its own timeout goes by the clock, and so by how busy the machine is."""
    done, end = threading.Event(), time.process_time() + seconds

    def watch() -> None:
        while not done.wait(0.05):
            if time.process_time() > end + GRACE:
                os._exit(1)
            if time.process_time() > end:
                context.interrupt()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def answer(request: dict[str, Any]) -> dict[str, Any]:
    import z3

    # Lemmas about products cope with many unknowns; nlsat is complete, but only for few.
    tactics = ["smt"] if request["linear"] else ["qfnra-nlsat", "smt"] if request["model"] else ["smt", "qfnra-nlsat"]
    for tactic in tactics:
        # In a new context, no search depends on earlier questions. A linear one is too short to be worth making one.
        context = _SETTLED.pop() if request["linear"] and _SETTLED else z3.Context()
        solver = z3.Then("simplify", "propagate-values", "solve-eqs", tactic, ctx=context).solver()
        solver.set(rlimit=request["effort"])
        solver.from_string(request["script"])
        with limited(context, request["seconds"] / 2):
            status = str(solver.check())
        if status != "unknown":
            if request["linear"]:
                _SETTLED.append(context)
            break
    values: dict[str, Any] = {}
    if status == "sat" and request["model"]:
        model = solver.model()
        for name in model:
            if z3.is_rational_value(value := model[name]):
                values[name.name()] = value.as_string()
            elif z3.is_algebraic_value(value):
                values[name.name()] = [value.approx(20).as_string(), [c.as_string() for c in value.poly()]]
    return {"status": status, "values": values}


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the caller's to handle
    opening, *sys.path[:] = sys.argv[1:]
    answer({"script": "", "effort": 1000, "seconds": 10, "model": False, "linear": True})
    # The interpreter's own streams may have been given another encoding, or replaced, at start-up.
    with open(0, encoding="ascii", closefd=False) as requests, open(1, "w", encoding="ascii", closefd=False) as replies:
        print(f"\n{opening}{{}}", file=replies, flush=True)
        for line in requests:
            start = time.process_time()
            reply = answer(json.loads(line)) | {"seconds": time.process_time() - start}
            print(f"\n{opening}{json.dumps(reply)}", file=replies, flush=True)
