"""Statements that hold for every n and p."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from derivations.language.printing import latex_statement, pretty_statement
from derivations.language.scope import Formula, Formulas, Names, Scope, listed
from derivations.language.terms import Tree
from derivations.language.text import Displayed, prose
from derivations.proof.core.obligations import claim_goals
from derivations.proof.deciding import decide
from derivations.proof.verdict import Verdict, combined


def citations(cites: str | Iterable[str] | None) -> tuple[str, ...]:
    return tuple(map(str, listed(cites)))


class Claim(Displayed):
    """A condition that follows from its hypotheses, for every n and p and every value of each name.

    A free index means "for every observation", in each formula by itself.

    Args:
        formula: The condition.
        given: The hypotheses: formulas, or the words `both_classes` and `separable`.
        vectors: Names that are vectors, besides `theta`, `w` and `x[i]`.
        lemmas: Stepping stones for the checker. Each is proved in turn, and only then used.
        why: What the claim says, in words.
        cites: Theorems that the reading in `why` rests on. They are reported, never used in the proof.
        name: A name for its pytest item.
    """

    def __init__(
        self,
        formula: Formula,
        given: Formulas = None,
        *,
        vectors: Names = None,
        lemmas: Formulas = None,
        why: str = "",
        cites: str | Iterable[str] = (),
        name: str = "",
    ) -> None:
        given, lemmas = listed(given), listed(lemmas)
        scope = Scope(vectors, [formula, *given, *lemmas])
        self.formula: Tree = scope.condition(formula, "a claim")
        self.given = scope.given(given)
        self.lemmas = tuple(scope.condition(lemma, "a lemma") for lemma in lemmas)
        self.why, self.cites, self.name = why, citations(cites), name

    def check(self) -> Verdict:
        """Proves or refutes the claim, or says what is open."""
        return decide(claim_goals(self.formula, self.given, self.lemmas), self, self.cites)

    def __str__(self) -> str:
        lines = prose(self.why, 110)
        lines += [f"{'' if k else 'given':<7}{pretty_statement(tree)}" for k, tree in enumerate(self.given)]
        return "\n".join([*lines, f"{'claim':<7}{pretty_statement(self.formula)}"])

    def latex(self) -> str:
        """The LaTeX source, without delimiters."""
        if not self.given:
            return latex_statement(self.formula)
        rows = [("" if k else r"\text{given} \quad") + f" & {latex_statement(c)}" for k, c in enumerate(self.given)]
        rows.append(rf"\text{{then}} \quad & {latex_statement(self.formula)}")
        return r"\begin{aligned} " + r" \\ ".join(rows) + r" \end{aligned}"


def check_all(claims: Mapping[str, Claim], cites: Iterable[str] = ()) -> Verdict:
    return combined({name: claim.check() for name, claim in claims.items()}, cites)
