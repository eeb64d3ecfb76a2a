"""Proofs that a point of a cone and one of its dual cone have a product with a sign, as conic duals need them.

Such a statement is an implication that holds by itself, whatever terms stand in it. So all hypotheses are left out.
"""

from __future__ import annotations

from derivations.language import terms as t
from derivations.language.atoms import ATOMS
from derivations.language.calls import written_out
from derivations.language.sugar import Nested, under_root
from derivations.language.terms import Tree
from derivations.language.trees import conjuncts, free_indices, fresh_index, length_of, spellings, subtrees
from derivations.proof.core import axioms
from derivations.proof.core.algebra import ONE, summed
from derivations.proof.core.context import Context
from derivations.proof.core.normal import index_term, normal
from derivations.proof.core.polynomial import Poly, total
from derivations.proof.core.sequent import Sequent
from derivations.proof.core.solver import Budget
from derivations.proof.search.transcendental import transcendental_instances

_LINEAR, _EFFORT = 0, 400_000


def pair_cones(sequent: Sequent, budget: Budget) -> bool:
    """Whether the conclusion is of that kind, and has been proved."""
    match sequent.conclusion:
        case t.Or(args=(t.Not(premise), t.Compare() as conclusion)):
            premises = [each for each in conjuncts(premise) if isinstance(each, t.Compare)]
        case _:
            return False
    alone, bounds = sequent.keeping(lambda _: False), [each for each in premises if under_root(each.left)]
    if len(bounds) == 2 and _outline(bounds[0]) == _outline(bounds[1]):
        context = alone.denied(budget)
        _cauchy_schwarz(context, *bounds)
        return context.is_contradictory(_LINEAR)
    match premises:
        case [t.Compare(t.Mul(args=(weight, ratio)), "==", rate), t.Compare(t.Exp(power), _, limit), *_]:
            context = alone.denied(budget)
            _tangent(context, weight, ratio, rate, power, limit)
            return context.is_contradictory(_LINEAR)
    if not (premise.has(t.Exp) and conclusion.has(t.Log)) and not (premise.has(t.Log) and conclusion.has(t.Exp)):
        return False
    for power in dict.fromkeys(node.operand for node in subtrees(premise) if isinstance(node, t.Exp)):
        if free_indices(power) and isinstance(power, t.Term) and conclusion.has(power):
            alone = alone.generalised(power)
    context = alone.denied(budget)
    for axiom, *arguments in transcendental_instances(context.instances(), thorough=False):
        context.use(axiom, *arguments)
    return context.is_contradictory(_EFFORT)


def _tangent(context: Context, weight: Tree, ratio: Tree, rate: Tree, power: Tree, limit: Tree) -> None:
    """The tangent of exp whose slope is `ratio`, times the weight. `rate` is their product."""
    trees = weight, ratio, rate, power, limit, t.Exp(power), t.Log(ratio), written_out(ATOMS["xlogx"](ratio))
    w, a, u, r, z, exp, log, entropy = map(normal, trees)
    points = [atom for atom in (*exp.atoms, *log.atoms) if atom.head in ("exp", "log")]
    if len(points) == 2:
        context.use(axioms.exp_tangent, *points)
        context.use(axioms.exp_product, points[:1], points[1:])
    for term in (a, exp, z - exp, a - exp, entropy, entropy - a * log, exp - a * (ONE + r - log)):
        context.use(axioms.product_sign, w, term)
    for pair in ((u, r), (u, r - log), (w * a - u, r), (w * a - u, log)):
        context.use(axioms.product_sign, *pair)


def _outline(bound: Tree) -> list[object]:
    return [(length_of(term), over, guards) for term, over, guards in under_root(bound.left) or ()]


def _entries(one: Nested, other: Nested) -> tuple[Poly, Poly, list[str]]:
    """Two parts as numbers, with the indices that those run over."""
    terms, over = [one.term, other.term], list(one.over)
    if length := length_of(one.term):
        over.append(index := fresh_index(length, spellings(*terms, *over)))
        terms = [t.Coordinate(term, index) for term in terms]
    first, second = (normal(t.Cases(t.And(*one.guards), term, t.ZERO)) for term in terms)
    return first, second, [str(index_term(index)) for index in over]


def _cauchy_schwarz(context: Context, point: Tree, dual: Tree) -> None:
    """From ‖a‖ <= t and ‖u‖ <= λ to ⟨u, a⟩ <= λ t, in steps that are linear but for the signs of products."""

    def signs(*pairs: tuple[Poly, Poly]) -> None:
        for pair in pairs:
            context.use(axioms.product_sign, *pair)

    a, limit, u, weight = map(normal, (point.left, point.right, dual.left, dual.right))
    signs((weight - u, limit), (u, limit - a), (u, a))
    if isinstance(point.left, t.Norm) and isinstance(dual.left, t.Norm):
        return context.use(axioms.length_bound, normal(point.left.operand), normal(dual.left.operand))
    own, others, products = [], [], []
    for parts in zip(under_root(point.left) or (), under_root(dual.left) or (), strict=False):
        left, right, over = _entries(*parts)
        own.append(summed(left * left, *over))
        others.append(summed(right * right, *over))
        products.append(summed(left * right, *over))
        for term in (left, right, u * left - a * right):
            context.use(axioms.sum_of_squares, term, *over)
        context.use(axioms.cauchy_schwarz_for_sums, left, right, *over)
        signs((own[-1], others[-1]), (products[-1], products[-1]))
    signs((u * u, a * a - total(own)), (a * a, u * u - total(others)), (a, a), (u, u), (u * a, u * a - total(products)))
