"""The rules of proof. A goal is proved by denying it and reaching a contradiction; a tactic can only call these."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from copy import copy
from itertools import count, product
from typing import Any

from sympy import Symbol

from derivations.language.terms import INDEX, Condition, Item, Tree
from derivations.language.trees import free_indices, is_vector, primed, spellings
from derivations.proof.core import axioms
from derivations.proof.core.algebra import TRUE, compare, negation, rename, summed
from derivations.proof.core.polynomial import Atom, Poly, TooLarge, open_atoms
from derivations.proof.core.solver import Budget, solve

MAX_INSTANCES = 3000


def is_fixed(index: str) -> bool:
    """Whether `index` stands for one observation. No user's name starts like this; any other means "for every"."""
    return index.startswith("@")


def sums_in(roots: Iterable[Poly | Atom]) -> set[Atom]:
    return {atom for atom in open_atoms(roots) if atom.head == "sum" and not atom.is_vector}


def generalised(trees: Iterable[Tree], term: Tree) -> list[Tree]:
    """What holds with an unknown family in place of `term`, a scalar in i, holds with the term."""
    assert free_indices(term) == ("i",) and not is_vector(term) and not isinstance(term, Condition)
    trees = list(trees)
    unknown = Item(Symbol(primed("$term", spellings(*trees))), INDEX)
    return [tree.xreplace({term: unknown}) for tree in trees]


def with_meanings(formulas: Iterable[Atom]) -> list[Atom]:
    """`formulas` together with the meaning of each atom in them."""
    facts, done = list(formulas), {TRUE}
    new = facts
    while new:
        atoms = [atom for atom in open_atoms(new) if atom not in done]
        done.update(atoms)
        new = [fact for fact in map(axioms.meaning, atoms) if fact != TRUE]
        facts = facts + new
    return facts


class Context:
    """What follows from the hypotheses and from the goal being false at some observations."""

    def __init__(self, hypotheses: Iterable[Atom], goal: Atom, budget: Budget) -> None:
        self._budget, self._numbers = budget, count()
        self.gave_up = False  # whether the last question might go otherwise with more effort
        self._observations: list[str] = []
        denial = negation(rename(goal, {index: self._observation() for index in sorted(goal.free)}))
        self._facts = dict.fromkeys([*hypotheses, denial])

    def copy(self) -> Context:
        """A context in which to try further facts. The two go on sharing one supply of new names."""
        twin = copy(self)
        twin._facts, twin._observations = dict(self._facts), list(self._observations)
        return twin

    def _observation(self) -> str:
        self._observations.append(f"@{next(self._numbers)}")
        return self._observations[-1]

    def use(self, axiom: Callable[..., Atom], *arguments: Any) -> None:
        assert axiom in axioms.INSTANTIABLE
        self._facts[axiom(*arguments)] = None

    def name_smallest(self, atom: Atom) -> None:
        """Names an observation at which a `smallest` is attained."""
        assert atom.head == "least"
        assert all(map(is_fixed, atom.free)), "a witness cannot depend on an index that varies"
        self._facts[axioms.smallest(atom, self._observation())] = None

    def name_least_term(self, term: Poly) -> None:
        """Names an observation at which `term`, a scalar in i, is least."""
        assert all(map(is_fixed, term.free - {"i"})), "a witness cannot depend on an index that varies"
        self._facts[axioms.least_term(term, "i", self._observation())] = None

    def sum_rule(self, term: Poly, relation: str, effort: int, aids: Iterable[tuple] = (), local: bool = True) -> bool:
        """If `term relation 0` holds at arbitrary observations, it holds for the sum over i, which bounds each term.

        `aids` are axioms with their arguments. `local` leaves out the facts about other sums, which slow z3 down.
        """
        assert relation in (">=", ">", "==")
        arbitrary = {index: f"@{next(self._numbers)}" for index in sorted(term.free) if not is_fixed(index)}
        denial = negation(compare(relation, rename(term, arbitrary)))
        inner, own = self.copy(), sums_in([term])
        for axiom, *arguments in aids:
            inner.use(axiom, *arguments)
        if local:
            inner._facts = {fact: None for fact in inner._facts if all(s.free or s in own for s in sums_in([fact]))}
        observations = [*arbitrary.values(), *filter(is_fixed, sorted(term.free))]
        if not self._unsatisfiable([*inner.instances(observations), denial], effort):
            return False
        self._facts[compare(relation, summed(term, "i"))] = None
        if "i" in term.free:
            self._facts[compare(">=", summed(term, "i") - term)] = None
        return True

    def instances(self, observations: list[str] | None = None) -> list[Atom]:
        """Each fact at each choice of observations. There is always one to choose, since n >= 1."""
        observations = observations or self._observations or [self._observation()]
        found: dict[Atom, None] = {}
        for fact in self._facts:
            varying = sorted(index for index in fact.free if not is_fixed(index))
            if len(found) + len(observations) ** len(varying) > MAX_INSTANCES:
                raise TooLarge("the statement has too many instances")
            for choice in product(observations, repeat=len(varying)):
                self._budget.check()
                found[rename(fact, dict(zip(varying, choice, strict=True)))] = None
        return list(found)

    def is_contradictory(self, effort: int) -> bool:
        return self._unsatisfiable(self.instances(), effort)

    def _unsatisfiable(self, formulas: list[Atom], effort: int) -> bool:
        status = solve(with_meanings(formulas), effort, self._budget).status
        self.gave_up = status == "unknown"
        return status == "unsat"
