"""From the scores of one fit for each pair of classes to one class."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

import numpy as np


def pairs(classes: int) -> list[tuple[int, int]]:
    """The earlier and the later class of each fit."""
    return list(combinations(range(classes), 2))


def rows_of_pairs(places: np.ndarray, classes: int) -> Iterator[tuple[int, int, np.ndarray]]:
    """For each of the `pairs`, also the numbers of its rows. `places` has each row's class."""
    for earlier, later in pairs(classes):
        yield earlier, later, np.flatnonzero((places == earlier) | (places == later))


def vote(scores: np.ndarray, classes: int) -> np.ndarray:
    """For each row, the number of the class that wins most pairs; of those that tie, the first.

    `scores` has a column for each pair, in the order of `pairs`, and is positive for the later class.
    """
    return tally(scores, classes).argmax(axis=1)


def tally(scores: np.ndarray, classes: int) -> np.ndarray:
    """How many pairs each class wins: a row for each row of `scores`, and a column a class."""
    wins = np.zeros((classes, len(scores)))
    for (earlier, later), won in zip(pairs(classes), scores.T > 0, strict=True):
        wins[later] += won
        wins[earlier] += ~won
    return wins.T


def standing(scores: np.ndarray, classes: int, chosen: np.ndarray) -> np.ndarray:
    """Each class's wins, plus its summed scores squeezed to under a third of a win. The `chosen` one gets most."""
    wins, totals = tally(scores, classes), np.zeros((classes, len(scores)))
    for (earlier, later), score in zip(pairs(classes), scores.T, strict=True):
        totals[later] += score
        totals[earlier] -= score
    table, rows = wins + totals.T / (3 * (np.abs(totals.T) + 1)), np.arange(len(scores))
    highest = table.argmax(axis=1)  # it differs where wins tie, or where chances decide
    table[rows, chosen], table[rows, highest] = table[rows, highest], table[rows, chosen]
    return table
