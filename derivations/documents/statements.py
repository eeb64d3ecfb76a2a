"""Cuts one piece of mathematics into what it states, by its form alone: problems, and chains of = or ≤."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise, takewhile

from derivations.language.latex.formulas import wording_of
from derivations.language.latex.layout import Passage, entries, pieces
from derivations.language.latex.lexicon import Lexicon
from derivations.language.latex.names import factors
from derivations.language.latex.ranges import Ranges, comparison, is_range, read_ranges, sides
from derivations.language.latex.sections import picks_class
from derivations.language.latex.spreading import both_stars, spread
from derivations.language.latex.syntax import Phrase, parse
from derivations.language.latex.tokens import Gap, Refusal, Token

_Run = list[list[Token]]
_ARROWS = {"IMPLIES": "=>", "TO": "=>", "IFF": "<=>"}
_BREAKS = ("COMMA", "SEMICOLON", "PERIOD", "COLON", "ST", "WHERE", "IF", "FORALL", "AND", "PROSE")


@dataclass
class Posing:
    """An optimisation problem. It `lacks` constraints if words may stand for some.

    It `is_contrasted` with the last one by a word such as "without". An arg max `has_no_value`.
    """

    tokens: list[Token]
    lacks: bool = False
    is_contrasted: bool = False
    has_no_value: bool = False

    @property
    def start(self) -> int:
        return next((token for token in self.tokens if token.text in ("min", "max")), self.tokens[0]).start

    @property
    def end(self) -> int:
        return max(token.end for token in self.tokens)


@dataclass
class Saddle:
    """A max of a min, or a min of a max: the names under each, the outer first, and what they are of.

    It comes after the `sign` of a chain, if that has another before it.
    """

    over: dict[str, Phrase]
    term: Phrase
    sign: str
    start: int
    end: int


@dataclass
class Equations:
    """A term, a condition or a chain. One that `goes_on` starts with a sign, and has a dummy for its first operand.

    It has `words` if any that are not understood stand in its row, and `leads` if an arrow follows it there.
    """

    node: Phrase
    row: int
    ranges: list[Ranges] = field(default_factory=list)
    arrow: str = ""
    goes_on: bool = False
    words: bool = False
    leads: bool = False
    is_first: bool = True  # in its row

    @property
    def start(self) -> int:
        return self.node.start

    @property
    def end(self) -> int:
        return self.node.end


Stating = Posing | Saddle | Equations | Refusal


def with_prose(tokens: list[Token]) -> _Run:
    """A word that is no function or name becomes PROSE, and a remark in brackets goes."""
    run, result = entries(tokens), _Run()
    for entry, after in zip(run, [*run[1:], None], strict=False):
        token = entry[0]
        is_used = (
            after is not None and after[0].gap < Gap.MEDIUM and after[0].kind in ("OPEN", "SUB", "SUP", "RELATION")
        )
        is_remark = entry[1:] and all(each.kind in ("PROSE", "WORD", "REMARK", "COMMA") for each in entry[1:-1])
        if is_remark and token.text in ("(", "[") and not (result and token.gap is Gap.NONE):
            result.append([replace(token, kind="COMMA", text="")])
        elif token.kind in ("REMARK", "OVER", "GIVEN", "NOT") and token.end - token.start > 4 and not _has_goal(run):
            result.append([replace(token, kind="PROSE")])
        else:
            result.append([replace(token, kind="PROSE")] if token.kind == "WORD" and not is_used else entry)
    return result


def _has_goal(run: _Run) -> bool:
    return any(entry[0].kind == "GOAL" or entry[0].matches("OPERATOR", "min", "max") for entry in run)


def _below(run: _Run, place: int) -> list[Token] | None:
    """What stands under the min or max at `place`; None if there is no such sign."""
    if place >= len(run) or not _has_goal(run[place : place + 1]):
        return None
    return run[place + 2][1:-1] if run[place + 2 :] and run[place + 1][0].kind == "SUB" else []


def _starts_problem(run: _Run, place: int, letters: Collection[str]) -> bool:
    """min and max also run over rows, and compare numbers."""
    below, before = _below(run, place), run[place - 1][-1] if place else None
    if below is None:
        return False
    if run[place][0].kind == "GOAL" or (before and before.kind in ("TO", "ARG") and not run[place + 1 :]):
        return True
    is_first = not before or run[place][0].gap >= Gap.WIDE or not before.ends_value or before.text in (")", "]")
    if not is_first or (before and before.kind in ("SIGN", "TIMES", "OPERATOR")):
        return False
    if below:
        return next((each.text for each in below if each.kind == "NAME"), "") not in (*"ijkl", *letters)
    argument = run[place + 1] if run[place + 1 :] else []
    is_call = any(each[0].kind == "COMMA" for each in entries(argument[1:-1])) and argument[0].text != "⟨"
    return not is_call and not (before and before.kind == "RELATION") and not (argument and argument[0].kind == "SUP")


def _row_start(run: _Run, place: int, least: int) -> int:
    """Where the problem starts that has its min or max at `place`: with its row, or after an arrow."""
    is_after = place > 0 and run[place - 1][0].kind == "TO" and (_below(run, place) == [] or place + 3 >= len(run))
    is_after = is_after or (place > least + 1 and run[place - 1][0].kind == "TO" and not least)
    for start in range(place - is_after, least, -1):
        if run[start][0].gap is Gap.ROW or run[start - 1][0].kind in (*_ARROWS, "PROSE"):
            return start
    return place if least else 0


def statements(run: _Run, lexicon: Lexicon) -> list[Stating]:
    if saddle := _saddle(run, lexicon):
        return saddle
    goals = [place for place in range(len(run)) if _starts_problem(run, place, lexicon.letters)]
    starts: list[int] = []
    for earlier, place in pairwise([-1, *goals]):
        starts.append(_row_start(run, place, earlier + 1))
    found = list(_chains(run[: starts[0] if starts else None], lexicon))
    return [*found, *(posed(run[start:end]) for start, end in pairwise([*starts, len(run)]) if start < end)]


def without_minima(run: _Run, primal: Collection[str]) -> tuple[_Run, set[int]]:
    """With no min over the letters of the `primal` variables, and where the terms start that were under one."""
    for place in range(len(run)):
        names = {each.text for each in _below(run, place) or () if each.kind == "NAME"}
        is_inner = any(_below(run, other) for other in (place - 3, place + 3) if other >= 0)
        if names and names <= {*primal, "i"} and names != {"i"} and run[place][0].text == "min" and not is_inner:
            if not names >= {*primal}:
                raise Refusal("a least value of the Lagrangian is checked only over all variables", run[place][0])
            rest = run[place + 3 :]
            rest[:1] = [[replace(rest[0][0], gap=run[place][0].gap), *rest[0][1:]]] if rest else []
            run, later = without_minima([*run[:place], *rest], primal)
            return run, {*later, *(entry[0].start for entry in rest[:1])}
    return run, set()


def _saddle(run: _Run, lexicon: Lexicon, is_first: bool = True) -> list[Stating]:
    """With those that a chain sets it equal to. A name for its value, such as p*, says nothing."""
    place = next((place for place in range(len(run)) if _below(run, place) and _below(run, place + 3)), None)
    if place is None or not _starts_problem(run[place + 3 :], 0, lexicon.letters):
        return []
    end = next((end for end in range(place + 6, len(run)) if run[end][0].kind in (*_BREAKS, "RELATION")), len(run))
    try:
        over = {run[at][0].text: parse(run[at + 2]) for at in (place, place + 3)}
        term = parse(_flat(run[place + 6 : end]) or run[place])
    except Refusal as refusal:
        return [refusal]
    sign = "" if is_first or not place else run[place - 1][0].text
    rest = run[end:]
    is_name = [entry[0].kind for entry in rest[1:] if entry[0].kind not in ("MARK", *_BREAKS)] == ["NAME"]
    more = _saddle(rest, lexicon, is_first=False) or ([] if is_name else statements(rest, lexicon))
    return [Saddle(over, term, sign, run[place][0].start, term.end), *more]


def _flat(run: _Run) -> list[Token]:
    return [token for entry in run for token in entry]


def posed(run: _Run) -> Posing:
    """Words before a formula part it from the last, as "subject to" does in any language."""
    while run and run[-1][0].kind in (*_ARROWS, "COMMA", "PERIOD"):
        run = run[:-1]
    while run[1:] and run[0][0].kind in (*_ARROWS, *_BREAKS):
        run = run[1:]
    lacks = False
    while run[1:] and run[-1][0].kind in _BREAKS:
        lacks, run = lacks or run[-1][0].kind in ("PROSE", "ST"), run[:-1]
    tokens = [
        replace(token, kind="COMMA") if len(entry) == 1 and token.kind == "PROSE" else token
        for entry in run
        for token in entry
    ]
    return Posing(tokens, lacks)


def _chains(run: _Run, lexicon: Lexicon) -> Iterator[Equations | Refusal]:
    """Arrows and words part formulas as commas do, and leave their kind in the comma's text."""
    tokens, is_open, has_aside = [], False, False
    for entry in _without_breaks(run):
        token = entry[0]
        if token.gap is Gap.ROW:  # a chain goes on from its link, and not from the reason beside that
            is_open, has_aside = is_open and not has_aside, False
        has_aside |= is_open and token.kind in ("PROSE", "COMMA", "WHERE")
        if token.kind in (*_ARROWS, "PROSE") or (token.matches("AND", "and") and not is_open):
            entry = [replace(token, kind="COMMA", text=_ARROWS.get(token.kind, token.kind))]
        elif token.kind == "RELATION" and not is_open:
            dummy = replace(token, kind="NUMBER", text="goes on")
            entry = [replace(token, kind="COMMA", text=""), dummy, replace(token, gap=Gap.NONE)]
        is_open = entry[0].kind not in _BREAKS or len(entry) > 1
        tokens += entry
    try:
        found = pieces(tokens)[0] if tokens else []
    except Refusal as refusal:
        yield refusal
        return
    earlier: list[Equations | Refusal] = []
    result: list[Equations | Refusal] = []
    for _, row in groupby(found, lambda piece: piece.row):
        own = _row(list(row), lexicon, [each for each in earlier if isinstance(each, Equations)])
        result, earlier = [*result, *own], own or earlier
    for one, after in pairwise(result):
        if isinstance(one, Equations) and isinstance(after, Equations):
            one.leads = bool(after.arrow)
    for one, after in reversed(list(pairwise(result))):  # all of a list lead to the arrow after it
        if isinstance(one, Equations) and isinstance(after, Equations) and one.row == after.row and not one.arrow:
            one.leads |= after.leads
    yield from result


