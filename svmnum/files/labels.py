"""From labels as they are written to classes."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from svmnum.errors import DataError
from svmnum.files.cells import ALWAYS_MISSING, ANY_MISSING, counted, is_number, listed, quoted, tidy
from svmnum.files.records import Observations, Options

MAX_LABELS = 1000

_FEW_CLASSES = 10
_NUMBER = re.compile(r"[+-]?(?:\d{1,99}(?:[.,]\d{0,99})?|[.,]\d{1,99})(?:[eE][+-]?\d{1,3})?", re.ASCII)


@dataclass(frozen=True)
class Classes:
    """The labels, from least to greatest; of two, the first counts as -1 and the second as +1.

    With `against_rest`, there are two, and the first stands for all labels but the second.
    """

    labels: tuple[str, ...]
    against_rest: bool = False


def label_key(label: str) -> Fraction | str:
    """What makes two spellings one label: +1, 1 and 1.0 are the same."""
    text = tidy(label)
    number = text.replace("−", "-")
    return Fraction(number.replace(",", ".")) if _NUMBER.fullmatch(number) else text


def in_order(labels: list[str]) -> list[str]:
    """From least to greatest: as numbers if all are, else as text."""
    if all(isinstance(label_key(label), Fraction) for label in labels):
        return sorted(labels, key=label_key)
    return sorted(labels)


def twins(labels: Sequence[str]) -> str:
    """A remark on the first two labels that are probably one, or nothing."""
    first: dict[str, str] = {}
    for label in labels:
        twin = first.setdefault(unicodedata.normalize("NFKC", label).casefold().removesuffix("."), label)
        if twin != label:
            what = "letter case" if twin.casefold() == label.casefold() else "a full stop or the form of their letters"
            return f"; {quoted(twin)} and {quoted(label)} differ in {what} only"
    return ""


def distinct_labels(rows: Observations, known: Sequence[str] = ()) -> tuple[list[str], np.ndarray]:
    """The labels, each as first spelled, and each row's place among them, which is -1 where its label is missing.

    The `known` labels are never taken for a missing value.
    """
    written, first_rows, codes = np.unique(rows.labels.codes, return_index=True, return_inverse=True)
    if len(written) > MAX_LABELS:
        raise DataError(
            f"{rows.label_source} holds {len(written):,} different values, far too many for labels"
            + ("; name the label's column with --label" if rows.columns.index_base is None else "")
        )
    texts = [tidy(text) for text in rows.labels.categories[written].tolist()]
    keys = [label_key(text) for text in texts]
    missing = ALWAYS_MISSING | (ANY_MISSING - {label.lower() for label in known})
    # NA may be North America, and "-" the opposite of "+": such a word is a label where a second one is lacking.
    plain = {key for key, text in zip(keys, texts, strict=True) if text.lower() not in missing}
    if not any(isinstance(key, Fraction) for key in plain):
        missing = ALWAYS_MISSING if len(plain) < 2 else missing - ({"none"} & set(texts))
    labels: list[str] = []
    place_of: dict[Fraction | str, int] = {}
    for k in np.argsort(first_rows):
        if texts[k].lower() not in missing and keys[k] not in place_of:
            place_of[keys[k]] = len(labels)
            labels.append(texts[k])
    return labels, np.array([place_of.get(key, -1) for key in keys])[codes]


def find_classes(rows: Observations, options: Options) -> tuple[np.ndarray, Classes]:
    """Each row's place among the classes, and the classes."""
    labels, places = distinct_labels(rows, rows.declared_labels)
    elsewhere = "; if the label is another column, name it with --label" if rows.columns.index_base is None else ""
    if len(labels) == 1:
        raise DataError(
            f"{rows.label_source} holds one class only, {quoted(labels[0])}, and a fit needs two{elsewhere}"
        )
    if options.positive is not None:
        if (chosen := known_places([options.positive], Classes(tuple(labels)))[0]) < 0:
            where = f"{rows.label_source}: {listed(map(quoted, labels))}"
            raise DataError(f"--positive {quoted(options.positive)} is none of the labels in {where}")
        others = labels[:chosen] + labels[chosen + 1 :]
        if len(others) > 1:
            rows.notes.append(f"the negative class joins {listed(map(quoted, others))}")
        negative = others[0] if len(others) == 1 else f"not {labels[chosen]}"
        return (places == chosen).astype(int), Classes((negative, labels[chosen]), len(others) > 1)
    if len(labels) > 2:
        _check_many(rows, labels, places, options, elsewhere)
    ordered = in_order(labels)
    return np.array([ordered.index(label) for label in labels])[places], Classes(tuple(ordered))


def known_places(labels: Sequence[str], classes: Classes, exactly: bool = False) -> np.ndarray:
    """The place of each label among a model's classes, or -1. Any label is one of "the rest", unless `exactly`."""
    places = {label_key(label): place for place, label in enumerate(classes.labels)}
    otherwise = 0 if classes.against_rest and not exactly else -1
    return np.array([places.get(label_key(label), otherwise) for label in labels], dtype=int)


def describe_classes(places: np.ndarray, classes: Classes) -> str:
    """A sentence on the classes and their sizes."""
    sizes = [
        f"{quoted(label)} ({counted(int(size), 'row')})"
        for label, size in zip(classes.labels, np.bincount(places), strict=True)
    ]
    if len(sizes) == 2:
        return f"the positive class is {sizes[1]}, the negative {sizes[0]}"
    return f"there are {len(sizes):,} classes: {listed(sizes, 10)}{twins(classes.labels)}"


def _check_many(rows: Observations, labels: list[str], places: np.ndarray, options: Options, elsewhere: str) -> None:
    """More than two labels may be a header, a slip of the pen or a column of measurements."""
    _, first_rows, counts = np.unique(places, return_index=True, return_counts=True)
    if counts[0] == 1 and rows.columns.names is None and elsewhere and options.header is None:
        is_only_word = not is_number(labels[0]) and all(map(is_number, labels[1:]))
        steps = np.sign(np.diff(rows.X[0]))
        if is_only_word or (counts[1:].min() > 1 and len(steps) and abs(steps.sum()) == len(steps)):
            raise DataError(
                f"only line {rows.lines[0]} has the label {quoted(labels[0])}; "
                "if this line names the columns, pass --header, and otherwise --no-header"
            )
    # The rarest come first, since a slip of the pen is rare.
    shown = [
        f"{quoted(labels[k])} ({'only' if counts[k] == 1 else f'{counts[k]:,} rows, first'} "
        f"on line {rows.lines[first_rows[k]]})"
        for k in np.argsort(counts, kind="stable")
    ]
    holds = f"{rows.label_source} holds {len(labels):,} labels"
    if options.two_classes_for:
        raise DataError(
            f"{holds}, and {options.two_classes_for} needs two: {listed(shown, 4)}. "
            f"--positive LABEL sets one against the rest{elsewhere}"
        )
    has_fractions = any(isinstance(key := label_key(label), Fraction) and key.denominator > 1 for label in labels)
    lonely = int(np.sum(counts == 1))
    signs = [has_fractions, len(labels) > _FEW_CLASSES, 2 * lonely > len(labels)]
    if sum(signs) > 1 and not rows.declared_labels:
        raise DataError(f"{holds} in {len(places):,} rows: these are measurements or names, not classes{elsewhere}")
    if lonely:
        rows.notes.append(f"a class of one row may be a slip of the pen: {listed(shown[:lonely])}")
