"""Single formulas at each stage of a derivation. ALL_LINES=1 tries each of them, and not only a sample."""

import os
import re
from pathlib import Path

import pytest


def _lines():
    texts = {None: ""}
    for block in Path(__file__).with_name("lines.txt").read_text(encoding="utf-8").strip().split("\n\n")[1:]:
        head, *lines = block.split("\n")
        name, earlier, text = re.fullmatch(r"# (\w+)(?: \[(\w+)\])?: (.*)", head).groups()
        texts[name] = f"{texts[earlier]} {text}"
        for place, line in enumerate(lines):
            text = f"{texts[name]}\n{line[2:]}".replace("⏎", "\n")
            yield pytest.param(text, line[0], id=f"{name}-{place}")


@pytest.mark.parametrize(("text", "kind"), list(_lines())[:: 1 if os.environ.get("ALL_LINES") else 16])
def test_a_line_gets_its_verdict(read, text, kind):
    marks = read(text).check()
    assert all(mark for mark in marks if mark.line == 1)
    verdicts = {mark.verdict for mark in marks if mark.line > 1}
    found = "-" if "wrong" in verdicts else "+" if verdicts <= {"stated", "proved"} else "?"
    assert verdicts and found == kind, "\n".join([text.partition("\n")[2], *(str(m) for m in marks if m.line > 1)])


def test_a_proof_names_the_hypotheses_that_it_needs(read):
    marks = read(r"Let $a = 2$ and $c > 0$. $$\implies a^2 = 4$$ and $$(a + c)^2 = a^2 + 2 a c + c^2$$").check()
    reasons = [mark.why for mark in marks if mark.verdict == "proved"]
    assert reasons == ["it follows from what is assumed: a = 2", "it holds for all values"]
