"""A lowered problem's constraints one comparison at a time, with a cone's as one for each of its coordinates."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from sympy import Integer

from derivations.language import terms as t
from derivations.language.atoms import atom_of
from derivations.language.calls import domain, filled
from derivations.language.problem import Problem
from derivations.language.sugar import Nested, sqrt, under_root
from derivations.language.terms import Tree
from derivations.language.trees import (
    conjuncts,
    free_indices,
    free_sizes,
    fresh_index,
    length_of,
    rebuilt,
    reindex,
    shapes,
    spellings,
    subtrees,
)
from derivations.printable import printable
from derivations.proof.algebra.signs import all_of
from derivations.proof.algebra.tidy import negated, summed, zero
from derivations.proof.algebra.writing import added
from derivations.proof.core.normal import normal
from derivations.proof.core.polynomial import Atom, Poly
from derivations.transforms.lowering.place import NotConvex

Place: TypeAlias = tuple[tuple[Tree, ...], Tree]
"""Index terms, such as (i, c[i]), at those values of their indices at which a condition holds."""

SECOND_ORDER, EXPONENTIAL = "second-order", "exponential"
_ALWAYS = t.Compare(t.ZERO, "==", t.ZERO)


class Cone(NamedTuple):
    """For each value of `indices` at which `guard` holds, the rows of some sides are together a point of a cone.

    That point is the sides' terms, negated. It is (t, u) with ‖u‖ <= t, or (x, y, z) with y exp(x/y) <= z.
    """

    kind: str
    comparison: Tree
    guard: Tree | None
    indices: tuple[Tree, ...]
    number: int  # tells it from an equal one


class Side(NamedTuple):
    """One comparison of a constraint, as `term <= 0` or `term == 0` wherever `guard` holds.

    `left <= right` and `left == right` give `left - right`, and `left >= right` gives `right - left`. Its rows run
    over `indices` in C order, and last over the coordinates if the term is a vector of this `length`.
    One with a `cone` is no inequality by itself. Its indices start with the cone's.
    """

    key: str | int
    comparison: Tree
    term: Tree
    is_equality: bool
    guard: Tree | None
    indices: tuple[Tree, ...]
    length: str | None
    cone: Cone | None = None

    def weighted(self, multiplier: Tree) -> Tree:
        """The sum over its rows of the multiplier, a term in `indices`, times the term."""
        share = (t.Dot if self.length else t.Mul)(multiplier, self.term)
        share = share if self.guard is None else t.Cases(self.guard, share, t.ZERO)
        for index in reversed(self.indices):
            share = t.Sum(share, index)
        return share


def _is_data(tree: Tree, variables: tuple[str, ...]) -> bool:
    return shapes(tree).keys().isdisjoint(variables)


def spread(tree: Tree, variables: tuple[str, ...]) -> Tree:
    """Writes a choice that only the data makes, as in `zeta[i] if y[i] > 0 else 0`, with factors of 0 or 1."""
    if _is_data(tree, variables):
        return tree
    if isinstance(tree, t.Cases) and _is_data(tree.condition, variables):
        weights = t.Cases(tree.condition, t.ONE, t.ZERO), t.Cases(tree.condition, t.ZERO, t.ONE)
        branches = zip(weights, (tree.then, tree.otherwise), strict=True)
        return added(t.Mul(weight, spread(branch, variables)) for weight, branch in branches if branch != 0)
    return rebuilt(tree, lambda part: spread(part, variables))


def polynomial_objective(problem: Problem) -> Tree:
    return spread(problem.objective, problem.variables)


def comparisons(condition: Tree, variables: tuple[str, ...], *guards: Tree) -> Iterator[tuple[Tree | None, Tree]]:
    """The parts of a constraint under its `and`, `all` and guards, each with the condition on the data that it has."""
    match condition:
        case t.And():
            for part in condition.args:
                yield from comparisons(part, variables, *guards)
        case t.ForAll(body, index):
            if any(index.name in free_indices(guard) for guard in guards):
                body = reindex(body, {index.name: fresh_index(t.size_of(index), spellings(body, *guards))})
            yield from comparisons(body, variables, *guards)
        case t.Or() if sum(not _is_data(part, variables) for part in condition.args) <= 1:
            *excuses, body = sorted(condition.args, key=lambda part: not _is_data(part, variables))
            negated = (excuse.operand if isinstance(excuse, t.Not) else t.Not(excuse) for excuse in excuses)
            yield from comparisons(body, variables, *guards, *negated)
        case _:
            yield (t.And(*guards) if guards[1:] else guards[0] if guards else None), condition


def low_and_high(comparison: Tree) -> tuple[Tree, Tree]:
    return (comparison.right, comparison.left) if comparison.op == ">=" else (comparison.left, comparison.right)


def cone_parts(
    comparison: Tree, variables: tuple[str, ...], outer: Collection[str] = ()
) -> tuple[str, list[Nested]] | None:
    """The kind of cone and its point's coordinates, if the comparison says just that and hides no `outer` index."""
    if not isinstance(comparison, t.Compare) or comparison.op not in ("<=", ">="):
        return None
    low, high = low_and_high(comparison)
    if _is_data(low, variables):
        return None
    if (atom := atom_of(low)) and atom[0].cone:
        names = dict(zip(atom[0].names, atom[1], strict=True)) | {"t": high}
        kind, parts = EXPONENTIAL, [Nested(filled(each, names)) for each in atom[0].cone.split(", ")]
    elif squared := under_root(low):
        kind, parts = SECOND_ORDER, [Nested(high), *squared]
    else:
        return None
    is_linear = all(degree(normal(spread(part.term, variables)), variables) <= 1 for part in parts)
    is_apart = all(index.name not in outer for part in parts for index in part.over)
    return (kind, parts) if is_linear and is_apart else None


