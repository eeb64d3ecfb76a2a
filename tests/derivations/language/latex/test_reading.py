"""LaTeX is read as it is meant, or refused at the place."""

import json
import os
import random
import re
from pathlib import Path

import pytest

import svmnum
from derivations import NotationError, NotationWarning, Problem
from derivations.proof.core.normal import formula, normal

no_warning = pytest.mark.filterwarnings("error::derivations.NotationWarning")
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1))


def _cases(name):
    return json.loads((Path(__file__).parents[3] / "cases" / f"{name}.json").read_text(encoding="utf-8"))


CASES = _cases("latex")


def _spellings():
    for block in Path(__file__).with_name("spellings.txt").read_text(encoding="utf-8").strip().split("\n\n")[1:]:
        meant, *lines = block.split("\n")
        for text, _, options in (line.partition(" @@ ") for line in lines):
            yield text.replace("⏎", "\n"), json.loads(options or "{}"), json.loads(meant)


SPELLINGS = list(_spellings())


@no_warning
@pytest.mark.parametrize("case", [*CASES, *_cases("papers"), *_cases("misreadings")[:3]], ids=lambda case: case["name"])
def test_a_case_has_its_optimum(case):
    if "refused" in case or "or_refused" in case:
        with pytest.raises(NotationError, match=r"\n +\^+$"):
            Problem.from_latex(case["latex"], **case["options"])
        return
    problem = Problem.from_latex(case["latex"], **case["options"])
    solution = svmnum.solve(svmnum.assemble(problem, case["X"], case["y"], values=case["values"]))
    assert solution.objective == pytest.approx(case["optimum"], abs=1e-7)


def meaning(problem):
    conditions = [[*map(formula, part)] for part in (problem.constraints.values(), problem.given)]
    axes = {name: shape.axes for name, shape in problem.shapes.items()}
    return problem.sense, problem.variables, axes, problem.targets, normal(problem.objective), conditions


@no_warning
@pytest.mark.parametrize(("text", "options", "meant"), SPELLINGS, ids=range(len(SPELLINGS)))
def test_a_spelling_is_read_as_it_is_meant(text, options, meant):
    read, stated = Problem.from_latex(text, **options), Problem(**meant)
    assert meaning(read) == meaning(stated), read


HARD = r"\min_{w,b} \|w\|^2 \text{ s.t. } y_i(w^Tx_i+b)\ge1"
SOFT = r"\min_{w,b,\xi} \|w\|^2 + C\sum_{i=1}^m \xi_i \text{ s.t. } y_i(w^Tx_i+b)\ge1-\xi"
RISK = r"\min_{w,b} \|w\|^2 + b^2 + "
PASTED = "min w,b ‖w‖² + "