def _without_breaks(run: _Run) -> Iterator[list[Token]]:
    """A row or a cell that starts with + or - goes on from the last, unless it is an equation such as -Σαᵢyᵢ = 0."""
    is_aligned = False
    for place, entry in enumerate(run):
        token = entry[0]
        if token.kind == "SIGN" and token.gap >= Gap.CELL and place and run[place - 1][-1].ends_value:
            row = [*takewhile(lambda each: each.gap is not Gap.ROW, (later[0] for later in run[place + 1 :]))]
            sign = next((each for each in row if each.kind in ("RELATION", *_BREAKS)), token)
            is_own = sign.kind == "RELATION" and token.text == "-"
            is_own = is_own and (Gap.CELL in (sign.gap, token.gap) or not is_aligned)
            entry = entry if is_own else [replace(token, gap=Gap.SPACE)]
        elif token.gap is Gap.LINE and place and not _parts_formulas(run[place - 1][-1], token):
            entry = [replace(token, gap=Gap.SPACE), *entry[1:]]
        is_aligned = token.gap >= Gap.CELL if token.kind == "RELATION" else is_aligned
        yield entry


def _parts_formulas(before: Token, after: Token) -> bool:
    """Whether the end of a line of the source, or two spaces, may be meant as more than print shows."""
    return before.matches("NUMBER", "0") or after.kind in ("OPERATOR", "FUNCTION")


