"""Cuts a problem into pieces, at commas, words, rows and wide spaces, and finds its objective among them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from derivations.language.latex.remarks import without_remarks
from derivations.language.latex.syntax import Phrase, parse
from derivations.language.latex.tokens import Gap, Refusal, Token

_SEPARATORS = ("COMMA", "SEMICOLON", "PERIOD", "COLON", "ST", "WHERE", "GIVEN", "OVER", "FORALL", "IF", "KEY")
_LETTERS = {"GOAL": "g", "OPERATOR": "g", "OVER": "o", "NAME": "n", "SUB": "_", "OPEN": "(", "MARK": "*"}
_LETTERS |= {"COMMA": ",", "COLON": ":"}
_Run = list[list[Token]]  # each entry is one token, or a whole bracket


@dataclass
class Passage:
    """One formula or range, with the separators that `lead` to it and the `row` that it starts in."""

    run: _Run
    lead: list[Token] = field(default_factory=list)
    row: int = 0

    @property
    def tokens(self) -> list[Token]:
        return [token for entry in self.run for token in entry]

    @property
    def gap(self) -> Gap:
        return max(token.gap for token in (*self.lead, self.run[0][0]))

    def follows(self, kind: str, *texts: str) -> bool:
        return any(token.matches(kind, *texts) for token in self.lead)

    @property
    def compares(self) -> bool:
        return any(entry[0].kind in ("RELATION", "FACT") for entry in self.run)


@dataclass
class Aim:
    """`over` is the script under min or max, and `title` what stands before an = sign."""

    head: Token
    over: Phrase | None
    objective: Phrase
    title: Phrase | None


def pieces(tokens: list[Token]) -> tuple[list[Passage], list[Token]]:
    """The pieces, and the separators that are left after the last."""
    found: list[Passage] = []
    lead: list[Token] = []
    row = 0
    run = list(_without_asides(_with_listing(without_remarks(_unlabelled(entries(_goals(tokens)))))))
    for position, entry in enumerate(run):
        token = entry[0]
        row += token.gap is Gap.ROW or token.kind == "SEMICOLON"
        if token.kind == "COLON" and found and not lead and _is_head(found[-1].run):
            continue
        if token.kind in _SEPARATORS or (token.matches("AND", "and") and not _in_logic(run, position)):
            lead.append(token)
        elif lead or not found or token.gap >= Gap.LINE or _starts_range(run, position):
            found.append(Passage([entry], lead, row))
            lead = []
        else:
            found[-1].run.append(entry)
    return _rejoined(found), lead


def _goals(tokens: list[Token]) -> list[Token]:
    """arg and min are one word."""
    result: list[Token] = []
    for token in tokens:
        if result and result[-1].kind == "ARG" and token.matches("OPERATOR", "min", "max"):
            token = replace(result.pop(), kind="GOAL", text=token.text, end=token.end)
        result.append(token)
    return result


def _with_listing(run: _Run) -> _Run:
    """From a PDF, "min w,b" comes with its variables on the line. They go back under it, as do those after "over"."""
    kinds = "".join(
        _LETTERS.get(entry[0].kind, "?") + " " * (after[0].gap > Gap.NONE) for entry, after in pairwise(run)
    )
    name = r"n(?:_\(|\*)*"
    if not (found := re.match(rf"g ?(?:o ?{name}(?:, ?{name})*|{name}(?:, ?{name})+)(?= |:)", kinds)):
        return run
    end = len(found.group().replace(" ", ""))
    first, *listing = (token for entry in run[1:end] for token in entry if token.kind != "OVER")
    opener = replace(first, kind="OPEN", text="arg", gap=Gap.NONE)
    closer = replace(run[end - 1][-1], kind="CLOSE", text="arg")
    return [run[0], [replace(opener, kind="SUB", text="")], [opener, first, *listing, closer], *run[end:]]


def _unlabelled(run: _Run) -> _Run:
    """Without the (P) or "Primal problem:" before min or max."""
    goal = next((place for place, entry in enumerate(run) if _head_length([entry])), 0)
    label = [token.kind for entry in run[:goal] for token in entry]
    is_marked = label[-1:] == ["COLON"] or (label and run[0][0].text in ("(", "[") and not run[1:goal])
    is_word = set(label) <= {"WORD", "PROSE"}
    return run[goal:] if (is_marked or is_word) and not {"RELATION", "FORALL", "IF"} & set(label) else run


def entries(tokens: Sequence[Token]) -> _Run:
    """Each is one token, or a whole bracket."""
    run: _Run = []
    depth = 0
    for token in tokens:
        if depth == 0:
            run.append([])
        run[-1].append(token)
        depth += (token.kind == "OPEN") - (token.kind == "CLOSE")
    return run


def _without_asides(run: _Run) -> Iterator[list[Token]]:
    """Drops the numbers of equations, and opens the brackets around a range or a key."""
    carried = Gap.NONE
    for position, entry in enumerate(run):
        entry, carried = [replace(entry[0], gap=max(carried, entry[0].gap)), *entry[1:]], Gap.NONE
        before = run[max(position - 2, 0) : position]
        after = run[position + 1][0] if position + 1 < len(run) else replace(entry[0], gap=Gap.ROW)
        ends_row = after.gap >= Gap.LINE or after.kind in _SEPARATORS
        if _kinds([*before[-1:], entry]) == ["FORALL", "SUB"]:
            continue
        if _kinds(before) == ["FORALL", "SUB"]:
            yield from entries(entry[1:-1])
            yield [replace(entry[-1], kind="COMMA" if after.gap is Gap.ROW else "COLON")]
        elif ends_row and before and _is_number(entry, before[-1][-1]):
            carried = entry[0].gap
        elif entry[0].matches("OPEN", "("):
            yield from _opened(entry, before[-1][-1] if before else None, ends_row)
        elif ends_row and entry[0].matches("OPEN", "{") and _is_head(run[:position]):
            yield from _with_constraints(entry)
        else:
            yield entry


def _kinds(run: _Run) -> list[str]:
    return [entry[0].kind for entry in run]


def _is_number(entry: list[Token], before: Token) -> bool:
    """Whether this is an equation's (1) or (1a), set apart from it."""
    inner = " ".join(token.text if token.kind == "NAME" else token.kind for token in entry[1:-1])
    is_apart = before.kind in _SEPARATORS or (entry[0].gap >= Gap.LINE and before.ends_value)
    return entry[0].matches("OPEN", "(") and is_apart and bool(re.fullmatch("NUMBER( [a-f])?", inner))


