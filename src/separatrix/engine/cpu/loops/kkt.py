"""The KKT conditions: how far they are from holding, and which rounding errors could hide that."""

import numpy as np

from separatrix._compiled import compiled
from separatrix._types import Bools, Floats, Ints
from separatrix.engine.cpu.loops.vectors import peek, poke
from separatrix.engine.problem import Variables


@compiled
def kkt_violation(v: Variables, widening: float, extremes: Floats) -> float:
    """The violation, or NaN after an overflow. Each -G is first moved outwards by ``widening`` times its error bound.

    Per group, ``extremes`` gets the largest -G that can be followed up and the smallest that can be followed down.
    """
    violation = overflow = 0.0
    k = 0
    for group in range(extremes.shape[0]):
        top, bottom = -np.inf, np.inf
        while k < v.coef.size and peek(v.group, k) == group:
            coef, neg_gradient = peek(v.coef, k), peek(v.neg_gradient, k)
            slack = peek(v.error, k) * widening if widening else 0.0
            top = max(top, neg_gradient + slack if coef < peek(v.upper, k) else -np.inf)
            bottom = min(bottom, neg_gradient - slack if coef > peek(v.lower, k) else np.inf)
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
def uncertain(v: Variables, extremes: Floats, negligible: float) -> Ints:
    """The variables whose error bounds cannot keep them out of the violation, the biases or the duality gap."""
    index, count = np.empty(v.coef.size, np.int64), 0
    for k in range(v.coef.size):
        top, bottom = extremes[v.group[k], 0], extremes[v.group[k], 1]
        low = min(top, bottom) if top > -np.inf else bottom
        high = max(top, bottom) if bottom < np.inf else top
        coef, neg_gradient, error = peek(v.coef, k), peek(v.neg_gradient, k), peek(v.error, k)
        could_rise = (coef < peek(v.upper, k)) & (not neg_gradient + error < low)
        could_fall = (coef > peek(v.lower, k)) & (not neg_gradient - error > high)
        poke(index, count, k)
        count += (could_rise | could_fall) & (not error <= negligible)
    return index[:count]


@compiled
def objective_and_gap(v: Variables, base: Floats, extremes: Floats, bias: Floats) -> tuple[float, float, float, float]:
    """Fills in each group's bias: the mean free -G, or else the midpoint of its interval, or its finite end.

    Returns |w|^2; the objective; the duality gap, which is each excess -G times the room to follow it; and the
    largest excess that has unlimited room.
    """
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
    squared_norm = linear = gap = shortfall = 0.0
    for k in range(v.coef.size):
        coef, excess = peek(v.coef, k), peek(v.neg_gradient, k) - bias[v.group[k]]
        squared_norm += coef * (peek(base, k) - peek(v.neg_gradient, k))
        linear += coef * peek(base, k)
        room = (peek(v.upper, k) if excess > 0 else peek(v.lower, k)) - coef
        if abs(room) < np.inf:
            gap += room * excess
        else:
            shortfall = max(shortfall, abs(excess))
    return squared_norm, squared_norm / 2 - linear, gap, shortfall
