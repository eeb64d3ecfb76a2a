"""A fitted model, and its JSON file."""

import json
import math
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct, ValidationError, convert, structs
from scipy import sparse

from svmnum.atomic import replacing
from svmnum.errors import DataError
from svmnum.files.datasets import naming
from svmnum.files.labels import MAX_LABELS, Classes
from svmnum.files.libsvm import MAX_INDEX
from svmnum.files.records import Columns
from svmnum.files.source import read_bytes
from svmnum.numeric.kernels import Kernel
from svmnum.numeric.voting import vote

FORMAT = "svmnum-model"
VERSION = 2

Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Positive = Annotated[float, Meta(gt=0, le=sys.float_info.max)]
Whole = Annotated[int, Meta(ge=0, le=2**31)]


@dataclass(frozen=True, eq=False)
class Model:
    """A function f for each pair of classes, with how they were fitted and what is needed to read new data.

    Attributes:
        coefficients: A row a pair, in the order of `itertools.combinations`: θ, or with a kernel β.
        intercepts: θ₀ for each pair.
        objective: The sum of the pairs' objectives.
        gap: The largest of their gaps.
        support_vectors: With a kernel, the rows to which the columns of β belong.
    """

    coefficients: np.ndarray
    intercepts: np.ndarray
    classes: Classes
    columns: Columns
    C: float
    loss: str
    objective: float
    gap: float
    kernel: Kernel | None = None
    support_vectors: Any = None

    def scores(self, X: Any) -> np.ndarray:
        """Each pair's f at each row. Above zero is the later class of the pair."""
        with np.errstate(over="ignore", invalid="ignore"):
            if self.kernel is None:
                return X @ self.coefficients.T + self.intercepts
            return self.kernel.scores(X, self.support_vectors, self.coefficients) + self.intercepts

    def predict(self, X: Any) -> np.ndarray:
        """Each row's place among the classes, or -1 where a score overflows."""
        places, step = [], max(10**7 // len(self.intercepts), 1)
        for start in range(0, X.shape[0], step):
            scores = self.scores(X[start : start + step])
            places.append(np.where(np.isfinite(scores).all(axis=1), vote(scores, len(self.classes.labels)), -1))
        return np.concatenate(places)

    def fields(self) -> dict[str, Any]:
        """The model as JSON holds it. JSON has no infinity, so the C of a hard margin is null."""
        pairs = 0 if len(self.intercepts) == 1 else slice(None)
        fields = {
            "format": FORMAT,
            "version": VERSION,
            "classes": list(self.classes.labels),
            "against_rest": self.classes.against_rest,
            "theta" if self.kernel is None else "beta": self.coefficients[pairs].tolist(),
            "theta0": self.intercepts[pairs].tolist(),
            "C": None if math.isinf(self.C) else self.C,
            "loss": self.loss,
            "objective": self.objective,
            "gap": self.gap,
            "columns": vars(self.columns) | {"categories": list(self.columns.categories.items())},
            "kernel": None,
        }
        if self.kernel is not None:
            rows = self.support_vectors
            fields["kernel"] = {name: getattr(self.kernel, name) for name in _StoredKernel.__struct_fields__}
            fields["support_vectors"] = (
                {"starts": rows.indptr.tolist(), "indices": rows.indices.tolist(), "values": rows.data.tolist()}
                if sparse.issparse(rows)
                else rows.tolist()
            )
        return fields

    def save(self, path: str | Path) -> None:
        """Write the file, whole or not at all. Python prints floats so that they read back to the same bits."""
        lines = [f"  {json.dumps(name)}: {json.dumps(value, allow_nan=False)}" for name, value in self.fields().items()]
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
        if type(version := fields.get("version")) is int and version > VERSION:
            raise DataError(f"has format version {version}, newer than this svmnum's {VERSION}; upgrade svmnum")
        if version == 1 and isinstance(fields.get("columns"), dict) and isinstance(fields.get("theta"), list):
            fields["columns"] |= {"count": len(fields["theta"]), "categories": [], "ignored": []}
            fields["kernel"] = None
        try:
            return _model(convert(fields, _StoredModel))
        except ValidationError as error:
            raise DataError(f"the model is damaged: {error}") from error


class _StoredColumns(Struct):
    count: Annotated[int, Meta(ge=1, le=MAX_INDEX + 1)]
    names: tuple[str, ...] | None
    label_name: str | None
    label_place: Whole
    index_base: Literal[0, 1] | None
    categories: list[tuple[Whole, tuple[str, ...]]]
    ignored: tuple[Whole, ...]
    counts_rows: bool = True


class _StoredKernel(Struct):
    name: Literal["rbf", "poly", "sigmoid", "laplacian"]
    gamma: Positive
    degree: Whole
    coef0: Finite


class _SparseRows(Struct):
    starts: Annotated[list[Whole], Meta(min_length=2)]
    indices: list[Whole]
    values: list[Finite]


class _StoredModel(Struct):
    version: Literal[1, 2]
    classes: Annotated[tuple[str, ...], Meta(min_length=2, max_length=MAX_LABELS)]
    against_rest: bool
    theta0: Finite | list[Finite]
    C: Positive | None
    loss: str
    objective: Finite
    gap: Finite
    columns: _StoredColumns
    kernel: _StoredKernel | None
    theta: list[Finite | list[Finite]] | None = None
    beta: list[Finite | list[Finite]] | None = None
    support_vectors: list[list[Finite]] | _SparseRows | None = None


def _model(stored: _StoredModel) -> Model:
    """The types are checked already; here the fields must agree with each other."""
    columns = replace(Columns(*structs.astuple(stored.columns)), categories=dict(stored.columns.categories))
    count, ignored, labels = columns.count, columns.ignored, stored.classes
    _require("classes", len(set(labels)) == len(labels) and (len(labels) == 2 or not stored.against_rest))
    _require("names", columns.names is None or len(columns.names) == count)
    _require("label_place", columns.label_place <= count)
    _require("categories", all(k < count and 0 < len(set(v)) == len(v) for k, v in columns.categories.items()))
    _require("ignored", len(set(ignored)) == len(ignored) and max(ignored, default=0) <= count + len(ignored))
    kernel = None if stored.kernel is None else Kernel(*structs.astuple(stored.kernel))
    rows: Any = None if kernel is None else _rows(stored.support_vectors, columns.features)
    pairs = [math.comb(len(labels), 2)] if len(labels) > 2 else []
    name, width = ("theta", columns.features) if kernel is None else ("beta", rows.shape[0])
    coefficients = np.atleast_2d(_array(name, getattr(stored, name), *pairs, width))
    intercepts = np.atleast_1d(_array("theta0", stored.theta0, *pairs))
    fit = stored.C or math.inf, stored.loss, stored.objective, stored.gap
    return Model(coefficients, intercepts, Classes(labels, stored.against_rest), columns, *fit, kernel, rows)


def _rows(rows: list[list[float]] | _SparseRows | None, width: int) -> Any:
    if not isinstance(rows, _SparseRows):
        return _array("support_vectors", rows, len(rows or ()), width)
    starts, size = rows.starts, len(rows.indices)
    _require("indices", max(rows.indices, default=0) < width and len(rows.values) == size)
    _require("starts", (starts[0], starts[-1]) == (0, size) and starts == sorted(starts))
    return sparse.csr_array((rows.values, rows.indices, starts), shape=(len(starts) - 1, width), dtype=float)


def _array(name: str, value: Any, *shape: int) -> np.ndarray:
    cells = np.array(value, dtype=object)
    _require(name, cells.shape == shape and all(type(cell) is float for cell in cells.flat))
    return cells.astype(float)


def _require(name: str, is_valid: bool) -> None:
    if not is_valid:
        raise DataError(f'the model is damaged: "{name}" is not valid')
