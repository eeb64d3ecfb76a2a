"""What can be said: terms, parsing, printing and problems."""

from derivations.language import terms
from derivations.language.printing import latex, source

terms.PRINTERS.update(source=source, latex=latex)
