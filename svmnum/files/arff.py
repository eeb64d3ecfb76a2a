"""Turn Weka's ARFF into CSV text, line for line, so that one reader serves both.

scipy's reader will not do: it takes neither sparse rows nor strings, and names no line.
"""

import io
import re
from collections.abc import Iterator
from itertools import pairwise

from svmnum.errors import DataError
from svmnum.files.cells import counted, name_key, quoted, tidy
from svmnum.files.layout import Kind, Layout
from svmnum.files.separators import MAX_COLUMNS

MAX_SPARSE_CELLS = 200_000_000

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[,{{}}]|[^\s,%{{}}]+")
_NEEDS_A_CLOSER_LOOK = re.compile(rb"""['"%{]""")
_TYPES: dict[str, Kind] = {
    "numeric": "numbers",
    "real": "numbers",
    "integer": "numbers",
    "string": "text",
    "date": "text",
}

Lines = Iterator[tuple[int, bytes]]


def is_arff(text: bytes) -> bool:
    """Whether the first line that is no comment is a declaration."""
    lines = (content for line in io.BytesIO(text) if (content := line.strip()) and not content.startswith(b"%"))
    return bool(re.match(rb"@(relation|attribute)(\s|\Z)", next(lines, b""), re.IGNORECASE))


def arff_table(text: bytes) -> tuple[bytes, Layout]:
    """The rows as comma-separated text in which all other lines are empty, and what the declarations say."""
    lines = enumerate(io.BytesIO(text), 1)
    layout = _declarations(lines)
    names, kinds = layout.names or [], layout.kinds or []
    # A sparse row leaves out zeros, and the first value of a nominal attribute.
    omitted = [_cell(kind[0]) if isinstance(kind, tuple) else "0" for kind in kinds]
    table, rows, sparse_cells = io.BytesIO(), 0, 0
    table.write(b"\n" * (layout.first_line - 1))
    for line, content in lines:
        if content.count(b",") == len(names) - 1 > 0 and not _NEEDS_A_CLOSER_LOOK.search(content):
            table.write(content)
        elif not (tokens := _tokens(content)):
            table.write(b"\n")
            continue
        elif "{" in tokens[1:]:
            raise DataError(f"line {line}: a row has a weight, or a stray brace; the command line takes no weights")
        elif tokens[0] == "{":
            if (sparse_cells := sparse_cells + len(names)) > MAX_SPARSE_CELLS:
                raise DataError(f"spans more than the limit of {MAX_SPARSE_CELLS:,} cells; LIBSVM text may be larger")
            table.write(f"{','.join(_sparse_row(tokens, omitted, line))}\n".encode())
        else:
            table.write(f"{','.join(_full_row(tokens, len(names), line))}\n".encode())
        rows += 1
    if not rows:
        raise DataError("the file has no rows of data")
    return table.getvalue(), layout


def _declarations(lines: Lines) -> Layout:
    """What stands above the rows. KEEL adds @inputs and @outputs to Weka's attributes."""
    roles: dict[str, list[int]] = {}
    names: list[str] = []
    kinds: list[Kind] = []
    for line, content in lines:
        keyword, *tokens = _tokens(content) or [""]
        keyword = keyword.lower()
        if keyword == "@data" and names and not tokens:
            inputs, outputs = roles.get("@input"), roles.get("@output", [])
            others = sorted(set(range(len(names))).difference(inputs)) if inputs else outputs
            return Layout(",", len(names), names, None, line + 1, False, kinds, False, outputs or others[-1:], others)
        if (role := keyword.removesuffix("s")) in ("@input", "@output"):
            places = {name_key(name): k for k, name in enumerate(names)} | {name: k for k, name in enumerate(names)}
            for name in filter(None, _values(tokens)):
                if (column := places.get(name, places.get(name_key(name)))) is None:
                    raise DataError(f"line {line}: {quoted(name)} is none of the attributes above")
                roles.setdefault(role, []).append(column)
        elif keyword == "@attribute" and len(tokens) > 1:
            # A long list of values may go on over several lines.
            while tokens[1] == "{" and "}" not in tokens and (more := next(lines, None)):
                tokens += _tokens(more[1])
            names.append(tidy(_text(tokens[0])))
            kinds.append(_kind(tokens[1:], line))
            if len(names) > MAX_COLUMNS:
                raise DataError(f"line {line} is past the limit of {MAX_COLUMNS:,} columns; LIBSVM text may be wider")
        elif keyword not in ("", "@relation"):
            raise DataError(f"line {line}: {quoted(content.decode())} is not `@attribute NAME TYPE`, or @data after it")
    raise DataError("is ARFF, but has no @data line")


def _kind(tokens: list[str], line: int) -> Kind:
    if tokens[0] == "{":
        if tokens[-1] != "}" or len(tokens) < 3 or "{" in tokens[1:]:
            raise DataError(f"line {line}: the attribute's list of values is empty, or is never closed")
        return tuple(_values(tokens[1:-1]))
    if (kind := _TYPES.get(tokens[0].lower().partition("[")[0])) is None:
        raise DataError(
            f"line {line}: attributes of the type {quoted(tokens[0])} are not read; "
            f"the types are {', '.join(_TYPES)} and a list in braces"
        )
    return kind


def _full_row(tokens: list[str], width: int, line: int) -> list[str]:
    values = _values(tokens)
    if len(values) == width + 1 and not values[-1]:
        values.pop()
    if len(values) != width:
        raise DataError(f"line {line} has {counted(len(values), 'value')}, but there are {counted(width, 'attribute')}")
    return [_cell(value) for value in values]


def _sparse_row(tokens: list[str], omitted: list[str], line: int) -> list[str]:
    if tokens[-1] != "}":
        raise DataError(f"line {line}: the sparse row does not end with a brace")
    cells, seen = omitted.copy(), set()
    for index, *value in filter(None, _groups(tokens[1:-1])):
        if not (value and index.isdecimal() and len(index) < 10 and int(index) < len(cells)):
            entry = quoted(" ".join([index, *value]))
            raise DataError(f"line {line}: {entry} is not an index from 0 to {len(cells) - 1} and then a value")
        if int(index) in seen:
            raise DataError(f"line {line}: index {index} appears twice")
        seen.add(int(index))
        cells[int(index)] = _cell(" ".join(map(_text, value)))
    return cells


def _tokens(content: bytes) -> list[str]:
    return [token for token in _TOKEN.findall(content.decode()) if not token.startswith("%")]


def _groups(tokens: list[str]) -> list[list[str]]:
    commas = [k for k, token in enumerate(tokens) if token == ","]
    return [tokens[start + 1 : end] for start, end in pairwise([-1, *commas, len(tokens)])]


def _values(tokens: list[str]) -> list[str]:
    """Commas separate values, or else spaces do."""
    if "," not in tokens:
        return [_text(token) for token in tokens]
    return [" ".join(map(_text, group)) for group in _groups(tokens)]


def _text(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[0] != token[-1]:
        return token
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "nrt" else escape[1], token[1:-1])


def _cell(value: str) -> str:
    return '"' + value.replace('"', '""') + '"' if "," in value or '"' in value else value or "?"
