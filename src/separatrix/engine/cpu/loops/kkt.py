"""The KKT conditions, as a descent steers by them. The verdict is not theirs, but `certificate`'s."""

import numpy as np

from separatrix._compiled import compiled
from separatrix._types import Bools, Floats
from separatrix._vectors import peek
from separatrix.engine.problem import Variables


@compiled
def kkt_violation(v: Variables, extremes: Floats) -> float:
    """The violation, or NaN after an overflow.

    Per group, ``extremes`` gets the largest -G that can be followed up and the smallest that can be followed down.
    """
    violation = overflow = 0.0
    k = 0
    for group in range(extremes.shape[0]):
        top, bottom = -np.inf, np.inf
        while k < v.coef.size and peek(v.group, k) == group:
            coef, neg_gradient = peek(v.coef, k), peek(v.neg_gradient, k)
            top = max(top, neg_gradient if coef < peek(v.upper, k) else -np.inf)
            bottom = min(bottom, neg_gradient if coef > peek(v.lower, k) else np.inf)
            overflow += neg_gradient * 0.0
            k += 1
        extremes[group, 0], extremes[group, 1] = top, bottom
        violation = max(violation, top - bottom)
    return violation + overflow


@compiled
def violating(v: Variables, extremes: Floats) -> Bools:
    """The variables that some partner could still move, including the two that set the violation."""
    found = np.empty(v.coef.size, np.bool_)
    for k in range(found.size):
        coef, neg_gradient, group = peek(v.coef, k), peek(v.neg_gradient, k), peek(v.group, k)
        rises = (coef < peek(v.upper, k)) & (neg_gradient >= peek(extremes, 2 * group + 1))
        found[k] = rises | ((coef > peek(v.lower, k)) & (neg_gradient <= peek(extremes, 2 * group)))
    return found


@compiled
def objective_and_gap(v: Variables, at_zero: Floats, extremes: Floats, bias: Floats) -> tuple[float, float]:
    """For finite bounds, given -G ``at_zero``. It also fills in each group's bias."""
    k = 0
    for group in range(bias.size):
        total, free = 0.0, 0
        while k < v.coef.size and peek(v.group, k) == group:
            is_free = (peek(v.coef, k) > peek(v.lower, k)) & (peek(v.coef, k) < peek(v.upper, k))
            total, free, k = total + (peek(v.neg_gradient, k) if is_free else 0.0), free + is_free, k + 1
        if not free:
            for end in (extremes[group, 0], extremes[group, 1]):
                if abs(end) < np.inf:
                    total, free = total + end, free + 1
        bias[group] = total / max(free, 1)
    objective = gap = 0.0
    for k in range(v.coef.size):
        coef, excess = peek(v.coef, k), peek(v.neg_gradient, k) - bias[v.group[k]]
        objective -= coef * (peek(at_zero, k) + peek(v.neg_gradient, k)) / 2
        gap += ((peek(v.upper, k) if excess > 0 else peek(v.lower, k)) - coef) * excess
    return objective, gap
