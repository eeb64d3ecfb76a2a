"""Fractions and tables, as text for a terminal or as LaTeX for a sheet."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from decimal import Context, Decimal
from fractions import Fraction

_LONGEST = 10**12  # a numerator or denominator past this is written as a decimal
_ROWS_A_PAGE = 28
ROUNDED = "stands for a fraction too long to print; the result holds it in full."


def is_long(number: Fraction) -> bool:
    return max(abs(number.numerator), number.denominator) > _LONGEST


def text(number: Fraction) -> str:
    if not is_long(number):
        return str(number)
    return f"≈{Context(prec=8).divide(Decimal(number.numerator), Decimal(number.denominator)):g}"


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
        size = "" if name and abs(factor) == 1 else (tex if as_latex else text)(abs(factor))
        size = f"({size})" if name and not as_latex and size and not size.isdecimal() else size
        if factor:
            written += ((" - " if factor < 0 else " + ") if written else "-" * (factor < 0)) + size + name
    return written or "0"


def listed(entries: Iterable[str]) -> str:
    return f"({', '.join(entries)})"


def tabulars(columns: str, header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    """A table in parts that each fit a page, since a tabular cannot break."""
    parts = []
    for top in range(0, len(lines), _ROWS_A_PAGE):
        body = [" & ".join(line) + r" \\" for line in (header, *lines[top : top + _ROWS_A_PAGE])]
        begin = rf"\begin{{center}}\renewcommand{{\arraystretch}}{{1.4}}\begin{{tabular}}{{{columns}}}"
        parts += [begin, body[0] + r" \hline", *body[1:], r"\end{tabular}\end{center}"]
    return "\n".join(parts)
