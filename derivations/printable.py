"""Users' words on a terminal. It loads nothing heavy, so that `svmnum --help` can use it."""

import unicodedata

# These reorder the text around them, or are no characters at all.
_UNSAFE = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufffe\uffff")


def printable(text: object) -> str:
    """One line in which each character that would steer a terminal or break an SVG is spelled out, like \\x1b."""
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") or c in _UNSAFE else c for c in str(text)
    )
