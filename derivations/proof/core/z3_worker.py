"""The program that answers `solver`: a line of JSON in, a line of JSON out. Its arguments are the caller's sys.path."""

from __future__ import annotations

import json
import signal
import sys
from typing import Any


def answer(request: dict[str, Any]) -> dict[str, Any]:
    import z3

    context = z3.Context()  # a new one each time, so that no answer depends on earlier questions
    # Lemmas about products cope with many unknowns; nlsat is complete, but only for few.
    for tactic in ("qfnra-nlsat", "smt") if request["model"] else ("smt", "qfnra-nlsat"):
        solver = z3.Then("simplify", "propagate-values", "solve-eqs", tactic, ctx=context).solver()
        solver.set(rlimit=request["effort"], timeout=max(1, int(request["seconds"] * 500)))
        solver.from_string(request["script"])
        status = str(solver.check())
        if status != "unknown":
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
    sys.path[:] = sys.argv[1:]
    answer({"script": "", "effort": 1000, "seconds": 1, "model": False})
    print("ready", flush=True)
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
