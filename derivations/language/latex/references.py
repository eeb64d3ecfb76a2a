"""What a name refers to: a parameter, a definition, a row, a kernel or a value. A bracket after it may be a call."""

from __future__ import annotations

from dataclasses import replace

from derivations.language.latex.bindings import Bindings, Resolving, bracket_in, entry_of, sole, undefined
from derivations.language.latex.definitions import written_out
from derivations.language.latex.lexicon import ANY_POINT
from derivations.language.latex.meaning import Meaning, call, indicator, number
from derivations.language.latex.names import Reference, factors
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import Gap, Refusal
from derivations.language.latex.vocabulary import ROW_COUNTS

CONSTANTS = ("C", "lambda", "nu", "mu", "epsilon", "gamma", "tau", "alpha", "beta")
KERNELS = ("K", "k", "kappa", "K_cal")
FUNCTION_LETTERS = (*"fghFGHJLlRV", "ell", "phi", "Phi", "psi", "Psi", "Omega", "sigma")


def named(reader: Resolving, node: Phrase, items: list[Phrase], scope: Bindings) -> Meaning:
    reference = _reference(reader, node, scope)
    name, indices = reference.name, [reader.index(index, scope) for index in reference.indices]
    parameter = scope.parameters.get(name)
    if isinstance(parameter, Meaning) and not (indices and name in ("x", "y") and "rows" in scope.parameters):
        return reader.scripted(entry_of(parameter, indices, node), reference.rest, scope)
    name = parameter if isinstance(parameter, str) else name
    if _is_defined(reader, name, indices):
        return written_out(reader, name, node, indices, list(reference.rest), items, scope)
    if node.base.kind == "WORD" and name not in reader.values:
        raise Refusal(rf"this word is not understood; use symbols, or \mathit{{{name}}} for a name", node.base)
    reference = replace(reference, name=name)
    if argument := bracket_in(items):
        if _lists_unknowns(reader, name, argument):
            items.pop(0)
            return _value(reader, reference, indices, node, scope)
        if not node.is_transposed and not any(each.matches("MARK", "_+") for each in argument.scripts):
            return _before_bracket(reader, reference, indices, node, items, scope)
    if not indices and reader.names.is_index(node) and (scope.knows(name) or name not in reader.values):
        raise Refusal(f"{name} is an index, and no number; for an entry write x_{name}", node)
    reader.values.add(name)
    return _value(reader, reference, indices, node, scope)


def _is_defined(reader: Resolving, name: str, indices: list[Meaning]) -> bool:
    """yᵢ is a label also beside a model y(x)."""
    return name in reader.definitions and not (name == "y" and indices and not reader.definitions[name].indices)


def _before_bracket(
    reader: Resolving, reference: Reference, indices: list[Meaning], node: Phrase, items: list[Phrase], scope: Bindings
) -> Meaning:
    """A map or a kernel of rows, or else a factor."""
    if not indices and not reference.rest and (term := _of_rows(reader, reference.name, node, items[0], scope)):
        return reader.scripted(term, items.pop(0).scripts, scope)
    _refuse_call(reader, reference.name, node, items[0], bool(indices))
    return _value(reader, reference, indices, node, scope)


def _lists_unknowns(reader: Resolving, name: str, argument: Phrase) -> bool:
    """Whether this is the w(α) that shows what an unknown depends on."""
    shapes, unknowns = reader.lexicon.shapes, reader.lexicon.unknowns
    listed = [part.text if part.kind == "NAME" else "" for part in argument.base.parts if part.kind != "COMMA"]
    return (
        {name, *listed} <= unknowns & shapes.keys()
        and name not in listed
        and shapes[listed[0]].sizes != ()
        and not argument.scripts
    )


def _reference(reader: Resolving, node: Phrase, scope: Bindings) -> Reference:
    """The + on a parameter or on what is defined is a positive part."""
    reference = reader.names.reference(node)
    stem, _, sign = reference.name.rpartition("_")
    defined = reader.definitions.get(stem)
    takes_it = stem in scope.parameters or (defined and len(defined.indices) <= len(reference.indices))
    if sign == "plus" and takes_it and reference.name not in reader.definitions:
        return Reference(stem, reference.indices, (replace(node, kind="MARK", text="_+", parts=()), *reference.rest))
    is_own = reference.name in (*reader.variables, *scope.parameters)
    return reference if is_own else replace(reference, name=reader.lexicon.meant(reference.name))


