import errno
import json
import os
import subprocess
import sys
import warnings
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import svmnum

# The nearest points of the two classes are (1, 1) and (3, 3), so the hard margin is θ = (1/2, 1/2), θ₀ = -2.
PETS = "a,b,kind\n0,1,cat\n1,1,cat\n3,3,dog\n3,5,dog\n"
CASES = Path(__file__).parents[2] / "cases"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pets.csv").write_text(PETS)


def test_fit_prints_the_result_and_says_what_it_read(run):
    out, err = run("fit pets.csv")
    assert "objective        0.25\n" in out
    assert "a         0.5\n" in out
    assert err == (
        "pets.csv: read 4 rows and 2 feature columns (with a header); the label is column 3 ('kind')\n"
        "  the positive class is 'dog' (2 rows), the negative 'cat' (2 rows)\n"
    )


@pytest.mark.parametrize(
    ("flags", "classes", "sign"),
    [("", ["cat", "dog"], 1), ("-C inf --label kind", ["cat", "dog"], 1), ("--positive cat", ["dog", "cat"], -1)],
)
def test_fit_as_json(run, flags, classes, sign):
    result = json.loads(run(f"fit pets.csv --json {flags}").out)
    assert (result["n"], result["p"], result["classes"]) == (4, 2, classes)
    assert [*result["theta"], result["theta0"]] == pytest.approx([sign / 2, sign / 2, -2 * sign])
    assert result["objective"] == pytest.approx(0.25)
    assert result["gap"] <= 1e-8


def test_json_holds_no_infinity(run):
    Path("xor.csv").write_text("1,1,a\n-1,-1,a\n1,-1,b\n-1,1,b\n")
    assert json.loads(run("fit xor.csv --json --exact").out)["margin"] is None


def test_a_loss_goes_by_name_or_formula(run):
    named = json.loads(run("fit pets.csv --json --loss squared_hinge").out)
    written = json.loads(run("fit pets.csv --json --loss", "max(0, 1 - m)^2").out)
    assert named["objective"] == pytest.approx(2 / 9)
    assert written["theta"] == pytest.approx(named["theta"])


@pytest.mark.parametrize("content", ["0.1,a\n0.4,b\n", "a 1:0.1\nb 1:0.4\n"])
def test_exact_reads_decimals_and_fractions_exactly(run, content):
    Path("line").write_text(content)
    assert "20/3" in run("fit line -C inf --exact -o model.json").out
    assert run("predict model.json line").out == "a\nb\n"
    exact = json.loads(run("fit line -C 1/3 --exact --json").out)["exact"]
    assert (exact["theta"], exact["alpha"], exact["objective"]) == (["1/10"], ["1/3", "1/3"], "397/600")


def test_exact_solves_xor_for_a_sheet_and_saves_the_model(run):
    Path("xor.csv").write_text("1,1,a\n-1,-1,a\n1,-1,b\n-1,1,b\n")
    sheet = run("fit xor.csv --exact --latex -C inf --kernel poly --degree 2 --gamma 1/3 --coef0 1 -o model.json").out
    assert r"k(a, b) &= (\tfrac{1}{3}\langle a, b \rangle + 1)^{2}" in sheet
    assert "f(u) &= -u_{1}u_{2}" in sheet
    assert run("predict model.json xor.csv").out == "a\na\nb\nb\n"


def test_predict_prints_a_label_a_line(run):
    run("fit pets.csv -o model.json")
    Path("new.csv").write_text("b;a\n0,5;0\n9;9\n")
    assert run("predict model.json new.csv").out == "cat\ndog\n"
    out, err = run("predict model.json pets.csv")
    assert out == "cat\ncat\ndog\ndog\n"
    assert "right on 4 of 4" in err


def test_predict_keeps_the_index_base_of_the_training_file(run):
    (case,) = [case for case in json.loads((CASES / "hard-inputs.json").read_text()) if "train_file" in case]
    Path("train").write_text(case["train_file"])
    Path("test").write_text(case["test_file"])
    assert json.loads(run("fit train --json -o model.json").out)["theta"] == pytest.approx(case["expect"]["theta"])
    assert run("predict model.json test").out == "+1\n-1\n"


def test_one_class_against_the_rest(run):
    Path("three.csv").write_text(PETS + "0,0,eel\n")
    run("fit three.csv --positive dog -o model.json")
    out, err = run("predict model.json three.csv")
    assert out.splitlines() == ["not dog", "not dog", "dog", "dog", "not dog"]
    assert "right on 5 of 5" in err


def test_a_score_that_overflows_gives_no_label(run):
    Path("tiny.csv").write_text("0,0,a\n0.01,-0.01,b\n")
    Path("huge.csv").write_text("1,1\n1e308,1e308\n")
    run("fit tiny.csv -C inf -o model.json")
    assert "huge.csv: line 2" in run("predict model.json huge.csv", status=2).err


@pytest.mark.parametrize("dual", ["", "--dual"])
@pytest.mark.parametrize("problem", ["-C 0.05", "-C inf", "--loss huber", "--loss least_squares"])
def test_the_saved_qp_has_the_optimum_of_fit(run, problem, dual):
    assert "P =" in run(f"qp pets.csv {problem} {dual} -o qp.npz").out
    program = svmnum.load_qp("qp.npz")
    assert ("theta" in program.columns) == (not dual)
    fitted = json.loads(run(f"fit pets.csv {problem} --json").out)
    assert svmnum.solve(program).objective == pytest.approx(fitted["objective"], rel=1e-6)


