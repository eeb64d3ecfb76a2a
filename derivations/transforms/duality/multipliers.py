"""The multipliers of a problem's constraints: one for each comparison, and one for each coordinate of a cone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import chain, count
from typing import Any, NamedTuple

from sympy import Symbol

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.notation.declarations import Names, name_list
from derivations.language.problem import Problem
from derivations.language.terms import Tree, size_of
from derivations.language.trees import Shape, conjuncts, free_indices, is_vector, spellings
from derivations.printable import printable
from derivations.proof.algebra.signs import guarded
from derivations.proof.algebra.summands import mentions, pinned
from derivations.proof.algebra.tidy import flattened, negated, summed
from derivations.transforms.lowering.sides import EXPONENTIAL, Side, low_and_high, sides

_RESERVED = {"x", "y", "n", "i", "j", "k", "w", "theta", "theta_s", "theta0_s"}
_USUAL = ("alpha", "mu", "nu", "eta", "kappa", "tau", "sigma", "omega")


def times(left: Tree, right: Tree) -> Tree:
    return t.Dot(left, right) if is_vector(left) else t.Mul(left, right)


class Multiplier(NamedTuple):
    """The multiplier of one side. One with a `value` has given way to that term in the others."""

    name: str
    side: Side
    value: Tree | None = None
    is_bound: bool = False  # whether its side is what a cone's function is at most

    @property
    def guards(self) -> tuple[Tree, ...]:
        return () if self.side.guard is None else tuple(conjuncts(self.side.guard))

    @property
    def pins(self) -> dict[str, Tree]:
        """Where each coordinate belongs to one cone only, as a feature does to its group: that cone's indices."""
        outer = self.side.cone.indices if self.side.cone else ()
        found = ((index, pinned(guard, index)) for index in outer for guard in self.guards)
        own = {index.name: value for index, value in found if value and not value.has(*outer)}
        return {name: value for name, value in own.items() if name not in free_indices(self.side.term)}

    @property
    def indices(self) -> tuple[Tree, ...]:
        return tuple(index for index in self.side.indices if index.name not in self.pins)

    @property
    def own(self) -> Tree:
        """Its entry in a family that has one for each of the side's rows."""
        symbol = t.Vector(self.name, self.side.length) if self.side.length else Symbol(self.name)
        return Shape(symbol, tuple(map(size_of, self.indices))).at(*self.indices)

    @property
    def term(self) -> Tree:
        return self.own if self.value is None else self.value

    @property
    def product(self) -> Tree:
        """The multiplier times its row, up to a sign."""
        row = self.side.term
        return times(self.term, flattened(row.operand if isinstance(row, t.Neg) else row))

    @property
    def weighted(self) -> Tree:
        """Its share of the Lagrangian, which is at most 0 at a feasible point."""
        share = summed(self.product, self.side.indices, self.guards)
        return t.Neg(share) if isinstance(self.side.term, t.Neg) else share

    @property
    def equation(self) -> Tree:
        guards = (guard for guard in self.guards if self.pins.keys().isdisjoint(free_indices(guard)))
        return guarded(guards, t.Compare(self.own, "==", self.term))

    @property
    def sign(self) -> Tree:
        return guarded(self.guards, t.Compare(self.term, ">=", t.ZERO))


def _unnamed(problem: Problem) -> Iterator[Multiplier]:
    """A function's operands are taken with their own sign, so that the share of exp(r) <= z starts with u r."""
    parts = 0
    for side, before in zip(every := sides(problem), (None, *every), strict=False):
        parts = parts + 1 if before and side.cone == before.cone else 0
        if side.cone is None:
            yield Multiplier("", side)
        elif side.cone.kind != EXPONENTIAL:
            yield Multiplier("", side._replace(term=negated(side.term))) if parts else Multiplier("", side, None, True)
        else:
            function, bound = low_and_high(side.comparison)
            if function.args[1 + isinstance(function, t.Call) :]:
                raise DerivationError(f"no dual is derived for {function}, which has two operands; solve it as it is")
            if parts == 0:
                yield Multiplier("", side._replace(term=function.args[-1]))
                yield Multiplier("", side._replace(term=negated(bound)), None, True)


def named_multipliers(problem: Problem, wanted: Mapping[Any, Names]) -> tuple[Multiplier, ...]:
    found, taken = list(_unnamed(problem)), spellings(*problem.formulas) | _RESERVED
    chosen = {key: list(name_list(names, "multipliers")) for key, names in wanted.items()}
    for key, names in chosen.items():
        if key not in problem.constraints:
            known = ", ".join(map(printable, problem.constraints)) or "none"
            raise DerivationError(f"multipliers= names the constraint {printable(key)}, but the keys are: {known}")
        if len(names) > sum(each.side.key == key for each in found):
            raise DerivationError(
                f"multipliers= has more names for constraint {printable(key)} than it has comparisons"
            )
        for name in names:
            if name in taken:
                raise DerivationError(f"the name {name} is in use already; give the multiplier another")
            taken.add(name)

    def name_for(each: Multiplier) -> str:
        if chosen.get(each.side.key):
            return chosen[each.side.key].pop(0)
        liked = (
            ("lambda", "kappa", "tau") if each.is_bound else ("u", "v") if each.side.cone and each.side.length else ()
        )
        taken.add(name := next(n for n in chain(liked, _USUAL, (f"mu{k}" for k in count(1))) if n not in taken))
        return name

    # With cones too, alpha is to go with the observations.
    has_cones = any(each.side.cone for each in found)
    order = sorted(range(len(found)), key=lambda k: has_cones and not mentions(found[k].side.term, ["x"]))
    names_at = {k: name_for(found[k]) for k in order}
    return tuple(each._replace(name=names_at[k]) for k, each in enumerate(found))
