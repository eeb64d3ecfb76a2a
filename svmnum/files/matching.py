"""Decide which columns of a table are the features and which is the label."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from svmnum.errors import DataError
from svmnum.files.cells import counted, is_number, listed, name_key, quoted
from svmnum.files.records import Columns
from svmnum.files.tables import Table


def training_columns(table: Table, label: str | None, notes: list[str]) -> tuple[list[int], int]:
    """The features and the label of a training table."""
    chosen = table.used[-1] if label is None else _find(table, label)
    features = _without_row_names(table, [k for k in table.used if k != chosen], notes)
    if not features:
        raise DataError("has one column only, and a fit needs a label and at least one feature")
    return features, chosen


def model_columns(table: Table, label: str | None, model: Columns, notes: list[str]) -> tuple[list[int], int | None]:
    """The model's features, in the model's order, and the label if the table has one."""
    chosen = None if label is None else _find(table, label)
    others = [k for k in table.used if k != chosen]
    if table.names and model.names:
        return _by_name(table, others, chosen, model, notes)
    if model.names:
        notes.append("there is no header, so the columns are taken in the order of the training file")
    others = _without_row_names(table, others, notes)
    if chosen is None and len(others) == model.count + 1:
        chosen = others.pop(model.label_place if model.index_base is None else -1)
    if len(others) != model.count:
        raise DataError(
            f"has {counted(len(others), 'column')}{'' if chosen is None else ' beside the label'}, "
            f"but the model has {counted(model.count, 'feature')}"
        )
    return others, chosen


def _by_name(
    table: Table, others: list[int], label: int | None, model: Columns, notes: list[str]
) -> tuple[list[int], int | None]:
    names, wanted = table.names or [], model.names or ()
    # Letter case is ignored, unless it alone tells two columns apart.
    present = [names[k] for k in others]
    case_matters = any(len(set(map(name_key, group))) < len(set(group)) for group in (wanted, present))
    key = str if case_matters else name_key
    places = dict(zip(_numbered(map(key, present)), others, strict=True))
    keys = _numbered(map(key, wanted))
    if absent := [quoted(name) for name, found in zip(wanted, keys, strict=True) if found not in places]:
        raise DataError(f"lacks {counted(len(absent), 'column')} of the model: {listed(absent)}")
    features = [places.pop(found) for found in keys]
    taken = {name for name, _ in keys}
    if repeated := [name for name, _ in places if name and name in taken and name != key(model.label_name or "")]:
        raise DataError(f"more than one column is named {quoted(repeated[0])}; rename those that are not the feature")
    if label is None:
        label = places.pop((key(model.label_name or ""), 1), None) if model.label_name else None
    if places:
        notes.append(f"the model does not use {listed(map(table.describe, places.values()))}")
    return features, label


def _numbered(names: Iterable[str]) -> list[tuple[str, int]]:
    """Each name with its count so far, so that columns of one name are matched in their order."""
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append((name, seen[name]))
    return numbered


def _find(table: Table, wanted: str) -> int:
    names = table.names or []
    matches = [k for k in table.used if names and names[k] == wanted]
    matches = matches or [k for k in table.used if names and name_key(names[k]) == name_key(wanted)]
    if len(matches) > 1:
        raise DataError(
            f"columns {listed(k + 1 for k in matches)} are all named {quoted(wanted)}; give --label a number"
        )
    if matches:
        return matches[0]
    if wanted.isdecimal() and len(wanted) < 10 and int(wanted) - 1 in table.used:
        return int(wanted) - 1
    choices = f"one of {listed((quoted(name) for name in names if name), 12)}, or " if names else ""
    raise DataError(
        f"has no column {quoted(wanted)}{'' if names else ' (and no header)'}; "
        f"--label takes {choices}a position from {table.used[0] + 1} to {table.used[-1] + 1}"
    )


def _without_row_names(table: Table, columns: list[int], notes: list[str]) -> list[int]:
    """pandas and R write the rows' names or numbers first, under an empty header cell. They are no feature."""
    if not table.names or len(columns) < 2 or columns[0] != 0 or table.names[0] not in ("", "Unnamed: 0"):
        return columns
    cells = table.texts(0)
    if len(set(cells)) < len(cells) or not all(cell.strip().isdecimal() or not is_number(cell) for cell in cells):
        return columns
    notes.append("left out column 1, which has no name and only numbers or names the rows")
    return columns[1:]
