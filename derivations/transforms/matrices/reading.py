"""Reading the blocks of a quadratic program off a Problem's normal form.

Each monomial is a number, some data, and at most two ends where a variable or a constraint's row is attached. The
data between the ends is a `Product`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from sympy import Integer, Rational, Symbol

from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import Shape, free_indices, fresh_index, length_of, shapes, spellings
from derivations.proof.algebra.summands import Summand, expanded, mentions, name_and_indices
from derivations.proof.algebra.writing import multiplied, written
from derivations.proof.core.normal import normal
from derivations.proof.core.polynomial import Poly, single, total
from derivations.transforms.lowering.sides import Side, occurrences, polynomial_objective, sides
from derivations.transforms.matrices.blocks import Block, Blocks, Product, RowBlocks, indices_of

ROW = "$row"  # stands for a constraint's multiplier, so that a constraint is read like a product of two variables


def _power(factor: Tree, power: int) -> Tree:
    raised = factor if abs(power) == 1 else t.Pow(factor, Integer(abs(power)))
    return raised if power > 0 else t.Div(t.ONE, raised)


def _product(summand: Summand, unknowns: set[str]) -> tuple[str | None, str | None, Product]:
    """The summand as first' M second, where an end without a name is the number 1."""
    indices, parts = list(summand.over), [Rational(summand.coefficient)]
    parts += (t.Cases(guard, t.ONE, t.ZERO) for guard in summand.guards)
    for factor, power in summand.factors:
        if not mentions(factor, unknowns):
            parts.append(_power(factor, power))
        elif isinstance(factor, t.Dot):
            for _ in range(power):
                indices.append(fresh_index(str(length_of(factor.left)), spellings(*summand.trees, *indices)))
                parts += (t.Coordinate(vector, indices[-1]) for vector in factor.args)
        else:
            parts += [factor] * power
    data = [part for part in parts if not mentions(part, unknowns)]
    ends = sorted((name_and_indices(part) for part in parts if part not in data), key=lambda end: end[0] != ROW)
    (first, rows), (second, columns), *_ = [*ends, (None, ()), (None, ())]
    for index in (index for index in indices if index not in indices_of(*rows, *columns)):
        inside = [factor for factor in data if index.name in free_indices(factor)]
        # A sum that joins two indices stays open: it may be a product of two thin matrices.
        if len(free_indices(summed := t.Sum(multiplied(inside), index))) < 2:
            data = [*(factor for factor in data if factor not in inside), summed]
    scale = multiplied(factor for factor in data if not free_indices(factor))
    return first, second, Product(scale, tuple(filter(free_indices, data)), rows, columns).canonical()


def _products(poly: Poly, unknowns: set[str]) -> Iterator[tuple[str | None, str | None, Product]]:
    monomials = (written(single(*term)) for term in poly.terms.items())
    return (_product(summand, unknowns) for each in monomials for summand in expanded(each, unknowns))


def _collected(products: list[Product], sign: int = 1) -> Block:
    scales: dict[tuple[tuple[Tree, ...], ...], Poly] = defaultdict(Poly)
    for product in products:
        scales[product.factors, product.rows, product.columns] += normal(product.scale).scaled(sign)
    return tuple(Product(written(scale), *rest) for rest, scale in scales.items() if scale)


def row_shape(side: Side, name: str = ROW) -> Shape:
    """The shape of a name that holds one number for each row."""
    return Shape(t.Vector(name, side.length) if side.length else Symbol(name), tuple(map(t.size_of, side.indices)))


def _rows(side: Side, variables: tuple[str, ...]) -> RowBlocks:
    products, shape = defaultdict(list), row_shape(side)
    every_row = side._replace(guard=None).weighted(shape.at(*side.indices))
    for _, name, product in _products(normal(every_row), {ROW, *variables}):
        products[name].append(product)
    coefficients = {name: block for name in variables if (block := _collected(products[name]))}
    return RowBlocks(side, shape.axes, coefficients, _collected(products[None], -1))


@lru_cache(maxsize=256)
def read_blocks(problem: Problem) -> Blocks:
    """The blocks of a problem without kinks: quick, and with no proof that the objective is convex."""
    rows = [_rows(side, problem.variables) for side in sides(problem)]
    sign: Literal[1, -1] = 1 if problem.sense == "minimize" else -1
    quadratic, linear, constants = defaultdict(list), defaultdict(list), []
    for first, second, product in _products(normal(polynomial_objective(problem)).scaled(sign), {*problem.variables}):
        if first and second:
            quadratic[first, second].append(product)
            quadratic[second, first].append(product.transpose())
        elif first:
            linear[first].append(product)
        else:
            constants.append(normal(product.scale))
    every_shape = shapes(*problem.formulas)
    return Blocks(
        sign=sign,
        shapes=every_shape,
        columns={name: every_shape[name].axes for name in problem.variables},
        quadratic={pair: block for pair, products in quadratic.items() if (block := _collected(products))},
        linear={name: block for name, products in linear.items() if (block := _collected(products))},
        constant=written(total(constants)),
        inequalities=tuple(each for each in rows if not each.side.is_equality),
        equalities=tuple(each for each in rows if each.side.is_equality),
        occurrences={name: occurrences(problem, name) for name in problem.variables if every_shape[name].sizes[1:]},
    )
