"""From the columns of a table to features and labels. A column of categories becomes one of codes."""

from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np
import pandas as pd

from svmnum.errors import DataError
from svmnum.files.categories import UNSEEN, category_note, known_codes, learn_codes
from svmnum.files.cells import is_missing, is_number, is_row_name, line_list, listed, quoted, require_single_values
from svmnum.files.identifiers import counts_rows, likeness
from svmnum.files.labels import Classes, known_places
from svmnum.files.matching import Roles, flag_value, model_columns, one_too_many, training_columns
from svmnum.files.records import Columns, Observations, Options
from svmnum.files.tables import DataTable

_LABEL_NAMES = ("label", "class", "target", "outcome")
_MOST_NOTES = 5


def training_rows(table: DataTable, options: Options, notes: list[str]) -> Observations:
    """The rows of a training table, with a note on each column that may not be what the user thinks."""
    roles = training_columns(table, options, notes)
    worded = {*table.worded(roles.features), *roles.declared}
    X, texts = table.read(roles.features, [k for k in table.used if k in worded or k == roles.label])
    categories = {}
    for place, column in enumerate(roles.features):
        if column in worded:
            X[:, place], categories[place] = learn_codes(table, column, texts[column], column in roles.declared)
    coded = [(table.describe(roles.features[place]), values) for place, values in categories.items()]
    if len(coded) > _MOST_NOTES:
        notes.append(f"{len(coded):,} columns hold categories, coded one-hot: {listed(place for place, _ in coded)}")
    else:
        notes.extend(category_note(place, values) for place, values in coded)
    notes.extend(_identifier_notes(table, roles, X, categories))
    if roles.label is not None:
        notes.extend(islice(_echo_notes(table, roles.features, X, texts[roles.label]), _MOST_NOTES))
    if options.label is None and roles.label is not None and not table.layout.outputs:
        require_single_values(list(texts[roles.label].categories), table.describe(roles.label), "it as --label")
        notes.extend(_label_notes(table, roles, texts))
    return _rows(table, roles, X, texts, categories, options, notes)


def model_rows(table: DataTable, options: Options, model: Columns, classes: Classes, notes: list[str]) -> Observations:
    """The rows of a table, with the model's columns and categories."""
    roles = model_columns(table, options, model, classes, notes)
    worded = [roles.features[place] for place in model.categories]
    X, texts = table.read(roles.features, worded if roles.label is None else [*worded, roles.label])
    for (place, categories), column in zip(model.categories.items(), worded, strict=True):
        X[:, place] = known_codes(texts[column], categories)
        if len(rows := np.flatnonzero(X[:, place] == UNSEEN)):
            notes.append(
                f"{table.describe(column)} holds {listed(map(quoted, texts[column][rows].unique()))}, which training "
                f"never saw ({line_list(table.lines[rows].tolist())}); such a row is in none of the known categories"
            )
    if roles.label is not None and options.label is None and not (table.names and model.names):
        _require_label(table, roles, X[:, 0], texts[roles.label], model, classes)
    return _rows(table, roles, X, texts, model.categories, options, notes)


def _require_label(
    table: DataTable, roles: Roles, first: np.ndarray, cells: pd.Categorical, model: Columns, classes: Classes
) -> None:
    """Only its place made a column the label. It may be a feature instead, pushed there by an identifier."""
    label, texts = roles.label or 0, [text for text in cells.categories.tolist() if not is_missing(text)]
    strays = [text for text, place in zip(texts, known_places(texts, classes), strict=True) if place < 0]
    strays = strays or [text for text in texts if classes.against_rest and not is_row_name(text)]
    if strays and 2 * cells.isin(strays).sum() > cells.isin(texts).sum():
        raise DataError(
            f"has one column more than the model has features, but {table.describe(label)} holds "
            f"{listed(map(quoted, strays), 3)}, not the model's labels; name the column to leave out with --ignore, "
            "or the label with --label" + ", or pass --decimal comma if these are decimals" * (model.count == 1)
        )
    if texts and all(map(is_number, texts)) and table.used[0] == roles.features[0] and 0 not in model.categories:
        may_identify = len(np.unique(first)) == len(first) and not (first % 1).any()
        if (strays and may_identify) or (counts_rows(first) and not model.counts_rows):
            raise one_too_many(label, roles.features[0])


