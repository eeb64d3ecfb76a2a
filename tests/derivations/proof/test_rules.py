"""Each rule of the trusted core, called directly: what it gives, and what it refuses."""

import ast
from pathlib import Path

import pytest
from sympy import Symbol

from derivations import Claim, Problem
from derivations.language import terms as t
from derivations.proof import core
from derivations.proof.core import algebra, axioms, logic
from derivations.proof.core.context import Context
from derivations.proof.core.normal import formula, normal, requirements
from derivations.proof.core.obligations import goals_of
from derivations.proof.core.polynomial import Atom, Poly, RuleError, open_atoms
from derivations.proof.core.sequent import Sequent, proof_of
from derivations.proof.core.solver import Budget, solve
from derivations.proof.core.statements import Equivalence, Transform

pytestmark = pytest.mark.filterwarnings("ignore::derivations.NotationWarning")

EFFORT = 100_000


def claim(conclusion, *given):
    return Claim(conclusion, given, vectors="u", indices={"i, j": "n", "k, l, c[i]": "K", "d": "p"})


def tree(text):
    return claim(f"{text} == {text}").formula.left


def poly(text):
    return normal(tree(text))


def fact(text):
    return formula(claim(text).formula)


def sequent(conclusion, *given):
    stated = claim(conclusion, *given)
    return Sequent(stated.given, stated.formula)


def denial(conclusion, *given):
    return sequent(conclusion, *given).denied(Budget(60))


def refuted(context):
    return context.is_contradictory(EFFORT)


def test_the_core_has_no_assert():
    trees = [ast.parse(path.read_text(encoding="utf-8")) for path in Path(core.__file__).parent.glob("*.py")]
    assert len(trees) > 5
    assert not [node for each in trees for node in ast.walk(each) if isinstance(node, ast.Assert)]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("sum(2*a[i] + t)", "2*sum(a[j], j) + n*t"),
        ("sum(a[i]*b[k], i, k)", "sum(a[i])*sum(b[l], l)"),
        ("sum(Q[i, j], i, j)", "sum(Q[j, i], i, j)"),
        ("sum(1, k)", "K"),
        ("dot(t*w + u, sum(x[i]))", "sum(t*dot(x[i], w) + dot(u, x[i]))"),
        ("norm(t*y[i]*w)", "abs(t)*norm(w)"),
        ("norm(w)**2 + abs(t)**2", "dot(w, w) + t*t"),
        ("sum(w[d]*u[d], d)", "dot(w, u)"),
        ("y[i]**2 + 1/y[i]", "1 + y[i]"),
        ("sum(g[k] if k == c[i] else 0, k)", "g[c[i]]"),
        ("(a[i] if i == j else 0)", "(a[j] if j == i else 0)"),
    ],
)
def test_the_normal_form_identifies(left, right):
    assert poly(left) == poly(right)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("t/t", "1"),
        ("sum(1, k)", "n"),
        ("Q[i, j]", "Q[j, i]"),
        ("sum(Q[i, j], j)", "sum(Q[j, j], j)"),
        ("sum(g[c[i]])", "sum(g[k], k)"),
        ("sum(a[i] if c[i] == k else 0)", "a[i]"),
        ("sum(w[d]**2*u[d], d)", "dot(w, u)"),
        ("t**(r - r + 2)", "t**2"),
    ],
)
def test_the_normal_form_keeps_apart(left, right):
    assert poly(left) != poly(right)


def test_a_target_is_no_label():
    assert formula(Claim("y[i]**2 == 1", targets="y").formula) != logic.TRUE == fact("y[i]**2 == 1")


