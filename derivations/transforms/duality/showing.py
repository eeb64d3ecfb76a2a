"""The parts of a dual as plain lists and dicts that also display, at the prompt and in Jupyter."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from textwrap import indent
from typing import NamedTuple

from derivations.language import terms as t
from derivations.language.naming import among
from derivations.language.printing import latex, latex_statement, pretty, pretty_statement
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.text import Displayed, latex_lines, latex_text
from derivations.proof.algebra.signs import guarded
from derivations.proof.algebra.summands import mentions
from derivations.proof.proposition import check_all
from derivations.proof.verdict import Verdict
from derivations.transforms.duality.recovery import Recovery


class Look(NamedTuple):
    """How things are written: as text, or as LaTeX."""

    term: Callable[[Tree], str]
    statement: Callable[[Tree], str]
    problem: Callable[[Problem], str]
    words: Callable[[str], str]
    lagrangian: str
    derivative: str
    so: str


TEXT = Look(pretty, pretty_statement, str, str, "ℒ", "∂ℒ/∂{}", "so  {}")
_SIGNS = r"\mathcal{L}", r"\frac{{\partial \mathcal{{L}}}}{{\partial {}}}", r"\text{{so}} \quad {}"
LATEX = Look(latex, latex_statement, Problem.latex, latex_text, *_SIGNS)


def headed(sections: Mapping[str, Iterable[str]]) -> str:
    bodies = {heading: "\n".join(lines) for heading, lines in sections.items()}
    return "\n".join(f"{heading}\n{indent(body, '  ')}" for heading, body in bodies.items() if body)


class Sectioned(Displayed):
    """Displays as lines under headings."""

    def sections(self, look: Look) -> dict[str, list[str]]:
        raise NotImplementedError

    def rows(self) -> dict[str, list[str]]:
        """Lines of LaTeX under their labels."""
        return {heading: lines for heading, lines in self.sections(LATEX).items() if lines}

    def __str__(self) -> str:
        return headed(self.sections(TEXT))

    def latex(self) -> str:
        """The LaTeX source, without delimiters."""
        bodies = {heading: [rf"\quad {line}" for line in lines] for heading, lines in self.rows().items()}
        return latex_lines(line for heading, body in bodies.items() for line in (latex_text(heading), *body))


class Statements(Displayed, list[Tree]):
    """A list of conditions that displays one a line."""

    def __str__(self) -> str:
        with among(*self):
            return "\n".join(map(pretty_statement, self))

    def latex(self) -> str:
        """The LaTeX source, without delimiters."""
        with among(*self):
            return latex_lines(map(latex_statement, self))


class Conditions(Sectioned, dict[str, Statements]):
    """A dict of lists of conditions that displays under its keys."""

    def sections(self, look: Look) -> dict[str, list[str]]:
        with among(*(condition for group in self.values() for condition in group)):
            return {name: [*map(look.statement, group)] for name, group in self.items()}


def _equation(variable: Tree, value: Tree) -> Tree:
    if isinstance(value, t.VectorOf):
        variable, value = t.Coordinate(variable, value.index), value.body
    return t.Compare(variable, "==", value)


class Recovered(dict[str, Tree]):
    """A dict of terms by variable, which Jupyter displays as equations."""

    def __init__(
        self, values: Mapping[str, Tree], variables: Mapping[str, Tree], solutions: Mapping[str, Tree]
    ) -> None:
        super().__init__(values)
        # A solution may hold only under a guard: the other entries occur nowhere.
        self._variables, self._solutions = variables, {(name, values[name]): each for name, each in solutions.items()}

    @property
    def equations(self) -> Statements:
        stated = self._solutions
        return Statements(
            stated.get((name, value), _equation(self._variables[name], value)) for name, value in self.items()
        )

    def latex(self) -> str:
        """The LaTeX source, without delimiters."""
        return self.equations.latex()

    def _repr_latex_(self) -> str | None:
        return f"$\\displaystyle {self.latex()}$" if self else None


class Back(Sectioned, dict[str, Tree]):
    """A dict of terms by variable, which displays as equations and says what the multipliers in them belong to."""

    def __init__(self, recovery: Recovery, variables: Mapping[str, Tree], more: Mapping[str, Tree]) -> None:
        super().__init__({**recovery.values, **more})
        self._recovery, self.references = recovery, variables

    def check(self) -> Verdict:
        """Proves that at a KKT point of the dual, these are feasible for the primal and have the dual's value.

        With cones, it proves that they are the variables of a KKT point, given the dual's multipliers.
        """
        return check_all(self._recovery.claims({name: self[name] for name in self._recovery.values}))

    def sections(self, look: Look) -> dict[str, list[str]]:
        equations = [_equation(self.references[name], value) for name, value in self.items()]
        whole, every = self._recovery.term, self._recovery.multipliers
        is_needed = any(mentions(equation, [each.name for each in every]) for equation in equations)
        used = (each for each in every if is_needed and any(mentions(e, [each.name]) for e in (*equations, whole)))
        prices = {each.term: guarded(each.guards, each.side.comparison) for each in used}
        with among(*equations, whole):
            owners = [look.term(price) + look.words(" of ") + look.statement(row) for price, row in prices.items()]
            return {
                "way back": [*map(look.statement, equations)],
                "with the dual's multipliers": owners,
                "in its Lagrangian": [look.term(whole)] if owners else [],
            }
