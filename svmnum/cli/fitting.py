"""`svmnum fit`."""

from __future__ import annotations

import json
import math
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

import svmnum
from svmnum.atomic import replacing
from svmnum.cli.inputs import read_data, read_loss, require_writable
from svmnum.cli.terminal import print_table, progress, tell
from svmnum.errors import DataError, NotSeparableError
from svmnum.files.cells import line_list
from svmnum.files.datasets import Dataset, naming
from svmnum.files.models import Model
from svmnum.fitting.exact.reading import MOST_CELLS

_PICTURE_FORMATS = ("png", "svg", "pdf")
_MOST_COEFFICIENTS = 30


def fit(args: Namespace) -> int:
    """Fit, write what was asked for, and print the result."""
    require_writable([args.output, args.plot], args.data)
    if args.plot is not None and _picture_format(args.plot) not in _PICTURE_FORMATS:
        raise DataError(f"{args.plot}: --plot takes a file that ends in .png, .svg or .pdf")
    loss = read_loss(args.loss)
    if args.exact and loss.pieces != read_loss("hinge").pieces:
        raise DataError("--exact is for the hinge loss only")
    data = read_data(args, exact_cells=MOST_CELLS if args.exact else 0)
    try:
        with progress("fitting"), naming(args.data):
            if args.exact:
                if data.written is None:
                    raise DataError(f"is too large for exact arithmetic: --exact takes up to {MOST_CELLS:,} cells")
                result = svmnum.fit_exact(data.written, data.y, C=args.C)
            else:
                result = svmnum.fit(data.X, data.y, C=float(args.C), loss=loss)
    except NotSeparableError as error:
        proof = line_list(data.lines[np.flatnonzero(error.weights)].tolist())
        raise NotSeparableError(
            f"{args.data}: the classes are not separable, so there is no hard margin: "
            f"no hyperplane separates even {proof}. Use a finite -C",
            error.weights,
        ) from error
    model = Model(
        theta=np.array(result.theta, dtype=float),
        theta0=float(result.theta0),
        classes=data.classes,
        columns=data.columns,
        C=float(args.C),
        loss=args.loss,
        objective=float(result.objective),
        gap=float(result.gap),
    )
    if args.output is not None:
        model.save(args.output)
        tell(f"saved the model in {args.output}")
    if args.plot is not None:
        with progress("drawing"):
            _draw(args.plot, data, result)
        tell(f"saved the picture in {args.plot}")
    if args.json:
        print(json.dumps(_fields(data, model, result, args.exact), allow_nan=False))
    elif args.exact:
        print(result)
    else:
        _print_summary(data, model, result)
    return 0


def _picture_format(path: str) -> str:
    return Path(path).suffix.lower().removeprefix(".")


def _draw(path: str, data: Dataset, result: Any) -> None:
    from matplotlib.figure import Figure  # not pyplot, which would look for a display

    from svmnum import plots

    figure = Figure(figsize=(6, 5), layout="constrained")
    classes = data.classes.negative, data.classes.positive
    if data.columns.count == 2:
        plots.boundary(data.X, data.y, result, figure.add_subplot(), classes=classes, features=data.columns.names)
    else:
        plots.margins(data.X, data.y, result, figure.add_subplot(), classes=classes)
    with replacing(path) as file:
        figure.savefig(file, format=_picture_format(path), dpi=150)


def _fields(data: Dataset, model: Model, result: Any, exact: bool) -> dict[str, Any]:
    def finite(value: Any) -> float | None:
        return float(value) if math.isfinite(value) else None

    stored = model.fields()
    fields = {
        "n": len(data.y),
        "p": data.columns.count,
        **{name: stored[name] for name in ("classes", "C", "loss", "theta", "theta0", "objective", "gap")},
        "theta0_interval": [finite(end) for end in result.theta0_interval],
        "margin": finite(result.margin),
        "n_support": len(result.support),
        "features": data.columns.names,
    }
    if exact:
        fields["exact"] = {
            **{name: [str(value) for value in getattr(result, name)] for name in ("theta", "theta0_interval", "alpha")},
            **{name: str(getattr(result, name)) for name in ("theta0", "objective", "margin")},
        }
    return fields


def _print_summary(data: Dataset, model: Model, result: Any) -> None:
    n, p = len(data.y), data.columns.count
    wrong = np.count_nonzero((model.scores(data.X) > 0) != (data.y > 0))
    low, high = (f"{end:.8g}" for end in result.theta0_interval)
    print_table(
        [
            ("objective", f"{model.objective:.10g}"),
            ("duality gap", f"{model.gap:.1e}"),
            ("margin", f"{result.margin:.8g}"),
            ("support vectors", f"{len(result.support):,} of {n:,}"),
            ("misclassified", f"{wrong:,} of {n:,}"),
            ("θ₀", f"{model.theta0:.8g}" + ("" if low == high else f" (any from {low} to {high} is optimal)")),
        ]
    )
    shown = range(p) if p <= _MOST_COEFFICIENTS else np.argsort(-abs(model.theta), kind="stable")[:10].tolist()
    names, first = data.columns.names, 1 if data.columns.index_base is None else data.columns.index_base
    print()
    print_table([("feature", " θ"), *((names[k] if names else k + first, f"{model.theta[k]: .8g}") for k in shown)])
    if len(shown) < p:
        print(f"These are the {len(shown)} largest of {p:,}; --json and -o give all.")
