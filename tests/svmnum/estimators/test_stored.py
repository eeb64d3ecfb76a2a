"""Estimators that a release pickled open, predict as they did, and fit again."""

import pickle
import warnings
from pathlib import Path

import pytest
from sklearn.base import clone

SAMPLES = Path(__file__).parent / "samples"


def opened(version):
    with warnings.catch_warnings(action="ignore"):  # scikit-learn warns of another version of itself
        return pickle.loads((SAMPLES / f"estimators-{version}.pickle").read_bytes())


CASES = {f"0.2.0 {name}": case for name, case in opened("0.2.0").items()}
for name, case in opened("0.1.0").items():
    CASES[f"0.1.0 {name}"] = case | {"answers": {"decision_function": case["scores"], "predict": case["predicted"]}}


def assert_answers(model, case, accuracy):
    for method, stored in case["answers"].items():
        found = getattr(model, method)(case["asked"])
        assert found == pytest.approx(stored, abs=accuracy) if stored.dtype.kind == "f" else (found == stored).all()


@pytest.mark.filterwarnings("ignore:one class against the rest")
@pytest.mark.parametrize("name", CASES)
def test_a_released_pickle_predicts_the_same_and_fits_again(name):
    case = CASES[name]
    assert_answers(case["model"], case, 1e-12)
    assert_answers(pickle.loads(pickle.dumps(case["model"])), case, 1e-12)
    if "predict_proba" in case["answers"]:  # a new fit predicts the likeliest class, which need not win the vote
        chances = case["answers"]["predict_proba"]
        case = case | {"answers": {"predict_proba": chances, "predict": case["model"].classes_[chances.argmax(axis=1)]}}
    assert_answers(clone(case["model"]).fit(case["X"], case["y"]), case, 1e-6)
