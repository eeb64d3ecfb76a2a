"""TeX's commands as tokens. Fonts, sizes, spaces and labels end here, and so do braces that only group."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from string import ascii_letters

from derivations.language.atoms import ATOMS
from derivations.language.latex import vocabulary as known
from derivations.language.latex.characters import GROUP, Unit, units
from derivations.language.latex.remarks import remark_in
from derivations.language.latex.tokens import MAX_NESTING, TOO_DEEP, Gap, Located, Refusal, Token
from derivations.language.notation.grammar import is_name
from derivations.language.phrases import GREEK, PHRASES
from derivations.language.text import text_of

_PHRASES = "|".join(map(re.escape, sorted(PHRASES, key=len, reverse=True)))
_PHRASE = re.compile(rf"(?:{_PHRASES})(?:(?<=\.)|(?![a-z]))", re.IGNORECASE)
_GOAL = re.compile("(min|max)imi(?:[sz](?:e|er|ar|are|za)|ere|eren|ser)(?![a-z])", re.IGNORECASE)
_STRESSED = re.compile(rf"\*\*({_PHRASE.pattern}:?)\*\*", re.IGNORECASE)  # as in Markdown
_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?|\.[0-9]+")
_BLANKS = (Gap.SPACE, Gap.THIN, Gap.MEDIUM, Gap.LINE)
_TYPED = re.compile("|".join(known.TYPED_SIGNS))
_SWITCHES = {r"\bf": r"\mathbf", r"\rm": r"\mathrm", r"\sf": r"\mathrm", r"\cal": r"\mathcal"}
# A word with a letter of another alphabet, an abbreviation such as u.d.N., or a reference.
_FOREIGN = re.compile(
    r"""[a-zA-Z]*([À-ÖØ-öø-ɏЀ-᳿Ḁ-῿぀-힣]|\\["'`^~])|[Ά-ώ]{2}|[Ά-ΐά-ΰϊ-ώ]|([a-zA-Z]\. ?){2}|\\(eq|c)?ref"""
)


def scan(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    """The tokens of a part of `text`, whose macros are written out. What is not known is PROSE or UNKNOWN."""
    part = _STRESSED.sub(r"  \1  ", text[start:end])
    scanner = _Scanner(part, start)
    scanner.read(units(part, start))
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
    def __init__(self, text: str, offset: int) -> None:
        self.tokens: list[Token] = []
        self._text, self._offset, self._lines_matter = text, offset, "\\\\" not in text
        self._gap = Gap.NONE
        self._depth = 0
        self._in_script = False
        self._spellings: dict[str, str] = {}
        self._actions = {
            spelling: action for action, spellings in self._known_actions().items() for spelling in spellings
        }

    def _known_actions(self) -> dict[Callable[[Unit, deque[Unit]], None], Iterable[str]]:
        return {
            self._group: [GROUP],
            self._scripts: "^_",
            self._letters: ascii_letters,
            self._digits: "0123456789.",
            self._greek: [f"\\{name}" for name in (*GREEK, *known.VARIANTS)],
            self._delimiter: (*known.LEFT, *known.RIGHT),
            self._fraction: (*known.FRACTIONS, r"\sqrt"),
            self._environment: (r"\begin", r"\end"),
            self._brace: (r"\underbrace", r"\overbrace"),
            self._marked_sign: (r"\not", r"\stackrel", r"\overset"),
            self._switch: _SWITCHES,
            self._bold: known.BOLD,
            self._accent: known.ACCENTS,
            self._blackboard: (r"\mathbb", r"\mathbbm", r"\mathds", r"\Bbb"),
            self._upright: (*known.TEXT, *known.UPRIGHT, r"\mathit"),
        }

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

    def _enclose(self, run: Sequence[Unit], place: Located) -> None:
        self.add("OPEN", "arg", run[0] if run else place)
        self.read(run)
        self._gap = Gap.NONE
        self.add("CLOSE", "arg", run[-1] if run else place)

    def _unit(self, unit: Unit, rest: deque[Unit]) -> None:
        text = unit.text
        if (gap := _gap(unit)) is not None:
            self._space(gap)
            if text == "\\\\" and (length := re.match(r"\*?\[ ?-?[0-9.]+ ?[a-z]{2}\]", _ahead(rest, 12))):
                _take(rest, length.end())
        elif action := self._actions.get(text):
            action(unit, rest)
        elif typed := _TYPED.match(text + _ahead(rest, 3)):
            self.add(*known.TYPED_SIGNS[typed[0]], unit, _take(rest, typed.end() - 1)[-1])
        elif text == "!" and self.tokens and self.tokens[-1].matches("OPERATOR", "min", "max"):
            self.tokens[-1] = replace(self.tokens[-1], end=unit.end)  # as in f → min!
        elif text in known.SIGNS:
            self.add(*known.SIGNS[text], unit)
        elif text.isalpha() and _FOREIGN.match(text):
            run = [unit, *_take(rest, len(re.split(r"[\0-\x7f]", _ahead(rest, 200))[0]))]
            self.add("PROSE", "", unit, run[-1])
        else:
            self.add("UNKNOWN", text, unit)

    def _group(self, unit: Unit, rest: deque[Unit]) -> None:
        first = len(self.tokens)
        self.read(unit.inside)
        is_adrift = not unit.inside and not (self.tokens and self.tokens[-1].kind == "OPERATOR")
        if _ahead(rest, 1) in ("^", "_") and (is_adrift or _is_open_ended(self.tokens[first:])):
            raise Refusal("braces do not show in print, so it is unclear what this script is on; use ( )", rest[0])

    def _digits(self, unit: Unit, rest: deque[Unit]) -> None:
        if number := _NUMBER.match(unit.text + _ahead(rest, 500)):
            self.add("NUMBER", number.group(), unit, [unit, *_take(rest, number.end() - 1)][-1])
            if re.match("[eE][-+−]?[0-9]", _ahead(rest, 3)):
                raise Refusal(r"write such a number as 0.001 or 10^{-3}, and a product with \cdot", unit, rest[1])
        elif dots := re.match(r"( ?\.)+", _ahead(rest, 8)):
            self.add("DOTS", "", unit, _take(rest, dots.end())[-1])
        else:
            self.add("PERIOD", "", unit)

    def _greek(self, unit: Unit, _: deque[Unit]) -> None:
        name = known.VARIANTS.get(unit.text[1:], unit.text[1:])
        if self._spellings.setdefault(name, unit.text) != unit.text:
            raise Refusal(f"both {self._spellings[name]} and {unit.text} occur; keep one, or rename the other", unit)
        self.add("NAME", name, unit)
        self.tokens[-1] = replace(self.tokens[-1], is_sigma=name == "Sigma")

    def _fraction(self, unit: Unit, rest: deque[Unit]) -> None:
        if unit.text != r"\sqrt":
            self.add("FRAC", "", unit)
            self._enclose(_argument(unit, rest), unit)
            self._enclose(_argument(unit, rest), unit)
        else:  # the degree of another root stays in the way of the parser
            self.add("SQRT", "", unit)
            if _ahead(rest, 1) != "[":
                self._enclose(self._script_argument(unit, rest), unit)
            else:
                self.add("PROSE", "", rest[0])

    def _brace(self, unit: Unit, rest: deque[Unit]) -> None:
        self.read(_argument(unit, rest))
        if script := re.match(r" ?[_^]", _ahead(rest, 2)):
            _take(rest, script.end())
            self._script_argument(unit, rest)

    def _marked_sign(self, unit: Unit, rest: deque[Unit]) -> None:
        """What stands above a sign, such as "def", "!" or the number of an equation, is a remark."""
        is_denied, first = unit.text == r"\not", len(self.tokens)
        if not is_denied:
            _argument(unit, rest)
        self.read(_argument(unit, rest))
        signs = [token.text if is_denied else token.kind for token in self.tokens[first:]]
        if signs not in (["=="], ["RELATION"], ["IMPLIES"], ["IFF"], ["TO"]):
            raise Refusal(r"this sign is not known; write one of = \ne \le \ge < >", unit)
        if is_denied:
            self.tokens[-1] = replace(self.tokens[-1], text="!=")

    def _switch(self, unit: Unit, rest: deque[Unit]) -> None:
        whole = Unit(GROUP, unit.start, unit.end, tuple(_take(rest, len(rest))))
        self._unit(replace(unit, text=_SWITCHES[unit.text]), deque([whole]))

    def _bold(self, unit: Unit, rest: deque[Unit]) -> None:
        first = len(self.tokens)
        self.read(self._script_argument(unit, rest, is_script=False))
        self.tokens[first:] = [replace(token, bold=True) for token in self.tokens[first:]]

    def _accent(self, unit: Unit, rest: deque[Unit]) -> None:
        first = len(self.tokens)
        self.read(self._script_argument(unit, rest, is_script=False))
        kinds = [token.kind for token in self.tokens[first:]]
        if unit.text == r"\overline" and kinds == ["NUMBER", "COMMA", "NAME"]:  # the range from 1 to n
            self.tokens[-2] = replace(self.tokens[-2], kind="DOTS")
            return
        if kinds[:1] != ["NAME"] or kinds[1:2] not in ([], ["SUB"], ["SUP"]) or kinds[1:].count("NAME") > 1:
            raise Refusal(f"{unit.text} is read on one letter only, where it makes a new name", unit)
        letter = self.tokens[first]
        self.tokens[first] = replace(letter, text=f"{letter.text}_{known.ACCENTS[unit.text]}", is_sigma=False)

    def _blackboard(self, unit: Unit, rest: deque[Unit]) -> None:
        inside = _argument(unit, rest)
        if (letter := _spelled(inside).strip()) not in ("R", "N", "1", "I"):
            raise Refusal(r"of such letters, only \mathbb{R} and the indicator \mathbb{1} are read", unit)
        self.add(*(("SET", letter) if letter in "RN" else ("FUNCTION", "indicator")), unit, inside[-1])

    def _source(self, run: Sequence[Located]) -> str:
        return self._text[run[0].start - self._offset : run[-1].end - self._offset] if run else ""

    def _upright(self, unit: Unit, rest: deque[Unit]) -> None:
        """Words, but for what Problem.latex writes: a long name or tag, a constraint's key, and a legend's remark."""
        if unit.text == r"\operatorname" and _ahead(rest, 1) == "*":
            rest.popleft()
        first, source = len(self.tokens), self._source(inside := _argument(unit, rest))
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
        if unit.text == r"\textbf":
            self.tokens[first:] = [replace(token, bold=True) for token in self.tokens[first:]]

    def _delimiter(self, unit: Unit, rest: deque[Unit]) -> None:
        opens, argument = unit.text in known.LEFT, _argument(unit, rest)
        spelling = "".join(part.text for part in argument)
        kind, text = known.SIGNS.get({"<": "⟨", ">": "⟩"}.get(spelling, spelling), ("", ""))
        follows_heading = self.tokens and self.tokens[-1].kind == "ST"
        if text == "{" and follows_heading and r"\right." in self._text[unit.end - self._offset :]:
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
    def _script_argument(unit: Unit, rest: deque[Unit], is_script: bool = True) -> Sequence[Unit]:
        """As in TeX, but also x^(i), which is how plain text has it."""
        if is_script and (plain := re.match(r"\([^()]*\)", _ahead(rest, 40))):
            return _take(rest, plain.end())
        argument = _argument(unit, rest)
        fonts = (*known.BOLD, *known.UPRIGHT, *known.TEXT, *known.ACCENTS, r"\mathit")
        if len(argument) == 1 and argument[0].text in fonts:
            return [argument[0], Unit(GROUP, unit.start, unit.end, tuple(_argument(argument[0], rest)))]
        return argument

    def _scripts(self, unit: Unit, rest: deque[Unit]) -> None:
        """Marks such as * and ⊤ become tokens of their own, also where they share the braces with an index."""
        sign, argument = unit.text, self._script_argument(unit, rest)
        first, outer, self._in_script, self._gap = len(self.tokens), self._in_script, True, Gap.NONE
        self.read(argument)
        self._in_script, self._gap = outer, Gap.NONE
        inside = self.tokens[first:]
        del self.tokens[first:]
        texts = [token.text for token in inside]
        if sign == "_" and self.tokens and self.tokens[-1].kind == "NAME":
            inside = [replace(inside[0], kind="WORD")] if texts in (["min"], ["max"]) else inside
            texts = texts[:1] if texts in (["+", "1"], ["-", "1"]) else texts  # the class in C₊₁
        if texts in (["+"], ["-"], ["±"], ["+", "+"], ["(", "*", ")"]):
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
        elif goal := _GOAL.match(ahead):
            length, token = goal.end(), ("GOAL", goal[1].lower())
        elif phrase := _PHRASE.match(ahead):
            length, token = phrase.end(), PHRASES[phrase.group().lower()]
        else:
            return False
        is_word = token[0] == "FUNCTION" and token[1] in ATOMS and ATOMS[token[1]].means  # a text may define its own
        self.add("WORD" if is_word else token[0], token[1], rest[0], _take(rest, length)[-1])
        return True

    def _letters(self, unit: Unit, rest: deque[Unit]) -> None:
        """Letters in mathematics are a product, unless they spell a word."""
        rest.appendleft(unit)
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
            if rest[0].text in ("$", r"\("):
                rest.popleft()
                self.read(_take(rest, _length_until(rest, "$", r"\)")))
                _take(rest, min(1, len(rest)))
                self._space(Gap.MEDIUM)
            elif rest[0].text.isspace():
                rest.popleft()
                self._space(Gap.MEDIUM)
            elif not (self._phrase(rest) or self._word(rest)):
                self._unit(rest.popleft(), rest)

    def _word(self, rest: deque[Unit]) -> bool:
        """Takes one word that is not known, or as PROSE, all words up to the next formula."""
        ahead = _ahead(rest, 200)
        word = re.match("[a-zA-Z][a-zA-Z0-9]*", ahead)
        after = ahead[word.end() :] if word else ""
        goes_on = re.match(" [a-zA-Z]{2}", after) and not _PHRASE.match(after[1:]) and not remark_in(after[1:])
        is_pair = word and word.end() > 4 and re.fullmatch(" [a-z][ :]*", after)  # as in "sujeto a"
        if goes_on or is_pair or _FOREIGN.match(self._source([rest[0], rest[min(len(rest), 30) - 1]])):
            run = _take(rest, _length_until(rest, "$", r"\(", "(", ")", ":"))
            self.add("PROSE", "", run[0], [unit for unit in run if not unit.text.isspace()][-1])
        elif word:
            run = _take(rest, word.end())
            is_word = word.end() > 1 or (self._in_script and word.group() != "T")
            self.add("WORD" if is_word else "NAME", word.group(), run[0], run[-1])
        else:
            return False
        return True


def _length_until(rest: deque[Unit], *stops: str) -> int:
    return next((place for place, unit in enumerate(rest) if unit.text in stops), len(rest))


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
