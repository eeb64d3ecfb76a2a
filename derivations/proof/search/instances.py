"""Seeded numbers for the second checker to try. It sees for itself whether they meet the hypotheses."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import cycle, islice
from typing import Any

from sympy import Rational

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import Shape, conjuncts, shapes, sizes
from derivations.proof.algebra.samples import drawn
from derivations.proof.core.evaluator import Instance
from derivations.proof.core.polynomial import TooLarge
from derivations.proof.core.solver import Budget, OutOfTime
from derivations.proof.search.examples import with_data

_POSITIVE = [*map(Rational, (1, 2, 3, 0.5, 0.25, 1.5))]
_SIGNED, _TIED = [*_POSITIVE, *(-number for number in _POSITIVE)], [t.ZERO, t.ZERO, t.ONE, -t.ONE]
_DRAWS, _SECONDS = 12, 0.5


def _completed(formulas: Sequence[Tree], values: Mapping[str, Any], counts: Mapping[str, int], seed: int) -> Instance:
    """What is not yet chosen is drawn. With an odd seed, all but vectors are positive, as hypotheses tend to ask."""
    generator = random.Random(seed)
    counts = {size: 2 + (size == "n" and seed % 4 == 2) for size in ("n", "p", *sizes(*formulas))} | dict(counts)

    def draw(shape: Shape) -> Any:
        options = _POSITIVE if seed % 2 and not shape.length else _TIED if seed % 4 == 2 else _SIGNED
        return drawn(shape, counts, generator, lambda: generator.choice(options))

    values = {name: values[name] if name in values else draw(shape) for name, shape in shapes(*formulas).items()}
    return Instance(counts["n"], counts["p"], values, counts)


@lru_cache(maxsize=256)
def _meeting(hypotheses: tuple[Tree, ...]) -> list[Instance]:
    """Drawn where that is enough. Numbers seldom meet an equation by chance, and z3 then adds the rest to the data."""
    parts = [part for hypothesis in hypotheses for part in conjuncts(hypothesis)]
    if not any(isinstance(part, t.Compare) and part.op == "==" for part in parts):
        draws = (_completed(hypotheses, {}, {}, seed) for seed in range(_DRAWS))
        if found := [each for each in draws if each.confirms(hypotheses, None)][:2]:
            return found
    if any(isinstance(part, t.Compare) and part.op == "==" and part.has(t.Exp) for part in parts):
        return []  # z3's numbers would not meet it; the instance that the proof itself needs is tried
    with suppress(TooLarge, OutOfTime):
        if solved := with_data(hypotheses, _completed(hypotheses, {}, {"p": 1}, 1), Budget(_SECONDS)):
            return [solved]
    return []


def proposals(hypotheses: tuple[Tree, ...], formulas: Sequence[Tree], known: Sequence[Instance]) -> Iterator[Instance]:
    own, used = shapes(*hypotheses), sizes(*hypotheses)
    starts = [*_meeting(hypotheses), *known] if hypotheses else [Instance(1, 1, {})]
    is_complete = own.keys() >= shapes(*formulas).keys() and {*used} >= {*sizes(*formulas)}
    for seed, start in enumerate(starts if is_complete else islice(cycle(starts), 3)):
        values = {name: start.values[name] for name in own}
        yield _completed(formulas, values, {size: start.count(size) for size in used}, seed)
