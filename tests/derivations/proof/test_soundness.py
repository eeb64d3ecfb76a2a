"""The normal form, the axioms and every "proved", held against exact evaluation on random numbers and sizes."""

import operator
import random
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import product

import pytest
import sympy
from sympy import Rational

from derivations import Claim
from derivations.language.notation.scope import Scope
from derivations.language.trees import reindex
from derivations.proof import deciding
from derivations.proof.algebra.writing import written
from derivations.proof.core import algebra, axioms, logic
from derivations.proof.core.evaluator import Instance, NoValue, sign
from derivations.proof.core.normal import formula, index_term, normal
from derivations.proof.core.polynomial import Atom, Poly, TooLarge, open_atoms, plain, size_of
from derivations.proof.core.sequent import with_indicators

pytestmark = pytest.mark.filterwarnings("ignore::derivations.NotationWarning")

DECLARED = {"indices": {"i, j": "n", "k, l, c[i]": "K", "d, f": "p"}}
SIZES = dict(zip("ijkldf", "nnKKpp", strict=True))
ALL_INDICES = [name if size == "n" else f"{name}:{size}" for name, size in SIZES.items()]
# Each key stands for a random part: a scalar, a vector, a condition, an index, a row, a class, a coordinate.
LEAVES = {
    "S": [
        "a",
        "b",
        "n",
        "K",
        "p",
        "0",
        "1",
        "2",
        "1/2",
        "y[R]",
        "y[R]",
        "z[R]",
        "z[R]",
        "s[R,G]",
        "g[G]",
        "Q[R,R]",
        "w[D]",
        "x[R][D]",
    ],
    "V": ["theta", "w", "x[R]", "x[R]", "v[G]"],
    "B": ["R==R", "R!=R", "R<R", "G==G", "G!=G", "G<=G", "D==D", "y[R]>0", "y[R]==y[R]", "z[R]>=a"],
    "I": list(SIZES),
    "R": ["i", "j"],
    "G": ["k", "l", "c[i]", "c[j]"],
    "D": ["d", "f"],
}
FORMS = {
    "S": [
        *[
            "S+S",
            "S-S",
            "S*S",
            "S*S",
            "S*S",
            "S/S",
            "S**2",
            "sum(S,I)",
            "sum(S,I)",
            "sum(S*S,I)",
            "smallest(S,I)",
            "largest(S,I)",
            "max(S,S)",
        ],
        *["min(S,S)", "abs(S)", "dot(V,V)", "norm(V)", "norm(V)**2", "norm(V,1)", "norm(V,inf)", "V[D]"],
        *["S if B else S", "S if B else 0", "sum(S if B else 0,I)", "min(S for k in range(K) if B)"],
    ],
    "V": ["V+V", "V-V", "S*V", "V/S", "sum(V,I)", "sum(S*V,I)", "V if B else V"],
    "B": ["S<S", "S>=S", "S==S", "B and B", "B or B", "not B", "all(B for j in range(n))", "any(B for l in range(K))"],
}


def random_text(rng, depth, kind="S"):
    is_leaf = depth <= 0 or kind not in FORMS or rng.random() < (0.5 if kind == "B" else 0.15)
    form = rng.choice(LEAVES[kind] if is_leaf else FORMS[kind])
    text = "".join(random_text(rng, depth - 1, letter) if letter in LEAVES else letter for letter in form)
    return f"({text})" if kind in FORMS else text


def term(text):
    return Scope("v", [], **DECLARED).term(text, "a term", vector=None)


def random_instance(rng):
    counts = {size: rng.randint(1, 3) for size in "npK"}

    def array(axes, draw=lambda: Rational(rng.randint(-3, 3), rng.choice([1, 1, 2]))):
        return [array(axes[1:], draw) for _ in range(counts[axes[0]])] if axes else draw()

    shapes = {"a": "", "b": "", "z": "n", "s": "nK", "g": "K", "Q": "nn", "theta": "p", "w": "p", "x": "np", "v": "Kp"}
    values = {name: array(axes) for name, axes in shapes.items()}
    values["y"] = array("n", lambda: Rational(rng.choice([-1, 1])))
    values["c"] = array("n", lambda: Rational(rng.randrange(counts["K"])))
    return Instance(counts["n"], counts["p"], values, counts)


def places(indices, instance):
    indices = sorted(indices)
    ranges = (range(instance.count(size_of(index))) for index in indices)
    return [dict(zip(indices, place, strict=True)) for place in product(*ranges)]


