"""From a risk form to a quadratic program: a slack variable in place of each max, abs and 1-norm.

Where making a term smaller can only help, as for a cost that is minimised, a variable that is at least the term can
stand in for it. That is `side` 1 below; on side -1, larger helps, and the variable is at most the term.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import chain, count
from typing import NamedTuple

from sympy import Integer, Symbol

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree, size_of
from derivations.language.text import printable
from derivations.language.trees import (
    free_indices,
    free_sizes,
    fresh_index,
    rebuilt,
    reindex,
    spellings,
    subtrees,
)
from derivations.proof.algebra.signs import all_of, guarded
from derivations.proof.algebra.summands import mentions, opposite
from derivations.proof.algebra.tidy import negated, summed
from derivations.proof.algebra.writing import added, multiplied
from derivations.proof.core.normal import normal, requirements
from derivations.proof.proposition import is_surely, weak_sign
from derivations.proof.step import Step
from derivations.transforms.lowering.convexity import require_convex
from derivations.transforms.lowering.sides import degree, sides, spread

_KINKS = (t.Max, t.Min, t.Abs, t.Largest, t.Smallest, t.Cases)


class _Place(NamedTuple):
    """Where a term stands."""

    where: str  # in words
    side: int
    may_be_quadratic: bool = False
    guards: tuple[Tree, ...] = ()
    outer: frozenset[str] = frozenset()  # the indices that run around it
    kink: Tree | None = None  # the outermost one that it is part of

    def within(self, kink: Tree) -> _Place:
        return self if self.kink is not None else self._replace(may_be_quadratic=False, kink=kink)

    def times(self, sign: int) -> _Place:
        return self._replace(side=self.side * sign)

    def under(self, *guards: Tree) -> _Place:
        return self._replace(guards=(*self.guards, *guards))

    def inside(self, binder: Tree) -> tuple[Tree, Symbol, _Place]:
        """A binder's body and index, under a name that hides no other index."""
        index = binder.index
        if index.name in self.outer:
            index = fresh_index(size_of(index), self.outer | spellings(binder))
        return reindex(binder.body, {binder.index.name: index}), index, self._replace(outer=self.outer | {index.name})

    def compared(self, bound: Tree, term: Tree) -> Tree:
        return guarded(self.guards, t.Compare(bound, ">=" if self.side > 0 else "<=", term))

    def refusal(self, term: Tree, reason: str) -> DerivationError:
        around = "" if self.kink in (None, term) else f" (inside {self.kink})"
        return DerivationError(f"not a convex QP: in {self.where}, {term}{around} {reason}")


