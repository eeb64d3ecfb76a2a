"""The one lowering: each convex term gives way to slack variables, until only squares, lines and cones are left."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress

from sympy import Integer

from derivations.language import terms as t
from derivations.language.atoms import ATOMS, atom_of
from derivations.language.calls import meaning
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, rebuilt, subtrees
from derivations.printable import printable
from derivations.proof.algebra.halves import over_all_rows
from derivations.proof.algebra.signs import all_of, guarded
from derivations.proof.algebra.summands import mentions, name_and_indices, opposite
from derivations.proof.algebra.tidy import negated
from derivations.proof.algebra.writing import added, multiplied
from derivations.proof.core.normal import normal
from derivations.proof.proposition import is_surely, weak_sign
from derivations.transforms.lowering.cones import Epigraphs, undoing
from derivations.transforms.lowering.likelihoods import logs_apart
from derivations.transforms.lowering.one_term import of_one_term
from derivations.transforms.lowering.piecewise import by_ramps, require_domains
from derivations.transforms.lowering.place import NotConvex, Position
from derivations.transforms.lowering.sides import cone_parts, low_and_high
from derivations.transforms.lowering.slacks import Slacks

_KINKS = (t.Max, t.Min, t.Abs, t.Largest, t.Smallest)


class Lowering:
    """A term is taken apart by its form, and where that does not show it to be convex, by its pieces.

    Args:
        stated: The problem.
        by_pieces: Try the pieces first, and those of a square of the rows too. The dual is then a box if it can be.
        with_cones: Allow cones beside the linear constraints.
    """

    def __init__(self, stated: Problem, by_pieces: bool, with_cones: bool) -> None:
        self.slacks, self._by_pieces, self._given = Slacks(stated), by_pieces, stated.given
        self._moves, self._degree = self.slacks.moves, self.slacks.degree
        self._cones = Epigraphs(self.slacks, self._bound, self._condition, self._grows) if with_cones else None
        objective = self._bound(
            over_all_rows(stated.objective, stated.variables, self._has_kink),
            Position("the objective", 1 if stated.sense == "minimize" else -1, True),
        )
        constraints = {
            key: self._condition(each, Position(f"constraint {printable(key)}", 1, outer=frozenset(free_indices(each))))
            for key, each in stated.constraints.items()
        }
        self.problem = self.slacks.problem(objective, constraints)

    def _has_kink(self, tree: Tree) -> bool:
        return self._degree(tree) == float("inf")

    def _condition(self, condition: Tree, place: Position) -> Tree:
        match condition:
            case t.And():
                parts = tuple(self._condition(part, place) for part in condition.args)
                return condition if parts == condition.args else t.And(*parts)
            case t.ForAll():
                body, index, place = place.inside(condition)
                return condition if (lowered := self._condition(body, place)) == body else t.ForAll(lowered, index)
            case t.Or(args=(*excuses, last)) if not any(map(self._moves, excuses)):
                return t.Or(*excuses, self._condition(last, place.under(*map(opposite, excuses))))
            case t.Compare(left, "<=" | ">=", right) if max(self._degree(left), self._degree(right)) > 1:
                return self._comparison(condition, place._replace(side=1, may_be_quadratic=bool(self._cones)))
        return condition  # `sides` refuses it, unless it is linear

    def _comparison(self, comparison: Tree, place: Position) -> Tree:
        (left, op, right), (low, high) = (comparison.left, comparison.op, comparison.right), low_and_high(comparison)
        if self._cones and cone_parts(comparison, self.slacks.variables, place.outer):
            return comparison
        if self._cones and self._cones.takes(low) and logs_apart(low, place, self.slacks) is None:
            return self._cones.at_most(low, self._bound(high, place.within(high).times(-1)), place)
        place = place.times(1 if op == "<=" else -1)
        if self._has_kink(left):
            right = self._bound(right, place.times(-1))
            rows = [(guards, piece, right) for guards, piece in self._pieces(left, place)]
        else:
            left = self._bound(left, place)
            rows = [(guards, left, piece) for guards, piece in self._pieces(right, place.times(-1))]
        return all_of(guarded(g, self._row(t.Compare(one, op, other), place.under(*g))) for g, one, other in rows)

    def _row(self, comparison: Tree, place: Position) -> Tree:
        is_curved = self._cones and max(map(self._degree, low_and_high(comparison))) > 1
        return self._cones.of_squares(comparison, place) if self._cones and is_curved else comparison

    def _weighted(self, tree: Tree, place: Position) -> tuple[Tree, Position, Callable[[Tree], Tree]] | None:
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

        if (sign := weak_sign(weight := around(t.ONE), self._given, place.guards)) is None:
            advice = f"the sign of {weight} is not known; if it has one, state it in given="
            raise place.refusal(tree, f"may curve either way: {advice}")
        for total in (node.denominator for node in subtrees(weight) if isinstance(node, t.Div)):
            if total.has(t.Sum) and is_surely(total, ">", self._given, place.guards):
                self.slacks.lemmas.append(guarded(place.guards, t.Compare(total, ">", t.ZERO)))
        # A pair whose weight is 0 needs no slack, so sparse weights give few.
        tables = (part for part in tree.args if isinstance(part, t.Item) and part.indices[1:] and part != moving[0])
        return moving[0], place.times(sign).under(*(t.Compare(each, "!=", t.ZERO) for each in tables)), around

    def _bound(self, tree: Tree, place: Position) -> Tree:
        """A polynomial that lies on the place's side of the term, and equals it where the slacks are least."""
        is_wanted = self._by_pieces and self._degree(tree) > 1 and (self._has_kink(tree) or mentions(tree, ["x"]))
        if self._degree(tree) <= 1 + place.may_be_quadratic and not is_wanted:
            return tree
        is_plain = isinstance(tree, t.Neg | t.Sum) or (isinstance(tree, t.Mul | t.Div) and self._has_one_factor(tree))
        if is_wanted and not is_plain:
            with suppress(NotConvex), self.slacks.on_trial():
                if (bound := self._by_its_pieces(tree, place)) is not None:
                    return bound
        try:
            with self.slacks.on_trial():
                return self._by_its_form(tree, place)
        except NotConvex as refusal:
            try:
                with self.slacks.on_trial():
                    bound = self._by_its_pieces(tree, place) if self._has_kink(tree) and not is_plain else None
            except NotConvex:
                # The form of a choice shows nothing, so there the pieces give the better reason.
                is_choice = any(isinstance(part, t.Cases | t.Call) and self._moves(part) for part in subtrees(tree))
                if is_choice and not isinstance(tree, t.Add):
                    raise
                bound = None
            if bound is not None:
                return bound
            if self._degree(tree) <= 1 + place.may_be_quadratic:
                return tree
            raise refusal from None

    def _has_one_factor(self, product: Tree) -> bool:
        return sum(map(self._moves, product.args)) == 1

    def _by_its_pieces(self, tree: Tree, place: Position) -> Tree | None:
        if (found := of_one_term(tree, self.slacks.variables)) is None or found.term == tree:
            return None
        require_domains(tree, place, self.slacks)
        cost = by_ramps(tree, found, place, self.slacks, self._bound)
        return None if cost is None else self.slacks.noted(self._bound(cost, place), tree, place)

    def _by_its_form(self, tree: Tree, place: Position) -> Tree:
        noted = self.slacks.noted
        match tree:
            case t.Add():
                return t.Add(*(self._bound(part, place) for part in tree.args))
            case t.Neg(operand):
                return t.Neg(self._bound(operand, place.times(-1)))
            case _ if self._cones and self._degree(tree) == 2 > 1 + place.may_be_quadratic:
                return noted(self._slack(tree, tree, place), tree, place)
            case t.Sum():
                body, index, within = place.inside(tree)
                return noted(t.Sum(self._bound(body, within), index), tree, place)
            case t.Cases(condition, then, otherwise) if not self._moves(condition):
                branches = (then, condition), (otherwise, opposite(condition))
                return t.Cases(condition, *(self._bound(branch, place.under(guard)) for branch, guard in branches))
            case t.Cases(condition, t.Pow(base, 2), 0) if isinstance(
                root := _as_max(t.Cases(condition, base, t.ZERO)), _KINKS
            ):
                return noted(self._bound(t.Pow(root, Integer(2)), place), tree, place)
            case t.Mul() | t.Div() if weighted := self._weighted(tree, place):
                factor, within, around = weighted
                return around(self._bound(factor, within))
            case t.Pow(base, 1):
                return self._bound(base, place)
            case t.Pow(base, 2) if self._has_kink(tree) and (place.may_be_quadratic or self._cones):
                square = t.Pow(self._grows(base, tree, place), tree.exponent)
                return noted(square if place.may_be_quadratic else self._bound(square, place), tree, place)
            case _ if isinstance(kink := _as_max(tree), _KINKS):
                return noted(self._slack(tree, kink, place), tree, place)
            case _ if self._cones and (product := self._cones.with_weight_outside(tree, place)):
                return noted(self._bound(product, place), tree, place)
            case t.Log() if self._cones and (apart := logs_apart(tree, place, self.slacks)) is not None:
                self.slacks.identity(tree, apart, place)
                return noted(self._bound(apart, place), tree, place)
            case _ if self._cones and (self._cones.takes(tree) or (place.side < 0 and undoing(tree))):
                return noted(self._slack(tree, tree, place), tree, place)
            case t.Call() if not ATOMS[tree.name].cone:
                require_domains(tree, place, self.slacks)
                return noted(self._bound(meaning(tree), place), tree, place)
        if self._cones and self._has_kink(tree):
            if (atom := atom_of(tree)) and atom[0].curvature and max(map(self._degree, atom[1])) <= 1:
                place.require(tree, atom[0].curvature)
            shape = "convex" if place.side > 0 else "concave"
            advice = "; a*log(a) is xlogx(a)" * (isinstance(tree, t.Mul) and tree.has(t.Log))
            reason = f"is not {shape}, or is not built from the known functions so that this shows{advice}"
            raise place.refusal(tree, reason)
        raise place.refusal(tree, f"is not {'quadratic' if place.may_be_quadratic else 'linear'} in the variables")

    def _grows(self, base: Tree, square: Tree, place: Position) -> Tree:
        """A linear term to square for `base`. A square grows with a base that is never negative, and so on."""
        place.require(square, 1)
        if (sign := weak_sign(base, self._given, place.guards)) is None:
            raise place.refusal(square, "is the square of a term that is not linear and may take either sign")
        place = place.times(sign).within(square)
        if isinstance(base, t.Max if sign > 0 else t.Min) and t.ZERO in base.args:
            # The square keeps the slack from crossing 0, with no constraint.
            others = [part for part in base.args if part != 0]
            return self._slack(base, base.func(*others) if others[1:] else others[0], place)
        return self._bound(base, place)

    def _slack(self, value: Tree, kink: Tree, place: Position) -> Tree:
        """A variable that lies beyond each piece of `kink`, and is `value` at its best."""
        slacks, key = self.slacks, (_as_max(value), kink, place.side, place.guards)
        if key not in slacks.made:
            inner = place._replace(may_be_quadratic=bool(self._cones))
            if self._cones and place.side < 0 and (undo := undoing(kink)):
                slack = slacks.new(value, place)
                below = t.Compare(undo(slack), "<=", kink.args[0])
                rows = [guarded(place.guards, self._condition(below, place.within(kink)))]
            elif self._cones and self._cones.takes(kink):
                place.require(kink, 1)
                slack = slacks.new(value, place)
                rows = [guarded(place.guards, self._cones.at_most(kink, slack, inner))]
            else:
                pieces = sorted(self._pieces(kink, inner), key=lambda pair: not self._moves(pair[1]))
                slack, op = slacks.new(value, place), ">=" if place.side > 0 else "<="
                places = ((place.under(*guards), t.Compare(slack, op, piece)) for guards, piece in pieces)
                rows = [guarded(own.guards, self._row(row, own)) for own, row in places]
            for row in rows:
                slacks.constrain(name_and_indices(slack)[0], row, value)
            slacks.made[key] = slack
        return slacks.made[key]

    def _pieces(self, tree: Tree, place: Position) -> Iterator[tuple[tuple[Tree, ...], Tree]]:
        """Polynomials, each under guards, of which the term is the greatest (on side -1, the least)."""
        kink = _as_max(tree) if self._has_kink(tree) else None
        if isinstance(kink, _KINKS):
            place.require(tree, -1 if isinstance(kink, t.Min | t.Smallest) else 1)
            place = place.within(tree, bool(self._cones))
        match kink:
            case t.Max() | t.Min():
                yield from (piece for part in kink.args for piece in self._pieces(part, place))
            case t.Abs(operand):
                sign = weak_sign(operand, self._given, place.guards) if self._degree(operand) > 1 else None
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
