import pytest

from svmnum.files.datasets import read_for_fit, read_for_model
from svmnum.files.records import Options


@pytest.fixture
def read(tmp_path):
    """Write the text or bytes to a file, and read it for a fit, or for a model of the dataset `trained_on`."""

    def write_and_read(content, trained_on=None, **options):
        path = tmp_path / "data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if trained_on is None:
            return read_for_fit(path, Options(**options))
        return read_for_model(path, Options(**options), trained_on.columns, trained_on.classes)

    return write_and_read
