"""Statements that hold for every n and p."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import product

from derivations.language import terms as t
from derivations.language.legend import latex_legend, legend
from derivations.language.naming import among
from derivations.language.notation.declarations import Names, Sizes, listed
from derivations.language.notation.scope import Formula, Formulas, Scope
from derivations.language.printing import latex_statement, pretty_statement
from derivations.language.slips import warn_of_slips
from derivations.language.statement import Statement
from derivations.language.terms import Tree
from derivations.language.text import latex_table, prose, table
from derivations.language.trees import with_distinct_indices
from derivations.proof.algebra.signs import guarded, is_plainly
from derivations.proof.core.statements import Implication
from derivations.proof.deciding import decide
from derivations.proof.verdict import Verdict, combined


def citations(cites: str | Iterable[str] | None) -> tuple[str, ...]:
    return tuple(map(str, listed(cites)))


class Proposition(Statement):
    """A `Claim` that needs no dual, and so one that the transforms can make."""

    def __init__(
        self,
        formula: Formula,
        given: Formulas = None,
        *,
        vectors: Names | Sizes = None,
        lemmas: Formulas = None,
        why: str = "",
        cites: str | Iterable[str] = (),
        name: str = "",
        indices: Sizes = None,
        targets: Names = None,
    ) -> None:
        given, lemmas = listed(given), listed(lemmas)
        scope = Scope(vectors, [formula, *given, *lemmas], indices, targets)
        conclusion, hypotheses = scope.condition(formula, "a claim"), scope.given(given)
        trees = with_distinct_indices([conclusion, *hypotheses, *(scope.condition(each, "a lemma") for each in lemmas)])
        self.formula: Tree = trees[0]
        self.given, self.lemmas = tuple(trees[1 : 1 + len(hypotheses)]), tuple(trees[1 + len(hypotheses) :])
        self.why, self.cites, self.name = why, citations(cites), name
        warn_of_slips(scope.typed, stacklevel=5)  # only a Claim has formulas that came as text

    @property
    def formulas(self) -> tuple[Tree, ...]:
        return (self.formula, *self.given)

    @property
    def assertion(self) -> Implication:
        return Implication(self.formula, self.given, self.lemmas)

    def check(self) -> Verdict:
        """Proves or refutes the claim, or says what is open."""
        return decide(self.assertion, self, self.cites)

    def __str__(self) -> str:
        with among(*self.formulas):
            sections = {"given": [*map(pretty_statement, self.given)], "claim": [pretty_statement(self.formula)]}
        return "\n".join([*prose(self.why, 110), *table(sections | {"where": legend(*self.formulas)}, 7)])

    def latex(self) -> str:
        """The LaTeX source, without delimiters."""
        with among(*self.formulas):
            sections = {
                r"\text{given}": [*map(latex_statement, self.given)],
                r"\text{then}" if self.given else "": [latex_statement(self.formula)],
            }
        return latex_table(sections | {r"\text{where}": latex_legend(*self.formulas)})


def check_all(claims: Mapping[str, Proposition], cites: Iterable[str] = ()) -> Verdict:
    return combined({name: claim.check() for name, claim in claims.items()}, cites)


@lru_cache(maxsize=1024)
def is_surely(term: Tree, op: str, given: tuple[Tree, ...], guards: tuple[Tree, ...] = ()) -> bool:
    """Whether `term op 0` where the guards hold. The prover is asked only if that is not plain."""
    if is_plainly(term, op, given, guards):
        return True
    return bool(Proposition(guarded(guards, t.Compare(term, op, t.ZERO)), given).check())


def weak_sign(term: Tree, given: tuple[Tree, ...], guards: tuple[Tree, ...] = ()) -> int | None:
    """1 if the term is never negative, else -1 if it is never positive, else None."""
    for may_prove, (op, found) in product((False, True), ((">=", 1), ("<=", -1))):
        if (is_surely if may_prove else is_plainly)(term, op, given, guards):
            return found
    return None
