"""A formula's syntax to its tree."""

from __future__ import annotations

import ast
import re
from difflib import get_close_matches
from fractions import Fraction
from itertools import pairwise

from sympy import Rational, Symbol

from derivations.language import sugar
from derivations.language import terms as t
from derivations.language.atoms import ATOMS
from derivations.language.notation.declarations import BINDERS, Declarations
from derivations.language.notation.grammar import (
    MAX_DEPTH,
    MAX_DIGITS,
    MAX_NODES,
    NOT_A_NUMBER,
    PLAIN_VECTORS,
    RESERVED,
    WORDS,
    fault,
    is_lookup,
    is_name,
    node_count,
)
from derivations.language.notation.syntax import TOO_DEEP, Syntax, subscripted
from derivations.language.terms import INDEX, Tree
from derivations.language.trees import free_indices, fresh_index, length_of

_EXTREMES = {"min": "smallest", "max": "largest"}
_USAGE = {name: row.usage for name, row in ATOMS.items()}
_USAGE |= {name: f"{name}(a, b) or {name}(e)" for name in _EXTREMES}
_USAGE |= {name: f"{name}(e), {name}(e, j) or {name}(e, i, j)" for name in BINDERS}
_USAGE |= {"dot": "dot(u, v)", "norm": "norm(u), norm(u, 1) or norm(u, inf)", "semidefinite": "semidefinite(Q)"}
_OTHER_NAMES = {"ln": "log(a)", "inner": "dot(u, v)", "pow": "a**b", "mean": "sum(e)/n", "len": "n", "sgn": "sign(a)"}
_OTHER_NAMES |= {"hinge": "max(0, 1 - m)", "relu": "max(0, a)", "log10": "log(a)/log(10)", "count": "sum(condition)"}
_OTHER_NAMES |= {"sigmoid": "1/(1 + exp(-a))", "int": "(1 if condition else 0)", "log1p": "log(1 + a)"}
_COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">"}
_OPERATORS = {ast.Div: t.Div, ast.Pow: t.Pow, ast.MatMult: t.Dot}


