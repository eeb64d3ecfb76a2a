"""Reading the blocks of a quadratic program off a Problem's normal form.

Each monomial is a number, some data, and at most two ends where a variable or a constraint's row is attached. The
matrix between the ends is what is left when the other indices are summed out.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import count
from typing import Literal, NamedTuple

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Kind, Tree
from derivations.language.text import printable
from derivations.language.trees import conjuncts, free_indices, is_vector, names, reference, reindex
from derivations.proof.core import algebra
from derivations.proof.core.normal import normal
from derivations.proof.core.polynomial import Atom, Monomial, Poly, single
from derivations.transforms.applying import paired
from derivations.transforms.blocks import (
    Block,
    Blocks,
    Column,
    Diagonal,
    Factor,
    Product,
    Rows,
    Size,
    Stack,
    Table,
    VectorColumn,
)
from derivations.transforms.writing import added, written

SIZES: dict[Kind, Size] = {Kind.SCALAR: "1", Kind.FAMILY: "n", Kind.VECTOR: "p"}
_ROW = "$row"  # stands for a constraint's multiplier, so that a constraint is read like a product of two variables


class Side(NamedTuple):
    """One comparison of a constraint, as `term <= 0` or `term == 0`, with i as its only free index."""

    key: str | int
    comparison: Tree
    term: Tree
    is_equality: bool
    kind: Kind


def _refusal(reason: str, term: Tree, where: str) -> DerivationError:
    return DerivationError(f"not a convex QP: in {where}, {term} {reason}")


def spread(tree: Tree, variables: tuple[str, ...]) -> Tree:
    """Writes a choice that only the data makes, as in `zeta[i] if y[i] > 0 else 0`, with factors of 0 or 1."""
    if names(tree).keys().isdisjoint(variables) or not tree.args:
        return tree
    if isinstance(tree, t.Cases) and names(tree.condition).keys().isdisjoint(variables):
        weights = t.Cases(tree.condition, t.ONE, t.ZERO), t.Cases(tree.condition, t.ZERO, t.ONE)
        branches = zip(weights, (tree.then, tree.otherwise), strict=True)
        return added(t.Mul(weight, spread(branch, variables)) for weight, branch in branches if branch != 0)
    return tree.func(*(spread(part, variables) for part in tree.args))


def polynomial_objective(problem: Problem) -> Tree:
    return spread(problem.objective, problem.variables)


def sides(problem: Problem) -> list[Side]:
    """The constraints, one comparison at a time. Refuses a problem that is not quadratic with linear constraints."""
    for name in problem.variables:
        if problem.kinds[name] not in SIZES:
            raise DerivationError(f"the variable {name}[i] is one vector per observation, which has no block here")
    _refuse_degree(polynomial_objective(problem), 2, problem.variables, "the objective")
    found = []
    for key, constraint in problem.constraints.items():
        where = f"constraint {printable(key)}"
        for comparison in conjuncts(constraint):
            if not isinstance(comparison, t.Compare) or comparison.op not in ("<=", ">=", "=="):
                raise _refusal("is not a linear <=, >= or ==", comparison, where)
            low, high = (comparison.left, comparison.right)[:: -1 if comparison.op == ">=" else 1]
            term = low if high == 0 else t.Neg(high) if low == 0 else t.Add(low, t.Neg(high))
            term = spread(term, problem.variables)
            _refuse_degree(term, 1, problem.variables, where)
            free = free_indices(term)
            if len(free) + is_vector(term) > 1:
                raise DerivationError(f"{where} has n × n or n × p rows, and blocks have 1, n or p:\n    {comparison}")
            kind = Kind.VECTOR if is_vector(term) else Kind.FAMILY if free else Kind.SCALAR
            in_i = dict.fromkeys(free, "i")
            found.append(Side(key, reindex(comparison, in_i), reindex(term, in_i), comparison.op == "==", kind))
    return found


def degree(node: Poly | Atom, variables: tuple[str, ...]) -> float:
    """The degree in the variables; infinite for what is no polynomial in them."""
    if node.names.isdisjoint(variables):
        return 0
    if isinstance(node, Poly):
        return max(sum(degree(atom, variables) * power for atom, power in monomial) for monomial in node.terms)
    if node.name:
        return 1
    return sum(degree(arg, variables) for arg in node.args) if node.head in ("dot", "sum") else float("inf")


def _refuse_degree(term: Tree, most: int, variables: tuple[str, ...], where: str) -> None:
    if degree(normal(term), variables) <= most:
        return
    if not isinstance(term, t.Pow | t.Norm):
        for part in term.args:
            if isinstance(part, t.Term):
                _refuse_degree(part, most, variables, where)
    has_kink = isinstance(term, t.Max | t.Min | t.Abs | t.Cases | t.Smallest)
    advice = "; bound it with a slack variable" if has_kink else ""
    raise _refusal(f"is not {'quadratic' if most == 2 else 'linear'} in the variables{advice}", term, where)


class _End(NamedTuple):
    """`name` times the matrix `factors`, whose rows run over the index `rows`, or which has a single row."""

    name: str | None
    rows: str | None = None
    factors: tuple[Factor, ...] = ()


def _at(poly: Poly, renaming: Mapping[str, str]) -> Tree:
    return written(algebra.rename(poly, renaming))


def _products(monomial: Monomial, coefficient: Fraction, unknowns: set[str]) -> tuple[_End, _End, Product]:
    """The monomial as first' M second, where an end without a name is the number 1."""
    ends: list[_End] = []
    bound: list[str] = []
    data, numbers = Poly.of(coefficient), count()
    pending = [atom for atom, power in monomial for _ in range(power)]
    while pending:
        atom = pending.pop(0)
        if atom.names.isdisjoint(unknowns):
            data = data * Poly.of(atom)
        elif atom.head == "sum":
            indices = {index: f"${next(numbers)}" for index in atom.indices}
            ((inner, factor),) = algebra.rename(atom.args[0], indices).terms.items()
            data, bound = data.scaled(factor), [*bound, *indices.values()]
            pending += [part for part, power in inner for _ in range(power)]
        elif atom.head == "dot":
            variable, other = sorted(atom.args, key=lambda base: base.name not in unknowns)
            if other.name in unknowns:
                ends += [_End(variable.name), _End(other.name)]
            elif other.indices:
                ends.append(
                    _End(variable.name, other.indices[0], (Stack(_at(Poly.of(other), {other.indices[0]: "i"})),))
                )
            else:
                ends.append(_End(variable.name, None, (VectorColumn(written(Poly.of(other)), transposed=True),)))
        else:
            ends.append(_End(atom.name, next(iter(atom.indices), None)))
    first, second = [*sorted(ends, key=lambda end: end.name != _ROW), _End(None), _End(None)][:2]
    data = algebra.summed(data, *(index for index in bound if index not in (first.rows, second.rows)))
    middle = _middle(data, first.rows, second.rows)
    outer = Product(t.ONE, first.factors).transpose().factors
    return first, second, Product(middle.scale, (*outer, *middle.factors, *second.factors))


