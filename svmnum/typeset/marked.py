"""A checked document as a page, with each verdict beside its formula. All of its text is untrusted."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from math_core import LatexError, LatexToMathML

from derivations.documents.document import Document, Mark, Portion
from derivations.language.latex.tokens import MAX_CHARACTERS
from svmnum.typeset.page import escaped, framed

_CONVERTER = LatexToMathML(ignore_unknown_commands=True, allow_unreliable_rendering=True, max_expansions=0)
_NUMBERED = re.compile(r"(\\(?:begin|end)\s*\{(?:align|gather|equation|multline|alignat))\}")
_NO_MATHML = re.compile(r"<(?!/?m(?:ath|[a-z]+)\b)|<[^>]*\s(?:on\w+|href|src|id)=|url\(")
_HEADING = re.compile(r"^#+ +(.*)|\\(?:(?:sub)*section\*?|frametitle|begin\{v?b?frame\}(?:\[\w*\])?)\{([^{}]*)\}", re.M)
_BREAK = re.compile(r"\n\s*\n|(?=\\item\b)|\n(?=\s*[-*] )")
_MARKUP = re.compile(
    r"\\(?:begin|end|includegraphics|(?:eq|c)?ref|cite\w?)(?:\[[^]\n]*\])?\{[^{}]*\}|\\[a-zA-Z]+|\\[\[\]()\\]|[{}$]|\*\*"
)
_SEVERITY = ("wrong", "carried", "unread", "undecided", "proved", "stated")

_Reworded = Callable[[str], str]


def marked_page(documents: Sequence[Document], summaries: Sequence[tuple[str, str]], reworded: _Reworded) -> str:
    """`summaries` has a row for each file. Each reason is `reworded` first."""
    rows = "".join(f"<tr><th>{escaped(name)}</th><td>{escaped(words)}</td></tr>" for name, words in summaries)
    body = [f"<table>{rows}</table>"]
    for document in documents:
        body += [f"<h1>{escaped(document.name)}</h1>"] * (len(summaries) > 1)
        body += _blocks(document, reworded)
    return framed("The checked documents" if summaries[1:] else documents[0].name, body)


def _blocks(document: Document, reworded: _Reworded) -> Iterator[str]:
    """A paragraph goes on through the formulas in its running text."""
    paragraph, marks = "", list[Mark]()
    for portion in document.portions():
        for is_break, html in _prose(portion.prose):
            if is_break:
                yield _block(paragraph, marks, reworded) + html
            paragraph, marks = ("", []) if is_break else (paragraph + html, marks)
        if portion.is_display:
            yield _block(paragraph, marks, reworded) + _block(_formula(portion), portion.marks, reworded)
            paragraph, marks = "", []
        else:
            paragraph, marks = paragraph + _formula(portion), marks + portion.marks
    yield _block(paragraph, marks, reworded)


def _prose(text: str) -> Iterator[tuple[bool, str]]:
    """Words, and breaks with the heading that they may have."""
    for place, part in enumerate(_BREAK.split(_HEADING.sub(lambda found: f"\n\n{found[0]}\n\n", text))):
        heading = _HEADING.match(part)
        words = escaped(re.sub(r"\s+", " ", _MARKUP.sub("", heading[1] or heading[2] or "" if heading else part)))
        if place or heading:
            yield True, f"<h2>{words}</h2>" if heading else ""
        if not heading:
            yield False, words


def _formula(portion: Portion) -> str:
    """As its source, where it cannot be typeset."""
    latex = _NUMBERED.sub(r"\1*}", portion.latex.replace("{eqnarray", "{align").replace(r"\_", "_"))
    latex = " ".join(latex.split())
    if 0 < len(latex) <= MAX_CHARACTERS and latex.isprintable():
        try:
            typeset = _CONVERTER.convert_with_local_state(latex, displaystyle=portion.is_display)
        except LatexError:
            typeset = ""
        if typeset and not _NO_MATHML.search(typeset):
            return typeset
    return f"<code>{escaped(portion.latex[:MAX_CHARACTERS])}</code>" * bool(latex)


def _block(html: str, marks: Sequence[Mark], reworded: _Reworded) -> str:
    if not marks:
        return f"<p>{html}</p>" * bool(html.strip())
    worst = min((mark.verdict for mark in marks), key=_SEVERITY.index)
    verdicts = "".join(_verdict(mark, reworded) for mark in marks)
    return f'<section class="marked {worst}"><div>{html}</div><div>{verdicts}</div></section>'


def _verdict(mark: Mark, reworded: _Reworded) -> str:
    why, _, more = mark.explanation.partition("\n")
    details = "" if mark else f"<pre>{escaped(mark.text + chr(10) + more)}</pre>"
    words = f"<b>{mark.verdict}</b>, line {mark.line}: {escaped(reworded(why))}"
    return f'<div class="mark {mark.verdict}">{words}{details}</div>'
