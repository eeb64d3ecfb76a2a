"""What the readers are told, and what they hand back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Options:
    """The user's word on how a file is to be read; None leaves the matter to the reader."""

    label: str | None = None
    positive: str | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    categorical: Sequence[str] = ()
    two_classes_for: str | None = None  # what cannot take more classes, in words
    drop_missing: bool = False
    header: bool | None = None
    decimal: str | None = None  # "." or ","
    exact_cells: int = 0  # data of up to this many cells is also kept digit for digit
    progress: Callable[[float], None] = lambda share_done: None


@dataclass(frozen=True)
class Columns:
    """How a training file was laid out, so that a later file can be read the same way.

    Attributes:
        count: The number of columns that give features.
        names: Their names, if the table had a header.
        label_name: The label's name, likewise.
        label_place: How many of them stood to the left of the label.
        index_base: The index of the first feature, 0 or 1, if the file was LIBSVM text.
        categories: For each of them that holds categories, these in the order of their features.
        ignored: The places of the columns that were left out, among these, the label and the features.
        counts_rows: Whether the first of them may number the rows; a new file's row numbers may then be a feature.
    """

    count: int
    names: tuple[str, ...] | None
    label_name: str | None
    label_place: int
    index_base: int | None
    categories: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    ignored: tuple[int, ...] = ()
    counts_rows: bool = True

    @property
    def widths(self) -> list[int]:
        """How many features each column gives."""
        return [len(self.categories[k]) if k in self.categories else 1 for k in range(self.count)]

    @property
    def features(self) -> int:
        """The number of features."""
        return self.count + sum(len(categories) - 1 for categories in self.categories.values())

    @property
    def feature_names(self) -> list[str]:
        """The columns' names or numbers; a category's feature is like `colour=red`."""
        first = 1 if self.index_base is None else self.index_base
        names = self.names or [str(k + first) for k in range(self.count)]
        return [
            feature
            for k, name in enumerate(names)
            for feature in ([f"{name}={text}" for text in self.categories[k]] if k in self.categories else [name])
        ]


@dataclass(eq=False)
class Observations:
    """The contents of a data file.

    Attributes:
        X: The features, as a numpy or a sparse array. A missing cell, where allowed, is NaN.
        labels: Each row's label as a pandas Categorical of text, or None if the file has no labels.
        lines: The line of the file on which each row starts.
        columns: The layout.
        label_source: Where the labels stand, in words.
        notes: What the user should be told: all that was skipped, dropped or assumed.
        written: X as text, with every digit of the file, if the options ask for it.
        declared_labels: The labels that the file declares.
    """

    X: Any
    labels: Any
    lines: np.ndarray
    columns: Columns
    label_source: str
    notes: list[str] = field(default_factory=list)
    written: np.ndarray | None = None
    declared_labels: Sequence[str] = ()
