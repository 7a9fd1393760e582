"""The one problem that the engine solves, and what it gives back."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from separatrix._notebook import Tabulated
from separatrix._types import Array, Bools, Floats, Ints

Stop = Literal["converged", "max_iter", "max_time", "precision"]
NOTHING = np.empty(0)


class Dual(NamedTuple):
    """Minimise a'Qa/2 + linear'a over 0 <= a <= upper, holding sign'a fixed within each group.

    Q[i, j] = sign[i] sign[j] k(row[i], row[j]), and ``start`` is a feasible a.
    """

    row: Ints  # The data row behind each variable; regression uses each row twice.
    group: Ints  # From 0, in rising order.
    sign: Floats
    linear: Floats
    upper: Floats
    start: Floats

    def variables(self) -> "Variables":
        """The state at ``start``, but with the gradients that coefficients of zero would give."""
        signed_upper = self.sign * self.upper
        lower, upper = np.minimum(signed_upper, 0.0), np.maximum(signed_upper, 0.0)
        return Variables(
            self.sign * self.start, lower, upper, -self.sign * self.linear, np.zeros(upper.size), self.group
        )


class Variables(NamedTuple):
    """The solver's state, with the signs folded in: coef = sign * a.

    ``neg_gradient``, or -G, is minus the objective's slope along each coef, so it says which way that variable wants to
    go. At the optimum a group's free variables share one -G, its bias. Those with a larger one sit at their upper
    bounds, and those with a smaller one at their lower bounds.
    """

    coef: Floats
    lower: Floats
    upper: Floats
    neg_gradient: Floats
    error: Floats  # A bound on the rounding error in ``neg_gradient``.
    group: Ints

    def take(self, index: Array) -> "Variables":
        return Variables._make([field[index] for field in self])

    @property
    def free(self) -> Bools:
        return (self.coef > self.lower) & (self.coef < self.upper)


@dataclass(frozen=True)
class Certificate(Tabulated):
    """Evidence, taken in float64 over every training row, that a fit is the optimum.

    ``violation`` is how far the KKT conditions are from holding: the largest -y·G among multipliers that can
    rise, minus the smallest among those that can fall. ``gap`` is the relative duality gap, NaN for an indefinite
    kernel. ``stop`` is ``"converged"`` when ``violation <= tol``, else ``"max_iter"``, ``"max_time"`` or
    ``"precision"``.
    """

    violation: float
    gap: float
    stop: Stop

    @staticmethod
    def worst(certificates: "list[Certificate]") -> "Certificate":
        failed = [each for each in certificates if each.stop != "converged"]
        return Certificate(
            max(each.violation for each in certificates),
            float(np.max([each.gap for each in certificates])),
            max(failed, key=lambda each: each.violation).stop if failed else "converged",
        )


@dataclass(frozen=True)
class Solution:
    coef: Floats  # sign * a, per variable.
    bias: Floats  # Per group; with one group, the intercept.
    expansion: Floats  # sum_j coef[j] k(row[j], row[i]), per variable.
    error: Floats  # A bound on the rounding error in ``expansion``.
    squared_norm: float  # |w|^2 in feature space.
    objective: float
    steps: int
    certificate: Certificate
    direction: Floats | None = None  # w over explicit features, if ``coef`` cannot give it accurately.

    def scaled(self, factor: float) -> "Solution":
        """With every multiplier times ``factor``. The certificate is left as it is."""
        return replace(
            self,
            coef=self.coef * factor,
            bias=self.bias * factor,
            expansion=self.expansion * factor,
            error=self.error * factor,
            squared_norm=self.squared_norm * factor * factor,
            objective=self.objective * factor * factor,
            direction=None if self.direction is None else self.direction * factor,
        )

    def summary(self) -> "Solution":
        """Without the arrays over variables, which would fill the memory if kept for every pair of many classes."""
        return replace(self, coef=NOTHING, expansion=NOTHING, error=NOTHING)
