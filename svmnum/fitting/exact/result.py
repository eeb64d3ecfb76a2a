"""What `fit_exact` returns, and its worked solution."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np
import sympy

from svmnum.fitting.exact.kernels import PolynomialKernel
from svmnum.fitting.exact.writing import ROUNDED, fitted, is_long, listed, summed, tabulars, tex, text

_LOWERED, _RAISED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"), str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_COORDINATES = 4  # that a sheet's table has room for


@dataclass(frozen=True, repr=False)
class ExactResult:
    """The hinge optimum in fractions. It has the fields of `fit`'s result, and prints as a worked solution.

    Attributes:
        theta: The coefficients. With a kernel it is empty, and `beta` stands for it.
        theta0: The midpoint of `theta0_interval`.
        theta0_interval: The least and the greatest optimal intercept.
        objective: ‖θ‖²/2 + C Σ slack.
        gap: The objective less the dual value at `alpha`, which is 0.
        margin: 1/‖θ‖, as a sympy number; infinite at θ = 0.
        slack: Each row's hinge loss, max(0, 1 - m).
        support: The rows whose `alpha` is not zero, as indices into X. The worked solution counts points from 1.
        alpha: One optimal multiplier a row.
        classes: The labels that count as y = -1 and y = +1.
        y: Each row's label as -1 or +1.
        m: Each row's y f(x).
        C: The cost, or `math.inf`.
        other_alpha: Other optimal multipliers, if there are any. Every mix of the two is optimal as well.
        X: The points, unless a kernel matrix was given.
        kernel: The `degree`, `gamma` and `coef0` of a polynomial kernel.
    """

    theta: tuple[Fraction, ...]
    theta0: Fraction
    theta0_interval: tuple[Fraction, Fraction]
    objective: Fraction
    gap: Fraction
    margin: sympy.Expr
    slack: tuple[Fraction, ...]
    support: tuple[int, ...]
    alpha: tuple[Fraction, ...]
    classes: tuple[Any, Any]
    y: tuple[int, ...]
    m: tuple[Fraction, ...]
    C: Fraction | float
    other_alpha: tuple[Fraction, ...] | None
    X: tuple[tuple[Fraction, ...], ...] | None
    kernel: PolynomialKernel | None

    @property
    def alpha_is_unique(self) -> bool:
        """Whether `alpha` is the only optimum of the dual."""
        return self.other_alpha is None

    @property
    def beta(self) -> tuple[Fraction, ...]:
        """Each row's αy, so that f(x) = Σ β k(xᵢ, x) + θ₀."""
        return tuple(alpha * y for alpha, y in zip(self.alpha, self.y, strict=True))

    def __repr__(self) -> str:
        low, high = self.theta0_interval
        penalty = self._square / 2
        interval = "" if low == high else f"   (the middle of [{text(low)}, {text(high)}], all of it optimal)"
        parts = f" + C Σ slack = {text(penalty)} + {text(self.objective - penalty)}" * any(self.slack)
        facts = {"θ": listed(map(text, self.theta))} if self.theta else dict(self._kernel_facts(False))
        facts |= {"θ₀": text(self.theta0) + interval, "margin": f"1/‖θ‖ = {self._margin(False)}"}
        facts["objective"] = f"‖θ‖²/2{parts} = {text(self.objective)}"
        columns = {"i": [str(i + 1) for i in range(len(self.y))], "y": [f"{y:+d}" for y in self.y]}
        for name, numbers in self._columns("slack", "α", "α′").items():
            columns[name] = [*map(text, numbers)]
        aligned = (
            [cell.rjust(max(map(len, [name, *cells]))) for cell in [name, *cells]] for name, cells in columns.items()
        )
        meaning = "m = y (⟨θ, x⟩ + θ₀) and θ = Σ α y x" if self.theta else "m = y f(x) and f(x) = Σ α y k(xᵢ, x) + θ₀"
        lines = [
            *(f"{name:9} = {value}" for name, value in facts.items()),
            "",
            *map("  ".join, zip(*aligned, ["role", *map(role, self.m)], strict=True)),
            "",
            f"The KKT conditions hold in exact arithmetic, with {meaning}.",
        ]
        if not self.alpha_is_unique:
            lines.append("α is not unique: α′ is optimal too, and so is every mix of the two.")
        if any("≈" in line for line in lines if not line.startswith("margin")):
            lines.append(f"≈ {ROUNDED}")
        return "\n".join(lines)

    def latex(self) -> str:
        """The worked solution, for a sheet: the problem, the optimum, a table of the points, and why it is optimal.

        Returns:
            LaTeX to paste into a document that loads amsmath.
        """
        is_soft, (low, high) = isinstance(self.C, Fraction), self.theta0_interval
        objective = r"\tfrac{1}{2} \|\theta\|^2" + r" + C \sum_i \zeta_i" * is_soft
        if isinstance(self.C, Fraction):
            task = rf"$y_i f(x_i) \ge 1 - \zeta_i$ and $\zeta_i \ge 0$, with $C = {tex(self.C)}$"
            conditions = r"$0 \le \alpha_i \le C$, $\alpha_i = 0$ where $m_i > 1$, and $\alpha_i = C$ where $m_i < 1$"
        else:
            task, conditions = (
                r"$y_i f(x_i) \ge 1$",
                r"$\alpha_i \ge 0$, $m_i \ge 1$, and $\alpha_i = 0$ where $m_i > 1$",
            )
        score = r"\langle \theta, x \rangle" if self.theta else r"\sum_i \alpha_i y_i k(x_i, x)"
        facts = dict(self._kernel_facts(True))
        if self.theta:
            facts[r"\theta"] = rf"\sum_i \alpha_i y_i x_i = {listed(map(tex, self.theta))}"
        parts = f"{tex(self._square / 2)} + {tex(self.objective - self._square / 2)} = " * any(self.slack)
        facts |= {r"\theta_0": tex(self.theta0), r"1/\|\theta\|": self._margin(True)}
        facts[objective] = parts + tex(self.objective)
        lines = [
            rf"Minimise ${objective}$ subject to {task}, where $f(x) = {score} + \theta_0$. The optimum has",
            r"\begin{align*}",
            " \\\\\n".join(f"{name} &= {fitted(value)}" for name, value in facts.items()),
            r"\end{align*}",
            rf"Every $\theta_0$ from ${tex(low)}$ to ${tex(high)}$ is optimal; the table is for the middle."
            * (low < high),
            self._tabular(is_soft),
            rf"With $m_i = y_i f(x_i)$, the KKT conditions hold: $\sum_i \alpha_i y_i = 0$, {conditions}.",
            rf"The dual has the same value: $\sum_i \alpha_i - \tfrac{{1}}{{2}} \|\theta\|^2 = "
            f"{tex(sum(self.alpha, Fraction(0)))} - {tex(self._square / 2)} = {tex(self.objective)}$.",
            "The multipliers are unique."
            if self.alpha_is_unique
            else r"The multipliers are not unique: $\alpha'$ is optimal too, and so is every mix of the two.",
        ]
        if any(r"{\approx}" in line for line in lines):
            lines.append(rf"$\approx$ {ROUNDED}")
        return "\n".join(filter(None, lines))

    @property
    def _square(self) -> Fraction:
        """‖θ‖², as the objective and the dual's value are equal."""
        return 2 * (sum(self.alpha, Fraction(0)) - self.objective)

    def _columns(self, slack: str, alpha: str, other: str) -> dict[str, tuple[Fraction, ...]]:
        columns = {"m": self.m, slack: self.slack, alpha: self.alpha}
        return columns if self.other_alpha is None else columns | {other: self.other_alpha}

    def _tabular(self, is_soft: bool) -> str:
        columns = {"i": [str(i + 1) for i in range(len(self.y))]}
        if self.X is not None and len(self.X[0]) <= _MOST_COORDINATES and not any(map(is_long, chain(*self.X))):
            columns["x_i"] = [listed(map(tex, point)) if point[1:] else tex(point[0]) for point in self.X]
        columns["y_i"] = [f"{y:+d}" for y in self.y]
        for name, numbers in self._columns(r"\zeta", r"\alpha", r"\alpha'").items():
            if is_soft or name != r"\zeta":
                columns[f"{name}_i"] = [*map(tex, numbers)]
        lines = zip(*([f"${cell}$" for cell in cells] for cells in columns.values()), map(role, self.m), strict=True)
        return tabulars("r" * len(columns) + "l", [*(f"${name}$" for name in columns), "role"], [*lines])

    def _kernel_facts(self, as_latex: bool) -> Iterator[tuple[str, str]]:
        def power(base: str, exponent: int) -> str:
            return base + (f"^{{{exponent}}}" if as_latex else str(exponent).translate(_RAISED)) * (exponent != 1)

        def coordinate(j: int) -> str:
            return f"u_{{{j}}}" if as_latex else f"x{j}".translate(_LOWERED)

        if self.kernel is None:
            return
        product = r"\langle a, b \rangle" if as_latex else "⟨a, b⟩"
        base = summed([(self.kernel.gamma, product), (self.kernel.coef0, "")], as_latex)
        yield "k(a, b)", power(f"({base})", self.kernel.degree)
        if (f := self.kernel.score(np.array(self.X), np.array(self.beta), self.theta0)) is not None:
            terms = [
                (Fraction(factor.p, factor.q), "".join(power(coordinate(j), k) for j, k in enumerate(powers, 1) if k))
                for powers, factor in f.terms(order="grlex")
            ]
            yield "f(u)" if as_latex else "f(x)", summed(terms, as_latex)

    def _margin(self, as_latex: bool) -> str:
        if not self._square:
            return r"\infty" if as_latex else "∞"
        decimal = sympy.Float(self.margin.evalf(), 6)
        if is_long(self._square):
            return sympy.latex(decimal) + r"\dots" if as_latex else f"{decimal}…"
        exact = sympy.latex(self.margin).replace(r"\frac", r"\tfrac") if as_latex else str(self.margin)
        if self.margin.is_Rational:
            return exact
        return rf"{exact} \approx {sympy.latex(decimal)}" if as_latex else f"{exact} ≈ {decimal}"


def role(m: Fraction) -> str:
    """Where a point with the margin m lies."""
    if m <= 0:
        return "misclassified" if m else "inside the margin, at the boundary"
    return "outside the margin" if m > 1 else "on the margin" if m == 1 else "inside the margin"
