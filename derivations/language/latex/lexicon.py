"""What a text says apart from its formulas' values, and what earlier formulas of a document have settled."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from derivations.language.latex.names import Names, stem
from derivations.language.latex.ranges import Ranges
from derivations.language.latex.syntax import Phrase
from derivations.language.terms import LABELS, Tree
from derivations.language.trees import Shape, shapes

ANY_POINT = "x_any"
"""The name of the x in f(x), which is no row of the data."""


@dataclass
class Sentence:
    """A condition, in the `section` "constraints", "where" or "given"."""

    node: Phrase
    section: str
    row: int = -1
    ranges: list[Ranges] = field(default_factory=list)
    key: str | int | None = None


@dataclass(frozen=True)
class Definition:
    """`name[indices](parameters) = body`; where there are no brackets, `parameters` is None.

    One that `is_of_unknowns`, as a Lagrangian is, stands with or without a list of them. A `tree` replaces the body.
    """

    indices: tuple[Phrase, ...]
    parameters: tuple[Phrase, ...] | None
    body: Phrase
    is_of_unknowns: bool = False
    tree: Tree | None = None


@dataclass(frozen=True)
class Lexicon:
    """`counts` has the size that each letter such as m stands for, and `sets` the memberships such as w ∈ ℝᵈ.

    Only a document has a `derivative`, which takes a term and an entry of a name.
    """

    shapes: Mapping[str, Shape] = field(default_factory=dict)
    counts: Mapping[str, str] = field(default_factory=dict)
    letters: frozenset[str] = frozenset()
    unknowns: frozenset[str] = frozenset()
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    sets: tuple[Sentence, ...] = ()
    has_targets: bool = False
    derivative: Callable[[Tree, Tree], Tree] | None = None

    @property
    def is_document(self) -> bool:
        return self.derivative is not None

    @property
    def phrases(self) -> Iterator[Phrase]:
        return (definition.body for definition in self.definitions.values() if definition.tree is None)

    def meant(self, name: str) -> str:
        """A hat or a star on an unknown marks its optimal value, unless that is a name of its own.

        L and ℒ are the Lagrangian, whatever font and tag it was given.
        """
        plain, _, mark = name.rpartition("_")
        if name in self.shapes or name in self.definitions:
            return name
        if name in ("L", "L_cal"):
            trees = (other for other, each in self.definitions.items() if each.tree is not None and stem(other) == "L")
            return next(trees, name)
        return plain if mark in ("hat", "star", "opt") and plain in self.unknowns else name


@dataclass
class Wording:
    """Formulas as syntax. The `loose` ranges are all that stand beside them."""

    names: Names
    lexicon: Lexicon
    variables: list[str] = field(default_factory=list)
    clauses: list[Sentence] = field(default_factory=list)
    definitions: dict[str, Definition] = field(default_factory=dict)
    loose: list[Ranges] = field(default_factory=list)

    @property
    def multiplies_labels(self) -> bool:
        """Whether yᵢ is a factor somewhere, and so no index."""
        products = (node for formula in self.names.formulas for node in formula.walk() if node.kind == "product")
        is_factor = any(part.base.matches("NAME", "y") for product in products for part in product.parts)
        return is_factor or ("y" in self.lexicon.shapes and self.lexicon.shapes["y"].symbol == LABELS)

    def mentions(self, formula: Phrase) -> set[str]:
        """The names in a formula, and in the earlier definitions that it uses."""
        found = self.names.mentions(formula)
        for name, definition in reversed(list(self.lexicon.definitions.items())):
            if name in found and name not in self.variables:
                found |= self.names.mentions(definition.body) if definition.tree is None else {*shapes(definition.tree)}
        return found
