"""The trees that formulas are made of.

Leaves are sympy's own: a `Rational` is a number and a `Symbol` a real scalar (`n` is the number of observations).
Every other node is a sympy class that never evaluates itself, so `t/t` stays as it was written.

Sizes such as "n", "p" or "K" sit on the symbols, so a tree says all that it means. An *index term* is an `Index`,
a plain `Symbol` (which runs over n) or an `Item` of a `Lookup`. Indices and values are apart, even under one name.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from enum import Enum
from typing import Any, TypeAlias

import sympy
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

Tree: TypeAlias = sympy.Basic
"""A term or a condition."""

PRINTERS: dict[str, Callable[[Tree], str]] = {}
"""How a node prints itself. The package fills this in, since the printers need the classes below."""


class Kind(Enum):
    """What a name stands for."""

    SCALAR = "a scalar"
    FAMILY = "one number per observation"
    VECTOR = "a vector"
    VECTOR_FAMILY = "one vector per observation"


class Sized(sympy.Symbol):
    """A name that carries a size. It is a Symbol too, so match it first."""

    size: str

    def __new__(cls, name: str, size: str = "p", **_: bool) -> Sized:
        symbol = sympy.Symbol.__xnew__(cls, name)
        symbol.size = size
        return symbol

    def __getnewargs_ex__(self) -> tuple[tuple[str, str], dict[str, bool]]:
        return (self.name, self.size), {}

    def _hashable_content(self) -> tuple[object, ...]:
        return (*super()._hashable_content(), self.size)


class Vector(Sized):
    """The name of a vector, or of a family of vectors."""

    @property
    def length(self) -> str:
        return self.size


class Index(Sized):
    """An index over a size other than n. Make one with `index`."""


class Lookup(Sized):
    """The name of a family whose values are indices of `size`, as c is in `w[c[i]]`."""


class Size(sympy.Symbol):
    """A size other than n, used as a number: whole, and at least 1. A plain Symbol of that name is any real."""


class Targets(sympy.Symbol):
    """y where it may be any real number. Only the plain Symbol y holds labels."""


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
        return PRINTERS["source"](self)

    def _latex(self, printer: Any) -> str:
        return PRINTERS["latex"](self)


class Term(Node, sympy.Expr):
    """A scalar or a vector."""

    is_commutative = True
    is_number = False


class Item(Term):
    """`family[indices]`: a vector where the family is a `Vector`, and an index where it is a `Lookup`."""

    __match_args__ = ("family", "index")

    @property
    def indices(self) -> tuple[Tree, ...]:
        return self.args[1:]


class Coordinate(Term):
    """One entry of a vector term."""

    __match_args__ = ("vector", "index")


class Add(Term):
    """The sum of `args`; `a - b` is `Add(a, Neg(b))`."""


class Neg(Term):
    __match_args__ = ("operand",)


class Mul(Term):
    """The product of `args`, of which at most one is a vector."""


class Div(Term):
    __match_args__ = ("numerator", "denominator")


class Pow(Term):
    """A power to a fixed fraction, which any base may have where the root and the reciprocal exist.

    Calling this class reads a power: for any other exponent it gives a `RealPow`. From then on the fraction belongs to
    the operator, so whatever rebuilds the node keeps both its kind and its exponent.
    """

    __match_args__ = ("base", "exponent")

    def __new__(cls, base: Tree, exponent: Tree) -> Pow:
        return super().__new__(RealPow if fraction(exponent) is None else cls, base, exponent)

    @property
    def func(self) -> Callable[[Tree, Tree], Pow]:
        return lambda base, _: Pow(base, self.exponent)


class RealPow(Pow):
    """exp(exponent × log(base)), whatever comes to stand in the exponent. It is a Pow too, so match it first."""

    @property
    def func(self) -> Callable[[Tree, Tree], Pow]:
        return RealPow


class Dot(Term):
    __match_args__ = ("left", "right")


class Norm(Term):
    __match_args__ = ("operand",)


class Binder(Node, sympy.Basic):
    """A term or a condition that runs `index` over its size."""

    __match_args__ = ("body", "index")


class Sum(Binder, Term):
    """The sum of scalars or vectors; a double sum is one inside another."""


class Smallest(Binder, Term):
    """The least value of a scalar."""


class Largest(Binder, Term):
    """The greatest value of a scalar."""


class Only(Term):
    """The filter of the `Smallest` or `Largest` just above it, which is undefined if no index meets `condition`."""

    __match_args__ = ("condition", "value")


class VectorOf(Binder, Term):
    """The vector whose coordinate `index` is `body`."""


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


class Call(Term):
    """A function that the table of atoms defines, at scalar `operands`."""

    def __new__(cls, name: str | Str, *operands: Tree) -> Call:
        return super().__new__(cls, Str(str(name)), *operands)

    @property
    def name(self) -> str:
        return self.args[0].name

    @property
    def operands(self) -> tuple[Tree, ...]:
        return self.args[1:]


class Cases(Term):
    """`then if condition else otherwise`; only the branch that is taken need be defined."""

    __match_args__ = ("condition", "then", "otherwise")


class Condition(Node, Boolean):
    """Something true or false. As a whole formula, it holds for every value of its free indices."""

    def __bool__(self) -> bool:
        raise TypeError(f"the truth of {self} is for Claim(...).check() to decide")


class Relation(Condition):
    """`left op right`, where `op` is one of < <= == != >= >."""

    __match_args__ = ("left", "op", "right")

    def __new__(cls, left: Tree, op: str | Str, right: Tree) -> Relation:
        return super().__new__(cls, left, Str(str(op)), right)

    @property
    def op(self) -> str:
        return self.args[1].name


class Compare(Relation):
    """Compares values. Vectors are only equal or unequal."""


class CompareIndices(Relation):
    """Compares two index terms of one size."""


class ForAll(Binder, Condition):
    """`all(body for index in ...)`. The body has to be defined at every index."""


class Exists(Binder, Condition):
    """`any(body for index in ...)`. The body has to be defined at every index."""


class Semidefinite(Condition):
    """The family of two indices over `size` is symmetric and positive semidefinite."""

    __match_args__ = ("family", "size")

    def __new__(cls, family: sympy.Symbol, size: str | Str) -> Semidefinite:
        return super().__new__(cls, family, Str(str(size)))

    @property
    def size(self) -> str:
        return self.args[1].name

    def entry(self, row: Tree, column: Tree) -> Item:
        return Item(self.family, row, column)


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


_FOLDS: dict[type, Callable[..., Any]] = {Add: sympy.Add, Mul: sympy.Mul, Neg: operator.neg, Div: operator.truediv}
_FOLDS |= {Max: max, Min: min, Abs: abs, Pow: operator.pow}


def fraction(tree: Tree) -> sympy.Rational | None:
    """The value of a term that is plain arithmetic on numbers, and has one."""
    if type(tree) not in _FOLDS:
        return tree if isinstance(tree, sympy.Rational) else None
    parts: list[Any] = [*map(fraction, tree.args)]
    if None in parts:
        return None
    if isinstance(tree, Pow) and (parts[1].q > 1 or abs(parts[1]) * (parts[0].p * parts[0].q).bit_length() > 8000):
        return None
    value = _FOLDS[type(tree)](*parts)
    return value if value.is_Rational else None


def index(name: str, size: str = "n") -> sympy.Symbol:
    return sympy.Symbol(name) if size == "n" else Index(name, size)


def size_of(index_term: Tree) -> str:
    """What an index term runs over."""
    symbol = index_term.family if isinstance(index_term, Item) else index_term
    return symbol.size if isinstance(symbol, Sized) else "n"


def count_of(size: str) -> sympy.Symbol:
    """A size as a number."""
    return COUNT if size == "n" else Size(size)


ZERO, ONE = sympy.Integer(0), sympy.Integer(1)
COUNT, LABELS, POINTS = sympy.Symbol("n"), sympy.Symbol("y"), Vector("x")
INDEX, SECOND_INDEX = sympy.Symbol("i"), sympy.Symbol("j")
