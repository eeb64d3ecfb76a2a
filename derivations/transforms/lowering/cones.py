"""Constraints that say, by a second-order or an exponential cone, that a convex term is at most a linear one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import sympy
from sympy import Integer, Symbol

from derivations.language import terms as t
from derivations.language.atoms import atom_of
from derivations.language.sugar import HALF, sqrt
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, is_vector, rebuilt
from derivations.proof.algebra.signs import guarded
from derivations.proof.algebra.summands import opposite
from derivations.proof.algebra.tidy import flattened, minus, negated, summed
from derivations.proof.algebra.writing import added, multiplied
from derivations.proof.core.normal import normal
from derivations.proof.proposition import is_surely
from derivations.proof.search.outline import as_square
from derivations.transforms.lowering.place import Position
from derivations.transforms.lowering.sides import low_and_high
from derivations.transforms.lowering.slacks import Slacks
from derivations.transforms.pieces import as_term

TWO = Integer(2)


class Share(NamedTuple):
    """One part of a sum: `weight` times `term`, summed over the indices that pass `guards`."""

    term: Tree
    place: Position
    weight: Tree = t.ONE
    over: tuple[Symbol, ...] = ()
    guards: tuple[Tree, ...] = ()

    @property
    def around(self) -> Position:
        """The place of the whole sum."""
        return self.place._replace(guards=self.place.guards[: len(self.place.guards) - len(self.guards)])

    def whole(self, term: Tree) -> Tree:
        return summed(term, self.over, self.guards)


def _square(base: Tree) -> Tree:
    return t.Pow(t.Norm(base) if is_vector(base) else base, TWO)


def _root(weight: Tree) -> Tree:
    number = t.fraction(weight)
    return as_term(root) if number is not None and (root := sympy.sqrt(number)).is_Rational else sqrt(weight)


def _is_root(tree: Tree) -> bool:
    return isinstance(tree, t.Pow) and not isinstance(tree, t.RealPow) and t.fraction(tree.exponent) == HALF


def undoing(tree: Tree) -> Callable[[Tree], Tree] | None:
    """For a log or a root: the convex function f for which f(s) <= the operand keeps s below the tree."""
    if _is_root(tree):
        return _square
    return t.Exp if isinstance(tree, t.Log) else None


class Epigraphs:
    """It calls back into the lowering for what stands inside a function."""

    def __init__(
        self,
        slacks: Slacks,
        bound: Callable[[Tree, Position], Tree],
        condition: Callable[[Tree, Position], Tree],
        grows: Callable[[Tree, Tree, Position], Tree],
    ) -> None:
        self._slacks, self._bound, self._condition, self._grows = slacks, bound, condition, grows

    def takes(self, tree: Tree) -> bool:
        """Whether the function at the top of this tree is one for a cone, if its operands allow."""
        if self._slacks.degree(tree) < float("inf"):
            return False
        if isinstance(tree, t.Log):
            return tree.operand.has(t.Exp, t.RealPow)
        if _is_root(tree):
            return self._slacks.degree(tree.base) > 1
        return isinstance(tree, t.Norm | t.RealPow) or bool((atom := atom_of(tree)) and atom[0].cone)

    def with_weight_outside(self, tree: Tree, place: Position) -> Tree | None:
        """√(Σ r²/n) as √(1/n) √(Σ r²)."""
        if not (isinstance(tree, t.Pow) and t.fraction(tree.exponent) == HALF):
            return None
        share, *others = self._shares(Share(tree.base, place))
        if others or share.weight == 1 or free_indices(share.weight) or not self._has_sign(share.weight, ">=", place):
            return None
        return t.Mul(_root(share.weight), sqrt(share.whole(share.term)))

    def at_most(self, tree: Tree, limit: Tree, place: Position) -> Tree:
        """A condition that keeps the tree below the linear `limit`, and rules out nothing else."""
        inner = place.within(tree)
        match tree:
            case t.Log():
                return self._log_of_a_sum(tree, limit, inner)
            case t.RealPow(base, exponent) if not self._slacks.moves(base):
                return self.at_most(t.Exp(t.Mul(t.Log(base), exponent)), limit, place)
            case t.RealPow():
                raise place.refusal(tree, "has a variable in its base, and an exponent that is no number")
            case t.Pow(base):
                cone = self._root_of(list(self._shares(Share(base, inner))))
            case _:
                row, operands = atom_of(tree) or (None, ())
                if not (row and row.rises) and (curved := [each for each in operands if self._slacks.degree(each) > 1]):
                    raise inner.refusal(curved[0], "is not linear in the variables")
                cone = rebuilt(tree, lambda part: self._bound(part, inner) if part in operands else part)
        return t.Compare(cone if cone == tree else self._slacks.noted(cone, tree, place), "<=", limit)

    def of_squares(self, comparison: Tree, place: Position) -> Tree:
        """The cone for a convex quadratic comparison. q <= t says that √((t - 1)² + 4q) <= t + 1."""
        slacks, (low, high), place = self._slacks, low_and_high(comparison), place._replace(side=1)
        shares = list(self._shares(Share(minus(low, high), place)))
        squares = [each for each in shares if slacks.degree(each.term) > 1]
        rest = (each.whole(_scaled(each.weight, each.term)) for each in shares if each not in squares)
        limit, (first, *others) = flattened(negated(added(rest))), squares
        if not others and not first.over and not first.guards and self._has_sign(first.weight, ">", first.place):
            limit, squares = _divided(limit, first.weight), [first._replace(weight=t.ONE)]
        if not slacks.moves(limit) and self._has_sign(limit, ">=", place):
            cone = t.Compare(self._root_of(squares), "<=", _root(limit))
        else:
            doubled = [each._replace(weight=multiplied([Integer(4), each.weight])) for each in squares]
            root = self._root_of([Share(_square(minus(limit, t.ONE)), place), *doubled])
            cone = t.Compare(root, "<=", added([limit, t.ONE]))
        slacks.lemmas.append(guarded(place.guards, comparison))
        return cone

    def _has_sign(self, term: Tree, op: str, place: Position) -> bool:
        return is_surely(term, op, self._slacks.given, place.guards)

    def _shares(self, share: Share) -> Iterator[Share]:
        """A sum taken apart, down to what is linear or is no sum or product with data."""
        tree, place, moves = share.term, share.place, self._slacks.moves
        moving = [part for part in tree.args if moves(part)]
        parts = []
        match tree:
            case _ if self._slacks.degree(tree) <= 1:
                pass
            case t.Add():
                parts = [share._replace(term=part) for part in tree.args]
            case t.Neg(operand):
                parts = [share._replace(term=operand, weight=negated(share.weight))]
            case t.Sum():
                body, index, within = place.inside(tree)
                parts = [share._replace(term=body, place=within, over=(*share.over, index))]
            case t.Cases(condition, then, otherwise) if not moves(condition):
                for branch, guard in ((then, condition), (otherwise, opposite(condition))):
                    parts += [share._replace(term=branch, place=place.under(guard), guards=(*share.guards, guard))]
            case t.Div(numerator, denominator) if not moves(denominator):
                parts = [share._replace(term=numerator, weight=t.Div(share.weight, denominator))]
            case t.Mul() if len(set(moving)) == 1 and len(moving) < 3:
                weight = multiplied([share.weight, *(part for part in tree.args if not moves(part))])
                parts = [share._replace(term=t.Pow(moving[0], TWO) if moving[1:] else moving[0], weight=weight)]
            case t.Dot(left, right) if normal(left) == normal(right):
                parts = [share._replace(term=_square(left))]
        if not parts and share.over[1:] and self._slacks.degree(tree) == 2:
            square, left = as_square(tree, list(share.over))
            if square != tree and normal(summed(square, left)) == normal(summed(tree, share.over)) and not share.guards:
                parts = [share._replace(term=square, over=tuple(left))]
        if parts or tree == 0:
            yield from (each for part in parts for each in self._shares(part))
        else:
            yield share

    def _require_weight(self, share: Share, weight: Tree) -> None:
        term, place = share.term, share.place
        if self._has_sign(weight, ">=", place):
            return
        if not self._slacks.moves(term) or not self._has_sign(weight, "<=", place):
            raise place.refusal(term, f"needs {weight} >= 0; if that holds, state it in given=")
        reason = "is convex, but stands where a concave term is needed"
        if isinstance(term, t.Pow) and isinstance(term.base, Symbol) and place.kink is None:
            reason += f". If {term.base} is a radius, write a plain variable such as {term.base}2 for every {term}"
        raise place.refusal(term, reason)

    def _root_of(self, shares: list[Share]) -> Tree:
        """The root of plain squares of linear terms, whose sum bounds that of the shares."""
        slacks, squares, stated = self._slacks, [], []
        for share in shares:
            term, place, weight = share[:3]
            if isinstance(term, t.Pow) and term.exponent == 2:
                base = term.base.operand if isinstance(term.base, t.Norm | t.Abs) else term.base
                if slacks.degree(base) > 1:
                    base = self._grows(term.base, term, place)
            elif slacks.moves(term):
                advice = "has to be written as a sum of squares, as w'Qw is with a factor of Q"
                raise place.refusal(term, f"is no square; a convex quadratic in that place {advice}")
            else:
                base, weight, term = t.ONE, multiplied([weight, term]), t.ONE
            self._require_weight(share, weight)
            square = _square(multiplied([_root(weight), base]))
            stated.append(share.whole(own := _scaled(weight, term)))
            squares.append(share.whole(square))
            if normal(square) != normal(own):
                slacks.noted(square, own, place)
                slacks.noted(squares[-1], stated[-1], share.around)
        whole = added(squares)
        return whole.base if isinstance(whole, t.Pow) and isinstance(whole.base, t.Norm) else sqrt(whole)

    def _log_of_a_sum(self, tree: Tree, limit: Tree, place: Position) -> Tree:
        """log Σ exp(r) <= t says that Σ exp(r - t) <= 1."""
        slacks, parts, scale = self._slacks, [], t.Exp(limit)
        for share in self._shares(Share(tree.operand, place)):
            term, weight = share.term, share.weight
            if not slacks.moves(term):
                power, term, weight = negated(limit), t.ONE, multiplied([weight, term])
            elif isinstance(term, t.Exp | t.RealPow) and not (isinstance(term, t.Pow) and slacks.moves(term.base)):
                power = minus(
                    term.operand if isinstance(term, t.Exp) else t.Mul(t.Log(term.base), term.exponent), limit
                )
            else:
                raise place.refusal(term, "is no exponential; only the log of a sum of those is convex")
            self._require_weight(share, weight)
            parts.append(share.whole(scaled := _scaled(weight, t.Exp(power))))
            slacks.identity(t.Mul(scale, scaled), _scaled(weight, term), share.place)
            slacks.identity(t.Mul(scale, parts[-1]), share.whole(_scaled(weight, term)), place)
        # The term with the data comes first, so that its multiplier is called alpha.
        total = added(sorted(parts, key=lambda part: not part.has(t.POINTS)))
        condition = self._condition(t.Compare(total, "<=", t.ONE), place)
        lemmas = [place.compared(scale, tree.operand), place.compared(t.ONE, total)]
        slacks.lemmas += [*lemmas[::-1], place.compared(limit, tree)]
        slacks.attained += map(slacks.at_least, lemmas)
        return condition


def _scaled(weight: Tree, term: Tree) -> Tree:
    return negated(_scaled(weight.operand, term)) if isinstance(weight, t.Neg) else multiplied([weight, term])


def _divided(term: Tree, weight: Tree) -> Tree:
    number = t.fraction(weight)
    return t.Div(term, weight) if number is None else multiplied([as_term(1 / number), term])
