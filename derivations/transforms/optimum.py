"""What a claim may assume of a problem's optimum, and of a second optimum beside it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache

from sympy import Integer, Symbol

from derivations.errors import DerivationError, NotationError
from derivations.language import terms as t
from derivations.language.notation.scope import Formula, Scope
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import free_sizes, length_of, shapes, spellings, substitute
from derivations.printable import printable
from derivations.proof.algebra.signs import guarded
from derivations.proof.verdict import Obligation, Verdict
from derivations.transforms.duality.dual import Dual, dual

_dual_of = lru_cache(maxsize=64)(dual)


@lru_cache(maxsize=64)
def _working_of(worked: Dual) -> Verdict:
    return worked.steps.check()


class Optimum:
    """`conditions` are those of one optimum with its multipliers, which together are the `unknowns`.

    That every optimum meets them is the `theorem`.
    """

    def __init__(self, subject: object) -> None:
        if not isinstance(subject, Problem | Dual):
            raise NotationError(f"optimum_of= takes a Problem or its dual(...), not {type(subject).__name__}")
        worked = subject if isinstance(subject, Dual) else _dual_of(subject)
        if worked.strong_duality is None:
            raise DerivationError(
                "an optimum of this problem need not meet the KKT conditions: no strictly feasible point was found for "
                "all data. To speak of the points that do meet them, pass given=dual(problem).kkt"
            )
        self._worked, self._primal, self.theorem = worked, worked.primal, worked.strong_duality
        self.conditions = [*self._primal.given, *worked.kkt]
        self._shapes = shapes(*self._primal.formulas, *self.conditions)
        self.unknowns = self._shapes.keys() - self._primal.shapes.keys() | {*self._primal.variables}
        self._lost = {*subject.variables} - self.unknowns if isinstance(subject, Problem) else set()

    @property
    def formulas(self) -> list[Tree]:
        return [*self._primal.formulas, *self.conditions]

    def vouched(self, verdict: Verdict) -> Verdict:
        """The conditions come from a slack form and derivatives that a search proposed, so those are proved too."""
        if verdict.status == "undecided" or _working_of(self._worked):
            return verdict
        advice = "The working that gives them is not proved; dual(problem).steps.check() shows where."
        return Verdict((Obligation("these are the problem's KKT conditions", "undecided", advice=advice),))

    def refuse_strangers(self, names: Collection[str], has_second: bool) -> None:
        """A name that looks as if it were of an optimum must not pass for any real number."""
        for name in names:
            if name.removesuffix("′") in self._lost:
                own = ", ".join(self._primal.variables)
                raise NotationError(f"the dual is taken in the variables {own}; say {name} in terms of those")
            if name not in self._shapes and name.removesuffix("′") in self.unknowns and not has_second:
                raise NotationError(f"for {name} to be of a second optimum, pass other={{}}")

    def beside(self, other: Mapping[Formula, Formula], scope: Scope) -> list[Tree]:
        """The conditions of an optimum under primed names, with `other` put in, and that neither beats the other."""
        changes = dict(self._change(key, value, scope) for key, value in other.items())
        if len(shapes(*changes)) < len(other):
            raise NotationError("other= gives each name at most once")
        names = set(self.unknowns)
        if not shapes(*changes).keys().isdisjoint("xy"):  # other data may need another separating hyperplane
            names |= self._shapes.keys() & {"theta_s", "theta0_s"}
        if clash := {f"{name}′" for name in names} & spellings(*self.formulas, *changes.values()):
            raise NotationError(f"{min(clash)} would name both the second optimum and something else; rename that")
        primes = {name: self._primed(name) for name in names}
        second = _Changed(changes)
        return [
            *(second(_renamed(condition, primes)) for condition in self.conditions),
            *(t.Compare(t.Abs(value), "==", t.ONE) for key, value in changes.items() if key.has(t.LABELS)),
            *self._no_worse(primes, second),
        ]

    def _primed(self, name: str) -> Symbol:
        shape = self._shapes[name]
        return t.Vector(f"{name}′", shape.length) if shape.length else Symbol(f"{name}′")

    def _change(self, key: Formula, formula: Formula, scope: Scope) -> tuple[Tree, Tree]:
        """A reference to a datum or a parameter, and the term in its indices that takes its place."""
        name = str(key).partition("[")[0].strip()
        if name in self.unknowns or name not in self._shapes:
            known = ", ".join(sorted(self._shapes.keys() - self.unknowns))
            raise NotationError(f"other= replaces data and parameters ({known}), but has the key {printable(key)}")
        shape = self._shapes[name]
        own = scope.term(key, "a key of other=", vector=None) if "[" in str(key) else shape.reference()
        if shape.sizes and isinstance(formula, str) and formula.strip().rstrip("′").isidentifier():
            formula = str(own).replace(name, formula.strip(), 1)  # a family's name stands for all its entries
        value = scope.term(formula, f"the value of {name} in other=", vector=None)
        is_plain = not own.args or (isinstance(own, t.Item) and len(free_sizes(own)) == len(own.indices))
        is_alike = length_of(value) == length_of(own) and free_sizes(value).items() <= free_sizes(own).items()
        if not is_plain or any(index.args for index in own.args) or not is_alike:
            raise NotationError(f"other= takes {shape.reference()} to a term of that shape, not {own} to {value}")
        if stray := self.unknowns & shapes(value).keys():
            raise NotationError(f"other= gives {name} in terms of data and parameters, and {min(stray)} is neither")
        return own, value

    def _no_worse(self, primes: Mapping[str, Symbol], second: _Changed) -> Iterator[Tree]:
        """An optimum is no worse than any feasible point: the other optimum, and the one halfway between."""
        primal, op = self._primal, "<=" if self._primal.sense == "minimize" else ">="
        cost, constraints = primal.objective, list(primal.constraints.values())
        moved = [each for each in constraints if second(each) != each]
        ways = (
            (cost, _renamed(cost, primes), [_renamed(each, primes) for each in moved]),
            (second(_renamed(cost, primes)), second(cost), [*map(second, moved)]),
        )
        for own, rival, feasible in ways:
            yield guarded(map(_everywhere, feasible), t.Compare(own, op, rival))
        if not moved:
            references = map(primal.reference, primal.variables)
            halfway = substitute(
                cost, {each: t.Div(t.Add(each, _renamed(each, primes)), Integer(2)) for each in references}
            )
            yield t.Compare(cost, op, halfway)


class _Changed:
    """Puts other data and parameters into a formula."""

    def __init__(self, changes: Mapping[Tree, Tree]) -> None:
        self._changes = changes

    def __call__(self, tree: Tree) -> Tree:
        if shapes(tree).keys().isdisjoint(shapes(*self._changes)):
            return tree
        if isinstance(tree, t.Semidefinite):
            ((key, value),) = (pair for pair in self._changes.items() if pair[0].has(tree.family))
            if not isinstance(value, t.Item) or value.indices != key.indices:
                raise NotationError(f"{tree.family} is given as semidefinite, so other= can only give it another name")
            return t.Semidefinite(value.family, tree.size)
        return substitute(t.And(*tree.args) if isinstance(tree, t.Word) else tree, self._changes)


def _renamed(tree: Tree, symbols: Mapping[str, Symbol]) -> Tree:
    old = {shape.symbol: symbols[name] for name, shape in shapes(tree).items() if name in symbols}
    return tree.xreplace(old)


def _everywhere(condition: Tree) -> Tree:
    for name, size in free_sizes(condition).items():
        condition = t.ForAll(condition, t.index(name, size))
    return condition
