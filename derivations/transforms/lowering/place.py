"""Where a term stands in a problem, which decides what may take its place.

Where making a term smaller can only help, as for a cost that is minimised, a variable that is at least the term can
stand in for it. That is `side` 1; on side -1, larger helps, and the variable is at most the term.
"""

from __future__ import annotations

from typing import NamedTuple

from sympy import Symbol

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.terms import Tree, size_of
from derivations.language.trees import fresh_index, reindex, spellings
from derivations.proof.algebra.signs import guarded


class NotConvex(DerivationError):
    """A term is not convex where it stands, or has no form that a solver takes."""

    def __init__(self, where: str, term: object, reason: str) -> None:
        super().__init__(where, str(term), reason)

    def __str__(self) -> str:
        return "not a convex QP or cone program: in {}, {} {}".format(*self.args)


class Position(NamedTuple):
    where: str  # in words
    side: int
    may_be_quadratic: bool = False
    guards: tuple[Tree, ...] = ()
    outer: frozenset[str] = frozenset()  # the indices that run around it
    kink: Tree | None = None  # the outermost function that it is part of

    def within(self, kink: Tree, may_be_quadratic: bool = False) -> Position:
        return self._replace(may_be_quadratic=may_be_quadratic, kink=kink if self.kink is None else self.kink)

    def times(self, sign: int) -> Position:
        return self._replace(side=self.side * sign)

    def under(self, *guards: Tree) -> Position:
        return self._replace(guards=(*self.guards, *guards))

    def inside(self, binder: Tree) -> tuple[Tree, Symbol, Position]:
        """A binder's body and index, under a name that hides no other index."""
        index = binder.index
        if index.name in self.outer:
            index = fresh_index(size_of(index), self.outer | spellings(binder))
        return reindex(binder.body, {binder.index.name: index}), index, self._replace(outer=self.outer | {index.name})

    def compared(self, bound: Tree, term: Tree) -> Tree:
        return guarded(self.guards, t.Compare(bound, ">=" if self.side > 0 else "<=", term))

    def refusal(self, term: Tree, reason: str) -> NotConvex:
        return NotConvex(self.where, term, reason if self.kink in (None, term) else f"(inside {self.kink}) {reason}")

    def require(self, term: Tree, curvature: int) -> None:
        """Refuses a convex (1) or concave (-1) term on the wrong side."""
        if curvature != self.side:
            has, needs = ("convex", "concave")[::curvature]
            raise self.refusal(term, f"is {has}, but stands where a {needs} term is needed")
