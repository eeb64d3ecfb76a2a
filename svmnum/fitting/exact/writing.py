"""Fractions and tables, as text for a terminal or as LaTeX for a sheet."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from itertools import accumulate, groupby

from derivations.language.breaking import width

_LONGEST = 10**12  # a numerator or denominator past this is written as a decimal
_ROWS_A_PAGE = 28
_LINE = 36  # letters beside a name, on the narrow page of LaTeX's article class
ROUNDED = "stands for a fraction too long to print; the result holds it in full."


def is_long(number: Fraction) -> bool:
    return max(abs(number.numerator), number.denominator) > _LONGEST


def text(number: Fraction) -> str:
    if not is_long(number):
        return str(number)
    return f"≈{Context(prec=6).divide(Decimal(number.numerator), Decimal(number.denominator)):g}"


def tex(number: Fraction) -> str:
    if is_long(number):
        digits, _, power = text(number)[1:].partition("e")
        return rf"{{\approx}}{{{digits}}}" + (rf" \cdot 10^{{{int(power)}}}" if power else "")
    if number.denominator == 1:
        return str(number)
    return "-" * (number < 0) + rf"\tfrac{{{abs(number.numerator)}}}{{{number.denominator}}}"


def summed(terms: Iterable[tuple[Fraction, str]], as_latex: bool) -> str:
    """A sum of multiples of names, without the zeros. A constant has the name ""."""
    written = ""
    for factor, name in terms:
        size = (tex if as_latex else text)(abs(factor))
        above, stroke, below = size.partition("/")
        term = above * (above != "1" or not name) + name + stroke + below
        if factor:
            written += ((" - " if factor < 0 else " + ") if written else "-" * (factor < 0)) + term
    return written or "0"


def listed(entries: Iterable[str]) -> str:
    return f"({', '.join(entries)})"


def fitted(formula: str) -> str:
    """A long list or sum goes on in further lines."""
    lines = [""]
    for part in re.split(r"(?<=, )|(?= [-+] )", formula):
        if lines[-1] and width(lines[-1] + part) > _LINE:
            lines.append("{}")
        lines[-1] += part
    return r"\begin{array}[t]{@{}l@{}}" + r" \\ ".join(lines) + r"\end{array}" if lines[1:] else formula


def tabulars(columns: str, header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    """A table in parts that each fit a page, since a tabular cannot break."""
    parts, heights = [], accumulate(1 + "".join(line).count(r"\\") for line in lines)
    for _, page in groupby(zip(heights, lines, strict=True), lambda pair: (pair[0] - 1) // _ROWS_A_PAGE):
        body = [" & ".join(line) + r" \\" for line in (header, *(line for _, line in page))]
        begin = rf"\begin{{center}}\renewcommand{{\arraystretch}}{{1.4}}\begin{{tabular}}{{{columns}}}"
        parts += [begin, body[0] + r" \hline", *body[1:], r"\end{tabular}\end{center}"]
    return "\n".join(parts)
