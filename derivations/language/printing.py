"""Trees as the notation, as text in the lecture's look, and as LaTeX, always in the order written."""

from __future__ import annotations

from decimal import Context, Decimal
from enum import IntEnum, auto
from typing import ClassVar

from sympy import Atom, Rational, Symbol

from derivations.language import terms as t
from derivations.language.latex.vocabulary import GREEK, PHRASES
from derivations.language.naming import LETTERS, Company, company, parts
from derivations.language.sugar import HALF, as_call, as_norm
from derivations.language.terms import Tree
from derivations.language.text import latex_text
from derivations.language.trees import free_indices, shapes, subtrees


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
    functions: ClassVar = {"sign": "sign({})", "log2": "log2({})"}
    semidefinite = "semidefinite({})"

    def at(self, tree: Tree, least: int = Level.CASES) -> str:
        text, level = self.show(tree)
        return text if level >= least else self.brackets.format(text)

    def show(self, tree: Tree) -> tuple[str, Level]:
        if call := as_call(tree):
            return self.functions[call[0]].format(self.at(call[1])), Level.ATOM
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


_LOWERED = dict(zip("0123456789ijklmrs", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₗₘᵣₛ", strict=True))
_RAISED = dict(zip("0123456789ijkldfgmnprs", "⁰¹²³⁴⁵⁶⁷⁸⁹ⁱʲᵏˡᵈᶠᵍᵐⁿᵖʳˢ", strict=True))


def _shifted(text: str, table: dict[str, str]) -> str | None:
    return "".join(table[character] for character in text) if set(text) <= table.keys() else None


def _is_word(tree: Tree) -> bool:
    return isinstance(tree, Symbol) and len(stem := parts(tree.name).stem) > 1 and stem not in LETTERS


def _is_filtered_sum(tree: Tree) -> bool:
    """Whether this sums over the indices that meet a condition which is short enough to stand under the sign."""
    match tree:
        case t.Sum(t.Cases(condition, then, otherwise), index) if otherwise == 0 and then != 1:
            plain = t.Relation | t.And | t.Item | t.Neg | Atom
            return index.name in free_indices(condition) and all(
                isinstance(node, plain) for node in subtrees(condition)
            )
    return False


class Pretty(Source):
    """Plain text in the lecture's look."""

    power, dot, norm, absolute, space, times = "{}^{}", "⟨{}, {}⟩", "‖{}‖", "|{}|", " ", "·"
    signs: ClassVar = {"<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}
    norms: ClassVar = {"1": "‖{}‖₁", "inf": "‖{}‖∞"}
    functions: ClassVar = {"sign": "sign({})", "log2": "log₂({})"}
    operators: ClassVar = {t.Sum: "Σ", t.Smallest: "min", t.Largest: "max", t.ForAll: "∀", t.Exists: "∃"}
    arrows, semidefinite = (" ⇒ ", " ⇔ "), "{} is symmetric and positive semidefinite"
    after, before, vector_of = "{}  ∀{}", "{}{}: {}", "[{} for each {}]"
    member, reals, set_of, dots = "∈", "ℝ", "{{{}}}", "…"

    def __init__(self, company: Company) -> None:
        self.company = company

    def statement(self, condition: Tree) -> str:
        indices = () if isinstance(condition, t.Word) else free_indices(condition)
        listing = ", ".join(self.name(Symbol(index)) for index in indices)
        if not indices:
            return self.at(condition)
        # Written last, "for every j" could be taken to be inside a "for some i".
        if any(isinstance(node, t.ForAll | t.Exists) for node in subtrees(condition)):
            return self.before.format(self.operators[t.ForAll], listing, self.at(condition, Level.ATOM))
        return self.after.format(self.at(condition), listing)

    def size(self, size: str) -> str:
        return self.name(Symbol(self.company.size(size)))

    def range_of(self, size: str) -> str:
        return self.set_of.format(f"1, {self.dots}, {self.size(size)}")

    def space_of(self, length: str) -> str:
        return self.reals + (_shifted(self.size(length), _RAISED) or f"^{self.size(length)}")

    def name(self, symbol: Symbol) -> str:
        if verbatim := self.company.verbatim(symbol.name):
            return verbatim
        stem, digits, tag, primes = parts(symbol.name)
        tag = "*" if tag == "star" else _shifted(tag, _LOWERED) or (tag and f"_{tag}")
        return f"{LETTERS.get(stem, stem)}{_shifted(digits, _LOWERED)}{tag}{primes}"

    def word(self, word: str) -> str:
        return word.replace("_", " ")

    def show(self, tree: Tree) -> tuple[str, Level]:
        if not isinstance(tree, t.Add):
            return super().show(tree)
        shown = ""
        for position, part in enumerate(tree.args):
            sign, term = (" - ", part.operand) if isinstance(part, t.Neg) else (" + ", part)
            text = self.at(term, Level.SUM if position or term is not part else Level.ADD)
            # A sum must not seem to reach over a later term that has its index.
            later = {index for after in tree.args[position + 1 :] for index in free_indices(after)}
            if any(isinstance(node, t.Binder) and node.index.name in later for node in subtrees(term)):
                text = self.brackets.format(text) if self.show(term)[1] <= Level.SUM and text == self.at(term) else text
            shown += (sign if position else sign.strip(" +")) + text
        return shown, Level.ADD

    def condition(self, tree: Tree) -> tuple[str, Level]:
        match tree:
            case t.And(args=(t.Or(args=(t.Not(a), b)), t.Or(args=(t.Not(c), d)))) if (a, b) == (d, c):
                arrow = self.arrows[1]
            case t.Or(args=(t.Not(a), b)):
                arrow = self.arrows[0]
            case _:
                return super().condition(tree)
        return self.at(a, Level.OR) + arrow + self.at(b, Level.OR), Level.CASES

    def indexed(self, family: Symbol, indices: tuple[Tree, ...]) -> tuple[str, Level]:
        raised = not indices[1:] and _shifted(self.at(indices[0]), _RAISED)
        return (f"{self.name(family)}⁽{raised}⁾", Level.POW) if raised else super().indexed(family, indices)

    def between_bars(self, tree: Tree) -> str:
        """Bars within bars could pair up in more than one way."""
        bar = (self.norm if isinstance(tree, t.Norm) else self.absolute)[0]
        inner = self.at(tree.operand)
        return f"{bar}({inner}){bar}" if bar in inner else bar + inner + bar

    def product(self, factors: tuple[Tree, ...]) -> tuple[str, Level]:
        text = ""
        for position, factor in enumerate(factors, 1):
            # A sum's sign reaches to the right, so only the last factor can do without brackets.
            open_ended = position == len(factors) and self.show(factor)[1] == Level.SUM
            shown = self.at(factor, Level.SUM if open_ended else Level.MUL)
            # Set side by side, 3 and ½ would be a mixed number, and `sign` and a bracket a function's value.
            is_number = shown[0].isnumeric() or shown.startswith(r"\frac")
            is_call = position > 1 and _is_word(factors[position - 2])
            text += (self.times if is_number or is_call else self.space) * bool(text) + shown
        return text, Level.SUM if open_ended else Level.MUL

    def quotient(self, numerator: Tree, denominator: Tree) -> tuple[str, Level]:
        return ("½", Level.POW) if (numerator, denominator) == (1, 2) else super().quotient(numerator, denominator)

    def raised(self, base: Tree, exponent: Tree) -> tuple[str, Level]:
        if exponent == HALF:
            return f"√({self.at(base)})", Level.POW
        digits = _shifted(str(exponent), _RAISED) if exponent.is_Integer else None
        return (self.at(base, Level.ATOM) + digits, Level.POW) if digits else super().raised(base, exponent)

    def operator(self, tree: Tree, condition: Tree | None) -> str:
        index = self.name(tree.index)
        if condition is not None:
            return f"{self.operators[type(tree)]}_{{{index}: {self.at(condition)}}}"
        return self.operators[type(tree)] + (_shifted(index, _LOWERED) or f"_{index}")

    def binder(self, tree: Tree) -> tuple[str, Level]:
        body, index = tree.body, self.name(tree.index)
        if isinstance(tree, t.VectorOf):
            return self.vector_of.format(self.at(body), index), Level.ATOM
        if isinstance(tree, t.Condition):
            return self.before.format(self.operators[type(tree)], index, self.at(body, Level.COMPARE)), Level.CASES
        is_filtered = isinstance(body, t.Only) or _is_filtered_sum(tree)
        condition, body = body.args[:2] if is_filtered else (None, body)
        return f"{self.operator(tree, condition)} {self.at(body, Level.SUM)}", Level.SUM


class Latex(Pretty):
    brackets, negate, call = r"\left({}\right)", r"\text{{not }} {}", r"\{}\left({}\right)"
    dot, norm, absolute = r"\left\langle {}, {} \right\rangle", r"\left\| {} \right\|", r"\left| {} \right|"
    space, times = r" \, ", r" \cdot "
    joints: ClassVar = {t.And: r" \;\text{ and }\; ", t.Or: r" \;\text{ or }\; "}
    signs: ClassVar = {"<=": r"\le", ">=": r"\ge", "==": "=", "!=": r"\ne"}
    norms: ClassVar = {"1": r"\left\| {} \right\|_{{1}}", "inf": r"\left\| {} \right\|_{{\infty}}"}
    functions: ClassVar = {"sign": r"\operatorname{{sign}}\left({}\right)", "log2": r"\log_{{2}}\left({}\right)"}
    operators: ClassVar = {t.Sum: r"\sum", t.Smallest: r"\min", t.Largest: r"\max"}
    operators |= {t.ForAll: r"\forall ", t.Exists: r"\exists "}
    arrows, semidefinite = (r" \;\Rightarrow\; ", r" \;\Leftrightarrow\; "), r"{} \succeq 0"
    after, before = r"{} \quad \forall {}", r"{}{} : \; {}"
    member, reals, set_of, dots = r"\in", r"\mathbb{R}", r"\{{{}\}}", r"\dots"

    def __init__(self, company: Company, subscripts: bool = False) -> None:
        super().__init__(company)
        self.subscripts = subscripts

    def space_of(self, length: str) -> str:
        return f"{self.reals}^{{{self.size(length)}}}"

    def name(self, symbol: Symbol) -> str:
        return self._scripted(symbol)

    def _scripted(self, symbol: Symbol, above: str = "", below: str = "") -> str:
        """A name with the indices that go above and below it, in the same scripts as its own star and digits."""
        stem, digits, tag, primes = parts(symbol.name)
        if verbatim := self.company.verbatim(symbol.name):
            stem, digits, tag, primes = verbatim, "", "", ""
        looks_like_sum = stem == "Sigma" and (below or digits or tag)
        if not stem.rstrip("′").isidentifier():
            shown = f"{{{latex_text(stem)}}}"
        elif verbatim or looks_like_sum or not (stem in GREEK or (len(stem) == 1 and stem.isascii())):
            stem = f"{{{stem}}}" if stem.lower() in PHRASES else stem  # tells the reader that this is only a name
            shown = r"\mathit{" + stem.replace("_", r"\_").replace("′", "'") + "}"
        else:
            shown = f"\\{stem}" if stem in GREEK else stem
        if isinstance(symbol, t.Vector):
            shown = rf"\boldsymbol{{{shown}}}"
        if tag in ("hat", "bar", "tilde"):
            shown, tag = rf"\{tag}{{{shown}}}", ""
        if tag == "star":
            above, tag = f"*{above}", ""
        if primes:
            shown = "{" + shown + "'" * len(primes) + "}"
        if tag[:1].isdigit() or tag == "T" or tag.lower() in PHRASES:
            tag = f"{{{tag}}}"  # tells the reader of LaTeX that this is only a tag
        below = ",".join(filter(None, (digits, tag and rf"\mathrm{{{tag}}}", below)))
        return shown + f"_{{{below}}}" * bool(below) + f"^{{{above}}}" * bool(above)

    def word(self, word: str) -> str:
        return latex_text(super().word(word))

    def indexed(self, family: Symbol, indices: tuple[Tree, ...]) -> tuple[str, Level]:
        if self.subscripts:
            return self._scripted(family, below=",".join(map(self.at, indices))), Level.ATOM
        return self._scripted(family, above=f"({', '.join(map(self.at, indices))})"), Level.POW

    def coordinate(self, vector: Tree, index: Tree) -> tuple[str, Level]:
        if self.subscripts and isinstance(vector, Symbol | t.Item):
            return self.indexed(*((vector.family, (*vector.indices, index)) if vector.args else (vector, (index,))))
        shown = self.at(vector)
        is_plain = (
            isinstance(vector, Symbol | t.Item) and "_" not in shown and (not vector.args or "x" in shapes(vector))
        )
        return f"{shown if is_plain else self.brackets.format(shown)}_{{{self.at(index)}}}", Level.POW

    def condition(self, tree: Tree) -> tuple[str, Level]:
        if not isinstance(tree, t.Chain):
            return super().condition(tree)
        shown = self.at(tree.args[0].left, Level.ADD)
        for link, after in zip(tree.args, [*tree.args[1:], None], strict=True):
            side = self.at(link.right, Level.ADD)
            # Without brackets, a gap in the middle of a chain could pass for the gap between two constraints.
            turns = after is not None and after.op[0] != link.op[0] and isinstance(link.right, t.Add)
            is_parted = turns or (after is not None and self.space in side)
            shown += f" {self.signs.get(link.op, link.op)} {self.brackets.format(side) if is_parted else side}"
        return shown, Level.COMPARE

    def binder(self, tree: Tree) -> tuple[str, Level]:
        if isinstance(tree, t.VectorOf):
            return rf"\left[{self.at(tree.body)}\right]{self._limits(tree.index)}", Level.POW
        if isinstance(tree, t.Condition):
            return self.brackets.format(super().binder(tree)[0]), Level.ATOM
        return super().binder(tree)

    def _limits(self, index: Symbol) -> str:
        return f"_{{{self.name(index)}=1}}^{{{self.size(t.size_of(index))}}}"

    def between_bars(self, tree: Tree) -> str:
        return Source.between_bars(self, tree)

    def quotient(self, numerator: Tree, denominator: Tree) -> tuple[str, Level]:
        return rf"\frac{{{self.at(numerator)}}}{{{self.at(denominator)}}}", Level.POW

    def raised(self, base: Tree, exponent: Tree) -> tuple[str, Level]:
        if exponent == HALF:
            return rf"\sqrt{{{self.at(base)}}}", Level.POW
        shown = self.at(base, Level.ATOM)
        # On a name, an exponent such as b_i would pass for an index.
        is_name = isinstance(base, Symbol | t.Item | t.Coordinate) and self.show(base)[1] == Level.ATOM
        if is_name and (free_indices(exponent) or "^" in shown):
            shown = self.brackets.format(shown)
        return f"{shown}^{{{self.at(exponent)}}}", Level.POW

    def operator(self, tree: Tree, condition: Tree | None) -> str:
        sign, index = self.operators[type(tree)], self.name(tree.index)
        if condition is not None:
            return f"{sign}_{{{index} : {self.at(condition)}}}"
        return sign + (self._limits(tree.index) if isinstance(tree, t.Sum) else f"_{{{index}}}")

    def cases(self, tree: Tree) -> tuple[str, Level]:
        rows = []
        while isinstance(tree, t.Cases):
            rows.append(rf"{self.at(tree.then)} & \text{{if }} {self.at(tree.condition)} \\")
            tree = tree.otherwise
        return rf"\begin{{cases}} {' '.join(rows)} {self.at(tree)} & \text{{otherwise}} \end{{cases}}", Level.CASES


def source(tree: Tree) -> str:
    return Source().at(tree)


def pretty(tree: Tree) -> str:
    return Pretty(company(tree)).at(tree)


def latex(tree: Tree) -> str:
    return Latex(company(tree)).at(tree)


def pretty_statement(condition: Tree) -> str:
    """A whole condition, with the "for every i" that its free indices imply."""
    return Pretty(company(condition)).statement(condition)


def latex_statement(condition: Tree) -> str:
    return Latex(company(condition)).statement(condition)
