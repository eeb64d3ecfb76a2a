"""A problem that starts anew may be the last one with a slip. What is right for that one is then not called wrong."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from derivations.documents.gradients import derivative
from derivations.documents.knowledge import Knowledge
from derivations.documents.lagrangians import Multipliers, substituted_zero, unwritten
from derivations.documents.rulings import Ruling, attempt
from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.proof.maps.links import restated
from derivations.transforms.relating import as_dual, as_equivalent

_SECONDS = 2.5


def may_restate(earlier: Problem, problem: Problem) -> bool:
    """Whether it has the same data and parameters, and so is not plainly the next exercise."""
    is_alike = earlier.parameters.keys() ^ problem.parameters.keys() <= {"y"}
    return is_alike and bool({*earlier.variables} & {*problem.variables})


def as_earlier_lagrangian(knowledge: Knowledge, term: Tree, multipliers: Multipliers) -> Ruling | None:
    def is_right(earlier: Problem) -> bool:
        problem, written = multipliers.problem, multipliers.written
        way = multipliers.sign * (1 if problem.sense == "minimize" else -1)
        constraints = [
            t.Compare(derivative(term, each.multiplier), _relation(each.is_equality, each.factor * way > 0), t.ZERO)
            for each in written
        ]
        left_out = [problem.constraints[each.key] for each in multipliers.constraints if not each.is_written]
        objective = substituted_zero(term if multipliers.sign > 0 else t.Neg(term), {each.name for each in written})
        implied = restated(problem, objective, [*constraints, *left_out])
        return as_equivalent(earlier, implied, _SECONDS).kind == "equivalent"

    return _ruling(knowledge, is_right)


def _relation(is_equality: bool, is_added: bool) -> str:
    return "==" if is_equality else "<=" if is_added else ">="


def as_earlier_dual(knowledge: Knowledge, problem: Problem) -> Ruling | None:
    return _ruling(knowledge, lambda earlier: as_dual(earlier, problem, _SECONDS).kind == "dual")


def as_earlier_condition(knowledge: Knowledge, tree: Tree) -> Ruling | None:
    def is_right(earlier: Problem) -> bool:
        ground = [*earlier.given, *earlier.constraints.values()]
        with suppress(DerivationError):
            ground += unwritten(earlier, knowledge.lexicon.shapes).kkt
        return bool(attempt(tree, ground, _SECONDS))

    return _ruling(knowledge, is_right)


def _ruling(knowledge: Knowledge, is_right: Callable[[Problem], bool]) -> Ruling | None:
    """From then on it is open which problem a line is meant for."""
    setup, earlier = knowledge.setup, knowledge.setup.earlier
    with suppress(DerivationError):
        if earlier and is_right(restated(earlier.problem, given=knowledge.facts())):
            setup.doubt = f"line {setup.primals[0].line} may restate line {earlier.line} with a slip"
            return Ruling("undecided", f"it fits the problem in line {earlier.line} and not the last: {setup.doubt}")
    return None
