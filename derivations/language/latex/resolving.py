"""Syntax to meaning: sums of terms, products, brackets and functions."""

from __future__ import annotations

from dataclasses import replace

from derivations.language.atoms import ATOMS
from derivations.language.latex.binders import bind, binder, open_binders, quantified
from derivations.language.latex.bindings import Bindings, Resolving, bracket_in, sole
from derivations.language.latex.comparisons import CONDITIONS, cases, comparison_or_logic
from derivations.language.latex.meaning import Meaning, call, indicator, number
from derivations.language.latex.names import factors
from derivations.language.latex.ranges import sides
from derivations.language.latex.references import named
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import Gap, Refusal
from derivations.language.latex.vocabulary import ROW_COUNTS

_FUNCTIONS = [name for name, row in ATOMS.items() if row.means]
COUNTS = (*ROW_COUNTS, "p", "d", "K")


class Resolver(Resolving):
    def _resolved(self, node: Phrase, scope: Bindings) -> Meaning:
        return comparison_or_logic(self, node, scope) if node.kind in CONDITIONS else self._value(node, scope)

    def _value(self, node: Phrase, scope: Bindings) -> Meaning:
        if node.kind == "signed":
            if node.text == "±":
                raise Refusal("write the formula once with + and once with -", node)
            operand = self.value(node.parts[0], scope)
            return Meaning("minus", node, parts=(operand,)) if node.text == "-" else operand
        if node.kind in ("through", "without"):
            raise Refusal(r"this is read only as the range of an index, as in i = 1, \dots, n", node)
        if node.kind != "terms":
            return self._product(list(factors(node)), scope, node)
        parts, summed = [], set[str]()
        for part in node.parts:
            parts.append(self.value(part, scope))
            if stray := [index for index in parts[-1].free if index.letter in summed]:
                raise Refusal(f"does the sum over {stray[0].letter} reach this far? Show it with brackets", part)
            items = factors(part.parts[0] if part.kind == "signed" else part)
            if any(item.base.kind == "OPERATOR" for item in items):
                summed.update(index.letter for index in open_binders(parts[-1]))
        return Meaning("add", node, parts=tuple(parts))

    def _product(self, items: list[Phrase], scope: Bindings, place: Phrase) -> Meaning:
        parts: list[Meaning] = []
        joints: list[str] = []
        while items:
            joint = items.pop(0).text if items[0].kind == "TIMES" and parts else ""
            if parts and parts[-1].kind == "transpose":
                self._after_transpose(items)
            elif complaint := self._doubt(items, parts[-1] if parts else None, joint):
                raise Refusal(complaint, items[0], items[1] if items[0].matches("NAME", "Delta") else None)
            factor = self._factor(items, scope)
            if joint != "/":
                joints += [joint.replace("×", "·")] if parts else []
                parts.append(factor)
                continue
            above = parts[0] if len(parts) == 1 else Meaning("product", place, parts=tuple(parts), joints=tuple(joints))
            parts, joints = [Meaning("quotient", place, parts=(above, factor))], []
            if items and items[0].kind != "TIMES" and not _ends_divisor(factor, items):
                raise Refusal(r"is this above or below the stroke? Write \frac{a}{b}, or use brackets", items[0])
        return parts[0] if len(parts) == 1 else Meaning("product", place, parts=tuple(parts), joints=tuple(joints))

    def _after_transpose(self, items: list[Phrase]) -> None:
        if items[0].matches("NUMBER", "1"):
            items[0] = replace(items[0], bold=True)  # the ones in αᵀ1
        elif items[0].kind == "NAME" and items[0].text[0].isupper():
            self.values.add(items[0].text)  # the matrix in uᵀQ(v)

    def _doubt(self, items: list[Phrase], before: Meaning | None, joint: str) -> str:
        """Why the next of `items` may be something other than a factor."""
        first, after = items[0], items[1].base.kind if items[1:] else ""
        if before and not joint and (complaint := _unjoined(before, first, is_last=not after)):
            return complaint
        if before and first.matches("NAME", "T") and "T" not in (*self.declared, *self.variables):
            return r"write ^T for a transpose; for a number T, add: where T \in \mathbb{R}"
        if first.matches("NAME", "Sigma", "Pi") and after and first.text not in self.declared:
            return r"write \sum_i for a sum; for a matrix, say what set it is in after where"
        if first.matches("NAME", "Delta") and after == "NAME" and "Delta" not in self.listed:
            return r"for a change, take one letter; for a product, write \cdot"
        return ""

    def _factor(self, items: list[Phrase], scope: Bindings) -> Meaning:
        """Takes one factor from the front of `items`, with all that it applies to."""
        node = items.pop(0)
        atom = node.base
        if atom.kind == "OPERATOR" and (atom.text == "sum" or any(script.kind != "SUP" for script in node.scripts)):
            return binder(self, node, items, scope)
        if atom.matches("FUNCTION", "derivative"):
            return self._derivative(node, items, scope)
        if term := self._one(node, items, scope):
            return term
        is_atom = atom.matches("WORD", *_FUNCTIONS) and atom.text not in (*self.definitions, *self.values)
        if atom.kind in ("OPERATOR", "FUNCTION") or is_atom:
            return self._function(node, items, scope)
        if atom.kind in ("NAME", "WORD"):
            return named(self, node, items, scope)
        if atom.matches("bracket", "‖‖", "||"):
            return self._bars(node, scope)
        limits = [part for script in node.scripts[:1] for part in script.parts[:1]]
        if atom.kind == "bracket" and limits and sides(limits[0])[1] == ["=="]:
            binds, inner_scope, guards = bind(self, node, scope)
            if guards or len(binds) > 1:
                raise Refusal("a vector has one index, and all its values", node.scripts[0])
            return Meaning("array", node, "vector", (self.value(atom, inner_scope),), binds=binds)
        return self.scripted(self._atom(atom, scope), node.scripts, scope)

    def _one(self, node: Phrase, items: list[Phrase], scope: Bindings) -> Meaning | None:
        """An indicator, or the vector of ones."""
        atom, argument = node.base, bracket_in(items)
        is_one = (atom.kind, atom.text) in (("NUMBER", "1"), ("NAME", "I"), ("FUNCTION", "indicator"))
        inner = node.scripts[0].parts if len(node.scripts) == 1 else argument.base.parts if argument else ()
        inner = inner[0].parts if len(inner) == 1 and inner[0].kind == "bracket" else inner
        if is_one and len(inner) == 1 and inner[0].kind in CONDITIONS:
            scripts = () if node.scripts else items.pop(0).scripts
            return self.scripted(indicator(self.condition(inner[0], scope), node), scripts, scope)
        is_ones = atom.matches("NUMBER", "1") and (atom.bold or node.is_transposed)
        if not is_ones and not atom.matches("FUNCTION", "indicator"):
            return None
        lengths = [each for each in node.scripts if each.kind == "SUB" and each.parts[0].matches("NAME", *COUNTS)]
        scripts = tuple(script for script in node.scripts if script not in lengths[:1])
        return self.scripted(Meaning("ones", node, sole(lengths[0]).text if lengths else ""), scripts, scope)

    def _derivative(self, node: Phrase, items: list[Phrase], scope: Bindings) -> Meaning:
        """It applies to the numerator that it came with, or else to the rest of the product."""
        variable = self.value(sole(node.scripts[0]), scope)
        if variable.kind == "transpose":
            variable = variable.parts[0]
        if variable.kind != "name" or not items or node.scripts[1:]:
            raise Refusal(r"a derivative is of a term and in one name, as in \nabla_w L", node)
        operand = [items.pop(0)] if items[0].matches("bracket", "arg") else [items.pop(0) for _ in list(items)]
        term = self._product(operand, scope, node)
        if term.kind == "name" and term.text not in (variable.text, *self.lexicon.shapes):
            raise Refusal("no formula that was read says what this function is", term.place)
        return Meaning("derivative", node, parts=(term, variable))

    def _atom(self, atom: Phrase, scope: Bindings) -> Meaning:
        if atom.kind in ("NUMBER", "FACT"):
            return Meaning(atom.kind.lower(), atom, atom.text)
        if atom.kind in ("fraction", "root"):
            parts = tuple(self.value(sole(part), scope) for part in atom.parts[1:])
            return Meaning("quotient", atom, parts=parts) if atom.kind == "fraction" else call("sqrt", atom, *parts)
        if atom.kind != "bracket" or atom.text in ("[)", "(]"):
            raise Refusal("this is no value", atom)
        if atom.text == "cases":
            return cases(self, atom, scope)
        if atom.parts[0].kind in ("FORALL", "EXISTS"):
            return quantified(self, atom, scope)
        return self._bracket(atom, scope)

    def _bracket(self, atom: Phrase, scope: Bindings) -> Meaning:
        """An inner product, an indicator, or a mere group."""
        is_bra_ket = atom.text == "⟨⟩" and [part.kind for part in atom.parts[1:-1]] == ["COLON"]
        entries = list(atom.parts[::2]) if is_bra_ket else atom.entries
        if atom.text == "⟨⟩" and len(entries) == 1 and "TIMES" in [part.kind for part in factors(entries[0])]:
            return self.value(entries[0], scope)
        if atom.text == "⟨⟩" or (atom.text == "()" and len(entries) == 2):
            if len(entries) != 2:
                raise Refusal("an inner product has two vectors, with a comma between them", atom)
            return Meaning("dot", atom, parts=tuple(self.value(each, scope) for each in entries))
        term = self.term(sole(atom), scope)
        return indicator(term, atom) if term.is_condition and atom.text in ("[]", "⟦⟧") else term

    def _bars(self, node: Phrase, scope: Bindings) -> Meaning:
        inside = self.value(sole(node.base), scope)
        below = [script for script in node.scripts if script.kind == "SUB" or script.matches("MARK", "_+")]
        rest = [script for script in node.scripts if script not in below]
        order = "".join(part.text for script in below for part in script.walk() if not part.parts).removeprefix("ell")
        if node.base.text == "||" and order == "epsilon":
            beyond = Meaning("minus", node, parts=(self.value(below[0].parts[0], scope),))
            term = call("max", node, number("0", node), Meaning("add", node, parts=(call("abs", node, inside), beyond)))
        elif order not in ("", "1", "2", "∞", "F", "H_cal", "H"):
            raise Refusal("the norms that are read are 1, 2, ∞ and F; for a positive part write [a]_+", below[0])
        elif node.base.text == "||" and not order:
            term = call("abs", node, inside)
        else:
            term = Meaning("norm", node, {"H_cal": "", "H": ""}.get(order, order), (inside,))
        return self.scripted(term, rest, scope)

    def _function(self, node: Phrase, items: list[Phrase], scope: Bindings) -> Meaning:
        name, scripts = node.base.text, list(node.scripts)
        if name == "log" and scripts and scripts[0].kind == "SUB" and scripts[0].parts[0].text in ("2", "e"):
            name += scripts.pop(0).parts[0].text.replace("e", "")
        powers = [each for each in scripts if each.kind == "SUP" and each.parts[0].matches("NUMBER", "2", "3")]
        if is_bracketed := bool(bracket_in(items)):
            bracket = items.pop(0)
            arguments = [self.value(entry, scope) for entry in bracket.base.entries]
        else:
            bracket, arguments = node.base, [self._factor(items, scope)] if items and items[0].kind != "TIMES" else []
        count = len(ATOMS[name].names) if name in ATOMS else 1
        fits = len(arguments) == count or (name in ("min", "max") and len(arguments) > count)
        if not fits or scripts != powers or (items and not is_bracketed):
            raise Refusal(_usage(name), node)
        term = Meaning("diag", node, parts=tuple(arguments)) if name == "diag" else call(name, node, *arguments)
        return self.scripted(term, [*powers, *bracket.scripts], scope)


