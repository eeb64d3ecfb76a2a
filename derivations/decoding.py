"""Bytes to text, for every file that is read."""

from __future__ import annotations

import codecs

from charset_normalizer import from_bytes

_MARKED = ["utf_32", "utf_16"]  # the library offers these only after a byte order mark
_NARROW = ["utf_8", "cp1252"]
_WIDE = ["utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]


def decoded(data: bytes) -> str | None:
    """The text in UTF-8, UTF-16 or UTF-32, else Windows-1252, without its byte order mark. None if it is no text."""
    data = data.removeprefix(codecs.BOM_UTF8)
    # Almost any bytes are valid UTF-16, but its digits and separators have a zero half.
    allowed = _MARKED + _NARROW + _WIDE * (b"\0" in data)

    def rank(name: str) -> tuple[bool, float, int]:
        """Formulas and tables are mostly ASCII, and look like noise to the library's ranking, which expects prose."""
        top = data[:4000].decode("latin_1" if name in _NARROW else name, "replace")  # the narrow ones tie
        plain = sum(("\t" <= c < "\x7f") - (c < "\t") for c in top)
        return name not in _MARKED, -plain / max(len(top), 1), allowed.index(name)

    matches = from_bytes(data, cp_isolation=allowed, threshold=100, preemptive_behaviour=False)
    # A match may stand for encodings that give different texts, so its own text will not do.
    names = [name for match in matches for name in match.could_be_from_charset]
    return data.decode(min(names, key=rank)) if names else None
