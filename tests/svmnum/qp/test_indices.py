"""The matrices against the formulas themselves, which the exact evaluator works out entry by entry."""

import numpy as np
import pytest
import sympy
from scipy import sparse

import svmnum
from derivations import Problem, dual, standard_form
from derivations.proof.core.evaluator import Instance
from derivations.svm import variants
from derivations.transforms.lowering.sides import sides

SIZES = {"n": 5, "p": 2, "K": 3, "M": 4, "q": 3}
INDICES = {"k, l, c[i], a[m]": "K", "m": "M", "d, f": "p", "u[m], v[m]": "n"}
HINGE = "sum(max(0, 1 - y[i]*(dot(w, x[i]) + b)))"
SCORE = "dot(w[k], x[i])"

# The objective, the variables, and the constraints.
PROBLEMS = {
    "pairs by lookups": ("norm(w)**2 + sum(max(0, 1 - dot(w, x[u[m]] - x[v[m]])), m)", "w"),
    "sparse pairs": (
        "norm(w)**2 + sum(W[i, j]*xi[i, j], i, j)",
        "w, xi",
        "W[i, j] > 0 => dot(w, x[i] - x[j]) >= 1 - xi[i, j] and xi[i, j] >= 0",
    ),
    "squared pairs": ("norm(w)**2 + sum(W[i, j]*max(0, 1 - dot(w, x[i] - x[j]))**2, i, j)", "w"),
    "nonzero pairs": ("sum((s[i] - t[i])**2) + sum(abs(s[i] - s[j]) if W[i, j] != 0 else 0, i, j)/4", "s"),
    "no pair at all": (
        "norm(w - x0)**2 + sum(xi[i, j] for i in range(n) for j in range(n) if W[i, j] > 9)",
        "w, xi",
        "W[i, j] > 9 => dot(w, x[i] - x[j]) >= 1 - xi[i, j] and xi[i, j] >= 0",
    ),
    "graph": ("sum((s[i] - t[i])**2) + sum(W[i, j]*(s[i] - s[j])**2, i, j)", "s", "s[i] >= 0"),
    "total variation": ("sum((s[i] - t[i])**2) + sum(W[i, j]*abs(s[i] - s[j]), i, j)/4", "s"),
    "kernel": ("sum(s[i]*s[j]*Q[i, j], i, j)/2 - sum(s[i])", "s", "0 <= s[i] <= 1", "sum(y[i]*s[i]) == 0"),
    "two lookups": ("sum(b[k]**2, k) + sum((t[u[m]] - b[c[v[m]]] - b[a[m]])**2, m)", "b", "k < l => b[k] <= b[l]"),
    "tasks": (
        "norm(w)**2 + sum(norm(z[k])**2, k) + sum(max(0, 1 - y[i]*dot(w + z[c[i]], x[i])))",
        "w, z",
    ),
    "sum to zero": (
        f"sum(norm(w[k])**2, k) + sum(max(0, {SCORE} + b[k] + 1) for i in range(n) for k in range(K) if k != c[i])",
        "w, b",
        "sum(w[k], k) == 0",
        "sum(b[k], k) == 0",
    ),
    "thresholds": (
        "norm(w)**2 + sum(max(0, 1 - (1 if k < c[i] else -1)*(dot(w, x[i]) - b[k])), i, k) + sum(b[k]**2, k)/9",
        "w, b",
        "k < l => b[k] <= b[l]",
    ),
    "transport": (
        "sum(T[i, k]**2 + t[i]*T[i, k], i, k)",
        "T",
        "sum(T[i, k], k) == 1",
        "sum(T[i, k], i) == n/K",
        "T[i, k] >= 0",
        "T[i, c[i]] <= 1/2",
    ),
    "transposed": ("sum((S[i, j] - W[j, i])**2, i, j)", "S", "i < j => S[i, j] == S[j, i]", "S[i, i] == 1"),
    "own entries only": ("sum((T[i, c[i]] - t[i])**2)", "T", "T[i, c[i]] >= 0"),
    "metric": ("sum(A[d, f]**2, d, f) + sum(max(0, 1 - y[i]*sum(A[d, f]*x[i, d]*x[i, f], d, f)))", "A"),
    "max-norm": (f"norm(w, inf) + {HINGE}", "w, b", "sum(w[d], d) <= 1"),
    "guarded vectors": ("sum(norm(z[i] - x[i])**2)", "z", "i < j and c[i] == c[j] => z[i] == z[j]"),
    "unused entries": (
        "norm(w)**2 + sum(xi[i] for i in range(n) if y[i] > 0)",
        "w, b, xi",
        "y[i] > 0 => dot(w, x[i]) + b >= 1 - xi[i] and xi[i] >= 0",
        "y[i] < 0 => dot(w, x[i]) + b <= -1",
    ),
    "privileged": (
        "norm(w)**2 + norm(r)**2 + sum(dot(r, e2[i]) + b2)",
        "w, b, r, b2",
        "y[i]*(dot(w, x[i]) + b) >= 1 - dot(r, e2[i]) - b2",
        "dot(r, e2[i]) + b2 >= 0",
    ),
    "margin variance": (
        f"norm(w)**2 + sum((y[i]*dot(w, x[i]) - sum(y[j]*dot(w, x[j]), j)/n)**2)/n + {HINGE}",
        "w, b",
    ),
    "worst rival": (
        "sum(norm(w[k])**2, k) + sum(xi[i])",
        "w, xi",
        "dot(w[c[i]] - w[k], x[i]) >= (0 if k == c[i] else 1) - xi[i]",
    ),
    "class means": (f"norm(w)**2 + sum(sum(dot(w, x[i]) for i in range(n) if c[i] == k)**2, k) + {HINGE}", "w, b"),
}


