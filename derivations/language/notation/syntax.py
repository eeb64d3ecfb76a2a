"""Text to Python's `ast`, which finds the structure, with each node's place in the text. Nothing is evaluated."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from typing import NoReturn

from derivations.errors import NotationError
from derivations.language.notation.grammar import KEYWORDS, MAX_DEPTH, MAX_LENGTH, NAME
from derivations.language.text import pointing

TOO_DEEP = f"the formula is nested more than {MAX_DEPTH} deep, which is the limit"
_TOKEN = re.compile(
    rf"(?P<number>(?:[0-9]+(?:_[0-9]+)*\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)|(?P<name>{NAME})|(?P<space>\s+)"
    r"|(?P<sign>\*\*|=>|(?!<=>|==>)[<>=!]=|/(?!/)|-(?!>)|<(?!=>|->)|[+*^>()\[\],@])"
    r"|(?P<stray><[=-]>|==>|=<|->|//|&&|\|\||.)"
)
_BOTH_WAYS = "(a => b) and (b => a)"
_SPELLING = {"=": "==", "=<": "<=", "≥": ">=", "≤": "<=", "≠": "!=", "−": "-", "·": "*", "×": "*", "//": "/"}
_SPELLING |= {"->": "=>", "==>": "=>", "⇒": "=>", "<=>": _BOTH_WAYS, "<->": _BOTH_WAYS, "⇔": _BOTH_WAYS}
_SPELLING |= {"&": "and", "&&": "and", "|": "or, or abs(a)", "||": "or, or norm(u)", "!": "not", "~": "not"}
_SPELLING |= {".": "u @ v for an inner product, and functions with no prefix", "‖": "norm(u)", "{": "(", "}": ")"}
_SPELLING |= {"'": "′ for a prime, or u @ v for an inner product", "√": "sqrt(a)"}
_PYTHONISMS = {"in": "write a == b or a == c", "is": "write ==", "implies": "write =>", "iff": f"write {_BOTH_WAYS}"}


@dataclass
class _OpenBracket:
    start: int  # where the part that an arrow would take for its premise begins
    arrows: int = 0
    looping: bool = False


class Syntax:
    """One formula's structure, under `root`. An arrow `a => b` comes out as `(a) >> (b)`."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise NotationError(f"the formula is {len(text):,} characters long; the limit is {MAX_LENGTH:,}")
        self.text = text
        self._words: list[str] = []
        pieces = self._with_arrows_bracketed(self._pieces())
        self._origin = [span for piece, span in pieces for _ in piece + " "]  # for each character that `ast` sees
        try:
            self.root = ast.parse(" ".join(piece for piece, _ in pieces), mode="eval").body
        except SyntaxError as error:
            column = min((error.offset or len(self._origin)) - 1, len(self._origin) - 1)
            reason = error.msg if "closed" in error.msg or "match" in error.msg else "the formula breaks off here"
            loose = "for" in (piece for piece, _ in pieces)
            fix = "a loop reads sum(e for i in range(n) if condition), and a free i means every i"
            fix = fix if loose else "is a bracket or an operand missing?"
            raise pointing(f"{reason}; {fix}", text, *self._origin[column]) from None
        except (RecursionError, MemoryError):
            raise NotationError(TOO_DEEP) from None

    def _pieces(self) -> list[tuple[str, tuple[int, int]]]:
        """Hides names and numbers behind placeholders, so `lambda` is a name and `0.1` is never a float."""
        pieces, depth, after_value, in_loop = [], 0, False, False
        for token in _TOKEN.finditer(self.text):
            piece, kind = token.group(), token.lastgroup
            if kind == "space":
                continue
            if kind == "stray":
                fix = f"; write {_SPELLING[piece]}" if piece in _SPELLING else ""
                raise pointing(f"{piece!r} is not in the notation{fix}", self.text, *token.span())
            # `for` and `in` are names wherever a name can stand.
            loops = after_value and piece == ("in" if in_loop else "for")
            in_loop ^= loops
            is_value = kind != "sign" and piece not in KEYWORDS and not loops
            if is_value and after_value:
                fix = _PYTHONISMS.get(piece, "write * for a product")
                raise pointing(f"an operator is missing before {piece}; {fix}", self.text, *token.span())
            after_value = is_value or piece in ")]"
            depth += (piece in "([") - (piece in ")]")
            if depth > MAX_DEPTH:
                raise pointing(TOO_DEEP, self.text, *token.span())
            if is_value:
                self._words.append(piece)
                piece = f"_{len(self._words) - 1}"
            pieces.append(("**" if piece == "^" else piece, token.span()))
        if not pieces:
            raise NotationError("the formula is empty")
        return pieces

    @staticmethod
    def _with_arrows_bracketed(pieces: list[tuple[str, tuple[int, int]]]) -> list[tuple[str, tuple[int, int]]]:
        """Python has no operator that binds as loosely as an arrow, and groups to the right."""
        done: list[tuple[str, tuple[int, int]]] = []
        brackets = [_OpenBracket(0)]
        for piece, span in pieces:
            inner = brackets[-1]
            inner.looping |= piece == "for"
            if piece == "=>":
                done.insert(inner.start, ("(", done[inner.start][1] if done[inner.start :] else span))
                done.append((") >> (", span))
                inner.start, inner.arrows = len(done), inner.arrows + 1
                continue
            if piece in (")", "]", ",", "for") or (piece == "if" and inner.looping):
                done += [(")", done[-1][1]) for _ in range(inner.arrows)]
                inner.start, inner.arrows = len(done) + 1, 0
            done.append((piece, span))
            if piece in "([":
                brackets.append(_OpenBracket(len(done)))
            elif piece in ")]" and brackets[1:]:
                brackets.pop()
        return done + [(")", done[-1][1])] * brackets[-1].arrows

    @property
    def words(self) -> set[str]:
        """Every name and number."""
        return set(self._words)

    def spelling(self, node: ast.AST) -> str:
        """A name or a number as it was written; empty for any other node."""
        return self._words[int(node.id[1:])] if isinstance(node, ast.Name) else ""

    def span(self, node: ast.expr) -> tuple[int, int]:
        return self._origin[node.col_offset][0], self._origin[(node.end_col_offset or 1) - 1][1]

    def fail(self, message: str, node: ast.expr) -> NoReturn:
        raise pointing(message, self.text, *self.span(node))

    def loop(self, loop: ast.comprehension) -> tuple[str, str]:
        """The index and the size in `for k in range(K)`; empty where it is written otherwise."""
        match loop.iter:
            case ast.Call(function, [size], []) if self.spelling(function) == "range":
                return self.spelling(loop.target), self.spelling(size)
        return self.spelling(loop.target), ""


def subscripted(node: ast.expr) -> tuple[ast.expr, list[ast.expr]]:
    """What is indexed, and by what: `x[i][d]` is `x[i, d]`."""
    indices: list[ast.expr] = []
    while isinstance(node, ast.Subscript):
        indices[:0] = node.slice.elts if isinstance(node.slice, ast.Tuple) and node.slice.elts else [node.slice]
        node = node.value
    return node, indices
