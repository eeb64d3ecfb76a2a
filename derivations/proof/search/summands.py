"""Terms whose sums may bear on a goal. None is believed until it is proved.

A summand is a polynomial whose indices that start with `$`, its slots, are to be summed over. The slots of a size are
numbered from the outermost sum, so that the terms of two sums line up.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import product as choices

from sympy import Symbol

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, is_vector, length_of, reindex
from derivations.proof.core.algebra import count_of, opened, rename, summed
from derivations.proof.core.context import is_fixed
from derivations.proof.core.normal import normal
from derivations.proof.core.polynomial import (
    Atom,
    IndexTerm,
    Keyed,
    Monomial,
    Poly,
    free_in,
    is_label,
    open_atoms,
    plain,
    product,
    single,
    size_of,
    sized,
    total,
)

CHOICE = t.Max | t.Min | t.Abs | t.Cases
_MARK = "$sum "


def sums_in(roots: Iterable[Keyed]) -> set[Atom]:
    return {atom for atom in open_atoms(roots) if atom.head == "sum" and not atom.is_vector}


def unique(polys: Iterable[Poly]) -> list[Poly]:
    """Without zero, repeats, and multiples of each other."""
    return list(dict.fromkeys(poly.scaled(1 / next(iter(poly.terms.values()))) for poly in polys if poly))


def slot(size: str, taken: Iterable[str] = ()) -> str:
    return sized(f"${sum(size_of(index) == size for index in taken)}{size}", size)


def slots(term: Keyed) -> list[str]:
    return sorted(index for index in term.free if index.startswith("$"))


def whole(term: Poly) -> Poly:
    return summed(term, *slots(term))


def in_slots(poly: Poly, indices: Iterable[str] | None = None) -> Poly:
    """With slots for `indices`, or else for all free ones."""
    renaming: dict[str, str] = {}
    for index in sorted(poly.free) if indices is None else indices:
        renaming[index] = slot(size_of(index), renaming.values())
    return rename(poly, renaming)


def body_of(atom: Atom) -> Poly:
    indices, body = opened(atom, ())
    return in_slots(body, indices)


def written_summands(term: Tree, deep: bool = False, lengths: Collection[str] = ()) -> dict[tuple[str, ...], Poly]:
    """What `term` sums, as it is written, by the slots that it is summed over.

    `deep` opens the sums inside sums too. An inner product of one of the `lengths` counts as a sum.
    """

    def marked(tree: Tree, taken: tuple[str, ...]) -> Tree:
        match tree:
            case t.Sum(body, index):
                own = slot(t.size_of(index), taken)
                body = reindex(body, {index.name: plain(own)})
                return t.Mul(Symbol(_MARK + own), marked(body, (*taken, own)) if deep else body)
            case t.Pow(t.Norm(vector), exponent) if exponent == 2 and length_of(vector) in lengths:
                return marked(t.Dot(vector, vector), taken)
            case t.Dot(left, right) if length_of(left) in lengths:
                index = t.index("$$", str(length_of(left)))
                return marked(t.Sum(t.Mul(t.Coordinate(left, index), t.Coordinate(right, index)), index), taken)
            case t.Div(numerator, denominator):
                return t.Div(marked(numerator, taken), denominator)
            case t.Add() | t.Neg() | t.Mul() | t.Dot():
                return tree.func(*(marked(part, taken) for part in tree.args))
        return tree

    groups: dict[tuple[str, ...], list[Poly]] = defaultdict(list)
    for monomial, coefficient in normal(marked(term, ())).terms.items():
        marks = [factor for factor in monomial if factor[0].name.startswith(_MARK)]
        if marks and all(power == 1 for _, power in marks):
            over = tuple(atom.name.removeprefix(_MARK) for atom, _ in marks)
            groups[over].append(single(set(monomial) - set(marks), coefficient))
    return {over: total(parts) for over, parts in groups.items()}


def bodies(term: Tree, lengths: Collection[str] = ()) -> list[Poly]:
    found = (body for deep in (False, True) for body in written_summands(term, deep, lengths).values())
    return list(dict.fromkeys(found))


def opened_sums(poly: Poly) -> list[Poly]:
    """Like `bodies`, from the normal form, where terms that cancel are gone."""
    groups: dict[tuple[str, ...], list[Poly]] = defaultdict(list)
    for monomial, coefficient in poly.terms.items():
        sums = [(atom, power) for atom, power in monomial if atom.head == "sum"]
        if len(sums) == 1 and sums[0][1] == 1 and not _pairs_rows(body := body_of(sums[0][0])):
            groups[tuple(slots(body))].append(single(set(monomial) - set(sums), coefficient) * body)
    return [total(parts) for parts in groups.values()]


def _pairs_rows(body: Poly) -> bool:
    """The inner product of two different rows has no sign."""
    return any(
        atom.head == "dot" and power % 2 and all(map(slots, atom.args)) and atom.args[0] != atom.args[1]
        for monomial in body.terms
        for atom, power in monomial
    )


def branches(term: Tree, lengths: Collection[str] = ()) -> list[Tree]:
    """`term` with each way of settling the first few choices that have a sum inside, as in abs(sum(a[i])).

    The length of a sum may become the sum of the lengths.
    """
    outer = [term]
    for node in outer:
        outer += [] if isinstance(node, t.Binder) else [part for part in node.args if isinstance(part, t.Term)]
    found = [term]
    summing = (t.Sum, t.Dot) if lengths else (t.Sum,)
    for choice in [node for node in outer if isinstance(node, CHOICE) and node.has(*summing)][:2]:
        options = choice.args[1:] if isinstance(choice, t.Cases) else choice.args[:3]
        options += (t.Neg(choice.operand),) if isinstance(choice, t.Abs) else ()
        found = [tree.xreplace({choice: option}) for tree in found for option in options]
    bounds = {node: _sum_of_lengths(node.operand) for node in outer if isinstance(node, t.Norm)}
    return list(dict.fromkeys([*found, *(tree.xreplace(bounds) for tree in found)]))


def _sum_of_lengths(vector: Tree) -> Tree:
    return t.Sum(_sum_of_lengths(vector.body), vector.index) if isinstance(vector, t.Sum) else t.Norm(vector)


def summands(term: Tree, lengths: Collection[str] = ()) -> list[Poly]:
    """What is summed in `term`, with and without its other parts spread over the terms."""
    found: list[Poly] = []
    for branch in [] if is_vector(term) else branches(term, lengths):
        if own := bodies(branch):
            found += [*opened_sums(normal(branch)), *own]
        found += bodies(branch, lengths) if lengths else []
        for over, inner in written_summands(branch).items():
            rest = normal(branch) - summed(inner, *over)
            if rest and not free_indices(branch):
                count = product(count_of(size_of(index)) for index in over)
                share = total(filter(None, (quotient(*term, next(iter(count.terms))) for term in rest.terms.items())))
                found += [inner + share, inner * count + rest] if share else [inner * count + rest]
    return unique(found)


def quotient(monomial: Monomial, coefficient: object, divisor: Monomial) -> Poly | None:
    """The monomial over `divisor`, if that divides it. A label divides anything."""
    powers = dict(monomial)
    for atom, power in divisor:
        powers[atom] = (powers.get(atom, 0) + power) % 2 if is_label(atom) else powers.get(atom, 0) - power
    if min(powers.values(), default=0) < 0:
        return None
    return single(((atom, power) for atom, power in powers.items() if power), coefficient)  # type: ignore[arg-type]


def weights(body: Poly, known: Poly) -> Iterator[tuple[dict[str, IndexTerm], Poly]]:
    """Indices at which to take `known`, and a weight for it, so that one of its terms becomes the monomial `body`."""
    varying = sorted(index for index in known.free if not is_fixed(index))
    inside = (term for atom in open_atoms([body]) if not atom.binds for term in atom.indices)
    terms = list(dict.fromkeys([*sorted(body.free), *inside]))
    useful = [
        m for m in known.terms if any(not is_label(atom) for atom, _ in m) and single(m).names - {"y"} <= body.names
    ]
    options = ([term for term in terms if size_of(term) == size_of(index)] for index in varying)
    for choice in choices(*options) if useful and len(body.terms) == 1 else ():
        at = dict(zip(varying, choice, strict=True))
        for part in (rename(single(monomial), at) for monomial in useful):
            if len(part.terms) == 1:
                yield from ((at, weight) for weight in _cofactors(*body.terms, *part.terms))


def equation_weights(body: Poly, zero: Poly) -> Iterator[tuple[dict[str, IndexTerm], Poly]]:
    """Like `weights`; the term may also be that of a sum in `zero`, if the weight is the same all along that sum."""
    yield from weights(body, zero)
    for atom in (atom for atom in zero.atoms if atom.head == "sum" and atom.free and not zero.is_vector):
        indices, inside = opened(atom, ())
        for at, weight in weights(body, inside):
            along = [at.pop(index) for index in indices]
            if all(isinstance(index, str) and index not in weight.free | free_in(*at.values()) for index in along):
                yield at, weight


def _cofactors(monomial: Monomial, part: Monomial) -> Iterator[Poly]:
    """What `part` is multiplied by to give the monomial; for a vector, what its inner product is taken with."""
    base = next((atom for atom, _ in part if atom.is_vector), None)
    if base is None:
        yield from filter(None, [quotient(monomial, 1, part)] if single(part).free else [])
        return
    scale = tuple(factor for factor in part if factor[0] != base)
    for atom in (atom for atom, _ in monomial if atom.head == "dot" and base in atom.args):
        if weight := quotient(monomial, 1, (*scale, (atom, 1))):
            yield weight * Poly.of(atom.args[1 - atom.args.index(base)])
