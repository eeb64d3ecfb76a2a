"""Statements that hold for every n and p, or at every optimum of a problem."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from derivations.errors import NotationError
from derivations.language.arguments import explaining_arguments
from derivations.language.notation.declarations import Names, Sizes, listed
from derivations.language.notation.scope import Formula, Formulas
from derivations.language.problem import Problem
from derivations.proof.proposition import Proposition, citations
from derivations.proof.stating import scope_of
from derivations.proof.verdict import Verdict
from derivations.transforms.duality.dual import Dual
from derivations.transforms.optimum import Optimum


class Claim(Proposition):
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
        optimum_of: A Problem, or its `dual`. The claim then speaks of every optimum, with any of its multipliers: it
            may assume the problem's `given` and the KKT conditions of `dual(problem)`, whose names it uses.
        other: Makes the primed names, such as `theta′`, a second optimum. That is of the problem with these data or
            parameters replaced, as in `{"C": "D"}` or `{"x[i]": "2*x[i]"}`; with `{}`, of the same problem.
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
        optimum_of: Problem | Dual | None = None,
        other: Mapping[Formula, Formula] | None = None,
    ) -> None:
        if other is not None and (optimum_of is None or not isinstance(other, Mapping)):
            raise NotationError('other= goes with optimum_of=, and takes a dict such as {"C": "D"}, or {}')
        self._optimum = optimum = None if optimum_of is None else Optimum(optimum_of)
        if optimum is not None:
            second = []
            if other is not None:
                scope = scope_of(optimum.formulas, [*other, *other.values()], vectors, indices, targets)
                second = optimum.beside(other, scope)
            given, cites = [*optimum.conditions, *second, *listed(given)], [optimum.theorem, *citations(cites)]
        super().__init__(
            formula,
            given,
            vectors=vectors,
            lemmas=lemmas,
            why=why,
            cites=cites,
            name=name,
            indices=indices,
            targets=targets,
        )
        if optimum is not None:
            optimum.refuse_strangers(self.shapes, has_second=other is not None)

    def check(self) -> Verdict:
        """Proves or refutes the claim, or says what is open."""
        verdict = super().check()
        return verdict if self._optimum is None else self._optimum.vouched(verdict)
