"""TeX's commands as tokens. Fonts, sizes, spaces and labels end here, and so do braces that only group."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace

from derivations.language.latex import vocabulary as known
from derivations.language.latex.characters import GROUP, Unit, units
from derivations.language.latex.remarks import remark_in
from derivations.language.latex.tokens import MAX_NESTING, TOO_DEEP, Gap, Located, Refusal, Token
from derivations.language.notation.grammar import is_name
from derivations.language.phrases import GREEK, PHRASES
from derivations.language.text import text_of

_PHRASES = "|".join(map(re.escape, sorted(PHRASES, key=len, reverse=True)))
_PHRASE = re.compile(rf"(?:{_PHRASES})(?:(?<=\.)|(?![a-z]))", re.IGNORECASE)
_STRESSED = re.compile(rf"\*\*({_PHRASE.pattern}:?)\*\*", re.IGNORECASE)  # as in Markdown
_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?|\.[0-9]+")
_BLANKS = (Gap.SPACE, Gap.THIN, Gap.MEDIUM, Gap.LINE)
_PAIRS = {"<=": "<=", ">=": ">=", ":=": "==", "==": "==", "!=": "!="}
_WORDS_ADVICE = r"say it in symbols, as in \forall i: y_i = 1, or take it out"


def scan(text: str) -> list[Token]:
    scanner = _Scanner(text)
    scanner.read(units(_STRESSED.sub(r"  \1  ", text)))
    return scanner.tokens


def _spelled(run: Iterable[Unit]) -> str:
    """One character for each unit: any space is a blank, and what is no character is a NUL."""
    return "".join(" " if _gap(unit) in _BLANKS else unit.text if len(unit.text) == 1 else "\0" for unit in run)


def _gap(unit: Unit) -> Gap | None:
    if unit.text.isspace():
        wide = set(unit.text) & set("\t\u2003") or "  " in unit.text
        return Gap.LINE if "\n" in unit.text or wide else Gap.SPACE
    return Gap.MEDIUM if unit.text[0] == "\\" and unit.text[1:].isspace() else known.SPACES.get(unit.text)


class _Scanner:
    def __init__(self, text: str) -> None:
        self.tokens: list[Token] = []
        self._text, self._lines_matter = text, "\\\\" not in text
        self._gap = Gap.NONE
        self._depth = 0
        self._in_script = False
        self._spellings: dict[str, str] = {}

    def add(self, kind: str, text: str, place: Located, last: Located | None = None) -> None:
        self.tokens.append(Token(kind, text, place.start, (last or place).end, self._gap))
        self._gap = Gap.NONE

    def _space(self, gap: Gap) -> None:
        if gap is Gap.LINE and not self._lines_matter:
            gap = Gap.SPACE
        self._gap = Gap.WIDE if gap is self._gap is Gap.MEDIUM else max(gap, self._gap)

    def read(self, run: Sequence[Unit]) -> None:
        self._depth += 1
        if run and self._depth > MAX_NESTING:
            raise Refusal(TOO_DEEP, run[0])
        rest = deque(run)
        if bar := next((position for position, unit in enumerate(run) if unit.text == r"\over"), 0):
            self.add("FRAC", "", run[0], run[-1])
            self._enclose(run[:bar], run[bar])
            self._enclose(run[bar + 1 :], run[bar])
            rest.clear()
        while rest:
            self._unit(rest.popleft(), rest)
        self._depth -= 1

    def _enclose(self, run: Sequence[Unit], place: Located, brackets: Sequence[str] = ("arg", "arg")) -> None:
        self.add("OPEN", brackets[0], run[0] if run else place)
        self.read(run)
        self._gap = Gap.NONE
        self.add("CLOSE", brackets[1], run[-1] if run else place)

    def _unit(self, unit: Unit, rest: deque[Unit]) -> None:
        text = unit.text
        if (gap := _gap(unit)) is not None:
            self._space(gap)
            if text == "\\\\" and (length := re.match(r"\*?\[ ?-?[0-9.]+ ?[a-z]{2}\]", _ahead(rest, 12))):
                _take(rest, length.end())
        elif text == GROUP:
            if not unit.inside and rest and rest[0].text in ("^", "_"):
                raise Refusal("a script must follow what it belongs to; write w^T for a transpose", unit, rest[0])
            first = len(self.tokens)
            self.read(unit.inside)
            if rest and rest[0].text in ("^", "_") and _is_open_ended(self.tokens[first:]):
                raise Refusal("braces do not show in print, so it is unclear what this script is on; use ( )", rest[0])
        elif text in ("^", "_"):
            self._script(text, unit, self._script_argument(unit, rest))
        elif text.isascii() and text.isalpha():
            rest.appendleft(unit)
            self._letters(rest)
        elif text in "0123456789." and (number := _NUMBER.match(text + _ahead(rest, 500))):
            self.add("NUMBER", number.group(), unit, [unit, *_take(rest, number.end() - 1)][-1])
            if re.match("[eE][-+−]?[0-9]", _ahead(rest, 3)):
                raise Refusal(r"write such a number as 0.001 or 10^{-3}, and a product with \cdot", unit, rest[1])
        elif text == "." and (dots := re.match(r"( ?\.)+", _ahead(rest, 8))):
            self.add("DOTS", "", unit, _take(rest, dots.end())[-1])
        elif rest and text + rest[0].text in _PAIRS:
            self.add("RELATION", _PAIRS[text + rest[0].text], unit, rest.popleft())
        elif text == "!" and self.tokens and self.tokens[-1].matches("OPERATOR", "min", "max"):
            self.tokens[-1] = replace(self.tokens[-1], end=unit.end)  # as in f → min!
        elif text in known.SIGNS:
            self.add(*known.SIGNS[text], unit)
        elif (name := known.VARIANTS.get(text[1:], text[1:])) in GREEK:
            if self._spellings.setdefault(name, text) != text:
                raise Refusal(f"both {self._spellings[name]} and {text} occur; keep one, or rename the other", unit)
            self.add("NAME", name, unit)
        else:
            self._command(unit, rest)

    def _command(self, unit: Unit, rest: deque[Unit]) -> None:
        text = unit.text
        if text in (*known.IGNORED, r"\operatorname") and rest and rest[0].text == "*":
            rest.popleft()
        if text in known.PREAMBLE and (options := re.match(r"\[[^]]*\]", _ahead(rest, 200))):
            _take(rest, options.end())
        if text in known.IGNORED:
            _argument(unit, rest)
            self._space(known.IGNORED[text])
        elif text in known.LEFT or text in known.RIGHT:
            self._delimiter(text in known.LEFT, unit, _argument(unit, rest))
        elif text in known.FRACTIONS:
            self.add("FRAC", "", unit)
            self._enclose(_argument(unit, rest), unit)
            self._enclose(_argument(unit, rest), unit)
        elif text == r"\sqrt" and _ahead(rest, 1) != "[":
            self.add("SQRT", "", unit)
            self._enclose(self._script_argument(unit, rest), unit)
        elif text in (r"\norm", r"\abs"):
            self._enclose(_argument(unit, rest), unit, "‖‖" if text == r"\norm" else "||")
        elif text in (r"\begin", r"\end"):
            self._environment(unit, rest)
        elif text == r"\underset":
            below = _argument(unit, rest)
            self.read(_argument(unit, rest))
            self._script("_", unit, below)
        elif text in (r"\underbrace", r"\overbrace"):
            self.read(_argument(unit, rest))
            if script := re.match(r" ?[_^]", _ahead(rest, 2)):
                _take(rest, script.end())
                _argument(unit, rest)
        elif text in (r"\not", r"\stackrel", r"\overset"):
            is_known = text == r"\not" or re.search("def|Delta|triangle", self._source(_argument(unit, rest)))
            if not is_known or _spelled(_argument(unit, rest)) != "=":
                raise Refusal(r"this sign is not known; write one of = \ne \le \ge < >", unit)
            self.add("RELATION", "!=" if text == r"\not" else "==", unit)
        else:
            self._font(unit, rest)

    def _font(self, unit: Unit, rest: deque[Unit]) -> None:
        text, first = unit.text, len(self.tokens)
        switches = {r"\bf": r"\mathbf", r"\rm": r"\mathrm", r"\sf": r"\mathrm", r"\cal": r"\mathcal"}
        if text in switches:
            rest = deque([Unit(GROUP, unit.start, unit.end, tuple(_take(rest, len(rest))))])
            text = switches[text]
        if text in known.BOLD:
            self.read(_argument(unit, rest))
        elif text in known.ACCENTS:
            self.read(_argument(unit, rest))
            kinds = [token.kind for token in self.tokens[first:]]
            if text == r"\overline" and kinds == ["NUMBER", "COMMA", "NAME"]:  # the range from 1 to n
                self.tokens[-2] = replace(self.tokens[-2], kind="DOTS")
                return
            if kinds[:1] != ["NAME"] or kinds[1:2] not in ([], ["SUB"], ["SUP"]) or kinds[1:].count("NAME") > 1:
                raise Refusal(f"{text} is read on one letter only, where it makes a new name", unit)
            self.tokens[first] = replace(self.tokens[first], text=f"{self.tokens[first].text}_{known.ACCENTS[text]}")
        elif text in (r"\mathbb", r"\mathbbm", r"\mathds", r"\Bbb"):
            inside = _argument(unit, rest)
            if (letter := _spelled(inside).strip()) not in ("R", "N", "1", "I"):
                raise Refusal(r"of such letters, only \mathbb{R} and the indicator \mathbb{1} are read", unit)
            self.add(*(("SET", letter) if letter in "RN" else ("FUNCTION", "indicator")), unit, inside[-1])
        elif text in (*known.TEXT, *known.UPRIGHT, r"\mathit"):
            self._upright(unit, _argument(unit, rest))
        else:
            raise Refusal(f"{text} is not read, and macros are not expanded; write out what it stands for", unit)
        if text in (*known.BOLD, r"\textbf"):
            self.tokens[first:] = [replace(token, bold=True) for token in self.tokens[first:]]

    def _source(self, run: Sequence[Located]) -> str:
        return self._text[run[0].start : run[-1].end] if run else ""

    def _upright(self, unit: Unit, inside: Sequence[Unit]) -> None:
        """Words, but for what Problem.latex writes: a long name or tag, a constraint's key, and a legend's remark."""
        source = self._source(inside)
        name = source.replace(r"\_", "_").replace("'", "′")
        is_heading = PHRASES.get(name.lower(), ("",))[0] in ("GOAL", "ST", "WHERE")
        if unit.text == r"\mathit" and (re.fullmatch(r"\{[a-zA-Z]+\}", name) or (is_name(name) and not is_heading)):
            self.add("NAME", name.strip("{}"), unit, inside[-1])
        elif unit.text == r"\mathtt" and (key := text_of(source)):
            self.add("KEY", f"={key}", unit, inside[-1])
        elif unit.text == r"\mathtt" and re.fullmatch("-?[0-9]{1,9}", source):
            self.add("KEY", source, unit, inside[-1])
        elif unit.text == r"\mathrm" and self._in_script and re.fullmatch(r"\{[a-zA-Z0-9]+\}", source):
            self.add("WORD", source[1:-1], unit, inside[-1])
        elif source.strip() == "st" and not self._in_script:
            self.add("ST", "subject to", unit, inside[-1])
        elif source not in (" (not the constant)", " (of a separator)"):
            self._words(inside)

    def _delimiter(self, opens: bool, unit: Unit, argument: Sequence[Unit]) -> None:
        spelling = "".join(part.text for part in argument)
        kind, text = known.SIGNS.get({"<": "⟨", ">": "⟩"}.get(spelling, spelling), ("", ""))
        if text == "{" and self.tokens and self.tokens[-1].kind == "ST" and r"\right." in self._text[unit.end :]:
            return  # it only gathers the constraints
        if kind in ("OPEN", "CLOSE", "BAR"):
            self.add(("OPEN" if opens else "CLOSE") if kind == "BAR" else kind, text, unit, argument[-1])
        elif spelling not in (".", ""):
            raise Refusal(f"a bracket must follow {unit.text}", unit)

    def _environment(self, unit: Unit, rest: deque[Unit]) -> None:
        argument = _argument(unit, rest)
        name = _spelled(argument).strip().removesuffix("*")
        if name not in known.ENVIRONMENTS:
            raise Refusal("this environment is not read; use aligned, array or cases", unit, (unit, *argument)[-1])
        self.add(unit.text[1:].upper(), name, unit, argument[-1])
        if unit.text == r"\begin":
            if re.match(r"\[[tbc]\]", _ahead(rest, 3)):
                _take(rest, 3)
            for _ in range(known.ENVIRONMENTS[name]):
                _argument(unit, rest)

    @staticmethod
    def _script_argument(unit: Unit, rest: deque[Unit]) -> Sequence[Unit]:
        """As in TeX, but also x^(i), which is how plain text has it."""
        if plain := re.match(r"\([^()]*\)", _ahead(rest, 40)):
            return _take(rest, plain.end())
        argument = _argument(unit, rest)
        fonts = (*known.BOLD, *known.UPRIGHT, *known.TEXT, *known.ACCENTS, r"\mathit")
        if len(argument) == 1 and argument[0].text in fonts:
            return [argument[0], Unit(GROUP, unit.start, unit.end, tuple(_argument(argument[0], rest)))]
        return argument

    def _script(self, sign: str, unit: Unit, argument: Sequence[Unit]) -> None:
        """Marks such as * and ⊤ become tokens of their own, also where they share the braces with an index."""
        first, outer, self._in_script, self._gap = len(self.tokens), self._in_script, True, Gap.NONE
        self.read(argument)
        self._in_script, self._gap = outer, Gap.NONE
        inside = self.tokens[first:]
        del self.tokens[first:]
        texts = [token.text for token in inside]
        if sign == "_" and self._source(self.tokens[-1:]) == r"\Sigma":
            self.tokens[-1] = replace(self.tokens[-1], kind="OPERATOR", text="sum")
        elif sign == "_" and self.tokens and self.tokens[-1].kind == "NAME" and texts in (["min"], ["max"]):
            inside = [replace(inside[0], kind="WORD")]
        if texts in (["+"], ["-"], ["+", "+"], ["(", "*", ")"]):
            self.add("MARK", "".join(texts) if sign == "^" else "_" + "".join(texts), unit, inside[-1])
            return
        while inside and inside[0].kind in ("STAR", "MARK"):
            self.add("MARK", inside[0].text, inside.pop(0))
        after_index = sign == "^" and len(inside) > 3 and inside[0].text == "(" and inside[2].text == ")"
        if after_index and len(inside) == 4:
            self._script_of(sign, unit, inside[:3])
            inside = inside[3:]
        if len(inside) == 1 and inside[0].kind in ("STAR", "MARK"):
            self.add("MARK", inside[0].text, inside[0])
        elif inside:
            self._script_of(sign, unit, inside)
        elif not texts:
            raise Refusal("this script is empty", unit)

    def _script_of(self, sign: str, unit: Unit, inside: list[Token]) -> None:
        self.add("SUP" if sign == "^" else "SUB", "", unit)
        self.add("OPEN", "arg", inside[0])
        self.tokens += inside
        self.add("CLOSE", "arg", inside[-1])

    def _phrase(self, rest: deque[Unit]) -> bool:
        """Takes the known words that come next, if there are any."""
        ahead = _ahead(rest, 200)
        if remark := remark_in(ahead):
            length, token = remark[0], ("REMARK", remark[1])
        elif phrase := _PHRASE.match(ahead):
            length, token = phrase.end(), PHRASES[phrase.group().lower()]
        else:
            return False
        self.add(*token, rest[0], _take(rest, length)[-1])
        return True

    def _letters(self, rest: deque[Unit]) -> None:
        """Letters in mathematics are a product, unless they spell a word."""
        word = re.split("[^a-zA-Z]", _ahead(rest, 40))[0]
        is_indices = self._in_script and word in ("ln", "if", "or")
        if (word[1:] or _ahead(rest, 2)[1:] == ".") and not is_indices and self._phrase(rest):
            return
        run = _take(rest, len(word))
        is_word = word in known.SHORT_WORDS or len(word) > 3 or (len(word) == 3 and bool(re.search("[aeiou]", word)))
        if is_word and not self._in_script:
            self.add("WORD", word, run[0], run[-1])
        else:
            for letter in run:
                self.add("NAME", letter.text, letter)

    def _words(self, inside: Sequence[Unit]) -> None:
        rest = deque(inside)
        while rest:
            ahead = _ahead(rest, 200)
            if rest[0].text in ("$", r"\("):
                opener = rest.popleft()
                length = next((place for place, unit in enumerate(rest) if unit.text in ("$", r"\)")), None)
                if length is None:
                    raise Refusal("this formula in the text is never closed", opener)
                self.read(_take(rest, length + 1)[:-1])
                self._space(Gap.MEDIUM)
            elif self._phrase(rest):
                continue
            elif word := re.match("[a-zA-Z][a-zA-Z0-9]+|[a-zA-Z]", ahead):
                run = _take(rest, word.end())
                several = re.match("( [a-zA-Z]{2,})+", ahead[word.end() :])
                after = ahead[word.end() + 1 :]
                if several and not _PHRASE.match(after) and not remark_in(after):
                    raise Refusal(f"these words are not understood; {_WORDS_ADVICE}", run[0], rest[several.end() - 1])
                is_word = word.end() > 1 or (self._in_script and word.group() != "T")
                self.add("WORD" if is_word else "NAME", word.group(), run[0], run[-1])
            elif rest[0].text.isspace():
                rest.popleft()
                self._space(Gap.MEDIUM)
            else:
                self._unit(rest.popleft(), rest)


def _is_open_ended(tokens: Sequence[Token]) -> bool:
    """Whether these are a sum of terms, or start with a sum's sign and go on, with no bracket around them."""
    depth, outer = 0, []
    for token in tokens:
        outer += [token.kind] * (depth == 0)
        depth += (token.kind == "OPEN") - (token.kind == "CLOSE")
    return "BAR" not in outer and ("SIGN" in outer[1:] or (outer[1:] != [] and tokens[0].matches("OPERATOR", "sum")))


def _ahead(rest: deque[Unit], count: int) -> str:
    return _spelled(unit for unit, _ in zip(rest, range(count), strict=False))


def _take(rest: deque[Unit], count: int) -> list[Unit]:
    return [rest.popleft() for _ in range(count)]


def _argument(command: Unit, rest: deque[Unit]) -> Sequence[Unit]:
    while rest and rest[0].text.isspace():
        rest.popleft()
    if not rest:
        raise Refusal(f"something must follow {command.text}", command)
    unit = rest.popleft()
    return unit.inside if unit.text == GROUP else [unit]