def _cone_sides(key: str | int, cone: Cone, parts: list[Nested], variables: tuple[str, ...]) -> Iterator[Side]:
    for part, over, guards in parts:
        guards = (*([] if cone.guard is None else conjuncts(cone.guard)), *guards)
        term, guard = negated(spread(part, variables)), all_of(guards) if guards else None
        yield Side(key, cone.comparison, term, False, guard, (*cone.indices, *over), length_of(term), cone)


def _is_domain(guard: Tree | None, condition: Tree, problem: Problem) -> bool:
    """Whether this only keeps a function defined, which a cone does too at each of its rows."""

    def look(guard: Tree | None, need: Tree) -> Tree:
        tree = need if guard is None else t.And(need, guard)
        return reindex(tree, {name: t.index(f"${k}", size) for k, (name, size) in enumerate(free_sizes(tree).items())})

    def needs(comparison: Tree) -> list[Tree]:
        if not cone_parts(comparison, problem.variables):
            return []
        low, high = low_and_high(comparison)
        if isinstance(low, t.Exp):
            return [zero(high, ">"), t.Compare(t.ZERO, "<", high)]
        return conjuncts(domain(low)) if isinstance(low, t.Call) else []

    every = (pair for tree in problem.constraints.values() for pair in comparisons(tree, problem.variables))
    implied = {look(own, need) for own, each in every for need in needs(each)}
    return not implied.isdisjoint([look(None, condition), look(guard, condition)])


@lru_cache(maxsize=256)
def sides(problem: Problem) -> tuple[Side, ...]:
    """The linear sides, then those of second-order and of exponential cones. The objective has to be quadratic."""
    variables, found, curved = problem.variables, [], list[Side]()
    _refuse_degree(polynomial_objective(problem), 2, variables, "the objective")
    for key, constraint in problem.constraints.items():
        where = f"constraint {printable(key)}"
        for guard, comparison in comparisons(constraint, variables):
            indices = _row_indices(comparison if guard is None else t.And(comparison, guard), variables)
            if cone := cone_parts(comparison, variables, [index.name for index in indices]):
                curved += _cone_sides(key, Cone(cone[0], comparison, guard, indices, len(curved)), cone[1], variables)
            elif isinstance(comparison, t.Compare) and comparison.op in ("<=", ">=", "=="):
                low, high = low_and_high(comparison)
                term = spread(low if high == 0 else t.Neg(high) if low == 0 else t.Add(low, t.Neg(high)), variables)
                _refuse_degree(
                    term, 1, variables, where, ", as each side of an equation has to be" * (comparison.op == "==")
                )
                found.append(Side(key, comparison, term, comparison.op == "==", guard, indices, length_of(term)))
            elif not _is_domain(guard, comparison, problem):
                advice = "; a guard may see data and indices, but no variable" * isinstance(comparison, t.Or)
                raise NotConvex(where, comparison, f"is not a linear <=, >= or =={advice}")
    return (*found, *sorted(curved, key=lambda side: side.cone is not None and side.cone.kind == EXPONENTIAL))


