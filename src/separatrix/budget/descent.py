"""One pair of classes: minimise P = |u|²/2 + loss by L-BFGS (Nocedal, 1980), one pass of the rows for each step.

A point is (u, b), where the coefficients are β = L⁻ᵀu and b is the intercept.
"""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq

from separatrix._types import Floats, Ints
from separatrix.budget.passes import Side, slopes

_WIDEST_GAP = 1e100  # Infinity stands for one that is not yet measured.
MEMORY = 20  # Steps.
_LONGEST = 1e3  # Of a step, in units of the quadratic model's.
_NOISE = 1e-6  # Of P. A smaller rise may be rounding, so the slope then decides (Hager and Zhang, 2005).


class Point(NamedTuple):
    x: Floats
    objective: float
    gradient: Floats
    gap: float  # (P − D) / P.


def _least_between(before: Any, after: Any, rise: float) -> Any:
    """The share of a step at which P is least, given its slopes at both ends and its rise.

    P is taken as straight and then, where new rows meet the margin, a parabola; or as a parabola throughout.
    """
    if (curved := 2 * (rise - before) / (after - before)) < 1:
        return 1 - curved * after / (after - before)
    return before / (before - rise) / 2


class Descent:
    def __init__(self, used: Ints, inverse_root: Floats | None, smoothing: float, memory: int = MEMORY) -> None:
        """``used`` names this pair's functions in the basis. ``inverse_root`` is L⁻¹; None is the identity."""
        self.used, self.inverse_root, self.smoothing = used, inverse_root, smoothing
        self.best = Point(np.zeros(used.size + 1), np.inf, np.zeros(used.size + 1), np.inf)
        self.direction, self.length = np.zeros(used.size + 1), 0.0
        self.margins = self.rates = np.empty(0)  # y f at the sample's rows, and how it changes along the direction.
        self.damping = 0.02  # How far beyond the parabola a Hessian reaches, as a share of its width.
        self.setbacks = 0  # Trials in a row that were no better.
        self._steps: deque[tuple[Floats, Floats, float]] = deque(maxlen=memory)

    @property
    def trial(self) -> Floats:
        """Where the next pass is to measure."""
        return self.best.x + self.length * self.direction

    def whitened(self, pull: Floats) -> Floats:
        return pull if self.inverse_root is None else self.inverse_root @ pull

    def coef(self, x: Floats) -> Floats:
        return x[:-1] if self.inverse_root is None else x[:-1] @ self.inverse_root

    def restart(self, x: Floats) -> None:
        """Have the next pass measure x, and keep it."""
        self.best, self.length, self.setbacks = self.best._replace(x=x, objective=np.inf, gap=np.inf), 0.0, 0

    def forget(self) -> None:
        self._steps.clear()

    def measured(self, first: Side, second: Side) -> Point:
        """The trial point, from the sums over each class.

        For multipliers α within [0, C · weight] and with Σ y α = 0, the dual
        D = Σ α (1 + h/2) − h/2 Σ α² / (C · weight) − |L⁻¹ Σ y α k|²/2 is at most the least P. The loss's slopes are
        such multipliers, once those of the heavier class are shrunk to match the other's.
        """
        x, h = self.trial, self.smoothing
        u, pulls = x[:-1], np.array([self.whitened(first.pull), -self.whitened(second.pull)])
        objective = float(u @ u / 2 + first.loss + second.loss)
        gradient = np.append(u - pulls.sum(axis=0), second.multipliers - first.multipliers)
        lighter = min(first.multipliers, second.multipliers)
        shrink = np.array([lighter / side.multipliers if lighter else 0.0 for side in (first, second)])
        w = shrink @ pulls
        dual = float(lighter * (2 + h) - h / 2 * (shrink**2 @ (first.squares, second.squares)) - w @ w / 2)
        gap = np.fmin((objective - dual) / (objective or 1.0), _WIDEST_GAP)
        return Point(x, objective, gradient, max(float(gap), 0.0))

    def take(self, new: Point, tol: float) -> None:
        """Keep the trial point if it is better, or good enough. If not, shorten the step."""
        if not self.length:
            self.best = new
            return
        old = self.best
        step, change = new.x - old.x, new.gradient - old.gradient
        before, after, rise = step @ old.gradient, step @ new.gradient, new.objective - old.objective
        is_level = abs(rise) <= _NOISE * old.objective and abs(after) < -0.9 * before
        if new.gap <= tol or rise <= 1e-4 * before < 0 or is_level:
            if not self._steps:  # As in Levenberg and Marquardt's method, a Newton step that was cut short raises it.
                self.damping = float(np.clip(self.damping * np.clip(0.5 / self.length, 0.1, 10), 1e-4, 4.0))
            self.margins = self.margins + self.length * self.rates
            self.best, self.length, self.setbacks = new, 0.0, 0
            if (curvature := step @ change) > 1e-8 * abs(before):
                self._steps.append((step, change, float(curvature)))
        else:
            self.length *= float(np.clip(np.nan_to_num(_least_between(before, after, rise)), 0.01, 0.7))
            self.setbacks += 1

    def aim(self, precondition: Callable[[Floats], Floats]) -> None:
        """Point towards the minimum of the quadratic model."""
        direction, shares = -self.best.gradient, []
        for step, change, curvature in reversed(self._steps):
            shares.append(share := step @ direction / curvature)
            direction -= share * change
        direction = precondition(direction)
        if self._steps:
            _, change, curvature = self._steps[-1]
            direction *= curvature / (change @ precondition(change))
        for (step, change, curvature), share in zip(self._steps, reversed(shares), strict=True):
            direction += (share - change @ direction / curvature) * step
        self.direction = direction

    def search_line(self, rates: Floats, costs: Floats) -> None:
        """Choose the step's length, given the change in y f along it at the sample's rows, and what those stand for.

        P's slope at the start is known for all the rows, and the sample says how it changes. Where the sample is all
        the rows, the search is exact.
        """
        self.rates, d, h = rates, self.direction, self.smoothing
        weighted, start, curvature = costs * rates, self.best.gradient @ d, d[:-1] @ d[:-1]
        base = start + weighted @ slopes(self.margins, h)

        def slope(length: float) -> float:
            return float(base + length * curvature - weighted @ slopes(self.margins + length * rates, h))

        low, high = 0.0, 1.0
        while (end := slope(high)) < 0 and high < _LONGEST:
            low, high = high, 4 * high
        self.length = brentq(slope, low, high, xtol=1e-14, rtol=1e-3) if slope(low) < 0 < end else max(low, 1.0)
