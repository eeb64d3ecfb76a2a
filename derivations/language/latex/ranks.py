"""How many axes each name has. Print seldom says, so a name has the fewest that its uses allow."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from derivations.language.latex.meaning import Meaning
from derivations.language.latex.names import stem
from derivations.language.latex.tokens import Refusal
from derivations.language.notation.grammar import PLAIN_VECTORS


class RankRaised(Exception):
    """A name has turned out to be a vector or a matrix, so what was built with it is void."""


class Ranks:
    """`fixed` has the ranks that the text or the notation states, and `vectors` the names that end in a vector."""

    def __init__(self, terms: Iterable[Meaning], fixed: Mapping[str, int], vectors: Collection[str]) -> None:
        self.fixed = {"x": 2, "y": 1, **fixed}
        self.of = dict(self.fixed)
        self.lookups: set[str] = set()
        nodes = [node for term in terms for node in term.walk()]
        self.indexed = {node.text for node in nodes if node.kind == "name" and node.parts}
        for node in nodes:
            if node.kind == "name":
                least = max(len(node.parts), node.text in (*PLAIN_VECTORS, *vectors))
                if least > self.fixed.get(node.text, least):
                    raise Refusal(self._too_many(node), node.place)
                self.of[node.text] = max(self.of.get(node.text, 0), least)
            is_indexed = node.kind in ("name", "entry") or (node.kind, node.text) == ("compare", "indices")
            indices = node.parts[node.kind == "entry" :] if is_indexed else ()
            self.lookups.update(index.text for index in indices if index.kind == "name")
        for node in nodes:
            if node.kind in ("norm", "dot", "transpose", "diag"):
                self._raise([part for part in node.parts if part.kind == "name" and self._is_open(part)], 1)

    def _too_many(self, node: Meaning) -> str:
        if not node.parts:
            return f"{node.text} is always a vector; take another letter for a number"
        return f"{node.text} has more indices here than its set allows; it takes {self.fixed[node.text]}"

    def _is_open(self, name: Meaning) -> bool:
        return name.text not in self.fixed and name.text not in self.lookups

    def may_be_matrix(self, name: Meaning) -> bool:
        """Only a capital is taken for a matrix."""
        return self._is_open(name) and name.text[0].isupper()

    def _raise(self, names: Iterable[Meaning], rank: int) -> bool:
        before = dict(self.of)
        for name in names:
            self.of[name.text] = max(self.of[name.text], len(name.parts) + rank)
        return self.of != before

    def want(self, term: Meaning, rank: int) -> None:
        """Raises RankRaised if there is just one way for `term`, a scalar so far, to have this rank."""
        if self._raise(self._bearers(term, rank), rank):
            raise RankRaised

    def want_one_of(self, terms: Iterable[Meaning], rank: int) -> None:
        if self._raise(self._one_of(terms, rank), rank):
            raise RankRaised

    def _bearers(self, term: Meaning, rank: int) -> list[Meaning]:
        """The names that would have to be vectors, or matrices."""
        if term.kind == "name":
            is_matrix = self.may_be_matrix(term) and not term.parts and stem(term.text) != "C"
            return [term] if is_matrix or (rank == 1 and self._is_open(term)) else []
        if term.kind in ("minus", "quotient", "transpose") or (term.kind, term.text) == ("binder", "sum"):
            return self._bearers(term.parts[0], rank)
        if term.kind == "add":
            found = [self._bearers(part, rank) for part in term.parts]
            return [name for names in found for name in names] if all(found) else []
        return self._one_of(term.parts, rank) if term.kind == "product" else []

    def _one_of(self, terms: Iterable[Meaning], rank: int) -> list[Meaning]:
        found = [names for term in terms if (names := self._bearers(term, rank))]
        found = [names for names in found if names[0].bold] or found
        return found[0] if len(found) == 1 else []
