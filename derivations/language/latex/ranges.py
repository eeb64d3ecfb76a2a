"""What stands under a sum, or after "for all": which indices run, how far, and under what condition."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from derivations.language.latex.names import Names, count_name, factors, letter_of
from derivations.language.latex.syntax import Phrase, joined
from derivations.language.latex.tokens import Refusal

_WHOLE = r"a range runs from 1 to a letter, such as n; for a part of the rows give a condition, as in i: y_i = 1"


@dataclass(frozen=True)
class Count:
    """The letter at the end of a range. It is not `certain` for the i of "i, k = 1, ..., K"."""

    letter: str
    first: str
    place: Phrase
    certain: bool = True


@dataclass
class Ranges:
    letters: dict[str, Phrase] = field(default_factory=dict)
    counts: list[tuple[str, Count]] = field(default_factory=list)
    guards: list[Phrase] = field(default_factory=list)


def comparison(left: Phrase, sign: str, right: Phrase) -> Phrase:
    node = joined("comparison", [left, replace(left, kind="RELATION", text=sign, parts=()), right])
    return replace(node, start=min(left.start, right.start), end=max(left.end, right.end))


def sides(node: Phrase) -> tuple[list[Phrase], list[str]]:
    """The operands of a comparison and its signs; anything else is one operand."""
    if node.kind != "comparison":
        return [node], []
    return list(node.parts[::2]), [sign.text for sign in node.parts[1::2]]


def _tuple(node: Phrase) -> list[Phrase]:
    """The members of (i, j) or ij."""
    members = node.parts if node.matches("bracket", "()") else factors(node)
    return [part for part in members if part.kind != "COMMA"]


def bound_letters(limits: Sequence[Phrase]) -> Iterator[str]:
    """The letters that a script under a sum, or a "for all", shows to be indices."""
    for node in limits:
        operands, signs = sides(node)
        if node.kind in ("COLON", "ST"):
            break
        if node.matches("bracket", "()") and len(node.parts) == 1:
            yield from bound_letters(node.parts)
        elif operands[0].kind == "NUMBER":
            yield from filter(None, map(letter_of, operands[1:2]))
        elif not signs or signs[0] in ("==", "in", "!=", "<", "<="):
            yield from filter(None, map(letter_of, _tuple(operands[0])))
        if signs:
            break


def index_letters(formulas: Sequence[Phrase], ranged: Sequence[Phrase]) -> Iterator[str]:
    """The letters that a range or a sum shows to be indices. `ranged` are the formulas that follow a "for all"."""
    for node in formulas:
        operands, signs = sides(node)
        ends = (part.parts[1].kind for part in operands[-1].walk() if part.kind == "through")
        if node in ranged or (signs in (["=="], ["in"]) and any(end != "SET" for end in ends)):
            yield from bound_letters([node])
    for node in (node for formula in formulas for node in formula.walk()):
        yield from (letter for limits in _limits_of(node) for letter in bound_letters(limits))


def _limits_of(node: Phrase) -> list[Sequence[Phrase]]:
    """What stands under a sum, after a quantifier, or beside the brackets of a vector."""
    if node.base.kind == "OPERATOR":
        return [script.parts for script in node.scripts if script.kind == "SUB"]
    if node.kind == "bracket" and node.parts[0].kind in ("FORALL", "EXISTS"):
        return [node.parts[1:]]
    below = (part for script in node.scripts for part in script.parts)
    return [[part for part in below if sides(part)[1] == ["=="]]] if node.base.kind == "bracket" else []


def is_range(node: Phrase, names: Names) -> bool:
    """Whether a formula speaks of indices themselves."""
    return any(all(map(names.is_index, _tuple(operand))) for operand in sides(node)[0])


def count_of(first: Phrase, last: Phrase) -> Count:
    if first.matches("NUMBER", "1") and count_name(last):
        return Count(count_name(last), "1", last)
    is_one_less = [part.text for part in last.walk()][2:] == ["-", "1"] and letter_of(last.parts[0])
    if first.matches("NUMBER", "0") and is_one_less:
        return Count(last.parts[0].text, "0", last)
    raise Refusal(_WHOLE, last if first.matches("NUMBER", "1") else first)


def span_of(node: Phrase) -> Count | None:
    """The count in 1, ..., n or {1, ..., n} or [n]."""
    inner = node.parts[0] if node.matches("bracket", "{}", "[]", "⟦⟧", "()") and len(node.parts) == 1 else node
    if inner.kind == "through":
        return count_of(*inner.parts)
    return Count(inner.text, "1", inner) if node.matches("bracket", "[]", "⟦⟧") and inner.kind == "NAME" else None


def read_ranges(
    nodes: Sequence[Phrase], names: Names, upper: Phrase | None = None, outer: Collection[str] = ()
) -> Ranges:
    """`upper` is the script above a sum, and `outer` has the letters that already stand for something."""
    reader = _Reader(names, upper, outer)
    for node in nodes:
        reader.read(node.parts[0] if node.matches("bracket", "()") and len(node.parts) == 1 else node)
    if upper is not None and not reader.has_used_upper:
        if reader.ranges.counts:
            raise Refusal("the range below already has its end; take this one out", upper)
        guarded = [letter for guard in reader.ranges.guards for letter in names.letters_in(guard)]
        one = replace(upper, kind="NUMBER", text="1", parts=())
        reader.ranges.counts += [(letter, count_of(one, upper)) for letter in reader.ranges.letters or guarded[:1]]
    return reader.ranges


class _Reader:
    def __init__(self, names: Names, upper: Phrase | None, outer: Collection[str]) -> None:
        self.ranges, self.has_used_upper = Ranges(), False
        self._names, self._upper, self._outer = names, upper, outer
        self._waiting: list[str] = []

    def _add(self, nodes: Sequence[Phrase], count: Count | None = None) -> None:
        letters = [letter_of(node) for node in nodes]
        self.ranges.letters |= dict(zip(letters, nodes, strict=True))
        if count is None:
            self._waiting += letters
            return
        self.ranges.counts += [(letter, count) for letter in letters]
        self.ranges.counts += [(letter, replace(count, certain=False)) for letter in self._waiting]
        self._waiting = []

    def read(self, node: Phrase) -> None:
        operands, signs = sides(node)
        members, is_index = _tuple(operands[0]), self._names.is_index
        runs = all(map(is_index, members))
        if runs and not signs:
            self._add(members)
        elif runs and signs in (["in"], ["=="]) and (signs == ["in"] or operands[1].kind in ("through", "without")):
            self._set(members, operands[1])
        elif runs and signs == ["=="] and self._upper is not None:
            self._limits(members, operands[1], self._upper)
        elif any(map(is_index, operands)) and any(map(self._is_end, operands)):
            self._chain(operands, signs, node)
        else:
            self.ranges.guards.append(node)

    def _is_end(self, node: Phrase) -> bool:
        return node.kind in ("NUMBER", "NAME") and not self._names.is_index(node)

    def _set(self, members: list[Phrase], where: Phrase) -> None:
        if where.kind == "without":
            where, left_out = where.parts
            for each in left_out.entries if left_out.matches("bracket", "{}") else [left_out]:
                self.ranges.guards += [comparison(member, "!=", each) for member in members]
        if where.matches("bracket", "[]", "⟦⟧") and len(where.entries) == 2:
            self._add(members, count_of(*where.entries))
        elif count := span_of(where):
            self._add(members, count)
        else:
            raise Refusal(f"nothing says what this set holds; {_WHOLE}", where)

    def _limits(self, members: list[Phrase], first: Phrase, last: Phrase) -> None:
        """Besides the whole range: from i or i + 1 on, and up to i or i - 1."""
        self.has_used_upper = True
        if after := self._beside(first, "+"):
            self.ranges.guards += [comparison(member, ">" + after[1], after[0]) for member in members]
            first = replace(first, kind="NUMBER", text="1", parts=())
        if first.matches("NUMBER", "1") and (before := self._beside(last, "-")):
            self.ranges.guards += [comparison(member, "<" + before[1], before[0]) for member in members]
            self._add(members)
        else:
            self._add(members, count_of(first, last))

    def _beside(self, node: Phrase, sign: str) -> tuple[Phrase, str] | None:
        if letter_of(node) in self._outer:
            return node, "="
        if node.kind == "terms" and len(node.parts) == 2 and letter_of(node.parts[0]) in self._outer:
            step = node.parts[1]
            return (node.parts[0], "") if step.text == sign and step.parts[0].matches("NUMBER", "1") else None
        return None

    def _chain(self, operands: list[Phrase], signs: list[str], node: Phrase) -> None:
        """1 ≤ i < j ≤ n, or a part of it."""
        count = None
        if (operands[0].text, signs[0]) in (("1", "<="), ("0", "<")):
            operands, signs = operands[1:], signs[1:]
        if signs[-1:] == ["<="] and operands[-1].kind == "NAME" and self._is_end(operands[-1]):
            count, operands, signs = Count(operands[-1].text, "1", operands[-1]), operands[:-1], signs[:-1]
        if not all(map(self._names.is_index, operands)):
            raise Refusal(_WHOLE, node)
        self._add(operands, count)
        self.ranges.guards += [comparison(*link) for link in zip(operands, signs, operands[1:], strict=False)]
