"""The file `qp.npz`: plain arrays that numpy and scipy open without pickle."""

from __future__ import annotations

import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from math import prod
from tokenize import TokenError
from typing import Any

import numpy as np
from scipy import sparse

from svmnum.atomic import replacing
from svmnum.errors import DataError
from svmnum.numeric.inputs import as_array
from svmnum.qp.cones import Cones
from svmnum.qp.data import require_semidefinite
from svmnum.qp.structure import BlockMatrix, Group, Part, Structure, lay_out

VERSION = 2  # 1 has no cones
_DAMAGE = (KeyError, ValueError, TypeError, EOFError, RuntimeError, OSError, zipfile.BadZipFile, zlib.error, TokenError)


def write(qp: Structure, path: str | os.PathLike[str]) -> None:
    """Write the whole file, or leave the earlier one."""
    groups = {"columns": qp.P.columns, "inequalities": qp.G.rows, "equalities": qp.A.rows}
    layout: dict[str, Any] = {title: [*map(_described, listed)] for title, listed in groups.items()}
    if qp.classes is not None:
        layout["classes"] = [label if isinstance(label, str | int | float) else str(label) for label in qp.classes]
    arrays: dict[str, Any] = {"version": VERSION, "layout": json.dumps(layout), "sign": qp.sign}
    for title, listed in groups.items():
        arrays |= {f"{title}_{number}": group.kept for number, group in enumerate(listed) if group.kept is not None}
    arrays |= {"constant": qp.constant, "q": qp.q, "h": qp.in_order(qp.h), "b": qp.b}
    if qp.cones is not None:
        arrays |= {"order": qp.cones.order, "second_order": qp.cones.sizes, "exponential": qp.cones.exponential}
    if qp.labels is not None:
        arrays["y"] = qp.labels
    for name, blocks in (("P", qp.P), ("G", qp.G), ("A", qp.A)):
        matrix = blocks.build(name, compressed=True)
        matrix = qp.in_order(matrix) if name == "G" else matrix
        arrays |= {f"{name}_{field}": getattr(matrix, field) for field in ("data", "indices", "indptr", "shape")}
    with replacing(path) as file:
        np.savez(file, **arrays)


def read(path: str | os.PathLike[str]) -> Structure:
    with open(path, "rb") as file:
        try:
            if not zipfile.is_zipfile(file):
                raise ValueError("it is not a whole npz archive")
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                version = int(archive["version"])
                if 1 <= version <= VERSION:
                    return _read(archive)
                if version < VERSION:
                    raise ValueError(f"there is no format version {version}")
        except (*_DAMAGE, MemoryError) as error:
            cause = error.args[0] if isinstance(error, KeyError) else error
            raise DataError(f"{os.fspath(path)} is damaged or is not a QP file: {cause}") from None
    raise DataError(
        f"{os.fspath(path)} has format version {version}, newer than the {VERSION} that this release reads; "
        "upgrade svmnum"
    )


def _described(group: Group) -> dict[str, Any]:
    name = group.name if isinstance(group.name, str | int) else str(group.name)
    is_flat = len(group.shape) < 2 and group.kept is None
    return {"name": name, "size": group.size, "scalar": group.scalar} | ({} if is_flat else {"shape": group.shape})


def _read(archive: Mapping[str, np.ndarray]) -> Structure:
    layout = json.loads(str(archive["layout"]))
    columns, inequalities, equalities = (
        _groups(archive, layout, title) for title in ("columns", "inequalities", "equalities")
    )
    q, h, b = (
        as_array(archive[name], name, (sum(group.size for group in groups),))
        for name, groups in (("q", columns), ("h", inequalities), ("b", equalities))
    )
    cones = _cones(archive, len(h)) if "order" in archive else None
    back = slice(None) if cones is None else np.argsort(cones.order)
    P, A = _blocks(archive, "P", columns, columns), _blocks(archive, "A", equalities, columns)
    G, h = _blocks(archive, "G", inequalities, columns, back), h[back]
    sign = int(archive["sign"])
    if sign not in (1, -1) or not columns:
        raise ValueError("its sign or its layout is not valid")
    labels = as_array(archive["y"], "y", (None,)) if "y" in archive else None
    constant, classes = float(as_array(archive["constant"], "constant", ())), None
    if "classes" in layout:
        negative, positive = layout["classes"]
        classes = negative, positive
    return Structure(P, q, G, h, A, b, constant, sign, labels, classes=classes, cones=cones)


def _cones(archive: Mapping[str, np.ndarray], rows: int) -> Cones:
    order, sizes = (archive[name].astype(np.int64, casting="safe") for name in ("order", "second_order"))
    cones = Cones(order, sizes, int(archive["exponential"]))
    is_valid = np.array_equal(np.sort(order), np.arange(rows)) and sizes.ndim == 1 and (sizes > 0).all()
    if not is_valid or min(cones.linear, cones.exponential) < 0:
        raise ValueError("its cones do not fit its inequalities")
    return cones


def _groups(archive: Mapping[str, np.ndarray], layout: dict[str, Any], title: str) -> tuple[Group, ...]:
    listed = []
    for number, group in enumerate(layout[title]):
        shape = tuple(group["shape"] if "shape" in group else [] if group["scalar"] else [group["size"]])
        kept = archive.get(f"{title}_{number}")
        if not (
            isinstance(group["name"], str | int)
            and all(isinstance(length, int) and length > 0 for length in shape)
            and group["size"] == (prod(shape) if kept is None else len(kept))
            and (kept is None or (kept.dtype.kind == "i" and (np.diff(np.r_[-1, kept, prod(shape)]) > 0).all()))
        ):
            raise ValueError("its layout is not valid")
        listed.append((group["name"], shape, kept))
    return lay_out(listed)


def _blocks(
    archive: Mapping[str, np.ndarray],
    name: str,
    rows: tuple[Group, ...],
    columns: tuple[Group, ...],
    order: Any = slice(None),
) -> BlockMatrix:
    shape = BlockMatrix(rows, columns, ()).shape
    if tuple(archive[f"{name}_shape"]) != shape:
        raise ValueError(f"the shape of {name} does not fit its layout")
    data = as_array(archive[f"{name}_data"], f"{name}_data", (None,))
    matrix = sparse.csr_array((data, archive[f"{name}_indices"], archive[f"{name}_indptr"]), shape=shape)
    matrix.check_format(full_check=True)
    matrix = matrix[order]
    # No proof comes with a file, and with an indefinite P a small gap would not show an optimum.
    if name == "P" and len(used := np.union1d(*matrix.nonzero())):
        if matrix.diagonal().min() < 0:
            raise ValueError("P is not positive semidefinite")
        require_semidefinite(matrix[used][:, used], "P")
    blocks = [(r, c, matrix[row.span, column.span]) for r, row in enumerate(rows) for c, column in enumerate(columns)]
    return BlockMatrix(rows, columns, tuple((r, c, _kind_restored(block)) for r, c, block in blocks if block.nnz))


def _kind_restored(block: sparse.csr_array) -> Part:
    """A diagonal or a full block as such again, so that a loaded QP is solved as quickly as a fresh one."""
    height, width = block.shape
    if height == width > 1 and np.count_nonzero(block.diagonal()) == block.nnz:
        return block.diagonal()
    return block.toarray() if 2 * block.nnz > height * width else block
