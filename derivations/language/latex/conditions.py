"""Checks on what print leaves open: run-together constraints, lost fraction bars, cases with no "otherwise"."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from derivations.language.latex.meaning import Meaning, outline
from derivations.language.latex.ranges import sides
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import Gap, Refusal
from derivations.language.latex.vocabulary import ROW_COUNTS

_HOLDS = {"<": (-1,), "<=": (-1, 0), "==": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}  # for these signs of a - b
_APART = r"this could be two constraints; put a comma between them, or brackets around the middle of a chain"
_LOST_BAR = "a fraction may have lost its bar here; write it as in (1/2) or (C/n), and if there is none, write {}"


def refuse_run_together(node: Phrase, stems: Collection[str]) -> None:
    """In a ≥ b c ≥ d, a space may be all that parts two constraints. `stems` are the letters of the variables."""
    operands, signs = sides(node)

    def varies(start: int, end: int) -> bool:
        return any(part.text in stems and start <= part.start < end for part in node.walk() if part.kind == "NAME")

    for (before, after), middle in zip(pairwise(signs), operands[1:], strict=False):
        turns = before[0] != after[0]
        for seam in _seams(middle):
            both_vary = varies(node.start, seam.start) and varies(seam.start, node.end)
            is_factor = seam.kind != "signed"
            follows_constraint = is_factor and seam.gap > Gap.NONE and varies(node.start, middle.start)
            if seam.gap >= Gap.MEDIUM or follows_constraint or (both_vary and (is_factor or turns)):
                raise Refusal(_APART, seam)


def _seams(node: Phrase) -> Iterator[Phrase]:
    """The parts of a term at which a second formula could start."""
    if node.kind == "terms":
        yield from node.parts[1:]
    if node.kind in ("terms", "signed"):
        for part in node.parts:
            yield from _seams(part)
    elif node.kind == "product":
        for before, after in pairwise(node.parts):
            is_joined = "TIMES" in (before.kind, after.kind) or before.base.kind in ("OPERATOR", "FUNCTION")
            if not is_joined and not before.is_transposed:
                yield after


def refuse_lost_bars(formula: Phrase, is_maximised: bool) -> None:
    """Text from a PDF has 12 for ½, Cn for C/n and 2‖w‖ for 2/‖w‖."""
    for product in (node.parts for node in formula.walk() if node.kind == "product"):
        for position, (left, right) in enumerate(pairwise(product)):
            is_number = left.kind == "NUMBER" and not left.bold and re.fullmatch("1|[1-9]0*[1-9][0-9]*", left.text)
            is_indicator = any(part.kind == "comparison" for part in right.parts)
            if is_number and not is_indicator and "/" not in (right.text, product[position - 1].text):
                raise Refusal(_LOST_BAR.format(f"{left.text}.0"), left)
            leads_sum = any(part.base.matches("OPERATOR", "sum") for part in product[position + 2 :])
            is_mean = right.matches("NAME", *ROW_COUNTS) and (left.text == "C" or leads_sum)
            is_distance = right.matches("bracket", "‖‖") and (is_maximised or left.matches("bracket", "()", "||"))
            if left.kind != "TIMES" and (is_mean or (is_distance and right is product[-1])):
                raise Refusal(_LOST_BAR.format("· before it"), right)


def require_all_cases(conditions: Sequence[Meaning], place: Phrase, are_labels: bool) -> None:
    """Cases with no "otherwise" must compare one thing with bounds, leave no value out, and meet only at the bounds."""
    if not all(condition.kind == "compare" for condition in conditions) or not _are_all(conditions, are_labels):
        raise Refusal(r"it is not plain that just one case always applies; make the last \text{otherwise}", place)


def _are_all(conditions: Sequence[Meaning], are_labels: bool) -> bool:
    operands = {outline(part): part for condition in conditions for part in condition.parts}
    values = {key: value for key, part in operands.items() if (value := _constant(part)) is not None}
    unknown = [key for key in operands if key not in values]
    if len(unknown) == 2 and not values:
        values[unknown.pop()] = Fraction(0)
    if len(unknown) != 1 or not values:
        return False

    def holding(value: Fraction) -> int:
        at = {**values, unknown[0]: value}
        return sum(_holds(each.joints, [at[outline(part)] for part in each.parts]) for each in conditions)

    if are_labels and unknown[0][:2] == ("name", "y"):
        return holding(Fraction(-1)) == holding(Fraction(1)) == 1
    bounds = sorted(set(values.values()))
    between = [bounds[0] - 1, *((low + high) / 2 for low, high in pairwise(bounds)), bounds[-1] + 1]
    return all(map(holding, bounds)) and {*map(holding, between)} == {1}


def _holds(signs: Sequence[str], values: Sequence[Fraction]) -> bool:
    return all((a > b) - (a < b) in _HOLDS[sign] for sign, (a, b) in zip(signs, pairwise(values), strict=True))


def _constant(term: Meaning) -> Fraction | None:
    if term.kind == "minus" and (value := _constant(term.parts[0])) is not None:
        return -value
    return Fraction(term.text) if term.kind == "number" else None
