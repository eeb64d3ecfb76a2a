"""`svmnum qp`."""

from __future__ import annotations

import math
from argparse import Namespace
from typing import Any

import numpy as np
from scipy import sparse

import svmnum
from derivations import Problem
from derivations.svm import hard_margin_qp, soft_margin_qp
from derivations.svm.losses import slack_problem
from derivations.transforms.duality.dual import dual_problem
from svmnum.cli.inputs import read_data, read_loss, require_writable
from svmnum.cli.terminal import progress, tell
from svmnum.errors import DataError
from svmnum.files.datasets import naming

_MOST_ROWS, _MOST_COLUMNS = 40, 20


def qp(args: Namespace) -> int:
    """Print the problem and the layout of its matrices, and the matrices themselves if they are small."""
    require_writable([args.output], args.data)
    problem = _primal(args)
    data = read_data(args, two_classes_for="a quadratic program")
    with progress("generating the matrices"), naming(args.data):
        problem = dual_problem(problem) if args.dual else problem
        cost = {"C": float(args.C)} if "C" in problem.parameters else {}
        program = svmnum.assemble(problem, data.X, data.y, values=cost)
        if args.output is not None:
            program.save(args.output)
    if args.output is not None:
        tell(f"saved the matrices in {args.output}")
    print(f"{problem}\n\n{program}")
    if problem.sense == "maximize":
        print("The QP minimises, so its objective is the negative of the problem's.")
    variables, inequalities, _ = program.shape
    if variables <= _MOST_COLUMNS and inequalities <= _MOST_ROWS:
        for name in "PqGhAb":
            _print_matrix(name, getattr(program, name))
    elif args.output is None:
        tell("the matrices are too large to print; -o qp.npz saves them")
    return 0


def _primal(args: Namespace) -> Problem:
    loss = read_loss(args.loss)
    if math.isinf(args.C):
        if args.loss != "hinge":
            raise DataError("-C inf is the hard margin, which has no loss; leave out --loss")
        return hard_margin_qp
    if loss.pieces is None:
        raise DataError(
            f"the loss {args.loss} is not piecewise linear-quadratic, so it has no QP; `svmnum fit` takes it"
        )
    return soft_margin_qp if args.loss == "hinge" else slack_problem(loss)


def _print_matrix(name: str, matrix: Any) -> None:
    if matrix is None or not matrix.shape[0]:
        return
    values = np.atleast_2d(matrix.toarray() if sparse.issparse(matrix) else matrix)
    cells = [[f"{value + 0.0:.10g}" for value in row] for row in values]  # adding 0.0 turns -0 into 0
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    print(f"\n{name} =")
    for row in cells:
        print("".join(cell.rjust(width + 2) for cell, width in zip(row, widths, strict=True)))