@pytest.mark.parametrize("flags", ["", "--exact"])
def test_classes_that_cannot_be_separated_give_status_1(run, flags):
    Path("mixed.csv").write_text("x,y\n0,a\n1,b\n2,a\n")
    err = run(f"fit mixed.csv -C inf -o model.json {flags}", status=1).err
    assert "not separable" in err and "lines 2, 3, 4" in err
    assert not Path("model.json").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "COMMAND"),
        ("fit absent.csv", "absent.csv: cannot be read"),
        ("fit .", "cannot be read"),
        ("fit pets.csv -C 0", "positive number"),
        ("fit pets.csv -C nan", "positive number"),
        ("fit pets.csv -C 1/0", "positive number"),
        ("fit pets.csv --loss hinj", "did you mean hinge"),
        ("fit pets.csv --loss max(0,1-m", "never closed"),
        ("fit pets.csv --loss min(1,max(0,1-m))", "not convex"),
        ("fit pets.csv --latex", "needs --exact"),
        ("fit pets.csv --loss log --exact", "hinge loss only"),
        ("fit pets.csv --loss log -C inf", "hard margin"),
        ("fit pets.csv -o pets.csv", "overwrite the data file"),
        ("fit pets.csv -o a.png --plot a.png", "overwrite the other output"),
        ("fit pets.csv -o absent/model.json", "folder does not exist"),
        ("fit pets.csv -o .", "is a folder"),
        ("fit pets.csv --plot fit.docx", ".png, .svg or .pdf"),
        ("qp pets.csv --loss log", "no QP"),
        ("qp pets.csv -o pets.csv", "overwrite the data file"),
        ("predict pets.csv pets.csv", "not a svmnum model"),
    ],
)
def test_bad_input_gives_status_2_and_changes_nothing(run, line, message):
    out, err = run(line, status=2)
    assert message in err
    assert (out, os.listdir(), Path("pets.csv").read_text()) == ("", ["pets.csv"], PETS)


def test_a_warning_is_one_plain_line(run, monkeypatch):
    def fit(*args, **settings):
        warnings.warn("the gap is wide", stacklevel=1)
        return real_fit(*args, **settings)

    real_fit = svmnum.fit
    monkeypatch.setitem(vars(svmnum), "fit", fit)
    assert run("fit pets.csv").err.endswith("\nwarning: the gap is wide\n")


def test_ctrl_c_while_drawing_leaves_the_earlier_picture(run, monkeypatch):
    def interrupt(figure, file, **settings):
        file.write(b"half")
        raise KeyboardInterrupt

    Path("fit.png").write_text("earlier")
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", interrupt)
    run("fit pets.csv --plot fit.png", status=130)
    assert (Path("fit.png").read_text(), sorted(os.listdir())) == ("earlier", ["fit.png", "pets.csv"])


def test_plot_draws_any_number_of_features(run):
    Path("line.csv").write_text("0,a\n1,b\n")
    run("fit line.csv --plot fit.PNG")
    assert Path("fit.PNG").read_bytes().startswith(b"\x89PNG")


def test_names_and_labels_stay_text(run):
    Path("odd.csv").write_text(PETS.replace("a,b", "[bold]a,$\\b{$\x1b[2J").replace("cat", "\x1b[31m<cat>"))
    printed = [*run("fit odd.csv -o model.json --plot fit.svg"), *run("predict model.json odd.csv")]
    assert "\x1b" not in "".join(printed)
    assert "[bold]a" in printed[0]
    assert printed[2].startswith("\\x1b[31m<cat>\n")
    assert ElementTree.parse("fit.svg").getroot().tag.endswith("svg")


def command(*arguments):
    return [sys.executable, "-m", "svmnum", *arguments]


@pytest.mark.parametrize("name", ["", "demo", "verify", "show", "fit", "predict", "qp"])
def test_help_has_examples(run, name):
    assert f"examples:\n  svmnum {name}" in run(f"{name} --help").out


def test_help_loads_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "svmnum", "--help"]
    imports = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    assert "argparse" in imports
    assert not [name for name in ("numpy", "sympy", "pandas", "rich") if name in imports]


def test_a_code_page_alters_no_label_and_a_closed_pipe_gives_no_traceback(run):
    Path("many.csv").write_text(PETS.replace("cat", "chât猫") + "0,1,chât猫\n" * 50_000, encoding="utf-8")
    run("fit many.csv -o model.json")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    code_page = os.environ | {"PYTHONIOENCODING": "cp1252"}
    with subprocess.Popen(command("predict", "model.json", "many.csv"), env=code_page, **pipes) as process:
        assert process.stdout.readline().decode().strip() == "chât猫"
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 141


def test_a_closed_pipe_is_einval_on_windows(run, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.EINVAL, "Invalid argument")

    run("fit pets.csv -o model.json")
    monkeypatch.setattr(os, "fsync", refuse)
    assert "other.json: Invalid argument" in run("fit pets.csv -o other.json", status=2).err
    monkeypatch.setattr(sys.stdout, "writelines", refuse)
    assert "error" not in run("predict model.json pets.csv", status=141).err


def test_another_name_of_the_data_file_is_not_overwritten(run):
    os.link("pets.csv", "same.csv")
    assert "overwrite the data file" in run("fit pets.csv -o same.csv", status=2).err


def test_version(run):
    assert run("--version").out == f"svmnum {svmnum.__version__}\n"


def test_progress_shows_on_a_terminal_only(run, monkeypatch):
    assert "fitting" not in run("fit pets.csv").err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    out, err = run("fit pets.csv --json")
    assert "fitting" in err
    assert np.isclose(json.loads(out)["objective"], 0.25)
