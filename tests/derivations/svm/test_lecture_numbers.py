"""The counterexamples that the lecture's statements need their side conditions for, replayed in numbers."""

import math
from fractions import Fraction

import pytest

import svmnum


def column(*xs):
    return [[x] for x in xs]


def test_without_separability_the_qp_is_infeasible():
    with pytest.raises(svmnum.NotSeparableError):
        svmnum.fit(column(-1, 0, 1), [1, -1, 1], C=math.inf)


def test_a_point_on_the_margin_may_have_no_weight():
    result = svmnum.fit_exact([[0, 0], [1, 0], [1, 1]], [-1, 1, 1], C=math.inf)
    assert (list(result.theta), result.theta0, list(result.alpha)) == ([2, 0], -1, [2, 2, 0])


def test_deleting_a_point_widens_the_soft_margin_s_intercept():
    whole = svmnum.fit_exact(column(-1, 1, 3), [-1, 1, 1], C=Fraction(1, 8))
    rest = svmnum.fit_exact(column(-1, 1), [-1, 1], C=Fraction(1, 8))
    assert whole.theta0_interval == (Fraction(1, 4), Fraction(3, 4))
    assert rest.theta0_interval == (Fraction(-3, 4), Fraction(3, 4))


def test_the_intercept_need_not_be_unique():
    assert svmnum.fit_exact(column(-1, 1), [-1, 1], C=0.25).theta0_interval == (Fraction(-1, 2), Fraction(1, 2))


def test_a_margin_constraint_may_be_slack_at_the_optimum():
    result = svmnum.fit_exact(column(-1, 1, 2), [-1, 1, 1], C=1)
    assert 2 * result.theta[0] + result.theta0 == 2


@pytest.mark.parametrize(("loss", "theta"), [("squared_hinge", 0.8), ("least_squares", 0.125)])
def test_squared_hinge_is_not_least_squares(loss, theta):
    assert svmnum.fit(column(-1, 1, 10), [-1, 1, 1], loss=loss).theta[0] == pytest.approx(theta, abs=5e-4)
