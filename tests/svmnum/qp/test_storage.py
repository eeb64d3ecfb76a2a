import json
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import svmnum
from derivations import dual
from derivations.svm import soft_margin_qp
from svmnum.qp.structure import dense
from svmnum.solvers.general.kkt import KKT

SAMPLE = Path(__file__).parents[2] / "cases" / "qp-version-1.npz"
X, Y = [[0, 0], [0.5, 0.5], [0, 1], [0, 3], [3, 0], [3, 3]], [1, -1, -1, 1, 1, 1]


def numbers(qp):
    arrays = [a if a is None or a.ndim == 1 else dense(a) for a in (qp.P, qp.q, qp.G, qp.h, qp.A, qp.b)]
    return [None if array is None else array.tolist() for array in arrays], qp.columns, qp.rows


@pytest.mark.parametrize("problem", [soft_margin_qp, dual(soft_margin_qp).problem])
def test_a_saved_qp_loads_back_exactly(problem, tmp_path):
    qp = svmnum.assemble(problem, np.divide(X, 3), Y, C=0.1)
    qp.save(tmp_path / "no_suffix")
    loaded = svmnum.load_qp(tmp_path / "no_suffix")
    assert numbers(loaded) == numbers(qp)
    assert svmnum.solve(loaded).objective == pytest.approx(svmnum.solve(qp).objective, rel=1e-9)


def test_the_kept_sample_still_opens():
    solution = svmnum.solve(svmnum.load_qp(SAMPLE))
    assert (solution.objective, solution["theta0"], *solution["theta"]) == pytest.approx((31, -2, 1, 1))


def test_numpy_and_scipy_open_it_without_pickle(tmp_path):
    qp = svmnum.assemble(soft_margin_qp, X, Y, C=10)
    qp.save(tmp_path / "qp.npz")
    with np.load(tmp_path / "qp.npz", allow_pickle=False) as archive:
        file = dict(archive)
    G = sparse.csr_array((file["G_data"], file["G_indices"], file["G_indptr"]), shape=file["G_shape"])
    assert (file["version"], (G != qp.G).nnz) == (2, 0)
    assert json.loads(str(file["layout"]))["columns"][0] == {"name": "theta", "size": 2, "scalar": False}


def test_a_loaded_qp_keeps_its_structure(tmp_path):
    svmnum.assemble(soft_margin_qp, np.tile(X, (100, 1)), Y * 100, C=1).save(tmp_path / "qp.npz")
    kkt = KKT(svmnum.load_qp(tmp_path / "qp.npz").structure)
    assert sum(kkt.sizes[node] for node in kkt.core) == 3


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda f: f | {"version": 3}, "version 3, newer"),
        (lambda f: {"other": f["q"]}, "not a QP file"),
        (lambda f: f | {"q": f["q"][1:]}, "q must hold 9 numbers"),
        (lambda f: f | {"h": f["h"] * np.nan}, "NaN"),
        (lambda f: f | {"G_indices": f["G_indices"] + 5}, "damaged"),
        (lambda f: f | {"layout": "[1]"}, "damaged"),
        (lambda f: f | {"q": np.array([{}])}, "damaged"),
        (lambda f: f | {"P_data": -f["P_data"]}, "not positive semidefinite"),
    ],
)
def test_a_changed_file_is_refused(change, words, tmp_path):
    with np.load(SAMPLE) as archive:
        np.savez(tmp_path / "qp.npz", **change(dict(archive)))
    with pytest.raises(svmnum.DataError, match=f"qp.npz .*{words}"):
        svmnum.load_qp(tmp_path / "qp.npz")


def test_a_cut_or_corrupted_file_is_refused_or_unharmed(tmp_path):
    whole, path, expected = SAMPLE.read_bytes(), tmp_path / "qp.npz", numbers(svmnum.load_qp(SAMPLE))
    for place in range(0, len(whole), 41):
        path.write_bytes(whole[:place])
        with pytest.raises(svmnum.DataError, match="damaged"):
            svmnum.load_qp(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert numbers(svmnum.load_qp(path)) == expected
        except svmnum.DataError as error:
            assert "damaged" in str(error)


def test_saving_is_refused_by_its_own_size_and_keeps_the_earlier_file(tmp_path, monkeypatch):
    qp, path = svmnum.assemble(dual(soft_margin_qp).problem, np.tile(X, (50, 1)), Y * 50, C=1), tmp_path / "qp.npz"
    path.write_text("earlier")
    monkeypatch.setattr("svmnum.numeric.memory.capacity", lambda: 30 * 300**2)
    assert qp.P.shape == (300, 300)
    with pytest.raises(svmnum.DataError, match="matrix P would take"):
        qp.save(path)
    assert path.read_text() == "earlier"
