import pytest

from derivations import Document


@pytest.fixture
def read(tmp_path):
    """Write a text to a file, and give the document."""

    def read_text(text, name="work.md", **options):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return Document.read(tmp_path / name, **options)

    return read_text
