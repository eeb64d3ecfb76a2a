"""Keeping users' words as words in a terminal and in LaTeX, and the display that all results share."""

from __future__ import annotations

import re
from collections.abc import Iterable

_ESCAPES = {"\\": r"\backslash ", "^": r"{\wedge}", "~": r"{\sim}", "<": "{<}", ">": "{>}"}
_ESCAPES |= {special: "\\" + special for special in "{}$%&#_"}
_SPECIAL = re.compile(f"([{re.escape(''.join(_ESCAPES))}])")


def printable(text: object) -> str:
    """`text` on one line, with control characters spelt out."""
    return "".join(c if c.isprintable() else " " if c in "\n\t" else repr(c)[1:-1] for c in str(text))


def latex_text(text: object) -> str:
    """`text` for use inside a formula. Special characters go outside \\text, where all renderers agree on them."""
    return "".join(_ESCAPES.get(run) or rf"\text{{{run}}}" for run in _SPECIAL.split(printable(text)) if run)


def latex_lines(lines: Iterable[str]) -> str:
    return r"\begin{aligned}" + r" \\ ".join(f"& {line}" for line in lines) + r"\end{aligned}"


class Displayed:
    """Prints as text, at the prompt too, and renders in Jupyter."""

    def latex(self) -> str:
        """The LaTeX source, without delimiters."""
        raise NotImplementedError

    def __str__(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return str(self)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex()}$"
