"""Read LIBSVM text. scikit-learn's reader will not do: it refuses unsorted indices, and names no line."""

import io
import math
import re
from array import array
from itertools import islice, takewhile

import numpy as np
import pandas as pd
from scipy import sparse

from svmnum.errors import DataError
from svmnum.files.cells import counted, is_missing, missing_cell, plain_number, quoted, to_number
from svmnum.files.records import Columns, Observations, Options

MAX_INDEX = 10_000_000

_LINES_AT_ONCE = 20_000
# Short enough in index and exponent to be within the limit and finite.
_PLAIN_PAIR = re.compile(rb"\d{1,7}:[+-]?(?:\d{1,99}(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,2})?")
# With all digits alike, a file has few shapes of pairs, and each is matched once.
_SHAPE = bytes.maketrans(b"123456789", b"000000000")
_SEVERAL_LABELS = re.compile(rb"[+-]?\d+(?:(?:,\s*|\s+)[+-]?\d+)+(?=\s+\d+:\S+\s+\d+:)")
_STARTS_WITH_PAIR = re.compile(rb"(?:[^\s:;]+\s+)?[+-]?[\w.]+:[^\s:;,]*(?:,\d+)?(?:\s|\Z)")


def is_libsvm(text: bytes, expected: bool) -> bool:
    """Whether most of the first rows have pairs. Rows of a label alone fit either format: `expected` decides."""
    lines = (content for line in io.BytesIO(text) if (content := line.partition(b"#")[0].strip()))
    telling = list(islice((line for line in lines if re.search(rb"[\s:;,|]", line)), 50))
    if not telling:
        return expected
    # A table's column of clock times looks like pairs, but cells without a colon follow it.
    with_pairs = [line for line in telling if _STARTS_WITH_PAIR.match(line) or _SEVERAL_LABELS.match(line)]
    return 2 * len(with_pairs) >= len(telling) and any(b":" in line.rsplit(None, 1)[-1] for line in with_pairs)


def read_libsvm(text: bytes, options: Options, model: Columns | None, notes: list[str]) -> Observations:
    """The rows as a sparse array: with the model's index base and width if there is one, else with the file's own."""
    if options.label not in (None, "1"):
        raise DataError("is LIBSVM text, where the label comes first; --label is for tables")
    if options.ignore or options.keep or options.categorical:
        raise DataError("is LIBSVM text; --ignore, --keep and --categorical are for tables")
    if model and model.categories:
        raise DataError("is LIBSVM text, but the model was fitted to a table with categories")
    lines, labels, starts, indices, values = _parse(text, options)
    if not len(lines):
        raise DataError("the file has no rows of data")

    def line_of(entry: int) -> int:
        return lines[np.searchsorted(starts, entry, side="right") - 1]

    X = sparse.csr_array((values, indices, starts), shape=(len(lines), MAX_INDEX + 1))
    X.sort_indices()
    if not X.has_canonical_format:
        entry = int(np.setdiff1d(np.flatnonzero(np.diff(X.indices) == 0) + 1, starts)[0])
        raise DataError(f"line {line_of(entry)}: index {X.indices[entry]} appears twice")
    base = 0 if X.nnz and X.indices.min() == 0 else 1
    if model and model.index_base is not None:
        if base < model.index_base:
            raise DataError(
                f"line {line_of(int(X.indices.argmin()))} has index 0, but the training file counted from 1; "
                "number the features of both files alike"
            )
        base = model.index_base
    else:
        notes.append(f"indices count from {base}")
    width = int(X.indices.max()) + 1 - base if X.nnz else 0
    count = model.count if model else width
    if not count:
        raise DataError("no row has a feature")
    X = sparse.csr_array((X.data, X.indices - base, X.indptr), shape=(len(lines), max(width, count)))
    if width > count:
        unseen = counted(int(np.sum(X.indices >= count)), "value")
        notes.append(f"ignored {unseen} past index {count - 1 + base}: no training row had those features")
        X = X[:, :count]
    if not model and base == 0 and _looks_like_a_kernel(X):
        notes.append(
            "this looks like LIBSVM's precomputed kernel, since index 0 numbers the rows, but it was read as plain "
            "features; fit a kernel matrix in Python, with svmnum.fit_kernel"
        )
    has_labels = list(labels.categories) != [""]
    columns = Columns(count, None, None, 0, base)
    written = _written(text, lines, count, base, options) if len(lines) * count <= options.exact_cells else None
    return Observations(X, labels if has_labels else None, lines, columns, "the first field", notes, written)


