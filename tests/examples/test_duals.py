"""From a problem to its optimum, to a proved dual, and by that to the same optimum."""

from pathlib import Path

import pytest

import svmnum
from derivations import dual
from derivations.svm import hard_margin_qp, hinge_risk, soft_margin_qp, variants
from svmnum.qp.evaluate import evaluate
from tests.examples.formulations import CASES, KINDS, sample
from tests.examples.literature import LITERATURE

PROVED = CASES | KINDS | LITERATURE  # the catalog proves the variants
SOLVED = variants | KINDS | LITERATURE | {"ridge": CASES["ridge-on-two-values"]}
LECTURE = {"hard margin": hard_margin_qp, "soft margin": soft_margin_qp, "hinge risk": hinge_risk}
_PAGES = ("\n" + Path(__file__).with_name("duals.txt").read_text(encoding="utf-8")).split("\n# ")[1:]
PRINTED = dict(page.rstrip("\n").split("\n", 1) for page in _PAGES)


@pytest.mark.parametrize("name", PRINTED)
def test_the_dual_prints_as_it_is_stored(name):
    assert str(dual((LECTURE | variants | PROVED)[name])) == PRINTED[name]


@pytest.mark.parametrize("name", PROVED)
def test_the_dual_is_proved(name):
    dual(PROVED[name]).check().require()


@pytest.mark.parametrize("name", SOLVED)
def test_the_dual_has_the_optimum_and_leads_back_to_it(name):
    problem, data = SOLVED[name], sample(SOLVED[name])
    derived, optimum = dual(problem), svmnum.solve(svmnum.assemble(problem, **data)).objective
    solution = svmnum.solve(svmnum.assemble(derived, **data))
    assert solution.objective == pytest.approx(optimum, abs=1e-8)
    point = {"G": 3, "x": data["X"], "y": data["y"], **data["values"], **solution.variables}
    assert evaluate(problem.objective, point) == pytest.approx(optimum, abs=1e-7)
    data["values"] = {name: value for name, value in data["values"].items() if name in derived.problem.shapes}
    assert svmnum.solve(svmnum.assemble(derived.problem, **data)).objective == pytest.approx(optimum, abs=1e-8)


@pytest.mark.parametrize("name", ["crammer_singer", "weston_watkins", "ranking", "tasks", "ridge"])
def test_duals_over_classes_and_pairs_need_only_the_gram_matrix(name):
    data = sample(SOLVED[name])
    optimum, X = svmnum.solve(svmnum.assemble(SOLVED[name], **data)).objective, data.pop("X")
    assert svmnum.solve(svmnum.assemble(dual(SOLVED[name]), gram=X @ X.T, **data)).objective == pytest.approx(optimum)
