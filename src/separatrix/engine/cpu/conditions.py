"""The optimality conditions: how far they are from holding, and which rounding errors could hide that."""

import numpy as np

from separatrix._compiled import compiled
from separatrix._types import Bools, Floats, Ints
from separatrix.engine.cpu.vectors import peek, poke
from separatrix.engine.problem import Variables


@compiled
def measure(v: Variables, doubt: float, ends: Floats) -> float:
    """The violation, or NaN after an overflow. Each pull is first moved outwards by ``doubt`` times its error bound.

    Per group, ``ends`` gets the strongest pull that can be followed up and the weakest that can be followed down.
    """
    violation = overflow = 0.0
    k = 0
    for group in range(ends.shape[0]):
        top, bottom = -np.inf, np.inf
        while k < v.coef.size and peek(v.group, k) == group:
            coef, pull = peek(v.coef, k), peek(v.pull, k)
            slack = peek(v.error, k) * doubt if doubt else 0.0
            top = max(top, pull + slack if coef < peek(v.upper, k) else -np.inf)
            bottom = min(bottom, pull - slack if coef > peek(v.lower, k) else np.inf)
            overflow += pull * 0.0
            k += 1
        ends[group, 0], ends[group, 1] = top, bottom
        violation = max(violation, top - bottom)
    return violation + overflow


@compiled
def restless(v: Variables, ends: Floats) -> Bools:
    """The variables that some partner could still move, including the two that set the violation."""
    found = np.empty(v.coef.size, np.bool_)
    for k in range(found.size):
        coef, pull, group = peek(v.coef, k), peek(v.pull, k), peek(v.group, k)
        rises = (coef < peek(v.upper, k)) & (pull >= peek(ends, 2 * group + 1))
        found[k] = rises | ((coef > peek(v.lower, k)) & (pull <= peek(ends, 2 * group)))
    return found


@compiled
def doubtful(v: Variables, ends: Floats, negligible: float) -> Ints:
    """The variables whose error bounds cannot keep them out of the violation, the levels or the duality gap."""
    index, count = np.empty(v.coef.size, np.int64), 0
    for k in range(v.coef.size):
        top, bottom = ends[v.group[k], 0], ends[v.group[k], 1]
        low = min(top, bottom) if top > -np.inf else bottom
        high = max(top, bottom) if bottom < np.inf else top
        coef, pull, error = peek(v.coef, k), peek(v.pull, k), peek(v.error, k)
        could_rise = (coef < peek(v.upper, k)) & (not pull + error < low)
        could_fall = (coef > peek(v.lower, k)) & (not pull - error > high)
        poke(index, count, k)
        count += (could_rise | could_fall) & (not error <= negligible)
    return index[:count]


@compiled
def appraise(v: Variables, base: Floats, ends: Floats, level: Floats) -> tuple[float, float, float, float]:
    """Fills in each group's level: the mean free pull, or else the midpoint of its interval, or its finite end.

    Returns |w|^2; the objective; the duality gap, which is each excess pull times the room to follow it; and the
    largest excess that has unlimited room.
    """
    k = 0
    for group in range(level.size):
        pulls, free = 0.0, 0
        while k < v.coef.size and peek(v.group, k) == group:
            is_free = (peek(v.coef, k) > peek(v.lower, k)) & (peek(v.coef, k) < peek(v.upper, k))
            pulls, free, k = pulls + (peek(v.pull, k) if is_free else 0.0), free + is_free, k + 1
        if not free:
            for end in (ends[group, 0], ends[group, 1]):
                if abs(end) < np.inf:
                    pulls, free = pulls + end, free + 1
        level[group] = pulls / max(free, 1)
    squared_norm = linear = gap = shortfall = 0.0
    for k in range(v.coef.size):
        coef, excess = peek(v.coef, k), peek(v.pull, k) - level[v.group[k]]
        squared_norm += coef * (peek(base, k) - peek(v.pull, k))
        linear += coef * peek(base, k)
        room = (peek(v.upper, k) if excess > 0 else peek(v.lower, k)) - coef
        if abs(room) < np.inf:
            gap += room * excess
        else:
            shortfall = max(shortfall, abs(excess))
    return squared_norm, squared_norm / 2 - linear, gap, shortfall
