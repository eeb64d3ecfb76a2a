"""Prose that introduces a name, as in "where C > 0 is the penalty parameter". Only listed words are read."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import takewhile

from derivations.language.latex.tokens import Gap, Refusal, Token

# None of these picks rows or gives a value, as "a support vector", "on the margin" and "zero" would.
_PARAMETER = "(?:constant|scalar|(?:hyper-?)?parameter|coefficient|factor|penalty|cost|weight|upper bound)s?"
_NOUN = f"(?:slack variable|{_PARAMETER}|slack|vector|matrix|bias|intercept|offset|term|label|target|example|sample"
_NOUN += "|point|input|kernel(?: function)?|feature map(?:ping)?|class label|multiplier|strength|trade-?off)s?"
_KINDS = "(?:(?:fixed|given|real|user-(?:defined|specified)|regulari[sz]ation|tuning|penalty|cost|trade-?off|normal"
_KINDS += "|weight|bias|kernel|training|data|feature|input|i-?th|lagrange) +)*"
_TOPIC = "(?:margin|error|term|trade-?off|regulari[sz]ation|slack|penalty)s?"
_PURPOSE = f"(?: +(?:of|on|the|that|which|controls|controlling|between|and|training|{_TOPIC}))* +{_TOPIC}"
_IS = "(?:is|are|denotes?) +(?:(?:an?|the|some) +)?"
_SAYINGS = {
    "ones": f"{_IS}(?:vector of (?:all )?ones|all-ones vector)",
    "rows": f"{_IS}(?:total )?number of (?:training |data )?(?:example|sample|point|row|observation|instance)s",
    "features": f"{_IS}number of features",
    "⪰": f"{_IS}(?:symmetric )?positive semi-?definite(?: (?:kernel )?matrix)?",
    ">=": f"{_IS}non-?negative(?: +{_KINDS}{_NOUN})?",
    ">": f"{_IS}positive +{_KINDS}{_PARAMETER}(?:{_PURPOSE})?",
    "": f"{_IS}{_KINDS}(?:{_PARAMETER}{_PURPOSE}|{_NOUN})|controls{_PURPOSE}",
}
_PATTERNS = {sign: re.compile(f"(?:{saying})(?![a-z-])", re.IGNORECASE) for sign, saying in _SAYINGS.items()}
_JOINTS = ("WHERE", "COMMA", "AND", "PERIOD", "SEMICOLON")
_NAME = r"NAME( MARK| SU[BP] OPEN)*( OPEN)?"


def remark_in(text: str) -> tuple[int, str] | None:
    """The length of the remark that `text` starts with, and what its subject counts or how it compares with 0."""
    return next(((found.end(), sign) for sign, each in _PATTERNS.items() if (found := each.match(text))), None)


def without_remarks(run: list[list[Token]]) -> list[list[Token]]:
    """A remark becomes the condition that it states. If it states none, it goes, and so do the names it speaks of."""
    result: list[list[Token]] = []
    for entry in run:
        if entry[0].kind == "REMARK":
            _apply(entry[0], result)
        else:
            result.append(entry)
    if any(entry[0].kind == "REMARK" for entry in run):
        while result and result[-1][0].kind in _JOINTS:
            result.pop()
    return result


def _apply(remark: Token, run: list[list[Token]]) -> None:
    """To the subject at the end of `run`."""
    subject = _take_subject(run)
    name = list(takewhile(lambda each: each[0].kind != "RELATION", subject))
    are_ones = {token.text for each in subject for token in each} <= {*"e1[]()T′", "", "==", "arg"}
    fits = are_ones if remark.text == "ones" else _is_name(name) or (subject != name and not remark.text)
    if not fits or not any(each[0].kind == "WHERE" for each in run):
        raise Refusal("these words are not understood here; say it in symbols, or take it out", remark)
    if remark.text == "ones":
        return
    if subject != name:
        run += [*subject, [replace(remark, kind="COMMA", text="")]]
    sign = replace(remark, kind="RELATION", gap=Gap.NONE)
    if remark.text in ("rows", "features"):
        run += [*name, [replace(sign, text="in")], [replace(sign, kind="SET")]]
    elif remark.text:
        run += [*name, [sign], [replace(sign, kind="NUMBER", text="0")]]
    elif subject == name:
        _drop_names(run)


def _drop_names(run: list[list[Token]]) -> None:
    """The others in "where b, C and ν are parameters"."""
    while run[-1][0].kind in ("COMMA", "AND") and _is_name(_take_subject(shorter := run[:-1])):
        run[:] = shorter


def _take_subject(run: list[list[Token]]) -> list[list[Token]]:
    start = max((place + 1 for place, entry in enumerate(run) if entry[0].kind in _JOINTS), default=0)
    subject, run[start:] = run[start:], []
    return subject


def _is_name(run: list[list[Token]]) -> bool:
    return bool(re.fullmatch(_NAME, " ".join(entry[0].kind for entry in run)))
