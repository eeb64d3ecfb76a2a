"""Simpler forms of a problem: without a monotone function round the objective, a split variable or a shifted one."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from sympy import Integer

from derivations.language import terms as t
from derivations.language.printing import pretty
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import Shape, free_indices, primed, shapes, spellings, substitute, subtrees
from derivations.proof.algebra.summands import Summand, mentions
from derivations.proof.algebra.tidy import minus
from derivations.proof.core.normal import normal
from derivations.proof.core.statements import Transform
from derivations.proof.maps.arithmetic import number_in, opened, products, sign_guess, split, tidy, written
from derivations.proof.maps.links import Link, T, assignment, cell_of, clauses, mapped, restated
from derivations.proof.maps.pinning import solved

_TWO = Integer(2)


class _Wrapper(NamedTuple):
    """The objective is `wrap` at `inner`, and `unwrap` undoes that. Both are terms in `T`."""

    inner: Tree
    wrap: Transform
    unwrap: Transform
    why: str
    why_back: str
    direction: int = 1


def _on(function: Tree, op: str = "") -> Transform:
    return Transform(function, (t.Compare(T, op, t.ZERO),) if op else ())


def _raised(base: Tree, exponent: Fraction) -> Tree:
    return t.Pow(base, written([Summand(exponent)]))


def _wrapper(base: Tree, power: int) -> _Wrapper | None:
    squaring = "Squaring keeps the order of nonnegative numbers."
    rooting = "A root keeps the order of nonnegative numbers."
    logs, exps = "The logarithm keeps the order of positive numbers.", "The exponential keeps the order of numbers."
    if power < 0:
        inner, flip = written([Summand(Fraction(1), ((base, -power),))]), _on(t.Div(t.ONE, T), ">")
        why = "The greater a positive number is, the smaller is its reciprocal."
        return _Wrapper(inner, flip, flip, why, why, -1)
    if power > 1:
        if power == 2 and isinstance(base, t.Norm):
            return None
        up, down = (_on(_raised(T, exponent), ">=") for exponent in (Fraction(power), Fraction(1, power)))
        return _Wrapper(base, up, down, rooting, "A power keeps the order of nonnegative numbers.")
    match base:
        case t.Norm() | t.Abs():
            root, half_square = _raised(t.Mul(_TWO, T), Fraction(1, 2)), t.Div(t.Pow(T, _TWO), _TWO)
            return _Wrapper(t.Div(t.Pow(base, _TWO), _TWO), _on(root, ">="), _on(half_square, ">="), squaring, rooting)
        case t.Pow(inner, exponent) if (rate := number_in(exponent)) and rate > 0:
            wrap, unwrap = _on(_raised(T, rate), ">="), _on(_raised(T, 1 / rate), ">=")
            return _Wrapper(inner, wrap, unwrap, "A positive power keeps the order of nonnegative numbers.", rooting)
        case t.Log(inner):
            return _Wrapper(inner, _on(t.Log(T), ">"), _on(t.Exp(T)), exps, logs)
        case t.Exp(inner):
            return _Wrapper(inner, _on(t.Exp(T)), _on(t.Log(T), ">"), logs, exps)
    return None


def unwrappings(problem: Problem) -> Iterator[Link]:
    """Where the objective is `rate * g(inner) + offset` with g monotone, the problem of optimising `inner`."""
    variables, parts = problem.variables, products(problem.objective)
    varying = [(part, pair) for part in parts for pair in part.factors if mentions(pair[0], variables)]
    if len(varying) != 1 or (wrapper := _wrapper(*varying[0][1])) is None:
        return
    part = varying[0][0]
    rate = split(part, variables)[1]
    offset = written(other for other in parts if other != part)
    bare = {T: t.Div(minus(T, offset), written([rate]))}
    transform = Transform(mapped(wrapper.unwrap.function, bare), tuple(mapped(c, bare) for c in wrapper.unwrap.domain))
    inverse = wrapper.wrap._replace(function=tidy(t.Add(t.Mul(written([rate]), wrapper.wrap.function), offset)))
    keeps_sense = wrapper.direction * sign_guess(rate, variables) > 0
    sense = "minimize" if keeps_sense == (problem.sense == "minimize") else "maximize"
    simpler = restated(problem, wrapper.inner, sense=sense)
    yield Link(problem, simpler, wrapper.why, wrapper.why_back, transform=transform, inverse=inverse)


def _is_subtracted(name: str, problem: Problem) -> bool:
    negated = (node.operand for tree in problem.formulas for node in subtrees(tree) if isinstance(node, t.Neg))
    return any(shapes(term).keys() == {name} for term in negated)


def merges(problem: Problem, plus: str, less: str) -> Iterator[Link]:
    """Where two nonnegative variables count only by their difference and their sum, the problem in the difference."""
    one, other, variables = problem.shapes[plus], problem.shapes[less], problem.variables
    if (one.sizes, one.length) != (other.sizes, other.length):
        return
    if _is_subtracted(plus, problem) and not _is_subtracted(less, problem):  # the difference keeps its written sign
        plus, less, one, other = less, plus, other, one
    whole = _renamed(one, primed(plus, spellings(*problem.formulas)))
    own, cell = problem.reference(plus), cell_of(problem, plus)
    name, second, difference = whole.symbol.name, *(_like(own, shape) for shape in (other, whole))
    signs, caps, rest = set(), [], []
    for clause in clauses(problem.constraints.values()):
        bounds = {each: bound for each in (plus, less) if (bound := solved(clause, each, variables))}
        each, bound = bounds.popitem() if len(bounds) == 1 else ("", None)
        if bound is None or clause.op != ">=" or clause.guard is not None or mentions(bound.value, variables):
            rest.append(clause.tree)
        elif bound.side > 0 and bound.value == 0:
            signs.add(each)
        else:
            caps.append(mapped(clause.tree, {own: difference, second: t.Neg(difference)}))
    if signs != {plus, less}:
        return
    halves = {own: t.Add(own, difference), second: minus(own, difference)}
    for tree in (problem.objective, *(clause.room for clause in clauses(rest) if clause.room is not None)):
        terms = [{n for atom, _ in monomial for n in atom.names} for monomial in normal(substitute(tree, halves)).terms]
        groups = terms if tree is problem.objective else [set().union(*terms)]
        if any({plus, name} <= group for group in groups):
            return
    signed = substitute(cell, {own: difference})
    negative_part = assignment(substitute(cell, {own: second}), t.Div(minus(t.Abs(signed), signed), _TWO))

    def merged(tree: Tree) -> Tree:
        tree = mapped(tree, {own: t.Add(difference, second)})
        return opened(substitute(tree, negative_part), [name]) if mentions(tree, [less]) else tree

    over = [name if each == plus else each for each in variables]
    simpler = restated(problem, merged(problem.objective), [*map(merged, rest), *caps], over)
    parts = assignment(substitute(cell, {own: second}), t.Max(t.ZERO, t.Neg(signed)))
    # Whole vectors cancel in an inner product, where their coordinates would not.
    parts[own] = t.Add(difference, parts[second]) if one.length else t.Max(t.ZERO, signed)
    both, new = f"{pretty(one.symbol)} and {pretty(other.symbol)}", pretty(whole.symbol)
    why = f"Lowering {both} together never hurts, so one of the two is zero, and their difference {new} says all."
    why_back = f"Split {new} into its positive and negative parts, {both}."
    yield Link(problem, simpler, why, why_back, {difference: minus(own, second)}, parts)


def shifts(problem: Problem, name: str) -> Iterator[Link]:
    """Where a variable has a constant bound that is not zero, the problem in its distance from the bound.

    Of two bounds, one is taken only if that shortens the objective, as it does for a dual in μ = C - α.
    """
    own = [clause for clause in clauses(problem.constraints.values()) if clause.op == ">=" and clause.guard is None]
    bounds = [bound for clause in own if (bound := solved(clause, name, problem.variables))]
    bounds = [bound for bound in bounds if not mentions(bound.value, problem.variables)]
    for cell, value, side in bounds:
        if not side or value == 0 or not set(free_indices(value)) <= set(free_indices(cell)):
            continue
        old, new = (minus(value, cell),) * 2 if side < 0 else (t.Add(cell, value), minus(cell, value))
        values, shown = assignment(cell, old), pretty(problem.shapes[name].symbol)
        objective = mapped(problem.objective, values)
        if bounds[1:] and _length(objective) >= _length(tidy(problem.objective)):
            continue
        shifted = restated(problem, objective, (mapped(each, values) for each in problem.constraints.values()))
        why = f"Measure {shown} from its bound.", f"Move the origin of {shown}."
        yield Link(problem, shifted, *why, assignment(cell, new), values)


def _length(tree: Tree) -> int:
    return sum(1 for _ in subtrees(tree))


def _renamed(shape: Shape, name: str) -> Shape:
    return Shape(t.Vector(name, shape.length) if shape.length else type(shape.symbol)(name), shape.sizes)


def _like(reference: Tree, shape: Shape) -> Tree:
    return shape.at(*reference.indices) if isinstance(reference, t.Item) else shape.symbol
