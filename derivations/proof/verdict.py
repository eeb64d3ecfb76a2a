"""The outcome of a check, and how it reads."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from textwrap import indent
from typing import Any, Protocol

import sympy

from derivations.errors import DerivationError
from derivations.language.printing import latex, latex_statement, pretty, pretty_statement
from derivations.language.terms import CompareIndices, Tree, Vector
from derivations.language.text import Displayed, latex_lines, latex_text, prose
from derivations.printable import printable
from derivations.proof.core.ledger import Status, overall


def exact(value: Any) -> str:
    return f"[{', '.join(map(exact, value))}]" if isinstance(value, list) else str(value)


def _exact_latex(value: Any) -> str:
    return rf"\left({', '.join(map(_exact_latex, value))}\right)" if isinstance(value, list) else sympy.latex(value)


@dataclass(frozen=True)
class Failure:
    """A comparison as it came out at a counterexample."""

    comparison: Tree
    at: dict[str, int]
    left: Any
    right: Any
    first: int = 1  # what indices count from

    def _sides(self) -> tuple[Any, Any]:
        if isinstance(self.comparison, CompareIndices):
            return self.left + self.first, self.right + self.first
        return self.left, self.right

    def __str__(self) -> str:
        place = "".join(f"at {index} = {row + self.first}, " for index, row in self.at.items())
        sides = zip(("left", "right"), (self.comparison.left, self.comparison.right), self._sides(), strict=True)
        return "\n".join(
            f"{place}{side}: {' = '.join(dict.fromkeys([pretty(tree), exact(value)]))}" for side, tree, value in sides
        )

    def latex(self) -> str:
        place = "".join(
            rf" \quad ({latex(sympy.Symbol(index))} = {row + self.first})" for index, row in self.at.items()
        )
        return f" {latex_text(' against ')} ".join(map(_exact_latex, self._sides())) + place


@dataclass(frozen=True, repr=False)
class Obligation:
    """One thing that has to be shown.

    Attributes:
        name: What it is for, in words.
        status: `"proved"`, `"refuted"` or `"undecided"`.
    """

    name: str
    status: Status
    formula: Tree | None = None
    advice: str = ""
    values: dict[str, Any] | None = None
    vectors: frozenset[str] = frozenset()
    failures: tuple[Failure, ...] = ()
    subject: Displayed | None = field(default=None, compare=False)
    sizes: tuple[str, ...] = ("n", "p")
    queries: tuple[str, ...] = field(default=(), compare=False)

    @property
    def statement(self) -> str:
        """The name and the formula."""
        return self.name if self.formula is None else f"{self.name}: {pretty_statement(self.formula)}"

    def __repr__(self) -> str:
        return f"[{self.status}] {self.statement}"

    def _symbols(self) -> list[tuple[sympy.Symbol, Any]]:
        values = (self.values or {}).items()
        return [((Vector if name in self.vectors else sympy.Symbol)(name), value) for name, value in values]

    def report(self) -> str:
        lines = [] if self.formula is None else [pretty_statement(self.formula)]
        if self.values is not None:
            shown = ", ".join(f"{pretty(symbol)} = {exact(value)}" for symbol, value in self._symbols())
            lines += [f"counterexample: {shown or 'it is false as it stands'}", *map(str, self.failures)]
            lines += ["Indices count from 0."] if any(each.at and not each.first for each in self.failures) else []
        lines += [self.advice] if self.advice else []
        return f"{'Fails' if self.status == 'refuted' else 'Open'}: {self.name}\n" + indent("\n".join(lines), "  ")

    def latex_evidence(self) -> dict[str, list[str]]:
        values = [f"{latex(symbol)} = {_exact_latex(value)}" for symbol, value in self._symbols()]
        return {
            "fails" if self.status == "refuted" else "open": []
            if self.formula is None
            else [latex_statement(self.formula)],
            "counterexample": [r", \quad ".join(values)] if values else [],
            "both sides": [failure.latex() for failure in self.failures],
        }

    def latex_report(self) -> list[str]:
        lines = [latex_text(f"{label}: ") + line for label, lines in self.latex_evidence().items() for line in lines]
        lines += [latex_text(line) for line in prose(self.advice, 80)]
        return [latex_text(self.name), *(rf"\quad {line}" for line in lines)]


@dataclass(frozen=True, repr=False)
class Verdict(Displayed):
    """What `check()` found.

    Attributes:
        obligations: All that had to be shown, each with its `statement` and `status`.
        cites: The theorems that the statement rests on without proof.
    """

    obligations: tuple[Obligation, ...]
    cites: tuple[str, ...] = ()

    @property
    def status(self) -> Status:
        """`"proved"` at every size, `"refuted"` by a replayed counterexample, or `"undecided"`."""
        return overall(obligation.status for obligation in self.obligations)

    @property
    def counterexample(self) -> dict[str, Any] | None:
        """If refuted: an exact number for each name, or a list for a vector or a family."""
        return self._culprits()[0].values if self.status == "refuted" else None

    def require(self) -> None:
        """Raises `DerivationError`, with the full report, unless the statement is proved."""
        __tracebackhide__ = True
        if self.status != "proved":
            raise DerivationError(str(self))

    def smtlib(self) -> list[str]:
        """The queries that the proved obligations rest on, as SMT-LIB 2 scripts. Any solver should answer `unsat`."""
        return list(dict.fromkeys(query for obligation in self.obligations for query in obligation.queries))

    def __bool__(self) -> bool:
        """So that `assert step.check()` cannot pass by accident."""
        return self.status == "proved"

    def _culprits(self) -> list[Obligation]:
        culprits = [each for each in self.obligations if each.status == self.status != "proved"]
        return culprits[:1] if self.status == "refuted" else culprits

    def summary(self) -> str:
        count = len(self.obligations)
        if self.status == "proved":
            *others, last = dict.fromkeys(size for obligation in self.obligations for size in obligation.sizes)
            sizes = f"{', '.join(others)} and {last}" if others else last
            return f"proved for every {sizes} ({count} obligation{'s' * (count > 1)})"
        return f"{self.status} ({'fails' if self.status == 'refuted' else 'open'}: {self._culprits()[0].name})"

    def __str__(self) -> str:
        parts, subject = [self.summary()], None
        for culprit in self._culprits():
            if culprit.subject is not None and culprit.subject is not subject:
                parts.append(indent(str(subject := culprit.subject), "  "))
            parts.append(culprit.report())
        return "\n".join(["\n\n".join(parts), *(f"cited, not proved: {printable(cite)}" for cite in self.cites)])

    def latex(self) -> str:
        """The LaTeX source, without delimiters."""
        lines = [latex_text(self.summary()), *(line for each in self._culprits() for line in each.latex_report())]
        return latex_lines([*lines, *(latex_text(f"cited, not proved: {cite}") for cite in self.cites)])


def combined(parts: Mapping[str, Verdict], cites: Iterable[str] = ()) -> Verdict:
    """One verdict on several statements, with each obligation named after its part."""
    obligations = (replace(each, name=f"{part}: {each.name}") for part in parts for each in parts[part].obligations)
    inherited = (cite for verdict in parts.values() for cite in verdict.cites)
    return Verdict(tuple(obligations), tuple(dict.fromkeys([*inherited, *cites])))


class Checkable(Protocol):
    def check(self) -> Verdict: ...

    def latex(self) -> str: ...
