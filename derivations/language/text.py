"""Keeping users' words as words in a terminal and in LaTeX, and the display that all results share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from textwrap import wrap

from derivations.errors import NotationError
from derivations.printable import printable

_ESCAPES = {"\\": r"\backslash ", "^": r"{\wedge}", "~": r"{\sim}", "<": "{<}", ">": "{>}"}
_ESCAPES |= {special: "\\" + special for special in "{}$%&#_"}
_SPECIAL = re.compile(f"([{re.escape(''.join(_ESCAPES))}])")


def pointing(message: str, text: str, start: int, end: int) -> NotationError:
    """An error that shows `text` with a mark under the part from `start` to `end`."""
    shown = "".join(character if character.isprintable() else " " for character in text)
    first, last = max(0, start - 60), min(end, start + 60) + 30
    lead = "..." if first else ""
    line = lead + shown[first:last] + ("..." if last < len(shown) else "")
    mark = " " * (len(lead) + start - first) + "^" * max(1, min(end - start, 60))
    return NotationError(f"{printable(message)}\n    {line}\n    {mark}")


def prose(text: object, width: int) -> list[str]:
    """A reason or an advice, in lines of at most `width`."""
    return wrap(printable(" ".join(str(text).split())), width)


def latex_text(text: object) -> str:
    """`text` for use inside a formula. Special characters go outside \\text, where all renderers agree on them."""
    return "".join(_ESCAPES.get(run) or rf"\text{{{run}}}" for run in _SPECIAL.split(printable(text)) if run)


def text_of(latex: str) -> str | None:
    """The text for which `latex_text` writes this, if there is one."""
    specials = {escape: special for special, escape in _ESCAPES.items()}
    runs = re.findall(rf"\\text\{{([^{{}}]*)\}}|({'|'.join(map(re.escape, specials))})", latex)
    text = "".join(plain or specials.get(escape, "") for plain, escape in runs)
    return text if latex_text(text) == latex else None


def latex_lines(lines: Iterable[str]) -> str:
    return r"\begin{aligned}" + r" \\ ".join(f"& {line}" for line in lines) + r"\end{aligned}"


def table(sections: Mapping[str, Iterable[str]], width: int) -> list[str]:
    """Lines of text, with each section's heading in a column of `width` beside its first line."""
    return [f"{'' if k else head:<{width}}{line}" for head, lines in sections.items() for k, line in enumerate(lines)]


def latex_table(sections: Mapping[str, Iterable[str]]) -> str:
    """The same in LaTeX, where the headings are LaTeX too."""
    numbered = ((head, k, line) for head, lines in sections.items() for k, line in enumerate(lines))
    rows = ((rf"{head} \quad" if head and not k else "") + f" & {line}" for head, k, line in numbered)
    return r"\begin{aligned} " + r" \\ ".join(rows) + r" \end{aligned}"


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