def _value(reader: Resolving, reference: Reference, indices: list[Meaning], node: Phrase, scope: Bindings) -> Meaning:
    """A name that is no function. Some letters have a usual meaning, unless the text gives them another."""
    name, rest = reference.name, reference.rest
    is_own = name in (*reader.declared, *reader.variables)
    is_power = [script.kind for script in rest] == ["SUP"] and not indices and not node.is_transposed
    if name == "e" and not is_own and is_power and sole(rest[0]).kind != "NUMBER":
        return call("exp", node, reader.value(sole(rest[0]), scope))
    if any(_may_be_tag(reader, name, script.parts[0]) for script in rest if script.kind == "SUP"):
        raise Refusal("is this a power, or a part of the name? Write (a)^p for a power, and a_p for a name", node)
    term = Meaning("name", node, name, tuple(indices), bold=node.base.bold)
    if name == "x" and not indices and reader.lexicon.is_document:
        term = replace(term, text=ANY_POINT)
    elif not is_own and (usual := _usual(term)):
        term = usual
    elif reader.has_labels and [(index.kind, index.text) for index in indices] == [("name", "y")]:
        term = _by_class(term)
    return reader.scripted(term, rest, scope)


def _usual(name: Meaning) -> Meaning | None:
    """δᵢⱼ, the matrix X of the data, and the ones eₙ."""
    if name.text == "delta" and len(name.parts) == 2:
        return indicator(Meaning("compare", name.place, "indices", name.parts, ("==",)), name.place)
    if name.text == "X":
        return replace(name, text="x", joints=("X",))
    is_ones = name.text.startswith("e_") and name.text[2:] in ROW_COUNTS and not name.parts
    return Meaning("ones", name.place, name.text[2:]) if is_ones else None


def _by_class(name: Meaning) -> Meaning:
    """C with a label for its index is C₊ or C₋."""
    is_positive = Meaning("compare", name.place, parts=(name.parts[0], number("1", name.place)), joints=("==",))
    costs = (replace(name, text=f"{name.text}_{sign}", parts=()) for sign in ("plus", "minus"))
    return Meaning("cases", name.place, parts=(is_positive, *costs))


def _may_be_tag(reader: Resolving, name: str, above: Phrase) -> bool:
    """Whether a script may tell two names apart, as in C^{+1}, w^0, C^{pos}, C^p, or ξ^u beside ξ^l."""
    if name in reader.listed or above.matches("NAME", "T", "t"):
        return False
    if above.kind == "NAME" and name in reader.variables:
        return reader.exponents.setdefault(name, above.text) != above.text
    is_word = all(part.kind == "NAME" for part in factors(above))
    is_enclosed = above.matches("bracket", "()") and above.parts[0].kind == "signed"
    return is_word or is_enclosed or above.matches("signed", "+") or above.matches("NUMBER", "0", "1")


def _of_rows(reader: Resolving, name: str, node: Phrase, argument: Phrase, scope: Bindings) -> Meaning | None:
    """φ(xᵢ) is the row itself, and K(xᵢ, xⱼ) an entry of K. In a document, that is the inner product of mapped rows."""
    entries = argument.base.entries
    is_map = len(entries) == 1 and name in ("phi", "Phi", "psi", "Psi", "h") and name not in reader.variables
    if not is_map and len(entries) != 2:
        return None
    rows = [reader.value(entry, scope) for entry in entries]
    if not all(row.kind == "name" and (row.text, len(row.parts)) in (("x", 1), (ANY_POINT, 0)) for row in rows):
        return None
    if is_map:
        return Meaning("name", node, rows[0].text, rows[0].parts, joints=(name,))
    if reader.lexicon.is_document and name in KERNELS:
        return Meaning("dot", node, parts=tuple(replace(row, joints=("kernel",)) for row in rows))
    kernel = Meaning("name", node, name, (*rows[0].parts, *rows[1].parts), joints=("x",))
    return None if name in (*reader.variables, "y", *CONSTANTS) or len(kernel.parts) < 2 else kernel


def _refuse_call(reader: Resolving, name: str, node: Phrase, argument: Phrase, is_indexed: bool) -> None:
    """A name before a bracket is a factor where no reader would take it for a function, or where it is a value."""
    first, *others = argument.base.parts
    stem, is_spaced = node.base.text, argument.gap >= Gap.THIN
    holds_arguments = bool(others) or (not is_spaced and (first.kind == "NAME" or first.base.matches("NAME", "x")))
    is_weight = is_indexed or stem in CONSTANTS[:2] or (stem in CONSTANTS and first.kind in ("terms", "signed"))
    is_known = is_indexed and (stem == "y" or name in reader.lexicon.shapes)
    if is_known or (stem not in FUNCTION_LETTERS and (is_spaced or (is_weight and not holds_arguments))):
        return
    if holds_arguments:
        raise undefined(name, node)
    reader.doubtful.append((name, node))
