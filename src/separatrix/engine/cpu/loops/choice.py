"""Chooses the variables that the next round will move."""

import numpy as np

from separatrix._compiled import compiled, inlined
from separatrix._types import Array, Floats, Ints
from separatrix._vectors import peek, poke
from separatrix.engine.problem import Variables

_BINS = 256
_COUNTED = 2048


@inlined
def _sample_worst(
    v: Variables, pool: Ints, count: int, end: float, span: float, wanted: int, share: float, seed: int, taken: Array
) -> None:
    """Take the worst of ``count`` violators, and ``wanted`` others spread over the worst ``share`` of them.

    The very worst tend to be near-duplicates, of which only one would move.
    """
    tally, per_bin = np.empty(_BINS + 1, np.int64), _BINS / span
    for b in range(_BINS + 1):
        tally[b] = 0
    stride = 1 + count // _COUNTED  # A sample places the threshold well enough.
    for p in range(0, count, stride):
        b = int(min(_BINS, abs(peek(v.neg_gradient, peek(pool, p)) - end) * per_bin))
        poke(tally, b, peek(tally, b) + stride)
    bins = found = 0
    while found < min(count, max(wanted, int(count * share))):
        found += tally[bins]
        bins += 1
    found, worst = 0, -1
    for p in range(count):
        k = peek(pool, p)
        distance = abs(peek(v.neg_gradient, k) - end)
        poke(pool, found, k)
        found, worst = found + (distance * per_bin < bins), k if distance == 0 and worst < 0 else worst
    picks = min(wanted, found)
    for pick in range(picks):
        poke(taken, peek(pool, (pick * found + seed % found) // picks), 1)
    if worst >= 0:
        poke(taken, worst, 1)


@compiled
def choose(v: Variables, extremes: Floats, kept: Ints, wanted: int, share: float, seed: int) -> tuple[Ints, int]:
    """``kept`` and about ``wanted`` violators, in order; and how many variables violate with no partner at all."""
    size, groups = v.coef.size, extremes.shape[0]
    taken = np.empty(size, np.uint8)
    for k in range(size):
        taken[k] = 0
    for k in kept:
        taken[k] = 1
    rising, falling = np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    k = idle = 0
    for group in range(groups):
        top, bottom = extremes[group, 0], extremes[group, 1]
        risers = fallers = 0
        while k < size and peek(v.group, k) == group:
            coef, neg_gradient = peek(v.coef, k), peek(v.neg_gradient, k)
            rises = (coef < peek(v.upper, k)) & (neg_gradient > bottom)
            falls = (coef > peek(v.lower, k)) & (neg_gradient < top)
            idle += not (rises | falls)
            fresh = not peek(taken, k)
            poke(rising, risers, k)
            poke(falling, fallers, k)
            risers, fallers, k = risers + (rises & fresh), fallers + (falls & fresh), k + 1
        quota = wanted // groups
        # One side takes up what the other cannot fill.
        up = min(risers, max(quota // 2, quota - fallers))
        _sample_worst(v, rising, risers, top, top - bottom, up, share, seed, taken)
        _sample_worst(v, falling, fallers, bottom, top - bottom, quota - up, share, seed, taken)
    count = 0
    for k in range(size):
        poke(rising, count, k)
        count += peek(taken, k)
    return rising[:count], idle
