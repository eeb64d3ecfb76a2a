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


@pytest.mark.parametrize(("sign", "other", "verdict"), [("", "-", "proved"), ("-", "+", "undecided")])
def test_zero_derivatives_give_the_least_value_only_of_a_convex_lagrangian(read, sign, other, verdict):
    text = rf"""$$\min_w {sign}\frac12 \|w\|^2 \text{{ s.t. }} y_i w^T x_i \ge 1$$
$$L = {sign}\frac12 \|w\|^2 - \sum_i a_i [y_i w^T x_i - 1]$$
$$\nabla_w L = {sign}w - \sum_i a_i y_i x_i = 0$$
$$\min_w L = \sum_i a_i {other} \frac12 \sum_i \sum_j a_i a_j y_i y_j x_i^T x_j$$"""
    assert [mark.verdict for mark in read(text).check() if mark.line == 4] == [verdict]