@pytest.mark.parametrize(
    ("text", "place", "advice"),
    [
        (HARD.replace("{w,b}", "w"), "b", 'over="w, b"'),
        (HARD.replace("{w,b}", "w").replace("b)", "c)"), "c", 'over="w, c"'),
        (HARD.replace("w,b", r"\gamma,w,b"), r"\gamma", 'over="w, b"'),
        (SOFT.replace(r",\xi}", "}") + "_i", r"\xi_i", 'over="w, b, xi"'),
        (r"\max_{w} \gamma, y_i w^Tx_i \ge \gamma", r"\gamma", 'over="w, gamma"'),
        (HARD + r", i = 2, \dots, n", "2", "give a condition"),
        (HARD + r", i = 1, \dots, n-1", "n-1", "give a condition"),
        (HARD + r", i = 1, \dots, 10", "10", "give a condition"),
        (HARD + r" \quad \forall i \in P", "P", "what this set holds"),
        (HARD + r" \text{ for most } i", "most", "not understood"),
        (HARD + r" \text{ (hard margin)}", "hard margin", "take it out"),
        (HARD + r", \quad t_i = 1", "t_i = 1", r"\text{if}"),
        (HARD + r", w_1 \ge 0, w_1 \le b", "w_1", "w1"),
        (HARD + r" \\ \min_{w,b} \|w\|", r"\min", "one at a time"),
        (HARD + r" \text{ where } m_i = 1", "1", "does not use"),
        (HARD.replace("^T", "T"), "T", "^T"),
        (HARD.replace(r"x_i+b)", r"x+b)"), "x", "x_i"),
        (HARD.replace("w^Tx_i", r"w^T\phi(x_i) + w^Tx_i"), "x_i", "feature map"),
        (HARD.replace("y_i(w^Tx_i", "y(Xw"), "Xw+b", r"\odot"),
        (SOFT.replace("_{i=1}^m", "_i") + r", \xi_i \ge 0 + y_i", r"\xi", "index"),
        (SOFT + r"_i \ \xi_i\ge0", r"\xi_i", "comma"),
        (SOFT + r"_i \xi_i\ge0", r"\xi_i", "comma"),
        (SOFT + r"_i, i = 1, \dots, n", r"\xi_i", "both n and m"),
        (RISK + r"\frac1m \sum_i y_i", "m", r"\sum_{i=1}^{m}"),
        (RISK + r"\sum_i h(1 - y_i w^Tx_i)", "h", "define it"),
        (RISK + r"\sum_{i=1}^m y_i b, \quad i = 1, \dots, N", "N", "both m and N"),
        (RISK + r"\sum_i y_i b, \quad y_i = 1", "y_i = 1", "picks rows"),
        (HARD + r", y_i \in \{1\}", r"y_i \in \{1\}", "picks rows"),
        (RISK + r"\sum_i y_i b + \mathbf{1}_P^T y", "_P", "not understood"),
        (RISK + r"\sum^7_{1 \le i \le n} y_i b", "7", "already has its end"),
        (RISK + r"C^{+1} b", "C^{+1", "part of the name"),
        (RISK + r"C^{(-1)} b", "C^{(-1)", "part of the name"),
        (RISK + r"C^p b", "C^p", "part of the name"),
        (RISK + r"C^{neg} b", "C^{neg", "part of the name"),
        (RISK + r"b^u + b^l", "b^l", "part of the name"),
        (RISK + r"\|w + \Delta w\|^2", r"\Delta w", "one letter"),
        (RISK + r"\sum_i w^Tx_i^+ - \sum_j w^Tx_j^-", "x_j^-", "what j runs over"),
        (HARD + r", w^Tz_j \le 1", "z_j", "what j runs over"),
        (SOFT + r"_i, \xi_2, \dots, \xi_m \ge 0", "2", "give a condition"),
        (SOFT + r"_i, \xi_1, \dots, \xi_q \ge 0", r"\xi_q", "count the same"),
        (SOFT + r"_i \text{ where } N \text{ is the number of examples}", r"\xi_i", "count the same"),
        (SOFT + r"_i, \xi_1 \cdots \xi_m \le 1", r"\cdots", "commas"),
        (RISK + r"\Omega(w)", r"\Omega", "define it"),
        (RISK + r"\sum_i 1 - y_i w^Tx_i", "i", "brackets"),
        (RISK + r"C/2n \sum_i y_i", "n", r"\frac"),
        (RISK + r"1e-3 b", "1e-", "10^{-3}"),
        (RISK + r"\|w\|_p", "_p", "1, 2"),
        (RISK + r"|w|", "|w|", "which norm"),
        (RISK + r"{b + 1}^2", "^", "( )"),
        (RISK + r"\Sigma b", r"\Sigma", r"\sum_i"),
        (RISK + r"\epsilon + \varepsilon", r"\varepsilon", "keep one"),
        (RISK + r"\loss{b}", r"\loss", "write out"),
        (RISK + r"(b", "(", "never closed"),
        (RISK + r"f(b) \text{ where } f(t) = f(t)", "f", "by itself"),
        (RISK + r"w^T S^2 w", "S^2", "a number or a matrix"),
        (RISK + r"\|S^{1/2} w\|^2", "S^{1/2", "a number or a matrix"),
        (RISK + r"w^T C w", "C", "a number or a matrix"),
        (RISK + r"w^T S^{-1} w \text{ where } S \in \mathbb{R}^{d \times d}", "^{-1", "a name of its own"),
        (RISK + r"\sum_{j,k} w_j \Sigma_{jk} w_k", r"\Sigma_{jk", "run already"),
        (RISK + r"\sum_i L[1 - y_i w^Tx_i]", "L", "define it"),
        (RISK + r"\sum_i \ell\{y_i w^Tx_i\}", r"\ell", "define it"),
        (RISK + r"\sum_i L^2(1 - y_i w^Tx_i)", "L^2", "define it"),
        (RISK + r"\sum_i c(y_i - w^Tx_i)", "c", "define it"),
        (RISK + r"\sum_i t_i y(x_i)", "y", "define it"),
        (RISK + r"\sum_{i: y_i = 0} w^Tx_i", "y_i = 0", r"\{0, 1\}"),
        (SOFT + r"_i, i = 0, \dots, m-1", "m-1", "start all alike"),
        (SOFT + r"_i\xi_i\ge0", r"\xi_i", "comma"),
        (SOFT + r"_i C>0", "C", "comma"),
        (HARD + r" \; (\alpha_i)", r"(\alpha_i)", "label"),
        (HARD + r", w_0 = 0", "w_0 = 0", "nothing else"),
        (HARD + r" + d_i \quad \forall |d_i| \le r", r"|d_i| \le r", "only an index"),
        (HARD + r" \text{ where } x_i \text{ is a support vector}", "a support vector", "in symbols"),
        (HARD + r" \text{ where } x_i \text{ is a positive example}", "a positive example", "in symbols"),
        (HARD + r" \text{ where } x_i \text{ is on the margin}", "is on the margin", "in symbols"),
        (HARD + r" \text{ where } w^Tx_i \text{ is a constant}", "is a constant", "in symbols"),
        (HARD + r" \text{ where } u \text{ is the vector of ones}", "is the vector of ones", "in symbols"),
        ("min w,ξ 12‖w‖² + C∑ξi", "12", "lost its bar"),
        ("min w,b 21||w||^2 + b", "21", "21.0"),
        (PASTED + "1 n ∑ᵢ yᵢb", "1", "lost its bar"),
        (PASTED + "Cn∑ᵢ yᵢb", "n", "lost its bar"),
        (PASTED + "b s.t. 0 ≤ b ≤ 1νn", "1", "lost its bar"),
        (PASTED + "b s.t. yᵢ(w·xᵢ + b)‖w‖ ≥ γ", "‖w‖", "lost its bar"),
        ("max w,b 2‖w‖ s.t. yᵢ(w·xᵢ + b) ≥ 1", "‖w‖", "lost its bar"),
        (RISK + r"b, w^Tx_i^+ \ge 1, w^Tx_i^- \le -1", "x_i^-", "give each a range"),
        (RISK + r"\sum_{i=1}^m w^Tu_i - \sum_i w^Tv_i", "v_i", "give each a range"),
        (RISK + r"\sum_{i=1}^{n_+} y_i w^Tx_i", "n_+", "only some rows"),
        (RISK + r"\sum_{i=1}^{n_1} w^Tx_i + \sum_{j=1}^{n_2} w^Tz_j", "n_1", "only some rows"),
        (r"\def\a{\a\a}\min_w \a", r"\a", "limit"),
        (r"\def\a#1{#1 + \oops}\min_w \a{\|w\|} + 1", r"\a{\|w\|}", r"\oops"),
        (r"\def\a#1{#1 + 1}\min_w \a{\|w\| \oops} + 1", r"\oops", r"\newcommand"),
        (HARD + r" + \|\Sigma_i w\|_1", r"\Sigma_i", r"\Sigma_i \in"),
        (HARD + r" + \|Σ_i (w - x_i)\|", "Σ_i", "a sum or a matrix"),
        (HARD + r" + x_i^T \Sigma_i x_i", r"\Sigma_i", "a sum or a matrix"),
        (HARD + r" + \|\Sigma_i^{1/2} w\|", r"\Sigma_i^{1/2", "a number or a matrix"),
        (HARD + r" + \|\boldsymbol\Sigma_i w\|", r"\Sigma_i", "a number or a matrix"),
        (HARD + r" + \|\hat\Sigma_i w\|", r"\Sigma_i", "a number or a matrix"),
        (HARD + r" + \|S_i w\|", "S_i", "a number or a matrix"),
        (HARD + r" + w^T S_i w", "S_i", "a number or a matrix"),
        (HARD + r" + \|S^{(i)} w\|", "S^{(i)", "a number or a matrix"),
        (HARD + r" + \|S_i^{1/2} w\|", "S_i^{1/2", "a number or a matrix"),
        (HARD + r" + \langle w, \Lambda_i w \rangle", r"\Lambda_i", "a number or a matrix"),
        (HARD + r" + \|S_i^T w\|_1", "S_i^T w", "a vector is needed"),
        (RISK + r"\frac{1}{n_+} \sum_i y_i b", "n_+", "count rows"),
        (RISK + r"\frac{1}{N_{\text{pos}}} \sum_i y_i b", r"N_{\text{pos", "count rows"),
        (RISK + r"\frac{1}{|\mathcal{D}|} \sum_i y_i b", r"|\mathcal{D}|", "count rows"),
        (RISK + "e b", "e", "ones"),
        (RISK + "1{,}000 b", "000 b", "no condition"),
        (RISK + r"\sum_{i=0} y_i b", "i=0", "range"),
        (RISK + r"\operatorname{huber}(b)", "huber", "huber(r, d)"),
        (r"\|w\|^2 + C", r"\|", r"\min"),
    ],
)
def test_what_is_unclear_is_refused_at_its_place(text, place, advice):
    with pytest.raises(NotationError) as caught:
        Problem.from_latex(text)
    message, line, mark = str(caught.value).split("\n")
    assert advice in message
    assert line[mark.index("^") : len(mark)] == place


