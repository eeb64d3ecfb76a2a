"""Optimisation problems in symbolic n and p: state them, check steps between them, derive duals and matrices."""

from derivations.errors import DerivationError, NotationError
from derivations.language.problem import Problem
from derivations.proof.claim import Claim
from derivations.proof.step import Derivation, Step

__all__ = ["Claim", "Derivation", "DerivationError", "NotationError", "Problem", "Step"]
