"""A problem in a document: the first, one that is equivalent to the last, or its dual."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from derivations.documents.duals import dual_point_ruling, dual_ruling, unposed_dual_ruling
from derivations.documents.knowledge import Knowledge, Stage
from derivations.documents.restating import may_restate
from derivations.documents.rulings import Ruling
from derivations.documents.statements import Posing
from derivations.errors import DerivationError, NotationWarning
from derivations.language.latex.formulas import wording_of
from derivations.language.latex.lexicon import Definition, Lexicon
from derivations.language.latex.names import factors, stem
from derivations.language.latex.reading import Reading, problem_of
from derivations.language.latex.sections import Sections
from derivations.language.latex.tokens import Refusal
from derivations.language.latex.variables import PARAMETERS, USUAL_VARIABLES
from derivations.language.notation.declarations import Declarations
from derivations.language.printing import pretty
from derivations.language.problem import Problem
from derivations.language.trees import shapes
from derivations.proof.maps.links import restated
from derivations.transforms.relating import as_equivalent, looks_dual

_SECONDS_AN_EQUIVALENCE = 2.5


def problem_ruling(knowledge: Knowledge, posed: Posing, over: Sequence[str], line: int) -> Ruling:
    """Raises a Refusal or a DerivationError if it cannot be read."""
    try:
        reading, problem, note = _read(knowledge, knowledge.rewritten, posed, over)
        ruling = _related(knowledge, reading, problem, posed, line)
    except Refusal:
        ruling = None
    if ruling is None:
        reading, problem, note = _read_anew(knowledge, posed, over)
        last = knowledge.setup.primals[-1:]
        why = "".join(
            f"a new problem, which was not shown to be equivalent to that in line {each.line}" for each in last
        )
        ruling = Ruling("stated", why or "the problem")
        knowledge.start_anew()
        knowledge.setup.earlier = next((each for each in last if may_restate(each.problem, problem)), None)
        knowledge.setup.primals.append(Stage(problem, line, reading.built.maps, ruling))
    knowledge.learn(reading.built, problem.formulas, problem.variables)
    if reading.title and (head := factors(reading.title)[0]).base.kind == "NAME":
        name = wording_of([head], knowledge.lexicon).names.reference(head).name
        if name not in (*knowledge.lexicon.shapes, knowledge.setup.name):
            knowledge.define(name, Definition((), None, reading.title, True, problem.objective))
    return replace(ruling, why=ruling.why + note)


def _read_anew(knowledge: Knowledge, posed: Posing, over: Sequence[str]) -> tuple[Reading, Problem, str]:
    """The next exercise may count with other letters, and put its names in other sets."""
    try:
        return _read(knowledge, knowledge.blank, posed, over)
    except Refusal:
        with suppress(Refusal):
            found = _read(knowledge, replace(knowledge.blank, counts={}, sets=()), posed, over)
            knowledge.forget_sizes()
            return found
        raise


def _read(knowledge: Knowledge, lexicon: Lexicon, posed: Posing, over: Sequence[str]) -> tuple[Reading, Problem, str]:
    assumed = {name for name in shapes(*knowledge.assumed) if stem(name) not in USUAL_VARIABLES}

    def with_variables(names: Sequence[str], lexicon: Lexicon) -> Reading:
        reading = problem_of(posed.tokens, names, Declarations(), assumed, lexicon, is_over_shared=True)
        is_regression = reading.doubts_labels and not lexicon.has_targets
        return with_variables(names, replace(lexicon, has_targets=True)) if is_regression else reading

    try:
        reading, note = with_variables(over, lexicon), ""
    except Refusal as refusal:
        if not (guess := _plain_variables(posed, lexicon, {*knowledge.lexicon.unknowns, *over}, assumed)):
            raise
        try:
            reading = with_variables(guess, lexicon)
        except Refusal as other:
            raise other if "not listed" in str(refusal) else refusal from None
        note = "; its variables are taken to be "
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotationWarning)
        problem = Problem(**reading.arguments)
    return (
        reading,
        problem,
        note and note + ", ".join(pretty(problem.shapes[name].symbol) for name in problem.variables),
    )


def _plain_variables(posed: Posing, lexicon: Lexicon, unknowns: set[str], assumed: set[str]) -> list[str]:
    """Where not all are listed, but each name is plainly a variable or plainly none."""
    statement = Sections(posed.tokens, (), (), assumed, lexicon)
    names = statement.mentioned - statement.names.letters - {*statement.definitions, *lexicon.definitions}
    if statement.title:
        head = next(part for part in statement.title.walk() if part.base.kind in ("NAME", "WORD"))
        names -= {statement.names.reference(head).name, *statement.names.mentions(head)} - unknowns
    own = {
        name for name in names if name in (*unknowns, *statement.listed) or stem(name) in (*USUAL_VARIABLES, "alpha")
    }
    data = {"x", "X", "y", "t", "T", "phi", "Phi", "K", "k", *"nNmMldp", "ell", *assumed, *lexicon.shapes}
    data |= {"epsilon"} if "nu" not in names else set()
    is_plain = all(name in data or stem(name) in PARAMETERS for name in names - own)
    return sorted(own, key=lambda name: (stem(name) not in ("w", "theta"), name)) if is_plain else []


def _with_domain(knowledge: Knowledge, problem: Problem, posed: Posing) -> Problem:
    """Where its objective is -∞, a dual needs no constraint."""
    letters = {stem(token.text) for token in posed.tokens}
    domain = [node for name, nodes in knowledge.setup.domains.items() if stem(name) in letters for node in nodes]
    trees = [tree for node in domain for tree in knowledge.read(node).trees]
    return restated(problem, constraints=[*problem.constraints.values(), *trees]) if trees else problem


def _related(knowledge: Knowledge, reading: Reading, problem: Problem, posed: Posing, line: int) -> Ruling | None:
    """None if it starts anew."""
    setup, maps = knowledge.setup, reading.built.maps
    if not setup.primals:
        return unposed_dual_ruling(knowledge, problem) if setup.name else None
    last = setup.primals[-1]
    is_apart = not {*problem.variables} & {*last.problem.variables}
    if {*problem.variables} & knowledge.multiplier_names or (is_apart and looks_dual(last.problem, problem)):
        problem = _with_domain(knowledge, problem, posed)
        rule = dual_point_ruling if posed.has_no_value else dual_ruling
        ruling = rule(knowledge, problem, maps, posed.lacks or not is_apart)
        if posed.is_contrasted and ruling.verdict == "wrong" and not setup.first_slip:
            why = f"it is not the dual of the problem in line {last.line}, but the text may mean another problem"
            ruling = Ruling("undecided", why)
        setup.duals.append(Stage(problem, line, maps, ruling))
        return ruling
    facts = knowledge.facts(*problem.formulas)
    unshared = problem.parameters.keys() ^ last.problem.parameters.keys()
    related = {name for each in facts if len(shapes(each)) > 1 for name in shapes(each)}
    if knowledge.other_map(maps) or unshared - related:
        return None
    with suppress(DerivationError):
        kinship = as_equivalent(restated(last.problem, given=facts), problem, _SECONDS_AN_EQUIVALENCE)
        if kinship.kind == "equivalent":
            ruling = Ruling("proved", f"it is equivalent to the problem in line {last.line}")
            setup.primals.append(Stage(problem, line, maps, ruling))
            return ruling
    return None
