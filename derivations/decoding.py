"""Bytes to text, for every file that is read."""

from __future__ import annotations

from charset_normalizer import CharsetMatch, from_bytes

_PREFERENCE = {"utf_32": 0, "utf_16": 1, "utf_8": 2, "cp1252": 3, "utf_16_le": 4, "utf_16_be": 4}


def _rank(match: CharsetMatch) -> tuple[bool, int, float]:
    """Formulas and tables look like noise to the library's own ranking, which expects prose."""
    return "\0" in str(match), min(_PREFERENCE[name] for name in match.could_be_from_charset), match.chaos


def decoded(data: bytes) -> str | None:
    """The text in UTF-8, UTF-16 or UTF-32, else Windows-1252, without its byte order mark. None if it is no text."""
    matches = from_bytes(data, cp_isolation=list(_PREFERENCE), threshold=100, preemptive_behaviour=False)
    return str(min(matches, key=_rank)) if matches else None
