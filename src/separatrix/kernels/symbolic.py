"""Polynomials and square roots with rational coefficients.

SymPy takes half of the command line's time budget to import, so the little algebra that feature maps need is done
here, and SymPy receives only finished results.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

ONE = Fraction(1)


class Atom(NamedTuple):
    """What a polynomial does not look inside: a column, or a function (or "reciprocal") of another polynomial."""

    function: str = ""
    column: int = 0
    argument: "Poly | None" = None
    other: "Poly | None" = None  # The second argument of min or max.

    @property
    def arguments(self) -> tuple["Poly", ...]:
        return tuple(poly for poly in (self.argument, self.other) if poly is not None)


Monomial = tuple[tuple[Atom, int], ...]


@dataclass(frozen=True, order=True)
class Poly:
    """A sum of terms, from low degree to high. None has the coefficient zero."""

    terms: tuple[tuple[Monomial, Fraction], ...] = ()

    @classmethod
    def of(cls, terms: Iterable[tuple[Monomial, Fraction]]) -> "Poly":
        total: dict[Monomial, Fraction] = defaultdict(Fraction)
        for monomial, coefficient in terms:
            total[monomial] += coefficient
        return cls(tuple((monomial, total[monomial]) for monomial in sorted(total, key=rank) if total[monomial]))

    @classmethod
    def constant(cls, value: Fraction) -> "Poly":
        return cls.of([((), value)])

    @classmethod
    def atom(cls, atom: Atom) -> "Poly":
        return cls(((((atom, 1),), ONE),))

    @classmethod
    def sum(cls, parts: Iterable["Poly"]) -> "Poly":
        return cls.of(term for part in parts for term in part.terms)

    @property
    def offset(self) -> Fraction:
        """The constant term."""
        return self.terms[0][1] if self.terms and not self.terms[0][0] else Fraction(0)

    @property
    def is_constant(self) -> bool:
        return not any(monomial for monomial, _ in self.terms)

    def leading_first(self) -> list[tuple[Monomial, Fraction]]:
        """The terms as one writes them, from high degree to low."""
        return sorted(self.terms, key=lambda term: -rank(term[0])[0])

    def __mul__(self, other: "Poly | Fraction") -> "Poly":
        if not isinstance(other, Poly):
            return Poly(tuple((monomial, c * other) for monomial, c in self.terms if other))
        return Poly.of((_times(m, n), c * d) for m, c in self.terms for n, d in other.terms)

    def substituted(self, column: Callable[[int], "Poly"], call: Callable[[Atom], "Poly"] | None = None) -> "Poly":
        """With a formula in place of each column. ``call`` may simplify a function once its arguments are new."""

        def value(atom: Atom) -> Poly:
            if atom.argument is None:
                return column(atom.column)
            return (call or Poly.atom)(Atom(atom.function, 0, *(p.substituted(column, call) for p in atom.arguments)))

        return Poly.sum(
            reduce(Poly.__mul__, (f for atom, power in monomial for f in [value(atom)] * power), Poly.constant(c))
            for monomial, c in self.terms
        )

    def evaluate(
        self, column: Callable[[int], Any], call: Callable[..., Any], number: Callable[[Fraction], Any]
    ) -> list[Any]:
        """The value of each term, in whatever arithmetic the three functions speak: fractions, arrays or SymPy."""

        def value(atom: Atom) -> Any:
            if atom.argument is None:
                return column(atom.column)
            arguments = (sum(poly.evaluate(column, call, number), number(Fraction(0))) for poly in atom.arguments)
            return call(atom.function, *arguments)

        return [
            math.prod((value(atom) ** power for atom, power in monomial), start=number(coefficient))
            for monomial, coefficient in self.terms
        ]

    def to_sympy(self, names: Sequence[str], number: Callable[[Fraction], Any] | None = None) -> Any:
        import sympy

        def call(function: str, argument: Any) -> Any:
            return (
                1 / argument if function == "reciprocal" else getattr(sympy, function.replace("abs", "Abs"))(argument)
            )

        return sympy.Add(*self.evaluate(lambda j: sympy.Symbol(names[j]), call, number or sympy.Rational))


def rank(monomial: Monomial) -> tuple[int, list[tuple[Atom, int]]]:
    """The textbook order: 1, x1, x2, x1², x1·x2, x2²."""
    return sum(power for _, power in monomial), [(atom, -power) for atom, power in monomial]


def _times(left: Monomial, right: Monomial) -> Monomial:
    powers = Counter(dict(left))
    powers.update(dict(right))
    return tuple(sorted(powers.items()))


@dataclass(frozen=True)
class Surd:
    """coefficient·√radicand."""

    coefficient: Fraction
    radicand: int = 1

    @classmethod
    def root(cls, square: Fraction) -> "Surd":
        """√square, with whole squares and all small square factors taken out.

        >>> Surd.root(Fraction(9, 8))
        Surd(coefficient=Fraction(3, 4), radicand=2)
        """
        (top, above), (bottom, below) = _split_square(square.numerator), _split_square(square.denominator)
        return cls(Fraction(top, bottom * below), above * below)

    def __mul__(self, factor: Fraction) -> "Surd":
        return Surd(self.coefficient * factor, self.radicand if factor else 1)

    def __float__(self) -> float:
        return float(self.approximate())

    def approximate(self) -> Decimal:
        return Decimal(self.coefficient.numerator) / self.coefficient.denominator * Decimal(self.radicand).sqrt()

    @property
    def square(self) -> Fraction:
        return self.coefficient**2 * self.radicand

    def simplest(self) -> Any:
        """A Fraction if rational, else SymPy."""
        return self.coefficient if self.radicand == 1 else self.to_sympy()

    def to_sympy(self) -> Any:
        import sympy

        # SymPy would spend seconds on factoring a long radicand.
        root = sympy.sqrt(self.radicand, evaluate=self.radicand < 10**40)
        return sympy.Mul(sympy.Rational(self.coefficient), root, evaluate=self.radicand < 10**40)


def _split_square(n: int) -> tuple[int, int]:
    """(a, b) with n = a²·b."""
    outside, inside = 1, 1
    for factor in range(2, 1000):
        if factor * factor > n:
            break
        while n % (factor * factor) == 0:
            n, outside = n // (factor * factor), outside * factor
        if n % factor == 0:
            n, inside = n // factor, inside * factor
    root = math.isqrt(n)
    return (outside * root, inside) if root * root == n else (outside, inside * n)


def digits_of(number: Fraction | int) -> str:
    """``str`` without Python's limit on the length of an integer."""
    top, bottom = Decimal(number.numerator), Decimal(number.denominator)
    return f"{top}" if bottom == 1 else f"{top}/{bottom}"
