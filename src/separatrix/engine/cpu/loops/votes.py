"""Counts the votes of all pairs of classes, from decision values that carry rounding errors."""

import numpy as np

from separatrix._compiled import compiled
from separatrix._types import Array, Floats, Ints

UNSURE = -1


@compiled
def sure_winners(values: Array, intercept: Floats, error: Floats, order: Ints, orientation: float) -> Ints:
    """The class with the most votes, the first in ``order`` on a tie; `UNSURE` if an error could change that.

    ``values`` has shape (pairs, rows). So has ``error``, or (1, rows) if one bound serves all pairs.
    """
    classes, count = order.size, error.shape[1]
    sure, possible = np.zeros((classes, count), np.int32), np.zeros((classes, count), np.int32)
    pair = 0
    for i in range(classes):
        for j in range(i + 1, classes):
            bound = error[pair if error.shape[0] > 1 else 0]
            for t in range(count):
                value = orientation * (values[pair, t] + intercept[pair])
                for_first, for_second = value > bound[t], value < -bound[t]
                sure[i, t] += for_first
                sure[j, t] += for_second
                possible[i, t] += not for_second
                possible[j, t] += not for_first
            pair += 1
    result = np.empty(count, np.int64)
    for t in range(count):
        best = 0
        for place in range(classes):
            best = place if sure[order[place], t] > sure[order[best], t] else best
        result[t] = order[best]
        for place in range(classes):
            if place != best and possible[order[place], t] + (place < best) > sure[order[best], t]:
                result[t] = UNSURE
    return result
