"""Whether a problem is the dual of a document's last one, with its value."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from sympy import Rational

from derivations.documents.gradients import derivative
from derivations.documents.judging import carried, is_carried, needing
from derivations.documents.knowledge import Knowledge, Stage
from derivations.documents.lagrangians import Multipliers, multiple, named, substituted_zero
from derivations.documents.restating import as_earlier_dual
from derivations.documents.rulings import Ruling, attempt, refutation, shown
from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.latex.names import stem
from derivations.language.latex.variables import USUAL_VARIABLES
from derivations.language.printing import pretty, pretty_statement
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import Shape, primed, shapes, spellings, substitute
from derivations.proof.algebra.tidy import negated
from derivations.proof.deriving import NoDerivation
from derivations.proof.maps.links import restated
from derivations.transforms.duality.dual import dual
from derivations.transforms.relating import Kinship, as_dual, as_equivalent

_SECONDS_AT_FIRST, _SECONDS_A_REFUTATION, _SECONDS_AT_LAST = 1.0, 2.5, 8.0


def dual_ruling(knowledge: Knowledge, problem: Problem, maps: frozenset[str], lacks: bool) -> Ruling:
    """It `lacks` constraints if words may stand for some."""
    setup, primal = knowledge.setup, _primal(knowledge)
    if mismatch := knowledge.other_map(maps):
        return Ruling("undecided", mismatch)
    if _is_of_lagrangian(knowledge, problem):
        return Ruling("stated", "the Lagrangian's best value over the multipliers")
    if kept := [name for name in problem.parameters if name in knowledge.lexicon.unknowns]:
        return Ruling("undecided", f"it still has {pretty(problem.shapes[kept[0]].symbol)}, but not as a variable")
    facts = knowledge.facts(*problem.formulas)
    kinship = _kinship(primal, problem, facts, _SECONDS_AT_FIRST)
    if not kinship or not _is_right(knowledge, kinship):
        refuted = _refuted(knowledge, primal, problem, lacks)
        kinship = kinship or (None if refuted else _kinship(primal, problem, facts, _SECONDS_AT_LAST))
        if not kinship or not _is_right(knowledge, kinship):
            return _not_proved(knowledge, primal, problem, kinship, refuted)
    if kinship.kind == "dual" and _has_other_multipliers(knowledge, primal, problem):
        setup.doubt = "the dual's variables are not the Lagrangian's multipliers"
        return Ruling("undecided", f"it is a dual of the problem in line {primal.line}, but {setup.doubt}")
    if not setup.multipliers:  # a right dual shows what they are called
        value, constraints = _value(primal.problem, problem), [*problem.constraints.values()]
        setup.multipliers = solving(knowledge, primal, _variables(problem), value, constraints)
    if kinship.kind != "dual":
        return Ruling("proved", f"it is equivalent to the dual in line {setup.duals[-1].line}: {kinship.why}")
    return Ruling("proved", f"it is the dual of the problem in line {primal.line}, with its value")


def dual_point_ruling(knowledge: Knowledge, problem: Problem, maps: frozenset[str], lacks: bool) -> Ruling:
    """An arg max has no value, so its objective may be any positive multiple of the dual's."""
    primal = _primal(knowledge)
    right = _own_dual(knowledge, primal, problem)
    found = multiple(problem.objective, right.objective) if right else None
    if found and (factor := abs(found)) != 1:
        ruling = dual_ruling(knowledge, restated(problem, t.Mul(Rational(1 / factor), problem.objective)), maps, lacks)
        if ruling.verdict == "proved":
            why = f"it is the dual of the problem in line {primal.line}, with {factor} times its objective"
            return Ruling("proved", why)
    ruling = dual_ruling(knowledge, problem, maps, lacks)
    if ruling.verdict == "wrong":
        kinship = _kinship(primal, problem, knowledge.facts(*problem.formulas), _SECONDS_A_REFUTATION)
        if kinship and all(isinstance(value, t.Item) or not value.args for value in _images(kinship)):
            return Ruling("undecided", f"it has the dual's solutions, and is right if no value is meant: {kinship.why}")
    return ruling


def _primal(knowledge: Knowledge) -> Stage:
    setup = knowledge.setup
    own = [each for each in setup.primals if setup.multipliers and each.problem == setup.multipliers.problem]
    return (own or setup.primals)[-1]


def _images(kinship: Kinship) -> Iterator[Tree]:
    return (value for step in kinship.derivation.steps for value in step.forward.values())


