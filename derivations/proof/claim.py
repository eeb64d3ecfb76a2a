"""Statements that hold for every n and p."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from derivations.language.arguments import explaining_arguments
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
from derivations.proof.core.obligations import claim_goals
from derivations.proof.deciding import decide
from derivations.proof.verdict import Verdict, combined


def citations(cites: str | Iterable[str] | None) -> tuple[str, ...]:
    return tuple(map(str, listed(cites)))


class Claim(Statement):
    """A condition that follows from its hypotheses, for all sizes and every value of each name.

    A free index means "for every value of it", in each formula by itself.

    Args:
        formula: The condition.
        given: The hypotheses: formulas, or the words `both_classes` and `separable`.
        vectors: Names that are vectors, besides `theta`, `w` and `x[i]`. A dict such as `{"u, v": "q"}` gives lengths.
        lemmas: Stepping stones for the checker. Each is proved in turn, and only then used.
        why: What the claim says, in words.
        cites: Theorems that the reading in `why` rests on. They are reported, never used in the proof.
        name: A name for its pytest item.
        indices: The size that each index or lookup runs over, as in `{"k, c[i]": "K"}`. All others run over n.
        targets: `"y"` if `y[i]` is any real number, and not a label -1 or +1.
    """

    @explaining_arguments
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
        warn_of_slips(scope.typed)

    @property
    def formulas(self) -> tuple[Tree, ...]:
        return (self.formula, *self.given)

    def check(self) -> Verdict:
        """Proves or refutes the claim, or says what is open."""
        return decide(claim_goals(self.formula, self.given, self.lemmas), self, self.cites)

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


def check_all(claims: Mapping[str, Claim], cites: Iterable[str] = ()) -> Verdict:
    return combined({name: claim.check() for name, claim in claims.items()}, cites)
