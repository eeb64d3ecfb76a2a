"""Markdown as the LaTeX that it holds. Code, comments and the marks of quotes go, and all else keeps its place."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from derivations.documents.passages import spans
from derivations.language.latex.macros import Lexeme, lexemes

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|(?<![`$])(`{1,3})[^`\n]+\1(?![`$])|(?<=\$)`|`(?=\$)", re.DOTALL)


def _blank(text: str) -> str:
    return re.sub("[^\n]", " ", text)


def _without_markup(text: str) -> str:
    lines = text.split("\n")
    for block in MarkdownIt().use(dollarmath_plugin).disable("inline").parse(text):
        first, end = block.map or (0, 0)
        if block.type == "fence" and block.info.strip(" {}") == "math":
            for place in {first, end - 1}:
                lines[place] = "$$".ljust(len(lines[place])) if block.markup in lines[place] else lines[place]
        elif block.type == "fence" or (block.type == "code_block" and "$$" not in block.content):
            lines[first:end] = map(_blank, lines[first:end])
        elif block.type == "blockquote_open":
            lines[first:end] = (re.sub(r"^(\s*)>", r"\1 ", line) for line in lines[first:end])
    return _HIDDEN.sub(lambda hidden: _blank(hidden[0]), "\n".join(lines))


def markdown_lexemes(text: str) -> list[Lexeme]:
    """A % starts a comment only within a formula."""
    text, found, done = _without_markup(text), [], 0
    for start, end, _ in [*spans(text), (len(text), len(text), False)]:
        found += lexemes(text[done:start].replace("%", " "), done, may_be_doubled=False)
        found += lexemes(text[start:end], start)
        done = end
    return found
