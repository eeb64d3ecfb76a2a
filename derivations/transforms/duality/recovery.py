"""From a solved dual back to every variable of the primal.

The dual's Lagrangian is the primal's, negated. So a constraint of the dual that is a variable's derivative has, but
for the factor by which it was tidied, that variable as its own multiplier.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import count

from derivations.language import terms as t
from derivations.language.terms import Tree, size_of
from derivations.language.trees import free_indices, reindex, spellings
from derivations.proof.algebra.signs import all_of
from derivations.proof.algebra.summands import Summand, derivative, name_and_indices
from derivations.proof.algebra.tidy import collected, joined, minus, negated, terms_of, zero
from derivations.proof.algebra.writing import added
from derivations.proof.proposition import Proposition
from derivations.transforms.duality.claims import half
from derivations.transforms.duality.elimination import Elimination
from derivations.transforms.duality.lagrange import Lagrangian
from derivations.transforms.duality.multipliers import Multiplier
from derivations.transforms.duality.pairings import Pairing
from derivations.transforms.duality.settling import Settled
from derivations.transforms.lowering.sides import polynomial_objective, sides
from derivations.transforms.lowering.to_qp import lowered


class Recovery:
    """Each variable in terms of the dual's variables and of the multipliers of the dual's own constraints.

    Attributes:
        prices: Those multipliers that are needed, by their position in the `sides` of the lowered dual.
        values: The variables, by name.
    """

    def __init__(self, lagrangian: Lagrangian, elimination: Elimination) -> None:
        self._lagrangian, self._elimination, self._dual = lagrangian, elimination, elimination.problem
        self._sides = sides(lowered(self._dual))
        taken = spellings(*lagrangian.problem.formulas, *self._dual.formulas) | lagrangian.unknowns
        self._unused = (name for number in count(1) if (name := f"z{number}") not in taken)
        self.prices: dict[int, Multiplier] = {}
        shares: dict[str, list[Summand]] = {name: [] for name in lagrangian.variables}
        for position, (row, _, factor) in enumerate(elimination.stated):
            for source in row.sources:
                price, (name, indices) = self._price(position), name_and_indices(source.factors[0][0])
                share = replace(Summand.of(price.term), guards=price.guards).scaled(-factor * source.coefficient)
                for index in (index for index in indices if index not in price.side.indices):
                    share *= Summand.of(t.count_of(size_of(index))) ** -1  # equal rows were stated once
                shares[name].append(share.at(dict(zip(map(str, indices), self._indices(name), strict=True))))
        # Where a solution left out a multiple of another derivative, that one's multiplier took it up.
        for name, parts in elimination.borrowed.items():
            along = [part.times(lagrangian.entries[name]).summed(*self._indices(name)) for part in parts]
            for other in shares.keys() - elimination.recovered.keys():
                shares[other] += (-each for each in derivative(along, lagrangian.entries[other]))
        priced = {name: lagrangian.whole(name, joined(collected(parts))) for name, parts in shares.items()}
        self.values = {name: self._neat(name, value, elimination.recovered) for name, value in priced.items()}
        self.values |= elimination.recovered

    def _price(self, position: int) -> Multiplier:
        if position not in self.prices:
            self.prices[position] = Multiplier(next(self._unused), self._sides[position])
        return self.prices[position]

    def _neat(self, name: str, value: Tree, point: Mapping[str, Tree]) -> Tree:
        lagrangian = self._lagrangian
        return lagrangian.writer.neat(lagrangian.at(value, point), free_indices(lagrangian.variables[name]))

    def _indices(self, name: str) -> tuple[Tree, ...]:
        return name_and_indices(self._lagrangian.entries[name])[1]

    @cached_property
    def _second(self) -> Lagrangian:
        return Lagrangian(
            self._dual,
            [self.prices.get(k) or Multiplier(next(self._unused), side) for k, side in enumerate(self._sides)],
        )

    @property
    def multipliers(self) -> list[Multiplier]:
        """The `prices`, and then the multipliers of the dual's other constraints."""
        others = (each for k, each in enumerate(self._second.multipliers) if k not in self.prices)
        return [*self.prices.values(), *others]

    @property
    def term(self) -> Tree:
        """The dual's own Lagrangian."""
        return self._second.term

    def claims(self, values: dict[str, Tree]) -> dict[str, Proposition]:
        """With weak duality, these make `values` optimal wherever the dual's own KKT conditions hold."""
        lagrangian, second, dual = self._lagrangian, self._second, self._dual
        primal, at = lagrangian.problem, lagrangian.at
        own = {name: each for name, each in lagrangian.variables.items() if name in dual.variables}
        kept = {name: half(minus(each, values[name])) for name, each in own.items()}
        vanishing = [second.along_gradient(name, step) for name, step in (second.variables | kept).items()]
        vanishing += map(t.Neg, second.shares)
        gap = lagrangian.signed(minus(at(polynomial_objective(primal), values), dual.objective))
        lemmas = [*lagrangian.as_polynomial(values), t.Compare(gap, "==", added(vanishing)), *map(zero, vanishing)]
        feasible = (at(constraint, values) for constraint in primal.constraints.values())
        conclusion = t.And(t.Compare(at(primal.objective, values), "==", dual.objective), *feasible)
        claim = Proposition(conclusion, [*dual.given, *second.kkt], lemmas=lemmas)
        return {"it is feasible, with the dual's value": claim}


