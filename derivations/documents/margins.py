"""What stands beside the formulas of a derivation and states nothing: labels, reasons and steps that are left out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from derivations.language.latex.layout import entries
from derivations.language.latex.tokens import Gap, Token

_LETTERS = {"OPEN": "(", "CLOSE": ")", "DOTS": "d", "BAR": "|", "WORD": "w", "PROSE": "w", "RELATION": "=", "NAME": "n"}
_LETTERS |= dict.fromkeys(("NUMBER", "STAR", "MARK", "PERIOD", "COMMA", "UNKNOWN"), "1")
_LETTERS |= dict.fromkeys(("TIMES", "SIGN", "COLON"), "+")
# (2.1), ⋯(*), and the | ·(-1) of school books.
_LABEL = re.compile(r"d*\((1+n?|n+)\)1?|d+1?|\|\+[^|=]*")
_REASON = re.compile(r"\(w.*\)1?")


def without_margins(tokens: Sequence[Token]) -> list[Token]:
    """Brackets are not paired yet."""
    rows = map(_without_margin, rows_of(tokens))
    return list(_without_dots(_without_evaluations([token for row in rows for token in row])))


def without_braces(tokens: list[Token]) -> list[Token]:
    """Braces around a whole formula make no set of it, unless a colon or a bar does."""
    whole, *rest = entries(tokens) or [[]]
    if not whole[2:] or whole[0].text != "{" or any(entry[0].kind not in ("COMMA", "PERIOD") for entry in rest):
        return tokens
    kinds = {entry[0].kind for entry in entries(whole[1:-1])}
    return whole[1:-1] if "RELATION" in kinds and not kinds & {"COLON", "BAR", "GIVEN", "ST"} else tokens


def rows_of(tokens: Sequence[Token]) -> list[Sequence[Token]]:
    starts = [0, *(place for place, token in enumerate(tokens) if place and token.gap is Gap.ROW), len(tokens)]
    return [tokens[start:end] for start, end in pairwise(starts)]


def _without_margin(row: Sequence[Token]) -> list[Token]:
    ends = [token for token in row[-2:] if token.kind == "END"]
    row = row[: len(row) - len(ends)]
    shape = "".join(_LETTERS.get(token.kind, "?") for token in row)
    for place in (place for place in range(1, len(row)) if row[place - 1].ends_value):
        first = row[place]
        if (first.gap >= Gap.WIDE or shape[place : place + 2] == "d(") and _LABEL.fullmatch(shape, place):
            return [*row[:place], *ends]
        if first.gap >= Gap.MEDIUM and _REASON.fullmatch(shape, place):
            inside = row[place + 1 : shape.rindex(")")] if "=" in shape[place:] else ()
            return [*row[:place], replace(first, kind="PROSE"), *inside, *ends]
    return [*row, *ends]


def _without_evaluations(tokens: list[Token]) -> list[Token]:
    """The bar in ∂L/∂w|_{w=w*} goes, since w* is read as w."""
    place = 0
    while (place := place + 1) < len(tokens) - 2:
        if tokens[place].text == "|" and tokens[place + 1].kind == "SUB":
            script = entries(tokens[place + 2 : place + 60])[0]
            letters = [token.text.removesuffix("_hat") for token in script[1:-1] if token.kind == "NAME"]
            is_plain = all(token.kind in ("NAME", "MARK", "COMMA") or token.text == "==" for token in script[1:-1])
            if is_plain and letters and letters[::2] == letters[1::2]:
                del tokens[place : place + 2 + len(script)]
    return tokens


def _without_dots(tokens: Sequence[Token]) -> Iterator[Token]:
    """a = … = b is a = b."""
    skipped = set[int]()
    for place, (before, dots, after) in enumerate(zip(tokens, tokens[1:], tokens[2:], strict=False)):
        if dots.kind == "DOTS" and before.matches("RELATION", "==") and after.matches("RELATION", "=="):
            skipped |= {place + 1, place + 2}
    return (token for place, token in enumerate(tokens) if place not in skipped)