@no_warning
@pytest.mark.parametrize(
    "text",
    [
        r"\min_w \sum_i (y_i - w^T x_i)^2",
        r"\max_a \sum_i y_i a_i - \sum_{i,j} a_i a_j K_{ij}, \sum_i a_i = 0",
        r"\min_{a,a^*} (a - a^*)^T Q (a - a^*) - y^T (a - a^*)",
        r"\min_w \sum_{i,j: y_i > y_j} [1 - w^T(x_i - x_j)]_+",
    ],
)
def test_labels_that_are_used_as_targets_get_a_warning(text):
    with pytest.warns(NotationWarning, match="y is read as labels") as caught:
        assert Problem.from_latex(text).targets is None
    assert caught[0].filename == __file__
    assert Problem.from_latex(text, targets="y").targets == "y"
    assert Problem.from_latex(text + r" \text{ where } y_i = \pm 1").targets is None


def test_macros_may_come_apart_from_the_text():
    preamble = r"""\documentclass{article} \ifdefined\w \oops \else \def\w{\mathbf{w}} \fi 50\% of it
        \let\oldxi\xi \renewcommand{\xi}[1][i]{x^{(#1)}} % \renewcommand{\w}{v}"""
    read = Problem.from_latex(r"\min_{\w,\oldxi} \sum_j \oldxi_j \w^T \xi[j]", macros=preamble)
    assert read == Problem(minimize="sum(xi[j]*dot(w, x[j]), j)", over="w, xi")


