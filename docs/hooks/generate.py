"""The MkDocs hook. It fills each `{{ directive arguments }}` line of a page from the checked objects."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable
from pathlib import Path

import figures
import searching
import slider
import statements
import worked_example
from fontTools.ttLib import TTFont
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from svmnum.typeset import mathml

_DIRECTIVE = re.compile(r"^\{\{ (.+) \}\}$", re.MULTILINE)
_FORMULA, _PLACE = re.compile('<div class="formula.*?</div>', re.DOTALL), '<div class="formula"></div>'
_DIRECTIVES: dict[str, Callable[..., str]] = {
    "entry": statements.entry,
    "problem": statements.problem,
    "step": statements.step,
    "working": statements.working,
    "pitfalls": statements.all_pitfalls,
    "axioms": statements.all_axioms,
    "cited": statements.all_citations,
    "example": worked_example.part,
    "slider": slider.html,
}
_COPYRIGHT, _LICENCE, _LICENCE_ADDRESS = 0, 13, 14  # entries of a font's name table


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Adds the style of formulas, and the maths font with its licence."""
    font = mathml.font()
    with TTFont(str(font)) as tables:
        notice = [tables["name"].getDebugName(entry) for entry in (_COPYRIGHT, _LICENCE, _LICENCE_ADDRESS)]
    generated = {"STIXTwoMath.ttf": font.read_bytes(), "STIXTwoMath-LICENSE.txt": "\n\n".join(notice).encode()}
    for name, content in (generated | {"formulas.css": mathml.style().encode()}).items():
        files.append(File.generated(config, f"assets/{name}", content=content))
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    def fill(line: re.Match[str]) -> str:
        name, *arguments = shlex.split(line.group(1))
        if name == "figure":
            return figures.figure(page, config, files, *arguments)
        if name == "variant":
            return f"{figures.of_variant(page, config, files, *arguments)}\n\n{statements.variant(*arguments)}"
        if name not in _DIRECTIVES:
            raise PluginError(f"{page.file.src_uri} has the unknown directive {name}")
        return _DIRECTIVES[name](*arguments)

    # MkDocs parses a page's HTML three times, so the formulas, which are most of it, stay out until the end.
    filled = _DIRECTIVE.sub(fill, markdown)
    page.meta["formulas"] = _FORMULA.findall(filled)
    return _FORMULA.sub(_PLACE, filled)


def on_post_page(output: str, page: Page, config: MkDocsConfig) -> str:
    first, *rest = output.split(_PLACE)
    return first + "".join(formula + after for formula, after in zip(page.meta["formulas"], rest, strict=True))


@event_priority(-50)  # after the search plugin has written its index
def on_post_build(config: MkDocsConfig) -> None:
    searching.widen(Path(config.site_dir, "search", "search_index.json"))
