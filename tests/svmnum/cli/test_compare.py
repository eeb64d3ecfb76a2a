import re
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize

ROWS = r"\quad \text{s.t.}\ y_i(w^T x_i + b) \ge 1"
HINGES = r"C\sum_{i=1}^n \max(0, 1 - y_i(w^T x_i + b))"
DUAL = r"\max_a \sum_i a_i - \frac12 \sum_{i,j} a_i a_j y_i y_j %s \quad\text{s.t.}\ 0 \le a_i \le C"
BALANCE = r",\ \sum_i a_i y_i = 0"
CLASSES = (
    r"\min_{w,\xi} \frac12\sum_{k=1}^K \|w_k\|^2 + C\sum_{i=1}^n \xi_i \quad\text{s.t.}\ "
    r"w_{y_i}^T x_i - w_k^T x_i \ge 1 - \xi_i \ \forall k \ne y_i,\quad \xi_i \ge 0"
)
TEXTS = {
    "k_classes": CLASSES,
    "m_classes": CLASSES.replace("k", "m").replace("K", "M"),
    "hard": rf"\min_{{w,b}} \|w\| {ROWS}",
    "soft": rf"\min_{{w,b,\xi}} \frac12\|w\|^2 + C\sum_{{i=1}}^n \xi_i {ROWS} - \xi_i,\ \xi_i \ge 0",
    "unlisted": rf"\min \frac12\|w\|^2 + C\sum_{{i=1}}^n \xi_i {ROWS} - \xi_i,\ \xi_i \ge 0",
    "hinge": rf"\min_{{w,b}} \frac12\|w\|^2 + {HINGES}",
    "penalised": rf"\min_{{w,b}} \frac12(\|w\|^2 + b^2) + {HINGES}",
    "lambda": r"\min_{\theta,c} \lambda\|\theta\|^2 + \frac1m\sum_{i=1}^m [1 - y_i(\theta^T x_i - c)]_+",
    "logistic": r"\min_{w,b} \frac12\|w\|^2 + C\sum_{i=1}^n \log(1 + \exp(-y_i(w^T x_i + b)))",
    "dual": DUAL % "x_i^T x_j" + BALANCE,
    "shifted": DUAL % "x_i^T x_j + 5" + BALANCE,
    "ridge": r"\min_{w,b} \frac12\|w\|^2 + \frac{C}{2}\sum_i (y_i - w^T x_i - b)^2",
    "ridge_dual": r"\max_a \sum_i a_i y_i - \frac{1}{2C}\sum_i a_i^2 - \frac12\sum_{i,j} a_i a_j x_i^T x_j"
    r"\quad\text{s.t.}\ \sum_i a_i = 0",
    "kernel": DUAL % "K(x_i, x_j)" + BALANCE,
    "unbalanced": DUAL % "x_i^T x_j",
    "nonsense": r"\min_w \|w",
}

HARD_DUAL = r"\max_a \sum_i a_i - %s \sum_{i,j} a_i a_j y_i y_j x_i^T x_j \quad\text{s.t.}\ a_i \ge 0" + BALANCE
SPLIT = r"\min_{v,u,b} \sum_d (u_d + v_d) + C\sum_i \max(0, 1 %s y_i((u - v)^T x_i + b))"
SPLIT += r" \quad\text{s.t.}\ u_d \ge 0, v_d \ge 0"
EXPANSION = r"\min_{a,b} \frac12\sum_{i,j} a_i a_j K_{ij} + C\sum_i \max(0, 1 %s y_i(\sum_j a_j K_{ij} + b))"
TEXTS |= {
    "half": rf"\min_{{w,b}} \frac12\|w\|^2 {ROWS}",
    "square": rf"\min_{{w,b}} \|w\|^2 {ROWS}",
    "below": TEXTS["hard"].replace(r"\ge 1", r"\le -1"),
    "below_softly": r"\min_{w,b} \frac12\|w\|^2 + C\sum_i \max(0, 1 + y_i(w^T x_i + b))^2",
    "hard_dual": HARD_DUAL % r"\frac12",
    "no_half": HARD_DUAL % "",
    "quarter": HARD_DUAL % r"\frac14",
    "in_halves": (HARD_DUAL % "2").replace(r"\max_a", r"\max_a 2"),
    "as_minimum": (HARD_DUAL % r"\frac12").replace(r"\max_a \sum_i a_i -", r"\min_a -\sum_i a_i +"),
    "doubled": TEXTS["dual"].replace(r"\max_a \sum_i a_i - \frac12", r"\min_a -2\sum_i a_i +"),
    "negative": TEXTS["dual"].replace(r"\max_a", r"\max_a -").replace(r"0 \le a_i \le C", r"-C \le a_i \le 0"),
    "plus": TEXTS["hinge"].replace("1 - y", "1 + y"),
    "minus_b": TEXTS["hinge"].replace("+ b", "- b"),
    "added": TEXTS["ridge"].replace("y_i - w", "y_i + w"),
    "expansion": EXPANSION % "-",
    "turned": EXPANSION % "+",
    "one_norm": rf"\min_{{w,b}} \|w\|_1 + {HINGES}",
    "split": SPLIT % "-",
    "split_plus": SPLIT % "+",
    "even": r"\min_{b,w} \sum_i |w^T x_i + b| \quad\text{s.t.}\ \|w\|^2 = 1",
    "odd": r"\min_{b,w} \sum_i |w^T x_i - b| \quad\text{s.t.}\ \|w\|^2 = 1",
    "mapped": TEXTS["hinge"].replace("x_i", r"\phi(x_i)"),
    "mapped_dual": DUAL % r"\phi(x_i)^T \phi(x_j)" + BALANCE,
}


