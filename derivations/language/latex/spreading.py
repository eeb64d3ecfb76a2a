"""Writes out what stands for several conditions: a, b ≥ 0, and ξ^(*)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from derivations.language.latex.layout import Passage
from derivations.language.latex.names import stem
from derivations.language.latex.ranges import comparison, sides
from derivations.language.latex.syntax import Phrase, joined
from derivations.language.latex.tokens import Gap, Refusal

Parsed = tuple[Passage, Phrase]
_VERSIONS = {"(*)": "", "±": "+"}, {"(*)": "*", "±": "-"}


def about(node: Phrase, old: Phrase, new: Phrase) -> Phrase:
    return replace(node, parts=tuple(new if part is old else part for part in node.parts))


def both_stars(node: Phrase) -> list[Phrase]:
    """ξ^(*) stands for ξ and for ξ*, and ξ^± for ξ⁺ and ξ⁻."""

    def version(part: Phrase, marks: dict[str, str]) -> Phrase:
        if part.kind == "MARK":
            return replace(part, text=marks.get(part.text, part.text))
        kept = [own for each in part.parts if (own := version(each, marks)).text or own.kind != "MARK"]
        return kept[0] if part.scripts and not kept[1:] else replace(part, parts=tuple(kept))

    has_both = any(part.matches("MARK", *_VERSIONS[0]) for part in node.walk())
    return [version(node, marks) for marks in _VERSIONS] if has_both else [node]


def is_named(node: Phrase) -> bool:
    return node.base.kind == "NAME"


def spread(listed: Sequence[Parsed]) -> Iterator[Parsed]:
    """a, b ≥ 0 and 0 ≤ a, b ≤ C, as one condition for each name."""
    position = 0
    while position < len(listed):
        piece, node = listed[position]
        bare = list(takewhile(is_named, (each for _, each in listed[position + 1 :])))
        after = listed[position + 1 + len(bare) :][:1]
        conditions = _conditions(node, bare, after[0] if after else None) or [node]
        yield from ((piece, each) for each in conditions)
        position += len(conditions)


def _conditions(first: Phrase, bare: list[Phrase], after: Parsed | None) -> list[Phrase]:
    """One for each piece of a list, if the `bare` names share a bound with the `first` or with what comes `after`."""
    operands, signs = sides(first)
    opens = len(signs) == 1 and is_named(operands[1]) and operands[0].kind in ("NUMBER", "signed")
    piece, last = after or (None, first)
    (name, *_), later_signs = sides(last)
    if piece and later_signs and is_named(name):
        if is_named(first):
            return [about(last, name, each) for each in (first, *bare, name)]
        if opens and len(later_signs) == 1:
            return _between(first, [operands[1], *bare, name], last, piece) if signs[0][0] == later_signs[0][0] else []
    return [comparison(operands[0], signs[0], each) for each in (operands[1], *bare)] if opens and bare else []


def _between(first: Phrase, members: list[Phrase], last: Phrase, piece: Passage) -> list[Phrase]:
    if len({stem(each.base.text) for each in members}) > 1 or piece.gap >= Gap.WIDE:
        raise Refusal("it is not clear whether each name has both bounds; give each its own row", first, last)
    return [joined("comparison", [*first.parts[:2], each, *last.parts[1:]]) for each in members]
