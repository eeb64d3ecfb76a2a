"""Steps, claims and the formulas of documents as pytest items."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from derivations.documents.document import Document, Mark
from derivations.errors import DerivationError
from derivations.proof.step import Derivation
from derivations.proof.verdict import Verdict

__all__ = ["checks_for"]

_Check = Callable[[], Verdict | Mark]


def _label(subject: object, position: int) -> str:
    """Its name, or else its reason or its formula, as a word that `pytest -k` can select."""
    words = next(filter(None, (str(getattr(subject, field, "")) for field in ("name", "why", "formula"))), "")
    slug = re.sub(r"[^A-Za-z0-9]+", "_", words).strip("_")[:70]
    return slug or f"{type(subject).__name__.lower()}_{position}"


def _checks(subject: Any, name: str, position: int) -> Iterator[tuple[str, _Check]]:
    if isinstance(subject, Derivation):
        prefix = f"{name or subject.name}-".removeprefix("-")
        for number, step in enumerate(subject.steps, 1):
            yield f"{prefix}{_label(step, number)}", _in_derivation(subject, number)
    elif isinstance(subject, Document):
        for mark in subject.check():
            yield f"{name or Path(mark.file).stem}-line_{mark.line}", partial(_itself, mark)
    elif callable(getattr(subject, "check", None)):
        yield name or _label(subject, position), subject.check
    elif isinstance(subject, Mapping):
        for key, entry in subject.items():
            yield from _checks(entry, f"{name}-{key}" if name else str(key), position)
    elif isinstance(subject, Iterable) and not isinstance(subject, str):
        for number, entry in enumerate(subject, 1):
            yield from _checks(entry, name and f"{name}-{_label(entry, number)}", number)
    else:
        raise DerivationError(f"checks_for takes steps, claims or anything with check(), not {type(subject).__name__}")


def _itself(mark: Mark) -> Mark:
    return mark


def _in_derivation(derivation: Derivation, number: int) -> _Check:
    """A step's check. The last step's also covers what the steps need together."""

    def check() -> Verdict:
        verdict = derivation.steps[number - 1].check()
        return derivation.check_together() if verdict and number == len(derivation.steps) else verdict

    return check


def checks_for(*subjects: Any, **named: Any) -> Callable[..., None]:
    """A test with one pytest item for each step, claim or formula; assign it to a name that starts with `test_`.

    An item fails unless its statement is proved, and shows the verdict in place of a traceback.

    Args:
        *subjects: Steps, claims, derivations, documents or anything else with `check()`, or lists and dicts of those.
            An item is named after its key in a dict, or else its `name`, its `why` or its formula.
            A document is checked at once, and has an item for each formula, named after its line.
        **named: More of the same, each under a name.
    """
    import pytest

    checks = list(_checks([*subjects, named], "", 1))
    if not checks:
        raise DerivationError("checks_for was given nothing to check")

    @pytest.mark.parametrize("check", [check for _, check in checks], ids=[name for name, _ in checks])
    def test(check: _Check) -> None:
        if not (verdict := check()):
            pytest.fail(str(verdict), pytrace=False)

    return test
