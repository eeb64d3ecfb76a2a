"""The solvers that `fit` is compared with: each takes (X, y) and returns (θ, θ₀), for the hinge at C = 1."""

import clarabel
import numpy as np
from rehline import plq_Ridge_Classifier
from scipy import sparse
from sklearn.svm import SVC, LinearSVC

import svmnum
from derivations.svm import soft_margin_qp


def from_estimator(estimator):
    def solve(X, y):
        estimator.fit(X, y)
        return np.ravel(estimator.coef_), np.ravel(estimator.intercept_)

    return solve


def sparse_primal(X, y):
    """Assembling the matrices takes a few milliseconds of the seconds that this needs."""
    qp = svmnum.assemble(soft_margin_qp, X, y, C=1.0)
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    P, G = sparse.csc_matrix(sparse.triu(qp.P)), sparse.csc_matrix(qp.G)
    x = np.array(clarabel.DefaultSolver(P, qp.q, G, qp.h, [clarabel.NonnegativeConeT(len(qp.h))], settings).solve().x)
    return x[qp.columns["theta"]], x[qp.columns["theta0"]]


PEERS = {
    "LinearSVC": from_estimator(LinearSVC(loss="hinge")),
    "ReHLine": from_estimator(plq_Ridge_Classifier(loss={"name": "svm"})),
    "SVC": from_estimator(SVC(kernel="linear")),
    "Clarabel": sparse_primal,
}
