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


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_the_labels_of_a_short_table_come_back(encoding):
    for text in ["60;©\n76;ÉTÉ\n", "57 Å", "78\tÅ\n79\tÃ\n", "72 нет", "1,猫\n2,犬\n", "1,€\n2,Œuvre\n"]:
        if text.encode(encoding, "ignore").decode(encoding) == text:
            assert decoded(text.encode(encoding)) == text


def test_bytes_of_another_encoding_are_not_taken_for_utf_16():
    assert decoded(b"1,a\n2,\x81bc\n") is None
    assert decoded(b"1,a\0\n22,b\n") == "1,a\0\n22,b\n"