def evaluated(node, instance, at, column=None):
    """What a normal form means; of a vector, one coordinate. Outside their domains, log and roots may be anything."""

    def of(part, column=column, **more):
        return evaluated(part, instance, at | more, column)

    if isinstance(node, str):
        return at[node]
    if isinstance(node, Poly):
        return sympy.Add(*(sympy.Mul(Rational(c), *(of(atom) ** k for atom, k in m)) for m, c in node.terms.items()))
    head, args, everywhere = node.head, node.args, places(node.indices, instance) if node.binds else []
    if node.name:
        if head == "size" or node.name == "n":
            return Rational(instance.count(node.name))
        place = [*(int(of(index)) for index in node.indices), *([column] if node.is_vector else [])]
        return reduce(operator.getitem, place, instance.values[node.name])

    def inner_product(left, right):
        return sum(of(left, k) * of(right, k) for k in range(instance.count(left.length)))

    def least():
        values = [of(args[0], **place) for place in everywhere if all(of(only, **place) for only in args[1:])]
        return -greatest([-value for value in values] or [Rational(0)])

    def greatest(values):
        return reduce(lambda one, other: one if sign(one - other) > 0 else other, values)

    return {
        "sum": lambda: sum(of(args[0], **place) for place in everywhere),
        "least": least,
        "vectorof": lambda: of(args[0], **{node.indices[0]: column}),
        "dot": lambda: inner_product(*args),
        "norm": lambda: sympy.sqrt(inner_product(args[0], args[0])),
        "coordinate": lambda: of(args[0], int(of(*node.indices))),
        "inverse": lambda: 1 / value if sign(value := of(*args)) else Rational(0),
        "root": lambda: value ** (1 / of(args[1])) if sign(value := of(args[0])) >= 0 else Rational(-7),
        "exp": lambda: sympy.exp(of(*args)),
        "log": lambda: sympy.log(value) if sign(value := of(*args)) > 0 else Rational(-7),
        "max": lambda: greatest(map(of, args)),
        "cases": lambda: of(args[1] if of(args[0]) else args[2]),
        "position": lambda: Rational(of(*node.indices)),
        ">=": lambda: sign(of(*args)) >= 0,
        ">": lambda: sign(of(*args)) > 0,
        "==": lambda: sign(of(*args)) == 0,
        "same": lambda: operator.eq(*map(of, node.indices)),
        "before": lambda: operator.lt(*map(of, node.indices)),
        "and": lambda: all(map(of, args)),
        "or": lambda: any(map(of, args)),
        "not": lambda: not of(*args),
    }[head]()


def holds(fact, instance, **fixed):
    return all(evaluated(fact, instance, fixed | at) for at in places(fact.free - fixed.keys(), instance))


def renamed(tree, rng):
    """The normal form with one index put for another, and the tree with the same done to it."""
    old, new = rng.choice([("i", "z[j]"), ("k:K", "g[l]"), ("k:K", "g[c[i]]"), ("l:K", "g[c[j]]"), ("d:p", "w[f]")])
    index = term(new).args[1]
    return algebra.rename(normal(tree), {old: index_term(index)}), reindex(tree, {plain(old): index})


RESTATEMENTS = {
    "as it is": lambda tree, rng: (normal(tree), tree),
    "with indicators": lambda tree, rng: (normal(with_indicators(tree)), tree),
    "renamed": renamed,
    "written back": lambda tree, rng: (normal(written(normal(tree))), tree),
}


@pytest.mark.parametrize("how", RESTATEMENTS)
def test_the_normal_form_has_the_value_of_the_term(how):
    rng, compared = random.Random(how), 0
    for _ in range(150):
        tree = term(random_text(rng, 3))
        for instance in (random_instance(rng), random_instance(rng)):
            at = rng.choice(places(ALL_INDICES, instance))
            with suppress(NoValue, TooLarge):
                poly, expected = RESTATEMENTS[how](tree, rng)
                value = instance.value(expected, {plain(index): place for index, place in at.items()})
                assert sign(value - evaluated(poly, instance, at)) == 0, tree
                compared += 1
    assert compared > 200


def test_a_vector_given_by_its_coordinates_has_them():
    rng = random.Random(0)
    for _ in range(60):
        entry, instance = normal(term(random_text(rng, 2))), random_instance(rng)
        vector, at = algebra.vector_of(entry, "d:p"), rng.choice(places(ALL_INDICES, instance))
        other = normal(term(random_text(rng, 1, "V")))
        entries = [evaluated(entry, instance, at | {"d:p": k}) for k in range(instance.p)]
        expected = sum(value * evaluated(other, instance, at, k) for k, value in enumerate(entries))
        assert sign(evaluated(algebra.dot(vector, other), instance, at) - expected) == 0
        assert sign(evaluated(algebra.coordinate(vector, "f:p"), instance, at) - entries[at["f:p"]]) == 0


def test_replay_agrees_with_python():
    values = {"a": Rational(-3, 2), "y": [Rational(1), Rational(-1)], "theta": [Rational(3), Rational(4)]}
    values["x"] = [[Rational(1), Rational(0)], [Rational(-2), Rational(1, 2)]]
    margins = [1 * (3 - Fraction(3, 2)), -1 * (-6 + 2 - Fraction(3, 2))]
    tree = term("sum(max(0, 2 - y[i]*(dot(theta, x[i]) + a))**2)/n + smallest(y[i]*(dot(theta, x[i]) + a))/norm(theta)")
    assert Instance(2, 2, values).value(tree, {}) == sum(max(0, 2 - m) ** 2 for m in margins) / 2 + min(margins) / 5


