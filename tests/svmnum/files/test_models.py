import json
import math
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from svmnum import DataError
from svmnum.files.labels import Classes
from svmnum.files.models import load_model
from svmnum.files.records import Columns
from svmnum.numeric.kernels import Kernel

# Written by version 0.1.0. Every later release must open it as it is.
SAMPLE = Path(__file__).parent / "samples" / "model-v1.json"
SECOND = SAMPLE.with_name("model-v2.json")


def test_the_sample_of_version_1_opens():
    model = load_model(SAMPLE)
    assert model.scores(np.array([[1, 2], [3, 4]])).tolist() == [[-1], [1]]
    assert (model.C, model.loss, model.objective) == (math.inf, "hinge", 0.25)
    assert model.classes == Classes(("cat", "dog"))
    assert model.columns == Columns(2, ("a", "b"), "kind", 2, None)


def test_version_1_is_saved_again_as_version_2_with_nothing_lost(tmp_path):
    load_model(SAMPLE).save(tmp_path / "model.json")
    old, new = (json.loads(path.read_text()) for path in (SAMPLE, tmp_path / "model.json"))
    assert new.pop("columns").items() >= old.pop("columns").items()
    assert new == old | {"version": 2, "kernel": None}


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_sample_of_version_2_opens_and_is_saved_again(tmp_path, form):
    model = load_model(SECOND)
    replace(model, support_vectors=form(model.support_vectors)).save(tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    assert model.kernel == Kernel("poly", 1.0, 2, 1.0)
    assert model.columns == Columns(2, ("a", "colour"), "kind", 2, None, {1: ("blue", "red")}, (0,))
    # The kernel values are 4 and 16.
    assert model.scores(np.array([[1.0, 0, 1]])).tolist() == [[12, -3, -14]]
    assert model.predict(np.array([[1.0, 0, 1]])).tolist() == [1]


def test_a_model_comes_back_to_the_bit(tmp_path):
    theta = np.append(np.random.default_rng(0).normal(size=100) ** 51, [5e-324, -0.0])
    model = replace(
        load_model(SAMPLE),
        coefficients=theta[None],
        intercepts=np.array([0.1 + 0.2]),
        C=1 / 3,
        classes=Classes(('not "é\x1b', '"é\x1b'), True),
        columns=Columns(102, None, None, 0, 0),
    )
    model.save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert loaded.coefficients.tobytes() == theta.tobytes()
    assert (loaded.fields(), loaded.columns) == (model.fields(), model.columns)


def changed(sample=SAMPLE, **fields):
    return json.dumps(json.loads(sample.read_text()) | fields)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        (SAMPLE.read_text()[:100], "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[1]", "not a svmnum model"),
        (changed(version=3), "version 3, newer"),
        (changed(version="1"), "version"),
        (changed(theta=[]), "count"),
        (changed(theta=[1, "2"]), r"theta\[1]"),
        (changed(theta=[1, math.nan]), r"theta\[1]"),
        (changed(theta=[1, 10**400]), r"theta\[1]"),
        (changed(theta=[1]), '"names" is not valid'),
        (changed(theta0=True), "theta0"),
        (changed(classes=["a", "a"]), '"classes" is not valid'),
        (changed(SECOND, theta0=[1, 2]), '"theta0" is not valid'),
        (changed(SECOND, beta=[[1], [2], [3]]), '"beta" is not valid'),
        (changed(SECOND, kernel={"name": "print"}), "kernel.name"),
        (changed(SECOND, support_vectors=[[1], [2]]), '"support_vectors" is not valid'),
        (changed(SECOND, support_vectors={"starts": [0, 1], "indices": [3], "values": [1]}), '"indices" is not valid'),
        (changed(SECOND, support_vectors={"starts": [0, 2], "indices": [0], "values": [1]}), '"starts" is not valid'),
        (SECOND.read_text().replace('[[1, ["blue"', '[[2, ["blue"'), '"categories" is not valid'),
        (changed(columns={}), "missing .*names"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, text, message):
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(DataError, match=rf"model\.json: .*{message}"):
        load_model(tmp_path / "model.json")


def test_an_interrupted_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    path = tmp_path / "model.json"
    path.write_text("earlier")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        load_model(SAMPLE).save(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("earlier", [path])