def _middle(data: Poly, row: str | None, column: str | None) -> Product:
    """The matrix whose entry at (row, column) is the monomial `data`."""
    ((monomial, coefficient),) = data.terms.items()

    def part(*indices: str) -> Poly:
        return single(factor for factor in monomial if factor[0].free == set(indices))

    def diagonal(index: str) -> tuple[Factor, ...]:
        return () if part(index) == algebra.ONE else (Diagonal(_at(part(index), {index: "i"})),)

    factors: tuple[Factor, ...] = ()
    if row and row == column:
        factors = diagonal(row)
    elif row and column and (link := part(row, column)) != algebra.ONE:
        joint: tuple[Factor, ...] = (Table(_at(link, {row: "i", column: "j"})),)
        if (atom := link.atoms[0]).head == "dot" and link == Poly.of(atom):
            left, right = (Poly.of(base) for base in sorted(atom.args, key=lambda base: row not in base.free))
            joint = (Stack(_at(left, {row: "i"})), Stack(_at(right, {column: "i"}), transposed=True))
        factors = (*diagonal(row), *joint, *diagonal(column))
    else:
        for index, transposed in ((row, False), (column, True)):
            if index:
                factors += (Column(_at(part(index), {index: "i"}), transposed),)
    return Product(written(part().scaled(coefficient)), factors)


def _terms(poly: Poly, unknowns: set[str]) -> Iterator[tuple[str | None, str | None, Product]]:
    for monomial, coefficient in poly.terms.items():
        first, second, product = _products(monomial, coefficient, unknowns)
        yield first.name, second.name, product


def _collected(products: list[Product], sign: int = 1) -> Block:
    scales: dict[tuple[Factor, ...], Poly] = defaultdict(Poly)
    for product in products:
        scales[product.factors] += normal(product.scale).scaled(sign)
    return tuple(Product(written(scale), factors) for factors, scale in scales.items() if scale)


def _rows(side: Side, variables: tuple[str, ...]) -> Rows:
    products = defaultdict(list)
    for _, name, product in _terms(
        normal(paired(reference(_ROW, side.kind), side.term, SIZES[side.kind])), {_ROW, *variables}
    ):
        products[name].append(product)
    coefficients = {name: block for name in variables if (block := _collected(products[name]))}
    return Rows(side.key, SIZES[side.kind], coefficients, _collected(products[None], -1))


@lru_cache(maxsize=256)
def read_blocks(problem: Problem) -> Blocks:
    """The blocks alone: quick, and with no proof that the objective is convex."""
    rows = [(side.is_equality, _rows(side, problem.variables)) for side in sides(problem)]
    sign: Literal[1, -1] = 1 if problem.sense == "minimize" else -1
    quadratic, linear, constant = defaultdict(list), defaultdict(list), algebra.ZERO
    for first, second, product in _terms(normal(polynomial_objective(problem)).scaled(sign), set(problem.variables)):
        if first and second:
            quadratic[first, second].append(product)
            quadratic[second, first].append(product.transpose())
        elif first:
            linear[first].append(product)
        else:
            constant += normal(product.scale)
    return Blocks(
        sign=sign,
        columns={name: SIZES[problem.kinds[name]] for name in problem.variables},
        quadratic={pair: block for pair, products in quadratic.items() if (block := _collected(products))},
        linear={name: block for name, products in linear.items() if (block := _collected(products))},
        constant=written(constant),
        inequalities=tuple(block for is_equality, block in rows if not is_equality),
        equalities=tuple(block for is_equality, block in rows if is_equality),
    )
