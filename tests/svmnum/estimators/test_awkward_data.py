"""Every variant as an estimator, with and without a kernel, reaches the optimum that `solve` finds on its matrices."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

import svmnum
from derivations.svm import variants
from svmnum import FormulaClassifier, FormulaOutlierDetector, FormulaRegressor

F, BY_CLASS = "dot(w, x[i]) + b", "dot(w[k], x[i])"
OTHER_THAN_SIGNS = {
    "svr": (FormulaRegressor, F),
    "nu_svr": (FormulaRegressor, F),
    "ranking": (FormulaRegressor, "dot(w, x[i])"),
    "one_class": (FormulaOutlierDetector, "dot(w, x[i]) - rho"),
    "svdd": (FormulaOutlierDetector, "R - norm(x[i] - a)**2"),
    "crammer_singer": (FormulaClassifier, BY_CLASS),
    "softmax": (FormulaClassifier, BY_CLASS),
    "weston_watkins": (FormulaClassifier, f"{BY_CLASS} + b[k]"),
}
KINDS = {
    "shifted": lambda X: X + 1000,
    "scaled": lambda X: X * 1000,
    "tied": lambda X: X // 4,
    "tiny": lambda X: X / 1024,
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", variants)
def test_no_fit_gives_a_false_optimum(name, kind):
    rng, problem = np.random.default_rng([*f"{name} {kind}".encode()]), variants[name]
    X, grades = KINDS[kind](rng.integers(1, 11, size=(8, 2)) + 0.0), np.arange(8) % 3
    pool = {"C": 0.3 if name == "svdd" else 10.0 ** rng.integers(-3, 1), "epsilon": 0.125, "nu": 0.9, "delta": 0.1}
    values = {key: value for key, value in pool.items() if key in problem.parameters}
    known = {"y": rng.integers(10, size=8) if problem.targets else np.resize([1, -1], 8), "c": grades, "g": grades}
    filled = {key: value for key, value in known.items() if key in problem.parameters}
    sizes, axes = np.linalg.eigh(rbf_kernel(X - X[0], gamma=1 / (2 * X.var())))
    ways = {"linear": X, "rbf": axes[:, sizes > 1e-14] * np.sqrt(sizes[sizes > 1e-14])}
    estimator, score = OTHER_THAN_SIGNS.get(name, (FormulaClassifier, F))
    for kernel in ["linear"] if name == "l1_svm" else ways:
        optimum = svmnum.solve(svmnum.assemble(problem, ways[kernel], **values, **filled)).objective
        model = estimator(problem, score, values, kernel)
        if abs(optimum) < 1e-20:
            with pytest.raises(svmnum.SvmError, match="the model 0"):
                model.fit(X, *filled.values())
        else:
            assert model.fit(X, *filled.values()).objective_ == pytest.approx(optimum, rel=1e-7, abs=0)
