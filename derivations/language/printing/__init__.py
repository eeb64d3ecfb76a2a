"""Trees as the notation, as text and as LaTeX, always in the order written."""

from derivations.language.printing.notation import Level, source
from derivations.language.printing.plain import Pretty, pretty, pretty_statement
from derivations.language.printing.typeset import Latex, latex, latex_statement

__all__ = ["Latex", "Level", "Pretty", "latex", "latex_statement", "pretty", "pretty_statement", "source"]