class ConeRecovery(Recovery):
    """Where a derivative went into a multiplier's value, its variable comes from the cone; a slack is at its best."""

    def __init__(
        self, lagrangian: Lagrangian, elimination: Elimination, settled: list[Settled], least: Mapping[str, Tree]
    ) -> None:
        super().__init__(lagrangian, elimination)
        self._priced, self._least, self._tight = dict(self.values), least, {}
        for multiplier, name in settled:
            if name is not None and name not in least:
                pairing = next(each for each in lagrangian.pairings if each.cone == multiplier.side.cone)
                if multiplier.is_bound:
                    self._tight[name] = self._at(name, pairing.limit, pairing.function)
                else:
                    self.values[name] = self._operand(name, pairing, multiplier)
        self.values |= {**self._tight, **least}
        for _ in (*self._tight, least):
            known = {
                name: value for name, value in self.values.items() if name not in self._dual.variables or name in least
            }
            self.values |= {name: self._neat(name, self.values[name], known) for name in (*self._tight, *least)}

    def _at(self, name: str, entry: Tree, value: Tree) -> Tree:
        """The value of an entry, as that of the variable at its usual indices."""
        indices, own = name_and_indices(entry)[1], name_and_indices(self._lagrangian.variables[name])[1]
        if len(indices) > len(own):
            value = t.VectorOf(value, indices[-1])
        return reindex(value, dict(zip(map(str, indices), own, strict=False)))

    def _operand(self, name: str, pairing: Pairing, multiplier: Multiplier) -> Tree:
        """An operand of a second-order cone is the multiplier of its counterpart in the dual, negated."""
        first = next(k for k, side in enumerate(self._sides) if side.cone and side.comparison in pairing.feasible)
        price = self._price(first + 1 + [each.name for each in pairing.operands].index(multiplier.name))
        entry = Multiplier(price.name, price.side._replace(cone=None)).own
        self.prices = {k: each._replace(value=entry) if each == price else each for k, each in self.prices.items()}
        return self._at(name, multiplier.side.term, t.Neg(reindex(entry, multiplier.pins)))

    @property
    def multipliers(self) -> list[Multiplier]:
        return list(self.prices.values())

    @property
    def term(self) -> Tree:
        """With the terms of its linear constraints and of the operands in its cones that the way back needs."""
        shares = (self._lagrangian.signed(negated(each.weighted)) for each in self.prices.values())
        return added([*terms_of(self._dual.objective), *shares])

    def claims(self, values: dict[str, Tree]) -> dict[str, Proposition]:
        """The dual's rows times their multipliers are the Lagrangian's terms in these variables."""
        lagrangian, elimination = self._lagrangian, self._elimination
        given = [*lagrangian.problem.given, *lagrangian.kkt]
        priced = {name: (self._priced if name in self._least else values)[name] for name in lagrangian.variables}
        along = added(
            lagrangian.along_gradient(name, v) for name, v in priced.items() if name not in elimination.recovered
        )
        rows = added(each.weighted for each in self.prices.values() if not each.side.cone)
        spare = dict.fromkeys(elimination.dropped, t.ZERO)
        terms = t.Compare(lagrangian.at(along, spare), "==", negated(rows))
        known = {name: values[name] for name in elimination.recovered if name not in self._least}
        equations = [
            elimination.solutions[name]
            if value == elimination.recovered[name]
            else t.Compare(lagrangian.variables[name], "==", value)
            for name, value in known.items()
        ]
        equations += [t.Compare(lagrangian.variables[name], "==", value) for name, value in self._tight.items()]
        claims = {"the dual's multipliers are these variables": Proposition(terms, lagrangian.problem.given)}
        return claims | ({"a KKT point has these values": Proposition(all_of(equations), given)} if equations else {})
