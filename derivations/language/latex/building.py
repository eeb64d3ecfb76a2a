"""Meaning to the notation's trees: what is a vector, which sizes agree, and what a product of vectors is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from sympy import Rational

from derivations.language import sugar
from derivations.language import terms as t
from derivations.language.atoms import ATOMS
from derivations.language.latex import tensors
from derivations.language.latex.meaning import Meaning
from derivations.language.latex.names import stem
from derivations.language.latex.sizes import Axis
from derivations.language.latex.symbols import Symbols
from derivations.language.latex.tensors import At, NotWhole, Setting, Shaped, entrywise, scalar
from derivations.language.latex.tokens import Located, Refusal
from derivations.language.notation.grammar import PLAIN_VECTORS, fault
from derivations.language.notation.parsing import Parser
from derivations.language.phrases import GREEK
from derivations.language.terms import Tree

_LOGIC: dict[str, Callable[..., Tree]] = {"and": t.And, "or": t.Or, "not": t.Not, "=>": sugar.implies}
_BINDERS = {"sum": t.Sum, "min": t.Smallest, "max": t.Largest, "all": t.ForAll, "any": t.Exists}
_SAY_VECTOR = r"say which name is a vector, as in \text{where } v \in \mathbb{R}^p"
_MISFIT = "the shapes of these factors do not fit"
_TO_SCALAR = r"is an index, a transpose or a norm missing?"


class Builder:
    """One attempt at all formulas of a problem, with the ranks as they are known so far."""

    def __init__(self, symbols: Symbols) -> None:
        self._symbols, self._ranks, self._sizes = symbols, symbols.ranks, symbols.sizes
        self._spread: list[tuple[Meaning, Axis]] = []  # scalars that stand beside a vector
        self._over_rows: list[tuple[Axis, Refusal]] = []  # what is unclear if its axis turns out to be the rows

    def find_vectors(self) -> None:
        """What is added to a row of the data or to w is a vector too."""
        for term, axis in self._spread:
            if axis.root is self._sizes.features or term.bold:
                self._ranks.want(term, 1)

    def finish(self) -> None:
        """Checks what had to wait for the sizes. A scalar serves for each row, but not for each coordinate."""
        self.find_vectors()
        self._check_rows()
        self._symbols.settle()
        self.find_vectors()
        self._check_rows()
        for term, axis in self._spread:
            if axis.root is not self._sizes.rows:
                raise Refusal(f"this is a number, and stands beside a vector; {_TO_SCALAR}", term.place)

    def _check_rows(self) -> None:
        for axis, refusal in self._over_rows:
            if axis.root is self._sizes.rows:
                raise refusal

    def number(self, term: Meaning) -> Shaped:
        if (tensor := self._tensor(term)).axes:
            kind = "matrix" if tensor.axes[1:] else "vector"
            raise Refusal(f"a number is needed, but this makes it a {kind}; {_TO_SCALAR}", self._culprit(term))
        return tensor

    def _culprit(self, term: Meaning) -> Located:
        """The name that most likely lacks an index."""
        whole = [name for name in term.names() if not name.parts and self._ranks.of[name.text]]
        return min(whole, key=lambda name: name.text in PLAIN_VECTORS, default=term).place

    def _tensor(self, term: Meaning) -> Shaped:
        tensor: Shaped = getattr(self, f"_{term.kind}")(term)

        def entry(setting: Setting, at: At) -> Tree:
            if message := fault(tree := tensor.entry(setting, at)):
                raise Refusal(message, term.place)
            return tree

        return replace(tensor, entry=entry)

    def _vector(self, term: Meaning) -> Shaped:
        if not (tensor := self._tensor(term)).axes:
            self._ranks.want(term, 1)
            raise Refusal(f"a vector is needed, but this seems to be a number; {_SAY_VECTOR}", term.place)
        return tensor

    def _alike(self, terms: Sequence[Meaning], spreads: bool = False) -> list[Shaped]:
        """Operands of one shape, or scalars among them. With `spreads`, a scalar may serve for any axis."""
        found = [self._tensor(term) for term in terms]
        shaped = max(found, key=lambda tensor: len(tensor.axes))
        for term, tensor in zip(terms, found, strict=True):
            if shaped.axes and not tensor.axes:
                self._find_ones(term, len(shaped.axes))
            is_either_way = any(each.kind == "derivative" for each in terms)  # some write a gradient as a row
            if len(tensor.axes) == len(shaped.axes) and (tensor.is_row == shaped.is_row or is_either_way):
                for axes in zip(tensor.axes, shaped.axes, strict=True):
                    self._sizes.unite(*axes, term.place)
            elif not tensor.axes and ((spreads and not term.bold) or (term.kind, term.text) == ("number", "0")):
                continue
            elif not tensor.axes and not shaped.axes[1:]:
                self._spread.append((term, shaped.axes[0]))
            else:
                self._ranks.want(term, len(shaped.axes))
                raise Refusal(f"this has another shape than what stands beside it; {_TO_SCALAR}", term.place)
        return found

    def _find_ones(self, term: Meaning, rank: int) -> None:
        """Beside a vector, e is the ones; beside a matrix, I is the identity."""
        for name in term.names():
            if (name.text, rank) in (("e", 1), ("I", 2)) and self._is_usual(name):
                self._ranks.want(name, rank)

    def _is_usual(self, name: Meaning) -> bool:
        return name.text not in self._symbols.stated and name.text not in self._ranks.indexed

    def _known(self, term: Meaning) -> Shaped:
        return scalar(lambda _: self._symbols.lexicon.definitions[term.text].tree)

    def _derivative(self, term: Meaning) -> Shaped:
        operand, variable, derivative = (
            self.number(term.parts[0]),
            self._tensor(term.parts[1]),
            self._symbols.lexicon.derivative,
        )
        assert derivative is not None  # only a document's formulas have such terms
        return Shaped(variable.axes, lambda s, at: derivative(operand.entry(s, ()), variable.entry(s, at)))

    def _number(self, term: Meaning) -> Shaped:
        return scalar(lambda _: Rational(Fraction(term.text)))

    def _ones(self, term: Meaning) -> Shaped:
        axis = self._sizes.new(term.place, "ones")
        if term.kind == "ones" and term.text:
            self._sizes.unite(axis, self._sizes.of_letter(term.text, term.place), term.place)
        return tensors.ones(axis)

    def _name(self, term: Meaning) -> Shaped:
        rank = self._ranks.of[term.text]
        if self._is_usual(term) and (term.text, rank) in (("e", 1), ("I", 2)):
            return self._ones(term) if rank == 1 else tensors.diagonal(self._ones(term))
        if term.text in self._ranks.lookups:
            raise Refusal(f"{term.text} is also an index, so it is no number", term.place)
        return self._symbols.tensor(term)

    def _entry(self, term: Meaning) -> Shaped:
        vector = self._vector(term.parts[0])
        indexed = self._symbols.indexed(vector, term.parts[1:], term.place)
        _, index = self._symbols.index(term.parts[1])

        def build(setting: Setting) -> Tree:
            with suppress(NotWhole):
                return t.Coordinate(vector.entry(setting, (None,)), index(setting))
            return indexed.entry(setting, ())

        return indexed if vector.axes[1:] else scalar(build)

    def _add(self, term: Meaning) -> Shaped:
        return entrywise(t.Add, self._alike(term.parts), is_linear=True)

    def _minus(self, term: Meaning) -> Shaped:
        return entrywise(t.Neg, self._alike(term.parts), is_linear=True)

    def _quotient(self, term: Meaning) -> Shaped:
        above, below = self._tensor(term.parts[0]), self.number(term.parts[1])
        return Shaped(above.axes, lambda s, at: t.Div(above.entry(s, at), below.entry(s, ())), above.is_row)

    def _call(self, term: Meaning) -> Shaped:
        operands = self._alike(term.parts)
        inside = term.parts[0]
        is_set = inside.kind == "name" and inside.text[0].isupper() and self._is_usual(inside)
        if term.text == "abs" and (operands[0].axes or is_set):
            raise Refusal(r"say which norm of a vector is meant, \|u\|_1 or \|u\|_2; to count rows write n", term.place)
        return entrywise(ATOMS[term.text], operands)

    def _power(self, term: Meaning) -> Shaped:
        base, exponent = term.parts
        is_square = (exponent.kind, exponent.text) == ("number", "2")
        if is_square and base.kind == "norm":
            return self._norm(base, squared=True)
        is_barred = is_square and (base.kind, base.text) == ("call", "abs")
        inner = self._tensor(base.parts[0] if is_barred else base)
        if inner.axes[1:] or (inner.axes and not is_square):
            advice = f"give a matrix's inverse or power a name of its own; else {_TO_SCALAR}"
            raise Refusal(f"only a number has a power; {advice}", term.place if inner.axes[1:] else self._culprit(base))
        if inner.axes:
            advice = r"this has one value a row; write an index, or \|...\|^2 for the sum of squares"
            self._over_rows.append((inner.axes[0], Refusal(advice, self._culprit(base))))
            return tensors.norm(inner, "2", squared=True)
        return entrywise(t.Pow, [entrywise(t.Abs, [inner]) if is_barred else inner, self.number(exponent)])

    def _norm(self, term: Meaning, squared: bool = False) -> Shaped:
        (inside,) = term.parts
        is_residual = inside.kind == "add" and any(part.text == "y" and part.parts for part in inside.parts)
        if is_residual:
            return entrywise(lambda a: t.Pow(a, tensors.TWO) if squared else t.Abs(a), [self.number(inside)])
        operand = self._vector(inside)
        if operand.axes[1:] and term.text != "F":
            raise Refusal(r"of a matrix's norms only \|W\|_F is read; is an index missing?", term.place)
        return tensors.norm(operand, {"1": "1", "∞": "inf"}.get(term.text, "2"), squared)

    def _dot(self, term: Meaning) -> Shaped:
        for part in term.parts:
            with suppress(Refusal):
                self._vector(part)
        left, right = map(self._vector, term.parts)
        if left.axes[1:] or right.axes[1:]:
            raise Refusal("an inner product takes two vectors, and this has a matrix; is an index missing?", term.place)
        return self._contracted(left, right, term)

    def _transpose(self, term: Meaning) -> Shaped:
        return self._vector(term.parts[0]).transposed()

    def _diag(self, term: Meaning) -> Shaped:
        if (vector := self._vector(term.parts[0])).axes[1:]:
            raise Refusal("diag is read of a vector only; for the diagonal of a matrix write K_{ii}", term.place)
        return tensors.diagonal(vector)

    def _contracted(self, left: Shaped, right: Shaped, term: Meaning) -> Shaped:
        self._sizes.unite(left.axes[-1], right.axes[0], term.place)
        return tensors.contracted(left, right)

    def _product(self, term: Meaning) -> Shaped:
        found = [self._tensor(part) for part in term.parts]
        self._find_matrices(term, found)
        done: list[Shaped] = []
        waiting: list[tuple[int, Shaped]] = []  # vectors and matrices that are not yet multiplied, with their positions
        for position, tensor in enumerate(found):
            if position and term.joints[position - 1] == "⊙" and not (waiting and tensor.axes):
                raise Refusal("this sign needs a vector on each side; use brackets", term.parts[position].place)
            if not tensor.axes:
                done.append(tensor)
                continue
            waiting.append((position, tensor))
            if waiting[1:] and not tensor.axes[1:] and not tensor.is_row:
                product = self._multiplied(term, waiting)
                waiting = [(waiting[0][0], product)] if product.axes else []
                done += [] if product.axes else [product]
        if not waiting:
            return tensors.scaled(done)
        first, last = waiting[0][0], waiting[-1][0]
        product = self._multiplied(term, waiting)
        if product.is_row or product.axes[1:]:
            self._ranks.want_one_of(term.parts[last + 1 :], 1)
        elif len(done) + 1 == len(found):
            self._find_partner(term, first)
        return tensors.scaled(found if len(done) + 1 == len(found) else [*done, product])

    def _find_matrices(self, term: Meaning, found: Sequence[Shaped]) -> None:
        """A capital is a matrix where it stands before a column, or after a row and before more."""
        for position, (part, tensor) in enumerate(zip(term.parts, found, strict=True)):
            before, later = found[:position][-1:], found[position + 1 :]
            follows_row = any(each.is_row or len(each.axes) == 2 for each in before)
            leads_column = any(each.axes and not each.is_row for each in later[:1])
            is_inner = sum(len(each.axes) == 1 and not each.is_row for each in later) > 1
            if tensor.axes or is_inner or any(name.text in self._sizes.counted for name in part.names()):
                continue
            if leads_column or (follows_row and (later or "⊙" in term.joints)):
                self._ranks.want(part, 2)
            self._refuse_capitals(part, follows_row, leads_column)

    def _refuse_capitals(self, factor: Meaning, follows_row: bool, leads_column: bool) -> None:
        """One that stands where a matrix could, and has not turned out to be one."""
        for name in factor.names():
            is_weight = stem(name.text) == "C" and not (follows_row and leads_column)
            is_between = leads_column or (follows_row and not name.parts)
            if is_between and self._ranks.may_be_matrix(name) and not is_weight and not _is_within(name, factor):
                raise _number_or_matrix(name.text + "_i" * bool(name.parts), "a number", name.place)

    def _find_partner(self, term: Meaning, position: int) -> None:
        """In β·xᵢ or w·zᵢ, where only one is known to be a vector, the model and the row both are."""
        vector, variables = term.parts[position], self._symbols.variables
        for other in term.parts[max(position - 1, 0) : position + 2]:
            if other is vector or not other.kind == vector.kind == "name":
                continue
            is_model = other.text in variables and (not other.parts or other.text in ("w", "theta"))
            is_row = other.text not in variables and (other.bold or (other.parts and other is not term.parts[0]))
            if (vector.text == "x" and is_model) or (vector.text in variables and not vector.parts and is_row):
                self._ranks.want(other, 1)

    def _multiplied(self, term: Meaning, waiting: Sequence[tuple[int, Shaped]]) -> Shaped:
        later, right = waiting[-1]
        for position, left in reversed(waiting[:-1]):
            joint, parts = term.joints[later - 1], (term.parts[position], term.parts[later])
            right = self._by_entries(left, right, parts[1]) if joint == "⊙" else self._times(left, right, joint, *parts)
            later = position
        return right

    def _by_entries(self, left: Shaped, right: Shaped, part: Meaning) -> Shaped:
        if len(left.axes) != len(right.axes) or left.is_row != right.is_row:
            raise Refusal(f"{_MISFIT}; put each side of the sign in brackets", part.place)
        for axes in zip(left.axes, right.axes, strict=True):
            self._sizes.unite(*axes, part.place)
        return entrywise(t.Mul, [left, right])

    def _times(self, left: Shaped, right: Shaped, joint: str, first: Meaning, part: Meaning) -> Shaped:
        is_column = len(left.axes) == 1 and not left.is_row
        if not right.axes:
            return tensors.scaled([left, right])
        if is_column and right.is_row:
            return self._contracted(left, right, part) if _is_score(first, part) else tensors.outer(left, right)
        if right.is_row or (is_column and right.axes[1:]):
            raise Refusal(f"{_MISFIT}; {_TO_SCALAR}", part.place)
        if is_column and not (joint == "·" and {first.kind, part.kind} <= {"name", "ones"}):
            advice = r"write u^T v for the inner product, or u \odot v for the product entry by entry"
            self._over_rows.append((left.axes[0], Refusal(advice, part.place)))
        return self._contracted(left, right, part)

    def _binder(self, term: Meaning) -> Shaped:
        for index in term.binds:
            self._symbols.axis(index)
        body = self._tensor(term.parts[0]) if term.text == "sum" else self.number(term.parts[0])
        guards = [self._tensor(guard) for guard in term.parts[1:]]
        if term.joints == ("Σ",) and not guards and self._may_follow_matrix(term, body):
            raise _number_or_matrix(f"Sigma_{term.binds[0].letter}", "a sum", term.place)

        def entry(setting: Setting, at: At) -> Tree:
            inner = self._symbols.within(term, setting, at)
            loops: list[tuple[Tree, list[Tree]]] = [(inner.indices[index], []) for index in term.binds]
            loops[-1][1].extend(guard.entry(inner, ()) for guard in guards)
            return sugar.comprehension(_BINDERS[term.text], body.entry(inner, at), loops)

        return Shaped(body.axes, entry, body.is_row)

    def _may_follow_matrix(self, total: Meaning, body: Shaped) -> bool:
        """Whether what stands after a Σ lacks its index, or is a vector with no number before it."""
        inside = total.parts[0]
        first = inside.parts[0] if inside.kind == "product" else inside
        return not {*total.binds} <= {*inside.free} or bool(
            body.axes and first.kind != "binder" and self._tensor(first).axes
        )

    def _array(self, term: Meaning) -> Shaped:
        body = self._tensor(term.parts[0])
        axes = tuple(map(self._symbols.axis, term.binds))
        if len(axes + body.axes) > 2:
            raise Refusal("this has more than two axes; write its indices", term.place)

        def entry(setting: Setting, at: At) -> Tree:
            if term.text == "vector" and at == (None,):
                inner = self._symbols.within(term, setting, at)
                return t.VectorOf(body.entry(inner, ()), inner.indices[term.binds[0]])
            for index, tree in zip(term.binds, tensors.by_entry(at[: len(axes)]), strict=True):
                setting = setting.with_index(index, tree)
            return body.entry(setting, at[len(axes) :])

        return Shaped(axes + body.axes, entry)

    def _cases(self, term: Meaning) -> Shaped:
        condition, branches = self._tensor(term.parts[0]), self._alike(term.parts[1:])
        shaped = max(branches, key=lambda branch: len(branch.axes))

        def entry(setting: Setting, at: At) -> Tree:
            return t.Cases(condition.entry(setting, ()), *(branch.spread(setting, at) for branch in branches))

        return Shaped(shaped.axes, entry, shaped.is_row)

    def _logic(self, term: Meaning) -> Shaped:
        return entrywise(_LOGIC[term.text], [self._tensor(part) for part in term.parts])

    def _fact(self, term: Meaning) -> Shaped:
        return scalar(lambda _: Parser(term.text).parse())

    def _semidefinite(self, term: Meaning) -> Shaped:
        (name,) = term.parts
        self._ranks.want(name, 2)
        if name.kind != "name" or len(axes := self._tensor(name).axes) != 2:
            raise Refusal(r"\succeq 0 is read after a matrix's name only; for entries write \ge", term.place)
        self._sizes.unite(axes[0], axes[1], term.place)
        return scalar(lambda _: t.Semidefinite(self._symbols.symbol(name.text), axes[0].root.size))

    def condition(self, term: Meaning) -> Shaped:
        """A whole constraint, whose free indices need no quantifier."""
        return self._compare(term, is_whole=True) if term.kind == "compare" else self._tensor(term)

    def _compare(self, term: Meaning, is_whole: bool = False) -> Shaped:
        are_lookups = all(part.kind == "name" and part.text in self._ranks.lookups for part in term.parts)
        if term.text == "indices" or are_lookups:
            indices = [self._symbols.index(part) for part in term.parts]
            for axis, _ in indices[1:]:
                self._sizes.unite(indices[0][0], axis, term.place)
            return scalar(lambda s: _chain(t.CompareIndices, [tree(s) for _, tree in indices], term.joints))
        return self._compare_values(term, is_whole)

    def _compare_values(self, term: Meaning, is_whole: bool) -> Shaped:
        is_equation = set(term.joints) <= {"==", "!="}
        operands = self._alike(term.parts, spreads=not is_equation)
        axes = max((operand.axes for operand in operands), key=len)

        def build(setting: Setting) -> Tree:
            if not axes or (is_equation and len(axes) == 1):
                with suppress(NotWhole):
                    whole = (None,) * len(axes)
                    return _chain(t.Compare, [operand.spread(setting, whole) for operand in operands], term.joints)
            is_bound = all(part.kind in ("name", "number") for part in term.parts)
            beside = {self._symbols.axis(index).root for index in term.free}
            if "!=" in term.joints or (beside and not is_bound) or beside & {axis.root for axis in axes}:
                raise Refusal(f"this compares whole vectors; {_TO_SCALAR}", self._culprit(term))
            at: tuple[Tree, ...] = ()
            for axis in axes:
                setting, index = setting.fresh(axis)
                at += (index,)
            tree = _chain(t.Compare, [operand.spread(setting, at) for operand in operands], term.joints)
            return tree if is_whole else sugar.comprehension(t.ForAll, tree, [(index, []) for index in at])

        return scalar(build)


def _number_or_matrix(name: str, other: str, place: Located) -> Refusal:
    shown = f"\\{name}" if stem(name) in GREEK else name
    advice = rf"for a matrix add: where {shown} \in \mathbb{{R}}^{{p \times p}}, with its own sizes"
    rather = r"for a sum write \sum" if other == "a sum" else rf"for a number: where {shown} \in \mathbb{{R}}"
    return Refusal(f"is {shown} {other} or a matrix? To say so, {advice}; {rather}", place)


def _is_within(name: Meaning, factor: Meaning) -> bool:
    """Whether an entry such as Kᵢⱼ is plainly a number of the factor: it has two indices, or stands under a sum."""
    return len(name.parts) > 1 or (bool(name.parts) and factor.kind in ("binder", "cases", "call", "norm", "dot"))


def _is_score(*factors: Meaning) -> bool:
    """Whether this is w xᵀ or x wᵀ, as those write whose vectors are rows."""
    names = sorted(name.text for factor in factors for name in factor.names() if name.text != "y")
    return names[1:] == ["x"] and names[0] in ("w", "theta", "beta")


def _chain(relation: type[Tree], sides: Sequence[Tree], signs: Sequence[str]) -> Tree:
    links = [relation(left, sign, right) for sign, (left, right) in zip(signs, pairwise(sides), strict=True)]
    return t.Chain(*links) if links[1:] else links[0]
