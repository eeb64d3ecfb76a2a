"""Loops that numba compiles on their first use and keeps on disk. Until then numba is not even imported."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pickle import UnpicklingError
from typing import Any


def prefetch(array: Any, place: Any) -> None:
    """In compiled code, ask the processor to fetch this entry into its cache. The place need not exist."""


@cache
def _teach_prefetch() -> None:
    from llvmlite import ir
    from numba import extending, types
    from numba.core import cgutils

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(hint, [address, *map(cgutils.int32_t, (0, 3, 1))])  # to be read, kept near, as data
        return context.get_dummy_value()

    extending.type_callable(prefetch)(lambda context: lambda array, place: types.void)
    extending.lower_builtin(prefetch, types.Array, types.Integer)(generate)


@cache
def _teach(function: Callable[..., Any]) -> None:
    from numba import extending

    extending.register_jitable(inline="always")(function)


@cache
def compiled(
    function: Callable[..., Any], reorder: bool = False, calls: Callable[..., Any] | None = None
) -> Callable[..., Any]:
    """The function as machine code. `reorder` lets its sums be taken in any order, and so several terms at once."""
    import numba

    _teach_prefetch()
    options = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc"} if reorder else {"contract"}}
    if calls:
        _teach(calls)
    plain, stored = numba.njit(function, **options), None
    with suppress(RuntimeError):  # no folder for the cache is writable
        stored = numba.njit(function, cache=True, **options)

    def call(*arguments: Any) -> Any:
        nonlocal stored
        if stored is not None:
            try:
                return stored(*arguments)
            except (OSError, EOFError, ValueError, UnpicklingError):  # from the cache, before the loop has run
                with suppress(OSError):
                    stored.recompile()  # which writes a sound index for the next process
                stored = None
        return plain(*arguments)

    return call
