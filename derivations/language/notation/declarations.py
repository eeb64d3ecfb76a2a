"""What a statement's names are, before any formula is read: its vectors, indices, lookups and sizes."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import sympy

from derivations.errors import NotationError
from derivations.language import terms as t
from derivations.language.notation.grammar import ALWAYS_SCALAR, MAX_NODES, PLAIN_VECTORS, is_name
from derivations.language.notation.syntax import Syntax, subscripted
from derivations.language.terms import Tree
from derivations.printable import printable

Names: TypeAlias = str | Iterable[str] | None
Sizes: TypeAlias = Mapping[str, str] | None

BINDERS = {"sum": t.Sum, "smallest": t.Smallest, "largest": t.Largest, "all": t.ForAll, "any": t.Exists}
_ENTRY = re.compile(r"([^\s,\[]+)(\s*\[[^\[\]]*\])?")


def listed(formulas: Any) -> list[Any]:
    """One formula or many, as a list."""
    if formulas is None:
        return []
    if isinstance(formulas, Mapping):
        return list(formulas.values())
    return list(formulas) if isinstance(formulas, Iterable) and not isinstance(formulas, str) else [formulas]


def _entries(names: Names, argument: str) -> dict[str, bool]:
    """Each name, and whether brackets follow it."""
    found: dict[str, bool] = {}
    for text in map(str, listed(names)):
        rest = _ENTRY.sub("", text).replace(",", "").strip()
        for name, brackets in [*_ENTRY.findall(text), *[(rest, "")] * bool(rest)]:
            if not is_name(name):
                raise NotationError(f"{argument}= holds '{printable(name)}', which cannot be a name")
            if name in found:
                raise NotationError(f"{argument}= names {name} twice")
            found[name] = bool(brackets)
    return found


def name_list(names: Names, argument: str) -> tuple[str, ...]:
    """The names in "theta, theta0" or in a list; `zeta[i]` counts as `zeta`."""
    return tuple(_entries(names, argument))


def _sized(declared: Mapping[str, str], argument: str) -> list[tuple[str, bool, str]]:
    found = []
    for names, size in declared.items():
        if not isinstance(size, str) or not is_name(size):
            fix = f'name it, as in {argument}={{"{printable(names)}": "K"}}; given="K == 3" fixes its value'
            raise NotationError(f"{argument}= has {printable(repr(size))} for a size; {fix}")
        found += [(name, indexed, size) for name, indexed in _entries(names, argument).items()]
    name_list([name for name, _, _ in found], argument)
    return found


class Declarations:
    """The arguments `vectors`, `indices` and `targets`, and what the statement's `formulas` themselves declare."""

    def __init__(
        self, vectors: Names | Sizes = None, indices: Sizes = None, targets: Names = None, formulas: Iterable[Any] = ()
    ) -> None:
        self.vectors = dict.fromkeys(["x", *PLAIN_VECTORS], "p")
        self.indices: dict[str, str] = {}  # an index that is not in here runs over n
        self.lookups: dict[str, str] = {}
        self.sizes: set[str] = set()  # the names that are sizes where they stand as numbers
        self.subscripts = {"i"}  # the names that some formula uses as an index
        self.words: set[str] = set()
        self.matrices: dict[str, str] = {}  # for each family of two indices, the first one's size
        self.targets = self._has_targets(targets)
        formulas = list(formulas)
        self._take_trees([formula for formula in formulas if isinstance(formula, sympy.Basic)])
        declared = self._take_arguments(vectors, indices)
        self._take_texts([formula for formula in formulas if isinstance(formula, str)], declared)
        self.sizes.discard("n")
        self._refuse_clashes()

    @staticmethod
    def _has_targets(targets: Names) -> bool:
        if (names := name_list(targets, "targets")) not in ((), ("y",)):
            raise NotationError('targets= takes only "y"; every other name is any real number already')
        return bool(names)

    def _take_arguments(self, vectors: Names | Sizes, indices: Sizes) -> set[str]:
        if not isinstance(indices, Mapping | None):
            raise NotationError('indices= takes a dict from indices to their size, such as {"k, c[i]": "K"}')
        if isinstance(vectors, Mapping):
            for name, _, length in _sized(vectors, "vectors"):
                self.vectors[name] = length
                self.sizes |= {length} - {"p"}
        else:
            self.vectors |= dict.fromkeys(name_list(vectors, "vectors"), "p")
        entries = _sized(indices or {}, "indices")
        for name, is_lookup, size in entries:
            (self.lookups if is_lookup else self.indices)[name] = size
            self.sizes.add(size)
        return {name for name, is_lookup, _ in entries if not is_lookup}

    def _take_trees(self, trees: list[Tree]) -> None:
        symbols = [node for tree in trees for node in _first_nodes(tree) if isinstance(node, sympy.Symbol | t.Item)]
        for node in symbols:
            match node:
                case t.Item(args=(sympy.Symbol() as family, row, _)):
                    self.matrices[family.name] = t.size_of(row)
                case t.Sized():
                    own = {t.Vector: self.vectors, t.Index: self.indices, t.Lookup: self.lookups}[type(node)]
                    own[node.name] = node.size
                    self.sizes |= {node.size} if node.size != "p" or own is not self.vectors else set()
                case t.Size():
                    self.sizes.add(node.name)
            self.targets |= isinstance(node, t.Targets)
        plain = {node.name for node in symbols if type(node) is sympy.Symbol}
        self.words |= {node.name for node in symbols if isinstance(node, sympy.Symbol)}
        # A tree's indices need not keep their names, so they give way to any other meaning.
        self.indices = {name: size for name, size in self.indices.items() if name not in {*plain, *self.vectors}}
        self.sizes -= plain & {"p"}

    def _take_texts(self, texts: list[str], declared: set[str]) -> None:
        loops: dict[str, set[str]] = {}
        rows: dict[str, str] = {}
        for text in texts:
            with suppress(NotationError):  # it is raised again when the formula is read
                syntax = Syntax(text)
                self.words |= syntax.words
                for node in ast.walk(syntax.root):
                    if isinstance(node, ast.comprehension) and is_name((loop := syntax.loop(node))[1]):
                        loops.setdefault(loop[0], set()).add(loop[1])
                    elif isinstance(node, ast.Subscript):
                        family, indices = subscripted(node)
                        self.subscripts |= set(map(syntax.spelling, indices))
                        if len(indices) == 2:
                            rows[syntax.spelling(family)] = syntax.spelling(subscripted(indices[0])[0])
                    elif isinstance(node, ast.Call) and syntax.spelling(node.func) in BINDERS:
                        self.subscripts |= set(map(syntax.spelling, node.args[1:]))
        self.subscripts = {name for name in (*self.subscripts, *loops, *declared) if is_name(name)}
        for name, sizes in loops.items():
            self.sizes |= sizes
            if name not in {*declared, "i"}:
                self.indices[name] = sizes.pop() if len(sizes) == 1 else ""  # empty: only a loop can say which
        self.matrices |= {name: self.lookups.get(row) or self.indices.get(row) or "n" for name, row in rows.items()}

    def _refuse_clashes(self) -> None:
        if clash := self.vectors.keys() & {*ALWAYS_SCALAR, "i"}:
            raise NotationError(f"{min(clash)} cannot be a vector")
        if self.vectors["x"] != "p":
            raise NotationError("the length of x[i] is always called p")
        if self.indices.get("i", "n") != "n":
            raise NotationError("i always runs over the n observations; take another letter for this index")
        if self.targets and "y" in self.lookups:
            raise NotationError("y is in targets=, so it cannot also hold indices")
        roles = {
            "a vector": set(self.vectors),
            "an index": {*self.indices, "i"},
            "a lookup": set(self.lookups),
            "a size": {*self.sizes, "n"},
            "the labels": {"y"} - self.lookups.keys(),
        }
        for name in sorted(set().union(*roles.values())):
            if len(own := [role for role, names in roles.items() if name in names]) > 1:
                raise NotationError(f"{name} is {own[0]} and cannot also be {own[1]}; rename one of them")

    def symbol(self, name: str) -> sympy.Symbol:
        """The symbol of a name that is no index."""
        if name in self.vectors:
            return t.Vector(name, self.vectors[name])
        if name in self.lookups:
            return t.Lookup(name, self.lookups[name])
        if name in self.sizes:
            return t.Size(name)
        return t.Targets(name) if name == "y" and self.targets else sympy.Symbol(name)


def _first_nodes(expression: sympy.Basic) -> list[sympy.Basic]:
    """An expression that has not been checked yet may be of any size."""
    nodes = [expression]
    for node in nodes:
        if len(nodes) > MAX_NODES:
            break
        nodes += node.args
    return nodes