def test_renaming_captures_nothing():
    assert algebra.rename(poly("sum(Q[i, j], j)"), {"i": "j"}) == poly("sum(Q[j, i], i)")
    assert algebra.rename(poly("sum(Q[i, j], j)"), {"i": "#0"}).free == {"#0"}


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: algebra.rename(poly("a[i]"), {"i": "k:K"}),
        lambda: logic.same("i", "k:K"),
        lambda: logic.before("i", "k:K"),
        lambda: logic.compare(">=", poly("w")),
        lambda: algebra.coordinate(poly("w"), "i"),
        lambda: algebra.dot(poly("w"), normal(t.Vector("v", "q"))),
        lambda: algebra.dot(poly("w"), poly("t")),
        lambda: algebra.summed(poly("a[i]"), "i", "i"),
        lambda: algebra.vector_of(poly("w"), "d:p"),
        lambda: normal(t.Sum(tree("a[i]"), t.Index("i", "K"))),
        lambda: normal(t.Index("k", "K")),
        lambda: axioms.exp_near(*poly("exp(t)").atoms, 9),
        lambda: axioms.exp_tangent(*poly("t").atoms, None),
        lambda: solve([*poly("t").atoms], EFFORT, Budget(60)),
    ],
)
def test_what_is_ill_formed_is_an_error(misuse):
    with pytest.raises(RuleError):
        misuse()


@pytest.mark.parametrize(
    ("text", "needs"),
    [
        ("log(a)/b", ["a > 0", "b != 0"]),
        ("a**(1/2) + b**(-1/2) + r**-1 + s**t", ["a >= 0", "b > 0", "r != 0", "s > 0"]),
        ("(1/a if b > 0 else 0)", ["b > 0 => a != 0"]),
        ("min(a[i] for i in range(n) if y[i] > 0)", ["any(y[i] > 0 for i in range(n))"]),
    ],
)
def test_what_a_term_needs_to_be_defined(text, needs):
    assert [formula(need.condition) for need in requirements(tree(text))] == [*map(fact, needs)]


def test_a_hypothesis_holds_at_every_index_and_a_goal_is_denied_at_one():
    assert refuted(denial("a[i] + a[j] > 0", "a[i] > 0"))
    assert refuted(denial("g[c[i]] > 0", "g[k] > 0"))
    assert not refuted(denial("a[i] == a[j]"))
    assert not refuted(denial("i != j"))
    with pytest.raises(RuleError):
        Context([logic.compare(">", algebra.rename(poly("a[i]"), {"i": "@0"}))], fact("a[i] > 0"), Budget(60))


def test_only_a_listed_axiom_is_used():
    context = denial("norm(w - u)**2 >= 0")
    assert not context.is_contradictory(0)
    context.use(axioms.square, poly("w - u"))
    assert context.is_contradictory(0)
    for axiom, *arguments in [(lambda: logic.FALSE,), (axioms.least_term, poly("a[i]"), "i", "j")]:
        with pytest.raises(RuleError):
            context.use(axiom, *arguments)


def test_the_facts_of_a_copy_stay_in_it_but_its_proof_counts():
    context = denial("t > 0", "t > 1")
    assert not refuted(context.copy(lambda each: each != fact("t > 1")))
    twin = context.copy()
    twin.use(axioms.square, poly("w"))
    assert (len(twin.facts), len(context.facts), context.proof) == (3, 2, None)
    assert refuted(twin)
    assert context.proof


def test_a_smallest_is_attained():
    context = denial("min(a[i]) > 0", "a[i] > 0")
    assert not refuted(context)
    context.name_smallest(*poly("min(a[i])").atoms)
    assert refuted(context)


def test_the_smallest_of_nothing_has_no_witness():
    context = denial("any(y[i] > 0 for i in range(n))")
    for text in ("min(a[i] for i in range(n) if y[i] > 0)", "(1 if all(not y[i] > 0 for i in range(n)) else 0)"):
        context.name_smallest(next(atom for atom in open_atoms([poly(text)]) if atom.head == "least"))
    assert not refuted(context)


