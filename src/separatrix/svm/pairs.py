"""One-against-one bookkeeping. Pairs run (0, 1), (0, 2), ..., (1, 2), ..., and the first of each is positive.

``dual_coef`` is LIBSVM's table, with a column per support vector: against class j, a vector of class i has its
coefficient in row j - 1 of the table if i < j, and in row j otherwise.
"""

from typing import Any

import numpy as np
from scipy import sparse

from separatrix._rows import cut
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.kernels.geometry import dense

_CELLS_AT_ONCE = 1 << 18


def pairs_of(classes: int) -> tuple[Ints, Ints]:
    first, second = np.nonzero(np.arange(classes)[:, None] < np.arange(classes))
    return first, second


def pair_number(i: Any, j: Any, classes: int) -> Any:
    first, second = np.minimum(i, j), np.maximum(i, j)
    return first * (2 * classes - first - 3) // 2 + second - 1


def pairs_in_order(order: Ints) -> tuple[Ints, Floats]:
    """With the classes listed in ``order``: each pair's present number, and -1 where its two classes change places."""
    first, second = (order[side] for side in pairs_of(order.size))
    return pair_number(first, second, order.size), np.where(first < second, 1.0, -1.0)


def weights_by_pair(dual_coef: Matrix, per_class: Array) -> sparse.csr_array:
    """The coefficients with a row per support vector and a column per pair. Runs of vectors bound the scratch space."""
    classes, count = per_class.size, dual_coef.shape[1]
    if classes <= 2:  # One function, as in a model without classes.
        coef = dense(dual_coef).ravel()
        starts = np.concatenate([[0], coef != 0]).cumsum(dtype=np.int32)
        return sparse.csr_array((coef[coef != 0], np.zeros(starts[-1], np.int32), starts), shape=(count, 1))
    own, pairs = np.repeat(np.arange(classes), per_class), classes * (classes - 1) // 2
    index = np.int32 if max(classes * count, pairs) < 2**31 else np.int64
    starts = np.cumsum(np.append(0, (dual_coef != 0).sum(axis=0)), dtype=index)
    data, pair = np.empty(starts[-1]), np.empty(starts[-1], index)
    for run in cut(count, 1 + _CELLS_AT_ONCE // classes):
        block, span = dense(dual_coef[:, run]).T, slice(starts[run.start], starts[run.stop])
        vector, slot = block.nonzero()
        mine = own[run][vector]
        data[span], pair[span] = block[vector, slot], pair_number(mine, slot + (slot >= mine), classes)
    return sparse.csr_array((data, pair, starts), shape=(count, pairs))
