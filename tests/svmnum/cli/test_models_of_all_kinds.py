"""Files as people keep them, more than two classes and kernels, from `fit` to `predict`."""

import bz2
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file, make_blobs
from sklearn.svm import SVC

CASES = json.loads((Path(__file__).parents[2] / "cases" / "files.json").read_text())
EXPORTS = json.loads((Path(__file__).parents[2] / "cases" / "exports.json").read_text())
LINE = "x,y\n" + "".join(f"{k},{'abcd'[k // 3]}\n" for k in range(12))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_cases(run, case):
    raw = case["text"].encode()
    Path(case["name"]).write_bytes(bz2.compress(raw) if case["pack"] else raw)
    out, err = run(f"fit {case['name']} --json -o model.json", *case["flags"], status=case.get("status", 0))
    if "stderr_has" in case:
        assert case["stderr_has"] in err.replace(case["name"], "")
    else:
        result = json.loads(out)
        assert (result["n"], result["p"]) == (case["n"], case["p"])
        assert result["objective"] == pytest.approx(case["objective"], abs=1e-8)
        assert len(run(f"predict model.json {case['name']}").out.split()) == case["n"]


@pytest.mark.parametrize("case", EXPORTS, ids=lambda case: case["name"])
def test_the_exports(run, case):
    Path("data").write_text(case["text"])
    if "train" in case:
        Path("train").write_text(case["train"])
        run("fit train -o model.json")
        assert "--label" in run("predict model.json data", status=2).err
    elif case.get("or_refused"):
        assert re.search("several values in one cell|--header", run("fit data", *case["flags"], status=2).err)
    else:
        out, err = run("fit data --json -o model.json", *case["flags"])
        result = json.loads(out)
        assert case.get("stderr_has", "") in err
        if "n" in case:
            assert [result[k] for k in ("n", "p", "objective")] == pytest.approx(
                [case[k] for k in ("n", "p", "objective")]
            )
        assert "of 6 labelled rows" in run("predict model.json data").err


def test_an_unknown_label_counts_as_a_mistake(run):
    Path("train").write_text("u,y\n1,a\n9,b\n")
    Path("test").write_text("u,y\n1,a\n9,c\n9,?\n")
    run("fit train -o model.json")
    assert "right on 1 of 2 labelled rows (50.00%)" in run("predict model.json test").err


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("form", ["table", "libsvm"])
@pytest.mark.parametrize(
    "settings",
    [{"kernel": "linear"}, {"kernel": "rbf"}, {"kernel": "poly", "degree": 2, "coef0": 1.5, "gamma": 0.1}],
    ids=lambda settings: settings["kernel"],
)
def test_a_saved_model_predicts_as_svc_does(run, settings, form, classes):
    X, y = make_blobs(160, n_features=3, centers=classes, cluster_std=4, random_state=0)
    X = X.round(3) * (abs(X) > 1)
    for name, rows in (("train", slice(60)), ("test", slice(60, None))):
        if form == "table":
            pd.DataFrame(X[rows]).assign(y=y[rows]).to_csv(name)
        else:
            dump_svmlight_file(X[rows], y[rows], name)
    flags = [f"--{name}={value}" for name, value in settings.items()]
    result = json.loads(run("fit train -C 0.5 --json -o model.json", *flags).out)
    svc = SVC(C=0.5, tol=1e-9, **settings).fit(X[:60], y[:60])
    assert list(map(int, run("predict model.json test").out.split())) == svc.predict(X[60:]).tolist()
    assert (result["n_support"], len(result["classes"])) == (len(svc.support_), classes)
    assert np.allclose(result["theta0"], svc.intercept_ * (1 if classes == 2 else -1), atol=1e-3)
    assert result["gap"] <= 1e-8


