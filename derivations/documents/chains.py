"""Equations and chains of them: the role of each link, and what it must follow from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from derivations.documents.judging import Ground, Tried, carried, is_carried, mended, tried, wrong
from derivations.documents.knowledge import Knowledge
from derivations.documents.rows import (
    for_some_rows,
    is_short,
    may_be_of_some_rows,
    signs_in,
    with_classes_merged,
    wrong_in_case,
)
from derivations.documents.rulings import Ruling, attempt
from derivations.documents.statements import Equations
from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.latex.formulas import read_formula, wording_of
from derivations.language.latex.lexicon import ANY_POINT
from derivations.language.latex.ranges import comparison
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import Refusal
from derivations.language.printing import pretty, pretty_statement
from derivations.language.sugar import implies
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, shapes
from derivations.proof.algebra.signs import all_of

_WORDS = "words may say when it is meant to"
_KKT = "the KKT conditions"


@dataclass
class Thread:
    """A chain so far, which ends in `last`. After a wrong link, `anchor` is the last term that was right.

    `slope` is the derivative that its terms are, until it is set to 0, and `name` what they are called.
    """

    last: Phrase
    is_of_lagrangian: bool = False
    slope: Phrase | None = None
    anchor: Phrase | None = None
    slip: int = 0
    length: int = 0
    name: str = ""


@dataclass
class Premises:
    """What stands before an arrow: `cases` that are only supposed, `truths`, and the `variables` of derivatives."""

    cases: list[Tree] = field(default_factory=list)
    truths: list[Tree] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    is_used: bool = False
    is_unread: bool = False


@dataclass(frozen=True)
class Placed:
    """A statement in its excerpt and line, with the conditions `before` it in its sentence, and others `beside` it.

    It `is_qualified` by a word such as "if", and `follows_numbers` if data are given in numbers before it.
    """

    equations: Equations
    excerpt: int
    line: int
    is_display: bool
    before: Sequence[Equations] = ()
    beside: Sequence[Equations] = ()
    is_qualified: bool = False
    follows_numbers: bool = False


def derivative_in(node: Phrase) -> Phrase | None:
    return next((part for part in node.walk() if part.base.matches("FUNCTION", "derivative") and part.scripts), None)


def _in_one_entry(node: Phrase) -> Phrase:
    """In ∂L/∂ξ = C - αᵢ - μᵢ, the derivative is in ξᵢ."""
    slope = derivative_in(node)
    below = [script for part in node.walk() if part.base.kind == "NAME" for script in part.scripts[:1]]
    if not slope or not below or slope.scripts[0].parts[0].scripts:
        return node
    name = slope.scripts[0].parts[0]

    def indexed(part: Phrase) -> Phrase:
        if part is name:
            return replace(name, kind="factor", parts=(name, below[-1]))
        return replace(part, parts=tuple(map(indexed, part.parts)))

    return indexed(node)


def _is_set_of_points(tree: Tree) -> bool:
    has_number = isinstance(tree, t.Compare) and not (shapes(tree.left) and shapes(tree.right))
    return has_number and ANY_POINT in shapes(tree)


def _is_update(tree: Tree) -> bool:
    """Whether it may be an assignment, as w = w + yᵢxᵢ is."""
    is_sum = isinstance(tree, t.Compare) and tree.op == "==" and isinstance(tree.right, t.Add)
    return is_sum and tree.left in tree.right.args and len(shapes(tree.left)) == 1


class Chains:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self.thread: Thread | None = None
        self.premises = Premises()
        self._considered: set[Tree] = set()  # the cases that running text has named

    def start(self, head: Phrase) -> Thread:
        self.thread = None  # in case the head is refused
        slope, name = head if derivative_in(head) else None, self._knowledge.setup.name
        self.thread = Thread(head, name in self._knowledge.mentions(head) and not slope, slope)
        return self.thread

    def link(self, placed: Placed, sign: str, right: Phrase, is_alone: bool) -> Ruling | None:
        """The next link of the chain. One that `is_alone` is a condition. None if it is passed over."""
        thread = self.thread
        assert thread is not None
        left, thread.last, thread.length = thread.last, right, thread.length + 1
        if derivative_in(right) and not thread.slope:
            thread.slope = right
        if thread.slope and sign == "==" and any(side.matches("NUMBER", "0") for side in (left, right)):
            return self._set_to_zero(placed, thread, left, right)
        node = comparison(left, sign, right)
        if thread.anchor and sign == "==":
            return self._after_slip(placed, thread, node, right)
        if thread.slope and sign == "==":
            ruling: Ruling | None = self._derivative(placed, thread.slope, node)
        elif thread.is_of_lagrangian or not is_alone:
            ruling = self._step(placed, node, thread.is_of_lagrangian)
        else:
            return self.condition(placed, node)
        if ruling and ruling.is_mistaken:
            thread.anchor, thread.slip = left, placed.line
            self._note_term(placed, thread)
        return ruling

    def _tree(self, placed: Placed, node: Phrase, as_believed: bool = False) -> Tree:
        try:
            built = self._knowledge.read(node, placed.equations.ranges, as_believed)
        except Refusal as refusal:
            try:
                built = self._knowledge.read(_in_one_entry(node), placed.equations.ranges, as_believed)
            except Refusal:
                raise refusal from None
        if mismatch := self._knowledge.other_map(built.maps):
            raise DerivationError(mismatch)
        cases = self.premises.cases if self.premises.is_used else []
        return implies(all_of(cases), all_of(built.trees)) if cases else all_of(built.trees)

    def _variable(self, slope: Phrase) -> str:
        found = derivative_in(slope)
        assert found is not None
        names = wording_of([found], self._knowledge.lexicon).names
        return self._knowledge.lexicon.meant(names.reference(found.scripts[0].parts[0]).name)

    def _set_to_zero(self, placed: Placed, thread: Thread, left: Phrase, right: Phrase) -> Ruling:
        assert thread.slope is not None
        setup, zero = self._knowledge.setup, right if right.matches("NUMBER", "0") else left
        slope, variable, is_mistaken = thread.slope, self._variable(thread.slope), thread.anchor is not None
        thread.slope, thread.anchor = None if zero is right else slope, None
        tree = self._tree(placed, comparison(slope, "==", zero))
        if not shapes(tree):
            return Ruling("proved" if attempt(tree, ()) else "undecided", f"the derivative is {pretty(tree.left)}")
        setup.has_begun = True
        if reason := self._need_not_vanish(variable, tree):
            setup.doubt = f"line {placed.line} is not settled"
            self.premises.is_unread = True
            return Ruling("undecided", f"{pretty(tree.left)} need not be 0 at an optimum, since {reason}")
        setup.zeroed[variable] = tree
        self.premises.variables.append(variable)
        if is_mistaken:
            setup.beliefs[variable] = self._tree(placed, comparison(left, "==", right), as_believed=True)
        return Ruling("stated", f"from here on, {pretty(tree)}")

    def _need_not_vanish(self, variable: str, tree: Tree) -> str:
        knowledge = self._knowledge
        constraints = knowledge.optimum.constraints if knowledge.optimum else ()
        if any(each.name == variable and not each.is_equality for each in constraints):
            reason = "this is the multiplier of an inequality"
        elif any(not each.is_written and variable in shapes(each.term) for each in constraints):
            reason = "a constraint on this variable has no multiplier here"
        else:
            return ""
        is_sure = knowledge.setup.first_slip or attempt(tree, [*knowledge.facts(tree), *(knowledge.kkt() or ())])
        return "" if is_sure else reason

    def _derivative(self, placed: Placed, slope: Phrase, node: Phrase) -> Ruling:
        knowledge, tree = self._knowledge, self._tree(placed, node)
        variable, has_begun = self._variable(slope), knowledge.setup.has_begun
        knowledge.setup.has_begun |= knowledge.setup.name in knowledge.mentions(slope)
        if variable in knowledge.multiplier_names and (rewritten := knowledge.rewritten) is not knowledge.lexicon:
            own = all_of(read_formula(node, rewritten, placed.equations.ranges).trees)
            tree = own if attempt(own, [*knowledge.facts(), *knowledge.stationary()]) else tree
        others = Ground(knowledge.stationary(but=variable) if has_begun else (), "the other derivatives")
        outcome = tried(knowledge, tree, Ground((), "the rules of derivatives"), others if has_begun else None)
        if outcome.ruling:
            is_right = outcome.ruling.verdict == "proved" or attempt(tree, [*knowledge.facts(), *others.hypotheses])
            return Ruling("proved", "it is the derivative") if is_right else outcome.ruling
        believed = self._tree(placed, node, as_believed=True)
        if believed != tree and attempt(believed, knowledge.facts()):
            return carried(knowledge)
        right = self._tree(placed, comparison(slope, "==", slope))
        should_be = pretty(right.left) if isinstance(right, t.Compare) else ""
        return wrong(knowledge, tree, outcome, "it is not the derivative", should_be, needs_problem=False)

    def _grounds(self, is_of_lagrangian: bool) -> tuple[Ground, Ground | None]:
        knowledge, kkt = self._knowledge, self._knowledge.kkt()
        widest = None if kkt is None else Ground(kkt, _KKT)
        if self.premises.is_used and self.premises.variables:
            return Ground([*knowledge.so_far(), *self.premises.truths], "what stands before it"), widest
        if is_of_lagrangian:
            return Ground(knowledge.stationary(), "the derivatives being 0"), widest
        feasible = [each for stage in knowledge.setup.primals[-1:] for each in stage.problem.constraints.values()]
        return widest or Ground([*feasible, *knowledge.so_far()], "the constraints"), None

    def _doubt(self) -> str:
        if self.premises.is_used and self.premises.is_unread:
            return "what stands before it is not read"
        return "the problem has no KKT conditions that are known" if self._knowledge.kkt() is None else ""

    def _step(self, placed: Placed, node: Phrase, is_of_lagrangian: bool) -> Ruling:
        knowledge, tree = self._knowledge, self._tree(placed, node)
        grounds = self._grounds(is_of_lagrangian)
        if is_of_lagrangian and self._is_mere_expansion(node):
            grounds = Ground(knowledge.so_far(), "the signs of the multipliers"), None
        outcome = tried(knowledge, tree, *grounds)
        if ruling := outcome.ruling or self._excused(placed, node, tree):
            return ruling
        right = mended(tree, outcome)
        should_be = "" if right is None else pretty_statement(right)
        if isinstance(right, t.Compare) and right.left == tree.left:
            should_be = pretty(right.right)
        return wrong(
            knowledge,
            tree,
            outcome,
            "the two sides differ",
            should_be or None,
            self._doubt() or self._of_example(placed, tree),
        )

    def _is_mere_expansion(self, node: Phrase) -> bool:
        """Before any derivative is set to 0, a term that still has all variables has not made use of one."""
        setup = self._knowledge.setup
        variables = setup.multipliers.problem.variables if setup.multipliers else ()
        return bool(variables) and not setup.has_begun and self._knowledge.mentions(node.parts[-1]) >= {*variables}

    def _of_example(self, placed: Placed, tree: Tree) -> str:
        """b = -2 is about some data, and no claim about all."""
        is_number = isinstance(tree, t.Compare) and any(
            not shapes(side) and side != 0 for side in (tree.left, tree.right)
        )
        is_general = free_indices(tree) or shapes(tree).keys() & self._knowledge.multiplier_names or not shapes(tree)
        is_derived = self.premises.is_used and self.premises.variables
        is_likely = is_number and ((placed.follows_numbers and shapes(tree)) or not (is_general or is_derived))
        return "its number may be that of an example" if is_likely else ""

    def _excused(self, placed: Placed, node: Phrase, tree: Tree) -> Ruling | None:
        """What is refuted may still follow from a slip, or be meant for some rows."""
        knowledge = self._knowledge
        if knowledge.setup.first_slip and is_carried(knowledge, self._tree(placed, node, as_believed=True)):
            return carried(knowledge)
        is_of_all = any(each.letters for each in placed.equations.ranges) and "S" not in shapes(tree)
        if is_of_all or (self.premises.is_used and (self.premises.variables or self.premises.cases)):
            return None
        if knowledge.kkt() is None or knowledge.doubt(tree) or not may_be_of_some_rows(tree, knowledge):
            return None
        said = list(self._said([*placed.before, *placed.beside]))
        return for_some_rows(knowledge, tree, said) or wrong_in_case(knowledge, tree, said)

    def _said(self, beside: Sequence[Equations]) -> Iterator[Tree]:
        for each in beside:
            with suppress(Refusal, DerivationError):
                trees = self._knowledge.read(each.node).trees
                yield from (tree for tree in trees if may_be_of_some_rows(tree, self._knowledge))

    def _after_slip(self, placed: Placed, thread: Thread, node: Phrase, right: Phrase) -> Ruling:
        """A term may be right again, go on from the wrong one, or have a slip of its own."""
        assert thread.anchor is not None
        again = comparison(thread.anchor, "==", right)
        ruling = (
            self._derivative(placed, thread.slope, again)
            if thread.slope
            else self._step(placed, again, thread.is_of_lagrangian)
        )
        if ruling.verdict == "proved":
            thread.anchor = None
            return Ruling("proved", f"it equals what stands before the slip in line {thread.slip}, and not that line")
        self._note_term(placed, thread)
        tree, ground = (
            self._tree(placed, node),
            () if thread.slope else self._grounds(thread.is_of_lagrangian)[0].hypotheses,
        )
        if ruling.verdict != "carried" and attempt(tree, [*self._knowledge.facts(tree), *ground]):
            return Ruling("carried", f"it goes on from the slip in line {thread.slip}")
        return ruling

    def _note_term(self, placed: Placed, thread: Thread) -> None:
        if thread.is_of_lagrangian:
            self._knowledge.setup.mistaken_terms += self._knowledge.read(thread.last, as_believed=True).trees

    def condition(self, placed: Placed, node: Phrase) -> Ruling | None:
        """A comparison that stands alone, or after an arrow."""
        knowledge, premises, tree = self._knowledge, self.premises, self._tree(placed, node)
        if not premises.is_used and (ruling := self._supposed(placed, tree)):
            return ruling
        outcome = tried(knowledge, tree, *self._grounds(is_of_lagrangian=False))
        ruling = outcome.ruling or self._excused(placed, node, tree) or self._refuted(placed, tree, outcome)
        knowledge.setup.has_begun |= signs_in(tree) == {"=="} and bool(shapes(tree).keys() & knowledge.multiplier_names)
        if ruling.verdict == "proved":
            ruling = self._both_ways(placed, node, ruling) if placed.equations.arrow == "<=>" else ruling
            premises.truths.append(tree)
            with_classes_merged(knowledge, tree, placed.line)
        elif ruling.is_mistaken:
            self._believe(placed, self._tree(placed, node, as_believed=True))
        elif not premises.is_used and may_be_of_some_rows(tree, knowledge):
            premises.cases.append(tree)
        else:
            premises.is_unread = True
        return ruling if ruling.verdict != "undecided" else self._unsure(placed, tree, ruling)

    def _supposed(self, placed: Placed, tree: Tree) -> Ruling | None:
        """A case that is considered: before an arrow, or in running text."""
        knowledge, equations = self._knowledge, placed.equations
        is_plain = is_short(tree, knowledge)
        is_strict = bool(signs_in(tree) & {"<", ">", "!="})
        is_case = (is_strict and bool(is_plain or free_indices(tree))) or (is_plain and signs_in(tree) == {"=="})
        is_sign = is_plain and isinstance(tree, t.Compare) and 0 in tree.args and tree in knowledge.so_far()
        if is_sign and not placed.is_display:
            return Ruling("stated", "the sign of a multiplier")
        if equations.leads and (is_case or may_be_of_some_rows(tree, knowledge)):
            self.premises.cases.append(tree)
            return Ruling("stated", "the case that the arrow starts from")
        is_in_text = not placed.is_display or (equations.words and not equations.is_first)
        if is_case and is_in_text and not self._is_conclusion(placed, tree):
            if is_strict and is_plain and attempt(t.Not(tree), [*knowledge.facts(tree), *(knowledge.kkt() or ())], 1.0):
                return Ruling("undecided", "no optimum has this case, so it is wrong if it is meant as a conclusion")
            self.premises.cases.append(tree)
            self._considered.add(tree)
            if is_plain and not free_indices(tree):
                knowledge.note_aside(tree)
            return Ruling("stated", "a case that the text considers")
        return None

    def _is_conclusion(self, placed: Placed, tree: Tree) -> bool:
        """As in "if αᵢ < C then ξᵢ = 0", but not in "αᵢ = 0 or αᵢ > 0"."""
        own = shapes(tree).keys() & self._knowledge.lexicon.unknowns
        before = (each for each in self._said(placed.before) if each in self._considered)
        cases = [shapes(each).keys() & self._knowledge.lexicon.unknowns for each in before]
        return bool(cases and free_indices(tree)) and own not in cases

    def _refuted(self, placed: Placed, tree: Tree, outcome: Tried) -> Ruling:
        knowledge, is_derived = self._knowledge, self.premises.is_used
        is_loose = not is_derived and self._may_need_words(placed, tree)
        doubt = _WORDS if is_loose else self._of_example(placed, tree)
        doubt = "it may be an assignment" if _is_update(tree) else doubt
        zeroed = [knowledge.setup.zeroed[name] for name in self.premises.variables[-1:] if is_derived]
        right = None if doubt else mended(tree, outcome)
        if placed.is_qualified and right is None and not (is_derived or self._subject(tree)):
            doubt = doubt or _WORDS
        # With no problem, only an equation that one sign or factor would mend is surely a slip.
        is_sure = bool(zeroed) and right is not None and signs_in(tree) == {"=="} and not self.premises.is_unread
        right = next((each for each in (right, *zeroed, self._solved(tree)) if each is not None), None)
        why = "it does not follow from what stands before it" if is_derived else f"it does not follow from {_KKT}"
        should_be = None if right is None else pretty_statement(right)
        doubt = "" if is_sure and not knowledge.setup.primals else self._doubt() or doubt
        return wrong(knowledge, tree, outcome, why, should_be, doubt, needs_problem=not is_sure)

    def _may_need_words(self, placed: Placed, tree: Tree) -> bool:
        """Whether it has a form that is seldom meant to hold at each optimum, or is a plain one among prose."""
        knowledge, names = self._knowledge, shapes(tree).keys()
        has_multiplier = bool(names & knowledge.multiplier_names)
        is_plain = is_short(tree, knowledge) or not has_multiplier
        if not knowledge.setup.multipliers or not names & knowledge.lexicon.unknowns or _is_set_of_points(tree):
            return True
        if len(names) == 1 and not has_multiplier and t.ZERO in tree.args and not free_indices(tree):
            return True  # as the b = 0 that prose sets up
        if signs_in(tree) & {"<", ">", "!="} or (placed.equations.words and not has_multiplier):
            return True
        return is_plain and (ANY_POINT in names or not placed.is_display)

    def _solved(self, tree: Tree) -> Tree | None:
        multipliers = self._knowledge.setup.multipliers
        return multipliers.stationarity.get(self._subject(tree)) if multipliers else None

    @staticmethod
    def _subject(tree: Tree) -> str:
        return tree.left.name if isinstance(tree, t.Compare) and isinstance(tree.left, t.Vector) else ""

    def _believe(self, placed: Placed, tree: Tree) -> None:
        setup, variables = self._knowledge.setup, self.premises.variables if self.premises.is_used else []
        key = next(iter(variables[-1:]), self._subject(tree) or self._like_derivative(tree))
        setup.beliefs[key or placed.equations.start] = tree

    def _like_derivative(self, tree: Tree) -> str:
        """The variable whose derivative has just the unknowns of this equation."""
        knowledge, multipliers = self._knowledge, self._knowledge.setup.multipliers
        own = shapes(tree).keys() & knowledge.lexicon.unknowns
        equations = multipliers.stationarity.items() if multipliers and signs_in(tree) == {"=="} else ()
        return next((name for name, each in equations if shapes(each).keys() & knowledge.lexicon.unknowns == own), "")

    def _both_ways(self, placed: Placed, node: Phrase, ruling: Ruling) -> Ruling:
        knowledge, premises = self._knowledge, self.premises
        own = all_of(knowledge.read(node, placed.equations.ranges).trees)
        goals: list[tuple[Tree, list[Tree]]] = []
        if premises.cases:
            goals = [(implies(own, all_of(premises.cases)), knowledge.kkt() or [])]
        elif premises.truths:
            goals = [(premises.truths[-1], [*knowledge.so_far(but="".join(premises.variables[-1:])), own])]
        elif premises.variables:  # in a system of derivatives, any may be the one that it restates
            goals = [(each, [*knowledge.so_far(but=name), own]) for name, each in knowledge.setup.zeroed.items()]
        if not goals:
            return ruling
        if any(attempt(back, [*knowledge.facts(own), *ground]) for back, ground in goals):
            return replace(ruling, why=f"{ruling.why}, and the other way round")
        return Ruling("undecided", f"{ruling.why}, but the other direction of ⇔ was not proved")

    def _unsure(self, placed: Placed, tree: Tree, ruling: Ruling) -> Ruling | None:
        """An equation in a point x that is no row describes a set, as running text before the problem does."""
        knowledge = self._knowledge
        if _is_set_of_points(tree):
            return Ruling("stated", "it describes a set of points") if placed.is_display else None
        return ruling if placed.is_display or knowledge.setup.primals else None
