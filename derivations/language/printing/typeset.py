"""Trees as LaTeX, which the reader of LaTeX reads back."""

from __future__ import annotations

from typing import ClassVar

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.atoms import Function
from derivations.language.naming import Company, company, parts
from derivations.language.phrases import GREEK, PHRASES
from derivations.language.printing.notation import Level, Source
from derivations.language.printing.plain import Pretty
from derivations.language.sugar import HALF
from derivations.language.terms import Tree
from derivations.language.text import latex_text
from derivations.language.trees import free_indices, shapes


class Latex(Pretty):
    brackets, negate, call = r"\left({}\right)", r"\text{{not }} {}", r"\{}\left({}\right)"
    dot, norm, absolute = r"\left\langle {}, {} \right\rangle", r"\left\| {} \right\|", r"\left| {} \right|"
    space, times = r" \, ", r" \cdot "
    joints: ClassVar = {t.And: r" \;\text{ and }\; ", t.Or: r" \;\text{ or }\; "}
    signs: ClassVar = {"<=": r"\le", ">=": r"\ge", "==": "=", "!=": r"\ne"}
    norms: ClassVar = {"1": r"\left\| {} \right\|_{{1}}", "inf": r"\left\| {} \right\|_{{\infty}}"}
    operators: ClassVar = {t.Sum: r"\sum", t.Smallest: r"\min", t.Largest: r"\max"}
    operators |= {t.ForAll: r"\forall ", t.Exists: r"\exists "}
    arrows, semidefinite = (r" \;\Rightarrow\; ", r" \;\Leftrightarrow\; "), r"{} \succeq 0"
    after, before = r"{} \quad \forall {}", r"{}{} : \; {}"
    member, reals, set_of, dots = r"\in", r"\mathbb{R}", r"\{{{}\}}", r"\dots"

    def __init__(self, company: Company, subscripts: bool = False) -> None:
        super().__init__(company)
        self.subscripts |= subscripts

    def space_of(self, length: str) -> str:
        return f"{self.reals}^{{{self.size(length)}}}"

    def name(self, symbol: Symbol) -> str:
        return self._scripted(symbol)

    def _scripted(self, symbol: Symbol, above: str = "", below: str = "") -> str:
        """A name with the indices that go above and below it, in the same scripts as its own star and digits."""
        stem, digits, tag, primes = parts(self.letter(symbol))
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
        if self.hand and tag in ("plus", "minus"):
            above, tag = {"plus": "+", "minus": "-"}[tag] + above, ""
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

    def function(self, row: Function) -> str:
        return row.latex or rf"\operatorname{{{row.name}}}"

    def indexed(self, family: Symbol, indices: tuple[Tree, ...]) -> tuple[str, Level]:
        if self.is_lowered(family):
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


def latex(tree: Tree) -> str:
    return Latex(company(tree)).at(tree)


def latex_statement(condition: Tree) -> str:
    return Latex(company(condition)).statement(condition)