def in_cone(parts: list[Side]) -> Tree:
    """What the sides of one cone say together, at one value of its indices."""
    cone, entries = parts[0].cone, [negated(side.term) for side in parts]
    assert cone is not None
    if cone.kind == EXPONENTIAL:
        x, y, z = entries
        inner = t.And(zero(y, ">"), t.Compare(t.Mul(y, t.Exp(t.Div(x, y))), "<=", z))
        return t.Or(t.And(zero(y), zero(x, "<="), zero(z, ">=")), inner)
    shared = [] if cone.guard is None else conjuncts(cone.guard)
    squares = (
        summed(
            t.Pow(t.Norm(entry) if side.length else entry, Integer(2)),
            side.indices[len(cone.indices) :],
            [] if side.guard is None else conjuncts(side.guard)[len(shared) :],
        )
        for side, entry in zip(parts[1:], entries[1:], strict=True)
    )
    return t.Compare(sqrt(added(squares)), "<=", entries[0])


def has_cones(problem: Problem) -> bool:
    return any(side.cone for side in sides(problem))


def _row_indices(condition: Tree, variables: tuple[str, ...]) -> tuple[Tree, ...]:
    """In the order of a variable that has them all; else observations, other sizes and coordinates, each by name."""
    free = [t.index(name, size) for name, size in free_sizes(condition).items()]
    for node in subtrees(condition):
        is_variable = isinstance(node, t.Item) and node.family.name in variables
        if is_variable and len(node.indices) == len(free) and set(node.indices) == set(free):
            return node.indices
    return tuple(sorted(free, key=lambda index: {"n": 0, "p": 2}.get(t.size_of(index), 1)))


def occurrences(problem: Problem, name: str) -> list[Place]:
    """The places outside which the variable has no effect; an empty list if it may have one everywhere."""

    def found(tree: Tree, conditions: list[Tree]) -> Iterator[Place]:
        match tree:
            case t.Item(family) if family.name == name:
                own = (each for each in conditions if {*free_indices(each)} <= {*free_indices(tree)})
                yield tree.indices, t.And(_ALWAYS, *own)
            case t.Binder(body, index):
                yield from found(body, [each for each in conditions if index.name not in free_indices(each)])
            case _:
                data = [part for part in tree.args if isinstance(tree, t.Mul) and _is_data(part, problem.variables)]
                conditions = [*conditions, *(each for factor in data for each in _where_nonzero(factor))]
                yield from (each for part in tree.args for each in found(part, conditions))

    terms = [(side.term, [] if side.guard is None else conjuncts(side.guard)) for side in sides(problem)]
    places = {each for term, guards in [(polynomial_objective(problem), []), *terms] for each in found(term, guards)}
    free = (indices for indices, condition in places if not condition.args[1:])
    return [] if any(len({index for index in each if not index.args}) == len(each) for each in free) else [*places]


def _where_nonzero(factor: Tree) -> list[Tree]:
    match factor:
        case t.Cases(condition, _, t.ZERO):
            return conjuncts(condition)
        case t.Cases(condition, t.ZERO):
            return [t.Not(condition)]
    return [t.Compare(factor, "!=", t.ZERO)] if isinstance(factor, t.Item) and len(factor.indices) > 1 else []


def degree(node: Poly | Atom, variables: tuple[str, ...]) -> float:
    """The degree in the variables; infinite for what is no polynomial in them."""
    if node.names.isdisjoint(variables):
        return 0
    if isinstance(node, Poly):
        return max(sum(degree(atom, variables) * power for atom, power in monomial) for monomial in node.terms)
    if node.name:
        return 1
    is_linear = node.head in ("dot", "sum", "coordinate", "vectorof")
    return sum(degree(arg, variables) for arg in node.args) if is_linear else float("inf")


def _refuse_degree(term: Tree, most: int, variables: tuple[str, ...], where: str, why: str = "") -> None:
    if degree(normal(term), variables) <= most:
        return
    if not isinstance(term, t.Pow | t.Norm | t.Smallest | t.Largest):
        for part in term.args:
            if isinstance(part, t.Term):
                _refuse_degree(part, most, variables, where, why)
    raise NotConvex(where, term, f"is not {'quadratic' if most == 2 else 'linear'} in the variables{why}")
