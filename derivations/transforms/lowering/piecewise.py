"""Lowering any convex function of one term that is linear or quadratic piece by piece, whatever its form."""

from __future__ import annotations

from collections.abc import Callable

from sympy import oo

from derivations.language import terms as t
from derivations.language.calls import domain
from derivations.language.terms import Tree
from derivations.language.trees import conjuncts, subtrees
from derivations.proof.algebra.signs import guarded
from derivations.proof.algebra.tidy import negated
from derivations.proof.algebra.writing import added
from derivations.proof.proposition import is_surely, weak_sign
from derivations.transforms.lowering.one_term import OfOneTerm
from derivations.transforms.lowering.place import Position
from derivations.transforms.lowering.ramps import Ramp, ramps
from derivations.transforms.lowering.slacks import Slacks
from derivations.transforms.pieces import Cutting, Uncut, as_term

Bound = Callable[[Tree, Position], Tree]


def by_ramps(tree: Tree, found: OfOneTerm, place: Position, slacks: Slacks, bound: Bound) -> Tree | None:
    """A cost in new slacks that can stand for the tree; None if a piece is neither linear nor quadratic."""
    formula, symbol, term = found
    cutting = Cutting(formula if place.side > 0 else t.Neg(formula), symbol, slacks.given, place.guards)
    try:
        if cutting.pieces is None:
            return None
        if flaw := cutting.flaw(term):
            raise place.refusal(tree, f"is not {'convex' if place.side > 0 else 'concave, as negated'}: {flaw}")
        if slacks.degree(term) > 1:
            term = bound(term, place._replace(side=_direction(cutting, tree, term, place, slacks)).within(tree))
        parts = ramps(cutting)
    except Uncut as reason:
        raise place.refusal(tree, f"may curve either way: {reason}") from None
    if parts:
        cost, best = _costs(parts, term, place, slacks)
    else:
        cost = best = as_term(cutting.pieces[0].value(symbol)).xreplace({symbol: term})
    cost, best = (each if place.side > 0 else negated(each) for each in (cost, best))
    value = tree if term == found.term else formula.xreplace({symbol: term})
    for piece in cutting.pieces if parts[2:] else ():  # many pieces at once are too much for z3
        ends = ((op, end) for op, end in ((">=", piece.lower), ("<=", piece.upper)) if abs(end) != oo)
        slacks.identity(best, value, place.under(*(t.Compare(term, op, as_term(end)) for op, end in ends)))
    slacks.identity(best, value, place)
    if value != tree:
        slacks.noted(value, tree, place)
    return slacks.noted(cost, tree, place)


def require_domains(tree: Tree, place: Position, slacks: Slacks) -> None:
    """A function's meaning is convex only for the parameters that it is defined for."""
    for call in (node for node in subtrees(tree) if isinstance(node, t.Call) and slacks.moves(node)):
        for need in (need for need in conjuncts(domain(call)) if isinstance(need, t.Compare)):
            if not slacks.moves(need) and not is_surely(
                added([need.left, negated(need.right)]), need.op, slacks.given, place.guards
            ):
                raise place.refusal(call, f"needs {need}; if that holds, state it in given=")


def _direction(cutting: Cutting, tree: Tree, term: Tree, place: Position, slacks: Slacks) -> int:
    """1 if the function rises over all values that the term can have, and -1 if it falls."""
    sign = weak_sign(term, slacks.given, place.guards)
    for way in (1, -1):
        first, *_ = pieces = (cutting.pieces or ())[::way]
        if sign == way:
            first = next(each for each in pieces if abs(end := each[way > 0]) == oo or cutting.sign(end) == way)
        if (sign == way or not first.quadratic) and cutting.is_nonnegative(way * first.linear):
            return way
    raise place.refusal(tree, f"both falls and rises with {term}, which is not linear in the variables")


def _costs(parts: list[Ramp], term: Tree, place: Position, slacks: Slacks) -> tuple[Tree, Tree]:
    """The ramps' cost in their slacks, and at the slacks' best values."""
    costs, bests, signed = list[Tree](), list[Tree](), list[Tree]()
    for ramp in parts:
        own = {slacks.new(stretch.least, place): stretch for stretch in ramp.stretches(term)}
        key = "margin" if term.has(t.LABELS) else "residual"
        slacks.constrain(key, guarded(place.guards, ramp.link(term, own)), term, numbered=False)
        signed += [slack for slack, stretch in own.items() if stretch.is_signed]
        cost = [part for slack, stretch in own.items() for part in stretch.cost(slack)]
        best = [part for stretch in own.values() for part in stretch.cost(stretch.least)]
        slacks.lemmas.append(guarded(place.guards, t.Compare(added(cost), ">=", added(best))))
        costs, bests = costs + cost, bests + best
    for slack in signed:
        slacks.constrain("slack", guarded(place.guards, t.Compare(slack, ">=", t.ZERO)), term, numbered=False)
    level = as_term(parts[0].piece.value(parts[0].anchor))
    return added([*costs, level]), added([*bests, level])
