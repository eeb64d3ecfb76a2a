"""From a match to the steps that it suggests, with their reasons in words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from derivations.language import terms as t
from derivations.language.printing import pretty, pretty_statement
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, fresh_index, is_vector, spellings
from derivations.proof.algebra.summands import mentions
from derivations.proof.core.statements import Transform
from derivations.proof.maps.arithmetic import products, tidy
from derivations.proof.maps.links import Clause, Link, Map, T, assignment, mapped, name_of
from derivations.proof.maps.matching import Change, Match, as_map
from derivations.proof.maps.pinning import solved


def in_words(items: Iterable[str]) -> str:
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last


def _about_variables(changes: tuple[Change, ...]) -> Iterator[str]:
    named = [(pretty(change.old.symbol), pretty(change.new.symbol), change) for change in changes]
    if renamed := [f"{old} to {new}" for old, new, _ in named if old != new]:
        yield f"Rename {in_words(renamed)}."
    flipped = {old for old, _, change in named if products(change.scale)[0].coefficient < 0}
    scaled = {old for old, _, change in named if tidy(t.Mul(change.scale, change.scale)) != 1}
    labelled = {old for old, _, change in named if change.by_row and change.by_row[0] == t.LABELS}
    scaled |= {old for old, _, change in named if change.by_row} - labelled
    turned = {old for old, _, change in named if list(change.order) != sorted(change.order)}
    sentences = "Change the sign of {}.", "Rescale {}.", "Multiply {} by the label.", "Transpose {}."
    for group, sentence in zip((flipped, scaled, labelled, turned), sentences, strict=True):
        if group:
            yield sentence.format(in_words(old for old, _, _ in named if old in group))


def _about_the_objective(match: Match) -> Iterator[str]:
    size = match.factor
    if match.first.sense != match.second.sense:
        size = tidy(t.Neg(size))
        yield f"Negate the objective, and {match.second.sense[:-3]}ise it."
    if size != 1:
        yield f"The objective is multiplied by {pretty(size)}, which changes its value but not where it is best."
    if match.offset != 0:
        yield "A constant is added to the objective, which changes its value but not where it is best."
    if any(match.odd_terms) or match.reworded:
        yield "Write the objective in another way."


def _listed(odd: list[Clause]) -> str:
    return in_words(pretty_statement(clause.tree) for clause in odd)


def _repairs(problem: Problem, extra: list[Clause]) -> Iterator[tuple[Map, str]]:
    """Ways to meet the `extra` constraints of `problem` from a point that meets the others, and why each may do."""
    yield {}, "the other constraints imply it"
    clipped: dict[Tree, Tree] = {}
    for clause in extra:
        names = [name for name in problem.variables if mentions(clause.tree, [name])]
        bound = solved(clause, names[0], problem.variables) if len(names) == 1 and clause.op == ">=" else None
        if bound and bound.side and set(free_indices(bound.value)) <= set(free_indices(bound.cell)):
            clipped |= assignment(bound.cell, (t.Max if bound.side > 0 else t.Min)(bound.value, bound.cell))
    if clipped:
        yield clipped, "a point that breaks it can be moved to the bound at no cost"
    if clipped and len(extra) == 1 and not free_indices(condition := extra[0].tree):
        references = map(problem.reference, problem.variables)
        origin = {reference: t.Cases(condition, reference, t.ZERO) for reference in references}
        yield origin, "a point that breaks it is no better than zero"


def _meeting(problem: Problem, extra: list[Clause]) -> tuple[Map, str]:
    """A map that meets equations which only `problem` has, and why it may do."""
    values: dict[Tree, Tree] = {}
    for guard, condition in extra:
        match condition:
            case t.Compare(t.Item(family) as entry, "==", value) if family.name in problem.variables:
                values |= _fixing(entry, value, guard)
            case t.Compare(left, "==", right) if len(extra) == 1 and guard is None and not free_indices(condition):
                level, amount = sorted((left, right), key=lambda side: mentions(side, problem.variables))
                if tidy(level) != 0 and not mentions(level, problem.variables) and not is_vector(amount):
                    scaled = {
                        each: t.Mul(t.Div(level, amount), each) for each in map(problem.reference, problem.variables)
                    }
                    return scaled, ": a point can be scaled until equality holds, at no cost"
    return values, ": the entries that are fixed play no part" if values else ""


def _fixing(entry: t.Item, value: Tree, guard: Tree | None) -> Map:
    """The map that sets some entries of a variable, such as `a[i, c[i]]`, and leaves the others."""
    guards, indices = [] if guard is None else [guard], list[Tree]()
    for index in entry.indices:
        indices.append(fresh_index(t.size_of(index), spellings(entry, value, *indices)) if index.args else index)
        guards += [t.CompareIndices(indices[-1], "==", index)] if index.args else []
    whole = t.Item(entry.family, *indices)
    return {whole: t.Cases(guards[0], value, whole)} if len(guards) == 1 else {}


def _then(values: Map, repair: Map) -> Map:
    """`values`, followed by `repair`."""
    kept = {key: value for key, value in values.items() if name_of(key) not in map(name_of, repair)}
    return kept | {key: mapped(value, values) for key, value in repair.items()}


def bridges(match: Match) -> Iterator[Link]:
    """The links from the match's first problem to its second. One has no reason if there is nothing to say."""
    forward, backward = as_map(match.changes), as_map(change.reversed() for change in match.changes)
    reasons = [*_about_variables(match.changes), *_about_the_objective(match)]
    transform = Transform(tidy(t.Add(t.Mul(match.factor, T), match.offset)), ())

    def link(forward: Map, backward: Map, *more: str) -> Link:
        return Link(match.first, match.second, " ".join([*reasons, *more]), "", forward, backward, transform)

    dropped, added = match.odd_clauses
    if dropped and added:
        rewriting = f"Write {_listed(dropped)} as {_listed(added)}"
        yield link(forward, backward, f"{rewriting}.")
        (there, why), (back, why_back) = _meeting(match.second, added), _meeting(match.first, dropped)
        if there or back:
            yield link(_then(forward, there), _then(backward, back), f"{rewriting}{why or why_back}.")
    elif dropped:
        for repair, why in _repairs(match.first, dropped):
            yield link(forward, _then(backward, repair), f"Drop {_listed(dropped)}: {why}.")
    elif added:
        for repair, why in _repairs(match.second, added):
            yield link(_then(forward, repair), backward, f"Add {_listed(added)}: {why}.")
    else:
        yield link(forward, backward)
