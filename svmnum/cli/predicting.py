"""`svmnum predict`."""

import sys
from argparse import Namespace

import numpy as np

from derivations.printable import printable
from svmnum.cli.inputs import read_data
from svmnum.cli.terminal import progress, tell
from svmnum.errors import DataError
from svmnum.files.datasets import naming
from svmnum.files.models import load_model


def predict(args: Namespace) -> int:
    """Print a label a line, and the accuracy where the file has labels."""
    model = load_model(args.model)
    data = read_data(args, model)
    with progress("predicting"), naming(args.data):
        places = model.predict(data.X)
    if places.min() < 0:
        line = data.lines[places.argmin()]
        raise DataError(f"{args.data}: line {line}: the values are so large that the model's score overflows")
    if labelled := int(np.count_nonzero(data.places >= 0)) + data.unknown:
        right = int(np.count_nonzero(data.places == places))
        share = min(right / labelled, 0.9999) if right < labelled else 1  # no mistake is rounded away
        tell(f"  the model is right on {right:,} of {labelled:,} labelled rows ({share:.2%})")
    lines = [f"{printable(label)}\n" for label in model.classes.labels]
    sys.stdout.writelines(lines[place] for place in places.tolist())
    return 0
