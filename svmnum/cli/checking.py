"""`svmnum check`: a verdict on each formula of each document, and the first wrong line."""

from __future__ import annotations

import json
import os
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from textwrap import indent
from typing import Any, get_args

from derivations.documents.document import Document, Mark
from derivations.documents.rulings import Grade
from derivations.errors import DerivationError
from derivations.printable import printable
from svmnum.atomic import replacing
from svmnum.cli.formulas import require_html, with_flags
from svmnum.cli.terminal import print_table, progress, tell
from svmnum.errors import DataError

_Checked = Document | str  # or else why it cannot be read


def check(args: Namespace) -> int:
    if args.output is not None:
        _require_page(args.output, [*args.files, *args.macros])
    results: list[_Checked] = []
    for path in args.files:
        results.append(result := _checked(path, args))
        if args.json:
            print(json.dumps(_record(path, result)), flush=True)
        elif isinstance(result, Document):
            print(*_report(result), sep="\n", end="\n\n" if args.files[1:] else "\n", flush=True)
    rows = [(path, _summary(result)) for path, result in zip(args.files, results, strict=True)]
    documents = [each for each in results if isinstance(each, Document)]
    if args.files[1:] and not args.json:
        print_table(rows)
    if args.output is not None and documents:
        from svmnum.typeset.marked import marked_page

        with replacing(args.output) as file:
            file.write(marked_page(documents, rows, with_flags).encode())
        tell(f"wrote {args.output}")
    return 2 if len(documents) < len(results) else int(not all(all(each.check()) for each in documents))


def _require_page(output: str, inputs: Sequence[str]) -> None:
    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise DataError(f"-o takes a name that ends in .html, not {output!r}")
    if os.path.exists(output) and any(os.path.exists(each) and os.path.samefile(output, each) for each in inputs):
        raise DataError(f"-o would replace {output}, which is to be read; take another name")
    require_html()


def _checked(path: str, args: Namespace) -> _Checked:
    try:
        with progress(f"checking {path}") as report:
            document = Document.read(path, args.given, args.over, args.targets, args.macros)
            document.check(report)
    except DerivationError as error:
        tell(f"svmnum: error: {with_flags(error)}")
        return with_flags(error)
    for note in document.notes:
        tell(f"note: {path}, {note}")
    return document


def _flagged(document: Document) -> list[Mark]:
    return [replace(mark, why=with_flags(mark.why)) for mark in document.check()]


def _record(path: str, result: _Checked) -> dict[str, Any]:
    if isinstance(result, str):
        return {"file": path, "first_wrong": None, "formulas": [], "error": result}
    formulas = [
        {"line": mark.line, "verdict": mark.verdict, "why": mark.explanation}
        | ({} if mark.file == result.name else {"file": mark.file})
        for mark in _flagged(result)
    ]
    return {"file": path, "first_wrong": result.first_wrong, "formulas": formulas}


def _report(document: Document) -> Iterator[str]:
    file = None
    for mark in _flagged(document):
        if mark.file != file:
            yield printable(file := mark.file)
        yield f"{mark.line:>5}  {mark.verdict:<9}  {mark.text}"
        yield indent(mark.explanation, " " * 18)
    yield _summary(document)


def _summary(result: _Checked) -> str:
    if isinstance(result, str):
        return "cannot be read"
    counts = Counter(mark.verdict for mark in result.check())
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in get_args(Grade) if counts[verdict])
    for wrong in (mark for mark in result.check() if mark.verdict == "wrong"):
        file = "" if wrong.file == result.name else f" of {printable(wrong.file)}"
        return f"first wrong: line {wrong.line}{file} ({tally})"
    return f"{'all is stated or proved' if all(result.check()) else 'no line is refuted, but some are open'} ({tally})"
