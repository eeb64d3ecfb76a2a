"""A fitted linear model, and its JSON file."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from svmnum.atomic import replacing
from svmnum.errors import DataError
from svmnum.files.datasets import naming
from svmnum.files.labels import Classes
from svmnum.files.records import Columns
from svmnum.files.source import read_bytes

FORMAT = "svmnum-model"
VERSION = 1


@dataclass(frozen=True, eq=False)
class Model:
    """f(x) = ⟨θ, x⟩ + θ₀, with how it was fitted and what is needed to read new data for it."""

    theta: np.ndarray
    theta0: float
    classes: Classes
    columns: Columns
    C: float
    loss: str
    objective: float
    gap: float

    def scores(self, X: Any) -> np.ndarray:
        """f at each row. Above zero is the positive class."""
        with np.errstate(over="ignore", invalid="ignore"):
            return X @ self.theta + self.theta0

    def fields(self) -> dict[str, Any]:
        """The model as JSON holds it. JSON has no infinity, so the C of a hard margin is null."""
        return {
            "classes": [self.classes.negative, self.classes.positive],
            "against_rest": self.classes.against_rest,
            "theta": self.theta.tolist(),
            "theta0": self.theta0,
            "C": None if math.isinf(self.C) else self.C,
            "loss": self.loss,
            "objective": self.objective,
            "gap": self.gap,
            "columns": {name: value for name, value in asdict(self.columns).items() if name != "count"},
        }

    def save(self, path: str | Path) -> None:
        """Write the file, whole or not at all. Python prints floats so that they read back to the same bits."""
        fields = {"format": FORMAT, "version": VERSION, **self.fields()}
        lines = [f"  {json.dumps(name)}: {json.dumps(value, allow_nan=False)}" for name, value in fields.items()]
        with replacing(path) as file:
            file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def load_model(path: str | Path) -> Model:
    """Read a model file, and check every field of it."""
    with naming(path):
        raw = read_bytes(path)
        try:
            fields = json.loads(raw)
        except (ValueError, RecursionError) as error:
            raise DataError(f"is not a svmnum model, or is damaged: it is not valid JSON ({error})") from error
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            raise DataError("is not a svmnum model; `svmnum fit DATA -o MODEL` writes one")
        version = _field(fields, "version", lambda value: type(value) is int and value >= 1)
        if version > VERSION:
            raise DataError(
                f"has format version {version}, newer than the {VERSION} that this svmnum reads; upgrade it"
            )
        theta = _field(fields, "theta", lambda value: _is_list(value, _is_number) and bool(value))
        classes = _field(
            fields, "classes", lambda value: _is_list(value, _is_text) and len({*value}) == len(value) == 2
        )
        cost = _field(fields, "C", lambda value: value is None or (_is_number(value) and value > 0))
        return Model(
            theta=np.array(theta, dtype=float),
            theta0=float(_field(fields, "theta0", _is_number)),
            classes=Classes(classes[0], classes[1], _field(fields, "against_rest", lambda value: type(value) is bool)),
            columns=_columns(_field(fields, "columns", lambda value: isinstance(value, dict)), len(theta)),
            C=math.inf if cost is None else float(cost),
            loss=_field(fields, "loss", _is_text),
            objective=float(_field(fields, "objective", _is_number)),
            gap=float(_field(fields, "gap", _is_number)),
        )


def _columns(fields: dict[str, Any], count: int) -> Columns:
    names = _field(fields, "names", lambda value: value is None or (_is_list(value, _is_text) and len(value) == count))
    return Columns(
        count=count,
        names=None if names is None else tuple(names),
        label_name=_field(fields, "label_name", lambda value: value is None or _is_text(value)),
        label_place=_field(fields, "label_place", lambda value: type(value) is int and 0 <= value <= count),
        index_base=_field(
            fields, "index_base", lambda value: value is None or (type(value) is int and 0 <= value <= 1)
        ),
    )


def _field(fields: dict[str, Any], name: str, is_valid: Callable[[Any], bool]) -> Any:
    if name not in fields or not is_valid(fields[name]):
        raise DataError(f'the model is damaged: "{name}" is {"not valid" if name in fields else "missing"}')
    return fields[name]


def _is_number(value: Any) -> bool:
    return math.isfinite(value) if type(value) is float else type(value) is int and abs(value) < 1e308


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_list(value: Any, is_item: Callable[[Any], bool]) -> bool:
    return isinstance(value, list) and all(map(is_item, value))
