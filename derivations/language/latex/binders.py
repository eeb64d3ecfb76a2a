"""Sums, min and max over an index, and quantifiers: which indices they bind, and how far they reach."""

from __future__ import annotations

from dataclasses import replace

from derivations.language.latex.bindings import Bindings, Resolving, sole
from derivations.language.latex.meaning import IndexUse, Meaning
from derivations.language.latex.names import letter_of
from derivations.language.latex.ranges import Ranges, count_of, is_range, read_ranges, sides
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import Refusal

_SAY_INDEX = r"say which index this runs over, as in \sum_{i=1}^n"


def bind(reader: Resolving, node: Phrase, scope: Bindings) -> tuple[tuple[IndexUse, ...], Bindings, list[Meaning]]:
    """The indices that the scripts of `node` bind, the scope in which they hold, and the guards."""
    scripts = {script.kind: script for script in node.scripts}
    if len(scripts) < len(node.scripts) or "MARK" in scripts:
        raise Refusal(r"write the limits as in \sum_{i=1}^n", node)
    upper = sole(scripts["SUP"]) if "SUP" in scripts else None
    below = scripts["SUB"].parts
    below = below[0].parts if len(below) == 1 and below[0].matches("bracket", "{}") else below
    limits = [part for part in below if part.kind not in ("COMMA", "SEMICOLON", "COLON", "ST", "WHERE", "FORALL")]
    if upper is None and node.base.kind == "OPERATOR":  # a sum that only says where it starts
        limits = [part.parts[0] if _is_start(part, reader) else part for part in limits]
    ranges = read_ranges(limits, reader.names, upper, {*scope.indices, *(scope.free or ())})
    if len(ranges.letters) > 1 and ranges.letters.keys() <= scope.indices.keys():
        raise Refusal("these indices run already; take others for a sum, or another letter for a matrix", node)
    return _bound(reader, ranges, scope, node)


def _is_start(limit: Phrase, reader: Resolving) -> bool:
    operands, signs = sides(limit)
    return signs == ["=="] and operands[1].matches("NUMBER", "1") and is_range(operands[0], reader.names)


def _bound(
    reader: Resolving, ranges: Ranges, scope: Bindings, place: Phrase
) -> tuple[tuple[IndexUse, ...], Bindings, list[Meaning]]:
    letters = list(ranges.letters)
    if not letters and ranges.guards:
        guard = ranges.guards[0]
        found = [letter_of(each) for each in sides(guard)[0] if reader.names.is_index(each)]
        if not reader.names.is_index(sides(guard)[0][0]):
            found = reader.names.letters_in(sides(guard)[0][0] if is_range(guard, reader.names) else guard)
        letters = [letter for letter in dict.fromkeys(found) if not scope.knows(letter)] or found[:1]
        if len(letters) > 1 and scope.free is not None:
            raise Refusal(f"say which indices this runs over, as in {', '.join(letters)}: ...", ranges.guards[0])
    if not letters or any(letter not in letters for letter, _ in ranges.counts):
        raise Refusal(_SAY_INDEX, place)
    binds = tuple(IndexUse(each, place, [end for of, end in ranges.counts if of == each]) for each in letters)
    bound = {index.letter: Meaning("index", place, index=index) for index in binds}
    inner = replace(scope, indices={**scope.indices, **bound})
    return binds, inner, [reader.condition(guard, inner) for guard in ranges.guards]


def binder(reader: Resolving, node: Phrase, items: list[Phrase], scope: Bindings) -> Meaning:
    signs = 1
    while not node.scripts and items and items[0].matches("OPERATOR", "sum"):
        signs += 1
        items.pop(0)
    if not items or items[0].kind == "TIMES":
        raise Refusal("nothing follows this; put a term that starts with a sign in brackets", node)
    rest, items[:] = list(items), []
    if any(script.kind == "SUB" for script in node.scripts):
        binds, inner, guards = bind(reader, node, scope)
        body = _nested(reader, rest, inner, node)
    else:
        (binds, body), guards = _unsaid(reader, node, rest, scope, signs), []
    if guards and len(binds) > 1 and node.base.text != "sum":
        raise Refusal(f"write one \\{node.base.text} for each index", node)
    if taken := [index.letter for index in binds if index.letter in reader.variables and index not in body.free]:
        raise Refusal(f"{taken[0]} is a variable; inside a formula, min and max run over indices only", node)
    return Meaning("binder", node, node.base.text, (body, *guards), ("Σ",) * node.base.is_sigma, binds)


def _unsaid(
    reader: Resolving, node: Phrase, items: list[Phrase], scope: Bindings, signs: int
) -> tuple[tuple[IndexUse, ...], Meaning]:
    """The indices and the body of bare signs, which bind what is free after them."""
    found: dict[str, Meaning] = {}
    body = _nested(reader, items, replace(scope, free=found), node)
    binds = tuple(term.index for term in found.values() if term.index)
    # Outside any constraint or other sum, one sign can only mean all indices, unless some are picked elsewhere.
    is_alone = node.matches("OPERATOR", "sum") and not (scope.indices or reader.has_guards)
    fits = len(binds) == signs or (is_alone and scope.free is None and len(binds) > signs)
    if not fits or [script.kind for script in node.scripts] not in ([], ["SUP"]):
        raise Refusal(_SAY_INDEX, node)
    for script in node.scripts:
        binds[0].counts.append(count_of(replace(script, kind="NUMBER", text="1"), sole(script)))
    return binds, body


def _nested(reader: Resolving, items: list[Phrase], scope: Bindings, place: Phrase) -> Meaning:
    return reader.value(replace(place, kind="product", parts=tuple(items), end=items[-1].end), scope)


def quantified(reader: Resolving, bracket: Phrase, scope: Bindings) -> Meaning:
    sign, *limits, body = bracket.parts
    if not limits or limits[-1].kind not in ("COLON", "ST"):
        raise Refusal(r"write the range, a colon and the condition, as in (\exists i: y_i = 1)", bracket)
    ranges = read_ranges([part for part in limits if part.kind not in ("COMMA", "COLON", "ST")], reader.names)
    binds, inner, guards = _bound(reader, ranges, scope, bracket)
    quantifier = "all" if sign.kind == "FORALL" else "any"
    return Meaning("binder", bracket, quantifier, (reader.condition(body, inner), *guards), binds=binds)


def open_binders(term: Meaning) -> list[IndexUse]:
    """The indices of the sums in which a term ends."""
    if term.kind == "binder":
        return [*term.binds, *open_binders(term.parts[0])]
    return open_binders(term.parts[-1]) if term.kind in ("minus", "product") else []
