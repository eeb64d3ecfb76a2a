"""Right documents in many hands, and the same with one slip in one line."""

import random
import re
from pathlib import Path
from typing import NamedTuple

from derivations import Document

WRITTEN = sorted(Path(__file__).with_name("written").iterdir())
_SCRIPT = r"\s*(?:_\{?[ijkn]\}?|\^\{\([ij]\)\})"
KINDS = {
    "plus": (r"(?<![{^_])\+(?![}])", "-"),
    "minus": (r"(?<![{^_<0-9-])-(?![}>-]|[a-zA-Z]{2})", "+"),
    "half": (r"\\[dt]?frac\s*(?:12|\{1\}\{2\})", ""),
    "label": (rf"(?<![a-zA-Z\\])[yt]{_SCRIPT}(?=\s*[\\x(\[]|\s*= ?0)(?!\s*\\(?:in|right|big|le|ge))", ""),
    "at least": (r"\\ge(?:q|qslant)?(?![a-z])", r"\le"),
    "at most": (r"\\le(?:q|qslant)?(?![a-z])", r"\ge"),
    "cost": (r"(?<![a-zA-Z\\])C(?![a-zA-Z_'])", "2C"),
    "index": (r"(?<=[a-z}]_)j|(?<=\^\{\()j", "i"),
    "square": (r"(?<=[|)ti])\^2", ""),
    "multiplier": (rf"\\(?:alpha|lambda){_SCRIPT}(?=\s*[yt]|\s*\\(?:alpha|lambda))", ""),
    "margin": (r"(?<![\d{=_^c])1(?=\s*[-+])|(?<=-) ?1(?![\d}/,])", "2"),
}


class Slip(NamedTuple):
    """`line` is that of the formula which the slip is in. Lines are all that `was` and `now` hold."""

    path: Path
    line: int
    was: str
    now: str
    text: str


def slips(path, seed=None):
    """All slips in the lines of formulas that are proved; with a `seed`, one for each such line."""
    document, lines = Document.read(path), path.read_text(encoding="utf-8").split("\n")
    marks, random_ = document.check(), random.Random(f"{seed}{path.name}")
    for number, line in enumerate(lines, 1):
        own = [mark for mark in marks if mark.line <= number <= mark.last_line and mark.verdict == "proved"]
        found = [
            line[: match.start()] + new + line[match.end() :]
            for pattern, new in KINDS.values()
            for match in re.finditer(pattern, line)
            if own and _is_in(line, match, own)
        ]
        for now in found if seed is None else random_.sample(found, min(1, len(found))):
            yield Slip(path, own[0].line, line, now, "\n".join([*lines[: number - 1], now, *lines[number:]]))


def _is_in(line, match, marks):
    """Whether the place lies in one of these formulas, as far as its neighbours show."""
    before, after = ("".join(re.findall(r"[^\s&]", part)) for part in (line[: match.start()], line[match.start() :]))
    texts = ["".join(mark.text.split()) for mark in marks]
    return any(before[-5:] + after[:3] in text or after[:12] in text or text.endswith("...") for text in texts)


def outcome(slip, folder):
    """What becomes of the slip, and the lines after the first wrong one that are called wrong too."""
    (path := Path(folder) / slip.path.name).write_text(slip.text, encoding="utf-8")
    marks = Document.read(path).check()
    wrong = list(dict.fromkeys(mark.line for mark in marks if mark.verdict == "wrong"))
    others = [line for line in wrong if line != slip.line]
    if wrong[:1] == [slip.line]:
        return "found", others
    return "passed" if all(marks) else "elsewhere" if wrong else "open", others
