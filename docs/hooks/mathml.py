"""LaTeX to MathML, in pieces that a narrow screen can break between."""

from __future__ import annotations

import re
from collections.abc import Iterator

from math_core import LatexToMathML

_CONVERTER = LatexToMathML()
_TOKEN = re.compile(r"\\(?:left|right)(?:\\[a-z]+|\\\||.)|\\(?:begin|end)\{\w+\}|\\[a-zA-Z]+|\\.|.", re.DOTALL)
_BREAKS = {"+", "-", "=", "<", ">", r"\le", r"\ge", r"\ne", r"\gets", r"\quad", r"\;", r"\sum"}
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
            if len(inside) > _LONG and token == r"\right)" and r"\begin" not in inside:
                tokens[start], tokens[position] = (r"\bigl(", r"\bigr)")
    return tokens


def _pieces(latex: str) -> Iterator[str]:
    tokens = _loosened(_TOKEN.findall(latex))
    piece, depth = "", 0
    for position, token in enumerate(tokens):
        is_spaced = "".join(tokens[position - 1 : position + 2 : 2]) == "  " or token in (r"\sum", r"\;")
        if depth == 0 and token in _BREAKS and is_spaced and len(piece) > 30:
            yield piece
            piece = "{}"  # keeps the spacing of an operator that starts a piece
        piece += token
        depth += (token == "{" or token.startswith((r"\left", r"\begin"))) - (
            token == "}" or token.startswith((r"\right", r"\end"))
        )
    yield piece


def formula(latex: str) -> str:
    """Raises on LaTeX that is not valid, which fails the build."""
    parts = (
        _CONVERTER.convert_with_local_state(rf"\displaystyle {piece}", displaystyle=False) for piece in _pieces(latex)
    )
    return f'<div class="formula" data-search-exclude>{"".join(parts)}</div>'
