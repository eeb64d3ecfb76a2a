"""What a text says of its names by w ∈ ℝᵖ, yᵢ ∈ {-1, 1} and the like, beside what the caller's arguments say."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from derivations.language.latex.lexicon import Sentence, Wording
from derivations.language.latex.names import count_name, factors, letter_of
from derivations.language.latex.ranges import Count, comparison, sides, span_of
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import Refusal
from derivations.language.notation.declarations import Declarations

_SPACES = ("H_cal", "F_cal", "X_cal", "H", "F")  # where feature vectors live
_SIGNS = {"+": ">=", "_+": ">=", "++": ">", "_++": ">", "-": "<=", "_-": "<="}


class Declared:
    """Takes the memberships out of a statement's clauses; what is left to hold is in `clauses`."""

    def __init__(self, statement: Wording, arguments: Declarations, assumed: set[str]) -> None:
        self.lexicon = lexicon = statement.lexicon
        self.arguments, self.has_targets = arguments, arguments.targets or lexicon.has_targets
        self.names = {*assumed, *lexicon.shapes}  # of which something is said that only suits a value
        self.listed: set[str] = set()  # those that have a set after "where"
        self.is_complete = False  # whether that is true of all names, as in what Problem.latex writes
        self.ranks: dict[str, int] = {}
        self.spaces: dict[str, list[tuple[list[str], Phrase]]] = defaultdict(list)
        self.indices: dict[str, list[str]] = {}  # the letters at which each name is declared
        self.lookups: dict[str, Count] = {}
        self.whole_numbers: list[str] = []
        self.counts: dict[str, list[Count]] = defaultdict(list)
        self._names, self._variables = statement.names, statement.variables
        for ranges in statement.loose:
            for letter, count in ranges.counts:
                self.counts[letter].append(count)
        for clause in lexicon.sets:
            self._take(clause)
        self.listed.clear()
        self.ranks |= {name: len(shape.axes) for name, shape in lexicon.shapes.items()}
        self.clauses = [left for clause in statement.clauses for left in self._take(clause)]

    def _take(self, clause: Sentence) -> list[Sentence]:
        if parts := _by_member(clause.node):
            return [left for part in parts for left in self._take(replace(clause, node=part))]
        (subject, *_), where = sides(clause.node)[0], _set_in(clause.node)
        if where is None or (reference := self._names.reference(subject)).rest:
            return [clause]
        if any(ranges.guards for ranges in clause.ranges):
            return [clause]
        is_data = reference.name == "X" and not where.matches("SET", "R") and (reference.indices or _sizes(where)[1:])
        name = "x" if is_data else reference.name
        if where.matches("SET", "rows", "features") and subject.kind == "NAME":  # "n is the number of examples"
            self.spaces["x"].append(([name, ""] if where.text == "rows" else ["", name], subject))
            return []
        self.names.add(name)
        self.indices[name] = [letter_of(index) for index in reference.indices]
        self.listed.update([name] if clause.section == "where" else [])
        return [replace(clause, node=condition) for condition in self._member(name, subject, where)]

    def _member(self, name: str, subject: Phrase, where: Phrase) -> list[Phrase]:
        """Notes what the set says of the name, and returns the conditions that are left."""
        indices = len(self.indices[name])
        is_real = where.base.matches("SET", "R") or where.base.matches("NAME", "R")
        if is_real or where.matches("NAME", *_SPACES):
            conditions = self._space(name, subject, where, indices, is_real)
            self._labels(name, where, False)
            return conditions
        if where.base.kind == "bracket" and len(where.scripts) == 1 and where.scripts[0].kind == "SUP":
            self._space(name, subject, where, indices, True)
            where = where.base
        if self._takes_whole_number(name, where):
            return []
        are_signs = where.matches("bracket", "{}") and _values(where) == {"-1", "+1"}
        self._labels(name, where, are_signs)
        return [] if name == "y" and are_signs else [comparison(subject, "in", where)]

    def _takes_whole_number(self, name: str, where: Phrase) -> bool:
        """Notes a count, or a class such as yᵢ ∈ {1, …, K}."""
        is_count = where.matches("SET", "N") or [part.text for part in where.walk()] == ["{}", "", "1", "∞"]
        count = None if is_count else span_of(where)
        if (is_count and self.indices[name]) or ((is_count or count) and name in self._variables):
            raise Refusal("only a count or a class is a whole number; a variable takes real values", where)
        self.whole_numbers += [name] * is_count
        self.lookups |= {name: count} if count else {}
        return is_count or count is not None

    def _labels(self, name: str, where: Phrase, are_signs: bool) -> None:
        if name == "y" and are_signs and self.has_targets:
            raise Refusal("this says that y holds labels, but it is also said to be any real number", where)
        self.has_targets |= name == "y" and not are_signs

    def _space(self, name: str, subject: Phrase, where: Phrase, indices: int, is_real: bool) -> list[Phrase]:
        """Notes the rank and the sizes, and returns the sign conditions of ℝ₊ and its like."""
        letters, conditions = [] if is_real else [""], []
        for script in where.scripts:
            inner = script.parts[0] if len(script.parts) == 1 else script
            if script.matches("MARK", *_SIGNS):
                conditions.append(comparison(subject, _SIGNS[script.text], replace(script, kind="NUMBER", text="0")))
            elif script.kind == "SUB" and inner.kind == "bound":
                conditions.append(comparison(subject, inner.parts[0].text, inner.parts[1]))
            elif script.kind == "SUP" and not letters and _is_shape(factors(inner)):
                letters = [count_name(size) for size in factors(inner)[::2]]
            else:
                raise Refusal(r"a size is one letter, as in \mathbb{R}^p or \mathbb{R}^{n \times p}", script)
        rank = indices + len(letters)
        usual = {"x": 2, "y": 1}.get(name, rank)
        if self.ranks.setdefault(name, usual) != usual or usual - rank not in (0, not indices):
            advice = "each x_i is a vector, and each y_i a number" if name in "xy" else "keep one of them"
            raise Refusal(f"this does not fit what else is known of {name}; {advice}", where)
        self.spaces[name].append((letters, where))
        return conditions


