"""Trying a term on a few made-up numbers, which tells quickly whether a guess is worth a proof."""

from __future__ import annotations

import random
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

from sympy import Rational

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import Shape, shapes, sizes
from derivations.proof.core.evaluator import Instance, NoValue

_TRIALS = 4


def drawn(shape: Shape, counts: Mapping[str, int], generator: random.Random, number: Callable[[], Rational]) -> Any:
    """A value of that shape. Labels are of both classes, and other entries come from `number`."""

    def entries(axes: Sequence[str]) -> Any:
        if axes:
            return [entries(axes[1:]) for _ in range(counts[axes[0]])]
        return generator.randrange(counts[shape.symbol.size]) if isinstance(shape.symbol, t.Lookup) else number()

    if shape.symbol == t.LABELS and shape.axes == ("n",):
        return [Rational(1 if row < counts["n"] // 2 else -1) for row in range(counts["n"])]
    return entries(shape.axes)


@lru_cache(maxsize=4096)
def _value(tree: Tree, variables: frozenset[str], trial: int) -> complex:
    """The data and the parameters, which are small and positive, are the same in every trial."""
    counts = dict.fromkeys(sizes(tree), 3) | {"n": 3, "p": 2}

    def value(name: str, shape: Shape) -> Any:
        generator = random.Random(f"{name} {trial if name in variables else ''}")
        low, high = (-199, 199) if name in variables or shape.length else (1, 100)
        return drawn(shape, counts, generator, lambda: Rational(generator.randint(low, high), 101))

    values = {name: value(name, shape) for name, shape in shapes(tree).items()}
    return complex(Instance(3, 2, values, sizes=counts).value(tree, {}))


def constant_gap(first: Tree, factor: Tree, second: Tree, variables: Collection[str]) -> complex | None:
    """`second - factor * first`, if that seems not to depend on the variables."""
    gaps: list[complex] = []
    for trial in range(_TRIALS):
        try:
            one, rate, other = (_value(tree, frozenset(variables), trial) for tree in (first, factor, second))
        except (NoValue, OverflowError):
            return None
        gaps.append(other - rate * one)
        if abs(gaps[-1] - gaps[0]) > (rounding := 1e-9 * (1 + abs(other))):
            return None
    return gaps[0] if abs(gaps[0]) > rounding else 0