def problem_named(name):
    objective, over, *constraints = PROBLEMS[name]
    text = " ".join(PROBLEMS[name])
    given = [rule for used, rule in (("W[", "W[i, j] >= 0"), ("Q[", "semidefinite(Q)")) if used in text]
    vectors = {"z, x0": "p", "r, e2": "q"}
    return Problem(minimize=objective, over=over, subject_to=constraints, given=given, indices=INDICES, vectors=vectors)


def data_for(problem, kind):
    rng = np.random.default_rng(0)
    root = rng.integers(-2, 3, (5, 3))
    values = {"x": rng.integers(-3, 4, (5, 2)), "y": np.array([1, -1, 1, 1, -1]), "t": rng.integers(-3, 4, 5)}
    values |= {"c": np.array([0, 2, 1, 2, 0]), "a": np.array([1, 1, 0, 2]), "x0": np.array([1, 2]), "e2": root}
    values |= {"u": np.array([0, 4, 2, 0]), "v": np.array([1, 3, 2, 1]), "Q": root @ root.T}
    values["W"] = rng.integers(1, 3, (5, 5)) * (rng.random((5, 5)) < 0.4)
    values = {name: value for name, value in values.items() if name in problem.shapes}
    passed = {name: kind(value) if value.ndim == 2 else value for name, value in values.items()}
    return values, {"X": passed.pop("x", None), "y": passed.pop("y", None), "values": passed}


