"""A Griffe extension: where a docstring does not say what its function returns, the returned class does."""

from __future__ import annotations

from typing import Any

import griffe

_OF_OTHERS = {"Axes": "What it drew on.", "Self": "The estimator itself."}


class Returns(griffe.Extension):
    def on_function(self, *, func: griffe.Function, loader: griffe.GriffeLoader, **_: Any) -> None:
        if not func.docstring or "Returns:" in func.docstring.value or not isinstance(func.returns, griffe.ExprName):
            return
        if words := _OF_OTHERS.get(func.returns.name) or _summary(func.returns.canonical_path, func.package):
            section = f"\n\nReturns:\n    {words}"
            before, raises, after = func.docstring.value.partition("\n\nRaises:")
            func.docstring.value = before + section + raises + after


def _summary(path: str, package: griffe.Module) -> str:
    home, _, inner = path.partition(".")
    docstring = package[inner].docstring if home == package.name else None
    return " ".join(docstring.value.partition("\n\n")[0].split()) if docstring else ""