def unposed_dual_ruling(knowledge: Knowledge, problem: Problem) -> Ruling | None:
    """After a Lagrangian with no problem before it. None if this has its weights, and so is no dual."""
    whole, unknowns = knowledge.lagrangian, knowledge.lexicon.unknowns
    own = {name: shape for name, shape in shapes(whole).items() if name in unknowns}
    variables = [name for name in own if stem(name) in USUAL_VARIABLES and name not in problem.variables]
    if not {*problem.variables} & own.keys() or any(own[name].length for name in problem.variables if name in own):
        return None
    with suppress(DerivationError):
        multipliers = own.keys() - {*variables}
        slacks = [t.Compare(derivative(whole, own[name].reference()), "<=", t.ZERO) for name in sorted(multipliers)]
        primal = Problem(minimize=substituted_zero(whole, multipliers), over=variables, subject_to=slacks)
        if as_dual(restated(primal, given=knowledge.facts(whole)), problem, _SECONDS_A_REFUTATION).kind == "dual":
            return Ruling("proved", "it is the dual that the Lagrangian gives, with no multiplier below 0")
    return Ruling("undecided", "it was not shown to be the dual of the Lagrangian, which has no problem before it")


def _is_of_lagrangian(knowledge: Knowledge, problem: Problem) -> bool:
    """Whether this is the max of L as it stands, with no more than the multipliers' signs."""
    setup = knowledge.setup
    if not (setup.name and setup.multipliers) or {*problem.variables} - knowledge.multiplier_names:
        return False
    is_same = problem.sense == "maximize" and problem.objective == knowledge.lagrangian
    return is_same and all(attempt(each, setup.multipliers.signs) for each in problem.constraints.values())


def _kinship(primal: Stage, problem: Problem, facts: list[Tree], seconds: float) -> Kinship | None:
    with suppress(DerivationError):
        return as_dual(restated(primal.problem, given=facts), problem, seconds)
    return None


def _has_other_multipliers(knowledge: Knowledge, primal: Stage, problem: Problem) -> bool:
    """Whether their letters have changed in scale or sign since the Lagrangian."""
    if not knowledge.setup.name or {*problem.variables} - knowledge.multiplier_names:
        return False
    value, facts = _value(primal.problem, problem), knowledge.facts(*problem.formulas)
    if attempt(t.Compare(value, "==", knowledge.lagrangian), [*facts, *knowledge.stationary()], _SECONDS_AT_FIRST):
        return False
    hypotheses = [*facts, *knowledge.usual(), *(knowledge.kkt() or ())]
    same = t.Compare(value, "==", primal.problem.objective)
    return bool(refutation(attempt(same, hypotheses, _SECONDS_A_REFUTATION)))


def _is_right(knowledge: Knowledge, kinship: Kinship) -> bool:
    """Once the dual is there, it may be rescaled, but a letter must not change its meaning."""
    is_plain = all(isinstance(value, t.Item) or not value.args for value in _flat(_images(kinship)))
    has_new_names = not {*kinship.derivation.steps[-1].second.variables} & knowledge.lexicon.unknowns
    has_dual = any(stage.ruling.verdict == "proved" for stage in knowledge.setup.duals[-1:])
    return kinship.kind == "dual" or (has_dual and (is_plain or has_new_names))


def _flat(values: Iterator[Tree]) -> Iterator[Tree]:
    return (value.operand if isinstance(value, t.Neg) else value for value in values)


def _not_proved(
    knowledge: Knowledge, primal: Stage, problem: Problem, kinship: Kinship | None, refuted: Ruling | None
) -> Ruling:
    if not refuted and not kinship:
        return _open(knowledge, primal, problem)
    ruling = refuted or Ruling("wrong", "")
    ruling = replace(ruling, why=f"it is the dual only up to a scale: {kinship.why}") if kinship else ruling
    if ruling.verdict != "wrong":
        return ruling
    if _follows_slip(knowledge, problem):
        return carried(knowledge)
    data = [problem.reference(name) for name in problem.parameters]
    has_dual = any(stage.ruling.verdict == "proved" for stage in knowledge.setup.duals)
    is_other = has_dual and primal.problem.parameters.keys() - problem.parameters.keys()
    if doubt := knowledge.doubt(*data) or ("it may be meant for another problem" if is_other else ""):
        return Ruling("undecided", f"it is not the dual of the problem in line {primal.line}, but {doubt}")
    return as_earlier_dual(knowledge, problem) or replace(ruling, should_be=_right_dual(knowledge, primal, problem))


