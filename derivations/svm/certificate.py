"""The two bounds between which a fit's optimum lies: a Problem's objective, and the objective of its derived dual.

Both see the observations only through each row's margin `m` and one squared length, `square`: that of θ in the primal,
and that of Σ α y x in the dual. So one certificate serves linear and kernel models.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import sympy

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.notation.adopting import adopt
from derivations.language.notation.scope import Scope
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import subtrees
from derivations.proof.core.normal import normal
from derivations.svm.losses import Loss, risk_problem, slack_problem
from derivations.svm.margin import hard_margin_qp
from derivations.svm.notation import MARGIN, PENALTY, score
from derivations.transforms.duality.dual import dual_problem
from derivations.transforms.lowering.sides import sides

COMBINATION = "sum(alpha[i] * y[i] * x[i])"

# A convex loss lies above each of its tangents. This is the risk with row i's loss replaced by the line that has the
# height h[i] at the margin t[i] and rises by s[i] as the margin falls by 1. Its optimum is no higher than the risk's.
tangent_problem = Problem(
    minimize=f"{PENALTY} + sum(h[i] + s[i] * zeta[i])",
    over="theta, theta0, zeta",
    subject_to={"margin": f"t[i] - zeta[i] == {MARGIN}"},
)


class Limit(NamedTuple):
    """`term` is at most zero, or equal to it, in each row; or, if `summed`, its sum over the rows is."""

    term: Tree
    is_equality: bool
    summed: bool


class RowForm(NamedTuple):
    """A Problem whose objective is Σ `row` + `rest`. All are formulas in plain names, which stand for one row's values.

    `rest` is a formula in `square` alone. `best` gives each variable of a dual other than α its best value for that α.
    """

    row: Tree
    rest: Tree
    limits: tuple[Limit, ...]
    best: dict[str, Tree]


def primal_of(loss: Loss | None) -> Problem:
    """What a fit minimises, with a cost c[i] for each row. None stands for the hard margin."""
    return hard_margin_qp if loss is None else risk_problem(loss, weighted=True)


def quadratic_program_of(loss: Loss | None) -> Problem:
    """A QP whose optimum is that of `primal_of(loss)` or, if the loss gives none, lies below it."""
    return hard_margin_qp if loss is None else slack_problem(loss, weighted=True) if loss.pieces else tangent_problem


@lru_cache(maxsize=64)
def upper_bound(loss: Loss | None) -> RowForm:
    # The label occurs only as a factor of the score, and their product is the margin.
    parts = {score(): sympy.Symbol("m"), "y[i]": t.ONE, "norm(theta)**2": sympy.Symbol("square")}
    return _row_form(primal_of(loss), parts)


@lru_cache(maxsize=64)
def lower_bound(loss: Loss | None) -> RowForm:
    dual = dual_problem(quadratic_program_of(loss))
    form = _row_form(dual, {f"norm({COMBINATION})**2": sympy.Symbol("square")})
    others = [sympy.Symbol(name) for name in dual.variables if name != "alpha"]
    return form._replace(best={other.name: _best_value(form, other, others) for other in others})


def _row_form(problem: Problem, parts: dict[str, Tree]) -> RowForm:
    known = {normal(Scope().term(formula, "a part")): name for formula, name in parts.items()}

    def plain(tree: Tree) -> Tree:
        """With the parts by name. No vector may be left."""
        inner_products = isinstance(tree, t.Add | t.Sum | t.Pow) and tree.has(t.Dot, t.Norm)
        if (inner_products or isinstance(tree, t.Item)) and (name := known.get(normal(tree))) is not None:
            return name
        if isinstance(tree, t.Dot | t.Norm):
            raise DerivationError(f"{tree} is neither a margin nor a squared length, so no certificate can use it")
        if isinstance(tree, t.Item):
            return sympy.Symbol(tree.family.name)
        return tree.func(*map(plain, tree.args)) if tree.args else tree

    def unsummed(tree: Tree) -> Tree:
        return tree.xreplace({total: total.body for total in subtrees(tree) if isinstance(total, t.Sum)})

    objective = plain(problem.objective)
    rest = objective.xreplace({total: t.ZERO for total in subtrees(objective) if isinstance(total, t.Sum)})
    stated = sides(problem) if problem.constraints else []  # a risk has none, and is no QP
    limits = (Limit(unsummed(plain(side.term)), side.is_equality, not side.indices) for side in stated)
    return RowForm(unsummed(objective).xreplace({sympy.Symbol("square"): t.ZERO}), rest, tuple(limits), {})


def _best_value(form: RowForm, multiplier: sympy.Symbol, others: list[sympy.Symbol]) -> Tree:
    """The top of the dual's parabola in the multiplier of a slack's bound, raised to what the limits ask.

    A slack rests on at most one of its bounds, so the others may be taken as zero. The certificate checks the limits.
    """
    zero = dict.fromkeys(others, 0)
    candidates = [t.ZERO]
    for term in (_expanded(form.row).diff(multiplier), *(_expanded(limit.term) for limit in form.limits)):
        if (rate := term.diff(multiplier)) != 0 and (root := sympy.expand(-term.subs(zero) / rate)) != 0:
            candidates.append(adopt(root))
    return t.Max(*candidates) if candidates[1:] else t.ZERO


def _expanded(tree: Tree) -> sympy.Expr:
    """A rational term as sympy's own expression."""
    operations = {t.Add: sympy.Add, t.Mul: sympy.Mul, t.Pow: sympy.Pow, t.Exp: sympy.exp, t.Log: sympy.log}
    operations |= {t.Neg: lambda operand: -operand, t.Div: lambda above, below: above / below, t.RealPow: sympy.Pow}
    return operations[type(tree)](*map(_expanded, tree.args)) if tree.args else tree
