import json

import pytest

from svmnum.cli import main


@pytest.mark.parametrize(
    "text",
    [
        "0.10000000000000000001,1\n?,1\n0.1,0\n",
        "x;y\n0,10000000000000000001;1\n0,1;0\n",
        "# rows\n1 1:0.10000000000000000001\n1 1:nan\n0 qid:3 1:1e-1\n",
    ],
)
def test_exact_takes_every_digit(text, tmp_path, capsys):
    (path := tmp_path / "data").write_text(text)
    assert main(["fit", str(path), "--exact", "-C", "inf", "--json", "--drop-missing"]) == 0
    assert json.loads(capsys.readouterr().out)["exact"]["theta"] == [str(2 * 10**20)]


def test_a_float_fit_says_that_it_rounds_large_integers(tmp_path, capsys):
    (path := tmp_path / "data.csv").write_text("".join(f"{2**60 + k},{k // 2}\n" for k in range(4)))
    assert main(["fit", str(path)]) == 0
    assert "above 2**53 are rounded" in capsys.readouterr().err