def _open(knowledge: Knowledge, primal: Stage, problem: Problem) -> Ruling:
    facts = knowledge.facts(*problem.formulas)
    usual = [each for each in knowledge.usual() if each not in (*facts, *knowledge.setup.asides)]
    usual = [each for each in usual if not isinstance(each, t.Word)]
    if usual and (kinship := _kinship(primal, problem, [*facts, *usual], _SECONDS_AT_FIRST)) and kinship.kind == "dual":
        return Ruling("undecided", needing(usual))
    try:
        dual(restated(primal.problem, given=facts))
    except DerivationError as error:
        return Ruling("undecided", f"no dual of the problem in line {primal.line} is known: {error}")
    return Ruling(
        "undecided", f"it was neither shown to be the dual of the problem in line {primal.line}, nor not to be"
    )


def _value(primal: Problem, problem: Problem) -> Tree:
    """What the dual's objective says of the primal's."""
    return negated(problem.objective) if problem.sense == primal.sense else problem.objective


def _refuted(knowledge: Knowledge, primal: Stage, problem: Problem, lacks: bool) -> Ruling | None:
    """The multipliers of an optimum are feasible in the dual, with the primal's value; no feasible point beats that."""
    facts = [*knowledge.facts(*problem.formulas), *knowledge.usual()]
    is_named = {*problem.variables} <= knowledge.lexicon.unknowns and knowledge.setup.name
    multipliers = knowledge.setup.multipliers if is_named else None
    hidden, objective, value = knowledge.hidden_names, primal.problem.objective, _value(primal.problem, problem)
    with suppress(DerivationError):
        checks = {
            **{
                f"the multipliers of an optimum need not meet {pretty(each)}": each
                for each in problem.constraints.values()
            },
            "at an optimum, its value (left) is not the problem's (right)": t.Compare(value, "==", objective),
        }
        for why, check in checks.items():
            if multipliers and (found := refutation(attempt(check, [*facts, *multipliers.kkt], _SECONDS_A_REFUTATION))):
                return Ruling("wrong", why, counterexample=shown(found, hidden))
    if problem.sense == primal.problem.sense and not (multipliers or problem.constraints):
        return None
    taken = spellings(*primal.problem.formulas, *problem.formulas)
    apart = {
        problem.reference(name): _primed(problem, name, taken)
        for name in problem.variables
        if name in primal.problem.shapes
    }
    bound = t.Compare(substitute(value, apart), "<=" if primal.problem.sense == "minimize" else ">=", objective)
    feasible = [
        *primal.problem.constraints.values(),
        *(substitute(each, apart) for each in problem.constraints.values()),
    ]
    # The search for numbers does better where it knows the weights that go with the multipliers.
    guess = multipliers or _guessed(knowledge, primal, _variables(problem))
    hints = ([], *([each] for each in _weights(guess)))
    verdicts = (attempt(bound, [*facts, *feasible, *hint], _SECONDS_A_REFUTATION) for hint in hints)
    if found := next(filter(None, map(refutation, takewhile(lambda verdict: not verdict, verdicts))), None):
        if lacks or not problem.constraints:
            return Ruling("undecided", "it is not the dual as it stands, but words may stand for some constraints")
        why = "its constraints allow a value (left) that beats the problem's at a feasible point (right)"
        return Ruling("wrong", why, counterexample=shown(found))
    return None if multipliers else _too_low(knowledge, primal, problem, facts)


def _weights(multipliers: Multipliers | None) -> Iterator[Tree]:
    """What the derivative in each vector says."""
    with suppress(DerivationError):
        for name, equation in multipliers.stationarity.items() if multipliers else ():
            if multipliers and multipliers.problem.shapes[name].length:
                yield equation


def _too_low(knowledge: Knowledge, primal: Stage, problem: Problem, facts: list[Tree]) -> Ruling | None:
    """Where both are convex, a KKT point of each shows their optimal values."""
    with suppress(DerivationError):
        first = dual(restated(primal.problem, given=facts), _fresh(primal.problem, "u"))
        second = dual(restated(problem, given=facts), _fresh(problem, "v"))
        if first.primal.variables == primal.problem.variables or not {*first.primal.shapes} & {*problem.variables}:
            same = t.Compare(_value(primal.problem, second.primal), "==", first.primal.objective)
            other = t.Compare(second.primal.objective, "==", first.primal.objective)
            if found := refutation(attempt(t.Or(other, same), [*facts, *first.kkt, *second.kkt])):
                hidden = {*(found.values or ())} - {*problem.shapes, *primal.problem.shapes, "n"}
                why = "its optimal value (left) is not the problem's (right)"
                return Ruling("wrong", why, counterexample=shown(found, hidden))
    return None