def _row(row: Sequence[Passage], lexicon: Lexicon, above: Sequence[Equations]) -> list[Equations | Refusal]:
    """Ranges and conditions on rows belong to what stands before them, or else to the whole row, or the one above."""
    parsed, refusals = [], list[Equations | Refusal]()
    for piece in row:
        try:
            parsed.append((piece, parse(piece.tokens)))
        except Refusal as refusal:
            refusals.append(refusal)
    try:
        return [*_sorted(parsed, lexicon, above), *refusals[:1]] if not refusals else refusals[:1]
    except Refusal as refusal:
        return [refusal]


def _sorted(parsed: list[tuple[Passage, Phrase]], lexicon: Lexicon, above: Sequence[Equations]) -> list[Equations]:
    ranged = [node for piece, node in parsed if piece.follows("FORALL")]
    names = wording_of([node for _, node in parsed], lexicon, ranged).names
    words = any(piece.follows("COMMA", "PROSE") for piece, _ in parsed)
    groups: list[tuple[list[tuple[Passage, Phrase]], list[Phrase]]] = [([], [])]
    for place, (piece, node) in enumerate(parsed):
        stated, limits = groups[-1]
        goes_on = bool(limits and stated) and any(piece.follows(kind) for kind in ("COLON", "ST", "WHERE"))
        is_class = place > 0 and not _arrow(piece) and picks_class(parsed[place - 1][0], piece, node)
        if piece.follows("FORALL") or piece.follows("IF") or is_range(node, names) or goes_on or is_class:
            limits.append(node)
        elif limits and stated:
            groups.append(([(piece, node)], []))
        else:
            stated.append((piece, node))
    found: list[Equations] = []
    for stated, limits in groups:
        ranges = [read_ranges(limits, names)] if limits else []
        for each in () if stated else above:
            each.ranges += ranges
        for piece, whole in spread(stated):
            goes_on = sides(whole)[0][0].matches("NUMBER", "goes on")
            for node in (each for version in both_stars(whole) for each in _zeros(version)):
                found.append(
                    Equations(node, piece.row, list(ranges), _arrow(piece), goes_on, words, is_first=not found)
                )
    return found


def _zeros(node: Phrase) -> list[Phrase]:
    """∂L/∂w = ∂L/∂b = 0 and ∇_{w,b} L = 0 say of each derivative that it is 0."""
    (*operands, last), signs = sides(node)
    heads = [factors(each)[0] for each in operands]
    are_slopes = all(head.base.matches("FUNCTION", "derivative") and len(head.scripts) == 1 for head in heads)
    if set(signs) != {"=="} or not last.matches("NUMBER", "0") or not are_slopes:
        return [node]
    slopes = [
        replace(
            each, parts=(replace(head, parts=(head.base, replace(head.scripts[0], parts=(name,)))), *each.parts[1:])
        )
        for each, head in zip(operands, heads, strict=True)
        for name in head.scripts[0].entries
        if each.kind == "product"
    ]
    return [comparison(each, "==", last) for each in slopes] if slopes[1:] else [node]


def _arrow(piece: Passage) -> str:
    return next((token.text for token in piece.lead if token.text in _ARROWS.values()), "")
