"""From a solved dual back to every variable of the primal.

The dual's Lagrangian is the primal's, negated. So a constraint of the dual that is a variable's derivative has, but
for the factor by which it was tidied, that variable as its own multiplier.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from itertools import count

from derivations.language import terms as t
from derivations.language.terms import Tree, size_of
from derivations.language.trees import free_indices, spellings
from derivations.proof.algebra.summands import Summand, derivative, name_and_indices
from derivations.proof.algebra.tidy import collected, joined, minus
from derivations.proof.algebra.writing import added
from derivations.proof.proposition import Proposition
from derivations.transforms.duality.claims import half, zero
from derivations.transforms.duality.elimination import Elimination
from derivations.transforms.duality.lagrange import Lagrangian
from derivations.transforms.lowering.sides import polynomial_objective, sides


class Recovery:
    """Each variable in terms of the dual's variables and of the multipliers of the dual's own constraints.

    Attributes:
        second: The dual's own Lagrangian.
        prices: Those multipliers that are needed, by their comparison's position in the dual's `sides`.
        values: The variables, by name.
    """

    def __init__(self, lagrangian: Lagrangian, elimination: Elimination) -> None:
        self._lagrangian, self._dual = lagrangian, elimination.problem
        taken = spellings(*lagrangian.problem.formulas, *self._dual.formulas) | lagrangian.unknowns
        unused = (name for number in count(1) if (name := f"z{number}") not in taken)
        needed = [position for position, each in enumerate(elimination.stated) if each.row.sources]
        names = {position: next(unused) for position in needed}
        by_key = defaultdict(list)
        for position, side in enumerate(sides(self._dual)):
            by_key[side.key].append(names.get(position) or next(unused))
        self.second = Lagrangian(self._dual, by_key)
        self.prices = {position: self.second.multipliers[position] for position in needed}
        shares: dict[str, list[Summand]] = {name: [] for name in lagrangian.variables}
        for position, price in self.prices.items():
            row, _, factor = elimination.stated[position]
            for source in row.sources:
                name, indices = name_and_indices(source.factors[0][0])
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
        self.values = {
            name: lagrangian.writer.neat(
                lagrangian.at(value, elimination.recovered), free_indices(lagrangian.variables[name])
            )
            for name, value in priced.items()
        } | elimination.recovered

    def _indices(self, name: str) -> tuple[Tree, ...]:
        return name_and_indices(self._lagrangian.entries[name])[1]

    def claims(self, values: dict[str, Tree]) -> dict[str, Proposition]:
        """With weak duality, these make `values` optimal wherever the dual's own KKT conditions hold."""
        lagrangian, second, dual = self._lagrangian, self.second, self._dual
        primal, at = lagrangian.problem, lagrangian.at
        kept = {
            name: half(minus(own, values[name])) for name, own in lagrangian.variables.items() if name in dual.variables
        }
        vanishing = [second.along_gradient(name, step) for name, step in (second.variables | kept).items()]
        vanishing += [t.Neg(each.weighted) for each in second.multipliers]
        gap = lagrangian.signed(minus(at(polynomial_objective(primal), values), dual.objective))
        lemmas = [*lagrangian.as_polynomial(values), t.Compare(gap, "==", added(vanishing)), *map(zero, vanishing)]
        feasible = (at(constraint, values) for constraint in primal.constraints.values())
        conclusion = t.And(t.Compare(at(primal.objective, values), "==", dual.objective), *feasible)
        return {
            "it is feasible, with the dual's value": Proposition(conclusion, [*dual.given, *second.kkt], lemmas=lemmas)
        }