def _by_member(node: Phrase) -> list[Phrase]:
    """(w, b) ∈ ℝᵖ × ℝ as a membership for each name."""
    (subject, *others), signs = sides(node)
    if signs != ["in"] or not subject.matches("bracket", "()"):
        return []
    sets, crosses = factors(others[0])[::2], [sign.text for sign in factors(others[0])[1::2]]
    if crosses != ["×"] * (len(subject.entries) - 1) or len(sets) != len(subject.entries):
        return []
    return [comparison(member, "in", each) for member, each in zip(subject.entries, sets, strict=True)]


def _set_in(node: Phrase) -> Phrase | None:
    """The set that this puts a name in, also by y = ±1."""
    operands, signs = sides(node)
    kind, where = operands[0].base.kind, operands[-1]
    if signs == ["=="] and where.matches("signed", "±") and kind == "NAME":
        return replace(where, kind="bracket", text="{}", parts=(where,))
    return where if signs == ["in"] and kind in ("NAME", "WORD") else None


def _sizes(where: Phrase) -> list[Phrase]:
    return [size for script in where.scripts for part in script.parts for size in factors(part)[::2]]


def _is_shape(parts: Sequence[Phrase]) -> bool:
    """Whether this is p, or n × p."""
    return len(parts) % 2 == 1 and all(map(count_name, parts[::2])) and all(sign.text == "×" for sign in parts[1::2])


def _values(listing: Phrase) -> set[str]:
    found: set[str] = set()
    for entry in listing.entries:
        signs, value = (entry.text.replace("±", "+-"), entry.parts[0]) if entry.kind == "signed" else ("+", entry)
        found.update(sign + (value.text if value.kind == "NUMBER" else "?") for sign in signs)
    return found
