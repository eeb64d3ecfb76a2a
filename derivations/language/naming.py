"""How names look in print, so that no two things in a statement look alike."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple

from derivations.language.terms import Tree
from derivations.language.trees import index_symbols, primed, shapes, sizes

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
LETTERS = {name: unicodedata.lookup(f"greek small letter {name.replace('lambda', 'lamda')}") for name in _GREEK.split()}
_PARTS = re.compile(r"(?P<stem>[^\W\d_]+)(?P<digits>[0-9]*)(?:_(?P<tag>[a-zA-Z0-9]+))?(?P<primes>′*)")
# Greek and Cyrillic letters that fonts draw as Latin ones.
_TWINS = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧοАВЕКМНОРСТХаеорсухіј", "ABEZHIKMNOPTYXoABEKMHOPCTXaeopcyxij")
_USUAL_INDICES = frozenset("ijkl")


class Parts(NamedTuple):
    """`theta0_s′` taken apart."""

    stem: str
    digits: str
    tag: str
    primes: str


def subscript_letters(name: str, indices: Collection[str]) -> tuple[str, list[str]] | None:
    """For a name like `alpha_i`, `Q_ij` or `αᵢ`, which reads as an entry of a family: the family and its indices."""
    lowered = "".join(f"_{unicodedata.normalize('NFKC', c)}" if unicodedata.category(c) == "Lm" else c for c in name)
    stem, *tags = lowered.rstrip("′").split("_")
    found = [tag for tag in tags if tag and (tag in indices or set(tag) <= set(indices))]
    if not stem or not found or name in ("theta_s", "theta0_s"):
        return None
    letters = [letter for tag in found for letter in ([tag] if tag in indices else tag)]
    return "_".join([stem, *(tag for tag in tags if tag not in found)]), letters


def _glyphs(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_TWINS)


def _look(name: str) -> str:
    stem, digits, tag, primes = parts(name)
    return _glyphs(LETTERS.get(stem, stem) + re.sub("_(?=[0-9]|$)", "", f"{digits}_{tag}") + primes)


def look_alikes(names: Iterable[str]) -> list[list[str]]:
    """The groups of names that differ only in ways that print hides, as `theta0` and `theta_0` do."""
    groups: dict[str, list[str]] = {}
    for name in sorted(set(names)):
        groups.setdefault(_look(name), []).append(name)
    return [group for group in groups.values() if group[1:]]


class Company(NamedTuple):
    """The names of all that is being printed together."""

    values: frozenset[str] = frozenset()
    indices: frozenset[str] = frozenset()
    sizes: frozenset[str] = frozenset()

    def verbatim(self, name: str) -> str | None:
        """The text for a name that has to be shown as it was typed."""
        if (text := _told_apart(self.values | self.indices | self.sizes).get(name)) is not None:
            return text
        if not name.isascii() and any(unicodedata.category(letter) == "Lm" for letter in name):
            return ascii(name)[1:-1]
        return name if subscript_letters(name, self.indices | _USUAL_INDICES) or not _PARTS.fullmatch(name) else None

    def size(self, size: str) -> str:
        """The name of a size in print. A statement may have a number p of its own, beside the vectors' length."""
        return primed(size, self.values) if size in self.values else size


@lru_cache(maxsize=256)
def _told_apart(names: frozenset[str]) -> dict[str, str]:
    shown: dict[str, str] = {}
    for group in look_alikes(names):
        glyphs = [*map(_glyphs, group)]
        shown |= {name: ascii(name)[1:-1] if glyphs.count(_glyphs(name)) > 1 else name for name in group}
    return shown


def parts(name: str) -> Parts:
    match = _PARTS.fullmatch(name)
    return Parts(*match.groups("")) if match else Parts(name, "", "", "")


_COMPANY: ContextVar[Company | None] = ContextVar("company", default=None)


def company(*trees: Tree) -> Company:
    """The names of `trees`, and of the statement that is being printed."""
    outer = _COMPANY.get() or Company()
    indices = {index.name for index in index_symbols(*trees)}
    return Company(outer.values.union(shapes(*trees)), outer.indices | indices, outer.sizes.union(sizes(*trees)))


class Hand(NamedTuple):
    """How a writer writes: xᵢ or x⁽ⁱ⁾, and which of their `letters` a size or an index has.

    `lowered` says the first of single letters, as for those who write αᵢ beside x⁽ⁱ⁾. `row_map` is the φ of φ(xᵢ).
    """

    subscripts: bool = False
    letters: Mapping[str, str] = MappingProxyType({})
    lowered: Mapping[str, bool] = MappingProxyType({})
    row_map: str = ""


HAND: ContextVar[Hand | None] = ContextVar("hand", default=None)


@contextmanager
def written_in(hand: Hand) -> Iterator[None]:
    """Within it, whatever is printed looks as that writer would have it."""
    token = HAND.set(hand)
    try:
        yield
    finally:
        HAND.reset(token)


@contextmanager
def among(*trees: Tree) -> Iterator[None]:
    """Within it, whatever is printed tells its names apart from those of `trees`."""
    token = _COMPANY.set(company(*trees))
    try:
        yield
    finally:
        _COMPANY.reset(token)
