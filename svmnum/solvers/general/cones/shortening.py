"""A norm of many rows in few variables, as that of all residuals is, equals the norm of a small triangle's rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import linalg, sparse

from svmnum.solvers.general.cones.plain import Plain

_TALL = 4  # rows for each variable from which this pays


def shortened(program: Plain) -> tuple[Plain, Callable[[np.ndarray], np.ndarray]]:
    """With its longest cone made short if that is tall and full, and the way back for the multipliers."""
    cones, G, h = program.cones, program.G, program.h
    if not len(cones.sizes):
        return program, np.asarray
    longest = cones.sizes.argmax()
    # The first two rows stay, since a quadratic constraint has its bound in them.
    start = program.equations + cones.starts[longest] + 2
    stop = start + cones.sizes[longest] - 2
    used = np.unique(G[start:stop].indices)
    if stop - start < _TALL * (len(used) + 2) or _TALL * G[start:stop].nnz < (stop - start) * len(used):
        return program, np.asarray
    basis, triangle = linalg.qr(np.c_[G[start:stop][:, used].toarray(), h[start:stop]], mode="economic")
    rows = sparse.csr_array(triangle[:, :-1]) @ sparse.eye_array(G.shape[1], format="csr")[used]
    sizes, end = cones.sizes.copy(), start + len(triangle)
    sizes[longest] = 2 + len(triangle)
    short = program._replace(
        G=sparse.vstack([G[:start], rows, G[stop:]], format="csr"),
        h=np.concatenate([h[:start], triangle[:, -1], h[stop:]]),
        cones=replace(cones, order=np.arange(len(cones.order) - (stop - end)), sizes=sizes),
    )
    return short, lambda z: np.concatenate([z[:start], basis @ z[start:end], z[end:]])
