"""Reading the formulas of one statement together, so that each name means one thing in all of them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

import sympy

from derivations.errors import NotationError
from derivations.language import terms as t
from derivations.language.naming import subscript_letters
from derivations.language.notation.adopting import adopt
from derivations.language.notation.declarations import Declarations, Names, Sizes, listed
from derivations.language.notation.grammar import NOT_A_NUMBER, WORDS
from derivations.language.notation.parsing import Parser
from derivations.language.terms import Tree
from derivations.language.text import pointing
from derivations.language.trees import Shape, index_symbols, is_vector, subtrees, uses

Formula: TypeAlias = str | sympy.Basic
Formulas: TypeAlias = Formula | Iterable[Formula] | None

_ASSUMED_ONLY = t.Word | t.Semidefinite


def _described(shape: Shape) -> str:
    match shape.symbol:
        case t.Vector():
            kind = f"a vector of length {shape.length}"
        case t.Lookup():
            kind = f"an index of {shape.symbol.size}"
        case t.Size():
            kind = "a size"
        case _:
            kind = 'a target (targets="y")' if isinstance(shape.symbol, t.Targets) else "a scalar"
            kind = "a label" if shape.symbol == t.LABELS else kind
    return f"{kind} for each of {' × '.join(shape.sizes)}" if shape.sizes else kind


class Scope:
    """The names of one statement. `known` holds its formulas, since they may declare vectors, indices and sizes."""

    def __init__(
        self, vectors: Names | Sizes = None, known: Iterable[object] = (), indices: Sizes = None, targets: Names = None
    ) -> None:
        self.declared = Declarations(vectors, indices, targets, known)
        self.shapes = {"x": Shape(t.POINTS, ("n",)), "y": Shape(self.declared.symbol("y"), ("n",))}
        self.shapes |= {"theta_s": Shape(t.Vector("theta_s")), "theta0_s": Shape(sympy.Symbol("theta0_s"))}
        self.typed: list[Tree] = []  # the formulas that came as text
        self._indices: set[str] = set()  # those of trees are left out, but for i: they can be renamed
        self._places: dict[tuple[str, bool], tuple[str, int, int]] = {}

    def term(self, formula: Formula, role: str, vector: bool | None = False) -> Tree:
        """A scalar, a vector or (for None) either. `role` names the formula in an error."""
        tree = self._read(formula, role)
        if isinstance(tree, t.Condition):
            raise NotationError(f"{role} must be a value, but this is a condition:\n    {tree}")
        if vector is not None and is_vector(tree) != vector and tree != 0:
            need, found = ("a vector", "a scalar") if vector else ("a scalar, such as norm(u) or dot(u, v)", "a vector")
            raise NotationError(f"{role} must be {need}, but this is {found}:\n    {tree}")
        return _without_words(tree)

    def condition(self, formula: Formula, role: str) -> Tree:
        return _without_words(self._read_condition(formula, role))

    def given(self, formulas: Formulas) -> tuple[Tree, ...]:
        """Hypotheses. A word names a witness, so it may be assumed but neither denied nor claimed."""
        trees = []
        for formula in listed(formulas):
            tree = self._read_condition(formula, "a `given`")
            has_words = type(tree) is t.And and any(isinstance(part, _ASSUMED_ONLY) for part in tree.args)
            for part in tree.args if has_words else [tree]:
                trees.append(part if isinstance(part, _ASSUMED_ONLY) else _without_words(part))
        return tuple(dict.fromkeys(trees))

    def error_at(self, name: str, indexed: bool, message: str) -> NotationError:
        place = self._places.get((name, indexed))
        return pointing(message, *place) if place else NotationError(message)

    def note(self, tree: Tree) -> None:
        """Takes in the names of a tree, and refuses one that already means something else."""
        self._indices |= {"i"} & {index.name for index in index_symbols(tree)}
        counted = ((node.name, Shape(node)) for node in subtrees(tree) if isinstance(node, t.Size))
        for name, shape in (*uses(tree), *counted):
            if self.shapes.setdefault(name, shape) != shape:
                raise self._clash(name, shape)
            if name in self.declared.sizes and not isinstance(shape.symbol, t.Size):
                raise NotationError(f"{name} is a size in one formula and {_described(shape)} in another")
        if clash := {"i", *self._indices, *self.declared.subscripts} & self.shapes.keys():
            raise self.error_at(min(clash), False, f"{min(clash)} is {NOT_A_NUMBER}. For a value, take another name")
        for name, shape in self.shapes.items():
            if not shape.sizes and (found := subscript_letters(name, self._indices)):
                fix = f"write {found[0]}[{', '.join(found[1])}], or take a name with no {found[1][0]} after the _"
                raise self.error_at(name, False, f"{name} would be one value, the same for every {found[1][0]}; {fix}")

    def _clash(self, name: str, shape: Shape) -> NotationError:
        known = self.shapes[name]
        if name in ("x", "y") and shape.symbol == known.symbol:
            coordinates = '; for coordinates pass indices={"d": "p"} and write x[i, d]' if name == "x" else ""
            return self.error_at(name, True, f"{name} takes one index, over the n observations{coordinates}")
        if not known.sizes and (name, False) not in self._places and shape.sizes:
            return self.error_at(name, True, f"{name} is {_described(known)} here, and takes no index")
        if shape.symbol == known.symbol and not (shape.sizes and known.sizes):
            family = shape if shape.sizes else known
            each = "observation" if family.sizes == ("n",) else "index"
            return self.error_at(name, False, f"{name} has one value per {each}; write {family.reference()}")
        return NotationError(f"{name} is {_described(known)} in one formula and {_described(shape)} in another")

    def _read_condition(self, formula: Formula, role: str) -> Tree:
        tree = self._read(formula, role)
        if not isinstance(tree, t.Condition):
            hint = f"; the words are {' and '.join(WORDS)}" if isinstance(tree, sympy.Symbol) else ""
            raise NotationError(f"{role} must be a condition, such as a >= 0, but this is a value{hint}:\n    {tree}")
        return tree

    def _read(self, formula: Formula, role: str) -> Tree:
        if isinstance(formula, int | float) and not isinstance(formula, bool):
            formula = sympy.Number(formula)
        if isinstance(formula, str):
            parser = Parser(formula, self.declared)
            self.typed.append(tree := parser.parse())
            self._places = {use: (formula, *span) for use, span in parser.places.items()} | self._places
            self._indices |= parser.indices
        elif isinstance(formula, sympy.Basic):
            tree = adopt(formula, self.declared)
        else:
            hint = "; Python's == compares trees, so use a string or sympy.Eq" if isinstance(formula, bool) else ""
            raise NotationError(f"{role} must be a string or a sympy expression, not {type(formula).__name__}{hint}")
        self.note(tree)
        return tree


def _without_words(tree: Tree) -> Tree:
    for node in subtrees(tree):
        if isinstance(node, _ASSUMED_ONLY):
            fix = "; to claim it, write sum(a[i]*a[j]*Q[i, j], i, j) >= 0" if isinstance(node, t.Semidefinite) else ""
            raise NotationError(f"{node} can only stand by itself in `given`{fix}:\n    {tree}")
    return tree
