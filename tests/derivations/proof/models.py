"""Random formulas and numbers, and what a normal form means at those."""

import operator
from functools import reduce
from itertools import product

import sympy
from sympy import Rational

from derivations.language.notation.scope import Scope
from derivations.proof.core.evaluator import Instance, sign
from derivations.proof.core.polynomial import Poly, size_of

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


# The same, with many terms that lack a value somewhere: P is one. E is an exponent, and U and W recur within a form.
PARTIAL = FORMS | {
    "S": [
        *FORMS["S"],
        *["P"] * 8,
        *["S if P>0 else S"] * 4,
        "S**E",
        "log(S)",
        "sqrt(S)",
        "S/T",
        "huber(S,T)",
        "xlogx(S)",
        "relent(S,T)",
    ],
    "B": [*FORMS["B"], "P>0", "P<S"],
}
LEAVES |= {
    "P": ["T**E", "T**E", "T**E", "(-1)**E", "(-2)**E", "log(T)", "exp(T)", "sqrt(T)", "1/T", "U/U"],
    "E": ["(T)", "(a)", "(y[R])", "(y[R])", "(-1)", "0", "3", "(1/2)", "(-1/3)", "(U*W-W*U+2)", "(U-U)"],
    "T": ["a", "b", "0", "y[R]", "z[R]", "g[G]"],
}


def random_text(rng, depth, kind="S", forms=FORMS):
    is_leaf = depth <= 0 or kind not in forms or rng.random() < (0.5 if kind == "B" else 0.15)
    form = rng.choice(LEAVES[kind] if is_leaf else forms[kind])
    same = {letter: random_text(rng, 0, "T") for letter in "UW" if letter in form}
    parts = (random_text(rng, depth - 1, key, forms) if key in LEAVES else same.get(key, key) for key in form)
    return f"({''.join(parts)})" if kind in forms else "".join(parts)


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
