"""Problems beyond the risk forms: functions in linear and quadratic cases, and those that need cones."""

import json
from pathlib import Path

from derivations import Problem
from tests.examples.formulations import CLASSES, HINGE, PENALTIES, PENALTY, F, M, risk

R = f"(y[i] - {F})"
LOGISTIC = f"log(1 + exp(-{M}))"
GROUPS = {"d": "p", "k, g[d]": "G"}


def cases(name):
    return json.loads((Path(__file__).parents[1] / "cases" / f"{name}.json").read_text())


def regression(loss, *given):
    return risk(f"{PENALTY} + C*sum({loss})", given=["C > 0", *given], targets="y")


PIECEWISE = {
    "pinball by a truth": regression(f"{R}*(tau - (1 if {R} < 0 else 0))", "0 < tau < 1"),
    "expectiles": regression(f"(tau if {R} > 0 else 1 - tau)*{R}**2", "0 < tau < 1"),
    "reverse Huber": regression(f"abs({R}) if abs({R}) <= d else ({R}**2 + d**2)/(2*d)", "d > 0"),
    "Huber beyond a tube": regression(f"huber(max(0, abs({R}) - epsilon), d)", "d > 0", "epsilon >= 0"),
    "a width for each row": regression(f"huber({R}, d[i])", "d[i] > 0"),
    "hinge smoothed by h": risk(
        f"{PENALTY} + C*sum(0 if {M} > 1 + h else 1 - {M} if {M} < 1 - h else (1 + h - {M})**2/(4*h))",
        given=["C > 0", "h > 0"],
    ),
    "a gain to maximise": Problem(
        maximize=f"sum(0 if {M} >= 1 else -(1 - {M})**2/2 if {M} > 0 else {M} - 1/2) - {PENALTY}", over="w, b"
    ),
    "Huber of the worst rival": risk(
        f"{PENALTIES} + C*sum(huber(max(0, largest((0 if k == c[i] else 1) + dot(w[k] - w[c[i]], x[i]), k)), 1))",
        "w",
        indices=CLASSES,
    ),
    "Huber as the penalty": risk(f"sum(huber(w[d], 1), d) + C*sum({HINGE})", indices={"d": "p"}),
}

CONIC = {
    "widest margin": Problem(
        maximize="gamma", over="w, b, gamma", subject_to=[f"{M} >= gamma", "norm(w) <= 1"], given="both_classes"
    ),
    "a bound on the square": risk(f"sum({HINGE})", subject_to="norm(w)**2/2 <= C"),
    "a budget of squared slacks": risk(
        PENALTY, "w, b, xi", [f"{M} >= 1 - xi[i]", "sum(xi[i]**2) <= 40*C"], given="C > 0"
    ),
    "a square below a variable": risk(f"s + C*sum({HINGE})", "w, b, s", "dot(w, w) + b**2 <= s"),
    "a bound of one's own on the norm": risk(f"s + C*sum({HINGE})", "w, b, s", "norm(w) <= s"),
    "robust risk": risk(f"{PENALTY} + C*sum(max(0, 1 - {M} + r[i]*norm(w)))", given=["C > 0", "r[i] >= 0"]),
    "group lasso": risk(
        f"sum({R}**2)/2 + C*sum(sqrt(sum(w[d]**2 for d in range(p) if g[d] == k)) for k in range(G))",
        indices=GROUPS,
        targets="y",
    ),
    "groups under the hinge": risk(
        f"sum({HINGE}) + C*sum(sqrt(sum(w[d]**2 for d in range(p) if g[d] == k)) for k in range(G))", indices=GROUPS
    ),
    "norm with the intercept": risk(f"sqrt(norm(w)**2 + b**2) + C*sum({HINGE})"),
    "root mean square": risk(f"sqrt(sum({R}**2)/n) + C*norm(w)/4", targets="y"),
    "pseudo-Huber": regression(f"sqrt(1 + {R}**2) - 1"),
    "root of squared hinges": risk(f"{PENALTY} + C*sqrt(sum({HINGE}**2))"),
    "geometric median": risk("sum(norm(x[i] - a))", "a", given=(), vectors="a"),
    "smallest ball": risk("r", "a, r", "norm(x[i] - a) <= r", given=(), vectors="a"),
    "description as a risk": risk("r + C*sum(max(0, norm(x[i] - a)**2 - r))", "a, r", vectors="a"),
    "description with a signed radius": risk(
        "r + C*sum(xi[i])", "a, r, xi", ["norm(x[i] - a)**2 <= r + xi[i]", "xi[i] >= 0", "r >= 0"], vectors="a"
    ),
    "exponential loss": risk(f"{PENALTY} + C*sum(exp(-{M}))"),
    "mean logistic with a 1-norm": risk(f"C*norm(w, 1)/8 + sum({LOGISTIC})/n"),
    "logistic with slacks": risk(f"{PENALTY} + C*sum(xi[i])", "w, b, xi", f"xi[i] >= {LOGISTIC}"),
    "logistic with a norm": risk(f"C*norm(w) + sum(s[i]*{LOGISTIC})", given=["C > 0", "s[i] > 0"]),
    "a budget of logistic loss": risk(PENALTY, subject_to=f"sum({LOGISTIC}) <= n*(C + 1)/3"),
    "soft worst margin": risk(f"{PENALTY} + C*log(sum(exp(-{M})))"),
    "Poisson regression": regression(f"exp({F}) - y[i]**2*{F}"),
    "likelihood": risk(f"{PENALTY} - C*sum(log(1 - 1/(1 + exp({M}))))"),
    "softmax as a likelihood": risk(
        f"{PENALTIES} - C*sum(log(exp(dot(w[c[i]], x[i]))/sum(exp(dot(w[k], x[i])), k)))", "w", indices=CLASSES
    ),
    "softplus": risk(f"{PENALTY} + C*sum(log(1 + exp(g*(1 - {M})))/g)", given=["C > 0", "g > 0"]),
    "robust in an ellipsoid": risk(
        f"{PENALTY} + C*sum(max(0, 1 - {M} + sqrt(sum(sum(S[d, e]*w[e], e)**2, d))))", indices={"d, e": "p"}
    ),
    "a bound on inner products": Problem(
        maximize="sum(a[i])",
        over="a",
        subject_to=["sum(a[i]*a[j]*y[i]*y[j]*dot(x[i], x[j]), i, j) <= 1", "0 <= a[i] <= C"],
        given="C > 0",
    ),
    "mean margin in a ball": Problem(maximize="sum(y[i]*dot(w, x[i]))", over="w", subject_to="norm(w) <= 1"),
    "most log and root": Problem(
        maximize="sum(c[i]*log(a[i]) + sqrt(a[i]))",
        over="a",
        subject_to=["sum(a[i]) == 1", "a[i] > 0"],
        given="c[i] > 0",
    ),
    "most entropy": Problem(
        minimize="sum(xlogx(a[i]) + c[i]*a[i])", over="a", subject_to=["sum(a[i]) == 1", "a[i] >= 0"]
    ),
}
