"""Definitions in terms of the multipliers. They state a result, which must not pass unseen if nothing uses it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from derivations.documents.defining import Naming
from derivations.documents.duals import solving
from derivations.documents.gradients import derivative
from derivations.documents.judging import Ground, carried, is_carried, mended, tried, wrong
from derivations.documents.knowledge import Knowledge
from derivations.documents.lagrangians import Multipliers
from derivations.documents.rulings import Ruling, attempt, refutation
from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.latex.lexicon import ANY_POINT
from derivations.language.latex.names import factors, stem
from derivations.language.latex.ranges import comparison
from derivations.language.latex.references import KERNELS
from derivations.language.latex.tokens import Refusal
from derivations.language.latex.variables import USUAL_VARIABLES
from derivations.language.printing import pretty
from derivations.language.terms import Tree
from derivations.language.trees import shapes
from derivations.proof.algebra.tidy import minus

DEFINITION = Ruling("stated", "a definition")
DUAL_VALUE = Ruling("proved", "it is the Lagrangian where its derivatives are 0, or the negative of that")
_DUAL_LETTERS = (*"LWDQGJFgqh", "Theta", "theta", "Lambda", "Phi", "Psi")


def is_dual_function(knowledge: Knowledge, found: Naming) -> bool:
    """Whether it has the name and the form that books give the dual's objective, as W(α) and L_D have."""
    return bool(knowledge.setup.name) and _is_named_as_dual(found, knowledge.multiplier_names)


def _is_named_as_dual(found: Naming, own: set[str]) -> bool:
    is_named = found.listed <= own if found.listed else found.name.endswith(("_D", "_d", "_dual")) or found.name == "W"
    is_usual = stem(found.name) in _DUAL_LETTERS and not any(map(str.isdigit, found.name))
    return bool(found.names & own and is_named and is_usual and not found.definition.indices)


def is_dual_value(knowledge: Knowledge, found: Naming) -> bool:
    """Whether it is the Lagrangian where its derivatives are 0, or the negative of that."""
    (term,), right = knowledge.read(found.definition.body).trees, knowledge.lagrangian
    ground = [*knowledge.facts(), *knowledge.stationary()]
    return any(attempt(t.Compare(each, "==", right), ground) for each in (term, t.Neg(term)))


def early_dual_ruling(knowledge: Knowledge, found: Naming) -> Ruling | None:
    """A dual function with no Lagrangian before it, or no problem. If it is right, it names the multipliers."""
    setup, known = knowledge.setup, {*knowledge.lexicon.shapes, *KERNELS}
    if setup.name and not setup.primals:
        return _unposed_ruling(knowledge, found)
    if setup.multipliers or not setup.primals or not _is_named_as_dual(found, found.names - known):
        return None
    with suppress(Refusal, DerivationError):
        (term,), primal = (built := knowledge.read(found.definition.body)).trees, setup.primals[-1]
        new = {name: shape for name, shape in sorted(shapes(term).items()) if name not in known and shape.sizes}
        if not new or "x" not in shapes(term) or shapes(term).keys() & {*primal.problem.variables}:
            return None
        setup.multipliers = solving(knowledge, primal, new, term) or solving(knowledge, primal, new, t.Neg(term))
        if not setup.multipliers:
            why = f"it was not shown to be the dual function of the problem in line {primal.line}"
            return Ruling("undecided", f"{why}; write the Lagrangian before it, or the dual with its constraints")
        knowledge.learn(built, [term], list(new))
        return Ruling("proved", f"it is the dual function of the problem in line {primal.line}, or its negative")
    return None


def _unposed_ruling(knowledge: Knowledge, found: Naming) -> Ruling | None:
    """After a Lagrangian with no problem, only the derivatives that were set to 0 are known."""
    own = {name for name in knowledge.lexicon.unknowns if stem(name) not in USUAL_VARIABLES}
    if found.name == knowledge.setup.name or not _is_named_as_dual(found, own):
        return None
    if is_dual_value(knowledge, found):
        return DUAL_VALUE
    return Ruling("undecided", "it was not shown to be the Lagrangian where the derivatives so far are 0")


