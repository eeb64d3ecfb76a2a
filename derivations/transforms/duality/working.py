"""The working of a dual, as a lecturer would write it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from textwrap import indent

from derivations.language import terms as t
from derivations.language.naming import among
from derivations.language.printing import pretty
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.text import Displayed, latex_lines, latex_text, prose
from derivations.proof.algebra.signs import guarded
from derivations.proof.proposition import Proposition, check_all
from derivations.proof.step import Step
from derivations.proof.verdict import Verdict, combined
from derivations.transforms.duality.claims import Duality
from derivations.transforms.duality.settling import Settled
from derivations.transforms.duality.showing import LATEX, TEXT, Look, headed


class Line(Displayed):
    """One line of the working of a dual.

    Attributes:
        why: What is done, in words.
    """

    def __init__(
        self,
        why: str,
        show: Problem | Callable[[Look], list[str]],
        claims: Callable[[], Mapping[str, Proposition]],
        company: Iterable[Tree],
    ) -> None:
        self.why, self._show, self._claims, self._company = why, show, claims, tuple(company)

    def check(self) -> Verdict:
        """Proves what the line says."""
        return check_all(self._claims())

    def _formulas(self, look: Look) -> list[str]:
        with among(*self._company):
            return [look.problem(self._show)] if isinstance(self._show, Problem) else self._show(look)

    def text(self) -> str:
        """Its formulas, without the reason."""
        return "\n".join(self._formulas(TEXT))

    def rows(self) -> dict[str, list[str]]:
        """Its formulas, as lines of LaTeX under their labels."""
        with among(*self._company):
            return self._show.rows() if isinstance(self._show, Problem) else {"": self._formulas(LATEX)}

    def __str__(self) -> str:
        return headed({"\n".join(prose(self.why, 110)): [self.text()]})

    def latex(self) -> str:
        """The LaTeX source, without delimiters."""
        return latex_lines([*map(latex_text, prose(self.why, 90)), *(rf"\quad {x}" for x in self._formulas(LATEX))])


class Working(Displayed, list[Line | Step]):
    """A list of lines that displays as one derivation."""

    def check(self) -> Verdict:
        """Proves every line."""
        return combined({f"line {number}": line.check() for number, line in enumerate(self, 1)})

    def __str__(self) -> str:
        return "\n\n".join(f"{number}. " + indent(str(line), "   ").lstrip() for number, line in enumerate(self, 1))

    def latex(self) -> str:
        """The LaTeX source, without delimiters."""
        return latex_lines(rf"{number}. \quad {line.latex()}" for number, line in enumerate(self, 1))


def lines(first: Duality, duality: Duality, settled: list[Settled]) -> Iterator[Line]:
    """The Lagrangian, each derivative set to zero, the substitution, the multipliers that drop out, and the dual.

    `first` has all multipliers, and `duality` values for those that are `settled`.
    """
    lagrangian, elimination, dual = first.lagrangian, duality.elimination, duality.dual
    line = partial(Line, company=(company := [lagrangian.term, *lagrangian.problem.formulas]))

    def named(term: Tree) -> str:
        with among(*company):
            return pretty(term)

    def derivative(name: str, solved: Tree | None, look: Look) -> list[str]:
        slope = lagrangian.gradient(name, lagrangian.sign)
        slope = look.term(slope if solved is None else t.Compare(slope, "==", t.ZERO))
        stated = f"{look.derivative.format(look.term(lagrangian.entries[name]))} = {slope}"
        return [stated] if solved is None else [stated, look.so.format(look.statement(solved))]

    def stating(first: Tree, *consequences: Tree) -> Callable[[Look], list[str]]:
        return lambda look: [look.statement(first), *(look.so.format(look.statement(each)) for each in consequences)]

    verb, bound = ("Add to", "at most") if lagrangian.sign > 0 else ("Subtract from", "at least")
    signs = lagrangian.conditions["dual feasibility"]
    yield line(
        f"The Lagrangian. {verb} the objective each constraint times its multiplier. "
        + "For a norm or an exponential, add a tangent, whose slope is a multiplier too. " * bool(lagrangian.pairings)
        + f"At a feasible point, it is {bound} the objective.",
        lambda look: [f"{look.lagrangian} = {look.term(lagrangian.term)}", *map(look.statement, signs)],
        first.lagrangian_bounds,
    )
    later = [*(elimination.solutions if settled else elimination.borrowed)]
    alone = {name: solution for name, solution in elimination.solutions.items() if name not in later}
    for name, entry in lagrangian.entries.items():
        solved = alone.get(name, lagrangian.stationarity(name)) if lagrangian.gradients[name] else None
        why = f"Set the derivative in {named(entry)} to zero."
        yield line(why, partial(derivative, name, solved), partial(first.derivative, name, solved))
    for count, (each, source) in enumerate(settled):
        why = (
            f"Solve the equation of {named(lagrangian.entries[source])} for"
            if source
            else "The bound is best at this value of"
        )
        known = [before.multiplier.equation for before in settled[:count]]
        yield line(f"{why} {named(each.own)}.", stating(each.equation), partial(first.settling, each, source, known))
    for name in later:
        why = f"Solve these for {named(lagrangian.entries[name])}."
        yield line(why, stating(elimination.solutions[name]), partial(duality.solution, name))
    yield line(
        "Substitute these into the Lagrangian.",
        lambda look: [f"{look.lagrangian} = {look.term(dual.objective)}"],
        duality.substitution,
    )
    for each in (each for each in lagrangian.linear if each.name in elimination.inequalities):
        value = guarded(each.guards, t.Compare(each.term, "==", elimination.dropped[each.name]))
        inequality = elimination.inequalities[each.name]
        why = f"{named(each.term)} is not in that, so it drops out. All that is left of it is that it is not negative."
        yield line(why, stating(value, inequality), partial(duality.dropping, value, each.sign, inequality))
    why = "The dual asks for the best of these bounds. At a KKT point it has the primal's value."
    yield line(why, dual, duality.claims)