def test_four_classes_on_a_line(run):
    Path("line.csv").write_text(LINE)
    out = run("fit line.csv -C inf -o model.json").out
    assert "6, one for each pair" in out and "misclassified    0 of 12" in out
    assert run("predict model.json line.csv").out.split() == list("aaabbbcccddd")
    result = json.loads(run("fit line.csv -C inf --json").out)
    # The classes of a pair lie 1, 4 or 7 apart, and θ = 2 / distance.
    assert result["pairs"][:3] == [["a", "b"], ["a", "c"], ["a", "d"]]
    assert result["objectives"][:3] == pytest.approx([2, 2 / 16, 2 / 49])
    assert result["objective"] == pytest.approx(3 * 2 + 2 * 2 / 16 + 2 / 49)
    assert "misclassified    0 of 12" in run("fit line.csv -C 100 --loss log").out


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_pair_that_cannot_be_separated_is_named(run, kernel):
    Path("line.csv").write_text(LINE + "11,b\n")
    err = run(f"fit line.csv -C inf --kernel {kernel}", status=1).err
    assert "the classes 'b' and " in err and "14. Use a finite -C" in err


def test_a_kernel_on_categories(run):
    Path("xor.csv").write_text("id,u,v,y\n1,no,no,same\n2,yes,yes,same\n3,no,yes,other\n4,yes,no,other\n")
    out, err = run("fit xor.csv --ignore id --kernel rbf --gamma 1/2 --degree 2 -C 10 -o model.json")
    assert "rbf, gamma = 0.5\n" in out and "--degree has no effect" in err
    Path("new.csv").write_text("v,u\nyes,no\nyes,yes\nmaybe,no\n")
    out, err = run("predict model.json new.csv")
    assert out.split()[:2] == ["other", "same"] and "'maybe', which training never saw (line 4)" in err


def test_categories_exactly_and_as_matrices(run):
    Path("two.csv").write_text("colour,y\nred,a\nblue,b\n")
    result = json.loads(run("fit two.csv --exact --json --plot fit.png").out)
    assert (result["features"], result["exact"]["theta"]) == (["colour=blue", "colour=red"], ["1", "-1"])
    assert "'theta' [0:2]" in run("qp two.csv").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit line.csv --exact", "--exact needs two"),
        ("fit line.csv --plot a.png", "--plot needs two"),
        ("qp line.csv", "a quadratic program needs two"),
        ("fit line.csv --gamma 1", "needs --kernel"),
        ("fit line.csv --kernel gauss", "invalid choice"),
        ("fit line.csv --kernel rbf --gamma 0", "positive number, scale or auto"),
        ("fit line.csv --kernel poly --degree 1.5", "whole number"),
        ("fit line.csv --kernel poly --coef0 nan", "finite number"),
        ("fit line.csv --kernel rbf --loss log", "hinge loss only"),
        ("fit line.csv --kernel rbf --exact", "linear and poly kernels only"),
        ("fit line.csv --kernel sigmoid --coef0 -3", "semidefinite"),
    ],
)
def test_flags_that_do_not_go_together(run, line, message):
    Path("line.csv").write_text(LINE)
    assert message in run(line, status=2).err


@pytest.mark.parametrize("header", ['"a" "kind"\n', ""])
def test_a_model_that_has_row_numbers_as_a_feature_does_not_take_the_label_for_one(run, header):
    rows = [(1, 3.5, 0), (2, 1.5, 0), (3, 2.5, 1), (4, 0.5, 1)]
    Path("plain.txt").write_text("".join(f"{k} {a} {kind}\n" for k, a, kind in rows))
    Path("r.txt").write_text(header + "".join(f'"{k}" {a} {kind}\n' for k, a, kind in rows))
    run("fit plain.txt -C 10 -o model.json")  # as 0.1.0 read R's file
    assert "pass --label 3 or --ignore 1" in run("predict model.json r.txt", status=2).err
    assert run("predict model.json r.txt --label 3").out.split() == ["0", "0", "1", "1"]


def test_predict_finds_the_numbered_header_that_fit_found(run):
    Path("counts.csv").write_text("0,1,2\n3,1,0\n4,0,0\n0,5,1\n1,4,1\n")
    run("fit counts.csv -o model.json")
    assert run("predict model.json counts.csv").out.split() == ["0", "0", "1", "1"]
