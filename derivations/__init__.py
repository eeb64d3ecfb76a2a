"""Optimisation problems in symbolic n and p: state them, check steps between them, derive duals and matrices."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from derivations.errors import DerivationError, NotationError
    from derivations.language.problem import Problem
    from derivations.proof.claim import Claim
    from derivations.proof.step import Derivation, Step
    from derivations.svm.catalog import catalog
    from derivations.transforms.dual import dual
    from derivations.transforms.loss import Loss
    from derivations.transforms.standard import standard_form

__all__ = [
    "Claim",
    "Derivation",
    "DerivationError",
    "Loss",
    "NotationError",
    "Problem",
    "Step",
    "catalog",
    "dual",
    "standard_form",
]

# Loaded on first use, so that catching one of the errors does not wait for sympy.
_HOMES = {
    "errors": ("DerivationError", "NotationError"),
    "language.problem": ("Problem",),
    "proof.claim": ("Claim",),
    "proof.step": ("Derivation", "Step"),
    "svm.catalog": ("catalog",),
    "transforms.dual": ("dual",),
    "transforms.loss": ("Loss",),
    "transforms.standard": ("standard_form",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"derivations.{home}"), name)
    raise AttributeError(f"module 'derivations' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
