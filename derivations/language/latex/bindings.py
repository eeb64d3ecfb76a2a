"""What letters stand for while a formula is resolved, and what the parts of the resolver share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from derivations.language.latex.declaring import Declared
from derivations.language.latex.lexicon import Wording
from derivations.language.latex.meaning import IndexUse, Meaning, call, number
from derivations.language.latex.names import letter_of
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import MAX_NESTING, MAX_TERMS, TOO_DEEP, TOO_LARGE, Refusal


@dataclass(frozen=True)
class Bindings:
    """What letters and parameters stand for. New free indices go into `free`; where it is None, there may be none."""

    indices: Mapping[str, Meaning] = field(default_factory=dict)
    parameters: Mapping[str, Meaning | str] = field(default_factory=dict)
    free: dict[str, Meaning] | None = None
    inside: tuple[str, ...] = ()

    def knows(self, letter: str) -> bool:
        return letter in self.indices or letter in (self.free or ())


def index_term(letter: str, place: Phrase) -> Meaning:
    return Meaning("index", place, index=IndexUse(letter, place))


class Resolving(ABC):
    """What all parts of the resolver share.

    `values` are the names that are known to be no functions; of the `declared`, the text says what they are.
    """

    def __init__(self, statement: Wording, declared: Declared) -> None:
        self.names, self.variables, self.lexicon = statement.names, statement.variables, statement.lexicon
        earlier = {name: each for name, each in self.lexicon.definitions.items() if name not in self.variables}
        self._own, self.definitions = statement.definitions, earlier | statement.definitions
        self.has_labels = statement.multiplies_labels
        self.values, self.declared = {"x", "y", *declared.names, *self.variables}, declared.names
        self.listed, self.are_labels = declared.listed, not declared.has_targets
        self.exponents: dict[str, str] = {}  # the letter that each variable is raised to
        self.used: set[str] = set()
        self.doubtful: list[tuple[str, Phrase]] = []  # names that were taken for factors, but could be functions
        self.has_guards = any(ranges.guards for ranges in statement.loose)
        self._steps = self._depth = 0

    def finish(self) -> None:
        """Refuses what may be a call of an undefined function, and a definition that is likely to be a constraint."""
        for name, node in self.doubtful:
            if name not in self.values:
                raise undefined(name, node)
        for name, definition in self._own.items():
            is_function = definition.parameters and all(each.base.kind == "NAME" for each in definition.parameters)
            if name not in self.used and not is_function:
                advice = "take it out, or put it among the constraints"
                raise Refusal(f"this defines {name}, which the problem does not use; {advice}", definition.body)

    def term(self, node: Phrase, scope: Bindings) -> Meaning:
        self._steps, self._depth = self._steps + 1, self._depth + 1
        if self._steps > 10 * MAX_TERMS:
            raise Refusal(TOO_LARGE, node)
        if self._depth > 2 * MAX_NESTING:
            raise Refusal(TOO_DEEP, node)
        term = self._resolved(node, scope)
        self._depth -= 1
        return term

    def value(self, node: Phrase, scope: Bindings) -> Meaning:
        if (term := self.term(node, scope)).is_condition:
            raise Refusal(r"a condition stands where a value is needed; to count it, write \mathbb{1}[...]", node)
        return term

    def condition(self, node: Phrase, scope: Bindings) -> Meaning:
        if not (term := self.term(node, scope)).is_condition:
            raise Refusal(r"this is no condition; add a sign such as \ge, or take it out if it is a label", node)
        return term

    def index(self, node: Phrase, scope: Bindings) -> Meaning:
        letter = letter_of(node)
        if not letter:
            if (term := self.value(node, scope)).kind != "name" or not term.parts:
                raise Refusal("an index is compared with an index, or with a lookup such as y_i; it is no number", node)
            return term
        if isinstance(parameter := scope.parameters.get(letter), Meaning) and letter not in scope.indices:
            return parameter
        if letter in scope.indices:
            return scope.indices[letter]
        if scope.free is None:
            where = "the left side of its definition lacks it" if scope.inside else "no sum runs over it here"
            raise Refusal(f"{letter} is an index, but {where}; a sum reaches to the next + or -, so use brackets", node)
        return scope.free.setdefault(letter, index_term(letter, node))

    def scripted(self, term: Meaning, scripts: Sequence[Phrase], scope: Bindings) -> Meaning:
        if scripts and term.is_condition:
            raise Refusal("a condition takes no script", scripts[0])
        for script in sorted(scripts, key=lambda script: script.kind != "SUB" and not script.matches("MARK", "_+")):
            only = script.parts[0] if len(script.parts) == 1 else script
            taken = self.declared if only.text == "T" else self.values
            is_t = only.matches("NAME", "T", "t") and only.text not in taken
            if script.matches("MARK", "+", "_+"):
                term = call("max", script, number("0", script), term)
            elif script.matches("MARK", "T", "′") or (script.kind == "SUP" and is_t):
                term = Meaning("transpose", term.place, parts=(term,))
            elif indices := self.names.indices_in(script):
                term = entry_of(term, [self.index(index, scope) for index in indices], script)
            elif script.kind == "SUP":
                term = Meaning("power", script, parts=(term, self.value(sole(script), scope)))
            else:
                raise Refusal("this script is not understood", script)
        return term

    @abstractmethod
    def _resolved(self, node: Phrase, scope: Bindings) -> Meaning: ...


def sole(bracket: Phrase) -> Phrase:
    if len(bracket.entries) > 1:
        raise Refusal("one formula is expected in these brackets", bracket)
    return bracket.parts[0]


def bracket_in(items: Sequence[Phrase]) -> Phrase | None:
    """The first of the factors that are still to come, if it could hold arguments."""
    return items[0] if items and items[0].base.matches("bracket", "()", "[]", "{}") else None


def undefined(name: str, place: Phrase) -> Refusal:
    advice = r"define it, as in \text{where } f(x) = w^T x + b, or write \cdot for a product"
    return Refusal(f"{name} stands before a bracket, but no such function is defined; {advice}", place)


def entry_of(term: Meaning, indices: Sequence[Meaning], place: Phrase) -> Meaning:
    if not indices:
        return term
    if term.kind == "name":
        return replace(term, parts=(*term.parts, *indices))
    return Meaning("entry", place, parts=(term, *indices))