class Parser:
    """Reads one formula. `places` then tells where each name stood, with or without an index."""

    def __init__(self, text: str, declared: Declarations | None = None) -> None:
        self._syntax, self._declared = Syntax(text), declared or Declarations(formulas=[text])
        self._fail, self._spelling = self._syntax.fail, self._syntax.spelling
        self._loops: dict[str, str] = {}  # the sizes of the indices that enclosing loops bind
        self.places: dict[tuple[str, bool], tuple[int, int]] = {}
        self.indices: set[str] = set()

    def parse(self) -> Tree:
        tree = self._read(self._syntax.root, 0)
        if is_lookup(tree):
            self._fail(f"{tree} is {NOT_A_NUMBER}", self._syntax.root)
        return self._bounded(tree, self._syntax.root)

    def _bounded(self, tree: Tree, node: ast.expr) -> Tree:
        """A chain or a function repeats its operand, so a short text can stand for a huge tree."""
        if node_count(tree) > MAX_NODES:
            self._fail(f"written out, this has more than {MAX_NODES:,} parts, which is the limit", node)
        return tree

    def _sound(self, tree: Tree, node: ast.expr) -> Tree:
        if message := fault(tree):
            self._fail(message, node)
        return tree

    def _read(self, node: ast.expr, depth: int) -> Tree:
        if depth > MAX_DEPTH:
            self._fail(TOO_DEEP, node)
        return self._sound(self._build(node, depth + 1), node)

    def _build(self, node: ast.expr, depth: int) -> Tree:
        match node:
            case ast.Name():
                return self._leaf(node)
            case ast.Subscript():
                return self._subscript(node, depth)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return t.Add(*self._run(node, (ast.Add, ast.Sub), depth))
            case ast.BinOp(op=ast.Mult()):
                return t.Mul(*self._run(node, (ast.Mult,), depth))
            case ast.BinOp(left, ast.RShift(), right):
                sides = self._read(left, depth), self._read(right, depth)
                if not all(isinstance(side, t.Condition) for side in sides):
                    self._fail("=> stands between two conditions; for `at least` write >=", node)
                return sugar.implies(*sides)
            case ast.BinOp(left, op, right):
                return _OPERATORS[type(op)](self._read(left, depth), self._read(right, depth))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self._read(operand, depth)
            case ast.UnaryOp(sign, operand):
                return (t.Not if isinstance(sign, ast.Not) else t.Neg)(self._read(operand, depth))
            case ast.BoolOp(joint, parts):
                return (t.And if isinstance(joint, ast.And) else t.Or)(*(self._read(part, depth) for part in parts))
            case ast.IfExp(test, body, orelse):
                return t.Cases(*(self._read(part, depth) for part in (test, body, orelse)))
            case ast.Compare() if all(type(op) in _COMPARISONS for op in node.ops):
                return self._comparison(node, depth)
            case ast.Call(keywords=[]):
                return self._call(node, depth)
            case ast.ListComp(generators=[ast.comprehension(ifs=[])]):
                return self._comprehension(t.VectorOf, node, depth)
            case ast.GeneratorExp() | ast.ListComp():
                self._fail("a loop goes inside sum, min, max, all or any; a free i already means every i", node)
            case ast.Tuple(elts=[_, *_]):
                self._fail("one formula is expected here; put several in a list, or join them with `and`", node)
        self._fail("this is not in the notation; group with ( ), and index a name as in zeta[i]", node)

    def _run(self, node: ast.expr, operators: tuple[type, ...], depth: int) -> list[Tree]:
        """The operands of `a + b - c`, which `ast` nests to the left: a long sum is not a deep one."""
        operands = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, operators):
            operand = self._read(node.right, depth)
            operands.append(self._sound(t.Neg(operand), node) if isinstance(node.op, ast.Sub) else operand)
            node = node.left
        return [self._read(node, depth), *reversed(operands)]

    def _comparison(self, node: ast.Compare, depth: int) -> Tree:
        written = [node.left, *node.comparators]
        of_indices = any(map(self._is_index, written))
        if of_indices and (number := next(filter(self._is_number, written), None)):
            index = next(filter(self._is_index, written))
            fix = f"; if {self._text(number)} holds indices, add it to indices=" * isinstance(number, ast.Subscript)
            self._fail(f"{self._text(index)} is {NOT_A_NUMBER}{fix}", index)
        sides = [self._index(side) if of_indices else self._read(side, depth) for side in written]
        build = t.CompareIndices if of_indices else t.Compare
        links = [build(a, _COMPARISONS[type(op)], b) for op, (a, b) in zip(node.ops, pairwise(sides), strict=True)]
        return self._bounded(t.Chain(*(self._sound(link, node) for link in links)), node) if links[1:] else links[0]

    def _leaf(self, node: ast.Name) -> Tree:
        spelling = self._spelling(node)
        if spelling in WORDS:
            if self._declared.symbol("y") != t.LABELS:
                self._fail(f"{spelling} speaks of labels -1 and +1, which y does not hold here", node)
            self.places[spelling, False] = self._syntax.span(node)
            return t.Word(*(Parser(meaning).parse() for meaning in WORDS[spelling]))
        if spelling in ("x", "y"):
            power = "; e to the power t is exp(t)" if re.search(r"\be\s*(\^|\*\*)", self._syntax.text) else ""
            fix = f"for the data write {spelling}[i], and for a number take another letter, such as t{power}"
            self._fail(f"{spelling} has one {'vector' if spelling == 'x' else 'value'} per observation; {fix}", node)
        if spelling in self._declared.lookups:
            self._fail(f"{spelling} is a lookup, and needs an index, as in {spelling}[i]", node)
        if spelling[0] not in ".0123456789":
            return self._symbol(node, indexed=False)
        exponent = spelling.lower().partition("e")[2]
        if len(spelling) > MAX_DIGITS or abs(int(exponent or 0)) > MAX_DIGITS:
            self._fail(f"the number has more than {MAX_DIGITS} digits, which is the limit", node)
        return Rational(Fraction(spelling))

    def _symbol(self, node: ast.expr, indexed: bool) -> Symbol:
        name = self._spelling(node)
        if name in RESERVED:
            self._fail(f"{name} is a function; write {_USAGE[name]}", node)
        if not is_name(name):
            self._fail(f"{name} cannot be a name; use letters, digits and _, and ** for a power", node)
        self.places.setdefault((name, indexed), self._syntax.span(node))
        symbol = self._declared.symbol(name)
        if indexed and (symbol == t.COUNT or isinstance(symbol, t.Size)):
            self._fail(f"{name} is a size and takes no index; take another name, such as c[i]", node)
        return symbol

    def _subscript(self, node: ast.Subscript, depth: int) -> Tree:
        base, written = subscripted(node)
        indices = [self._index(index) for index in written]
        if not isinstance(base, ast.Name):
            if indices[1:]:
                self._fail("a vector has one coordinate an index; index each name by itself", node)
            return t.Coordinate(self._read(base, depth), indices[0])
        family = self._symbol(base, indexed=True)
        coordinate = indices.pop() if t.size_of(indices[-1]) == length_of(family) else None
        if family.name in PLAIN_VECTORS and indices and all(t.size_of(index) == "n" for index in indices):
            fix = (
                'name one number per observation c[i], say; for coordinates pass indices={"d": "p"} and write '
                f'{family}[d], and for a vector a class indices={{"k": "K"}} and {family}[k]'
            )
            self._fail(f"{family} is a vector and takes no index over the observations; {fix}", base)
        term = t.Item(family, *indices) if indices else family
        return term if coordinate is None else t.Coordinate(term, coordinate)

    def _is_index(self, node: ast.expr) -> bool:
        declared = self._declared
        if isinstance(node, ast.Subscript):
            return self._spelling(subscripted(node)[0]) in declared.lookups
        return self._spelling(node) in {*declared.subscripts, *declared.indices, *self._loops}

    def _is_number(self, node: ast.expr) -> bool:
        return not self._is_index(node) and not is_name(self._spelling(node))

    def _text(self, node: ast.expr) -> str:
        return self._syntax.text[slice(*self._syntax.span(node))]

    def _index(self, node: ast.expr) -> Tree:
        if isinstance(node, ast.Subscript):
            family, indices = subscripted(node)
            if self._is_index(node):
                return t.Item(self._symbol(family, indexed=True), *map(self._index, indices))
            written = self._text(node)
            self._fail(f'{written} is a number, not an index; declare it, as in indices={{"k, {written}": "K"}}', node)
        if not is_name(name := self._spelling(node)):
            fix = "for particular ones take names of their own, such as u1 and u2, with vectors= if they are vectors"
            self._fail(f"an index is a name such as i or j, so a formula cannot single out one entry; {fix}", node)
        if name == "n" or self._declared.symbol(name) != Symbol(name):
            self._fail(f"{name} is not an index, and cannot also be one; take a letter such as j", node)
        if not (size := self._loops.get(name) or self._declared.indices.get(name, "n")):
            self._fail(f"loops run {name} over different sizes; take another letter for one of them", node)
        self.indices.add(name)
        return t.index(name, size)

    def _call(self, node: ast.Call, depth: int) -> Tree:
        name, arguments = self._spelling(node.func), node.args
        binder = BINDERS.get(_EXTREMES.get(name, name))
        match arguments:
            case _ if name not in _USAGE:
                self._fail(self._unknown_function(name, node), node.func)
            case [ast.GeneratorExp() | ast.ListComp() as loop] if binder:
                return self._comprehension(binder, loop, depth)
            case [_, _, *_] if name in _EXTREMES:
                if self._is_index(arguments[-1]):
                    index = self._spelling(arguments[-1]) or "k"
                    self._fail(f"{name}(a, b) takes values; over an index write {_EXTREMES[name]}(e, {index})", node)
                return ATOMS[name](*(self._read(argument, depth) for argument in arguments))
            case [body, *indices] if binder:
                return self._binder(binder, self._read(body, depth), indices, node)
            case _ if name in ATOMS and len(arguments) == len(ATOMS[name].names):
                operands = [self._read(argument, depth) for argument in arguments]
                self._sound(t.Norm(*operands) if name == "norm" else t.Call(name, *operands), node)
                return self._bounded(ATOMS[name](*operands), node)
            case [left, right] if name == "dot":
                return t.Dot(self._read(left, depth), self._read(right, depth))
            case [vector, order] if name == "norm" and self._spelling(order) in ("2", *sugar.NORMS):
                return self._norm(self._sound(t.Norm(self._read(vector, depth)), node), self._spelling(order))
            case [ast.Name() as matrix] if name == "semidefinite":
                family = self._symbol(matrix, indexed=True)
                if type(family) is Symbol:
                    return t.Semidefinite(family, self._declared.matrices.get(family.name, "n"))
        self._fail(f"{name} does not take these arguments; write {_USAGE[name]}", node)

    def _norm(self, euclidean: Tree, order: str) -> Tree:
        if order == "2":
            return euclidean
        vector, declared = euclidean.operand, self._declared
        length = length_of(vector) or "p"
        usable = {name for name, size in declared.indices.items() if size == length}
        taken = (declared.words | self._syntax.words | declared.indices.keys()) - usable
        return sugar.norm(vector, order, fresh_index(length, {*taken, *free_indices(vector)}))

    def _binder(self, binder: type[Tree], body: Tree, written: list[ast.expr], node: ast.Call) -> Tree:
        name, indices = self._spelling(node.func), [self._index(index) for index in written]
        if len(set(indices)) < len(indices) or any(map(is_lookup, indices)):
            self._fail(f"{name} runs over different indices, each a name; write {name}(e, i, j)", node)
        if not indices and (free := free_indices(body)) and "i" not in free:
            over = _EXTREMES.get(name, name)
            self._fail(f"{name}(e) runs over i, but this term has {free[0]}; write {over}(e, {', '.join(free)})", node)
        indices = indices or [t.index("i", self._loops.get("i", "n")) if self._loops else INDEX]
        self.indices |= {index.name for index in indices}
        return self._bound(binder, body, [(index, []) for index in indices], node)

    def _comprehension(self, binder: type[Tree], node: ast.GeneratorExp | ast.ListComp, depth: int) -> Tree:
        outer, loops = self._loops, []
        for loop in node.generators:
            name, size = self._syntax.loop(loop)
            if not is_name(name) or not is_name(size):
                self._fail("a loop reads `for i in range(n)`: one index, and the name of a size", loop.iter)
            self._loops = {**self._loops, name: size}
            filters = [self._sound(t.Not(self._read(each, depth)), each).operand for each in loop.ifs]
            loops.append((self._index(loop.target), filters))
        body = self._read(node.elt, depth)
        self._loops = outer
        return self._bounded(self._bound(binder, body, loops, node), node)

    def _bound(self, binder: type[Tree], body: Tree, loops: list[tuple[Tree, list[Tree]]], node: ast.expr) -> Tree:
        self._sound(sugar.comprehension(binder, body, [(INDEX, [])]), node)
        return sugar.comprehension(binder, body, loops)

    def _unknown_function(self, name: str, node: ast.Call) -> str:
        if not is_name(name):
            return "an operator is missing before the bracket; write * for a product"
        if name in _OTHER_NAMES:
            return f"unknown function {name}; write {_OTHER_NAMES[name]}"
        if len(name) > 1 and (near := get_close_matches(name.lower(), _USAGE, n=1, cutoff=0.7)):
            return f"unknown function {name}; did you mean {near[0]}?"
        parts = [subscripted(argument) for argument in node.args]
        if parts and all(self._spelling(base) == "x" and len(indices) == 1 for base, indices in parts):
            family = f"{name}[{', '.join(self._spelling(indices[0]) for _, indices in parts)}]"
            fix = f"or call its values {family}" + (f', with given="semidefinite({name})"' if len(parts) == 2 else "")
            return f"unknown function {name}; write its formula out, {fix}"
        fix = f"write {name}*(...) for a product, or else write its formula out"
        return f"unknown function {name}; {fix}. The functions are {', '.join(sorted(_USAGE))}"
