"""Chooses among equally good multipliers, so that a point which changes nothing also leaves the rings alone."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from separatrix.exact.decimal_optimum import tolerance_of
from separatrix.exact.optimum import Optimum

MAX_TIED_ROWS = 16  # Each may cost a solve.


def is_as_good(part: Optimum, whole: Optimum) -> bool:
    """Whether the multipliers for some of the rows, with 0 for the rest, are optimal for all: the duals then agree."""
    return whole.dual - part.dual <= tolerance_of(whole) * whole.dual


def sparing(optimum: Optimum, newest: int | None, solve: Callable[[list[int]], Optimum | None]) -> Optimum:
    """The same w and b, giving the multiplier 0 where it can: to ``newest``, then to the other rows from the last.

    Only a row on the margin has a choice. ``solve`` finds the optimum for some of the rows.
    """
    tied = optimum.on_margin
    order = [*([newest] if newest in tied else []), *(reversed(tied) if len(tied) <= MAX_TIED_ROWS else [])]
    allowed = sorted({*optimum.support, *tied})
    for row in dict.fromkeys(order):
        if optimum.other_alpha is None:
            break
        others = [i for i in allowed if i != row]
        if not optimum.alpha[row]:
            allowed = others
        elif (part := solve(others)) and is_as_good(part, optimum):
            allowed, alpha = others, dict(zip(others, part.alpha, strict=True))
            optimum = replace(optimum, alpha=tuple(alpha.get(i, Fraction(0)) for i in range(len(optimum.alpha))))
    return optimum
