"""A document's files are untrusted."""

import pytest

from derivations import DerivationError, Document
from derivations.documents import document
from derivations.language.latex import macros

PROBLEM = r"\[ \min_{\w,b} \|\w\|^2 \text{ s.t. } y_i (\w^T x_i + b) \ge 1 \]"


def body(text, preamble=""):
    return rf"{preamble}\begin{{document}}{text}\end{{document}}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r"\def\a{\a\a} $\a$", "line 1: the macros expand .* limit"),
        ("\n" + r"\def\a{\a} \a", "line 2: the macros expand .* limit"),
        (r"\input{work} $a = b$", "takes itself in"),
        ("x" * 500_001, "500,000 characters"),
        ("$a$ " * 2001, "2,000 formulas"),
        ("%PDF-1.5 $a = b$", "not text"),
        ("only words, for $5", "no formula"),
    ],
    ids=range(7),
)
def test_a_refusal_names_its_cause(read, text, cause, monkeypatch):
    monkeypatch.setattr(macros, "MAX_EXPANSION", 5000)
    with pytest.raises(DerivationError, match=cause):
        read(text, "work.tex")


def test_time_is_limited(read, monkeypatch):
    monkeypatch.setattr(document, "SECONDS_A_DOCUMENT", 0)
    (mark,) = read("$C > 0$ and $D > 0$").check()
    assert mark.verdict == "undecided" and "limit" in mark.why


def test_an_input_under_the_folder_gives_its_text_and_its_lines(read, tmp_path):
    (tmp_path / "part.tex").write_text("\n\n" + PROBLEM)
    found = read(body(r"\input{part} \input{gone}", r"\def\w{w}"), "work.tex")
    assert [(mark.file, mark.line) for mark in found.check()] == [(str(tmp_path / "part.tex"), 3)]
    assert "gone" in found.notes[0]


@pytest.mark.parametrize("name", ["../other", "link"])
def test_another_file_gives_only_definitions_and_is_never_quoted(read, tmp_path, name):
    (tmp_path / "other.tex").write_text(r"SECRET $SECRET = 1$ \def\w{w} \def\a{\SECRET} \def\c{\mathit{SECRET}}")
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "link.tex").symlink_to(tmp_path / "other.tex")
    found = read(body(rf"\input{{{name}}} \c {PROBLEM} Then, it is said. \[ b = \a \] \[ b = \c \]"), "own/work.tex")
    assert [mark.verdict for mark in found.check()] == ["stated", "unread", "undecided"]
    assert "SECRET" not in f"{found} {list(found.portions())}"


def test_only_tex_files_are_taken_in(read, tmp_path):
    (tmp_path / "notes.txt").write_text("$SECRET > 0$")
    found = read(body(r"\input{notes.txt} $C > 0$"), "work.tex")
    assert [mark.text for mark in found.check()] == ["C > 0"]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("cp1252", "\r")])
def test_lines_count_alike_however_a_file_is_saved(tmp_path, encoding, newline):
    (path := tmp_path / "work.md").write_bytes(newline.join(["Übung", "", "`$a = b$` 5 % $C > 0$"]).encode(encoding))
    assert [(mark.line, mark.text) for mark in Document.read(path).check()] == [(3, "C > 0")]
