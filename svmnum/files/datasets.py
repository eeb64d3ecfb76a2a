"""Read a data file of any format, to fit a model or to apply one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from svmnum.errors import DataError
from svmnum.files.arff import arff_table, is_arff
from svmnum.files.categories import one_hot, without_unused
from svmnum.files.cells import counted, line_list, listed, missing_cell, quoted
from svmnum.files.features import model_rows, training_rows
from svmnum.files.labels import MAX_LABELS, Classes, describe_classes, distinct_labels, find_classes, known_places
from svmnum.files.layout import Clues, find_layout
from svmnum.files.libsvm import is_libsvm, read_libsvm
from svmnum.files.records import Columns, Observations, Options
from svmnum.files.separators import find_separator, without_counts, without_doubled_tabs
from svmnum.files.source import plain_text, read_bytes
from svmnum.files.tables import DataTable
from svmnum.files.workbook import workbook_text
from svmnum.numeric.inputs import WHOLE_LIMIT


@dataclass(eq=False, kw_only=True)
class Dataset(Observations):
    """Rows ready for use, with their categories coded one-hot.

    Attributes:
        places: Each row's place among the classes. In data for a model it is -1 where the file does not tell.
        report: What was read, then all that was skipped, dropped or assumed, a sentence each.
        unknown: How many rows have a label that the model does not know.
    """

    places: np.ndarray
    classes: Classes
    report: list[str]
    unknown: int

    @property
    def y(self) -> np.ndarray:
        """Each row's class as -1 or +1, where there are two; 0 where the file does not tell."""
        return np.array([-1.0, 1.0, 0.0])[self.places]


def read_for_fit(path: str | Path, options: Options) -> Dataset:
    """Labelled rows of two classes or more."""
    with naming(path):
        rows = _read(path, options, None, None)
        if rows.labels is None:
            raise DataError("the rows have no labels")
        unlabelled = distinct_labels(rows, rows.declared_labels)[1] < 0
        if unlabelled.any() and not options.drop_missing:
            row = unlabelled.argmax()
            raise missing_cell(f"line {rows.lines[row]}, the label in {rows.label_source}", rows.labels[row])
        rows = without_unused(_complete(rows, unlabelled)) if options.drop_missing else rows
        places, classes = find_classes(rows, options)
    rows.notes.insert(0, describe_classes(places, classes))
    return _dataset(one_hot(rows), places, classes)


def read_for_model(path: str | Path, options: Options, columns: Columns, classes: Classes) -> Dataset:
    """Rows with a model's features in the model's order, with or without labels."""
    with naming(path):
        rows = _read(path, options, columns, classes)
        rows = _complete(rows, np.zeros(len(rows.lines), dtype=bool)) if options.drop_missing else rows
        places, strangers = np.full(len(rows.lines), -1), 0
        # --label may name a column just to leave it out, such as one of identifiers.
        if rows.labels is not None and (options.label is None or len(rows.labels.categories) <= MAX_LABELS):
            labels, places = distinct_labels(rows, classes.labels)
            known = known_places(labels, classes)
            places, strangers = np.append(known, -1)[places], int(np.append(known < 0, False)[places].sum())
            if unknown := [quoted(label) for label, place in zip(labels, known, strict=True) if place < 0]:
                rows.notes.append(f"labels that the model does not know count as mistakes: {listed(unknown)}")
    return _dataset(one_hot(rows), places, classes, strangers)


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Put the file's name before the message of any DataError."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{path}: {error}") from error


def _read(path: str | Path, options: Options, model: Columns | None, classes: Classes | None) -> Observations:
    notes: list[str] = []
    text = read_bytes(path)
    from_workbook = text.startswith(b"PK\x03\x04")  # any other zip archive is unpacked by now
    text = plain_text(workbook_text(text, notes) if from_workbook else text, notes)
    if not from_workbook and is_arff(text):
        text, layout = arff_table(text)
    elif not from_workbook and is_libsvm(text, expected=model is not None and model.index_base is not None):
        return read_libsvm(text, options, model, notes)
    else:
        may_be_one_column = model is not None and model.count == 1
        separator = "," if from_workbook else find_separator(text, options.decimal, may_be_one_column)
        text = without_counts(without_doubled_tabs(text, notes) if separator == "\t" else text, separator, notes)
        layout = find_layout(text, separator, _clues(options, model, classes), notes)
    table = DataTable(text, layout, options, notes)
    del text  # the table may hold a copy without the header
    if model and classes:
        return model_rows(table, options, model, classes, notes)
    return training_rows(table, options, notes)


def _clues(options: Options, model: Columns | None, classes: Classes | None) -> Clues:
    flags = options.label, *options.ignore, *options.keep, *options.categorical
    named = [name for name in flags if name and not name.isdecimal()]
    names = [named] if named else []
    if model and classes:
        if model.names:
            names = [[*model.names], [*model.names, model.label_name or ""]]
        texts = {text for categories in model.categories.values() for text in categories}
        # Under a numbered header, the label's number is its place.
        label_name = model.label_name or ""
        place = model.label_place if label_name.isdecimal() and label_name not in classes.labels else None
        return Clues(options.header, names, texts.union(classes.labels) if texts else (), place)
    label = options.label or "0"
    return Clues(options.header, names, label=int(label) - 1 if label.isdecimal() and len(label) < 10 else None)


def _complete(rows: Observations, unlabelled: np.ndarray) -> Observations:
    """The rows that lack nothing."""
    if isinstance(rows.X, np.ndarray):
        dropped = unlabelled | np.isnan(rows.X).any(axis=1)
    else:
        dropped = unlabelled | np.isnan(rows.X @ np.zeros(rows.X.shape[1]))
    if dropped.all():
        hint = ""
        if isinstance(rows.X, np.ndarray) and rows.columns.names and (gaps := np.isnan(rows.X).sum(axis=0)).any():
            name = quoted(rows.columns.names[gaps.argmax()])
            hint = f"; {name} lacks {gaps.max():,} of them, and --ignore leaves a column out of a fit"
        raise DataError(f"every row has a missing value, so --drop-missing leaves none{hint}")
    if not dropped.any():
        return rows
    lines = rows.lines[dropped].tolist()
    rows.notes.append(f"dropped {counted(len(lines), 'row')} with missing values ({line_list(lines)})")
    labels = None if rows.labels is None else rows.labels[~dropped]
    written = None if rows.written is None else rows.written[~dropped]
    return replace(rows, X=rows.X[~dropped], labels=labels, lines=rows.lines[~dropped], written=written)


def _dataset(rows: Observations, places: np.ndarray, classes: Classes, unknown: int = 0) -> Dataset:
    if rows.written is None and max(rows.X.max(), -rows.X.min()) >= WHOLE_LIMIT:
        rows.notes.append("numbers above 2**53 are rounded to about 16 digits; if the rest matter, subtract an offset")
    columns = rows.columns
    form = "LIBSVM text" if columns.index_base is not None else "with a header" if columns.names else "no header"
    label = "there are no labels" if rows.labels is None else f"the label is {rows.label_source}"
    size = f"{counted(len(rows.lines), 'row')} and {counted(columns.count, 'feature column')}"
    coded = f", which give {counted(columns.features, 'feature')}" if columns.categories else ""
    report = [f"read {size} ({form}){coded}; {label}", *rows.notes]
    return Dataset(**vars(rows), places=places, classes=classes, report=report, unknown=unknown)
