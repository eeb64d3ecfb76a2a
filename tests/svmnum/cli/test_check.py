import json
import re
from pathlib import Path

import pytest

from derivations import Document
from derivations.testing import checks_for

RIGHT = r"""# Work <script>alert(1)</script>
$$\min_{w,b} \frac12 \|w\|^2 \text{ s.t. } y_i (w^T x_i + b) \ge 1$$
Nun ist die Funktion von Lagrange
$$L = \frac12 w^T w - \sum_i a_i [y_i (w^T x_i + b) - 1]$$
$$\nabla_w L = w - \sum_i a_i y_i x_i$$
"""


@pytest.fixture(autouse=True)
def _files(run):
    Path("right.md").write_text(RIGHT)
    Path("wrong.md").write_text(RIGHT.replace("L = w -", "L = w +"))


def test_a_right_document_passes(run):
    assert run("check right.md").out.endswith("all is stated or proved (1 stated, 2 proved)\n")


def test_a_wrong_line_shows_what_it_should_be(run):
    out = run("check wrong.md", status=1).out
    assert re.search(
        r"5  wrong +\\nabla_w L = w \+.*\n.*\n +it should be: +w - Σᵢ aᵢ yᵢ xᵢ\n +counterexample: n = ", out
    )


def test_a_bad_file_does_not_stop_the_others(run):
    printed = run("check gone.md wrong.md right.md", status=2)
    table = [re.split("  +", line)[1].partition(" (")[0] for line in printed.out.splitlines()[-3:]]
    assert table == ["cannot be read", "first wrong: line 5", "all is stated or proved"]
    assert "gone.md" in printed.err


def test_json_has_a_line_for_each_file(run):
    gone, wrong = map(json.loads, run("check gone.md wrong.md --json", status=2).out.splitlines())
    assert gone["file"] == "gone.md" and gone["error"] and not gone["formulas"]
    assert wrong["first_wrong"] == 5
    assert [(each["line"], each["verdict"]) for each in wrong["formulas"]] == [
        (2, "stated"),
        (4, "proved"),
        (5, "wrong"),
    ]


def test_the_page_has_verdicts_and_escapes_what_it_quotes(run):
    with open("wrong.md", "a") as file:
        file.write('<img src=x onerror=f()> $$b = \\text{<script>} \\href{javascript:f()}{b}$$ $$\x1b = "><u>$$')
    run("check wrong.md -o page.html", status=1)
    page = Path("page.html").read_text(encoding="utf-8").partition("<body>")[2]
    assert re.search(r'<section class="marked wrong"><div><math.*∇.*<b>wrong</b>, line 5', page)
    assert "Nun ist die Funktion" in page and "&lt;script&gt;" in page
    assert not re.search("<script|<img|<u>|href=|\x1b", page)


def test_the_page_replaces_no_input(run):
    Path("work.html").write_text(RIGHT)
    assert "would replace" in run("check work.html -o work.html", status=2).err
    assert Path("work.html").read_text() == RIGHT


def test_pytest_gets_an_item_for_each_formula():
    test = checks_for(Document.read("wrong.md"))
    (parameters,) = test.pytestmark
    assert parameters.kwargs["ids"] == ["wrong-line_2", "wrong-line_4", "wrong-line_5"]
    test(parameters.args[1][1])
    with pytest.raises(pytest.fail.Exception, match="it should be"):
        test(parameters.args[1][2])
