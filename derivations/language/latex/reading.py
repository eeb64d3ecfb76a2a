"""LaTeX to the arguments of a Problem."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from derivations.errors import NotationWarning
from derivations.language.latex.bindings import Bindings
from derivations.language.latex.conditions import refuse_lost_bars, refuse_run_together
from derivations.language.latex.declaring import Declared
from derivations.language.latex.formulas import Built, built, condition_of
from derivations.language.latex.lexicon import Lexicon, Sentence
from derivations.language.latex.macros import Macros
from derivations.language.latex.meaning import Meaning, outline
from derivations.language.latex.names import stem
from derivations.language.latex.ranges import sides
from derivations.language.latex.resolving import Resolver
from derivations.language.latex.sections import Sections
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import MAX_DOCUMENT, MAX_NAMES, Refusal, Token
from derivations.language.latex.typed import Typed, conditions_in, is_latex, names_in, respelled, variable_names
from derivations.language.latex.variables import refuse_unlisted, stands_as_targets
from derivations.language.notation.declarations import Declarations, Names, Sizes, listed
from derivations.language.notation.scope import Formulas
from derivations.language.terms import Tree
from derivations.language.trees import shapes


@dataclass
class _Formula:
    clause: Sentence
    term: Meaning
    is_given: bool = False


class Reading(NamedTuple):
    """The `arguments` of a Problem. `doubts_labels` says that y was read as labels, but stands as targets do."""

    arguments: dict[str, Any]
    built: Built
    doubts_labels: bool
    title: Phrase | None  # the J(w) that names the objective


def read(
    text: str,
    over: Names,
    given: Formulas,
    vectors: Names | Sizes = None,
    indices: Sizes = None,
    targets: Names = None,
    macros: str = "",
    is_over_shared: bool = False,
) -> Reading:
    """If `over` is shared with another problem, only those of its names count that this one has."""
    known = Macros()
    Typed(macros, known, MAX_DOCUMENT)  # only its definitions count
    in_latex = [each for each in listed(given) if is_latex(each)]
    typed = Typed(text, known)
    given = [respelled(each, text) for each in listed(given) if not is_latex(each)]
    declared, assumed = Declarations(vectors, indices, targets), Declarations(vectors, indices, targets, given)
    said = assumed.words - assumed.subscripts | {name for each in in_latex for name in names_in(each, known)}
    names = variable_names(over, known, text)
    with typed:
        is_pasted = "\\" not in text or any(sign in text for sign in "‖∥∑²")
        found = problem_of(typed.tokens(), names, declared, said, Lexicon(), is_over_shared, is_pasted)
    if found.doubts_labels:
        advice = r'if it is any real number, pass targets="y", and if not, add to the text: where y_i = \pm 1'
        warnings.warn(f"y is read as labels -1 and +1; {advice}", NotationWarning, stacklevel=3)
    lexicon = Lexicon(shapes(*found.built.trees), found.built.counts, found.built.letters)
    given += [tree for each in in_latex for tree in conditions_in(each, known, lexicon)]
    found.arguments.update(given=[*found.arguments["given"], *given], vectors=vectors, indices=indices)
    return found


def problem_of(
    tokens: list[Token],
    over: Sequence[str],
    arguments: Declarations,
    assumed: set[str],
    lexicon: Lexicon,
    is_over_shared: bool,
    is_pasted: bool = False,
) -> Reading:
    """`assumed` are the names that conditions from outside the text speak of."""
    statement = Sections(tokens, over, arguments.indices, {*assumed, *arguments.vectors}, lexicon)
    if is_over_shared and over:
        over = [name for name in over if name in statement.mentioned]
        over = [*dict.fromkeys([*statement.listed, *over])] if over and lexicon.is_document else over
        statement = Sections(tokens, over, arguments.indices, {*assumed, *arguments.vectors}, lexicon)
    _check_variables(statement)
    return _problem(statement, bool(over), is_pasted, arguments, assumed)


def _check_variables(statement: Sections) -> None:
    variables = statement.variables
    if not variables:
        advice = r'write \min_{w, b}, say, or pass over="w, b"'
        raise Refusal(f"the variables are not listed; {advice}", statement.goal.head)
    for name, place in statement.listed.items():
        if name in variables and name not in statement.mentioned:
            used = ", ".join(each for each in variables if each in statement.mentioned) or "w, b"
            raise Refusal(f'the variable {name} is in no formula; take it out, or pass over="{used}"', place)
        if name not in variables and name in statement.mentioned:
            everything = ", ".join(dict.fromkeys([*statement.listed, *variables]))
            raise Refusal(f'{name} is listed here as a variable too; name them all, as in over="{everything}"', place)


def _problem(
    statement: Sections, has_over: bool, is_pasted: bool, arguments: Declarations, assumed: set[str]
) -> Reading:
    variables = statement.variables
    declared = Declared(statement, arguments, assumed)
    for clause in declared.clauses:
        refuse_run_together(clause.node, set(map(stem, variables)))
    for node in statement.formulas if is_pasted else ():
        refuse_lost_bars(node, node is statement.goal.objective and statement.goal.head.text == "max")
    resolver = Resolver(statement, declared)
    objective = resolver.value(statement.objective, Bindings())
    formulas = [_Formula(clause, condition_of(clause, resolver)) for clause in declared.clauses]
    formulas = [formula for formula in formulas if not _defines_positive_part(formula, variables)]
    resolver.finish()
    terms = [objective, *(formula.term for formula in formulas)]
    names = {name.text for term in terms for name in term.names()}
    if len(names) > MAX_NAMES:
        raise Refusal(f"this has more than {MAX_NAMES} names, which is the limit", statement.goal.head)
    declared.is_complete = names <= declared.listed
    _find_assumptions(formulas, variables, declared.is_complete)
    if not has_over and not declared.is_complete:
        _require_listed(objective, formulas, variables, assumed)
    _refuse_hidden_guards(objective, formulas)
    tree, *conditions = (found := built(terms, declared, statement)).trees
    constraints, given = _gathered(formulas, conditions)
    sense = {"min": "minimize", "max": "maximize"}[statement.goal.head.text]
    doubts_labels = not declared.has_targets and "y" not in declared.names and stands_as_targets(terms)
    targets = "y" if declared.has_targets else None
    stated = {sense: tree, "over": variables, "subject_to": constraints, "given": given, "targets": targets}
    return Reading(stated, found, doubts_labels, statement.title)


def _defines_positive_part(formula: _Formula, variables: Sequence[str]) -> bool:
    """Whether this is "where [z]₊ = max(0, z)", which the reader knows already."""
    term, left = formula.term, sides(formula.clause.node)[0][0]
    is_remark = formula.clause.section == "where" and not any(name.text in variables for name in term.names())
    if not is_remark or term.joints != ("==",) or not any(script.matches("MARK", "+", "_+") for script in left.scripts):
        return False
    first, second = ((side.kind, side.text, set(map(outline, side.parts))) for side in term.parts)
    if first != second:
        raise Refusal("[z]_+ always means max(0, z); for anything else define a function, such as h(z)", left)
    return True


def _find_assumptions(formulas: Sequence[_Formula], variables: Sequence[str], is_complete: bool) -> None:
    """A condition with no variable is assumed, unless the text keeps the two kinds apart itself."""
    for formula in formulas:
        section = formula.clause.section
        varying = [name for name in formula.term.names() if name.text in variables]
        if varying and section == "given":
            raise Refusal(f"{varying[0].text} is a variable; put this among the constraints", varying[0].place)
        formula.is_given = not varying and not (is_complete and section == "constraints")


def _require_listed(
    objective: Meaning, formulas: Sequence[_Formula], variables: Sequence[str], assumed: set[str]
) -> None:
    said = [formula.term for formula in formulas if formula.clause.section == "given"]
    data = {*assumed, *(name.text for term in said for name in term.names())}
    doubtful = [formula.term for formula in formulas if not formula.is_given or _may_bound_variable(formula)]
    refuse_unlisted(objective, doubtful, variables, data)


def _may_bound_variable(formula: _Formula) -> bool:
    """Whether an assumption could be the sign constraint of a variable that is not listed."""
    return formula.clause.section == "constraints" and bool({"<=", ">="} & set(formula.term.joints))


def _refuse_hidden_guards(objective: Meaning, formulas: Sequence[_Formula]) -> None:
    """Beside constraints, a condition on each row's data could pick rows. A set or a weight's sign does not."""
    used = [objective, *(formula.term for formula in formulas if not formula.is_given)]
    names = {name.text for term in used for name in term.names()} - {"y"}
    for formula in (each for each in formulas if each.is_given and each.clause.section != "given"):
        term, own = formula.term, {name.text for name in formula.term.names()}
        is_bound = term.kind == "compare" and "==" not in term.joints and own <= names
        is_set = sides(formula.clause.node)[1] == ["in"] and term.joints != ("==",)
        if term.free and not is_bound and not is_set:
            advice = r"write \text{if} before it if it picks rows, and \text{given} if it holds for all"
            raise Refusal(f"it is not clear what this condition is for; {advice}", formula.clause.node)
        if formula.clause.section == "constraints" and not own & {*names, "y", "n"}:
            raise Refusal("nothing else in the problem has this; take it out, or mend its name", formula.clause.node)


def _gathered(formulas: Sequence[_Formula], trees: Sequence[Tree]) -> tuple[dict[Any, Tree], list[Tree]]:
    constraints: dict[Any, Tree] = {}
    given: list[Tree] = []
    numbers = count()
    for formula, tree in zip(formulas, trees, strict=True):
        if formula.is_given:
            given.append(tree)
        elif (key := next(numbers) if formula.clause.key is None else formula.clause.key) in constraints:
            raise Refusal("another constraint has this one's key", formula.clause.node)
        else:
            constraints[key] = tree
    return constraints, given
