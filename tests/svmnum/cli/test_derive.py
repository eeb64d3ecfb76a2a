"""`svmnum derive`, from the file to the terminal, the document and the page."""

import io
import re
import shutil
import subprocess
import sys

import pytest

from derivations import Problem
from derivations.proof.verdict import Obligation, Verdict
from derivations.transforms.matrices.standard import StandardForm
from svmnum.cli import main

HINGE = r"\min_{w,b} \frac12 \|w\|^2 + C \sum_{i=1}^n \max(0, 1 - y_i (w^T x_i + b))"
HARD = r"\min_{w,b} \frac12 \|w\|^2 \text{ s.t. } y_i (w^T x_i + b) \ge 1"
KEY = r"<script>alert(1)</script> \input{x} $ & % # ^^M ~ é ж 😀"
ODD = Problem(minimize="norm(w)**2 + жé_a*b", over="w, b", subject_to={KEY: "y[i]*(w @ x[i] + b) >= 1"}).latex()


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(text, *flags, name="problem.tex"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return main(["derive", name, *flags]), *capsys.readouterr()

    return command


def test_each_part_comes_with_its_verdict(run):
    status, out, err = run(HINGE, "--given", "C > 0")
    assert (status, err) == (0, "")
    read, *parts = re.split(r"\n─+\n", out)[1:]
    assert "C Σᵢ max(0, 1 - yᵢ (⟨w, xᵢ⟩ + b))" in read
    shown = ["ζᵢ ≥ 0", "0 ≤ αᵢ ≤ C", "complementary slackness", "w = Σᵢ αᵢ yᵢ xᵢ", "-diag(y) X"]
    for part, formula in zip(parts, shown, strict=True):
        assert formula in part
        assert "→ proved for every n and p" in part


def test_the_report_is_in_the_writers_notation(run, tmp_path):
    (tmp_path / "own.sty").write_text(r"\newcommand{\hb}{\hat{b}} % für alle", encoding="cp1252")
    text = r"\min_{w,\hb} \|w\|^2 + \frac{C_+}{N} \hb^2, t_n (w^T x_n + \hb) \ge 1, n = 1, \dots, N"
    status, out, _ = run(text, "--macros", "own.sty", "--given", "C_+ > 0")
    assert status == 0
    assert "‖w‖² + (C₊/N) b̂²" in out
    assert "w = ½ Σₙ αₙ tₙ xₙ" in out
    assert "⁽ⁱ⁾" not in out
    assert "y⁽ⁱ⁾ (⟨w, x⁽ⁱ⁾⟩ + b) ≥ 1" in run(HARD.replace("_i", "^{(i)}"))[1]


def test_y_can_be_said_to_be_real(run):
    text = r"\max_a \sum_i (y_i a_i - a_i^2)"
    _, out, err = run(text)
    assert "yᵢ ∈ {-1, +1}" in out
    assert re.match('warning: problem.tex: y is read as labels.*--targets "y"', err)
    status, out, err = run(text, "--targets", "y")
    assert (status, err) == (0, "")
    assert "{-1, +1}" not in out


def test_regression_with_an_inner_product_for_the_norm_is_proved(run):
    text = r"""\min_{w,b,\xi,\xi^*} \frac12 w^T w + C \sum_i (\xi_i + \xi_i^*) \text{ s.t. } \xi_i, \xi_i^* \ge 0,
    y_i - w^T x_i - b \le \epsilon + \xi_i, w^T x_i + b - y_i \le \epsilon + \xi_i^*"""
    assert run(text, "--targets", "y", "--given", "C > 0")[0] == 0


def test_a_part_that_is_not_proved_fails_the_command(run, monkeypatch):
    monkeypatch.setattr(StandardForm, "check", lambda _: Verdict((Obligation("blocks", "undecided"),)))
    status, out, _ = run(HARD)
    assert status == 1
    assert "→ undecided" in out
    assert "Every part is proved" not in out


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        (HINGE + r" + \tau b", '--given "C > 0"'),
        (r"\max_a \sum_i a_i - a^T Q a, 0 \le a_i \le C", '--given "semidefinite(Q)"'),
        (r"\min_{w} \|w\|^2 \text{ s.t. } y_i (w^T x_i + b) \ge 1", '--over "w, b" if so, and --over "w" if not'),
    ],
)
def test_what_is_missing_is_named_with_its_flag(run, text, flag):
    status, _, err = run(text)
    assert status == 2
    assert err.splitlines()[0].endswith(flag)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (r"\max_w \|w\|^2", [], "not a convex QP"),
        ("", [], "no formula"),
        (b"\\min_w \x81.", [], "UTF-8"),
        (HARD, ["-o", "problem.tex"], "would replace"),
        (HARD, ["-o", "page.pdf"], ".html or .tex"),
        (HARD, ["--given", "b > 0"], "variable b"),
        ("\\min_w \x1b[2J", [], r"\x1b"),
    ],
)
def test_bad_input_is_explained(run, text, flags, message):
    status, _, err = run(text, *flags)
    assert status == 2
    assert message in err
    assert "\x1b" not in err


def test_standard_input(capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(HARD.encode("utf-16"))))
    assert main(["derive", "-"]) == 0
    assert "Every part is proved." in capsys.readouterr().out


def test_the_page_is_whole_and_keeps_text_as_text(run, tmp_path):
    assert run(ODD, "-o", "page.html", name="a&b.tex")[:2] == (0, "")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page.count("<math") > 20
    assert "a&amp;b.tex" in page
    assert "alert(1)" in page
    assert not re.search(r"<script|<link|\b(src|href)=|url\(\"(?!data:)", page)


def test_a_page_says_which_extra_it_needs(run, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "svmnum.typeset.mathml", None)
    monkeypatch.delattr("svmnum.typeset.mathml", raising=False)
    status, _, err = run(HARD, "-o", "page.html")
    assert (status, "svmnum[html]" in err) == (2, True)
    assert not (tmp_path / "page.html").exists()


def test_the_document_keeps_text_as_text_and_compiles(run, tmp_path):
    status, out, _ = run(ODD, "--latex", name="50%_#{.tex")
    assert status == 0
    assert out.isascii()
    assert r"\input" not in out
    if not shutil.which("pdflatex"):
        pytest.skip("there is no TeX to compile the document")
    (tmp_path / "out.tex").write_text(out)
    done = subprocess.run(["pdflatex", "-halt-on-error", "-no-shell-escape", "out.tex"], input=b"", capture_output=True)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-1000:]
