"""A wrong argument to a statement is a slip like any other, and gets the same kind of error."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from difflib import get_close_matches
from functools import wraps
from typing import ParamSpec

from derivations.errors import NotationError
from derivations.printable import printable

P = ParamSpec("P")


class ArgumentError(NotationError, TypeError):
    """A call does not fit the signature."""


def explaining_arguments(init: Callable[P, None]) -> Callable[P, None]:
    signature = inspect.signature(init)
    names = list(signature.parameters)[1:]

    @wraps(init)
    def checked(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            signature.bind(*args, **kwargs)
        except TypeError as error:
            unknown = [name for name in kwargs if name not in names]
            reason = f"there is no argument {printable(unknown[0])}=" if unknown else error
            near = "".join(f"did you mean {name}=? " for name in get_close_matches("".join(unknown[:1]), names, n=1))
            listing = ", ".join(f"{name}=" for name in names)
            raise ArgumentError(f"{reason}; {near}{type(args[0]).__name__} takes {listing}") from None
        init(*args, **kwargs)

    return checked
