"""What a document has set up so far: its names, its problem, its Lagrangian and its hypotheses.

Lines are judged by what is right, with each wrong line mended. What the writer believes is kept beside that, to tell a
slip that is only carried along.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from derivations.documents.gradients import derivative
from derivations.documents.lagrangians import Multipliers, unwritten
from derivations.documents.rulings import Ruling
from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.latex.formulas import Built, read_formula, wording_of
from derivations.language.latex.lexicon import ANY_POINT, Definition, Lexicon, Sentence
from derivations.language.latex.ranges import Ranges
from derivations.language.latex.syntax import Phrase
from derivations.language.naming import Hand
from derivations.language.notation.parsing import Parser
from derivations.language.printing import pretty
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import Shape, shapes
from derivations.proof.core.normal import requirements

_ALWAYS = {ANY_POINT: Shape(t.Vector(ANY_POINT))}


class Stage(NamedTuple):
    """A problem of the document, with its line and its feature `maps`."""

    problem: Problem
    line: int
    maps: frozenset[str]
    ruling: Ruling


@dataclass
class Setup:
    """All that goes when a new problem starts.

    Attributes:
        primals: The problem, and the later ones that are equivalent to it.
        earlier: The problem before it, if this one may be meant to restate that.
        place: The first excerpt after the problem.
        name: What the Lagrangian is called, once it is written. `head` is that as it stands, with any brackets.
        rewritten: The last term that the Lagrangian was said to equal.
        has_begun: Whether any derivative has been taken, or any equation has been drawn from one.
        minima: Where each term starts that stands under a min over the variables. `least_names` are names for such.
        domains: The conditions under which each dual function is said to be finite.
        zeroed: The derivatives that have been set to 0, by the name of their variable.
        beliefs: What wrong lines say, each in place of the derivative in a variable, or else under its line.
        mistaken_terms: What wrong links of a chain take the Lagrangian to be.
        asides: What running text says of one variable, such as b = 0. It may or may not be meant to hold from there on.
        granted: What it says of one that does hold.
        doubt: Why no later line can be called wrong.
    """

    primals: list[Stage] = field(default_factory=list)
    duals: list[Stage] = field(default_factory=list)
    multipliers: Multipliers | None = None
    earlier: Stage | None = None
    place: int = 0
    name: str = ""
    head: Phrase | None = None
    rewritten: Phrase | None = None
    has_begun: bool = False
    minima: set[int] = field(default_factory=set)
    least_names: set[str] = field(default_factory=set)
    domains: dict[str, Sequence[Phrase]] = field(default_factory=dict)
    believed_lagrangian: Tree | None = None
    zeroed: dict[str, Tree] = field(default_factory=dict)
    beliefs: dict[str | int, Tree] = field(default_factory=dict)
    mistaken_terms: list[Tree] = field(default_factory=list)
    first_slip: int = 0
    asides: list[Tree] = field(default_factory=list)
    granted: list[Tree] = field(default_factory=list)
    doubt: str = ""


class Knowledge:
    def __init__(self, has_targets: bool) -> None:
        self.lexicon = Lexicon(_ALWAYS, has_targets=has_targets, derivative=derivative)
        self.has_targets = has_targets
        self.setup = Setup()
        self.assumed: list[Tree] = []  # of data and parameters
        self.hand: Hand | None = None
        self._sets: dict[str, Sentence] = {}

    @property
    def blank(self) -> Lexicon:
        """The definitions and sets, without what the last problem has made of the names."""
        kept = {name: each for name, each in self.lexicon.definitions.items() if each.tree is None}
        counts, letters, sets = self.lexicon.counts, self.lexicon.letters, self.lexicon.sets
        return Lexicon(_ALWAYS, counts, letters, frozenset(), kept, sets, self.has_targets, derivative)

    @property
    def handwriting(self) -> Hand:
        hand, maps = self.hand or Hand(subscripts=True), [stage.maps - {"kernel"} for stage in self.setup.primals]
        return hand._replace(letters={**hand.letters, ANY_POINT: "x"}, row_map="".join(maps[-1]) if maps else "")

    def start_anew(self, doubt: str = "") -> None:
        self.lexicon, self.setup = self.blank, Setup(doubt=doubt)

    def forget_sizes(self) -> None:
        self.lexicon, self.hand, self._sets = replace(self.lexicon, counts={}, sets=()), None, {}

    def learn(self, built: Built, trees: Sequence[Tree], unknowns: Sequence[str]) -> None:
        old, own = self.lexicon, shapes(*trees)
        new, first = built.hand, self.hand or built.hand
        self.hand = first._replace(letters={**new.letters, **first.letters}, lowered={**new.lowered, **first.lowered})
        self.lexicon = replace(
            old,
            shapes={**old.shapes, **own},
            counts={**old.counts, **{letter: size for letter, size in built.counts.items() if size in ("n", "p")}},
            letters=old.letters | built.letters,
            unknowns=old.unknowns | {*unknowns},
            definitions={name: each for name, each in old.definitions.items() if name not in own},
            has_targets=isinstance(own["y"].symbol, t.Targets) if "y" in own else old.has_targets,
        )

    def define(self, name: str, definition: Definition) -> None:
        others = {other: each for other, each in self.lexicon.definitions.items() if other != name}
        self.lexicon = replace(self.lexicon, definitions={**others, name: definition})

    def declare(self, name: str, membership: Sentence) -> None:
        self._sets[name] = membership
        self.lexicon = replace(self.lexicon, sets=tuple(self._sets.values()))

    def read(self, node: Phrase, ranges: Sequence[Ranges] = (), as_believed: bool = False) -> Built:
        lexicon, name = self.lexicon, self.setup.name
        if as_believed and self.setup.believed_lagrangian is not None and name in lexicon.definitions:
            written = replace(lexicon.definitions[name], tree=self.setup.believed_lagrangian)
            lexicon = replace(lexicon, definitions={**lexicon.definitions, name: written})
        return read_formula(node, lexicon, ranges)

    @property
    def rewritten(self) -> Lexicon:
        """With L as the last term of its chain, if the variables are gone from that, as in max L(α) and ∂L/∂α."""
        setup, lexicon = self.setup, self.lexicon
        if not (setup.rewritten and setup.multipliers):
            return lexicon
        if self.mentions(setup.rewritten) & {*setup.multipliers.problem.variables}:
            return lexicon
        own = Definition((), None, setup.rewritten, is_of_unknowns=True)
        return replace(lexicon, definitions={**lexicon.definitions, setup.name: own})

    def mentions(self, node: Phrase) -> set[str]:
        """Its names, with those in the definitions that it uses."""
        return set(map(self.lexicon.meant, wording_of([node], self.lexicon).mentions(node)))

    @property
    def lagrangian(self) -> Tree:
        return self.lexicon.definitions[self.setup.name].tree

    @property
    def multiplier_names(self) -> set[str]:
        return {each.name for each in self.setup.multipliers.written} if self.setup.multipliers else set()

    @property
    def hidden_names(self) -> set[str]:
        return {each.name for each in self.optimum.constraints if not each.is_written} if self.optimum else set()

    @property
    def optimum(self) -> Multipliers | None:
        """The multipliers of the problem, whether or not the writer has named any."""
        if self.setup.multipliers is None and self.setup.primals:
            with suppress(DerivationError):
                return unwritten(self.setup.primals[-1].problem, self.lexicon.shapes)
        return self.setup.multipliers

    def facts(self, *trees: Tree) -> list[Tree]:
        """What is assumed of the data and parameters that the problem or these trees have, or that they presuppose."""
        problems = [stage.problem for stage in (*self.setup.primals, *self.setup.duals)]
        own, found = {**self.lexicon.shapes, **shapes(*trees)}, [each for one in problems for each in one.given]
        needs = (need.condition for one in problems for tree in one.formulas for need in requirements(tree))
        for condition in (*self.assumed, *needs):
            names = shapes(condition)
            fits = all(own.get(name, shape) == shape for name, shape in names.items())
            if fits and names.keys() & own.keys() and not names.keys() & self.lexicon.unknowns:
                found.append(condition)
        return list(dict.fromkeys(found))

    def usual(self) -> Iterator[Tree]:
        """What writers take for granted. No line is wrong for lack of it."""
        problem = self.setup.primals[-1].problem if self.setup.primals else None
        is_curved = self.optimum is not None and not self.optimum.is_linear
        for name, shape in self.lexicon.shapes.items():
            if shape.symbol == t.LABELS:
                yield Parser("both_classes").parse()
            elif name == "y" or shape.length or isinstance(shape.symbol, t.Lookup):
                continue
            elif name in self.lexicon.unknowns:
                is_radius = is_curved and problem and name in problem.variables and name in ("R", "r")
                yield from [t.Compare(shape.symbol, ">", t.ZERO)] * bool(is_radius)
            elif len(shape.sizes) == 2 and shape.sizes[0] == shape.sizes[1]:
                yield t.Semidefinite(shape.symbol, shape.sizes[0])
            elif name == "t" and shape.sizes:  # some books' labels
                yield t.Compare(t.Mul(shape.reference(), shape.reference()), "==", t.ONE)
            else:
                yield t.Compare(shape.reference(), ">", t.ZERO)
        yield from self.setup.asides

    def note_aside(self, tree: Tree) -> None:
        """What goes without saying, as R > 0 of a radius, holds once it is said."""
        if tree in self.usual():
            self.setup.granted.append(tree)
        elif isinstance(tree, t.Compare) and tree.op == "==":
            self.setup.asides.append(tree)

    def so_far(self, but: str = "") -> list[Tree]:
        """The multipliers' signs, and the derivatives that have been set to 0, `but` that in one variable."""
        signs = self.setup.multipliers.signs if self.setup.multipliers else []
        return [*signs, *self.setup.granted, *(each for name, each in self.setup.zeroed.items() if name != but)]

    def stationary(self, but: str = "") -> list[Tree]:
        own = self.setup.multipliers.stationarity if self.setup.multipliers else {}
        return [*self.so_far(but), *(each for name, each in own.items() if name not in (*self.setup.zeroed, but))]

    def kkt(self) -> list[Tree] | None:
        """With the hypotheses so far. None if there is no problem, or it has no derivatives that are known."""
        with suppress(DerivationError):
            if optimum := self.optimum:
                rest = optimum.kkt[len(optimum.stationarity) :]
                return [*self.stationary(), *rest] if self.setup.multipliers else [*self.so_far(), *optimum.kkt]
        return None

    def believed(self) -> list[Tree] | None:
        """The hypotheses as the writer has them; None while no line is wrong."""
        setup = self.setup
        if not setup.first_slip:
            return None
        signs = setup.multipliers.signs if setup.multipliers else []
        own = setup.multipliers.stationarity if setup.multipliers else {}
        if setup.multipliers and setup.believed_lagrangian is not None:
            entries = {name: setup.multipliers.problem.reference(name) for name in own}
            own = {name: t.Compare(derivative(setup.believed_lagrangian, entries[name]), "==", t.ZERO) for name in own}
        kept = (each for name, each in (setup.zeroed | own).items() if name not in setup.beliefs)
        return [*signs, *kept, *setup.beliefs.values()]

    def doubt(self, *trees: Tree, needs_problem: bool = True) -> str:
        """Why a counterexample to these need not show a slip."""
        known = {*self.lexicon.shapes, "x", "y"}
        if not self.setup.primals and (needs_problem or not self.setup.name):
            return self.setup.doubt or "no problem is stated before it"
        if new := [pretty(shape.symbol) for name, shape in shapes(*trees).items() if name not in known]:
            return f"no formula before it says what {new[0]} is"
        own = {name for stage in self.setup.primals for name in stage.problem.variables} | self.multiplier_names
        others = {name for stage in self.setup.duals for name in stage.problem.variables} - own
        if apart := [pretty(shape.symbol) for name, shape in shapes(*trees).items() if name in others]:
            return f"it is not known how the dual's {apart[0]} relates to the multipliers"
        return self.setup.doubt

    def other_map(self, maps: frozenset[str]) -> str:
        """A mapped row is read as the row itself, so a formula must have the map that its problem has."""
        own = {each for stage in self.setup.primals[-1:] for each in stage.maps} - {"kernel"}
        differs = own and (theirs := maps - {"kernel"}) and own != theirs
        return "x stands under a feature map in only one of this and the problem" if differs else ""
