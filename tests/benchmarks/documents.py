"""How many slips `svmnum check` finds at their line, and how many right lines it calls wrong.

    python tests/benchmarks/documents.py [SEED | all] [FILE]...

Each line of each proved formula gets one slip in turn, or all that fit it. The files must be right; by default they are
those in tests/derivations/documents/written.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from derivations import Document
from tests.derivations.documents.slips import WRITTEN, outcome, slips


def main(seed="0", *files):
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for path in [*map(Path, files)] or WRITTEN:
            counts.update(f"right formulas {mark.verdict}" for mark in Document.read(path).check())
            for slip in slips(path, None if seed == "all" else seed):
                result, others = outcome(slip, folder)
                counts.update({f"slips {result}": 1, "right lines called wrong beside a slip": len(others)})
                if result != "found" or others:
                    print(f"{path.name}:{slip.line}: {result} {others or ''}\n    {slip.now}", flush=True)
    print(*(f"{count:5}  {name}" for name, count in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
