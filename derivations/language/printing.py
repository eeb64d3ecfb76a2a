"""Trees as the notation, as text in the lecture's look, and as LaTeX, always in the order written."""

from __future__ import annotations

import re
import unicodedata
from decimal import Context, Decimal
from enum import IntEnum, auto
from typing import ClassVar

from sympy import Rational, Symbol

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.text import latex_text
from derivations.language.trees import free_indices, names


class Level(IntEnum):
    """How tightly a piece of output holds together."""

    CASES, OR, AND, NOT, COMPARE, ADD, SUM, DIV, MUL, POW, ATOM = (auto() for _ in range(11))


class Source:
    """The notation itself: what it prints parses back to the same value."""

    brackets, item, power, divide, negate = "({})", "{}[{}]", "{}**{}", "{}/{}", "not {}"
    dot, norm, absolute, call = "dot({}, {})", "norm({})", "abs({})", "{}({})"
    joints: ClassVar = {t.And: " and ", t.Or: " or "}
    signs: ClassVar[dict[str, str]] = {}

    def at(self, tree: Tree, least: int = Level.CASES) -> str:
        text, level = self.show(tree)
        return text if level >= least else self.brackets.format(text)

    def show(self, tree: Tree) -> tuple[str, Level]:
        match tree:
            case Rational():
                return self.number(tree)
            case Symbol():
                return self.name(tree), Level.ATOM
            case t.Item(family, index):
                return self.indexed(family, index)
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
            case t.Pow(base, exponent):
                return self.raised(self.at(base, Level.ATOM), exponent), Level.POW
            case t.Dot(left, right):
                return self.dot.format(self.at(left), self.at(right)), Level.ATOM
            case t.Norm(operand) | t.Abs(operand):
                return (self.norm if isinstance(tree, t.Norm) else self.absolute).format(self.at(operand)), Level.ATOM
            case t.Binder():
                return self.binder(tree)
            case t.Cases():
                return self.cases(tree)
            case t.Condition():
                return self.condition(tree)
        if isinstance(tree, t.Term):
            return self.call.format(type(tree).__name__.lower(), ", ".join(map(self.at, tree.args))), Level.ATOM
        return str(tree), Level.CASES  # one of sympy's own nodes, put inside a term by `subs`

    def condition(self, tree: Tree) -> tuple[str, Level]:
        match tree:
            case t.Word():
                return self.word("separable" if "theta_s" in names(tree) else "both_classes"), Level.ATOM
            case t.Compare() | t.Chain():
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

    def indexed(self, family: Symbol, index: Symbol) -> tuple[str, Level]:
        return self.item.format(self.name(family), index.name), Level.ATOM

    def product(self, factors: tuple[Tree, ...]) -> tuple[str, Level]:
        return "*".join(self.at(part, Level.MUL if k else Level.DIV) for k, part in enumerate(factors)), Level.DIV

    def quotient(self, numerator: Tree, denominator: Tree) -> tuple[str, Level]:
        return self.divide.format(self.at(numerator, Level.DIV), self.at(denominator, Level.POW)), Level.DIV

    def raised(self, base: str, exponent: Tree) -> str:
        return self.power.format(base, self.at(exponent, Level.ATOM))

    def binder(self, tree: Tree) -> tuple[str, Level]:
        body, indices = tree.body, [tree.index.name]
        if isinstance(tree, t.Sum) and isinstance(body, t.Sum) and body.index != tree.index:
            body, indices = body.body, [*indices, body.index.name]
        if indices == ["i"] and free_indices(body) in ((), ("i",)):
            indices = []
        return self.call.format(type(tree).__name__.lower(), ", ".join([self.at(body), *indices])), Level.ATOM

    def cases(self, tree: Tree) -> tuple[str, Level]:
        then, condition = self.at(tree.then, Level.OR), self.at(tree.condition, Level.OR)
        return f"{then} if {condition} else {self.at(tree.otherwise)}", Level.CASES


