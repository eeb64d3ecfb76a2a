"""The symbolic half: a dual whose variables have one entry a unit, and meet only in a Gram matrix and a few sums.

A unit is a row, or a pair of rows as in ranking. All that is read here is a term in the unit's indices.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import free_indices, is_vector, reindex, shapes
from derivations.proof.algebra.writing import added, multiplied, written
from derivations.proof.core.normal import normal
from derivations.transforms.duality.dual import Dual
from derivations.transforms.lowering.sides import sides
from derivations.transforms.lowering.to_qp import lowered
from derivations.transforms.matrices.blocks import Block, Product, RowBlocks
from derivations.transforms.matrices.reading import read_blocks
from svmnum.fitting.recognition.posed import Unrecognised, in_products

UNIT = (t.INDEX, t.SECOND_INDEX)
FIXED = ""  # in a linear form, the key of the part that has no multiplier

Terms: TypeAlias = dict[str, Tree]
"""A linear form: the coefficient of each family of multipliers."""
Squares: TypeAlias = dict[tuple[str, str, Product], Tree]
"""The scale of each product in P, by its two families and the rest of it."""


class Rule(NamedTuple):
    """`terms` <= 0, or == 0, where `guard` holds. `price` names its own multiplier, if the way back needs that."""

    terms: Terms
    is_equality: bool
    guard: Tree | None
    price: str | None


@dataclass(frozen=True, eq=False)
class BoxForm:
    """The dual is to minimise stiffness ‖vector‖²/2 + Σ (linear + diagonal/2) + constant; its objective has `sign`.

    Attributes:
        axes: How many indices a unit has.
        directions: For each of those, the factor on its row in vector = Σ multiplier × factor × row.
        penalised: A scalar that is a sum of multipliers too: its name, its coefficients and its stiffness.
        local: The constraints within a unit.
        summed: Those on sums over all units.
        back: The Problem's other variables, each with its indices.
    """

    vector: str
    families: tuple[str, ...]
    axes: int
    sign: int
    stiffness: Tree
    directions: tuple[Terms, ...]
    penalised: tuple[str, Terms, Tree] | None
    linear: Terms
    diagonal: dict[tuple[str, str], Tree]
    constant: Tree
    local: tuple[Rule, ...]
    summed: tuple[Rule, ...]
    back: dict[str, tuple[Tree, tuple[Tree, ...]]]
    has_labels: bool

    @cached_property
    def needs_units(self) -> bool:
        """Whether the way back needs more than the prices of the sums."""
        used = shapes(*(term for term, _ in self.back.values()))
        return not used.keys().isdisjoint([*self.families, *(rule.price for rule in self.local)])


def the_vector(problem: Problem) -> str:
    found = [name for name in problem.variables if problem.shapes[name].length]
    if len(found) != 1 or problem.shapes[found[0]].axes != ("p",):
        raise Unrecognised("it has " + ("several vectors" if found else "no vector") + " of weights")
    return found[0]


@lru_cache(maxsize=256)
def box_form(problem: Problem, by_pieces: bool) -> BoxForm | str:
    """The form, or why there is none. Nothing here shows that the Problem is convex."""
    try:
        return _read(problem, the_vector(problem), by_pieces)
    except Unrecognised as reason:
        return str(reason)
    except DerivationError:
        return "it is no QP"


def _read(problem: Problem, vector: str, by_pieces: bool) -> BoxForm:
    qp = lowered(problem, by_pieces)
    if any(side.cone for side in sides(qp)):
        raise DerivationError("it has cones")
    dual = Dual(qp, {})
    if vector not in dual.recover or vector in dual.problem.variables:
        raise Unrecognised(f"its dual does not give {vector} as a combination of the rows")
    blocks = read_blocks(dual.problem)
    families, axes = tuple(blocks.columns), set(blocks.columns.values())
    if axes not in ({("n",)}, {("n", "n")}):
        raise Unrecognised("its dual has variables other than one number a row")
    unit = UNIT[: len(axes.pop())]

    def term(block: Iterable[Product]) -> Tree:
        return in_products(added(_entry(product, unit) for product in block), vector)

    diagonal: dict[tuple[str, str], list[Product]] = defaultdict(list)
    full: Squares = {}
    for (one, other), block in blocks.quadratic.items():
        diagonal[one, other] += (product for product in block if product.rows == product.columns)
        full |= _squares(one, other, (product for product in block if product.rows != product.columns))
    stiffness = _take_square(full, dual.recover[vector], dual.problem)
    penalised = None
    for name in problem.variables:
        if full and name in dual.recover and not problem.shapes[name].axes:
            linear = read_blocks(_over(dual.recover[name], dual.problem)).linear
            terms = {family: term(block) for family, block in linear.items()}
            penalised = name, terms, _take_square(full, dual.recover[name], dual.problem)
    if full:
        raise Unrecognised("its dual is not one Gram matrix plus a diagonal")
    prices = {sides(dual.problem)[place]: next(iter(shapes(price))) for place, price in dual.prices.items()}
    rules: tuple[list[Rule], list[Rule]] = [], []
    for rows in blocks.inequalities + blocks.equalities:
        terms = {family: term(block) for family, block in rows.coefficients.items()} | {FIXED: t.Neg(term(rows.bound))}
        rule = Rule(terms, rows.side.is_equality, _guard(rows, unit), prices.get(rows.side))
        rules[bool(rows.axes)].append(rule)
    others = (name for name in problem.variables if name != vector and (not penalised or name != penalised[0]))
    return BoxForm(
        vector=vector,
        families=families,
        axes=len(unit),
        sign=blocks.sign,
        stiffness=stiffness,
        directions=_directions(dual, vector, unit),
        penalised=penalised,
        linear={family: term(block) for family, block in blocks.linear.items()},
        diagonal={pair: term(block) for pair, block in diagonal.items() if block},
        constant=in_products(blocks.constant, vector),
        local=tuple(rules[True]),
        summed=tuple(rules[False]),
        back={name: (in_products(dual.back[name], vector), dual.primal.reference(name).args[1:]) for name in others},
        has_labels="y" in problem.shapes and problem.shapes["y"].symbol == t.LABELS,
    )


def _entry(product: Product, unit: tuple[Tree, ...]) -> Tree:
    """Of a diagonal, a row or a column."""
    place = product.rows or product.columns
    if place and (len(set(place)) != len(unit) or any(index.args for index in place)):
        raise Unrecognised("its dual ties the multipliers of different rows together")
    if product.rows and product.columns and product.rows != product.columns:
        raise Unrecognised("its dual has constraints other than bounds and two sums")
    entry = multiplied([product.scale, *product.factors])
    for index in product.indices[len(place) :]:
        entry = t.Sum(entry, index)
    return reindex(entry, {index.name: own for index, own in zip(place, unit, strict=False)})


def _guard(rows: RowBlocks, unit: tuple[Tree, ...]) -> Tree | None:
    if rows.axes not in ((), ("n",) * len(unit)) or (rows.side.guard is not None and not rows.axes):
        raise Unrecognised("its dual has constraints other than bounds and two sums")
    renaming = {index.name: own for index, own in zip(rows.side.indices, unit, strict=False)}
    return None if rows.side.guard is None else reindex(rows.side.guard, renaming)


def _over(objective: Tree, dual: Problem, *more: str) -> Problem:
    """So that the blocks of a term in the multipliers can be read."""
    if not (names := [name for name in (*dual.variables, *more) if name in shapes(objective)]):
        raise Unrecognised("its weights do not depend on the multipliers")
    return Problem(minimize=objective, over=names)


def _squares(one: str, other: str, block: Iterable[Product]) -> Squares:
    return {(one, other, Product(t.ONE, each.factors, each.rows, each.columns)): each.scale for each in block}


def _take_square(full: Squares, root: Tree, dual: Problem) -> Tree:
    """Take a multiple of root²/2 out of P, and give that multiple."""
    square = t.Dot(root, root) if is_vector(root) else t.Mul(root, root)
    blocks = read_blocks(_over(t.Div(square, 2 * t.ONE), dual))
    wanted: Squares = {}
    for pair, block in blocks.quadratic.items():
        wanted |= _squares(*pair, block)
    if blocks.linear or not wanted or not wanted.keys() <= full.keys():
        raise Unrecognised("its dual is not one Gram matrix plus a diagonal")
    scales = [(full.pop(key), scale) for key, scale in wanted.items()]
    above, below = min(scales, key=lambda pair: len(normal(pair[1]).terms))
    if any(normal(t.Mul(own, below)) != normal(t.Mul(scale, above)) for own, scale in scales):
        raise Unrecognised("its dual is not one Gram matrix plus a diagonal")
    return written(normal(t.Div(above, below)))


def _directions(dual: Dual, vector: str, unit: tuple[Tree, ...]) -> tuple[Terms, ...]:
    paired = t.Dot(dual.primal.reference(vector), dual.recover[vector])
    found: list[dict[str, Block]] = [defaultdict(tuple) for _ in unit]
    for (family, other), block in read_blocks(_over(paired, dual.problem, vector)).quadratic.items():
        for product in block if other == vector else ():
            along = [factor for factor in product.factors if product.columns[0].name in free_indices(factor)]
            rows = [t.Coordinate(t.Item(t.POINTS, index), product.columns[0]) for index in product.rows]
            if len(along) != 1 or along[0] not in rows:
                raise Unrecognised(f"{vector} is no plain combination of the rows")
            rest = tuple(factor for factor in product.factors if factor != along[0])
            found[rows.index(along[0])][family] += (Product(product.scale, rest, product.rows),)
    return tuple(
        {family: in_products(added(_entry(each, unit) for each in block), vector) for family, block in own.items()}
        for own in found
    )
