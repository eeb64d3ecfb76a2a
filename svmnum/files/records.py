"""What the readers are told, and what they hand back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Options:
    """The user's word on how a file is to be read; None leaves the matter to the reader."""

    label: str | None = None
    positive: str | None = None
    drop_missing: bool = False
    header: bool | None = None
    decimal: str | None = None  # "." or ","
    exact_cells: int = 0  # data of up to this many cells is also kept digit for digit
    progress: Callable[[float], None] = lambda share_done: None


@dataclass(frozen=True)
class Columns:
    """How a training file was laid out, so that a later file can be read the same way.

    Attributes:
        count: The number of features.
        names: The features' names, if the table had a header.
        label_name: The label's name, likewise.
        label_place: How many features stood to the left of the label.
        index_base: The index of the first feature, 0 or 1, if the file was LIBSVM text.
    """

    count: int
    names: tuple[str, ...] | None
    label_name: str | None
    label_place: int
    index_base: int | None


@dataclass(eq=False)
class Rows:
    """The contents of a data file.

    Attributes:
        X: The features, as a numpy array or a CSR matrix. A missing cell, where allowed, is NaN.
        labels: Each row's label as a pandas Categorical of text, or None if the file has no labels.
        lines: The line of the file on which each row starts.
        columns: The layout.
        label_source: Where the labels stand, in words.
        notes: What the user should be told: all that was skipped, dropped or assumed.
        written: X as text, with every digit of the file, if the options ask for it.
    """

    X: Any
    labels: Any
    lines: np.ndarray
    columns: Columns
    label_source: str
    notes: list[str] = field(default_factory=list)
    written: np.ndarray | None = None
