"""One HTML page that needs no network and runs no script."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files

from derivations.printable import printable
from svmnum.typeset import mathml
from svmnum.typeset.parts import Part


def escaped(text: str) -> str:
    return escape("\n".join(map(printable, text.split("\n"))))


def _card(part: Part) -> Iterator[str]:
    verdict = part.verdict
    yield f"<h2>{escaped(part.heading)}</h2>" * bool(part.heading)
    yield f'<section class="{"" if verdict is None else verdict.status}">'
    yield f"<p>{escaped(part.why)}</p>" * bool(part.why)
    yield mathml.rows(part.rows)
    if verdict is not None:
        yield f"<details><summary>{escaped(verdict.summary())}</summary>{mathml.obligations(verdict)}</details>"
        if report := str(verdict).removeprefix(verdict.summary()).strip():
            yield f"<pre>{escaped(report)}</pre>"
    yield "</section>"


def page(title: str, parts: Iterable[Part], closing: Iterable[str]) -> str:
    cards = [line for part in parts for line in _card(part) if line]
    return framed(title, [*cards, *(f"<p>{escaped(line)}</p>" for line in closing)])


def framed(title: str, body: Iterable[str]) -> str:
    """The whole page, around lines of HTML."""
    font = b64encode(mathml.font().read_bytes()).decode()
    style = mathml.style() + files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escaped(title)}</title>",
        f'<style>\n{style}@font-face {{ font-family: "STIX Two Math"; src: url("data:font/ttf;base64,{font}"); }}',
        "</style>",
        f"</head>\n<body>\n<h1>{escaped(title)}</h1>",
        *body,
        "</body>\n</html>\n",
    ]
    return "\n".join(lines)
