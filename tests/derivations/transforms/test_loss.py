import re
from fractions import Fraction

import pytest

from derivations import DerivationError, Loss, NotationError
from derivations.svm import slack_problem, slack_step, soft_margin_qp
from derivations.svm.losses import LOSSES


def test_the_hinge_generates_the_soft_margin_qp():
    assert slack_problem(Loss("max(0, 1 - m)")) == soft_margin_qp


@pytest.mark.parametrize(
    "formula",
    [
        "abs(1 - m)",
        "max(1 - m, (m - 1)/4)",
        "max(0, 1 - m, 1 - 2*m)",
        "max(0, abs(1 - m) - 0.1)",
        "max(0, 1 - m) + max(0, -m)**2 + 3",
        "-4*m if m < -1 else max(0, 1 - m)**2",
        "max(0, m - 1)",
        "m**2 - m",
        "max(2, m**2)",
        "max(0, 1 - m)**2 + max(0, -m)**2 + max(0, -1 - m)**2 + max(0, m - 3)**2",
    ],
)
def test_any_convex_piecewise_quadratic_loss_has_a_proved_slack_form(formula):
    loss = Loss(formula)
    loss.check().require()
    slack_step(loss).check().require()


@pytest.mark.parametrize("name", LOSSES)
def test_a_built_in_loss_passes_as_a_user_s(name):
    assert Loss(str(LOSSES[name].formula)) == LOSSES[name]


@pytest.mark.parametrize(
    ("formula", "function"),
    [
        ("min(1, max(0, 1 - m))", lambda m: min(1, max(0, 1 - m))),
        ("1 if m <= 0 else 0", lambda m: int(m <= 0)),
        ("1 if m == 1 else 0", lambda m: int(m == 1)),
        ("-m**2", lambda m: -(m**2)),
        ("m**3", lambda m: m**3),
        ("max(0, 1 - m**2)", lambda m: max(0, 1 - m**2)),
    ],
)
def test_a_loss_that_is_not_convex_is_refused_with_points_that_show_it(formula, function):
    with pytest.raises(DerivationError, match="not convex") as caught:
        Loss(formula)
    middle, left, right = map(Fraction, re.findall(r"L\(([-\d/]+)\)", str(caught.value)))
    assert 2 * middle == left + right
    assert 2 * function(middle) > function(left) + function(right)


def test_a_loss_has_only_m_and_is_defined_everywhere():
    with pytest.raises(NotationError, match="has delta"):
        Loss("max(0, delta - m)")
    with pytest.raises(DerivationError, match="defined for every m"):
        Loss("-log(m)")


def test_a_smooth_loss_cites_its_rule_and_gives_no_qp():
    assert "second derivative" in Loss("exp(-m)").check().cites[0]
    with pytest.raises(DerivationError, match="gives no QP"):
        slack_problem(LOSSES["log"])


@pytest.mark.parametrize(
    "formula",
    ["log(1 + exp(5*(1 - m)))/5", "max(0, -m) + log(1 + exp(-abs(m)))", "exp(max(0, 1 - m)) - 1", "max(0, 1 - m)**1.5"],
)
def test_other_convex_losses_are_proved_piece_by_piece(formula):
    Loss(formula).check().require()


@pytest.mark.parametrize("formula", ["exp(min(0, m))", "exp(m) if m < 0 else exp(m) + 1", "-((m**2)**(1/2))"])
def test_pieces_that_each_curve_upwards_are_not_enough(formula):
    with pytest.raises(DerivationError, match="not convex"):
        Loss(formula)


def test_the_check_catches_a_wrong_subgradient():
    loss = Loss("max(0, 1 - m)")
    loss.subgradient = -loss.subgradient * 0
    assert loss.check().status == "refuted"
