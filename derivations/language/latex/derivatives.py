"""∂L/∂w, ∇_w L, L′_w and their like, as one token with the variable below it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from derivations.language.latex.layout import entries
from derivations.language.latex.tokens import Gap, Token

_Run = Sequence[list[Token]]


def with_derivatives(tokens: Sequence[Token]) -> list[Token]:
    run, result, place = entries(tokens), [], 0
    while place < len(run):
        entry = run[place]
        found, length = _fraction(run[place : place + 3]) or _in_line(run[place : place + 20]) or (None, 1)
        result += found or (entry if len(entry) == 1 else [entry[0], *with_derivatives(entry[1:-1]), entry[-1]])
        place += length
    return result


def _made(first: Token, last: Token, operand: Sequence[Token], variable: Sequence[Token]) -> list[Token]:
    def enclosed(inside: Sequence[Token]) -> list[Token]:
        opener, closer = (replace(each, text="arg", gap=Gap.NONE) for each in (first, last))
        return [replace(opener, kind="OPEN"), *inside, replace(closer, kind="CLOSE")] if inside else []

    head = [replace(first, kind="FUNCTION", text="derivative"), replace(first, kind="SUB", text="", gap=Gap.NONE)]
    return [*head, *enclosed(variable), *enclosed(with_derivatives(operand))]


def _fraction(run: _Run) -> tuple[list[Token], int] | None:
    """With d or δ for ∂, only of a capital or a bracket."""
    if len(run) < 3 or run[0][0].kind != "FRAC" or len(run[1]) < 3 or len(run[2]) < 4:
        return None
    (_, sign, *above, _), (_, other, *below, last) = run[1:]
    is_term = not above or above[0].kind == "OPEN" or above[0].text[:1].isupper()
    is_sign = sign.kind == "PARTIAL" or (sign.matches("NAME", "d", "delta") and is_term)
    return (_made(run[0][0], last, above, below), 3) if is_sign and sign.text == other.text else None


def _in_line(run: _Run) -> tuple[list[Token], int] | None:
    first = run[0][0]
    if [(entry[0].kind, entry[0].text[:1]) for entry in run[:3]] == [("NAME", "L"), ("MARK", "′"), ("SUB", "")]:
        return _made(first, run[3][-1], run[0], run[3][1:-1]), 4
    if first.kind != "PARTIAL" and not (first.text == "d" and run[1:] and run[1][0].text[:1].isupper()):
        return None
    if run[2:] and run[1][0].kind == "SUB":
        return _made(first, run[2][-1], [], run[2][1:-1]), 3
    texts = [entry[0].text for entry in run[:12]]
    stroke = next((place for place in range(2, len(texts) - 2) if texts[place : place + 2] == ["/", first.text]), None)
    if stroke is None:
        return None
    end = stroke + 3
    while end < len(run) and run[end][0].kind in ("SUB", "SUP", "MARK"):
        end += 1 if run[end][0].kind == "MARK" else 2
    above, below = ([token for entry in part for token in entry] for part in (run[1:stroke], run[stroke + 2 : end]))
    return _made(first, below[-1], above, below), end