def exactly(values):
    return Instance(5, 2, {name: sympy.sympify(np.array(value).tolist()) for name, value in values.items()}, SIZES)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("side", ["primal", "dual"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_the_matrices_say_what_the_formulas_say(name, side, kind):
    primal = problem_named(name)
    (values, arguments), stated = data_for(primal, kind), dual(primal) if side == "dual" else primal
    problem = stated.problem if side == "dual" else standard_form(primal).problem
    qp = svmnum.assemble(problem if side == "dual" else primal, **arguments).structure
    point = np.random.default_rng(1).integers(-9, 10, qp.q.size).astype(float)
    for group in qp.P.columns:  # entries without a column must not matter, whatever they hold
        missing = group.shaped(np.ones(qp.q.size)) == 0
        values[group.name] = np.int64(group.shaped(point) + 7 * missing)
    instance = exactly(values)
    found = qp.sign * (point @ (qp.P @ point) / 2 + qp.q @ point + qp.constant)
    assert found == pytest.approx(float(instance.value(problem.objective, {})), rel=1e-12)
    rows = {False: [], True: []}
    for each in sides(problem):
        for place in np.ndindex(*(SIZES[getattr(index, "size", "n")] for index in each.indices)):
            at = dict(zip(map(str, each.indices), place, strict=True))
            if each.guard is None or instance.value(each.guard, at):
                rows[each.is_equality].extend(np.ravel(instance.value(each.term, at)).astype(float))
    assert qp.G @ point - qp.h == pytest.approx(rows[False], abs=1e-11)
    misses = [[miss for miss in each if abs(miss) > 1e-11] for each in (qp.A @ point - qp.b, rows[True])]
    assert misses[0] == pytest.approx(misses[1], abs=1e-11)  # a row that says 0 == 0 may be left out


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_the_dual_leads_back_to_an_optimum(name, kind):
    problem = problem_named(name)
    qp, other = (svmnum.assemble(each, **data_for(problem, kind)[1]) for each in (problem, dual(problem)))
    direct, back, whole = svmnum.solve(qp), svmnum.solve(other), qp.structure
    point = np.concatenate(
        [np.ravel(back[group.name])[slice(None) if group.kept is None else group.kept] for group in whole.P.columns]
    )
    reached = point @ (whole.P @ point) / 2 + whole.q @ point + whole.constant
    assert [back.objective, reached] == pytest.approx([direct.objective] * 2, abs=1e-7)
    assert (whole.G @ point <= whole.h + 1e-7).all() and whole.A @ point == pytest.approx(whole.b, abs=1e-7)


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_standard_form_is_proved_and_shown(name):
    form = standard_form(problem_named(name))
    form.check().require()
    assert form.P.shape[0] == form.q.shape[0]
    assert "$" not in str(form) + form.latex()


def many_rows(n):
    rng = np.random.default_rng(0)
    root = sparse.diags_array([np.ones(n), np.ones(n - 1)], offsets=[0, 1], format="csr")
    X = rng.normal(size=(n, 2))
    score = X[:, 0] + rng.normal(size=n)
    values = {"t": score, "c": np.digitize(score, [-1, 1]), "Q": root @ root.T}
    values["W"] = sparse.diags_array([np.ones(n - 1), np.ones(n - 2)], offsets=[1, -2], format="csr")
    return X, np.sign(score), values


@pytest.mark.parametrize("derived", [lambda same: same, dual], ids=["primal", "dual"])
@pytest.mark.parametrize(
    "name",
    [
        *("sparse pairs", "squared pairs", "nonzero pairs", "graph", "total variation", "kernel"),
        *("worst rival", "sum to zero", "tasks", "thresholds", "margin variance", "class means"),
    ],
)
def test_no_table_of_all_pairs_of_rows_is_built(name, derived, monkeypatch):
    n, problem = 2100, problem_named(name)
    (X, y, values), stated = many_rows(n), derived(problem)
    values = {key: value for key, value in values.items() if key in problem.shapes}
    monkeypatch.setattr("svmnum.numeric.memory.capacity", lambda: 8 * n**2)  # so such a table would be refused
    assert svmnum.solve(svmnum.assemble(stated, X, y, values=values)).gap < 1e-8


def test_a_qp_that_cannot_fit_is_refused_before_it_is_built(monkeypatch):
    monkeypatch.setattr("svmnum.numeric.memory.capacity", lambda: 10**8)
    everyone = Problem(minimize="sum(xi[i, j]**2 - t[i]*xi[i, j], i, j)", over="xi")
    with pytest.raises(svmnum.DataError, match=r"10,000,000,000 variables .* would take"):
        svmnum.assemble(everyone, t=np.ones(10**5))
    with pytest.raises(svmnum.DataError, match=r"or more rows where .* would take"):
        svmnum.assemble(variants["ranking"], np.ones((10**5, 1)), g=np.arange(10**5), C=1)


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("tasks", {"c": [0, 1, 2, 1.5, 0]}, r"c\[3\] is 1.5, but as an index"),
        ("tasks", {"c": [0, -1, 2, 1, 0]}, r"c\[1\] is -1"),
        ("tasks", {"K": 2}, r"c\[1\] is 2, .* K - 1 = 1"),
        ("tasks", {"K": 2.5}, "K must be a whole number"),
        ("tasks", {"c": list("abcab")}, "not a number"),
        ("tasks", {"c": [0, 1, 10**12, 1, 0], "K": 10**13}, "would take"),
        ("tasks", {"c": [0, 1]}, "c must hold 5 numbers.* n is 5 by the shape of X"),
        ("pairs by lookups", {"u": [0, 1, 5, 2]}, r"u\[2\] is 5, .* n - 1 = 4"),
        ("pairs by lookups", {"v": [0, 1]}, "M is . by the shape of"),
        ("graph", {"W": np.ones((5, 4))}, "W must hold 5 × 5 numbers"),
        ("graph", {"W": -sparse.eye_array(5, k=1)}, r"fails for i = 0, j = 1, W\[0, 1\] = -1"),
        ("kernel", {"Q": 1 - np.eye(5)}, "Q is not positive semidefinite"),
        ("kernel", {"Q": np.tri(5)}, "Q is not symmetric"),
    ],
)
def test_bad_data_is_named(name, change, words):
    arguments = data_for(problem := problem_named(name), np.asarray)[1]
    with pytest.raises(svmnum.DataError, match=words):
        svmnum.assemble(problem, **arguments | {"values": arguments["values"] | change})


@pytest.mark.parametrize("beside", [0.6, -0.6])
def test_a_large_sparse_matrix_is_checked_as_it_is(beside):
    Q = sparse.diags_array([beside, 1, beside], offsets=[-1, 0, 1], shape=(10**5, 10**5))
    with pytest.raises(svmnum.DataError, match="not positive semidefinite"):
        svmnum.assemble(problem_named("kernel"), y=np.arange(10**5) % 2, Q=Q)
