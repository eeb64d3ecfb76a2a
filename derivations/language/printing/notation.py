"""Trees as the notation."""

from __future__ import annotations

from decimal import Context, Decimal
from enum import IntEnum, auto
from typing import ClassVar

from sympy import Rational, Symbol

from derivations.language import terms as t
from derivations.language.atoms import ATOMS, Function, atom_of
from derivations.language.sugar import as_call, as_norm
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, shapes


class Level(IntEnum):
    """How tightly a piece of output holds together."""

    CASES, OR, AND, NOT, COMPARE, ADD, SUM, DIV, MUL, POW, ATOM = (auto() for _ in range(11))


class Source:
    """The notation itself: what it prints parses back to the same value."""

    brackets, item, power, divide, negate = "({})", "{}[{}]", "{}**{}", "{}/{}", "not {}"
    dot, norm, absolute, call = "dot({}, {})", "norm({})", "abs({})", "{}({})"
    joints: ClassVar = {t.And: " and ", t.Or: " or "}
    signs: ClassVar[dict[str, str]] = {}
    norms: ClassVar = {"1": "norm({}, 1)", "inf": "norm({}, inf)"}
    semidefinite = "semidefinite({})"

    def at(self, tree: Tree, least: int = Level.CASES) -> str:
        text, level = self.show(tree)
        return text if level >= least else self.brackets.format(text)

    def show(self, tree: Tree) -> tuple[str, Level]:
        if call := as_call(tree):
            return self.called(ATOMS[call[0]], call[1:])
        if norm := as_norm(tree):
            return self.other_norm(*norm)
        match tree:
            case Rational():
                return self.number(tree)
            case Symbol():
                return self.name(tree), Level.ATOM
            case t.Item(family):
                return self.indexed(family, tree.indices)
            case t.Coordinate(vector, index):
                return self.coordinate(vector, index)
            case t.Add(args=(first, *rest)):
                signed = (("-", part.operand) if isinstance(part, t.Neg) else ("+", part) for part in rest)
                tail = "".join(f" {sign} {self.at(part, Level.SUM)}" for sign, part in signed)
                return self.at(first, Level.ADD) + tail, Level.ADD
            case t.Neg(operand):
                return "-" + self.at(operand, Level.SUM), Level.ADD
            case t.Mul(args=(t.Neg(first), *rest)):
                return self.show(t.Neg(t.Mul(first, *rest)))
            case t.Mul():
                return self.product(tree.args)
            case t.Div(numerator, denominator):
                return self.quotient(numerator, denominator)
            case t.RealPow(base, exponent) if t.fraction(exponent) is not None:  # as a power it would read as the other
                return self.show(t.Exp(t.Mul(exponent, t.Log(base))))
            case t.Pow(base, exponent):
                return self.raised(base, exponent)
            case t.Dot(left, right):
                return self.dot.format(self.at(left), self.at(right)), Level.ATOM
            case t.Norm() | t.Abs():
                return self.between_bars(tree), Level.ATOM
            case t.Binder():
                return self.binder(tree)
            case t.Cases():
                return self.cases(tree)
            case t.Condition():
                return self.condition(tree)
        if atom := atom_of(tree):
            return self.called(*atom)
        if isinstance(tree, t.Term):
            return self.call.format(type(tree).__name__.lower(), ", ".join(map(self.at, tree.args))), Level.ATOM
        return str(tree), Level.CASES  # one of sympy's own nodes, put inside a term by `subs`

    def condition(self, tree: Tree) -> tuple[str, Level]:
        match tree:
            case t.Word():
                return self.word("separable" if "theta_s" in shapes(tree) else "both_classes"), Level.ATOM
            case t.Semidefinite(family):
                return self.semidefinite.format(self.name(family)), Level.COMPARE
            case t.Relation() | t.Chain():
                links = tree.args if isinstance(tree, t.Chain) else [tree]
                rest = (f" {self.signs.get(link.op, link.op)} {self.at(link.right, Level.ADD)}" for link in links)
                return self.at(links[0].left, Level.ADD) + "".join(rest), Level.COMPARE
            case t.Not(operand):
                return self.negate.format(self.at(operand, Level.ATOM)), Level.NOT
        joined = self.joints[type(tree)].join(self.at(part, Level.NOT) for part in tree.args)
        return joined, Level.AND if isinstance(tree, t.And) else Level.OR

    def number(self, value: Rational) -> tuple[str, Level]:
        if value < 0:
            return self.show(t.Neg(-value))
        if value.q == 1:
            return str(value), Level.ATOM
        if 10**30 % value.q:
            return self.quotient(Rational(value.p), Rational(value.q))
        return format(Context(prec=1000).divide(Decimal(value.p), value.q), "f"), Level.ATOM

    def name(self, symbol: Symbol) -> str:
        return symbol.name

    def word(self, word: str) -> str:
        return word

    def function(self, row: Function) -> str:
        return row.name

    def called(self, row: Function, operands: tuple[Tree, ...]) -> tuple[str, Level]:
        return self.function(row) + self.brackets.format(", ".join(map(self.at, operands))), Level.ATOM

    def indexed(self, family: Symbol, indices: tuple[Tree, ...]) -> tuple[str, Level]:
        return self.item.format(self.name(family), ", ".join(map(self.at, indices))), Level.ATOM

    def coordinate(self, vector: Tree, index: Tree) -> tuple[str, Level]:
        shown = self.at(vector, Level.POW if isinstance(vector, t.Item) else Level.ATOM)
        return self.item.format(shown, self.at(index)), Level.ATOM

    def between_bars(self, tree: Tree) -> str:
        return (self.norm if isinstance(tree, t.Norm) else self.absolute).format(self.at(tree.operand))

    def other_norm(self, vector: Tree, order: str) -> tuple[str, Level]:
        return self.norms[order].format(self.at(vector)), Level.ATOM

    def product(self, factors: tuple[Tree, ...]) -> tuple[str, Level]:
        return "*".join(self.at(part, Level.MUL if k else Level.DIV) for k, part in enumerate(factors)), Level.DIV

    def quotient(self, numerator: Tree, denominator: Tree) -> tuple[str, Level]:
        return self.divide.format(self.at(numerator, Level.DIV), self.at(denominator, Level.POW)), Level.DIV

    def raised(self, base: Tree, exponent: Tree) -> tuple[str, Level]:
        return self.power.format(self.at(base, Level.ATOM), self.at(exponent, Level.ATOM)), Level.POW

    def binder(self, tree: Tree) -> tuple[str, Level]:
        body, indices = tree.body, [tree.index.name]
        loop = f"for {tree.index.name} in range({t.size_of(tree.index)})"
        if isinstance(tree, t.VectorOf):
            return f"[{self.at(body)} {loop}]", Level.ATOM
        if isinstance(tree, t.Condition):
            return f"{'all' if isinstance(tree, t.ForAll) else 'any'}({self.at(body)} {loop})", Level.ATOM
        if isinstance(body, t.Only):
            shown = f"{self.at(body.value)} {loop} if {self.at(body.condition, Level.OR)}"
            return f"{'min' if isinstance(tree, t.Smallest) else 'max'}({shown})", Level.ATOM
        while type(tree) is type(body) is t.Sum and body.index.name not in indices and not as_norm(body):
            body, indices = body.body, [*indices, body.index.name]
        if indices == ["i"] and free_indices(body) in ((), ("i",)) and not isinstance(body, t.VectorOf):
            indices = []
        return self.call.format(type(tree).__name__.lower(), ", ".join([self.at(body), *indices])), Level.ATOM

    def cases(self, tree: Tree) -> tuple[str, Level]:
        then, condition = self.at(tree.then, Level.OR), self.at(tree.condition, Level.OR)
        return f"{then} if {condition} else {self.at(tree.otherwise)}", Level.CASES


def source(tree: Tree) -> str:
    return Source().at(tree)
