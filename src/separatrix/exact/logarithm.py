"""The numbers that logarithms of probabilities and of normal densities give."""

import decimal
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

ZERO, ONE = Fraction(0), Fraction(1)


@dataclass(frozen=True)
class Log:
    """rational + ln(square)/2. Two of them are equal only if both parts are, since e to a fraction is irrational."""

    rational: Fraction = ZERO
    square: Fraction = ONE

    @classmethod
    def of(cls, value: Fraction) -> "Log":
        return cls(ZERO, value**2)

    def __add__(self, other: "Log") -> "Log":
        return Log(self.rational + other.rational, self.square * other.square)

    def __sub__(self, other: "Log") -> "Log":
        return self + -other

    def __neg__(self) -> "Log":
        return Log(-self.rational, 1 / self.square)

    def times(self, factor: Fraction | int) -> "Log":
        """Only a whole factor keeps the logarithm's argument rational."""
        assert self.square == 1 or factor.denominator == 1
        return Log(self.rational * factor, self.square**factor.numerator if self.square != 1 else ONE)

    def __lt__(self, other: "Log") -> bool:
        return (self - other).approximate() < 0

    @property
    def root(self) -> Fraction | None:
        """√square, if that is a fraction."""
        root = Fraction(math.isqrt(self.square.numerator), math.isqrt(self.square.denominator))
        return root if root**2 == self.square else None

    def approximate(self) -> decimal.Decimal:
        """The value to at least 20 digits, however much the two parts cancel."""
        if self == Log():
            return decimal.Decimal(0)
        digits = 40
        while True:
            with decimal.localcontext(decimal.Context(prec=digits)):
                rational, log = to_decimal(self.rational), to_decimal(self.square).ln() / 2
                if abs(rational + log) > (1 + abs(rational) + abs(log)).scaleb(22 - digits):
                    return rational + log
            digits *= 2

    def to_sympy(self) -> Any:
        import sympy

        log = sympy.log(sympy.Rational(self.root or self.square))
        return sympy.Rational(self.rational) + (log if self.root else log / 2)


def to_decimal(value: Fraction) -> decimal.Decimal:
    return decimal.Decimal(value.numerator) / value.denominator
