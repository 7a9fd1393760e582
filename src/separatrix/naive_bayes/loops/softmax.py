"""From a chunk of scores to probabilities."""

import math

import numpy as np

from separatrix._compiled import compiled, inlined
from separatrix._types import Floats


@compiled
def start_from(log_prior: Floats, scores: Floats) -> None:
    for i in range(scores.shape[0]):
        for c in range(scores.shape[1]):
            scores[i, c] = log_prior[c]


@compiled
def subtract_best(scores: Floats) -> bool:
    undecided = False
    for i in range(scores.shape[0]):
        best = scores[i, 0]
        for c in range(1, scores.shape[1]):
            best = scores[i, c] if scores[i, c] > best else best
        if not abs(best) < np.inf:
            undecided = True
            continue
        for c in range(scores.shape[1]):
            scores[i, c] -= best
    return undecided


_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # The first has 32 bits, so its multiples are exact.
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_HEADROOM = 64  # Binary orders by which the power of two is raised, to stay normal when the result is not.
_EXPONENT_IN_LOW_BITS = 2.0**52 + 1023 + _HEADROOM


@inlined
def _exp_of_negative(x: float) -> float:
    """exp(x) for x <= 0, to a unit or two in the last place. Unlike the C library's, it vectorises."""
    x = x if x > -746.0 else -746.0
    halvings = np.rint(x * (1 / math.log(2)))
    rest = x - halvings * _LN2_HIGH - halvings * _LN2_LOW
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    power_of_two = np.int64(np.float64(halvings + _EXPONENT_IN_LOW_BITS).view(np.int64) << 52).view(np.float64)
    return series * power_of_two * 2.0**-_HEADROOM


@compiled
def normalise(scores: Floats, logarithm: bool) -> None:
    flat = scores.reshape(-1)
    odds = np.empty(flat.size)
    for k in range(flat.size):
        odds[k] = _exp_of_negative(flat[k])
    by_row = odds.reshape(scores.shape)
    for i in range(scores.shape[0]):
        total = 0.0
        for c in range(scores.shape[1]):
            total += by_row[i, c]
        if logarithm:
            log_total = math.log(total)
            for c in range(scores.shape[1]):
                scores[i, c] -= log_total
        else:
            share = 1.0 / total
            for c in range(scores.shape[1]):
                scores[i, c] = by_row[i, c] * share
