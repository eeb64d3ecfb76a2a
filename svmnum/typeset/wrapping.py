"""Where a browser may wrap a formula: pieces within pieces, of which the outermost part first."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeAlias

from derivations.language.breaking import RELATIONS, SIGNS, TOKEN, bracket_pairs, pieces, width

Nested: TypeAlias = "str | list[Nested]"

_RELATIONS = (*RELATIONS, r"\gets")
_FACTORS = (r"\sum", r"\begin{cases}", r"\left(", r"\bigl(", r"\biggl(", r"\biggl", r"\left\langle", r"\max", r"\min")
_BREAKS = (*SIGNS, *_RELATIONS, *_FACTORS, r"\quad", r"\;", r"\text")
_TEXT = re.compile(r"\\text\{([^{}]*)\}|'+")
_QUANTIFIER = re.compile(r"\\quad *\\forall.*")
_GROUP = re.compile(r"[_^]?\{[^{}]*\}")
_OPENER = re.compile(r"(\\(sum|max|min|log|exp|;|quad|bigg?l(\(|\\langle|\\\|))|[-+])[ \\,]*")
_CONNECTIVE = re.compile(r"\\;\\\w+|\\text\{ *\w+ *\}")
_PHONE_LINE = 20  # in letters, as are the next three
_TOO_WIDE = 24  # for a norm, an inner product or a numerator, which are better left whole
_NAME = 7  # what stands before "=" keeps its value beside it, up to this width
_STUB = 5  # and a short end, such as "> 0", starts no line


class _Start(IntEnum):
    """What a line may start with, from the best to the worst."""

    CLAUSE, WORD, RELATION, SIGN, FACTOR = range(5)


class _Snippet(NamedTuple):
    depth: int  # in brackets
    cut: _Start
    latex: str


def nested(latex: str) -> Nested:
    """LaTeX that is to stay on one line, or a list of such things that may part."""
    return _split([*_pieces(_opened(_TEXT.sub(_word_by_word, latex)))])


def _word_by_word(text: re.Match[str]) -> str:
    """A text in pieces that can part. A prime stays on the line, since the font has raised it already."""
    if text[1] is None:
        return rf"\text{{{'′' * len(text[0])}}}"
    return "".join(rf"\text{{{word}}}" for word in re.findall(r" *[^ ]+ *| +", text[1]))


def _opened(latex: str) -> str:
    """With room for cuts in what is too wide: it gets brackets of a fixed size, or leaves its fraction as a factor."""
    tokens = TOKEN.findall(latex)
    for start, end in [*bracket_pairs(tokens)]:
        if tokens[end] in (r"\right\rangle", r"\right\|") and width("".join(tokens[start:end])) > _TOO_WIDE:
            tokens[start], tokens[end] = tokens[start].replace("left", "biggl"), tokens[end].replace("right", "biggr")
    depths = [*accumulate((token == "{") - (token == "}") for token in tokens)]
    for start in (place for place, token in enumerate(tokens) if token == r"\frac" and not depths[place]):
        middle = depths.index(0, start + 1)
        above, end = "".join(tokens[start + 2 : middle]), depths.index(0, middle + 1) + 1
        if width(above) > _TOO_WIDE:
            factors = rf"\frac{{1}}{''.join(tokens[middle + 1 : end])} \, \left({above}\right)"
            return _opened("".join([*tokens[:start], factors, *tokens[end:]]))
    return "".join(tokens)


def _wants_more(part: str) -> bool:
    """Whether it is only a sign, a bracket, or an operator with its limits."""
    while _GROUP.search(part):
        part = _GROUP.sub("", part)
    return bool(_OPENER.fullmatch(part))


def _cut(part: str, before: str) -> _Start | None:
    first = TOKEN.findall(part)[0]
    if _QUANTIFIER.match(part) or _wants_more(before) or re.match(r"\\text\{[,.;:′]", part):
        return None
    if first in (r"\quad", r"\;"):
        return None if _CONNECTIVE.fullmatch(before.strip()) else _Start.CLAUSE
    if first in _RELATIONS or first in SIGNS:
        return _Start.SIGN if first in SIGNS else _Start.RELATION
    return _Start.WORD if first == r"\text" else None if before.strip() in _RELATIONS else _Start.FACTOR


def _pieces(latex: str) -> Iterator[_Snippet]:
    piece, depth, before = _Snippet(0, _Start.CLAUSE, ""), 0, ""
    for part in pieces(latex, _BREAKS, _PHONE_LINE):
        if piece.latex and (cut := _cut(part, before)) is not None:
            yield piece
            piece = _Snippet(depth, cut, "")
        piece, before = piece._replace(latex=piece.latex + part), part
        depth += len(re.findall(r"\\bigg?l", part)) - len(re.findall(r"\\bigg?r", part))
    yield piece


def _joined(run: list[_Snippet]) -> str:
    return "".join(piece.latex for piece in run)


def _split(run: list[_Snippet]) -> Nested:
    if len(run) == 1 or width(_joined(run)) <= _PHONE_LINE:
        return _joined(run)
    best = min(piece[:2] for piece in run[1:])
    cuts = [place for place, piece in enumerate(run) if place and piece[:2] == best]
    for place in (cuts[0], cuts[-1]):
        is_name = run[place].cut != _Start.SIGN and width(_joined(run[:place])) <= _NAME
        if is_name or width(_QUANTIFIER.sub("", _joined(run[place:]))) <= _STUB:
            glued = run[place - 1]._replace(latex=_joined(run[place - 1 : place + 1]))
            return _split([*run[: place - 1], glued, *run[place + 1 :]])
    return [_split(run[start:end]) for start, end in pairwise([0, *cuts, len(run)])]
