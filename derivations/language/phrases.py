"""The words that mean something in LaTeX. The reader takes them so, and the printer keeps names apart from them."""

from __future__ import annotations

from derivations.language.atoms import ATOMS


def by_spelling(entries: dict[tuple[str, str], str], separator: str | None = None) -> dict[str, tuple[str, str]]:
    return {spelling: token for token, spellings in entries.items() for spelling in spellings.split(separator)}


_SMALL = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi"
GREEK = f"{_SMALL} omega ell Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split()

PHRASES = by_spelling(
    {
        ("GOAL", "min"): "minimize,minimise,argmin,arg min,minimum",
        ("GOAL", "max"): "maximize,maximise,argmax,arg max,maximum",
        ("OPERATOR", "min"): "min",
        ("OPERATOR", "max"): "max",
        ("ARG", ""): "arg",
        ("ST", "subject to"): "s.t.,s. t.,s.t,s.to,s. to,subject to,subj. to,subjected to,sub. to,"
        "subject to the constraint,subject to constraints,under the constraints,under the constraint,"
        "subject to the constraints,with constraints,with the constraints",
        ("ST", "such that"): "such that,so that",
        ("WHERE", "where"): "where,here",
        ("WHERE", "with"): "with",
        ("GIVEN", ""): "given",
        ("OVER", ""): "over,w.r.t.,w.r.t,wrt,with respect to,with variables,variables",
        ("FORALL", ""): "for all,for each,for every,for any,forall",
        ("IF", "for"): "for",
        ("IF", "if"): "if,when,whenever",
        ("ELSE", ""): "otherwise,else",
        ("AND", "and"): "and",
        ("OR", ""): "or",
        ("NOT", ""): "not",
        **{("FUNCTION", name): name for name, row in ATOMS.items() if row.means},
        ("FUNCTION", "log"): "log,ln",
        ("FUNCTION", "exp"): "exp",
        ("FUNCTION", "sign"): "sign,sgn",
        ("FUNCTION", "diag"): "diag",
        ("FACT", "both_classes"): "both classes",
        ("FACT", "separable"): "separable",
    },
    ",",
)
