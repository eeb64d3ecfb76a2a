"""Trees as text in the lecture's look."""

from __future__ import annotations

from typing import ClassVar

from sympy import Atom, Symbol

from derivations.language import terms as t
from derivations.language.atoms import Function
from derivations.language.naming import HAND, LETTERS, Company, company, parts
from derivations.language.printing.notation import Level, Source
from derivations.language.sugar import HALF
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, is_vector, subtrees

_LOWERED = dict(zip("0123456789ijklmnrst", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₗₘₙᵣₛₜ", strict=True))
_RAISED = dict(zip("0123456789ijkldfgmnprst", "⁰¹²³⁴⁵⁶⁷⁸⁹ⁱʲᵏˡᵈᶠᵍᵐⁿᵖʳˢᵗ", strict=True))
_MARKS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303", "plus": "₊", "minus": "₋"}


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


def _starts_with_vector(total: Tree) -> bool:
    """Whether a sum of vectors lacks its index, or has no number in front."""
    first = total.body.args[0] if isinstance(total.body, t.Mul) else total.body
    is_bare = is_vector(first) and not isinstance(first, t.Sum)
    return is_vector(total) and (is_bare or total.index.name not in free_indices(total.body))


class Pretty(Source):
    """Plain text in the lecture's look."""

    power, dot, norm, absolute, space, times = "{}^{}", "⟨{}, {}⟩", "‖{}‖", "|{}|", " ", "·"
    signs: ClassVar = {"<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}
    norms: ClassVar = {"1": "‖{}‖₁", "inf": "‖{}‖∞"}
    operators: ClassVar = {t.Sum: "Σ", t.Smallest: "min", t.Largest: "max", t.ForAll: "∀", t.Exists: "∃"}
    arrows, semidefinite = (" ⇒ ", " ⇔ "), "{} is symmetric and positive semidefinite"
    after, before, vector_of = "{}  ∀{}", "{}{}: {}", "[{} for each {}]"
    member, reals, set_of, dots = "∈", "ℝ", "{{{}}}", "…"

    def __init__(self, company: Company) -> None:
        self.company, self.hand = company, HAND.get()
        self.subscripts = self.hand is not None and self.hand.subscripts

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
        stem, digits, tag, primes = parts(self.letter(symbol))
        if self.hand and tag in _MARKS:
            return f"{LETTERS.get(stem, stem)}{_MARKS[tag]}{_shifted(digits, _LOWERED)}{primes}"
        stem = "Sigma" if stem == "Σ" else stem  # which is the sign of a sum
        tag = "*" if tag == "star" else _shifted(tag, _LOWERED) or (tag and f"_{tag}")
        return f"{LETTERS.get(stem, stem)}{_shifted(digits, _LOWERED)}{tag}{primes}"

    def letter(self, symbol: Symbol) -> str:
        """The name, or the writer's own letter for a size or an index."""
        own = self.hand.letters.get(symbol.name, symbol.name) if self.hand else symbol.name
        is_clear = isinstance(symbol, t.Vector) or self.company.values.isdisjoint((own, symbol.name))
        return own if is_clear and own not in self.company.indices else symbol.name

    def word(self, word: str) -> str:
        return word.replace("_", " ")

    def function(self, row: Function) -> str:
        return row.text or row.name

    def show(self, tree: Tree) -> tuple[str, Level]:
        if self.hand and self.hand.row_map and isinstance(tree, t.Item) and tree.family.name == "x":
            return f"{self.name(Symbol(self.hand.row_map))}({super().show(tree)[0]})", Level.ATOM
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

    def is_lowered(self, family: Symbol) -> bool:
        return self.hand.lowered.get(parts(family.name).stem, self.subscripts) if self.hand else self.subscripts

    def indexed(self, family: Symbol, indices: tuple[Tree, ...]) -> tuple[str, Level]:
        if self.is_lowered(family):
            shown, name = [*map(self.at, indices)], self.name(family)
            lowered = _shifted("".join(shown), _LOWERED) if all(len(each) == 1 for each in shown) else None
            return name + (lowered or f"_{{{','.join(shown)}}}"), Level.ATOM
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
        below = _shifted(index, _LOWERED) or f"_{index}"
        if isinstance(tree, t.Sum) and _starts_with_vector(tree):  # Σᵢ w could be a matrix times w
            size = self.size(t.size_of(tree.index))
            return f"Σ{below}₌₁{_shifted(size, _RAISED) or f'^{size}'}"
        return self.operators[type(tree)] + below

    def binder(self, tree: Tree) -> tuple[str, Level]:
        body, index = tree.body, self.name(tree.index)
        if isinstance(tree, t.VectorOf):
            return self.vector_of.format(self.at(body), index), Level.ATOM
        if isinstance(tree, t.Condition):
            return self.before.format(self.operators[type(tree)], index, self.at(body, Level.COMPARE)), Level.CASES
        is_filtered = isinstance(body, t.Only) or _is_filtered_sum(tree)
        condition, body = body.args[:2] if is_filtered else (None, body)
        return f"{self.operator(tree, condition)} {self.at(body, Level.SUM)}", Level.SUM


def pretty(tree: Tree) -> str:
    return Pretty(company(tree)).at(tree)


def pretty_statement(condition: Tree) -> str:
    """A whole condition, with the "for every i" that its free indices imply."""
    return Pretty(company(condition)).statement(condition)
