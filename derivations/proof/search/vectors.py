"""Instances of the axioms about vectors that are worth trying, each as an axiom and its arguments."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import is_vector
from derivations.proof.core import axioms
from derivations.proof.core.algebra import ONE, coordinate, dot, indicator, vector_of, vector_parts
from derivations.proof.core.logic import same
from derivations.proof.core.normal import normal
from derivations.proof.core.polynomial import Atom, Poly, single, sized
from derivations.proof.search import candidates as find
from derivations.proof.search.summands import (
    bodies,
    body_of,
    in_slots,
    opened_sums,
    slot,
    slots,
    unique,
    written_summands,
)


def _pairs(vectors: Iterable[Poly]) -> list[tuple[Poly, Poly]]:
    return [(u, v) for u, v in combinations(vectors, 2) if u.length == v.length]


class Vectors:
    """The vectors of a statement, whose subtrees are `nodes`; those of its conclusion are `goal`."""

    def __init__(self, goal: list[Tree], nodes: list[Tree], sums: set[Atom]) -> None:
        self.goal, self.nodes, self.sums = goal, nodes, sorted(sums)
        self.measured = [node.operand for node in nodes if isinstance(node, t.Norm)]
        equated = [difference for difference in find.differences(nodes) if is_vector(difference)]
        paired = [argument for node in nodes if isinstance(node, t.Dot) for argument in node.args]
        hidden = [
            vector
            for node in nodes
            if isinstance(node, t.Sum)
            for vector in unique([find.written_gram_vector(node)]) or find.gram_vectors(normal(node))
        ]
        self.squared = unique(map(in_slots, [*map(normal, [*self.measured, *equated]), *hidden]))
        self.vectors = unique([*self.squared, *(in_slots(normal(tree)) for tree in paired)])
        self.bases = unique(in_slots(Poly.of(base)) for vector in self.vectors for _, base in vector_parts(vector))

    def basic_instances(self) -> Iterator[tuple]:
        units = self._units()
        for vector in unique([*self.squared, *self.bases]):
            yield axioms.square, vector
            others = (other for other in (*self.bases, *units) if other.length == vector.length)
            yield from ((axioms.zero_vector, vector, other) for other in others)
            yield from ((axioms.cauchy_schwarz, vector, unit) for unit in units if unit.length == vector.length)
        yield from ((axioms.sum_of_squares, e, *slots(e)) for atom in self.sums for e in find.gram_entries(atom))

    def _units(self) -> list[Poly]:
        """Any unit vector, of each length whose coordinates are spoken of."""
        lengths = sorted({t.size_of(node.index) for node in self.nodes if isinstance(node, t.Coordinate)})
        pairs = ((sized("%along", length), sized("%at", length)) for length in lengths)
        return [vector_of(indicator(same(along, at)), at) for along, at in pairs]

    def triangle_instances(self) -> Iterator[tuple]:
        for tree in (tree for tree in self.measured if tree.has(t.Sum)):
            for deep in (False, True):
                yield from ((axioms.length_of_a_sum, v, *over) for over, v in written_summands(tree, deep).items())

    def norm_instances(self) -> Iterator[tuple]:
        """Cauchy-Schwarz for the goal's inner products, and between the vectors whose length is taken."""
        lengths = unique(map(normal, self.measured))
        dots = [(normal(node.left), normal(node.right)) for node in self.goal if isinstance(node, t.Dot) and lengths]
        yield from ((axioms.length_bound, *pair) for pair in [*dots, *_pairs(lengths[:4])])

    def inner_product_instances(self, sums: set[Atom]) -> Iterator[tuple]:
        dots = [(normal(node.left), normal(node.right)) for node in self.nodes if isinstance(node, t.Dot)]
        for u, v in [*dots, *_pairs(self.bases[:5])]:
            yield from ((axioms.cauchy_schwarz, u, v), (axioms.square, u - v), (axioms.square, u + v))
        if len(self.bases) == len(_pairs(self.bases)) == 3:
            yield axioms.gram_determinant, *self.bases
            yield from ((axioms.cauchy_schwarz, u, v) for u, v in _pairs(self.vectors[:6]))
        terms = [monomial for atom in sorted(sums) if not atom.free for monomial in body_of(atom).terms]
        roots = [single((atom, k // 2) for atom, k in term) for term in terms if all(k % 2 == 0 for _, k in term)]
        for a, b in combinations([ONE, *roots[:3]], 2):
            yield axioms.cauchy_schwarz_for_sums, a, b, *slots(a * b)

    def summed(self) -> list[Poly]:
        """The terms of those sums of vectors whose square is spoken of."""
        return unique(term for vector in self.squared for term in opened_sums(vector))

    def coordinate_squares(self) -> list[Poly]:
        """The terms of the squared lengths, as sums over coordinates."""
        spoken = {unit.length for unit in self._units()}
        return [coordinate(v, slot(v.length)) ** 2 for v in self.squared if v.length in spoken and not v.free]

    def termwise(self) -> Iterator[Poly]:
        """Two sums of vectors are equal if their terms have the same inner product with everything."""
        sums = (node for node in self.nodes if isinstance(node, t.Sum) and is_vector(node))
        for a, b in _pairs([term for node in sums for term in bodies(node)][:3]):
            yield from (dot(a - b, base) for base in self.bases if not base.free and base.length == a.length)
