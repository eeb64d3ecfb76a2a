"""Tell a header that numbers the columns, as pandas writes it for an array, from a first row of data."""

from itertools import dropwhile

from svmnum.files.cells import is_missing, is_number, is_row_name, tidy

_LONG_RUN = 5  # no row of data starts 0, 1, 2, 3, 4 by chance
_MANY_ROWS = 5


def numbers_the_columns(names: list[str]) -> bool:
    """Whether the cells count up from 0 or 1, apart from words; a second count from 0 is a joined frame's."""
    filled = list(dropwhile(lambda name: not name, names))
    numbers = [name for name in filled if is_number(name)]
    if not numbers or len(filled) < 2 or "" in filled or len(filled) - len(numbers) > 2:
        return False
    if numbers[0] == "1":
        return len(numbers) > 1 and numbers == [str(k + 1) for k in range(len(numbers))]
    split = numbers.index("0", 1) if "0" in numbers[1:] else len(numbers)
    runs = [str(k) for length in (split, len(numbers) - split) for k in range(length)]
    return numbers == runs and max(split, len(numbers) - split) > (len(numbers) > 1)


def is_unlike_data(names: list[str], below: list[list[str]], label: int | None) -> bool:
    """Whether anything shows that these numbered cells do not belong to the rows below.

    Args:
        names: The cells, of which `numbers_the_columns` holds.
        below: The next rows, all at least as wide.
        label: The column of the labels, if it is known.
    """
    columns = [[cell for row in below if not is_missing(cell := tidy(row[k]))] for k in range(len(names))]
    if not names[0] and all(map(is_row_name, columns[0])):
        return True
    pairs = [(name, cells) for name, cells in zip(names, columns, strict=True) if name and cells]
    if any(not is_number(name) and name in cells for name, cells in pairs):
        return False
    if any(len(cells) > 1 and all(is_number(cell) != is_number(name) for cell in cells) for name, cells in pairs):
        return True
    numbers = [name for name in names if is_number(name)]
    if "0" in numbers and str(_LONG_RUN - 1) in numbers:
        return True
    if label is not None and -len(names) <= label < len(names):
        classes = {cell.removesuffix(".0") for cell in columns[label]}
        # Data sorted by class may show one class only in its first rows.
        if names[label] not in classes and (1 < len(classes) < len(below) or len(below) > 100):
            return True
    # A program that writes 2.0 for a measurement would not write 0 and 1 in the same columns.
    decimals = [cells for name, cells in pairs if is_number(name) and not any(map(str.isdecimal, cells))]
    if "0" not in numbers or 2 * len(decimals) < len(numbers):
        return False
    return (len(below) >= _MANY_ROWS and len(numbers) > 1) or any(
        cell.endswith((".0", ",0")) for cells in decimals for cell in cells
    )