@pytest.fixture
def compare(run):
    for name, text in TEXTS.items():
        Path(name).write_text(text, "utf-8")
    return lambda line, status=0: run(f"compare {line}", status=status)


def test_a_derivation_is_printed(compare):
    out = compare("soft lambda --given C>0 --given 2*lambda*n*C==1").out
    assert "⇕ Rename w to θ and b to c. Change the sign of b." in out
    assert out.endswith("proved: the two are equivalent, given C > 0; 2*lambda*n*C == 1\n")


def test_one_list_of_variables_serves_both_files(compare):
    assert "proved: the two are equivalent" in compare("unlisted hinge --over w,b,xi --given C>0").out


def test_the_classes_may_be_counted_by_other_letters(compare):
    assert "size M is taken to be the first's K" in compare("k_classes m_classes").out


def test_a_dual_is_known_in_either_order(compare):
    assert "proved: the second is equivalent to the dual of the first" in compare("hinge dual --given C>0").out
    assert "proved: the first is equivalent to the dual of the second" in compare("dual soft").out


def test_the_dual_of_ridge_regression_as_books_have_it(compare):
    out = compare("ridge ridge_dual --given C>0 --targets y").out
    assert out.endswith("proved: the second is equivalent to the dual of the first, given C > 0\n")


@pytest.mark.parametrize(
    ("line", "factors"),
    [
        ("half no_half", ["is the dual's α⁽ⁱ⁾/2", "value is V/2 where the primal's is V"]),
        ("no_half half", ["the first is not the dual of the second", "value is V/2"]),
        ("square hard_dual", ["value is V/2"]),
        ("soft shifted --given C>0", ["value is V + 5"]),
        ("soft doubled --given C>0", ["value is -2 V"]),
    ],
)
def test_a_dual_with_another_value_is_rescaled(compare, line, factors):
    verdict = compare(line, status=1).out.splitlines()[-1]
    assert verdict.startswith("rescaled: ")
    assert all(factor in verdict for factor in factors), verdict


@pytest.mark.parametrize("line", ["half hard_dual", "half as_minimum", "square quarter", "half in_halves"])
def test_a_dual_with_the_value_of_the_primal_is_proved(compare, line):
    assert "\nproved: the second is equivalent to the dual" in compare(line).out


@pytest.mark.parametrize(
    "line",
    ["hinge plus", "plus soft", "hard below", "ridge added --targets y", "expansion turned", "one_norm split_plus"],
)
def test_weights_that_point_the_other_way_are_different(compare, line):
    assert compare(f"{line} --given C>0", status=1).out.splitlines()[-1].startswith("different: the weights point")


def test_opposite_weights_are_seen_on_data_too(compare):
    assert "different: on this data" in compare("half below_softly --given C>0", status=1).out


@pytest.mark.parametrize("line", ["hinge minus_b", "one_norm split", "dual negative", "even odd"])
def test_other_signs_are_the_writer_s_choice(compare, line):
    assert "\nproved: the two are equivalent" in compare(f"{line} --given C>0").out


def test_a_feature_map_is_in_both_files_or_in_neither(compare):
    for line in ("hinge mapped", "mapped dual", "mapped_dual hinge"):
        assert "φ(x)" in compare(f"{line} --given C>0", status=2).err
    assert "proved: " in compare("mapped mapped_dual --given C>0").out


def test_the_data_that_is_shown_gives_the_weights_that_are_shown(compare):
    out = compare("hinge penalised", status=1).out
    rows = np.array(re.findall(r"^ +\((-?\d), (-?\d)\) +(-?1)$", out, re.MULTILINE), dtype=float)
    shown = np.array(re.findall(r"w = \((\S+), (\S+)\)", out), dtype=float)
    assert "  C = 1\n" in out
    assert "different: " in out
    margins = rows[:, 2:] * np.c_[rows[:, :2], np.ones(len(rows))]
    constraints = {"type": "ineq", "fun": lambda v: np.r_[margins @ v[:3] - 1 + v[3:], v[3:]]}
    for squared, weights in zip((2, 3), shown, strict=True):
        cost = lambda v, k=squared: v[:k] @ v[:k] / 2 + v[3:].sum()  # noqa: E731
        best = minimize(cost, np.ones(3 + len(rows)), constraints=constraints, tol=1e-12)
        assert best.x[:2] == pytest.approx(weights, abs=1e-3)
    assert abs(np.linalg.det(shown)) > 0.01


@pytest.mark.parametrize("line", ["soft unbalanced", "hard soft", "hinge logistic"])
def test_other_problems_differ_on_data(compare, line):
    assert "different: on this data" in compare(f"{line} --given C>0", status=1).out


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("soft hinge", "proved if you add --given 'C > 0'"),
        ("kernel soft", "proved if you add --given 'K[i, j] == dot(x[i], x[j])'"),
        ("hinge even --given C>0", "only convex problems"),
    ],
)
def test_what_is_not_shown_is_undecided(compare, line, words):
    out = compare(line, status=1).out
    assert "\nundecided: " in out
    assert words in out
    assert "different" not in out.replace("different ways", "")


@pytest.mark.parametrize(("line", "words"), [("soft nonsense", "nonsense"), ("soft gone", "gone"), ("- -", "only one")])
def test_bad_input(compare, line, words):
    assert words in compare(line, status=2).err
