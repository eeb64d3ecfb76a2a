import subprocess
import sys

import pytest

from derivations import DerivationError
from derivations.testing import checks_for

MODULE = """
from derivations import Claim, Derivation, Problem, Step
from derivations.svm import hinge_equivalence, hinge_risk, soft_margin_qp
from derivations.testing import checks_for

wrong = Step(soft_margin_qp, hinge_risk, backward={"zeta[i]": "1 - y[i]*(dot(theta, x[i]) + theta0)"}, why="No max.")
same = Problem(minimize="c*a**2", over="a")
clash = Derivation([Step(same, same, given="c > 0"), Step(same, same, given="c < 0")], name="clash")
test_mine = checks_for(hinge_equivalence, wrong, clash, vacuous=Claim("a > 0", ["a > 1", "a < 0"]))
"""


def test_a_user_s_module_gets_an_item_a_step_and_a_readable_failure(tmp_path):
    (tmp_path / "test_mine.py").write_text(MODULE)
    run = subprocess.run([sys.executable, "-m", "pytest", "-v"], cwd=tmp_path, capture_output=True, encoding="utf-8")
    for line in (
        "test_mine[hinge_equivalence-least_slacks] PASSED",
        "test_mine[hinge_equivalence-two_cases_are_a_max] PASSED",
        "test_mine[No_max] FAILED",
        "test_mine[clash-step_2] FAILED",
        "test_mine[vacuous] FAILED",
        "minimize   ‖θ‖²/2 + C Σᵢ ζ⁽ⁱ⁾",
        "minimize   ‖θ‖²/2 + C Σᵢ max(0, ",
        "Fails: the backward map keeps constraint slack",
        "counterexample: n = 1",
        "at i = 1, left: 1 - y⁽ⁱ⁾ (⟨θ, x⁽ⁱ⁾⟩ + θ₀) = -",
        "Drop or mend one",
    ):
        assert line in run.stdout
    assert "derivations/" not in run.stdout


@pytest.mark.parametrize("subjects", [(), ([],), ("a > 0",)])
def test_nothing_to_check_is_an_error(subjects):
    with pytest.raises(DerivationError):
        checks_for(*subjects)
