"""Writes out a name or a function that the text defines."""

from __future__ import annotations

from collections.abc import Sequence

from derivations.language.latex.bindings import Bindings, Resolving, entry_of, index_term
from derivations.language.latex.lexicon import Definition
from derivations.language.latex.meaning import Meaning, outline
from derivations.language.latex.names import letter_of
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import Refusal

_Phrases = list[Phrase]
_Parameters = dict[str, Meaning | str]


def written_out(
    reader: Resolving, name: str, node: Phrase, indices: list[Meaning], rest: _Phrases, items: _Phrases, scope: Bindings
) -> Meaning:
    definition = reader.definitions[name]
    if name in scope.inside:
        raise Refusal(f"{name} is defined by itself", node)
    reader.used.add(name)
    if definition.is_of_unknowns and not indices and _drops_unknowns(reader, definition, items):
        inner = Bindings(inside=(*scope.inside, name))
        term = reader.value(definition.body, inner) if definition.tree is None else Meaning("known", node, name)
        return reader.scripted(term, rest, scope)
    letters = [letter_of(index) for index in definition.indices]
    if not all(letters) or len(set(letters)) < len(letters):
        raise Refusal("a definition's indices are letters, each used once", definition.indices[0])
    open_ = [index_term(letter, node) for letter in letters[len(indices) :]]
    bound = dict(zip(letters, (*indices, *open_), strict=False))
    parameters: _Parameters = {}
    scripts: Sequence[Phrase] = rest
    if definition.parameters is not None:
        arguments = items[0].base.entries if items and items[0].base.matches("bracket", "()", "[]") else []
        if len(arguments) != len(definition.parameters) or scripts or definition.tree is not None:
            raise Refusal(f"{name} is defined with {len(definition.parameters)} argument(s), in brackets", node)
        parameters, scripts = _passed(reader, definition, arguments, scope, bound), items.pop(0).scripts
    term = reader.value(definition.body, Bindings(bound, parameters, None, (*scope.inside, name)))
    if open_:
        term = Meaning("array", node, parts=(term,), binds=tuple(each.index for each in open_ if each.index))
    return reader.scripted(entry_of(term, indices[len(letters) :], node), scripts, scope)


def _passed(
    reader: Resolving, definition: Definition, arguments: _Phrases, scope: Bindings, indices: dict[str, Meaning]
) -> _Parameters:
    """What each parameter stands for. One that takes an index is put among the `indices`."""
    parameters: _Parameters = {"rows": ""} if _uses_whole(definition) else {}
    for pattern, argument in zip(definition.parameters or (), arguments, strict=True):
        if not _match(reader, pattern, argument, scope, indices, parameters):
            raise Refusal("this does not fit the definition; give each parameter a letter of its own", argument)
    return parameters


def _drops_unknowns(reader: Resolving, definition: Definition, items: _Phrases) -> bool:
    """Whether L stands alone, or before a mere list of unknowns, which is then taken away."""
    if not items or not items[0].matches("bracket", "()", "[]"):
        return True
    entries = [part for part in items[0].parts if part.kind not in ("COMMA", "SEMICOLON", "COLON")]
    entries = [each.base.parts[0] if each.base.matches("bracket", "{}") else each for each in entries]
    names = {reader.names.reference(each).name if each.base.kind == "NAME" else "" for each in entries}
    formals = (reader.names.reference(each).name for each in definition.parameters or ())
    if is_listing := set(map(reader.lexicon.meant, names)) <= {*reader.lexicon.unknowns, *reader.variables, *formals}:
        items.pop(0)
    return is_listing or (definition.parameters is None and len(entries) == 1)


def _match(
    reader: Resolving,
    pattern: Phrase,
    argument: Phrase,
    scope: Bindings,
    indices: dict[str, Meaning],
    parameters: _Parameters,
) -> bool:
    """A parameter is a name, which takes anything, or a form such as xᵢ or f(x), which the argument must have."""
    formal = reader.names.reference(pattern) if pattern.base.kind == "NAME" else None
    if not formal or formal.rest:
        forms = {(each.kind, each.text, len(each.parts)) for each in (pattern, argument)}
        pairs = (pair for pair in zip(pattern.parts, argument.parts, strict=False) if pair[0].kind != "COMMA")
        is_alike = pattern.kind in ("product", "bracket") and len(forms) == 1
        return is_alike and all(_match(reader, *pair, scope, indices, parameters) for pair in pairs)
    if formal.indices:
        given = reader.value(argument, scope)
        own = zip(map(letter_of, formal.indices), given.parts, strict=False)
        is_alike = (given.kind, given.text, len(given.parts)) == ("name", formal.name, len(formal.indices))
        return is_alike and all(outline(indices.setdefault(letter, index)) == outline(index) for letter, index in own)
    if reader.names.is_index(argument) and scope.knows(letter_of(argument)):
        indices[formal.name] = reader.index(argument, scope)
    elif (earlier := parameters.get(formal.name)) is None:
        parameters[formal.name] = _function_named(reader, argument, scope) or reader.value(argument, scope)
    else:
        return isinstance(earlier, str) or outline(earlier) == outline(reader.value(argument, scope))
    return True


def _function_named(reader: Resolving, argument: Phrase, scope: Bindings) -> str:
    """The defined function that an argument is, as f is in d(f, xᵢ)."""
    if argument.base.kind != "NAME" or (actual := reader.names.reference(argument)).indices:
        return ""
    name = scope.parameters.get(actual.name, actual.name)
    return name if isinstance(name, str) and name in reader.definitions and reader.definitions[name].parameters else ""


def _uses_whole(definition: Definition) -> bool:
    """Whether x or y also stands alone in the body. Then xᵢ there is a row of the data, and no coordinate of x."""
    indexed = {
        id(node.base)
        for node in definition.body.walk()
        if any(script.kind == "SUB" or (script.parts and script.parts[0].kind == "bracket") for script in node.scripts)
    }
    return any(node.matches("NAME", "x", "y") and id(node) not in indexed for node in definition.body.walk())
