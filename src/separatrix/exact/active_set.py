"""Solves a dual problem exactly: floating point guesses, and the same method finishes in rational arithmetic.

The *free* variables are those strictly between their bounds. A round starts at the optimum over the free variables,
lets in the variable that violates optimality most, and then steps towards the new optimum, dropping each variable
that meets a bound. Since no free variable starts a round at a bound, its first step has positive length, however
many rows tie or coincide. So the objective rises strictly, no set of free variables recurs, and the method ends.
"""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from separatrix._types import Array
from separatrix.exact.decimal_space import DecimalSpace
from separatrix.exact.space import ExactSpace, FloatSpace

# Up to here the exact method is instant alone, and ties break the same way on every machine.
UNGUESSED_CELLS = 120
GUESS_STEPS_PER_ROW = 20


class Dual(NamedTuple):
    """Maximise target·beta - beta'K·beta/2 over lower <= beta <= upper, with sum(beta) = 0. Zero is feasible."""

    target: Array
    lower: Array
    upper: Array

    @classmethod
    def of(cls, target: Any, lower: Any, upper: Any) -> "Dual":
        return cls(*(np.array(values, dtype=object) for values in (target, lower, upper)))

    @classmethod
    def of_margin(cls, signs: Sequence[int], C: Any) -> "Dual":
        """A support vector machine's, in beta = y·alpha."""
        return cls.of(signs, [-C if s < 0 else 0 for s in signs], [C if s > 0 else 0 for s in signs])


class Outcome(NamedTuple):
    beta: Array
    ray: Array | None  # A direction in which the objective grows for ever; None if beta is optimal.


def maximise(space: ExactSpace, dual: Dual) -> Outcome:
    start = np.full(len(dual.target), Fraction(0))
    if space.whole.size > UNGUESSED_CELLS:
        start = _guess(space, dual, start)
    return ascend(space, dual, start)


def ascend(
    space: ExactSpace | FloatSpace | DecimalSpace, dual: Dual, beta: Array, max_steps: int | None = None
) -> Outcome:
    free = [int(i) for i in np.flatnonzero((dual.lower < beta) & (beta < dual.upper))]
    settled = len(free) <= 1
    for _ in itertools.islice(itertools.count(), max_steps):
        residuals, denominator = space.residuals(beta, dual.target)
        if settled:
            entering = _entering(dual, beta, residuals, free, space.tolerance)
            if not entering:
                break
            free += entering
        slopes = residuals[free[1:]] - residuals[free[0]]
        direction, flat = space.direction(free, slopes, denominator)
        if flat and direction @ slopes < 0:
            direction = -direction
        change = dict(zip(free, [-direction.sum(), *direction], strict=True))
        bounds = {i: dual.upper[i] if d > 0 else dual.lower[i] for i, d in change.items() if d}
        room = {i: (bound - beta[i]) / change[i] for i, bound in bounds.items() if abs(bound) != math.inf}
        step = min([math.inf if flat else 1, *room.values()])
        if step == math.inf:
            ray = beta * 0
            ray[free] = list(change.values())
            return Outcome(beta, ray)
        for i, d in change.items():
            beta[i] = bounds[i] if room.get(i) == step else beta[i] + step * d
        free = [i for i in free if dual.lower[i] < beta[i] < dual.upper[i]]
        settled = (step == 1 and not flat) or len(free) <= 1
    return Outcome(beta, None)


def _entering(dual: Dual, beta: Array, residuals: Array, free: list[int], tolerance: float) -> list[int]:
    """The worst violator; with no free variable to balance its move, the worst pair. Empty at the optimum."""
    can_rise, can_fall = beta < dual.upper, beta > dual.lower
    can_rise[free] = can_fall[free] = False
    rising, falling = np.flatnonzero(can_rise), np.flatnonzero(can_fall)
    up = [int(rising[residuals[rising].argmax()])] if len(rising) else []
    down = [int(falling[residuals[falling].argmin()])] if len(falling) else []
    if not free:
        return down + up if up and down and residuals[up[0]] - residuals[down[0]] > tolerance else []
    level = residuals[free[0]]
    violations = {i: residuals[i] - level for i in up} | {i: level - residuals[i] for i in down}
    worst = sorted(violations, key=lambda i: -violations[i])[:1]
    return [i for i in worst if violations[i] > tolerance]


def _guess(space: ExactSpace, dual: Dual, zero: Array) -> Array:
    """An exactly feasible point near the floating-point answer. A poor guess costs time, never correctness."""
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            rounded = Dual(*(values.astype(np.float64) for values in dual))
            guess, ray = ascend(FloatSpace.of(space), rounded, np.zeros(len(zero)), GUESS_STEPS_PER_ROW * len(zero))
            if ray is not None:
                guess = guess + ray * max(1, abs(guess).max())
    except (ArithmeticError, np.linalg.LinAlgError):
        return zero
    beta = np.array([Fraction(value) for value in guess.tolist()], dtype=object)
    beta = np.where(guess <= rounded.lower, dual.lower, np.where(guess >= rounded.upper, dual.upper, beta))
    # Rounding leaves the sum a little off zero. Shrinking towards zero is always feasible; free variables go first.
    excess = beta.sum()
    for i in np.argsort((guess <= rounded.lower) | (guess >= rounded.upper), kind="stable"):
        if beta[i] * excess > 0:
            cut = min(beta[i], excess, key=abs)
            beta[i], excess = beta[i] - cut, excess - cut
    return beta
