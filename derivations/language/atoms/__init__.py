"""The functions that a formula may call, each as one row of a table."""

from derivations.language.atoms.row import Function, Least, Monotony
from derivations.language.atoms.table import ATOMS, atom_of

__all__ = ["ATOMS", "Function", "Least", "Monotony", "atom_of"]
