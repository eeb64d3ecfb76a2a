import math
from fractions import Fraction as F
from itertools import pairwise

import numpy as np
import pytest

import svmnum


def course(result):
    """All that is unique about an optimum. The scores stand for θ, which a kernel does not give."""
    scores = np.multiply(result.m, result.y) - result.theta0
    return np.array([*result.theta, *scores, *result.theta0_interval])


def require_the_whole_story(X, y, **kernel):
    path = svmnum.exact_path(X, y, **kernel)
    turns = path.breakpoints
    costs = [turns[0] / 1000, *turns, turns[-1] * 1000] if turns else [F(1, 1000), F(1000)]
    assert all(type(C) is F for C in turns) and all(0 < a < b for a, b in pairwise(costs))
    slopes = []
    for piece, (a, b) in zip(path.pieces(), pairwise(costs), strict=True):
        C = ((2 * a + b) / 3).limit_denominator(10**50)
        assert a < C < b
        ours, fitted = path.at(C), svmnum.fit_exact(X, y, C, **kernel)
        assert (course(ours) == course(fitted)).all()
        assert (ours.objective, ours.gap, ours.alpha_is_unique) == (fitted.objective, 0, fitted.alpha_is_unique)
        assert ours == fitted or not ours.alpha_is_unique
        assert [u + v * C for u, v in piece.theta + piece.theta0_interval + piece.alpha] == [
            *ours.theta,
            *ours.theta0_interval,
            *ours.alpha,
        ]
        slopes.append((course(path.at(b)) - course(ours)) / (b - C))
    assert all((before != after).any() for before, after in pairwise(slopes))


@pytest.mark.parametrize("kernel", [{}, {"kernel": "poly", "degree": 2, "coef0": 1}])
def test_the_path_agrees_with_single_fits_on_grids_full_of_ties(kernel):
    rng = np.random.default_rng(0)
    for _ in range(40):
        n, reach = rng.integers(2, 12), rng.integers(1, 4)
        X = rng.integers(-reach, reach + 1, (n, rng.integers(1, 4)))
        y = np.array([1, -1, *rng.choice([-1, 1], n - 2)])
        again = rng.integers(0, n, rng.integers(0, 4))
        require_the_whole_story([*X, *X[again]], [*y, *y[again] * rng.choice([1, 1, -1])], **kernel)


def test_breakpoints_that_lie_a_hair_apart_are_all_found():
    hair = F(1, 10**12)
    require_the_whole_story([[-1, 0], [1, hair], [-1 - hair, 1], [1, 1], [10**6, 3], [0, 5]], [-1, 1, -1, 1, 1, -1])


def test_two_points():
    path = svmnum.exact_path([[-1], [1]], ["no", "yes"])
    assert path.breakpoints == (F(1, 2),)
    assert [" ".join(line.split()) for line in str(path).splitlines()[:3]] == [
        "C θ θ₀ α",
        "0 < C ≤ 1/2 (2C) [-1 + 2C, 1 - 2C] (C, C)",
        "1/2 ≤ C (1) 0 (1/2, 1/2)",
    ]
    assert r"$\theta_0 \in [-1 + 2C, 1 - 2C]$" in path.latex()
    assert path.at(math.inf) == svmnum.fit_exact([[-1], [1]], ["no", "yes"], math.inf)
    with pytest.raises(svmnum.DataError, match="positive"):
        path.at(0)


def test_a_path_that_never_turns_has_no_hard_margin():
    path = svmnum.exact_path([[0], [0], [0]], [1, 1, -1])
    assert (path.breakpoints, path.at(7).theta0_interval) == ((), (1, 1))
    with pytest.raises(svmnum.NotSeparableError) as caught:
        path.at(math.inf)
    assert caught.value.weights[2] == caught.value.weights[:2].sum() == 1
