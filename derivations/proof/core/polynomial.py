"""Polynomials with rational coefficients over opaque atoms: the shape of the normal form."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, TypeAlias

from derivations.errors import DerivationError

MAX_TERMS, MAX_KEY, MAX_BITS = 3000, 400_000, 8000


class TooLarge(DerivationError):
    """Expanding a formula would take too long."""


class Keyed:
    """Equal exactly when the keys are. `free` holds the free indices, `height` how many are bound in a row inside."""

    key: str
    free: frozenset[str]
    names: frozenset[str]
    height: int

    def _describe(self, key: str, parts: Iterable[Keyed]) -> None:
        if len(key) > MAX_KEY:
            raise TooLarge("the formula is too large when multiplied out")
        parts = list(parts)
        self.key = key
        self.free = frozenset().union(*(part.free for part in parts))
        self.names = frozenset().union(*(part.names for part in parts))
        self.height = max((part.height for part in parts), default=0)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Keyed) and self.key == other.key

    def __lt__(self, other: Keyed) -> bool:
        return self.key < other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return self.key


class Atom(Keyed):
    """`head(args)`. It is a scalar, a vector or, for the heads >= > == and or not, a formula.

    A "scalar" or "vector" has a `name`, and one of `indices` if it is a family. A "sum" or "least" binds `indices`.
    """

    def __init__(self, head: str, *args: Any, name: str = "", indices: tuple[str, ...] = ()) -> None:
        self.head, self.args, self.name, self.indices = head, args, name, indices
        self._describe(f"{head}:{name}[{','.join(indices)}]({','.join(arg.key for arg in args)})", args)
        if name:
            self.free, self.names = frozenset(indices), frozenset([name])
        else:
            self.free -= set(indices)
            self.height += len(indices)
        self.is_vector: bool = head == "vector" or (head == "sum" and args[0].is_vector)


Monomial: TypeAlias = tuple[tuple[Atom, int], ...]


class Poly(Keyed):
    """A sum of monomials. In a vector, each monomial holds exactly one vector atom."""

    def __init__(self, terms: Iterable[tuple[Monomial, Fraction]] = ()) -> None:
        collected: dict[Monomial, Fraction] = {}
        for monomial, coefficient in terms:
            collected[monomial] = collected.get(monomial, 0) + coefficient
        self.terms = {monomial: collected[monomial] for monomial in sorted(collected) if collected[monomial]}
        if any(c.numerator.bit_length() + c.denominator.bit_length() > MAX_BITS for c in self.terms.values()):
            raise TooLarge("a number in the formula is too large")
        shown = (f"{c}" + "".join(f"*{atom.key}^{power}" for atom, power in m) for m, c in self.terms.items())
        self._describe("{" + "+".join(shown) + "}", self.atoms)

    @staticmethod
    def of(value: Atom | Fraction | int, power: int = 1) -> Poly:
        return Poly([(((value, power),), Fraction(1))] if isinstance(value, Atom) else [((), Fraction(value))])

    @property
    def atoms(self) -> list[Atom]:
        return list(dict.fromkeys(atom for monomial in self.terms for atom, _ in monomial))

    @property
    def is_vector(self) -> bool:
        return any(atom.is_vector for atom in self.atoms)

    @property
    def constant(self) -> Fraction | None:
        """The number that this is, if it is one."""
        return None if any(self.terms) else self.terms.get((), Fraction(0))

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: Poly) -> Poly:
        return total([self, other])

    def __neg__(self) -> Poly:
        return self.scaled(-1)

    def __sub__(self, other: Poly) -> Poly:
        return self + -other

    def scaled(self, factor: Fraction | int) -> Poly:
        return Poly((monomial, factor * coefficient) for monomial, coefficient in self.terms.items())

    def __mul__(self, other: Poly) -> Poly:
        if len(self.terms) * len(other.terms) > 4 * MAX_TERMS:
            raise TooLarge("the formula has too many terms when multiplied out")
        return Poly((_times(a, b), c * d) for a, c in self.terms.items() for b, d in other.terms.items())

    def __pow__(self, exponent: int) -> Poly:
        if exponent < 2:
            return self if exponent else Poly.of(1)
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half


def _times(left: Monomial, right: Monomial) -> Monomial:
    powers = dict(left)
    for atom, power in right:
        powers[atom] = powers.get(atom, 0) + power
    # A label is -1 or +1, so its square is 1.
    reduced = ((atom, power % 2 if is_label(atom) else power) for atom, power in powers.items())
    monomial = tuple(sorted((atom, power) for atom, power in reduced if power))
    if any(power > 100 for _, power in monomial):
        raise TooLarge("a power in the formula is above 100")
    return monomial


def is_label(atom: Atom) -> bool:
    return atom.name == "y" and bool(atom.indices)


def total(polys: Iterable[Poly]) -> Poly:
    result = Poly(term for poly in polys for term in poly.terms.items())
    if len(result.terms) > MAX_TERMS:
        raise TooLarge("the formula has too many terms when multiplied out")
    return result


def product(polys: Iterable[Poly]) -> Poly:
    result = Poly.of(1)
    for poly in polys:
        result = result * poly
    return result


def single(factors: Iterable[tuple[Atom, int]], coefficient: Fraction | int = 1) -> Poly:
    """The polynomial of one monomial, whose atoms are distinct."""
    return Poly([(tuple(sorted(factors)), Fraction(coefficient))])


def open_atoms(roots: Iterable[Keyed]) -> Iterator[Atom]:
    """Every atom and formula in `roots` that is not under a binder, each once, inner ones first."""
    seen: set[Keyed] = set()

    def visit(node: Any) -> Iterator[Atom]:
        if node in seen:
            return
        seen.add(node)
        for part in node.atoms if isinstance(node, Poly) else () if node.indices else node.args:
            yield from visit(part)
        if isinstance(node, Atom):
            yield node

    for root in roots:
        yield from visit(root)
