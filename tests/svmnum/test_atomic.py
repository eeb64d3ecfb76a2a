import pytest

from svmnum.atomic import replacing


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failure_leaves_the_earlier_file_and_nothing_else(tmp_path, failure):
    path = tmp_path / "model"
    path.write_bytes(b"earlier")
    with pytest.raises(failure), replacing(path) as file:
        file.write(b"half")
        raise failure
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"earlier", [path])


def test_a_link_and_the_permissions_survive(tmp_path):
    path, link = tmp_path / "model", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    with replacing(link) as file:
        file.write(b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777, link.is_symlink()) == (b"new", 0o600, True)


def test_an_error_names_the_users_path(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent.model'"), replacing(tmp_path / "absent" / "model"):
        pass
