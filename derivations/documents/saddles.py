"""The problem and its dual as the Lagrangian's min of a max, and max of a min."""

from __future__ import annotations

from collections.abc import Collection

from derivations.documents.defining import Naming, lagrangian_ruling, primal_of
from derivations.documents.knowledge import Knowledge
from derivations.documents.lagrangians import Multipliers
from derivations.documents.rulings import Ruling, attempt
from derivations.documents.statements import Saddle
from derivations.language import terms as t
from derivations.language.latex.formulas import wording_of
from derivations.language.latex.lexicon import Definition
from derivations.language.latex.ranges import sides
from derivations.language.latex.syntax import Phrase
from derivations.language.printing import pretty


def saddle_ruling(knowledge: Knowledge, saddle: Saddle, signed: Collection[str], line: int) -> Ruling:
    """Its term is the Lagrangian, which need not have a name yet. The text has given a sign to the `signed` names."""
    names, setup = wording_of([*saddle.over.values(), saddle.term], knowledge.lexicon).names, knowledge.setup
    over = {sense: names.mentions(below) - names.letters for sense, below in saddle.over.items()}
    ruling = Ruling("stated", "the saddle point of the Lagrangian")
    listed = {name for each in over.values() for name in each}
    found = Naming(
        "L", Definition((), None, saddle.term, True), knowledge.mentions(saddle.term) - names.letters, listed
    )
    if not setup.name and (primal := primal_of(knowledge, found)):
        ruling = lagrangian_ruling(knowledge, found, primal, [{}], line)
    if not setup.multipliers or not setup.name or ruling.verdict not in ("stated", "proved"):
        why = "a max of a min is checked only where it is of the Lagrangian"
        return ruling if ruling.verdict != "stated" else Ruling("undecided", why)
    doubt = _doubt(knowledge, setup.multipliers, saddle, over, signed)
    return Ruling("undecided", doubt) if doubt else ruling


def _doubt(
    knowledge: Knowledge, multipliers: Multipliers, saddle: Saddle, over: dict[str, set[str]], signed: Collection[str]
) -> str:
    own, other = ("min", "max")[:: multipliers.sign * (1 if multipliers.problem.sense == "minimize" else -1)]
    wanted = {own: {*multipliers.problem.variables}, other: knowledge.multiplier_names}
    (term,) = knowledge.read(saddle.term).trees
    is_lagrangian = attempt(t.Compare(term, "==", multipliers.lagrangian(multipliers.written)), knowledge.facts())
    fits = all(set() < over.get(sense, set()) & knowledge.lexicon.unknowns <= names for sense, names in wanted.items())
    if not is_lagrangian or not fits:
        return f"this is not the Lagrangian's {own} over the variables and {other} over the multipliers"
    parts = [part for below in saddle.over.values() for part in below.parts]
    bounds = [part for part in parts if {"<=", ">=", "⪰", "⪯", "in"} & {*sides(part)[1]}]
    feasible = [*multipliers.signs, *multipliers.problem.constraints.values()]
    if not all(attempt(tree, feasible) for bound in bounds for tree in knowledge.read(bound).trees):
        return "its bounds are not those of the multipliers or of the problem"
    if name := _unsigned(knowledge, multipliers, saddle.over[other], signed):
        return f"it needs the sign of {name}, which neither stands under its {other} nor in the text before it"
    # A max of a min is never above the min of the max.
    is_weak = saddle.sign == {"max": ">=", "min": "<="}[next(iter(saddle.over))]
    if saddle.sign and not is_weak and not (saddle.sign == "==" and multipliers.is_linear):
        return "only ≤ from the max of the min is known here; = is known where the constraints are linear"
    return ""


def _unsigned(knowledge: Knowledge, multipliers: Multipliers, below: Phrase, signed: Collection[str]) -> str:
    """An inequality's multiplier that runs over all values here. In α, β ≥ 0 both have a sign."""
    bounded = [place for place, part in enumerate(below.parts) if _has_sign(part)]
    said = {
        *signed,
        *(name for part in below.parts[: max(bounded, default=-1) + 1] for name in knowledge.mentions(part)),
    }
    unsaid = knowledge.mentions(below) - said
    free = (each for each in multipliers.written if not each.is_equality and each.name in unsaid)
    return next((pretty(each.multiplier) for each in free), "")


def _has_sign(part: Phrase) -> bool:
    is_half_space = "in" in sides(part)[1] and any(each.matches("MARK", "+", "_+", "-", "_-") for each in part.walk())
    return is_half_space or any({"<=", ">=", "⪰", "⪯"} & {*sides(each)[1]} for each in part.walk())
