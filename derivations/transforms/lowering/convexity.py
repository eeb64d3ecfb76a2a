"""The quadratic part of an objective, and whether it curves the right way."""

from __future__ import annotations

from functools import lru_cache

from sympy import Integer, Symbol

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, fresh_index, is_vector, rebuilt, reindex, shapes, spellings
from derivations.proof.algebra.signs import is_plainly
from derivations.proof.algebra.summands import as_summand, expanded, mentions
from derivations.proof.algebra.tidy import collected, factored, joined, negated, terms_of
from derivations.proof.algebra.writing import added, written
from derivations.proof.core.normal import normal
from derivations.proof.core.polynomial import Poly, single, total
from derivations.proof.proposition import Proposition
from derivations.proof.search.candidates import cancelled
from derivations.transforms.lowering.sides import degree, polynomial_objective, spread


def homogeneous(poly: Poly, variables: tuple[str, ...], wanted: int) -> Poly:
    return Poly(term for term in poly.terms.items() if degree(single(term[0]), variables) == wanted)


def _linear_part(tree: Tree, variables: tuple[str, ...]) -> Tree:
    """Up to its sign, which a square does not see."""
    parts = collected(each for each in expanded(tree, variables) if each.mentions(variables))
    return joined(factored((each.scaled(1 if parts[0].coefficient > 0 else -1) for each in parts), variables))


def quadratic_part(tree: Tree, variables: tuple[str, ...]) -> Tree:
    """The terms of degree two. Squares stay squares, so that the checker can see their sign."""
    whole = homogeneous(normal(tree), variables, 2)
    if not whole or whole == normal(tree):
        return tree if whole else t.ZERO
    moving = [part for part in tree.args if mentions(part, variables)]
    is_one_square = len(moving) == 1 and degree(normal(moving[0]), variables) == 2
    match tree:
        case t.Add():
            return added(quadratic_part(part, variables) for part in tree.args)
        case t.Neg() | t.Sum() | t.Mul() | t.Div() | t.Cases() if is_one_square:
            part = rebuilt(tree, lambda arg: quadratic_part(arg, variables) if arg in moving else arg)
        case t.Pow(t.Norm(vector), 2):
            part = t.Pow(t.Norm(_linear_part(vector, variables)), tree.exponent)
        case t.Pow(t.Abs(base) | base, 2) if degree(normal(base), variables) == 1:
            part = t.Pow(_linear_part(base, variables), tree.exponent)
        case _:
            part = t.ZERO
    return part if normal(part) == whole else written(whole)


def curvature(problem: Problem) -> Tree:
    """x'Px/2: the quadratic part of the objective, negated where that is maximised."""
    part = quadratic_part(polynomial_objective(problem), problem.variables)
    return part if problem.sense == "minimize" else negated(part)


def _with_pairs(term: Tree, variables: tuple[str, ...]) -> Tree:
    """With n Σ f² - ½ Σᵢ Σⱼ (fᵢ - fⱼ)² for each (Σ f)² that is subtracted, so that a variance shows its sign."""
    parts: dict[Poly, tuple[Symbol, Tree]] = {}

    def name(tree: Tree) -> Symbol:
        return parts.setdefault(normal(tree), (Symbol(f"${len(parts)}"), tree))[0]

    def named(tree: Tree, is_tidy: bool = False) -> Tree:
        if isinstance(tree, t.Sum) and not is_tidy:
            return named(joined([as_summand(tree)]), True)
        if isinstance(tree, t.Dot) and tree.has(t.Sum) and not is_tidy:
            return named(joined(expanded(tree, [name for name, its in shapes(tree).items() if its.length])), True)
        is_part = isinstance(tree, t.Sum | t.Dot) or (isinstance(tree, t.Pow) and isinstance(tree.base, t.Norm))
        if is_part and not is_vector(tree) and not free_indices(tree):
            return name(tree) if mentions(tree, variables) else tree
        return rebuilt(tree, lambda part: named(part, is_tidy))

    before = poly = normal(named(term))
    for symbol, tree in list(parts.values()):
        if isinstance(tree, t.Sum) and degree(normal(tree), variables) == 1:
            (atom,), size, two = normal(symbol).atoms, t.size_of(tree.index), Integer(2)
            other = fresh_index(size, spellings(term, tree))
            gap = t.Add(tree.body, t.Neg(reindex(tree.body, {tree.index.name: other})))
            pairs, squares = t.Sum(t.Sum(t.Pow(gap, two), other), tree.index), t.Sum(t.Pow(tree.body, two), tree.index)
            square = normal(t.Add(t.Mul(t.count_of(size), name(squares)), t.Neg(t.Div(name(pairs), two))))
            poly = total(
                square * single(set(monomial) - {(atom, 2)}, c)
                if c < 0 and (atom, 2) in monomial
                else single(monomial, c)
                for monomial, c in poly.terms.items()
            )
    return term if poly == before else written(cancelled(poly)).xreplace(dict(parts.values()))


def nonnegativity(problem: Problem) -> list[Tree]:
    """That the curvature is never negative, after lemmas that lead there."""
    whole, lemmas = curvature(problem), []
    if not is_plainly(whole, ">=", problem.given):
        lemmas = [t.Compare(term, ">=", t.ZERO) for term in terms_of(whole) if is_plainly(term, ">=", problem.given)]
        if (paired := _with_pairs(whole, problem.variables)) != whole and is_plainly(paired, ">=", problem.given):
            lemmas = [t.Compare(whole, "==", paired), t.Compare(paired, ">=", t.ZERO)]
    return [*lemmas, t.Compare(whole, ">=", t.ZERO)]


def convexity(problem: Problem) -> Proposition:
    *lemmas, claim = nonnegativity(problem)
    return Proposition(claim, problem.given, lemmas=lemmas, why="P is positive semidefinite.")


@lru_cache(maxsize=256)
def require_convex(problem: Problem) -> None:
    verdict = convexity(problem).check()
    if verdict.status == "proved":
        return
    culprit = next(each for each in verdict.obligations if each.status == verdict.status)
    shape, op = ("convex", ">=") if problem.sense == "minimize" else ("concave", "<=")
    if culprit.formula != convexity(problem).formula:
        raise DerivationError(f"cannot tell whether this is a convex QP; mend its given=.\n{culprit.report()}")
    variables = problem.variables
    parts = {term: quadratic_part(spread(term, variables), variables) for term in terms_of(problem.objective)}
    *others, last = [term for term, part in parts.items() if part != 0] or [problem.objective]
    term = next(
        (term for term in others if not Proposition(t.Compare(parts[term], op, t.ZERO), problem.given).check()), last
    )
    numbers = {name for name, its in shapes(term).items() if not (its.length or isinstance(its.symbol, t.Lookup))}
    parameters = sorted(numbers - {*variables, "y", *shapes(*problem.given)})
    advice = f"; if that depends on the sign of {parameters[0]}, state it in given=" if parameters else ""
    if matrices := [name for name in parameters if len(sizes := problem.shapes[name].sizes) == 2 > len(set(sizes))]:
        advice = f'; if {matrices[0]} is a kernel matrix, state given="semidefinite({matrices[0]})", or else its sign'
    finding = f"is not {shape}" if verdict.status == "refuted" else f"could not be shown to be {shape}"
    if verdict.status == "undecided" and "x" in shapes(term):
        advice += "; for a kernel, write dot(x[i], x[j]) and pass its matrix to assemble as gram="
    raise DerivationError(f"not a convex QP: in the objective, {term} {finding}{advice}\n{culprit.report()}")
