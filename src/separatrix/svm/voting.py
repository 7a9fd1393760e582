"""One-against-one voting. Pairs run (0, 1), (0, 2), ..., (1, 2), ..., and a positive value votes for the first."""

import numpy as np
from scipy import sparse

from separatrix._compiled import compiled
from separatrix._types import Array, Floats, Ints

UNSURE = -1


def pairs_of(classes: int) -> tuple[Ints, Ints]:
    first, second = np.nonzero(np.arange(classes)[:, None] < np.arange(classes))
    return first, second


@compiled
def winners(values: Array, intercept: Floats, error: Floats, classes: int, orientation: float) -> Ints:
    """The class with the most votes, the earliest on a tie; `UNSURE` if an error within the bound could change that.

    ``values`` has a line per pair and a column per row.
    """
    count = error.size
    sure, possible = np.zeros((classes, count), np.int32), np.zeros((classes, count), np.int32)
    pair = 0
    for i in range(classes):
        for j in range(i + 1, classes):
            for t in range(count):
                value = orientation * (values[pair, t] + intercept[pair])
                for_first, for_second = value > error[t], value <= -error[t]
                sure[i, t] += for_first
                sure[j, t] += for_second
                possible[i, t] += not for_second
                possible[j, t] += not for_first
            pair += 1
    result = np.empty(count, np.int64)
    for t in range(count):
        best = 0
        for i in range(classes):
            best = i if sure[i, t] > sure[best, t] else best
        result[t] = best
        for i in range(classes):
            if i != best and possible[i, t] + (i < best) > sure[best, t]:
                result[t] = UNSURE
    return result


def class_scores(values: Floats, classes: int) -> Floats:
    """Each class's votes, plus its summed decision values squeezed into (-1/3, 1/3), where they can only break ties."""
    first, second = pairs_of(classes)
    pairs, shape = np.arange(first.size), (first.size, classes)
    to_first = sparse.csr_array((np.ones(first.size), (pairs, first)), shape=shape)
    to_second = sparse.csr_array((np.ones(first.size), (pairs, second)), shape=shape)
    confidence = values @ (to_first - to_second)
    return np.asarray((values >= 0) @ to_first + (values < 0) @ to_second + confidence / (3 * (np.abs(confidence) + 1)))
