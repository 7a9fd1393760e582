"""Chooses among equally good multipliers, so that a point which changes nothing also leaves the rings alone."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from separatrix.exact.optimum import Optimum, find_optimum

MAX_TIED_ROWS = 16  # Each may cost a solve.


def sparing(optimum: Optimum, newest: int | None) -> Optimum:
    """The same w and b, giving the multiplier 0 where it can: to ``newest``, then to the other rows from the last.

    A row can be spared exactly if the dual reaches the same value without it. Only a row on the margin has a choice.
    """
    tied = optimum.on_margin
    order = [*([newest] if newest in tied else []), *(reversed(tied) if len(tied) <= MAX_TIED_ROWS else [])]
    allowed = {*optimum.support, *tied}
    for row in dict.fromkeys(order):
        if optimum.other_alpha is None:
            break
        if spared := _among(sorted(allowed - {row}), optimum) if optimum.alpha[row] else optimum:
            optimum = spared
            allowed.remove(row)
    return optimum


def _among(rows: Sequence[int], optimum: Optimum) -> Optimum | None:
    """The optimum with every other multiplier at 0, if it has such a form."""
    problem = optimum.problem
    points, labels = tuple(problem.points[i] for i in rows), tuple(problem.labels[i] for i in rows)
    found = find_optimum(replace(problem, points=points, labels=labels)) if len(set(labels)) == 2 else None
    if not isinstance(found, Optimum) or found.dual != optimum.dual:
        return None
    alpha = dict(zip(rows, found.alpha, strict=True))
    return replace(optimum, alpha=tuple(alpha.get(i, Fraction(0)) for i in range(len(problem.points))))
