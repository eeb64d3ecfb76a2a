"""Problems in LaTeX files, for `derive`, `compare` and `check`. The parser imports this, so it starts light."""

from __future__ import annotations

import re
import sys
import warnings
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from typing import TYPE_CHECKING

from derivations.errors import NotationError
from derivations.printable import printable
from svmnum.errors import DataError

if TYPE_CHECKING:
    from derivations.language.latex.formulas import Built
    from derivations.language.problem import Problem

_MAX_BYTES = 1 << 20


def add_reading_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--given",
        action="append",
        default=[],
        metavar="CONDITION",
        help='assume this of the data or the parameters, such as "C > 0" or "\\nu > 0"; may be repeated',
    )
    parser.add_argument("--over", metavar="NAMES", help='all variables, such as "w, b, xi", if the text lacks some')
    parser.add_argument("--targets", choices=["y"], help="y is any real number, and no label -1 or +1")
    parser.add_argument(
        "--macros",
        action="append",
        default=[],
        metavar="FILE",
        help="a file of \\newcommand and the like; may be repeated",
    )


def read_problem(path: str, args: Namespace, shared: bool = False) -> tuple[Problem, Built]:
    """The problem in a file, or on standard input for `-`, and how it was written.

    If --over is `shared`, it may have another file's names.
    """
    from derivations.language.latex.reading import read
    from derivations.language.problem import Problem

    name = "standard input" if path == "-" else printable(path)
    text, macros = _text(path, name), "\n".join(_text(each, printable(each)) for each in args.macros)
    try:
        with warnings.catch_warnings(record=True) as caught:
            found = read(text, args.over, args.given, targets=args.targets, macros=macros, is_over_shared=shared)
            problem = Problem(**found.arguments)
    except NotationError as error:
        raise NotationError(f"{name}: {with_flags(error)}") from None
    for warning in caught:
        warnings.warn(f"{name}: {with_flags(warning.message)}", warning.category, stacklevel=2)
    return problem, found.built


def require_html() -> None:
    try:
        from svmnum.typeset import mathml

        mathml.font()
    except ImportError:
        raise DataError("a page needs the extra svmnum[html]; to add it: pip install math-core ziamath") from None


def with_flags(complaint: Exception | str) -> str:
    message, newline, place = str(complaint).partition("\n")
    return re.sub(r"\b(over|targets|given|macros)= ?", r"--\1 ", message) + newline + place


def _text(path: str, name: str) -> str:
    from derivations.decoding import decoded
    from svmnum.files.source import unpacked

    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
        data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise DataError(f"{name} is too long for one problem; put only its formula in the file")
    try:
        data = unpacked(data, _MAX_BYTES)
    except DataError as error:
        raise DataError(f"{name} {error}") from error
    if (text := decoded(data)) is None:
        raise DataError(f"{name} is not text; save it in UTF-8")
    return text
