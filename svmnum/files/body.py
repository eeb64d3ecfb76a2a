"""What a typical row of a table's data looks like, and so whether a line above it is data too."""

from collections import Counter
from collections.abc import Collection
from operator import eq

from svmnum.files.cells import is_missing, is_number, name_key, tidy
from svmnum.files.separators import Record, filled_length


class Body:
    """The rows of data among the first rows of a file.

    Attributes:
        rows: Those of the commonest length.
        width: Their number of cells, without empty ones at the end.
        numeric: The columns that mostly hold numbers.
    """

    def __init__(self, sample: list[Record], known_texts: Collection[str]) -> None:
        every = [cells for _, cells in sample]
        has_numbers = any(is_number(cell) for cells in every[len(every) // 2 :] for cell in cells)
        rows = [cells for cells in every if any(map(is_number, cells))] if has_numbers else every[1:] or every
        lengths = Counter(len(cells) for cells in rows)
        length = max(lengths, key=lambda length: (lengths[length], length))
        self.rows = [cells for cells in rows if len(cells) == length]
        self.width = max(map(filled_length, self.rows))
        self.numeric = [k for k in range(self.width) if self._is_numeric(k)]
        self._known_texts = known_texts
        self._identities = {id(cells) for cells in self.rows}
        worded = set(range(self.width)).difference(self.numeric)
        self._texts = {k: Counter(tidy(cells[k]) for cells in self.rows) for k in worded}

    def _is_numeric(self, column: int) -> bool:
        cells = [cells[column] for cells in self.rows[-15:] if not is_missing(cells[column])]
        return bool(cells) and 2 * sum(map(is_number, cells)) >= len(cells)

    def numbers_in(self, cells: list[str]) -> int:
        """How many of the cells are numbers where the data has numbers."""
        return sum(is_number(cells[k]) for k in self.numeric if k < len(cells))

    def is_full_row(self, cells: list[str]) -> bool:
        """Whether the cells are as many as the data's, and mostly numbers where those are."""
        return len(cells) >= self.width and 2 * self.numbers_in(cells) > len(self.numeric)

    def likeness(self, cells: list[str]) -> float:
        """Of the columns in which texts repeat, the share where this row has a text that the data has too."""
        shared = repeating = 0
        for k, counts in self._texts.items():
            text = tidy(cells[k]) if k < len(cells) else ""
            is_shared = bool(text) and (text in self._known_texts or counts[text] > self._copies(cells))
            shared += is_shared
            repeating += is_shared or any(count > 1 for other, count in counts.items() if other)
        return shared / max(repeating, 1)

    def shares_texts(self, cells: list[str]) -> bool:
        """Whether the row's labels and categories are mostly those of the data. A name may be one by chance."""
        return self.likeness(cells) > 0.5

    def _copies(self, cells: list[str]) -> int:
        """A header may be repeated further down, and is no data for that. In a table of words, rows do repeat."""
        return self.rows.count(cells) if self.numeric else id(cells) in self._identities

    def is_repeated_apart(self, every: list[list[str]], row: int) -> bool:
        """Whether this row of words comes again, and shares no word with the other rows, which have two labels."""
        first, *below = ([name_key(cell) for cell in cells[: self.width]] for cells in every[row:])
        others = [cells for cells in below if cells != first and len(cells) == len(first)]
        if self.numeric or first not in below or any(tidy(cell) in self._known_texts for cell in every[row]):
            return False
        return len({cells[-1] for cells in others}) > 1 and not any(any(map(eq, cells, first)) for cells in others)

    def is_title(self, cells: list[str]) -> bool:
        """Whether the row is neither data nor a header."""
        filled = [cell for cell in cells if cell.strip()]
        if is_missing(filled[0]) or is_number(filled[0]) or self.shares_texts(cells):
            return False
        if len(filled) == 1 < self.width:
            return True
        if filled[0].startswith("#"):
            return not self.is_full_row(cells)
        # A row of data would need two faults to look like this: another width, and a word in place of a number.
        is_wordy = not any(map(is_number, filled)) or cells.index(filled[0]) in self.numeric
        return is_wordy and filled_length(cells) != self.width
