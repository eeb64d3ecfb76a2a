"""Adds to the search index the words that a reader types for what a page writes in another way."""

from __future__ import annotations

import json
import re
from pathlib import Path

_OTHER_WORDS = {
    "θ₀|[Ii]ntercept": "theta0 intercept bias offset",
    "θ(?!₀)": "theta",
    "α": "alpha multiplier",
    "ζ|ξ": "zeta xi slack",
    "γ": "gamma",
    "μ": "mu",
    "ν": "nu",
    "ε": "epsilon",
    "KKT": "Karush Kuhn Tucker",
    "0-1 loss": "zero-one misclassification",
    "[Ll]og loss": "logistic",
    "semidefinite": "PSD",
    "ovo|Crammer|Weston": "multiclass",
    "minimis": "minimize",
    "maximis": "maximize",
}
_BOOSTS = {"title": 1000, "other_title": 1000, "text": 1, "other_text": 1}
_WHOLE_PAGE = 3  # a page that is named after a word comes before the sections that are
_CAMEL_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")


def _other_words(written: str) -> list[str]:
    return [other for pattern, other in _OTHER_WORDS.items() if re.search(pattern, written)]


def widen(index_file: Path) -> None:
    """They go into fields of their own, which are searched like the title and the text, but not shown."""
    index = json.loads(index_file.read_text("utf-8"))
    index["config"]["fields"] = {name: {"boost": boost} for name, boost in _BOOSTS.items()}
    for section in index["docs"]:
        parted = [
            _CAMEL_HUMP.sub(" ", word) for word in re.findall(r"\w+", section["title"]) if _CAMEL_HUMP.search(word)
        ]
        section["other_title"] = " ".join([*_other_words(section["title"]), *parted])
        section["other_text"] = " ".join(_other_words(section["text"]))
        if "#" not in section["location"]:
            section["boost"] = section.get("boost", 1) * _WHOLE_PAGE
    index_file.write_text(json.dumps(index), "utf-8")