def test_no_sum_prints_like_a_product_with_a_matrix():
    printed = str(Problem(minimize="norm(sum(w), 1) + norm(sum(x[i])) + sum(Σ[i]*norm(w))", over="w"))
    assert "‖Σᵢ₌₁ⁿ w‖₁ + ‖Σᵢ₌₁ⁿ x⁽ⁱ⁾‖ + Σᵢ Sigma⁽ⁱ⁾ ‖w‖" in printed


def _doubling(depth):
    definitions = ", ".join(f"f_{{{k}}}(t) = f_{{{k + 1}}}(t) + f_{{{k + 1}}}(t)" for k in range(depth))
    return rf"\min_b f_{{0}}(b) \text{{ where }} {definitions}, f_{{{depth}}}(t) = t"


@pytest.mark.parametrize(
    "text",
    [
        r"\min_b " + "b + " * 6000 + "b",
        r"\min_b " + "b+" * 6000 + "b",
        r"\min_b " + "(" * 41 + "b" + ")" * 41,
        r"\min_b " + "{" * 5000 + "b" + "}" * 5000,
        r"\min_b " + "-" * 3000 + "b",
        r"\min_b " + r"\sqrt{" * 50 + "b" + "}" * 50,
        r"\min_b b + " + " + ".join(f"a_{{{k}}}" for k in range(101)),
        _doubling(18),
    ],
    ids=range(8),
)
def test_the_limits_are_named(text):
    with pytest.raises(NotationError, match="limit"):
        Problem.from_latex(text)


