"""Rearranging terms while keeping the brackets that the user wrote. It cancels freely, so results are guesses."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from fractions import Fraction

from sympy import Integer, Rational

from derivations.language import terms as t
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, is_vector, rebuilt, reindex, shapes
from derivations.proof.algebra.signs import is_plainly
from derivations.proof.algebra.summands import Summand, mentions

_MOST_TERMS = 200


def is_label(tree: Tree) -> bool:
    return isinstance(tree, t.Item) and tree.family == t.LABELS


def products(tree: Tree, opening: Collection[str] = ()) -> list[Summand]:
    """`tree` as a sum, with like terms collected. A bracket is multiplied out only if it mentions `opening`."""
    collected: dict[frozenset[tuple[Tree, int]], Summand] = {}
    for part in _products(tree, opening):
        before = collected.get(key := frozenset(part.factors))
        collected[key] = Summand(before.coefficient + part.coefficient, before.factors) if before else part
    return [product for product in collected.values() if product.coefficient]


def split(product: Summand, names: Collection[str]) -> tuple[list[tuple[Tree, int]], Summand]:
    """The factors that mention one of `names`, and the product of all else."""
    own = [pair for pair in product.factors if mentions(pair[0], names)]
    return own, Summand(product.coefficient, tuple(pair for pair in product.factors if pair not in own))


def _products(tree: Tree, opening: Collection[str]) -> list[Summand]:
    match tree:
        case Rational():
            return [Summand(Fraction(tree.p, tree.q))]
        case t.Add():
            return [product for part in tree.args for product in products(part, opening)]
        case t.Neg(operand):
            return [-product for product in products(operand, opening)]
        case t.Mul():
            return _multiplied([(part, 1) for part in tree.args], opening)
        case t.Div(numerator, denominator):
            return _multiplied([(numerator, 1), (denominator, -1)], opening)
        case t.Coordinate(t.Add() | t.Neg() | t.Mul() | t.Div() as vector, index):
            entries = (t.Coordinate(part, index) if is_vector(part) else part for part in vector.args)
            return products(vector.func(*entries), opening)
        case t.Coordinate(t.VectorOf(body, bound), index):
            return products(reindex(body, {bound.name: index}), opening)
        case t.Pow(base, exponent) if (power := number_in(exponent)) is not None and power.denominator == 1:
            if abs(power) <= 100:
                return _multiplied([(base, int(power))], opening)
    match node := rebuilt(tree, tidy):
        case t.Sum(body, index) if not shapes(body) and not free_indices(body):
            return products(t.Mul(body, t.count_of(t.size_of(index))))
        case t.Smallest(body, index) | t.Largest(body, index) if index.name not in free_indices(body):
            return products(body.value if isinstance(body, t.Only) else body)
        case t.Max() | t.Min() | t.Abs() if all(number_in(part) is not None for part in node.args):
            parts = (*node.args, t.Neg(node.operand)) if isinstance(node, t.Abs) else node.args
            values = [number_in(part) or Fraction(0) for part in parts]
            return [Summand(min(values) if isinstance(node, t.Min) else max(values))]
    is_linear = isinstance(node, t.Dot | t.Norm | t.Abs | t.Sum | t.Coordinate)
    return [] if is_linear and t.ZERO in node.args else [Summand.of(node)]


def _multiplied(factors: list[tuple[Tree, int]], opening: Collection[str]) -> list[Summand]:
    result = [Summand()]
    for factor, power in factors:
        parts = products(factor, opening)
        opens = not parts or (mentions(factor, opening) and len(parts) * len(result) <= _MOST_TERMS)
        if len(parts) == 1:
            parts = [parts[0] ** power]
        elif not (opens and (power == 1 or (power > 0 and not parts))):
            parts = [Summand(factors=((written(parts), power),))]
        result = [left.inside(right) for left in result for right in parts]
    return result


def number_in(tree: Tree) -> Fraction | None:
    parts = products(tree)
    return None if any(part.factors for part in parts) else sum((part.coefficient for part in parts), Fraction(0))


def written(parts: Iterable[Summand]) -> Tree:
    """The sum of `parts`, starting with one that is added."""
    parts = list(parts)
    if leading := next((part for part in parts if part.coefficient > 0), None):
        parts.remove(leading)
        parts.insert(0, leading)
    trees = [_written(part) if part.coefficient > 0 else t.Neg(_written(part)) for part in parts]
    return t.Add(*trees) if trees[1:] else trees[0] if trees else t.ZERO


def _written(product: Summand) -> Tree:
    def side(number: int, sign: int) -> Tree:
        powers = [(factor, power * sign) for factor, power in product.factors if power * sign > 0]
        factors = [factor if power == 1 else t.Pow(factor, Integer(power)) for factor, power in powers]
        factors = [Integer(number), *factors] if number != 1 or not factors else factors
        return t.Mul(*factors) if factors[1:] else factors[0]

    above, below = side(abs(product.coefficient.numerator), 1), side(product.coefficient.denominator, -1)
    return above if below == 1 else t.Div(above, below)


def tidy(tree: Tree) -> Tree:
    """A term or a condition, with like terms collected and equal factors cancelled."""
    if isinstance(tree, t.Word) or not tree.args:
        return tree
    return rebuilt(tree, tidy) if isinstance(tree, t.Condition | t.Only) else written(products(tree))


def opened(tree: Tree, names: Collection[str]) -> Tree:
    """`tree` tidied, with every bracket multiplied out that mentions one of `names`."""
    if not mentions(tree, names):
        return tree
    tree = rebuilt(tree, lambda part: opened(part, names))
    return tree if isinstance(tree, t.Condition | t.Only) else written(products(tree, names))


def sign_guess(product: Summand, variables: Collection[str]) -> int:
    """1 or -1, taking parameters and weights to be positive; 0 where the sign may well vary."""
    known = all(power % 2 == 0 or _looks_positive(factor, variables) for factor, power in product.factors)
    return (1 if product.coefficient > 0 else -1) * known


def _looks_positive(tree: Tree, variables: Collection[str]) -> bool:
    return is_plainly(tree, ">=", ()) or not (mentions(tree, {*variables, "x"}) or is_label(tree))
