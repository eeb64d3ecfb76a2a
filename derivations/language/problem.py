"""An optimisation problem in symbolic n and p."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar

from sympy import Symbol

from derivations.errors import NotationError
from derivations.language import terms as t
from derivations.language.arguments import explaining_arguments
from derivations.language.breaking import broken
from derivations.language.grouping import ungrouped
from derivations.language.legend import latex_legend, legend
from derivations.language.naming import among, company
from derivations.language.notation.declarations import Names, Sizes, listed, name_list
from derivations.language.notation.scope import Formula, Formulas, Scope
from derivations.language.printing import Latex, pretty, pretty_statement
from derivations.language.slips import warn_of_slips
from derivations.language.statement import Statement
from derivations.language.terms import Item, Kind, Sum, Tree
from derivations.language.text import latex_table, latex_text, table
from derivations.language.trees import free_indices, names, references, shapes, subtrees, with_distinct_indices
from derivations.printable import printable


class _ProblemLatex(Latex):
    """The word "and" would read back as the start of another constraint."""

    joints: ClassVar = Latex.joints | {t.And: r" \;\land\; "}


class Problem(Statement):
    """Minimise or maximise one formula over named variables; every other name is data or a parameter.

    Args:
        minimize: The objective, where it is to be made small.
        maximize: The objective, where it is to be made large. Give one of the two.
        over: The variables, as in `"theta, theta0, zeta"`.
        subject_to: The constraints, by name or in a list, where their keys are 0, 1...
        given: What is assumed of the data and the parameters.
        vectors: Names that are vectors, besides `theta`, `w` and `x[i]`. A dict such as `{"u, v": "q"}` gives lengths.
        indices: The size that each index or lookup runs over, as in `{"k, c[i]": "K"}`. All others run over n.
        targets: `"y"` if `y[i]` is any real number, and not a label -1 or +1.
    """

    @explaining_arguments
    def __init__(
        self,
        *,
        minimize: Formula | None = None,
        maximize: Formula | None = None,
        over: Names,
        subject_to: Mapping[Any, Formula] | Formulas = None,
        given: Formulas = None,
        vectors: Names | Sizes = None,
        indices: Sizes = None,
        targets: Names = None,
    ) -> None:
        if (minimize is None) == (maximize is None):
            raise NotationError("a Problem needs exactly one of minimize= and maximize=")
        objective = minimize if maximize is None else maximize
        stated = dict(subject_to) if isinstance(subject_to, Mapping) else dict(enumerate(listed(subject_to)))
        given = listed(given)
        scope = Scope(vectors, [objective, *stated.values(), *given], indices, targets)
        self._sense = "minimize" if maximize is None else "maximize"
        self._objective = scope.term(objective, "the objective")
        self._constraints = {key: scope.condition(formula, "a constraint") for key, formula in stated.items()}
        self._given = scope.given(given)
        self._variables = name_list(over, "over")
        self._refuse_slips(scope)
        self._objective, *conditions = with_distinct_indices([*self.formulas])
        self._constraints = dict(zip(stated, conditions, strict=False))
        self._given = tuple(conditions[len(stated) :])
        warn_of_slips(scope.typed, self.variables)

    @classmethod
    def from_latex(
        cls,
        text: str,
        over: Names = None,
        given: Formulas = (),
        vectors: Names | Sizes = "",
        indices: Sizes = None,
        targets: Names = None,
        macros: str = "",
    ) -> Problem:
        """Reads a problem as slides and papers write it. What is unclear is a `NotationError`, and never guessed.

        Args:
            text: The LaTeX of one problem, with or without delimiters.
            over: All variables, where the text does not list them all.
            given: Assumptions in the notation or in LaTeX, beside any that the text makes.
            vectors: As for a Problem, where the text does not show it. So are `indices` and `targets`.
            macros: Text that holds `\\newcommand` and the like, such as a preamble.
        """
        from derivations.language.latex.reading import read  # lark is slow to import

        return cls(**read(text, over, given, vectors, indices, targets, macros).arguments)

    @property
    def sense(self) -> str:
        """`"minimize"` or `"maximize"`."""
        return self._sense

    @property
    def objective(self) -> Tree:
        """The objective, as a sympy expression whose `str` is in the notation."""
        return self._objective

    @property
    def variables(self) -> tuple[str, ...]:
        """The names in `over`, in that order."""
        return self._variables

    @property
    def constraints(self) -> Mapping[Any, Tree]:
        """The constraints by key."""
        return MappingProxyType(self._constraints)

    @property
    def given(self) -> tuple[Tree, ...]:
        """What is assumed of the data and the parameters."""
        return self._given

    @property
    def formulas(self) -> tuple[Tree, ...]:
        return (self.objective, *self.constraints.values(), *self.given)

    @property
    def kinds(self) -> Mapping[str, Kind]:
        return names(*self.formulas)

    @cached_property
    def _references(self) -> dict[str, Tree]:
        return references(*self.formulas)

    def reference(self, name: str) -> Tree:
        return self._references[name]

    @property
    def parameters(self) -> dict[str, Kind]:
        return {name: kind for name, kind in self.kinds.items() if name not in self.variables}

    def _refuse_slips(self, scope: Scope) -> None:
        if not self.variables:
            raise NotationError('over= names no variable; write, for example, over="theta, theta0"')
        if free := free_indices(self.objective):
            items = (node for node in subtrees(self.objective) if isinstance(node, Item))
            family = next((item.family.name for item in items if free[0] in free_indices(item)), "")
            fix = "sum(...)" if free == ("i",) else f"sum(..., {', '.join(free)})"
            raise scope.error_at(family, True, f"the objective has a free index {free[0]}; put the term in {fix}")
        used = shapes(self.objective, *self.constraints.values())
        for name in self.variables:
            if name in ("x", "y", "n") or isinstance(scope.declared.symbol(name), t.Lookup | t.Size):
                raise NotationError(f"{name} is data and cannot be a variable; take another name")
            if name not in used:
                near = get_close_matches(name, sorted(used.keys() - self.variables), n=1)
                fix = f"did you mean {near[0]}?" if near else "use it, or take it out of over="
                raise NotationError(f"the variable {name} is in no formula; {fix}")
            if any(isinstance(node, Sum) and node.body == Symbol(name) for node in subtrees(self.objective)):
                raise scope.error_at(name, False, f"sum({name}) adds one scalar n times; write {name}[i], or n*{name}")
        refuse_variables(self.given, self.variables)

    @cached_property
    def _identity(self) -> tuple[object, ...]:
        return self.sense, self.variables, tuple(self.constraints), tuple(map(ungrouped, self.formulas))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Problem) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def text(self, known: Sequence[Tree] = ()) -> str:
        def labelled(key: Any, constraint: Tree) -> str:
            return pretty_statement(constraint) + (f"   ({printable(key)})" if isinstance(key, str) else "")

        with among(*self.formulas):
            sections = {
                self.sense: [pretty(self.objective)],
                "over": [", ".join(pretty(self.shapes[name].symbol) for name in self.variables)],
                "subject to": [labelled(*entry) for entry in self.constraints.items()],
                "given": [";  ".join(map(pretty_statement, self.given))] if self.given else [],
                "where": legend(*self.formulas, known=known),
            }
        return "\n".join(table(sections, 11))

    def rows(self, known: Sequence[Tree] = (), subscripts: bool = False) -> dict[str, list[str]]:
        """Lines of LaTeX under their labels."""
        with among(*self.formulas):
            printer = _ProblemLatex(company(), subscripts)
            sections = {
                self.sense: [printer.at(self.objective)],
                "over": [r",\, ".join(printer.at(self.shapes[name].symbol) for name in self.variables)],
                "subject to": [*map(printer.statement, self.constraints.values())],
                "given": [*map(printer.statement, self.given)],
                "where": latex_legend(*self.formulas, known=known, subscripts=subscripts),
            }
        return {label: lines for label, lines in sections.items() if lines}

    def typeset(self, known: Sequence[Tree] = (), subscripts: bool = False) -> str:
        rows = self.rows(known, subscripts)
        keyed = map(operator.add, rows.get("subject to", ()), _latex_keys(self.constraints))
        sections = {
            rf"\{self.sense[:3]}_{{{rows['over'][0]}}}": broken(rows[self.sense][0]),
            r"\text{s.t.}": _lines(keyed),
            r"\text{given}": _lines(rows.get("given", ())),
            r"\text{where}": rows.get("where", ()),
        }
        return latex_table(sections)

    def __str__(self) -> str:
        return self.text()

    def latex(self, subscripts: bool = False) -> str:
        """The LaTeX source, without delimiters, which `from_latex` reads back.

        Args:
            subscripts: Write xᵢ in place of x⁽ⁱ⁾.
        """
        return self.typeset(subscripts=subscripts)


def _latex_keys(keys: Iterable[Any]) -> Iterator[str]:
    """What follows each constraint: its key, unless that only counts 0, 1..."""
    counted = 0
    for key in keys:
        shown = key if isinstance(key, int) else latex_text(key)
        yield "" if key == counted else rf" \quad (\mathtt{{{shown}}})"
        counted += key == counted


def _lines(conditions: Iterable[str]) -> list[str]:
    """Where a line starts with a sign, commas show where each condition ends."""
    each = [broken(condition) for condition in conditions]
    if any(lines[1:] or lines[0].startswith("-") for lines in each):
        for lines in each[:-1]:
            lines[-1] += ","
    return [line for lines in each for line in lines]


def refuse_variables(given: Iterable[Tree], variables: Iterable[str]) -> None:
    """An assumption about a variable would quietly shrink the feasible set."""
    for condition in given:
        if clash := shapes(condition).keys() & set(variables):
            raise NotationError(
                f"`given` speaks of data and parameters only, but this mentions the variable {min(clash)}; "
                f"make it a constraint:\n    {condition}"
            )
