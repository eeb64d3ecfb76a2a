"""Tells a name from its indices: in ξ*ᵢ and θ₀, the star and the 0 belong to the name, and the i does not."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import Refusal

_MARKS = {"*": "star", "+": "plus", "-": "minus", "_+": "plus", "_-": "minus"}


@dataclass(frozen=True)
class Reference:
    """A name as the notation spells it, its indices, and the scripts that are left: powers and transposes."""

    name: str
    indices: tuple[Phrase, ...]
    rest: tuple[Phrase, ...]


def letter_of(node: Phrase) -> str:
    """The spelling of a node that could be an index, such as i, i' or i₁. For any other, nothing."""
    if node.base.kind != "NAME":
        return ""
    spelled = node.base.text
    for script in node.scripts:
        if script.matches("MARK", "′"):
            spelled += "′"
        elif script.kind == "SUB" and [part.kind for part in script.parts] == ["NUMBER"]:
            spelled += script.parts[0].text
        else:
            return ""
    return spelled


def count_name(node: Phrase) -> str:
    """The spelling of a node that could end a range, such as n, n₁, n₊ or n_samples. For any other, nothing."""
    below = _below(node)
    is_word = [atom.kind for atom in below] == ["WORD"] or (below[2:] and all(atom.kind == "NAME" for atom in below))
    if node.base.kind == "NAME" and len(node.scripts) == 1 and is_word:
        return f"{node.base.text}_{''.join(atom.text for atom in below)}"
    if node.base.kind == "NAME" and len(node.scripts) == 1 and node.scripts[0].matches("MARK", *_MARKS):
        return f"{node.base.text}_{_MARKS[node.scripts[0].text]}"
    return node.text if node.kind == "WORD" else letter_of(node)


def stem(name: str) -> str:
    """The letter of a name such as xi_star or theta0."""
    return name.split("_")[0].rstrip("′0123456789")


def factors(node: Phrase) -> tuple[Phrase, ...]:
    return node.parts if node.kind == "product" else (node,)


def _is_enclosed(script: Phrase) -> bool:
    return script.kind == "SUP" and len(script.parts) == 1 and script.parts[0].matches("bracket", "()")


def _atoms(script: Phrase) -> list[Phrase]:
    """What a script lists, with or without commas; nothing where it holds a formula."""
    parts = script.parts[0].parts if _is_enclosed(script) else script.parts
    atoms = [atom for part in parts if part.kind != "COMMA" for atom in factors(part)]
    return atoms if all(atom.base.kind in ("NAME", "WORD", "NUMBER") for atom in atoms) else []


def _below(node: Phrase) -> list[Phrase]:
    return [atom for script in node.scripts if script.kind == "SUB" for atom in _atoms(script)]


def _primed_for_sure(named: Sequence[Phrase], formulas: Sequence[Phrase]) -> Iterator[Phrase]:
    """Those whose prime is no transpose, since no factor follows it."""
    pairs = (pair for formula in formulas for product in formula.walk() for pair in pairwise(factors(product)))
    before_factor = {id(factor) for factor, after in pairs if after.base.kind not in ("OPERATOR", "TIMES", "FUNCTION")}
    primed = (node for node in named if any(script.matches("MARK", "′") for script in node.scripts))
    return (node for node in primed if id(node) not in before_factor)