_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
_LETTERS = {
    name: unicodedata.lookup(f"greek small letter {name.replace('lambda', 'lamda')}") for name in _GREEK.split()
}
_PARTS = re.compile(r"(?P<stem>[^\W\d_]+)(?P<digits>[0-9]*)(?:_(?P<tag>[a-zA-Z0-9]+))?(?P<primes>′*)")
_LOWERED = dict(zip("0123456789ijkls", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₗₛ", strict=True))
_RAISED = dict(zip("0123456789ijkl", "⁰¹²³⁴⁵⁶⁷⁸⁹ⁱʲᵏˡ", strict=True))


def _shifted(text: str, table: dict[str, str]) -> str | None:
    return "".join(table[character] for character in text) if set(text) <= table.keys() else None


class Pretty(Source):
    """Plain text in the lecture's look."""

    power, dot, norm, absolute, space, times = "{}^{}", "⟨{}, {}⟩", "‖{}‖", "|{}|", " ", "·"
    signs: ClassVar = {"<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}
    arrows = " ⇒ ", " ⇔ "

    def name(self, symbol: Symbol) -> str:
        if not (parts := _PARTS.fullmatch(symbol.name)):
            return symbol.name
        stem, digits, tag, primes = parts.groups("")
        tag = _shifted(tag, _LOWERED) or (tag and f"_{tag}")
        return f"{_LETTERS.get(stem, stem)}{_shifted(digits, _LOWERED)}{tag}{primes}"

    def word(self, word: str) -> str:
        return word.replace("_", " ")

    def condition(self, tree: Tree) -> tuple[str, Level]:
        """`not a or b` is how the notation writes an implication."""
        match tree:
            case t.And(args=(t.Or(args=(t.Not(a), b)), t.Or(args=(t.Not(c), d)))) if (a, b) == (d, c):
                arrow = self.arrows[1]
            case t.Or(args=(t.Not(a), b)):
                arrow = self.arrows[0]
            case _:
                return super().condition(tree)
        return self.at(a, Level.OR) + arrow + self.at(b, Level.OR), Level.CASES

    def indexed(self, family: Symbol, index: Symbol) -> tuple[str, Level]:
        raised = _shifted(index.name, _RAISED)
        return (f"{self.name(family)}⁽{raised}⁾", Level.POW) if raised else super().indexed(family, index)

    def product(self, factors: tuple[Tree, ...]) -> tuple[str, Level]:
        text = ""
        for position, factor in enumerate(factors, 1):
            # A sum's sign reaches to the right, so only the last factor can do without brackets.
            open_ended = position == len(factors) and self.show(factor)[1] == Level.SUM
            shown = self.at(factor, Level.SUM if open_ended else Level.MUL)
            text += (self.times if shown[0].isdigit() or shown.startswith(r"\frac") else self.space) * bool(
                text
            ) + shown
        return text, Level.SUM if open_ended else Level.MUL

    def quotient(self, numerator: Tree, denominator: Tree) -> tuple[str, Level]:
        return ("½", Level.POW) if (numerator, denominator) == (1, 2) else super().quotient(numerator, denominator)

    def raised(self, base: str, exponent: Tree) -> str:
        digits = _shifted(str(exponent), _RAISED) if exponent.is_Integer else None
        return base + digits if digits else super().raised(base, exponent)

    def operator(self, tree: Tree) -> str:
        index = _shifted(tree.index.name, _LOWERED) or f"_{tree.index.name}"
        return ("Σ" if isinstance(tree, t.Sum) else "min") + index

    def binder(self, tree: Tree) -> tuple[str, Level]:
        return f"{self.operator(tree)} {self.at(tree.body, Level.SUM)}", Level.SUM


class Latex(Pretty):
    brackets, negate, call = r"\left({}\right)", r"\text{{not }} {}", r"\{}\left({}\right)"
    dot, norm, absolute = r"\left\langle {}, {} \right\rangle", r"\left\| {} \right\|", r"\left| {} \right|"
    space, times = r" \, ", r" \cdot "
    joints: ClassVar = {t.And: r" \;\text{ and }\; ", t.Or: r" \;\text{ or }\; "}
    signs: ClassVar = {"<=": r"\le", ">=": r"\ge", "==": "=", "!=": r"\ne"}
    arrows = r" \;\Rightarrow\; ", r" \;\Leftrightarrow\; "

    def name(self, symbol: Symbol) -> str:
        if not (parts := _PARTS.fullmatch(symbol.name)):
            return f"{{{latex_text(symbol.name)}}}"
        stem, digits, tag, primes = parts.groups("")
        stem = f"\\{stem}" if stem in _LETTERS else stem if len(stem) == 1 else latex_text(stem)
        if isinstance(symbol, t.Vector):
            stem = rf"\boldsymbol{{{stem}}}"
        below = ",".join(filter(None, (digits, tag and rf"\mathrm{{{tag}}}")))
        name = f"{stem}_{{{below}}}" if below else stem
        return "{" + name + "'" * len(primes) + "}" if primes else name

    def word(self, word: str) -> str:
        return latex_text(super().word(word))

    def indexed(self, family: Symbol, index: Symbol) -> tuple[str, Level]:
        return f"{self.name(family)}^{{({self.name(index)})}}", Level.POW

    def quotient(self, numerator: Tree, denominator: Tree) -> tuple[str, Level]:
        return rf"\frac{{{self.at(numerator)}}}{{{self.at(denominator)}}}", Level.POW

    def raised(self, base: str, exponent: Tree) -> str:
        return f"{base}^{{{self.at(exponent)}}}"

    def operator(self, tree: Tree) -> str:
        index = self.name(tree.index)
        return rf"\sum_{{{index}=1}}^{{n}}" if isinstance(tree, t.Sum) else rf"\min_{{{index}}}"

    def cases(self, tree: Tree) -> tuple[str, Level]:
        rows = []
        while isinstance(tree, t.Cases):
            rows.append(rf"{self.at(tree.then)} & \text{{if }} {self.at(tree.condition)} \\")
            tree = tree.otherwise
        return rf"\begin{{cases}} {' '.join(rows)} {self.at(tree)} & \text{{otherwise}} \end{{cases}}", Level.CASES


def source(tree: Tree) -> str:
    return Source().at(tree)


def pretty(tree: Tree) -> str:
    return Pretty().at(tree)


def latex(tree: Tree) -> str:
    return Latex().at(tree)


def pretty_statement(condition: Tree) -> str:
    """A whole condition, with the "for every i" that its free indices imply."""
    indices = () if isinstance(condition, t.Word) else free_indices(condition)
    return pretty(condition) + (f"  ∀{', '.join(indices)}" if indices else "")


def latex_statement(condition: Tree) -> str:
    indices = () if isinstance(condition, t.Word) else free_indices(condition)
    listing = ", ".join(latex(Symbol(index)) for index in indices)
    return latex(condition) + (rf" \quad \forall {listing}" if indices else "")
