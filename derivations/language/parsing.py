"""Text to trees. Python's `ast` finds the structure; nothing is ever evaluated."""

from __future__ import annotations

import ast
import re
from difflib import get_close_matches
from fractions import Fraction
from typing import NoReturn

from sympy import Rational, Symbol

from derivations.errors import NotationError
from derivations.language import terms
from derivations.language.grammar import FUNCTIONS, MAX_DEPTH, MAX_DIGITS, MAX_LENGTH, PLAIN_VECTORS, WORDS, fault
from derivations.language.terms import INDEX, Binder, Compare, Tree
from derivations.language.text import printable
from derivations.language.trees import free_indices

NAME = r"[^\W\d]\w*′*"
_TOKEN = re.compile(
    rf"(?P<number>(?:[0-9]+(?:_[0-9]+)*\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)|(?P<name>{NAME})|(?P<space>\s+)"
    r"|(?P<sign>\*\*|[<>=!]=|/(?!/)|-(?!>)|[+*^<>()\[\],])|(?P<stray>=[<>]|->|//|&&|\|\||.)"
)
_KEYWORDS = ("if", "else", "and", "or", "not")
_IMPLICATION = "`not a or b` for an implication"
_SPELLING = {
    "=": "==",
    "=>": f">=, or {_IMPLICATION}",
    "->": _IMPLICATION,
    "=<": "<=",
    "≥": ">=",
    "≤": "<=",
    "≠": "!=",
    "−": "-",
    "·": "*",
    "×": "*",
}
_SPELLING |= {"//": "/", "&": "and", "&&": "and", "|": "or, or abs(a)", "||": "or, or norm(u)", "!": "not", "~": "not"}
_SPELLING |= {"@": "dot(u, v)", ".": "dot(u, v) for an inner product", "‖": "norm(u)", "{": "(", "}": ")"}
_OTHER_NAMES = {"sqrt": "a**(1/2)", "ln": "log(a)", "inner": "dot(u, v)", "pow": "a**b", "mean": "sum(e)/n"}
_OTHER_NAMES |= {"hinge": "max(0, 1 - m)", "relu": "max(0, a)", "sign": "1 if a > 0 else -1"}
_PYTHONISMS = {
    "for": "sum(e) needs no `for`, and a free i means every i",
    "in": "write a == b or a == c",
    "is": "write ==",
}
_COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">"}
_TOO_DEEP = f"the formula is nested more than {MAX_DEPTH} deep, which is the limit"


def is_name(text: str) -> bool:
    plain = text.rstrip("′")
    return plain.isidentifier() and plain not in (*_KEYWORDS, *FUNCTIONS, *WORDS, "True", "False", "None")


def pointing(message: str, text: str, start: int, end: int) -> NotationError:
    """An error that shows `text` with a mark under the part from `start` to `end`."""
    shown = "".join(character if character.isprintable() else " " for character in text)
    first, last = max(0, start - 60), min(end, start + 60) + 30
    lead = "..." if first else ""
    line = lead + shown[first:last] + ("..." if last < len(shown) else "")
    mark = " " * (len(lead) + start - first) + "^" * max(1, min(end - start, 60))
    return NotationError(f"{printable(message)}\n    {line}\n    {mark}")


