"""Decide which columns of a table are the features and which is the label."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from svmnum.errors import DataError
from svmnum.files.cells import counted, is_missing, is_number, listed, name_key, quoted
from svmnum.files.identifiers import is_identifier, row_name_columns
from svmnum.files.labels import Classes, known_places
from svmnum.files.records import Columns, Options
from svmnum.files.tables import DataTable


class Roles(NamedTuple):
    """What the columns of a table are for. The user called the `declared` features categories, and `kept` others."""

    features: list[int]
    label: int | None
    ignored: list[int]
    declared: Sequence[int] = ()
    kept: Sequence[int] = ()


def training_columns(table: DataTable, options: Options, notes: list[str]) -> Roles:
    """The roles in a training table."""
    label, ignored, others = _chosen(table, options, notes)
    declared = [_find(table, name, "--categorical") for name in options.categorical]
    kept = [_find(table, name, "--keep") for name in options.keep]
    outputs = [k for k in table.layout.outputs if k not in ignored]
    if label is None and len(outputs) > 1:
        raise DataError(f"declares {len(outputs)} outputs, {listed(map(table.describe, outputs))}; pass --label")
    spare = [k for k in others if k not in kept]
    unfit = {k: "is not among the file's @inputs" for k in spare if k in table.layout.not_inputs}
    identifiers = [k for k in spare if k not in unfit and k not in declared and is_identifier(table, k)]
    if label is None and spare:
        # A few labels may well differ all, and be named like class_id.
        candidates = outputs or [k for k in spare if k not in identifiers or len(table.lines) < 4] or spare
        others.remove(label := candidates[-1])
    unfit |= dict.fromkeys(identifiers, "is an identifier")
    for k in sorted(set(unfit).intersection(others).difference(declared)):
        notes.append(f"left out {table.describe(k)}, which {unfit[k]}; --keep {flag_value(table, k)} fits it")
        others.remove(k)
        ignored.append(k)
    for flag, column in [*(("--categorical", k) for k in declared), *(("--keep", k) for k in kept)]:
        if column not in others:
            role = "the label" if column == label else "left out by --ignore"
            raise DataError(f"{flag} is for features, but {table.describe(column)} is {role}")
    features = _without_row_names(table, others, declared + kept, notes)
    if not features or label is None:
        cause = "--ignore leaves no feature" if options.ignore else notes[-1] if ignored else "has one column only"
        raise DataError(f"{cause}; a fit needs a label and at least one feature")
    return Roles(features, label, sorted(ignored), declared, kept)


def model_columns(table: DataTable, options: Options, model: Columns, classes: Classes, notes: list[str]) -> Roles:
    """The model's features, in the model's order, and the label if the table has one."""
    label, ignored, others = _chosen(table, options, notes)
    if table.names and model.names:
        return Roles(*_by_name(table, others, label, model, notes), ignored)
    if model.names:
        notes.append("there is no header, so the columns are taken in the order of the training file")
    if len(others) > model.count and not model.ignored and (found := [k for k in others if is_identifier(table, k)]):
        if label is None and len(others) == model.count + 1:
            _require_no_labels(table, others, found[0], model, classes)
        found = found[: len(others) - model.count]
        notes.extend(f"left out {table.describe(k)}, which is an identifier" for k in found)
        others = [k for k in others if k not in found]
    # Without a header, quoted categories look like R's row names.
    if len(others) > model.count + (not table.names and 0 in model.categories and label is None):
        is_from_r = (table.layout.has_short_header or not table.names) and row_name_columns(table, others)
        if is_from_r and label is None and len(others) == model.count + 1 and is_number(table.first_cells(0)[0]):
            _require_no_labels(table, others, others[0], model, classes)
        others = _without_row_names(table, others, [], notes)
    elif table.names and not (table.layout.has_short_header and label is not None):
        others = _without_row_names(table, others, [], notes)
    if model.ignored and not ignored:
        others = _without_ignored(table, others, label, model, classes, notes)
    if label is None and len(others) == model.count + 1:
        label = others.pop(model.label_place if model.index_base is None else -1)
    if len(others) != model.count:
        raise DataError(
            f"has {counted(len(others), 'column')}{'' if label is None else ' beside the label'}, "
            f"but the model has {counted(model.count, 'feature')}"
        )
    return Roles(others, label, ignored)


def _chosen(table: DataTable, options: Options, notes: list[str]) -> tuple[int | None, list[int], list[int]]:
    """The label and the ignored columns that the user named, and the other columns."""
    label = None if options.label is None else _find(table, options.label, "--label")
    ignored = sorted({_find(table, name, "--ignore") for name in options.ignore})
    if label is not None and label in ignored:
        raise DataError(f"{table.describe(label)} is named by both --label and --ignore")
    if ignored:
        notes.append(f"left out {listed(map(table.describe, ignored))}")
    return label, ignored, [k for k in table.used if k != label and k not in ignored]


def _require_no_labels(table: DataTable, columns: list[int], other: int, model: Columns, classes: Classes) -> None:
    """Of one column too many, `other` is to go. But the model may have it as a feature, if the labels are there."""
    label = columns[model.label_place if model.index_base is None else -1]
    if label != other and _holds_labels(table, label, classes):
        raise one_too_many(label, other)


def _holds_labels(table: DataTable, column: int, classes: Classes) -> bool:
    cells = [cell for cell in table.first_cells(column) if not is_missing(cell)]
    return 2 * int((known_places(cells, classes, exactly=True) >= 0).sum()) >= len(cells)


def one_too_many(label: int, other: int) -> DataError:
    """The error for a table of which either column may be the one that is no feature."""
    return DataError(
        f"has one column more than the model has features: column {label + 1} may be the label, or column "
        f"{other + 1} an identifier; pass --label {label + 1} or --ignore {other + 1}"
    )


def flag_value(table: DataTable, column: int) -> str:
    """How to name the column on a command line, without need of quotes. A name goes before a position."""
    names, position = table.names or [], str(column + 1)
    name = names[column] if names else ""
    is_plain = name.isidentifier() or (position in names and name.isdecimal())
    return name if is_plain and names.count(name) == 1 else position


def _without_ignored(
    table: DataTable, columns: list[int], label: int | None, model: Columns, classes: Classes, notes: list[str]
) -> list[int]:
    """Leave out the columns that training left out, if the table is wide enough to have them."""
    extra = len(columns) - model.count - len(model.ignored)
    if extra not in (0, label is None):
        return columns
    # The places count the training file's label, which this table may lack.
    kept = [k for k in range(model.count + len(model.ignored) + 1) if k not in model.ignored]
    places = [k - (not extra and k > kept[model.label_place]) for k in model.ignored]
    if label is None and len(columns) == model.count + 1 and _holds_labels(table, columns[model.label_place], classes):
        if any(map(is_number, table.first_cells(columns[model.label_place]))):
            _require_no_labels(table, columns, columns[places[0]], model, classes)
        return columns
    notes.append(f"left out {listed(table.describe(columns[k]) for k in places)}, as in the training file")
    return [column for k, column in enumerate(columns) if k not in places]


def _by_name(
    table: DataTable, others: list[int], label: int | None, model: Columns, notes: list[str]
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
    counters: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(1))
    return [(name, next(counters[name])) for name in names]


def _find(table: DataTable, wanted: str, flag: str) -> int:
    names = table.names or []
    matches = [k for k in table.used if names and names[k] == wanted]
    matches = matches or [k for k in table.used if names and name_key(names[k]) == name_key(wanted)]
    if len(matches) > 1:
        raise DataError(
            f"columns {listed(k + 1 for k in matches)} are all named {quoted(wanted)}; give {flag} a number"
        )
    if matches:
        return matches[0]
    if wanted.isdecimal() and len(wanted) < 10 and int(wanted) - 1 in table.used:
        return int(wanted) - 1
    choices = f"one of {listed((quoted(name) for name in names if name), 12)}, or " if names else ""
    raise DataError(
        f"has no column {quoted(wanted)}{'' if names else ' (and no header)'}; "
        f"{flag} takes {choices}a position from {table.used[0] + 1} to {table.used[-1] + 1}"
    )


def _without_row_names(table: DataTable, columns: list[int], spared: list[int], notes: list[str]) -> list[int]:
    found = [k for k in row_name_columns(table, columns) if k not in spared]
    notes.extend(f"left out {table.describe(k)}, which holds row names as pandas and R write them" for k in found)
    return [k for k in columns if k not in found]
