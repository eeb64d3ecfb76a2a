"""Real arithmetic, decided by z3 with every atom as an unknown number.

z3 runs in a process of its own. Its resource limit makes answers repeatable; should it overrun that, it is killed.
"""

from __future__ import annotations

import atexit
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from derivations.errors import DerivationError
from derivations.proof.core.polynomial import Atom, Poly

SECONDS_A_QUERY = 4.0


class OutOfTime(DerivationError):
    """The wall-clock limit of a check has passed."""


class Budget:
    def __init__(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def check(self) -> None:
        if self.seconds_left <= 0:
            raise OutOfTime("the time limit was reached")


class Answer(NamedTuple):
    status: str  # "sat", "unsat" or "unknown"
    values: dict[Atom, Any]  # where "sat": a fraction as text, or [a nearby fraction, coefficients of a polynomial]


def _number(value: Fraction) -> str:
    size = f"(/ {abs(value.numerator)}.0 {value.denominator}.0)"
    return f"(- {size})" if value < 0 else size


def _script(formulas: Iterable[Atom]) -> tuple[str, dict[Atom, str]]:
    unknowns: dict[Atom, str] = {}

    def arithmetic(poly: Poly) -> str:
        terms = []
        for monomial, coefficient in poly.terms.items():
            assert not any(atom.is_vector for atom, _ in monomial)
            factors = [unknowns.setdefault(atom, f"v{len(unknowns)}") for atom, k in monomial for _ in range(k)]
            terms.append(f"(* {_number(coefficient)} {' '.join(factors)})" if factors else _number(coefficient))
        return f"(+ 0.0 {' '.join(terms)})"

    def logic(formula: Atom) -> str:
        if formula.head not in ("and", "or", "not"):
            return f"({formula.head.replace('==', '=')} {arithmetic(formula.args[0])} 0.0)"
        if not formula.args:
            return "true" if formula.head == "and" else "false"
        return f"({formula.head} {' '.join(map(logic, formula.args))})"

    assertions = "".join(f"(assert {logic(formula)})" for formula in formulas)
    return "".join(f"(declare-const {name} Real)" for name in unknowns.values()) + assertions, unknowns


def solve(formulas: Iterable[Atom], effort: int, budget: Budget, model: bool = False) -> Answer:
    """Whether the formulas can all hold. `effort` is in z3's units of work."""
    script, unknowns = _script(formulas)
    budget.check()
    seconds = min(SECONDS_A_QUERY, budget.seconds_left)
    reply = _WORKER.ask({"script": script, "effort": effort, "seconds": seconds, "model": model})
    values = reply.get("values", {})
    return Answer(reply["status"], {atom: values[name] for atom, name in unknowns.items() if name in values})


class _Worker:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None

    def stop(self) -> None:
        if (process := self._process) is not None:
            self._process = None
            process.kill()
            with suppress(OSError, ValueError):
                process.communicate()

    def _start(self) -> subprocess.Popen[str]:
        command = [sys.executable, "-P", str(Path(__file__).with_name("z3_worker.py")), *map(str, sys.path)]
        pipe = subprocess.PIPE
        self._process = process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        assert process.stdout
        if process.stdout.readline().strip() != "ready":
            raise DerivationError("z3 could not be started; is the package z3-solver installed?")
        return process

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        with self._lock:
            line = ""
            try:
                process = self._process if self._process and self._process.poll() is None else self._start()
                assert process.stdin and process.stdout
                watchdog = threading.Timer(request["seconds"] + 0.5, process.kill)
                watchdog.start()
                try:
                    with suppress(BrokenPipeError):
                        print(json.dumps(request), file=process.stdin, flush=True)
                        line = process.stdout.readline()
                finally:
                    watchdog.cancel()
            finally:
                # After Ctrl-C too: a late reply must never be taken for the answer to the next question.
                if not line.endswith("\n"):
                    self.stop()
        return json.loads(line) if line.endswith("\n") else {"status": "unknown"}


_WORKER = _Worker()
atexit.register(_WORKER.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_WORKER.forget)