class _Slacks:
    """The problem with slacks, the least value of each, and the lemmas that lead to "no slack costs less"."""

    def __init__(self, risk: Problem) -> None:
        self._risk, self._taken = risk, spellings(*risk.formulas)
        self._made: dict[tuple[object, ...], Tree] = {}
        # The bounds of slacks. Those on the observations come first, so that their multiplier is called alpha.
        self._losses: dict[str, Tree] = {}
        self._penalties: dict[str, Tree] = {}
        self.least: dict[Tree, Tree] = {}
        self.lemmas: list[Tree] = []
        self._objective = self._bound(
            risk.objective, _Place("the objective", 1 if risk.sense == "minimize" else -1, True)
        )
        self._constraints = {
            key: self._condition(each, _Place(f"constraint {printable(key)}", 1, outer=frozenset(free_indices(each))))
            for key, each in risk.constraints.items()
        }

    @cached_property
    def problem(self) -> Problem:
        risk = self._risk
        if (self._objective, self._constraints) == (risk.objective, dict(risk.constraints)):
            return risk
        slacks = [slack.family.name if isinstance(slack, t.Item) else slack.name for slack in self.least]
        return Problem(
            **{risk.sense: self._objective},
            over=[*risk.variables, *slacks],
            subject_to=self._losses | self._constraints | self._penalties,
            given=risk.given,
        )

    def _moves(self, tree: Tree) -> bool:
        return mentions(tree, self._risk.variables)

    def _degree(self, term: Tree) -> float:
        return degree(normal(spread(term, self._risk.variables)), self._risk.variables)

    def _has_kink(self, tree: Tree) -> bool:
        kinks = (
            node.condition if isinstance(node, t.Cases) else node for node in subtrees(tree) if isinstance(node, _KINKS)
        )
        return any(map(self._moves, kinks)) and (isinstance(tree, t.Condition) or self._degree(tree) == float("inf"))

    def _condition(self, condition: Tree, place: _Place) -> Tree:
        match condition:
            case _ if not self._has_kink(condition):
                return condition
            case t.And():
                parts = tuple(self._condition(part, place) for part in condition.args)
                return condition if parts == condition.args else t.And(*parts)
            case t.ForAll():
                body, index, place = place.inside(condition)
                return t.ForAll(self._condition(body, place), index)
            case t.Or(args=(*excuses, last)) if not any(map(self._moves, excuses)):
                return t.Or(*excuses, self._condition(last, place.under(*map(opposite, excuses))))
            case t.Compare(left, "<=" | ">=" as op, right) if self._has_kink(left) or self._has_kink(right):
                place = place.times(1 if op == "<=" else -1)
                if self._has_kink(left):
                    right = self._bound(right, place.times(-1))
                    rows = [(guards, piece, right) for guards, piece in self._pieces(left, place)]
                else:
                    rows = [(guards, left, piece) for guards, piece in self._pieces(right, place.times(-1))]
                return all_of(guarded(guards, t.Compare(one, op, other)) for guards, one, other in rows)
        return condition  # `sides` refuses it

    def _weighted(self, tree: Tree, place: _Place) -> tuple[Tree, _Place, Callable[[Tree], Tree]] | None:
        """For a product with data: the other factor, its place, and how to put a term there."""
        moving = [part for part in tree.args if self._moves(part)]
        if isinstance(tree, t.Mul) and len(moving) == 2 and moving[0] == moving[1]:
            data = [part for part in tree.args if not self._moves(part)]
            return self._weighted(t.Mul(t.ONE, *data, t.Pow(moving[0], Integer(2))), place)
        if len(moving) > 1 or (isinstance(tree, t.Div) and self._moves(tree.denominator)):
            return None

        def around(term: Tree) -> Tree:
            whole = rebuilt(tree, lambda part: term if part == moving[0] else part)
            return multiplied(whole.args) if isinstance(whole, t.Mul) else whole

        if (sign := weak_sign(weight := around(t.ONE), self._risk.given, place.guards)) is None:
            advice = f"the sign of {weight} is not known; if it has one, state it in given="
            raise place.refusal(tree, f"may curve either way: {advice}")
        for total in (node.denominator for node in subtrees(weight) if isinstance(node, t.Div)):
            if total.has(t.Sum) and is_surely(total, ">", self._risk.given, place.guards):
                self.lemmas.append(guarded(place.guards, t.Compare(total, ">", t.ZERO)))
        # A pair whose weight is 0 needs no slack, so sparse weights give few.
        tables = (part for part in tree.args if isinstance(part, t.Item) and part.indices[1:] and part != moving[0])
        return moving[0], place.times(sign).under(*(t.Compare(each, "!=", t.ZERO) for each in tables)), around

    def _bound(self, tree: Tree, place: _Place) -> Tree:
        """A polynomial that lies on the place's side of the term, and equals it where the slacks are least."""
        if not self._has_kink(tree):
            if place.kink is not None and self._degree(tree) > 1:
                raise place.refusal(tree, "is not linear in the variables")
            return tree
        match tree:
            case t.Add():
                return t.Add(*(self._bound(part, place) for part in tree.args))
            case t.Neg(operand):
                return t.Neg(self._bound(operand, place.times(-1)))
            case t.Sum():
                body, index, within = place.inside(tree)
                return self._noted(t.Sum(self._bound(body, within), index), tree, place)
            case t.Cases(condition, then, otherwise) if not self._moves(condition):
                branches = (then, condition), (otherwise, opposite(condition))
                return t.Cases(condition, *(self._bound(branch, place.under(guard)) for branch, guard in branches))
            case t.Cases(condition, t.Pow(base, 2), 0) if not isinstance(
                root := _as_max(t.Cases(condition, base, t.ZERO)), t.Cases
            ):
                return self._noted(self._bound(t.Pow(root, Integer(2)), place), tree, place)
            case t.Mul() | t.Div() if weighted := self._weighted(tree, place):
                factor, within, around = weighted
                return around(self._bound(factor, within))
            case t.Pow(base, 1):
                return self._bound(base, place)
            case t.Pow(base, 2) if place.may_be_quadratic:
                return self._noted(t.Pow(self._squared(base, tree, place), tree.exponent), tree, place)
            case _ if isinstance(kink := _as_max(tree), _KINKS[:-1]):
                slack = self._slack(tree, kink, place)
                return self._noted(slack, tree, place)
        raise place.refusal(tree, f"is not {'quadratic' if place.may_be_quadratic else 'linear'} in the variables")

    def _noted(self, bound: Tree, tree: Tree, place: _Place) -> Tree:
        self.lemmas.append(place.compared(bound, tree))
        return bound

    def _squared(self, base: Tree, square: Tree, place: _Place) -> Tree:
        """A square grows with a base that is never negative, and falls with one that is never positive."""
        if place.side < 0:
            raise place.refusal(square, "is convex, but stands where a concave term is needed")
        if (sign := weak_sign(base, self._risk.given, place.guards)) is None:
            raise place.refusal(square, "is the square of a term that has a kink and may take either sign")
        place = place.times(sign).within(square)
        if isinstance(base, t.Max if sign > 0 else t.Min) and t.ZERO in base.args:
            # The square keeps the slack from crossing 0, with no constraint.
            others = [part for part in base.args if part != 0]
            return self._slack(base, base.func(*others) if others[1:] else others[0], place)
        return self._bound(base, place)

    def _slack(self, value: Tree, kink: Tree, place: _Place) -> Tree:
        """A variable that lies beyond each piece of `kink`, and is `value` at its best."""
        if (key := (kink, place.side, place.guards)) not in self._made:
            pieces = list(self._pieces(kink, place))
            names = chain(("zeta", "xi"), (f"zeta{number}" for number in count(1)))
            self._taken.add(name := next(name for name in names if name not in self._taken))
            free = sorted(free_sizes(t.Add(value, *place.guards, t.ZERO)).items(), key=lambda pair: pair[1] != "n")
            slack = t.Item(Symbol(name), *(t.index(*pair) for pair in free)) if free else Symbol(name)
            keys = (label for number in count(1) if (label := f"{name} {number}") not in self._risk.constraints)
            bounds = self._losses if mentions(value, ["x", "y"]) else self._penalties
            for guards, piece in sorted(pieces, key=lambda pair: not self._moves(pair[1])):
                bounds[next(keys)] = place.under(*guards).compared(slack, piece)
            self._made[key] = slack
            self.least[slack] = summed(value, (), place.guards if requirements(value) else ())
        return self._made[key]

    def _pieces(self, tree: Tree, place: _Place) -> Iterator[tuple[tuple[Tree, ...], Tree]]:
        """Linear terms, each under guards, of which the term is the greatest (on side -1, the least)."""
        kink = _as_max(tree) if self._has_kink(tree) else None
        if isinstance(kink, _KINKS[:-1]):
            is_convex = not isinstance(kink, t.Min | t.Smallest)
            if is_convex != (place.side > 0):
                has, needs = ("convex", "concave") if is_convex else ("concave", "convex")
                raise place.refusal(tree, f"is {has}, but stands where a {needs} term is needed")
            place = place.within(tree)
        match kink:
            case t.Max() | t.Min():
                yield from (piece for part in kink.args for piece in self._pieces(part, place))
            case t.Abs(operand):
                sign = weak_sign(operand, self._risk.given, place.guards) if self._has_kink(operand) else None
                for part in {1: [operand], -1: [negated(operand)], None: [operand, negated(operand)]}[sign]:
                    yield from self._pieces(part, place)
            case t.Largest() | t.Smallest():
                body, _, place = place.inside(kink)
                only, body = ((body.condition,), body.value) if isinstance(body, t.Only) else ((), body)
                yield from (((*only, *guards), piece) for guards, piece in self._pieces(body, place.under(*only)))
            case t.Neg(operand):
                yield from ((guards, negated(piece)) for guards, piece in self._pieces(operand, place.times(-1)))
            case t.Add() if len(kinked := [part for part in tree.args if self._has_kink(part)]) == 1:
                for guards, piece in self._pieces(kinked[0], place):
                    yield guards, added(piece if each == kinked[0] else self._bound(each, place) for each in tree.args)
            case t.Mul() | t.Div() if weighted := self._weighted(tree, place):
                factor, within, around = weighted
                yield from ((guards, around(piece)) for guards, piece in self._pieces(factor, within))
            case _:
                yield (), self._bound(tree, place)


