"""Which indices and axes run over the same thing, and what that size is called in the notation."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from derivations.language.latex.ranges import Count
from derivations.language.latex.tokens import Located, Refusal
from derivations.language.trees import primed

_ROWS = "samples?|examples|obs|observations|points|rows|instances|train|data|total"
_NAMED_COUNT = re.compile(f"[nNmM]_(?:(?P<n>{_ROWS})|(?P<p>features?|dims?))")


@dataclass(eq=False)
class Axis:
    """Axes that must agree share a `root`. It holds the `letter` that counts them, their `indices` and `uses`."""

    place: Located
    size: str = ""
    letter: str = ""
    indices: set[str] = field(default_factory=set)
    uses: set[str] = field(default_factory=set)
    parent: Axis | None = None

    @property
    def root(self) -> Axis:
        axis = self
        while axis.parent:
            axis = axis.parent
        return axis


class Sizes:
    """`known` has the size that earlier formulas have given a letter."""

    def __init__(self, place: Located, known: Mapping[str, str]) -> None:
        self._known = known
        self.rows, self.features = Axis(place, "n"), Axis(place, "p")
        self.counted: dict[str, Axis] = {}
        self._axes: list[Axis] = []
        self._firsts: dict[str, str] = {}

    def new(self, place: Located, use: str = "", index: str = "") -> Axis:
        self._axes.append(Axis(place, indices={index} - {""}, uses={use} - {""}))
        return self._axes[-1]

    def of_letter(self, letter: str, place: Located) -> Axis:
        if letter not in self.counted:
            self.counted[letter] = self.new(place)
            self.counted[letter].letter = letter
            if (size := self.usual_size(letter)) in ("n", "p"):
                self.unite(self.of_argument(size, place), self.counted[letter], place)
        return self.counted[letter]

    def usual_size(self, letter: str) -> str:
        said = _NAMED_COUNT.fullmatch(letter)
        return self._known.get(letter) or (said and said.lastgroup) or ""

    def count(self, axis: Axis, count: Count) -> None:
        if self._firsts.setdefault(count.letter, count.first) != count.first:
            raise Refusal(f"one range up to {count.letter} starts at 0 and another at 1; start all alike", count.place)
        self.unite(axis, self.of_letter(count.letter, count.place), count.place)

    def of_argument(self, size: str, place: Located) -> Axis:
        """The caller's arguments are in the notation, where n and p have fixed meanings."""
        return {"n": self.rows, "p": self.features}.get(size) or self.of_letter(size, place)

    def unite(self, first: Axis, second: Axis, place: Located) -> None:
        kept, merged = sorted((first.root, second.root), key=lambda axis: not axis.size)
        if kept is merged:
            return
        if merged.size:
            advice = "each x_i is a row of X, and w and theta are as long as a row"
            raise Refusal(f"this takes the rows for the coordinates, or the other way round; {advice}", place)
        if kept.letter and merged.letter:
            advice = "use one letter; for a part of the rows give a condition, as in i: y_i = 1"
            raise Refusal(f"both {kept.letter} and {merged.letter} count the same thing here; {advice}", place)
        merged.parent, kept.letter = kept, kept.letter or merged.letter
        kept.indices |= merged.indices
        kept.uses |= merged.uses

    def suggest(self, axis: Axis, counts: Iterable[Count]) -> None:
        """For an axis of which nothing else tells: what its index runs over elsewhere."""
        letters = {count.letter: count for count in counts}
        if len(letters) == 1 and not axis.root.letter and not axis.root.size:
            self.count(axis, *letters.values())

    def settle(self, taken: Collection[str], has_data: bool) -> None:
        """Names each size. `taken` are the names of values, and `has_data` says whether x or y occurs."""
        for letter, fixed in (("n", self.rows), ("p", self.features), ("p′", self.features)):
            if (axis := self.counted.get(letter)) and not axis.root.size and not fixed.letter:
                self.unite(fixed, axis, axis.place)
        used = {"n", "p", "i", *taken}
        for axis in sorted((axis for axis in self._axes if not axis.parent), key=lambda axis: not axis.letter):
            is_first = not has_data and not self.rows.letter and not self.rows.uses
            if "lookup" in axis.uses or (axis.letter and not (is_first and axis.indices & {"i", "n"})):
                wanted = axis.letter or "K"
                axis.size = primed(wanted, used) if wanted in used else wanted
                used.add(axis.size)
            else:
                self.unite(self._taken_for(axis, is_first), axis, axis.place)

    def _taken_for(self, axis: Axis, is_first: bool) -> Axis:
        """The rows or the coordinates, for an axis that has no size of its own."""
        if not axis.indices and not axis.uses:
            return self.features
        is_apart = axis.indices and self.rows.indices and not axis.indices & self.rows.indices  # as in uᵢ and vⱼ
        if not is_apart and (is_first or set() < axis.indices <= {"i", "j"}):
            return self.rows
        if index := min(axis.indices, default=""):
            raise Refusal(rf"nothing says what {index} runs over; add {index} = 1, \dots, K, say", axis.place)
        raise Refusal(r"nothing says how large this is; add, say, A \in \mathbb{R}^{m \times n}", axis.place)
