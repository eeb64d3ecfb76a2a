"""Statements that hold for every n and p, or at every optimum of a problem."""

from __future__ import annotations

from collections.abc import Iterable

from derivations.language.arguments import explaining_arguments
from derivations.language.notation.declarations import Names, Sizes
from derivations.language.notation.scope import Formula, Formulas
from derivations.proof.proposition import Proposition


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
