"""Well-known relatives of the SVM, each as its paper states it. No other code knows any of them by name."""

from derivations.language.problem import Problem

F = "(dot(w, x[i]) + b)"
CLASSES = {"k, c[i]": "K"}

variants: dict[str, Problem] = {
    # Vapnik: errors within a tube of half-width ε cost nothing.
    "svr": Problem(
        minimize="norm(w)**2 / 2 + C * sum(xi[i] + xi_star[i])",
        over="w, b, xi, xi_star",
        subject_to={
            "above": f"y[i] - {F} <= epsilon + xi[i]",
            "below": f"{F} - y[i] <= epsilon + xi_star[i]",
            "slacks": "xi[i] >= 0 and xi_star[i] >= 0",
        },
        given=["C > 0", "epsilon >= 0"],
        targets="y",
    ),
    # Schölkopf, Smola, Williamson and Bartlett: the margin ρ is a variable, and ν bounds the share of rows within it.
    "nu_svm": Problem(
        minimize="norm(w)**2 / 2 - nu * rho + 1 / n * sum(xi[i])",
        over="w, b, xi, rho",
        subject_to={"margin": f"y[i] * {F} >= rho - xi[i]", "slack": "xi[i] >= 0", "width": "rho >= 0"},
        given="0 < nu <= 1",
    ),
    # The same authors: the tube's half-width ε is a variable.
    "nu_svr": Problem(
        minimize="norm(w)**2 / 2 + C * (nu * epsilon + 1 / n * sum(xi[i] + xi_star[i]))",
        over="w, b, xi, xi_star, epsilon",
        subject_to={
            "above": f"y[i] - {F} <= epsilon + xi[i]",
            "below": f"{F} - y[i] <= epsilon + xi_star[i]",
            "slacks": "xi[i] >= 0 and xi_star[i] >= 0",
            "width": "epsilon >= 0",
        },
        given=["C > 0", "0 < nu <= 1"],
        targets="y",
    ),
    # Schölkopf, Platt, Shawe-Taylor, Smola and Williamson: no labels; the rows are parted from the origin.
    "one_class": Problem(
        minimize="norm(w)**2 / 2 + 1 / (nu * n) * sum(xi[i]) - rho",
        over="w, xi, rho",
        subject_to={"margin": "dot(w, x[i]) >= rho - xi[i]", "slack": "xi[i] >= 0"},
        given="0 < nu <= 1",
    ),
    # Suykens and Vandewalle: equations in place of inequalities.
    "least_squares_svm": Problem(
        minimize="norm(w)**2 / 2 + C / 2 * sum(e[i]**2)",
        over="w, b, e",
        subject_to={"margin": f"1 - e[i] == y[i] * {F}"},
        given="C > 0",
    ),
    # Bradley and Mangasarian: the 1-norm sets weights to zero, and makes this a linear program.
    "l1_svm": Problem(
        minimize="norm(w, 1) + C * sum(xi[i])",
        over="w, b, xi",
        subject_to={"margin": f"y[i] * {F} >= 1 - xi[i]", "slack": "xi[i] >= 0"},
        given="C > 0",
    ),
    # A vector for each of K classes; row i has the class c[i], and pays for its worst rival only.
    "crammer_singer": Problem(
        minimize="1 / 2 * sum(norm(w[k])**2, k) + C * sum(xi[i])",
        over="w, xi",
        subject_to={"margin": "dot(w[c[i]] - w[k], x[i]) >= (0 if k == c[i] else 1) - xi[i]"},
        given="C > 0",
        indices=CLASSES,
    ),
    # The same, with intercepts, and a row pays for each rival.
    "weston_watkins": Problem(
        minimize="1 / 2 * sum(norm(w[k])**2, k) + C * sum(xi[i, k] for i in range(n) for k in range(K) if k != c[i])",
        over="w, b, xi",
        subject_to={
            "margin": "k != c[i] => dot(w[c[i]], x[i]) + b[c[i]] >= dot(w[k], x[i]) + b[k] + 2 - xi[i, k]",
            "slack": "k != c[i] => xi[i, k] >= 0",
        },
        given="C > 0",
        indices=CLASSES,
    ),
    # Herbrich, Graepel and Obermayer; Joachims: a row of a higher grade g[i] is to score higher.
    "ranking": Problem(
        minimize="norm(w)**2 / 2 + C * sum(xi[i, j] for i in range(n) for j in range(n) if g[i] > g[j])",
        over="w, xi",
        subject_to={
            "margin": "g[i] > g[j] => dot(w, x[i] - x[j]) >= 1 - xi[i, j]",
            "slack": "g[i] > g[j] => xi[i, j] >= 0",
        },
        given="C > 0",
    ),
    # Shivaswamy, Bhattacharyya and Smola: each row keeps its margin wherever it moves within a distance δ.
    "robust_svm": Problem(
        minimize="norm(w)**2 / 2 + C * sum(xi[i])",
        over="w, b, xi",
        subject_to={"margin": f"y[i] * {F} >= 1 - xi[i] + delta * norm(w)", "slack": "xi[i] >= 0"},
        given=["C > 0", "delta >= 0"],
    ),
    # Tax and Duin: no labels; a small ball around a holds most rows. R is the square of its radius.
    "svdd": Problem(
        minimize="R + C * sum(xi[i])",
        over="a, R, xi",
        subject_to={"ball": "norm(x[i] - a)**2 <= R + xi[i]", "slack": "xi[i] >= 0"},
        given="C > 0",
        vectors="a",
    ),
    # The log loss in place of the hinge.
    "logistic": Problem(
        minimize=f"norm(w)**2 / 2 + C * sum(log(1 + exp(-y[i] * {F})))",
        over="w, b",
        given="C > 0",
    ),
    # The same for K classes.
    "softmax": Problem(
        minimize="1 / 2 * sum(norm(w[k])**2, k) + C * sum(log(sum(exp(dot(w[k], x[i])), k)) - dot(w[c[i]], x[i]))",
        over="w",
        given="C > 0",
        indices=CLASSES,
    ),
}
