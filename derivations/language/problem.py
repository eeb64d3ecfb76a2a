"""An optimisation problem in symbolic n and p."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from types import MappingProxyType
from typing import Any

from sympy import Symbol

from derivations.errors import NotationError
from derivations.language.printing import latex, latex_statement, pretty, pretty_statement
from derivations.language.scope import Formula, Formulas, Names, Scope, listed, name_list
from derivations.language.terms import Item, Kind, Sum, Tree
from derivations.language.text import Displayed, printable
from derivations.language.trees import free_indices, names, reference, subtrees


class Problem(Displayed):
    """Minimise or maximise one formula over named variables; every other name is data or a parameter.

    Args:
        minimize: The objective, where it is to be made small.
        maximize: The objective, where it is to be made large. Give one of the two.
        over: The variables, as in `"theta, theta0, zeta"`.
        subject_to: The constraints, by name or in a list, where their keys are 0, 1...
        given: What is assumed of the data and the parameters.
        vectors: Names that are vectors, besides `theta`, `w` and `x[i]`.
    """

    def __init__(
        self,
        *,
        minimize: Formula | None = None,
        maximize: Formula | None = None,
        over: Names,
        subject_to: Mapping[Any, Formula] | Formulas = None,
        given: Formulas = None,
        vectors: Names = None,
    ) -> None:
        if (minimize is None) == (maximize is None):
            raise NotationError("a Problem needs exactly one of minimize= and maximize=")
        objective = minimize if maximize is None else maximize
        stated = dict(subject_to) if isinstance(subject_to, Mapping) else dict(enumerate(listed(subject_to)))
        given = listed(given)
        scope = Scope(vectors, [objective, *stated.values(), *given])
        self._sense = "minimize" if maximize is None else "maximize"
        self._objective = scope.term(objective, "the objective")
        self._constraints = {key: scope.condition(formula, "a constraint") for key, formula in stated.items()}
        self._given = scope.given(given)
        self._variables = name_list(over, "over")
        self._kinds = names(*self.formulas)
        self._refuse_slips(scope)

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
        return MappingProxyType(self._kinds)

    @property
    def parameters(self) -> dict[str, Kind]:
        return {name: kind for name, kind in self.kinds.items() if name not in self.variables}

    def _refuse_slips(self, scope: Scope) -> None:
        if not self.variables:
            raise NotationError('over= names no variable; write, for example, over="theta, theta0"')
        if free := free_indices(self.objective):
            family = next(
                node.family.name
                for node in subtrees(self.objective)
                if isinstance(node, Item) and node.index.name == free[0]
            )
            raise scope.error_at(family, True, f"the objective has a free index {free[0]}; put the term in sum(...)")
        used = names(self.objective, *self.constraints.values())
        for name in self.variables:
            if name in ("x", "y", "n"):
                raise NotationError(f"{name} is data and cannot be a variable; take another name")
            if name not in used:
                near = get_close_matches(name, sorted(used.keys() - self.variables), n=1)
                fix = f"did you mean {near[0]}?" if near else "use it, or take it out of over="
                raise NotationError(f"the variable {name} is in no formula; {fix}")
            if any(isinstance(node, Sum) and node.body == Symbol(name) for node in subtrees(self.objective)):
                raise scope.error_at(name, False, f"sum({name}) adds one scalar n times; write {name}[i], or n*{name}")
        refuse_variables(self.given, self.variables)

    def _identity(self) -> tuple[object, ...]:
        return self.sense, self.objective, self.variables, tuple(self.constraints.items()), self.given

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Problem) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _variable_symbols(self) -> list[Symbol]:
        terms = (reference(name, self.kinds[name]) for name in self.variables)
        return [term.family if isinstance(term, Item) else term for term in terms]

    def __str__(self) -> str:
        lines = [f"{self.sense:<11}{pretty(self.objective)}"]
        lines.append(f"{'over':<11}{', '.join(map(pretty, self._variable_symbols()))}")
        for position, (key, constraint) in enumerate(self.constraints.items()):
            label = f"   ({printable(key)})" if isinstance(key, str) else ""
            lines.append(f"{'' if position else 'subject to':<11}{pretty_statement(constraint)}{label}")
        if self.given:
            lines.append(f"{'given':<11}{', '.join(map(pretty_statement, self.given))}")
        return "\n".join(lines)

    def latex(self) -> str:
        """The LaTeX source, without delimiters."""
        over = r",\, ".join(map(latex, self._variable_symbols()))
        rows = [rf"\{self.sense[:3]}_{{{over}}} \quad & {latex(self.objective)}"]
        for heading, conditions in (("s.t.", self.constraints.values()), ("given", self.given)):
            for position, condition in enumerate(conditions):
                rows.append(("" if position else rf"\text{{{heading}}} \quad") + f" & {latex_statement(condition)}")
        return r"\begin{aligned} " + r" \\ ".join(rows) + r" \end{aligned}"


def refuse_variables(given: Iterable[Tree], variables: Iterable[str]) -> None:
    """An assumption about a variable would quietly shrink the feasible set."""
    for condition in given:
        if clash := names(condition).keys() & set(variables):
            raise NotationError(
                f"`given` speaks of data and parameters only, but this mentions the variable {min(clash)}; "
                f"make it a constraint:\n    {condition}"
            )