def _as_max(tree: Tree) -> Tree:
    """A choice such as `1 - m if m <= 1 else 0` as the max or min that it is."""
    match tree:
        case t.Cases(t.Compare(left, "<" | "<=" | ">" | ">=" as op, right), then, otherwise):
            room = (normal(left) - normal(right)).scaled(1 if ">" in op else -1)
            gain = normal(then) - normal(otherwise)
            if room and gain:
                rate = next(iter(gain.terms.values())) / next(iter(room.terms.values()))
                if gain == room.scaled(rate):
                    return (t.Max if rate > 0 else t.Min)(then, otherwise)
    return tree


@lru_cache(maxsize=256)
def _slacks(problem: Problem) -> _Slacks:
    return _Slacks(problem)


def slack_qp(problem: Problem) -> Problem:
    """`to_qp(problem).second`, without the Step and with no proof that the quadratic part is convex."""
    if not isinstance(problem, Problem):
        raise DerivationError(f"a Problem is needed here, not {type(problem).__name__}")
    return _slacks(problem).problem


def to_qp(problem: Problem) -> Step:
    """The Step to an equivalent convex quadratic program, with slack variables in place of what has a kink.

    That is each convex `max`, `abs`, `largest`, `norm(v, 1)` and `norm(v, inf)`, the square of one that is never
    negative, and their concave twins. `second` is the QP, `forward` has the least value of each slack, and `check()`
    proves the Step. The slacks are called `zeta`, `xi`, `zeta1`... and come after the problem's own variables.

    Raises:
        DerivationError: The problem is no convex QP under its `given`; the message names the term.
    """
    qp, slacks = slack_qp(problem), _slacks(problem)
    sides(qp)
    require_convex(qp)
    why = "Each slack bounds a term with a kink, and nothing is gained by keeping it apart from that term."
    return Step(
        problem,
        qp,
        forward=slacks.least,
        second_lemmas=list(dict.fromkeys(slacks.lemmas)),
        why=why if slacks.least else "A bound on the greatest of some terms bounds each." if qp != problem else "",
    )
