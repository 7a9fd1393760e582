"""Newton's method on the primal, in NumPy. It is blind to the units of the columns, and needs no compiler.

A squared loss is piecewise quadratic, so the method ends at the exact optimum once it has found the rows that have a
loss (Keerthi and DeCoste, 2005). A loss with kinks is smoothed around the current multipliers, which are then updated
while the smoothing narrows: the augmented Lagrangian method (Yan and Li, 2020).
"""

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from scipy.optimize import brentq

from separatrix._types import Floats
from separatrix.linear.problem import EXACT, Limits, Loss, Solution, Stopping
from separatrix.linear.rows import Rows

_SHARPENING = 4.0
_BLUNTEST, _SHARPEST = (
    0.06,
    1e10,
)  # For residuals of about 1. Beyond that, rounding in the scores would swamp the multipliers.
_MOST_LEVERAGE = 100.0  # At the start: how many times over a multiplier's step may move its own row's score.


class System(Protocol):
    """See `Hessian`."""

    def solve(self, curvature: Any, gradient: Floats, accuracy: float) -> Floats: ...


def _step_length(slope: Callable[[float], float], first: float) -> float:
    """Near the minimum of a convex function whose slope at 0 is ``first``, a negative number. At most 1."""
    if (last := slope(1.0)) <= -1e-3 * first:
        return 1.0

    def unless_flat(length: float) -> float:
        value = first if length == 0 else last if length == 1 else slope(length)
        return 0.0 if 0.1 * first <= value <= -0.01 * first else value

    return float(brentq(unless_flat, 0.0, 1.0, xtol=1e-300, rtol=1e-9, maxiter=200, disp=False))


def _first_sharpness(rows: Rows, loss: Loss) -> float:
    """Large columns call for a blunter start, or each step would end at the next row's kink. A few such do no harm."""
    rank = min(rows.count, rows.width)
    typical = np.partition(rows.mean_squares, -(rank // 2) - 1)[-(rank // 2) - 1]
    return float(1 / max(loss.scale / _BLUNTEST, rank * typical * loss.cost.mean() / _MOST_LEVERAGE))


def newton(rows: Rows, loss: Loss, system: System, start: Solution, limits: Limits) -> Solution:
    """Go on from ``start`` until the gap, the iterations or float64 run out."""
    w, scores, best, stopping = start.w, rows.times(start.w), start, Stopping(limits)
    sharpness = _first_sharpness(rows, loss)
    smooth = loss.smoothed(start.multipliers, sharpness)
    iterations, gain, earlier, has_sharpened = start.iterations, math.inf, 0.0, False
    while True:
        multipliers, value = smooth.multipliers(scores), loss.value(scores)
        total, linear_part = rows.weighted_sum(multipliers), loss.dual(multipliers)
        primal, dual = np.vdot(w, w) / 2 + value, linear_part - np.vdot(total, total) / 2
        best = best.improved(w, primal, multipliers, dual)
        if stopping.is_due(best.gap, iterations, has_gained=gain > EXACT * primal or has_sharpened):
            break
        # The gap is this, which only smoothing causes, plus half the square of the gradient.
        from_smoothing, has_sharpened = value - linear_part + np.vdot(multipliers, scores), False
        if smooth is not loss and from_smoothing > max(10 * gain, 0.3 * limits.goal * primal):
            # Sharpness speeds the multipliers, but costs digits, so it rises only while they are slow.
            if from_smoothing > 0.1 * earlier and sharpness * loss.scale < _SHARPEST:
                sharpness, has_sharpened = sharpness * _SHARPENING, True
            earlier = from_smoothing
            smooth = loss.smoothed(multipliers, sharpness)
            multipliers = smooth.multipliers(scores)
            total = rows.weighted_sum(multipliers)
        gradient, iterations = w - total, iterations + 1
        accuracy = 0.0 if limits.goal <= EXACT and best.gap < 1e-4 else 0.1
        step = -system.solve(smooth.curvature(multipliers), gradient, accuracy)
        change, gain = rows.times(step), -float(np.vdot(gradient, step))
        if gain < limits.tol * primal and np.vdot(gradient, gradient) > limits.goal * primal:
            # Large columns magnify the multipliers' rounding errors in X'b. The step has measured those errors.
            corrected = smooth.corrected(multipliers, change)
            total = rows.weighted_sum(corrected)
            best = best.improved(best.w, best.primal, corrected, loss.dual(corrected) - np.vdot(total, total) / 2)
        if gain > 0:
            length = _step_length(_slope_along(smooth, w, step, scores, change), -gain)
            w, scores = w + length * step, scores + length * change
    # The scores were kept by updates, and the certificate must be about w itself.
    primal = np.vdot(best.w, best.w) / 2 + loss.value(rows.times(best.w))
    return best._replace(primal=float(primal), iterations=iterations)


def _slope_along(smooth: Any, w: Floats, step: Floats, scores: Floats, change: Floats) -> Callable[[float], float]:
    along, square = np.vdot(w, step), np.vdot(step, step)
    return lambda length: float(along + length * square - np.vdot(smooth.multipliers(scores + length * change), change))