class Parser:
    """Reads one formula. `places` then tells where each name stood, with or without an index."""

    def __init__(self, text: str, vectors: set[str]) -> None:
        if len(text) > MAX_LENGTH:
            raise NotationError(f"the formula is {len(text):,} characters long; the limit is {MAX_LENGTH:,}")
        self.text, self.vectors = text, vectors
        self.places: dict[tuple[str, bool], tuple[int, int]] = {}
        self._tokens: list[re.Match[str]] = []
        self._origin: list[tuple[int, int]] = []  # for each character that `ast` sees, its token's place in `text`

    def parse(self) -> Tree:
        try:
            root = ast.parse(self._as_python(), mode="eval").body
        except SyntaxError as error:
            column = min((error.offset or len(self._origin)) - 1, len(self._origin) - 1)
            reason = error.msg if "closed" in error.msg or "match" in error.msg else "the formula breaks off here"
            raise pointing(f"{reason}; is a bracket or an operand missing?", self.text, *self._origin[column]) from None
        except (RecursionError, MemoryError):
            raise NotationError(_TOO_DEEP) from None
        return self._read(root, 0)

    def _as_python(self) -> str:
        """Hides names and numbers behind placeholders, so `lambda` is a name and `0.1` is never a float."""
        pieces, depth, after_value = [], 0, False
        for token in _TOKEN.finditer(self.text):
            piece, kind = token.group(), token.lastgroup
            if kind == "space":
                continue
            if kind == "stray":
                fix = f"; write {_SPELLING[piece]}" if piece in _SPELLING else ""
                raise pointing(f"{piece!r} is not in the notation{fix}", self.text, *token.span())
            is_value = kind != "sign" and piece not in _KEYWORDS
            if is_value and after_value:
                fix = _PYTHONISMS.get(piece, "write * for a product")
                raise pointing(f"an operator is missing before {piece}; {fix}", self.text, *token.span())
            after_value = is_value or piece in ")]"
            depth += (piece in "([") - (piece in ")]")
            if depth > MAX_DEPTH:
                raise pointing(_TOO_DEEP, self.text, *token.span())
            if is_value:
                piece = f"_{len(self._tokens)}"
                self._tokens.append(token)
            pieces.append(("**" if piece == "^" else piece) + " ")
            self._origin += [token.span()] * len(pieces[-1])
        if not pieces:
            raise NotationError("the formula is empty")
        return "".join(pieces)

    def _span(self, node: ast.expr) -> tuple[int, int]:
        return self._origin[node.col_offset][0], self._origin[(node.end_col_offset or 1) - 1][1]

    def _fail(self, message: str, node: ast.expr) -> NoReturn:
        raise pointing(message, self.text, *self._span(node))

    def _spelling(self, node: ast.expr) -> str:
        return self._tokens[int(node.id[1:])].group() if isinstance(node, ast.Name) else ""

    def _sound(self, tree: Tree, node: ast.expr) -> Tree:
        if message := fault(tree):
            self._fail(message, node)
        return tree

    def _read(self, node: ast.expr, depth: int) -> Tree:
        if depth > MAX_DEPTH:
            self._fail(_TOO_DEEP, node)
        return self._sound(self._build(node, depth + 1), node)

    def _build(self, node: ast.expr, depth: int) -> Tree:
        match node:
            case ast.Name():
                return self._leaf(node)
            case ast.Subscript(ast.Name() as family, index):
                return terms.Item(self._symbol(family, indexed=True), self._index(index))
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return terms.Add(*self._run(node, (ast.Add, ast.Sub), depth))
            case ast.BinOp(op=ast.Mult()):
                return terms.Mul(*self._run(node, (ast.Mult,), depth))
            case ast.BinOp(left, op, right):
                build = terms.Div if isinstance(op, ast.Div) else terms.Pow
                return build(self._read(left, depth), self._read(right, depth))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self._read(operand, depth)
            case ast.UnaryOp(sign, operand):
                return (terms.Not if isinstance(sign, ast.Not) else terms.Neg)(self._read(operand, depth))
            case ast.BoolOp(joint, parts):
                return (terms.And if isinstance(joint, ast.And) else terms.Or)(*(self._read(p, depth) for p in parts))
            case ast.IfExp(test, body, orelse):
                return terms.Cases(*(self._read(part, depth) for part in (test, body, orelse)))
            case ast.Compare(left, ops, rest):
                sides = [self._read(side, depth) for side in (left, *rest)]
                links = [Compare(sides[k], _COMPARISONS[type(op)], sides[k + 1]) for k, op in enumerate(ops)]
                return terms.Chain(*(self._sound(link, node) for link in links)) if links[1:] else links[0]
            case ast.Call(keywords=[]):
                return self._call(node, depth)
            case ast.Tuple():
                self._fail("one formula is expected here; put several in a list, or join them with `and`", node)
        self._fail("this is not in the notation; group with ( ), and give a name one index, as in zeta[i]", node)

    def _run(self, node: ast.expr, operators: tuple[type, ...], depth: int) -> list[Tree]:
        """The operands of `a + b - c`, which `ast` nests to the left: a long sum is not a deep one."""
        operands = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, operators):
            operand = self._read(node.right, depth)
            operands.append(self._sound(terms.Neg(operand), node) if isinstance(node.op, ast.Sub) else operand)
            node = node.left
        return [self._read(node, depth), *reversed(operands)]

    def _leaf(self, node: ast.Name) -> Tree:
        spelling = self._spelling(node)
        if spelling in WORDS:
            self.places[spelling, False] = self._span(node)
            return terms.Word(*(Parser(meaning, self.vectors).parse() for meaning in WORDS[spelling]))
        if spelling[0] not in ".0123456789":
            return self._symbol(node, indexed=False)
        exponent = spelling.lower().partition("e")[2]
        if len(spelling) > MAX_DIGITS or abs(int(exponent or 0)) > MAX_DIGITS:
            self._fail(f"the number has more than {MAX_DIGITS} digits, which is the limit", node)
        return Rational(Fraction(spelling))

    def _symbol(self, node: ast.Name, indexed: bool) -> Symbol:
        name = self._spelling(node)
        if name in FUNCTIONS:
            self._fail(f"{name} is a function; write {FUNCTIONS[name][3]}", node)
        if not is_name(name):
            self._fail(f"{name} cannot be a name; use letters, digits and _, and ** for a power", node)
        if indexed and name in PLAIN_VECTORS:
            self._fail(f"{name} is a vector and takes no index; name one number per observation c[i], say", node)
        self.places.setdefault((name, indexed), self._span(node))
        return terms.Vector(name) if name in self.vectors else Symbol(name)

    def _index(self, node: ast.expr) -> Symbol:
        if isinstance(node, ast.Tuple):
            self._fail("a name takes one index; for a kernel, write dot(x[i], x[j]) and pass gram= to assemble", node)
        if not is_name(self._spelling(node)):
            self._fail("an index is a name such as i or j; a formula cannot single out one observation", node)
        return Symbol(self._spelling(node))

    def _call(self, node: ast.Call, depth: int) -> Tree:
        name = self._spelling(node.func)
        if name not in FUNCTIONS:
            self._fail(_unknown_function(name), node.func)
        build, fewest, most, usage = FUNCTIONS[name]
        if not fewest <= len(node.args) <= most:
            self._fail(f"{name} does not take {len(node.args)} argument(s); write {usage}", node)
        if not issubclass(build, Binder):
            return build(*(self._read(argument, depth) for argument in node.args))
        body = self._read(node.args[0], depth)
        indices = [self._index(argument) for argument in node.args[1:]]
        if len(set(indices)) < len(indices):
            self._fail("a double sum needs two different indices; write sum(e, i, j)", node)
        if not indices and (free := free_indices(body)) and "i" not in free:
            self._fail(f"{name}(e) runs over i, but this term has {free[0]}; write {name}(e, {free[0]})", node)
        for index in reversed(indices or [INDEX]):
            body = self._sound(build(body, index), node)
        return body


def _unknown_function(name: str) -> str:
    if not is_name(name):
        return "an operator is missing before the bracket; write * for a product"
    if name in _OTHER_NAMES:
        return f"unknown function {name}; write {_OTHER_NAMES[name]}"
    if near := get_close_matches(name.lower(), FUNCTIONS, n=1, cutoff=0.55):
        return f"unknown function {name}; did you mean {near[0]}?"
    return f"unknown function {name}; write {name}*(...) for a product. The functions are {', '.join(FUNCTIONS)}"
