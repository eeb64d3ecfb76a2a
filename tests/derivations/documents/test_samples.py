import json
from pathlib import Path

import pytest

from derivations import Document

CASES = json.loads((Path(__file__).parents[2] / "cases" / "documents.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_sample_gets_its_first_wrong_line(case, tmp_path):
    (path := tmp_path / case["name"]).write_text(case["text"], encoding="utf-8")
    document = Document.read(path)
    expected = [(case["first_wrong"], "wrong"), *((line, "carried") for line in case["carried"])]
    assert document.first_wrong == case["first_wrong"]
    assert [(mark.line, mark.verdict) for mark in document.check() if not mark] == expected[not case["first_wrong"] :]
    assert all(mark.should_be and mark.counterexample for mark in document.check() if mark.verdict == "wrong")
