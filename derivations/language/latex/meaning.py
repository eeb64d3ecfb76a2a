"""A formula once its names, indices and definitions are resolved, and before anything is known to be a vector."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from derivations.language.latex.ranges import Count
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import MAX_NESTING, MAX_TERMS, TOO_DEEP, TOO_LARGE, Refusal


@dataclass(eq=False)
class IndexUse:
    """One use of a letter as an index. Two sums over i have an IndexUse each, and may differ in size."""

    letter: str
    place: Phrase
    counts: list[Count] = field(default_factory=list)


@dataclass(eq=False)
class Meaning:
    """`binds` are the indices of a sum or the like. `joints` stand between the parts of a product or a comparison.

    | kind | parts |
    | --- | --- |
    | number, ones, fact, known | none |
    | index | none; it is `index` |
    | name | its indices: index terms, or names that are lookups |
    | entry | a vector or a matrix, and then its indices |
    | add, minus, product, quotient, power, call, norm, dot, transpose, diag, semidefinite | the operands |
    | derivative | the term and the variable |
    | binder | the body, and then any guards |
    | array | the entry at `binds` |
    | cases | a condition, its value, and the value otherwise |
    | compare, logic | the operands |
    """

    kind: str
    place: Phrase
    text: str = ""
    parts: tuple[Meaning, ...] = ()
    joints: tuple[str, ...] = ()
    binds: tuple[IndexUse, ...] = ()
    index: IndexUse | None = None
    bold: bool = False

    def __post_init__(self) -> None:
        self.size: int = 1 + sum(part.size for part in self.parts)
        self.depth: int = 1 + max((part.depth for part in self.parts), default=0)
        found = [self.index] if self.index else [index for part in self.parts for index in part.free]
        self.free: tuple[IndexUse, ...] = tuple(index for index in dict.fromkeys(found) if index not in self.binds)
        if self.size > MAX_TERMS:
            raise Refusal(TOO_LARGE, self.place)
        if self.depth > MAX_NESTING:
            raise Refusal(TOO_DEEP, self.place)

    @property
    def is_condition(self) -> bool:
        return self.kind in ("compare", "logic", "fact", "semidefinite") or (
            self.kind == "binder" and self.text in ("all", "any")
        )

    def walk(self) -> Iterator[Meaning]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def names(self) -> list[Meaning]:
        return [term for term in self.walk() if term.kind == "name"]


def number(text: str, place: Phrase) -> Meaning:
    return Meaning("number", place, text)


def call(function: str, place: Phrase, *arguments: Meaning) -> Meaning:
    return Meaning("call", place, function, arguments)


def logic(joint: str, parts: list[Meaning], place: Phrase) -> Meaning:
    return parts[0] if len(parts) == 1 and joint != "not" else Meaning("logic", place, joint, tuple(parts))


def indicator(condition: Meaning, place: Phrase) -> Meaning:
    return Meaning("cases", place, parts=(condition, number("1", place), number("0", place)))


def outline(term: Meaning) -> tuple[object, ...]:
    """Equal for terms that are written alike."""
    return term.kind, term.text, term.joints, term.index, tuple(map(outline, term.parts))
