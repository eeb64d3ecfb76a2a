"""What is printed reads back as the same problem."""

import os
import random

import pytest

from derivations import Derivation, NotationError, Problem, Step, catalog
from derivations.language.breaking import width
from derivations.svm import variants
from derivations.transforms.duality.dual import Dual, dual_problem

pytestmark = pytest.mark.filterwarnings("ignore::derivations.NotationWarning")
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1))


def reads_back(problem):
    for subscripts in (False, True):
        again = Problem.from_latex(text := problem.latex(subscripts=subscripts))
        assert again == problem, text
        assert (again.indices, again.vectors, again.targets) == (problem.indices, problem.vectors, problem.targets)


def problems_in(entry):
    match entry:
        case Step():
            return [entry.first, entry.second]
        case Derivation():
            return [problem for step in entry.steps for problem in problems_in(step)]
        case Dual():
            return [entry.primal, entry.problem]
    return [entry.problem] if hasattr(entry, "problem") else []


def test_the_catalog_reads_back():
    problems = {problem for entry in catalog().values() for problem in problems_in(entry)}
    assert len(problems) > 20
    for problem in problems:
        reads_back(problem)


@pytest.mark.parametrize("name", variants)
def test_a_variant_and_its_dual_read_back(name):
    reads_back(variants[name])
    reads_back(dual_problem(variants[name]))


def _each(listing):
    return [entry.strip() for entry in listing.split(";")]


NAMES = _each("b;theta0;C;lambda;nu;e;pi;T;t;n;K;p;N;f;g;ell;Sigma;sign;slack;xi_star;a_hat;a1_max;b′;a_1;a1;α;L")
ITEMS = _each(
    "a[i];a[j];y[i];xi_star2[i];z_star[i];z0[i];z_up[j];z′[i];Q[i,j];Q[j,j];Sigma[i,j];s[k];s[c[i]];h[i,k];w[d];x[i,d]"
)
VECTORS = _each("w;x[i];x[j];u[k];u[c[i]];v;v_star;(w-x[i]);(2*w);sum(a[i]*x[i]);(w/2);[w[d]**2 for d in range(p)]")
NUMBERS = _each("0;1;2;12;0.25;(1/2);(1/3)")
TERMS = _each("""
    ({} + {}); ({} - {}); ({}*{}); ({}*{}); ({}/{}); ({}**{}); ({}**2); (-{}); abs({}); sqrt({}); sign({}); log({});
    log2({}); exp({}); min({}, {}); max(0, {}); ({} if {} > 0 else 0); ({} if i == j else {}); sum({}, i); sum({}, j);
    sum({}, k); smallest({}, i); largest({}, k); sum({} > {}, i); max({} for k in range(K) if k != c[i]);
    sum({} for k in range(K) if k != c[i]); sum({} for j in range(n) if y[j] == -1 and i < j)
""")
OF_VECTORS = ["dot({}, {})", "norm({})", "norm({})**2", "norm({}, 1)", "norm({}, inf)", "{}[d]"]
COMPARISONS = ["{} <= {}", "{} >= {}", "{} == {}", "{} < {}", "{} != {}", "0 <= {} <= {}", "m < {} >= {}"]
CONDITIONS = ["({} and {})", "({} or {})", "({} => {})", "(not {})", "all({}, i)", "any({}, j)", "(k != c[i] => {})"]
KEYS = ["margin", "slack 1", r"a_b & {c} \x ^ 100%", 7, "7"]


def generated(rng):
    leaves = [*rng.sample(NAMES, 3), *rng.sample(ITEMS, 3), rng.choice(NUMBERS)]

    def term(depth):
        if depth and rng.random() < 0.8:
            return rng.choice(TERMS).format(term(depth - 1), term(depth - 1))
        return rng.choice(OF_VECTORS).format(*rng.sample(VECTORS, 2)) if rng.random() < 0.2 else rng.choice(leaves)

    def condition(depth):
        if depth:
            return rng.choice(CONDITIONS).format(condition(depth - 1), condition(rng.randrange(depth)))
        if rng.random() < 0.1:
            return "{} == {}".format(rng.choice(VECTORS), rng.choice(["0", *VECTORS]))
        return rng.choice(COMPARISONS).format(term(rng.randrange(4)), term(rng.randrange(2)))

    constraints = [condition(rng.choice([0, 0, 1, 2])) for _ in range(rng.randrange(4))]
    keys = rng.sample(KEYS, len(constraints)) if rng.random() < 0.3 else range(len(constraints))
    summands = " + ".join(term(2) for _ in range(rng.choice([1, 1, 6])))
    return Problem(
        **{rng.choice(["minimize", "maximize"]): f"sum({summands}, i, j, k, d) + m"},
        over=["m", *rng.sample(["w", "a", "b", "u"], rng.randrange(2))],
        subject_to=dict(zip(keys, constraints, strict=True)),
        given=rng.sample(
            [condition(rng.randrange(2)), "both_classes", "separable", "semidefinite(Q)"], rng.randrange(3)
        ),
        vectors=rng.choice(["u, v, v_star", {"u, v, v_star": "p"}]),
        indices={"k, c[i]": "K", "d": "p"},
        targets=rng.choice([None, None, "y"]),
    )


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_generated_problems_read_back(seed):
    rng, count = random.Random(seed), 0
    while count < 12:
        try:
            problem = generated(rng)
        except NotationError:
            continue
        reads_back(problem)
        count += 1


@pytest.mark.parametrize("name", _each("where; here; max1; lambda_; X; X[i]; Sigma0; Sigma[i, j]; delta[i, j]"))
def test_names_that_latex_has_a_use_for_read_back(name):
    reads_back(Problem(minimize="b", over="b", subject_to=f"b >= {name} and b <= 1"))


def test_subscripts_and_stars():
    assert r"\xi^{*(i)}" in variants["svr"].latex()
    shown = variants["svr"].latex(subscripts=True)
    assert r"\xi_{i}^{*}" in shown
    assert "(i)" not in shown


def test_long_lines_break_before_signs():
    long = " + ".join(f"c{number}*(b - {number})**2" for number in range(20))
    problem = Problem(minimize=f"C*({long})", over="b", subject_to=["b >= 0", f"-b + {long} <= {long}", "-b <= 1"])
    lines = [line.partition("&")[2].strip() for line in problem.latex().partition(r"\text{where}")[0].split(r"\\")]
    assert max(map(width, lines)) < 65
    assert all(line.startswith((r"\qquad {}+", r"\qquad {}\le")) for line in lines if line.startswith(r"\qquad"))
    reads_back(problem)


def test_equal_problems_differ_only_in_unseen_brackets():
    def problem(objective):
        return Problem(minimize=objective, over="b")

    assert problem("(b + a) + c") == problem("b + a + c")
    assert problem("(-a)*b*0.5") == problem("-(a*(b*(1/2)))")
    assert len({problem(text) for text in ("b - (a + c)", "b - a + c", "b - a - c", "b/(a*c)", "b/a*c", "b*c/a")}) == 6
