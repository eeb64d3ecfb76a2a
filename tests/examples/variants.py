"""Variants of the SVM, each stated in a few lines. None of them needs any code in the library."""

from dataclasses import dataclass, field

from derivations import Problem, Step

PENALTY = "norm(theta)**2 / 2"
F = "(dot(theta, x[i]) + theta0)"
M = f"y[i] * {F}"


@dataclass(frozen=True)
class Variant:
    """A QP and, where it has a risk form, the least value of each slack."""

    problem: Problem
    least_slacks: dict = field(default_factory=dict)
    risk: str | None = None

    def step(self):
        """From the QP to its risk form, which has no slacks and keeps the constraints that had none."""
        slacks = [family.removesuffix("[i]") for family in self.least_slacks]
        risk = Problem(
            minimize=self.risk,
            over=[name for name in self.problem.variables if name not in slacks],
            subject_to=[c for c in self.problem.constraints.values() if not any(s in str(c) for s in slacks)],
            given=self.problem.given,
        )
        return Step(self.problem, risk, backward=self.least_slacks, why="Each slack is as small as it may be.")


def with_slacks(objective, over, needed, given, *more):
    """A variant whose slack zeta[i] is nonnegative and at least `needed`. Its risk form has max(0, needed) instead."""
    least = f"max(0, {needed})"
    problem = Problem(
        minimize=objective,
        over=f"{over}, zeta",
        subject_to={"margin": f"zeta[i] >= {needed}", "slack": "zeta[i] >= 0", **dict(enumerate(more))},
        given=given,
    )
    return Variant(problem, {"zeta[i]": least}, objective.replace("zeta[i]", least))


per_row_costs = with_slacks(f"{PENALTY} + sum(c[i] * zeta[i])", "theta, theta0", f"1 - {M}", ["c[i] > 0"])

class_costs = with_slacks(
    f"{PENALTY} + sum((C_plus if y[i] > 0 else C_minus) * zeta[i])",
    "theta, theta0",
    f"1 - {M}",
    ["C_plus > 0", "C_minus > 0"],
)

squared_slacks = with_slacks(f"{PENALTY} + C * sum(zeta[i]**2)", "theta, theta0", f"1 - {M}", ["C > 0"])

no_intercept = with_slacks(f"{PENALTY} + C * sum(zeta[i])", "theta", "1 - y[i] * dot(theta, x[i])", ["C > 0"])

penalised_intercept = with_slacks(
    f"{PENALTY} + theta0**2 / 2 + C * sum(zeta[i])", "theta, theta0", f"1 - {M}", ["C > 0"]
)

nu_svm = with_slacks(
    f"{PENALTY} - nu * rho + sum(zeta[i]) / n", "theta, theta0, rho", f"rho - {M}", ["0 < nu <= 1"], "rho >= 0"
)

one_class = with_slacks(
    f"{PENALTY} - rho + sum(zeta[i]) / (nu * n)", "theta, rho", "rho - dot(theta, x[i])", ["0 < nu <= 1"]
)

regression = Variant(
    Problem(
        minimize=f"{PENALTY} + C * sum(zeta[i] + xi[i])",
        over="theta, theta0, zeta, xi",
        subject_to={
            "above": f"t[i] - {F} <= epsilon + zeta[i]",
            "below": f"{F} - t[i] <= epsilon + xi[i]",
            "slacks": "zeta[i] >= 0 and xi[i] >= 0",
        },
        given=["C > 0", "epsilon >= 0"],
    ),
    {"zeta[i]": f"max(0, t[i] - {F} - epsilon)", "xi[i]": f"max(0, {F} - t[i] - epsilon)"},
    f"{PENALTY} + C * sum(max(0, abs(t[i] - {F}) - epsilon))",
)

# Less usual ones, each of which has a shape that none above has.

one_slack_regression = Variant(  # two families of rows share a slack
    Problem(
        minimize=f"{PENALTY} + C * sum(zeta[i])",
        over="zeta, theta0, theta",
        subject_to=[f"-epsilon - zeta[i] <= t[i] - {F} <= epsilon + zeta[i]", "zeta[i] >= 0"],
        given=["C > 0", "epsilon >= 0"],
    ),
    {"zeta[i]": f"max(0, abs(t[i] - {F}) - epsilon)"},
    regression.risk,
)

nu_regression = Variant(  # the width of the tube is a variable
    Problem(
        minimize=f"{PENALTY} + C * (nu * n * epsilon + sum(zeta[i] + xi[i]))",
        over="theta, theta0, epsilon, zeta, xi",
        subject_to=[*regression.problem.constraints.values(), "epsilon >= 0"],
        given=["C > 0", "0 < nu <= 1"],
    )
)

least_squares = Variant(  # equalities only
    Problem(
        minimize=f"{PENALTY} + C * sum(e[i]**2)",
        over="theta, theta0, e",
        subject_to=[f"{M} == 1 - e[i]"],
        given=["C > 0"],
    ),
    {"e[i]": f"1 - {M}"},
    f"{PENALTY} + C * sum((1 - {M})**2)",
)

ridge = Variant(  # no constraints, and the data inside P
    Problem(minimize=f"lambda * norm(theta)**2 + sum((t[i] - {F})**2)", over="theta, theta0", given=["lambda > 0"])
)

enclosing_ball = Variant(  # support vector data description, with R = radius² - ‖w‖²
    Problem(
        minimize="norm(w)**2 + R + C * sum(zeta[i])",
        over="w, R, zeta",
        subject_to=["norm(x[i])**2 - 2 * dot(w, x[i]) <= R + zeta[i]", "zeta[i] >= 0"],
        given=["C > 0"],
    )
)

near_a_prior = with_slacks(  # a vector as a parameter
    "norm(theta - w)**2 / 2 + C * sum(zeta[i])", "theta, theta0", f"1 - {M}", ["C > 0"]
)

slack_budget = Variant(  # one row that holds every slack
    Problem(
        minimize=PENALTY,
        over="theta, theta0, zeta",
        subject_to=[f"{M} >= 1 - zeta[i]", "zeta[i] >= 0", "sum(zeta[i]) <= share * n"],
    )
)

blind_to_a_direction = with_slacks(  # an equality on θ
    f"{PENALTY} + C * sum(zeta[i])", "theta, theta0", f"1 - {M}", ["C > 0"], "dot(w, theta) == 0"
)

privileged = Variant(  # two vectors: the slack is itself a linear function
    Problem(
        minimize=f"{PENALTY} + gamma * norm(w)**2 / 2 + C * sum(dot(w, x[i]) + w0)",
        over="theta, theta0, w, w0",
        subject_to=[f"{M} >= 1 - dot(w, x[i]) - w0", "dot(w, x[i]) + w0 >= 0"],
        given=["C > 0", "gamma > 0"],
    )
)

squared_total_slack = Variant(  # a rank-one block in P
    Problem(
        minimize=f"{PENALTY} + C * sum(zeta[i])**2 / n",
        over="theta, theta0, zeta",
        subject_to=[f"{M} >= 1 - zeta[i]", "zeta[i] >= 0"],
        given=["C > 0"],
    )
)

VARIANTS = {name: value for name, value in globals().items() if isinstance(value, Variant)}
