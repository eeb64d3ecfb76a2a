"""From the arguments that the data commands share to a dataset, a loss and places to write."""

from __future__ import annotations

import os
from argparse import Namespace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from derivations.printable import printable
from svmnum.cli.terminal import progress, tell
from svmnum.errors import DataError
from svmnum.files.datasets import Dataset, read_for_fit, read_for_model
from svmnum.files.models import Model
from svmnum.files.records import Options

if TYPE_CHECKING:
    from derivations import Loss


def read_data(
    args: Namespace, model: Model | None = None, exact_cells: int = 0, two_classes_for: str | None = None
) -> Dataset:
    """Read DATA, for a fit or for this model, and say on standard error what was read."""
    with progress(f"reading {Path(args.data).name}") as advance:
        options = Options(
            label=args.label,
            positive=None if model else args.positive,
            ignore=args.ignore,
            keep=() if model else args.keep,
            categorical=() if model else args.categorical,
            two_classes_for=two_classes_for,
            drop_missing=args.drop_missing,
            header=args.header,
            decimal={"point": ".", "comma": ",", None: None}[args.decimal],
            exact_cells=exact_cells,
            progress=advance,
        )
        if model:
            data = read_for_model(args.data, options, model.columns, model.classes)
        else:
            data = read_for_fit(args.data, options)
    summary, *details = data.report
    tell(printable(f"{args.data}: {summary}"))
    for detail in details:
        tell(f"  {detail}")
    return data


def read_loss(text: str) -> Loss:
    """The loss of this name, or of this formula in m."""
    from derivations import Loss
    from derivations.svm.losses import LOSSES

    if text in LOSSES:
        return LOSSES[text]
    if text != "m" and text.replace("-", "_").isidentifier():
        near = "".join(f"; did you mean {name}?" for name in get_close_matches(text.lower(), LOSSES, n=1))
        raise DataError(f"--loss takes {', '.join(LOSSES)} or a formula in m, not {text!r}{near}")
    return Loss(text)


def require_writable(outputs: list[str | None], data: str) -> None:
    """Refuse, before the long work, to write where it would fail or would destroy the data or another output."""
    taken = {os.path.realpath(data): "the data file"}
    for output in outputs:
        if output is None:
            continue
        path = os.path.realpath(output)
        for other, role in taken.items():
            if _is_same_file(path, other):
                raise DataError(f"{output}: writing here would overwrite {role}")
        if os.path.isdir(path) or output.endswith((os.sep, "/")):
            raise DataError(f"{output}: is a folder; name a file in it")
        if not os.path.isdir(os.path.dirname(path)):
            raise DataError(f"{output}: its folder does not exist")
        taken[path] = "the other output"


def _is_same_file(path: str, other: str) -> bool:
    """Names may differ in letter case or by a link. Of files that do not exist yet, only the names can tell."""
    try:
        return os.path.samefile(path, other)
    except OSError:
        return os.path.normcase(path) == os.path.normcase(other)
