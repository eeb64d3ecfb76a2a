"""From syntax to trees, for the formulas of a problem together, or for one formula in the light of earlier ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from derivations.language.latex.bindings import Bindings
from derivations.language.latex.building import Builder
from derivations.language.latex.declaring import Declared
from derivations.language.latex.lexicon import ANY_POINT, Lexicon, Sentence, Wording
from derivations.language.latex.meaning import Meaning, logic
from derivations.language.latex.names import Names
from derivations.language.latex.ranges import Ranges, index_letters
from derivations.language.latex.ranks import RankRaised, Ranks
from derivations.language.latex.resolving import Resolver
from derivations.language.latex.symbols import Symbols
from derivations.language.latex.syntax import Phrase
from derivations.language.latex.tokens import Refusal
from derivations.language.naming import Hand
from derivations.language.notation.declarations import Declarations
from derivations.language.terms import Tree


class Built(NamedTuple):
    """`counts` has the size that each letter stands for, and `maps` how x occurs: "" plain, or under which function."""

    trees: list[Tree]
    counts: dict[str, str]
    letters: frozenset[str]
    maps: frozenset[str]
    hand: Hand


def condition_of(clause: Sentence, resolver: Resolver) -> Meaning:
    free: dict[str, Meaning] = {}
    term = resolver.condition(clause.node, Bindings(free=free))
    for ranges in clause.ranges:
        if guards := [resolver.condition(guard, Bindings(free=free)) for guard in ranges.guards]:
            term = logic("=>", [logic("and", guards, clause.node), term], clause.node)
    for letter, end in (each for ranges in clause.ranges for each in ranges.counts):
        if letter in free and (index := free[letter].index):
            index.counts.append(end)
    return term


def built(terms: Sequence[Meaning], declared: Declared, wording: Wording) -> Built:
    """Builds all formulas again whenever one shows a name to be a vector, which may also mend another's fault."""
    maps = _maps(terms)
    ranks = Ranks(terms, declared.ranks, declared.arguments.vectors)
    ranks.lookups |= {*declared.lookups, *declared.arguments.lookups}
    while True:
        symbols = Symbols(declared, ranks, wording.variables, terms[0].place)
        builder, tensors, refusals = Builder(symbols), [], []
        try:
            for term in terms:
                try:
                    tensors.append(builder.condition(term) if term.is_condition else builder.number(term))
                except Refusal as refusal:
                    refusals.append(refusal)
            if refusals:
                builder.find_vectors()
                raise refusals[0]
            builder.finish()
        except RankRaised:
            continue
        trees = [tensor.entry(symbols.setting(term), ()) for term, tensor in zip(terms, tensors, strict=True)]
        counts = {letter: axis.root.size for letter, axis in symbols.sizes.counted.items()}
        letters, lowered = {size: letter for letter, size in counts.items()} | symbols.renamed, wording.names.lowered
        hand = Hand(next(iter(lowered.values()), True), letters, lowered)
        return Built(trees, counts, frozenset(wording.names.letters), maps, hand)


def _maps(terms: Sequence[Meaning]) -> frozenset[str]:
    rows = [name for term in terms for name in term.names() if name.text in ("x", ANY_POINT)]
    maps = ["".join(row.joints).replace("X", "") for row in rows]
    for row, own in zip(rows, maps, strict=True):
        if own != maps[0] and ("kernel" not in (own, maps[0]) or "" in (own, maps[0])):
            advice = "a mapped row is read as the row itself, so give one of the two a letter of its own, such as z_i"
            raise Refusal(f"x occurs both with and without this feature map; {advice}", row.place)
    return frozenset(maps)


def wording_of(nodes: Sequence[Phrase], lexicon: Lexicon, ranged: Sequence[Phrase] = ()) -> Wording:
    """`ranged` are those of the nodes that follow a "for all"."""
    formulas = [*nodes, *lexicon.phrases]
    return Wording(Names(formulas, {*lexicon.letters, *index_letters(formulas, ranged)}, lexicon.shapes), lexicon)


def read_formula(node: Phrase, lexicon: Lexicon, ranges: Sequence[Ranges] = ()) -> Built:
    """A number or a condition. It has no tree if it only says what set a name is in."""
    wording = wording_of([node, *(guard for each in ranges for guard in each.guards)], lexicon)
    wording.names.letters.update(letter for each in ranges for letter in each.letters)
    wording.clauses, wording.loose = [Sentence(node, "where", ranges=list(ranges))], list(ranges)
    declared = Declared(wording, Declarations(), set())
    resolver = Resolver(wording, declared)
    if node.kind == "comparison" or resolver.term(node, Bindings(free={})).is_condition:
        terms = [condition_of(clause, resolver) for clause in declared.clauses]
    else:
        terms = [resolver.value(node, Bindings())]
    resolver.finish()
    return built(terms, declared, wording) if terms else Built([], {}, frozenset(), frozenset(), Hand())
