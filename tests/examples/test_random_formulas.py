"""Solving runs no proof. So random convex formulas are held against their own values, and against their duals'."""

import random

import numpy as np
import pytest

import svmnum
from derivations import Problem, dual
from svmnum.qp.evaluate import evaluate

DATA = {"y": np.array([1.0, -1, -1]), "u": np.array([1.5, -2, 0.5]), "n": 3}
LINEAR = ["b", "(1 - b)", "a[i]", "(a[i] - u[i])", "(1 - y[i]*(a[i] + b))"]
CONDITIONS = ["y[i] > 0", "y[i] < 0", "u[i] > 0", "u[i] > 9"]
# S is a convex term, L a linear one and B a condition. The sums hide the index i of what stands around them.
FORMS = [
    *("max(S, S)", "max(0, S)**2", "abs(L)", "huber(L, 1)", "huber(max(0, L), 1)", "L**2", "(S + S)"),
    *("(S if B else S)", "(S if B else 0)", "sum(a[i] + S for i in range(n) if B)", "max(a[i] + S for i in range(n))"),
    *("log(1 + exp(S))", "sqrt(1 + L**2)", "sqrt(sum((a[i] + L)**2 for i in range(n) if B))"),
]


def convex(rng, depth, seen):
    if seen and rng.random() < 0.25:  # a repeated term may share its slack
        return rng.choice(seen)
    parts = {
        "S": lambda: convex(rng, depth - 1, seen),
        "L": lambda: rng.choice(LINEAR),
        "B": lambda: rng.choice(CONDITIONS),
    }
    seen.append("".join(parts[key]() if key in parts else key for key in (rng.choice(FORMS) if depth else "L")))
    return seen[-1]


@pytest.mark.filterwarnings("ignore::derivations.NotationWarning", "ignore::svmnum.errors.AccuracyWarning")
@pytest.mark.parametrize("seed", range(16))
def test_the_optimum_is_the_formulas_own_and_its_duals(seed):
    rng, seen = random.Random(seed), []
    cost, bounded, guard = convex(rng, 2, seen), convex(rng, 1, seen), rng.choice(CONDITIONS)
    problem = Problem(
        minimize=f"b**2 + s**2 + sum(a[i]**2 + y[i]*u[i] + {cost})",
        over="a, b, s",
        subject_to=f"{guard} => {bounded} <= s",
    )
    data = {"y": DATA["y"], "u": DATA["u"]}
    primal, other = (svmnum.solve(svmnum.assemble(each, **data)) for each in (problem, dual(problem)))
    point = DATA | {name: primal[name] for name in problem.variables}
    excess = Problem(minimize=f"sum(max(0, {bounded} - s) for i in range(n) if {guard})", over="s").objective
    assert evaluate(problem.objective, point) == pytest.approx(primal.objective, abs=1e-5)
    assert evaluate(excess, point) < 1e-5
    assert other.objective == pytest.approx(primal.objective, abs=1e-5)
