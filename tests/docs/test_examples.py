"""Every example in the README and the docs runs, and prints what the page says that it prints."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

from svmnum.cli import main

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(
    r'^```(python|sh|console|\w+ title="([^"]+)")\n(.*?)^```\n(?:\n```text\n(.*?)^```)?', re.DOTALL | re.MULTILINE
)
SESSION = re.compile(r"^\$ svmnum (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))) if BLOCK.search(page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, file, code, shown in BLOCK.findall(page.read_text("utf-8")):
        capsys.readouterr()
        if file:
            Path(file).write_text(code, "utf-8")
        for command, excerpts in SESSION.findall(code):
            main(shlex.split(command))
            printed = capsys.readouterr().out
            assert doctest.OutputChecker().check_output(excerpts, printed, doctest.ELLIPSIS), printed
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            assert not shown or capsys.readouterr().out == shown
        for line in code.splitlines() if language == "sh" else ():
            if line.startswith("svmnum "):
                assert main(shlex.split(line.partition(" > ")[0], comments=True)[1:]) == 0, line
    for name, test in namespace.items():
        if name.startswith("test_"):
            (parameters,) = test.pytestmark
            for check in parameters.args[1]:
                test(check)