def arguments_for(axiom, rng):
    a, b = (normal(term(random_text(rng, 1))) for _ in range(2))
    u, v, w = (normal(term(random_text(rng, 1, "V"))) for _ in range(3))
    exp, log, other, root = (normal(term(text)).atoms[0] for text in ("exp(a)", "log(b)", "exp(a + z[i])", "a**(1/3)"))
    over, own = rng.sample(ALL_INDICES, rng.randint(1, 2)), index_term(term("g[c[i]]").index)
    others = [exp, root, logic.same("k:K", own), logic.before("i", "j"), Atom("position", indices=(own,))]
    return {
        axioms.meaning: [(atom,) for atom in [*open_atoms([a, b]), *others] if not atom.is_vector],
        axioms.congruence: [(a, "i", "j"), (a, own, "k:K"), (b, "k:K", own)],
        axioms.product_sign: [(a, b)],
        axioms.square: [(u,)],
        axioms.sum_of_squares: [(a, *over)],
        axioms.zero_vector: [(u, v)],
        axioms.cauchy_schwarz: [(u, v)],
        axioms.length_bound: [(u, v)],
        axioms.length_of_a_sum: [(u, *over)],
        axioms.gram_determinant: [(u, v, w)],
        axioms.cauchy_schwarz_for_sums: [(a, b, *over)],
        axioms.exp_tangent: [(exp, log), (log, None), (other, exp)],
        axioms.exp_product: [((exp, log), (other, None)), ((exp, exp, log), (other,)), ((), (log, log, other))],
        axioms.exp_near: [(exp, Fraction(rng.randint(-16, 16), 2)), (log, Fraction(rng.randint(-8, 8), 8))],
    }[axiom]


@pytest.mark.parametrize("axiom", axioms.INSTANTIABLE, ids=lambda axiom: axiom.__name__)
def test_an_axiom_holds_in_numbers(axiom):
    rng, compared = random.Random(0), 0
    for _ in range(25):
        for arguments in arguments_for(axiom, rng):
            instance = random_instance(rng)
            with suppress(NoValue, TooLarge):
                assert evaluated(axiom(*arguments), instance, rng.choice(places(ALL_INDICES, instance))), arguments
                compared += 1
    assert compared >= 20


def test_the_evaluation_notices_a_false_axiom():
    false, rng = formula(Claim("sum(g[k], k)**2 <= 2*sum(g[k]**2, k)", **DECLARED).formula), random.Random(0)
    assert not all(holds(false, random_instance(rng)) for _ in range(100))


@pytest.mark.parametrize(
    ("body", "index", "only"),
    [("z[i]*y[i] + a", "i", None), ("g[c[i]]", "i", "y[i] > 0"), ("g[k]", "k:K", "g[k] > a"), ("w[d]", "d:p", None)],
)
def test_a_witness_exists_for_the_axioms_that_name_one(body, index, only):
    rng, body, witness = random.Random(0), normal(term(body)), index.replace(plain(index), "@0")
    least = algebra.least(body, index, formula(Claim(only, **DECLARED).formula) if only else logic.TRUE)
    for fact in (axioms.smallest(*least.atoms, witness), axioms.least_term(body, index, witness)):
        for instance in (random_instance(rng) for _ in range(20)):
            assert any(holds(fact, instance, **at) for at in places([witness], instance))


def test_every_axiom_is_listed_and_described():
    defined = {name for name, value in vars(axioms).items() if getattr(value, "__module__", "") == axioms.__name__}
    assert {name for name in defined if name[0] != "_"} == {axiom.__name__ for axiom in axioms.ALL if axiom.__doc__}


@pytest.mark.parametrize("seed", range(2))
def test_whatever_is_proved_holds_in_numbers(seed, monkeypatch):
    monkeypatch.setattr(deciding, "SECONDS_A_CHECK", 0.5)
    rng, statuses = random.Random(seed), []
    shapes = ["{0} <= {1}", "{0} <= max({0}, {1})", "{0}*{1} >= 0", "sum({0}, {2}) <= sum({1}, {2})", "{0} != {1} - 1"]
    shapes += ["{0} <= largest({1}, {2})", "{1} <= sum({1}, {2})", "sum({0}*{1}, {2}) == sum({1}**2, {2})"]
    for _ in range(25):
        left, right = random_text(rng, 2), random_text(rng, rng.randint(0, 2))
        given = rng.choice([None, f"{left} <= {right}", f"{right} > 0", f"{right} == {left}"])
        claim = Claim(rng.choice(shapes).format(left, right, rng.choice("ikd")), given, vectors="v", **DECLARED)
        verdict = claim.check()
        statuses.append(verdict.status)
        for instance in (random_instance(rng) for _ in range(25 * bool(verdict))):
            try:
                assert not all(map(instance.holds, claim.given)) or instance.holds(claim.formula), claim
            except NoValue as reason:
                assert "too" in str(reason) or not all(holds_if_defined(instance, each) for each in claim.given), claim
    assert statuses.count("proved") >= 3
    assert statuses.count("refuted") >= 3


def holds_if_defined(instance, condition):
    with suppress(NoValue):
        return instance.holds(condition)
    return False
