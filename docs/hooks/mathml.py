"""LaTeX to MathML, in pieces that a narrow screen can break between."""

from __future__ import annotations

import re
from collections.abc import Iterator

from math_core import LatexToMathML

_CONVERTER = LatexToMathML()
_TOKEN = re.compile(r"\\(?:left|right)(?:\\[a-z]+|\\\||.)|\\(?:begin|end)\{\w+\}|\\[a-zA-Z]+|\\.|.", re.DOTALL)
_BREAKS = {"+", "-", "=", "<", ">", r"\le", r"\ge", r"\ne", r"\gets", r"\quad", r"\;", r"\sum"}
_PLAIN = {r"\right)": ("(", ")"), r"\right\rangle": (r"\langle", r"\rangle")}
_PLAIN |= {r"\right\|": (r"\lVert", r"\rVert"), r"\right|": (r"\lvert", r"\rvert")}
_LONG = 110  # characters of LaTeX that still fit a phone's line


def _loosened(tokens: list[str]) -> list[str]:
    """Long brackets lose their \\left and \\right, which would hold their contents on one line."""
    opened: list[int] = []
    for position, token in enumerate(tokens):
        if token.startswith(r"\left"):
            opened.append(position)
        elif token.startswith(r"\right"):
            start = opened.pop()
            inside = "".join(tokens[start:position])
            if len(inside) > _LONG and token == r"\right)" and not inside.startswith(r"\left(\begin"):
                tokens[start], tokens[position] = (r"\bigl(", r"\bigr)")
    return tokens


def _pieces(latex: str) -> Iterator[str]:
    tokens = _loosened(_TOKEN.findall(latex))
    piece, depth = "", 0
    for position, token in enumerate(tokens):
        is_spaced = "".join(tokens[position - 1 : position + 2 : 2]) == "  " or token in (r"\sum", r"\;")
        starts_cases = tokens[position : position + 2] == [r"\left(", r"\begin{cases}"]
        if depth == 0 and ((token in _BREAKS and is_spaced) or starts_cases) and len(piece) > 30:
            yield piece
            piece = "{}"  # keeps the spacing of an operator that starts a piece
        piece += token
        depth += (token == "{" or token.startswith((r"\left", r"\begin"))) - (
            token == "}" or token.startswith((r"\right", r"\end"))
        )
    yield piece


def _unstretched(latex: str) -> str:
    """Brackets around nothing tall keep their own size, which the font draws better."""
    tokens, opened = _TOKEN.findall(latex), []
    for position, token in enumerate(tokens):
        if token.startswith(r"\left"):
            opened.append(position)
        elif token.startswith(r"\right"):
            start = opened.pop()
            if not re.search(r"\\(frac|sum|begin)", "".join(tokens[start:position])):
                tokens[start], tokens[position] = _PLAIN.get(token, (tokens[start], token))
    return "".join(tokens)


def _block(latex: str, screens: str = "") -> str:
    pieces = (rf"\displaystyle {_unstretched(piece)}" for piece in _pieces(latex))
    parts = "".join(_CONVERTER.convert_with_local_state(piece, displaystyle=False) for piece in pieces)
    return f'<div class="formula {screens}" data-search-exclude>{parts}</div>'


def formula(latex: str) -> str:
    """Raises on LaTeX that is not valid, which fails the build."""
    if not re.search(rf"\\begin\{{cases\}}(?:(?!\\end).){{{_LONG + 40},}}", latex):
        return _block(latex)
    # A phone has no room for a long case beside its condition.
    stacked = re.sub(r"& (\\text\{(?:if |otherwise)\})", r"\\\\ \\quad \1", latex)
    return _block(latex, "wide") + _block(stacked, "narrow")
