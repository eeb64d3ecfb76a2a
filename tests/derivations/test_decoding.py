import pytest

from derivations.decoding import decoded

TEXTS = [r"\min_w é", "½‖w‖² + C ∑ᵢ ξᵢ", "größe;y\n1,5;ja\n", "x", "", "\\min_w \x1b[2J", "Мы решаем $x$", "我们 $x=1$"]
TEXTS += ["1,2\n" * 2000 + "é,3\n" + "1,2\n" * 301, "‖‖‖∑∑", "€ 5 – ²"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_text_comes_back(encoding):
    for text in TEXTS:
        if text.encode(encoding, "ignore").decode(encoding) == text:
            assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_needs_no_mark(encoding):
    assert decoded(TEXTS[2].encode(encoding)) == TEXTS[2]
