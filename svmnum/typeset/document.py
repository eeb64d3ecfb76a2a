"""A LaTeX document in plain ASCII, which any engine compiles with the standard packages."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator

from derivations.language.breaking import broken
from derivations.language.phrases import GREEK
from derivations.printable import printable
from svmnum.typeset.parts import Part

_PREAMBLE = r"""\documentclass{article}
\usepackage{amsmath,amssymb,graphicx}
\usepackage[margin=2.2cm]{geometry}
\setcounter{MaxMatrixCols}{250}
\setlength{\parindent}{0pt}
\setlength{\parskip}{4pt}
\sloppy
% A formula beside its label. One that is too wide for the page is made smaller.
\newsavebox{\rowbox}
\newcommand{\row}[2]{\sbox{\rowbox}{$\displaystyle #2$}\par\parbox[t]{0.17\linewidth}{\raggedright\small\strut #1}%
  \ifdim\wd\rowbox>0.82\linewidth \resizebox{0.82\linewidth}{!}{\usebox{\rowbox}}\else\usebox{\rowbox}\fi\par}
\begin{document}"""
_ESCAPES = {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", '"': r"\texttt{\char34}", "`": r"\`{}", "-": "-{}"}
_ESCAPES |= {special: "\\" + special for special in "{}$%&#_"} | {sign: f"${sign}$" for sign in "<>|"}
_COMMANDS = {"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "∈": r"\in", "∀": r"\forall", "∃": r"\exists", "·": r"\cdot"}
_COMMANDS |= {"⟨": r"\langle", "⟩": r"\rangle", "‖": r"\|", "′": "{}'", "…": r"\dots", "½": r"\tfrac12", "√": r"\surd"}
_COMMANDS |= {"ℝ": r"\mathbb{R}", "ℒ": r"\mathcal{L}", "⇒": r"\Rightarrow", "⇔": r"\Leftrightarrow", "∞": r"\infty"}
_COMMANDS |= {"×": r"\times", "←": r"\gets", "↦": r"\mapsto", "∂": r"\partial"}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u0327\u030c", "`'^~\"cv", strict=True))


def _spelled(character: str) -> str:
    """A character beyond ASCII, for text and for formulas alike. One that TeX has no letter for shows its number."""
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, ""))
    name = greek[2].lower().replace("lamda", "lambda") if greek else ""
    name = name.capitalize() if greek and greek[1] == "CAPITAL" else name
    if name in GREEK or character in _COMMANDS:
        return rf"\ensuremath{{{_COMMANDS.get(character) or chr(92) + name}}}"
    plain, tag = unicodedata.normalize("NFKD", character), unicodedata.decomposition(character)
    if tag.startswith(("<super>", "<sub>")) and re.fullmatch(r"[a-zA-Z0-9()+]", plain):
        return rf"\ensuremath{{{{}}{'^' if tag.startswith('<super>') else '_'}{{{plain}}}}}"
    if plain[0].isascii() and plain[0].isalpha() and plain[1:] in _ACCENTS:
        return rf"\mbox{{\{_ACCENTS[plain[1:]]}{{{plain[0]}}}}}"
    return rf"\mbox{{[U+{ord(character):04X}]}}"


def _text(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in printable(text))


def _lines(part: Part) -> Iterator[str]:
    if part.heading:
        yield rf"\section*{{{_text(part.heading)}}}"
    if part.why:
        yield rf"\medskip {_text(part.why)}\nopagebreak"
    for label, formulas in part.rows.items():
        lines = (line for formula in formulas for line in ([formula] if label == "matrices" else broken(formula)))
        yield from (rf"\row{{{'' if position else _text(label)}}}{{{line}}}" for position, line in enumerate(lines))
    if part.verdict is not None:
        summary, *report = filter(None, str(part.verdict).split("\n"))
        yield rf"\par\nopagebreak\hfill\textbf{{\small {_text(summary)}}}\par"
        yield from (rf"{{\small {_text(line)}\par}}" for line in report)


def document(title: str, parts: Iterable[Part], closing: Iterable[str]) -> str:
    lines = [
        _PREAMBLE,
        rf"{{\Large {_text(title)}\par}}",
        *(line for part in parts for line in _lines(part)),
        *(rf"\bigskip {_text(line)}\par" for line in closing),
        "\\end{document}\n",
    ]
    return re.sub(r"[^\x00-\x7f]", lambda match: _spelled(match.group()), "\n".join(lines))
