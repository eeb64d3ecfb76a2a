"""Looks for faults in the first checker, with the second one switched off.

For a longer run than that of the tests: python -m tests.derivations.proof.fuzzer SEED ROUNDS
"""

import random
import sys
import warnings
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from unittest.mock import patch

from sympy import Matrix, Rational

from derivations import Claim, NotationError, Problem, Step
from derivations.language import terms as t
from derivations.language.calls import written_out
from derivations.language.trees import free_sizes, reindex, shapes, subtrees
from derivations.proof import deciding
from derivations.proof.algebra.writing import written
from derivations.proof.core import algebra, ledger, logic, trial
from derivations.proof.core.context import Context
from derivations.proof.core.evaluator import NoValue, sign
from derivations.proof.core.normal import formula, index_term, normal
from derivations.proof.core.polynomial import RuleError, TooLarge, plain
from derivations.proof.core.sequent import Sequent, with_indicators
from derivations.proof.core.solver import Budget
from tests.derivations.proof.models import (
    ALL_INDICES,
    DECLARED,
    PARTIAL,
    evaluated,
    holds,
    places,
    random_instance,
    random_text,
    term,
)


def text(rng, depth, kind="S"):
    return random_text(rng, depth, kind, PARTIAL)


def about(tree, *hypotheses):
    return Sequent(hypotheses, t.Compare(tree, ">", t.ZERO))


def adding(instance, **values):
    return replace(instance, values={**instance.values, **values})


def keeps_value(before, after, instance, rng):
    """Outside its domain too: a rule does not ask whether a term is defined."""
    at = rng.choice(places(ALL_INDICES, instance))
    return sign(evaluated(before, instance, at) - evaluated(after, instance, at)) == 0


# Each rule gets a term and numbers, and says whether it did right by them.


def normal_form(tree, instance, rng):
    at = rng.choice(places(ALL_INDICES, instance))
    value = instance.value(tree, {plain(index): place for index, place in at.items()})
    return sign(value - evaluated(normal(tree), instance, at)) == 0


def written_back(tree, instance, rng):
    return keeps_value(normal(tree), normal(written(normal(tree))), instance, rng)


def renamed(tree, instance, rng):
    old, new = rng.choice([("i", "z[j]"), ("k:K", "g[l]"), ("k:K", "g[c[i]]"), ("l:K", "g[c[j]]"), ("d:p", "w[f]")])
    index = term(new).args[1]
    moved = algebra.rename(normal(tree), {old: index_term(index)})
    return keeps_value(moved, normal(reindex(tree, {plain(old): index})), instance, rng)


def indicators(tree, instance, rng):
    return keeps_value(normal(tree), normal(with_indicators(tree)), instance, rng)


def generalised(tree, instance, rng):
    tree = written_out(tree)
    parts = [part for part in subtrees(tree) if isinstance(part, t.Term) and free_sizes(part)]
    part = rng.choice(parts or [t.ZERO])
    after = about(tree).generalised(part).conclusion.left
    values = instance.array(part, [t.index(*pair) for pair in free_sizes(part).items()])
    return keeps_value(normal(tree), normal(after), adding(instance, **{"$term′": values}), rng)


def rewritten(tree, instance, rng):
    """The numbers are made to meet the equation, which is used in either direction."""
    options = [("a", "2"), ("a", "-1"), ("b", "0"), ("a", "b*b"), ("z[i]", "y[i]"), ("z[i]", "3")]
    name, value = rng.choice([pair for pair in options if pair[0][0] in shapes(tree)] or options)
    left, right = term(name), term(value)
    instance = adding(instance, **{name[0]: instance.array(right, left.args[1:])})
    equation, at = t.Compare(left, "==", right), {"i": t.index(rng.choice("ij"))} if left.args else {}
    after = about(tree, equation).rewritten(equation, at, reindex(rng.choice([left, left, right]), at))
    return keeps_value(normal(tree), normal(after.conclusion.left), instance, rng)


def inner_products(tree, instance, rng):
    tree, rows = t.Mul(tree, term("Q[i, j]")), instance.values["x"]
    instance = adding(instance, Q=(Matrix(rows) * Matrix(rows).T).tolist(), **{"$Q′": rows})
    after = about(tree, *Claim("1 > 0", "semidefinite(Q)").given).with_inner_products().conclusion.left
    instance = replace(instance, sizes={**instance.sizes, "$Q′": instance.p})
    return keeps_value(normal(tree), normal(after), instance, rng)


