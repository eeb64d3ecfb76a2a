"""Real arithmetic, decided by z3 with every atom as an unknown number.

z3 runs in a process of its own. Its resource limit makes answers repeatable; its CPU time is limited too.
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
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

from derivations.errors import DerivationError
from derivations.proof.core.logic import FALSE, FORMULAS
from derivations.proof.core.polynomial import Atom, Monomial, Poly, demand, is_indicator

SECONDS_A_QUERY = 4.0
LINEAR_EFFORT = 1_000_000
PATIENCE = 60  # the clock on the wall allows this many times the CPU time, for a process that waits and does no work
_REPLY = "z3 says "  # whatever else the worker's interpreter prints, as at start-up, is passed over


class OutOfTime(DerivationError):
    """The CPU time of a check is used up."""


class _Spent(threading.local):
    by_z3 = 0.0


_SPENT = _Spent()


def _cpu_seconds() -> float:
    return time.thread_time() + _SPENT.by_z3


class Budget:
    """CPU time, of this thread and of z3 on its behalf, so that it does not matter how busy the machine is."""

    def __init__(self, seconds: float) -> None:
        self._end, self._last_moment = _cpu_seconds() + seconds, time.monotonic() + PATIENCE * (seconds + 1)
        self._safe_until = 0.0  # CPU time is slow to read, and passes no faster than the clock

    @property
    def seconds_left(self) -> float:
        return min(self._end - _cpu_seconds(), self._last_moment - time.monotonic())

    def check(self) -> None:
        if (now := time.monotonic()) >= self._safe_until:
            if (left := self.seconds_left) <= 0:
                raise OutOfTime("the time limit was reached")
            self._safe_until = now + min(left, 0.01)


class Answer(NamedTuple):
    status: str  # "sat", "unsat" or "unknown"
    values: dict[Atom, Any]  # where "sat": a fraction as text, or [a nearby fraction, coefficients of a polynomial]
    script: str = ""


def _number(value: Fraction) -> str:
    size = (
        f"{abs(value.numerator)}.0" if value.denominator == 1 else f"(/ {abs(value.numerator)}.0 {value.denominator}.0)"
    )
    return f"(- {size})" if value < 0 else size


def _applied(operator: str, operands: list[str], neutral: str) -> str:
    return f"({operator} {' '.join(operands)})" if operands[1:] else operands[0] if operands else neutral


def _script(formulas: list[Atom], linear: bool) -> tuple[str, dict[Monomial, str]]:
    """SMT-LIB text. If `linear`, each product of atoms is an unknown of its own, which can only allow more."""
    unknowns: dict[Monomial, str] = {}

    def unknown(*factors: tuple[Atom, int]) -> str:
        return unknowns.setdefault(factors, f"v{len(unknowns)}")

    @cache
    def value(monomial: Monomial) -> str:
        for position, (atom, _) in enumerate(monomial):
            demand(not atom.is_vector, "z3 sees scalars only")
            if is_indicator(atom):
                return f"(ite {logic(atom.args[0])} {value(monomial[:position] + monomial[position + 1 :])} 0.0)"
        if linear and monomial:
            return unknown(*monomial)
        return _applied("*", [unknown((atom, 1)) for atom, power in monomial for _ in range(power)], "1.0")

    def arithmetic(poly: Poly) -> str:
        factors = (([_number(c)] if c != 1 else []) + ([value(m)] if m else []) for m, c in poly.terms.items())
        return _applied("+", [_applied("*", each, "1.0") for each in factors], "0.0")

    @cache
    def logic(formula: Atom) -> str:
        if formula.head in (">=", ">", "=="):
            return f"({formula.head.replace('==', '=')} {arithmetic(formula.args[0])} 0.0)"
        if formula.head in ("and", "or"):
            return _applied(formula.head, list(map(logic, formula.args)), "true" if formula.head == "and" else "false")
        demand(formula.head in FORMULAS, "only a formula is asserted")
        return f"(not {logic(formula.args[0])})" if formula.head == "not" else f"(> {unknown((formula, 1))} 0.0)"

    assertions = [f"(assert {logic(formula)})" for formula in formulas]
    declarations = [f"(declare-const {name} Real)" for name in unknowns.values()]
    return "\n".join(
        [f"(set-logic QF_{'L' if linear else 'N'}RA)", *declarations, *assertions, "(check-sat)\n"]
    ), unknowns


def solve(formulas: list[Atom], effort: int, budget: Budget, model: bool = False) -> Answer:
    """Whether the formulas can all hold. `effort` is in z3's units of work; 0 means linear reasoning only."""

    def ask(linear: bool, effort: int) -> Answer:
        script, unknowns = _script(formulas, linear)
        budget.check()
        seconds = min(SECONDS_A_QUERY, 1 + effort / 200_000, budget.seconds_left)
        request = {"script": script, "effort": effort, "seconds": seconds, "model": model, "linear": linear}
        reply = _WORKER.ask(request)
        _SPENT.by_z3 += reply.get("seconds", seconds)
        if reply["status"] == "sat" and linear and any(sum(k for _, k in monomial) > 1 for monomial in unknowns):
            return Answer("unknown", {})
        named = reply.get("values", {})
        return Answer(reply["status"], {key[0][0]: named[v] for key, v in unknowns.items() if v in named}, script)

    budget.check()
    if FALSE in formulas:
        return Answer("unsat", {}, _script([FALSE], linear=True)[0])
    if not model and (answer := ask(linear=True, effort=LINEAR_EFFORT)).status != "unknown":
        return answer
    return ask(linear=False, effort=effort) if effort else Answer("unknown", {})


def _reply(stream: IO[str]) -> dict[str, Any] | None:
    """The worker's next answer; None if it has ended."""
    for line in iter(stream.readline, ""):
        if line.startswith(_REPLY) and line.endswith("\n"):
            return json.loads(line.removeprefix(_REPLY))
    return None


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
        command = [sys.executable, "-P", str(Path(__file__).with_name("z3_worker.py")), _REPLY, *map(str, sys.path)]
        pipe = subprocess.PIPE
        self._process = process = subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="ascii", errors="replace")
        if not process.stdout or _reply(process.stdout) is None:
            raise DerivationError("z3 could not be started; is the package z3-solver installed?")
        return process

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        with self._lock:
            reply = None
            try:
                process = self._process if self._process and self._process.poll() is None else self._start()
                watchdog = threading.Timer(PATIENCE * (request["seconds"] + 1), process.kill)
                watchdog.start()
                try:
                    with suppress(OSError):
                        print(json.dumps(request), file=process.stdin, flush=True)
                        reply = _reply(process.stdout) if process.stdout else None
                finally:
                    watchdog.cancel()
            finally:
                # After Ctrl-C too: a late reply must never be taken for the answer to the next question.
                if reply is None:
                    self.stop()
        return reply or {"status": "unknown"}


_WORKER = _Worker()
atexit.register(_WORKER.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_WORKER.forget)
