"""The functions that a formula may call, each as one row of a table."""

from derivations.language.atoms.row import Function
from derivations.language.atoms.table import ATOMS, atom_of

__all__ = ["ATOMS", "Function", "atom_of"]
