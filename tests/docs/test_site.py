import re
from pathlib import Path

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort

from derivations import Claim, Derivation, Step, catalog
from derivations.svm import hinge_risk, soft_margin_qp
from derivations.svm.claims import soft_margin

DOCS = Path(__file__).parents[2] / "docs"


def built(folder, page):
    (folder / "docs").mkdir()
    (folder / "docs" / "index.md").write_text(page, "utf-8")
    (folder / "mkdocs.yml").write_text(f"site_name: test\nhooks: ['{DOCS / 'hooks' / 'generate.py'}']", "utf-8")
    build(load_config(str(folder / "mkdocs.yml")))
    return (folder / "site" / "index.html").read_text("utf-8")


def test_a_proved_step_is_shown_as_mathml_with_its_obligations(tmp_path):
    html = built(tmp_path, "{{ step hinge_equivalence least_slacks }}")
    for part in ("<math", "proved for every n and p", "the backward map keeps constraint slack"):
        assert part in html


def test_a_step_that_is_not_proved_fails_the_build(tmp_path, monkeypatch, caplog):
    wrong = Step(soft_margin_qp, hinge_risk, backward={"zeta[i]": "0"}, name="least_slacks")
    monkeypatch.setitem(soft_margin.TRUE, "hinge_equivalence", Derivation([wrong]))
    with pytest.raises(Abort):
        built(tmp_path, "{{ step hinge_equivalence least_slacks }}")
    assert "least_slacks is not proved" in caplog.text


def test_a_reason_stays_text(tmp_path, monkeypatch):
    monkeypatch.setitem(soft_margin.TRUE, "marked_up", Claim("a == a", why="<script>x</script> *a*"))
    assert "&lt;script&gt;x&lt;/script&gt; *a*" in built(tmp_path, "{{ entry marked_up }}")


def test_the_site_shows_the_whole_catalog():
    pages = "".join(page.read_text("utf-8") for page in DOCS.rglob("*.md"))
    pages = re.sub(r"\{\{ variant (\w+)", r"{{ entry \1_dual", pages)
    wanted = set()
    for name, entry in catalog().items():
        wanted |= {f"{name} {step.name}" for step in entry.steps} if isinstance(entry, Derivation) else {name}
    assert set(re.findall(r"^\{\{ (?:entry|step) (.+) \}\}$", pages, re.MULTILINE)) == wanted


def test_the_latex_of_every_entry_is_valid():
    from math_core import LatexToMathML

    hostile = Step(hinge_risk, hinge_risk, why=r"50% of {a_b} & \c ^ ~ # $ <d>")
    refuted = Claim("a[i] > norm(theta)").check()
    for entry in (*catalog().values(), hostile, refuted):
        assert LatexToMathML().convert_with_local_state(entry.latex(), displaystyle=True).startswith("<math")


def test_the_slider_stops_at_each_breakpoint_and_ends_at_the_hard_margin(tmp_path):
    html = built(tmp_path, "{{ slider }}")
    stops = re.findall(r"<p data-stop[^>]*>(.*?)</p>", html)
    assert len(stops) == html.count("<g data-stop") == int(re.search(r'type="range" max="(\d+)"', html)[1]) + 1
    assert sum("a breakpoint" in stop for stop in stops) == 8
    assert "θ = (4/3, 2) and θ₀ = -7" in stops[-1]
    assert "Inside" not in stops[-1]