def summed_equation(tree, instance, rng):
    fact, instance = (
        formula(term_condition("z[i] == a*y[i]")),
        adding(instance, z=instance.array(term("a*y[i]"), [t.INDEX])),
    )
    context = Context([fact], logic.FALSE, Budget(5))
    context.sum_equation(fact, {"i": rng.choice("ij")}, normal(tree), rng.sample(ALL_INDICES, rng.randint(0, 2)))
    return evaluated(context.facts[-1], instance, rng.choice(places(ALL_INDICES, instance)))


def term_by_term(tree, instance, rng):
    context, summand = Context([], logic.FALSE, Budget(5)), normal(rng.choice([tree, t.Abs(tree), t.Max(tree, t.ONE)]))
    relation, over = rng.choice([">=", ">", "=="]), [rng.choice(sorted(summand.free) or ALL_INDICES)]
    context.sum_rule(summand, relation, over, lambda inner: inner.is_contradictory(0))
    return all(holds(fact, instance) for fact in context.facts)


def term_condition(formula):
    return Claim(formula, **DECLARED).formula


RULES = (
    normal_form,
    written_back,
    renamed,
    indicators,
    generalised,
    rewritten,
    inner_products,
    summed_equation,
    term_by_term,
)


def faults_of(rule, seed, rounds, tally):
    """The terms on which the rule does wrong."""
    rng = random.Random(f"{rule.__name__} {seed}")
    for _ in range(rounds):
        tree = term(text(rng, rng.choice([1, 2, 2, 3])))
        with suppress(NoValue, TooLarge, RuleError):
            if not rule(tree, random_instance(rng), rng):
                yield tree
            tally[rule.__name__] += 1


CLAIMS = ["{0} <= {1}", "{0} <= max({0}, {1})", "{0}*{1} >= 0", "sum({0}, {2}) <= sum({1}, {2})", "{0} != {1} - 1"]
CLAIMS += ["{0} <= largest({1}, {2})", "{1} <= sum({1}, {2})", "sum({0}*{1}, {2}) == sum({1}**2, {2})", "1 == 2"]
TRUISMS = [
    "{0} == {0}",
    "{0}*{1} == {1}*{0}",
    "abs({1}) >= 0",
    "{1} > 0",
    "(1 if {1} > 0 else 0) == 0",
    "{1} != 0 => {1}/{1} == 1",
]


def random_statement(rng):
    def filled(forms):
        return rng.choice(forms).format(left, rng.choice([right, f"({text(rng, 0, 'P')})"]), rng.choice("ikd"))

    left, right = text(rng, rng.randint(1, 2)), text(rng, rng.randint(0, 1))
    options = {"lemmas": [filled(TRUISMS) for _ in range(rng.choice([0, 0, 1, 2]))], "vectors": "v", **DECLARED}
    if rng.random() < 0.8:
        given = rng.choice([None, f"{left} <= {right}", f"{right} > 0", f"{right} == {left}", "a == 2"])
        return Claim(filled(CLAIMS + TRUISMS), given, **options)
    cost, bound = f"a*a + sum({left}, i, j, k, l, d, f)", rng.choice(["a >= 0", "a > 0", "a != 0", f"a >= {right}"])
    first, second = (
        Problem(minimize=objective, over="a", subject_to=bound, vectors="v", **DECLARED)
        for objective in (cost, rng.choice([cost, f"2*({cost})", f"{cost} + 0/a", f"{cost} + a"]))
    )
    forward, transform = rng.choice(["a", "a", "abs(a)", "a*a/a", "a**b"]), rng.choice(["t", "t", "2*t", "t*t/t"])
    return Step(first, second, forward={"a": forward}, transform=transform, **options)


def false_proofs(seed, rounds, tally):
    """Statements that are proved, though they or their lemmas are false or undefined at some numbers."""
    rng = random.Random(seed)

    def propose(*_):
        return (adding(random_instance(rng), **({"a": Rational(2)} if k % 4 else {})) for k in range(30))

    with patch.object(ledger, "SECOND_CHECKER", False), patch.object(deciding, "SECONDS_A_CHECK", 0.3):
        for _ in range(rounds):
            with suppress(NotationError):
                statement = random_statement(rng)
                tally[status := statement.check().status] += 1
                if status == "proved" and trial.objection(statement.assertion, propose, []):
                    yield statement


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    seed, rounds, tally = int(sys.argv[1]), int(sys.argv[2]), Counter()
    faults = [f"{rule.__name__}: {tree}" for rule in RULES for tree in faults_of(rule, seed, 5 * rounds, tally)]
    faults += map(str, false_proofs(seed, rounds, tally))
    print(*faults, dict(tally), sep="\n\n")
    sys.exit(bool(faults))
