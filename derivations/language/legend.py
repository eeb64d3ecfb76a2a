"""What each name of a statement is. It is printed with the statement, since it is part of what is assumed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.naming import company
from derivations.language.notation.grammar import is_lookup
from derivations.language.printing import Latex, Pretty
from derivations.language.slips import CONSTANTS
from derivations.language.sugar import as_norm
from derivations.language.terms import Tree
from derivations.language.trees import Shape, index_places, references, shapes, subtrees

_WIDTH = 96


def shown_indices(*trees: Tree) -> list[Symbol]:
    """The indices that a reader sees: all but those that only a 1-norm or a max-norm has."""

    def within(tree: Tree) -> Iterator[Symbol]:
        if norm := as_norm(tree):
            yield from within(norm[0])
            return
        for place, part in enumerate(tree.args):
            yield from [part] if place in index_places(tree) and not is_lookup(part) else within(part)

    return list(dict.fromkeys(index for tree in trees for index in within(tree)))


def _domain(shape: Shape, printer: Pretty) -> tuple[int, str]:
    """The set that a name's values are in, after its rank in the legend."""
    symbol = shape.symbol
    if symbol == t.LABELS:
        return 0, printer.set_of.format("-1, +1")
    if isinstance(symbol, t.Lookup):
        return 3, printer.range_of(symbol.size)
    if shape.length:
        return 1, printer.space_of(shape.length)
    if symbol.name in CONSTANTS and not shape.sizes:
        return 2, printer.reals + printer.word(" (not the constant)")
    return 2, printer.reals


def _entries(trees: Sequence[Tree], known: Sequence[Tree], printer: Pretty) -> list[str]:
    def domains(formulas: Sequence[Tree]) -> dict[Tree, tuple[int, str]]:
        terms = references(*formulas)
        found = {terms[name]: _domain(shape, printer) for name, shape in shapes(*formulas).items()}
        for word in (tree for tree in formulas if isinstance(tree, t.Word)):
            for name in shapes(word).keys() - {"x", "y"}:  # the word says that these exist
                rank, domain = found[terms[name]]
                found[terms[name]] = rank, domain + printer.word(" (of a separator)")
        for index in sorted(shown_indices(*formulas, *terms.values()), key=str):
            found[index] = 3, printer.range_of(t.size_of(index))
        counts = (node for tree in formulas for node in subtrees(tree) if node == t.COUNT or isinstance(node, t.Size))
        return found | dict.fromkeys(counts, (4, printer.set_of.format(f"1, 2, {printer.dots}")))

    groups: dict[tuple[int, str], list[str]] = {}
    said = domains(known).items()
    for term, domain in sorted(domains(trees).items(), key=lambda entry: entry[1][0]):
        if (term, domain) not in said:
            groups.setdefault(domain, []).append(printer.at(term))
    return [f"{', '.join(names)} {printer.member} {domain}" for (_, domain), names in groups.items()]


def legend(*trees: Tree, known: Sequence[Tree] = ()) -> list[str]:
    """Lines like "y⁽ⁱ⁾ ∈ {-1, +1};  w, x⁽ⁱ⁾ ∈ ℝᵖ", for every name that `known` does not have with the same meaning."""
    lines: list[str] = []
    for entry in _entries(trees, known, Pretty(company(*trees))):
        if lines and len(lines[-1]) + len(entry) < _WIDTH:
            lines[-1] += f";  {entry}"
        else:
            lines.append(entry)
    return lines


def latex_legend(*trees: Tree, known: Sequence[Tree] = (), subscripts: bool = False) -> list[str]:
    entries = _entries(trees, known, Latex(company(*trees), subscripts))
    return [r", \quad ".join(entries[start : start + 2]) for start in range(0, len(entries), 2)]
