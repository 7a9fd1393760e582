"""From the decision values of all pairs to a class."""

import numpy as np
from scipy import sparse

from separatrix._compiled import compiled
from separatrix._types import Array, Floats, Ints
from separatrix.svm.pairs import pairs_of

UNSURE = -1


@compiled
def winners(values: Array, intercept: Floats, error: Floats, classes: int, orientation: float) -> Ints:
    """The class with the most votes, the earliest on a tie; `UNSURE` if an error within the bound could change that.

    ``values`` has a line per pair and a column per row; ``error`` has those, or one line for all pairs.
    """
    count = error.shape[1]
    sure, possible = np.zeros((classes, count), np.int32), np.zeros((classes, count), np.int32)
    pair = 0
    for i in range(classes):
        for j in range(i + 1, classes):
            bound = error[pair if error.shape[0] > 1 else 0]
            for t in range(count):
                value = orientation * (values[pair, t] + intercept[pair])
                for_first, for_second = value > bound[t], value <= -bound[t]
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
    confidence = np.asarray(values @ (to_first - to_second))
    return np.asarray((values >= 0) @ to_first + (values < 0) @ to_second + confidence / (3 * (np.abs(confidence) + 1)))
