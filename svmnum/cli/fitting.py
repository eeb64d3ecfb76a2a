"""`svmnum fit`."""

from __future__ import annotations

import json
import math
from argparse import Namespace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from svmnum.atomic import replacing
from svmnum.cli.arguments import KERNELS
from svmnum.cli.inputs import read_data, read_loss, require_writable
from svmnum.cli.terminal import print_table, progress, tell
from svmnum.cli.training import Trained, train_kernel, train_linear
from svmnum.errors import DataError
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
    has_kernel = args.kernel not in (None, "linear")
    _check_flags(args, has_kernel, is_hinge=loss.pieces == read_loss("hinge").pieces)
    two_only = "--exact" if args.exact else "--plot" if args.plot is not None else None
    data = read_data(args, exact_cells=MOST_CELLS if args.exact else 0, two_classes_for=two_only)
    with progress("fitting") as advance, naming(args.data):
        trained = train_kernel(args, data) if has_kernel else train_linear(args, data, loss, advance)
    if args.output is not None:
        trained.model.save(args.output)
        tell(f"saved the model in {args.output}")
    if args.plot is not None:
        with progress("drawing"):
            _draw(args.plot, data, trained.result)
        tell(f"saved the picture in {args.plot}")
    if args.json:
        print(json.dumps(_fields(data, trained, args.exact), allow_nan=False))
    elif args.exact:
        print(trained.result.latex() if args.latex else trained.result)
    else:
        _print_summary(data, trained)
    return 0


def _check_flags(args: Namespace, has_kernel: bool, is_hinge: bool) -> None:
    if not is_hinge and (args.exact or has_kernel):
        raise DataError(f"{'--exact' if args.exact else '--kernel'} is for the hinge loss only")
    if has_kernel and args.plot is not None:
        raise DataError("--plot is for linear models only; leave out --kernel")
    if has_kernel and args.exact and args.kernel != "poly":
        raise DataError(f"--exact is for the linear and poly kernels only, not for {args.kernel}")
    if args.latex and (args.json or not args.exact):
        raise DataError("--latex prints the worked solution, so it needs --exact, and does not go with --json")
    for name in ("gamma", "degree", "coef0"):
        if getattr(args, name) is not None and args.kernel is None:
            raise DataError(f"--{name} sets a kernel's parameter, so it needs --kernel")
        if getattr(args, name) is not None and name not in KERNELS[args.kernel]:
            tell(f"warning: --{name} has no effect on the {args.kernel} kernel")


def _picture_format(path: str) -> str:
    return Path(path).suffix.lower().removeprefix(".")


def _draw(path: str, data: Dataset, result: Any) -> None:
    from matplotlib.figure import Figure  # not pyplot, which would look for a display

    from svmnum import plots

    figure = Figure(figsize=(6, 5), layout="constrained")
    classes = data.classes.labels
    if data.columns.features == 2:
        plots.boundary(data.X, data.y, result, figure.add_subplot(), classes=classes, features=_names(data))
    else:
        plots.margins(data.X, data.y, result, figure.add_subplot(), classes=classes)
    with replacing(path) as file:
        figure.savefig(file, format=_picture_format(path), dpi=150)


def _names(data: Dataset) -> list[str] | None:
    return data.columns.feature_names if data.columns.names or data.columns.categories else None


def _fields(data: Dataset, trained: Trained, exact: bool) -> dict[str, Any]:
    def finite(value: Any) -> float | None:
        return float(value) if math.isfinite(value) else None

    stored, result = trained.model.fields(), trained.result
    fields = {
        "n": len(data.places),
        "p": data.columns.features,
        **{name: stored.get(name) for name in ("classes", "C", "loss", "theta", "theta0", "objective", "gap")},
        "theta0_interval": None if result is None else [finite(end) for end in result.theta0_interval],
        "margin": None if result is None else finite(result.margin),
        "n_support": trained.n_support,
        "features": _names(data),
    }
    if trained.model.kernel is not None:
        fields["kernel"] = stored["kernel"]
    if len(trained.objectives) > 1:
        fields |= {"pairs": list(combinations(data.classes.labels, 2)), "objectives": trained.objectives}
    if exact:
        fields["exact"] = {
            **{name: [str(value) for value in getattr(result, name)] for name in ("theta", "theta0_interval", "alpha")},
            **{name: str(getattr(result, name)) for name in ("theta0", "objective", "margin")},
            "alpha_is_unique": result.alpha_is_unique,
        }
    return fields


def _print_summary(data: Dataset, trained: Trained) -> None:
    model, result, n, fits = trained.model, trained.result, len(data.places), len(trained.objectives)
    lines = []
    if model.kernel is not None:
        kind = str(model.kernel.name)
        settings = (f"{name} = {getattr(model.kernel, name):.8g}" for name in KERNELS[kind])
        lines.append(("kernel", ", ".join([kind, *settings])))
    if fits > 1:
        lines.append(("fits", f"{fits:,}, one for each pair of classes"))
    lines += [
        ("objective", f"{model.objective:.10g}" + " (their sum)" * (fits > 1)),
        ("duality gap", f"{model.gap:.1e}" + " (the largest)" * (fits > 1)),
        *([] if result is None else [("margin", f"{result.margin:.8g}")]),
        ("support vectors", f"{trained.n_support:,} of {n:,}"),
        ("misclassified", f"{np.count_nonzero(model.predict(data.X) != data.places):,} of {n:,}"),
    ]
    if fits == 1:
        low, high = ("", "") if result is None else (f"{end:.8g}" for end in result.theta0_interval)
        others = "" if low == high else f" (any from {low} to {high} is optimal)"
        lines.append(("θ₀", f"{model.intercepts[0]:.8g}{others}"))
    print_table(lines)
    if result is not None:
        _print_coefficients(model)


def _print_coefficients(model: Model) -> None:
    theta, names = model.coefficients[0], model.columns.feature_names
    p = len(theta)
    shown = range(p) if p <= _MOST_COEFFICIENTS else np.argsort(-abs(theta), kind="stable")[:10].tolist()
    print()
    print_table([("feature", " θ"), *((names[k], f"{theta[k]: .8g}") for k in shown)])
    if len(shown) < p:
        print(f"These are the {len(shown)} largest of {p:,}; --json and -o give all.")
