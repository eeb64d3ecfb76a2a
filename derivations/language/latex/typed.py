"""LaTeX as a caller hands it over: a problem, or an option such as `given`. A refusal comes back pointing into it."""

from __future__ import annotations

import re
from types import TracebackType
from typing import Any

from derivations.errors import NotationError
from derivations.language.latex.brackets import paired
from derivations.language.latex.formulas import read_formula, wording_of
from derivations.language.latex.layout import pieces
from derivations.language.latex.lexicon import Lexicon
from derivations.language.latex.macros import Expanded, Macros, lexemes
from derivations.language.latex.scanning import scan
from derivations.language.latex.spreading import spread
from derivations.language.latex.syntax import Phrase, parse, require_known
from derivations.language.latex.tokens import MAX_CHARACTERS, Refusal, Token
from derivations.language.notation.declarations import Names, name_list
from derivations.language.notation.syntax import Syntax
from derivations.language.terms import Tree
from derivations.language.text import pointing


class Typed:
    """A text with its macros written out. A refusal inside its `with` becomes a NotationError."""

    def __init__(self, text: str, macros: Macros, limit: int = MAX_CHARACTERS) -> None:
        if not isinstance(text, str):
            raise NotationError(f"LaTeX must be a string, not {type(text).__name__}")
        _require_short(text, limit)
        self._text = text
        try:
            self._expanded = Expanded(macros.expand(lexemes(text)))
        except Refusal as refusal:
            raise pointing(str(refusal), text, refusal.start, refusal.end) from None

    def tokens(self) -> list[Token]:
        _require_short(self._expanded.text, MAX_CHARACTERS)
        if share := re.search(r"^[^%\n]*[0-9]%", self._text, re.MULTILINE):
            advice = "put a space before it, or write the share as a number"
            raise pointing(f"% starts a comment; {advice}", self._text, share.end() - 1, share.end())
        require_known(tokens := scan(self._expanded.text))
        if not (tokens := paired(tokens)):
            raise NotationError("there is no formula in the text")
        return tokens

    def __enter__(self) -> Typed:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if isinstance(error, Refusal):
            raise pointing(str(error), self._text, *self._expanded.origin(error.start, error.end)) from None
        if isinstance(error, RecursionError):
            raise NotationError("the text is nested too deep") from None


def _require_short(text: str, limit: int) -> None:
    if len(text) > limit:
        raise NotationError(f"the text is {len(text):,} characters long; the limit is {limit:,}")


def is_latex(formula: Any) -> bool:
    """Whether a condition or a list of names is in LaTeX, and not in the notation."""
    if not isinstance(formula, str):
        return False
    if re.search(r"[\\{}$]|\b[a-zA-Z]_[ij]\b|[_^][+*-]\s*[<>=,]|[≤≥⪰]", formula):
        return True
    try:
        Syntax(formula)
    except NotationError:
        return bool(re.search(r"[_^][+*-]|^[^=]*[^<>=!]=[^=]*$", formula))
    return bool(re.search(r"(?<!\w)[α-ωϵ](?!\w)", formula))


def respelled(option: Any, text: str = "") -> Any:
    """C_1 in an option is the C1 that LaTeX makes of it, unless the `text` spells such names as Problem.latex does."""
    if not isinstance(option, str) or is_latex(option) or re.search(r"(\\_|\\mathrm\{\{)[0-9]", text):
        return option
    return re.sub(r"\b([^\W\d_]+)_([0-9]+)\b", r"\1\2", option)


def _formulas(tokens: list[Token]) -> list[Phrase]:
    return [node for _, node in spread([(piece, parse(piece.tokens)) for piece in pieces(tokens)[0]])]


def names_in(text: str, macros: Macros) -> list[str]:
    with Typed(text, macros) as typed:
        nodes = _formulas(typed.tokens())
        names = wording_of(nodes, Lexicon()).names
        return [name for node in nodes for name in sorted(names.mentions(node) - names.letters)]


def variable_names(over: Names, macros: Macros, text: str = "") -> tuple[str, ...]:
    is_typeset = isinstance(over, str) and re.search(r"[\\{}$^]", over)
    names = name_list(names_in(str(over), macros) if is_typeset else over, "over")
    return tuple(respelled(name, text) for name in names)


def conditions_in(text: str, macros: Macros, lexicon: Lexicon) -> list[Tree]:
    with Typed(text, macros) as typed:
        return [tree for node in _formulas(typed.tokens()) for tree in read_formula(node, lexicon).trees]
