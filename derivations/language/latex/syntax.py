"""Tokens to syntax trees, by the grammar in formula.lark."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any

import lark
from lark.lexer import Lexer

from derivations.language.latex.tokens import MAX_NESTING, TOO_DEEP, Refusal, Token

_UNSEEN = ("DOTS", "SETMINUS", "AND", "OR")
_ADVICE = {
    "DOTS": r"write a sum with \sum, and a range as i = 1, \dots, n",
    "PROSE": r"say it in symbols, as in \forall i: y_i = 1, or take it out",
    "PARTIAL": r"a derivative is read in a document, as \partial L / \partial b or \nabla_w L",
}


@dataclass(frozen=True)
class Phrase(Token):
    """A rule of the grammar with its `parts`, or a token. A bracket's `text` is its opener and its closer."""

    parts: tuple[Phrase, ...] = ()
    depth: int = 0

    @property
    def base(self) -> Phrase:
        """This node without its scripts."""
        return self.parts[0] if self.kind == "factor" else self

    @property
    def scripts(self) -> tuple[Phrase, ...]:
        """Each is a MARK, or a SUB or SUP whose parts are what its braces hold."""
        return self.parts[1:] if self.kind == "factor" else ()

    @property
    def entries(self) -> list[Phrase]:
        """What the commas in a bracket or a script separate."""
        for part in self.parts:
            if part.kind in ("PERIOD", "COLON", "ST", "WHERE", "IF", "ELSE", "NEXT", "FORALL", "EXISTS", "bound"):
                raise Refusal("this is not understood here", part)
        found = [part for part in self.parts if part.kind not in ("COMMA", "SEMICOLON")]
        if len(self.parts) != 2 * len(found) - 1:
            raise Refusal("something is missing beside a comma", self)
        return found

    @property
    def is_transposed(self) -> bool:
        return any(part.text in ("T", "′") for script in self.scripts for part in (script, *script.parts))

    def walk(self) -> Iterator[Phrase]:
        yield self
        for part in self.parts:
            yield from part.walk()


def joined(kind: str, parts: Sequence[Phrase]) -> Phrase:
    depth = 1 + max(part.depth for part in parts)
    node = Phrase(kind, "", parts[0].start, parts[-1].end, parts[0].gap, parts=tuple(parts), depth=depth)
    if depth > 3 * MAX_NESTING:
        raise Refusal(TOO_DEEP, node)
    return node


class _Given(Lexer):
    """The tokens are fed in by hand."""

    def __init__(self, _: object) -> None:
        pass

    def lex(self, *_: Any) -> Iterator[lark.Token]:
        return iter(())


class _ToPhrases(lark.Transformer):
    def __default__(self, rule: str, children: list[Any], _: object) -> Any:
        if rule.startswith("_"):  # lark's own helper for a repetition
            return lark.Tree(rule, children)
        parts = [_node(child) for child in children]
        node = joined(str(rule), parts)
        if rule == "bracket":
            brackets = parts[0].text if parts[0].text in ("arg", "cases") else parts[0].text + parts[-1].text
            return replace(node, text=brackets.replace("<", "⟨"), parts=node.parts[1:-1])
        if rule == "script":
            return replace(node, kind=parts[0].kind, text=parts[0].text, parts=parts[-1].parts)
        if rule == "signed":
            return replace(node, text=parts[0].text, parts=node.parts[1:])
        return node


def _node(child: Any) -> Phrase:
    return child if isinstance(child, Phrase) else Phrase(**vars(child.value))


@cache
def _parser() -> lark.Lark:
    grammar = files(__package__).joinpath("formula.lark").read_text(encoding="utf-8")
    return lark.Lark(grammar, start="formula", parser="lalr", lexer=_Given, transformer=_ToPhrases())


def require_known(tokens: Sequence[Token]) -> None:
    for token in (token for token in tokens if token.kind == "UNKNOWN"):
        raise Refusal(rf"{token.text} is not read; write out what it stands for, or define it with \newcommand", token)


def parse(tokens: Sequence[Token]) -> Phrase:
    parser = _parser().parse_interactive("")
    for token in tokens:
        fed = lark.Token(f"_{token.kind}" if token.kind in _UNSEEN else token.kind, token.text)
        fed.value = token
        try:
            parser.feed_token(fed)
        except lark.UnexpectedToken:
            require_known([token])
            advice = _ADVICE.get(token.kind, "is something missing before it?")
            raise Refusal(f"this is not understood here; {advice}", token) from None
    try:
        return _node(parser.feed_eof())
    except lark.UnexpectedToken:
        raise Refusal("the formula breaks off here", tokens[-1]) from None
