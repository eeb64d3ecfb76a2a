"""`svmnum predict`."""

import sys
from argparse import Namespace

import numpy as np

from derivations.language.text import printable
from svmnum.cli.inputs import read_data
from svmnum.cli.terminal import tell
from svmnum.errors import DataError
from svmnum.files.models import load_model


def predict(args: Namespace) -> int:
    """Print a label a line, and the accuracy where the file has labels."""
    model = load_model(args.model)
    data = read_data(args, model)
    scores = model.scores(data.X)
    if not np.isfinite(scores).all():
        line = data.lines[np.isfinite(scores).argmin()]
        raise DataError(f"{args.data}: line {line}: the values are so large that the model's score overflows")
    positive = scores > 0
    if labelled := np.count_nonzero(data.y):
        right = np.count_nonzero(data.y == np.where(positive, 1, -1))
        tell(f"  the model is right on {right:,} of {labelled:,} labelled rows ({right / labelled:.2%})")
    lines = [f"{printable(label)}\n" for label in (model.classes.negative, model.classes.positive)]
    sys.stdout.writelines(lines[is_positive] for is_positive in positive.tolist())
    return 0
