"""Settles what only its neighbours tell about a token: which way a bar faces, what * is, what an environment is for."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

from derivations.language.latex.tokens import MAX_NESTING, TOO_DEEP, Gap, Refusal, Token

_CLOSERS = {"(": ")]", "[": "])", "{": "}", "⟨": "⟩", "<": "⟩", "⟦": "⟧", "|": "|", "‖": "‖"}
_SEPARATORS = ("COMMA", "SEMICOLON", "PERIOD", "COLON", "ST", "WHERE", "GIVEN", "BEGIN", "END")


def paired(tokens: list[Token], has_sigma: bool = False) -> list[Token]:
    """The tokens with every bracket matched, and with no BAR, STAR, BEGIN or END left.

    `has_sigma` says that Σ is known to be a name.
    """
    return _sigmas(_matched(_environments(_ellipses(_stars(_without_echoes(tokens))))), has_sigma)


def _without_echoes(tokens: list[Token]) -> list[Token]:
    """Some print a sign both at the end of a row and at the start of the next."""
    pairs = zip(tokens, [*tokens[1:], None], strict=False)
    echoes = ("SIGN", "RELATION", "IMPLIES", "IFF")
    return [
        token
        for token, after in pairs
        if not (after and after.gap is Gap.ROW and token.kind in echoes and after.matches(token.kind, token.text))
    ]


def _sigmas(tokens: list[Token], has_sigma: bool) -> list[Token]:
    """Σ with limits is a sum. With a bare index it is one too, unless the text says what Σ is."""
    after = {place: _scripts_and_next(tokens[place + 1 :]) for place, token in enumerate(tokens) if token.is_sigma}
    has_sigma |= any(following in ("RELATION", "COMMA") for _, following in after.values())
    result = list(tokens)
    for place, (scripts, _) in after.items():
        token = tokens[place]
        is_sign = ("SUB" in scripts or token.end - token.start == 1) and "NUMBER" not in scripts
        if not token.bold and ("RELATION" in scripts or (is_sign and not has_sigma)):
            result[place] = replace(token, kind="OPERATOR", text="sum", is_sigma="RELATION" not in scripts)
    return result


def _scripts_and_next(tokens: list[Token]) -> tuple[set[str], str]:
    """The kinds of the tokens in the scripts that `tokens` start with, and the kind of the one after those."""
    kinds, depth = set[str](), 0
    for token in tokens:
        if not depth and token.kind not in ("SUB", "SUP") and not token.matches("OPEN", "arg"):
            return kinds, token.kind
        depth += (token.kind == "OPEN") - (token.kind == "CLOSE")
        kinds.add(token.kind)
    return kinds, ""


def _stars(tokens: list[Token]) -> list[Token]:
    """A * on the line is a star where it clings to a name only, and else a product."""
    result = [replace(token, kind="MARK") if token.kind == "STAR" else token for token in tokens]
    for place, (token, after) in enumerate(pairwise(tokens)):
        clings = place and token.gap is Gap.NONE and after.gap > Gap.NONE
        if token.kind == "STAR" and (after.starts_value or after.kind == "BAR") and not clings:
            result[place] = replace(token, kind="TIMES", text="·")
    tight = [new for old, new in zip(tokens, result, strict=True) if new.kind == "TIMES" != old.kind and not old.gap]
    if tight and any(token.matches("MARK", "*") for token in result):
        raise Refusal(r"this * could be a star or a product; write ^* or \cdot", tight[0])
    return result


def _ellipses(tokens: list[Token]) -> list[Token]:
    """1, 2, ..., n becomes 1 DOTS n, and so does 1:n."""
    result: list[Token] = []
    for position, token in enumerate(tokens):
        if token.kind == "DOTS":
            if result and result[-1].kind == "COMMA":
                result.pop()
            elif _compares_product(result[-6:], tokens[position + 1 : position + 7]):
                raise Refusal("a product with dots is not read; for a list, put commas around them", token)
            while _counts_up(result[-3:]):
                del result[-2:]
            if _lists_entries(result[-11:]):
                del result[-6:]
        elif token.kind == "COLON" and _starts_count(result[-3:]):
            token = replace(token, kind="DOTS")
        if result and result[-1].kind == "DOTS" and token.kind == "CLOSE":
            result.append(replace(result[-1], kind="SET", text="∞"))
        if result and "DOTS" in (token.kind, result[-1].kind):
            token = replace(token, gap=Gap.NONE)
            if token.kind == "COMMA":
                continue
        result.append(token)
    return result


def _starts_count(tokens: list[Token]) -> bool:
    return [token.text for token in tokens[1:]] == ["==", "1"] and tokens[0].kind == "NAME"


def _counts_up(tokens: list[Token]) -> bool:
    numbers = [token.text for token in tokens[::2]]
    is_pair = [token.kind for token in tokens] == ["NUMBER", "COMMA", "NUMBER"]
    return is_pair and numbers in (["0", "1"], ["1", "2"], ["2", "3"], ["3", "4"])


def _compares_product(before: list[Token], after: list[Token]) -> bool:
    """Whether dots with no commas stand as in ξ₁ ⋯ ξₙ ≤ 1."""
    kinds = [token.kind for token in before]
    return kinds[2:] == ["SUB", "OPEN", "NUMBER", "CLOSE"] and "RELATION" in (kinds[0], *(t.kind for t in after[5:]))


def _lists_entries(tokens: list[Token]) -> bool:
    """Whether this is ξ₁, ξ₂."""
    entry = ["NAME", "SUB", "OPEN", "NUMBER", "CLOSE"]
    is_pair = [token.kind for token in tokens] == [*entry, "COMMA", *entry]
    return is_pair and tokens[0].text == tokens[6].text and (tokens[3].text, tokens[9].text) == ("1", "2")


def _environments(tokens: list[Token]) -> list[Token]:
    """Cases that stand for a value become a bracket. Any other environment only lays out rows."""
    result: list[Token] = []
    opened: list[tuple[Token, bool]] = []
    gap, skip_brace = Gap.NONE, False
    for position, token in enumerate(tokens):
        token, gap = replace(token, gap=max(gap, token.gap)), Gap.NONE
        if skip_brace and token.matches("CLOSE", "}"):
            gap, skip_brace = token.gap, False
            continue
        skip_brace = False
        if token.kind == "BEGIN":
            has_brace = bool(result) and result[-1].matches("OPEN", "{")
            if has_brace:
                token = replace(token, gap=result.pop().gap)
            is_value = (has_brace or "cases" in token.text) and _is_midway(result, tokens[position + 1 :])
            is_value = is_value and _starts_with_value(tokens, position)
            opened.append((token, is_value))
            if is_value:
                result.append(replace(token, kind="OPEN", text="cases"))
            elif token.text != "subarray":
                gap = Gap.ROW
        elif token.kind == "END":
            if not opened or opened[-1][0].text != token.text:
                raise Refusal(r"this \end has no \begin of the same name", token)
            if opened.pop()[1]:
                result.append(replace(token, kind="CLOSE", text="cases", gap=Gap.NONE))
            else:
                gap = Gap.ROW
            depth = sum(each.matches("OPEN", "{") - each.matches("CLOSE", "}") for each in result)
            skip_brace = depth == 0
        else:
            result.append(token)
    if opened:
        raise Refusal("this environment has no end", opened[-1][0])
    return result


def _is_midway(tokens: list[Token], rest: list[Token]) -> bool:
    """Whether a formula has begun, and not ended. A label such as (P) before the aim is none."""
    is_label = [token.kind for token in tokens[::2]] == ["OPEN", "CLOSE"] and len(tokens) == 3
    if is_label and any(token.text in ("min", "max") for token in rest[:1]):
        return False
    is_inside = sum((each.kind == "OPEN") - (each.kind == "CLOSE") for each in tokens) > 0
    return is_inside or (bool(tokens) and tokens[-1].kind not in _SEPARATORS)


def _starts_with_value(tokens: list[Token], begin: int) -> bool:
    """Whether the first row is a value and then its condition, rather than a constraint."""
    depth = 0
    for position, token in enumerate(tokens[begin + 1 :]):
        if depth == 0 and position and (token.kind in ("IF", "COMMA") or token.gap in (Gap.CELL, Gap.WIDE)):
            return token.kind != "RELATION"
        if depth == 0 and token.kind in ("RELATION", "END"):
            return False
        depth += (token.kind in ("OPEN", "BEGIN")) - (token.kind in ("CLOSE", "END"))
    return False


def _matched(tokens: list[Token]) -> list[Token]:
    result: list[Token] = []
    opened: list[int] = []
    position = 0
    while position < len(tokens):
        inner = result[opened[-1]].text if opened else ""
        token, position = _faced(tokens, position, inner, after_value=bool(result) and result[-1].ends_value)
        if token.kind == "CLOSE":
            _close(result, opened, token)
        elif inner in ("cases", "arg") and token.kind not in ("SUB", "SUP"):
            _part_rows(result, token, inner, opened[-1])
        result.append(token)
        if token.kind == "OPEN":
            opened.append(len(result) - 1)
            if len(opened) > MAX_NESTING:
                raise Refusal(TOO_DEEP, token)
    for place in reversed(opened):
        _such_that(result, place)
    return result


def _faced(tokens: list[Token], position: int, inner: str, after_value: bool) -> tuple[Token, int]:
    """The next token, as an opener or a closer if it is a bar or an angle, and the position after it."""
    token, position = tokens[position], position + 1
    closable = inner if after_value else ""
    if token.kind == "BAR":
        if token.text == "|" and closable != "|" and _doubles_bar(tokens, position, closable):
            token, position = replace(token, text="‖", end=tokens[position].end), position + 1
        token = replace(token, kind="CLOSE" if closable == token.text else "OPEN")
    elif token.matches("RELATION", "<") and _opens_inner_product(tokens[position : position + 40]):
        token = replace(token, kind="OPEN")
    elif token.matches("RELATION", ">") and inner == "<":
        token = replace(token, kind="CLOSE", text="⟩")
    return token, position


def _close(result: list[Token], opened: list[int], closer: Token) -> None:
    if opened and result[opened[-1]].text == "|" != closer.text:
        _such_that(result, opened.pop())
    inner = result[opened.pop()].text if opened else None
    if inner is None or closer.text not in _CLOSERS.get(inner, (inner,)):
        raise Refusal("this bracket closes none that is open", closer)


def _doubles_bar(tokens: list[Token], position: int, closable: str) -> bool:
    """Whether a second bar makes a norm of the first. With a space, it may open another, as in | |a| - b |."""
    if position == len(tokens) or not tokens[position].matches("BAR", "|"):
        return False
    later = [place for place in range(position + 1, len(tokens)) if tokens[place].kind == "BAR"]
    return tokens[position].gap is Gap.NONE or closable == "‖" or (len(later) > 1 and later[1] == later[0] + 1)


def _such_that(result: list[Token], place: int) -> None:
    """A single bar that nothing closes, between an index and its condition."""
    if result[place].text != "|" or not place or not result[place - 1].ends_value:
        raise Refusal("this bracket is never closed", result[place])
    result[place] = replace(result[place], kind="COLON")


def _opens_inner_product(ahead: list[Token]) -> bool:
    """Whether < and > enclose two plain terms, as in <w, x_i>."""
    depth, outer = 0, list[Token]()
    for token in ahead:
        if depth == 0 and token.matches("RELATION", ">"):
            kinds = [each.kind for each in outer]
            plain = set(kinds) <= {"NAME", "COMMA", "SUB", "SUP", "MARK", "OPEN"} and kinds.count("COMMA") == 1
            return plain and outer[0].text in ("w", "x", "theta", "beta", "phi", "Phi")
        if depth == 0:
            outer.append(token)
        depth += (token.kind == "OPEN") - (token.kind == "CLOSE")
    return False


def _part_rows(result: list[Token], token: Token, inner: str, start: int) -> None:
    """Stacked limits are a list. In cases, a row is a value, IF and a condition; NEXT parts the rows."""
    is_first = start == len(result) - 1
    if inner == "arg":
        if token.gap is Gap.ROW and result[-1].ends_value and token.starts_value:
            result.append(replace(token, kind="COMMA"))
        return
    row = next((place for place in range(len(result) - 1, start, -1) if result[place].kind == "NEXT"), start)
    has_condition = any(each.kind in ("IF", "ELSE") for each in (*result[row:], token))
    if token.gap is Gap.ROW and not is_first:
        result.append(replace(token, kind="NEXT", text=""))
    elif token.gap >= Gap.WIDE and not is_first and token.kind != "COMMA" and not has_condition:
        result.append(replace(token, kind="IF", text="if"))