def optimum_ruling(knowledge: Knowledge, found: Naming) -> Ruling | None:
    """A term in the multipliers that is named after a variable, as w₀ is, or as an optimal value, as d* is."""
    multipliers, kkt, letter = knowledge.setup.multipliers, knowledge.kkt(), stem(found.name)
    if not multipliers or kkt is None or found.listed or not found.names & knowledge.multiplier_names:
        return None
    problem, tag, body = multipliers.problem, found.name.removeprefix(letter).lstrip("_"), found.definition.body
    is_value = tag in ("star", "opt") and letter in (*"pdP", *_DUAL_LETTERS) and letter not in problem.variables
    if not (is_value or letter in problem.variables) or is_dual_function(knowledge, found):
        return None
    words = "the optimal value" if is_value else f"{pretty(problem.reference(letter))} at an optimum"
    unsure = Ruling("undecided", f"if this is meant as {words}, it was not shown to be that")
    if found.definition.indices:
        return unsure
    if is_value:
        same = t.Compare(problem.objective, "==", *knowledge.read(body).trees)
    else:
        try:
            (same,) = knowledge.read(comparison(replace(body, kind="NAME", text=letter, parts=()), "==", body)).trees
        except Refusal:
            knowledge.read(body)  # a number, as a bias w₀ is
            return Ruling("undecided", "it is a result in the multipliers, and no variable has its name and shape")
    outcome = tried(knowledge, same, Ground(kkt, "the KKT conditions"))
    if outcome.ruling:
        return Ruling("proved", f"it is {words}") if outcome.ruling.verdict == "proved" else unsure
    if is_carried(knowledge, same):
        return carried(knowledge)
    # Only a usual name, on a term that one sign or factor would mend, is surely a slip.
    is_usual = letter in ("p", "d") if is_value else tag in ("0", "o", "tilde")
    right = mended(same, outcome) if is_usual else None
    is_of_minimum = is_value and attempt(t.Compare(same.left, "==", t.Neg(same.right)), outcome.hypotheses)
    if right is None or right.left != same.left or is_of_minimum:
        return unsure
    return wrong(knowledge, same, outcome, f"it is not {words}", pretty(right.right))


def score_ruling(knowledge: Knowledge, found: Naming) -> Ruling:
    """A function of x and the multipliers, with or without a sign around it, is likely to be meant as the score."""
    multipliers, (head, *rest) = knowledge.setup.multipliers, factors(found.definition.body)
    body = rest[0] if head.matches("FUNCTION", "sign") and len(rest) == 1 else found.definition.body
    if multipliers is None or found.listed - {"x"} or not found.names & knowledge.multiplier_names:
        return DEFINITION
    with suppress(Refusal, DerivationError):
        (term,), ground = knowledge.read(body).trees, [*knowledge.facts(), *knowledge.stationary()]
        scores = list(_scores(multipliers)) if ANY_POINT in shapes(term) else []
        if scores and all(refutation(attempt(t.Compare(term, "==", each), ground)) for each in scores):
            return Ruling("undecided", f"if this is meant as the score, it is wrong: it is not {pretty(scores[-1])}")
    return DEFINITION


def _scores(multipliers: Multipliers) -> Iterator[Tree]:
    """⟨w, x⟩, and that with each number that a constraint adds to it or takes from it."""
    problem = multipliers.problem
    weights = [shape.symbol for name, shape in problem.shapes.items() if name in problem.variables and shape.length]
    rows = [each for each in multipliers.constraints if "x" in shapes(each.term) and len(each.indices) == 1]
    if len(weights) != 1 or not rows or not multipliers.is_linear or problem.shapes[weights[0].name].sizes:
        return
    yield (product := t.Dot(weights[0], t.Vector(ANY_POINT)))
    slope, row = derivative(rows[0].term, weights[0]), problem.shapes["x"].at(*rows[0].indices)
    for number in (problem.reference(name) for name in problem.variables if not problem.shapes[name].axes):
        along = t.Mul(derivative(rows[0].term, number), row)
        for score, same in ((t.Add(product, number), along), (minus(product, number), t.Neg(along))):
            yield from [score] * bool(attempt(t.Compare(slope, "==", same), ()))
