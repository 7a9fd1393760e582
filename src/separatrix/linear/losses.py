"""The losses of two-class problems and of regression, each with its dual.

A fit minimises the primal P(w) = |w|²/2 + loss(Xw). Any multipliers b within their bounds give the dual
D(b) = loss.dual(b) − |X'b|²/2, which is at most the least P. At the optimum w = X'b and P = D.
"""

from typing import NamedTuple, Self

import numpy as np

from separatrix._types import Array, Floats


class RowLoss(NamedTuple):
    """Σ cost · |residual|, or Σ cost · residual², where the residual is target − score, shrunk by epsilon.

    A multiplier has its residual's sign, and lies between ``lower`` and ``upper``. A bound of 0 therefore makes the
    residuals on that side free, which turns regression on the targets ±1 into the hinge loss.
    """

    target: Floats
    cost: Floats
    lower: Floats
    upper: Floats
    epsilon: float
    is_squared: bool

    @classmethod
    def of_classes(cls, is_positive: Array, cost: Floats, *, squared: bool) -> Self:
        sign = is_positive * 2.0 - 1.0
        bound = sign * (np.inf if squared else cost)
        return cls(sign, cost, np.minimum(bound, 0.0), np.maximum(bound, 0.0), 0.0, squared)

    @classmethod
    def of_targets(cls, target: Floats, cost: Floats, epsilon: float, *, squared: bool) -> Self:
        bound = np.full(cost.size, np.inf) if squared else cost
        return cls(target, cost, -bound, bound, epsilon, squared)

    def sampled(self, index: Array) -> Self:
        """Some rows, made to weigh about as much as all of them."""
        cost, lower, upper = (
            each[index] * (self.cost.size / index.size) for each in (self.cost, self.lower, self.upper)
        )
        return self._replace(target=self.target[index], cost=cost, lower=lower, upper=upper)

    @property
    def scale(self) -> float:
        """A typical residual at the start."""
        return float(self.cost @ np.abs(self.target) / self.cost.sum()) or 1.0

    def zeros(self) -> Floats:
        return np.zeros(self.target.size)

    def feasible(self, multipliers: Floats) -> Floats:
        """Clips in place."""
        return np.minimum(np.maximum(multipliers, self.lower, out=multipliers), self.upper, out=multipliers)

    def residuals(self, scores: Floats) -> Floats:
        residuals = self.target - scores
        return residuals - residuals.clip(-self.epsilon, self.epsilon) if self.epsilon else residuals

    def value(self, scores: Floats) -> float:
        residuals = self.residuals(scores)
        if self.is_squared:
            return float(self.cost @ self.feasible(residuals) ** 2)
        return float(np.maximum(self.lower * residuals, self.upper * residuals).sum())

    def dual(self, multipliers: Floats) -> float:
        dual = multipliers @ self.target - (self.epsilon and self.epsilon * np.abs(multipliers).sum())
        return float(dual - multipliers @ (multipliers / self.cost) / 4 if self.is_squared else dual)

    def smoothed(self, multipliers: Floats, sharpness: float) -> Self:
        """The loss with each kink rounded over a width of 1/sharpness, placed to have the slope of its multiplier."""
        if self.is_squared:
            return self
        curvature = sharpness * self.cost
        return self._replace(target=self.target + multipliers / curvature, cost=curvature / 2, is_squared=True)

    def multipliers(self, scores: Floats) -> Floats:
        """Minus the slope of a squared or smoothed loss."""
        slopes = self.residuals(scores)
        slopes *= self.cost
        slopes *= 2
        return self.feasible(slopes)

    def corrected(self, multipliers: Floats, change: Floats) -> Floats:
        """The multipliers after a small change in the scores, to first order."""
        return self.feasible(multipliers - self.curvature(multipliers) * change)

    def curvature(self, multipliers: Floats) -> Floats:
        """The second derivative where the slopes are ``multipliers``."""
        is_curved = (self.lower < multipliers) & (multipliers < self.upper)
        return 2 * self.cost * (is_curved & (multipliers != 0) if self.epsilon else is_curved)
