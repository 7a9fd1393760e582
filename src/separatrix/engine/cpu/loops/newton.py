"""The steps of `engine/newton.py`, for problems so small that one call of NumPy outlasts their factorisation.

Every vector is a row of one table, padded with zeros to whole registers.
"""

import math

import numpy as np

from separatrix._compiled import borrowing, compiled
from separatrix._types import Floats, Ints
from separatrix._vectors import fma, lanes, load, peek, poke, store, total, zeros
from separatrix.engine.cpu.loops.kernel_rows import KernelRows
from separatrix.engine.cpu.loops.operands import aligned
from separatrix.engine.newton import RIDGES
from separatrix.engine.problem import ROUNDOFF, Variables

_ROUNDOFF = ROUNDOFF[np.float64]


@borrowing
def _dot(table: Floats, a: int, b: int, first: int) -> float:
    """Of two rows, one of which is zero before column ``first``."""
    width, step, sums = table.shape[1], lanes(table, 1), zeros(table, 1)
    for k in range(first & -step, width, step):
        sums = fma(load(table, a * width + k, 1), load(table, b * width + k, 1), sums)
    return float(total(sums))


@borrowing
def _add(table: Floats, a: int, weight: float, b: int, first: int) -> None:
    """Add a multiple of row b to row a, from about column ``first`` on."""
    width, step = table.shape[1], lanes(table, 1)
    for k in range(first & -step, width, step):
        store(table, a * width + k, fma(weight, load(table, b * width + k, 1), load(table, a * width + k, 1)))


@borrowing
def _factor(table: Floats, kernel_rows: KernelRows, free: Ints, group: Ints, ridge: float, pivots: Floats) -> bool:
    """U above its diagonal into the first rows, and 1 / its diagonal into ``pivots``. False if K is indefinite."""
    size, width, typical = free.size, table.shape[1], 0.0
    for i in range(size):
        typical += abs(peek(kernel_rows.diagonal, peek(free, i))) / size
    for i in range(size):
        start, own = peek(kernel_rows.start, peek(free, i)), peek(group, peek(free, i))
        for j in range(i, size):
            shared = 0.01 * typical if peek(group, peek(free, j)) == own else 0.0
            poke(table, i * width + j, peek(kernel_rows.values, start + peek(free, j)) + shared)
        pivot = (abs(peek(table, i * width + i)) + typical * 1e-3 + 1e-300) * (ridge * _ROUNDOFF * math.sqrt(size))
        for k in range(i):
            _add(table, i, -peek(table, k * width + i), k, i)
        pivot += peek(table, i * width + i)
        if not pivot > 0:
            return False
        poke(pivots, i, 1 / math.sqrt(pivot))
        for j in range(width):
            poke(table, i * width + j, peek(table, i * width + j) * peek(pivots, i) if i < j < size else 0.0)
    return True


@borrowing
def _whiten(table: Floats, a: int, pivots: Floats) -> None:
    """Multiply a row by U'⁻¹."""
    for i in range(pivots.size):
        value = peek(table, a * table.shape[1] + i) * peek(pivots, i)
        poke(table, a * table.shape[1] + i, value)
        _add(table, a, -value, i, i)


@compiled
def newton_steps(kernel_rows: KernelRows, v: Variables, free: Ints, limit: int) -> int:
    """Move the ``free`` variables, which have kernel rows in float64, but leave -G as it is. Returns the steps."""
    size, first_group = free.size, v.group[free[0]]
    groups, width = v.group[free[size - 1]] - first_group + 1, -(-size // lanes(v.coef, 1)) * lanes(v.coef, 1)
    limit, whitened, step, constraints = min(limit, size - groups), size, size + 1, size + 2
    if limit <= 0:
        return 0
    rows = constraints + groups + limit
    table, pivots, is_factored = aligned(rows * width, v.coef).reshape(rows, width), np.empty(size), False
    for k in range((constraints + groups) * width):
        poke(table, k, 0.0)
    for ridge in RIDGES:
        is_factored = is_factored or _factor(table, kernel_rows, free, v.group, ridge, pivots)
    if not is_factored:
        return 0
    origins, movers, drifts, moving = np.empty(2), np.empty(2), np.empty(2), np.empty(size)
    for i in range(size):
        origins[v.group[free[i]]] = v.neg_gradient[free[i]]
    for i in range(size):
        table[whitened, i], moving[i] = v.neg_gradient[free[i]] - origins[v.group[free[i]]], 1.0
        table[constraints + v.group[free[i]] - first_group, i] = 1.0
    _whiten(table, whitened, pivots)
    steps, applied = 0, constraints
    while steps < limit:
        for new in range(applied, constraints + groups + steps):
            _whiten(table, new, pivots)
            for _ in range(2):  # Once is not enough to stay orthogonal.
                for earlier in range(constraints, new):
                    _add(table, new, -_dot(table, new, earlier, 0), earlier, 0)
            per_length = 1 / math.sqrt(_dot(table, new, new, 0))
            for i in range(size):
                poke(table, new * width + i, peek(table, new * width + i) * per_length)
            _add(table, whitened, -_dot(table, whitened, new, 0), new, 0)
        applied, steps = constraints + groups + steps, steps + 1
        movers[0] = movers[1] = drifts[0] = drifts[1] = 0.0
        for i in range(size - 1, -1, -1):
            table[step, i] = value = (table[whitened, i] - _dot(table, i, step, i)) * pivots[i]
            movers[v.group[free[i]]] += moving[i]
            drifts[v.group[free[i]]] += moving[i] * value
        length, blocker = 1.0, -1
        for i in range(size):  # Rounding must not leak out of the equality constraint.
            k = free[i]
            table[step, i] = value = moving[i] * (table[step, i] - drifts[v.group[k]] / max(movers[v.group[k]], 1.0))
            reach = ((v.upper[k] if value > 0 else v.lower[k]) - v.coef[k]) / value
            if value != 0 and reach < length:
                length, blocker = reach, i
        if not _dot(table, step, step, 0) < np.inf:
            break
        for i in range(size):
            k, value = free[i], table[step, i]
            bound = v.upper[k] if value > 0 else v.lower[k]
            arrives = value != 0 and (bound - v.coef[k]) / value <= length * (1 + 1e-12)
            v.coef[k] = bound if arrives else min(max(v.coef[k] + length * value, v.lower[k]), v.upper[k])
            table[whitened, i] *= 1 - length
        if blocker < 0:
            break
        moving[blocker] = 0.0
        for i in range(width):
            table[applied, i] = i == blocker
    return steps
