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
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from derivations.errors import DerivationError
from derivations.proof.core.polynomial import Atom, Monomial, Poly

SECONDS_A_QUERY = 4.0
LINEAR_EFFORT = 1_000_000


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


def _script(formulas: list[Atom], linear: bool) -> tuple[str, dict[Monomial, str]]:
    """SMT-LIB text. If `linear`, each product of atoms is an unknown of its own, which can only allow more."""
    unknowns: dict[Monomial, str] = {}

    def arithmetic(poly: Poly) -> str:
        terms = []
        for monomial, coefficient in poly.terms.items():
            assert not any(atom.is_vector for atom, _ in monomial)
            parts = [monomial] if linear and monomial else [((atom, 1),) for atom, k in monomial for _ in range(k)]
            factors = [unknowns.setdefault(part, f"v{len(unknowns)}") for part in parts]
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


def solve(formulas: list[Atom], effort: int, budget: Budget, model: bool = False) -> Answer:
    """Whether the formulas can all hold. `effort` is in z3's units of work; 0 means linear reasoning only."""

    def ask(linear: bool, effort: int) -> Answer:
        script, unknowns = _script(formulas, linear)
        budget.check()
        seconds = min(SECONDS_A_QUERY, 1 + effort / 200_000, budget.seconds_left)
        reply = _WORKER.ask({"script": script, "effort": effort, "seconds": seconds, "model": model})
        values = reply.get("values", {})
        return Answer(reply["status"], {key[0][0]: values[name] for key, name in unknowns.items() if name in values})

    if not model and ask(linear=True, effort=LINEAR_EFFORT).status == "unsat":
        return Answer("unsat", {})
    return ask(linear=False, effort=effort) if effort else Answer("unknown", {})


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
