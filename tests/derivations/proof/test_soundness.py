"""The axioms and the vectors of the normal form, held against exact evaluation on random numbers and sizes."""

import random
from contextlib import suppress
from fractions import Fraction

import pytest
from sympy import Rational

from derivations import Claim
from derivations.proof.core import algebra, axioms, logic
from derivations.proof.core.evaluator import Instance, NoValue, sign
from derivations.proof.core.normal import formula, index_term, normal
from derivations.proof.core.polynomial import Atom, TooLarge, open_atoms, plain
from tests.derivations.proof.models import (
    ALL_INDICES,
    DECLARED,
    evaluated,
    holds,
    places,
    random_instance,
    random_text,
    term,
)

pytestmark = pytest.mark.filterwarnings("ignore::derivations.NotationWarning")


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


def test_the_evaluator_agrees_with_python():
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
