"""Support vector machines solved to a certified optimum, through matrices generated from their formulas."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that `svmnum --help` does not wait for sympy or scikit-learn.
_HOMES = {
    "AccuracyWarning": "errors",
    "DataError": "errors",
    "KernelSVM": "estimators",
    "LinearSVM": "estimators",
    "NotSeparableError": "errors",
    "SvmError": "errors",
    "assemble": "qp.assembly",
    "audit": "qp.auditing.audit",
    "certify": "fitting.certify",
    "fit": "fitting.fit",
    "fit_exact": "fitting.exact.fit",
    "fit_kernel": "fitting.kernel",
    "load_qp": "qp.storage",
    "solve": "qp.solver",
    "subgradient_descent": "fitting.subgradient",
}
__all__ = sorted([*_HOMES, "plots"])


def __getattr__(name: str) -> Any:
    if name == "plots":
        return import_module("svmnum.plots")
    if name not in _HOMES:
        raise AttributeError(f"module 'svmnum' has no attribute {name!r}")
    return getattr(import_module(f"svmnum.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