def _fresh(problem: Problem, letter: str) -> dict[object, list[str]]:
    counts = {key: len(each.args) if isinstance(each, t.Chain) else 1 for key, each in problem.constraints.items()}
    return {
        key: [f"{letter}{letter}{place}{k}" for k in range(count)] for place, (key, count) in enumerate(counts.items())
    }


def _primed(problem: Problem, name: str, taken: set[str]) -> Tree:
    shape, new = problem.shapes[name], primed(name, taken)
    symbol = t.Vector(new, shape.length) if shape.length else type(shape.symbol)(new)
    return Shape(symbol, shape.sizes).at(*problem.reference(name).args[1:])


def _follows_slip(knowledge: Knowledge, problem: Problem) -> bool:
    setup = knowledge.setup
    for stage in (each for each in setup.duals[-1:] if each.ruling.is_mistaken):
        with suppress(NoDerivation):
            return as_equivalent(stage.problem, problem, _SECONDS_AT_FIRST).kind == "equivalent"
    if not setup.multipliers or not setup.first_slip:
        return False
    right = setup.multipliers.lagrangian(setup.multipliers.written)
    terms = [*setup.mistaken_terms[-1:], right if setup.believed_lagrangian is None else setup.believed_lagrangian]
    value = _value(setup.multipliers.problem, problem)
    said = [t.Compare(value, "==", term if setup.multipliers.sign > 0 else negated(term)) for term in terms]
    truth = [*knowledge.facts(), *knowledge.usual(), *knowledge.stationary()]
    is_affected = not all(
        attempt(each, truth) for each in (t.Compare(value, "==", right), *problem.constraints.values())
    )
    follows = any(is_carried(knowledge, each) for each in said)
    return is_affected and follows and all(is_carried(knowledge, each) for each in problem.constraints.values())


def _variables(problem: Problem) -> dict[str, Shape]:
    return {name: problem.shapes[name] for name in problem.variables}


def _guessed(knowledge: Knowledge, primal: Stage, variables: Mapping[str, Shape]) -> Multipliers | None:
    """With no Lagrangian, the dual's variables belong to the constraints that are no bounds, in their order."""
    if not (plain := knowledge.optimum):
        return None
    own = [each for each in plain.constraints if not each.is_bound(plain.problem.variables)]
    pairs = {each: named(each, name) for each, name in zip(own, variables, strict=False)}
    is_alike = all(variables[each.name].sizes == tuple(map(t.size_of, each.indices)) for each in pairs.values())
    if len(own) != len(variables) or not is_alike or plain.problem != primal.problem:
        return None
    return replace(
        plain, constraints=tuple(replace(pairs[c], is_written=True) if c in pairs else c for c in plain.constraints)
    )


def solving(
    knowledge: Knowledge, primal: Stage, variables: Mapping[str, Shape], value: Tree, constraints: Sequence[Tree] = ()
) -> Multipliers | None:
    """The multipliers under these names, if they meet the constraints and give the Lagrangian this least value."""
    if not (guess := _guessed(knowledge, primal, variables)):
        return None
    turned = tuple(replace(each, factor=-each.factor) if each.is_equality else each for each in guess.constraints)
    with suppress(DerivationError):
        for each in dict.fromkeys([guess.constraints, turned]):
            guess = replace(guess, constraints=each)
            ground = [*knowledge.facts(value, *constraints), *guess.stationarity.values(), *guess.signs]
            if all(attempt(need, ground) for need in (t.Compare(value, "==", guess.lagrangian(each)), *constraints)):
                return guess
    return None


def _own_dual(knowledge: Knowledge, primal: Stage, problem: Problem) -> Problem | None:
    """The right dual, under the writer's names."""
    multipliers = knowledge.setup.multipliers or _guessed(knowledge, primal, _variables(problem))
    names: dict[object, list[str]] = {}
    for each in multipliers.constraints if multipliers else ():
        names.setdefault(each.key, []).append(each.name)
    with suppress(DerivationError):
        return dual(restated(primal.problem, given=knowledge.facts()), names).for_kernel().problem
    return None


def _right_dual(knowledge: Knowledge, primal: Stage, problem: Problem) -> str:
    if right := _own_dual(knowledge, primal, problem):
        constraints = ";  ".join(map(pretty_statement, right.constraints.values()))
        return f"{right.sense} {pretty(right.objective)}" + f"\nsubject to {constraints}" * bool(constraints)
    return ""