def _identifier_notes(table: DataTable, roles: Roles, X: np.ndarray, categories: Mapping[int, object]) -> list[str]:
    notes = []
    for place, column in enumerate(roles.features):
        name = table.names[column] if table.names else None
        looks = likeness(X[:, place], name, is_first=place == 0, is_text=place in categories)
        if name == "" and column == 0:
            looks = looks or "the index of a data frame"
        if looks and column not in roles.kept:
            flag = f"--ignore {flag_value(table, column)}"
            notes.append(f"{table.describe(column)} looks like {looks}, but is used as a feature; {flag} leaves it out")
    return notes[:_MOST_NOTES]


def _label_notes(table: DataTable, roles: Roles, texts: Mapping[int, pd.Categorical]) -> Iterator[str]:
    """The last column is the label by default only, and a column of words elsewhere may be the true one."""
    names = [name.lower() for name in table.names or [""] * table.layout.width]
    if roles.label is None or names[roles.label] in _LABEL_NAMES:
        return
    likely = [k for k in roles.features if names[k] in _LABEL_NAMES]
    labels = texts[roles.label].categories
    if len(texts) == 2 and all(map(is_number, labels[:100])) and not set(labels) <= {"0", "1", "-1", "+1"}:
        likely += [k for k in roles.features if k in texts and k not in roles.declared]
    for column in likely[:1]:
        yield f"if {table.describe(column)} is the label, pass --label {flag_value(table, column)}"


def _echo_notes(table: DataTable, features: list[int], X: np.ndarray, labels: pd.Categorical) -> Iterator[str]:
    """A column that the label alone decides gives a perfect fit, and is unknown when it is time to predict."""
    _, first_rows, codes = np.unique(labels.codes, return_index=True, return_inverse=True)
    if len(codes) < len(first_rows) + 2:
        return
    own, first = X[:200], X[first_rows[codes[:200]]]
    for place in np.flatnonzero(~((own < first) | (own > first)).any(axis=0)):
        by_label = pd.Series(X[:, place]).groupby(codes)
        if by_label.nunique().max() == 1 < by_label.first().nunique():
            name, flag = table.describe(features[place]), flag_value(table, features[place])
            yield f"{name} only restates the label, but is used as a feature; --ignore {flag} leaves it out"


def _rows(
    table: DataTable,
    roles: Roles,
    X: np.ndarray,
    texts: Mapping[int, pd.Categorical],
    categories: Mapping[int, tuple[str, ...]],
    options: Options,
    notes: list[str],
) -> Observations:
    features, label = roles.features, roles.label
    for place in () if options.drop_missing else categories:
        if (gaps := np.isnan(X[:, place])).any():
            raise table.fault(row := int(gaps.argmax()), features[place], texts[features[place]][row])
    every = sorted([*features, *roles.ignored, *([] if label is None else [label])])
    columns = Columns(
        count=len(features),
        names=tuple(table.names[k] for k in features) if table.names else None,
        label_name=table.names[label] if table.names and label is not None else None,
        label_place=sum(label is None or k < label for k in features),
        index_base=None,
        categories=categories,
        ignored=tuple(every.index(k) for k in roles.ignored),
        counts_rows=counts_rows(X[:, 0], least=2),
    )
    written = table.written(features) if len(X) * columns.features <= options.exact_cells else None
    if label is None:
        return Observations(X, None, table.lines, columns, "", notes, written)
    kind = table.layout.kinds[label] if table.layout.kinds else None
    declared = kind if isinstance(kind, tuple) else ()
    return Observations(X, texts[label], table.lines, columns, table.describe(label), notes, written, declared)
