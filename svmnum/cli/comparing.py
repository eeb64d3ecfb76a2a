"""`svmnum compare`: how two problems are related, data on which they differ, or "undecided"."""

from __future__ import annotations

import shlex
from argparse import Namespace
from collections.abc import Callable, Iterator
from textwrap import indent
from typing import Any

import numpy as np
from sympy import Symbol

from derivations import DerivationError, NotationError, Problem
from derivations.language import terms as t
from derivations.language.printing import pretty
from derivations.language.trees import sizes, spellings, subtrees
from derivations.proof.deriving import NoDerivation
from derivations.transforms.relating import Kinship, relate
from svmnum.cli.contrasting import Contrast, Fit, Undecided, contrast
from svmnum.cli.formulas import read_problem
from svmnum.errors import DataError

_WHICH = "first", "second"


def compare(args: Namespace) -> int:
    if args.first == args.second == "-":
        raise DataError("standard input can hold only one of the two problems")
    (first, own), (second, other) = (read_problem(path, args, shared=True) for path in (args.first, args.second))
    _refuse_other_features(own.maps, other.maps)
    for which, problem in zip(_WHICH, (first, second), strict=True):
        print(_headed(f"The {which} problem, as it was read", problem), end="\n\n", flush=True)
    second = _with_the_same_size(first, second)
    try:
        kinship = relate(first, second)
    except DerivationError as failure:
        _try_on_data(first, second, failure)
        return 1
    print(*_report(kinship), sep="\n\n")
    return 0 if kinship.kind in ("equivalent", "dual") else 1


def _refuse_other_features(own: frozenset[str], other: frozenset[str]) -> None:
    """A mapped row is read as the row itself, so the problems no longer show the difference."""
    if own and other and own != other:
        first, second = (f"{pretty(Symbol(min(maps)))}(x)" if min(maps) else "x" for maps in (own, other))
        raise NotationError(
            f"the first problem has {first} where the second has {second}; write the same in both files"
        )


def _try_on_data(first: Problem, second: Problem, failure: DerivationError) -> None:
    report, missing = (failure.report, failure.missing) if isinstance(failure, NoDerivation) else (failure, ())
    print(_headed("No derivation was found", report))
    try:
        found = contrast(first, second)
        print(f"\n{_evidence(found)}\n\ndifferent: on this data the two do not give the same model")
    except Undecided as reason:
        print(f"\nundecided: {reason}")
    if missing:
        print("A derivation is proved if you add", *(f"--given {shlex.quote(each)}" for each in missing))


def _with_the_same_size(first: Problem, second: Problem) -> Problem:
    """The second problem. Where each has one size that the other lacks, such as K and M classes, they are made one."""
    own, other = ({*sizes(*each.formulas)} - {"n", "p"} for each in (first, second))
    if len(own - other) != 1 or len(other - own) != 1 or (own - other) & spellings(*second.formulas):
        return second
    (new,), (old,) = own - other, other - own
    print(f"The second problem's size {old} is taken to be the first's {new}.\n")
    symbols = {node for tree in second.formulas for node in subtrees(tree) if isinstance(node, t.Sized)}
    renaming: dict[t.Tree, t.Tree] = {
        symbol: type(symbol)(symbol.name, new) for symbol in symbols if symbol.size == old
    }
    objective, *conditions = (tree.xreplace(renaming | {t.Size(old): t.Size(new)}) for tree in second.formulas)
    constraints = dict(zip(second.constraints, conditions, strict=False))
    given = conditions[len(constraints) :]
    return Problem(**{second.sense: objective}, over=second.variables, subject_to=constraints, given=given)


def _headed(heading: str, body: object) -> str:
    return f"{heading}\n{indent(str(body), '  ')}"


def _report(kinship: Kinship) -> Iterator[str]:
    found, (own, other) = kinship.derivation, _WHICH[:: -1 if kinship.is_swapped else 1]
    given = f", given {'; '.join(map(str, found.given))}" if found.given else ""
    if kinship.to_scores:
        yield _headed(f"The {own} problem, with a variable for each score", kinship.to_scores)
    if kinship.worked:
        yield _headed(f"The dual of the {own} problem", kinship.worked.steps)
    yield _headed(f"From that dual to the {other} problem" if kinship.worked else "Derivation", found)
    yield {
        "equivalent": f"proved: the two are equivalent{given}",
        "dual": f"proved: the {other} is equivalent to the dual of the {own}{given}",
        "rescaled": f"rescaled: the {other} is not the dual of the {own}, since {kinship.why}{given}",
        "opposite": f"different: the weights point opposite ways; {kinship.why}{given}",
    }[kinship.kind]


def _listed(value: Any, show: Callable[[Any], str] = str) -> str:
    if isinstance(value, list | np.ndarray):
        return f"({', '.join(_listed(entry, show) for entry in value)})"
    return show(value)


def _decimal(number: float) -> str:
    return f"{round(float(number), 6) + 0.0:.4g}"


def _data(found: Contrast) -> Iterator[str]:
    """A table of what each row has, and then all else."""
    named = {}
    for name, shape in sorted(found.shapes.items()):
        value = found.values[name]  # a problem is printed with indices that count from 1
        named[pretty(shape.symbol)] = shape, np.add(value, 1) if isinstance(shape.symbol, t.Lookup) else value
    columns = [[name, *map(_listed, value)] for name, (shape, value) in named.items() if shape.sizes[:1] == ("n",)]
    widths = [max(map(len, column)) for column in columns]
    yield from ("   ".join(map(str.rjust, row, widths)) for row in zip(*columns, strict=True))
    yield from (f"{name} = {_listed(value)}" for name, (shape, value) in named.items() if shape.sizes[:1] != ("n",))


def _outcome(fit: Fit) -> Iterator[str]:
    if fit.weights is None:
        yield f"no optimum: {fit.remark}"
        return
    if fit.variables:
        values = (f"{pretty(symbol)} = {_listed(value, _decimal)}" for symbol, value in fit.variables.items())
        yield f"an optimum: {', '.join(values)}"
    if fit.remark:
        direction = np.squeeze(fit.weights / np.linalg.norm(fit.weights))
        yield f"{fit.remark} {'' if fit.is_signed else '±'}{_listed(direction, _decimal)}"


def _evidence(found: Contrast) -> str:
    parts = [_headed("Data", "\n".join(_data(found)))]
    for which, fit in zip(_WHICH, found.fits, strict=True):
        parts.append(_headed(f"The {which} problem has", "\n".join(_outcome(fit)) or "an optimum"))
    return "\n".join(parts)