PIECE = re.compile(r"\\[a-zA-Z]+|\\.|.", re.DOTALL)
TEXTS = [(text, options) for text, options, _ in SPELLINGS] + [(case["latex"], case["options"]) for case in CASES]
PIECES = sorted({piece for text, _ in TEXTS for piece in PIECE.findall(text)} | set("\0\ud800\u0302²%#$"))


@pytest.mark.filterwarnings("ignore::derivations.NotationWarning")
@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_any_text_gives_a_problem_or_a_notation_error(seed):
    rng, outcomes = random.Random(seed), set()
    for _ in range(250):
        text, options = rng.choice(TEXTS)
        pieces = PIECE.findall(text)
        for _ in range(rng.choice([1, 1, 2, 4])):
            other, at = PIECE.findall(rng.choice(TEXTS)[0]), rng.randrange(len(pieces) + 1)
            start = rng.randrange(len(other))
            put = rng.choice([[], [rng.choice(PIECES)], other[start : start + rng.randrange(12)]])
            pieces[at : at + rng.choice([0, 1, 1, 3])] = put
        try:
            outcomes.add(type(Problem.from_latex("".join(pieces), **options)))
        except NotationError:
            outcomes.add(NotationError)
    assert outcomes == {Problem, NotationError}


# Where a letter bears no meaning, or is renamed: comments, labels, remarks, a title, the preamble, column layouts.
_ASIDES = re.compile(
    r"%|\\(label|tag|underbrace|documentclass|overset|hskip|text\{samples)|\{array\}|J\(|\\hat w| is | are |f\(a_1"
    r"|Declare|NewDoc|mini|\(\\mathcal|\(P|N_\{train"
)


@pytest.mark.filterwarnings("ignore::derivations.NotationWarning")
@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_no_letter_or_number_is_dropped(seed):
    rng, read = random.Random(seed), 0
    for _ in range(250):
        text, options = rng.choice([each for each in TEXTS if not _ASIDES.search(each[0])])
        pieces = PIECE.findall(text)
        mark, seen = rng.choice([(r"\kappa ", "kappa"), ("77", "77"), (r"+ \kappa ", "kappa"), ("^{77}", "77")])
        pieces.insert(rng.randrange(len(pieces) + 1), mark)
        if r"=1}^\kappa" in "".join(pieces):  # a range's end names the count, which becomes n
            continue
        try:
            problem = Problem.from_latex("".join(pieces), **options)
        except NotationError:
            continue
        read += 1
        assert seen in " ".join(map(str, problem.formulas)), "".join(pieces)
    assert read > 10


def test_an_option_may_spell_a_digit_as_the_text_does():
    text = r"\min \|w\|^2 + C_1 \theta_0^2"
    found = Problem.from_latex(text, over="w, theta_0", given="C_1 > 0")
    assert found == Problem.from_latex(text, over="w, theta0", given="C1 > 0")
    own = Problem(minimize="C_1*norm(w)**2", over="w")
    assert Problem.from_latex(own.latex(), given="C_1 > 0").shapes.keys() == own.shapes.keys()
