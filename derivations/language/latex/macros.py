"""TeX's macros, written out. Nothing runs: a definition only replaces text, and each piece remembers its place."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import accumulate, pairwise
from typing import NamedTuple

from derivations.language.latex.tokens import Refusal

MAX_EXPANSION = 500_000  # pieces that macros may take and put, in one text or document

_UNSEEN = r"%[^\n]*|\\verb\*?(?P<bar>[^a-zA-Z])[^\n]{0,500}?(?P=bar)"
_UNSEEN += r"|\\begin\{(?P<kind>verbatim|lstlisting|minted|comment)\*?\}.*?(?:\\end\{(?P=kind)\*?\}|\Z)"
_PLAIN = r"\\[a-zA-Z]+|\\.|#[1-9#]|\s+|."
_LEXEMES = re.compile(rf"(?P<unseen>{_UNSEEN})|{_PLAIN}", re.DOTALL)
# Some Markdown takes one backslash of two. These show that a text was written for it.
_DOUBLED = re.compile(r"\\\\\{.*\\\\\}|\\{4}|\\\\\|[^|]*[^\s\\]\\\\\||\\\\(min|max|frac)(?![a-z]).*\\\\sum", re.DOTALL)
_HALVED = r"\\(?P<command>\\[a-zA-Z]+|\\[{}|,;!])|\\\\(?P<row>\\\\)"
_DOUBLED_LEXEMES = re.compile(rf"(?P<unseen>{_UNSEEN})|{_HALVED}|{_PLAIN}", re.DOTALL)
_ESCAPED = {r"\*": "*"}
_LENGTH = re.compile(r"\*?\s*\{?\s*(-?[0-9]*\.?[0-9]+)\s*(pt|mu|em|ex|mm|cm|in|px)(\s*(plus|minus)\s*[0-9.]+[a-z]+)*")
_POINTS = {"pt": 1, "px": 1, "mu": 10 / 18, "em": 10, "ex": 4.3, "mm": 2.85, "cm": 28.5, "in": 72}
_OPTIDEF = re.compile(r"(arg)?(min|max)ie?[*!]?")
_CONDITIONALS = (r"\ifdefined", r"\iftrue", r"\iffalse", r"\ifx", r"\ifmmode", r"\ifnum", r"\ifdim", r"\ifcsname")


class Lexeme(NamedTuple):
    """A command or a character. What a macro puts has the place of its call, and may be `foreign`: of another file."""

    text: str
    start: int
    end: int
    is_foreign: bool = False


def lexemes(text: str, offset: int = 0, may_be_doubled: bool = True) -> list[Lexeme]:
    """Without comments and verbatim text."""
    is_doubled = may_be_doubled and _DOUBLED.search(text[:2000]) and not re.search(r"(?<!\\)\\[{|]", text)
    pattern = _DOUBLED_LEXEMES if is_doubled else _LEXEMES
    found = (match for match in pattern.finditer(text) if match["unseen"] is None)
    return [Lexeme(_ESCAPED.get(m[0], m[m.lastgroup or 0]), offset + m.start(), offset + m.end()) for m in found]


class Expanded:
    """A `text` with no macros, and where each part of it came from."""

    def __init__(self, parts: Sequence[Lexeme]) -> None:
        texts = [part.text for part in parts]
        for place, (part, after) in enumerate(pairwise(texts)):
            if part[:1] == "\\" and part[-1].isalpha() and after[:1].isalpha():
                texts[place] += " "
        self.text, self._parts = "".join(texts), parts
        self._starts = [0, *accumulate(map(len, texts))]

    def _within(self, start: int, end: int) -> Sequence[Lexeme]:
        first = min(bisect_right(self._starts, start), len(self._parts)) - 1
        return self._parts[first : max(bisect_left(self._starts, end), first + 1)]

    def origin(self, start: int, end: int) -> tuple[int, int]:
        parts = self._within(start, end)
        return min(part.start for part in parts), max(part.end for part in parts)

    def own(self, start: int, end: int) -> str:
        """That part of the text, without what macros of other files put into it."""
        return "".join(part.text for part in self._within(start, end) if not part.is_foreign) * (start < end)

    def is_own(self, start: int, end: int) -> bool:
        """Whether no macro of another file has put anything into that part of the text."""
        return not any(part.is_foreign for part in self._within(start, end))


@dataclass(frozen=True)
class Macro:
    """Each of `arguments` is None if it must be there, and else its default. A star counts as one more, before them.

    A `final` body is not expanded again.
    """

    body: Sequence[Lexeme]
    arguments: tuple[Sequence[Lexeme] | None, ...] = ()
    takes_star: bool = False
    is_final: bool = False
    is_foreign: bool = False


class _Missing(Exception):
    """An argument is not there, so the command is left as it stands."""


class _Rest:
    """What is still to be read, last first."""

    def __init__(self, parts: Sequence[Lexeme], spend: Callable[[int, Lexeme], None]) -> None:
        self.stack, self._spend = list(parts[::-1]), spend
        self.taken: list[Lexeme] = []  # since the present command began

    def pop(self) -> Lexeme:
        if not self.stack:
            raise _Missing
        self.taken.append(self.stack.pop())
        self._spend(1, self.taken[0])
        return self.taken[-1]

    def push(self, parts: Sequence[Lexeme]) -> None:
        self._spend(len(parts), self.taken[0])
        self.stack += parts[::-1]

    def accepts(self, text: str) -> bool:
        """Takes `text` if it comes next, after any space."""
        skipped = int(bool(self.stack) and self.stack[-1].text.isspace())
        if is_next := len(self.stack) > skipped and self.stack[-1 - skipped].text == text:
            for _ in range(skipped + 1):
                self.pop()
        return is_next

    def until(self, closer: str) -> list[Lexeme]:
        found, depth = [], 0
        while (part := self.pop()).text != closer or depth:
            depth += (part.text == "{") - (part.text == "}")
            found.append(part)
        return found

    def optional(self, brackets: str = "[]") -> list[Lexeme] | None:
        return self.until(brackets[1]) if self.accepts(brackets[0]) else None

    def argument(self) -> list[Lexeme]:
        while (part := self.pop()).text.isspace():
            pass
        if part.text == "}":
            raise _Missing
        return self.until("}") if part.text == "{" else [part]

    def word(self) -> str:
        return _spelled(self.argument())


def _spelled(parts: Iterable[Lexeme] | None) -> str:
    return "".join(part.text for part in parts or ()).strip()


def _filled(template: str, *arguments: Sequence[Lexeme]) -> list[Lexeme]:
    return _substituted(lexemes(template), arguments, Lexeme("", 0, 0))


def _substituted(body: Sequence[Lexeme], arguments: Sequence[Sequence[Lexeme]], call: Lexeme) -> list[Lexeme]:
    result: list[Lexeme] = []
    for part in body:
        if part.text[0] == "#" and part.text[1:].isdigit() and int(part.text[1]) <= len(arguments):
            result += arguments[int(part.text[1]) - 1]
        elif part.text.isdigit() and result and result[-1].text == "##":
            result[-1] = call._replace(text=f"#{part.text}")
        else:
            result.append(call._replace(text=part.text))
        if len(result) > MAX_EXPANSION:
            break
    return result


class Macros:
    """The definitions so far. `include` gives what an \\input of a name stands for."""

    def __init__(
        self, include: Callable[[str, Lexeme], Sequence[Lexeme]] | None = None, table: dict[str, Macro] | None = None
    ) -> None:
        self.table, self._include = dict(_usual()) if table is None else table, include
        self.in_body = False
        self.is_foreign = False  # whether definitions now come from another file
        self._flags: dict[str, bool] = {}
        self._spent = 0
        self._primitives = self._known_primitives()

    def _known_primitives(self) -> dict[str, Callable[[_Rest], None]]:
        commands = {
            "newcommand renewcommand providecommand DeclareRobustCommand": self._new_command,
            "NewDocumentCommand RenewDocumentCommand DeclareDocumentCommand": self._document_command,
            "def gdef edef xdef": self._def,
            "let": self._let,
            "newenvironment renewenvironment": self._new_environment,
            "DeclareMathOperator": self._operator,
            "DeclarePairedDelimiter DeclarePairedDelimiterX": self._delimiters,
            "begin end": self._environment,
            "addConstraint": _constraint,
            "hspace mspace kern mkern hskip mskip": _space,
            "only onslide uncover visible alert": _overlay,
            "newif": self._new_flag,
            "else": self._skip_branch,
            " ".join(name[1:] for name in _CONDITIONALS): self._conditional,
        }
        return {f"\\{name}": action for names, action in commands.items() for name in names.split()}

    def _spend(self, count: int, place: Lexeme) -> None:
        self._spent += count
        if self._spent > MAX_EXPANSION:
            raise Refusal(f"the macros expand to more than {MAX_EXPANSION:,} pieces, which is the limit", place)

    def expand(self, parts: Sequence[Lexeme]) -> list[Lexeme]:
        rest, result = _Rest(parts, self._spend), []
        while rest.stack:
            part = rest.stack.pop()
            if part.text[0] != "\\":
                result.append(part)
                continue
            rest.taken = [part]
            try:
                result += self._command(part, rest)
            except _Missing:
                rest.push(rest.taken[1:])
                result.append(part)
        return result

    def _command(self, command: Lexeme, rest: _Rest) -> Sequence[Lexeme]:
        """What is final of it. All else goes back, to be read again."""
        if macro := self.table.get(command.text):
            return self._call(macro, rest)
        if command.text in (r"\input", r"\include", r"\subfile") and self._include:
            return self._include(rest.word(), command._replace(end=rest.taken[-1].end))
        if command.text in self._flags:
            self._conditional(rest)
        elif (flag := re.fullmatch(r"\\(\w+)(true|false)", command.text)) and rf"\if{flag[1]}" in self._flags:
            self._flags[rf"\if{flag[1]}"] = flag[2] == "true"
        else:
            self._primitives.get(command.text, _unknown)(rest)
        return ()

    def _call(self, macro: Macro, rest: _Rest) -> Sequence[Lexeme]:
        star: list[list[Lexeme]] = [[]] if macro.takes_star else []
        if star:
            rest.accepts("*")
        given = [rest.argument() if default is None else rest.optional() for default in macro.arguments]
        command = rest.taken[0]
        call = Lexeme("", command.start, max(part.end for part in rest.taken), macro.is_foreign or command.is_foreign)
        defaults = (_substituted(default or (), (), call) for default in macro.arguments)
        arguments = [default if own is None else own for own, default in zip(given, defaults, strict=True)]
        body = _substituted(macro.body, [*star, *arguments], call)
        if macro.is_final:
            return body
        rest.push(body)
        return ()

    def _define(
        self, name: str, body: Sequence[Lexeme], *arguments: Sequence[Lexeme] | None, star: bool = False
    ) -> None:
        self.table[name] = Macro(body, arguments, star, is_foreign=self.is_foreign)

    @staticmethod
    def _signature(rest: _Rest) -> list[list[Lexeme] | None]:
        count = _spelled(rest.optional())
        arguments: list[list[Lexeme] | None] = [None] * (int(count) if re.fullmatch("[0-9]", count) else 0)
        arguments[:1] = [rest.optional()] if arguments else []
        return arguments

    def _new_command(self, rest: _Rest) -> None:
        rest.accepts("*")
        name, arguments, body = rest.word(), self._signature(rest), rest.argument()
        if rest.taken[0].text != r"\providecommand" or self.table.get(name) is _usual().get(name):
            self._define(name, body, *arguments)

    def _document_command(self, rest: _Rest) -> None:
        name, signature, body = rest.word(), re.sub(r"\s", "", rest.word()), rest.argument()
        found = list(re.finditer(r"m|O\{([^{}]*)\}", signature))
        if "".join(each[0] for each in found) == signature.removeprefix("s"):
            arguments = (None if each[0] == "m" else lexemes(each[1]) for each in found)
            self._define(name, body, *arguments, star=signature.startswith("s"))

    def _def(self, rest: _Rest) -> None:
        name, parameters = rest.word(), _spelled(rest.until("{"))
        body = rest.until("}")
        if re.fullmatch("(#[1-9])*", parameters):
            self._define(name, body, *[None] * parameters.count("#"))

    def _let(self, rest: _Rest) -> None:
        name = rest.word()
        rest.accepts("=")
        other = rest.argument()
        self.table[name] = self.table.get(_spelled(other)) or Macro(other, is_final=True, is_foreign=self.is_foreign)

    def _new_environment(self, rest: _Rest) -> None:
        rest.accepts("*")
        name, arguments = rest.word(), self._signature(rest)
        self._define(rf"\begin{{{name}}}", rest.argument(), *arguments)
        self._define(rf"\end{{{name}}}", rest.argument())

    def _operator(self, rest: _Rest) -> None:
        rest.accepts("*")
        self._define(rest.word(), _filled(r"\operatorname{#1}", rest.argument()))

    def _delimiters(self, rest: _Rest) -> None:
        name, count = rest.word(), len(self._signature(rest)) or 1
        left, right = rest.argument(), rest.argument()
        inside = rest.argument() if rest.taken[0].text.endswith("X") else lexemes("#1")
        shifted = _substituted(inside, [lexemes(f"#{number + 3}") for number in range(min(count, 7))], rest.taken[0])
        self._define(name, _filled(r"\left#1#2\right#3", left, shifted, right), [], *[None] * count, star=True)

    def _environment(self, rest: _Rest) -> None:
        name, is_start = rest.word(), rest.taken[0].text == r"\begin"
        self.in_body |= name == "document"
        if macro := self.table.get(f"{rest.taken[0].text}{{{name}}}"):
            self._call(macro, rest)
        elif optidef := _OPTIDEF.fullmatch(name):
            while is_start and any(rest.optional(brackets) is not None for brackets in ("||", "[]", "<>")):
                pass
            start = Macro(lexemes(rf"\begin{{align}}\{optidef[2]}_{{#1}} #2"), (None,) * 4)
            self._call(start if is_start else Macro(lexemes(r"\end{align}")), rest)
        else:
            raise _Missing

    def _new_flag(self, rest: _Rest) -> None:
        self._flags[rest.word()] = False

    def _conditional(self, rest: _Rest) -> None:
        """What only TeX could decide is taken to hold."""
        command = rest.taken[0].text
        holds = rest.word() in self.table if command == r"\ifdefined" else self._flags.get(command, True)
        if not holds or command == r"\iffalse":
            self._skip_branch(rest)

    def _skip_branch(self, rest: _Rest) -> None:
        depth = 0
        while (text := rest.pop().text) not in (r"\else", r"\fi") or depth:
            depth += (text in _CONDITIONALS or text in self._flags) - (text == r"\fi")


def _unknown(_: _Rest) -> None:
    raise _Missing


def _overlay(rest: _Rest) -> None:
    """beamer's commands show what they hold, sooner or later."""
    rest.optional("<>")


def _constraint(rest: _Rest) -> None:
    """optidef's \\addConstraint, whose third argument may be left out."""
    arguments = rest.argument(), rest.argument(), rest.optional("{}") or []
    rest.push(_substituted(lexemes(r"\\ \text{s.t.} #1 #2 \quad #3"), arguments, rest.taken[0]))


def _space(rest: _Rest) -> None:
    """A space of a given length, as the named space that is nearest."""
    ahead = "".join(part.text[0] for part in rest.stack[:-40:-1])
    length = _LENGTH.match(ahead)
    if ahead.lstrip("* ").startswith("{"):
        rest.accepts("*")
        rest.argument()
    else:
        for _ in range(length.end() if length else 0):
            rest.pop()
    points = float(length[1]) * _POINTS[length[2]] if length else 10
    name = r"\quad" if points >= 5.5 else r"\;" if points >= 2.2 else r"\," if points > 0 else r"\!"
    rest.push([rest.taken[0]._replace(text=name)])


@cache
def _usual() -> dict[str, Macro]:
    macros = Macros(table={})
    macros.expand(lexemes(files(__package__).joinpath("usual.tex").read_text(encoding="utf-8")))
    return macros.table