def _opened(entry: list[Token], before: Token | None, ends_row: bool) -> _Run:
    """Round brackets go from around a range, a key or constraints."""
    inner = entries(entry[1:-1])
    kinds = _kinds(inner)
    is_span = {"RELATION", "DOTS"} <= {*kinds} or _has_membership(inner)
    is_range = (is_span or kinds[:1] in (["FORALL"], ["IF"])) and "COLON" not in kinds
    if before and ends_row and (kinds == ["KEY"] or (is_range and (before.ends_value or before.kind in _SEPARATORS))):
        return [[replace(entry[0], kind="COMMA")], *inner]
    if kinds[:1] == ["ST"] and ends_row:
        return inner
    if kinds[:1] == ["FORALL"] and is_range:
        return [[replace(inner[0][0], gap=entry[0].gap)], *inner[1:], [replace(entry[-1], kind="COLON")]]
    return [entry]


def _with_constraints(braces: list[Token]) -> _Run:
    """In min {objective : constraints}, the colon is "subject to"."""
    inner = entries(braces[1:-1])
    if "COLON" not in _kinds(inner):
        return [braces]
    colon = _kinds(inner).index("COLON")
    return [*inner[:colon], [replace(inner[colon][0], kind="ST", text="subject to")], *inner[colon + 1 :]]


def _has_membership(run: _Run) -> bool:
    return len(run) > 2 and run[0][0].kind == "NAME" and any(entry[0].text in ("in", "<=") for entry in run[1:2])


def _in_logic(run: _Run, position: int) -> bool:
    """Whether an "and" belongs to a formula with "or" or ⇒, and so does not end a constraint."""
    for side in (reversed(run[:position]), run[position + 1 :]):
        for entry in side:
            if entry[0].kind in ("OR", "IMPLIES", "IFF"):
                return True
            if entry[0].kind in _SEPARATORS or (entry[0].gap is Gap.ROW and entry[0].starts_value):
                break
    return False


def _starts_range(run: _Run, position: int) -> bool:
    """Whether i = 1, ..., n or i ∈ ... starts here, after a mere space."""
    ahead = [entry[0] for entry in run[position : position + 4]]
    if ahead[0].kind != "NAME" or ahead[0].gap is Gap.NONE or not run[position - 1][-1].ends_value:
        return False
    starts_count = [token.kind for token in ahead[1:]] == ["RELATION", "NUMBER", "DOTS"]
    return starts_count or [token.text for token in ahead[1:2]] == ["in"]


def _head_length(run: _Run) -> int:
    """How many entries at the start are min or max and its script."""
    if not run or run[0][0].text not in ("min", "max") or run[0][0].kind not in ("OPERATOR", "GOAL"):
        return 0
    return 3 if len(run) > 2 and run[1][0].kind == "SUB" else 1


def _is_head(run: _Run) -> bool:
    """Whether `run` ends in min or max, and the objective is still to come."""
    starts = (len(run) - length for length in (1, 3) if length <= len(run) and _head_length(run[-length:]) == length)
    return any(start == 0 or run[start - 1][0].kind != "TO" for start in starts)


