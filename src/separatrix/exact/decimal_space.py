"""Kernel values that are not fractions, such as exp(-2), in decimals of many digits."""

import decimal
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

import numpy as np

from separatrix._types import Array
from separatrix.exact.logarithm import to_decimal

# A wide kernel makes rows nearly alike, and solving for their multipliers then cancels dozens of digits.
CONTEXT = decimal.Context(prec=100)
KERNEL_PLACES = 90
FLAT = Decimal("1e-80")  # Less curvature than this is the rounding of the kernel's values.


@lru_cache(maxsize=4096)  # Leaving a row out asks for the same values again.
def decayed(exponent: Fraction) -> Fraction:
    """exp(-exponent), to KERNEL_PLACES."""
    with decimal.localcontext(CONTEXT):
        return Fraction(round(to_decimal(-exponent).exp(), KERNEL_PLACES))


@dataclass(frozen=True, eq=False)
class DecimalSpace:
    """The rows as a matrix of kernel values, each a Decimal. Use it under CONTEXT."""

    gram: Array

    tolerance = 1e-55

    def residuals(self, beta: Array, target: Array) -> tuple[Array, int]:
        return target - self.gram @ beta, 1

    def direction(self, rows: list[int], slopes: Array, denominator: int) -> tuple[Array, bool]:
        """Newton's step for rows[1:] against rows[0], or else a flat direction, by Gaussian elimination."""
        gram = self.gram[np.ix_(rows, rows)]
        system = np.column_stack([gram[1:, 1:] - gram[1:, :1] - gram[:1, 1:] + gram[0, 0], slopes])
        size = len(system)
        for k in range(size):
            if system[k, k] <= FLAT:
                flat = [*-_substitute(system[:k, :k], system[:k, k]), Decimal(1)] + [Decimal(0)] * (size - k - 1)
                return np.array([value if abs(value) > self.tolerance else 0 for value in flat], dtype=object), True
            system[k + 1 :, k + 1 :] -= np.outer(system[k + 1 :, k] / system[k, k], system[k, k + 1 :])
        return _substitute(system[:, :-1], system[:, -1]), False


def _substitute(triangle: Array, right: Array) -> Array:
    solution = np.zeros(len(right), dtype=object)
    for k in reversed(range(len(right))):
        solution[k] = (right[k] - triangle[k, k + 1 :] @ solution[k + 1 :]) / triangle[k, k]
    return solution