def test_a_sum_has_a_least_term():
    context = denial("sum(a[i]) > 0", "a[i] > 0")
    assert not refuted(context)
    context.name_least_term(poly("a[i]"), "i")
    assert refuted(context)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda context: context.name_smallest(*poly("smallest(Q[i, j], j)").atoms),
        lambda context: context.name_smallest(*poly("sum(a[i])").atoms),
        lambda context: context.name_smallest(*algebra.rename(poly("smallest(Q[i, j], j)"), {"i": "@1"}).atoms),
        lambda context: context.name_least_term(poly("Q[i, j]"), "j"),
        lambda context: context.name_least_term(algebra.rename(poly("Q[i, j]"), {"i": "@1"}), "j"),
        lambda context: context.name_least_term(algebra.rename(poly("a[i]"), {"i": "@0"}), "@0"),
    ],
)
def test_a_witness_depends_on_fixed_indices_only_and_never_on_itself(misuse):
    with pytest.raises(RuleError):
        misuse(denial("a[i] > 0"))


def test_an_equation_is_weighted_and_summed():
    context = denial("sum(z[i]*a[i]) == sum(z[i]*b[i])", "a[j] == b[j]")
    assert not refuted(context)
    context.sum_equation(fact("a[j] == b[j]"), {"j": "i"}, poly("z[i]"), ["i"])
    assert refuted(context)
    context = denial("sum(dot(u, x[i])) == n*dot(u, w)", "x[i] == w")
    context.sum_equation(fact("x[i] == w"), {}, poly("u"), ["i"])
    assert refuted(context)


@pytest.mark.parametrize(
    ("known", "at", "weight", "over"),
    [
        ("b[i] == 0", {}, "1", ["i"]),
        ("z[i] >= 0", {}, "-1", ["i"]),
        ("a[i] == 0", {}, "w", ["i"]),
        ("a[i] == 0", {"i": "@0"}, "1", ["@0"]),
        ("a[i] == 0", {"@0": "i"}, "1", ["i"]),
        ("a[i] == 0", {"i": "k:K"}, "1", ["k:K"]),
    ],
)
def test_only_a_known_equation_is_summed_and_only_over_what_varies(known, at, weight, over):
    with pytest.raises(RuleError):
        denial("z[i] > 0", "a[i] == 0", "z[i] >= 0").sum_equation(fact(known), at, poly(weight), over)


def test_what_holds_of_each_term_holds_of_the_sum():
    context = denial("0 < a[i] <= sum(a[j], j)", "a[i] > 0")
    assert not refuted(context)
    assert context.sum_rule(poly("a[i]"), ">", ["i"], refuted)
    assert refuted(context)
    assert len(context.proof) == 2


def test_what_holds_of_one_term_does_not():
    context = denial("a[i] < 0")  # so a is nonnegative at the index @0
    before = context.facts
    assert not context.sum_rule(poly("a[i]"), ">=", ["i"], refuted)
    assert not context.sum_rule(poly("a[i]"), ">=", ["i"], lambda inner: True)
    assert context.facts == before
    with pytest.raises(RuleError):
        context.sum_rule(algebra.rename(poly("a[i]"), {"i": "@0"}), ">=", ["@0"], refuted)


def test_every_part_of_a_conclusion_needs_a_proof():
    def proof(text, search=lambda each: refuted(each.denied(Budget(60)))):
        return proof_of(claim("t > 2").formulas, claim(text).formula, search)

    assert len(proof("t > 1 and t > 0")) == 2
    assert proof("t > 1 and t > 3") is None
    assert proof("t > 1", search=lambda each: True) is None


def test_a_restatement_s_proof_is_the_sequent_s():
    whole = sequent("t > 0", "t > 1", "r > 1")
    assert not refuted(whole.keeping(lambda each: each != whole.hypotheses[0]).denied(Budget(60)))
    assert whole.proof is None
    assert refuted(whole.keeping(lambda each: each == whole.hypotheses[0]).denied(Budget(60)))
    assert whole.proof


