"""A term before a brace whose rows each compare it in one case, written out as "case ⇒ comparison"."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from derivations.documents.margins import rows_of
from derivations.language.latex.tokens import Gap, Refusal, Token

_JOINTS = ("IF", "COMMA", "PROSE", "SEMICOLON", "PERIOD")


def with_branches(tokens: list[Token]) -> list[Token]:
    """Brackets are not paired yet."""
    kinds = [token.kind for token in tokens]
    begin = next((place for place in range(1, len(kinds)) if kinds[place : place + 2] == ["BEGIN", "RELATION"]), 0)
    head = [token for token in rows_of(tokens[:begin])[-1] if token.kind != "BEGIN"]
    if not head or "END" not in kinds[begin:] or not (tokens[begin].text.endswith("cases") or head[-1].text == "{"):
        return tokens
    end, start = kinds.index("END", begin), tokens.index(head[0])
    head = head[: len(head) - head[-1].matches("OPEN", "{")]
    rows = [token for row in rows_of(tokens[begin + 1 : end]) for token in _implication(head, row)]
    return [*tokens[:start], *rows, *tokens[end + 1 :]]


def _implication(head: Sequence[Token], row: Sequence[Token]) -> list[Token]:
    cut = next((place for place in range(2, len(row)) if row[place].kind in _JOINTS or row[place].gap >= Gap.WIDE), 0)
    case = [token for token in row[cut:] if token.kind not in _JOINTS]
    if not (head and cut and case) or row[0].kind != "RELATION" or case[0].kind == "ELSE":
        raise Refusal("each row needs a sign, a value and the condition of its case", row[0], row[-1])
    arrow, *claim = (replace(token, gap=Gap.SPACE) for token in (replace(row[0], kind="IMPLIES"), *head, *row[:cut]))
    return [replace(case[0], gap=Gap.ROW), *case[1:], arrow, *claim]
