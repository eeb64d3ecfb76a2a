import tracemalloc

import numpy as np
import pytest
import sympy
from scipy import sparse

from derivations.language.notation.scope import Scope
from derivations.language.trees import free_indices
from derivations.proof.core.evaluator import Instance
from svmnum.qp.evaluate import Evaluator, evaluate

EXACT = {"x": [[1, 0], [-2, 3], [0, 4]], "y": [1, -1, 1], "c": [2, 5, 3], "w": [3, -1], "C": 2}
VALUES = {name: np.array(value, float) for name, value in EXACT.items()} | {"n": 3}

ONLY_INNER_PRODUCTS = [
    "C**-1 * exp(-c[i]) + log(c[j]) - max(y[i], 0, c[j] - 4) + min(c[i], 3) * abs(y[j])",
    "C if y[i] > 0 and not 2 < c[i] <= 3 or c[i] == 5 else -C",
    "sum(C) + sum(c[i] * y[j]) + smallest(y[i] * c[i]) / n",
    "dot(x[j], x[i]) * c[j]",
    "norm(x[i]) + exp(-norm(x[i] - 2 * x[j])**2 / 50)",
    "sum(c[i] * c[j] * dot(x[i], x[j]), i, j)",
    "norm(x[i] - sum(x[j], j) / n)",
    "dot(sum(dot(x[i], x[j]) * x[j], j), x[i])",
    "dot(x[i] if y[i] > 0 else -x[i] / c[i], sum(y[j] * x[j], j))",
    "norm(sum(c[j] * x[i], j))",
]
WITH_A_VECTOR = ["dot(w, x[i]) * norm(w)", "norm(sum(c[i] * (x[i] - w)))"]


def parsed(text):
    return Scope(None, [f"({text}) == 0"]).condition(f"({text}) == 0", "a condition").left


def by_the_exact_evaluator(tree):
    instance, indices = (
        Instance(3, 2, {name: sympy.sympify(value) for name, value in EXACT.items()}),
        free_indices(tree),
    )
    table = np.empty((3,) * len(indices))
    for place in np.ndindex(table.shape):
        table[place] = instance.value(tree, dict(zip(indices, place, strict=True)))
    return table


@pytest.mark.parametrize("text", ONLY_INNER_PRODUCTS + WITH_A_VECTOR)
@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_values_agree_with_the_exact_evaluator(text, kind):
    tree = parsed(text)
    np.testing.assert_allclose(evaluate(tree, VALUES | {"x": kind(VALUES["x"])}), by_the_exact_evaluator(tree), 1e-13)


@pytest.mark.parametrize("text", ONLY_INNER_PRODUCTS)
def test_the_gram_matrix_can_stand_in_for_x(text):
    tree = parsed(text)
    value = Evaluator(VALUES | {"x": None}, VALUES["x"] @ VALUES["x"].T).scalar(tree)
    np.testing.assert_allclose(value.along(tuple(sorted(value.axes, key=str))), by_the_exact_evaluator(tree), 1e-13)


def test_a_scalar_may_be_an_array_and_an_untaken_branch_may_be_undefined():
    assert evaluate(parsed("log(m) if m > 0 else 0"), {"m": np.array([-1, 0, np.e])}).tolist() == [0, 0, 1]


def test_a_sum_of_products_forms_no_cube():
    n, tree = 300, parsed("sum(dot(x[i], x[k]) * dot(x[k], x[j]), k)")
    X = np.random.default_rng(0).normal(size=(n, 2))
    tracemalloc.start()
    square = evaluate(tree, {"x": X, "n": n})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * n**3 / 10
    np.testing.assert_allclose(square, X @ (X.T @ X) @ X.T, atol=1e-9)


def test_sums_of_inner_products_form_no_table():
    n, tree = 10**6, parsed("sum(-c[i] * dot(x[i], x[j]) / c[j] + 1, i, j) + sum(dot(x[i], x[j]), j)")
    values = evaluate(tree, {"x": np.ones((n, 2)), "c": np.full(n, 4.0), "n": n})
    assert (values == 2 * n - n**2).all()