def _rejoined(found: list[Passage]) -> list[Passage]:
    """A formula may go on after a wide space or on the next row."""
    result: list[Passage] = []
    rows: dict[int, int] = {}
    for piece, after in zip(found, [*found[1:], None], strict=False):
        if result and not piece.lead and _continues(result[-1], piece, after):
            result[-1].run += piece.run
            rows[piece.row] = result[-1].row
        else:
            result.append(replace(piece, row=rows.get(piece.row, piece.row)))
    return result


def _continues(before: Passage, piece: Passage, after: Passage | None) -> bool:
    first = piece.run[0][0]
    if _is_unfinished(before.run) or not (first.starts_value or first.kind in ("SIGN", "NOT", "GOAL", "FACT")):
        return True
    is_objective = _goal_place(before.run) is not None and not before.lead
    if first.kind != "SIGN":
        # In LaTeX's source, the end of a line is only a space.
        return first.gap is Gap.LINE and not (piece.compares and (before.compares or is_objective))
    if before.compares and not is_objective:
        return _goes_on_constraint(piece, after)
    is_index = len(before.run) == 1 and (before.follows("FORALL") or before.follows("COMMA"))
    return not (piece.compares and (is_objective or is_index))


def _is_unfinished(run: _Run) -> bool:
    last = run[-1][-1]
    is_closed = last.ends_value or last.kind == "FACT" or _kinds(run[-2:-1]) == ["TO"]
    return not is_closed or _is_head(run) or (len(run) > 2 and _ends_in_operator(run))


def _goes_on_constraint(piece: Passage, after: Passage | None) -> bool:
    """For a piece that starts with + or -. The left side of a row that is aligned at its sign starts a new one."""
    first = piece.run[0][0]
    if piece.compares:
        is_new, is_unclear = True, first.text == "+"
    elif after and not after.lead and after.compares:
        following = after.run[0][0]
        is_new = (first.text, following.kind, following.gap) == ("-", "RELATION", Gap.CELL)
        is_unclear = not is_new and following.kind in ("SIGN", "RELATION")
    else:
        return True
    if is_unclear:
        raise Refusal("this could go on from the last constraint or start a new one; end each with a comma", first)
    return not is_new


def _ends_in_operator(run: _Run) -> bool:
    position = len(run) - 1
    while position > 1 and run[position - 1][0].kind in ("SUB", "SUP"):
        position -= 2
    return run[position][0].kind == "OPERATOR" and not (position and run[position - 1][0].kind == "TO")


def _goal_place(run: _Run) -> int | None:
    """Where min or max stands: after an arrow, first, or after a title and = or ∈."""
    arrow = next((place + 1 for place, entry in enumerate(run) if entry[0].kind == "TO"), None)
    equals = next((place + 1 for place, entry in enumerate(run) if entry[0].matches("RELATION", "==", "in")), None)
    for place in (arrow, 0, equals):
        length = 0 if place is None else _head_length(run[place:])
        if length and (place != equals or length > 1 or run[place or 0][0].kind == "GOAL"):
            return place
    return None


def _lists_variables(run: _Run, goal: _Run) -> bool:
    """Whether a min or max in `run` has the very script of the objective's."""
    scripts = ([token.text for token in run[place + 2]] for place in range(len(run)) if _head_length(run[place:]) > 1)
    return _head_length(goal) > 1 and [token.text for token in goal[2]] in scripts


def take_goal(found: list[Passage]) -> tuple[Aim, int]:
    """The objective, and the position of its piece."""
    before = takewhile(lambda piece: not piece.follows("ST"), found)
    places = ((position, _goal_place(piece.run)) for position, piece in enumerate(before) if not piece.follows("WHERE"))
    position, place = next(((position, place) for position, place in places if place is not None), (0, None))
    piece = found[position]
    if place is None:
        raise Refusal(r"nothing is minimised or maximised; start with \min_{w, b}, say", found[0].run[0][0])
    for later in found[position + 1 :]:
        has_goal = any(entry[0].kind in ("GOAL", "TO") for entry in later.run)
        if has_goal or _lists_variables(later.run, piece.run[place:]):
            raise Refusal("this seems to start a second problem; give one at a time", later.run[0][0])
    run, length = piece.run, _head_length(piece.run[place:])
    head, title = run[place][0], []
    if place and run[place - 1][0].kind == "TO":
        body, left_over = run[: place - 1], run[place + length :]
        if left_over:
            raise Refusal("put a comma between the objective and what follows", left_over[0][0])
    else:
        title, body = run[: max(place - 1, 0)], run[place + length :]
    if not body:
        raise Refusal("the objective is missing", head)
    over = parse(run[place + 2]) if length > 1 else None
    return Aim(head, over, parse(Passage(body).tokens), parse(Passage(title).tokens) if title else None), position
