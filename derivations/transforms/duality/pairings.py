"""A cone's share of the Lagrangian, and why it is never positive.

A constraint f(r) <= z, times a multiplier λ, is replaced by a tangent: u r - λ f*(u/λ) - λ z <= 0, where f* is the
conjugate. That is linear in the variables, so all else goes on as for a quadratic program.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from sympy import Integer

from derivations.language import terms as t
from derivations.language.atoms import ATOMS
from derivations.language.calls import domain
from derivations.language.sugar import sqrt
from derivations.language.terms import Tree
from derivations.language.trees import conjuncts, is_vector, shapes
from derivations.proof.algebra.signs import all_of, guarded
from derivations.proof.algebra.summands import mentions
from derivations.proof.algebra.tidy import minus, negated, summed, zero
from derivations.proof.algebra.writing import added, multiplied
from derivations.proof.maps.arithmetic import opened
from derivations.proof.proposition import is_surely
from derivations.transforms.duality.multipliers import Multiplier, times
from derivations.transforms.lowering.sides import Cone, low_and_high


class Pairing:
    """That of a second-order cone, whose operands' multipliers lie in the same cone."""

    conjugate: Tree = t.ZERO  # the part of λ f*(u/λ) that is no polynomial
    rest: Tree = t.ZERO  # less its other part

    def __init__(self, cone: Cone, multipliers: Iterable[Multiplier], given: tuple[Tree, ...], unknowns: set[str]):
        self.cone, self.multipliers = cone, list(multipliers)
        (self.bound,) = (each for each in self.multipliers if each.is_bound)
        self.operands = [each for each in self.multipliers if not each.is_bound]
        self.guards, self.weight = self.bound.guards, self.bound.term
        self.function, self.limit = low_and_high(cone.comparison)
        self.is_weighed = not mentions(self.weight, unknowns) and is_surely(self.weight, ">", given, self.guards)

    def _over_its_own(self, operand: Multiplier, term: Tree) -> Tree:
        return summed(term, operand.side.indices[len(self.cone.indices) :], operand.guards[len(self.guards) :])

    def everywhere(self, term: Tree) -> Tree:
        return t.ZERO if term == 0 else summed(term, self.cone.indices, self.guards)

    @cached_property
    def row(self) -> Tree:
        products = (self._over_its_own(each, times(each.term, each.side.term)) for each in self.operands)
        return added([*products, negated(multiplied([self.weight, self.limit])), negated(self.conjugate), self.rest])

    @property
    def weighted(self) -> Tree:
        return self.everywhere(self.row)

    @property
    def feasible(self) -> list[Tree]:
        """What the multipliers of one cone have to meet."""
        squares = [
            self._over_its_own(each, t.Pow(t.Norm(each.term) if is_vector(each.term) else each.term, Integer(2)))
            for each in self.operands
        ]
        return [
            t.Compare(squares[0].base if isinstance(self.function, t.Norm) else sqrt(added(squares)), "<=", self.weight)
        ]

    @property
    def touching(self) -> list[Tree]:
        """Where the share is zero."""
        return [t.Compare(added(self.row.args[: len(self.operands)]), "==", multiplied([self.weight, self.limit]))]

    def _lemmas(self, premises: list[Tree], op: str) -> list[Tree]:
        """The step that needs no other hypothesis stands by itself, which is what the search for proofs looks for."""
        rule = guarded([*self.guards, all_of(premises)], zero(self.row, op))
        return [*(guarded(self.guards, each) for each in premises), rule, guarded(self.guards, zero(self.row, op))]

    def at_most_zero(self) -> list[Tree]:
        return self._lemmas([t.Compare(self.function, "<=", self.limit), *self.feasible], "<=")

    def is_zero(self) -> list[Tree]:
        return [guarded(self.guards, zero(self.row))]


class ExpPairing(Pairing):
    """The conjugate of exp is u log u - u."""

    @property
    def rest(self) -> Tree:
        return self.operands[0].term

    @cached_property
    def conjugate(self) -> Tree:
        if self.is_weighed:
            return multiplied([self.weight, ATOMS["xlogx"](_divided(self.rest, self.weight))])
        return ATOMS["relent"](self.rest, self.weight)

    @property
    def feasible(self) -> list[Tree]:
        return [zero(self.rest, ">="), zero(self.weight, ">")] if self.is_weighed else conjuncts(domain(self.conjugate))

    @property
    def touching(self) -> list[Tree]:
        slack = minus(self.function, self.limit)
        tight = t.Compare(self.function, "==", self.limit) if self.is_weighed else zero(t.Mul(self.weight, slack))
        return [t.Compare(self.rest, "==", multiplied([self.weight, self.function])), tight]

    def is_zero(self) -> list[Tree]:
        return self._lemmas([*self.touching[::-1], *self.feasible], "==")

    def _lemmas(self, premises: list[Tree], op: str) -> list[Tree]:
        """Nothing cancels by itself, so the weight's cancelling in the conjugate is a premise."""
        cancels = t.Compare(t.Mul(self.weight, _divided(self.rest, self.weight)), "==", self.rest)
        return super()._lemmas([cancels] * (self.is_weighed and self.rest != 0) + premises, op)


class EntropyPairing(ExpPairing):
    """The conjugate of a log a is exp(u - 1)."""

    rest = t.ZERO

    @property
    def _point(self) -> Tree:
        return t.Exp(minus(_divided(self.operands[0].term, self.weight), t.ONE))

    @cached_property
    def conjugate(self) -> Tree:
        return multiplied([self.weight, self._point])

    @property
    def feasible(self) -> list[Tree]:
        return [zero(self.weight, ">")]

    @property
    def touching(self) -> list[Tree]:
        return [t.Compare(self.function.args[-1], "==", self._point), t.Compare(self.function, "==", self.limit)]

    def at_most_zero(self) -> list[Tree]:
        premises = [domain(self.function), t.Compare(self.function, "<=", self.limit), *self.feasible]
        return self._lemmas(premises, "<=")


def _divided(term: Tree, weight: Tree) -> Tree:
    return opened(t.Div(term, weight), shapes(term))


def pairings(multipliers: Iterable[Multiplier], given: tuple[Tree, ...], unknowns: set[str]) -> list[Pairing]:
    cones: dict[Cone, list[Multiplier]] = {}
    for each in multipliers:
        if each.side.cone:
            cones.setdefault(each.side.cone, []).append(each)
    kinds = {t.Exp: ExpPairing, t.Call: EntropyPairing}
    return [
        kinds.get(type(low_and_high(cone.comparison)[0]), Pairing)(cone, own, given, unknowns)
        for cone, own in cones.items()
    ]
