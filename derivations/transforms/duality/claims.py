"""The claims that make a dual one. Each rests on an identity, whose terms are then shown to have a sign."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from sympy import Integer

from derivations.errors import DerivationError
from derivations.language import terms as t
from derivations.language.problem import Problem
from derivations.language.terms import Tree
from derivations.language.trees import is_vector, primed, spellings, substitute
from derivations.proof.algebra.signs import guarded
from derivations.proof.algebra.summands import name_and_indices
from derivations.proof.algebra.tidy import joined, minus, summed, zero
from derivations.proof.algebra.writing import added
from derivations.proof.proposition import Proposition
from derivations.transforms.duality.elimination import Elimination
from derivations.transforms.duality.lagrange import Lagrangian
from derivations.transforms.duality.multipliers import Multiplier, times
from derivations.transforms.lowering.convexity import curvature, nonnegativity
from derivations.transforms.lowering.sides import polynomial_objective


def half(term: Tree) -> Tree:
    return t.Div(term, Integer(2))


class Duality:
    """What ties `dual`, the conditions `kkt` and the `solutions` for variables to the Lagrangian's problem."""

    def __init__(
        self, lagrangian: Lagrangian, elimination: Elimination, dual: Problem, kkt: list[Tree], solutions: list[Tree]
    ) -> None:
        self.lagrangian, self.elimination, self.dual = lagrangian, elimination, dual
        self._primal, self._own, self._solutions = lagrangian.problem, lagrangian.variables, solutions
        self._kkt = [*self._primal.given, *kkt]
        self._stationary = [*self._primal.given, *lagrangian.conditions["stationarity"]]
        self._defined = [
            guarded(each.guards, need) for each, need in lagrangian.cone_conditions() if each.conjugate != 0
        ]
        self._no_better = ">=" if lagrangian.sign > 0 else "<="
        if dual.sense == self._primal.sense or set(dual.variables) != dual.shapes.keys() & lagrangian.unknowns:
            raise DerivationError("a dual has the opposite sense, and the multipliers and variables in it as its own")

    def _copies(self, names: Iterable[str]) -> dict[str, Tree]:
        """A second point: these variables under new names."""
        taken, copies = spellings(self.lagrangian.term, *self._primal.formulas, *self.dual.formulas), {}
        for name in names:
            taken.add(copy := primed(name, taken))
            symbol = self._primal.shapes[name].symbol
            new = t.Vector(copy, symbol.length) if isinstance(symbol, t.Vector) else type(symbol)(copy)
            own = self._own[name]
            copies[name] = t.Item(new, *own.indices) if isinstance(own, t.Item) else new
        return copies

    def _feasible(self, point: Mapping[str, Tree]) -> list[Tree]:
        return [self.lagrangian.at(constraint, point) for constraint in self._primal.constraints.values()]

    def _shares(self, point: Mapping[str, Tree]) -> list[Tree]:
        """At a feasible point, no constraint adds to the Lagrangian."""
        lagrangian = self.lagrangian
        equalities = {each.weighted for each in lagrangian.linear if each.side.is_equality}
        return [zero(lagrangian.at(each, point), "==" if each in equalities else "<=") for each in lagrangian.shares]

    def _to_shares(self, point: Mapping[str, Tree]) -> list[Tree]:
        lemmas = (lemma for each in self.lagrangian.pairings for lemma in each.at_most_zero())
        return [*(self.lagrangian.at(lemma, point) for lemma in lemmas), *self._shares(point)]

    def _to_tightness(self) -> list[Tree]:
        return [lemma for each in self.lagrangian.pairings for lemma in each.is_zero()]

    def _moved(self, point: Mapping[str, Tree]) -> dict[str, Tree]:
        offsets = self.elimination.offsets
        return {name: minus(at, Integer(offsets[name])) if name in offsets else at for name, at in point.items()}

    def _along(self, steps: Mapping[str, Tree]) -> list[Tree]:
        return [self.lagrangian.along_gradient(name, step) for name, step in steps.items()]

    def _borrowed(self, name: str, step: Tree) -> Tree:
        """An entry's `step` times what its solution leaves out of its derivative: multiples of others' derivatives."""
        lagrangian, own = self.lagrangian, self._own
        parts = self.elimination.borrowed[name]
        others = {own[other]: lagrangian.gradient(other) for other in own if any(p.mentions([other]) for p in parts)}
        return substitute(joined(part.times(step) for part in parts), others)

    def _along_borrowed(self, point: Mapping[str, Tree]) -> list[Tree]:
        lagrangian = self.lagrangian
        terms = {
            name: self._borrowed(name, lagrangian.entry_of(name, point[name])) for name in self.elimination.borrowed
        }
        return [summed(term, name_and_indices(lagrangian.entries[name])[1]) for name, term in terms.items()]

    def _gap(self, objective: Tree, other: Tree, parts: Iterable[Tree]) -> Tree:
        return t.Compare(self.lagrangian.signed(minus(objective, other)), "==", added(parts))

    def weak_duality(self) -> Proposition:
        """The gap is a square, plus multipliers times slacks, plus the dual's equations times the variables."""
        primal, recovered, dropped = self._primal, self.elimination.recovered, self.elimination.dropped
        copies, at = (
            self._copies(name for name in primal.variables if name in self.dual.variables),
            self.lagrangian.at,
        )
        point = self._own | copies
        centre = {name: self._own[name] for name in copies} | recovered
        steps = {name: minus(point[name], centre[name]) for name in centre}
        shares = self._shares(copies | dropped)
        rest = {name: step for name, step in point.items() if name not in recovered}
        equations = [at(term, dropped) for term in (*self._along(self._moved(rest)), *self._along_borrowed(point))]
        parts = [at(curvature(primal), steps), *(t.Neg(share.left) for share in shares), *equations]
        return Proposition(
            t.Compare(at(primal.objective, copies), self._no_better, self.dual.objective),
            [*primal.given, *self._feasible(copies), *self.dual.constraints.values()],
            lemmas=[
                *self.lagrangian.as_polynomial(copies),
                self._gap(at(polynomial_objective(primal), copies), self.dual.objective, parts),
                *(at(lemma, steps) for lemma in nonnegativity(primal)),
                *self._to_shares(copies | dropped),
                *map(zero, equations),
            ],
            why="Every feasible value of the dual bounds every feasible value of the primal.",
        )

    def kkt_is_optimal(self) -> Proposition:
        primal, other, at = self._primal, self._copies(self._primal.variables), self.lagrangian.at
        steps = {name: minus(other[name], term) for name, term in self._own.items()}
        shares, vanishing, objective = (
            self._shares(other),
            [*self.lagrangian.shares, *self._along(steps)],
            polynomial_objective(primal),
        )
        parts = [at(curvature(primal), steps), *(t.Neg(share.left) for share in shares), *vanishing]
        return Proposition(
            t.Compare(at(primal.objective, other), self._no_better, primal.objective),
            [*self._kkt, *self._feasible(other)],
            lemmas=[
                *self.lagrangian.as_polynomial({}, other),
                self._gap(at(objective, other), objective, parts),
                *(at(lemma, steps) for lemma in nonnegativity(primal)),
                *self._to_shares(other),
                *self._to_tightness(),
                *map(zero, vanishing),
            ],
            why="No feasible point does better than one that meets the KKT conditions.",
        )

    def _vanishing(self) -> list[Tree]:
        """Terms that are zero where the gradient is, and add up to the Lagrangian less the dual's objective."""
        own, recovered = self._own, self.elimination.recovered
        halves = {name: half(minus(own[name], value)) for name, value in recovered.items()}
        middles = {name: half(t.Add(own[name], value)) for name, value in recovered.items()}
        return [*self._along(self._moved(own) | halves), *self._along_borrowed(middles)]

    def _to_solutions(self) -> list[Tree]:
        """Lemmas for each solution that rests on other derivatives than its own."""
        lemmas = []
        for name in self.elimination.borrowed:
            solution = self.elimination.solutions[name]
            error = minus(solution.left, solution.right) if is_vector(solution.left) else t.ONE
            lemmas += [times(error, self.lagrangian.gradient(name)), self._borrowed(name, error)]
        return [*map(zero, lemmas)]

    def kkt_closes_the_gap(self) -> Proposition:
        primal, vanishing = self._primal, [*map(t.Neg, self.lagrangian.shares), *self._vanishing()]
        identity = self._gap(polynomial_objective(primal), self.dual.objective, vanishing)
        lemmas = [*self.lagrangian.as_polynomial({}), identity, *self._to_tightness()]
        no_gap = t.Compare(primal.objective, "==", self.dual.objective)
        return Proposition(
            t.And(no_gap, *self._solutions, *self.dual.constraints.values()),
            self._kkt,
            lemmas=[*lemmas, *map(zero, vanishing), *self._to_solutions()],
            why="At a KKT point the multipliers are feasible for the dual, give the variables back, and leave no gap.",
        )

    def claims(self) -> dict[str, Proposition]:
        return {
            "weak duality": self.weak_duality(),
            "a KKT point is optimal": self.kkt_is_optimal(),
            "a KKT point closes the gap": self.kkt_closes_the_gap(),
        }

    def lagrangian_bounds(self) -> dict[str, Proposition]:
        lagrangian, primal = self.lagrangian, self._primal
        given = [*primal.given, *self._feasible({}), *lagrangian.conditions["dual feasibility"]]
        bound = t.Compare(primal.objective, self._no_better, lagrangian.term)
        return {"it bounds the objective": Proposition(bound, given, lemmas=self._to_shares({}))}

    def derivative(self, name: str, solved: Tree | None) -> dict[str, Proposition]:
        """The derivative of a quadratic is its central difference. It is zero exactly where `solved` holds."""
        lagrangian, given, own = self.lagrangian, [*self._primal.given, *self._defined], self._own[name]
        step = self._copies([name])[name]
        ahead, behind = ({name: t.Add(own, move)} for move in (step, t.Neg(step)))
        values = (lagrangian.at(lagrangian.term, point) for point in (ahead, behind))
        slope = self._gap(next(values), next(values), [t.Mul(Integer(2), lagrangian.along_gradient(name, step))])
        claims = {"it is the derivative": Proposition(slope, given, lemmas=lagrangian.as_polynomial(ahead, behind))}
        if solved is not None:
            claims |= _each_gives_the_other(zero(lagrangian.gradient(name)), solved, given)
        return claims

    def settling(self, settled: Multiplier, name: str | None, known: list[Tree]) -> dict[str, Proposition]:
        """A multiplier's value follows from the derivatives. One that is only chosen has to have its sign."""
        given = [*self._stationary, *self._defined, *known]
        if name is None:
            return {"it may be chosen": Proposition(settled.sign, given)}
        return {"it follows": Proposition(settled.equation, given)}

    def substitution(self) -> dict[str, Proposition]:
        term, value, vanishing = self.lagrangian.term, self.dual.objective, self._vanishing()
        lemmas = [*self.lagrangian.as_polynomial({}), self._gap(term, value, vanishing), *map(zero, vanishing)]
        given = [*self._stationary, *self._defined]
        return {"it is the Lagrangian": Proposition(t.Compare(term, "==", value), given, lemmas=lemmas)}

    def solution(self, name: str) -> dict[str, Proposition]:
        return {
            "it follows": Proposition(self.elimination.solutions[name], self._stationary, lemmas=self._to_solutions())
        }

    def dropping(self, value: Tree, sign: Tree, inequality: Tree) -> dict[str, Proposition]:
        given = self._stationary
        return {"that is its value": Proposition(value, given)} | _each_gives_the_other(sign, inequality, given)


def _each_gives_the_other(one: Tree, other: Tree, given: Iterable[Tree]) -> dict[str, Proposition]:
    return {"it follows": Proposition(other, [*given, one]), "nothing is lost": Proposition(one, [*given, other])}
