"""The problem that is left when each convex term has been lowered, and the Step to it."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.proof.algebra.summands import mentions
from derivations.proof.core.normal import requirements
from derivations.proof.proposition import Proposition
from derivations.proof.step import Step
from derivations.transforms.lowering.convexity import require_convex
from derivations.transforms.lowering.place import NotConvex
from derivations.transforms.lowering.rewriting import Lowering
from derivations.transforms.lowering.sides import sides


@lru_cache(maxsize=256)
def _lowering(problem: Problem, by_pieces: bool, with_cones: bool) -> Lowering:
    if with_cones:
        with suppress(NotConvex):
            return _lowering(problem, by_pieces, False)
    lowering = Lowering(problem, by_pieces, with_cones)
    _require_defined(lowering.problem)
    return lowering


def _require_defined(problem: Problem) -> None:
    """A term that cancels, like 0*log(b), is in no matrix. So nothing there keeps it defined."""
    rows = (side.term if side.guard is None else t.Cases(side.guard, side.term, t.ZERO) for side in sides(problem))
    hypotheses = [*problem.given, *problem.constraints.values()]
    for need in (need for term in (problem.objective, *rows) for need in requirements(term)):
        if mentions(need.condition, problem.variables) and not Proposition(need.condition, hypotheses).check():
            raise NotConvex("the problem", need.term, f"needs {need.condition}, which no constraint ensures")


def lowering(problem: Problem, by_pieces: bool = False, with_cones: bool = True) -> Lowering:
    """It gives a QP wherever it can. Nothing here shows that the quadratic part is convex."""
    if not isinstance(problem, Problem):
        raise DerivationError(f"a Problem is needed here, not {type(problem).__name__}")
    return _lowering(problem, by_pieces, with_cones)


def lowered(problem: Problem, by_pieces: bool = False) -> Problem:
    """The problem with a quadratic objective, and linear constraints and cones."""
    return lowering(problem, by_pieces).problem


def slack_qp(problem: Problem, by_pieces: bool = False) -> Problem:
    """The same, for a problem that needs no cone."""
    return lowering(problem, by_pieces, with_cones=False).problem


def lowering_step(problem: Problem, by_pieces: bool = False) -> Step:
    """The Step to `lowered(problem)`."""
    found = lowering(problem, by_pieces)
    slacks, why = found.slacks, "A bound on the greatest of some terms bounds each." * (found.problem != problem)
    if any(side.cone for side in sides(found.problem)):
        why = "Each slack bounds a convex term, and each constraint that is not linear is a cone."
    elif slacks.least:
        why = "Each slack bounds a term with a kink, and nothing is gained by keeping it apart from that term."
    lemmas, second_lemmas = (list(dict.fromkeys(each)) for each in (slacks.attained, slacks.lemmas))
    return Step(problem, found.problem, forward=slacks.least, lemmas=lemmas, second_lemmas=second_lemmas, why=why)


def to_qp(problem: Problem) -> Step:
    """The Step to an equivalent convex quadratic program, with slack variables in place of what has a kink.

    That is each convex `max`, `abs`, `largest`, `norm(v, 1)` and `norm(v, inf)`, the square of one that is never
    negative, each convex function of one term in linear and quadratic cases, and their concave twins. `second` is the
    QP, `forward` has the least value of each slack, and `check()` proves the Step. The slacks are called `zeta`, `xi`,
    `zeta1`... and come after the problem's own variables.

    Raises:
        DerivationError: The problem is no convex QP under its `given`; the message names the term.
    """
    try:
        require_convex(slack_qp(problem))
    except NotConvex as refusal:
        lowered(problem)
        where, term, reason = refusal.args
        advice = "The problem needs a cone: dual, standard_form and assemble take it as it is"
        raise DerivationError(f"not a convex QP: in {where}, {term} {reason}. {advice}") from None
    return lowering_step(problem)