class Names:
    """What the whole text shows about its names: which letters are indices, and where a prime is no transpose."""

    def __init__(self, formulas: Sequence[Phrase], ranged: Iterable[str], known: Collection[str]) -> None:
        named = [node for formula in formulas for node in formula.walk() if node.scripts and node.base.kind == "NAME"]
        self.formulas = formulas
        self.letters = {*ranged, *(letter for node in named for letter in self._plain_indices(node))}
        self._families = {node.base.text for node in named if self.letters & {*map(letter_of, _below(node))}}
        self._primed = {*known, *(self._spelled(node) + "′" for node in _primed_for_sure(named, formulas))}
        self._leading = self._places_of_rows(named)

    def _places_of_rows(self, named: Sequence[Phrase]) -> dict[str, str]:
        """The script that holds each letter's first index, as its simplest use shows."""
        placed = [(node.base.text, where) for node in named if (where := self._placed(node))]
        of_data = (at for base, where in placed if base in "xy" and len(where) == 1 for at in where.values())
        rows = {letter_of(at[0]) for at in of_data if len(at) == 1} or {"i"}
        leading: dict[str, str] = {}
        for base, where in sorted(placed, key=lambda use: len(use[1])):
            by_row = min(where, key=lambda place: (letter_of(where[place][0]) not in rows, place != "()"))
            leading.setdefault(base, by_row)
        return leading

    @staticmethod
    def _plain_indices(node: Phrase) -> Iterator[str]:
        """Letters that are indices by their place alone."""
        is_data = node.base.text in ("x", "y", "X")
        for script in node.scripts:
            for letter in map(letter_of, _atoms(script)):
                if letter[:1] in ("i", "j", "k") and len(letter.rstrip("′0123456789")) == 1:
                    if (script.kind == "SUB" and len(_atoms(script)) < 3) or _is_enclosed(script) or is_data:
                        yield letter
                elif letter not in ("", "T") and (_is_enclosed(script) or (is_data and script.kind == "SUB")):
                    yield letter

    @property
    def lowered(self) -> dict[str, bool]:
        """For each letter with an index, whether the text writes xᵢ, and not x⁽ⁱ⁾. The data come first."""
        letters = sorted(self._leading, key=lambda letter: letter not in ("x", "y"))
        return {stem(letter): self._leading[letter] == "SUB" for letter in letters}

    def mentions(self, formula: Phrase) -> set[str]:
        if formula.base.kind in ("NAME", "WORD"):
            inner = (name for script in formula.scripts for name in self.mentions(script))
            return {self.reference(formula).name, *inner}
        return {name for part in formula.parts for name in self.mentions(part)}

    def is_index(self, node: Phrase) -> bool:
        return letter_of(node) in self.letters

    def _is_lookup(self, node: Phrase) -> bool:
        return node.base.kind == "NAME" and bool(self._placed(node))

    def _sorted(self, base: str, script: Phrase) -> tuple[list[Phrase], list[Phrase]]:
        """A script's labels and its indices. A power has neither."""
        atoms = _atoms(script)
        kinds = [atom.kind for atom in atoms]
        indices = [atom for atom in atoms if self.is_index(atom) or self._is_lookup(atom)]
        if script.kind == "SUP" and not _is_enclosed(script):
            return atoms * ({*kinds} == {"WORD"}), indices * (indices == atoms)
        if script.kind == "SUP" and not indices and kinds != ["NUMBER"]:
            return [], []
        letters = list(filter(letter_of, atoms))
        if len(letters) > max(2, len(indices)) and len(script.parts) == 1:
            return atoms, []  # a word, such as emp
        if indices or base in self._families:
            indices = [atom for atom in atoms if atom in (*indices, *letters)]
        return [atom for atom in atoms if atom not in indices], indices

    def _placed(self, node: Phrase) -> dict[str, list[Phrase]]:
        found = ((script, self._sorted(node.base.text, script)[1]) for script in node.scripts if script.kind != "MARK")
        return {"()" if _is_enclosed(script) else script.kind: indices for script, indices in found if indices}

    def _spelled(self, node: Phrase) -> str:
        """The name, without its primes."""
        base, *accents = node.base.text.split("_")
        digits, tags, marks = "", list[str](), list[str]()
        for script in node.scripts:
            if script.kind == "MARK":
                marks += [_MARKS[script.text]] if script.text in _MARKS else []
                continue
            labels, _ = self._sorted(node.base.text, script)
            is_word = len(script.parts) == 1 and all(label.kind == "NAME" for label in labels)
            for text in ["".join(label.text for label in labels)] if is_word else [label.text for label in labels]:
                if text.isdigit() and not digits and not tags and labels[0].kind == "NUMBER":
                    digits = text
                elif text:
                    tags.append(text)
        return "_".join([base + digits, *tags, *accents, *marks])

    def reference(self, node: Phrase) -> Reference:
        name, rest, indexed = self._spelled(node), [], 0
        for position, script in enumerate(node.scripts):
            if script.matches("MARK", "′") and self._is_prime(name, node, node.scripts[position + 1 :]):
                name += "′"
                continue
            if script.kind == "MARK":
                rest += [] if script.text in _MARKS else [script]
                continue
            labels, indices = self._sorted(node.base.text, script)
            is_formula = not labels and not indices
            if (script.kind == "SUB" and is_formula) or any(label.scripts or "." in label.text for label in labels):
                raise Refusal("an index is a letter such as i, or a lookup such as y_i; it has no arithmetic", script)
            rest += [script] * is_formula
            indexed += bool(indices)
        if len(placed := self._placed(node)) < indexed:
            raise Refusal("put both indices in one script", node)
        order = sorted(placed, key=lambda place: place != self._leading.get(node.base.text))
        return Reference(name, tuple(index for place in order for index in placed[place]), tuple(rest))

    def _is_prime(self, name: str, node: Phrase, later: Sequence[Phrase]) -> bool:
        """Whether a ′ before these `later` scripts belongs to the name, and so is no transpose."""
        is_inner = any(each.kind == "SUB" or each.matches("MARK", "′") for each in later)
        is_inner = is_inner or any(map(_is_enclosed, later[:1]))
        return (is_inner and node.base.text != "x") or name.endswith("′") or name + "′" in self._primed

    def indices_in(self, script: Phrase) -> list[Phrase]:
        """The indices in a script on something other than a name."""
        labels, indices = self._sorted("", script) if script.kind == "SUB" else ([], [])
        return [] if labels else indices

    def letters_on(self, node: Phrase) -> list[str]:
        """The index letters in a node's scripts."""
        return [letter for script in node.scripts for letter in self.letters_in(script)]

    def letters_in(self, node: Phrase) -> list[str]:
        """The index letters that occur, in the order written."""
        if self.is_index(node):
            return [letter_of(node)]
        return list(dict.fromkeys(letter for part in node.parts for letter in self.letters_in(part)))
