"""Crammer and Singer's problem (2001), in which all classes share one loss. Arrays have a row for each class."""

from typing import NamedTuple, Self

import numpy as np

from separatrix._progress import Watch
from separatrix._types import Bools, Floats, Ints
from separatrix.linear.hessian import MOST_ITERATIONS, NARROW, Operator, conjugate_gradients, inverse_of
from separatrix.linear.rows import Rows


class Contested(NamedTuple):
    """The rows whose share is split among classes, which are those that have curvature."""

    rows: Ints
    rivals: Bools  # For each class and such row: whether it has a share.
    weights: Floats


class JointLoss(NamedTuple):
    """Σ cost · (the highest claim − the score of the row's class). A claim is a score, plus 1 for a wrong class.

    The dual gives each row shares of the classes, which are not negative and add up to 1. Its multipliers are
    cost · (1 for its own class, else 0, less the share). ``centre`` and ``sharpness`` are set by `smoothed`.
    """

    is_own: Bools
    cost: Floats
    centre: Floats | None = None
    sharpness: float = 0.0

    @property
    def scale(self) -> float:
        return 1.0

    def zeros(self) -> Floats:
        return np.zeros(self.is_own.shape)

    def shares(self, multipliers: Floats) -> Floats:
        return self.is_own - multipliers / self.cost

    def of_shares(self, shares: Floats) -> Floats:
        """The multipliers."""
        return self.cost * (self.is_own - shares)

    def value(self, scores: Floats) -> float:
        return float(self.cost @ ((scores + ~self.is_own).max(axis=0) - (scores * self.is_own).sum(axis=0)))

    def dual(self, multipliers: Floats) -> float:
        return -float(multipliers[~self.is_own].sum())

    def smoothed(self, multipliers: Floats, sharpness: float) -> Self:
        return self._replace(centre=self.shares(multipliers), sharpness=sharpness)

    def multipliers(self, scores: Floats) -> Floats:
        """From the shares that are nearest to centre + sharpness · claims."""
        claims = scores + ~self.is_own
        aims = self.centre + self.sharpness * (claims - claims.max(axis=0))
        levels = (np.sort(aims, axis=0)[::-1].cumsum(axis=0) - 1) / np.arange(1, len(aims) + 1)[:, None]
        shares = np.maximum(aims - levels.max(axis=0), 0.0)
        return self.of_shares(shares / shares.sum(axis=0))

    def corrected(self, multipliers: Floats, change: Floats) -> Floats:
        shares = self.shares(multipliers)
        rivals = shares > 0
        shares = np.maximum(shares + self.sharpness * _among(rivals, change), 0.0)
        return self.of_shares(shares / shares.sum(axis=0))

    def curvature(self, multipliers: Floats) -> Contested:
        rivals = multipliers < self.cost * self.is_own
        rows = (rivals.sum(axis=0) > 1).nonzero()[0]
        return Contested(rows, rivals[:, rows], self.sharpness * self.cost[rows])


class JointHessian(NamedTuple):
    """A contested row adds its weight times the variance of its rivals' scores, which ties the classes together."""

    rows: Rows
    watch: Watch

    def solve(self, curvature: Contested, gradient: Floats, accuracy: float) -> Floats:
        if not curvature.rows.size:
            return gradient
        rows, rivals = self.rows.take(curvature.rows), curvature.rivals

        def times(vector: Floats) -> Floats:
            return vector + rows.weighted_sum(curvature.weights * _among(rivals, rows.times(vector)))

        precondition = _class_by_class(rows, rivals * curvature.weights)
        return conjugate_gradients(times, precondition, gradient, accuracy / 4 or 1e-6, MOST_ITERATIONS, self.watch)[0]


def _among(rivals: Bools, scores: Floats) -> Floats:
    """Each rival's score less the mean of its row's rivals, and 0 for the other classes."""
    return np.asarray(rivals * (scores - (scores * rivals).sum(axis=0) / rivals.sum(axis=0)))


def _class_by_class(rows: Rows, weights: Floats) -> Operator:
    """Solves as if the classes were not tied. At the optimum their w add up to 0, so every step keeps that."""
    if rows.width <= NARROW and len(weights) * rows.width**2 <= 2**23:
        identity = np.eye(rows.width)
        inverses = np.array([inverse_of(rows.gram(each.nonzero()[0], each[each > 0]))(identity) for each in weights])
        return lambda vector: _centred((inverses @ _centred(vector)[..., None])[..., 0])
    diagonal = 1 + 0.01 * rows.column_squares(weights.mean(axis=0))
    return lambda vector: vector / diagonal


def _centred(vectors: Floats) -> Floats:
    return np.asarray(vectors - vectors.mean(axis=0))
