"""Conditions: comparisons, logic, membership, and the cases that they pick."""

from __future__ import annotations

from dataclasses import replace

from derivations.language.latex.bindings import Bindings, Resolving
from derivations.language.latex.conditions import require_all_cases
from derivations.language.latex.meaning import Meaning, logic
from derivations.language.latex.names import letter_of
from derivations.language.latex.ranges import sides
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import Refusal

_LOGIC = {"conjunction": "and", "disjunction": "or", "denial": "not", "implies": "=>"}
CONDITIONS = ("comparison", "iff", *_LOGIC)
_SIGNS = {"⪰": ">=", "⪯": "<="}


def comparison_or_logic(reader: Resolving, node: Phrase, scope: Bindings) -> Meaning:
    if node.kind != "comparison":
        parts = [reader.condition(part, scope) for part in node.parts if part.kind not in ("NOT", "IMPLIES", "IFF")]
        if node.kind == "iff":
            return logic("and", [logic("=>", parts, node), logic("=>", parts[::-1], node)], node)
        return logic(_LOGIC[node.kind], parts, node)
    operands, signs = sides(node)
    if signs == ["in"] and (bounds := _membership(reader, reader.value(operands[0], scope), operands[1], scope)):
        return bounds
    if "in" in signs:
        raise Refusal(r"this set is not understood; write bounds, \mathbb{R}^p, [0, C] or \{-1, 1\}", operands[-1])
    is_capital = operands[0].kind == "NAME" and operands[0].text[0].isupper()
    if signs == ["⪰"] and is_capital and operands[1].matches("NUMBER", "0"):
        return Meaning("semidefinite", node, parts=(reader.value(operands[0], scope),))
    on_indices = any(reader.names.is_index(each) and letter_of(each) not in scope.parameters for each in operands)
    parts = [(reader.index if on_indices else reader.value)(operand, scope) for operand in operands]
    joints = tuple(_SIGNS.get(sign, sign) for sign in signs)
    return Meaning("compare", node, "indices" * on_indices, tuple(parts), joints)


def _membership(reader: Resolving, member: Meaning, where: Phrase, scope: Bindings) -> Meaning | None:
    """What it means to lie in an interval or in a list of values."""
    if where.matches("bracket", "[]", "()", "[)", "(]") and len(where.entries) == 2:
        parts, joints = [member], []
        low, high = where.entries
        if not any(part.matches("SET", "∞") for part in (low, *low.parts)) or low.text != "-":
            parts, joints = [reader.value(low, scope), member], ["<=" if where.text[0] == "[" else "<"]
        if not any(part.matches("SET", "∞") for part in (high, *high.parts)) or high.text == "-":
            parts, joints = [*parts, reader.value(high, scope)], [*joints, "<=" if where.text[1] == "]" else "<"]
        return Meaning("compare", where, parts=tuple(parts), joints=tuple(joints)) if joints else None
    if not where.matches("bracket", "{}"):
        return None
    values: list[Phrase] = []
    for each in where.entries:
        values += [replace(each, text=sign) for sign in "-+"] if each.matches("signed", "±") else [each]
    equations = (Meaning("compare", where, "", (member, reader.value(each, scope)), ("==",)) for each in values)
    return logic("or", list(equations), where)


def cases(reader: Resolving, bracket: Phrase, scope: Bindings) -> Meaning:
    rows: list[list[Phrase]] = [[]]
    for part in bracket.parts:
        if part.kind == "NEXT":
            rows.append([])
        elif part.kind not in ("COMMA", "SEMICOLON", "PERIOD", "IF", "COLON"):
            rows[-1].append(part)
    if any(len(row) != 2 or (row[1].kind == "ELSE" and row is not rows[-1]) for row in rows) or len(rows) < 2:
        raise Refusal(r"each case needs a value and one condition; only the last may be \text{otherwise}", bracket)
    conditions = [reader.condition(row[1], scope) for row in rows if row[1].kind != "ELSE"]
    if len(conditions) == len(rows):
        require_all_cases(conditions, bracket, reader.are_labels)
    term = reader.value(rows[-1][0], scope)
    for row, condition in reversed(list(zip(rows[:-1], conditions, strict=False))):
        term = Meaning("cases", bracket, parts=(condition, reader.value(row[0], scope), term))
    return term
