import re

import pytest

from derivations import Claim, dual
from derivations.language.printing import latex_statement
from derivations.svm import variants
from svmnum.typeset.mathml import formula
from svmnum.typeset.wrapping import nested

LONG = "y[i]*(dot(theta, x[i]) + theta0) + a[i]*b[i]*c[i]"
GRAM = "sum(a[i]*a[j]*y[i]*y[j]*dot(x[i], x[j]), i, j)"


def leaves(tree):
    return [tree] if isinstance(tree, str) else [leaf for each in tree for leaf in leaves(each)]


@pytest.mark.parametrize(
    ("claim", "together"),
    [
        (f"{LONG} > 0", r"c^{(i)} > 0 \quad \forall i"),
        (f"m[i] == {LONG}", "m^{(i)} = y"),
        (f"sum(a[i]) - 1/2*{GRAM} >= t", r"- \frac{1}{2} \, \sum_{i=1}^{n} \sum_{j=1}^{n} a"),
    ],
)
def test_what_belongs_together_stays_on_a_line(claim, together):
    parts = leaves(nested(latex_statement(Claim(claim).formula)))
    assert len(parts) > 1
    assert any(together in part for part in parts)


def test_a_list_of_values_parts_between_them():
    values = [f"{name} = \\left(1, 2, 3\\right)" for name in "abc"]
    assert [part.removeprefix(r"\quad").strip(" ,") for part in nested(r", \quad ".join(values))] == values


def test_the_pieces_are_the_whole_formula():
    for line in dual(variants["svr"]).problem.rows()["maximize"]:
        whole = "".join(leaves(nested(line)))
        assert re.sub(r"\\bigg?[lr]|\\left|\\right", "", whole) == re.sub(r"\\left|\\right", "", line)


@pytest.mark.parametrize("term", ["norm({0})**2 / (2*t)", "dot({0}, {0})"])
def test_a_long_norm_or_inner_product_can_part(term):
    long = " + ".join(f"sum({name}[i]*y[i]*x[i])" for name in "abcd")
    latex = latex_statement(Claim(term.format(long) + " >= 0").formula)
    parts = leaves(nested(latex))
    assert sum(part.startswith("+") for part in parts) >= 3
    assert (r"\frac{1}{2 \, t}" in parts[0]) == ("/" in term)
    assert formula(latex).count("<math") == len(parts)
