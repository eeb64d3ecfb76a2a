"""What many texts leave unsaid: which names are variables, and what y holds. Both are asked about, never guessed."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from derivations.language.latex.meaning import Meaning
from derivations.language.latex.names import stem
from derivations.language.latex.tokens import Refusal

PARAMETERS = ("C", "lambda", "nu")
USUAL_VARIABLES = ("w", "b", "theta", "beta", "xi", "zeta", "rho", "omega")


def _summands(term: Meaning) -> Iterator[str]:
    """The names that a condition has as terms of their own, with no factor but a label."""
    if term.kind == "name":
        yield term.text
    elif term.kind in ("compare", "logic", "add", "minus") or (term.kind == "power" and term.parts[0].kind == "name"):
        for part in term.parts:
            yield from _summands(part)
    elif term.kind == "product":
        for part in term.parts:
            yield from _summands(part) if part.kind == "add" else ()


def _intercepts(formula: Meaning, variables: Sequence[str]) -> list[Meaning]:
    """The numbers that are added to a score within a margin yᵢ(...)."""
    margins = [
        term for term in formula.walk() if term.kind == "product" and any(part.text == "y" for part in term.parts)
    ]
    scores = [part for margin in margins for part in margin.parts if part.kind == "add"]
    scores = [score for score in scores if any(name.text in variables for name in score.names())]
    summands = (part.parts[0] if part.kind == "minus" else part for score in scores for part in score.parts)
    return [part for part in summands if part.kind == "name" and not part.parts]


def refuse_unlisted(
    objective: Meaning, constraints: Sequence[Meaning], variables: Sequence[str], data: Collection[str]
) -> None:
    """`data` are the names that are known to be no variables."""

    def open_names(term: Meaning) -> list[Meaning]:
        known = (*variables, *data, "x", "y", "n")
        return [name for name in term.names() if name.text not in known and stem(name.text) not in PARAMETERS]

    stems = {*USUAL_VARIABLES, *map(stem, variables)}
    summands = {name for constraint in constraints for name in _summands(constraint)}
    suspects = [name for name in open_names(objective) if name.text in summands]
    for formula in (objective, *constraints):
        intercepts = _intercepts(formula, variables)
        suspects += [name for name in open_names(formula) if name in intercepts]
        has_variable = any(name.text in variables for name in formula.names())
        suspects += [name for name in open_names(formula) if not has_variable or stem(name.text) in stems]
    if suspects:
        names = list(dict.fromkeys(name.text for name in suspects))
        listed, them = ", ".join(variables), " or ".join(names)
        raise Refusal(
            f'{them} may be meant as a variable, but is not listed; pass over="{listed}, {", ".join(names)}" if so, '
            f'and over="{listed}" if not',
            suspects[0].place,
        )


def _ys(*terms: Meaning) -> set[Meaning]:
    return {name for term in terms for name in term.names() if name.text == "y"}


def _linear(term: Meaning) -> set[Meaning]:
    """The uses of y in which a term is linear, as a regression's dual is."""
    if term.kind in ("product", "dot") and len(_ys(term)) > 1:
        return set()
    if term.kind in ("add", "minus", "product", "dot", "transpose", "quotient", "binder"):
        return {name for part in term.parts for name in _linear(part)}
    return {term} if (term.kind, term.text) == ("name", "y") else set()


def stands_as_targets(terms: Sequence[Meaning]) -> bool:
    """Whether y is only used as targets or ranks are. The objective comes first in `terms`."""
    nodes = [node for term in terms for node in term.walk()]
    as_targets = _linear(terms[0])
    for node in nodes:
        ys = {part for part in node.parts if (part.kind, part.text) == ("name", "y")}
        numbers = {float(part.text) for part in node.parts if part.kind == "number"}
        if ys and node.joints in (("==",), ("!=",)) and numbers - {1}:
            raise Refusal(r"y is a label -1 or +1 unless the text says more, as in: where y_i \in \{0, 1\}", node.place)
        if node.kind in ("add", "minus") or (len(ys) > 1 and node.joints in (("<",), (">",))):
            as_targets |= ys
    return bool(as_targets) and as_targets == _ys(*terms)
