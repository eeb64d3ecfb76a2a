"""Each row of the table of atoms says what is true of its function."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import derivations
from derivations import Claim, NotationError, Problem
from derivations.language.atoms import ATOMS
from svmnum.qp.evaluate import evaluate

DEFINED = [row for row in ATOMS.values() if row.means]
SCALAR = [row for row in ATOMS.values() if row.name != "norm"]


def term(formula):
    return Claim(f"{formula} == 0").formula.left


@pytest.mark.parametrize("row", DEFINED, ids=lambda row: row.name)
def test_a_function_is_its_meaning_which_is_defined_where_it_says(row):
    Claim(f"{row.usage} == ({row.means})", row.needs).check().require()
    assert Claim(f"{row.usage} == {row.usage}").check().status == "refuted"


@pytest.mark.parametrize("row", SCALAR, ids=lambda row: row.name)
def test_sign_curvature_monotony_and_cone_hold_in_numbers(row):
    rng, tree = np.random.default_rng(0), term(row.usage)
    one, other = ({name: rng.integers(-8, 9, 2000) / 4 for name in row.names} for _ in range(2))
    middle = {name: (one[name] + other[name]) / 2 for name in row.names}
    first, second, between = (evaluate(tree, point) for point in (one, other, middle))
    defined = np.isfinite(first) & np.isfinite(second)
    assert defined.sum() > 50 and set(np.sign(first[defined])) <= row.signs
    assert (row.curvature * (first[defined] + second[defined] - 2 * between[defined]) >= -1e-12).all()
    for name in row.names if row.rises else ():
        assert (evaluate(tree, one | {name: one[name] + 1}) >= first)[defined].all()
    if row.cone:
        x, y, z, _ = np.broadcast_arrays(*(evaluate(term(p), one | {"t": first}) for p in row.cone.split(", ")), first)
        inside = defined & (y > 0)
        assert y[inside] * np.exp(x[inside] / y[inside]) == pytest.approx(z[inside])


@pytest.mark.parametrize(
    ("formula", "value"), [("huber(3, 2)", 4), ("huber(-1, 2)", 0.5), ("xlogx(0)", 0), ("relent(0, 0)", 0)]
)
def test_values(formula, value):
    Claim(f"{formula} == {value}").check().require()
    assert evaluate(term(formula), {}) == value


@pytest.mark.parametrize("claim", ["xlogx(-1) == 0", "relent(1, 0) == 0", "huber(1, 0) == 0", "relent(0, 1/0) == 0"])
def test_nothing_is_proved_outside_the_domain(claim):
    assert Claim(claim).check().status == "refuted"


def test_a_call_prints_parses_back_and_pickles():
    problem = Problem(minimize="sum(huber(y[i] - b, d))", over="b", given="d > 0", targets="y")
    assert str(problem.objective) == "sum(huber(y[i] - b, d))"
    assert "Σᵢ huber(y⁽ⁱ⁾ - b, d)" in str(problem) and r"\operatorname{huber}" in problem.latex()
    assert pickle.loads(pickle.dumps(problem)) == problem


@pytest.mark.parametrize(
    ("formula", "words"),
    [("huber(a)", "huber(r, d)"), ("huber(w, 1)", "a vector"), ("huber(" * 12 + "a" + ", 1)" * 12, "the limit")],
)
def test_a_wrong_call_is_refused(formula, words):
    with pytest.raises(NotationError, match=re.escape(words)):
        term(formula)


def test_only_its_row_and_the_mathematics_name_huber():
    root = Path(derivations.__file__).parent
    naming = [path.relative_to(root) for path in root.rglob("*.py") if "huber" in path.read_text("utf-8").lower()]
    assert [path.name for path in naming if path.parts[0] != "svm"] == ["table.py"]
