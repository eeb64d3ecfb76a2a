"""What a row of the table of atoms says. Its formulas are in the notation, over the function's parameters."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from derivations.language import terms as t
from derivations.language.terms import Tree

CONVEX, CONCAVE = 1, -1
NONNEGATIVE, POSITIVE, ANY_SIGN = frozenset({0, 1}), frozenset({1}), frozenset({-1, 0, 1})


@dataclass(frozen=True)
class Function:
    """An atom. One with a `means` is a `Call`, which the checker sees only through that, so it adds no axiom.

    It is lowered through its `cone` if it has one, and else through its meaning.
    """

    name: str
    parameters: str  # as in "r, d"
    means: str = ""
    needs: str = ""  # where it is defined
    signs: frozenset[int] = ANY_SIGN
    curvature: int = 0
    cone: str = ""  # the point "x, y, z" that has y exp(x/y) <= z exactly where the function is at most t
    rises: bool = False  # in each operand
    text: str = ""  # how its name prints, if not as it is typed
    latex: str = ""
    build: Callable[..., Tree] | None = None  # for a primitive of the checker, or a short form of some
    numpy: str = ""  # a primitive's name there

    @property
    def names(self) -> list[str]:
        return self.parameters.split(", ")

    @property
    def usage(self) -> str:
        return f"{self.name}({self.parameters})"

    def __call__(self, *operands: Tree) -> Tree:
        return self.build(*operands) if self.build else t.Call(self.name, *operands)
