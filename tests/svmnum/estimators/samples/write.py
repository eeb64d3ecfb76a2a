"""Writes a sample of every kind of estimator with the release on the path: python write.py estimators-VERSION.pickle"""

import pickle
import sys
from pathlib import Path

import numpy as np

from derivations import Loss, Problem
from derivations.svm import variants
from svmnum import FormulaClassifier, FormulaRegressor, KernelSVM, LinearSVM

rng = np.random.default_rng(0)
three = np.arange(18) % 3
X = np.round(rng.normal(size=(18, 2)) + 1.5 * np.eye(3, 2)[three], 2)
asked, two, targets = np.round(rng.normal(size=(5, 2)), 2), np.where(three > 0, "yes", "no"), X @ [1, -2] + three
F, C = "dot(w, x[i]) + b", {"C": 2.0}
TUBE = C | {"epsilon": 0.1}
risk = Problem(minimize=f"norm(w)**2/2 + C*sum(max(0, 1 - y[i]*({F})))", over="w, b", given="C > 0")
squares = Problem(minimize=f"norm(w)**2/2 + C*sum((y[i] - ({F}))**2)", over="w, b", given="C > 0", targets="y")
formulas = ["max(0, 1 - m, 2 - 3*m)", "abs(1 - m)", "(1 - m)**2 if m < 1 else 0", "exp(-m)", "log(1 + exp(-2*m))"]
losses = {name: name for name in ("hinge", "squared_hinge", "least_squares", "huber", "log")}
losses |= {formula: Loss(formula) for formula in (*formulas, "2**(-m)", "(1 - m)**4")}

models = {f"linear {name}": (LinearSVM(loss=loss), two) for name, loss in losses.items()}
for scheme in ("ovr", "ovo"):
    models[f"linear {scheme}"] = LinearSVM(multi_class=scheme), three
    models[f"chances {scheme}"] = LinearSVM(loss="log", multi_class=scheme), three
    models[f"rbf {scheme}"] = KernelSVM(multi_class=scheme, class_weight="balanced"), three
models |= {f"kernel {name}": (KernelSVM(kernel=name), two) for name in ("linear", "poly", "precomputed")}
for kernel in ("linear", "rbf"):
    models[f"risk {kernel}"] = FormulaClassifier(risk, F, C, kernel), two
    models[f"pairs {kernel}"] = FormulaClassifier(risk, F, C, kernel), three
    models[f"nu {kernel}"] = FormulaClassifier(variants["nu_svm"], F, {"nu": 0.6}, kernel), two
    models[f"classes {kernel}"] = FormulaClassifier(variants["crammer_singer"], "dot(w[k], x[i])", C, kernel), three
    models[f"svr {kernel}"] = FormulaRegressor(variants["svr"], F, TUBE, kernel), targets
    models[f"squares {kernel}"] = FormulaRegressor(squares, F, C, kernel), targets
models["svr precomputed"] = FormulaRegressor(variants["svr"], F, TUBE, "precomputed"), targets

cases = {}
for name, (model, y) in models.items():
    rows, new = (X @ X.T, asked @ X.T) if "precomputed" in name else (X, asked)
    model.fit(rows, y)
    methods = [method for method in ("predict", "decision_function", "predict_proba") if hasattr(model, method)]
    answers = {method: getattr(model, method)(new) for method in methods}
    cases[name] = {"model": model, "X": rows, "y": y, "asked": new, "answers": answers}
Path(sys.argv[1]).write_bytes(pickle.dumps(cases, protocol=4))