def _usage(name: str) -> str:
    usage = ATOMS[name].usage if name in ATOMS else f"{name}(u)"
    other = f", or with an index, as in \\{name}_i" * (name in ("min", "max"))
    return f"write {usage} with its arguments in brackets{other}"


def _unjoined(before: Meaning, factor: Phrase, is_last: bool) -> str:
    """Why this may be no factor, where no sign stands before it."""
    inside = [part.base.kind for part in factor.parts] if factor.matches("bracket", "()") else []
    if inside == ["NAME"] and factor.gap >= Gap.MEDIUM and is_last:
        return r"take this out if it is a label; if it is a factor, write \cdot before it"
    is_number = factor.base.kind == "NUMBER" and not factor.base.bold and not factor.is_transposed
    is_mixed = factor.kind == "fraction" and all(part.parts[0].kind == "NUMBER" for part in factor.parts[1:])
    if is_number or inside == ["NUMBER"] or (is_mixed and before.kind == "number"):
        return r"an operator is missing before this number; write \cdot, or _ or ^ for a script"
    return ""


def _ends_divisor(divisor: Meaning, items: list[Phrase]) -> bool:
    """Whether all read a/b c as (a/b) c: before a sum, and for 1/2 before a square."""
    after = items[0]
    is_square = after.base.kind == "bracket" and any(script.kind == "SUP" for script in after.scripts)
    is_inner = after.is_transposed or after.matches("bracket", "⟨⟩")
    return after.base.matches("OPERATOR", "sum") or (divisor.kind == "number" and (is_square or is_inner))