def test_a_term_is_generalised_at_its_own_indices():
    general = sequent("a[i]*b[i] >= a[j]*b[j]", "a[i]*b[i] == 0").generalised(tree("a[i]*b[i]"))
    assert general.conclusion.left == general.hypotheses[0].left != tree("a[i]*b[i]")
    assert (general.conclusion.left.indices, general.conclusion.right) == ((t.INDEX,), tree("a[j]*b[j]"))
    for term in (tree("t + 1"), tree("x[i]"), tree("g[c[i]]").index, general.conclusion):
        with pytest.raises(RuleError):
            general.generalised(term)


def test_an_equation_rewrites_under_a_sum():
    whole = sequent("sum(exp(g[c[i]])) == 0", "g[k] == 2*h[k]", "g[k] >= 1")
    (equation, bound), lookup = whole.hypotheses, tree("g[c[i]]").index
    rewritten = whole.rewritten(equation, {"k": lookup}, tree("g[c[i]]"))
    assert (rewritten.hypotheses, rewritten.conclusion.left) == (whole.hypotheses, tree("sum(exp(2*h[c[i]]))"))
    for misuse in [
        (bound, {}, tree("g[k]")),
        (claim("g[k] == 0").formula, {}, tree("g[k]")),
        (equation, {}, tree("g[l]")),
        (equation, {"k": t.INDEX}, t.Item(Symbol("g"), t.INDEX)),
    ]:
        with pytest.raises(RuleError):
            whole.rewritten(*misuse)


@pytest.mark.parametrize(("power", "term", "expected"), [("t**2", "2", "t**2"), ("t**a", "a", "exp(2*log(t))")])
def test_rewriting_keeps_the_kind_of_a_power(power, term, expected):
    whole = sequent(f"{power} > 0", "a == 2")
    assert str(whole.rewritten(*whole.hypotheses, {}, tree(term)).conclusion.left) == expected


def test_the_number_0_is_not_rewritten_to_a_vector():
    whole = sequent("exp(0) > t", "w == 0")
    with pytest.raises(RuleError):
        whole.rewritten(*whole.hypotheses, {}, t.ZERO)


def test_rewriting_a_value_leaves_an_index_of_its_name():
    zero = t.Compare(t.INDEX, "==", t.ZERO)
    whole = Sequent([zero], t.Compare(tree("sum(a[i])"), "==", t.INDEX))
    assert whole.rewritten(zero, {}, t.INDEX).conclusion == claim("sum(a[i]) == 0").formula


def test_only_a_matrix_assumed_semidefinite_holds_inner_products():
    def is_symmetric(name):
        whole = sequent(f"{name}[i, j] == {name}[j, i]", "semidefinite(Q)", "Q[i, i] >= 0")
        return formula(whole.with_inner_products().conclusion) == logic.TRUE

    assert is_symmetric("Q")
    assert not is_symmetric("R")
    stated = t.Semidefinite(Symbol("Q"), "K")
    with pytest.raises(RuleError):
        Sequent([stated], claim("Q[i, i] >= 0").formula).with_inner_products()


def test_indicators_split_a_sum_by_class():
    whole = sequent("sum(a[i] if y[i] > 0 else 0) == sum(a[i] + y[i]*a[i])/2")
    assert formula(whole.conclusion) != logic.TRUE == formula(whole.with_indicators().conclusion)


def test_a_map_has_the_shape_of_its_variable():
    problem = Problem(minimize="t**2 + norm(w)**2", over="t, w")
    for stray in ({"t": tree("a[i]")}, {"t": tree("w")}, {"w": tree("t")}):
        with pytest.raises(RuleError):
            list(goals_of(Equivalence(problem, problem, stray, {}, Transform(Symbol("t"), ()))))


def test_linear_reasoning_never_claims_a_model_of_products():
    square = logic.compare(">", -Poly.of(Atom("scalar", name="t"), 2))
    assert [solve([square], effort, Budget(60)).status for effort in (0, EFFORT)] == ["unknown", "unsat"]
