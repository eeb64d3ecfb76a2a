"""LaTeX to the arguments of a Problem."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from derivations.errors import NotationError
from derivations.language.latex.brackets import paired
from derivations.language.latex.building import Builder
from derivations.language.latex.conditions import refuse_lost_bars, refuse_run_together
from derivations.language.latex.declaring import Declared
from derivations.language.latex.meaning import Meaning, logic, outline
from derivations.language.latex.names import stem
from derivations.language.latex.ranges import sides
from derivations.language.latex.ranks import RankRaised, Ranks
from derivations.language.latex.resolving import Bindings, Resolver
from derivations.language.latex.scanning import scan
from derivations.language.latex.sections import Sections, Sentence
from derivations.language.latex.symbols import Symbols
from derivations.language.latex.tokens import MAX_CHARACTERS, MAX_NAMES, Refusal
from derivations.language.latex.variables import question_labels, refuse_unlisted
from derivations.language.notation.declarations import Declarations, Names, Sizes, listed, name_list
from derivations.language.notation.scope import Formulas
from derivations.language.terms import Tree
from derivations.language.text import pointing


@dataclass
class _Formula:
    clause: Sentence
    term: Meaning
    is_given: bool = False


def read(
    text: str,
    over: Names,
    given: Formulas,
    vectors: Names | Sizes = None,
    indices: Sizes = None,
    targets: Names = None,
    is_over_shared: bool = False,
) -> dict[str, Any]:
    """If `over` is shared with another problem, only those of its names count that this one has."""
    if not isinstance(text, str):
        raise NotationError(f"LaTeX must be a string, not {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise NotationError(f"the text is {len(text):,} characters long; the limit is {MAX_CHARACTERS:,}")
    given = listed(given)
    arguments = Declarations(vectors, indices, targets)
    assumed = Declarations(vectors, indices, targets, given)
    try:
        if not (tokens := paired(scan(text))):
            raise NotationError("there is no formula in the text")
        names, known = name_list(over, "over"), assumed.words - assumed.subscripts
        statement = Sections(tokens, names, arguments.indices, {*known, *arguments.vectors})
        if is_over_shared:
            names = tuple(name for name in names if name in statement.mentioned)
            statement = Sections(tokens, names, arguments.indices, {*known, *arguments.vectors})
        is_pasted = "\\" not in text or any(sign in text for sign in "‖∥∑²")
        found = _problem(statement, bool(names), is_pasted, arguments, known)
    except Refusal as refusal:
        raise pointing(str(refusal), text, refusal.start, refusal.end) from None
    except RecursionError:
        raise NotationError("the text is nested too deep") from None
    return found | {"given": [*found["given"], *given], "vectors": vectors, "indices": indices}


def _problem(
    statement: Sections, has_over: bool, is_pasted: bool, arguments: Declarations, assumed: set[str]
) -> dict[str, Any]:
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
    declared = Declared(statement, arguments, assumed)
    for clause in declared.clauses:
        refuse_run_together(clause.node, set(map(stem, variables)))
    for node in statement.formulas if is_pasted else ():
        refuse_lost_bars(node, node is statement.goal.objective and statement.goal.head.text == "max")
    resolver = Resolver(statement, declared)
    objective = resolver.value(statement.objective, Bindings())
    formulas = [_Formula(clause, _condition(clause, resolver)) for clause in declared.clauses]
    formulas = [formula for formula in formulas if not _defines_positive_part(formula, variables)]
    resolver.finish()
    terms = [objective, *(formula.term for formula in formulas)]
    names = {name.text for term in terms for name in term.names()}
    if len(names) > MAX_NAMES:
        raise Refusal(f"this has more than {MAX_NAMES} names, which is the limit", statement.goal.head)
    declared.is_complete = names <= declared.listed
    _refuse_two_maps(terms)
    _find_assumptions(formulas, variables, declared.is_complete)
    if not has_over and not declared.is_complete:
        said = [formula.term for formula in formulas if formula.clause.section == "given"]
        data = {*assumed, *(name.text for term in said for name in term.names())}
        doubtful = [formula.term for formula in formulas if not formula.is_given or _may_bound_variable(formula)]
        refuse_unlisted(objective, doubtful, variables, data)
    _refuse_hidden_guards(objective, formulas)
    tree, *conditions = _trees(terms, declared, variables)
    constraints, given = _gathered(formulas, conditions)
    sense = {"min": "minimize", "max": "maximize"}[statement.goal.head.text]
    if not declared.has_targets and "y" not in declared.names:
        question_labels(terms)
    targets = "y" if declared.has_targets else None
    return {sense: tree, "over": variables, "subject_to": constraints, "given": given, "targets": targets}


def _condition(clause: Sentence, resolver: Resolver) -> Meaning:
    free: dict[str, Meaning] = {}
    term = resolver.condition(clause.node, Bindings(free=free))
    for ranges in clause.ranges:
        if guards := [resolver.condition(guard, Bindings(free=free)) for guard in ranges.guards]:
            term = logic("=>", [logic("and", guards, clause.node), term], clause.node)
    for letter, end in (each for ranges in clause.ranges for each in ranges.counts):
        if letter in free and (index := free[letter].index):
            index.counts.append(end)
    return term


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


def _refuse_two_maps(terms: Sequence[Meaning]) -> None:
    rows = [name for term in terms for name in term.names() if name.text == "x"]
    for row in rows:
        if set(row.joints) - {"X"} != set(rows[0].joints) - {"X"}:
            advice = "a mapped row is read as the row itself, so give one of the two a letter of its own, such as z_i"
            raise Refusal(f"x occurs both with and without this feature map; {advice}", row.place)


def _find_assumptions(formulas: Sequence[_Formula], variables: Sequence[str], is_complete: bool) -> None:
    """A condition with no variable is assumed, unless the text keeps the two kinds apart itself."""
    for formula in formulas:
        section = formula.clause.section
        varying = [name for name in formula.term.names() if name.text in variables]
        if varying and section == "given":
            raise Refusal(f"{varying[0].text} is a variable; put this among the constraints", varying[0].place)
        formula.is_given = not varying and not (is_complete and section == "constraints")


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


def _trees(terms: Sequence[Meaning], declared: Declared, variables: Sequence[str]) -> list[Tree]:
    """Builds all formulas again whenever one shows a name to be a vector, which may also mend another's fault."""
    ranks = Ranks(terms, declared.ranks, declared.arguments.vectors)
    ranks.lookups |= {*declared.lookups, *declared.arguments.lookups}
    while True:
        symbols = Symbols(declared, ranks, variables, terms[0].place)
        builder, built, refusals = Builder(symbols), [], []
        try:
            for term in terms:
                try:
                    built.append(builder.condition(term) if term.is_condition else builder.number(term))
                except Refusal as refusal:
                    refusals.append(refusal)
            if refusals:
                builder.find_vectors()
                raise refusals[0]
            builder.finish()
        except RankRaised:
            continue
        return [tensor.entry(symbols.setting(term), ()) for term, tensor in zip(terms, built, strict=True)]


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