def _looks_like_a_kernel(X: sparse.csr_array) -> bool:
    """There, index 0 gives each row its serial number, which is the index of its own column."""
    if not 1 < X.shape[0] < X.shape[1]:
        return False
    serials = X[:, [0]].toarray().ravel()
    return bool(np.isin(serials, np.arange(1, X.shape[1])).all()) and len(np.unique(serials)) == len(serials)


def _written(text: bytes, lines: np.ndarray, count: int, base: int, options: Options) -> np.ndarray:
    """The values of rows that have been checked already, as text that keeps every digit."""
    cells, every_line = np.full((len(lines), count), "0", dtype=object), text.split(b"\n")
    for row, line in enumerate(lines):
        for pair in every_line[line - 1].partition(b"#")[0].decode().split():
            index, colon, cell = pair.partition(":")
            if colon and index.isdecimal() and (column := int(index.lstrip("0") or "0") - base) < count:
                cells[row, column] = plain_number(cell, options.decimal or ".") or plain_number(cell, ".")
    return cells


def _parse(text: bytes, options: Options) -> tuple[np.ndarray, pd.Categorical, np.ndarray, np.ndarray, np.ndarray]:
    lines, codes, starts = array("q"), array("i"), array("q", [0])
    spellings: dict[bytes, int] = {}
    plain: set[bytes] = set()
    most = text.count(b":")
    indices, values = np.empty(most, dtype=np.int32), np.empty(most)
    stream = io.BytesIO(text)
    numbered = enumerate(stream, 1)
    while batch := list(islice(numbered, _LINES_AT_ONCE)):
        first, pieces = starts[-1], []
        for line, content in batch:
            fields = content.partition(b"#")[0].split(None, 1)
            if not fields:
                continue
            if b":" in fields[0]:
                fields = [b"", b" ".join(fields)]
            pairs = fields[1].rstrip() if len(fields) > 1 else b""
            if fields[0] not in spellings:
                _require_one_label(content, line, options)
                spellings[fields[0]] = len(spellings)
            if not plain.issuperset(shapes := pairs.translate(_SHAPE).split()):
                plain.update(filter(_PLAIN_PAIR.fullmatch, shapes))
                if not plain.issuperset(shapes):
                    _require_one_label(content, line, options)
                    pairs = _checked_pairs(pairs.decode(), line, options)
            lines.append(line)
            codes.append(spellings[fields[0]])
            starts.append(starts[-1] + pairs.count(b":"))
            pieces.append(pairs)
        if starts[-1] > first:
            numbers = np.fromstring(b" ".join(pieces).replace(b":", b" "), sep=" ")
            indices[first : starts[-1]], values[first : starts[-1]] = numbers[0::2], numbers[1::2]
        options.progress(stream.tell() / len(text))
    labels = pd.Categorical.from_codes(np.array(codes), [label.decode() for label in spellings])
    small = np.int32 if most < 2**31 else np.int64  # or scipy would widen all the indices too
    return np.array(lines), labels, np.array(starts, dtype=small), indices[: starts[-1]], values[: starts[-1]]


def _require_one_label(content: bytes, line: int, options: Options) -> None:
    fields = content.partition(b"#")[0].decode().split()
    written = " ".join(takewhile(lambda field: ":" not in field, fields))
    labels = written.replace(",", " ").split()
    is_one_number = options.decimal == "," and to_number(written, ",") is not None
    if len(labels) > 1 and not is_one_number and ("," in written or ":" in fields[-1]):
        raise DataError(
            f"line {line} has several labels, {quoted(written)}, and a row can be of one class only; "
            "write a file for each label"
        )


def _checked_pairs(pairs: str, line: int, options: Options) -> bytes:
    """Pairs in a rarer spelling, written plainly; or the error that names the pair at fault."""
    plain = []
    for pair in pairs.split():
        index, colon, cell = pair.partition(":")
        if index == "qid":  # groups rows for ranking, and is no feature
            continue
        if not (colon and index.isascii() and index.isdigit()):
            raise DataError(f"line {line}: {quoted(pair)} is not index:value with a whole index of 0 or more")
        index = index.lstrip("0") or "0"
        if len(index) > 18 or int(index) > MAX_INDEX:
            raise DataError(f"line {line}: the index {quoted(index)} is past the limit of {MAX_INDEX:,}")
        mark = options.decimal or "."
        value = None if mark == "." and "," in cell else to_number(cell, mark)
        if value is None:
            if not is_missing(cell):
                raise DataError(f"line {line}, index {index}: {quoted(cell)} is not a finite number")
            if not options.drop_missing:
                raise missing_cell(f"line {line}, index {index}", cell)
        plain.append(f"{index}:{math.nan if value is None else value!r}")
    return " ".join(plain).encode()
