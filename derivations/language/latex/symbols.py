"""The names and indices of one problem: their axes, and at last their symbols in the notation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import permutations

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.latex.declaring import Declared
from derivations.language.latex.meaning import IndexUse, Meaning
from derivations.language.latex.names import stem
from derivations.language.latex.ranges import Count
from derivations.language.latex.ranks import Ranks
from derivations.language.latex.sizes import Axis, Sizes
from derivations.language.latex.tensors import At, NotWhole, Setting, Shaped, by_entry
from derivations.language.latex.tokens import Located, Refusal
from derivations.language.latex.vocabulary import ROW_COUNTS
from derivations.language.notation.grammar import PLAIN_VECTORS, is_name
from derivations.language.terms import Tree
from derivations.language.trees import fresh_index, spellings

_USUAL_COUNTS = ("N", "m", "l", "ell")


class Symbols:
    def __init__(self, declared: Declared, ranks: Ranks, variables: Collection[str], place: Located) -> None:
        self.ranks, self.sizes, self.variables = ranks, Sizes(place, declared.lexicon.counts), variables
        self.lexicon = declared.lexicon
        self.stated = {*declared.names, *variables}
        self._declared = declared
        self._axes: dict[str, tuple[Axis, ...]] = {}
        self._places: dict[str, Located] = {}
        self._values: dict[str, Axis] = {}  # what each lookup's values run over
        self._indices: dict[IndexUse, Axis] = {}
        self._unsure: list[tuple[Axis, str, Sequence[Count]]] = []
        self._whole: set[str] = set()  # names that stand as a vector somewhere
        self._first_indices: dict[str, set[IndexUse]] = defaultdict(set)
        self._spellings: dict[tuple[str, str], Tree] = {}

    def _axes_of(self, name: str, place: Located) -> tuple[Axis, ...]:
        if name in self._axes:
            return self._axes[name]
        rank, sizes = self.ranks.of[name], self.sizes
        axes = self._axes[name] = tuple(
            sizes.new(place, "matrix" * (rank > 1 and name[0].isupper())) for _ in range(rank)
        )
        self._places[name] = place
        if name in ("x", "y"):
            sizes.unite(axes[0], sizes.rows, place)
        for axis, size in zip(
            axes, self.lexicon.shapes[name].axes if name in self.lexicon.shapes else (), strict=False
        ):
            sizes.unite(axis, sizes.of_argument(size, place), place)
        if length := self._declared.arguments.vectors.get(name):
            sizes.unite(axes[-1], sizes.of_argument(length, place), place)
        for letters, where in self._declared.spaces.get(name, ()):
            for axis, letter in zip(axes[::-1], letters[::-1], strict=False):
                if letter:
                    sizes.unite(axis, sizes.of_letter(letter, where), where)
        for axis, letter in zip(axes, self._declared.indices.get(name, ()), strict=False):
            self._count(axis, letter, [])
        return axes

    def _count(self, axis: Axis, letter: str, own: Sequence[Count]) -> None:
        """Gives an axis the range of its index: the index's `own`, or else the one that the letter has in general."""
        general = [count for count in self._declared.counts.get(letter, ()) if count.certain]
        is_settled = len({count.letter for count in general}) == 1
        for count in [count for count in own if count.certain] or (general if is_settled else ()):
            self.sizes.count(axis, count)
        self._unsure.append((axis, letter, own))

    def axis(self, index: IndexUse) -> Axis:
        if index not in self._indices:
            axis = self._indices[index] = self.sizes.new(index.place, index=index.letter)
            self._count(axis, index.letter, index.counts)
            if size := self._declared.arguments.indices.get(index.letter):
                self.sizes.unite(axis, self.sizes.of_argument(size, index.place), index.place)
        return self._indices[index]

    def index(self, term: Meaning) -> tuple[Axis, Callable[[Setting], Tree]]:
        """What an index or a lookup runs over, and its tree."""
        if index := term.index:
            return self.axis(index), lambda setting: setting.indices[index]
        if term.kind != "name" or (lookup := self.tensor(term)).axes or not term.parts:
            raise Refusal("an index is a letter such as i, or a lookup such as y_i", term.place)
        if term.text not in self._values:
            axis = self._values[term.text] = self.sizes.new(term.place, "lookup")
            if count := self._declared.lookups.get(term.text):
                self.sizes.count(axis, count)
            known = self.lexicon.shapes[term.text].symbol if term.text in self.lexicon.shapes else None
            if size := known.size if isinstance(known, t.Lookup) else self._declared.arguments.lookups.get(term.text):
                self.sizes.unite(axis, self.sizes.of_argument(size, term.place), term.place)
        return self._values[term.text], lambda setting: lookup.entry(setting, ())

    def indexed(self, tensor: Shaped, indices: Sequence[Meaning], place: Located) -> Shaped:
        if len(indices) > len(tensor.axes):
            raise Refusal("this has more indices than axes", place)
        found = [self.index(index) for index in indices]
        for axis, (over, _) in zip(tensor.axes, found, strict=False):
            self.sizes.unite(axis, over, place)

        def entry(setting: Setting, at: At) -> Tree:
            return tensor.entry(setting, (*(tree(setting) for _, tree in found), *at))

        return Shaped(tensor.axes[len(indices) :], entry)

    def tensor(self, term: Meaning) -> Shaped:
        name, axes = term.text, self._axes_of(term.text, term.place)
        if len(axes) > len(term.parts) + 2 or (name == "x" and not term.parts and term.joints != ("X",)):
            raise Refusal(f"an index is missing; write {name}_i, say", term.place)
        if len(axes) == len(term.parts) + 1:
            self._whole.add(name)
        self._first_indices[name].update(part.index for part in term.parts[:1] if part.index)
        for axis in axes if term.joints == ("x",) else ():  # a kernel's arguments are rows
            self.sizes.unite(axis, self.sizes.rows, term.place)

        def entry(_: Setting, at: At) -> Tree:
            symbol = self.symbol(name)
            is_vector = isinstance(symbol, t.Vector)
            indices = by_entry(at[:-1] if is_vector else at)
            tree = t.Item(symbol, *indices) if indices else symbol
            if is_vector and at[-1] is not None:
                return t.Coordinate(tree, at[-1])
            if None in at and not is_vector:
                raise NotWhole
            return tree

        return self.indexed(Shaped(axes, entry), term.parts, term.place)

    def settle(self) -> None:
        """Once all formulas have been seen: names the sizes, and refuses a letter that could be a count or not."""
        for name in self._declared.spaces.keys() & {"x", "y", *PLAIN_VECTORS} - self._axes.keys():
            self.ranks.of.setdefault(name, 1)
            self._axes_of(name, self._declared.spaces[name][0][1])
        numbers = {name for name, axes in self._axes.items() if not axes}
        self._settle_ranges()
        for letter in (*self._declared.whole_numbers, *filter(self.sizes.usual_size, numbers - self.stated)):
            self.sizes.of_letter(letter, self._places.get(letter, self.sizes.rows.place))
        taken = self._axes.keys() - (numbers & self.sizes.counted.keys())
        self.sizes.settle(taken, has_data=bool(self._axes.keys() & {"x", "y"} or self.lexicon.shapes))
        for name, axes in self._axes.items():
            if message := self._misuse(name, axes):
                raise Refusal(message, self._places[name])
        self._refuse_shared_count()

    def _settle_ranges(self) -> None:
        applied = set(self.sizes.counted)
        for axis, letter, _ in self._unsure:  # a range that nothing took is that of every index with its letter
            for count in self._declared.counts.get(letter, ()):
                if count.certain and count.letter not in applied:
                    self.sizes.count(axis, count)
        for axis, letter, own in self._unsure:
            alike = [count for index in self._indices if index.letter == letter for count in index.counts]
            self.sizes.suggest(axis, own or [*alike, *self._declared.counts.get(letter, ())])
        tagged = {count.letter: count for _, _, own in self._unsure for count in own if count.place.scripts}
        tagged = {letter: count for letter, count in tagged.items() if not self.sizes.usual_size(letter)}
        for letter, count in tagged.items():  # n₊ is read beside n₋ only, for a sample of its own
            if not letter.endswith("′") and (len(tagged) == 1 or letter == self.sizes.rows.letter):
                raise Refusal("this may count only some rows; give a condition, as in i: y_i = 1", count.place)

    def _refuse_shared_count(self) -> None:
        """That xᵢ⁺ and xᵢ⁻ both take an i does not make them equally many, unless they stand in one term."""
        samples = {
            name: self._first_indices[name]
            for name, axes in self._axes.items()
            if axes[1:] and axes[-1].root is self.sizes.features and name not in (*self.variables, *self.lexicon.shapes)
        }
        ranged = {*self._declared.arguments.indices, *(self._declared.counts if self._declared.is_complete else ())}
        for (other, others), (name, own) in permutations(samples.items(), 2):
            has_range = any(index.counts or index.letter in ranged for index in own)
            is_shared = self._axes[name][0].root is self._axes[other][0].root
            if own and others and is_shared and not (has_range or own & others):
                advice = r"give each a range, as in i = 1, \dots, m or \sum_{j=1}^q"
                raise Refusal(f"{name} may have another number of rows than {other}; {advice}", self._places[name])

    def _misuse(self, name: str, axes: tuple[Axis, ...]) -> str:
        rows, counts = self.sizes.rows, name in self.sizes.counted
        if name in PLAIN_VECTORS and axes[1:] and all(axis.root is rows for axis in axes[:-1]):
            return f"{name} is one vector, and takes no index over the rows"
        if counts and not axes and name in self.variables:
            return f"{name} ends a range, so it cannot be a variable"
        if name == "n" and (axes or (rows.letter and not counts)):
            return "n is kept for a count; take another letter here, or let n end the range"
        if not (axes or counts or name in self.stated) and (question := self._question(name)):
            return question
        if self._may_be_entry(name, axes):
            whole = name.rstrip("0123456789")
            return f"this could be one entry of {whole}, which a formula cannot single out; if not, rename it"
        if name in ("i", "j") and name not in self.stated:
            return f"{name} stands as a number; if it is an index, write it as in x_{name} or Q_{{ij}}"
        return "" if is_name(name) else f"{name} cannot be a name"

    def _question(self, name: str) -> str:
        """About a number of which nothing is said, and whose letter has a usual meaning."""
        if name in _USUAL_COUNTS and not self.sizes.rows.letter:
            return rf"does {name} count the rows? Then write \sum_{{i=1}}^{{{name}}}; if not, add: where {name} > 0"
        if stem(name) in ROW_COUNTS and stem(name) != name.rstrip("′"):
            advice = r"Then write n, or a sum such as \sum_{i: y_i = 1} 1; if not, say after where that it is > 0"
            return f"does {name} count rows? {advice}"
        if name == "e":
            return r"is e a number? Then add: where e \in \mathbb{R}; for the vector of ones write \mathbf{1}"
        return ""

    def _may_be_entry(self, name: str, axes: tuple[Axis, ...]) -> bool:
        """As w1 may be of w."""
        whole, known = name.rstrip("0123456789"), self.lexicon.shapes
        axes_of_whole = known[whole].axes if whole in known else self._axes.get(whole, ())
        return name not in (whole + "0", *self._declared.listed, *known) and len(axes_of_whole) > len(axes)

    def symbol(self, name: str) -> Symbol:
        axes = self._axes[name]
        if name in self.lexicon.shapes:
            return self.lexicon.shapes[name].symbol
        if name in self._values:
            return t.Lookup(name, self._values[name].root.size)
        if not axes:
            return t.count_of(self.sizes.counted[name].root.size) if name in self.sizes.counted else Symbol(name)
        length = axes[-1].root.size
        is_listed = self._declared.is_complete and any(letters for letters, _ in self._declared.spaces.get(name, ()))
        if name in self._declared.arguments.vectors or (length != "n" and (is_listed or name in self._whole)):
            return t.Vector(name, length)
        return t.Targets(name) if name == "y" and self._declared.has_targets else Symbol(name)

    def _spelled(self, index: IndexUse) -> Tree:
        """An index keeps its letter, unless the notation needs that for something else."""
        letter, size = key = index.letter, self.axis(index).root.size
        if key not in self._spellings:
            taken = {*self._reserved(), *spellings(*self._spellings.values()), *("i" * (size != "n"))}
            others = {
                other.letter for other in self._indices if other.letter != "i" or self.axis(other).root.size == "n"
            }
            is_free = letter not in taken and is_name(letter)
            self._spellings[key] = t.index(letter, size) if is_free else fresh_index(size, taken | others)
        return self._spellings[key]

    @property
    def renamed(self) -> dict[str, str]:
        """The text's letter for each index that has got another, and for i if it has none."""
        kept = {letter for (letter, _), tree in self._spellings.items() if letter == tree.name}
        rows = [letter for letter, size in self._spellings if size == "n"]
        usual = {"i": rows[0]} if rows and not any(index.letter == "i" for index in self._indices) else {}
        return usual | {tree.name: letter for (letter, _), tree in self._spellings.items() if letter not in kept}

    def _reserved(self) -> set[str]:
        return {
            "n",
            "x",
            "y",
            *PLAIN_VECTORS,
            *self.lexicon.shapes,
            *self._axes,
            *(axis.root.size for axis in self._indices.values()),
        }

    def setting(self, formula: Meaning) -> Setting:
        """Where a whole formula is built: its free indices have their letters."""
        setting = Setting(taken=frozenset(self._reserved()))
        for index in formula.free:
            setting = setting.with_index(index, self._spelled(index))
        return setting

    def within(self, binder: Meaning, setting: Setting, at: At) -> Setting:
        """Where the body of a sum or the like is built. Its index gets a new name where it would hide another."""
        used = spellings(*(setting.indices[index] for index in binder.free), *(each for each in at if each is not None))
        for index in binder.binds:
            tree = self._spelled(index)
            if tree.name in used:
                tree = replace(setting, taken=setting.taken | used).fresh(self.axis(index))[1]
            setting, used = setting.with_index(index, tree), used | {tree.name}
        return setting
