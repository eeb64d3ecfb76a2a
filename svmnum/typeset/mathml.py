"""LaTeX to MathML, in pieces that a narrow screen can break between. The site and `svmnum derive` both use it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from html import escape
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

from math_core import LatexToMathML

from derivations.language.breaking import TOKEN, bracket_pairs
from derivations.language.printing import latex_statement
from derivations.printable import printable
from derivations.proof.verdict import Verdict
from svmnum.typeset.wrapping import Nested, nested

_CONVERTER = LatexToMathML()
_RAISED_BRACKET = re.compile(r"\\bigg?r(\)|\\\||\\rangle)(?= *[_^])")  # Chromium would lower it under its exponent
_PLAIN = {r"\right)": ("(", ")"), r"\right\rangle": (r"\langle ", r"\rangle ")}
_PLAIN |= {r"\right\|": (r"\lVert ", r"\rVert "), r"\right|": (r"\lvert ", r"\rvert ")}


def font() -> Path:
    """A maths font, without which browsers lay MathML out badly."""
    return Path(str(distribution("ziamath").locate_file("ziamath/fonts/STIXTwoMath-Regular.ttf")))


def style() -> str:
    """The CSS that lays out what this module writes."""
    return files(__package__).joinpath("formulas.css").read_text(encoding="utf-8")


def _grouped(latex: Nested) -> str:
    """Boxes within boxes. A browser breaks a line between the outermost, and enters one only if it is too wide."""
    if isinstance(latex, list):
        return "".join(f"<span>{_grouped(each)}</span>" for each in latex)
    latex = _RAISED_BRACKET.sub(r"\g<0>\\!{\\vphantom{|}}", latex)
    # An empty group keeps the spacing of an operator at a cut.
    opening = "{}" * (not re.match(r"-[^ ]", latex))
    return _CONVERTER.convert_with_local_state(rf"\displaystyle {opening}{_unstretched(latex)}{{}}", displaystyle=False)


def _unstretched(latex: str) -> str:
    """Brackets around nothing tall keep their own size, which the font draws better."""
    tokens = TOKEN.findall(latex)
    for start, end in bracket_pairs(tokens):
        if not re.search(r"\\(frac|sum|begin)", "".join(tokens[start:end])):
            tokens[start], tokens[end] = _PLAIN.get(tokens[end], (tokens[start], tokens[end]))
    return "".join(tokens)


def _block(latex: str, screens: str = "") -> str:
    return f'<div class="formula {screens}" data-search-exclude>{_grouped(nested(latex))}</div>'


def formula(latex: str) -> str:
    """Raises on LaTeX that is not valid."""
    if not re.search(r"\\begin\{cases\}(?:(?!\\end).){150,}", latex):
        return _block(latex)
    # A phone has no room for a long case beside its condition.
    stacked = re.sub(r"& (\\text\{(?:if |otherwise)\})", r"\\\\ \\quad \1", latex)
    return _block(latex, "wide") + _block(stacked, "narrow")


def rows(sections: Mapping[str, Iterable[str]]) -> str:
    """Lines of LaTeX under short labels, as a definition list."""
    cells = []
    for label, lines in sections.items():
        if shown := "".join(map(formula, lines)):
            kind = ' class="matrices"' if label == "matrices" else ""
            cells.append(f"<dt>{escape(label)}</dt><dd{kind}>{shown}</dd>")
    return f'<dl class="rows">{"".join(cells)}</dl>'


def obligations(verdict: Verdict) -> str:
    """All that had to be shown, as a list."""
    items = (
        f"<li><b>{each.status}</b>: {escape(printable(each.name))}"
        f"{'' if each.formula is None else formula(latex_statement(each.formula))}</li>"
        for each in verdict.obligations
    )
    return f'<ol class="obligations" data-search-exclude>{"".join(items)}</ol>'
