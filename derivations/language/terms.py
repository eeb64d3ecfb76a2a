"""The trees that formulas are made of.

Leaves are sympy's own: a `Rational` is a number and a `Symbol` a real scalar (`n` is the number of observations).
Every other node is a sympy class that never evaluates itself, so `t/t` stays as it was written.
"""

from __future__ import annotations

from enum import Enum
from typing import Any, TypeAlias

import sympy
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

Tree: TypeAlias = sympy.Basic
"""A term or a condition."""


class Kind(Enum):
    """What a name stands for."""

    SCALAR = "a scalar"
    FAMILY = "one number per observation"
    VECTOR = "a vector"
    VECTOR_FAMILY = "one vector per observation"


class Vector(sympy.Symbol):
    """The name of a vector of length p. It is a Symbol too, so match it first."""


def _argument(position: int) -> property:
    return property(lambda node: node.args[position])


class Node:
    """Gives each name in `__match_args__` the argument at its position, and prints in the notation."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for position, field in enumerate(cls.__dict__.get("__match_args__", ())):
            if field not in cls.__dict__:
                setattr(cls, field, _argument(position))

    def _sympystr(self, printer: Any) -> str:
        from derivations.language.printing import source

        return source(self)

    def _latex(self, printer: Any) -> str:
        from derivations.language.printing import latex

        return latex(self)


class Term(Node, sympy.Expr):
    """A scalar or a vector."""

    is_commutative = True
    is_number = False


class Item(Term):
    """`family[index]`, both Symbols; a vector where the family is a `Vector`."""

    __match_args__ = ("family", "index")


class Add(Term):
    """The sum of `args`; `a - b` is `Add(a, Neg(b))`."""


class Neg(Term):
    __match_args__ = ("operand",)


class Mul(Term):
    """The product of `args`, of which at most one is a vector."""


class Div(Term):
    __match_args__ = ("numerator", "denominator")


class Pow(Term):
    __match_args__ = ("base", "exponent")


class Dot(Term):
    __match_args__ = ("left", "right")


class Norm(Term):
    __match_args__ = ("operand",)


class Binder(Term):
    """A term that runs `index` over all observations."""

    __match_args__ = ("body", "index")


class Sum(Binder):
    """The sum of scalars or vectors; a double sum is one inside another."""


class Smallest(Binder):
    """The least of n scalars."""


class Max(Term):
    """The greatest of `args`."""


class Min(Term):
    """The least of `args`."""


class Abs(Term):
    __match_args__ = ("operand",)


class Exp(Term):
    __match_args__ = ("operand",)


class Log(Term):
    __match_args__ = ("operand",)


class Cases(Term):
    """`then if condition else otherwise`; only the branch that is taken need be defined."""

    __match_args__ = ("condition", "then", "otherwise")


class Condition(Node, Boolean):
    """Something true or false. As a whole formula, it holds for every value of its free indices."""

    def __bool__(self) -> bool:
        raise TypeError(f"the truth of {self} is for Claim(...).check() to decide")


class Compare(Condition):
    """`left op right`, where `op` is one of < <= == != >= >. Vectors are only equal or unequal."""

    __match_args__ = ("left", "op", "right")

    def __new__(cls, left: Tree, op: str | Str, right: Tree) -> Compare:
        return super().__new__(cls, left, Str(str(op)), right)

    @property
    def op(self) -> str:
        return self.args[1].name


class And(Condition):
    """All of `args`, read from the left as in Python."""


class Chain(And):
    """`a <= b <= c`: comparisons of which each starts where the last ended."""


class Word(And):
    """`separable` or `both_classes`: the conditions that the word stands for, printed as the word."""


class Or(Condition):
    """Any of `args`, read from the left as in Python."""


class Not(Condition):
    __match_args__ = ("operand",)


ZERO, ONE = sympy.Integer(0), sympy.Integer(1)
COUNT, LABELS, POINTS = sympy.Symbol("n"), sympy.Symbol("y"), Vector("x")
INDEX, SECOND_INDEX = sympy.Symbol("i"), sympy.Symbol("j")
