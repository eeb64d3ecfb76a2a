"""The user's text as TeX sees it: commands, single characters and groups. Unicode is put in TeX's terms."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from derivations.language.latex.tokens import MAX_NESTING, TOO_DEEP, Refusal
from derivations.language.latex.vocabulary import COMBINING, SIGNS
from derivations.language.phrases import GREEK

GROUP = "{}"
# A comma before just three digits may part thousands.
_DECIMAL_COMMA = r"(?<=[0-9])\{,\}(?![0-9]{3}(?![0-9]))(?=[0-9])|(?<=(?<![0-9])0)\{,\}(?=[0-9])"
_ALIKE = {"{,}": ".", r"\_": "_", "&lt;": "<", "&gt;": ">", "&amp;": "&"}
_UNIT = re.compile(_DECIMAL_COMMA + r"|&(?:lt|gt|amp);|\\[a-zA-Z]+|\\.|\s+|.", re.DOTALL)
_INVISIBLE = "\ufeff\u200b\u2060\u2061\u2062"
_VARIANTS = {"ε": r"\varepsilon", "ϵ": r"\epsilon", "φ": r"\varphi", "ϕ": r"\phi", "ℓ": r"\ell", "√": r"\sqrt"}


@dataclass(frozen=True)
class Unit:
    """A command, a character, or a group in braces with what is `inside`."""

    text: str
    start: int
    end: int
    inside: tuple[Unit, ...] = ()


def units(text: str, offset: int = 0) -> tuple[Unit, ...]:
    """`offset` is where the text starts in a longer one."""
    matches = _UNIT.finditer(text)
    found = (Unit(_ALIKE.get(each[0], each[0]), offset + each.start(), offset + each.end()) for each in matches)
    flat: list[Unit] = []
    for script, run in groupby(found, _script):
        members = list(run)
        start, end = members[0].start, members[-1].end
        if script:
            inside = tuple(part for unit in members for part in _folded(unit))
            flat += [Unit(script, start, end), Unit(GROUP, start, end, inside)]
            continue
        for unit in members:
            if unit.text in COMBINING and flat and flat[-1].text not in ("{", "}"):
                letter = flat.pop()
                accent = Unit(COMBINING[unit.text], letter.start, unit.end)
                flat.append(Unit(GROUP, letter.start, unit.end, (accent, letter)))
            elif unit.text not in _INVISIBLE:
                flat += _plain(unit)
    return _grouped(flat)


def _script(unit: Unit) -> str:
    tag = unicodedata.decomposition(unit.text) if len(unit.text) == 1 else ""
    return "^" if tag.startswith("<super>") else "_" if tag.startswith("<sub>") else ""


def _folded(unit: Unit) -> Iterator[Unit]:
    for character in unicodedata.normalize("NFKC", unit.text):
        yield from _plain(Unit(character, unit.start, unit.end))


def _plain(unit: Unit) -> list[Unit]:
    """A Greek, bold, italic or accented letter, or a sign such as ½, as the commands that would print it."""

    def made(text: str, *inside: Unit) -> Unit:
        return Unit(text, unit.start, unit.end, inside)

    character = unit.text
    if len(character) > 1 or character.isascii() or character.isspace() or character in SIGNS:
        return [unit]
    if character in _VARIANTS:
        return [made(_VARIANTS[character])]
    name, tag = unicodedata.name(character, ""), unicodedata.decomposition(character)
    if tag.startswith("<fraction>"):
        above, _, below = unicodedata.normalize("NFKC", character).partition("⁄")
        return [made(r"\frac"), made(GROUP, *map(made, above)), made(GROUP, *map(made, below))]
    if tag.startswith("<font>"):
        fonts = {"SCRIPT": r"\mathcal", "DOUBLE-STRUCK": r"\mathbb", "FRAKTUR": r"\mathfrak", "BOLD": r"\mathbf"}
        letter = _plain(made(chr(int(tag.split()[1], 16))))
        font = next((command for word, command in fonts.items() if word in name), "")
        return [made(GROUP, made(font), *letter)] if font else letter
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", name):
        spelled = greek[2].lower().replace("lamda", "lambda")
        spelled = spelled if greek[1] == "SMALL" else spelled.capitalize()
        return [made(f"\\{spelled}")] if spelled in GREEK else [unit]
    parts = unicodedata.normalize("NFKD", character)
    if parts[1:] in COMBINING:
        return [made(GROUP, made(COMBINING[parts[1:]]), *_plain(made(parts[0])))]
    return _plain(made(parts)) if len(parts) == 1 and parts != character else [unit]


def _grouped(flat: list[Unit]) -> tuple[Unit, ...]:
    levels: list[list[Unit]] = [[]]
    opened: list[Unit] = []
    for unit in flat:
        if unit.text == "{":
            if len(opened) == MAX_NESTING:
                raise Refusal(TOO_DEEP, unit)
            opened.append(unit)
            levels.append([])
        elif unit.text == "}":
            if not opened:
                raise Refusal("this } closes nothing", unit)
            inside = tuple(levels.pop())
            levels[-1].append(Unit(GROUP, opened.pop().start, unit.end, inside))
        else:
            levels[-1].append(unit)
    if opened:
        raise Refusal("this { is never closed", opened[-1])
    return tuple(levels[0])
